"""A node's parameters, read into the declared settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from smart_rl.documents import Section
from smart_rl.errors import UserError, unknown_name
from smart_rl.ros.options import LEARNER, SIMULATOR, TOPICS, helps, parameters_in
from smart_rl.settings import Declared

T = TypeVar("T", bound=Declared)


class Parameters:
    """Any type is taken and converted, so that `1` serves for a double."""

    def __init__(self, node: Node, groups: Sequence[type[Declared]], arguments: Sequence[str] = ()) -> None:
        self._node = node
        # rclpy has no public view of the overrides that were not declared.
        self._given: dict[str, Any] = {name: given.value for name, given in node._parameter_overrides.items()}
        if isinstance(self._given.get("allow_code"), list):
            self._given["allow_code"] = ",".join(map(str, self._given["allow_code"]))
        self._live: dict[str, Callable[[Section], None]] = {}
        self._helps = helps(*groups)
        defaults = {declared.name: declared.default for group in groups for declared in fields(group)}
        for name, help in self._helps.items():
            node.declare_parameter(
                name, defaults[name], ParameterDescriptor(description=help, dynamic_typing=True)
            )
        self._check_unused(arguments)
        node.add_on_set_parameters_callback(self._on_set)

    def given(self, group: type[Declared]) -> Section:
        return Section(
            {declared.name: self._given.get(declared.name) for declared in fields(group)}, "parameter"
        )

    def read(self, group: type[T]) -> T:
        return group().updated(self.given(group))

    def on_change(self, name: str, apply: Callable[[Section], None]) -> None:
        """Let `name` be set while the node runs. `apply` may raise UserError."""
        self._live[name] = apply

    def _on_set(self, changes: list[Any]) -> SetParametersResult:
        try:
            for change in changes:
                if change.name in self._live:
                    self._live[change.name](Section({change.name: change.value}, "parameter"))
                elif change.name in self._helps or change.name == "use_sim_time":
                    raise UserError(f"{change.name} is read once, at start. Restart the node to change it.")
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _check_unused(self, arguments: Sequence[str]) -> None:
        """A file keyed `/**` may hold other nodes' keys, so only a near miss of ours is an error."""
        node, siblings = self._node, helps(*LEARNER, *SIMULATOR)
        for name in self._given:
            if node.has_parameter(name) or name in siblings or name.startswith("qos_overrides."):
                continue
            if name.removesuffix("_topic") in TOPICS:
                raise UserError(
                    f"{name} is no parameter. Remap the topic: -r {name.removesuffix('_topic')}:=NAME."
                )
            if get_close_matches(name.lower(), [*self._helps, "use_sim_time"], cutoff=0.8):
                raise UserError(unknown_name("parameter", name, [*self._helps, "use_sim_time"]))
            node.get_logger().warning(f"The parameter '{name}' is not one of this node's, and is ignored.")
        for flag, path in pairwise(arguments):
            if flag == "--params-file" and not self._took_from(Path(path)):
                node.get_logger().warning(
                    f"Nothing in {path} applies to {node.get_fully_qualified_name()}. Make its first key /**."
                )

    def _took_from(self, path: Path) -> bool:
        filed = parameters_in(path)
        return filed is None or any(key in self._given for key in filed)
