"""What every estimator promises: scikit-learn's conventions, clear errors, saving and loading."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.manifolds import circle, lifted
from tracker_app import InputError
from tracker_app.models import (
    DPLSA,
    GPLVM,
    GPMKDR,
    KDR,
    MKDR,
    MNDS,
    MVU,
    NCCA,
    KernelCCA,
    MNDSRegressor,
    SharedGPLVM,
    fit_gp,
    load,
    save,
)

ESTIMATORS = [
    GPLVM(max_iter=5),
    MNDS(max_iter=5),
    MNDSRegressor(max_iter=5),
    DPLSA(2, max_iter=20),
    KDR(max_iter=5),
    MKDR(n_eigenvectors=30, max_iter=10),
    GPMKDR(),
    KernelCCA(),
    NCCA(n_private=0, n_starts=3),
    SharedGPLVM(1, n_private=(1, 0), n_starts=1, max_iter=5),
    *([MVU()] if find_spec("cvxopt") else []),
]
LOOP = circle(0.3 * np.arange(24))
X, Y = lifted(LOOP, 0, 4), lifted(LOOP, 1, 3)
RELEASED = Path(__file__).parent / "fitted_models_1.npz"


@parametrize_with_checks(ESTIMATORS)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_loaded_model_answers_as_the_saved_one(estimator, tmp_path):
    fitted = clone(estimator).fit(X, Y)
    save(fitted, tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert loaded.get_params() == fitted.get_params()
    for method in {"transform", "predict", "predict_sequence", "transform_sequence"} & set(dir(fitted)):
        assert_array_equal(getattr(loaded, method)(X[:5]), getattr(fitted, method)(X[:5]))


def test_models_of_version_1_still_open():
    *estimators, regression = load(RELEASED)
    assert len(estimators) == 11
    assert_allclose(regression.predict(X), Y, atol=0.05)
    for fitted, latents, prediction in estimators:
        assert_allclose(fitted.transform(X[:3]), latents, atol=0.05)
        if prediction is not None:
            assert_allclose(fitted.predict(X[:3], return_std=True), prediction, atol=0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"format": "shadowpose-model"}, "something else"),
        ({"outline": json.dumps({"class": "Popen", "fields": {}})}, "no model does"),
        ({"outline": "[" * 100_000}, "damaged"),
        ({"array0": np.array([np.nan])}, "no model does"),
        ({"array0": np.array([print], dtype=object)}, "damaged"),
    ],
)
def test_a_foreign_file_is_refused(tmp_path, change, message):
    save(fit_gp(X, Y), path := tmp_path / "model.npz")
    with np.load(path) as stored:
        arrays = {**stored, **change}
    np.savez(path, **arrays)
    with pytest.raises(InputError, match=message):
        load(path)


APART = np.vstack([circle(np.arange(70)), 50 + circle(np.arange(70))])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: GPLVM(9).fit(X), "Cannot find 9 components"),
        (lambda: GPLVM(0).fit(X), "n_components == 0"),
        (lambda: GPLVM().fit(X[:2]), "2 sample"),
        (lambda: GPLVM().fit(0 * X + 0.1), "constant"),
        (lambda: GPLVM().fit(np.nan * X), "NaN"),
        (lambda: fit_gp(X, np.nan * Y), "NaN"),
        (lambda: MNDS().fit(X, lengths=[3, 3]), "add up to 6"),
        (lambda: MNDS().fit(X, lengths=[2] * 12), "longer sequence"),
        (lambda: MNDS(dynamics="cubic").fit(X), "one of linear, periodic"),
        (lambda: DPLSA().fit(X, Y[1:]), "24, 23"),
        (lambda: GPMKDR(epsilon=0.5).fit(X, Y), "empty.*epsilon must be below"),
        (lambda: GPMKDR().fit(APART, APART), "disconnected.*2 pieces"),
        (lambda: MVU(n_neighbors=3).fit(APART), "disconnected"),
        (lambda: KernelCCA(4, kernel="linear").fit(X, Y), "allow 3"),
        (lambda: NCCA(n_private=1.5).fit(X, Y), "n_private"),
        (lambda: save(GPLVM(), "never.npz"), "not fitted"),
    ],
)
def test_unusable_data_are_named(fit, message):
    with pytest.raises(ValueError, match=message):
        fit()


def test_inference_and_storage_need_numpy_alone():
    code = "import sys, core.models.storage; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"core.models.filters", "core.models.ambiguity"} <= set(loaded)
    assert not {"scipy", "sklearn"} & set(loaded)
