"""A bag's messages, as the moments that the control loop would have lived through."""

from __future__ import annotations

import heapq
import math
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from smart_rl.control.bumpers import Bumpers
from smart_rl.control.senses import Odometry, Senses, StampedScan
from smart_rl.robot.body import TICK
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import Observation
from smart_rl.robot.geometry import ORIGIN, STILL, Pose, Velocity
from smart_rl.robot.messages import (
    beams_of,
    frame_name,
    is_pressed,
    odometry_of,
    pose_of,
    stamp_of,
    velocity_of,
)
from smart_rl.robot.scan import Mount, read_beams
from smart_rl.store.bags.bag import Bag, is_described
from smart_rl.store.bags.commands import Commands
from smart_rl.store.bags.records import Record, Topic
from smart_rl.store.bags.signals import Signals
from smart_rl.store.bags.survey import Sources

LONGEST_GAP = 1.0  # s without a scan, odometry or signal that an episode can bridge
_SCAN_PERIOD = 0.09  # s; an episode stores one scan a decision, so a faster lidar's others are skipped
_SPAN = 0.1  # s over which velocity is measured from poses


@dataclass(frozen=True)
class Moment:
    """One tick. `seen` is in the odometry frame, and the commands are those of the time just before it."""

    seen: Observation
    requested: Velocity
    applied: Velocity
    moving: bool
    unbroken: bool  # whether it follows on from the moment before
    checksum: int  # of the bag's latest scan and odometry, whatever the robot and options
    bump: bool
    reward: float  # of the presses since the moment before


class Driving:
    """Time is by odometry's stamps, which in a simulator's bag run at the simulation's pace."""

    def __init__(self, bag: Bag, sources: Sources, robot: Robot, mount: Mount) -> None:
        self.rejected: Counter[str] = Counter()
        self.distance = self.seconds = 0.0
        self.extent = 0.0  # m from where odometry began; unlike `distance`, jitter does not add to it
        self.commands = Commands(robot)
        self._bag, self._sources, self._robot, self._mount = bag, sources, robot, mount
        self._senses, self._signals = Senses(robot), Signals(sources)
        self._bumpers, self._presses = Bumpers(), 0.0
        self._recent: deque[Odometry] = deque(maxlen=200)
        self._scan: bytes | None = None  # the latest, until the next odometry says where it was taken
        self._scan_checksum = 0
        self._origin, self._next_tick, self._unbroken = ORIGIN, -math.inf, False

    def moments(self) -> Iterator[Moment]:
        sources = self._sources
        for topic, time, data in self._records():
            if topic == sources.scan:
                self._scan = data
            elif (message := self._decode(topic, data)) is not None:
                self._signals.hear(topic, message)
                if topic == sources.command:
                    self.commands.hear(time, velocity_of(message))
                elif topic in sources.bumpers:
                    self._bumpers.hear(self._senses.odometry_arrived, topic.name, is_pressed(message))
                elif topic in sources.rewards and math.isfinite(message.data):
                    self._presses += message.data
                elif topic == sources.odometry and (odometry := self._odometry_in(message)):
                    yield from self._advance(
                        odometry if sources.stamped else odometry._replace(stamp=time), time
                    )
        self.rejected["impossible_command"] = self.commands.impossible

    def _decode(self, topic: Topic, data: bytes) -> Any:
        message = self._bag.decode(topic, data)
        self.rejected["damaged_message"] += message is None
        return message

    def _records(self) -> Iterator[Record]:
        sources = self._sources
        topics = {sources.scan, sources.odometry, sources.command, *sources.tf, *sources.signals.values()}
        topics |= {*sources.rewards, *filter(is_described, sources.bumpers)}
        if sources.interleaved:
            return self._bag.records(topics.__contains__)
        each = [self._bag.records(topic.__eq__) for topic in sorted(filter(None, topics))]
        return heapq.merge(*each, key=lambda record: record[1])

    def _odometry_in(self, message: Any) -> Odometry | None:
        if not self._sources.link:
            return Odometry(*odometry_of(message))
        for link in message.transforms:
            if (frame_name(link.header.frame_id), frame_name(link.child_frame_id)) == self._sources.link:
                move = link.transform
                pose = SimpleNamespace(position=move.translation, orientation=move.rotation)
                return Odometry(stamp_of(link), pose_of(pose), STILL)
        return None

    def _advance(self, odometry: Odometry, recorded_at: float) -> Iterator[Moment]:
        senses, now, before = self._senses, odometry.stamp, self._senses.odometry_arrived
        measured = self._measure(odometry)
        if not self._add_odometry(odometry, measured):
            return
        applied = self.commands.mean(now, recorded_at, measured)
        if now - before > LONGEST_GAP:
            return self._break("odometry_gap", now)
        if self._scan is not None and not 0 <= now - senses.scan_arrived < _SCAN_PERIOD:
            self._add_scan(now, self._scan)
        if senses.stale(now, LONGEST_GAP):
            return self._break("scan_gap", now)
        if (signals := self._signals.fresh(now, LONGEST_GAP)) is None:
            self.rejected["no_signal"] += not self._unbroken
            return self._break("no_signal", now)
        seen = senses.observe(now, ORIGIN, signals)
        moving = abs(measured.speed) > 0.01 or abs(measured.turn) > 0.05
        checksum = zlib.crc32(repr(odometry[:2]).encode(), self._scan_checksum)
        requested = self._robot.clip(applied)
        while self._next_tick <= now:
            then = replace(seen, time=self._next_tick, pose=senses.pose_at(self._next_tick))
            bump, reward, self._presses = self._bumpers.take(now), self._presses, 0.0
            yield Moment(then, requested, applied, moving, self._unbroken, checksum, bump, reward)
            self._next_tick, self._unbroken = self._next_tick + TICK, True

    def _break(self, reason: str, now: float) -> None:
        self.rejected[reason] += self._unbroken
        self._next_tick, self._unbroken, self._scan = now, False, None

    def _add_odometry(self, odometry: Odometry, measured: Velocity) -> bool:
        """Says whether it follows on from the odometry before."""
        senses, now, reported = self._senses, odometry.stamp, odometry.velocity
        jumps, elapsed, step = (
            senses.jumps,
            now - senses.odometry_arrived,
            senses.pose.distance(odometry.pose),
        )
        velocity = measured if reported == STILL else reported  # some drivers leave it out
        senses.add_odometry(now, odometry._replace(velocity=velocity))
        if senses.pose is not odometry.pose:
            self.rejected["late_or_invalid_odometry"] += 1
            return False
        jumped = senses.jumps > jumps
        follows = bool(self._recent) and not jumped
        # A step too long for the robot that was named is still real if the odometry's own speed explains it.
        if follows or (jumped and step < 1.5 * abs(reported.speed) * elapsed):
            self.distance += step
        if follows:
            self.rejected["impossible_velocity"] += senses.velocity is not velocity
            self.extent = max(self.extent, self._origin.distance(odometry.pose))
            self.seconds += elapsed
        else:
            self.rejected["odometry_or_clock_jump"] += jumped
            self._origin, self._next_tick, self._unbroken, self._scan = odometry.pose, now, False, None
            self._recent.clear()
        self._recent.append(odometry)
        return follows

    def _measure(self, odometry: Odometry) -> Velocity:
        """From poses, which are sound even where the reported velocity spikes or is in another frame."""
        for earlier in reversed(self._recent):
            if (elapsed := odometry.stamp - earlier.stamp) >= _SPAN * 0.9:
                moved = earlier.pose.relative(odometry.pose)
                ahead = Pose(yaw=moved.yaw / 2).relative(moved).x
                return Velocity(ahead / elapsed, moved.yaw / elapsed)
        return STILL

    def _add_scan(self, now: float, data: bytes) -> None:
        self._scan = None
        if (message := self._decode(self._sources.scan, data)) is None:
            return
        scan = read_beams(beams_of(message), self._mount, self._robot.footprint)
        self.rejected["blind_scan"] += scan.blind
        if not scan.blind:
            self._senses.add_scan(now, StampedScan(stamp_of(message), scan))
            self._scan_checksum = zlib.crc32(message.ranges.tobytes())
