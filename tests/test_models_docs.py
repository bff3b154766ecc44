import re
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DOCS = Path(__file__).parents[1] / "docs"
pytest.importorskip("cvxopt")


def test_the_examples_run_and_give_the_right_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "models.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    poses = names["poses"]
    for name in ("regressed", "rebuilt", "smoothed", "tracked", "followed", "chosen"):
        assert np.abs(names[name] - poses).mean() < 0.05, name
    assert_allclose(names["wave"].ravel(), [2 * np.cos(19 / 89), -1], atol=1e-3)
    assert names["invented"].std() == pytest.approx(poses.std(), rel=0.15)
    assert_allclose(names["guessed"], poses[:5], atol=0.08)
    assert names["views"].tolist() == [2] * 5
    assert np.abs(names["central"] - poses[70:]).mean(axis=(1, 2)).max() < 0.1
    assert names["correlation"] > 0.98
    assert np.abs(names["modes"].poses - poses[7]).max(axis=1).min() < 0.1
    assert abs(np.corrcoef(names["straightened"].T, names["turns"].T ** 2)[0, 1]) > 0.999
    assert_array_equal(names["again"], names["guessed"])


def test_every_function_in_the_table_of_equations_exists():
    pytest.importorskip("vollib")
    named = re.findall(r"`([\w/]+)\.py: ([\w.]+)`", (DOCS / "equations.md").read_text("utf-8"))
    assert len(named) > 30
    for path, name in named:
        module = import_module(path.replace("/", ".") if "/" in path else f"core.models.{path}")
        assert callable(attrgetter(name)(module))
