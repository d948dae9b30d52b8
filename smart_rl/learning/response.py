"""Fitting the body's gain, lag and delay to recent driving."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from smart_rl.robot.body import TICK, Response
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import Columns, Driver, Episode
from smart_rl.robot.geometry import Array, Velocity, seen_from, wrap

RECENT = 150  # steps; few, so that a body that changes is soon believed
_LAGS = (0.05, 0.1, 0.15, 0.25, 0.4)
_DELAYS = (0, 1, 2, 3, 4, 6)  # ticks
_PRIOR = 0.3  # the ideal body counts for this many steps at full command
# A robot that was held, lifted or driven by something else must not teach that commands do nothing.
_GAINS = np.array([[[0.5, -0.3], [-0.8, 0.4]], [[1.5, 0.3], [0.8, 1.5]]])
_PLAINLY = 2.0  # times the error of the best timing


def fit_response(robot: Robot, episodes: Sequence[Episode]) -> Response:
    fits = _fits(robot, (episode.columns for episode in reversed(episodes)))
    return min(fits, key=fits.__getitem__, default=Response())


def retimed(response: Response, robot: Robot, driven: Columns) -> Response:
    """`response`, with the lag and delay of the base in `driven` if those are plainly others.

    A skill may have been taught on another base. One that expects a slower answer cuts corners.
    """
    fits = _fits(robot, [driven])
    if not fits:
        return response
    best = min(fits, key=fits.__getitem__)
    errors = (error for fit, error in fits.items() if (fit.lag, fit.delay) == (response.lag, response.delay))
    differs = abs(best.lag + best.delay - response.lag - response.delay) > 1.5 * TICK
    if differs and next(errors, np.inf) > _PLAINLY * fits[best]:
        return replace(response, lag=best.lag, delay=best.delay)
    return response


def _fits(robot: Robot, newest_first: Iterable[Columns]) -> dict[Response, float]:
    """For each lag and delay, the response with the best gain, and its error. Empty after little driving."""
    drives, spans, moves, ticks = [], [], [], 0
    for columns in newest_first:
        drive, span, move = _evidence(robot, columns)
        drives.append(drive)
        spans.append(span + ticks)
        moves.append(move)
        ticks += len(drive)
        if sum(map(len, moves)) >= RECENT:
            break
    if sum(map(len, moves)) < 10:
        return {}
    limits = np.array([robot.max_speed, robot.max_turn_rate])
    drive, span, moved = np.vstack(drives) / limits, np.vstack(spans), np.vstack(moves) / limits
    fits = {}
    for lag, delay in product(_LAGS, _DELAYS):
        keep = np.exp(-TICK / lag)
        # The mean of each tick's first and last velocity, as `roll` has it.
        impulse = np.convolve([0.0] * delay + [(1 - keep) / 2] * 2, keep ** np.arange(round(8 * lag / TICK)))
        followed = np.column_stack([np.convolve(column, impulse)[: len(drive)] for column in drive.T])
        total = np.vstack([np.zeros(2), np.cumsum(followed, axis=0)])
        expected = (total[span[:, 1]] - total[span[:, 0]]) / (span[:, 1:] - span[:, :1])
        prior = _PRIOR * np.eye(2)
        gain = np.linalg.solve(expected.T @ expected + prior, expected.T @ moved + prior).T
        error = float(np.abs(expected @ gain.T - moved).sum())
        (a, b), (c, d) = (gain.clip(*_GAINS) * limits[:, None] / limits).tolist()
        fits[Response(((a, b), (c, d)), lag, delay * TICK)] = error
    return fits


def _evidence(robot: Robot, columns: Columns) -> tuple[Array, Array, Array]:
    """The drive at each tick, each usable step's span of ticks, and the mean velocity over that span."""
    informative = (columns.driver != Driver.NOBODY) & columns.applied.any(axis=1)
    rows = np.flatnonzero(informative[:-1])[-RECENT:]
    first, end = (rows[0], rows[-1] + 1) if len(rows) else (0, 0)
    seconds, poses = np.diff(columns.time[first : end + 1]), columns.pose[first : end + 1]
    counts = np.clip(np.rint(seconds / TICK).astype(int), 1, 40)
    drive = Velocity(*columns.velocity[first])
    drives = [drive] * 20  # the filter settles on the speed at which the episode began
    for command in np.repeat(columns.applied[first:end], counts, axis=0).tolist():
        drive = robot.accelerate(drive, Velocity(*command), TICK)
        drives.append(drive)
    ends = np.cumsum(counts) + 20
    turned = wrap(np.diff(poses[:, 2]))
    ahead, _ = seen_from(poses[:-1] + np.outer(turned / 2, (0, 0, 1)), poses[1:, :2])
    usable = informative[first:end] & (seconds > TICK / 2) & (counts < 40)
    moves = np.column_stack([ahead, turned])[usable] / seconds[usable, None]
    return np.array(drives), np.column_stack([ends - counts, ends])[usable], moves
