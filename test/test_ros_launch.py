"""The launch files under the real `ros2 launch`, where the package has been built with colcon."""

import json
import os
import shutil
import signal

import pytest

pytest.importorskip("launch_ros", reason="needs a sourced ROS 2 distribution")

from ament_index_python.packages import get_packages_with_prefixes
from ros_rig import Domain, Rig

from smart_rl.ros.launching import Launch
from smart_rl.store.skill import Skill

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2") or "smart_rl" not in get_packages_with_prefixes(),
    reason="needs smart_rl built with colcon, and its workspace sourced",
)


def launch(domain, name, **arguments):
    typed = [f"{key}:={value}" for key, value in arguments.items()]
    return domain.child(name, ["ros2", "launch", "smart_rl", f"{name}.launch.py", *typed])


def test_a_skill_from_the_simulator_is_taught_further_and_run_by_its_folder_alone(tmp_path):
    skill, summary = tmp_path / "2024.10", tmp_path / "summary.json"
    programme = {"demos": 1, "episodes": 1, "rematch": False, "stay": False, "summary": summary}
    with Domain(tmp_path) as domain:
        launch(
            domain, "sim", task="obstacle", robot="roomba", learner="lookahead", skill=skill, **programme
        ).wait()
    assert json.loads(summary.read_text())["practice"]["episodes"] == 1

    drive(tmp_path, "teach", "observing", skill=skill, teacher="coded")
    assert len(Skill.open(skill).lessons) == 3
    drive(tmp_path, "run", "driving", skill=skill)
    assert len(Skill.open(skill).lessons) == 3


def test_the_pad_of_a_parameter_file_chooses_the_driver(tmp_path):
    (tmp_path / "learner.yaml").write_text("/**:\n  ros__parameters:\n    pad: xbox\n")
    given = {"joystick": "true", "params_file": str(tmp_path / "learner.yaml")}
    assert Launch(given, {}).pad_driver() == "joy_node"
    assert Launch(given | {"pad": "game_controller"}, {}).pad_driver() == "game_controller_node"


def drive(folder, name, phase, **arguments):
    with Rig(folder, "roomba", "r1") as rig:
        rig.add_base()
        rig.process = launch(
            rig, name, namespace="r1", goal_pose="target", use_sim_time=True, joystick=False, **arguments
        )
        rig.until(lambda: rig.status.get("fault") == "" and rig.node.count_subscribers("target"))
        assert (rig.status["task"], rig.status["robot"], rig.status["phase"]) == ("obstacle", "roomba", phase)
        assert rig.stays_still()
        rig.call("start_episode")
        rig.until(lambda: rig.body.pose.x > 0.3)
        os.killpg(rig.process.process.pid, signal.SIGINT)
        rig.wait(lambda: rig.process.process.poll() is not None and not any(rig.command))
