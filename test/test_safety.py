from dataclasses import replace

import numpy as np
import pytest
from rig import FORWARD, Rig, moves, wall_at

from smart_rl.control.senses import Odometry, Senses, StampedScan
from smart_rl.experiments.trials import Stream
from smart_rl.robot.description import PRESETS, load_robot
from smart_rl.robot.episode import Outcome, Rule
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.robot.scan import Scan
from smart_rl.settings import Physics
from smart_rl.sim.scenarios import Scenario
from smart_rl.sim.simulator import Simulator
from smart_rl.sim.world import World

ROBOTS = sorted(path.stem for path in PRESETS.glob("*.yaml"))


def ram(readings):
    """A teacher that drives at the nearest obstacle, flat out."""
    return 10.0, 3 * readings["obstacle_bearing"]


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_teacher_that_drives_at_walls_never_touches_one(make_arena, robot):
    arena = make_arena("navigate", robot, physics=Physics(delay=0.1))
    arena = replace(arena, task=replace(arena.task, time_limit=8, limit_stretches=False))
    trials = [arena.run(Stream.TRAINING, number, "test_safety:ram") for number in range(3)]
    assert Outcome.COLLISION not in [trial.outcome for trial in trials]
    assert sum(trial.episode.summary.interventions for trial in trials) > 0


@pytest.mark.parametrize("physics", [Physics(delay=0.35), Physics(delay=0.1, lag=0.3)])
def test_the_stop_comes_sooner_for_a_base_that_proves_sluggish(physics):
    rig = Rig(world=wall_at(2.0))
    rig.simulator = Simulator(rig.task.robot, rig.simulator.scenario, np.random.default_rng(0), physics, 0.1)
    rig.run(10, teleop=Velocity(0.5, 0.0))
    assert rig.simulator.pose.x > 1.7
    assert not rig.simulator.collided


def weave(readings):
    return 2.0, 3 * np.sign(np.sin(3 * readings["goal_distance"])) - 2 * readings["heading"]


@pytest.mark.parametrize("seed", [36, 94, 155, 156])  # in each, a path that allows for lag misses the post
def test_a_fast_base_with_no_lag_does_not_cut_a_corner(make_arena, seed):
    arena = make_arena("navigate", "jackal", physics=Physics(lag=0.01))
    places = np.random.default_rng(seed).uniform((1.5, -1.5), (7, 1.5), (6, 2))
    posts = Scenario(World(pillars=np.column_stack([places, np.full(6, 0.1)])), Pose(), Pose(9.0))
    arena = replace(arena, task=arena.task.ending_at(None, 4), stage=lambda rng: posts)
    trial = arena.run(Stream.EVALUATION, 0, "test_safety:weave")
    assert trial.outcome is Outcome.TIMEOUT
    assert trial.episode.summary.interventions


def test_the_same_teacher_crashes_without_the_stop(make_arena):
    arena = make_arena("navigate", safety_stop=False)
    assert arena.run(Stream.TRAINING, 0, "test_safety:ram").outcome is Outcome.COLLISION


def test_a_stopped_robot_names_the_rule_and_can_turn_or_back_out():
    rig = Rig(world=wall_at(1.0))
    rig.run(6, teleop=FORWARD)
    assert 0.7 < rig.simulator.pose.x < 0.79
    assert rig.loop.status.rule is Rule.OBSTACLE
    assert rig.run(1, teleop=Velocity(0.0, 1.0))[-1].turn == 1.0
    assert rig.run(1, teleop=Velocity(-0.2, 0.0))[-1].speed == -0.2


def test_the_stop_ends_a_fixed_speed_episode():
    rig = Rig(world=wall_at(1.0)).hand_over()
    rig.loop.start_episode()
    rig.run(4)
    assert rig.outcomes == ["intervention"]
    assert rig.episodes[0].summary.interventions == 1


def test_it_does_not_reverse_where_the_lidar_cannot_look():
    rig = Rig(robot="jackal")
    assert not moves(rig.run(0.5, teleop=Velocity(-0.3, 0.0)))
    assert rig.loop.status.rule is Rule.UNSEEN


def test_a_blind_lidar_stops_the_robot():
    rig = Rig()
    blind = StampedScan(1.0, Scan(np.full(360, np.nan), blind=True))
    assert not moves(rig.run(0.5, teleop=FORWARD, scan=blind))
    assert rig.loop.status.rule is Rule.BLIND


def test_commands_keep_to_the_acceleration_limit():
    speeds = [command.speed for command in Rig().run(1, teleop=Velocity(9.0, 0.0))]
    assert np.diff([0, *speeds]).max() == pytest.approx(1.5 * 0.05)
    assert speeds[-1] == 0.5


def test_impossible_and_late_odometry_is_ignored_and_a_reset_is_a_jump():
    senses = Senses(load_robot("turtlebot3_burger"))
    senses.add_odometry(0.0, Odometry(100.0, Pose(), Velocity(0.1, 0.2)))
    senses.add_odometry(0.05, Odometry(100.05, Pose(0.01), Velocity(0.1, 125.0)))
    senses.add_odometry(0.1, Odometry(99.9, Pose(-0.01), STILL))
    senses.add_odometry(0.1, Odometry(100.1, Pose(np.nan), STILL))
    assert (senses.pose, senses.velocity, senses.jumps) == (Pose(0.01), Velocity(0.1, 0.2), 0)
    senses.add_odometry(0.15, Odometry(0.0, Pose(0.01), STILL))
    assert senses.jumps == 1


@pytest.mark.parametrize(("stamp", "yaw"), [(100.05, 0.05), (22.0, 0.2)])
def test_a_scan_is_placed_by_its_stamp_where_the_clocks_agree(stamp, yaw):
    senses = Senses(load_robot("generic"))
    for time in (0.0, 0.1, 0.2):
        senses.add_odometry(time, Odometry(100 + time, Pose(yaw=time), STILL))
    senses.add_scan(0.2, StampedScan(stamp, Scan(np.full(360, np.inf))))
    assert senses.scan_pose.yaw == pytest.approx(yaw)


@pytest.mark.parametrize("turn", [0.06, 0.1, 0.2])
def test_what_drifts_slowly_into_the_blind_side_is_not_forgotten(turn):
    rig = Rig("navigate", "jackal", world=World(pillars=np.array([[0.0, -0.33, 0.03]])))
    rig.run(15, teleop=Velocity(0.0, turn))
    assert rig.loop.status.rule is Rule.OBSTACLE
    assert not rig.simulator.collided
