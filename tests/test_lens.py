"""Boards, camera files, and lenses that are not ideal."""

import re

import cv2
import numpy as np
import pytest
from cv2 import aruco
from numpy.testing import assert_allclose

from calibration.board import board_picture
from calibration.camera_file import Calibration, camera_text, read_camera
from core.camera import Mount
from core.errors import InputError
from core.vision.silhouette import Silhouette
from core.vision.straightening import straightened
from tests.board_films import SIZE, camera_matrix, chessboard, film_board
from tests.scenes import shadowpose
from tracker_app.calibrating import calibrate_lens
from tracker_app.demo import write_clip

BARREL = (-0.22, 0.06, 0.002, -0.001, 0.0)
KNOWN = Calibration((1280, 720), (900.0, 905.0), (650.0, 350.0), BARREL)
MATRIX = np.array([[900.0, 0, 650], [0, 905, 350], [0, 0, 1]])


def quietly(stage, done):
    pass


def folder_of(folder, pictures):
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.png"), picture)
    return folder


def another_charuco():
    board = aruco.CharucoBoard((6, 8), 1, 0.6, aruco.getPredefinedDictionary(aruco.DICT_5X5_100))
    board.setLegacyPattern(True)
    return np.pad(board.generateImage((600, 800)), 50, constant_values=255)


@pytest.mark.parametrize(
    ("board", "squares", "focal"), [(chessboard, (10, 7), 500), (another_charuco, (8, 6), 900)]
)
def test_other_boards_give_the_focal_length(tmp_path, rng, board, squares, focal):
    pictures = film_board(board(), camera_matrix(focal), BARREL, rng)
    calibrate_lens(folder_of(tmp_path, pictures), tmp_path / "lens.toml", quietly, squares)
    assert read_camera(tmp_path / "lens.toml").focal == pytest.approx((focal, focal), rel=0.02)


def test_the_printed_board_in_a_video_gives_the_whole_lens(tmp_path, rng):
    assert shadowpose("calibrate", "board", "-o", tmp_path / "board.png").returncode == 0
    board, matrix = cv2.imread(str(tmp_path / "board.png"), cv2.IMREAD_GRAYSCALE), camera_matrix(620)
    pictures = (np.dstack([grey] * 3) for grey in film_board(board, matrix, BARREL, rng, 16))
    write_clip(zip(np.arange(16) / 4, pictures, strict=True), tmp_path / "board.mp4")
    done = shadowpose("calibrate", "lens", tmp_path / "board.mp4", "-o", tmp_path / "lens.toml")
    assert 0.02 < float(re.search(r"reprojection error is ([\d.]+)", done.stderr)[1]) < 0.5
    found = read_camera(tmp_path / "lens.toml")
    assert found.size == SIZE
    assert found.focal == pytest.approx((620, 620), rel=0.02)
    assert found.centre == pytest.approx(matrix[:2, 2], abs=4)
    assert found.distortion[0] == pytest.approx(BARREL[0], abs=0.03)


@pytest.mark.parametrize(
    ("pictures", "message"),
    [
        (lambda film: film(tilt=0.03), "do not determine the focal length"),
        (lambda film: [*film(count=1)] * 8, "found in 1 different positions"),
        (lambda film: [np.zeros(SIZE[::-1], np.uint8)] * 2, "found in 0 different positions"),
    ],
    ids=["never tilted", "held still", "no board"],
)
def test_views_that_cannot_determine_the_lens_are_refused(tmp_path, rng, pictures, message):
    made = pictures(lambda **how: film_board(board_picture(), camera_matrix(620), BARREL, rng, **how))
    (tmp_path / "lens.toml").write_text("as it was")
    with pytest.raises(InputError, match=message):
        calibrate_lens(folder_of(tmp_path, made), tmp_path / "lens.toml", quietly)
    assert (tmp_path / "lens.toml").read_text() == "as it was"


@pytest.mark.parametrize("count", [4, 5, 8, 12])
@pytest.mark.parametrize("shrink", [1, 2])
def test_pixels_are_where_opencv_puts_them_at_any_resolution(rng, count, shrink):
    distortion = np.r_[BARREL, rng.uniform(-0.01, 0.01, 7)][:count]
    plane = rng.uniform(-0.6, 0.6, (50, 2))
    rays = np.column_stack([plane * (1, -1), np.ones(50)])
    expected = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), MATRIX, distortion)[0][:, 0]
    calibration = Calibration(KNOWN.size, KNOWN.focal, KNOWN.centre, tuple(distortion))
    found = calibration.lens((1280 // shrink, 720 // shrink)).to_pixels(plane)
    assert_allclose(found, (expected + 0.5) / shrink - 0.5, atol=1e-4)


def test_a_joint_far_outside_the_picture_does_not_fold_back_into_it():
    lens = Calibration(KNOWN.size, KNOWN.focal, KNOWN.centre, (-0.3, 0, 0, 0)).lens()
    assert (np.diff(lens.to_pixels(np.outer(np.linspace(0, 4, 100), (0, -1)))[:, 1]) > 0).all()


@pytest.mark.parametrize(("bottom", "cut_off"), [(-0.2, False), (-0.8, True)])
def test_straightening_restores_a_rectangle_and_its_place(bottom, cut_off):
    pixels = np.indices(KNOWN.size, dtype=np.float32).T.reshape(-1, 1, 2)
    x, down = cv2.undistortPoints(pixels, MATRIX, np.array(BARREL)).reshape(720, 1280, 2).T
    mask = np.uint8((x > 0.5) & (x < 0.65) & (-down < 0.3) & (-down > bottom)).T.copy()

    found = straightened(Silhouette.cropped(mask, (0, 0, *KNOWN.size), KNOWN.lens()))
    assert found.lens.ideal
    assert found.mask.mean() > 0.98
    edges = (np.reshape(found.box, (2, 2)) - 0.5 - found.lens.centre) / found.lens.focal
    assert_allclose(edges.ravel()[:3], (0.5, -0.3, 0.65), atol=0.002)
    assert (found.box[3] == found.lens.height) == cut_off


def test_a_camera_file_of_version_1_is_read_and_written(tmp_path):
    text = "version = 1\n[lens]\nsize = [1280, 720]\nfocal = [900, 905]\ncentre = [650, 350]\n"
    (tmp_path / "a.toml").write_text(
        f"{text}distortion = {list(BARREL)}\n[floor]\nheight=2\ntilt=18\nroll=-9"
    )
    found = read_camera(tmp_path / "a.toml")
    assert found.mount == pytest.approx(Mount(2, np.pi / 10, -np.pi / 20))
    assert found.lens(scale=1.25).mount.height == 1.6
    assert found == Calibration(KNOWN.size, KNOWN.focal, KNOWN.centre, BARREL, found.mount)
    (tmp_path / "b.toml").write_text(camera_text(found, "Two\nlines"))
    assert read_camera(tmp_path / "b.toml") == found


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencv_files_are_read(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"a{suffix}"), cv2.FILE_STORAGE_WRITE)
    stored = {"calibration_time": "noon", "image_width": 1280, "image_height": 720, "camera_matrix": MATRIX}
    for key, value in (stored | {"distortion_coefficients": np.array([BARREL]).T}).items():
        storage.write(key, value)
    storage.release()
    assert read_camera(tmp_path / f"a{suffix}") == KNOWN


ROS = f"""image_width: 1280
image_height: 720
camera_matrix:
  rows: 3
  cols: 3
  data: {MATRIX.ravel().tolist()}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {list(BARREL)}
"""


def python_yaml(**matrices):
    rows = (
        [f"{key}:", *("- - " + "\n  - ".join(map(str, row)) for row in rows)]
        for key, rows in matrices.items()
    )
    return "\n".join(line for block in rows for line in block)


@pytest.mark.parametrize(
    "text",
    [ROS, "\ufeff" + ROS.replace("\n", "\r\n"), python_yaml(camera_matrix=MATRIX, dist_coeff=[BARREL])],
    ids=["ROS", "Windows", "PyYAML"],
)
def test_yaml_as_other_programs_write_it(tmp_path, text):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    assert read_camera(tmp_path / "a.yaml").lens((1280, 720)) == KNOWN.lens()


def test_other_formats_of_the_picture():
    assert KNOWN.lens((360, 640)).focal == pytest.approx(450)
    with pytest.raises(InputError, match="1280 x 720, and these are 640 x 480"):
        KNOWN.lens((640, 480))
    with pytest.raises(InputError, match="Add image_width"):
        Calibration(None, KNOWN.focal, KNOWN.centre).lens((640, 360))


OURS = camera_text(KNOWN, "")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", OURS.replace("version = 1", "version = 2"), "newer Shadowpose"),
        ("a.toml", OURS.replace("900, 905", "4.2, 4.2"), "focal must be 2 numbers"),
        ("a.toml", OURS.replace("900,", "nan,"), "focal must be 2 numbers"),
        ("a.toml", OURS + "[floor]\nheight = 1", "lacks `tilt` and `roll`"),
        ("a.yml", "", "camera_matrix"),
        ("a.yml", ROS.replace("1280", '"1280"'), "size must be 2 numbers"),
        ("a.yml", ROS[:100], "OpenCV cannot read"),
        ("a.yml", ROS.replace("plumb_bob", "equidistant"), "fisheye"),
        ("a.yml", "a: " + "[" * 100_000, "holds too much"),
    ],
    ids=range(9),
)
def test_a_bad_camera_file_is_explained(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_camera(tmp_path / name)
