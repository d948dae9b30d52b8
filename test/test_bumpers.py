from types import SimpleNamespace

import pytest

from smart_rl.control.bumpers import Bumpers
from smart_rl.robot.messages import is_pressed


@pytest.mark.parametrize(("hazard", "pressed"), [(0, False), (1, True), (2, True), (5, False)])
def test_a_create_3_is_bumped_by_contact_and_not_by_its_backup_limit(hazard, pressed):
    assert is_pressed(SimpleNamespace(detections=[SimpleNamespace(type=hazard)])) == pressed


def test_a_roomba_is_bumped_on_either_side_and_not_by_its_light_sensors():
    assert is_pressed(SimpleNamespace(is_left_pressed=False, is_right_pressed=True))
    assert not is_pressed(SimpleNamespace(is_left_pressed=False, is_right_pressed=False, is_light_left=True))


def test_a_tap_between_two_ticks_counts_once_and_a_press_lasts_until_its_release():
    bumpers = Bumpers()
    bumpers.hear(0.01, "bump", True)
    bumpers.hear(0.02, "bump", False)
    assert [bumpers.take(0.05), bumpers.take(0.1)] == [True, False]
    bumpers.hear(1.0, "bump", True)
    assert [bumpers.take(1.05), bumpers.take(60.0)] == [True, True]


@pytest.mark.parametrize("later", [101.0, 0.0], ids=["a second on", "after a reset of the clock"])
def test_a_bumper_that_never_reports_its_release_lets_go(later):
    bumpers = Bumpers()
    bumpers.hear(100.0, "bump", True)
    assert [bumpers.take(now) for now in (100.05, 100.4, later)] == [True, True, False]
