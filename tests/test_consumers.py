"""Each format in the program that it is for. A missing program skips its tests, except in CI."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from core.body.skeleton import INDEX
from tests.scenes import columns, made_up_walk, read_csv, shadowpose
from tests.takes import acrobat, together, true_poses
from tracker_app import InputError
from tracker_app.exports import save
from tracker_app.exports.vmc import VmcSender

SCRIPTS = Path(__file__).with_name("consumers")
GAP = range(20, 35)


def sided(middle, limbs):
    return middle | {
        side + name: f"{side.lower()}_{part}" for side in ("Left", "Right") for name, part in limbs
    }


PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
TRUNK = {"Hips": "pelvis", "Spine": "spine", "Neck": "neck", "Head": "head"}
MIXAMO = sided(
    TRUNK, [*zip(("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"), PARTS, strict=True)]
)
UNITY_LIMBS = ("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes")
UNITY = sided(TRUNK, [*zip(UNITY_LIMBS, PARTS, strict=True)])


def require(present, advice):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


def run(*call, cwd):
    done = subprocess.run(call, cwd=cwd, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    other = true_poses(made_up_walk(2.0, heading=-1, start=(1, 0, -4)), person=1, scale=1.1, absent=range(12))
    take = together(true_poses(acrobat(), absent=GAP), other)
    save(take, [folder / f"take.{suffix}" for suffix in ("csv", "npz", "bvh", "glb", "trc", "mot")])
    return folder


def table(folder, person=0):
    """The frames in which a person is seen, and their joints there, from the CSV."""
    rows = [row for row in read_csv(folder / "take.csv") if row["person"] == str(person) and row["heading"]]
    return [int(row["frame"]) for row in rows], columns(rows, "xyz")


def in_blender(folder, name):
    require(python := os.environ.get("BLENDER_PYTHON"), "Set BLENDER_PYTHON to a Python that has bpy")
    run(python, "-I", SCRIPTS / "blender.py", name, "blender.json", cwd=folder)
    return json.loads((folder / "blender.json").read_text())


def worst_miss(bones, names, joints):
    """Metres between bones, a dict for each frame, and the joints (T, J, 3) that the names stand for."""
    found = np.array([[frame[name] for name in names] for frame in bones])
    return np.linalg.norm(found - joints[:, [INDEX[joint] for joint in names.values()]], axis=-1).max()


@pytest.mark.parametrize(("name", "person"), [("take.bvh", 0), ("take-person1.bvh", 1)])
def test_blender_plays_the_bvh_from_a_t_pose(folder, name, person):
    found, (frames, joints) = in_blender(folder, name), table(folder, person)
    assert (len(found["heads"]), found["rate"]) == (60, pytest.approx(30))
    assert worst_miss([found["heads"][frame][0] for frame in frames], MIXAMO, joints) < 0.002
    rest = {name: np.array(place) / (1 + person / 10) for name, place in found["rest"].items()}
    assert_allclose(rest["LeftHand"] - rest["LeftArm"], (0.52, 0, 0), atol=1e-3)
    assert_allclose(rest["RightToeBase"] - rest["RightUpLeg"], (0, -0.87, 0.145), atol=1e-3)


def test_blender_plays_everybody_in_the_glb_and_hides_the_absent(folder):
    found = in_blender(folder, "take.glb")
    for person in (0, 1):
        frames, joints = table(folder, person)
        assert worst_miss([found["heads"][frame][person] for frame in frames], MIXAMO, joints) < 0.002
        low, high = np.array(found["bounds"])[:, person].transpose(1, 0, 2)
        flesh = np.r_[joints.min(axis=1) - low[frames], high[frames] - joints.max(axis=1)]
        assert 0 < flesh.min() < flesh.max() < 0.18
        assert_allclose(np.delete(high - low, frames, axis=0), 0, atol=1e-4)


def test_the_gltf_validator_finds_no_fault(folder):
    present = shutil.which("node") and not subprocess.call(["node", "-e", "require('gltf-validator')"])
    require(present, "Install gltf-validator with npm, and set NODE_PATH")
    script = """const bytes = new Uint8Array(require('fs').readFileSync('take.glb'));
        require('gltf-validator').validateBytes(bytes).then(report => console.log(JSON.stringify(report)))"""
    report = json.loads(run("node", "-e", script, cwd=folder))
    assert report["issues"]["messages"] == []
    assert (report["info"]["hasSkins"], report["info"]["animationCount"]) == (True, 1)


def test_opensim_reads_the_markers_and_the_angles_put_a_model_on_them(folder):
    require(python := os.environ.get("OPENSIM_PYTHON"), "Set OPENSIM_PYTHON to a Python that has opensim")
    run(python, "-I", SCRIPTS / "opensim_model.py", "take.trc", "take.mot", "opensim.json", cwd=folder)
    found, (frames, joints) = json.loads((folder / "opensim.json").read_text()), table(folder)
    assert (found["rate"], found["rows"], len(found["markers"])) == (30, len(frames), 22)
    assert_allclose(found["marker_times"], np.arange(60) / 30, atol=1e-6)
    assert_allclose(found["motion_times"], np.array(frames) / 30, atol=1e-6)
    assert np.isnan(np.array(list(found["markers"].values()))[:, GAP]).all()
    for side in ("left", "right"):
        for part in PARTS:
            name, truth = side[0].upper() + part.title(), joints[:, INDEX[f"{side}_{part}"]]
            assert_allclose(found["driven"][name], truth, atol=1e-3, err_msg=name)
            if part != "toe":
                assert_allclose(np.array(found["markers"][name])[frames], truth, atol=1e-3, err_msg=name)


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listening:
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        listening.bind(("127.0.0.1", 0))
        listening.settimeout(5)
        yield listening


def receive_avatar(receiver):
    """One frame as Unity would pose it: its time, and each bone's place, or None if tracking is lost."""
    parents = {"Hips": "root"}
    chains = ["Hips Spine Chest UpperChest Neck Head"]
    for side in ("Left", "Right"):
        chains += ["UpperChest " + " ".join(side + name for name in ("Shoulder", *UNITY_LIMBS[:3]))]
        chains += ["Hips " + " ".join(side + name for name in UNITY_LIMBS[3:])]
    for chain in map(str.split, chains):
        parents |= dict(zip(chain[1:], chain, strict=False))
    others, local = {}, {}
    while others.get("/VMC/Ext/OK") != [1, 3, 0, 0] and len(local) <= len(parents):
        datagram = receiver.recv(4096)
        assert len(datagram) <= 1472
        for message in (timed.message for timed in OscPacket(datagram).messages):
            if message.address in ("/VMC/Ext/Root/Pos", "/VMC/Ext/Bone/Pos"):
                assert [type(value) for value in message.params] == [str] + [float] * 7
                local[message.params[0]] = (
                    np.array(message.params[1:4]),
                    Rotation.from_quat(message.params[4:]),
                )
            else:
                others[message.address] = message.params
    if not local:
        return others["/VMC/Ext/T"][0], None
    world = {"root": local["root"]}
    for name, parent in parents.items():
        (place, turn), (offset, own) = world[parent], local[name]
        world[name] = place + turn.apply(offset), turn * own
    assert local["LeftLowerArm"][0][0] < 0 < local["LeftToes"][0][2]  # Facing +Z, Unity's left is -X.
    return others["/VMC/Ext/T"][0], {name: place * (-1, 1, 1) for name, (place, _) in world.items()}


def test_a_vmc_receiver_rebuilds_the_main_person(receiver):
    poses = true_poses(acrobat(), scale=1.1, absent=GAP)
    with closing(VmcSender(f"localhost:{receiver.getsockname()[1]}")) as sender:
        for pose, other in zip(poses, true_poses(made_up_walk(2.0), person=1), strict=True):
            sender.send(other)
            sender.send(pose)
            when, bones = receive_avatar(receiver)
            assert when == pytest.approx(pose.time)
            assert (
                bones is None if pose.frame in GAP else worst_miss([bones], UNITY, pose.joints[None]) < 0.002
            )


def test_the_command_plays_a_file_to_vmc_at_its_own_pace(receiver, folder):
    address = f"127.0.0.1:{receiver.getsockname()[1]}"
    start = time.perf_counter()
    done = shadowpose("track", folder / "take.npz", "--vmc", address)
    assert done.returncode == 0, done.stderr
    assert time.perf_counter() - start > 59 / 30
    frames, joints = table(folder)
    received = [receive_avatar(receiver)[1] for _ in range(60)]
    assert worst_miss([received[frame] for frame in frames], UNITY, joints) < 0.002


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "39539", ":39539", "127.0.0.1:70000", "127.0.0.1:9/x", "[::1"]
)
def test_a_vmc_address_needs_a_host_and_a_port(address):
    with pytest.raises(InputError, match=r"as in 127\.0\.0\.1:39539"):
        VmcSender(address)
