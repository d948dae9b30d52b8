"""`import`: the driving in bags becomes a skill's demonstrations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from smart_rl.control.ledger import Ledger
from smart_rl.errors import UserError
from smart_rl.experiments.evaluation import Progress, quietly
from smart_rl.robot.episode import OPPONENT_TOPIC, Outcome, Recording
from smart_rl.robot.geometry import Pose
from smart_rl.robot.scan import Mount
from smart_rl.store.episodes import StoredEpisode, save_episode
from smart_rl.store.skill import Skill

if TYPE_CHECKING:
    from smart_rl.store.bags.survey import Sources


def import_bags(
    skill: Skill,
    bags: Path | str | Sequence[Path | str],
    scan_topic: str = "",
    odom_topic: str = "",
    cmd_topic: str = "",
    lidar_pose: Sequence[float] | None = None,
    tell: Callable[[str], None] = lambda line: None,
    progress: Progress = quietly,
) -> dict[str, Any]:
    """Add what is new in `bags` to the skill, and learn it. If any bag is refused, nothing is written."""
    if find_spec("rosbags") is None:
        raise UserError("reading bags needs the package rosbags. Install it: pip install 'rosbags>=0.11.9'")
    bags = [bags] if isinstance(bags, (str, Path)) else list(bags)
    pose = None if lidar_pose is None else Pose(*lidar_pose)
    if pose and not Mount(*pose).is_plausible:
        raise UserError("--lidar-pose is out of range. Give x and y in metres, and yaw in radians.")
    reader = _Reader(skill, (scan_topic, odom_topic, cmd_topic), pose, tell)
    known = {summary.id for summary in skill.history}
    new: list[StoredEpisode] = []
    repeated = 0
    with TemporaryDirectory(prefix="smart_rl_import_") as waiting:
        for number in progress(range(len(bags)), "Reading bags"):
            for episode in reader.episodes(bags[number]):
                repeated += episode.summary.id in known
                if episode.summary.id not in known:
                    known.add(episode.summary.id)
                    new.append(save_episode(Path(waiting, f"{len(new)}.npz"), episode))
        with skill.writing():
            for stored in new:
                skill.add(stored)
            policy = skill.policy()
            skill.save_policy(policy)
    if repeated:
        tell(f"{repeated} episodes were in the skill already. To read them in another way, name a new skill.")
    return {
        "skill": str(skill.path),
        "episodes": len(new),
        "steps": sum(episode.summary.steps for episode in new),
        "collisions": sum(episode.summary.outcome is Outcome.COLLISION for episode in new),
        "presses": sum(episode.summary.presses for episode in new),
        "episodes_already_there": repeated,
        "distance_m": sum(bag["distance_m"] for bag in reader.bags),
        "rejected": dict(+reader.rejected),
        "clipped_commands": reader.clipped,
        "ready": policy.readiness.ready,
        "waiting_for": policy.readiness.waiting_for,
        "bags": reader.bags,
    }


@dataclass
class _Reader:
    skill: Skill
    topics: tuple[str, str, str]
    lidar_pose: Pose | None
    tell: Callable[[str], None]
    bags: list[dict[str, Any]] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)
    clipped: int = 0
    # Only the first file of a split bag has tf_static.
    _mounts: dict[str, Mount] = field(default_factory=dict)

    def episodes(self, path: Path | str) -> Iterator[Recording]:
        from smart_rl.store.bags.bag import open_bag
        from smart_rl.store.bags.cutting import cut
        from smart_rl.store.bags.driving import Driving
        from smart_rl.store.bags.survey import Survey

        task = self.skill.task
        aim = Ledger(task, self.skill.settings, self.skill.history).usual_aim
        with open_bag(path) as bag:
            survey = Survey(bag, [*task.signals, *[OPPONENT_TOPIC] * ("opponent" in task.needs)])
            sources = survey.sources(task.robot, *self.topics)
            mount, origin = self._mount(survey.scan_frame(sources), survey.mount(sources, self.lidar_pose))
            choices = _described(sources, mount, origin)
            self.tell("\n".join([str(path), *(f"  {key:9}{value}" for key, value in choices.items())]))
            driving, count = Driving(bag, sources, task.robot, mount), 0
            for episode in cut(task, aim, driving.moments(), f"bag {bag.path.resolve().name}"):
                count += 1
                yield episode
        damage = [f"{name} {what}" for name, what in bag.damaged.items()]
        if not count:
            raise UserError(
                f"{path}: {'; '.join([*damage, self._why_empty(driving.extent, +driving.rejected)])}"
            )
        for line in damage:
            self.tell(f"  {line}: the {driving.seconds:.1f} s that could be read were used.")
        self.rejected += driving.rejected + Counter(truncated_or_missing_file=len(damage))
        self.clipped += driving.commands.clipped
        facts = {"seconds": driving.seconds, "distance_m": driving.distance, "damage": damage}
        self.bags.append({"path": str(path), **choices, **facts})

    def _mount(self, frame: str, by_tf: Mount | None) -> tuple[Mount, str]:
        robot, pose = self.skill.task.robot, self.lidar_pose
        if pose:
            return by_tf or replace(robot.mount, x=pose.x, y=pose.y, yaw=pose.yaw), "--lidar-pose"
        if by_tf:
            self._mounts[frame] = by_tf
            return by_tf, f"the bag's frame {frame}"
        if frame in self._mounts:
            return self._mounts[frame], "an earlier bag's tf"
        return robot.mount, f"the robot {robot.name}, as the bag's tf does not say (or give --lidar-pose)"

    def _why_empty(self, extent: float, rejected: Counter[str]) -> str:
        task, robot = self.skill.task.name, self.skill.task.robot.name
        if rejected["odometry_or_clock_jump"] > 10:
            return (
                f"its odometry keeps jumping further than {robot} can move. Check --robot and --odom-topic."
            )
        if extent < 0.1:
            return (
                "no motion: by its odometry the robot never leaves its spot. Give a bag in which it drives."
            )
        if rejected["no_signal"]:
            return f"a topic that {task} reads is not there every second, or tf does not link it to odometry."
        if rejected["blind_scan"]:
            return f"nearly every beam is invalid or falls on {robot} itself. Check --robot and --scan-topic."
        return (
            f"no driving that suits {task}: scans and odometry must both come every second while the robot "
            "moves, and the task must be able to start. Check --scan-topic, --odom-topic and --task."
        )


def _described(sources: Sources, mount: Mount, origin: str) -> dict[str, str]:
    from smart_rl.store.bags.bag import is_described

    link = " ({} to {})".format(*sources.link) if sources.link else ""
    flipped = ", upside down" if mount.upside_down else ""
    bumpers = [
        topic.name + ("" if is_described(topic) else f" (not read: the bag does not describe {topic.type})")
        for topic in sources.bumpers
    ]
    return {
        "scan": sources.scan.name,
        "odometry": sources.odometry.name + link,
        "commands": sources.command.name if sources.command else "none: measured velocity is used",
        "bumps": ", ".join(bumpers) or "none",
        "rewards": ", ".join(topic.name for topic in sources.rewards) or "none",
        "lidar": f"x {mount.x:.3f} m, y {mount.y:.3f} m, yaw {mount.yaw:.3f} rad{flipped}, from {origin}",
    }
