from dataclasses import replace

import numpy as np
import pytest

from smart_rl.experiments.training import Training
from smart_rl.learning.memory import remember, strides, thinned
from smart_rl.learning.preferences import expected_feedback
from smart_rl.learning.transitions import Transitions


@pytest.fixture(scope="module")
def task(make_arena):
    return make_arena("corridor").task


def run_of(count, **columns):
    """Straight down the corridor, a tenth of a metre a step."""
    states = np.outer(np.arange(count + 1.0), [-0.1, 0, 0])
    zeros, whole = np.zeros(count), np.zeros(count, dtype=int)
    steps = Transitions(
        states[:-1], zeros[:, None], zeros, zeros, states[1:], whole > 0, whole, whole, zeros + 1
    )
    return replace(steps, **{name: np.array(values) for name, values in columns.items()})


def test_the_learners_own_steps_are_its_strides(task):
    steps = run_of(3, actions=[[1.0], [0.0], [-0.5]])
    assert np.array_equal(strides(task, steps).actions, steps.actions)


def test_half_speed_steps_pair_up_and_keep_their_curve_and_reward(task):
    steps = run_of(4, paces=[0.5] * 4, actions=[[0.2]] * 4, rewards=[0, 0, 1, 10.0])
    joined = strides(task, replace(steps, terminal=steps.rewards > 5))
    assert joined.actions[:, 0] == pytest.approx([0.4, 0.4])
    assert (joined.rewards.tolist(), joined.terminal.tolist()) == ([0, 11], [False, True])
    assert np.array_equal(joined.next_states, steps.next_states[1::2])


def test_waiting_costs_nothing_turning_on_the_spot_takes_time_and_reversing_is_dropped(task):
    assert strides(task, run_of(9, paces=[0.0] * 8 + [1.0])).paces.tolist() == [1]
    assert strides(task, run_of(4, paces=[0.0] * 4, actions=[[0.75]] * 4)).paces.tolist() == [1, 1]
    assert len(strides(task, run_of(3, paces=[1.0, -1, 1]))) == 2


def test_thinning_drops_old_duplicates_and_keeps_rare_rewards_and_places(task):
    steps = run_of(1000, episodes=np.arange(1000), rewards=np.arange(1000) == 3)
    steps = replace(steps, states=np.where(np.arange(1000)[:, None] == 5, 9.0, np.zeros((1000, 3))))
    kept = thinned(task, replace(steps, rewards=steps.rewards * 1.0), 100)
    assert kept.episodes.tolist() == [3, 5, *range(902, 1000)]


def test_memory_stays_within_its_capacity_and_keeps_every_arrival(make_arena):
    training = Training(make_arena("obstacle_paper"))
    training.show("coded")
    steps = remember(training.arena.task, training.episodes * 25, None, 500).steps
    assert 400 < len(steps) <= 500
    assert steps.terminal.sum() >= 22


def test_later_presses_overrule_those_that_they_contradict_and_no_others(task):
    states = np.repeat([[1.0, 0, 0], [7, 0, 0], [1, 0, 0]], [50, 50, 100], axis=0)
    feedback, episodes = np.repeat([1.0, -1.0], 100), np.append(np.zeros(100, int), 1 + np.arange(100) // 20)
    felt = expected_feedback(task, run_of(200, next_states=states, feedback=feedback, episodes=episodes))
    assert felt[0] == felt[-1] < 0 < felt[50]


def test_unattended_driving_does_not_wear_a_preference_away(task):
    def felt(count):
        feedback, episodes = -1.0 * (np.arange(count) < 20), np.arange(count) // 20
        steps = run_of(count, next_states=np.zeros((count, 3)), feedback=feedback, episodes=episodes)
        return expected_feedback(task, steps)[-1]

    assert felt(2000) == pytest.approx(felt(80)) and felt(80) < 0
