from dataclasses import replace

import numpy as np
import pytest

from smart_rl.experiments.paper.teaching import demonstration
from smart_rl.learning.memory import remember
from smart_rl.learning.readiness import of_scenes, of_steps


@pytest.fixture(scope="module")
def arena(make_arena):
    return make_arena("obstacle")


@pytest.fixture(scope="module")
def good(arena):
    return [demonstration(arena, number) for number in range(3)]


def steps_of(task, episodes):
    return remember(task, episodes, None, 10_000).steps


def test_a_model_free_learner_waits_for_arrivals(arena, good):
    task, failed = arena.task, [demonstration(arena, 0, failed=True)]
    assert "nothing has been shown" in of_steps(task, steps_of(task, [])).waiting_for
    assert of_steps(task, steps_of(task, failed * 9)).waiting_for == "no episode has reached the goal"
    assert "2 of the 3" in of_steps(task, steps_of(task, failed + good[:2])).waiting_for
    assert of_steps(task, steps_of(task, failed + good)).ready


def test_it_waits_for_varied_steering_and_for_both_sides_unless_they_are_alike(arena, good):
    task, steps = arena.task, steps_of(arena.task, good)
    assert "steering" in of_steps(task, replace(steps, actions=0 * steps.actions)).waiting_for
    leftward = replace(steps, actions=np.abs(steps.actions))
    assert of_steps(task, leftward).ready
    assert "to the right" in of_steps(replace(task, symmetric=False), leftward).waiting_for


def test_a_task_with_no_goal_waits_for_any_reward(arena, good):
    task, steps = replace(arena.task, goal=None), steps_of(arena.task, good)
    unrewarded = replace(steps, rewards=0 * steps.rewards)
    assert "reward" in of_steps(task, unrewarded).waiting_for
    assert of_steps(task, replace(unrewarded, feedback=-steps.rewards)).ready


def test_lookahead_waits_for_driving_and_for_something_near(arena, good):
    def blinded(beams):
        for episode in good:
            ranges = episode.columns.ranges.copy()
            ranges[:, beams] = np.inf
            yield replace(episode, columns=replace(episode.columns, ranges=ranges))

    task, beams = arena.task, good[0].columns.ranges.shape[1]
    still = replace(good[0], columns=replace(good[0].columns, velocity=0 * good[0].columns.velocity))
    assert "too little driving" in of_scenes(task, [still] * 3).waiting_for
    assert of_scenes(task, good[:1]).ready
    assert "drive past an obstacle" in of_scenes(task, list(blinded(slice(None)))).waiting_for
    right_only = list(blinded(slice(beams // 2 + 1)))
    waiting_for = of_scenes(replace(task, symmetric=False), right_only).waiting_for
    assert waiting_for == "nothing seen closer than 1 m on the left"
