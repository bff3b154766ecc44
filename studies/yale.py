"""Sec. 5.6.2: the direction of the light, from a picture of a face."""

import numpy as np
from sklearn.decomposition import PCA

from core.models.kdr import GPMKDR
from studies.baselines import nadaraya_watson, tuned
from studies.report import Report
from studies.setting import Setting

_GPMKDR, _KERNEL_REGRESSION = ("5.15 +- 7.82", "2.71 +- 2.63"), ("5.77 +- 8.50", "7.22 +- 5.61")


def yale(setting: Setting) -> Report:
    images, subjects, *angles = setting.arrays("yale_b.npz")
    images, light, rng = images.reshape(len(images), -1), np.column_stack(angles), np.random.default_rng(0)
    people, n_training, n_test = setting.size((20, 925, 300), (3, 60, 20))
    chosen = np.isin(subjects, rng.permutation(np.unique(subjects))[:people])
    contrast = images.std(axis=1)
    clear = contrast >= np.sort(contrast[chosen])[-(n_training + n_test) :][0]
    own = rng.permutation(np.flatnonzero(chosen & clear))
    sets = {
        "Training": own[:n_training],
        "Held out": own[n_training:],
        "Other people": np.flatnonzero(~chosen & clear),
    }
    training = sets["Training"]

    report = Report()
    features = PCA().fit(images[training]).transform(images)  # The training distances, in fewer columns.
    data, estimator = (
        (features[training], light[training]),
        GPMKDR(2, target_kernel="linear", regressor="linear"),
    )
    best = tuned(estimator, {"n_eigenvectors": setting.size([100, 300, 924], [20])}, *data, 3)
    models = {
        f"GPMKDR, M={best.n_eigenvectors} by cross-validation": (best, _GPMKDR),
        "GPMKDR, M=100": (estimator.fit(*data), _GPMKDR),
        "Nadaraya-Watson": (nadaraya_watson(*data, 3), _KERNEL_REGRESSION),
    }
    rows: list = [("Method", "Images", "Azimuth", "Published", "Elevation", "Published")]
    for panels, (method, (model, published)) in zip(
        report.panels("angles", 2, 3).T, models.items(), strict=True
    ):
        guessed = model.predict(features)
        for name, members in sets.items():
            azimuth, elevation = (
                f"{e.mean():.2f} +- {e.std():.2f}" for e in np.abs(guessed - light)[members].T
            )
            rows.append((method, name, azimuth, published[0], elevation, published[1]))
        for column, (axes, angle) in enumerate(zip(panels, ("azimuth", "elevation"), strict=True)):
            axes.scatter(light[sets["Held out"], column], guessed[sets["Held out"], column], s=5)
            axes.axline((0, 0), slope=1, color="0.6")
            axes.set(title=method, xlabel=f"True {angle}", ylabel="Held-out estimate")
    report.tables["Absolute error in degrees: mean +- deviation"] = rows
    return report
