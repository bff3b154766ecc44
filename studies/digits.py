"""Sec. 5.6.4: how well a few axes keep handwritten digits apart."""

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import PCA, KernelPCA
from sklearn.manifold import SpectralEmbedding
from sklearn.neighbors import KNeighborsClassifier

from core.models.kdr import GPMKDR
from core.models.kernels import radius
from studies.report import Report
from studies.setting import Setting

_SETS = {"ORHD": ("optdigits.npz", 300), "MNIST": ("mnist_5k.npz", 400), "USPS": ("usps.npz", 400)}
_METHODS = ("GPMKDR", "LE", "Kernel PCA", "SIR")
_AXES = np.arange(2, 10)


def sliced_inverse_regression(images: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The directions (F, 9) in which the slices' means vary most against all variance, and those shares."""
    pca = PCA(0.99, whiten=True).fit(images)  # Pixels that are nearly always blank would rule the rest.
    white = pca.transform(images)
    means = np.array([white[labels == digit].mean(axis=0) for digit in range(10)])
    values, vectors = eigh(means.T @ means / 10)
    return pca.components_.T / np.sqrt(pca.explained_variance_) @ vectors[:, :-10:-1], values[:-10:-1]


def _embeddings(images: np.ndarray, labels: np.ndarray, n: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each method, nine axes of all the images, and their energies. Only the first n are learned from."""
    gpmkdr = GPMKDR(9, target_kernel="delta", regressor="linear").fit(images[:n], labels[:n])
    kpca = KernelPCA(9, kernel="rbf", gamma=0.5 / radius(images[:n]) ** 2, random_state=0)
    directions, shares = sliced_inverse_regression(images[:n], labels[:n])
    # Laplacian eigenmaps cannot place new points, so they see the held-out images, without labels.
    eigenmap = SpectralEmbedding(9, n_neighbors=10, random_state=0, eigen_solver="lobpcg").fit_transform(
        images
    )
    return [
        (np.vstack([gpmkdr.embedding_, gpmkdr.transform(images[n:])]), gpmkdr.energy_),
        (eigenmap, np.full(9, np.nan)),
        (np.vstack([kpca.fit_transform(images[:n]), kpca.transform(images[n:])]), kpca.eigenvalues_),
        (images @ directions, shares),
    ]


def _errors(points: np.ndarray, labels: np.ndarray, n: int) -> tuple[float, float]:
    """Per cent of five-neighbour votes that are wrong: for each training image left out, and for new ones."""
    voters = KNeighborsClassifier().fit(points[:n], labels[:n])
    return 100 * np.mean(voters.predict(None) != labels[:n]), 100 * np.mean(
        voters.predict(points[n:]) != labels[n:]
    )


def digits(setting: Setting) -> Report:
    report, rng = Report(), np.random.default_rng(0)
    rows: list = [
        ("Set", "Method", *(f"{kind}, d={d}" for kind in ("Training", "Held out") for d in (2, 3, 5, 9)))
    ]
    sets = {name: setting.arrays(file) for name, (file, _) in _SETS.items()}
    panels = zip(report.panels("embeddings", 3, 4), report.panels("errors", 3, 3), strict=True)
    for (name, (images, labels)), (pictures, curves) in zip(sets.items(), panels, strict=True):
        each, held = setting.size((_SETS[name][1], 100), (10, 3))
        errors, energies, n = [], [], 10 * each
        for _ in range(setting.size(5, 1)):
            drawn = np.array(
                [rng.permutation(np.flatnonzero(labels == digit))[: each + held] for digit in range(10)]
            ).T.ravel()
            found = _embeddings(images[drawn].reshape(len(drawn), -1), labels[drawn], n)
            errors.append([[_errors(points[:, :d], labels[drawn], n) for d in _AXES] for points, _ in found])
            energies.append([energy.cumsum()[1:] / energy.sum() for _, energy in found])
        for method, axes, (points, _), error, energy in zip(
            _METHODS, pictures, found, np.mean(errors, axis=0), np.mean(energies, axis=0), strict=True
        ):
            axes.scatter(*points[:n, :2].T, c=labels[drawn[:n]], cmap="tab10", s=2)
            axes.set(title=f"{name}: {method}", xticks=[], yticks=[])
            for panel, curve, title in zip(
                curves,
                [*error.T, energy],
                ("training error, %", "held-out error, %", "share of nine axes' energy"),
                strict=True,
            ):
                panel.plot(_AXES, curve, ".-", label=method)
                panel.set(title=f"{name}: {title}", xlabel="Axes")
            rows.append((name, method, *error[[0, 1, 3, 7]].T.ravel()))
        curves[0].legend()
    report.tables[f"Per cent of wrong five-neighbour votes, over {len(errors)} samplings"] = rows
    report.notes.append("Published: GPMKDR is best, most of all with few axes, and LE beats SIR.")
    return report
