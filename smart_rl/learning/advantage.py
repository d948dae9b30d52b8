"""What the real steps near a state say of the actions there: which way is uphill, and which one to take."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from smart_rl.learning.hedger import weight_matrix
from smart_rl.robot.geometry import Array

REACH = 2.0  # the best action lies at most this many deviations from the mean of those tried
EAGERNESS = 1.5  # a step's vote is exp(this * its advantage in deviations)
LOUDEST = 2.0  # the cap on that exponent, so that one lucky step does not decide
ALIKE = 0.5  # actions this near, as shares of the limits, back each other in a vote
LEAST_VARIANCE = 0.025  # of the actions tried, so that few of them give no steep slope


@dataclass(frozen=True)
class Neighbours:
    """The k stored steps nearest to each of n states."""

    rows: Array  # (n, k), of the steps
    shares: Array  # (n, k), which sum to 1 for each state
    actions: Array  # (n, k, 1 or 2)
    steps: int

    @classmethod
    def of(cls, index: Array, distance: Array, actions: Array, steps: int = 0) -> Neighbours:
        """From HEDGER's neighbours. Stored points beyond the first `steps` are their mirror images."""
        kernel = np.exp(-0.5 * (distance**2 - distance[:, :1] ** 2)) + 1e-3
        steps = steps or len(actions)
        return cls(index % steps, _shares(kernel), actions[index], steps)

    def favouring(self, values: Array) -> Neighbours:
        """With little say for doomed steps: where every action failed, none of them is worth copying."""
        near = values[self.rows]
        standing = np.maximum(near, 0) / np.abs(near).max(axis=1, keepdims=True, initial=1e-300)
        return replace(self, shares=_shares(self.shares * (standing + 3e-3)))

    def uphill(self, advantages: Array) -> tuple[Array, Array]:
        """The slope of advantage on action, and the best action within reach; both (n, 1 or 2).

        That action may lie beyond all that were tried, as practice needs.
        """
        mean, variance, average, covary = self._moments
        covariance = np.column_stack([matrix @ advantages for matrix in covary])
        squares = average @ advantages**2
        # Where all are alike, the difference is only rounding, and must not be divided by.
        spread = _deviation(np.maximum(squares - (average @ advantages) ** 2, 1e-12 * squares))
        return covariance / variance, mean + REACH * covariance / spread[:, None]

    def vote(self, advantages: Array, candidates: Array) -> tuple[Array, Array]:
        """At one state: the action that good steps agree on most, and the support of each of `candidates`.

        An average will not do. Where some steps passed an obstacle on the left and some on the right, it
        would drive straight at it.
        """
        votes = self.shares * np.exp(np.minimum(EAGERNESS * self._scores(advantages), LOUDEST))
        actions = self.actions.clip(-1, 1)
        backing = votes * np.exp(-0.5 * ((candidates[:, None] - actions) ** 2).sum(axis=2) / ALIKE**2)
        support = backing.sum(axis=1)
        return _mean(_shares(backing[None, support.argmax()]), actions), support

    def _scores(self, advantages: Array) -> Array:
        """Each neighbour's advantage over the others, in standard deviations."""
        centred = advantages[self.rows] - (self.shares * advantages[self.rows]).sum(axis=1, keepdims=True)
        return centred / _deviation((self.shares * centred**2).sum(axis=1, keepdims=True))

    @cached_property
    def _moments(self) -> tuple[Array, Array, csr_matrix, list[csr_matrix]]:
        """The actions' mean and variance, and matrices for any number's mean and covariance with them."""
        mean = _mean(self.shares, self.actions)
        offsets = self.actions - mean[:, None]
        levers = np.moveaxis(self.shares[:, :, None] * offsets, 2, 0)
        average, *covary = (weight_matrix(part, self.rows, self.steps) for part in (self.shares, *levers))
        return mean, _mean(self.shares, offsets**2) + LEAST_VARIANCE, average, covary


def _mean(shares: Array, actions: Array) -> Array:
    return np.einsum("nk,nka->na", shares, actions)


def _shares(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)


def _deviation(variance: Array) -> Array:
    return np.sqrt(np.maximum(variance, 1e-300))
