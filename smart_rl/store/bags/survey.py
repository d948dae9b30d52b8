"""A first pass through a bag: which of its topics to learn from, and where the lidar sits."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from smart_rl.errors import UserError, unknown_name
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT_TOPIC
from smart_rl.robot.geometry import STILL, Pose
from smart_rl.robot.messages import BOOL, NUMBER_TYPES, frame_name, pose_of, stamp_of, velocity_of
from smart_rl.robot.scan import Mount
from smart_rl.robot.transforms import Transforms
from smart_rl.store.bags.bag import TF_TYPES, Bag
from smart_rl.store.bags.records import Topic

SCAN_TYPES = ("sensor_msgs/msg/LaserScan",)
ODOMETRY_TYPES = ("nav_msgs/msg/Odometry",)
COMMAND_TYPES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
REWARD_TOPIC = "learner/reward"  # the node's `~/reward`
BASE_FRAMES = ("base_link", "base_footprint")
_STEEPEST = math.radians(20)  # of a lidar's plane; a steeper one scans the floor
_TF_IN_FULL = 500  # messages of a topic; after these only a sample is decoded
_OUT_OF_ORDER = 1.0  # s


@dataclass
class Seen:
    """What one topic holds."""

    topic: Topic
    count: int = 0
    first: Any = None
    lively: bool = False  # odometry that moves, a command that is not zero, or a level scan with beams
    stamped: bool = False  # its stamps advance
    latest: float = -math.inf


@dataclass(frozen=True)
class Sources:
    """The topics to read."""

    scan: Topic
    odometry: Topic
    link: tuple[str, str] | None  # the odometry and base frames, where `odometry` is a tf topic
    stamped: bool  # whether odometry's stamps can serve as the clock
    frame: str  # odometry's
    tf: tuple[Topic, ...]  # only where poses in other frames must be followed
    command: Topic | None
    signals: dict[str, Topic]
    bumpers: tuple[Topic, ...]
    rewards: tuple[Topic, ...]
    interleaved: bool  # False: the bag was written topic by topic, and must be merged by time


class Survey:
    def __init__(self, bag: Bag, signals: Collection[str] = ()) -> None:
        self._bag, self._signals = bag, signals
        self._seen: dict[Topic, Seen] = {}
        self._trees: dict[str, Transforms] = defaultdict(Transforms)  # by namespace
        self._links: dict[tuple[str, str], Topic] = {}
        latest, shuffled, reset = -math.inf, False, False
        for topic, time, data in bag.records(self._is_wanted):
            seen = self._seen.get(topic) or self._seen.setdefault(topic, Seen(topic))
            if not topic.name.endswith("static"):
                shuffled |= time < latest - _OUT_OF_ORDER
                reset |= time < seen.latest - _OUT_OF_ORDER
                latest, seen.latest = max(latest, time), time
            seen.count += 1
            self._look_at(seen, data)
        self._interleaved = reset or not shuffled

    def sources(self, robot: Robot, scan_name: str, odometry_name: str, command_name: str) -> Sources:
        """The named topics; where a name is empty, the likeliest."""
        for seen in self._of(SCAN_TYPES):
            seen.lively &= (self._from_tf(seen, BASE_FRAMES) or (None, 0.0))[1] <= _STEEPEST
        scan = self._choose(SCAN_TYPES, scan_name, "--scan-topic", robot.topics["scan"], "")
        if scan is None:
            clouds = any(topic.type.endswith("PointCloud2") for topic in self._bag.topics.values())
            fix = "Make some with pointcloud_to_laserscan." if clouds else "Record the scan too."
            raise self._refusal("has no scans (sensor_msgs/LaserScan)", fix)
        near, link = scan.topic.name, None
        if odometry := self._choose(
            ODOMETRY_TYPES, odometry_name, "--odom-topic", robot.topics["odom"], near
        ):
            topic, stamped, frame = odometry.topic, odometry.stamped, odometry.first.header.frame_id
        elif self._links:
            link = max(self._links, key=lambda link: _kinship(self._links[link].name, near))
            topic, stamped, frame = self._links[link], True, link[0]
        else:
            raise self._refusal("has no odometry (nav_msgs/Odometry, or odom on tf)", "Record it too.")
        command = None
        if command_name != "none":
            command = self._choose(COMMAND_TYPES, command_name, "--cmd-topic", robot.topics["cmd_vel"], near)
        tf = tuple(topic for topic in self._seen if topic.type in TF_TYPES)
        return Sources(
            scan=scan.topic,
            odometry=topic,
            link=link,
            stamped=stamped,
            frame=frame,
            tf=tf if OPPONENT_TOPIC in self._signals else (),
            command=command.topic if command and (command.lively or command_name) else None,
            signals={signal: self._signal_topic(signal, near) for signal in self._signals},
            bumpers=self._own((robot.topics["bump"], "bump"), (BOOL, robot.bumper_type), near),
            rewards=self._own([REWARD_TOPIC], NUMBER_TYPES, near),
            interleaved=self._interleaved,
        )

    def scan_frame(self, sources: Sources) -> str:
        return frame_name(self._seen[sources.scan].first.header.frame_id)

    def mount(self, sources: Sources, pose: Pose | None) -> Mount | None:
        """By tf, if that says. A given `pose` overrides all of it but which way up the lidar is."""
        base = sources.link[1] if sources.link else self._seen[sources.odometry].first.child_frame_id
        found = self._from_tf(self._seen[sources.scan], [base, *BASE_FRAMES])
        if found and pose:
            return replace(found[0], x=pose.x, y=pose.y, yaw=pose.yaw)
        if found and found[1] > _STEEPEST:
            raise UserError(
                f"{self._bag.path}: by tf, the lidar of {sources.scan.name} is tilted by "
                f"{math.degrees(found[1]):.0f} degrees. Name a level one with --scan-topic, "
                "or give --lidar-pose if tf is wrong."
            )
        return found[0] if found else None

    def _is_wanted(self, topic: Topic) -> bool:
        usual = topic.type in SCAN_TYPES + ODOMETRY_TYPES + COMMAND_TYPES + TF_TYPES
        return usual or any(_is_called(topic, signal.partition(".")[0]) for signal in self._signals)

    def _look_at(self, seen: Seen, data: bytes) -> None:
        topic = seen.topic
        if topic.type in TF_TYPES:
            if seen.count > _TF_IN_FULL and seen.count % 53 and not topic.name.endswith("static"):
                return
        elif seen.lively:
            return
        if (message := self._bag.decode(topic, data)) is None:
            return
        if seen.first is None or (
            topic.type in ODOMETRY_TYPES and not math.isfinite(sum(pose_of(seen.first)))
        ):
            seen.first = message
        if topic.type in TF_TYPES:
            self._trees[topic.name.rpartition("/")[0]].add(message)
            for link in message.transforms:
                parent, child = frame_name(link.header.frame_id), frame_name(link.child_frame_id)
                if "odom" in parent and "odom" not in child and not topic.name.endswith("static"):
                    self._links[parent, child] = topic
        elif topic.type in ODOMETRY_TYPES:
            seen.stamped |= stamp_of(message) != stamp_of(seen.first)
            seen.lively = pose_of(message).distance(pose_of(seen.first)) > 0.05
        elif topic.type in COMMAND_TYPES:
            seen.lively = velocity_of(message) != STILL
        else:
            seen.lively = topic.type not in SCAN_TYPES or len(message.ranges) > 1

    def _of(self, types: Collection[str]) -> list[Seen]:
        return [seen for seen in self._seen.values() if seen.topic.type in types and seen.first is not None]

    def _choose(self, types: Collection[str], name: str, option: str, usual: str, near: str) -> Seen | None:
        candidates = self._of(types)
        if name:
            exact = [seen for seen in candidates if seen.topic.name == "/" + name.strip("/ ")]
            named = exact or [seen for seen in candidates if _is_called(seen.topic, name)]
            if not candidates:
                kinds = " or ".join(type.rpartition("/")[2] for type in types)
                raise self._refusal(
                    f"has no {kinds} messages, on '{name}' or elsewhere", f"Leave out {option}."
                )
            if len({seen.topic.name for seen in named}) != 1:
                names = sorted({seen.topic.name for seen in candidates})
                raise UserError(f"{self._bag.path}: {option}: {unknown_name('topic', name, names)}")
            candidates = named

        def promise(seen: Seen) -> tuple[object, ...]:
            topic = seen.topic
            breadth = (
                abs(seen.first.angle_increment) * len(seen.first.ranges) if topic.type in SCAN_TYPES else 0
            )
            named_so = _is_called(topic, usual), "cmd" in topic.name
            return seen.lively, _kinship(topic.name, near), named_so, breadth // 0.5, seen.count

        return max(candidates, key=promise, default=None)

    def _signal_topic(self, signal: str, near: str) -> Topic:
        name = signal.partition(".")[0]
        found = [topic for topic, seen in self._seen.items() if _is_called(topic, name) and seen.first]
        if not found:
            raise self._refusal(
                f"has no readable messages on '{name}', which the task reads", "Record it too."
            )
        return max(found, key=lambda topic: _kinship(topic.name, near))

    def _own(self, names: Collection[str], types: Collection[str], near: str) -> tuple[Topic, ...]:
        """Only in a namespace that holds `near`, since another robot's bumps would be worse than none."""
        return tuple(
            topic
            for topic in self._bag.topics.values()
            if topic.type in types
            and any(
                _is_called(topic, name) and near.startswith(topic.name.removesuffix(name.strip("~/")))
                for name in names
            )
        )

    def _from_tf(self, scan: Seen, bases: Iterable[str]) -> tuple[Mount, float] | None:
        """The lidar's mount and tilt."""
        frame = scan.first.header.frame_id
        spaces = sorted(self._trees, key=lambda space: (-_kinship(space + "/", scan.topic.name), len(space)))
        for tree in [*(self._trees[space] for space in spaces), Transforms()]:
            for base in filter(None, bases):
                mount, tilt = tree.mount(base, frame), tree.tilt(base, frame)
                # A longer chain runs through the map, not through the robot.
                if mount and tilt is not None and mount.is_plausible:
                    return mount, tilt
        return None

    def _refusal(self, problem: str, fix: str) -> UserError:
        damage = "".join(f" {name} {what}." for name, what in self._bag.damaged.items())
        names = sorted(self._bag.topics)
        listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "") or "none"
        return UserError(f"{self._bag.path} {problem}.{damage} Its topics: {listed}. {fix}")


def _is_called(topic: Topic, name: str) -> bool:
    """In whatever namespace."""
    return topic.name.endswith("/" + name.strip("~/ "))


def _kinship(name: str, other: str) -> int:
    """How many namespaces two names share, so that one robot's scans are not paired with another's wheels."""
    pairs = zip(name.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
