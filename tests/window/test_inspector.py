import time
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from core.body.kinematics import stand
from core.body.motion import POSE
from core.body.skeleton import INDEX
from tests.window.looking import LEFT, PATIENCE_MS, pixels, places_of, point
from tracker_app.gui import theme
from tracker_app.sessions import explorer as exploring
from tracker_app.sessions.chart import Chart, liveliest_axes


def on_screen(plot, latent):
    return np.array(plot.box.mapViewToScene(QPointF(*latent[list(plot.chart.axes)])).toTuple())


@pytest.fixture
def alone(window, qtbot):
    """The inspector, with no video open, and paused before it can wander to another space."""
    QTest.mouseClick(window.start.cards[3], LEFT)
    qtbot.waitUntil(window.commands.play.isEnabled)
    window.commands.play.trigger()
    plot = window.latent.plots[0]
    qtbot.waitUntil(
        lambda: bool(window.moment.pose and plot.chart and plot.chart.holds(window.moment.pose)),
        timeout=PATIENCE_MS,
    )
    pixels(window)  # The plot's axes take their room when they are first drawn.
    QApplication.processEvents()
    return window


def test_the_maps_are_precise_where_the_model_has_data_and_the_flow_runs_with_it(model):
    number = int(model.states.spaces[model.states.activities == model.activities.index("walk")][0])
    space = model.spaces[number]
    chart = Chart.of(model, number, liveliest_axes(space))
    flat = space.embedding[:, chart.axes]
    for precision in chart.precisions.values():
        x, y = ((flat - chart.bounds[0]) / np.ptp(chart.bounds, axis=0) * len(precision)).astype(int).T
        assert np.median(precision[y, x]) > precision[[0, 0, -1, -1], [0, -1, 0, -1]].max() + 0.3
    nearest = np.linalg.norm(flat[:-1, None] - chart.arrows[:, 0], axis=-1).argmin(axis=1)
    assert ((np.diff(flat, axis=0) * chart.arrows[nearest, 1]).sum(axis=1) > 0).mean() > 0.75


def test_the_body_and_its_silhouette_follow_a_drag_and_play_on(alone, qtbot):
    plot, model = alone.latent.plots[0], alone.studio.model
    space, silhouettes = plot.chart.space, []
    QTest.mousePress(plot.viewport(), LEFT, pos=point(60, 40))
    for frame in (20, 28):
        target = on_screen(plot, space.embedding[frame])
        QTest.mouseMove(plot.viewport(), point(*target))
        qtbot.waitUntil(
            lambda target=target: bool(np.allclose(on_screen(plot, alone.moment.pose.latent), target, atol=1))
        )
        assert_allclose(places_of(plot, theme.ACCENT, 8).mean(axis=0), target, atol=2)
        pose = alone.moment.pose
        expected = stand(
            model.spaces[pose.space].motion.predict(pose.latent[None])[:, POSE], np.radians(pose.heading)
        )[0][0]
        assert_allclose(pose.joints - pose.joints[0], expected - expected[0], atol=1e-6)
        silhouettes.append(pixels(alone.picture)[..., 0] > 200)
    assert (silhouettes[0] ^ silhouettes[1]).sum() > 300

    held = alone.moment
    qtbot.wait(100)
    assert alone.moment is held
    QTest.mouseRelease(plot.viewport(), LEFT, pos=point(*target))
    qtbot.waitUntil(lambda: len(alone.moment.trail) > 5)
    assert not np.allclose(alone.moment.pose.latent, held.pose.latent)


def test_the_view_turns_the_silhouette_and_the_dial(alone, qtbot):
    centre, radius = alone.belief.dial()
    shapes = {}
    for view, way in ((90, (1, 0)), (270, (-1, 0)), (0, (0, 1))):
        QTest.mouseClick(alone.belief, LEFT, pos=centre.toPoint() + point(*(30 * np.array(way))))
        qtbot.waitUntil(lambda view=view: abs((alone.moment.pose.heading - view + 180) % 360 - 180) < 3)
        wedge = places_of(alone.belief, theme.ACCENT, 8).mean(axis=0) - centre.toTuple()
        assert_allclose(wedge / radius, 2 / 3 * np.array(way), atol=0.08)
        shapes[view] = alone.moment.image[..., 0] > 128
    assert (shapes[90] ^ shapes[270][:, ::-1]).sum() < 0.5 * (shapes[90] ^ shapes[0]).sum()


def test_left_alone_the_dynamics_walk_at_a_human_cadence(model, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(exploring, "perf_counter", lambda: clock[0])
    explorer = exploring.Explorer(model)
    while not explorer.moment().pose:
        assert explorer.notice().kind != "error"
        time.sleep(0.01)
    for _ in range(120):
        clock[0] += 1.001 / 30
        trail = explorer.moment().trail
    lead = [pose.joints[INDEX["left_ankle"], 0] - pose.joints[INDEX["right_ankle"], 0] for pose in trail]
    assert 5 <= np.count_nonzero(np.diff(np.sign(lead))) <= 10  # Steps in four seconds.


def test_a_click_on_the_trail_goes_to_its_frame(playing, qtbot):
    plot = playing.latent.plots[0]
    qtbot.waitUntil(lambda: plot.chart.holds(playing.moment.pose))
    target = on_screen(plot, playing.studio.playback.take.frames[48][0].latent)
    QTest.mouseClick(plot.viewport(), LEFT, pos=point(*target))
    qtbot.waitUntil(lambda: playing.moment.pose.frame != 60)
    assert playing.studio.explorer is None
    assert_allclose(on_screen(plot, playing.moment.pose.latent), target, atol=1)


def test_exploring_leaves_the_video_where_it_was(playing, qtbot):
    QTest.mouseClick(playing.latent.plots[0].viewport(), LEFT, pos=point(50, 30))
    qtbot.waitUntil(
        lambda: playing.windowTitle().startswith("Exploring") and playing.commands.back.isEnabled()
    )
    QTest.keyClick(playing, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: playing.windowTitle().startswith("walk.mp4"))
    assert playing.moment.pose.frame == 60


def test_particles_are_sized_by_weight_on_any_two_axes(playing, qtbot):
    view, plot, pose = playing.latent, playing.latent.plots[0], playing.moment.pose
    for box, axis in ((view.across, 3), (view.up, 1)):
        box.setCurrentIndex(axis)
        box.activated.emit(axis)
        qtbot.waitUntil(lambda box=box, axis=axis: plot.chart.axes[box is view.up] == axis)
    particles, pictures = np.zeros((2, len(pose.latent))), []
    particles[:, plot.chart.axes] = plot.chart.bounds * 0.85
    for weights in (np.array([0.9, 0.1]), np.empty(0)):
        insight = replace(pose.insight, particles=particles[: len(weights)], weights=weights)
        view.show_moment(replace(playing.moment, people=[replace(pose, insight=insight)]))
        pictures.append(pixels(plot))
    changed = np.argwhere((pictures[0] != pictures[1]).any(axis=-1))[:, ::-1]
    heavy, light = (
        (np.linalg.norm(changed - on_screen(plot, each), axis=1) < 15).sum() for each in particles
    )
    assert heavy > 3 * light > 100


def test_a_click_on_a_mode_of_the_ambiguity_view_shows_its_pose(playing, qtbot):
    view = playing.ambiguity
    playing.docks.reveal("Ambiguity")
    qtbot.waitUntil(lambda: view.message.text().startswith("Frame 60: mode 1 of"), timeout=PATIENCE_MS)
    found, first = view.plot.ambiguity, pixels(view.body)
    mode = int(np.linalg.norm(found.places - found.places[0], axis=1).argmax())
    place = view.plot.box.mapViewToScene(QPointF(*found.places[mode]))
    QTest.mouseClick(view.plot.viewport(), LEFT, pos=place.toPoint())
    mode = view.plot.mode
    assert mode > 0
    assert f"mode {mode + 1} of" in view.message.text()
    assert_allclose(view.body.moment.pose.joints, found.joints[mode])
    assert (pixels(view.body) != first).any(axis=-1).sum() > 300
    assert_allclose(places_of(view.plot, theme.ACCENT, 8).mean(axis=0), place.toTuple(), atol=3)
