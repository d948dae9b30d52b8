"""A task, bound to a robot: its features, actions, rewards and endings, for batches of poses."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from smart_rl.errors import UserError
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT, OPPONENT_TOPIC, Aim
from smart_rl.robot.geometry import Array, Pose, seen_from
from smart_rl.tasks.measures import MEASURES, Measure
from smart_rl.tasks.route import Aversion
from smart_rl.tasks.scene import NO_POINTS, Situation, Tracker

USUAL_SPEED = 0.5  # m/s; the time limits in task files are for a robot this fast
_SHARPEST = 3.0  # rad/m at top speed, so that fixed-speed paths have one shape on every robot
_REACTION = 0.2  # s from a command to the body's answer, roughly
_PATIENCE = 5.0  # s in one spot, after which anywhere within the goal's radius will do
_DRIFT = 0.15  # m by which a robot that must stop at its goal aims inside the radius


@dataclass(frozen=True)
class Bound:
    measure: Measure
    low: float = -math.inf
    high: float = math.inf


def holds(bounds: tuple[Bound, ...], at: Situation) -> Array:
    result = np.ones(len(at.poses), dtype=bool)
    for bound in bounds:
        values = bound.measure.of(at)
        result &= (values >= bound.low) & (values <= bound.high)
    return result


@dataclass(frozen=True)
class Term:
    """Pays `reward`, `when` true, for each unit that `progress` falls, or else each second (times `per`)."""

    reward: float
    when: tuple[Bound, ...] = ()
    per: Measure | None = None
    progress: Measure | None = None

    def paid(self, before: Situation, after: Situation, seconds: float) -> Array:
        if self.progress:
            amount = self.progress.of(before) - self.progress.of(after)
            if "route" in self.progress.needs:
                # Tight places count longer in a route, but squeezing through them must not pay more.
                moved = np.hypot(*(after.poses[:, :2] - before.poses[:, :2]).T)
                amount = np.clip(amount, -2 * moved, moved)
        else:
            amount = seconds * (self.per.of(after) if self.per else np.ones(1))
        return self.reward * amount * holds(self.when, after)


@dataclass(frozen=True)
class Rewards:
    success: float
    collision: float
    failure: float
    button: float  # for one press
    takeover: float
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Goal:
    default: Pose | None  # from the start; None if every episode must be given one
    radius: float
    stop: bool  # whether the robot must come to rest there


@dataclass(frozen=True)
class Actions:
    """Shares of the robot's limits. With one speed, only the turn rate is learned."""

    speeds: tuple[float, ...]
    turns: tuple[float, ...]
    slow_by: Measure | None = None  # a fixed speed falls to a fifth as this goes from 0 to +-1
    hold: float = 1.0  # s for which `lookahead` imagines an action


@dataclass(frozen=True)
class Task:
    name: str
    robot: Robot
    learner: str
    features: tuple[Measure, ...]  # each with this task's scale
    actions: Actions
    rewards: Rewards
    start: tuple[Bound, ...]  # what must hold before an episode may begin
    success: tuple[Bound, ...]
    failure: tuple[Bound, ...]
    goal: Goal | None
    length: float
    time_limit: float
    survive: bool  # lasting until the time limit is the success
    period: float  # s between decisions
    discount: float  # for one decision
    symmetric: bool  # whether the mirror image of any experience is as true
    world: str
    teacher: str
    text: bytes = field(compare=False, repr=False)  # the file, which a skill stores
    limit_stretches: bool = True
    aversion: Aversion | None = field(default=None, compare=False, repr=False)  # learned; it bends the route

    @cached_property
    def bounds(self) -> tuple[Bound, ...]:
        when = (bound for term in self.rewards.terms for bound in term.when)
        return (*self.start, *self.success, *self.failure, *when)

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        terms = self.rewards.terms
        named = [self.actions.slow_by, *(term.per for term in terms), *(term.progress for term in terms)]
        return (*self.features, *(bound.measure for bound in self.bounds), *filter(None, named))

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(need for measure in self.measures for need in measure.needs)

    @cached_property
    def scales(self) -> Array:
        return np.array([feature.scale for feature in self.features])

    @cached_property
    def angles(self) -> Array:
        return np.array([feature.is_angle for feature in self.features])

    @cached_property
    def mirror(self) -> Array:
        """Each feature's factor when left and right are swapped."""
        return np.array([feature.mirror for feature in self.features])

    @property
    def fixed_speed(self) -> bool:
        return len(self.actions.speeds) == 1

    @cached_property
    def limits(self) -> Array:
        """The greatest speed and turn rate that this task asks of this robot."""
        top, turn = self.robot.max_speed, self.robot.max_turn_rate
        if self.fixed_speed:
            turn = min(turn, _SHARPEST * top)
        return np.abs([top * max(self.actions.speeds, key=abs), turn * max(self.actions.turns, key=abs)])

    @cached_property
    def action_grid(self) -> Array:
        """The actions to choose from, as shares of `limits`: (k, 1) of turn, or (k, 2) of speed and turn."""
        speeds, turns = (np.array(x) / np.abs(x).max() for x in (self.actions.speeds, self.actions.turns))
        grid = np.array([(speed, turn) for speed in speeds for turn in turns])
        if self.fixed_speed:
            return grid[:, 1:]
        # Standing still is offered only where it can pay; elsewhere it is just a way to get stuck.
        return grid if MEASURES["motion"].name in [m.name for m in self.measures] else grid[grid.any(axis=1)]

    @cached_property
    def signals(self) -> tuple[str, ...]:
        """The numbers that must come from topics, each as TOPIC or TOPIC.FIELD."""
        return tuple(sorted(need.removeprefix("topic:") for need in self.needs if need.startswith("topic:")))

    def missing_signal(self, arrived: Mapping[str, float]) -> str:
        if "opponent" in self.needs and not math.isfinite(sum(arrived.get(n, math.nan) for n in OPPONENT)):
            return OPPONENT_TOPIC
        return next((name for name in self.signals if not math.isfinite(arrived.get(name, math.nan))), "")

    def capped(self, speed: float) -> Task:
        """The task for the same robot, slowed so that no action is faster than `speed`."""
        top = self.robot.max_speed * min(1.0, speed / float(self.limits[0]))
        return replace(self, robot=replace(self.robot, max_speed=top))

    def ending_at(self, goal_radius: float | None, time_limit: float | None) -> Task:
        """The task with these in place of its own. None keeps its own."""
        task = self
        if goal_radius is not None:
            if not self.goal:
                raise UserError(f"{self.name} takes no goal. Leave out the goal radius.")
            task = replace(task, goal=replace(self.goal, radius=goal_radius))
        return task if time_limit is None else replace(task, time_limit=time_limit, limit_stretches=False)

    def default_aim(self) -> Aim:
        return Aim(self.goal.default if self.goal else None, self.length)

    def completed(self, aim: Aim) -> Aim:
        """An episode's aim, with this task's default for whatever it lacks."""
        default = self.default_aim()
        return Aim(aim.goal or default.goal, aim.length or default.length)

    def tracker(self, aim: Aim, hazards: Array = NO_POINTS) -> Tracker:
        return Tracker(self.robot, self.needs, aim, hazards, self.aversion)

    def seconds_allowed(self, aim: Aim) -> float:
        """The time limit, stretched for a slow robot and for a trip longer than the task's usual one."""
        if self.survive or not self.limit_stretches:
            return self.time_limit
        trip = aim.length / self.length if self.length else math.hypot(*aim.goal[:2]) / 6 if aim.goal else 1
        return self.time_limit * max(1, trip) * max(1, USUAL_SPEED / self.robot.max_speed)

    def state(self, at: Situation) -> Array:
        """The features (n, d), unscaled."""
        return np.column_stack([feature.of(at) for feature in self.features])

    def commands(self, at: Situation, actions: Array) -> Array:
        """(n, k, 2) in m/s and rad/s: each of `actions` (k, 1 or 2) at each of the n poses."""
        commands = np.empty((len(at.poses), len(actions), 2))
        commands[..., 1] = actions[:, -1] * self.limits[1]
        commands[..., 0] = self.limits[0] if self.fixed_speed else actions[:, 0] * self.limits[0]
        if self.actions.slow_by:
            commands[..., 0] *= 1 - 0.8 * np.minimum(np.abs(self.actions.slow_by.of(at)), 1)[:, None]
        if self.goal and self.goal.stop and at.scene.aim.goal:
            # No faster than would let it come to rest on the goal.
            braking, distance = self.robot.acceleration, MEASURES["goal_distance"].of(at)
            spent = braking * (_REACTION + self.period)
            most = np.sqrt(spent**2 + 2 * braking * (distance + self.goal.radius / 2)) - spent
            commands[..., 0] = np.minimum(commands[..., 0], most[:, None])
        return commands

    def actions_of(self, commands: Array) -> Array:
        """Commands (n, 2) as actions (n, 1 or 2). A teacher's may lie outside -1..1."""
        return (commands / self.limits)[:, 1 if self.fixed_speed else 0 :]

    def mirror_actions(self, actions: Array) -> Array:
        return actions * (1, -1)[-actions.shape[1] :]

    def why_not_start(self, at: Situation) -> str:
        """The first start condition that one pose fails; empty if it meets them all."""
        for bound in self.start:
            if not holds((bound,), at)[0]:
                name, value = bound.measure.name, bound.measure.of(at)[0]
                limit = f"above {bound.low:g}" if value < bound.low else f"below {bound.high:g}"
                return f"{name} is {value:.2f}, and must be {limit} at the start; move the robot"
        return ""

    def succeeded(self, at: Situation) -> Array:
        if not self.goal:
            return holds(self.success, at) & bool(self.success)
        distance = MEASURES["goal_distance"].of(at)
        arrived = distance <= self.goal.radius
        if self.goal.stop:
            speed = at.velocities[:, 0]
            coast = speed * (_REACTION + np.abs(speed) / (2 * self.robot.acceleration))
            ahead, left = seen_from(at.poses, np.array(at.scene.aim.goal)[:2])
            well_inside = np.hypot(ahead - coast, left) <= max(
                self.goal.radius - _DRIFT, self.goal.radius / 2
            )
            arrived &= well_inside | (at.scene.stalled > _PATIENCE)
        return arrived & holds(self.success, at)

    def failed(self, at: Situation) -> Array:
        return holds(self.failure, at) & bool(self.failure)

    def earned(self, before: Situation, after: Situation, seconds: float) -> Array:
        """What the reward terms pay for each move, within one scene. Endings are paid apart."""
        total = np.zeros(len(after.poses))
        for term in self.rewards.terms:
            total += term.paid(before, after, seconds)
        return total
