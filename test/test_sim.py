import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smart_rl.errors import UserError
from smart_rl.experiments.evaluation import best_seconds
from smart_rl.robot.body import Response, ramp, roll
from smart_rl.robot.description import load_robot
from smart_rl.robot.episode import Outcome
from smart_rl.robot.geometry import Pose, Velocity
from smart_rl.settings import Physics
from smart_rl.sim.judge import judge
from smart_rl.sim.optimum import least_seconds
from smart_rl.sim.scenarios import Scenario, make_stage
from smart_rl.sim.simulator import Simulator
from smart_rl.sim.world import World


@given(st.integers(0, 1000), st.sampled_from([math.tau, 4.0]))
def test_beams_agree_with_solving_for_every_wall(seed, view):
    rng = np.random.default_rng(seed)
    walls, lidar = rng.uniform(-4, 4, (12, 4)), Pose(*rng.uniform(-3, 3, 3))
    expected = np.full(40, np.inf)
    for beam in range(40):
        angle = lidar.yaw - view / 2 + beam * view / 40
        for x0, y0, x1, y1 in walls:
            system = [[math.cos(angle), x0 - x1], [math.sin(angle), y0 - y1]]
            distance, along = np.linalg.solve(system, [x0 - lidar.x, y0 - lidar.y])
            if 0 <= distance <= 5 and 0 <= along <= 1:
                expected[beam] = min(expected[beam], distance)
    assert World(walls).cast(lidar, -view / 2, view / 40, 40, 5.0) == pytest.approx(expected, abs=1e-4)


def test_the_model_and_the_simulator_move_alike():
    robot, command = load_robot("generic"), Velocity(0.5, 1.2)
    simulator = Simulator(robot, Scenario(World(), Pose()), np.random.default_rng(0), Physics(delay=0.1))
    for _ in range(30):
        simulator.step(command)
    drive = ramp(robot, np.zeros(2), np.array(command), np.arange(1, 31) * 0.05 - 0.1)
    assert roll(Response(), np.zeros(3), np.zeros(2), drive)[0][-1] == pytest.approx(simulator.pose, abs=1e-6)


def test_a_goal_reached_only_by_odometry_is_no_success(make_arena):
    task, scenario = make_arena("navigate").task, Scenario(World(), Pose(), Pose(3.0))
    assert judge(task, Outcome.SUCCESS, scenario, Pose(2.8), False) is Outcome.SUCCESS
    assert judge(task, Outcome.SUCCESS, scenario, Pose(2.7), False) is Outcome.FAILURE
    assert judge(task, Outcome.SUCCESS, scenario, Pose(2.8), True) is Outcome.COLLISION


def test_a_generated_world_leaves_room_for_a_given_start_and_goal(make_arena):
    task, start, goal = make_arena("navigate").task, Pose(2.0, 2.0), Pose(5.0, 4.0)
    stage = make_stage(task, task.default_aim(), start=start, goal=goal)
    for seed in range(15):
        world = stage(np.random.default_rng(seed)).world
        assert min(world.clearance(pose, task.robot.footprint) for pose in (start, goal)) > 0


@pytest.mark.parametrize("label", ["start", "goal"])
def test_a_pose_outside_a_generated_room_is_refused(make_arena, label):
    task = make_arena("navigate").task
    with pytest.raises(UserError, match=rf"the {label} \(-3, 2\) is outside"):
        make_stage(task, task.default_aim(), **{label: Pose(-3.0, 2.0)})(np.random.default_rng(0))


def test_the_optimum_on_open_ground_is_the_straight_line(make_arena):
    task = make_arena("obstacle").task
    scenario = Scenario(World(pillars=np.array([[0.0, 3.0, 0.1]])), Pose(), Pose(3.0))
    # 2.75 m at 0.3 m/s, plus the lag and half the time to reach that speed, up to a whole decision.
    assert least_seconds(task, task.default_aim(), scenario, 0.15) == pytest.approx(9.5)


def test_the_corridors_optimum_is_a_little_over_full_speed_throughout(make_arena):
    assert 16 < best_seconds(make_arena("corridor"), 5) < 18
