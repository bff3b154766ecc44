"""Fitted models as plain arrays and a JSON outline of how they nest, with no pickle. NumPy only."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from core.models.ambiguity import SharedSpace
from core.models.dynamics import AR
from core.models.filters import ConditionalSystem, GenerativeSystem, System
from core.models.kernels import RBF
from core.models.posterior import Linear, Posterior

# Stored files hold the names of these classes and of their fields, so those cannot change.
PLAIN_VALUES = (RBF, Posterior, Linear, AR, System, GenerativeSystem, ConditionalSystem, SharedSpace)
_LONGEST_OUTLINE = 10_000_000  # Characters.


def pack(value: object, classes: Iterable[type] = PLAIN_VALUES) -> dict[str, Any]:
    """Arrays for np.savez, from instances of the classes, arrays, numbers, text, lists and tuples."""
    arrays: dict[int, tuple[str, np.ndarray]] = {}  # By identity: models share their large arrays.
    known = set(classes)

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype == object:  # A data frame's column names.
                return {"names": value.tolist()}
            return {"array": arrays.setdefault(id(value), (f"array{len(arrays)}", value))[0]}
        if isinstance(value, list | tuple | range):
            return {"tuple" if isinstance(value, tuple) else "list": [outline(item) for item in value]}
        if type(value) in known:
            fields = {name: outline(field) for name, field in vars(value).items() if name[0] != "_"}
            return {"class": type(value).__name__, "fields": fields}
        if value is None or isinstance(value, str | int | float | np.generic):
            return value.item() if isinstance(value, np.generic) else value
        raise TypeError(f"Cannot store a {type(value).__name__}")

    return {"outline": json.dumps(outline(value)), **dict(arrays.values())}


def unpack(arrays: Mapping[str, np.ndarray], classes: Iterable[type] = PLAIN_VALUES) -> Any:
    """The inverse of `pack`. It makes instances of the classes only, and calls none of their code."""
    known = {kind.__name__: kind for kind in classes}

    @cache  # An outline may name one large array a million times.
    def is_numeric(name: str) -> bool:
        return arrays[name].dtype.kind in "biuf" and bool(np.isfinite(arrays[name]).all())

    def build(node: Any) -> Any:
        match node:
            case {"array": str(name)} if is_numeric(name):
                return arrays[name]
            case {"names": list(names)}:
                return np.array(names, dtype=object)
            case {"list": list(items)}:
                return [build(item) for item in items]
            case {"tuple": list(items)}:
                return tuple(build(item) for item in items)
            case {"class": str(name), "fields": dict(fields)} if name in known:
                value: Any = object.__new__(known[name])
                vars(value).update({key: build(field) for key, field in fields.items() if key[:1] != "_"})
                return value
            case None | str() | int() | float():
                return node
        raise ValueError(f"it holds {str(node)[:40]}, which no model does")

    if arrays["outline"].dtype.kind != "U" or arrays["outline"].nbytes > 4 * _LONGEST_OUTLINE:
        raise ValueError("its outline is not a short text")
    return build(json.loads(arrays["outline"].item()))
