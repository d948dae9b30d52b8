"""What would happen if an action were held: the body moved through a scene, and judged by the task."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from smart_rl.learning.preferences import Preferences
from smart_rl.learning.wedging import can_wedge, nosed_in
from smart_rl.robot.body import MARGIN, TICK, Response, ramp, roll
from smart_rl.robot.geometry import Array
from smart_rl.tasks.scene import SPOT, Situation
from smart_rl.tasks.task import USUAL_SPEED, Task

_NEAR_MISS = 0.05  # m beyond what counts as a collision
_INCHING = 0.4  # s for which a wedged robot imagines an action; a whole hold would not fit
_STRIDE = 0.12  # m between the poses that are checked along a path


@dataclass(frozen=True)
class Prospects:
    """For n poses and k actions, each worth `returns` + `felt` + `discounts` * V(`states`)."""

    commands: Array  # (n, k, 2)
    states: Array  # (n, k, features), where the hold ends
    returns: Array  # (n, k)
    felt: Array  # (n, k), the part of the return that presses and takeovers add
    discounts: Array  # (n, k); 0 where the episode would end
    fatal: Array  # (n, k)
    arrives: Array  # (n, k)
    clearance: Array  # (n, k), the least along the way
    stays: Array  # (n, k), whether the hold ends in the spot where it began


@dataclass(frozen=True)
class Model:
    """All that has been learned of how things go, as against what they are worth."""

    task: Task
    response: Response
    preferences: Preferences | None
    spare: float = 0.025  # m beyond the safety stop's margin, so that noise does not set the stop off

    def for_escape(self, backward: bool) -> Model:
        """For a robot that is wedged: anything that the safety stop would allow, in short moves."""
        actions = replace(self.task.actions, hold=min(self.task.actions.hold, _INCHING))
        if backward:
            actions = replace(actions, speeds=(-0.5, -0.3))
        return Model(replace(self.task, actions=actions), Response(), self.preferences, spare=0.005)


def imagine(model: Model, at: Situation, last: Array) -> Prospects:
    """Hold each of the task's actions from each pose of `at`, where `last` (n, 2) was being commanded."""
    task, response, robot = model.task, model.response, model.task.robot
    # A robot that cannot brake must see as far ahead in metres, however slow it is.
    stretch = max(1.0, USUAL_SPEED / robot.max_speed) if task.fixed_speed else 1.0
    stride = max(2, min(round(stretch * task.period / TICK), int(_STRIDE / (task.limits[0] * TICK))))
    checks = max(2, round(stretch * task.actions.hold / TICK / stride))
    times = np.arange(1, checks * stride + 1) * TICK
    commands = task.commands(at, task.action_grid)
    drive = ramp(robot, last[:, None], commands, times - response.delay)
    poses, velocities = roll(response, at.poses[:, None], at.velocities[:, None], drive)
    poses, velocities = poses[:, :, stride - 1 :: stride], velocities[:, :, stride - 1 :: stride]
    shape = poses.shape[:3]
    ahead = np.resize(times[stride - 1 :: stride], np.prod(shape))
    along = Situation(robot, at.scene, poses.reshape(-1, 3), velocities.reshape(-1, 2), ahead)
    earlier = _one_earlier(at.poses, poses), _one_earlier(at.velocities, velocities)
    before = Situation(robot, at.scene, *earlier, ahead - stride * TICK)

    clearance = along.nearest[0].reshape(shape)
    hit = clearance < at.least_clearance(MARGIN + model.spare)[:, None, None]
    failed = task.failed(along).reshape(shape) & ~hit
    arrived = task.succeeded(along).reshape(shape) & ~hit & ~failed
    if not (task.goal and task.goal.stop):
        arrived &= ~hit.any(axis=2, keepdims=True)  # the robot crosses the finish at speed
    ended = hit | failed | arrived
    live = np.cumsum(ended, axis=2) == ended
    rewards = task.earned(before, along, stride * TICK).reshape(shape) * ~hit
    rewards += hit * task.rewards.collision + failed * task.rewards.failure + arrived * task.rewards.success
    felt = np.zeros(shape)
    if model.preferences:
        felt = model.preferences.felt(task, along).reshape(shape) * (stride * TICK / task.period)
    discount = task.discount ** (stride * TICK / task.period)
    # A robot that cannot brake has no second chance, so a near miss costs it a little.
    spare = clearance[:, :, 1:].min(axis=2) - MARGIN - model.spare
    risk = np.clip(1 - spare / _NEAR_MISS, 0, 1) * task.fixed_speed
    last_poses = along.take(slice(checks - 1, None, checks))
    goes_on = ~ended.any(axis=2)
    if can_wedge(at):
        goes_on &= ~nosed_in(last_poses, MARGIN + model.spare).reshape(shape[:2])
    return Prospects(
        commands=commands,
        states=task.state(last_poses).reshape(*shape[:2], -1),
        returns=(rewards * live) @ discount ** np.arange(checks),
        felt=(felt * live) @ discount ** np.arange(checks),
        discounts=discount**checks * task.discount ** (2 * risk) * goes_on,
        fatal=(hit & live).any(axis=2),
        arrives=(arrived & live).any(axis=2),
        clearance=clearance.min(axis=2),
        stays=np.linalg.norm(poses[:, :, -1, :2] - at.poses[:, None, :2], axis=2) < SPOT / 2,
    )


def _one_earlier(first: Array, path: Array) -> Array:
    start = np.broadcast_to(first[:, None, None], (*path.shape[:2], 1, path.shape[3]))
    return np.concatenate([start, path[:, :, :-1]], axis=2).reshape(-1, path.shape[3])
