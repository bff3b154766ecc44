"""Each study, run quickly on generated data."""

import sys
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

pytest.importorskip("matplotlib")

from studies import STUDIES, people
from studies.densities import log_marginal
from studies.joint_search import JointSearch
from studies.setting import Setting
from tests.manifolds import circle, lifted
from tests.mocap_files import acclaim_texts
from tests.numerics import central_differences
from tracker_app import InputError
from tracker_app.cli import app
from tracker_app.cli.study import _imported
from tracker_app.models import MAR, MNDSRegressor, ParticleFilter


@pytest.fixture(scope="module")
def data(walk, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for name, text in zip(
        ("walk.asf", "walk.amc"), acclaim_texts(walk.at(np.arange(240) / 120), rng), strict=True
    ):
        (folder / name).write_text(text)
    labels = np.arange(150) % 10
    for name in ("optdigits", "mnist_5k", "usps"):
        np.savez(folder / name, images=rng.normal(1.5 * rng.normal(size=(10, 4, 4))[labels]), labels=labels)
    light = rng.uniform(-60, 60, (2, 120))
    faces = rng.normal(light.T @ rng.normal(size=(2, 30)))
    np.savez(
        folder / "yale_b", images=faces, subject=np.arange(120) % 4, azimuth=light[0], elevation=light[1]
    )
    lat, lon = np.linspace(90, -90, 19), np.arange(0, 360, 10)
    warmth = 30 * np.cos(np.radians(lat))[:, None] + np.sin(np.radians(lon))
    np.savez(folder / "ncep_air_temperature", temperature=[warmth], lat=lat, lon=lon)
    return folder


# For each study: two cells (table, row, column) of which the first must be the smaller.
EXPECTED = {
    "subspace": ((0, 1, 1), (0, 1, 3)),
    "densities": ((1, 1, 2), (1, 2, 2)),
    "swiss-roll": ((0, 2, 1), 0.7),
    "latent": ((0, 3, 1), 5),
    "tracking": ((0, 1, 1), (0, 5, 1)),
    "pairs": ((0, 3, 8), 3),
    "one-view": ((0, 1, 2), (0, 4, 2)),
    "eight-views": (90, (0, 1, 4)),
    "torus": ((1, 3, 1), 1),
    "temperature": ((0, 1, 4), 2),
    "yale": ((0, 2, 2), 5),
    "pose": ((0, 1, 1), (0, 4, 1)),
    "digits": ((0, 1, 9), 20),
    "rotation": ((0, 1, 3), 30),
    "circle": ((0, 1, 3), 60),
}
read_once = cache(people.Performance.read)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_finds_what_the_generated_data_hold(name, data, monkeypatch):
    if name == "circle":
        pytest.importorskip("cvxopt")
    monkeypatch.setattr(Setting, "take", lambda *_: data / "walk.amc")
    monkeypatch.setattr(people.Performance, "read", read_once)
    report = _imported(STUDIES[name][0])(Setting(data, quick=True))
    tables = list(report.tables.values())
    smaller, larger = (
        float(str(tables[at[0]][at[1]][at[2]]).split()[0]) if isinstance(at, tuple) else at
        for at in EXPECTED[name]
    )
    assert smaller < larger
    assert all(len(row) == len(table[0]) for table in tables for row in table)


def test_the_command_writes_tables_and_figures_or_says_where_to_get_the_data(tmp_path):
    result = CliRunner().invoke(
        app, ["study", "torus", "--quick", "-o", str(tmp_path)], catch_exceptions=False
    )
    assert result.stdout.strip() in (tmp_path / "torus.md").read_text()
    assert (tmp_path / "torus-solutions.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"35_01\.amc.*mocap\.cs\.cmu\.edu"):
        CliRunner().invoke(app, ["study", "latent", "-o", str(tmp_path)], catch_exceptions=False)


def test_a_study_without_its_solver_names_the_extra(data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxopt", None)
    monkeypatch.setattr(Setting, "take", lambda *_: data / "walk.amc")
    arguments = ["study", "circle", "--quick", "-o", str(tmp_path)]
    with pytest.raises(InputError, match=r"needs cvxopt.*shadowpose\[mvu\]"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_the_plotted_density_is_the_prior_of_the_library():
    assert -log_marginal(np.array([[0.4, -1.1]]), 0.7)[0] == pytest.approx(
        MAR([3]).loss(np.c_[[0.7, 0.4, -1.1]], 1)[0]
    )


def test_the_joint_search_has_the_right_gradient_and_ends_where_the_closed_form_does(rng):
    loop = circle(0.2 * np.arange(40))
    features = rng.normal(lifted(loop, 1, 4), 0.1)
    system = MNDSRegressor(max_iter=20).fit(features, rng.normal(lifted(loop, 0, 3), 0.1)).system_
    joint = JointSearch(system, max_steps=500)
    assert_allclose(
        joint.update(features[9]).pose, ParticleFilter(system).update(features[9]).pose, atol=0.02
    )
    start, prior = rng.normal(size=5), (np.zeros((1, 2)), np.ones(1))
    numeric = central_differences(lambda both: joint.loss(both[None], *prior)[0][0], start)
    assert_allclose(joint.loss(start[None], *prior)[1][0], numeric, rtol=1e-5)
