import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from calibration.mocap.bvh import read_bvh
from core.body.angles import joint_angles
from core.body.kinematics import stand
from core.body.skeleton import INDEX, both, pose_of
from tests.scenes import LENS, made_up_walk, read_csv, shadowpose
from tests.takes import acrobat, together, true_poses
from tracker_app import ANGLES, InputError, Track, load_track, save
from tracker_app.demo import write_clip
from tracker_app.exports.animation import euler_curves
from tracker_app.overlay import draw_overlay
from tracker_app.sources.frame import Frame

WALK = made_up_walk(2.0)
SIZE = (LENS.width, LENS.height)


def left_foot(path):
    take = read_bvh(path)
    return take.rate, take.positions[:, take.names.index("LeftFoot")]


def grey_frame(number, level=0):
    return Frame.from_array(number / 30, np.full((*SIZE[::-1], 3), level, np.uint8))


@pytest.mark.parametrize(
    ("times", "rate", "metres"),
    [
        (np.round(np.arange(58) / 30, 3), 30, 0.002),  # Matroska keeps whole milliseconds.
        (np.arange(110) * 1.001 / 60, 60 / 1.001, 0.001),
        (np.arange(24) / 12.5, 12.5, 0.001),
        (np.delete(np.arange(48) / 25 + 0.008 * np.sin(np.arange(48)), [9, 30]), 25, 0.03),
    ],
)
def test_a_bvh_has_a_constant_rate_and_keeps_time(tmp_path, times, rate, metres):
    save(true_poses(WALK, times), tmp_path / "take.bvh")
    found, foot = left_foot(tmp_path / "take.bvh")
    assert found == pytest.approx(rate, rel=1e-5)
    assert (len(foot) - 1) / rate == pytest.approx(times[-1], abs=0.99 / rate)
    assert_allclose(foot, WALK.at(np.arange(len(foot)) / rate).joints()[:, INDEX["left_ankle"]], atol=metres)


def test_short_gaps_are_bridged_and_long_ones_held_or_left_out(tmp_path):
    absent = [*range(5), 12, *range(30, 45)]
    save(true_poses(WALK, absent=absent), [tmp_path / name for name in ("a.bvh", "a.trc", "a.mot")])
    shown = np.r_[[5] * 5, 5:30, [29] * 15, 45:60]
    assert_allclose(left_foot(tmp_path / "a.bvh")[1], WALK.joints()[shown, INDEX["left_ankle"]], atol=0.015)
    markers = np.loadtxt(tmp_path / "a.trc", skiprows=6)
    assert_allclose(markers[:, 1], np.arange(5, 60) / 30, atol=1e-6)
    assert_array_equal(np.flatnonzero(np.isnan(markers[:, 2])) + 5, range(30, 45))
    assert_allclose(np.loadtxt(tmp_path / "a.mot", skiprows=7)[:, 0], np.r_[5:30, 45:60] / 30, atol=1e-6)


def test_bvh_channels_never_flip(tmp_path):
    save(true_poses(acrobat()), tmp_path / "take.bvh")
    channels = np.loadtxt((tmp_path / "take.bvh").read_text().split("Frame Time")[1].splitlines()[1:])
    assert np.abs(np.diff(channels, axis=0)).max() < 15
    assert np.ptp(channels[:, 3]) > 360


def test_euler_angles_pass_through_gimbal_lock():
    angles = np.linspace((10, 0, -20), (10, 400, -20), 90)
    assert_allclose(euler_curves(Rotation.from_euler("ZXY", angles, degrees=True), "ZXY"), angles, atol=1e-6)


def test_an_arm_raised_sideways_past_the_shoulder_keeps_abducting():
    poses = [pose_of(left_shoulder=(0, 0, np.radians(degrees - 90))) for degrees in (60, 90, 160)]
    found = np.array([joint_angles(frames) for frames in stand(poses)[1]])
    shoulder = [ANGLES.index("left_shoulder_flexion"), ANGLES.index("left_shoulder_abduction")]
    assert_allclose(found[:, shoulder], [(0, 60), (0, 90), (0, 160)], atol=1e-6)


def test_several_people_are_rows_in_tables_and_files_in_the_rest(tmp_path):
    other = true_poses(made_up_walk(2.0, heading=-1), person=2, absent=range(50))
    take = together(true_poses(WALK), other)
    written = save(take, [tmp_path / name for name in ("a.csv", "a.npz", "a.trc", "a.glb")])
    assert [path.name for path in written] == ["a.csv", "a.npz", "a.trc", "a.glb", "a-person2.trc"]
    assert [row["person"] for row in read_csv(written[0])] == ["0"] * 50 + ["0", "2"] * 10
    assert_allclose(np.loadtxt(written[-1], skiprows=6)[:, 2:5], [p.joints[0] for p in other[50:]], atol=1e-4)
    save(load_track(written[1]), tmp_path / "again.npz")
    for name, values in vars(Track.of(take)).items():
        again = getattr(load_track(tmp_path / "again.npz"), name)
        (assert_allclose if values.dtype.kind == "f" else assert_array_equal)(
            again, values.astype(again.dtype)
        )


def test_one_frame_is_enough_and_nobody_is_refused(tmp_path):
    poses, outputs = (
        true_poses(WALK, absent=[1, 2]),
        [tmp_path / f"a.{s}" for s in ("bvh", "glb", "trc", "mot")],
    )
    save(poses[:1], outputs)
    for stretch, message in ((poses[1:3], "Nobody is in view"), ([], "no frames")):
        with pytest.raises(InputError, match=message):
            save(stretch, outputs)
    assert_allclose(left_foot(outputs[0])[1], poses[0].joints[[INDEX["left_ankle"]]], atol=1e-3)


def test_a_trimmed_overlay_starts_at_its_own_picture_and_shows_everybody(tmp_path):
    take = together(true_poses(WALK), true_poses(made_up_walk(2.0, start=(1, 0, -5)), person=1))[40:60]
    save(take, tmp_path / "a.mp4", (grey_frame(number, 3 * number) for number in range(60)))
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0))
    assert_allclose([frame.time for frame in frames], np.arange(10) / 30, atol=1e-4)
    images = [frame.to_ndarray(format="rgb24") for frame in frames]
    assert_allclose([np.median(image) for image in images], 3 * np.arange(20, 30), atol=2)
    for pose in take:
        u, v = pose.pixels[INDEX["thorax"]].round().astype(int)
        assert images[pose.frame - 20][v - 3 : v + 3, u - 3 : u + 3].max() > 180
    with pytest.raises(InputError, match="An overlay needs the video"):
        save(take, tmp_path / "b.mp4")


def test_an_overlay_from_stored_poses_takes_its_pictures_from_the_named_footage(tmp_path):
    write_clip(((n / 10, np.full((64, 64, 3), 10 * n, np.uint8)) for n in range(12)), tmp_path / "clip.mp4")
    save(true_poses(WALK)[5:9], tmp_path / "a.mp4", tmp_path / "clip.mp4")
    with av.open(tmp_path / "a.mp4") as container:
        levels = [np.median(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    assert_allclose(levels, [50, 60, 70, 80], atol=3)
    with pytest.raises(InputError, match="is also an input"):
        save(true_poses(WALK), tmp_path / "clip.mp4", tmp_path / "clip.mp4")


def test_the_overlay_fades_joints_that_are_guessed():
    pose = true_poses(WALK)[0]
    sd = pose.sd.copy()
    sd[both("knee") + both("ankle") + both("toe")] = 0.4
    seen, guessed = (draw_overlay(grey_frame(0), each, SIZE) for each in (pose, replace(pose, sd=sd)))
    hip = round(pose.pixels[0, 1])
    assert_array_equal(seen[: hip - 10], guessed[: hip - 10])
    assert 30 < guessed[hip + 15 :].max() < 0.4 * seen[hip + 15 :].max()


@pytest.fixture
def stored(tmp_path):
    save(true_poses(WALK, absent=[3]), tmp_path / "take.npz")
    with np.load(tmp_path / "take.npz") as arrays:
        return dict(arrays)


def test_a_track_of_version_1_opens_and_converts(stored, tmp_path):
    names = (
        "format joint_names parents angle_names frame time status activity heading joints pixels sd angles"
    )
    old = {name: stored[name] for name in [*names.split(), "rotations", "latent"]}
    np.savez(tmp_path / "old.npz", version=1, **old)
    done = shadowpose("track", "old.npz", "-o", "old.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    save(load_track(tmp_path / "take.npz"), tmp_path / "new.csv")
    assert (tmp_path / "old.csv").read_bytes() == (tmp_path / "new.csv").read_bytes()
    done = shadowpose("track", "old.npz", "--height", 1.9, "-o", "old.csv", cwd=tmp_path)
    assert (done.returncode, "tracked already" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("version", lambda _: 99, "Upgrade Shadowpose"),
        ("format", lambda _: "shadowpose-model", "holds something else"),
        ("joints", lambda joints: joints[:, :5], "joints has the wrong"),
        ("frame", lambda _: 3, "damaged"),
        ("rotations", lambda rotations: rotations * np.nan, "rotations is not finite"),
        ("time", lambda times: times[::-1], "not in order"),
        ("time", lambda times: np.r_[times[:-1], 1e9], "mostly gaps"),
        ("status", lambda status: status.astype(object), "damaged"),
    ],
)
def test_a_spoilt_track_is_refused(stored, tmp_path, name, spoil, message):
    np.savez(tmp_path / "bad.npz", **stored | {name: spoil(stored[name])})
    with pytest.raises(InputError, match=message):
        save(load_track(tmp_path / "bad.npz"), tmp_path / "out.bvh")


def test_a_track_that_unpacks_to_too_much_is_refused(stored, tmp_path):
    with zipfile.ZipFile(tmp_path / "take.npz", "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("more.npy", bytes(210_000_000))
    with pytest.raises(InputError, match="unpacks to more"):
        load_track(tmp_path / "take.npz")


def test_many_people_who_are_hardly_seen_are_not_animated(tmp_path):
    walk = true_poses(acrobat())[:3]
    late = [replace(walk[-1], frame=30_000, time=1000.0, person=person) for person in range(100)]
    with pytest.raises(InputError, match="100 people"):
        save(walk + late, tmp_path / "crowd.glb")
