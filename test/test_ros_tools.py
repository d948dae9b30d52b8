"""`doctor`, `panel`, `demo`, and the parts of the nodes that need no second process."""

import json
import math
import os
import pty
import select
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or install the `ros` extra")

from geometry_msgs.msg import TransformStamped
from ros_rig import Rig

from smart_rl.robot.description import load_robot
from smart_rl.robot.geometry import Pose
from smart_rl.ros.lockstep import pose_message
from smart_rl.ros.processes import private_domain
from smart_rl.ros.sensors import Sensors

CONFIG = Path(__file__).parents[1] / "config"
SMART_RL = [sys.executable, "-m", "smart_rl"]


def examine(rig, *options):
    doctor = rig.child("doctor", [*SMART_RL, "doctor", "--json", "--seconds", "1", *options])
    rig.until(lambda: doctor.process.poll() is not None or rig.node.count_publishers("cmd_vel"))
    assert not rig.node.count_publishers("cmd_vel") and not rig.commands
    return doctor.process.returncode, json.loads(doctor.log.read_text())


def test_the_doctor_describes_a_robot_and_finds_its_clock_ahead_without_moving_it(tmp_path):
    with Rig(tmp_path, "turtlebot4", "tb4", simulated_time=False) as rig:
        rig.add_base(stamped=True)
        rig.clock_offset = 22.0
        code, checks = examine(rig, "--robot", "turtlebot4", "--namespace", "tb4")
    assert "/tb4/scan at" in checks["scan"]["found"] and "best effort" in checks["odom"]["found"]
    assert checks["cmd_vel"]["found"] == "/tb4/cmd_vel takes TwistStamped" and checks["beams"]["ok"]
    assert "turned 90 degrees, from the robot file" in checks["lidar_pose"]["found"]
    assert code == 1 and not checks["clocks"]["ok"] and "zero_stamp" in checks["clocks"]["fix"]


@pytest.mark.slow
def test_the_doctor_points_to_the_topics_of_a_robot_in_another_namespace(tmp_path):
    with Rig(tmp_path, namespace="j100", simulated_time=False) as rig:
        rig.add_base()
        code, checks = examine(rig)
    assert (
        code == 1 and "/j100/scan" in checks["scan"]["found"] and "/j100/cmd_vel" in checks["cmd_vel"]["fix"]
    )
    assert checks["watchdog"]["status"] == "warning"


def test_the_panel_shows_a_learner_and_its_keys_reach_it(tmp_path):
    (tmp_path / "misplaced.yaml").write_text("/other:\n  ros__parameters:\n    practice: 3\n")
    files = [
        part
        for file in (CONFIG / "learner.yaml", tmp_path / "misplaced.yaml")
        for part in ("--params-file", str(file))
    ]
    terminal, theirs = pty.openpty()
    screen = bytearray()

    def shows(text):
        while select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 65536))
        return text.encode() in screen

    with Rig(tmp_path, namespace="r1", simulated_time=False) as rig:
        rig.add_base(stamped=True)
        rig.clock_offset = 5.0
        command, environment = (
            [*SMART_RL, "panel", "--namespace", "r1"],
            {**rig.environment, "TERM": "xterm", "COLUMNS": "160"},
        )
        panel = subprocess.Popen(command, env=environment, stdin=theirs, stdout=theirs, stderr=theirs)
        rig.callback(panel.kill)
        rig.each_tick = lambda: shows("")
        learner = rig.start(*files, stale_after=3)
        rig.until(lambda: shows("observing") and shows("set zero_stamp:=true"))
        for key, text in (
            ("y", "Refused: nothing has been learned"),
            ("a", "the person is driving"),
            (" ", "stopped on request"),
        ):
            rig.until(
                lambda key=key, text=text: shows(text) or (os.write(terminal, key.encode()) and rig.run(0.3))
            )
        assert rig.status["phase"] == "stopped"
        os.write(terminal, b"q")
        rig.until(lambda: panel.poll() == 0)
    log = learner.log.read_text()
    assert "misplaced.yaml applies" in log and "learner.yaml applies" not in log


def link(parent, child, x, quaternion):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.transform.translation.x = parent, x
    rotation = message.transform.rotation
    rotation.x, rotation.y, rotation.z, rotation.w = quaternion
    return message


def test_tf_outranks_the_robot_file_and_places_goals_and_the_opponent(tmp_path):
    with Rig(tmp_path, simulated_time=False) as rig:
        sensors = Sensors(rig.node, load_robot("rosbot_xl"), lambda: 0.0)
        sensors.listen_for((), opponent=True)
        rig.runner.regularly(sensors.follow)
        rig.until(lambda: sensors.mount_source)  # on `scan` and `odom`, since nothing has the preset's names
        assert sensors.mount == load_robot("rosbot_xl").mount
        links = [
            link("base_link", "lidar", 0.1, (1.0, 0.0, 0.0, 0.0)),
            link("map", "odom", 5.0, (0.0, 0.0, 1.0, 0.0)),
        ]
        sensors.transforms.add(SimpleNamespace(transforms=links))
        rig.until(lambda: sensors.mount_source == "tf")
        assert sensors.mount.upside_down and sensors.mount.x == pytest.approx(0.1)
        place = pose_message(0.0, 3.0, 1.0)
        place.header.frame_id = "/map"
        assert sensors.in_odometry(place).distance(Pose(2.0, -1.0)) < 1e-9
        rig.publish("opponent_pose", place)
        rig.until(lambda: sensors.take(0.0).signals)
        assert sensors.take(0.0).signals == pytest.approx({"opponent.x": 2.0, "opponent.y": -1.0})
        assert not sensors.take(10.0).signals
        place.header.frame_id = ""
        assert math.dist(sensors.in_odometry(place)[:2], (3.0, 1.0)) == 0


def test_a_vendors_bumper_is_heard_on_the_usual_topic(tmp_path):
    (tmp_path / "mine.yaml").write_text("based_on: generic\nbumper_type: std_msgs/msg/UInt8\n")
    publish = (
        "import rclpy; from std_msgs.msg import UInt8; rclpy.init(); node = rclpy.create_node('base');"
        "out = node.create_publisher(UInt8, 'bump', 1);"
        "node.create_timer(0.1, lambda: out.publish(UInt8(data=1))); rclpy.spin(node)"
    )
    with Rig(tmp_path, simulated_time=False) as rig:
        sensors = Sensors(rig.node, load_robot(tmp_path / "mine.yaml"), lambda: 0.0)
        rig.runner.regularly(sensors.follow)
        rig.child("base", [sys.executable, "-c", publish])
        rig.until(lambda: sensors.take(0.0).bump)
        assert not sensors.problems


def test_a_private_domain_is_nobody_elses_and_names_no_peer(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "101")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    with private_domain() as one, private_domain() as other:
        assert len({"101", one["ROS_DOMAIN_ID"], other["ROS_DOMAIN_ID"]}) == 3
        assert "ROS_STATIC_PEERS" not in one
        assert one.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" or one["ROS_LOCALHOST_ONLY"] == "1"


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--no-ros"]])
def test_in_the_demo_the_learner_beats_its_teacher(cli, options):
    result = cli("demo", *options)
    assert result["ros"] == (not options)
    for task in ("corridor", "navigate"):
        teacher, learner = result[task]["teacher"], result[task]["rematch"]
        assert learner["successes"] >= teacher["successes"] and not learner["collisions"]
        assert learner["mean_seconds"] < teacher["mean_seconds"]
