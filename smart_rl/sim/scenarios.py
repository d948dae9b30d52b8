"""Where episodes happen. To add a world, write a function that draws one, and list it in `WORLDS`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from smart_rl.errors import UserError, unknown_name
from smart_rl.robot.episode import Aim
from smart_rl.robot.footprint import Footprint
from smart_rl.robot.geometry import Array, Pose
from smart_rl.sim.floor import Floor
from smart_rl.sim.opponent import Opponent
from smart_rl.sim.world import World
from smart_rl.tasks.task import Task

ROOM = 7.0  # m
ARENA = 5.0  # m
CORRIDOR_WIDTH = 2.0  # m
_REDRAWS = 30


@dataclass(frozen=True)
class Scenario:
    """One episode's truth. `goal` is in the world's frame, and None for a task without one."""

    world: World
    start: Pose
    goal: Pose | None = None
    unseen: World | None = None  # what the robot can hit but the lidar cannot see
    opponent: Opponent | None = None

    def goal_from(self, pose: Pose) -> Pose | None:
        """The goal in a frame, such as odometry's, in which the robot starts at `pose`."""
        return pose.compose(self.start.relative(self.goal)) if self.goal else None


Stage = Callable[[np.random.Generator], Scenario]


def make_stage(
    task: Task,
    aim: Aim,
    world: str = "",
    floor: Floor | None = None,
    start: Pose | None = None,
    goal: Pose | None = None,
) -> Stage:
    """Draws scenarios on the map `floor`, or else in the named `world` (the task's own, if empty)."""
    name = world or task.world
    if floor is None and name not in WORLDS:
        raise UserError(unknown_name("world", name, WORLDS))
    if goal and not task.goal:
        raise UserError(f"{task.name} takes no goal. Leave out --goal.")
    if floor and not start and "walls" in task.needs:
        raise UserError(f"{task.name} on a map needs --start X Y YAW, facing along a corridor.")
    footprint = task.robot.footprint
    for label, pose in (("start", start), ("goal", goal)):
        if floor and pose and not floor.is_free(pose):
            raise UserError(f"the {label} ({pose.x:g}, {pose.y:g}) is not in the map's free space. Move it.")
    if floor and start and floor.world.clearance(start, footprint) <= 0:
        raise UserError(f"at the start ({start.x:g}, {start.y:g}) the robot touches a wall. Move it.")

    def draw(rng: np.random.Generator) -> Scenario:
        if floor is None:
            drawn = _with_room(lambda: WORLDS[name](rng, task, aim), start, goal, footprint)
        elif start and (goal or not task.goal):
            drawn = Scenario(floor.world, start)
        else:
            drawn = Scenario(floor.world, *floor.draw_trip(rng, footprint, start))
        chosen = goal or drawn.goal or drawn.start.compose(aim.goal or Pose(3.0))
        return replace(drawn, start=start or drawn.start, goal=chosen if task.goal else None)

    return draw


def _with_room(
    draw: Callable[[], Scenario], start: Pose | None, goal: Pose | None, footprint: Footprint
) -> Scenario:
    """Draws until the world has room for the poses that were given."""
    for _ in range(_REDRAWS):
        drawn = draw()
        given = (("start", start, footprint), ("goal", goal, Footprint(radius=footprint.half_width)))
        unfit = [(label, pose) for label, pose, body in given if pose and not drawn.world.holds(pose, body)]
        if not unfit:
            return drawn
    label, pose = unfit[0]
    raise UserError(
        f"the {label} ({pose.x:g}, {pose.y:g}) is outside the generated world, or on an obstacle. Move it."
    )


def corridor(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """A corridor 2 m wide, closed at both ends, with room to brake past the finish."""
    end = (aim.length or 8.0) + 1.0 + task.robot.max_speed
    return Scenario(World(_box(-1.0, -CORRIDOR_WIDTH / 2, end, CORRIDOR_WIDTH / 2)), _corridor_start(rng))


def doorways(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """A corridor that opens into a hall at its finish, with a doorway to a room every few metres."""
    length, half = aim.length or 8.0, CORRIDOR_WIDTH / 2
    walls = [(-1.0, -half, -1.0, half), *map(tuple, _box(-1.5, -6.0, length + 8, 6.0))]
    for y in (-half, half):
        x = -1.0
        while (door := x + rng.uniform(2.0, 4.0)) < length - 1.5:
            back = y + math.copysign(2.5, y)
            walls += [
                (x, y, door, y),
                (door - 0.5, y, door - 0.5, back),
                (door - 0.5, back, door + 1.4, back),
            ]
            x = door + 0.9
        walls.append((x, y, length, y))
    return Scenario(World(np.array(walls)), _corridor_start(rng))


def obstacle(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """Open ground, with a pillar within 0.3 m of half-way to the goal."""
    x, y = rng.uniform(-0.3, 0.3, 2)
    return _past_pillar(rng, aim, x, y)


def fixed_obstacle(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """The same, with the pillar exactly half-way."""
    return _past_pillar(rng, aim, 0.0, 0.0)


def rooms(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """A 7 m square room with ten pillars and four loose walls."""
    piece = _box(-0.7, -0.03, 0.7, 0.03).reshape(-1, 2)
    for _ in range(20):
        pillars = np.column_stack([rng.uniform(0.5, ROOM - 0.5, (10, 2)), rng.uniform(0.1, 0.3, 10)])
        middles, angles = rng.uniform(1.0, ROOM - 1.0, (4, 2)), rng.uniform(0, math.pi, 4)
        pieces = [
            Pose(x, y, angle).to_outer(piece).reshape(-1, 4)
            for (x, y), angle in zip(middles, angles, strict=True)
        ]
        world = World(np.vstack([_box(0, 0, ROOM, ROOM), *pieces]), pillars)
        try:
            return Scenario(world, *Floor.of(world, ROOM).draw_trip(rng, task.robot.footprint, tries=30))
        except UserError:
            continue
    raise UserError(f"{task.robot.name} is too large for the generated rooms. Give a --map.")


def bay(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """An empty room, with a goal that faces a wall and a start 1 to 2 m out from it."""
    goal = Pose(ARENA - task.robot.footprint.reach - 0.3, ARENA / 2)
    start = goal.compose(Pose(-rng.uniform(1.0, 2.0), rng.uniform(-1.0, 1.0), rng.uniform(-math.pi, math.pi)))
    return Scenario(World(_box(0, 0, ARENA, ARENA)), start, goal)


def alcoves(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """An L-shaped room with a buttress, so with inner and outer corners. A wall starts on the right."""
    width, depth = rng.uniform(6.0, 8.0, 2)
    left, out = rng.uniform(2.0, 2.5), rng.uniform(0.6, 1.0)
    notch_x, notch_y = width - rng.uniform(1.5, 2.5), depth - rng.uniform(1.5, 2.5)
    xs = [0, left, left, left + 1.2, left + 1.2, width, width, notch_x, notch_x, 0]
    corners = np.column_stack([xs, [0, 0, out, out, 0, 0, notch_y, notch_y, depth, depth]])
    walls = np.hstack([corners, np.roll(corners, -1, axis=0)])
    x0, y0, x1, y1 = walls[rng.choice([0, 4, 5, 8, 9])].tolist()
    along = Pose((x0 + x1) / 2, (y0 + y1) / 2, math.atan2(y1 - y0, x1 - x0))
    gap = task.robot.footprint.reach + rng.uniform(0.2, 0.4)
    return Scenario(World(walls), along.compose(Pose(0.0, gap, rng.uniform(-0.4, 0.4))))


def chase(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """An empty room with an opponent that flees, at 60% of the robot's top speed."""
    return _tag(rng, task, chases=False)


def flee(rng: np.random.Generator, task: Task, aim: Aim) -> Scenario:
    """The same, with an opponent that chases."""
    return _tag(rng, task, chases=True)


def _tag(rng: np.random.Generator, task: Task, chases: bool) -> Scenario:
    while True:
        drawn = rng.uniform((0.8, 0.8, -math.pi), (ARENA - 0.8, ARENA - 0.8, math.pi), (2, 3))
        start, other = (Pose(*values) for values in drawn.tolist())
        if start.distance(other) > 2.5:
            opponent = Opponent(other, 0.6 * task.robot.max_speed, chases, ARENA)
            return Scenario(World(_box(0, 0, ARENA, ARENA)), start, opponent=opponent)


def _corridor_start(rng: np.random.Generator) -> Pose:
    return Pose(0.0, rng.uniform(-0.5, 0.5), rng.uniform(-0.8, 0.8))


def _past_pillar(rng: np.random.Generator, aim: Aim, x: float, y: float) -> Scenario:
    distance = math.hypot(*aim.goal[:2]) if aim.goal else 3.0
    world = World(pillars=np.array([[distance / 2 + x, y, 0.25]]))
    return Scenario(world, Pose(yaw=rng.uniform(-1.5, 1.5)), Pose(distance))


def _box(x0: float, y0: float, x1: float, y1: float) -> Array:
    return np.array([(x0, y0, x1, y0), (x1, y0, x1, y1), (x1, y1, x0, y1), (x0, y1, x0, y0)], dtype=float)


WORLDS: dict[str, Callable[[np.random.Generator, Task, Aim], Scenario]] = {
    draw.__name__: draw
    for draw in (corridor, doorways, obstacle, fixed_obstacle, rooms, bay, alcoves, chase, flee)
}
