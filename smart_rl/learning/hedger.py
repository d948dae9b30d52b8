"""HEDGER (Smart and Kaelbling): a regressor that interpolates and never extrapolates."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from scipy.spatial import cKDTree

_CHUNK = 1 << 17  # numbers in one batch of neighbourhoods: bounds memory and stays in cache
_FULL_TRUST = np.exp(-2.0)  # the kernel weight of one point two bandwidths away
_LEAST_WEIGHT = 1e-3  # every neighbour that shaped the hull also steadies the regression
_FARTHEST = 1e100  # scaled coordinates are held below this, so that their squares stay finite


class Hedger:
    """Locally weighted regression inside the neighbours' hull, a fading average outside it.

    A query lies in the elliptic hull of its neighbours when its leverage is at most the largest
    leverage of a neighbour. Outside, the answer is their Gaussian-weighted average, which is whole
    within two bandwidths of any stored point and fades to `default` farther out.

    Parameters
    ----------
    n_neighbors : stored points consulted for each query. More is smoother and slower.
    bandwidth : standard deviation of the kernel, in scaled units. Wider is smoother and trusts farther.
    scales : a positive divisor for each column; ones if None.
    angles : for each column, whether it wraps at 2 pi; none does if None.
    default : the answer far from all data.
    regress : False uses the fading average everywhere, so that no weight is negative.
    hull : False regresses everywhere, which extrapolates; for ablations.
    """

    def __init__(
        self,
        n_neighbors: int = 30,
        bandwidth: float = 0.5,
        scales: ArrayLike | None = None,
        angles: ArrayLike | None = None,
        default: float = 0.0,
        regress: bool = True,
        hull: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth
        self.scales = scales
        self.angles = angles
        self.default = default
        self.regress = regress
        self.hull = hull

    def fit(self, X: ArrayLike, y: ArrayLike) -> Hedger:
        """Store the points `X` (n, columns) and their values `y` (n,), forgetting earlier ones."""
        self.X_, self.y_ = np.array(X, dtype=float), np.array(y, dtype=float)
        self._scales, angles = self._geometry(self.X_.shape[1])
        self._periods = np.where(angles, 2 * np.pi / self._scales, 0.0)  # once scaled; 0 where none wraps
        self._tree = cKDTree(self._scaled(self.X_), boxsize=self._periods if self._periods.any() else None)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The value at each row of `X`."""
        return np.concatenate(
            [
                self.default + np.einsum("qk,qk->q", weights, self.y_[index] - self.default)
                for index, _, weights in self._answers(X)
            ]
        )

    def weights(self, X: ArrayLike) -> csr_matrix:
        """The matrix W for which predict(X) == W @ y + (1 - W.sum(1)) * default, whatever y is."""
        index, _, weights = self.explain(X)
        return weight_matrix(weights, index, len(self.y_))

    def neighbors(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Each row's neighbours, nearest first: their indices and distances in bandwidths, both (n, k)."""
        return self._nearest(self._scaled(self._points(X)))

    def explain(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `neighbors`, and also the weight of each neighbour in the answer."""
        index, distance, weights = map(np.concatenate, zip(*self._answers(X), strict=True))
        return index, distance, weights

    def _answers(self, X: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """What `explain` gives, a chunk of queries at a time."""
        points = self._points(X)
        rows = max(1, _CHUNK // (self.n_neighbors * points.shape[1]))
        for start in range(0, len(points), rows):
            queries = self._scaled(points[start : start + rows])
            index, distance = self._nearest(queries)
            exponent = -0.5 * distance**2
            kernel = np.exp(exponent)
            weights = kernel / np.maximum(kernel.sum(axis=1, keepdims=True), _FULL_TRUST)
            if self.regress:
                offsets = self._offsets(queries, index)
                inside = _in_hull(offsets) if self.hull else slice(None)
                relative = np.exp(exponent[inside] - exponent[inside, :1]) + _LEAST_WEIGHT
                weights[inside] = _regression_weights(offsets[inside], relative)
            yield index, distance, weights

    def _nearest(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = min(self.n_neighbors, len(self.y_))
        distance, index = self._tree.query(queries, count)
        return index.reshape(-1, count), distance.reshape(-1, count) / self.bandwidth

    def _offsets(self, queries: np.ndarray, index: np.ndarray) -> np.ndarray:
        """Neighbours as seen from their query, (queries, columns, k), angles the short way round."""
        offsets = np.take(self._tree.data, index, axis=0).transpose(0, 2, 1).copy()
        offsets -= queries[:, :, None]
        for column in np.flatnonzero(self._periods):
            period = self._periods[column]
            offsets[:, column] -= period * np.rint(offsets[:, column] / period)
        return offsets

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        scaled = np.clip(points / self._scales, -_FARTHEST, _FARTHEST)
        for column in np.flatnonzero(self._periods):
            period = self._periods[column]
            # Zero sits mid-box, where the tree is fastest. Twice, as a tiny negative rounds up to the period.
            scaled[:, column] = (scaled[:, column] + period / 2) % period % period
        return scaled

    def _points(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(X, dtype=float)

    def _geometry(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """Each column's divisor, and whether it wraps."""
        scales = np.ones(columns) if self.scales is None else np.array(self.scales, dtype=float)
        return scales, np.zeros(columns, bool) if self.angles is None else np.array(self.angles)


def weight_matrix(weights: np.ndarray, index: np.ndarray, points: int) -> csr_matrix:
    """Weights (n, k) on the neighbours `index` (n, k), as a matrix over all `points`."""
    starts = np.arange(0, index.size + 1, index.shape[1])
    return csr_matrix((weights.ravel(), index.ravel(), starts), shape=(len(index), points))


def _in_hull(offsets: np.ndarray) -> np.ndarray:
    """Whether each query, at the origin of its `offsets`, has no more leverage than some neighbour."""
    centre = offsets.mean(axis=2, keepdims=True)
    centred = offsets - centre
    inverse = np.linalg.inv(_steadied(centred @ centred.transpose(0, 2, 1)))
    largest = np.einsum("qck,qck->qk", inverse @ centred, centred).max(axis=1)
    return np.einsum("qck,qck->q", inverse @ centre, centre) <= largest * (1 + 1e-9)


def _regression_weights(offsets: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """What each neighbour's value counts for in a weighted least-squares plane, read at the origin."""
    share = kernel / kernel.sum(axis=1, keepdims=True)
    centre = offsets @ share[:, :, None]
    centred = offsets - centre
    scatter = (centred * share[:, None, :]) @ centred.transpose(0, 2, 1)
    lever = np.linalg.solve(_steadied(scatter), centre)
    return share * (1 - (lever.transpose(0, 2, 1) @ centred)[:, 0])


def _steadied(scatter: np.ndarray) -> np.ndarray:
    """Scatter matrices with just enough ridge that duplicate or collinear neighbours can be inverted."""
    ridge = 1e-11 * np.einsum("qcc->q", scatter) + 1e-18
    return scatter + ridge[:, None, None] * np.eye(scatter.shape[1])
