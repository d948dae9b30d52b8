"""What the launch files share: an argument for every parameter and topic, passed on only if given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch.actions import (
    DeclareLaunchArgument,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from smart_rl.control.pad import load_layout
from smart_rl.documents import Section
from smart_rl.errors import UserError, unknown_name
from smart_rl.ros.options import LEARNER, TOPICS, Wiring, helps, parameters_in
from smart_rl.ros.processes import LOCALHOST, REACHING_OUT
from smart_rl.settings import Declared

_COMMON = {
    "namespace": "The robot's namespace.",
    "params_file": "A YAML file of parameters, such as config/learner.yaml. Arguments outrank it.",
    "use_sim_time": "Run on /clock.",
    "joystick": "Start the driver of a pad plugged into this machine.",
    "rviz": "Start RViz.",
    **{topic: f"Another name for the topic `{topic}`." for topic in TOPICS},
}
ON_LOCALHOST = {"localhost": "Keep discovery on this machine, away from real robots and other simulators."}


def describe(
    build: Callable[[Launch], list[Any]],
    defaults: Mapping[str, str],
    groups: Sequence[type[Declared]] = LEARNER,
    extra: Mapping[str, str] | None = None,
) -> Any:
    """A launch file. `defaults` are its own, and `extra` maps its other arguments to their help."""
    arguments = {**helps(*groups, defaults=defaults), **_COMMON, **(extra or {})}
    # Every default is empty, so that a skill or a parameter file can supply what was not typed.
    declared = [
        DeclareLaunchArgument(name, default_value="", description=help) for name, help in arguments.items()
    ]

    def start(context: Any) -> list[Any]:
        typed = context.launch_configurations
        for name in typed:
            if name not in arguments and get_close_matches(
                name.removesuffix("_topic"), arguments, cutoff=0.8
            ):
                raise UserError(unknown_name("launch argument", name, arguments))
        return build(Launch({name: typed[name] for name in arguments if typed[name]}, defaults))

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


class Launch:
    """The arguments of one launch, and the actions made from them."""

    def __init__(self, given: Mapping[str, str], defaults: Mapping[str, str]) -> None:
        self._given, self._defaults = given, defaults
        self.arguments = Section({**defaults, **given}, "launch argument")
        self._files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
        if self._files and not self._files[0].is_file():
            raise UserError(f"params_file: there is no file {given['params_file']}. Check the path.")

    def node(self, executable: str, *groups: type[Declared]) -> Any:
        """One of our nodes, with the parameters of `groups`. When it ends, so does the launch."""
        names = {*helps(*groups), "use_sim_time"}
        defaults, given = (
            {name: self._typed(name, value) for name, value in values.items() if name in names}
            for values in (self._defaults, self._given)
        )
        parameters = list(filter(None, [defaults, *self._files, given]))
        return self.foreign(
            "smart_rl", executable, name=executable, parameters=parameters, on_exit=Shutdown()
        )

    def foreign(self, package: str, executable: str, **options: Any) -> Any:
        """Any node, in the launch's namespace and with its remappings."""
        remappings = [(topic, self._given[topic]) for topic in TOPICS if topic in self._given]
        if "joy" in self._given:
            remappings.append(("joy/set_feedback", f"{self._given['joy']}/set_feedback"))
        remappings += [(f"/{topic}", self._given.get(topic, topic)) for topic in ("tf", "tf_static")]
        namespace = self._given.get("namespace")
        return Node(
            package=package,
            executable=executable,
            namespace=namespace,
            remappings=remappings,
            output="screen",
            **options,
        )

    def confinement(self) -> list[Any]:
        """It must come before the nodes."""
        if not self.arguments.flag("localhost", True):
            return []
        return [
            *(UnsetEnvironmentVariable(name) for name in REACHING_OUT),
            *(SetEnvironmentVariable(name, value) for name, value in LOCALHOST.items()),
        ]

    def accessories(self) -> list[Any]:
        """The pad's driver and RViz, where they are asked for."""
        actions = []
        if self.arguments.flag("joystick", False):
            actions.append(
                self._if_installed("joy", self.pad_driver(), parameters=[{"autorepeat_rate": 20.0}])
            )
        if self.arguments.flag("rviz", False):
            layout = Path(get_package_share_directory("smart_rl"), "config", "smart_rl.rviz")
            clock = {"use_sim_time": self.arguments.flag("use_sim_time", False)}
            actions.append(
                self._if_installed("rviz2", "rviz2", arguments=["-d", str(layout)], parameters=[clock])
            )
        return actions

    def pad_driver(self) -> str:
        """The one whose layout the learner will read, or every button would be misread."""
        filed = (parameters_in(self._files[0]) if self._files else None) or {}
        return load_layout(self.arguments.text("pad", str(filed.get("pad") or Wiring().pad))).driver

    def _if_installed(self, package: str, executable: str, **options: Any) -> Any:
        if package not in get_packages_with_prefixes():
            return LogInfo(
                msg=f"Going on without {executable}: install ros-$ROS_DISTRO-{package} to have it."
            )
        return self.foreign(package, executable, **options)

    def _typed(self, name: str, value: str) -> Any:
        """Text stays text, whatever it looks like to YAML; the node converts and checks it."""
        if name == "use_sim_time":
            return self.arguments.flag(name, False)
        return ParameterValue(value, value_type=str)
