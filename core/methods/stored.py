"""A method as plain arrays, in a model's file or beside the shipped one. docs/methods.md lists them."""

import zlib
from collections.abc import Mapping
from dataclasses import astuple

import numpy as np

from assets import SHIPPED_MODEL
from core.body.motion import FRAME_SIZE
from core.methods.inputs import n_inputs
from core.methods.points import CODE_SIZE, FRAME_AXES, POINT_SIZE
from core.models.kernels import RBF
from core.models.posterior import Posterior
from core.tracking.model_file import Layout, checked_sizes
from core.tracking.motion_model import MotionModel

VERSION = 1
SHIPPED_METHODS = SHIPPED_MODEL.with_name("methods.npz")

Arrays = dict[str, np.ndarray]


def _gp(name: str, inputs: int | str, outputs: int | str) -> Layout:
    centres = f"{name} centres"
    shapes: dict[str, tuple[int | str, ...]] = {
        "kernel": (3,),
        "centres": (centres, inputs),
        "weights": (centres, outputs),
        "mean": (outputs,),
    }
    return {f"{name}.{part}": ("f", shape) for part, shape in shapes.items()}


_COMMON: Layout = {
    "mean": ("f", (FRAME_SIZE,)),
    "axes": ("f", (len(FRAME_AXES), FRAME_SIZE)),
    "usual": ("f", ("G",)),
}
# For each method: what all framings share, and what each has of its own.
_LAYOUTS: dict[str, tuple[Layout, Layout]] = {
    "mnds": (
        {
            **_gp("pose", "Q", len(FRAME_AXES)),
            "transition": ("f", ("2Q", "Q")),
            "noise": ("f", ()),
            "states": ("f", ("N", "2Q")),
        },
        _gp("first", "I", CODE_SIZE),
    ),
    "gpmkdr": ({}, _gp("first", "I", "Z") | _gp("pose", "Z", CODE_SIZE)),
    "ncca": (
        {},
        {
            **_gp("first", "I", "Z"),
            **_gp("pose", "Q", POINT_SIZE),
            **_gp("appearance", "A", "I"),
            "features": ("f", ("N", "I")),
            "latents": ("f", ("N", "Q")),
        },
    ),
}
_MOST_CENTRES, _MOST_ROWS, _MOST_AXES = 2_000, 20_000, 128
_MOST_PAIRS = 10_000_000  # Of a row and a centre.


def packed(name: str, gp: Posterior) -> Arrays:
    """Without the matrix behind its variance, which would be most of the file."""
    parts = {"kernel": astuple(gp.kernel), "centres": gp.centres, "weights": gp.weights, "mean": gp.mean}
    return {f"{name}.{part}": np.array(value) for part, value in parts.items()}


def unpacked(name: str, arrays: Arrays) -> Posterior:
    """Its variance is that of a GP which has seen only the centres."""
    kernel, centres = RBF(*arrays[f"{name}.kernel"].tolist()), arrays[f"{name}.centres"]
    ridge = max(kernel.noise, 1e-6 * kernel.variance)
    explained = np.linalg.inv(kernel(centres, centres) + ridge * np.eye(len(centres)))
    return Posterior(kernel, centres, arrays[f"{name}.weights"], arrays[f"{name}.mean"], explained)


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def fingerprint(model: MotionModel) -> int:
    """Of what a method was learned from: the features, and the motion."""
    return zlib.crc32(model.states.latents.tobytes(), zlib.crc32(model.senses.projection.tobytes()))


def checked(method: str, arrays: Arrays, model: MotionModel) -> Arrays:
    """In double precision. Raises what core.archive.reading reports."""
    shared, own = _LAYOUTS[method]
    framings, _, n_features = model.senses.projection.shape
    known = {"G": framings, "I": n_inputs(n_features)}
    sizes = checked_sizes(arrays, "", _COMMON | shared, known)
    for each in (checked_sizes(arrays, f"{framing}.", own, sizes) for framing in range(framings)):
        if each.get("N", 0) * each.get("pose centres", 0) > _MOST_PAIRS:
            raise ValueError("its sizes are out of range")
        for axis, size in each.items():
            if size > (_MOST_ROWS if axis == "N" else _MOST_CENTRES if " " in axis else _MOST_AXES):
                raise ValueError("its sizes are out of range")
        if (method == "ncca" and each["Q"] < each["Z"] + 2) or (
            method == "mnds" and each["2Q"] != 2 * each["Q"]
        ):
            raise ValueError("its arrays do not fit together")
    names = [*_COMMON, *shared, *(f"{framing}.{name}" for framing in range(framings) for name in own)]
    arrays = {name: arrays[name] for name in names}
    for name, array in arrays.items():
        if name.endswith(("noise", "usual")) and array.min() <= 0:
            raise ValueError(f"{name} is not positive")
    return {name: array.astype(float) for name, array in arrays.items()}
