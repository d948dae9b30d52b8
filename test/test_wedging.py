from dataclasses import replace

import numpy as np
import pytest

from smart_rl.experiments.training import Training
from smart_rl.experiments.trials import Stream
from smart_rl.learning.model import Model, imagine
from smart_rl.learning.wedging import rash, way_out
from smart_rl.robot.body import Response
from smart_rl.robot.episode import Aim, Observation, Outcome
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.robot.scan import BINS, Scan
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.world import World

BEHIND = Pose(-3.0)
# Too narrow to turn in. The way on is past the post ahead, which the slowest arc would hit.
POSTS = World(pillars=np.array([[-0.03, -0.41, 0.1], [0.6, -0.26, 0.1], [-0.38, 0.41, 0.1]]))


@pytest.fixture
def arena(make_arena):
    return make_arena("navigate", robot="jackal")


def among(task, points, goal=BEHIND, velocity=STILL):
    blind_behind = Observation(0.0, Pose(), velocity, Scan(np.full(BINS, np.nan), sees_behind=False), Pose())
    return task.tracker(Aim(goal), points).observe(blind_behind)


def wall(task, gap):
    return np.column_stack([np.full(81, task.robot.footprint.front + gap), np.linspace(-2, 2, 81)])


def test_parking_against_a_wall_is_worth_nothing(arena):
    def discounts(gap):
        still = replace(task, actions=replace(task.actions, speeds=(0.0, 1.0), turns=(-0.01, 0.01)))
        at = among(task, wall(task, gap))
        return imagine(Model(still, Response(), None), at, np.zeros((1, 2))).discounts[0, :2]

    task = arena.task
    assert discounts(0.3).all()
    assert not discounts(0.1).any()


def test_full_speed_is_rash_once_only_braking_now_leaves_room_to_turn(arena):
    def verdicts(gap):
        at = among(arena.task, wall(arena.task, gap), velocity=fast)
        return rash(at, Response(), fast, np.array([fast, STILL]), 0.05).tolist()

    fast = Velocity(2.0, 0.0)
    assert verdicts(2.0) == [False, False]
    assert verdicts(1.3) == [True, False]


def test_the_way_out_is_driven_within_the_limits(arena):
    at = among(arena.task, POSTS.outline(0.02))
    assert way_out(at, Velocity(0.0, -4.0), np.array([0.2, 0.1])) in (Velocity(0.2, 0.0), Velocity(0.0, 0.1))


def test_the_plan_stands_in_the_open_and_at_the_goal(arena):
    planned, task = Velocity(0.0, 0.5), arena.task
    for at in (among(task, wall(task, 1.0)), among(task, POSTS.outline(0.02), goal=Pose(0.1))):
        assert way_out(at, planned, task.limits) == planned


def test_it_drives_on_to_where_it_can_turn_round_and_never_reverses(arena):
    training = Training(arena)
    training.show("sloppy")
    cramped = replace(arena, stage=lambda rng: Scenario(POSTS, Pose(), BEHIND))
    trial = cramped.run(Stream.EVALUATION, 0, training.policy)
    assert trial.outcome is Outcome.SUCCESS
    assert trial.episode.summary.seconds < 15
    assert trial.episode.columns.requested[:, 0].min() >= 0
