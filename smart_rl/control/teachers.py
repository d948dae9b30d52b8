"""Coded policies that drive in phase 1. They see what the learner sees, and no more."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from smart_rl.errors import UserError, unknown_name
from smart_rl.plugins import load_callable
from smart_rl.robot.geometry import Velocity, wrap
from smart_rl.tasks.measures import MEASURES
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

PEOPLE = ("teleop", "watch")
_TOP_SPEED = 0.8  # m/s
_TOP_GAIN = 2.25  # rad/s of turn for each radian off course


class Readings(dict[str, float]):
    """What a teacher is given: any measure of the present situation, by name."""

    def __init__(self, task: Task, situation: Situation) -> None:
        super().__init__()
        self.task, self.situation = task, situation

    def __missing__(self, name: str) -> float:
        measure = next((own for own in self.task.measures if own.name == name), None) or MEASURES[name]
        self[name] = float(measure.of(self.situation)[0])
        return self[name]


Teacher = Callable[[Readings], tuple[float, float]]


def make_teacher(name: str, task: Task, rng: np.random.Generator) -> Teacher | None:
    """The policy called `name`, or None if a person drives."""
    if name in PEOPLE:
        return None
    if ":" in name:
        return load_callable(name)
    if name not in ("coded", "sloppy"):
        raise UserError(unknown_name("teacher", name, [*PEOPLE, "coded", "sloppy", "package.module:name"]))
    style = task.teacher or ("route" if "route" in task.needs else "goal" if task.goal else "wander")
    if style not in STYLES:
        raise UserError(f"task {task.name}: teacher: {unknown_name('value', style, STYLES)}")
    steer, needs = STYLES[style]
    if needs and needs not in task.needs:
        raise UserError(f"task {task.name}: the teacher '{style}' needs a measure that uses the {needs}.")
    return CodedTeacher(task, steer, rng if name == "sloppy" else None)


def command_of(teacher: Teacher, name: str, readings: Readings) -> Velocity:
    try:
        return Velocity(*map(float, teacher(readings)))
    except Exception as error:  # the user's code may raise anything
        raise UserError(f"the teacher '{name}' failed: {error!r}. It must give (speed, turn).") from error


def check_coded_teacher(name: str, task: Task) -> None:
    """Raises UserError unless `name` is a teacher that can show this task unattended."""
    if name not in ("coded", "sloppy") and ":" not in name:
        raise UserError(unknown_name("teacher", name, ["coded", "sloppy", "none", "package.module:name"]))
    make_teacher(name, task, np.random.default_rng())


class CodedTeacher:
    """A plain controller. Given an `rng` it is sloppy: its aim and its speed wander."""

    def __init__(self, task: Task, steer: Steering, rng: np.random.Generator | None) -> None:
        self._task, self._steer, self._rng = task, steer, rng
        self._wander = np.zeros(2)

    def __call__(self, readings: Readings) -> Velocity:
        if self._rng is not None:
            keep = math.exp(-self._task.period / 1.5)
            self._wander = keep * self._wander + math.sqrt(1 - keep**2) * self._rng.normal(size=2)
        speed, turn = self._steer(readings, 0.45 * float(self._wander[1]))
        speed *= min(1.0, max(0.4, 0.85 + 0.15 * float(self._wander[0])))
        action = np.clip([[speed, turn]], -1, 1)[:, -self._task.action_grid.shape[1] :]
        return Velocity(*self._task.commands(readings.situation, action)[0, 0].tolist())


# From readings and an error of aim in radians, to shares of the task's top speed and turn rate.
Steering = Callable[[Readings, float], tuple[float, float]]


def _along_corridor(readings: Readings, error: float) -> tuple[float, float]:
    offset = readings["corridor_offset"]
    near_wall = math.copysign(max(abs(offset) - 0.55, 0.0), offset)
    return 1.0, 1.2 * (readings["corridor_bearing"] + 0.8 * error) - 2.5 * near_wall


def _to_goal(readings: Readings, error: float) -> tuple[float, float]:
    aim = readings["goal_bearing"] + 1.2 * error * min(1.0, readings["goal_distance"])
    return _head_for(readings, _skirt(readings, aim, 0.8))


def _along_route(readings: Readings, error: float) -> tuple[float, float]:
    room = min(1.0, readings["clearance"] / 0.5, readings["goal_distance"])
    return _head_for(readings, readings["route_bearing"] + error * room)


def _dock(readings: Readings, error: float) -> tuple[float, float]:
    """Turn, drive, turn."""
    distance, goal = readings["goal_distance"], readings.task.goal
    if goal and distance < goal.radius / 2:
        return 0.0, _head_for(readings, readings["goal_heading"])[1]
    speed, turn = _to_goal(readings, error / 2)
    return speed * min(1.0, 3 * distance), turn


def _along_wall(readings: Readings, error: float) -> tuple[float, float]:
    off = max(-0.8, min(0.8, 2.5 * (0.3 - readings["right_clearance"])))
    return _head_for(readings, _skirt(readings, readings["right_wall_bearing"] + off + error / 3, 0.4, 1))


def _chase(readings: Readings, error: float) -> tuple[float, float]:
    return _head_for(readings, _skirt(readings, readings["opponent_bearing"] + error, 0.3))


def _flee(readings: Readings, error: float) -> tuple[float, float]:
    return _head_for(readings, _skirt(readings, wrap(readings["opponent_bearing"] + math.pi + error), 1.0))


def _wander(readings: Readings, error: float) -> tuple[float, float]:
    return _head_for(readings, _skirt(readings, error, 0.8))


def _skirt(readings: Readings, aim: float, reach: float, side: float = 0) -> float:
    """`aim`, bent until it clears the nearest obstacle by an angle that widens as the obstacle nears."""
    berth = 1.9 * max(0.0, 1 - readings["clearance"] / reach) ** 0.5
    apart = wrap(aim - readings["obstacle_bearing"])
    if abs(apart) >= berth:
        return aim
    # Keep to the side already taken, unless the obstacle is nearly dead ahead.
    side = side or (apart if abs(readings["obstacle_bearing"]) < 0.2 else -readings["obstacle_bearing"])
    return wrap(readings["obstacle_bearing"] + math.copysign(berth, side))


def _head_for(readings: Readings, aim: float) -> tuple[float, float]:
    facing = max(0.0, 1 - abs(aim) / 0.9)
    room = max(0.3, 1 - readings["closeness_ahead"])
    speed, turn = readings.task.limits
    # A hand is no quicker on a fast robot, so neither are its corrections or its pace among obstacles.
    return facing * min(room, 1.0, _TOP_SPEED / speed), min(1.5, _TOP_GAIN / turn) * aim


STYLES: dict[str, tuple[Steering, str]] = {
    "corridor": (_along_corridor, "walls"),
    "goal": (_to_goal, "goal"),
    "route": (_along_route, "route"),
    "dock": (_dock, "goal"),
    "wall": (_along_wall, ""),
    "chase": (_chase, "opponent"),
    "flee": (_flee, "opponent"),
    "wander": (_wander, ""),
}
