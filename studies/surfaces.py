"""Sec. 5.6.1: regression on a torus and on the globe, by the closed form and by iteration."""

from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import spearmanr

from core.models.kdr import GPMKDR, KDR, MKDR
from studies.report import Report
from studies.setting import Setting


def torus(setting: Setting) -> Report:
    report, rng, n = Report(), np.random.default_rng(0), setting.size(950, 100)
    turn, polar = angles = rng.uniform(0, 2 * np.pi, (2, 2 * n))
    surface = np.column_stack(
        [(2 + np.cos(turn)) * np.cos(polar), (2 + np.cos(turn)) * np.sin(polar), np.sin(turn)]
    )
    points = np.hstack([surface, rng.normal(0, 0.1, (2 * n, 7))])
    clean = expit(-1.7 * (np.linalg.norm(angles - np.pi, axis=0) - 0.6 * np.pi))
    data = points[:n], rng.normal(clean[:n], 0.05)

    closed, iterated = (kind(1, n_eigenvectors=50).fit(*data) for kind in (GPMKDR, MKDR))
    linear = KDR(1, max_iter=setting.iterations).fit(*data)
    rows: list = [
        ("Method", "Iterations", "Published", "Rank correlation with the response", "Held-out RMS error")
    ]
    for name, model, published in (("GPMKDR", closed, 0), ("mKDR", iterated, 349), ("KDR", linear, "")):
        error = np.sqrt(np.mean((model.predict(points[n:]) - clean[n:]) ** 2))
        correlation = abs(spearmanr(model.embedding_[:, 0], clean[:n]).statistic)
        rows.append((name, getattr(model, "n_iter_", 0), published, correlation, error))
    report.tables["One central axis"] = rows

    def omega(kind: type[GPMKDR], **options: Any) -> np.ndarray:
        phi = kind(50, n_eigenvectors=50, regressor="linear", n_inducing=10, **options).fit(*data).projection_
        return phi @ phi.T / np.linalg.norm(phi @ phi.T)

    steps, target = setting.size([1, 2, 4, 8, 16, 32, 500], [1, 500]), omega(GPMKDR)
    distances = [np.linalg.norm(omega(MKDR, max_iter=count) - target) for count in steps]
    cosine = abs(
        np.vdot(*(model.projection_ / np.linalg.norm(model.projection_) for model in (closed, iterated)))
    )
    report.tables["The two solutions"] = [
        ("Measure", "Ours", "Published"),
        (
            "Steps at which mKDR's objective rose",
            int((np.diff(iterated.loss_curve_) > 0).sum()),
            "it oscillates",
        ),
        ("Distance between the normalised matrices", distances[-1], "tends to 0"),
        ("Degrees between the first axes", np.degrees(np.arccos(min(cosine, 1))), ""),
    ]
    shape, subspace, objective, distance = report.panels("solutions", 1, 4)
    shape.scatter(*surface[:n, :2].T, c=data[1], s=8)
    shape.set_title("The torus, from above")
    subspace.scatter(closed.embedding_, data[1], s=4)
    subspace.set(xlabel="GPMKDR's central axis", ylabel="Response")
    objective.plot(iterated.loss_curve_[:25], ".-")
    objective.set(xlabel="Iteration", ylabel="mKDR's objective")
    distance.semilogx(steps, distances, ".-")
    distance.set(xlabel="Iteration", ylabel="Distance from the closed form", ylim=0)
    return report


def temperature(setting: Setting) -> Report:
    months, latitudes, longitudes = setting.arrays("ncep_air_temperature.npz")
    shape = setting.size((44, 72), (10, 16))  # As many places as the thesis has, and not the poles.
    down = np.linspace(1, len(latitudes) - 2, shape[0]).round().astype(int)
    across = np.linspace(0, len(longitudes), shape[1], endpoint=False).astype(int)
    degrees = months[-1][np.ix_(down, across)].ravel()
    east, north = np.radians(np.meshgrid(longitudes[across], latitudes[down])).reshape(2, -1)
    places = np.column_stack([north, east])
    known = np.random.default_rng(0).random(len(places)) < 0.8

    report = Report()
    rows: list = [("Method", "Kernel on the temperature", "Error in training", "Published", "Held out")]
    panels = report.panels("maps", 3, 3, (4.6, 2.8))
    extent = (*longitudes[across[[0, -1]]], *latitudes[down[[-1, 0]]])

    def draw(axes: Any, values: np.ndarray, title: str, **style: Any) -> None:
        axes.figure.colorbar(axes.imshow(values.reshape(shape), extent=extent, aspect="auto", **style))
        axes.set_title(title)

    cases = ((GPMKDR, "linear", 0.675), (GPMKDR, "rbf", 0.675), (MKDR, "rbf", 3.0848))
    for axes, (kind, kernel, published) in zip(panels, cases, strict=True):
        model = kind(1, n_eigenvectors=100, target_kernel=kernel, regressor="linear")
        held_out = np.abs(
            model.fit(places[known], degrees[known]).predict(places[~known]) - degrees[~known]
        ).mean()
        fitted = model.fit(places, degrees).predict(places)
        rows.append((kind.__name__, kernel, np.abs(fitted - degrees).mean(), published, held_out))
        draw(axes[0], fitted, f"{kind.__name__}, {kernel} kernel", vmin=degrees.min(), vmax=degrees.max())
        draw(axes[1], fitted - degrees, "Error", cmap="RdBu_r", vmin=-15, vmax=15)
        axes[2].scatter(model.embedding_, degrees, s=2)
        axes[2].set(xlabel="Central axis", ylabel="Degrees C")
    report.tables["Mean absolute error of December's temperature, in degrees C"] = rows
    report.notes.append(
        f"These are temperatures near the surface, with a deviation of {degrees.std():.1f} degrees. "
        "The thesis' are from the middle troposphere, which is much smoother: the errors are not comparable."
    )
    return report
