"""The node `simulator`: the built-in 2D simulator, behind the topics of a real robot."""

from __future__ import annotations

import array
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped
from nav_msgs import msg as nav_msgs
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from smart_rl.control.senses import Odometry
from smart_rl.errors import UserError
from smart_rl.experiments.jobs import make_arena
from smart_rl.robot.body import TICK
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT
from smart_rl.robot.geometry import ORIGIN, Pose, Velocity
from smart_rl.robot.scan import Beams
from smart_rl.ros.coach import Coach
from smart_rl.ros.gazebo.server import gazebo
from smart_rl.ros.lockstep import Backend, Lockstep, stamp
from smart_rl.ros.options import SIMULATOR, Programme, Scenery
from smart_rl.ros.parameters import Parameters
from smart_rl.ros.running import running
from smart_rl.ros.scoreboard import Scoreboard, print_table
from smart_rl.ros.sensors import names_for
from smart_rl.ros.subject import open_subject
from smart_rl.ros.topics import LATCHED, advertise, message_class
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.simulator import SCAN_EVERY, Simulator


def main(arguments: Sequence[str]) -> None:
    with running("simulator", arguments) as runner, ExitStack() as stack:
        parameters = Parameters(runner.node, SIMULATOR, arguments)
        programme, scenery = parameters.read(Programme), parameters.read(Scenery)
        skill, task = open_subject(parameters)
        summary = Path(programme.summary).expanduser() if programme.summary else None
        if summary and (summary.is_dir() or not summary.parent.is_dir()):
            raise UserError(f"cannot write the summary to {summary}. Name a file in a folder that exists.")
        arena = make_arena(
            skill, programme.seed, scenery.map, scenery.world, physics=parameters.read(Physics)
        )
        arena.check()
        board = Scoreboard(task.name)
        backend: Backend
        if scenery.gazebo:
            backend = stack.enter_context(gazebo(runner, task, arena.physics, programme.seed, scenery.gui))
        else:
            backend = BuiltIn(runner.node, task.robot, arena.physics, programme.seed)
        world = Lockstep(runner, backend, task.robot, programme.speedup or float(not programme.unattended))
        coach = Coach(world, task, arena.stage, programme, board)
        backend.reset(coach.scenario(0))
        if programme.unattended:
            coach.run()
            if summary:
                board.save(summary)
            else:
                print_table(board.summary())
        if programme.stay or not programme.unattended:
            world.speedup = programme.speedup or 1.0
            world.run()


class BuiltIn:
    """The `Backend` of `sim.Simulator`."""

    def __init__(self, node: Node, robot: Robot, physics: Physics, seed: int) -> None:
        self._robot, self._physics, self._rng = robot, physics, np.random.default_rng(seed)
        self._scan = advertise(node, LaserScan, names_for(node, robot, "scan")[0])
        self._odom = advertise(node, nav_msgs.Odometry, names_for(node, robot, "odom")[0])
        self._tf_type = message_class("tf2_msgs/msg/TFMessage")
        if self._tf_type:
            self._tf = advertise(node, self._tf_type, "tf")
            self._tf_static = advertise(node, self._tf_type, "tf_static", LATCHED)
            mount = robot.mount
            lidar = _link(0.0, "base_link", "lidar", Pose(mount.x, mount.y, mount.yaw), mount.upside_down)
            self._tf_static.publish(self._tf_type(transforms=[lidar]))
        self.time = 0.0
        self.odometry = Odometry(0.0, ORIGIN, Velocity())
        self._ticks = 0

    def reset(self, scenario: Scenario) -> None:
        self.simulator = Simulator(self._robot, scenario, self._rng, self._physics, self.time)
        self._anchor = self.odometry.pose.compose(self.simulator.odometry.pose.relative(ORIGIN))

    def step(self, command: Velocity) -> None:
        simulator = self.simulator
        simulator.step(command)
        self._ticks += 1
        self.time = self._ticks * TICK
        self.odometry = Odometry(self.time, self._anchor.compose(simulator.odometry.pose), simulator.velocity)
        self._odom.publish(odometry_message(self.odometry))
        if self._tf_type:
            self._tf.publish(
                self._tf_type(transforms=[_link(self.time, "odom", "base_link", self.odometry.pose)])
            )
        if simulator.scan_is_due:
            self._scan.publish(scan_message(self.time, simulator.beams()))

    @property
    def pose(self) -> Pose:
        return self.simulator.pose

    @property
    def touching(self) -> bool:
        return self.simulator.touching

    @property
    def collided(self) -> bool:
        return self.simulator.collided

    @property
    def is_still(self) -> bool:
        return self.simulator.is_still

    @property
    def signals(self) -> Mapping[str, float]:
        signals = dict(self.simulator.signals)
        if OPPONENT[0] in signals:
            seen = self._anchor.compose(Pose(*(signals[name] for name in OPPONENT)))
            signals.update(zip(OPPONENT, seen[:2], strict=True))
        return signals


def odometry_message(odometry: Odometry) -> Any:
    message = nav_msgs.Odometry()
    message.header.stamp, message.header.frame_id = stamp(odometry.stamp), "odom"
    message.child_frame_id = "base_link"
    pose, twist = message.pose.pose, message.twist.twist
    pose.position.x, pose.position.y = float(odometry.pose.x), float(odometry.pose.y)
    pose.orientation = _rotation(odometry.pose.yaw)
    twist.linear.x, twist.angular.z = map(float, odometry.velocity)
    return message


def scan_message(seconds: float, beams: Beams) -> Any:
    message = LaserScan(
        angle_min=beams.angle_min,
        angle_max=beams.angle_min + beams.angle_increment * (len(beams.ranges) - 1),
        angle_increment=beams.angle_increment,
        scan_time=SCAN_EVERY * TICK,
        range_min=beams.range_min,
        range_max=beams.range_max,
        ranges=array.array("f", beams.ranges.astype(np.float32).tobytes()),
    )
    message.header.stamp, message.header.frame_id = stamp(seconds), "lidar"
    return message


def _link(seconds: float, parent: str, child: str, pose: Pose, upside_down: bool = False) -> Any:
    link = TransformStamped(child_frame_id=child)
    link.header.stamp, link.header.frame_id = stamp(seconds), parent
    link.transform.translation.x, link.transform.translation.y = float(pose.x), float(pose.y)
    link.transform.rotation = _rotation(pose.yaw, upside_down)
    return link


def _rotation(yaw: float, upside_down: bool = False) -> Any:
    cos, sin = math.cos(yaw / 2), math.sin(yaw / 2)
    return Quaternion(x=cos, y=sin, z=0.0, w=0.0) if upside_down else Quaternion(z=sin, w=cos)
