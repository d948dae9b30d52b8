"""Any simulator behind the learner's topics, with `/clock` stepped once for each command."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TwistStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, Float64

from smart_rl.control.senses import Odometry
from smart_rl.control.teachers import PEOPLE
from smart_rl.robot.body import TICK
from smart_rl.robot.description import Robot
from smart_rl.robot.episode import OPPONENT, OPPONENT_TOPIC
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.robot.messages import stamp_of, velocity_of
from smart_rl.ros.remote import Remote
from smart_rl.ros.running import Runner
from smart_rl.ros.sensors import names_for
from smart_rl.ros.topics import advertise, subscribe
from smart_rl.sim.scenarios import Scenario

_LONGEST_DECISION = 2.0  # s of wall time; after that the world goes on without the command


class Backend(Protocol):
    """A simulated robot. It publishes `scan` and `odom` itself, with odometry in the frame `odom`."""

    def reset(self, scenario: Scenario) -> None:
        """Stand the robot at the scenario's start. Time and odometry go on unbroken, as if it was carried."""

    def step(self, command: Velocity) -> None:
        """Advance by one tick, and publish that tick's readings."""

    @property
    def time(self) -> float: ...

    @property
    def odometry(self) -> Odometry: ...

    @property
    def pose(self) -> Pose:
        """The truth."""

    @property
    def touching(self) -> bool: ...

    @property
    def collided(self) -> bool:
        """Since the last reset."""

    @property
    def is_still(self) -> bool: ...

    @property
    def signals(self) -> Mapping[str, float]: ...


def stamp(seconds: float) -> Any:
    """To the microsecond, so that summed ticks meet the learner's timer exactly."""
    whole, micro = divmod(round(seconds * 1e6), 1_000_000)
    return Time(sec=whole, nanosec=micro * 1000)


def pose_message(seconds: float, x: float, y: float) -> Any:
    message = PoseStamped()
    message.header.stamp, message.header.frame_id = stamp(seconds), "odom"
    message.pose.position.x, message.pose.position.y = float(x), float(y)
    return message


class Lockstep:
    """The world waits for a driving policy's command, so results do not depend on the machine's speed."""

    def __init__(self, runner: Runner, backend: Backend, robot: Robot, speedup: float = 0.0) -> None:
        self.runner, self.backend, self.learner = runner, backend, Remote(runner)
        self.after_tick: Callable[[], None] = lambda: None
        self._timeout, self.speedup = robot.command_timeout, speedup
        self._command, self._commanded_at, self._answered = STILL, 0.0, False
        self._due = time.monotonic()
        self._touching: bool | None = None
        node = runner.node
        self._clock = advertise(node, Clock, "/clock", 1)
        self._bump = advertise(node, Bool, "bump")
        self._signals: dict[str, Any] = {}
        subscribe(node, TwistStamped, names_for(node, robot, "cmd_vel")[0], self._on_command, 1)

    def tick(self) -> None:
        backend, status = self.backend, self.learner.status
        expired = backend.time - self._commanded_at > self._timeout
        backend.step(STILL if expired else self._command)
        if backend.touching != self._touching:
            self._touching = backend.touching
            self._bump.publish(Bool(data=bool(backend.touching)))
        self._publish_signals(backend.signals)
        self._answered = False
        self._clock.publish(Clock(clock=stamp(backend.time)))
        self.after_tick()
        if self._policy_drives():
            self.runner.spin(lambda: self._answered or not self._policy_drives(), _LONGEST_DECISION)
        by_person = status.get("teacher", "teleop") in PEOPLE or status["driver"] == "person"
        if speedup := self.speedup or float(by_person):
            self._due = max(self._due + TICK / speedup, time.monotonic() + 0.001)
            self.runner.spin(seconds=self._due - time.monotonic())
        else:
            self.runner.spin(lambda: self._answered, TICK)

    def run(self, until: Callable[[], object] = lambda: False) -> None:
        while not until():
            self.tick()

    def _policy_drives(self) -> bool:
        return self.learner.status.get("driver") in ("teacher", "learner") and self.learner.silence < 5

    def _on_command(self, message: Any) -> None:
        self._command, self._commanded_at = velocity_of(message), self.backend.time
        # An answer to an earlier tick is no answer to this one.
        self._answered = not 0 < stamp_of(message) < self.backend.time - TICK / 2

    def _publish_signals(self, signals: Mapping[str, float]) -> None:
        messages = {name: Float64(data=float(value)) for name, value in signals.items() if "." not in name}
        if OPPONENT[0] in signals:
            messages[OPPONENT_TOPIC] = pose_message(self.backend.time, *(signals[name] for name in OPPONENT))
        for topic, message in messages.items():
            if topic not in self._signals:
                self._signals[topic] = advertise(self.runner.node, type(message), topic)
            self._signals[topic].publish(message)
