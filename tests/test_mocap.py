from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibration.joint_names import match_joints
from calibration.mocap import read_take
from calibration.retarget import retarget
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX
from core.errors import InputError
from tests.mocap_files import acclaim_texts, bvh_text
from tests.scenes import made_up_walk, pose_error

WALK = made_up_walk(seconds=1.5)
ORDERS = tuple(map("".join, permutations("XYZ")))


def read_text(folder, text, name="take.bvh"):
    (folder / name).write_bytes(text.encode())
    return read_take(folder / name)


def assert_holds_the_walk(take, scale):
    for name, index in match_joints(take).items():
        assert_allclose(
            take.positions[:, index] / scale, WALK.joints()[:, INDEX[name]], atol=1e-4, err_msg=name
        )


@pytest.mark.parametrize("orders", [*((order,) for order in ORDERS), ORDERS])
def test_bvh_round_trip_in_any_rotation_order(tmp_path, orders):
    take = read_text(tmp_path, bvh_text(WALK, orders))
    assert take.rate == pytest.approx(RATE)
    assert_holds_the_walk(take, 100)


def test_bvh_as_windows_saves_it(tmp_path):
    assert_holds_the_walk(read_text(tmp_path, "\ufeff" + bvh_text(WALK).replace("\n", "\r\n\r\n")), 100)


def test_acclaim_round_trip_picks_its_own_skeleton(tmp_path, rng):
    asf, amc = acclaim_texts(WALK, rng)
    (tmp_path / "1.asf").write_text("not this one")
    (tmp_path / "12.asf").write_text(asf)
    assert_holds_the_walk(read_text(tmp_path, amc, "12_01.amc"), 1)


@pytest.mark.parametrize("dialect", [{}, {"scale": 0.39}, {"z_up": True}, {"t_pose": True}], ids=str)
def test_retargeting_ignores_unit_up_axis_and_added_t_pose(tmp_path, dialect):
    motion = retarget(read_text(tmp_path, bvh_text(WALK, **dialect)))
    unturned = Motion(motion.poses, motion.headings - motion.headings[0] + WALK.headings[0], motion.path)
    assert pose_error(unturned.joints(), WALK.joints()) < 2
    assert np.linalg.norm(motion.path[-1] - motion.path[0]) == pytest.approx(
        1.15 * (len(WALK) - 1) / RATE, rel=0.01
    )


def test_turning_right_round_wraps_neither_pose_nor_heading(tmp_path):
    spinning = replace(WALK, headings=np.linspace(0, 8, len(WALK)))
    motion = retarget(read_text(tmp_path, bvh_text(spinning)))
    assert np.abs(np.diff(motion.poses, axis=0)).max() < 0.4
    assert_allclose(motion.headings, spinning.headings, atol=0.02)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "not a whole BVH file"),
        (lambda text: text[:-40], r"line \d+: expected 60 numbers"),
        (lambda text: text.replace("Frames: 45", "Frames: 99"), "ends after 45 of 99 frames"),
        (lambda text: text.replace("OFFSET 0.000000", "OFFSET nan", 1), "line 4: a value is not a finite"),
        (lambda text: text.replace("Xrotation", "Wrotation", 1), "line 5: the channels"),
        (lambda text: text.replace("}\n", "", 1), "not complete"),
        (lambda text: text.replace("LeftForeArm", "Bone7"), "recognised as left_elbow"),
    ],
)
def test_a_spoiled_bvh_is_explained(tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        retarget(read_text(tmp_path, spoil(bvh_text(WALK))))


def test_a_spoiled_amc_is_explained(tmp_path, rng):
    asf, amc = acclaim_texts(WALK, rng)
    with pytest.raises(InputError, match=r"needs its skeleton.*take\.asf"):
        read_text(tmp_path, amc, "take.amc")
    (tmp_path / "any.asf").write_text(asf)
    with pytest.raises(InputError, match="this frame lacks"):
        read_text(tmp_path, amc.rstrip().rpartition("\n")[0], "take.amc")
