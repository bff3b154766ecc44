"""The two readers. What retargeting makes of their takes is in test_retarget.py."""

import re
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from calibration.joint_names import Mapping, match_joints
from calibration.mocap import read_take
from calibration.recipe import Excerpt
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX, N_JOINTS, POSE_SIZE
from core.errors import InputError
from tests.mocap_files import acclaim_texts, bvh_text
from tests.scenes import made_up_walk

WALK = made_up_walk(seconds=1.5)
ORDERS = tuple(map("".join, permutations("XYZ")))


def read_text(folder, text, name="take.bvh"):
    (folder / name).write_bytes(text.encode())
    return read_take(folder / name)


def assert_holds(take, motion, scale=1):
    for name, index in match_joints(take, Mapping()).items():
        assert_allclose(
            take.positions[:, index] / scale, motion.joints()[:, INDEX[name]], atol=1e-4, err_msg=name
        )


def flailing(rng, frames=4):
    return Motion(*(rng.uniform(-1.5, 1.5, (frames, *shape)) for shape in ((POSE_SIZE,), (), (3,))))


def retyped(text, rng):
    """With the spacing, line ends and byte-order mark of some other program."""
    lines = [re.sub(" ", rng.choice([" ", "\t", "  "]), line) for line in text.splitlines()]
    ending = rng.choice(["\n", "\r\n", "\r", " \n\n\t"])
    return rng.choice(["", "\ufeff"]) + ending.join(lines) + rng.choice(["", ending])


@pytest.mark.parametrize("seed", range(20))
def test_any_bvh_round_trips(tmp_path, seed):
    rng = np.random.default_rng(seed)
    motion, scale = flailing(rng), 10 ** rng.uniform(0, 3)
    rest = Rotation.random(N_JOINTS, rng).as_matrix()
    text = bvh_text(motion, rng.choice(ORDERS, 7).tolist(), scale, rest=rest, six=seed % 2)
    take = read_text(tmp_path, retyped(text, rng))
    assert take.rate == pytest.approx(RATE)
    assert_holds(take, motion, scale)


@pytest.mark.parametrize("seed", range(20))
def test_any_amc_round_trips_with_its_own_skeleton(tmp_path, seed):
    rng = np.random.default_rng(seed)
    asf, amc = acclaim_texts(motion := flailing(rng), rng)
    (tmp_path / "1.asf").write_text("not this one")
    (tmp_path / "12.ASF").write_bytes(retyped(asf, rng).encode())
    amc = re.sub(r"(?m)^\d+$", lambda number: str(int(number[0]) + seed - 1), amc)
    assert_holds(read_text(tmp_path, retyped(amc, rng), "12_01.amc"), motion)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace(".", ","),
        lambda text: text.replace("\n{\n", " { ").replace("\nCHANNELS", " CHANNELS").replace("\n}", " }"),
        lambda text: text.replace("Frames: ", "Frames:").replace("Time:", "Time :"),
    ],
)
def test_bvh_as_other_programs_lay_it_out(tmp_path, retype):
    assert_holds(read_text(tmp_path, retype(bvh_text(WALK))), WALK, 100)


def test_position_channels_of_zero_leave_the_offsets(tmp_path):
    head, rows = bvh_text(WALK, six=True).split(f"{1 / RATE}\n")
    values = np.loadtxt(rows.splitlines()).reshape(len(WALK), -1, 6)
    values[:, 1:, :3] = 0
    rows = "\n".join(" ".join(map(str, row.ravel())) for row in values)
    assert_holds(read_text(tmp_path, f"{head}{1 / RATE}\n{rows}"), WALK, 100)


def test_an_amc_in_radians(tmp_path, rng):
    asf, amc = acclaim_texts(WALK, rng)
    (tmp_path / "a.asf").write_text(asf)
    angles = re.compile(r"(?m)( -?[\d.]+){3}$")
    amc = angles.sub(lambda found: "".join(f" {np.radians(float(a))}" for a in found[0].split()), amc)
    assert_holds(read_text(tmp_path, amc.replace(":DEGREES", ":RADIANS"), "a.amc"), WALK)


def write_all(folder, rng, motion):
    texts = dict(
        zip(("a.asf", "a.amc", "a.bvh"), (*acclaim_texts(motion, rng), bvh_text(motion)), strict=True)
    )
    for name, text in texts.items():
        (folder / name).write_text(text)
    return texts


@pytest.mark.parametrize("name", ["a.bvh", "a.asf", "a.amc"])
def test_a_file_cut_off_anywhere_names_its_line(tmp_path, rng, name):
    text = write_all(tmp_path, rng, flailing(rng))[name]
    for end in rng.integers(0, len(text) - 15, 60):
        if re.match(r"[-\d.]*\s*\n\d+\n", text[end - 1 :]):
            continue  # An AMC file does not say how many frames it has.
        (tmp_path / name).write_text(text[:end])
        with pytest.raises(InputError, match=rf"{name}, line \d+") as raised:
            read_take(tmp_path / name.replace("asf", "amc"))
        named = int(re.search(r"line (\d+)", str(raised.value))[1])
        assert 0 <= text[:end].count("\n") + 1 - named <= (N_JOINTS + 1 if name == "a.amc" else 1)


@pytest.mark.parametrize("name", ["a.bvh", "a.asf", "a.amc"])
def test_a_damaged_file_gives_motion_or_a_message(tmp_path, rng, name):
    lines = write_all(tmp_path, rng, made_up_walk(0.6))[name].splitlines()
    refused = 0
    for _ in range(60):
        damaged, at = list(lines), rng.integers(min(len(lines), 130))
        words = lines[at].split()
        words[rng.integers(len(words))] = rng.choice(["", "nan", "1e400", "-1", "0", "}", "root", "²", "end"])
        damaged[at] = rng.choice(["", f"{lines[at]}\n{lines[at]}", " ".join(words), " ".join(words)])
        (tmp_path / name).write_text("\n".join(damaged), encoding="utf-8")
        try:
            motion = Excerpt(tmp_path / name.replace("asf", "amc"), "any", rate=RATE).load()
        except InputError:
            refused += 1
        else:
            assert np.isfinite(motion.frames()).all()
    assert refused > 20


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "line 1: a BVH file starts with HIERARCHY"),
        (lambda text: text[:-40], r"line 144: expected 60 numbers"),
        (lambda text: text.replace("Frames: 45", "Frames: 99"), "ends after 45 of 99 frames"),
        (lambda text: text.replace("OFFSET 0.000000", "OFFSET nan", 1), "line 4: a value is not a finite"),
        (lambda text: text.replace("Xrotation", "Wrotation", 1), "line 5: the channels"),
        (lambda text: text.replace("}\n", "", 1), "not complete"),
        (lambda text: text.replace("}", "End Site { OFFSET 0 0 0 }" * 2000 + "}", 1), "past the limit"),
        (lambda text: text.encode("utf-16-le").decode(), "not text in ASCII or UTF-8"),
    ],
)
def test_a_spoiled_bvh_is_explained(tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, spoil(bvh_text(WALK)))


def test_a_spoiled_amc_is_explained(tmp_path, rng):
    asf, amc = acclaim_texts(WALK, rng)
    with pytest.raises(InputError, match=r"needs its skeleton.*take\.asf"):
        read_text(tmp_path, amc, "take.amc")
    (tmp_path / "any.asf").write_text(asf)
    with pytest.raises(InputError, match="line 44: frame 7 follows frame 2"):
        read_text(tmp_path, amc.replace("\n3\n", "\n7\n"), "take.amc")
    with pytest.raises(InputError, match="line 44: root comes twice"):
        read_text(tmp_path, amc.replace("\n3\n", "\n"), "take.amc")
