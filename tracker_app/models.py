"""The Gaussian-process models, for use on any data. docs/models.md describes them."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from core.archive import read_arrays, reading
from core.files import Replacement, writing
from core.models.estimators import DPLSA, MNDSRegressor
from core.models.filters import ParticleFilter
from core.models.gp import fit_gp
from core.models.gplvm import GPLVM, MNDS
from core.models.kdr import GPMKDR, KDR, MKDR
from core.models.mar import MAR, NonlinearMAR, PeriodicMAR
from core.models.mvu import MVU
from core.models.shared import NCCA, KernelCCA, SharedGPLVM
from core.models.storage import PLAIN_VALUES, pack, unpack

__all__ = [
    "DPLSA",
    "GPLVM",
    "GPMKDR",
    "KDR",
    "MAR",
    "MKDR",
    "MNDS",
    "MVU",
    "NCCA",
    "KernelCCA",
    "MNDSRegressor",
    "NonlinearMAR",
    "ParticleFilter",
    "PeriodicMAR",
    "SharedGPLVM",
    "fit_gp",
    "load",
    "save",
]

_VERSION = 1
_STORED = (
    *PLAIN_VALUES,
    GPLVM,
    MNDS,
    MNDSRegressor,
    DPLSA,
    KDR,
    MKDR,
    GPMKDR,
    KernelCCA,
    NCCA,
    SharedGPLVM,
    MVU,
)


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or what fit_gp returned, as an NPZ file."""
    if isinstance(model, BaseEstimator):
        check_is_fitted(model, "embedding_")
    arrays = pack(model, _STORED)
    with Replacement(Path(path)) as replacement, writing(Path(path)):
        np.savez(replacement.file, format="shadowpose-fitted-model", version=_VERSION, **arrays)
        replacement.commit()


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. A file from a stranger cannot run code."""
    with reading(Path(path), "fitted model", "Copy it again, or write it with tracker_app.models.save."):
        return unpack(read_arrays(Path(path), "fitted-model", _VERSION), _STORED)
