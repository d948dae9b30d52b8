"""Experience as it happened. Features and rewards are derived, so old driving can teach a changed task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Protocol

import numpy as np

from smart_rl.robot.geometry import ORIGIN, STILL, Array, Pose, Velocity
from smart_rl.robot.scan import Scan

OPPONENT = ("opponent.x", "opponent.y")  # the signals that hold another robot's place
OPPONENT_TOPIC = "opponent_pose"


class Driver(IntEnum):
    """Stored by number: never renumber."""

    NOBODY = 0  # paused or idle: not counted as a step, and not learned from
    PERSON = 1  # teleop, another node on cmd_vel, or a bag
    TEACHER = 2  # a coded policy
    LEARNER = 3


class Rule(IntEnum):
    """The safety rule that acted. Stored by number: never renumber."""

    NONE = 0
    UNSEEN = 1  # refused to reverse where the lidar does not look
    STALE = 2
    BLIND = 3
    OBSTACLE = 4  # the safety stop: an intervention
    BUMP = 5
    POSE_JUMP = 6


class Outcome(str, Enum):
    SUCCESS = "success"
    FAILURE = "failure"  # by the task's own condition
    COLLISION = "collision"
    INTERVENTION = "intervention"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    FAULT = "fault"
    DISCARDED = "discarded"


@dataclass(frozen=True)
class Observation:
    """What the robot knew at one moment. Poses are by odometry, from the episode's start."""

    time: float
    pose: Pose
    velocity: Velocity
    scan: Scan
    scan_pose: Pose  # where the robot stood when the scan was taken
    signals: Mapping[str, float] = field(default_factory=dict)

    def counted_from(self, start: Pose) -> Observation:
        """With every place in the frame of `start`."""
        signals = self.signals
        if OPPONENT[0] in signals:
            place = start.relative(Pose(*(signals[name] for name in OPPONENT)))
            signals = {**signals, **dict(zip(OPPONENT, place[:2], strict=True))}
        pose, scan_pose = start.relative(self.pose), start.relative(self.scan_pose)
        return Observation(self.time, pose, self.velocity, self.scan, scan_pose, signals)


@dataclass
class Step:
    """One decision, and what came of it until the next."""

    observation: Observation
    driver: Driver = Driver.NOBODY
    requested: Velocity = STILL  # mean over the step
    applied: Velocity = STILL  # mean over the step, after the safety stage
    rule: Rule = Rule.NONE
    reward: float = 0.0  # from outside: +1 or -1 is one press


@dataclass(frozen=True)
class Aim:
    """What one episode sets out to do, from its start."""

    goal: Pose | None = None
    length: float = 0.0


@dataclass(frozen=True)
class Hazard:
    """A bump that no scan explained."""

    pose: Pose  # of the robot at the bump, from the episode's start
    view: tuple[float, ...]  # coarse ranges at the start, by which that place is known again


@dataclass(frozen=True)
class Summary:
    """Everything about an episode but its steps."""

    id: str  # unique across skills, and safe in a file name
    outcome: Outcome
    reason: str
    aim: Aim
    steps: int
    seconds: float
    phase: int  # 2 if the learner drove any of it, else 1
    interventions: int = 0
    takeovers: int = 0
    presses: int = 0
    top_speed: float | None = None  # the fastest that a person drove in it
    marked: bool = False  # a person called its end a success
    learn: bool = True  # False: kept for reports only
    start: Pose = ORIGIN  # in the odometry frame
    odometry_run: str = ""  # episodes that share this share one unbroken odometry frame
    lidar_origin: tuple[float, float] = (0.0, 0.0)
    source: str = ""
    hazard: Hazard | None = None
    unseen: tuple[tuple[float, ...], ...] = ()  # points that belong in its scenes, though no scan shows them

    @property
    def is_kept(self) -> bool:
        return self.outcome is not Outcome.DISCARDED and self.steps > 0

    @property
    def is_lesson(self) -> bool:
        return self.is_kept and self.learn


@dataclass(frozen=True)
class Columns:
    """One row for each step, and a last row for the observation that ended the episode."""

    time: Array
    pose: Array
    velocity: Array
    ranges: Array
    scan_pose: Array
    driver: Array
    requested: Array
    applied: Array
    rule: Array
    reward: Array
    signals: Mapping[str, Array]

    @classmethod
    def of(cls, steps: Sequence[Step]) -> Columns:
        seen = [step.observation for step in steps]
        names = sorted({name for one in seen for name in one.signals})
        return cls(
            time=np.array([one.time - seen[0].time for one in seen]),
            pose=np.array([one.pose for one in seen]),
            velocity=np.array([one.velocity for one in seen]),
            ranges=np.array([one.scan.ranges for one in seen], dtype=np.float16),
            scan_pose=np.array([one.scan_pose for one in seen]),
            driver=np.array([step.driver for step in steps], dtype=np.uint8),
            requested=np.array([step.requested for step in steps]),
            applied=np.array([step.applied for step in steps]),
            rule=np.array([step.rule for step in steps], dtype=np.uint8),
            reward=np.array([step.reward for step in steps]),
            signals={name: np.array([one.signals.get(name, np.nan) for one in seen]) for name in names},
        )


class Episode(Protocol):
    """An immutable episode. A stored one reads its columns from disk at each use: keep them in a local."""

    @property
    def summary(self) -> Summary: ...

    @property
    def columns(self) -> Columns: ...


@dataclass(frozen=True)
class Recording:
    """An episode held in memory."""

    summary: Summary
    columns: Columns


def record(
    steps: Sequence[Step], id: str, outcome: Outcome, reason: str, aim: Aim, **facts: object
) -> Recording:
    """The episode of `steps`, the last of which only holds the final observation."""
    columns = Columns.of(steps)
    stopped = columns.rule == Rule.OBSTACLE
    by_person = columns.driver == Driver.PERSON
    by_learner = columns.driver == Driver.LEARNER
    summary = Summary(
        id=id,
        outcome=outcome,
        reason=reason,
        aim=aim,
        steps=int(np.count_nonzero(columns.driver[:-1])),
        seconds=float(columns.time[-1]),
        phase=2 if by_learner.any() else 1,
        interventions=int(onsets(stopped).sum()),
        takeovers=int(takeovers(columns.driver).sum()),
        presses=int(np.count_nonzero(columns.reward)),
        top_speed=float(np.abs(columns.applied[by_person, 0]).max()) if by_person.any() else None,
        lidar_origin=steps[0].observation.scan.origin,
        **facts,  # type: ignore[arg-type]
    )
    return Recording(summary, columns)


def takeovers(drivers: Array) -> Array:
    """True at each step where a person took over from the learner."""
    rows = np.flatnonzero(drivers)
    flags = np.zeros(len(drivers), dtype=bool)
    flags[rows[1:]] = (drivers[rows[:-1]] == Driver.LEARNER) & (drivers[rows[1:]] == Driver.PERSON)
    return flags


def onsets(flags: Array) -> Array:
    """True where a run of true `flags` begins."""
    return flags & ~np.append(False, flags[:-1])


def observations(
    summary: Summary, columns: Columns, rows: Iterable[int] | None = None
) -> Iterator[Observation]:
    for row in range(len(columns.time)) if rows is None else rows:
        yield Observation(
            float(columns.time[row]),
            Pose(*columns.pose[row].tolist()),
            Velocity(*columns.velocity[row].tolist()),
            Scan(columns.ranges[row].astype(float), summary.lidar_origin),
            Pose(*columns.scan_pose[row].tolist()),
            {name: float(values[row]) for name, values in columns.signals.items()},
        )
