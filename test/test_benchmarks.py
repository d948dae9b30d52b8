"""The rules of the race and the runner's bookkeeping. No speed is measured here."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from benchmarks import ablations, barn, common, figures, race, race_targets
from benchmarks.common import Bench, arena_for, lacking, shown
from benchmarks.race_rules import Exam, until_good
from benchmarks.rivals import Reflex, clone, formula
from smart_rl.experiments.trials import Stream
from smart_rl.robot.episode import Outcome


@pytest.fixture(scope="module")
def arena():
    arena = arena_for("corridor", 0)
    return replace(arena, task=replace(arena.task, length=2.0))


def steering(arena):
    return Reflex(arena.task, lambda states: np.clip(2 * states[:, 2:], -1, 1))


def times(arena, episodes):
    return [arena.run(Stream.EVALUATION, n, steering(arena)).episode.summary.seconds for n in range(episodes)]


def test_good_is_within_a_tenth_of_the_best_time(arena):
    seconds = times(arena, 3)
    for slower, good in ((1.09, True), (1.11, False)):
        result = Exam(0, tuple(one / slower for one in seconds)).check(arena, steering(arena))
        assert (result["good"], result["tried"], result["time"]) == (good, 3, pytest.approx(slower))


def test_a_check_ends_at_the_third_failure_in_forty(arena):
    hasty = replace(arena, task=replace(arena.task, time_limit=0.5))
    result = Exam(0, (5.0,) * 40).check(hasty, steering(arena))
    assert (result["good"], result["tried"], result["failures"]) == (False, 3, 3)


def test_a_run_counts_until_its_first_good_check_or_is_cut_short(arena):
    trial = arena.run(Stream.TRAINING, 0, "sloppy")
    steps, best = trial.episode.summary.steps, times(arena, 1)[0]

    def entrant():
        return ((trial, (lambda: steering(arena)) if number else None) for number in count())

    passed = until_good(arena, entrant(), Exam(0, (best,)), 10 * steps)
    assert (passed["good"], passed["steps"]) == (True, 2 * steps)
    cut = until_good(arena, entrant(), Exam(0, (best / 2,)), 3 * steps)
    assert (cut["good"], cut["steps"]) == (False, 3 * steps)
    midway = until_good(arena, iter([(trial, None), (7, lambda: steering(arena))]), Exam(0, (best,)), 999)
    assert (midway["steps"], midway["episodes"]) == (steps + 7, 1)


def runs(*steps, good=True):
    costs = {"collisions": 0, "interventions": 0, "cpu_seconds": 1.0}
    return [{"steps": one, "good": good, **costs} for one in steps]


def test_only_the_peer_may_be_cut_short_in_a_target_that_is_met():
    def saving(ours, theirs):
        return race_targets.saving("", ours, theirs, "steps", 20)

    bound = saving(runs(90, 100, 500), runs(3000, good=False))
    assert (bound["figure"], bound["met"]) == (30, True)
    assert "cut short" in bound["note"]
    assert not saving(runs(100, good=False), runs(3000))["met"]
    assert not saving(runs(100), runs(1999))["met"]


def test_a_kept_run_is_reused_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "KEPT", tmp_path)
    calls = count()

    def job(seed, settings):
        return next(calls)

    assert Bench(range(1)).each_kept(job, [(1, {"width": 1})]) == [0]
    assert Bench(range(1), resume=True).each_kept(job, [(1, {"width": 1}), (1, {"width": 2})]) == [0, 1]
    assert Bench(range(1)).each_kept(job, [(1, {"width": 1})]) == [2]


def test_absent_data_is_skipped_in_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(common, "SHARED_DATA", tmp_path)
    assert race_targets.judged({"barn": barn.run(Bench(range(1)))}) == []
    assert capsys.readouterr().err == "Skipped: ../shared/data/barn is absent\n"


def test_the_race_is_judged_and_drawn_without_the_peer(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "lacking", lambda module: lacking("no_such_peer"))
    monkeypatch.setattr(race, "heats", lambda bench, task, learner: runs(100, 200))
    results = {"race": race.run(Bench(range(1)))}
    assert "no_such_peer is not installed" in results["race"]["corridor"]["sac"]["skipped"]
    assert {row["what"].split(": ")[1] for row in race_targets.judged(results)} == {"collisions"}
    assert figures.draw(results, tmp_path) == [path.name for path in tmp_path.iterdir()] == ["bench-race.png"]


@pytest.mark.parametrize(
    ("success", "seconds", "score"), [(True, 6, 0.5), (True, 20, 0.25), (True, 90, 0.125), (False, 6, 0)]
)
def test_barn_score(success, seconds, score):
    assert barn.score(success, seconds, path_length=10) == score


def test_a_lone_scan_is_a_lesson_with_no_driving(arena):
    episode = ablations.one_scan(arena, 0)
    assert episode.summary.is_lesson
    assert np.isfinite(episode.columns.ranges).any()
    assert not (episode.columns.applied.any() or episode.columns.pose.any())


def test_the_formula_navigates_untaught():
    arena = arena_for("navigate", 0)
    assert arena.run(Stream.EVALUATION, 0, formula(shown(arena, 0))).outcome is Outcome.SUCCESS


def test_a_clone_steers_toward_the_middle_as_its_teacher_does(arena):
    left, right = clone(shown(arena, 3)).actions(np.array([[1.0, 0, 0.6], [1.0, 0, -0.6]]))
    assert left[0] > 0 > right[0]
