"""Our skeleton's motion, written out as other programs would write it."""

import numpy as np
from scipy.spatial.transform import Rotation

from core.body.kinematics import stand
from core.body.motion import RATE
from core.body.skeleton import JOINTS, N_JOINTS, OFFSETS, PARENTS

NAMES = {
    "pelvis": "Hips",
    "shoulder": "Arm",
    "elbow": "ForeArm",
    "wrist": "Hand",
    "hip": "UpLeg",
    "knee": "Leg",
    "ankle": "Foot",
    "toe": "ToeBase",
}


def _name(joint):
    return "".join(NAMES.get(part, part.title()) for part in JOINTS[joint].split("_"))


def _children(joint):
    return np.flatnonzero(joint == PARENTS)


def _local(motion, world):
    """The pelvis' path, and each joint's rotation in its parent, in axes turned by `world`."""
    frames = world @ stand(motion.poses, motion.headings)[1] @ world.T
    local = [frames[:, j] if j == 0 else frames[:, PARENTS[j]].mT @ frames[:, j] for j in range(N_JOINTS)]
    return motion.joints()[:, 0] @ world.T, local


def _words(values):
    return " ".join(f"{value:.6f}" for value in values)


def bvh_text(motion, orders=("ZXY",), scale=100.0, z_up=False, t_pose=False, **rig):
    """`rig` may hold `world` and `rest` rotations, the joints `without`, and `six` channels on all."""
    world = rig.get("world", Rotation.from_euler("x", 90 * z_up, degrees=True).as_matrix())
    rest = rig.get("rest", np.tile(np.eye(3), (N_JOINTS, 1, 1)))
    path, local = _local(motion, world)
    lines, channels = ["HIERARCHY"], []

    def add(joint):
        above = rest[PARENTS[joint]].T if joint else np.eye(3)
        order, offset = orders[joint % len(orders)], scale * above @ world @ OFFSETS[joint]
        names = [f"{axis}rotation" for axis in order]
        if joint == 0 or rig.get("six"):
            names = ["Xposition", "Yposition", "Zposition", *names]
            channels.append(np.tile(offset, (len(path), 1)) if joint else scale * path)
        lines.extend([f"{'JOINT' if joint else 'ROOT'} {_name(joint)}", "{", f"OFFSET {_words(offset)}"])
        lines.append(f"CHANNELS {len(names)} {' '.join(names)}")
        turned = Rotation.from_matrix(above @ local[joint] @ rest[joint])
        channels.append(turned.as_euler(order, degrees=True, suppress_warnings=True))
        for child in _children(joint):
            if JOINTS[child] not in rig.get("without", ()):
                add(child)
        lines.append("}")

    add(0)
    rows = np.hstack(channels)
    if t_pose:
        rows = np.vstack([np.zeros(rows.shape[1]), rows])
    return "\n".join(
        [*lines, "MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / RATE}", *map(_words, rows), ""]
    )


def acclaim_texts(motion, rng):
    """An ASF with a random frame and rotation order on each bone, and its AMC, to be read at RATE.

    A bone turns at its start, so each joint gets a fixed bone that leads to it and a short one that turns.
    """
    path, local = _local(motion, np.eye(3))
    asf = [":units", "angle deg", ":root", "order TX TY TZ RX RY RZ", ":bonedata"]
    links, values = (
        [],
        {"root": np.hstack([path, Rotation.from_matrix(local[0]).as_euler("xyz", degrees=True)])},
    )
    for joint in range(1, N_JOINTS):
        name, length, angles = _name(joint), np.linalg.norm(OFFSETS[joint]), rng.uniform(-80, 80, 3)
        order, turning = ("".join(rng.permutation(list("xyz"))) for _ in range(2))
        asf += [
            "begin",
            f"name to{name}",
            f"direction {_words(OFFSETS[joint] / length)}",
            f"length {length}",
            "axis 0 0 0 XYZ",
            "end",
        ]
        asf += [
            "begin",
            f"name {name}",
            "direction 0 1 0",
            "length 0",
            f"axis {_words(angles)} {order.upper()}",
            "dof " + " ".join(f"r{axis}" for axis in turning),
            "end",
        ]
        links += [f"{_name(PARENTS[joint]) if PARENTS[joint] else 'root'} to{name}", f"to{name} {name}"]
        axis = Rotation.from_euler(order, angles[["xyz".index(a) for a in order]], degrees=True).as_matrix()
        values[name] = Rotation.from_matrix(axis.T @ local[joint] @ axis).as_euler(turning, degrees=True)
    amc = ["# A comment", ":FULLY-SPECIFIED", ":DEGREES"]
    for frame in range(len(motion)):
        amc += [str(frame + 1), *(f"{name} {_words(rows[frame])}" for name, rows in values.items())]
    return "\n".join([*asf, ":hierarchy", "begin", *links, "end", ""]), "\n".join([*amc, ""])
