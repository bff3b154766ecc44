"""Model files of any size, which hold no knowledge."""

import numpy as np

from core.body.motion import FRAME_SIZE
from core.tracking.model_file import _LAYOUT, _SPACE_LAYOUT, FORMAT, VERSION
from core.tracking.motion_model import N_VIEWS
from core.tracking.network import HYPOTHESIS_SIZE
from core.vision.features import N_FEATURES
from tests.scenes import ARMS_DOWN


def blank_model(**given):
    """The arrays of somebody who only stands. Each axis is as short as it can be, unless it is given."""
    sizes = dict.fromkeys(("A", "G", "F", "P", "Q", "K", "M", "N", "T", "E0", "E1", "H0", "H1"), 1)
    sizes |= {"S": 2, **given}
    sizes["R"] = sizes["D"] = N_FEATURES + 2 * sizes["P"]
    sizes |= {f"{axis}+1": size + 1 for axis, size in sizes.items()}
    sizes |= {f"2{axis}": 2 * sizes[axis] for axis in "FQ"}
    sizes |= {"given": 2 * sizes["P"] + HYPOTHESIS_SIZE + 1, "GVF": sizes["G"] * N_VIEWS * sizes["F"]}
    layout = _LAYOUT | {f"spaces.0.{name}": form for name, form in _SPACE_LAYOUT.items()}
    arrays = {
        name: np.zeros([sizes.get(axis, axis) for axis in shape], {"f": float, "i": int, "U": "U1"}[kind])
        for name, (kind, shape) in layout.items()
    }
    values = {
        "activities": "a",
        "noise": np.eye(sizes["2F"]),
        "states.spread": 1,
        "states.prior": 1 / sizes["S"],
        "states.successors": np.arange(sizes["S"])[:, None],
        "states.chances": 1 / sizes["K"],
        "spaces.0.lengths": sizes["N"],
        "spaces.0.appearance.kernel": 1,
        "spaces.0.motion.kernel": 1,
        "spaces.0.motion.mean": np.pad(ARMS_DOWN, (0, FRAME_SIZE - len(ARMS_DOWN))),
    }
    for name, value in values.items():
        arrays[name][...] = value
    arrays["senses.placing"][:, -1] = np.log(0.43), 0.9
    return arrays | {"format": np.array(FORMAT), "version": np.array(VERSION)}
