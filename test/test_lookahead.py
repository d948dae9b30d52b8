from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rig import Rig

from smart_rl.experiments.evaluation import evaluate
from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Stream
from smart_rl.learning.learners import learn, restore
from smart_rl.learning.response import fit_response
from smart_rl.robot.episode import Outcome
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.settings import Physics, Settings
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.world import World

DOCK = Path(__file__).parents[1] / "config" / "dock.yaml"


def after_three_demonstrations(arena):
    training = Training(arena)
    for _ in range(3):
        training.show("sloppy")
    return training


@pytest.mark.parametrize("task", ["corridor", "obstacle", "navigate", "wall_follow", "tag", DOCK], ids=str)
def test_three_demonstrations_beat_the_teacher(make_arena, task):
    arena = make_arena(task, learner="lookahead")
    ours = evaluate(arena, after_three_demonstrations(arena).policy, 5)
    assert (ours.successes, ours.collisions) == (5, 0)
    assert ours.mean_seconds < evaluate(arena, "sloppy", 5).mean_seconds


def test_the_response_of_a_late_body_with_a_weak_wheel_is_recovered(make_arena):
    arena = make_arena("navigate", physics=Physics(lag=0.25, delay=0.1, left_wheel=0.7))
    response = fit_response(arena.task.robot, after_three_demonstrations(arena).episodes)
    assert response.lag + response.delay == pytest.approx(0.35, abs=0.06)
    assert np.array(response.gain) == pytest.approx(np.array([[0.85, 0.03], [0.75, 0.85]]), abs=0.08)


@pytest.mark.parametrize(
    ("physics", "lateness"),
    [(Physics(lag=0.01), 0.05), (Physics(delay=0.1), 0.25), (Physics(delay=0.3), 0.45)],
)
def test_a_skill_takes_the_timing_of_the_base_that_it_drives(make_arena, physics, lateness):
    arena = make_arena("navigate", "jackal", physics=Physics(delay=0.1))
    policy = after_three_demonstrations(arena).policy
    loop, simulator = replace(arena, physics=physics).begin(Stream.EVALUATION, 0, policy)
    while loop.attempt:
        simulator.step(loop.tick(simulator.time, simulator.inputs()).command or STILL)
    response = loop.policy.model.response
    assert response.lag + response.delay == pytest.approx(lateness, abs=0.06)
    assert response.gain == policy.model.response.gain
    assert (loop.policy is policy) == (physics == arena.physics)


def test_phase_two_is_no_faster_than_the_person_who_taught():
    rig = Rig("navigate")
    rig.loop.start_episode()
    rig.run(8, teleop=Velocity(0.2, 0.1))
    rig.loop.mark_goal()
    rig.run(1)
    rig.loop.set_policy(learn(rig.task, Settings(), rig.episodes))
    rig.loop.hand_over()
    rig.loop.start_episode()
    assert max(command.speed for command in filter(None, rig.run(12))) == pytest.approx(0.2)
    assert rig.outcomes == ["success", "success"]


def test_an_unseen_post_is_hit_once_or_twice_and_then_avoided(taught):
    scenario = Scenario(World(), Pose(), Pose(3.0), unseen=World(pillars=np.array([[1.5, 0.0, 0.2]])))
    arena, history, outcomes = replace(taught.arena, stage=lambda rng: scenario), [], []
    for number in range(5):
        trial = arena.run(Stream.TRAINING, number, taught.policy, history)
        history.append(trial.episode.summary)
        outcomes.append(trial.outcome)
    assert outcomes[0] is Outcome.COLLISION
    assert outcomes[2:] == [Outcome.SUCCESS] * 3


def test_a_box_that_is_wedged_between_two_posts_backs_out(make_arena):
    arena = make_arena("navigate", "turtlebot3_burger")
    posts = World(pillars=np.array([[0.2, 0.1, 0.15], [-0.15, 0.29, 0.15]]))
    wedged = replace(arena, stage=lambda rng: Scenario(posts, Pose(), Pose(1.5)))
    trial = wedged.run(Stream.EVALUATION, 0, after_three_demonstrations(arena).policy)
    assert trial.outcome is Outcome.SUCCESS
    assert trial.episode.columns.pose[:, 0].min() < -0.05


def test_presses_teach_a_preference_that_is_stored_and_outlasts_silence(taught):
    def punish_speed(simulator, loop, inputs):
        seen.append(simulator.velocity.speed > 0.3)
        inputs.reward = -float(len(seen) > 12 and len(seen) % 10 == 0 and seen[-12])

    def share_fast(policy):
        return np.mean(arena.run(Stream.EVALUATION, 0, policy).episode.columns.velocity[:, 0] > 0.35)

    seen, arena = [], taught.arena
    watched = replace(arena, operator=punish_speed)
    lessons = [watched.run(Stream.TRAINING, number, "sloppy").episode for number in range(5)]
    lessons += taught.episodes * 20
    policy = learn(arena.task, arena.settings, lessons)
    restored = restore(arena.task, arena.settings, lessons, policy.arrays(), policy.readiness)
    assert share_fast(taught.policy) > 0.6
    assert share_fast(restored) == share_fast(policy) < 0.15
