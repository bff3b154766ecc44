import threading
from dataclasses import replace

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from core.body.angles import ANGLES
from core.body.skeleton import INDEX
from tests.scenes import LENS, LIMBS, columns, pose_error, read_csv
from tests.window.looking import (
    LEFT,
    PATIENCE_MS,
    answering,
    choose_to_save,
    drag,
    pixels,
    places_of,
    point,
    settle,
)
from tracker_app.demo import write_clip
from tracker_app.exports import FORMATS
from tracker_app.gui import theme
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.pipeline import Pipeline
from tracker_app.results import Track
from tracker_app.sessions import playhead, shelf
from tracker_app.sessions.reel import Reel
from tracker_app.sources.video import VideoFile


def test_scrubbing_puts_picture_skeleton_and_plots_on_one_frame(playing, qtbot, clip, walk):
    with av.open(str(clip)) as container:
        originals = [frame.to_ndarray(format="bgr24").astype(int) for frame in container.decode(video=0)]
    timeline, picture = playing.transport.timeline, playing.picture
    for frame in (101, 37, 38):
        QTest.mouseClick(timeline, LEFT, pos=point(timeline.x_of(playing.studio.playback, frame / 30), 20))
        qtbot.waitUntil(lambda frame=frame: playing.transport.position.text().endswith(f"frame {frame}"))
        misfits = [
            np.abs(picture.moment.image - originals[near]).mean() for near in range(frame - 3, frame + 4)
        ]
        assert np.argmin(misfits) == 3

        pose, box = playing.moment.pose, picture.frame_box()
        assert pose_error(pose.joints[None], walk.joints()[frame][None]) < 80
        drawn = np.vstack([places_of(picture, colour, 45) for colour in SIDE_COLOURS.values()])
        for joint in box.topLeft().toTuple() + pose.pixels[LIMBS[-4:]] * box.width() / LENS.width:
            assert np.linalg.norm(drawn - joint, axis=1).min() < 4
        assert (
            f"left {pose.angles[ANGLES.index('left_knee_flexion')]:.0f}° ± " in playing.angles.readout.text()
        )
        plot = playing.angles.plot
        cursor = np.bincount(places_of(plot, theme.TEXT, 130)[:, 0]).argmax()
        assert plot.box.mapSceneToView(point(cursor, 9)).x() == pytest.approx(frame / 30, abs=0.012)


def test_any_frame_of_an_uneven_video_is_reached_exactly(tmp_path, rng):
    times = np.cumsum(rng.uniform(0.01, 0.1, 40))
    write_clip(
        ((time, np.full((48, 64, 3), 6 * n, np.uint8)) for n, time in enumerate(times)), tmp_path / "a.mp4"
    )
    reel = Reel()
    for frame in VideoFile(tmp_path / "a.mp4").frames():
        reel.add(frame)
    order = [*rng.permutation(40), *range(40), *range(39, -1, -1)]
    assert [round(reel[n].mean() / 6 + 0.2) for n in order] == order
    reel.close()


def test_the_playhead_keeps_time_waits_for_tracking_and_loops_in_its_range(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(playhead, "perf_counter", lambda: clock[0])
    head = playhead.Playhead([n / 10 for n in range(100)])

    def after(seconds, ready=100):
        clock[0] += seconds
        head.advance(ready, complete=ready == 100)
        return head.index

    assert after(1.01) == 10
    head.change_speed(1)
    assert after(1) == 30
    assert [after(5, ready=41), after(5, ready=41), after(0.11)] == [40, 40, 42]
    head.trim, head.looping = (20, 50), True
    assert [after(1), after(0.1), after(0.26)] == [50, 20, 25]
    head.looping = False
    assert [after(9), after(1), head.playing] == [50, 50, False]


def test_keys_step_trim_and_play(playing, qtbot):
    head = playing.studio.playback.playhead
    for key in ("Right", "Right", "Left", "I", "Right", "Right", "O"):
        QTest.keyClick(playing, getattr(Qt.Key, f"Key_{key}"))
    qtbot.waitUntil(lambda: playing.transport.range.text() == "2.03 to 2.10 s")
    QTest.keyClick(playing, Qt.Key.Key_Space)
    assert (head.playing, head.index) == (True, 61)
    qtbot.waitUntil(lambda: not head.playing)
    assert head.index == 63


def test_the_timeline_shows_activity_and_status(playing):
    timeline, walking = playing.transport.timeline, playing.studio.model.activities.index("walk")
    for colour in (theme.activity_colour(walking).darker(115), theme.ACCENT):
        assert len(np.unique(places_of(timeline, colour, 3)[:, 0])) > 0.7 * timeline.width()


def test_a_trimmed_range_goes_out_in_every_format(playing, qtbot, monkeypatch, tmp_path):
    timeline, playback = playing.transport.timeline, playing.studio.playback
    ends = [(timeline.x_of(playback, time), 20) for time in (1, 2)]
    drag(timeline, *ends, modifier=Qt.KeyboardModifier.ShiftModifier)
    for suffix in FORMATS:
        choose_to_save(monkeypatch, tmp_path / "take 1.5", suffix)
        with answering():
            playing.commands.export.trigger()
        assert (tmp_path / f"take 1.5{suffix}").stat().st_size > 1000
    rows = read_csv(tmp_path / "take 1.5.csv")
    assert [int(row["frame"]) for row in rows] == list(range(30, 61))
    assert_allclose(columns(rows, "xyz")[5], playback.take.frames[35][0].joints, atol=1e-4)
    with av.open(str(tmp_path / "take 1.5.mp4")) as overlay:
        assert len(list(overlay.decode(video=0))) == 31

    playing.flows.open(tmp_path / "take 1.5.npz")
    settle(qtbot, playing)
    assert_allclose(
        [people[0].joints for people in playing.studio.playback.take.frames], columns(rows, "xyz"), atol=1e-4
    )
    qtbot.waitUntil(lambda: playing.windowTitle().startswith("take 1.5") and bool(playing.moment.pose))
    assert len(places_of(playing.stage, SIDE_COLOURS["right"])) > 200


def test_an_export_replaces_neither_the_video_nor_an_unnamed_file(playing, monkeypatch, clip, tmp_path):
    before = clip.read_bytes()
    choose_to_save(monkeypatch, clip)
    with answering("Ok") as said:
        playing.commands.export.trigger()
    assert "also an input" in said[0]
    assert clip.read_bytes() == before

    (tmp_path / "kept.csv").write_text("mine")
    choose_to_save(monkeypatch, tmp_path / "kept")
    with answering("No"):
        playing.commands.export.trigger()
    assert (tmp_path / "kept.csv").read_text() == "mine"


def test_one_click_flips_a_stretch_and_another_undoes_it(playing, qtbot):
    playback = playing.studio.playback

    def stride():
        """How far the left foot is ahead of the right."""
        joints = np.array([people[0].joints for people in playback.take.frames])
        return joints[:, INDEX["left_ankle"], 0] - joints[:, INDEX["right_ankle"], 0]

    before, playback.playhead.trim = stride(), (60, len(playback.take.frames) - 1)
    playing.commands.flips[1].trigger()
    settle(qtbot, playing)
    assert np.corrcoef(before[:50], stride()[:50])[0, 1] > 0.9
    assert np.corrcoef(before[70:], stride()[70:])[0, 1] < -0.8
    qtbot.waitUntil(lambda: len(places_of(playing.transport.timeline, theme.GHOST)) > 500)
    playing.commands.flips[1].trigger()
    settle(qtbot, playing)
    assert_allclose(stride(), before)


class Disk:
    """Once `stick` is called, a video gives its first 80 frames, and the rest only when `freed` is set."""

    def __init__(self, monkeypatch):
        self._monkeypatch, self.freed = monkeypatch, threading.Event()

    def stick(self):
        def frames(source, read=VideoFile.frames):
            for number, frame in enumerate(read(source)):
                if number == 80:
                    self.freed.wait()
                yield frame

        self._monkeypatch.setattr(VideoFile, "frames", frames)


@pytest.fixture
def disk(monkeypatch):
    disk = Disk(monkeypatch)
    yield disk
    disk.freed.set()


def cancel_midway(window, qtbot, disk):
    qtbot.waitUntil(
        lambda: window.status.cancel.isVisible() and 100 < window.status.bar.value() < 900,
        timeout=PATIENCE_MS,
    )
    QTest.mouseClick(window.status.cancel, LEFT)
    disk.freed.set()
    qtbot.waitUntil(lambda: not window.studio.playback.take.job.running)
    qtbot.waitUntil(lambda: "cancelled" in window.status.message.text())


def test_tracking_shows_results_early_and_can_be_cancelled(make_window, qtbot, clip, disk):
    disk.stick()
    window = make_window(causal=True)
    window.flows.open(clip)
    qtbot.waitUntil(lambda: bool(window.moment.pose), timeout=PATIENCE_MS)
    cancel_midway(window, qtbot, disk)
    assert len(window.studio.playback.take.frames) <= 80


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(shelf, "_LATEST", 8)


def test_frames_that_went_to_disk_come_back_whole(short_memory, playing, clip):
    frames = playing.studio.playback.take.frames
    assert sum(not isinstance(entry.people, int) for entry in frames.entries) == 8
    tracked = Pipeline(clip, playing.studio.options).results(with_frames=False)
    wanted = [pose for pose, _ in tracked]
    np.testing.assert_equal(vars(Track.of([people[0] for people in frames])), vars(Track.of(wanted)))
    assert playing.moment.pose is frames[60][0]
    found, insight = playing.moment.pose.insight, wanted[60].insight
    assert_allclose(found.particles, insight.particles)
    assert_allclose(found.ambiguity().joints, insight.ambiguity().joints)


def test_cancelling_a_second_run_leaves_no_mixture_of_the_two(short_memory, playing, qtbot, disk):
    take = playing.studio.playback.take
    before = list(take.frames)
    disk.stick()
    playing.studio.playback.track(height=1.0, causal=True)
    qtbot.waitUntil(lambda: list(take.frames) != before, timeout=PATIENCE_MS)
    cancel_midway(playing, qtbot, disk)
    assert (list(take.frames), take.options.height) == (before, None)


def test_the_3d_view_orbits_zooms_and_fades_what_it_cannot_see(playing):
    stage = playing.stage

    def right_side():
        ys = places_of(stage, SIDE_COLOURS["right"], 40)[:, 1]
        return ys[ys > 30]  # Below the legend.

    plain, area = pixels(stage), len(right_side())
    stage.orbit.magnify(-3)
    assert len(right_side()) < 0.6 * area
    QTest.mouseDClick(stage, LEFT)
    assert (pixels(stage) == plain).all()

    height = right_side().mean()
    drag(stage, (100, 100), (100, 130), Qt.MouseButton.RightButton)
    assert right_side().mean() == pytest.approx(height + 30, abs=6)
    drag(stage, (100, 100), (100, 400))
    assert np.ptp(right_side()) < 0.4 * stage.height()  # From above.
    QTest.mouseDClick(stage, LEFT)

    pose = playing.moment.pose
    stage.show_moment(replace(playing.moment, people=[replace(pose, sd=pose.sd + 0.3)]))
    assert len(right_side()) == 0


def test_a_rival_is_drawn_as_a_ghost_where_it_stands(playing):
    stage, pose = playing.stage, playing.moment.pose
    pictures = []
    for rivals in ([], [(0.4, pose.joints + np.array([0.7, 0, 0]))]):
        stage.show_moment(
            replace(playing.moment, people=[replace(pose, insight=replace(pose.insight, rivals=rivals))])
        )
        pictures.append(pixels(stage)[40:])
    xs = np.nonzero((pictures[0] != pictures[1]).any(axis=-1))[1]
    assert len(xs) > 2000
    assert xs.mean() == pytest.approx(stage.orbit.project(rivals[0][1])[0][:, 0].mean(), abs=10)
