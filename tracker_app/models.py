"""The Gaussian-process models, for use on any data."""

from core.models.estimators import DPLSA, GPLVM, MNDS
from core.models.gp import fit_gp
from core.models.mar import MAR

__all__ = ["DPLSA", "GPLVM", "MAR", "MNDS", "fit_gp"]
