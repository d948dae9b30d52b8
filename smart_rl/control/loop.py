"""The one control loop. It knows no ROS, file or clock: the node and the simulator both drive it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from smart_rl.control.attempt import Attempt
from smart_rl.control.authority import Authority, Event, Refusal
from smart_rl.control.ledger import Ledger
from smart_rl.control.outlet import Outlet
from smart_rl.control.perception import Perception
from smart_rl.control.ports import Cue, Effect, Inputs, Output, Status
from smart_rl.control.practice import Practice
from smart_rl.control.safety import Guard
from smart_rl.control.series import Series
from smart_rl.control.teachers import Readings, command_of, make_teacher
from smart_rl.learning.policy import Choice, ModelsBody, Policy
from smart_rl.robot.episode import Aim, Driver, Outcome, Rule, Summary
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.settings import Conduct, Settings
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task


class Loop:
    """Call `tick` every 50 ms. A request raises `Refusal` with the reason if it cannot be obeyed."""

    def __init__(
        self,
        task: Task,
        settings: Settings,
        conduct: Conduct,
        history: Iterable[Summary] = (),
        safety_stop: bool = True,
    ) -> None:
        self.task, self.conduct = task, conduct
        self._perception = Perception(task, conduct.stale_after)
        self.senses = self._perception.senses
        self.ledger = Ledger(task, settings, history)
        self.authority = Authority(handed_over=conduct.start_driving)
        self.policy: Policy | None = None
        self.choice: Choice | None = None
        self.rng = np.random.default_rng([conduct.seed, self.ledger.episodes])
        self.teacher = make_teacher(conduct.teacher, task, self.rng)
        self._series = Series(task, self.ledger, self._perception)
        self._guard, self._outlet = Guard(task.robot, safety_stop), Outlet()
        self._effects: list[Effect] = []
        self._auto_hand_over = conduct.auto_hand_over
        self._rule = self._perception.rule
        self._decided = STILL
        self._undecided: Situation | None = None

    @property
    def attempt(self) -> Attempt | None:
        return self._series.attempt

    @property
    def driver(self) -> Driver:
        if self.authority.policy_may_drive and self.authority.handed_over:
            return Driver.LEARNER
        return Driver.TEACHER if self.authority.policy_may_drive and self.teacher else Driver.PERSON

    @property
    def status(self) -> Status:
        ready = self.policy is not None and self.policy.readiness.ready
        lesson = self.policy.readiness.waiting_for if self.policy else "a first demonstration"
        ledger, phase, fault = self.ledger, self.authority.phase, self._perception.fault
        running = self.authority.running
        return Status(
            phase, ready, ledger.episodes, ledger.steps, fault or lesson, running, self._rule, fault
        )

    def tick(self, now: float, inputs: Inputs) -> Output:
        """Sense, settle who has control, ask them for a command, and guard it."""
        self._sense(now, inputs)
        if inputs.teleop is not None or inputs.other_driver is not None:
            self._take(Event.TOUCH)
        authority = self.authority
        if self._auto_hand_over and not (authority.running or authority.stopped) and self.status.ready:
            self._auto_hand_over = False
            self.hand_over()
        wanted = None if self.authority.stopped else self._wanted(inputs)
        command = self._guarded(wanted, inputs)
        if inputs.other_driver is not None and not self.authority.stopped:
            self._outlet.give_way()
        return Output(self._outlet.publishable(command), self.take_effects())

    def look(self, now: float, inputs: Inputs) -> bool:
        """For an agent that must see before it acts: sense ahead of `tick`, and say if that will decide."""
        self._sense(now, inputs)
        if self.attempt and not self._perception.fault:
            self._step_if_due(self.attempt)
        return self._undecided is not None

    def take_effects(self) -> list[Effect]:
        """What has happened since the last tick, or the last call of this."""
        effects, self._effects = self._effects, []
        return effects

    def set_policy(self, policy: Policy) -> None:
        if policy.readiness.ready and not self.status.ready:
            self._effects.append(Cue.READY)
        self.policy = policy

    def start_episode(self, goal: Pose | None = None) -> None:
        """Start on request, or toward a `goal` in the odometry frame, which replaces any episode running."""
        authority = (self.authority.after(Event.END) if goal else self.authority).after(Event.START)
        if self._perception.fault or self._perception.bump:
            raise Refusal(self._perception.fault or "the bumper is pressed; back the robot off first")
        if authority.handed_over:
            self._require_policy()
        by_policy = authority.handed_over or self.teacher is not None
        aim = self.ledger.aim_for(self.senses.pose, goal, by_policy)
        if reason := self._series.why_not_start(aim):
            raise Refusal(reason)
        self._end(Outcome.CANCELLED, "a new goal came")
        self.authority = authority
        attempt = self._begin(aim)
        if by_policy and self.conduct.practice > 1:
            self._series.practice = Practice(self._learned.robot, self.conduct.practice, attempt)

    def mark_goal(self) -> None:
        if self.attempt is None:
            raise Refusal("no episode is running; start one first")
        if self._perception.fault:
            raise Refusal(self._perception.fault)
        if (self.task.goal or self.task.length) and self.attempt.start.distance(self.senses.pose) < 0.05:
            raise Refusal("the robot is still at its start; drive to the goal first")
        self.attempt.mark(self._perception.seen_from(self.attempt.start))
        self._series.practice = None
        self._end(Outcome.SUCCESS, "marked as the goal", marked=True)

    def end_episode(self) -> None:
        self._require_running()
        self._end(Outcome.CANCELLED, "ended on request")

    def discard_episode(self) -> None:
        self._require_running()
        self._end(Outcome.DISCARDED, "discarded on request")

    def hand_over(self) -> None:
        self.authority.after(Event.HAND_OVER)  # its refusal, if any, comes before anything changes
        self._require_policy()
        if self.attempt and not self.attempt.has_aim:
            self._end(Outcome.CANCELLED, "handed over before a goal was marked")
        if not self.authority.handed_over:
            self._effects.append(Cue.HANDED_OVER)
        self.authority = self.authority.after(Event.HAND_OVER)

    def take_back(self) -> None:
        self._auto_hand_over = False
        self._take(Event.TAKE_BACK)

    def stop(self, reason: str = "stopped on request") -> None:
        self._end(Outcome.CANCELLED, reason)
        self.authority = self.authority.after(Event.STOP)
        self._outlet.owe_zeros()

    def resume(self) -> None:
        self.authority = self.authority.after(Event.RESUME)

    @property
    def _learned(self) -> Task:
        """The task as whoever has control knows it, with their cap on speed."""
        return self.policy.task if self.policy and self.authority.handed_over else self.task

    def _sense(self, now: float, inputs: Inputs) -> None:
        perception = self._perception
        perception.update(now, inputs)
        self._rule = perception.rule
        if self.attempt and self._rule is not Rule.POSE_JUMP:
            self.attempt.reward(inputs.reward if math.isfinite(inputs.reward) else 0.0)
            if perception.fault:
                self.attempt.pause()
        if self._rule is Rule.POSE_JUMP or perception.is_lost:
            self._end(Outcome.FAULT, perception.fault)
        elif inputs.bump and self.authority.running:
            self._rule = Rule.BUMP
            if self.attempt:
                self.attempt.note(self._decided, STILL, Rule.BUMP)
            self._end(Outcome.COLLISION, "the bumper was pressed")

    def _wanted(self, inputs: Inputs) -> Velocity | None:
        """What whoever has control asks for; None if nobody does."""
        person = inputs.teleop if inputs.other_driver is None else inputs.other_driver
        if self._perception.fault:
            return STILL if self.authority.running else None
        if self._series.practice and not self.attempt:
            turning = self._turn_round(self._series.practice)
            if not self.attempt:
                return turning
        driver = self.driver
        if self.attempt:
            self._step_if_due(self.attempt)
        if self.attempt is None:
            return person
        if self._undecided:
            self._decided, self._undecided = self._decide(driver, self._undecided), None
            driven = self.attempt.review() if driver is Driver.LEARNER else None
            if driven and isinstance(self.policy, ModelsBody):
                self.policy = self.policy.retimed(driven)
        return person if driver is Driver.PERSON else self._decided

    def _step_if_due(self, attempt: Attempt) -> None:
        if attempt.is_due(self._perception.now, self.driver):
            situation = attempt.begin_step(self._perception.seen_from(attempt.start), self.driver)
            verdict = attempt.verdict()
            self._undecided = None if verdict else situation
            if verdict:
                self._end(*verdict)

    def _decide(self, driver: Driver, situation: Situation) -> Velocity:
        if driver is Driver.LEARNER and self.policy:
            situation = replace(situation, robot=self.policy.task.robot)
            exploring = self.rng if self.conduct.learn else None
            self.choice = self.policy.act(situation, self._guard.last, exploring)
            return situation.robot.clip(self.choice.command)
        if driver is Driver.TEACHER and self.teacher:
            return command_of(self.teacher, self.conduct.teacher, Readings(self.task, situation))
        return STILL

    def _guarded(self, wanted: Velocity | None, inputs: Inputs) -> Velocity | None:
        """What the safety stage makes of `wanted`; None if nobody drives, or not through us."""
        watching = self.conduct.teacher == "watch" and self.driver is Driver.PERSON
        silent, fault = watching or inputs.other_driver is not None, self._perception.fault
        if wanted is None or silent or fault:
            command = self._guard.halt()
        else:
            command, rule = self._guard.check(self._perception.now, wanted, self.senses, inputs.bump)
            self._rule = max(self._rule, rule)
        if self.attempt and not fault:
            requested = self.task.robot.clip(wanted or STILL)
            self.attempt.note(requested, requested if silent else command, self._rule)
            if self._rule is Rule.OBSTACLE and self.task.fixed_speed:
                self._end(Outcome.INTERVENTION, "the safety stop acted")
                command = self._guard.halt()
        return None if wanted is None or silent else command

    def _turn_round(self, practice: Practice) -> Velocity | None:
        command = practice.command(self._perception.now, self.senses.pose, self.senses.velocity)
        aim = practice.next_aim(self.senses.pose)
        if command is None and not self._series.why_not_start(aim):
            self._begin(aim)
        elif command is None or practice.is_stuck(self._perception.now):
            self._end(Outcome.CANCELLED, "")
            return None
        return command

    def _take(self, event: Event) -> None:
        if self.driver is not Driver.PERSON:
            self._auto_hand_over = False
            self._effects.append(Cue.TAKEN_OVER)
        self._series.practice = None
        self.authority = self.authority.after(event)
        if self.attempt is None:
            self.authority = self.authority.after(Event.END)

    def _begin(self, aim: Aim) -> Attempt:
        attempt = self._series.begin(aim, self._learned)
        self._effects.append(Cue.STARTED)
        return attempt

    def _end(self, outcome: Outcome, reason: str, marked: bool = False) -> None:
        self.choice = None
        if episode := self._series.end(outcome, reason, marked=marked, learn=self.conduct.learn):
            self._effects.append(episode)
        if self._series.practice is None:
            self.authority = self.authority.after(Event.END)

    def _require_running(self) -> None:
        if not self.authority.running:
            raise Refusal("no episode is running")

    def _require_policy(self) -> None:
        if self.policy is None and self.ledger.steps:
            raise Refusal("still learning; try again in a moment")
        if self.policy is None:
            raise Refusal("nothing has been learned yet; show one episode first")
