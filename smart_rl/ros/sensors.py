"""What the robot reports, gathered between two ticks into the control loop's inputs."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from smart_rl.control.authority import Refusal
from smart_rl.control.bumpers import Bumpers
from smart_rl.control.ports import Inputs
from smart_rl.control.senses import Odometry, StampedScan
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT, OPPONENT_TOPIC
from smart_rl.robot.geometry import ORIGIN, Pose
from smart_rl.robot.messages import (
    BOOL,
    beams_of,
    frame_name,
    is_pressed,
    number_of,
    odometry_of,
    pose_of,
    stamp_of,
)
from smart_rl.robot.scan import Mount, read_beams
from smart_rl.robot.transforms import Transforms
from smart_rl.ros.topics import KEPT, Inlet, best_effort, topics_of

SCAN, ODOMETRY, POSE = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseStamped"
_TF = "tf2_msgs/msg/TFMessage"
_SIGNAL_LIFE = 2.0  # s


def names_for(node: Node, robot: Robot, role: str) -> list[str]:
    """Where to look for a topic: its remapping; or else the robot's own name, then the usual one."""
    remapped = node.resolve_topic_name(role) != node.resolve_topic_name(role, only_expand=True)
    return [role] if remapped else list(dict.fromkeys([robot.topics[role], role]))


class Sensors:
    def __init__(
        self, node: Node, robot: Robot, now: Callable[[], float], lidar_from_tf: bool = True
    ) -> None:
        self._node, self._robot, self._now, self._lidar_from_tf = node, robot, now, lidar_from_tf
        self.transforms = Transforms()
        self.mount, self.mount_source = robot.mount, ""
        self.odometry_frame = self.base_frame = self.scan_frame = ""
        self.odometry: Odometry | None = None
        self.scan: Any = None
        self._arrived: list[Odometry] = []
        self._scan_is_new = False
        self._bumpers = Bumpers()
        self._signals: dict[str, tuple[float, float]] = {}  # arrival and value
        self._faults: dict[str, str] = {}
        self.inlets = {
            "scan": Inlet(node, names_for(node, robot, "scan"), [SCAN], self._on_scan, best_effort(2)),
            "odom": Inlet(
                node, names_for(node, robot, "odom"), [ODOMETRY], self._on_odometry, best_effort(5)
            ),
            "tf": Inlet(node, ["tf"], [_TF], self.transforms.add, best_effort(20)),
            "tf_static": Inlet(node, ["tf_static"], [_TF], self.transforms.add, KEPT),
        }
        for topic in names_for(node, robot, "bump"):
            types = [BOOL, robot.bumper_type] if topic == "bump" else [robot.bumper_type, BOOL]
            self.inlets[topic] = Inlet(node, [topic], types, partial(self._on_bump, topic))

    def listen_for(self, signals: tuple[str, ...], opponent: bool) -> None:
        """Subscribe to the numbers that a task reads, each named TOPIC or TOPIC.FIELD."""
        for name in signals:
            self.inlets[name] = Inlet(self._node, [name.split(".")[0]], [], partial(self._on_signal, name))
        if opponent:
            self.inlets[OPPONENT_TOPIC] = Inlet(self._node, [OPPONENT_TOPIC], [POSE], self._on_opponent)

    @property
    def problems(self) -> list[str]:
        return list(
            filter(None, [*(inlet.problem for inlet in self.inlets.values()), *self._faults.values()])
        )

    @property
    def mount_text(self) -> str:
        mount, source = self.mount, self.mount_source or "the robot file"
        turned = f"{math.degrees(mount.yaw):.0f} degrees" + (", upside down" if mount.upside_down else "")
        return f"at ({mount.x:.2f}, {mount.y:.2f}) m, turned {turned}, from {source}"

    def follow(self) -> None:
        for inlet in self.inlets.values():
            inlet.follow()
        if self.scan is not None and self.odometry:
            self._find_mount()

    def take(self, now: float) -> Inputs:
        scan = None
        if self._scan_is_new and self.odometry:
            if not self.mount_source:
                self._find_mount()
            seen = read_beams(beams_of(self.scan), self.mount, self._robot.footprint)
            scan, self._scan_is_new = StampedScan(stamp_of(self.scan), seen), False
        arrived, self._arrived = self._arrived, []
        signals = {
            name: value for name, (at, value) in self._signals.items() if 0 <= now - at <= _SIGNAL_LIFE
        }
        return Inputs(arrived, scan, bump=self._bumpers.take(now), signals=signals)

    def in_odometry(self, stamped: Any) -> Pose:
        """A PoseStamped in the odometry frame. Raises Refusal if nothing links its frame to that."""
        if self.odometry is None:
            raise Refusal("no odom is arriving")
        frame, outer = frame_name(stamped.header.frame_id), self.odometry_frame or "odom"
        origin = ORIGIN if not frame else self.transforms.pose(outer, frame)
        if frame == (self.base_frame or "base_link"):
            origin = self.odometry.pose
        if origin is None:
            raise Refusal(f"tf does not link the frame '{frame}' to '{outer}'; give the pose in '{outer}'")
        return origin.compose(pose_of(stamped))

    def hint(self, role: str) -> str:
        """What to try when nothing arrives for `role`."""
        inlet = self.inlets[role]
        if inlet.problem or inlet.publishers:
            return inlet.problem or f"{inlet.topic} has a publisher, but it is silent"
        others = topics_of(self._node, *inlet.types)
        advice = f"; set {role}:= or namespace:= to use {', '.join(others)}" if others else ""
        return f"nothing publishes {inlet.topic}{advice}"

    def _find_mount(self) -> None:
        base, lidar = self.base_frame or "base_link", self.scan_frame
        linked = self._lidar_from_tf and self.transforms.frames
        found: Mount | None = self.transforms.mount(base, lidar) if linked else None
        self.mount, self.mount_source = (found, "tf") if found else (self._robot.mount, "the robot file")

    def _on_scan(self, message: Any) -> None:
        self.scan, self.scan_frame, self._scan_is_new = message, frame_name(message.header.frame_id), True

    def _on_odometry(self, message: Any) -> None:
        self.odometry = Odometry(*odometry_of(message))
        self._arrived = [*self._arrived[-99:], self.odometry]  # bounded, since a stopped clock never ticks
        self.odometry_frame = frame_name(message.header.frame_id)
        self.base_frame = frame_name(message.child_frame_id)

    def _on_bump(self, topic: str, message: Any) -> None:
        self._bumpers.hear(self._now(), topic, is_pressed(message))

    def _on_signal(self, name: str, message: Any) -> None:
        if (value := number_of(message, name)) is not None:
            self._signals[name] = self._now(), value
        else:
            topic, fields = name.split(".")[0], ", ".join(message.get_fields_and_field_types())
            self._faults[name] = (
                f"{name} is not a number; write topic:{topic}.FIELD, from the fields {fields}"
            )

    def _on_opponent(self, message: Any) -> None:
        try:
            pose, self._faults["opponent"] = self.in_odometry(message), ""
            self._signals |= {name: (self._now(), at) for name, at in zip(OPPONENT, pose[:2], strict=True)}
        except Refusal as refusal:
            self._faults["opponent"] = f"{OPPONENT_TOPIC}: {refusal}"
