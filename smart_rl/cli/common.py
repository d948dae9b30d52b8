"""What every subcommand shares: options, opening a skill, progress bars and the printing of results."""

from __future__ import annotations

import atexit
import gc
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any, NoReturn

import click

from smart_rl.documents import Section
from smart_rl.settings import Declared

if TYPE_CHECKING:
    from smart_rl.store.skill import Skill

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class Number(click.FloatRange):
    """click's own range lets NaN through."""

    name = "number"

    def __init__(self, low: float = -1e6, high: float = 1e6) -> None:
        super().__init__(low, high)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("NaN is not a number.", param, ctx)
        return number

    def _describe_range(self) -> str:
        return f"{self.min:g} to {self.max:g}"


class _Flags(Section):
    """Settings from the command line, whose errors spell each as it is typed."""

    def fail(self, key: str, problem: str) -> NoReturn:
        super().fail(_flag(key), problem)


json_option = click.option(
    "--json",
    "as_json",
    is_flag=True,
    # It may also stand before the subcommand's name.
    callback=lambda ctx, _, given: given or ctx.find_root().params.get("as_json", False),
    help="Print one JSON object, and nothing else.",
)
skill_option = click.option(
    "--skill", required=True, metavar="DIR", help="The skill's folder; one that exists is resumed."
)
robot_option = click.option(
    "--robot", default="", metavar="R", help="A preset or a YAML file. [default: the skill's, or generic]"
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32), metavar="N", default=0, help="Seed of all randomness."
)
map_option = click.option(
    "--map", "map_file", metavar="YAML", help="A Nav2 map, in place of generated worlds."
)
world_option = click.option(
    "--world", default="", metavar="NAME", help="A generated world. [default: the task's]"
)
start_option = click.option(
    "--start", type=Number(), nargs=3, metavar="X Y YAW", help="Start every episode here."
)
allow_code_option = click.option(
    "--allow-code", multiple=True, metavar="MODULE:NAME", help="Let the skill's task run this code."
)


def reports(command: Command) -> Command:
    """Adds `--json`, and prints the mapping that the command returns."""

    @json_option
    @wraps(command)
    def run(as_json: bool, **arguments: Any) -> None:
        atexit.register(gc.freeze)  # collecting the libraries' objects at exit is a sixth of a short command
        result = command(**arguments)
        click.echo(json.dumps(result) if as_json else "\n".join(_lines(result)))

    return run


def declared_options(group: type[Declared], argument: str) -> Decorator:
    """A flag for each of the group's settings. Those given reach the command as one Section, `argument`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            given = {declared.name: arguments.pop(declared.name) for declared in fields(group)}
            return command(**arguments, **{argument: _Flags(given, "command line")})

        for declared in reversed(fields(group)):
            rules = declared.metadata
            shown = "|".join(rules["choices"]) or "N"
            usual = f"usually {declared.default}" if declared.default else ""
            facts = ", ".join(filter(None, [rules["unit"], usual]))
            help = rules["help"] + (f" [{facts}]" if facts else "")
            run = click.option(_flag(declared.name), metavar=shown, help=help)(run)
        return run

    return decorate


def load_skill(path: str, allow_code: Sequence[str], **wanted: Any) -> Skill:
    """Open a skill, and name its damaged files. Given a `task`, `robot` and `settings`, it may be new."""
    from smart_rl.store.skill import Skill

    skill = Skill.resume(path, allowed_code=allow_code, **wanted) if wanted else Skill.open(path, allow_code)
    tell(*skill.damaged)
    return skill


def progress(numbers: Sequence[int], description: str) -> Iterable[int]:
    """A progress bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        return numbers
    from rich.console import Console
    from rich.progress import track

    return track(numbers, description, console=Console(stderr=True), transient=True)


def tell(*messages: str) -> None:
    for message in messages:
        click.echo(message, err=True)


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _lines(result: Mapping[str, Any], indent: str = "") -> Iterable[str]:
    width = max((len(str(key)) for key in result), default=0)
    for key, value in result.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{key}"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield from _lines({key: dict(enumerate(value, 1))}, indent)
        else:
            yield f"{indent}{key!s:{width}}  {_plain(value)}"


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, (list, tuple)):
        return ", ".join(map(_plain, value)) or "-"
    return "-" if value in (None, "", {}) else str(value)
