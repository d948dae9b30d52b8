import numpy as np
import pytest
from rig import FORWARD, Constant, Rig, moves, wall_at

from smart_rl.control.authority import Phase, Refusal
from smart_rl.robot.episode import Driver
from smart_rl.robot.geometry import STILL, Pose, Velocity
from smart_rl.sim.scenarios import Scenario, doorways
from smart_rl.sim.world import World


def driving(**options):
    rig = Rig(**options).hand_over()
    rig.loop.start_episode()
    assert rig.run(1)[-1] == FORWARD
    return rig


def test_it_is_silent_until_asked_even_after_a_hand_over():
    assert Rig().hand_over().run(2) == [None] * 40


def test_hand_over_needs_something_to_drive_with():
    with pytest.raises(Refusal, match="show one episode"):
        Rig().loop.hand_over()


def test_an_episode_ends_at_its_goal_with_zeros_and_then_silence():
    rig = driving()
    commands = rig.run(9)
    assert rig.outcomes == ["success"]
    assert commands[commands.index(STILL) :][:10] == [STILL] * 10
    assert commands[-1] is None


def test_a_touch_takes_over_at_once_and_letting_go_does_not_restart():
    rig = driving()
    assert rig.run(0.05, teleop=STILL) == [STILL]
    assert rig.loop.status.phase is Phase.OBSERVING
    assert not moves(rig.run(2))
    rig.loop.hand_over()
    assert moves(rig.run(0.2))
    rig.loop.end_episode()
    rig.run(0.05)
    assert rig.episodes[0].summary.takeovers == 1


def test_letting_go_does_not_restart_a_coded_teacher_either():
    rig = Rig(teacher="coded")
    rig.loop.start_episode()
    assert moves(rig.run(1))
    rig.run(0.05, teleop=STILL)
    assert not moves(rig.run(2))


def test_it_yields_to_another_driver_without_publishing():
    rig = driving()
    assert rig.run(0.5, other_driver=Velocity(0.1, 0.0)) == [None] * 10
    assert not moves(rig.run(1))


def test_watching_publishes_nothing_and_records_the_other_driver():
    rig = Rig(teacher="watch")
    rig.loop.start_episode()
    assert set(rig.run(9, other_driver=FORWARD)) == {None}
    assert np.allclose(rig.episodes[0].columns.requested[:-1], FORWARD)


@pytest.mark.parametrize("gap", [{"scan": None}, {"odometry": ()}])
def test_a_short_gap_pauses_and_a_long_one_ends(gap):
    rig = driving()
    assert not moves(rig.run(2, **gap)[11:])
    assert ("scan" if "scan" in gap else "odom") in rig.loop.status.waiting_for
    assert moves(rig.run(0.5))
    rig.run(3.2, **gap)
    assert rig.outcomes == ["fault"]
    assert not moves(rig.run(2))
    columns = rig.episodes[0].columns
    assert np.diff(columns.time)[columns.driver[:-1] != Driver.NOBODY].max() < 0.3


def test_a_pose_jump_ends_the_episode_and_stays_out_of_it():
    rig = driving()
    rig.simulator._odometry = rig.simulator._odometry.compose(Pose(2.0))
    assert not moves(rig.run(2))
    assert rig.outcomes == ["fault"]
    assert rig.episodes[0].columns.pose[:, 0].max() < 1


def test_a_bump_ends_the_episode_and_only_lets_the_robot_back_off():
    rig = driving()
    assert not moves(rig.run(0.2, bump=True))
    assert rig.outcomes == ["collision"]
    assert not moves(rig.run(0.2, bump=True, teleop=FORWARD))
    assert moves(rig.run(0.2, bump=True, teleop=Velocity(-0.1, 0.0)))


def test_a_marked_goal_is_kept_relative_to_the_start():
    rig = Rig("navigate")
    rig.loop.start_episode()
    rig.run(4, teleop=FORWARD)
    rig.loop.mark_goal()
    rig.run(2, teleop=Velocity(0.0, 1.0))
    marked = rig.episodes[0].summary.aim.goal
    assert marked.x == pytest.approx(1.5, abs=0.1)
    rig.hand_over().loop.start_episode()
    assert rig.loop.attempt.aim.goal == marked


def test_idle_time_and_teleop_between_episodes_are_not_learned():
    rig = Rig()
    rig.run(1, teleop=Velocity(0.0, 1.0))
    rig.run(1)
    rig.loop.start_episode()
    rig.run(5)
    rig.run(2, teleop=FORWARD)
    rig.loop.end_episode()
    assert rig.loop.status.steps == 8


def test_a_discarded_episode_is_not_counted():
    rig = driving()
    rig.loop.discard_episode()
    assert (rig.loop.status.episodes, rig.loop.status.steps) == (0, 0)


def test_auto_hand_over_does_not_undo_a_take_back():
    rig = Rig(auto_hand_over=True)
    rig.loop.set_policy(Constant(rig.task))
    rig.run(0.1)
    assert rig.loop.status.phase is Phase.DRIVING
    rig.loop.take_back()
    rig.run(0.1)
    assert rig.loop.status.phase is Phase.OBSERVING


def test_practice_runs_back_and_forth_within_one_stretch():
    task = Rig("corridor").task
    scenario = doorways(np.random.default_rng(1), task, task.default_aim())
    rig = Rig("corridor", scenario=scenario, teacher="coded", practice=3)
    rig.loop.start_episode()
    rig.run(75)
    assert rig.outcomes == ["success"] * 3
    assert rig.simulator.pose.x == pytest.approx(8, abs=0.6)
    assert not moves(rig.run(1))


@pytest.mark.parametrize("robot", ["generic", "turtlebot3_burger"])
def test_practice_leaves_the_wall_after_a_safety_stop(robot):
    walls = World(np.array([(-10, side, 20, side) for side in (-1.0, 1.0)]))
    rig = Rig("corridor", robot, scenario=Scenario(walls, Pose(yaw=-0.7)), practice=2)
    rig.hand_over(Velocity(0.2, 0.0)).loop.start_episode()
    while not (rig.episodes and rig.loop.attempt) and rig.simulator.time < 40:
        rig.run(0.05)
    assert rig.outcomes == ["intervention"] and rig.loop.attempt
    assert 0.2 < walls.clearance(rig.simulator.pose, rig.task.robot.footprint) < 0.5


def test_practice_backs_up_no_faster_than_the_learner_may_drive():
    rig = Rig("corridor", world=wall_at(0.6), practice=2).hand_over()
    rig.loop.set_policy(Constant(rig.task.capped(0.1)))
    rig.loop.start_episode()
    assert min(command.speed for command in filter(None, rig.run(8))) == pytest.approx(-0.1)


def test_practice_ends_if_the_robot_is_stopped_as_soon_as_it_starts():
    rig = Rig("corridor", world=wall_at(0.25), practice=5).hand_over()
    rig.loop.start_episode()
    rig.run(10)
    assert rig.outcomes == ["intervention"] and not rig.loop.status.running


@pytest.mark.parametrize(
    ("task", "goal", "reason"),
    [
        ("navigate", None, "needs a goal"),
        ("corridor", Pose(), "takes no goal"),
        ("navigate", Pose(np.nan), "finite"),
        ("wall_follow", None, "right_clearance is 2.00, and must be below 0.7"),
        ("tag", None, "no opponent_pose"),
    ],
)
def test_a_refusal_says_why(task, goal, reason):
    with pytest.raises(Refusal, match=reason):
        Rig(task).hand_over().loop.start_episode(goal)
