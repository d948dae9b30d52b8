"""ROS messages as the core's values. Only their fields are read, so rclpy's and rosbags' both serve."""

from __future__ import annotations

import math
from operator import attrgetter
from typing import Any

import numpy as np

from smart_rl.robot.geometry import Pose, Velocity
from smart_rl.robot.scan import Beams

NUMBER_TYPES = ("std_msgs/msg/Float32", "std_msgs/msg/Float64")
BOOL = "std_msgs/msg/Bool"
_CONTACTS = (1, 2, 4)  # of a Create 3's hazards: bump, cliff and wheel drop, but not its limit on reversing


def seconds_of(stamp: Any) -> float:
    """Of a builtin_interfaces/Time."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def stamp_of(message: Any) -> float:
    """Of any message with a header."""
    return seconds_of(message.header.stamp)


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote `/base_link` for the frame that tf2 calls `base_link`."""
    return frame_id.strip().lstrip("/")


def beams_of(scan: Any) -> Beams:
    """Of a LaserScan."""
    with np.errstate(invalid="ignore"):  # some drivers send signalling NaNs
        ranges = np.asarray(scan.ranges, dtype=float)
    return Beams(
        ranges,
        float(scan.angle_min),
        float(scan.angle_increment),
        float(scan.range_min) if math.isfinite(scan.range_min) else 0.0,
        float(scan.range_max),
    )


def pose_of(message: Any) -> Pose:
    """Of a Pose, or of what wraps one: PoseStamped, PoseWithCovarianceStamped, Odometry."""
    while hasattr(message, "pose"):
        message = message.pose
    q = message.orientation
    # This form holds for a quaternion of any length, and gives 0 for one left unset.
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return Pose(float(message.position.x), float(message.position.y), yaw)


def velocity_of(message: Any) -> Velocity:
    """Of a Twist, or of what wraps one: TwistStamped, Odometry."""
    while hasattr(message, "twist"):
        message = message.twist
    return Velocity(float(message.linear.x), float(message.angular.z))


def odometry_of(message: Any) -> tuple[float, Pose, Velocity]:
    """Stamp, pose and velocity of an Odometry."""
    return stamp_of(message), pose_of(message), velocity_of(message)


def is_pressed(bumper: Any) -> bool:
    """Of a Bool, a create_msgs/Bumper or an irobot_create_msgs/HazardDetectionVector."""
    if hasattr(bumper, "detections"):
        return any(detection.type in _CONTACTS for detection in bumper.detections)
    return any(getattr(bumper, name, False) for name in ("data", "is_left_pressed", "is_right_pressed"))


def number_of(message: Any, signal: str) -> float | None:
    """The number that a task names TOPIC or TOPIC.FIELD; None if the message has no such number."""
    try:
        return float(attrgetter(signal.partition(".")[2] or "data")(message))
    except (AttributeError, TypeError, ValueError):
        return None
