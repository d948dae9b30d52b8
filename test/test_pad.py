import math
from pathlib import Path

import pytest

from smart_rl.control.pad import LAYOUTS, Pad, load_layout
from smart_rl.errors import UserError
from smart_rl.robot.geometry import STILL, Velocity


def buttons(*held, count=15):
    return [int(index in held) for index in range(count)]


def make_pad(layout="game_controller"):
    return Pad(load_layout(layout), Velocity(0.4, 2.0))


def test_the_stick_drives_only_while_the_drive_button_is_held_and_the_pad_is_heard():
    pad = make_pad()
    pad.hear(0.0, [0.5, 1.0], buttons())
    assert pad.command(0.0) is None
    pad.hear(0.1, [0.5, 1.0], buttons(9))
    assert pad.command(0.5) == (0.4, 1.0)
    assert pad.command(0.7) is None


def test_buttons_act_once_on_their_press_and_stop_outranks_the_rest():
    pad = make_pad()
    presses = [pad.hear(0.0, [0, 0], buttons(*held)) for held in [(0,), (0,), (), (0,), (1, 3), (1, 3)]]
    assert presses == [["start"], [], [], ["start"], ["stop"], []]


@pytest.mark.parametrize("rest", [0.0, 1.0, -1.0])
def test_triggers_at_rest_and_a_drifting_stick_are_no_touch(rest):
    pad = make_pad()
    assert pad.hear(0.0, [0.03, -0.04, rest, rest, rest, rest], buttons()) == []
    assert not pad.stick_pushed
    pad.hear(0.0, [0.03, math.nan, rest, rest, rest, rest], buttons(9))
    assert pad.command(0.0) == STILL


@pytest.mark.parametrize(("layout", "north"), [("xbox", 3), ("f710", 3), ("ps4", 2), ("ps5", 2)])
def test_raw_layouts_read_the_shoulder_the_top_button_and_the_cross(layout, north):
    pad = make_pad(layout)
    assert pad.hear(0.0, [0, 1, 1, 0, 0, 1, 0, -1], buttons(4, north, count=11)) == [
        "hand_over",
        "punish",
        "drive",
    ]
    assert pad.command(0.0) == (0.4, 0.0)


def test_a_message_too_short_for_the_layout_is_named_and_drives_nothing():
    pad = make_pad()
    pad.hear(0.0, [1.0], buttons(4, count=8))
    assert pad.command(0.0) is None and "pad:=" in pad.problem


def test_the_example_file_spells_out_the_layout_that_it_is_based_on():
    assert load_layout(str(Path(__file__).parents[1] / "config" / "pad.yaml")) == LAYOUTS["xbox"]


@pytest.mark.parametrize(
    ("text", "message"), [("drive: 0", "also 'drive'"), ("stop: 1.5", "whole number"), ("drve: 5", "'drive'")]
)
def test_a_bad_layout_file_is_refused(tmp_path, text, message):
    (tmp_path / "pad.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_layout(str(tmp_path / "pad.yaml"))


@pytest.mark.parametrize(
    ("text", "driver"),
    [
        ("drive: 10", "game_controller_node"),
        ("reward_axis: 7", "joy_node"),
        ("{based_on: xbox, reward_axis: -1, reward: 6, punish: 7}", "joy_node"),
    ],
)
def test_a_layout_names_the_driver_that_publishes_it(tmp_path, text, driver):
    (tmp_path / "pad.yaml").write_text(text)
    assert load_layout(str(tmp_path / "pad.yaml")).driver == driver
