import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import smart_rl

MANUAL = (Path(__file__).parents[1] / "docs" / "python.md").read_text()


@pytest.mark.parametrize("name", smart_rl.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(smart_rl, name).__name__ == name
    assert f"`{name}" in MANUAL


def test_the_command_line_starts_without_the_numerics():
    check = "import sys, smart_rl.cli.main; print(*{'numpy', 'matplotlib', 'rosbags'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""


def test_a_misspelt_setting_is_refused(tmp_path):
    with pytest.raises(smart_rl.UserError, match="Did you mean 'learner'"):
        smart_rl.open_skill(tmp_path, lerner="hedger")


def test_a_body_with_no_lag_is_refused_with_the_fix():
    with pytest.raises(smart_rl.UserError, match=r"give 0\.01"):
        smart_rl.Physics(lag=0)


def test_one_bag_needs_no_list_and_poses_may_be_arrays(tmp_path):
    bag_maker = pytest.importorskip("bag_maker", reason="needs the `bags` extra")
    bag = bag_maker.write(tmp_path / "bag", bag_maker.Drive(seconds=3).messages())
    skill = smart_rl.open_skill(tmp_path / "skill", learner="tabular")
    assert smart_rl.import_bags(skill, str(bag), lidar_pose=np.zeros(3))["episodes"] == 1
    there = np.array([1.0, 1.0, 0.0])
    assert smart_rl.evaluate(skill, episodes=1, world="bay", start=there, goal=there[:2])["successes"] == 1


@pytest.mark.slow
def test_the_manuals_examples_run(tmp_path, monkeypatch):
    pytest.importorskip("gymnasium")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, names)
    assert names["score"]["successes"] >= 18 and Path("dodge.html").is_file()
