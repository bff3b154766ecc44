"""Rendered walks before known cameras, through the whole pipeline."""

import re

import numpy as np
import pytest

from calibration.camera_file import Calibration, camera_text, read_camera
from calibration.figure import Figure
from core.body.kinematics import stand
from core.body.skeleton import STATURE
from core.errors import InputError
from tests.board_films import camera_matrix
from tests.rooms import SIZE, distance_walked, laid_out, pixels_of, slides, write_masks
from tests.scenes import LIMBS, shadowpose
from tracker_app import track
from tracker_app.calibrating import calibrate_floor
from tracker_app.options import Options

FIGURE = Figure.random(np.random.default_rng(3))
FOCAL = 320 / np.tan(np.radians(35))
PINHOLE = camera_matrix(FOCAL, SIZE, (0, 0))
BARREL = (-0.25, 0.07, 0, 0)


@pytest.mark.parametrize("causal", [False, True], ids=["smoothed", "causal"])
@pytest.mark.parametrize(("course", "camera"), [(20, (1.6, 0.16, 0.0)), (205, (0.7, -0.05, 0.02))])
def test_plain_tracking_finds_the_tilt_and_the_distance_and_plants_the_feet(
    tmp_path, walk, course, camera, causal
):
    walk = laid_out(walk, course, 5.5)
    folder = write_masks(tmp_path / "masks", walk, FIGURE, camera, PINHOLE)
    found = track(folder, masks=True, fps=30, fov=70, height=FIGURE.stature(), causal=causal)
    assert np.median(found.camera[len(found) // 2 :, 1]) == pytest.approx(np.degrees(camera[1]), abs=3)
    assert distance_walked(found.joints) == pytest.approx(distance_walked(walk.joints()), rel=0.05)
    assert np.median(slides(found.joints, walk.joints()), axis=0).max() < 0.02
    # Exports are made from the rotations, so the joints must follow from them.
    posed = stand(found.rotations.reshape(len(found), -1), np.radians(found.heading))[0]
    scaled = (posed - posed[:, :1]) * FIGURE.stature() / STATURE
    np.testing.assert_allclose(found.joints - found.joints[:, :1], scaled, atol=1e-6)


def test_a_floor_is_added_to_a_lens_and_both_are_used(tmp_path, walk):
    walk, camera, matrix = laid_out(walk, 35, 5.5), (2.1, 0.26, -0.06), camera_matrix(FOCAL, SIZE, (25, -14))
    folder, file = (
        write_masks(tmp_path / "masks", walk, FIGURE, camera, matrix, BARREL),
        tmp_path / "room.toml",
    )
    at_720p = Calibration(
        (1280, 720), (2 * FOCAL, 2 * FOCAL), tuple((2 * matrix[:2, 2] + 0.5).tolist()), BARREL
    )
    file.write_text(camera_text(at_720p, ""))

    done = shadowpose("calibrate", "floor", folder, "--masks", "--camera", file, "-o", file)
    assert re.search(
        r"tilted 1\d\.\d \+- \S+ degrees down.* clockwise.*\n.*a stature of 1.70 m", done.stderr
    ), done.stderr
    found = read_camera(file)
    assert found.lens((1280, 720)).centre == pytest.approx(at_720p.centre)
    assert found.mount.height * FIGURE.stature() / STATURE == pytest.approx(camera[0], abs=0.3)
    assert np.degrees(found.mount[1:3]) == pytest.approx(np.degrees(camera[1:]), abs=3)

    tracked = track(folder, masks=True, fps=30, camera=file, height=FIGURE.stature())
    np.testing.assert_allclose(np.radians(tracked.camera[:, 1:]) - found.mount[1:3], 0, atol=1e-6)
    assert distance_walked(tracked.joints) == pytest.approx(distance_walked(walk.joints()), rel=0.05)
    truth = pixels_of(walk.joints()[:, LIMBS].reshape(-1, 3), camera, matrix, BARREL)
    assert np.linalg.norm(tracked.pixels[:, LIMBS].reshape(-1, 2) - truth, axis=1).mean() < 5


def test_a_person_who_stays_in_one_place_gives_no_floor(tmp_path, walk):
    folder = write_masks(
        tmp_path / "masks", laid_out(walk.at(np.arange(30) / 30), 90, 5), FIGURE, (1.3, 0.1, 0), PINHOLE
    )
    with pytest.raises(InputError, match="Film a walk of 3 m"):
        calibrate_floor(folder, tmp_path / "room.toml", lambda *_: None, Options(masks=True))
    assert [path.name for path in tmp_path.iterdir()] == ["masks"]
