"""Made-up bags: a robot drives round a box-shaped room, past one pillar."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from smart_rl.robot.geometry import Pose
from smart_rl.robot.scan import Mount
from smart_rl.sim.world import World

ROOM = World(
    np.array([(-2.0, -1, 6, -1), (6, -1, 6, 6), (6, 6, -2, 6), (-2, 6, -2, -1)]), np.array([(1.5, 2.0, 0.3)])
)
SPEED, TURN = 0.4, 0.2
EPOCH = 1_700_000_000


@dataclass(frozen=True)
class Drive:
    """Odometry at 20 Hz; scans and commands at 10 Hz. It starts at the room's origin."""

    seconds: float = 12.0
    speed: float = SPEED
    turn: float = TURN
    mount: Mount = Mount(0.1, 0.0, 0.5)  # noqa: RUF009  (it is frozen)
    clockwise: bool = False  # a negative angle increment
    beams: int = 360
    command: str = "Twist"
    asked: tuple = (SPEED, TURN)
    namespace: str = ""
    leave_out: tuple = ()
    odometry_on_tf: bool = False
    tilt: float = 0.0
    first_stamp: float = 100.0
    recorded_at: float = EPOCH
    slowdown: float = 1.0  # of a simulator against the recorder's clock

    def pose(self, time):
        angle = self.turn * time
        chord = self.speed * time * np.sinc(angle / math.tau)
        return Pose(chord * math.cos(angle / 2), chord * math.sin(angle / 2), angle)

    def messages(self, ros1=False):
        """(topic, recorder's time, message), in order."""
        make = Messages(ros1)
        mount = self.mount
        roll = math.pi if mount.upside_down else self.tilt
        found = [
            ("tf_static", 0.0, make.tf(0, "base_link", "laser", Pose(mount.x, mount.y, mount.yaw), roll))
        ]
        for tick in range(round(self.seconds * 20) + 1):
            time = tick / 20
            stamp, pose = self.first_stamp + time, self.pose(time)
            believed = Pose(30, -20, 2.0).compose(pose)
            if self.odometry_on_tf:
                found.append(("tf", time, make.tf(stamp, "/odom", "/base_link", believed)))
            else:
                found.append(("odom", time, make.odometry(stamp, believed, self.speed, self.turn)))
            if tick % 2 == 0:
                found.append(("scan", time + 0.001, self._scan(make, stamp, pose)))
                found.append(("cmd_vel", time + 0.002, make.command(self.command, stamp, *self.asked)))
        return [
            (f"{self.namespace}/{topic}", self.recorded_at + time * self.slowdown, message)
            for topic, time, message in found
            if topic not in self.leave_out
        ]

    def _scan(self, make, stamp, pose):
        mount, step = self.mount, math.tau / self.beams
        around = ROOM.cast(pose.compose(Pose(mount.x, mount.y, mount.yaw)), 0.0, step, self.beams, 12.0)
        order = np.arange(self.beams) * (-1 if mount.upside_down != self.clockwise else 1)
        ranges = around[order].astype(np.float32)
        increment = -step if self.clockwise else step
        return make(
            "sensor_msgs/msg/LaserScan",
            *(make.header(stamp, "laser"), 0.0, increment * (self.beams - 1), increment, 0.0, 0.1, 0.1, 12.0),
            *(ranges, ranges[:0]),
        )

    def but(self, **changes):
        return replace(self, **changes)


@cache
def types(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if ros1:
        store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
        )
    store.register(get_types_from_msg("float32 charge", "lab_msgs/msg/Battery"))
    store.register(
        get_types_from_msg("bool is_left_pressed\nbool is_right_pressed", "create_msgs/msg/Bumper")
    )
    return store


@dataclass
class Messages:
    ros1: bool = False

    def __call__(self, name, *values):
        return types(self.ros1).types[name if "/" in name else f"geometry_msgs/msg/{name}"](*values)

    def header(self, stamp, frame):
        time = self("builtin_interfaces/msg/Time", *divmod(round(stamp * 1e9), 10**9))
        return self("std_msgs/msg/Header", *[0] * self.ros1, time, frame)

    def rotation(self, yaw, roll=0.0):
        (cos, sin), (flat, over) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in (yaw, roll))
        return self("Quaternion", cos * over, sin * over, sin * flat, cos * flat)

    def pose(self, pose):
        return self("Pose", self("Point", pose.x, pose.y, 0.0), self.rotation(pose.yaw))

    def tf(self, stamp, parent, child, pose, roll=0.0):
        move = self("Transform", self("Vector3", pose.x, pose.y, 0.2), self.rotation(pose.yaw, roll))
        link = self("TransformStamped", self.header(stamp, parent), child, move)
        return self("tf2_msgs/msg/TFMessage", [link])

    def command(self, kind, stamp, speed, turn):
        twist = self("Twist", self("Vector3", speed, 0.0, 0.0), self("Vector3", 0.0, 0.0, turn))
        return twist if kind == "Twist" else self(kind, self.header(stamp, "base_link"), twist)

    def odometry(self, stamp, pose, speed, turn):
        place = self("PoseWithCovariance", self.pose(pose), np.zeros(36))
        motion = self("TwistWithCovariance", self.command("Twist", 0, speed, turn), np.zeros(36))
        return self("nav_msgs/msg/Odometry", self.header(stamp, "odom"), "base_link", place, motion)


def write(path, messages, storage="sqlite3", compression=""):
    """`storage` is sqlite3, mcap or ros1. `compression` is file, message or storage; for ros1, bz2 or lz4."""
    ros1 = storage == "ros1"
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
            )
    store, connections = types(ros1), {}
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    with writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], round(time * 1e9), serialize(message, kind))
    return path
