"""Binary glTF 2.0: a skinned body for each person, and one animation that moves them all."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from tracker_app.exports.animation import Animation, unflipped
from tracker_app.exports.mannequin import mannequin
from tracker_app.exports.rig import RIG
from tracker_app.overlay import JOINT_COLOURS

_COMPONENTS = {"<f4": 5126, "<u2": 5123}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_VERTICES, _INDICES = 34962, 34963


class _Document:
    def __init__(self) -> None:
        self._lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._data = bytearray()

    def add(self, kind: str, **item: Any) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def count(self, kind: str) -> int:
        return len(self._lists[kind])

    def array(self, values: np.ndarray, dtype: str = "<f4", bounded: bool = False, **view: int) -> int:
        """Store the values, and return their accessor."""
        values = values.astype(dtype, order="C")
        place = self.add(
            "bufferViews", buffer=0, byteOffset=len(self._data), byteLength=values.nbytes, **view
        )
        self._data += values.tobytes() + bytes(-values.nbytes % 4)
        rows = values.reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=place,
            componentType=_COMPONENTS[dtype],
            count=len(values),
            type=_TYPES[values.shape[1:]],
            **({"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()} if bounded else {}),
        )

    def write(self, file: BinaryIO) -> None:
        self.add("buffers", byteLength=len(self._data))
        asset = {"version": "2.0", "generator": "Shadowpose"}
        text = json.dumps({"asset": asset, "scene": 0, **self._lists}).encode()
        text += b" " * (-len(text) % 4)
        file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self._data)))
        for kind, chunk in ((b"JSON", text), (b"BIN\0", self._data)):
            file.write(struct.pack("<I4s", len(chunk), kind))
            file.write(chunk)


def write_glb(people: Iterable[Animation], file: BinaryIO) -> None:
    document, roots = _Document(), []
    channels: list[dict[str, Any]] = []
    samplers: list[dict[str, Any]] = []
    document.add("materials", name="Body", pbrMetallicRoughness={"metallicFactor": 0, "roughnessFactor": 0.7})

    def animate(node: int, path: str, clock: int, values: np.ndarray, between: str = "LINEAR") -> None:
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": clock, "output": document.array(values), "interpolation": between})

    for person in people:
        # The armature stands where the person starts, so that a viewer which frames the T-pose finds them.
        start, hips = person.pelvis[0] * (1, 0, 1), _add_bones(document, person.scale)
        name = f"Person {person.person}"
        armature = document.add("nodes", name=name, translation=start.tolist(), children=[hips])
        roots += [armature, _add_body(document, f"{name} body", hips, person.scale)]
        clock = document.array(person.times - person.times[0], bounded=True)
        animate(hips, "translation", clock, person.pelvis - start)
        for node, bone in enumerate(RIG, hips):
            if bone.turn is not None:
                animate(node, "rotation", clock, unflipped(person.turn(bone.turn).as_quat()))
        if not person.seen.all():  # glTF has no other way to hide something.
            animate(armature, "scale", clock, np.outer(person.seen, np.ones(3)), "STEP")
    document.add("animations", name="Take", channels=channels, samplers=samplers)
    document.add("scenes", nodes=roots)
    document.write(file)


def _add_bones(document: _Document, scale: float) -> int:
    """Returns the node of the hips, which the other bones follow in order."""
    hips = document.count("nodes")
    for index, bone in enumerate(RIG):
        children = [node for node, other in enumerate(RIG, hips) if other.parent == index]
        document.add(
            "nodes",
            name=bone.name,
            translation=(scale * (bone.offset if index else bone.rest)).tolist(),
            **({"children": children} if children else {}),
        )
    return hips


def _add_body(document: _Document, name: str, hips: int, scale: float) -> int:
    mesh, first = mannequin(), np.array((1, 0, 0, 0))
    bone_of = {bone.joint: index for index, bone in enumerate(RIG)}
    bones = np.array([bone_of[joint] for joint in mesh.joints])
    colours = (np.array(JOINT_COLOURS)[mesh.joints] / 255) ** 2.2  # glTF's colours are linear.
    attributes = {
        "POSITION": document.array(scale * mesh.positions, bounded=True, target=_VERTICES),
        "NORMAL": document.array(mesh.normals, target=_VERTICES),
        "COLOR_0": document.array(colours, target=_VERTICES),
        "JOINTS_0": document.array(np.outer(bones, first), "<u2", target=_VERTICES),
        "WEIGHTS_0": document.array(np.tile(first, (len(bones), 1)), target=_VERTICES),
    }
    indices = document.array(mesh.triangles.ravel(), "<u2", target=_INDICES)
    unbind = np.tile(np.eye(4), (len(RIG), 1, 1))
    unbind[:, 3, :3] = [-scale * bone.rest for bone in RIG]  # Matrices are stored by columns.
    joints = list(range(hips, hips + len(RIG)))
    primitives = [{"attributes": attributes, "indices": indices, "material": 0}]
    return document.add(
        "nodes",
        name=name,
        mesh=document.add("meshes", name=name, primitives=primitives),
        skin=document.add("skins", joints=joints, inverseBindMatrices=document.array(unbind)),
    )
