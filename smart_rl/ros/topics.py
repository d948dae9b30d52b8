"""Topics whose type and QoS follow the other side, since a mismatch in either is silent."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from smart_rl.robot.geometry import STILL, Velocity
from smart_rl.robot.messages import velocity_of

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

TWIST, STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
KEPT = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def message_class(type_name: str) -> Any:
    """The class of a type such as `std_msgs/msg/Bool`; None if it is not installed."""
    parts = type_name.split("/")
    try:
        return getattr(import_module(f"{parts[0]}.msg"), parts[-1])
    except (ImportError, AttributeError, ValueError):
        return None


def twist_types(choice: str) -> list[str]:
    return [TWIST, STAMPED] if choice == "auto" else [f"geometry_msgs/msg/{choice}"]


def best_effort(depth: int) -> QoSProfile:
    """It hears reliable and best-effort publishers alike."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def subscribe(
    node: Node, kind: Any, topic: str, callback: Callable[[Any], None], qos: QoSProfile | int
) -> Any:
    """With no handler of QoS events: each would slow every wait of the executor."""
    events = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(kind, topic, callback, qos, event_callbacks=events)


def advertise(node: Node, kind: Any, topic: str, qos: QoSProfile | int = 10) -> Any:
    return node.create_publisher(
        kind, topic, qos, event_callbacks=PublisherEventCallbacks(use_default_callbacks=False)
    )


def topics_of(node: Node, *type_names: str) -> list[str]:
    """The topics on which somebody publishes one of these types."""
    return [
        topic
        for topic, types in node.get_topic_names_and_types()
        if set(types) & set(type_names) and node.count_publishers(topic)
    ]


class Inlet:
    """A subscription to the first of `topics` that is published. Call `follow` regularly.

    It starts with the first of `types`; with none, it takes any type. Given no `qos`, it is reliable where
    the publishers are, so that a key press or a goal is not lost on Wi-Fi.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        types: Sequence[str],
        callback: Callable[[Any], None],
        qos: QoSProfile | None = None,
    ) -> None:
        self._node, self._topics, self.types = node, topics, types
        self._callback, self._qos = callback, qos
        self._subscription: Any = None
        self._form = (self._topics[0], "", True)
        self.publishers: list[Any] = []
        self.problem = ""
        if types:
            self._connect(self._topics[0], types[0], True)

    @property
    def topic(self) -> str:
        return self._node.resolve_topic_name(self._form[0])

    @property
    def lossy(self) -> bool:
        return any(one.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for one in self.publishers)

    def follow(self) -> None:
        self.problem = ""
        for topic in self._topics:
            name = self._node.resolve_topic_name(topic)
            self.publishers = self._node.get_publishers_info_by_topic(name)
            if self.publishers:
                break
        else:
            return
        offered = {publisher.topic_type for publisher in self.publishers}
        usable = [kind for kind in (self._form[1], *(self.types or sorted(offered))) if kind in offered]
        if not usable:
            self.problem = f"{name} carries {min(offered)}, but {' or '.join(self.types)} is needed"
        elif message_class(usable[0]) is None:
            self.problem = f"{name} is not heard: install {usable[0].split('/')[0]}"
        else:
            self._connect(topic, usable[0], bool(self._qos) or not self.lossy)
            if len(offered) > 1:
                self.problem = f"{name} carries two types, and only {usable[0]} is heard; make them agree"

    def _connect(self, topic: str, type_name: str, reliable: bool) -> None:
        if self._form == (topic, type_name, reliable) or (kind := message_class(type_name)) is None:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)  # first: Fast DDS allows one type a topic
        self._form = (topic, type_name, reliable)
        qos = self._qos or (20 if reliable else best_effort(20))
        self._subscription = subscribe(self._node, kind, topic, self._callback, qos)


class CommandLink:
    """Both ends of `cmd_vel`, in the type that the base subscribes to. Call `follow` regularly."""

    def __init__(
        self, node: Node, topic: str, choice: str, hear: Callable[[Velocity], None], zero_stamp: bool = False
    ) -> None:
        self._node, self._topic, self._types = node, topic, twist_types(choice)
        self._hear, self.zero_stamp = hear, zero_stamp
        self.topic = node.resolve_topic_name(topic)
        self.frame = "base_link"
        self.last: Velocity | None = None
        self.problem = ""
        self._connect(self._types[0])

    def follow(self) -> None:
        node = self._node
        listening = self._others(node.get_subscriptions_info_by_topic(self.topic))
        wanted = listening or self._others(node.get_publishers_info_by_topic(self.topic))
        # A recorder may have copied our first guess of Twist, so a stamped subscriber counts for more.
        best = next((kind for kind in reversed(self._types) if kind in wanted), self.type)
        if best != self.type:
            node.destroy_subscription(self._subscription)
            node.destroy_publisher(self._publisher)
            self._connect(best)
        if self.type in listening:
            self.problem = ""
        elif listening:
            self.problem = f"the base takes {listening[0]} on {self.topic}; change cmd_vel_type"
        else:
            self.problem = f"nothing subscribes to {self.topic}; start the base, or remap cmd_vel"

    def send(self, command: Velocity, by_watchdog: bool = False) -> None:
        twist = Twist()
        twist.linear.x, twist.angular.z = float(command.speed), float(command.turn)
        if by_watchdog:
            twist.angular.x = -0.0  # still zero to any base, but the learner can tell it from a driver's
        message: Any = twist
        if self.type == STAMPED:
            message = TwistStamped(twist=twist)
            message.header.frame_id = self.frame
            if not self.zero_stamp:
                message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self.last = command

    def halt(self, by_watchdog: bool = False) -> None:
        """Several zeros, with time for them to leave before the process ends."""
        for _ in range(5):
            self.send(STILL, by_watchdog)
            time.sleep(0.04)

    def _connect(self, type_name: str) -> None:
        self.type, kind = type_name, message_class(type_name)
        self._publisher = advertise(self._node, kind, self._topic)
        self._subscription = subscribe(self._node, kind, self._topic, self._on_message, best_effort(20))

    def _on_message(self, message: Any) -> None:
        roll = getattr(message, "twist", message).angular.x
        if not (roll == 0 and math.copysign(1, roll) < 0 and velocity_of(message) == STILL):
            self._hear(velocity_of(message))

    def _others(self, endpoints: Sequence[Any]) -> list[str]:
        """The types of all `endpoints` but our own and a watchdog's, which only follows the others."""
        ours = (self._node.get_name(), self._node.get_namespace())
        theirs = (one for one in endpoints if (one.node_name, one.node_namespace) != ours)
        return [one.topic_type for one in theirs if one.node_name != "watchdog"]
