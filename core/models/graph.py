"""Neighbourhood graphs, and their Laplacian eigenmaps."""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.neighbors import kneighbors_graph

_MOST_NEIGHBOURS = 64  # More would no longer follow a manifold.
_DENSE_UP_TO = 1000


def neighbour_distances(points: np.ndarray, n_neighbors: int | None, fewest: int) -> sparse.csr_matrix:
    """(N, N): in each row, the distances to the nearest other points. The graph must be connected.

    Without n_neighbors, their number starts at `fewest` and grows until it is.
    """
    count = n_neighbors or fewest
    while True:
        graph = kneighbors_graph(points, min(count, len(points) - 1), mode="distance")
        pieces, _ = connected_components(graph, directed=False)
        if pieces == 1:
            return graph
        if n_neighbors or count == _MOST_NEIGHBOURS:
            raise ValueError(
                f"The graph of {count} nearest neighbours is disconnected: it falls into {pieces} pieces. "
                "Raise n_neighbors, or fit each piece alone."
            )
        count = min(count + (count + 1) // 2, _MOST_NEIGHBOURS)


def leading_eigenvectors(matrix: np.ndarray | sparse.csr_matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric matrix, in falling order, and their vectors as columns."""
    n = matrix.shape[0]
    count = min(count, n)
    if n <= max(_DENSE_UP_TO, 8 * count):
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        # Asked for a subset, LAPACK may return too few vectors where eigenvalues repeat.
        values, vectors = eigh(dense, driver="evd")
    else:
        values, vectors = eigsh(
            matrix, count, which="LA", v0=np.random.default_rng(0).normal(size=n), tol=1e-8
        )
    values, vectors = values[: -count - 1 : -1], vectors[:, : -count - 1 : -1]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])


def laplacian_eigenmap(points: np.ndarray, count: int, n_neighbors: int | None) -> np.ndarray:
    """The orthonormal eigenvectors (N, count) of Eq. 5.5, smoothest first and without the trivial one."""
    weights = neighbour_distances(points, n_neighbors, fewest=10)
    # A heat kernel as wide as each point's own neighbourhood, so that no outlier is cut off.
    distances = weights.data.reshape(len(points), -1)
    weights.data = np.exp(-((distances / (distances.max(axis=1, keepdims=True) + 1e-300)) ** 2)).ravel()
    weights += weights.T
    scale = sparse.diags(np.asarray(weights.sum(axis=1)).ravel() ** -0.5)
    return leading_eigenvectors(scale @ weights @ scale, count + 1)[1][:, 1:]
