"""The robot in Gazebo, advanced one tick at a time, so that no result depends on the machine's speed."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from smart_rl.control.senses import Odometry
from smart_rl.errors import UserError
from smart_rl.robot.body import TICK
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.robot.messages import beams_of, odometry_of, stamp_of
from smart_rl.ros.gazebo.requests import Check, Requests
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.sdf import SCAN_PERIOD, STEP
from smart_rl.sim.simulator import Simulator
from smart_rl.sim.world import World
from smart_rl.tasks.task import Task

_STARTING = 90.0  # s of wall time
_SETTLING_TICKS = 4


class Gazebo:
    """The bridge publishes scans and odometry. `node` is this backend's own, and is spun only here."""

    def __init__(
        self, node: Node, task: Task, topics: Mapping[str, str], requests: Requests, check: Check
    ) -> None:
        self._node, self._task, self.requests, self._check = node, task, requests, check
        self.signals: Mapping[str, float] = {}
        self._truth = self.odometry = Odometry(0.0, Pose(), STILL)
        self.scan, self.scenario = LaserScan(), Scenario(World(), Pose())
        self.touching = self.collided = False
        self._drive = node.create_publisher(Twist, "gazebo/drive", 10)
        node.create_subscription(LaserScan, topics["scan"], self._hear_scan, 10)
        node.create_subscription(OdometryMessage, topics["odom"], self._hear_odometry, 10)
        node.create_subscription(OdometryMessage, "gazebo/truth", self._hear_truth, 10)
        node.create_subscription(Bool, "gazebo/contact", self._hear_contact, 10)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._warm_up()

    @property
    def time(self) -> float:
        return self.odometry.stamp

    @property
    def pose(self) -> Pose:
        return self._truth.pose

    @property
    def is_still(self) -> bool:
        return self.odometry.velocity.is_still

    def reset(self, scenario: Scenario) -> None:
        while not self.is_still:
            self.step(STILL)
        if self.collided:
            # Gazebo crashes if a model is removed that was touched in its last step.
            self.requests.place(self.scenario.start)
            self._stand()
        self.scenario = scenario
        self.requests.stage(scenario, self._task.goal.radius if self._task.goal else 0.0)
        self._catch_up(0.02)
        self._stand()
        self.touching = self.collided = False
        if self.pose.distance(scenario.start) > 0.02 or not self._sees(scenario):
            raise UserError(
                "Gazebo's lidar does not show the world that was built. Its rendering may be broken: "
                "try LIBGL_ALWAYS_SOFTWARE=1, or `make gazebo-setup`."
            )

    def step(self, command: Velocity) -> None:
        due = self.time + TICK - STEP / 2
        self.touching = False
        self._send(command)
        began = time.monotonic()
        while min(self.time, self._truth.stamp, stamp_of(self.scan) + SCAN_PERIOD - STEP) < due:
            self._executor.spin_once(timeout_sec=0.2)
            self._check(time.monotonic() - began)

    def _stand(self) -> None:
        """Until a request has taken effect, and a scan has shown it."""
        for _ in range(_SETTLING_TICKS):
            self.step(STILL)

    def _warm_up(self) -> None:
        """Messages are lost until every link of the bridge is up, so nudge until all readings come."""
        deadline = time.monotonic() + _STARTING
        while not (self.time and self._truth.stamp and len(self.scan.ranges)):
            if time.monotonic() > deadline:
                raise UserError(
                    "Gazebo runs, but its scans and odometry do not reach ROS. Check that ros_gz_bridge was "
                    "built for this Gazebo, or use `make gazebo-setup`."
                )
            self._check(0.0)
            self._send(STILL)
            self._listen(0.2)
        self._catch_up(0.5)

    def _catch_up(self, quiet: float) -> None:
        """Hear out any ticks that are still queued; otherwise every later command would come that late."""
        heard = None
        while heard != self.time:
            heard = self.time
            self._listen(quiet)

    def _listen(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def _send(self, command: Velocity) -> None:
        message = Twist()
        message.linear.x, message.angular.z = map(float, self._task.robot.clip(command))
        self._drive.publish(message)

    def _sees(self, scenario: Scenario) -> bool:
        """Gazebo accepts a model that it then fails to load, and an empty world would be an easy one."""
        ideal = Simulator(self._task.robot, scenario, np.random.default_rng(0), Physics(lidar_noise=0.0))
        reach = self._task.robot.lidar.range_max
        expected, seen = (np.clip(beams.ranges, 0, reach) for beams in (ideal.beams(), beams_of(self.scan)))
        returns = np.minimum(expected, seen) < reach - 0.5
        return bool((np.abs(expected - seen)[returns] > 0.5).sum() <= 2 + returns.sum() / 4)

    def _hear_scan(self, message: Any) -> None:
        self.scan = message

    def _hear_odometry(self, message: Any) -> None:
        self.odometry = Odometry(*odometry_of(message))

    def _hear_truth(self, message: Any) -> None:
        self._truth = Odometry(*odometry_of(message))

    def _hear_contact(self, message: Any) -> None:
        self.touching = self.collided = True
