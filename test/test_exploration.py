from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from smart_rl.learning.exploration import draw_waves, draw_whim, exploration, explored
from smart_rl.robot.episode import Outcome
from smart_rl.settings import Settings


@pytest.fixture(scope="module")
def task(make_arena):
    return make_arena("corridor").task


def episodes(count, phase, outcome):
    return [SimpleNamespace(summary=SimpleNamespace(phase=phase, outcome=outcome))] * count


def noise(task, amount):
    rng = np.random.default_rng(0)
    waves = draw_waves(task, Settings(exploration=amount), [], rng)
    places = (SimpleNamespace(scene=SimpleNamespace(travelled=0.1 * step)) for step in range(3000))
    return np.concatenate([explored(task, at, np.zeros(1), waves, rng) for at in places])


def test_it_fades_with_practice_but_not_before_a_goal_is_found(task):
    settings, lost = Settings(exploration=0.4), episodes(40, 2, Outcome.TIMEOUT)
    assert exploration(task, settings, lost) == 0.4
    assert exploration(task, settings, episodes(10, 1, Outcome.SUCCESS) + lost) == pytest.approx(0.2)
    assert exploration(replace(task, success=()), settings, lost) == pytest.approx(0.2)


def test_the_noise_has_the_set_deviation_and_is_held(task):
    drawn = noise(task, 0.2)
    assert drawn.std() == pytest.approx(0.2, rel=0.05)
    assert np.corrcoef(drawn[:-1], drawn[1:])[0, 1] > 0.6


def test_zero_turns_it_off_and_the_limits_hold(task):
    assert not noise(task, 0.0).any()
    assert np.abs(noise(task, 1.0)).max() == 1


def test_a_whim_follows_only_an_episode_that_did_not_please_where_nothing_else_pays(task):
    def whim(task, *totals):
        history = [
            SimpleNamespace(
                summary=SimpleNamespace(presses=abs(n)), columns=SimpleNamespace(reward=np.array([n]))
            )
            for n in totals
        ]
        return draw_whim(task, Settings(exploration=0.5), history, np.random.default_rng(0))

    button_only = replace(task, success=())
    assert whim(button_only, 5, -2) is not None
    assert whim(button_only, -2, 5) is None
    assert whim(button_only, 5, 0, 0, 0, 0) is None  # nobody is watching any more
    assert whim(button_only, 0) is not None and whim(button_only, *[0] * 10) is None
    assert whim(task, 5, -2) is None
