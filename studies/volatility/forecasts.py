"""Next-bucket forecasts (Sec. 6.4). Everything is learned and chosen on the earlier samples alone."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import StandardScaler

from core.models.gp import fit_gp
from core.models.kdr import GPMKDR
from studies.baselines import nadaraya_watson, tuned

_CENTRES = 1000
_GRID: dict[str, list] = {"n_components": [2, 4, 6], "n_eigenvectors": [10, 30, 100]}


def forecast(
    inputs: np.ndarray, current: np.ndarray, following: np.ndarray, changes: bool
) -> dict[str, np.ndarray]:
    """Learn from the first len(following) rows, and give each method's forecast for the other rows."""
    n, base = len(following), current * changes
    features = StandardScaler().fit(inputs[:n]).transform(inputs)
    scaler = StandardScaler().fit(following - base[:n])
    data, folds = (features[:n], scaler.transform(following - base[:n])), TimeSeriesSplit(3)
    # Markets jump between regimes. With over half the samples as neighbours, the graph cannot fall apart.
    gpmkdr = GPMKDR(n_neighbors=n // 2 + 1, target_kernel="linear", n_inducing=_CENTRES)
    models = {
        "Linear": LinearRegression().fit(*data),
        "Nadaraya-Watson": nadaraya_watson(*data, folds),
        "GP": fit_gp(*data, _CENTRES),
        "GPMKDR": tuned(gpmkdr, _GRID, *data, folds),
    }
    learned = {
        name: base[n:] + scaler.inverse_transform(model.predict(features[n:]))
        for name, model in models.items()
    }
    return {"No change": current[n:]} | learned
