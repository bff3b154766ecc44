"""Maximum variance unfolding: the kernel that pulls points furthest apart while neighbours stay as near."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from core.models.base import Embedder
from core.models.gp import fit_gp
from core.models.graph import leading_eigenvectors, neighbour_distances
from core.models.kernels import radius
from core.models.threads import serial

_MOST_POINTS, _MOST_EDGES = 1500, 8000  # The solver's work grows with the cube of each.
# Added to each squared distance, as a share of the mean one. Neighbours in few dimensions form rigid frames,
# which would leave the solver no interior to move in.
_PLAY = 1e-3


class MVU(Embedder):
    """Maximises tr K over the centred positive semidefinite K that keep the distances between neighbours.

    The optimum is `kernel_`, and `embedding_` its leading principal scores. New points come through a GP.
    """

    def __init__(self, n_components: int = 2, *, n_neighbors: int | None = None) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        points = self._training_data(X)
        if self.n_components >= len(points):
            raise ValueError(f"Cannot find {self.n_components} components with n_samples={len(points)}")
        self.kernel_ = unfold(points, self.n_neighbors)
        self.eigenvalues_, vectors = leading_eigenvectors(self.kernel_, self.n_components)
        self.embedding_ = vectors * np.sqrt(np.maximum(self.eigenvalues_, 0))
        self.extension_ = fit_gp(points, self.embedding_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        points = self._new_data(X)
        return self.extension_.predict(points)


def unfold(points: np.ndarray, n_neighbors: int | None = None) -> np.ndarray:
    """The MVU kernel (N, N)."""
    if len(points) > _MOST_POINTS:
        raise ValueError(f"MVU takes {_MOST_POINTS} points at most, not {len(points)}. Fit it on a subset.")
    unit, graph = radius(points), neighbour_distances(points, n_neighbors, fewest=5)
    graph.data[:] = 1  # Or the edges between equal points would vanish.
    first, second = sparse.triu(graph + graph.T).nonzero()
    if len(first) > _MOST_EDGES:
        raise ValueError(f"MVU takes {_MOST_EDGES} edges at most, not {len(first)}. Lower n_neighbors.")
    squared = (((points[first] - points[second]) / unit) ** 2).sum(axis=1)
    lengths = np.sqrt(squared + _PLAY * squared.mean())
    identity = sparse.identity(len(points), format="csr")
    stretch = sparse.diags(1 / lengths) @ (identity[first] - identity[second])
    # A centred basis whose columns all stretch the edges equally keeps the problem well scaled.
    values, vectors = np.linalg.eigh((stretch.T @ stretch).toarray())
    basis = vectors[:, 1:] / np.sqrt(values[1:])
    return unit**2 * basis @ _solve(values[1] / values[1:], stretch @ basis) @ basis.T


def _solve(gains: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The positive semidefinite L that maximises gains . diag(L), with e' L e = 1 for each row e of edges.

    CVXOPT solves the dual, which has a weight for each edge. Told that each constraint is of rank one, it
    takes seconds where a general solver takes hours.
    """
    try:
        from cvxopt import matrix, solvers  # type: ignore[import-untyped]
    except ModuleNotFoundError as cause:
        advice = 'MVU needs an SDP solver: pip install "shadowpose[mvu]"'
        raise ModuleNotFoundError(advice, name="cvxopt") from cause
    size = len(gains)

    def flat(vector: Any) -> np.ndarray:
        return np.asarray(vector)[:, 0]

    def symmetric(vector: Any) -> np.ndarray:
        upper = np.triu(flat(vector).reshape(size, size))  # CVXOPT keeps one triangle up to date.
        return upper + np.triu(upper, 1).T

    def constraints(x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        product = (edges.T * flat(x)) @ edges if trans == "N" else np.vecdot(edges @ symmetric(x), edges)
        flat(y)[:] = beta * flat(y) - alpha * product.ravel()

    def newton_system(scaling: dict) -> Callable[[Any, Any, Any], None]:
        root = np.asarray(scaling["rti"][0])
        scaled = edges @ root
        schur = np.square(scaled @ scaled.T)
        schur.flat[:: len(schur) + 1] *= 1 + 1e-12
        factor = cho_factor(schur.T, overwrite_a=True, check_finite=False)

        def solve(x: Any, _: Any, z: Any) -> None:
            right = root.T @ symmetric(z) @ root
            flat(x)[:] = cho_solve(factor, flat(x) - np.vecdot(scaled @ right, scaled), check_finite=False)
            flat(z)[:] = -((scaled.T * flat(x)) @ scaled + right).ravel()

        return solve

    with serial("scipy"):
        found = solvers.conelp(
            matrix(np.ones(len(edges))),
            constraints,
            matrix(-np.diag(gains).ravel()),
            {"l": 0, "q": [], "s": [size]},
            kktsolver=newton_system,
            options={"show_progress": False, "reltol": 1e-4, "feastol": 1e-4, "refinement": 0},
        )
    if found["status"] != "optimal":
        raise ValueError("The SDP solver did not converge. Try another n_neighbors.")
    return symmetric(found["z"])
