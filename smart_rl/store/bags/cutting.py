"""Cutting unbroken driving into episodes. Where the robot got to is taken as where it meant to go."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from smart_rl.control.attempt import Attempt
from smart_rl.robot.episode import Aim, Driver, Observation, Outcome, Recording, Rule
from smart_rl.store.bags.driving import Moment
from smart_rl.tasks.scene import NO_POINTS, SPOT
from smart_rl.tasks.task import Task

USUAL_TRIP = 3.0  # m from start to goal, for a task with no default goal
_LONGEST_REST = 1.0  # s of standing still after which an episode is over
_SHORTEST_RUN = 1.0  # m that can stand in for a task's length

Ending = tuple[Outcome, str]


def cut(task: Task, aim: Aim, moments: Iterable[Moment], source: str) -> Iterator[Recording]:
    """The episodes in which the robot drove somewhere. Each one's id follows from the bag's content."""
    piece, refused_at = None, -math.inf
    for moment in moments:
        if piece and (ending := piece.add(moment)):
            yield from piece.finish(ending, source)
            piece = None
        just_refused = 0 <= moment.seen.time - refused_at < task.period
        if piece is None and moment.moving and not (moment.bump or just_refused):
            piece = _Piece(task, aim, moment)
            if not piece.may_start:
                piece, refused_at = None, moment.seen.time
    if piece:
        yield from piece.finish((Outcome.CANCELLED, "the bag ended"), source)


class _Piece:
    def __init__(self, task: Task, aim: Aim, first: Moment) -> None:
        self._task = task
        self._trip = math.hypot(*aim.goal[:2]) if aim.goal else USUAL_TRIP
        self._attempt = Attempt(
            task, replace(aim, goal=None), first.seen.pose, NO_POINTS, task.seconds_allowed(aim)
        )
        self._hash = hashlib.sha256(first.checksum.to_bytes(4, "big"))
        self._last, self._moved_at, self._farthest = first, first.seen.time, 0.0
        at = self._attempt.begin_step(self._seen, Driver.PERSON)
        self.may_start = not (self._attempt.verdict() or (self._attempt.has_aim and task.why_not_start(at)))

    def add(self, moment: Moment) -> Ending | None:
        if not moment.unbroken:
            return Outcome.CANCELLED, "a gap or a jump in the bag"
        attempt, now, self._last = self._attempt, moment.seen.time, moment
        self._hash.update(moment.checksum.to_bytes(4, "big"))
        self._moved_at = now if moment.moving else self._moved_at
        attempt.note(moment.requested, moment.applied, Rule.BUMP if moment.bump else Rule.NONE)
        attempt.reward(moment.reward)
        if moment.bump:
            return Outcome.COLLISION, "the bumper was pressed"
        if not attempt.is_due(now, Driver.PERSON):
            return None
        attempt.begin_step(self._seen, Driver.PERSON)
        distance = attempt.start.distance(moment.seen.pose)
        self._farthest = max(self._farthest, distance)
        if verdict := attempt.verdict():
            return verdict
        if now - self._moved_at > _LONGEST_REST:
            return Outcome.CANCELLED, "the robot stood still"
        goal = self._task.goal
        if (
            goal
            and distance > 2 * goal.radius
            and not self._farthest - goal.radius / 2 < distance < self._trip
        ):
            return Outcome.CANCELLED, "the robot drove on"
        return None

    def finish(self, ending: Ending, source: str) -> Iterator[Recording]:
        if self._farthest < SPOT:
            return
        if ending[0] in (Outcome.CANCELLED, Outcome.TIMEOUT) and self._arrives_in_hindsight():
            ending = Outcome.SUCCESS, "reached the place taken as its goal"
        id = self._hash.hexdigest()[:16]
        episode = self._attempt.finish(self._seen, id, *ending, source=source, odometry_run=id)
        if episode.summary.is_kept:
            yield episode

    def _arrives_in_hindsight(self) -> bool:
        """Aim at where the piece ends, if that is far enough to be an aim. Says whether it then succeeds."""
        task, attempt, seen = self._task, self._attempt, self._seen
        at = attempt.situation
        assert at is not None
        aim, scene = attempt.aim, at.scene
        if task.goal and math.hypot(*seen.pose[:2]) > 2 * task.goal.radius:
            aim = replace(aim, goal=seen.pose)
        travelled = scene.walls.travelled if scene.walls else scene.travelled
        if task.length and _SHORTEST_RUN < travelled < aim.length:
            aim = replace(aim, length=travelled - 0.01)
        if aim == attempt.aim or (task.goal and not aim.goal):
            return False
        attempt.aim = aim
        end = task.tracker(aim).observe(seen)
        return bool(task.succeeded(replace(end, scene=replace(scene, aim=aim, route=end.scene.route)))[0])

    @property
    def _seen(self) -> Observation:
        return self._last.seen.counted_from(self._attempt.start)
