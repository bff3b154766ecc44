"""The slides' spectral steps: kernel PCA, CCA in the principal subspaces, and the private directions."""

from dataclasses import dataclass

import numpy as np

from core.models.graph import leading_eigenvectors
from core.models.kernels import RBF, radius
from core.models.mvu import unfold

_MOST_COMPONENTS = 100
_DOMINANT = 0.95  # The share of the variance in a principal subspace.
_SAMPLES_PER_COMPONENT = 10  # With fewer, unrelated data correlate by chance.


@dataclass(frozen=True, eq=False)
class Principal:
    """One view's kernel PCA: scores (N, R), the largest first, and the variance of all components."""

    scores: np.ndarray
    total: float

    @classmethod
    def of_gram(cls, gram: np.ndarray) -> "Principal":
        centred = gram - gram.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        values, vectors = leading_eigenvectors(centred, _MOST_COMPONENTS)
        kept = values > 1e-9 * values[0]
        return cls(vectors[:, kept] * np.sqrt(values[kept]), float(np.trace(centred)) / len(gram))

    @classmethod
    def of_points(cls, points: np.ndarray, kernel: str, width: float) -> "Principal":
        if kernel == "rbf":
            return cls.of_gram(RBF(lengthscale=width * radius(points))(points, points))
        centred = points - points.mean(axis=0)
        return cls.of_gram(unfold(points) if kernel == "mvu" else centred @ centred.T)

    def dominant(self, count: int | None, fewest: int) -> np.ndarray:
        """The leading `count` scores; by default those that hold most of the variance."""
        enough = np.searchsorted(self.scores.var(axis=0).cumsum(), _DOMINANT * self.total) + 1
        return self.scores[
            :, : count or max(min(int(enough), len(self.scores) // _SAMPLES_PER_COMPONENT), fewest)
        ]

    def split(self, canonical: np.ndarray, n_private: float) -> tuple[np.ndarray, np.ndarray]:
        """NCCA: the scores along the directions of most variance that are orthogonal to the canonical ones.

        n_private is their number, or below one the share of the variance to reach. Also returns the shares
        that the shared and the private directions hold.
        """
        padded = np.pad(canonical, [(0, self.scores.shape[1] - len(canonical)), (0, 0)])
        inside, outside = np.hsplit(np.linalg.qr(padded, mode="complete")[0], [canonical.shape[1]])
        shared, rest = (self.scores @ inside).var(axis=0).sum() / self.total, self.scores @ outside
        if rest.shape[1]:
            rest = rest @ leading_eigenvectors(rest.T @ rest, rest.shape[1])[1]
        reached = shared + np.append(0, rest.var(axis=0).cumsum()) / self.total
        private = rest[:, : np.searchsorted(reached, n_private) if 0 < n_private < 1 else int(n_private)]
        return private, np.array([shared, private.var(axis=0).sum() / self.total])


def canonical_directions(left: np.ndarray, right: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """CCA of uncorrelated, centred columns: directions for each side with unit-variance scores, and their
    correlations."""
    if count > (most := min(left.shape[1], right.shape[1])):
        raise ValueError(
            f"Cannot find {count} shared components: the principal subspaces allow {most}. "
            "Ask for fewer, or raise n_principal."
        )
    left_sd, right_sd = left.std(axis=0), right.std(axis=0)
    u, correlations, vt = np.linalg.svd((left / left_sd).T @ (right / right_sd) / len(left))
    return u[:, :count] / left_sd[:, None], vt[:count].T / right_sd[:, None], correlations[:count]
