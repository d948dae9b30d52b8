import resource
import signal
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

from smart_rl.errors import UserError
from smart_rl.experiments import jobs
from smart_rl.store.files import StorageError, read_arrays, write_arrays
from smart_rl.store.skill import Skill

QUICK = ("--demos", 1, "--practice", 0)


@pytest.fixture(autouse=True)
def time_the_teacher_briefly(monkeypatch):
    monkeypatch.setattr(jobs, "TEACHER_EPISODES", 2)


@pytest.fixture
def folder(tmp_path, taught):
    with Skill.resume(tmp_path / "skill", "navigate").writing() as skill:
        for episode in taught.episodes:
            skill.add(episode)
        skill.save_policy(taught.policy)
    return skill.path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_episodes_and_the_policy_come_back_whole(folder, taught):
    skill = Skill.open(folder)
    assert skill.history == taught.history
    for stored, original in zip(skill.episodes, taught.episodes, strict=True):
        np.testing.assert_equal(asdict(stored.columns), asdict(original.columns))
    np.testing.assert_equal(skill.stored_policy().arrays(), taught.policy.arrays())


def test_training_resumes_and_evaluating_changes_nothing(cli, folder):
    first = contents(folder / "episodes")
    assert cli("train", "navigate", "--skill", folder, *QUICK)["demo_steps"] > 0
    assert cli("inspect", folder)["episodes"] == 4
    assert first.items() < contents(folder / "episodes").items()
    before = contents(folder)
    score = cli("evaluate", folder, "--episodes", 2)
    assert (score["episodes"], score["successes"], score["best_seconds"]) == (2, 2, None)
    assert contents(folder) == before


@pytest.mark.parametrize("learner", ["lookahead", "hedger", "tabular"])
@pytest.mark.parametrize("task", ["corridor", "obstacle", "navigate"])
def test_one_demonstration_gives_a_skill_that_runs(cli, tmp_path, task, learner):
    cli("train", task, "--skill", tmp_path, "--learner", learner, *QUICK)
    score = cli("evaluate", tmp_path, "--episodes", 1, "--time-limit", 3)
    assert (score["episodes"], score["successes"], score["collisions"]) == (1, 0, 0)


def test_a_changed_task_is_relearned_from_the_stored_driving(cli, folder, tmp_path):
    before = cli("evaluate", folder, "--episodes", 2)
    slow = tmp_path / "slow.yaml"
    term = "  terms:\n    - {when: {speed: {above: 0.3}}, reward: -1}\n"
    slow.write_text((folder / "task.yaml").read_text().replace("  terms:\n", term))
    assert cli("train", slow, "--skill", folder, "--demos", 0, "--practice", 0)["demo_steps"] == 0
    after = cli("evaluate", folder, "--episodes", 2)
    assert after["successes"] == 2
    assert after["mean_seconds"] > 1.4 * before["mean_seconds"]
    cli("train", "navigate", "--skill", folder, "--demos", 0, "--practice", 0)
    assert (folder / "former_tasks" / "2.yaml").read_text() == slow.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["corridor"], "is a skill for navigate, not corridor"),
        (["navigate", "--robot", "jackal"], "was taught on the robot generic"),
        (["navigat"], "Did you mean 'navigate'?"),
        (["navigate", "--teacher", "slopy"], "Did you mean 'sloppy'?"),
        (["navigate", "--learner", "hedgr"], "Did you mean 'hedger'?"),
        (["navigate", "--max-speed", "fast"], "--max-speed: 'fast' is not a number"),
        (["navigate", "--map", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_mistake_leaves_the_skill_as_it_was(refused, folder, arguments, message):
    before = contents(folder)
    assert message in refused("train", *arguments, "--skill", folder)
    assert contents(folder) == before


def test_a_folder_of_other_files_is_not_taken_over(refused, tmp_path):
    (tmp_path / "task.yaml").write_text("mine")
    assert "not a skill" in refused("train", "corridor", "--skill", tmp_path)
    assert contents(tmp_path) == {tmp_path / "task.yaml": b"mine"}


def test_a_second_writer_is_refused(folder):
    with Skill.open(folder).writing(), pytest.raises(UserError, match="in use"), Skill.open(folder).writing():
        pass


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:9000] + b"x" * 9 + b[9009:]]
)
def test_a_damaged_file_is_named_and_the_rest_loads(folder, taught, damage):
    for path in (folder / "episodes" / "000003.npz", folder / "learned.npz"):
        path.write_bytes(damage(path.read_bytes()))
    skill = Skill.open(folder)
    assert len(skill.episodes) == 2
    assert "000003.npz" in skill.damaged[0]
    with skill.writing():
        assert skill.add(taught.episodes[2]).path.name == "000004.npz"
    assert len(skill.policy().states) > 0


def test_a_newer_format_is_refused(refused, folder):
    path = folder / "episodes" / "000001.npz"
    notes, arrays = read_arrays(path)
    write_arrays(path, notes | {"format": 2}, arrays)
    assert "Upgrade smart_rl" in refused("inspect", folder)
    (folder / "skill.yaml").write_text("format: 7\nsomething: new")
    assert "format 7" in refused("inspect", folder)


def test_an_episode_that_the_disk_refuses_is_written_later(folder, taught):
    episode = replace(taught.episodes[0], summary=replace(taught.history[0], id="new"))
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with Skill.open(folder).writing() as skill:
        before = contents(folder)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
        try:
            with pytest.raises(StorageError):
                skill.add(episode)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert contents(folder) == before
        skill.flush()
    assert Skill.open(folder).history[-1].id == "new"


def test_opening_a_skill_runs_only_code_that_the_user_names(cli, refused, folder, tmp_path, monkeypatch):
    (tmp_path / "strangers_code.py").write_text("def feature(at):\n    return 0.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    task = folder / "task.yaml"
    task.write_text(task.read_text().replace("  pace:", "  strangers_code:feature: 1\n  pace:"))
    assert "--allow-code strangers_code:feature" in refused("evaluate", folder)
    assert "--allow-code" in refused("train", "navigate", "--skill", folder)
    assert "strangers_code" not in sys.modules
    assert cli("inspect", folder, "--allow-code", "strangers_code:feature")["episodes"] == 3
