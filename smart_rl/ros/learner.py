"""The node `learner`: the control loop, wired to topics and services."""

from __future__ import annotations

import gc
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from smart_rl.control.desk import SERVICES, Desk, Request
from smart_rl.control.loop import Loop
from smart_rl.control.pad import Pad, load_layout
from smart_rl.control.ports import Cue
from smart_rl.control.trainer import Fit, warmed
from smart_rl.documents import Section
from smart_rl.errors import UserError
from smart_rl.learning.learners import learner_name, load_learner
from smart_rl.robot.body import TICK
from smart_rl.robot.episode import Recording
from smart_rl.robot.geometry import STILL, Velocity
from smart_rl.robot.messages import NUMBER_TYPES, velocity_of
from smart_rl.ros.clocks import Clocks
from smart_rl.ros.health import Health
from smart_rl.ros.keeper import Keeper
from smart_rl.ros.markers import markers
from smart_rl.ros.options import LEARNER, Subject, Wiring
from smart_rl.ros.parameters import Parameters
from smart_rl.ros.reports import Reports
from smart_rl.ros.running import Runner, running
from smart_rl.ros.sensors import POSE, Sensors, names_for
from smart_rl.ros.subject import open_subject
from smart_rl.ros.topics import CommandLink, Inlet, advertise, twist_types
from smart_rl.settings import Conduct
from smart_rl.store.skill import Skill

_REPLY_WITHIN = 3.0  # s; a request that must wait longer for learning is accepted, and obeyed later


def main(arguments: Sequence[str]) -> None:
    with running("learner", arguments) as runner, ExitStack() as stack:
        learner = Learner(runner, stack)
        gc.freeze()  # a full collection over the imported libraries would take longer than a tick
        try:
            runner.spin()
        finally:
            learner.close()


class Learner:
    def __init__(self, runner: Runner, stack: ExitStack) -> None:
        """Everything that can be refused is checked before the skill's folder is touched."""
        node = self._node = runner.node
        self._log = node.get_logger()
        parameters = Parameters(node, LEARNER, runner.arguments)
        conduct, wiring = parameters.read(Conduct), parameters.read(Wiring)
        skill, task = open_subject(parameters)
        robot = task.robot
        if conduct.start_driving and not skill.lessons:
            named = parameters.read(Subject).skill or "a new skill"
            raise UserError(f"{named} holds nothing learned. Set skill:= to a taught skill's folder.")
        cmd_vel = names_for(node, robot, "cmd_vel")[0]
        if node.resolve_topic_name("cmd_vel_teleop") == node.resolve_topic_name(cmd_vel):
            raise UserError("cmd_vel_teleop and cmd_vel are one topic. To learn from it, set teacher:=watch.")
        self._loop = loop = Loop(task, skill.settings, conduct, skill.history)
        pad = Pad(load_layout(wiring.pad), robot.clip(Velocity(wiring.pad_speed, wiring.pad_turn_rate)))
        self._writable = self._become_writer(skill, stack)
        wake = node.create_guard_condition(self._attend)
        self._keeper = Keeper(skill, conduct.seed, wake.trigger, self._writable)
        stack.callback(self._keeper.trainer.close)
        self._desk = Desk(loop, pad, wiring.teleop_hold, lambda: self._keeper.learning)
        self._load_policy(skill)
        self._about = {
            "task": task.name,
            "robot": robot.name,
            "learner": learner_name(task, skill.settings),
            "teacher": conduct.teacher,
            "skill": skill.path.resolve(),
        }
        self._log.info(", ".join(f"{key}: {value}" for key, value in self._about.items()))
        self._log.info(f"Limits: {robot.max_speed:g} m/s, {robot.max_turn_rate:g} rad/s.")
        self._clocks = Clocks(node)
        self._replies: list[tuple[Request, Any]] = []
        self._connect(runner, wiring)
        parameters.on_change("learn", self._set_learn)

    def close(self) -> None:
        """Stop the robot first; then keep the episode in progress."""
        if self._link.last is not None or self._loop.conduct.teacher != "watch":
            self._link.halt()
        try:
            self._loop.stop("the node was shut down")
            self._attend()
        finally:
            self._keeper.close()
        self._attend()

    def _become_writer(self, skill: Skill, stack: ExitStack) -> bool:
        learn = self._loop.conduct.learn
        try:
            stack.enter_context(skill.writing(keep_definition=not learn))
        except UserError as error:
            if learn or not skill.lessons:
                raise
            self._log.warning(f"The skill runs, but these runs are not recorded: {error}")
            return False
        return True

    def _load_policy(self, skill: Skill) -> None:
        for message in skill.damaged:
            self._log.warning(message)
        load_learner(skill.task, skill.settings)  # now, since an import later would hold up the commands
        if skill.lessons and (policy := skill.stored_policy()):
            self._loop.set_policy(warmed(policy))
        elif skill.lessons:
            self._keeper.relearn(save=self._loop.conduct.learn)

    def _connect(self, runner: Runner, wiring: Wiring) -> None:
        node, desk, task, now = self._node, self._desk, self._loop.task, self._clocks.now
        self._sensors = Sensors(node, task.robot, now, wiring.lidar_from_tf)
        self._sensors.listen_for(task.signals, "opponent" in task.needs)
        self._link = CommandLink(
            node,
            names_for(node, task.robot, "cmd_vel")[0],
            wiring.cmd_vel_type,
            lambda command: desk.hear_cmd_vel(now(), command),
            wiring.zero_stamp,
        )
        teleop = Inlet(
            node,
            ["cmd_vel_teleop"],
            twist_types(wiring.teleop_type),
            lambda twist: desk.hear_teleop(now(), velocity_of(twist)),
        )
        others = [
            Inlet(node, ["joy"], ["sensor_msgs/msg/Joy"], self._on_joy),
            Inlet(node, ["goal_pose"], [POSE], self._on_goal),
            Inlet(node, ["~/reward"], NUMBER_TYPES, lambda number: desk.reward(number.data)),
        ]
        self._health = Health(node, desk, self._sensors, self._link, self._clocks, teleop, others)
        self._reports = Reports(node, self._loop.ledger.episodes, self._loop.ledger.steps)
        self._markers = advertise(node, MarkerArray, "~/markers", 1)
        waiting = ReentrantCallbackGroup()  # so that a reply that waits holds up nothing else
        for name in SERVICES:
            node.create_service(Trigger, f"~/{name}", partial(self._serve, name), callback_group=waiting)
        if self._clocks.simulated:
            node.create_timer(TICK, self._tick)
        else:
            runner.every(TICK, self._tick)
        runner.regularly(self._look_round)

    def _tick(self) -> None:
        now = self._clocks.now()
        command = self._desk.tick(now, self._sensors.take(now))
        if command is not None:
            self._send(command)
        self._attend()

    def _send(self, command: Velocity) -> None:
        self._desk.sent(command)
        self._link.send(command)

    def _on_joy(self, joy: Any) -> None:
        self._desk.hear_joy(self._clocks.now(), time.monotonic(), joy.axes, joy.buttons)
        self._attend()

    def _on_goal(self, goal: Any) -> None:
        self._desk.ask("start_episode", time.monotonic(), partial(self._sensors.in_odometry, goal))
        self._attend()

    async def _serve(self, name: str, _: Any, response: Any) -> Any:
        """The reply waits until the request is answered, and any episode that it ended is stored."""
        request = self._desk.ask(name, time.monotonic())
        future: Any = Future(executor=self._node.executor)
        self._replies.append((request, future))
        if name == "stop":
            self._send(STILL)
        self._attend()
        await future
        response.success = not request.refusal
        waits = request.refusal is None
        response.message = "accepted, for when learning ends" if waits else request.refusal or SERVICES[name]
        return response

    def _look_round(self) -> None:
        self._health.follow()
        if self._clocks.is_stalled() and self._link.last not in (None, STILL):
            self._send(STILL)
        self._attend()
        if self._markers.get_subscription_count():
            self._markers.publish(markers(self._loop, self._sensors.odometry_frame or "odom"))

    def _set_learn(self, given: Section) -> None:
        conduct = self._loop.conduct.updated(given)
        if self._loop.authority.running or not self._writable:
            raise UserError(
                "learn can change only between episodes, and only where the skill can be written."
            )
        self._loop.conduct = conduct

    def _attend(self) -> None:
        """Pass on whatever has happened. It needs no tick, since a simulator's clock may be standing."""
        steady = time.monotonic()
        for done in self._keeper.collect():
            if isinstance(done, Fit):
                self._health.note_fit(done)
                if done.policy:
                    self._loop.set_policy(done.policy)
            else:
                self._reports.result(done)
        self._desk.serve(steady)
        for news in [*self._desk.news(), *self._loop.take_effects()]:
            if isinstance(news, Recording):
                self._keeper.keep(news)
            elif isinstance(news, Cue):
                self._reports.cue(news)
            else:
                self._reports.answer(news)
        keeper = self._keeper
        values = {**self._health.values(), "learning": keeper.learning, **self._about}
        self._reports.status(values, filter(None, [keeper.problem, *self._health.problems()]))
        for request, future in self._replies:
            answered = request.refusal is not None and not self._keeper.storing
            if answered or steady - request.made > _REPLY_WITHIN:
                future.set_result(request)
        self._replies = [reply for reply in self._replies if not reply[1].done()]
