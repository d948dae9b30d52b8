import numpy as np
import pytest

from smart_rl.learning.advantage import Neighbours

CANDIDATES = np.linspace(-1, 1, 7)[:, None]


def around(*turns):
    """One state, with equally near steps that took these turns."""
    return Neighbours.of(np.arange(len(turns))[None], np.zeros((1, len(turns))), np.array(turns)[:, None])


def test_a_split_vote_picks_a_side_and_not_the_middle():
    action, support = around(-0.9, -0.8, 0.8, 0.8, 0.9).vote(np.zeros(5), CANDIDATES)
    assert action.item() == pytest.approx(0.83, abs=0.02)
    assert CANDIDATES[support.argmax()] > 0.5


def test_one_good_step_outvotes_three_poor_ones():
    action, _ = around(-0.8, 0.8, 0.8, 0.8).vote(np.array([1.0, 0, 0, 0]), CANDIDATES)
    assert action.item() == pytest.approx(-0.8, abs=0.02)


def test_doomed_steps_have_little_say():
    near = around(0.0, 0.0, 0.0, 0.9).favouring(np.array([-0.9, -0.9, -0.9, 0.2]))
    assert near.vote(np.zeros(4), CANDIDATES)[0].item() > 0.85


def test_only_practice_goes_beyond_the_actions_tried():
    near, advantages = around(0.0, 0.2), np.array([0.0, 1.0])
    assert near.uphill(advantages)[1].item() == pytest.approx(0.3)
    assert 0.1 < near.vote(advantages, CANDIDATES)[0].item() < 0.2


def test_the_slope_is_that_of_a_regression_on_the_action():
    turns = np.linspace(-1, 1, 9)
    slope, best = around(*turns).uphill(3 * turns + 5)
    assert slope.item() == pytest.approx(3, rel=0.1)
    assert best.item() > 1


@pytest.mark.parametrize("advantage", [0.0, 0.1, 0.3, -0.7])
def test_where_no_action_is_better_the_usual_one_is_best(advantage):
    _, best = around(0.1, 0.2, 0.6).uphill(np.full(3, advantage))
    assert best.item() == pytest.approx(0.3)
