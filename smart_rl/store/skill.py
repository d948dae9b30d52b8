"""A skill: a folder with the experience, what was learned from it, and the robot, task and settings used."""

from __future__ import annotations

import fcntl
import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import yaml

from smart_rl.documents import Section, read_document
from smart_rl.errors import UserError
from smart_rl.learning.learners import learn, learner_name, restore
from smart_rl.learning.policy import Policy, Readiness
from smart_rl.robot.description import Robot, load_robot
from smart_rl.robot.episode import Episode, Summary
from smart_rl.settings import Settings
from smart_rl.store.episodes import FORMAT, check_format, open_episode, save_episode
from smart_rl.store.files import StorageError, read_arrays, write_arrays, write_whole
from smart_rl.tasks.reading import SHIPPED, load_task
from smart_rl.tasks.task import Task

LEARNED_VERSION = 4  # raise it when a policy's arrays change meaning; older ones are then learned again
_LOCK = ".lock"


@dataclass
class Skill:
    """Opening a skill changes nothing on disk. Everything that does happens inside `writing`."""

    path: Path
    task: Task
    settings: Settings
    episodes: list[Episode] = field(default_factory=list)  # oldest first
    damaged: list[str] = field(default_factory=list)  # a message for each file that was left out
    former_tasks: list[str] = field(default_factory=list)
    _unsaved: list[Episode] = field(default_factory=list)
    _files: set[Path] = field(default_factory=set)
    _ids: set[str] = field(default_factory=set)
    _last_number: int = 0

    @classmethod
    def open(cls, path: Path | str, allowed_code: Collection[str] = ()) -> Skill:
        if not holds_skill(Path(path).expanduser()):
            raise UserError(f"{path} is not a skill: it has no skill.yaml. Check the path, or train one.")
        return cls.resume(path, allowed_code=allowed_code)

    @classmethod
    def resume(
        cls,
        path: Path | str,
        task: str = "",
        robot: str = "",
        settings: Section | None = None,
        allowed_code: Collection[str] = (),
    ) -> Skill:
        """The skill at `path`, or a new one. What is left empty comes from the skill, or is the default."""
        path = Path(path).expanduser()
        if holds_skill(path):
            skill = cls._existing(path, task, robot, allowed_code)
        else:
            _require_vacant(path)
            skill = cls(path, load_task(task or "navigate", load_robot(robot or "generic")), Settings())
        if settings:
            skill.settings = skill.settings.updated(settings)
        learner_name(skill.task, skill.settings)
        skill._read_episodes()
        return skill

    @classmethod
    def _existing(cls, path: Path, task_name: str, robot_name: str, allowed_code: Collection[str]) -> Skill:
        index = read_document(path / "skill.yaml")
        check_format(path, index.number("format"))
        robot, name = load_robot(path / "robot.yaml"), index.text("task")
        former = [entry.text("task") for entry in index.sections("former_tasks")]
        if robot_name:
            robot = _same_body(path, robot, load_robot(robot_name))
        shipped = (SHIPPED / f"{task_name}.yaml").is_file()
        if not task_name or (shipped and task_name == name):
            task = replace(load_task(path / "task.yaml", robot, allowed_code), name=name)
        else:
            task = load_task(task_name, robot)
            had_goal = "goal" in read_document(path / "task.yaml")
            if (shipped and task_name not in former) or had_goal != bool(task.goal):
                raise UserError(
                    f"{path} is a skill for {name}, not {task.name}. Name another --skill folder."
                )
            if Path(task_name).resolve() == (path / "task.yaml").resolve():
                task = replace(task, name=name)
        return cls(path, task, Settings().updated(index.section("settings")), former_tasks=former)

    @property
    def lessons(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.summary.is_lesson]

    @property
    def history(self) -> list[Summary]:
        return [episode.summary for episode in self.episodes]

    def policy(self) -> Policy:
        """What the skill has learned: as stored, or fitted now if its episodes, task or settings changed."""
        return self.stored_policy() or learn(self.task, self.settings, self.episodes)

    def stored_policy(self) -> Policy | None:
        try:
            notes, arrays = read_arrays(self.path / "learned.npz")
            if notes["fingerprint"] != self._fingerprint(self.lessons):
                return None
            return restore(self.task, self.settings, self.lessons, arrays, Readiness(notes["waiting_for"]))
        except (ValueError, KeyError):
            return None  # all of it can be learned again from the episodes

    @contextmanager
    def writing(self, keep_definition: bool = False) -> Iterator[Skill]:
        """Become the only writer, and store the task and settings, unless `keep_definition`."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = (self.path / _LOCK).open("a")
        except OSError as error:
            raise StorageError(
                f"cannot write to {self.path}: {error.strerror}. Name another folder."
            ) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(
                    f"{self.path} is in use by another smart_rl process. Stop it, or name another skill."
                ) from None
            if not (keep_definition and holds_skill(self.path)):
                self._write_definition()
            self._read_episodes()
            yield self

    def add(self, episode: Episode) -> Episode:
        """Store an episode, unless it is here already. After a StorageError it waits for `flush`."""
        if episode.summary.id in self._ids:
            return episode
        self._ids.add(episode.summary.id)
        self._unsaved.append(episode)
        self.episodes.append(episode)
        self.flush()
        return self.episodes[-1]

    def flush(self) -> None:
        while self._unsaved:
            episode = self._unsaved[0]
            path = self.path / "episodes" / f"{self._last_number + 1:06d}.npz"
            self._make_folder("episodes")
            self.episodes[-len(self._unsaved)] = save_episode(path, episode)
            self._files.add(path)
            self._last_number += 1
            del self._unsaved[0]

    def save_policy(self, policy: Policy, lessons: int | None = None) -> None:
        """Store what the first `lessons` (all, if None) have taught."""
        notes = {
            "fingerprint": self._fingerprint(self.lessons[:lessons]),
            "waiting_for": policy.readiness.waiting_for,
        }
        write_arrays(self.path / "learned.npz", notes, policy.arrays())

    def _fingerprint(self, lessons: list[Episode]) -> str:
        robot, ids = self.task.robot, [lesson.summary.id for lesson in lessons]
        return hashlib.sha256(
            repr((LEARNED_VERSION, self.task.text, robot.body, self.settings, ids)).encode()
        ).hexdigest()

    def _read_episodes(self) -> None:
        for path in sorted(set(self.path.glob("episodes/[0-9]*.npz")) - self._files):
            self._files.add(path)
            self._last_number = max(self._last_number, int(path.stem) if path.stem.isdecimal() else 0)
            try:
                episode = open_episode(path)
            except ValueError as error:
                self.damaged.append(f"{path} is damaged ({error}), and was left out.")
                continue
            if episode.summary.id not in self._ids:
                self._ids.add(episode.summary.id)
                self.episodes.append(episode)

    def _write_definition(self) -> None:
        task_file = self.path / "task.yaml"
        if not holds_skill(self.path):
            write_whole(
                self.path / "robot.yaml", yaml.safe_dump(self.task.robot.document, sort_keys=False).encode()
            )
        elif task_file.read_bytes() != self.task.text:
            self.former_tasks.append(read_document(self.path / "skill.yaml").text("task"))
            self._make_folder("former_tasks")
            write_whole(self.path / "former_tasks" / f"{len(self.former_tasks)}.yaml", task_file.read_bytes())
        write_whole(task_file, self.task.text)
        index = {
            "format": FORMAT,
            "task": self.task.name,
            "settings": asdict(self.settings),
            "former_tasks": [{"task": name} for name in self.former_tasks],
        }
        write_whole(self.path / "skill.yaml", yaml.safe_dump(index, sort_keys=False).encode())

    def _make_folder(self, name: str) -> None:
        try:
            (self.path / name).mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"cannot write to {self.path}: {error.strerror}. Check its disk.") from error


def holds_skill(path: Path) -> bool:
    return (path / "skill.yaml").is_file()


def _require_vacant(path: Path) -> None:
    if path.is_file():
        raise UserError(f"{path} is a file, and a skill is a folder. Name a new folder.")
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else set()
    if "episodes" in names and _LOCK in names:
        raise UserError(
            f"{path} has lost its skill.yaml. Restore it, or copy one from a skill for the same task."
        )
    # With a lock file, these are the remains of a skill whose making was cut short.
    if names - {".DS_Store", "lost+found"} and _LOCK not in names:
        raise UserError(f"{path} holds other files and is not a skill. Name a new or empty folder.")


def _same_body(path: Path, stored: Robot, given: Robot) -> Robot:
    """`given` may differ from the skill's robot in its topics and lidar, but not in size or limits."""
    if given.body != stored.body:
        raise UserError(
            f"{path} was taught on the robot {stored.name}, whose size or limits differ from those of "
            f"{given.name}. Leave the robot out, or name another skill."
        )
    return given
