"""Checks of a live robot. It only listens: it never has a publisher on `cmd_vel`."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from smart_rl.control.pad import Layout, Pad
from smart_rl.robot.description import Robot
from smart_rl.robot.geometry import STILL, wrap
from smart_rl.robot.messages import beams_of, stamp_of
from smart_rl.robot.scan import read_beams
from smart_rl.ros.clocks import OFFSET
from smart_rl.ros.running import Runner
from smart_rl.ros.sensors import Sensors, names_for
from smart_rl.ros.topics import STAMPED, TWIST, Inlet
from smart_rl.settings import Conduct

_DISCOVERY = 5.0  # s
_STEEPEST = math.radians(5)


@dataclass(frozen=True)
class Finding:
    status: str  # ok; warning: it can be taught all the same; or fault
    found: str
    fix: str = ""


class Doctor:
    def __init__(self, runner: Runner, robot: Robot, layout: Layout) -> None:
        self._runner, self._node, self._robot = runner, runner.node, robot
        self._sensors = Sensors(runner.node, robot, time.monotonic)
        self._pad = Pad(layout, STILL)
        self._joy = Inlet(runner.node, ["joy"], ["sensor_msgs/msg/Joy"], self._on_joy)
        self._arrivals: dict[str, list[float]] = {"scan": [], "odom": []}
        self._latest: dict[str, Any] = {"scan": None, "odom": None}
        self._ahead = 0.0  # s by which the robot's clock leads this machine's
        self._cmd_vel = runner.node.resolve_topic_name(names_for(runner.node, robot, "cmd_vel")[0])
        runner.regularly(self._sensors.follow)
        runner.regularly(self._joy.follow)

    def examine(self, seconds: float) -> dict[str, Finding]:
        self._runner.spin(lambda: self._listen() or all(self._arrivals.values()), _DISCOVERY)
        self._runner.spin(self._listen, seconds)
        findings = {role: self._stream(role) for role in self._arrivals} | {"cmd_vel": self._commands()}
        if self._sensors.odometry:
            findings["clocks"] = self._clocks()
        if self._sensors.scan:
            findings |= {"lidar_pose": self._lidar_pose(), "beams": self._beams()}
        return findings | {"watchdog": self._watchdog(), "bumper": self._bumper(), "joy": self._joystick()}

    def _listen(self) -> bool:
        for role, latest in (("scan", self._sensors.scan), ("odom", self._sensors.odometry)):
            if latest is not self._latest[role]:
                self._latest[role] = latest
                self._arrivals[role].append(time.monotonic())
                if role == "odom" and latest:
                    self._ahead = latest.stamp - time.time()
        return False

    def _on_joy(self, joy: Any) -> None:
        self._pad.hear(0.0, joy.axes, joy.buttons)

    def _stream(self, role: str) -> Finding:
        inlet, times = self._sensors.inlets[role], self._arrivals[role]
        if len(times) < 2:
            silent = "Start the sensor; a docked TurtleBot 4 stops its lidar."
            absent = "Start the robot; check ROS_DOMAIN_ID, --namespace, and the topics in the robot file."
            return Finding(
                "fault",
                self._sensors.hint(role),
                silent if inlet.publishers and not inlet.problem else absent,
            )
        qos = "best effort" if inlet.lossy else "reliable"
        gap = max(later - earlier for earlier, later in pairwise([*times, time.monotonic()]))
        rate = (len(times) - 1) / (times[-1] - times[0])
        found = f"{inlet.topic} at {rate:.1f} Hz, {qos}, longest gap {gap:.2f} s"
        if gap > Conduct().stale_after:
            return Finding(
                "fault",
                found,
                "Such gaps stop the robot. Mend the link, run the learner on board, or raise stale_after.",
            )
        if len(inlet.publishers) > 1:
            return Finding(
                "fault",
                f"{found}, from {len(inlet.publishers)} publishers",
                "Give each robot its own namespace or ROS_DOMAIN_ID.",
            )
        return Finding("ok", found)

    def _commands(self) -> Finding:
        node, topic = self._node, self._cmd_vel
        types = {one.topic_type for one in _robots(node.get_subscriptions_info_by_topic(topic))}
        if not types & {TWIST, STAMPED}:
            others = [
                name
                for name, kinds in node.get_topic_names_and_types()
                if {TWIST, STAMPED} & set(kinds) and name != topic and node.count_subscribers(name)
            ]
            advice = f", or set cmd_vel:= to one of {', '.join(others)}" if others else ""
            return Finding(
                "fault", f"nothing takes a Twist or TwistStamped on {topic}", f"Start the base{advice}."
            )
        found = f"{topic} takes {' and '.join(sorted(kind.split('/')[-1] for kind in types))}"
        if len(types) > 1:
            return Finding(
                "warning",
                found,
                "TwistStamped will be sent. If the base wants Twist, set cmd_vel_type:=Twist.",
            )
        if drivers := sorted({one.node_name for one in _robots(node.get_publishers_info_by_topic(topic))}):
            return Finding(
                "warning",
                f"{found}; also driven by {', '.join(drivers)}",
                "The learner yields to that node. To learn from it alone, set teacher:=watch.",
            )
        return Finding("ok", found)

    def _clocks(self) -> Finding:
        assert self._sensors.odometry
        if self._node.count_publishers("/clock"):
            return Finding("warning", "/clock is published", "Set use_sim_time:=true.")
        scan = self._sensors.scan
        apart = abs(stamp_of(scan) - self._sensors.odometry.stamp) if scan else 0.0
        side = "ahead of" if self._ahead > 0 else "behind"
        found = f"the robot's clock is {abs(self._ahead):.2f} s {side} this machine's"
        if abs(self._ahead) > OFFSET:
            takes = {one.topic_type for one in self._node.get_subscriptions_info_by_topic(self._cmd_vel)}
            drops = self._ahead > 0 and STAMPED in takes
            return Finding(
                "fault" if drops else "warning",
                found,
                "Synchronise the clocks (chrony), or set zero_stamp:=true.",
            )
        if apart > 1:
            return Finding(
                "warning",
                f"scan and odom are stamped {apart:.1f} s apart",
                "Synchronise the lidar's clock with the base's.",
            )
        return Finding("ok", found)

    def _lidar_pose(self) -> Finding:
        sensors, filed = self._sensors, self._robot.mount
        found, base = sensors.mount_text, sensors.base_frame or "base_link"
        if sensors.mount_source != "tf":
            return Finding(
                "warning",
                f"{found}; tf does not link {base} to {sensors.scan_frame}",
                "Check that this is where it sits. If not, set lidar: pose in a robot file.",
            )
        if (tilt := sensors.transforms.tilt(base, sensors.scan_frame) or 0.0) > _STEEPEST:
            return Finding(
                "fault",
                f"{found}, tilted {math.degrees(tilt):.0f} degrees",
                "Mount it level, or the floor is taken for a wall.",
            )
        if abs(wrap(sensors.mount.yaw - filed.yaw)) > 0.1 or sensors.mount.upside_down != filed.upside_down:
            return Finding(
                "warning",
                f"{found}; the robot file differs",
                "tf is used. If it is wrong, set lidar_from_tf:=false.",
            )
        return Finding("ok", found)

    def _beams(self) -> Finding:
        beams = beams_of(self._sensors.scan)
        scan = read_beams(beams, self._sensors.mount, self._robot.footprint)
        if scan.blind:
            return Finding(
                "fault",
                "nearly every beam is invalid or hits the robot",
                "Uncover the lidar, and check the footprint in the robot file.",
            )
        gap = float(np.min(self._robot.footprint.distance(*scan.points.T), initial=math.inf))
        found = f"{len(beams.ranges)} beams, {len(scan.points)} degrees with a return" + (
            "" if scan.sees_behind else "; blind behind, so it will not reverse"
        )
        if gap < 0.05:
            return Finding(
                "warning",
                f"{found}; one is {gap:.2f} m from the footprint",
                "If that is part of the robot, enlarge the footprint in a robot file.",
            )
        return Finding("ok", found)

    def _watchdog(self) -> Finding:
        if math.isfinite(self._robot.command_timeout):
            return Finding(
                "ok",
                f"by its robot file, the base stops {self._robot.command_timeout:g} s after the last command",
            )
        if any(one.node_name == "watchdog" for one in self._node.get_publishers_info_by_topic(self._cmd_vel)):
            return Finding("ok", "a watchdog is running")
        return Finding(
            "warning",
            "the base may keep its last command if the link drops",
            "On the robot: ros2 run smart_rl watchdog",
        )

    def _bumper(self) -> Finding:
        inlets = [self._sensors.inlets[topic] for topic in names_for(self._node, self._robot, "bump")]
        if problem := next(filter(None, (inlet.problem for inlet in inlets)), ""):
            return Finding("warning", "bumps would go unnoticed", f"{problem}.")
        return Finding("ok", ", ".join(inlet.topic for inlet in inlets if inlet.publishers) or "none")

    def _joystick(self) -> Finding:
        if problem := self._joy.problem or self._pad.problem:
            return Finding("fault", problem, "Choose the layout with --pad here, and pad:= at launch.")
        if not self._joy.publishers:
            return Finding("ok", "no driver yet; teach.launch.py starts one")
        return Finding(
            "warning",
            f"{self._joy.topic} already has a driver",
            "If it is not teach.launch.py's, launch with joystick:=false.",
        )


def _robots(endpoints: list[Any]) -> list[Any]:
    return [one for one in endpoints if one.node_name not in ("learner", "watchdog")]
