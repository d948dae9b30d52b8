"""Keeping a robot from getting wedged when it is box-shaped, and blind behind so that it may not reverse.

Values know too little of the shape for this, and one held arc is too plain a move.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from smart_rl.robot.body import MARGIN, TICK, Response, ramp, roll
from smart_rl.robot.geometry import Array, Velocity
from smart_rl.tasks.measures import MEASURES
from smart_rl.tasks.scene import NEARBY, Situation

_COMMITTED = 0.2  # s for which a command is followed before the robot can think again
_SIDE = 24  # headings tried to each side
_TURNS, _RUNS = np.meshgrid(
    np.linspace(-math.pi, math.pi, 2 * _SIDE + 1), np.linspace(0, 0.8, 17), indexing="ij"
)
_TIGHTEST = MARGIN + 0.005  # m of clearance in a way out
_AMPLE = MARGIN + 0.05  # m of room to turn in
_DITHERING = 1.5  # s in one spot
_SQUEEZE_COST = 10.0  # m of route for each metre by which room is less than ample
_ALIGNED = 0.55  # rad from the route's way
_ONWARD = 0.3  # m along the route that show a narrow place to be no dead end
_TURN_COST = 0.15  # m of route for a radian
_GENTLE = (0.4, 1.2)  # m/s, rad/s
_URGENCY = (2.0, 2.5)  # 1/s; the command for each metre and radian still to go


def can_wedge(at: Situation) -> bool:
    return not (at.robot.footprint.is_round or at.scene.sees_behind)


def nosed_in(at: Situation, margin: float) -> Array:
    """Whether an obstacle ahead leaves the corners no room to turn."""
    footprint, (clearance, bearing) = at.robot.footprint, at.nearest
    in_front = np.abs(bearing) < np.arctan2(footprint.half_width + margin, footprint.front)
    return in_front & (clearance < footprint.reach - footprint.front + margin)


def rash(at: Situation, response: Response, last: Velocity, commands: Array, margin: float) -> Array:
    """Whether braking just after each of `commands` (k, 2) would strand the robot.

    An arc may be clear while the stop from it is not. The safety stop then brakes, straight into a corner.
    """
    robot, ticks = at.robot, round((_COMMITTED + response.delay) / TICK)
    committed = ramp(robot, np.array(last), commands, np.arange(1, ticks + 1) * TICK - response.delay)
    seconds = committed[:, -1, 0].max() / robot.acceleration + 3 * response.lag
    braking = ramp(robot, committed[:, -1], np.zeros(2), np.arange(TICK, seconds, TICK))
    paths, _ = roll(response, at.poses, at.velocities, np.concatenate([committed, braking], axis=1))
    ends = _standing(at, paths[:, -1])
    return nosed_in(ends, margin) | (ends.nearest[0] < at.least_clearance(margin))


def way_out(at: Situation, planned: Velocity, limits: Array) -> Velocity:
    """For a robot that is getting nowhere: `planned` if that drives on, or has room and does not dither.

    Otherwise the best turn on the spot and straight run that ends with room to turn, or along the route.
    """
    route = at.scene.route
    if not route or MEASURES["goal_distance"].of(at)[0] < NEARBY:
        return planned
    drives_on = planned.speed > 0 and at.scene.stalled < 0.5 and _is_aligned(at)[0]
    if drives_on or (_room(at)[0] > _AMPLE and at.scene.stalled < _DITHERING):
        return planned
    (x, y, _), yaws = at.poses[0], at.poses[0, 2] + _TURNS
    ends = _standing(at, np.dstack([x + _RUNS * np.cos(yaws), y + _RUNS * np.sin(yaws), yaws]).reshape(-1, 3))
    clear = (ends.nearest[0] >= at.least_clearance(_TIGHTEST)).reshape(yaws.shape)
    for outward in (clear[_SIDE:, 0], clear[_SIDE::-1, 0]):
        np.logical_and.accumulate(outward, out=outward)
    reached = np.logical_and.accumulate(clear, axis=1).ravel()
    room = np.where(_is_aligned(ends) & (_RUNS.ravel() > _ONWARD), _AMPLE, _room(ends))
    usable = reached & (room > _TIGHTEST)
    if not usable.any():
        return planned
    costs = route.length(ends.poses[:, :2]) + _TURN_COST * np.abs(_TURNS.ravel())
    costs += _SQUEEZE_COST * np.maximum(_AMPLE - room, 0)
    best = np.where(usable, costs, np.inf).argmin()
    to_go = (0.0, _TURNS.flat[best]) if _TURNS.flat[best] else (_RUNS.flat[best], 0.0)
    most = np.minimum(_GENTLE, limits)
    return Velocity(*np.clip(np.multiply(_URGENCY, to_go), -most, most).tolist())


def _standing(at: Situation, poses: Array) -> Situation:
    return replace(at, poses=poses, velocities=np.zeros((len(poses), 2)))


def _room(at: Situation) -> Array:
    """The clearance of the circle that the corners sweep in a turn on the spot."""
    return at.scene.tree.query(at.poses[:, :2])[0] - at.robot.footprint.reach


def _is_aligned(at: Situation) -> Array:
    return np.abs(MEASURES["route_bearing"].of(at)) < _ALIGNED
