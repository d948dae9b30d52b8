"""What a release stored must open, whole, in every later one. Never write the files in `released/` again.

`episodes.json` holds each summary, and each column's sum, as that release read them.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import smart_rl
from smart_rl.robot.description import load_robot
from smart_rl.tasks.measures import MEASURES
from smart_rl.tasks.reading import load_task

RELEASED = Path(__file__).parent / "released" / "0.1.0"
EXPECTED = json.loads((RELEASED / "episodes.json").read_text())


@pytest.fixture
def skills(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "skills")


@pytest.mark.parametrize("name", EXPECTED)
def test_every_episode_comes_back_whole(skills, name):
    skill = smart_rl.open_skill(skills / name)
    assert (skill.task.name, skill.task.robot.name, skill.damaged) == (name, "generic", [])
    for episode, expected in zip(skill.episodes, EXPECTED[name], strict=True):
        assert json.loads(json.dumps(asdict(episode.summary))).items() >= expected["summary"].items()
        columns = vars(episode.columns) | dict(episode.columns.signals)
        sums = {
            key: np.abs(np.nan_to_num(columns[key], posinf=0)).sum(dtype=float) for key in expected["sums"]
        }
        assert sums == pytest.approx(expected["sums"], abs=1e-5)


def test_settings_former_tasks_and_presses_are_kept(skills):
    skill = smart_rl.open_skill(skills / "pressed")
    assert (skill.settings.max_speed, skill.former_tasks) == (0.4, ["obstacle"])
    assert smart_rl.replay(skill.task, skill.episodes[1]).feedback.sum() < 0


@pytest.mark.parametrize("name", EXPECTED)
def test_it_runs_as_stored_and_then_learns_on(cli, skills, name):
    assert cli("evaluate", skills / name, "--episodes", 1, "--time-limit", 3)["collisions"] == 0
    (skills / name / "learned.npz").unlink(missing_ok=True)
    skill = smart_rl.open_skill(skills / name)
    smart_rl.train(skill, teacher="none", practice=1, world="bay")
    reopened = smart_rl.open_skill(skills / name)
    assert len(reopened.episodes) == len(EXPECTED[name]) + 1
    assert reopened.stored_policy() is not None


def test_what_is_learned_again_reaches_goals(cli, skills):
    assert cli("evaluate", skills / "navigate", "--episodes", 2, "--world", "bay")["successes"] == 2


def test_the_task_files_and_measures_that_a_skill_may_hold_are_still_read():
    tasks = [load_task(path, load_robot("generic")) for path in RELEASED.glob("tasks/*.yaml")]
    assert len(tasks) == 7 and all(task.features for task in tasks)
    assert set((RELEASED / "measures.txt").read_text().split()) <= set(MEASURES)
