import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.body.motion import Motion
from core.body.skeleton import both, mirror_pose, pose_of
from tests.scenes import LENS, made_up_walk, shadowpose
from tests.takes import exercise, together, true_poses
from tests.walks import Gait, write_masks
from tracker_app import InputError, Track, analyse_gait, save, track, write_report

LIMP = Gait(cadence=96, steps=(0.48, 0.6), left_share=0.545)
SQUAT = pose_of(left_hip=(-1.5, 0, 0), left_knee=(1.9, 0, 0), left_shoulder=(0, -1, 1))
JACK = pose_of(left_shoulder=(0, 0, 2.7), left_hip=(0, 0, 0.3))


def figures(poses, **options):
    return analyse_gait(Track.of(poses), **options).figures()


def efforts(depths, period=2.0):
    """A second of rest at each end, and a repetition of each depth between."""
    one = np.sin(np.linspace(0, np.pi, round(30 * period), endpoint=False)) ** 2
    return np.pad(np.outer(depths, one).ravel(), 30)


@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize("gait", [Gait(cadence=125, steps=(0.7, 0.7)), LIMP])
def test_exact_poses_give_the_walk_s_own_figures(gait, treadmill):
    found = figures(true_poses(gait.motion(treadmill=treadmill), scale=1.1))
    assert (found["on_treadmill"], found["exercises"]) == (treadmill, [])
    assert found["cadence"] == pytest.approx(gait.cadence, rel=0.003)
    assert found["speed"] == pytest.approx(1.1 * gait.speed, rel=0.01)
    assert_allclose([found["step_length"][side] / 1.1 for side in ("left", "right")], gait.steps, atol=0.01)
    assert found["step_time"]["left"] == pytest.approx(gait.left_share * gait.stride_time, abs=0.015)
    landings = 0.3 + gait.stride_time * np.arange(len(found["heel_strikes"]["left"]))
    assert_allclose(found["heel_strikes"]["left"], landings, atol=0.06)
    assert_allclose(found["toe_offs"]["left"][:3], landings[:3] + 0.62 * gait.stride_time, atol=0.04)
    assert found["stance_time"]["mean"] + found["swing_time"]["mean"] == pytest.approx(
        gait.stride_time, abs=0.01
    )
    assert found["stance_time"]["mean"] == pytest.approx(0.62 * gait.stride_time, abs=0.06)


def test_curves_run_from_heel_strike_to_heel_strike():
    hip = figures(true_poses(made_up_walk(4.0, heading=1.6)))["curves"]["hip_flexion"]["right"]
    mean = np.array(hip["mean"])
    assert_allclose([mean.min(), mean.max()], np.degrees([0.15 - 0.38, 0.15 + 0.38]), atol=0.7)
    assert mean[0] > 27 > -10 > mean[25]
    assert max(hip["sd"]) < 1


@pytest.mark.parametrize(
    ("gait", "heading"),
    [
        (Gait(cadence=88, steps=(0.46, 0.46)), 90),
        (Gait(cadence=126, steps=(0.68, 0.68)), 270),
        (LIMP, 90),
        (Gait(cadence=112, steps=(0.64, 0.52), left_share=0.455), 262),
    ],
)
def test_the_report_on_a_rendered_walk_follows_the_walker(tmp_path, gait, heading):
    clip = write_masks(gait.motion(np.radians(heading), seconds=3.6), tmp_path / "walk.mp4")
    found = analyse_gait(track(clip, masks=True, fov=LENS.fov)).figures()
    assert found["cadence"] == pytest.approx(gait.cadence, rel=0.02)
    assert found["speed"] == pytest.approx(gait.speed, rel=0.05)
    assert found["stride_length"] == pytest.approx(sum(gait.steps), rel=0.05)
    assert found["asymmetry"]["step_time"] == pytest.approx(400 * (gait.left_share - 0.5), abs=8)
    assert found["asymmetry"]["step_length"] == pytest.approx(
        200 * (gait.steps[0] - gait.steps[1]) / sum(gait.steps), abs=11
    )


def test_what_cannot_be_seen_head_on_is_left_out():
    found = figures(true_poses(LIMP.motion(heading=0)))
    assert set(found["asymmetry"].values()) == {None}
    assert (found["curves"], found["stance_time"]["mean"], found["toe_offs"]["left"]) == ({}, None, [])
    assert found["step_length"] == {"mean": pytest.approx(0.54, abs=0.01), "left": None, "right": None}
    assert any("not seen from the side" in note for note in found["notes"])


def test_only_the_chosen_person_s_tracking_frames_count():
    sure, other = true_poses(LIMP.motion(seconds=8)), true_poses(Gait(cadence=130).motion(seconds=8))
    mixed = sure[:120] + [replace(pose, status="unsure") for pose in other[120:]]
    take = together(mixed, [replace(pose, person=1) for pose in other])
    assert figures(take)["cadence"] == pytest.approx(96, rel=0.003)
    assert figures(take, person=1)["cadence"] == pytest.approx(130, rel=0.003)
    with pytest.raises(InputError, match=r"no person 2\. Choose one of 0, 1"):
        figures(take, person=2)


def test_too_little_to_measure_is_refused():
    walk = Gait().motion()
    takes = [
        true_poses(Gait().motion(seconds=1.8)),
        true_poses(Gait().motion(seconds=1.8, treadmill=True)),
        true_poses(Motion(walk.poses[::-1], walk.headings, walk.path[::-1])),
        [replace(pose, status="unsure") for pose in true_poses(walk)],
        [replace(pose, sd=pose.sd + np.isin(range(19), both("ankle"))) for pose in true_poses(walk)],
        true_poses(exercise(efforts([0.1, 0.1, 1]), SQUAT)),
    ]
    for poses in takes:
        with pytest.raises(InputError, match="Too few steps"):
            figures(poses)


def test_repetitions_have_their_times_and_ranges_whatever_the_label(rng):
    depths = np.array([1, 0.9, 0.25, 0.8, 0.7])
    effort = efforts(depths)
    (found,) = figures(true_poses(exercise(effort + rng.normal(0, 0.01, len(effort)), SQUAT)))["exercises"]
    assert (found["measure"], found["count"], found["activity"]) == ("Knee flexion", 4, "walk")
    assert_allclose([each["peak"] for each in found["repetitions"]], [2, 4, 8, 10], atol=0.07)
    assert_allclose(
        [each["range"] for each in found["repetitions"]], np.degrees(1.9) * depths[depths > 0.5], atol=3
    )
    assert found["ranges"]["hip_flexion"]["left"] == pytest.approx(np.degrees(1.5) * 0.85, abs=3)
    assert found["duration"] == pytest.approx(1.6, abs=0.1)


def test_a_squat_counts_though_its_bottom_is_unsure():
    effort = efforts([1] * 4)
    poses = true_poses(exercise(effort, SQUAT))
    take = [replace(pose, status="unsure") if effort[pose.frame] > 0.8 else pose for pose in poses]
    (found,) = figures(take)["exercises"]
    assert found["count"] == 4
    assert found["range"] < 0.8 * np.degrees(1.9)


def marching(pairs):
    lift = pose_of(left_hip=(-1.2, 0, 0), left_knee=(1.4, 0, 0))
    left = exercise(efforts([1, 0] * pairs, 0.6), lift, right=False)
    return replace(left, poses=left.poses + np.outer(efforts([0, 1] * pairs, 0.6), mirror_pose(lift)))


def hops(effort, height):
    """Knees bend before and after each flight."""
    motion = exercise(0.4 * np.sin(np.pi * effort) * (effort < 0.6), SQUAT)
    return replace(motion, path=motion.path + np.outer(np.maximum(effort - 0.6, 0) / 0.4, (0, height, 0)))


@pytest.mark.parametrize(
    ("motions", "expected"),
    [
        ([exercise(efforts([1] * 7, 0.9), JACK)], [("Arm elevation", 7)]),
        ([exercise(efforts([0.6] * 3), JACK, right=False)], [("Arm elevation", 3)]),
        ([exercise(1 - efforts([1] * 5, 3), SQUAT)], [("Knee flexion", 5)]),  # From a chair.
        ([exercise(efforts([1] * 3), pose_of(spine=(0.5, 0, 0)) + SQUAT / 10)], [("Trunk lean", 3)]),
        ([marching(5)], [("Knee raise", 10)]),
        ([exercise(efforts([1, 1, 0, 0, 0, 0, 1, 1, 1]), SQUAT)], [("Knee flexion", 2), ("Knee flexion", 3)]),
        ([hops(efforts([1] * 4, 1.5), 0.25)], [("Jump height", 4)]),
        (
            [exercise(efforts([1] * 3), SQUAT), exercise(efforts([1] * 6, 1), JACK)],
            [("Knee flexion", 3), ("Arm elevation", 6)],
        ),
    ],
)
def test_each_exercise_is_counted_by_what_moves_most(motions, expected):
    joined = Motion(
        *(np.concatenate(arrays) for arrays in zip(*(vars(m).values() for m in motions), strict=True))
    )
    found = figures(true_poses(joined))
    assert [(each["measure"], each["count"]) for each in found["exercises"]] == expected
    assert (found["cadence"], found["heel_strikes"]) == (None, {"left": [], "right": []})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_on_a_page_that_loads_nothing(tmp_path):
    name, label = '</title><script>alert("é")</script>{{ 7 * 7 }}', "<img src=x onerror=y>"
    report = analyse_gait(Track.of(true_poses(exercise(efforts([1, 1]), SQUAT), activity=label)), name)
    write_report(report, tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert name in page.text
    assert label in page.text
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


def test_the_command_reports_the_same_from_a_clip_and_its_saved_track(clip, tmp_path):
    done = shadowpose("gait", clip, "--fov", LENS.fov, "-o", "a.json", "-o", "a.html", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    save(track(clip, fov=LENS.fov), tmp_path / "saved.npz")
    assert shadowpose("gait", "saved.npz", "-o", "b.json", cwd=tmp_path).returncode == 0
    direct, saved = (json.loads((tmp_path / name).read_text()) for name in ("a.json", "b.json"))
    assert direct | {"source": "saved.npz", "notes": saved["notes"]} == saved
    page = Page(tmp_path / "a.html")
    assert page.tags.count("svg") == 1 + len(direct["curves"])
    for words in (f"{direct['cadence']:.1f} steps/min", "not a medical device", "assumed: give --height"):
        assert words in page.text
    assert str(clip.parent) not in page.text

    for arguments, message in ((["--duration", 1], "Too few steps"), (["-o", "a.pdf"], ".html or .json")):
        done = shadowpose("gait", clip, "-o", "a.json", *arguments, cwd=tmp_path)
        assert (done.returncode, message in done.stderr) == (2, True)
    assert json.loads((tmp_path / "a.json").read_text()) == direct
