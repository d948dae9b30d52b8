"""What a planner has no term for: presses, takeovers, unseen hazards, new tasks and a failing wheel."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import operators
from benchmarks.common import ROOT, Bench, arena_for, shown
from benchmarks.operators import Button, Judgement, Minder
from smart_rl.experiments.evaluation import evaluate
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Operator, Stream
from smart_rl.learning.policy import Policy
from smart_rl.robot.episode import Outcome
from smart_rl.settings import Physics
from smart_rl.sim.simulator import Simulator
from smart_rl.sim.world import World

LESSONS = 20  # episodes with the button
EPISODES = 40  # unseen ones, for each figure


def watch(training: Training, policy: Policy, judge: Judgement, episodes: int) -> tuple[float, float]:
    """The sum of the judgements in an episode, five a second, and the success rate."""
    observer = Button(judge, 0, share=0.0)
    score = evaluate(replace(training.arena, operator=observer), policy, episodes)
    return sum(observer.seen) / episodes, score.success_rate


def punish(seed: int, judge: Judgement) -> dict[str, Any]:
    training = shown(arena_for("navigate", seed), 3)
    before, _ = watch(training, training.policy, judge, EPISODES)
    training.arena = replace(training.arena, operator=Button(judge, seed))
    for _ in range(LESSONS):
        training.practise()
    after, success = watch(training, training.policy, judge, EPISODES)
    before, after = abs(before), abs(after)  # offences count as -1
    met = after <= before / 4 and success >= 0.95
    return {"before": before, "after": after, "success": success, "met": met}


def take_over(seed: int) -> dict[str, Any]:
    training = shown(arena_for("navigate", seed), 3)

    def needed() -> float:
        minder = Minder(operators.close_on_left)
        evaluate(replace(training.arena, operator=minder), training.policy, EPISODES)
        return minder.takeovers / EPISODES

    before, minder = needed(), Minder(operators.close_on_left, most=5)
    training.arena = replace(training.arena, operator=minder)
    for _ in range(LESSONS):
        if minder.takeovers < 5:
            training.practise()
    after = needed()
    return {"before": before, "after": after, "met": after <= before / 2}


def hidden_hazard(seed: int) -> dict[str, Any]:
    """Twelve runs of one trip, with a low post on the path that the robot took before it was put there."""
    training = shown(arena_for("navigate", seed), 3)
    arena = training.arena
    scenario = arena.scenario(Stream.EVALUATION, 0)
    path = scenario.start.to_outer(
        arena.run(Stream.EVALUATION, 0, training.policy).episode.columns.pose[:, :2]
    )
    middle = path[len(path) // 3 : 2 * len(path) // 3]
    room = np.linalg.norm(middle[:, None] - scenario.world.outline(0.05), axis=2).min(axis=1)
    scenario = replace(scenario, unseen=World(pillars=np.array([[*middle[room.argmax()], 0.15]])))
    training.arena = replace(arena, stage=lambda rng: scenario)
    outcomes = [training.practise().outcome for _ in range(12)]
    hits, reached = outcomes.count(Outcome.COLLISION), outcomes[-5:].count(Outcome.SUCCESS)
    return {"hits": hits, "successes_of_last_5": reached, "met": hits <= 3 and reached == 5}


def button_only(seed: int, learner: str) -> dict[str, Any]:
    """The share of time that pleases less the share that offends, after each of two opposite lessons."""
    training = Training(arena_for(ROOT / "benchmarks" / "button.yaml", seed, learner=learner))
    result: dict[str, Any] = {}
    for judge in (operators.turning_left, operators.turning_right):
        training.arena = replace(training.arena, operator=Button(judge, seed))
        for _ in range(LESSONS):
            training.practise() if len(training.episodes) >= 2 else training.show("sloppy")
        result[judge.__name__] = watch(training, training.policy, judge, 10)[0] / 50
    return result | {"met": min(result.values()) >= 0.7}


def new_task(seed: int, task: str, observer: Operator | None = None) -> dict[str, Any]:
    training = shown(arena_for(task, seed), 3)
    ours = evaluate(replace(training.arena, operator=observer), training.policy, EPISODES)
    theirs = evaluate(training.arena, "sloppy", EPISODES)
    if training.arena.task.survive:
        better = ours.successes > theirs.successes
    else:
        better = (ours.mean_seconds or np.inf) < (theirs.mean_seconds or np.inf)
    return {
        "success": ours.success_rate,
        "seconds": ours.mean_seconds,
        "teacher_success": theirs.success_rate,
        "teacher_seconds": theirs.mean_seconds,
        "met": bool(ours.success_rate >= 0.95 and better),
    }


def dock(seed: int) -> dict[str, Any]:
    """The simulator's judge holds the robot to 5 cm. Its true heading at rest is checked here."""
    simulators: dict[Simulator, None] = {}
    result = new_task(seed, str(ROOT / "config" / "dock.yaml"), lambda one, *_: simulators.setdefault(one))
    ends = [one.scenario.goal.relative(one.pose) for one in simulators if one.scenario.goal]
    docked = sum(math.hypot(x, y) <= 0.05 and abs(yaw) <= math.radians(10) for x, y, yaw in ends) / EPISODES
    return result | {"truly_docked": docked, "met": result["met"] and docked >= 0.95}


def weak_wheel(seed: int) -> dict[str, Any]:
    training = shown(arena_for("navigate", seed), 3)
    training.arena = replace(training.arena, physics=Physics(left_wheel=0.7))
    at_once = evaluate(training.arena, training.policy, EPISODES)
    for _ in range(5):
        training.practise()
    after = evaluate(training.arena, training.policy, EPISODES)
    return {
        "success_at_once": at_once.success_rate,
        "interventions_at_once": at_once.interventions,
        "success": after.success_rate,
        "interventions": after.interventions,
        "met": after.success_rate >= 0.95,
    }


EXPERIMENTS: dict[str, tuple[Any, ...]] = {
    "close_on_left": (punish, operators.close_on_left),
    "close_on_right": (punish, operators.close_on_right),
    "fast_near_obstacles": (punish, operators.fast_near_obstacles),
    "takeovers": (take_over,),
    "hidden_hazard": (hidden_hazard,),
    "button_only_lookahead": (button_only, "lookahead"),
    "button_only_hedger": (button_only, "hedger"),
    "dock": (dock,),
    "wall_follow": (new_task, "wall_follow"),
    "tag": (new_task, "tag"),
    "tag_flee": (new_task, "tag_flee"),
    "weak_wheel": (weak_wheel,),
}


def teach(name: str, seed: int) -> dict[str, Any]:
    experiment, *arguments = EXPERIMENTS[name]
    return experiment(seed, *arguments)


def run(bench: Bench) -> dict[str, Any]:
    return {name: bench.each_kept(teach, [(name, seed) for seed in bench.seeds]) for name in EXPERIMENTS}
