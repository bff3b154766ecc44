"""The model file: a NumPy .npz of plain arrays, with no pickle. docs/formats.md lists them."""

import zipfile
import zlib
from dataclasses import astuple, fields
from operator import attrgetter
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from core.body.motion import FRAME_SIZE
from core.errors import InputError
from core.models.kernels import RBF
from core.models.posterior import Posterior
from core.tracking.motion_model import N_VIEWS, MotionModel, Space, States
from core.vision.features import N_FEATURES

FORMAT = "shadowpose-model"
VERSION = 1
_LARGEST = 200_000_000  # Bytes, unpacked.

# Each array's kind of number, and its shape. Kernels check no bounds, so all of this is checked here.
_GP = {"kernel": (3,), "centres": ("M", "Q"), "explained": ("M", "M")}
_LAYOUT: dict[str, tuple[str, tuple[int | str, ...]]] = {
    "credit": ("U", ()),
    "activities": ("U", ("A",)),
    "projection": ("f", (N_FEATURES, "F")),
    "size": ("f", (N_FEATURES + 1,)),
    "noise": ("f", (N_VIEWS, "2F", "2F")),
    "embedding": ("f", ("N", "Q")),
    "lengths": ("i", ("T",)),
    "transition": ("f", ("2Q", "Q")),
    **{f"{gp}.{name}": ("f", shape) for gp in ("appearance", "motion") for name, shape in _GP.items()},
    "appearance.weights": ("f", ("M", "VF")),
    "appearance.mean": ("f", ("VF",)),
    "motion.weights": ("f", ("M", FRAME_SIZE)),
    "motion.mean": ("f", (FRAME_SIZE,)),
    "states.latents": ("f", ("S", "Q")),
    "states.earlier": ("f", ("S", "Q")),
    "states.spread": ("f", ("S",)),
    "states.travel": ("f", ("S", 2)),
    "states.activities": ("i", ("S",)),
    "states.prior": ("f", ("S",)),
    "states.successors": ("i", ("S", "K")),
    "states.chances": ("f", ("S", "K")),
}
_MOST = {"S": 20_000, "M": 2_000, "F": 64, "Q": 64}


def write_model(model: MotionModel, file: BinaryIO) -> None:
    arrays: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    for name in _LAYOUT:
        value = attrgetter(name)(model if hasattr(model, name.partition(".")[0]) else model.spaces[0])
        arrays[name] = astuple(value) if isinstance(value, RBF) else value
    np.savez(file, **arrays)


def read_model(path: Path) -> MotionModel:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError(f"it unpacks to more than {_LARGEST // 10**6} MB")
        with np.load(path, allow_pickle=False) as stored:
            if str(stored.get("format")) != FORMAT:
                raise ValueError("it holds something else")
            if (version := int(stored["version"])) > VERSION:
                raise InputError(
                    f"{path} is a model of version {version}, and this Shadowpose reads up to {VERSION}. "
                    "Upgrade Shadowpose to use it."
                )
            arrays = {name: np.asarray(stored[name]) for name in _LAYOUT}
        _check(arrays)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as cause:
        raise InputError(f"Cannot open the model {path}: {cause.strerror}. Check the path.") from cause
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ) as cause:
        advice = "Copy it again, or make it with `shadowpose train`."
        raise InputError(f"{path} is damaged or is not a Shadowpose model ({cause}). {advice}") from cause

    arrays["states.spaces"] = np.zeros_like(arrays["states.activities"])

    def posterior(gp: str) -> Posterior:
        kernel, *rest = (arrays[f"{gp}.{field.name}"] for field in fields(Posterior))
        return Posterior(RBF(*kernel.tolist()), *rest)

    return MotionModel(
        credit=str(arrays["credit"]),
        activities=tuple(arrays["activities"].tolist()),
        spaces=(
            Space(
                "all",
                posterior("appearance"),
                posterior("motion"),
                *(arrays[name] for name in ("embedding", "lengths", "transition")),
            ),
        ),
        states=States(*(arrays[f"states.{field.name}"] for field in fields(States))),
        **{name: arrays[name] for name in ("projection", "size", "noise")},
    )


def _check(arrays: dict[str, np.ndarray]) -> None:
    sizes: dict[int | str, int] = {}
    for name, (kind, shape) in _LAYOUT.items():
        array = arrays[name]
        if array.dtype.kind != kind or array.ndim != len(shape) or array.size == 0:
            raise ValueError(f"{name} has the wrong type")
        for axis, size in zip(shape, array.shape, strict=True):
            if size != (axis if isinstance(axis, int) else sizes.setdefault(axis, size)):
                raise ValueError(f"{name} has the wrong shape")
        if kind == "f" and not (np.abs(array) < 1e12).all():
            raise ValueError(f"{name} is not finite")
    if (sizes["2F"], sizes["VF"], sizes["2Q"]) != (2 * sizes["F"], N_VIEWS * sizes["F"], 2 * sizes["Q"]):
        raise ValueError("its arrays do not fit together")
    if sizes["S"] % 2:
        raise ValueError("its states are not in pairs")
    if any(sizes[axis] > most for axis, most in _MOST.items()) or arrays["lengths"].sum() != sizes["N"]:
        raise ValueError("its sizes are out of range")
    for name, count in (("states.successors", sizes["S"]), ("states.activities", sizes["A"])):
        if arrays[name].min() < 0 or arrays[name].max() >= count:
            raise ValueError(f"{name} points outside the model")
    for name in ("appearance.kernel", "motion.kernel", "states.spread", "states.prior", "lengths"):
        if arrays[name].min() <= 0:
            raise ValueError(f"{name} is not positive")
    if arrays["states.chances"].min() < 0 or not np.allclose(arrays["states.chances"].sum(axis=1), 1):
        raise ValueError("states.chances are not probabilities")
    np.linalg.cholesky(arrays["noise"])
