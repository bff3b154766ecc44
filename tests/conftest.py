import os

import numpy as np
import pytest

from tests import scenes
from tracker_app import load_model
from tracker_app.demo import demo_motion, film, write_clip

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# The segmentation network is neither in the cache nor within pip's reach.
os.environ.update(
    SHADOWPOSE_CACHE=os.devnull, PIP_CONFIG_FILE=os.devnull, PIP_NO_INDEX="1", PIP_FIND_LINKS=""
)
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError:  # A server may lack Qt's system libraries. Then only the window's tests are skipped.
    if os.environ.get("CI"):
        raise
else:
    pytest_plugins = ["pytestqt.plugin"]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def walk(model):
    """Four seconds of the demo's walk, once it is under way."""
    return demo_motion(model).at(np.arange(1, 5, 1 / 30))


@pytest.fixture(scope="session")
def clip(walk, tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "walk.mp4"
    write_clip(film(walk, scenes.LENS), path)
    return path
