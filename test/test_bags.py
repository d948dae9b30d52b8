import math
import shutil
import sqlite3
import sys
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("rosbags")
from bag_maker import EPOCH, ROOM, SPEED, TURN, Drive, Messages, write

from smart_rl import open_skill
from smart_rl.cli.main import main
from smart_rl.control.ledger import Ledger
from smart_rl.learning.transitions import replay
from smart_rl.robot.episode import OPPONENT, observations
from smart_rl.robot.footprint import Footprint
from smart_rl.robot.geometry import Pose
from smart_rl.robot.scan import Mount
from smart_rl.store.bags.bag import open_bag
from smart_rl.store.bags.cutting import cut
from smart_rl.store.bags.driving import Driving
from smart_rl.store.bags.survey import Survey
from smart_rl.tasks.reading import SHIPPED

DRIVE = Drive()
BIN = 0.06  # m: half a degree, at the far wall
FORMATS = [
    *[("sqlite3", compression) for compression in ("", "file", "message")],
    *[("mcap", compression) for compression in ("", "file", "storage")],
    *[("ros1", compression) for compression in ("", "bz2", "lz4")],
]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write(tmp_path_factory.mktemp("bags") / "plain", DRIVE.messages())


@pytest.fixture
def imported(cli, tmp_path):
    """Imports with the learner that is quickest to fit. Gives the JSON and the skill's episodes."""

    def run(*arguments, task="obstacle", skill="skill"):
        result = cli(
            "import", *arguments, "--task", task, "--skill", tmp_path / skill, "--learner", "tabular"
        )
        return result, open_skill(tmp_path / skill).episodes

    return run


def stray(episode):
    """How far from the room's surfaces the first episode's scan points lie, at worst."""
    seen = list(observations(episode.summary, episode.columns))[5]
    start = Pose(30, -20, 2.0).relative(episode.summary.start)
    points = start.compose(seen.scan_pose).to_outer(seen.scan.points)
    assert len(points) > 300
    return max(ROOM.clearance(Pose(*point), Footprint(radius=1e-9)) for point in points[::6])


def commands(episodes):
    return np.vstack([episode.columns.requested[1:-1] for episode in episodes])


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_every_format_gives_the_same_episodes(tmp_path, plain, imported, storage, compression):
    first, _ = imported(plain)
    other = write(tmp_path / "other.bag", DRIVE.messages(storage == "ros1"), storage, compression)
    second, _ = imported(other)
    assert second["distance_m"] == first["distance_m"] == pytest.approx(12 * SPEED, rel=1e-3)
    assert (second["steps"], second["episodes_already_there"], second["rejected"]) == (
        0,
        first["episodes"],
        {},
    )


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_a_truncated_bag_gives_what_it_holds_and_says_so(tmp_path, imported, storage, compression):
    drive = DRIVE.but(seconds=30, beams=2000 if (storage, compression) == ("ros1", "bz2") else 1200)
    bag = write(tmp_path / "cut.bag", drive.messages(storage == "ros1"), storage, compression)
    file = bag if bag.is_file() else max(bag.iterdir(), key=lambda path: path.stat().st_size)
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.6)])
    result, _ = imported(bag)
    assert 0.35 < result["distance_m"] / (30 * SPEED) < 0.7
    assert result["bags"][0]["damage"] == [f"{file.name} is truncated or damaged"]


def test_a_killed_recorder_leaves_no_metadata_and_a_log(tmp_path, plain, imported):
    (tmp_path / "killed").mkdir()
    database = sqlite3.connect(shutil.copy(next(plain.glob("*.db3")), tmp_path / "live.db3"))
    rows = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 100; PRAGMA journal_mode = WAL;")
    with database:
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    for name in ("live.db3", "live.db3-wal"):
        shutil.copy(tmp_path / name, tmp_path / "killed")
    database.close()
    assert imported(tmp_path / "killed")[0]["distance_m"] == pytest.approx(12 * SPEED, rel=1e-3)


def test_a_split_bag_is_read_in_the_order_of_its_numbers(tmp_path, plain, imported):
    messages, folder = DRIVE.messages(), tmp_path / "split #1?"
    folder.mkdir()
    for number in range(11):
        part = write(tmp_path / f"run_{number}", messages[number * 45 : number * 45 + 45])
        shutil.move(next(part.glob("*.db3")), folder / f"run_{number}.db3")
    imported(plain)
    assert imported(folder)[0]["steps"] == 0


def test_a_bag_written_topic_by_topic_is_merged_by_time(tmp_path, plain, imported):
    imported(plain)
    by_topic = sorted(DRIVE.messages(), key=lambda message: message[0])
    assert imported(write(tmp_path / "sorted", by_topic, "mcap"))[0]["steps"] == 0


@pytest.mark.parametrize(
    "changes",
    [
        {"command": "TwistStamped"},
        {"mount": Mount(-0.1, 0.05, 2.0, upside_down=True)},
        {"clockwise": True},
        {"clockwise": True, "mount": Mount(0.0, 0.0, -1.0, upside_down=True)},
        {"leave_out": ("cmd_vel",)},
        {"asked": (0.0, 0.0)},
        {"asked": (SPEED, 94.0)},
        {"odometry_on_tf": True},
        {"namespace": "/j100_0001"},
        {"slowdown": 5.0},
        {"first_stamp": EPOCH + 80},
    ],
    ids=str,
)
def test_scans_and_commands_come_out_true(tmp_path, imported, changes):
    result, episodes = imported(write(tmp_path / "bag", DRIVE.but(**changes).messages()))
    assert result["distance_m"] == pytest.approx(12 * SPEED, rel=1e-3)
    assert result["steps"] == pytest.approx(12 * 4, abs=3)
    assert stray(episodes[0]) < BIN
    np.testing.assert_allclose(commands(episodes) - (SPEED, TURN), 0, atol=0.005)


def test_commands_are_preferred_to_measurements_and_clipped(tmp_path, imported):
    result, episodes = imported(write(tmp_path / "bag", DRIVE.but(asked=(0.9, 0.3)).messages()))
    np.testing.assert_allclose(commands(episodes) - (0.5, 0.3), 0, atol=0.005)
    assert result["clipped_commands"] == 121


def test_without_tf_the_lidar_pose_comes_from_the_option_or_the_robot(tmp_path, imported):
    bag = write(tmp_path / "bag", DRIVE.but(leave_out=("tf_static",)).messages())
    result, episodes = imported(bag)
    assert "from the robot generic" in result["bags"][0]["lidar"] and stray(episodes[0]) > 0.3
    assert stray(imported(bag, "--lidar-pose", 0.1, 0, 0.5, skill="told")[1][0]) < BIN


def test_one_robots_scans_are_paired_with_its_own_topics(tmp_path, imported):
    other = DRIVE.but(namespace="/b", speed=0.2, asked=(0.2, TURN), mount=Mount(0, 0, -2.0))
    both = sorted(DRIVE.but(namespace="/a").messages() + other.messages(), key=lambda message: message[1])
    result, episodes = imported(write(tmp_path / "bag", both), "--scan-topic", "b/scan")
    assert [result["bags"][0][key] for key in ("odometry", "commands")] == ["/b/odom", "/b/cmd_vel"]
    assert stray(episodes[0]) < BIN


@pytest.mark.parametrize("recorded_at", [EPOCH + 13, EPOCH])
def test_a_reset_of_the_clock_ends_the_episode(tmp_path, imported, recorded_at):
    again = DRIVE.but(seconds=5, turn=0.3, recorded_at=recorded_at)
    result, episodes = imported(write(tmp_path / "bag", DRIVE.messages() + again.messages()))
    assert result["distance_m"] == pytest.approx(17 * SPEED, rel=1e-3)
    assert result["rejected"] == {"odometry_or_clock_jump": 1}
    assert max(np.abs(np.diff(episode.columns.pose[:, :2], axis=0)).max() for episode in episodes) < 0.11


def test_a_robot_faster_than_the_one_named_still_has_its_distance_counted(tmp_path, imported):
    fast = DRIVE.but(seconds=1, speed=7.0, turn=3.5, first_stamp=112.05, recorded_at=EPOCH + 12.05)
    result, _ = imported(write(tmp_path / "bag", DRIVE.messages() + fast.messages()))
    assert result["distance_m"] == pytest.approx(12 * SPEED + 7, rel=0.01)


def test_nothing_is_learned_across_a_gap_in_the_scans(tmp_path, imported):
    kept = [one for one in DRIVE.messages() if not (one[0] == "/scan" and 3 < one[1] - EPOCH < 8)]
    result, episodes = imported(write(tmp_path / "bag", kept))
    assert result["rejected"] == {"scan_gap": 1} and result["distance_m"] == pytest.approx(4.8, rel=1e-3)
    assert sum(episode.summary.seconds for episode in episodes) == pytest.approx(8, abs=0.3)


def test_places_reached_serve_as_goals_without_becoming_the_default(tmp_path, plain, imported):
    _, episodes = imported(plain)
    skill = open_skill(tmp_path / "skill")
    assert [replay(skill.task, episode).rewards[-1] for episode in episodes] == [1, 1]
    assert math.hypot(*episodes[0].summary.aim.goal[:2]) == pytest.approx(3, abs=0.1)
    assert Ledger(skill.task, skill.settings, skill.history).usual_aim == skill.task.default_aim()


def with_events(drive, *events):
    """Each event is (topic, seconds into the drive, type, values...)."""
    extra = [(topic, EPOCH + time, Messages()(*message)) for topic, time, *message in events]
    return sorted(drive.messages() + extra, key=lambda message: message[1])


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bump_ends_the_episode_and_none_starts_until_its_release(tmp_path, imported, storage):
    states = ((0.5, False), (3.01, True), (5.01, False))
    messages = with_events(DRIVE, *(("/bump", time, "std_msgs/msg/Bool", down) for time, down in states))
    result, (hit, after) = imported(write(tmp_path / "bag", messages, storage))
    assert (result["collisions"], result["bags"][0]["bumps"]) == (1, "/bump")
    assert (hit.summary.seconds, after.summary.seconds) == pytest.approx((3, 7), abs=0.2)
    assert hit.summary.hazard.pose.distance(DRIVE.pose(3)) < 0.1
    task = open_skill(tmp_path / "skill").task
    steps = replay(task, hit)
    assert steps.terminal[-1] and steps.rewards[-1] == task.rewards.collision


def test_the_robots_own_bumper_is_read_if_the_bag_describes_it(tmp_path, imported):
    bag = write(tmp_path / "bag", with_events(DRIVE, ("/bumper", 3, "create_msgs/msg/Bumper", False, True)))
    assert imported(bag, "--robot", "roomba")[0]["collisions"] == 1
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        database.execute("DROP TABLE message_definitions")  # as before Iron
    result, _ = imported(bag, "--robot", "roomba", skill="older")
    assert (result["collisions"], result["rejected"]) == (0, {})
    assert "not read" in result["bags"][0]["bumps"]


def test_presses_are_read_but_not_another_robots_nor_its_bumps(tmp_path, imported):
    messages = with_events(
        DRIVE.but(namespace="/a"),
        ("/a/learner/reward", 2.0, "std_msgs/msg/Float32", -1.0),
        ("/a/learner/reward", 3.0, "std_msgs/msg/Float32", math.nan),
        ("/b/learner/reward", 4.0, "std_msgs/msg/Float32", 1.0),
        ("/b/bump", 5.0, "std_msgs/msg/Bool", True),
    )
    result, episodes = imported(write(tmp_path / "bag", messages))
    assert (result["presses"], result["collisions"]) == (1, 0)
    columns = episodes[0].columns
    assert columns.time[columns.reward == -1] == pytest.approx([1.8], abs=0.25)


def test_each_bag_is_listed_in_words(tmp_path, plain):
    printed = CliRunner().invoke(
        main, ["import", str(plain), "--skill", str(tmp_path), "--learner", "tabular"]
    )
    assert "distance_m  4.80" in printed.stdout and "{" not in printed.stdout


def with_opponent(drive):
    """It stands at (4, 0) in the room, and is told of in the map's frame."""
    make, extra = Messages(), []
    for topic, time, _ in drive.messages():
        if topic == "/scan":
            extra.append(("/tf", time, make.tf(0, "map", "odom", Pose(30, -20, 2.0).relative(Pose()))))
            extra.append(
                ("/opponent_pose", time, make("PoseStamped", make.header(0, "map"), make.pose(Pose(4.0))))
            )
    return sorted(drive.messages() + extra, key=lambda message: message[1])


@pytest.mark.parametrize("task", sorted(path.stem for path in SHIPPED.glob("*.yaml")))
def test_every_task_gets_steps_to_learn_from(tmp_path, imported, task):
    _, episodes = imported(
        write(tmp_path / "bag", with_opponent(DRIVE.but(seconds=6, turn=-0.04))), task=task
    )
    skill = open_skill(tmp_path / "skill")
    assert sum(len(replay(skill.task, episode)) for episode in episodes) > 8
    if "opponent" in skill.task.needs:
        place = [episodes[0].columns.signals[name][0] for name in OPPONENT]
        assert place == pytest.approx([4, 0], abs=0.1)


@pytest.mark.parametrize("learner", ["hedger", "lookahead"])
def test_the_other_learners_drive_on_a_bag(tmp_path, plain, cli, learner):
    cli("import", plain, "--task", "obstacle", "--skill", tmp_path, "--learner", learner)
    assert open_skill(tmp_path).stored_policy().value(np.array([[0.4, 0.0, 1.5, 1.5]]))[0] > 0


def test_a_task_can_read_a_type_that_only_the_bag_describes(tmp_path, imported):
    task = tmp_path / "charged.yaml"
    task.write_text("features: [clearance, 'topic:battery.charge']\n")
    battery = Messages()("lab_msgs/msg/Battery", 0.75)
    messages = [new for one in DRIVE.messages() for new in (one, ("/battery", one[1], battery))]
    _, episodes = imported(write(tmp_path / "bag", messages), task=task)
    assert set(episodes[0].columns.signals["battery.charge"]) == {0.75}


@pytest.mark.parametrize(
    ("changes", "options", "reason"),
    [
        ({"leave_out": ("scan",)}, [], "no scans"),
        ({"leave_out": ("odom",)}, [], "no odometry"),
        ({"speed": 0.0, "turn": 0.0}, [], "no motion"),
        ({"tilt": 1.2}, [], "tilted by 69 degrees"),
        ({}, ["--scan-topic", "scna"], "Did you mean '/scan'"),
        ({}, ["--lidar-pose", 0, 0, 180], "radians"),
        ({"leave_out": ("cmd_vel",)}, ["--cmd-topic", "cmd_vel"], "no Twist"),
    ],
)
def test_a_refused_bag_leaves_no_skill(tmp_path, plain, refused, changes, options, reason):
    bag = write(tmp_path / "bag", DRIVE.but(seconds=3, **changes).messages())
    assert reason in refused("import", plain, bag, "--skill", tmp_path / "skill", *options)
    assert not (tmp_path / "skill").exists()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "cannot read"),
        (b"", "is empty"),
        (b"hello", "is not a bag"),
        (b"#ROSBAG V2.0\n\xff", "damaged"),
    ],
)
def test_what_is_not_a_bag_is_refused(tmp_path, refused, content, reason):
    if content is not None:
        (tmp_path / "run.bag").write_bytes(content)
    assert reason in refused("import", tmp_path / "run.bag", "--skill", tmp_path / "skill")


def test_a_missing_extra_is_named(tmp_path, plain, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    message = refused("import", plain, "--skill", tmp_path / "skill")
    assert "pip install 'rosbags" in message and message.count("\n") == 1


@pytest.mark.slow
def test_memory_does_not_grow_with_the_bag(tmp_path):
    task, peaks = open_skill(tmp_path / "skill").task, []
    for seconds in (40, 40, 240):  # the first fills the caches
        path = write(tmp_path / f"{len(peaks)}.bag", DRIVE.but(seconds=seconds).messages(True), "ros1")
        tracemalloc.start()
        with open_bag(path) as bag:
            driving = Driving(bag, Survey(bag).sources(task.robot, "", "", ""), task.robot, DRIVE.mount)
            assert (
                sum(one.summary.steps for one in cut(task, task.default_aim(), driving.moments(), ""))
                > seconds
            )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.mark.parametrize(
    ("name", "metres", "yaw"),
    [
        ("tb3-lds02-spikes", 7.28, "0.000"),
        ("neato-square", 5.94, "3.142"),
        ("raspimouse-urg", 10.94, "0.000"),
        ("tb3-gazebo-ros2", 5.84, "0.000"),
    ],
)
def test_public_bags(shared_data, imported, name, metres, yaw):
    result, episodes = imported(shared_data / "bags" / name, "--robot", "turtlebot3_burger")
    assert result["distance_m"] == pytest.approx(metres, rel=0.02)
    assert yaw in result["bags"][0]["lidar"].split(",")[2]
    assert (np.abs(commands(episodes)) < (0.2201, 2.8401)).all()


def test_a_real_bag_alone_teaches_navigation_on_a_real_map(shared_data, tmp_path, cli):
    bag, world = shared_data / "bags/tb3-lds02-spikes", shared_data / "maps/tb3-world/map.yaml"
    cli("import", bag, "--task", "navigate", "--robot", "turtlebot3_burger", "--skill", tmp_path)
    assert cli("evaluate", tmp_path, "--map", world, "--episodes", 4)["successes"] == 4
