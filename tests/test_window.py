import threading

import numpy as np
import pytest

from tests.scenes import LENS
from tracker_app.options import Options
from tracker_app.overlay import SIDE_COLOURS

gui = pytest.importorskip("tracker_app.gui.window", exc_type=ImportError)
latent = pytest.importorskip("tracker_app.gui.latent", exc_type=ImportError)

PATIENCE_MS = 300_000  # The kernels may have to be compiled first.


@pytest.fixture
def window(qtbot):
    before = set(threading.enumerate())
    window = gui.Window(Options(fov=LENS.fov, duration=2))
    qtbot.addWidget(window)
    window.show()
    yield window
    window.close()
    assert set(threading.enumerate()) <= before


def pixels_of(widget, colour):
    image = widget.grab().toImage()
    rgb = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1]
    return int((np.abs(rgb - np.array(colour)).max(axis=-1) < 30).sum())


def test_a_video_plays_in_all_three_panels(window, qtbot, clip):
    def drawn():
        left = SIDE_COLOURS["left"]
        return np.array(
            [
                pixels_of(window.picture, left),
                pixels_of(window.skeleton, left),
                pixels_of(window.latent, latent.TRAIL_COLOUR),
            ]
        )

    before = drawn()
    window.open(clip)
    qtbot.waitUntil(lambda: window.message.text() == "Finished.", timeout=PATIENCE_MS)
    assert window.readout.text().startswith("walk  |  frame 59")
    assert (drawn() > before + 100).all()


def test_the_demo_says_that_it_is_synthetic_and_can_be_closed_midway(window, qtbot):
    window.play(None)
    qtbot.waitUntil(lambda: window.readout.text().startswith("walk"), timeout=PATIENCE_MS)
    assert "synthetic" in window.message.text()
    assert "synthetic" in window.windowTitle()


def test_a_bad_file_is_explained_in_plain_text(window, tmp_path):
    window.open(tmp_path / "<b>missing.mp4")
    assert "There is no file or folder" in window.message.text()
    assert window.message.textFormat().name == "PlainText"
