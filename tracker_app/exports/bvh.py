"""The Biovision hierarchy format, in metres."""

from collections.abc import Iterator
from textwrap import indent
from typing import BinaryIO

import numpy as np

from tracker_app.exports.animation import Animation, euler_curves, safest_order
from tracker_app.exports.decimals import write_columns
from tracker_app.exports.rig import RIG


def write_bvh(animation: Animation, file: BinaryIO) -> None:
    orders, columns = ["ZXY"] * len(RIG), [animation.pelvis]
    for index, bone in enumerate(RIG):
        if bone.turn is None:
            columns.append(np.broadcast_to(0.0, animation.pelvis.shape))
        else:
            orders[index] = safest_order(turn := animation.turn(bone.turn))
            columns.append(euler_curves(turn, orders[index]))
    motion = ["MOTION", f"Frames: {len(animation.times)}", f"Frame Time: {1 / animation.rate:.9f}", ""]
    file.write("\n".join(["HIERARCHY", *_joint(0, orders, animation.scale), *motion]).encode())
    write_columns(file, columns, [4, *(0 if bone.turn is None else 3 for bone in RIG)], " ")


def _joint(index: int, orders: list[str], scale: float) -> Iterator[str]:
    def offset(vector: np.ndarray) -> str:
        return "OFFSET {:.5f} {:.5f} {:.5f}".format(*scale * vector)

    bone = RIG[index]
    channels = [f"{axis}position" for axis in "XYZ" if index == 0]
    channels += [f"{axis}rotation" for axis in orders[index]]
    inside = [offset(bone.offset), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    for child in (i for i, other in enumerate(RIG) if other.parent == index):
        inside += _joint(child, orders, scale)
    if bone.tip is not None:
        inside += ["End Site", "{", f"  {offset(bone.tip)}", "}"]
    yield from (f"{'JOINT' if index else 'ROOT'} {bone.name}", "{", indent("\n".join(inside), "  "), "}")
