"""The model file: a NumPy .npz of plain arrays, with no pickle. docs/formats.md lists them."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from core.archive import read_arrays, reading
from core.body.motion import FRAME_SIZE
from core.models.kernels import RBF
from core.models.posterior import Posterior
from core.tracking.model_migration import from_version_1
from core.tracking.motion_model import N_VIEWS, MotionModel, Space, States
from core.tracking.network import AMENDMENT_SIZE, HYPOTHESIS_SIZE, Network
from core.tracking.senses import Senses
from core.vision.descriptors import DESCRIPTION_SIGNS, LEARNED
from core.vision.features import GRID_SIZE, N_FEATURES

FORMAT = "shadowpose-model"
VERSION = 2

# Each array's kind of number, and its shape. Kernels check no bounds, so all of this is checked here.
Layout = dict[str, tuple[str, tuple[int | str, ...]]]
_LAYOUT: Layout = {
    "credit": ("U", ()),
    "activities": ("U", ("A",)),
    "senses.projection": ("f", ("G", "D", "F")),
    "senses.placing": ("f", ("G", "R+1", 2)),
    "senses.descriptor": ("i", ()),
    "senses.network.eye.0": ("f", (GRID_SIZE + 1, "E0")),
    "senses.network.eye.1": ("f", ("E0+1", "E1")),
    "senses.network.eye.2": ("f", ("E1+1", "P")),
    "senses.network.hand.0": ("f", ("given", "H0")),
    "senses.network.hand.1": ("f", ("H0+1", "H1")),
    "senses.network.hand.2": ("f", ("H1+1", AMENDMENT_SIZE)),
    "noise": ("f", ("G", N_VIEWS, "2F", "2F")),
    "states.latents": ("f", ("S", "Q")),
    "states.earlier": ("f", ("S", "Q")),
    "states.spread": ("f", ("S",)),
    "states.travel": ("f", ("S", 2)),
    "states.centres": ("f", ("S", 2)),
    "states.spaces": ("i", ("S",)),
    "states.activities": ("i", ("S",)),
    "states.prior": ("f", ("S",)),
    "states.successors": ("i", ("S", "K")),
    "states.chances": ("f", ("S", "K")),
}
_GP = {"kernel": (3,), "centres": ("M", "Q"), "explained": ("M", "M")}
_SPACE_LAYOUT: Layout = {
    "name": ("U", ()),
    "embedding": ("f", ("N", "Q")),
    "lengths": ("i", ("T",)),
    "transition": ("f", ("2Q", "Q")),
    "trust": ("f", ()),
    **{f"{gp}.{name}": ("f", shape) for gp in ("appearance", "motion") for name, shape in _GP.items()},
    "appearance.weights": ("f", ("M", "GVF")),
    "appearance.mean": ("f", ("GVF",)),
    "motion.weights": ("f", ("M", FRAME_SIZE)),
    "motion.mean": ("f", (FRAME_SIZE,)),
}
MOST_STATES, MOST_SPACES, LONGEST_NAME = 20_000, 32, 255
# The tracker's tables are products of these, so a small file could otherwise fill any memory.
_MOST = {"S": MOST_STATES, "A": 4_000, "K": 256, "M": 512, "N": 100_000, "F": 64, "Q": 64, "G": 2, "P": 512}
_MOST |= dict.fromkeys(("E0", "E1", "H0", "H1"), 2_048)
# The tracker works in single precision, where products of larger numbers overflow. By the start of the name:
_LARGEST = {"senses.network": 100, "states": 1e3, "senses": 1e6, "noise": 1e6, "": 1e12}
_FURTHEST = 1e5  # Lengthscales from the origin, beyond which the RBF kernel has no digits left.


def write_model(model: MotionModel, file: BinaryIO) -> None:
    np.savez(file, format=FORMAT, version=VERSION, **dict(_flattened(model, "")))


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, RBF):
        yield name[1:], astuple(value)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _flattened(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, Mapping):
        yield from ((f"{name[1:]}.{key}", array) for key, array in value.items())
    elif isinstance(value, tuple) and not isinstance(value[0], str):
        for index, item in enumerate(value):
            yield from _flattened(item, f"{name}.{index}")
    else:
        yield name[1:], value


def read_model(path: Path) -> MotionModel:
    with reading(path, "model", "Copy it again, or make it with `shadowpose train`."):
        arrays = {"senses.descriptor": np.array(LEARNED), **read_arrays(path, "model", VERSION)}
        if arrays["version"] == 1:
            arrays = from_version_1(arrays)
        n_spaces = _check(arrays)
    methods = {name.removeprefix("methods."): arrays[name] for name in arrays if name.startswith("methods.")}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}  # As lanes need them.

    def posterior(name: str) -> Posterior:
        kernel, *rest = (arrays[f"{name}.{field.name}"] for field in fields(Posterior))
        return Posterior(RBF(*kernel.tolist()), *rest)

    def space(name: str) -> Space:
        return Space(
            str(arrays[f"{name}.name"]),
            posterior(f"{name}.appearance"),
            posterior(f"{name}.motion"),
            **{part: arrays[f"{name}.{part}"] for part in ("embedding", "lengths", "transition")},
            trust=float(arrays[f"{name}.trust"]),
        )

    eye, hand = (
        tuple(np.ascontiguousarray(arrays[f"senses.network.{name}.{i}"], np.float32) for i in range(3))
        for name in ("eye", "hand")
    )
    return MotionModel(
        credit=str(arrays["credit"]),
        activities=tuple(arrays["activities"].tolist()),
        senses=Senses(
            Network(eye, hand),
            arrays["senses.projection"],
            arrays["senses.placing"],
            int(arrays["senses.descriptor"]),
        ),
        noise=arrays["noise"],
        spaces=tuple(space(f"spaces.{index}") for index in range(n_spaces)),
        states=States(*(arrays[f"states.{field.name}"] for field in fields(States))),
        methods=methods,
    )


def _check(arrays: Mapping[str, np.ndarray]) -> int:
    """Returns the number of spaces."""
    sizes = checked_sizes(arrays, "", _LAYOUT, {})
    descriptor, sizes["R"] = int(arrays["senses.descriptor"]), N_FEATURES + 2 * sizes["P"]
    derived = {
        "2F": 2 * sizes["F"],
        "D": sizes["R"] if descriptor == LEARNED else len(DESCRIPTION_SIGNS[descriptor]),
        "given": 2 * sizes["P"] + HYPOTHESIS_SIZE + 1,
        **{f"{axis}+1": sizes[axis] + 1 for axis in ("R", "E0", "E1", "H0", "H1")},
    }
    if any(sizes[axis] != size for axis, size in derived.items()):
        raise ValueError("its arrays do not fit together")
    if arrays["activities"].itemsize > np.dtype(f"U{LONGEST_NAME}").itemsize:
        raise ValueError("an activity's name is too long")
    spaces, chances = arrays["states.spaces"], arrays["states.chances"]
    if sizes["S"] % 2 or (spaces[::2] != spaces[1::2]).any():
        raise ValueError("its states are not in pairs")
    if spaces[0] != 0 or not np.isin(np.diff(spaces), (0, 1)).all() or spaces[-1] >= MOST_SPACES:
        raise ValueError("its states are not in the order of its spaces")
    for name, count in (("states.successors", sizes["S"]), ("states.activities", sizes["A"])):
        if arrays[name].min() < 0 or arrays[name].max() >= count:
            raise ValueError(f"{name} points outside the model")
    if chances.min() < 0 or not 1e-3 < chances.sum(axis=1).min() <= chances.sum(axis=1).max() < 1.001:
        raise ValueError("states.chances are not probabilities")
    if not 1e-3 < arrays["states.prior"].sum() < 1.001:
        raise ValueError("states.prior are not probabilities")
    np.linalg.cholesky(arrays["noise"])
    positive = ["states.spread", "states.prior"]
    shared = {"Q": sizes["Q"], "2Q": 2 * sizes["Q"], "GVF": sizes["G"] * N_VIEWS * sizes["F"]}
    for prefix in (f"spaces.{index}." for index in range(spaces[-1] + 1)):
        n_frames = checked_sizes(arrays, prefix, _SPACE_LAYOUT, shared)["N"]
        if arrays[f"{prefix}lengths"].sum(dtype=float) != n_frames or not 0 <= arrays[f"{prefix}trust"] <= 1:
            raise ValueError("its sizes are out of range")
        positive.append(f"{prefix}lengths")
    for name in positive:
        if arrays[name].min() <= 0:
            raise ValueError(f"{name} is not positive")
    return int(spaces[-1]) + 1


def checked_sizes(
    arrays: Mapping[str, np.ndarray], prefix: str, layout: Layout, known: dict[str, int]
) -> dict[str, int]:
    sizes = dict(known)
    for name, (kind, shape) in layout.items():
        array = arrays[prefix + name]
        if array.dtype.kind != kind or array.ndim != len(shape) or array.size == 0:
            raise ValueError(f"{prefix}{name} has the wrong type")
        for axis, size in zip(shape, array.shape, strict=True):
            if size != (axis if isinstance(axis, int) else sizes.setdefault(axis, size)):
                raise ValueError(f"{prefix}{name} has the wrong shape")
        if kind == "i" and array.itemsize < 4:
            raise ValueError(f"{prefix}{name} has too narrow a type")
        largest = next(bound for start, bound in _LARGEST.items() if name.startswith(start))
        if kind == "f" and not -largest < array.min() <= array.max() < largest:
            raise ValueError(f"{prefix}{name} is not finite, or is too large")
    for gp in (prefix + name.removesuffix("kernel") for name in layout if name.endswith("kernel")):
        kernel, extent = arrays[f"{gp}kernel"], np.abs(arrays[f"{gp}centres"]).max(initial=0.1)
        if kernel.min() <= 0 or extent > _FURTHEST * kernel[1]:
            raise ValueError(f"{gp}kernel is not positive, or is too narrow")
    if any(sizes.get(axis, 0) > most for axis, most in _MOST.items()):
        raise ValueError("its sizes are out of range")
    return sizes
