"""HEDGER as a scikit-learn regressor. It stands apart because importing scikit-learn takes half a second."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_X_y

from smart_rl.learning import hedger


class Hedger(RegressorMixin, BaseEstimator, hedger.Hedger):
    __doc__ = hedger.Hedger.__doc__

    def fit(self, X: ArrayLike, y: ArrayLike) -> Hedger:
        """Store the points `X` (n, columns) and their values `y` (n,), forgetting earlier ones."""
        points, values = check_X_y(X, y, dtype=np.float64, y_numeric=True)
        self._check_parameters(points.shape[1])
        self.n_features_in_ = points.shape[1]
        super().fit(points, values)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Hedger:
        """Store more points. The tree is rebuilt, so add them in batches."""
        if not hasattr(self, "X_"):
            return self.fit(X, y)
        points, values = check_X_y(X, y, dtype=np.float64, y_numeric=True)
        return self.fit(np.vstack([self.X_, self._points(points)]), np.concatenate([self.y_, values]))

    def _points(self, X: Any) -> np.ndarray:
        if not hasattr(self, "X_"):
            raise NotFittedError("This Hedger holds no points yet; call fit first.")
        # check_array costs more than a small query does, so clean arrays go round it.
        clean = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
        points = X if clean and np.isfinite(X).all() else check_array(X, dtype=np.float64)
        if points.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {points.shape[1]} features, but Hedger is expecting "
                f"{self.n_features_in_} features as input."
            )
        return points

    def _check_parameters(self, columns: int) -> None:
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise ValueError(f"n_neighbors must be a whole number from 1 up, not {self.n_neighbors!r}.")
        if not isinstance(self.bandwidth, Real) or not 0 < self.bandwidth < np.inf:
            raise ValueError(f"bandwidth must be a positive number, not {self.bandwidth!r}.")
        if not isinstance(self.default, Real) or not np.isfinite(self.default):
            raise ValueError(f"default must be a finite number, not {self.default!r}.")
        scales, angles = self._geometry(columns)
        if scales.shape != (columns,) or not np.all(np.isfinite(scales) & (scales > 0)):
            raise ValueError(f"scales must be {columns} positive numbers, one a column, not {self.scales!r}.")
        if angles.shape != (columns,) or angles.dtype != bool:
            raise ValueError(f"angles must be {columns} booleans, one a column, not {self.angles!r}.")
