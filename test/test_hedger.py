import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from smart_rl import Hedger

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
seeds, columns = st.integers(0, 2**32 - 1), st.integers(1, 5)


@parametrize_with_checks([Hedger()])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@seeded
@given(seeds, columns)
def test_a_plane_is_reproduced_inside_the_hull(seed, columns):
    rng = np.random.default_rng(seed)
    points, slope = rng.uniform(-1, 1, (400, columns)), rng.normal(size=columns)
    model = Hedger(scales=rng.uniform(0.5, 2, columns)).fit(points, points @ slope + 3)
    queries = np.vstack([points[:20], rng.uniform(-0.3, 0.3, (20, columns))])
    assert model.predict(queries) == pytest.approx(queries @ slope + 3, abs=1e-6)


@seeded
@given(seeds, columns, st.floats(-5, 5), st.sampled_from([10, 1e6, 1e300]))
def test_far_from_the_data_the_answer_is_the_default(seed, columns, default, distance):
    points = np.random.default_rng(seed).uniform(-1, 1, (50, columns))
    model = Hedger(default=default).fit(points, 100 * points[:, 0])
    assert model.predict(np.full((1, columns), distance)) == pytest.approx(default)


@seeded
@given(seeds, columns, st.integers(1, 40), st.sampled_from([0.0, 1e-12, 1.0]))
def test_duplicate_collinear_or_few_neighbours_give_a_bounded_answer(seed, columns, count, length):
    rng = np.random.default_rng(seed)
    points = 1 + length * rng.normal(size=(count, 1)) * rng.normal(size=columns)
    model = Hedger().fit(points, rng.uniform(-1, 1, count))
    assert np.abs(model.predict(np.vstack([points, rng.normal(size=(10, columns))]))).max() < 3


def test_only_the_ablation_extrapolates():
    line = np.linspace(0, 1, 50)[:, None]
    assert 0.5 < Hedger().fit(line, line[:, 0]).predict([[1.5]])[0] < 1
    assert Hedger(hull=False).fit(line, line[:, 0]).predict([[1.5]]) == pytest.approx(1.5)


def test_the_average_is_whole_for_two_bandwidths_then_fades():
    answers = Hedger(regress=False).fit([[0.0]], [1.0]).predict([[0.0], [0.99], [1.5], [2.0]])
    assert answers == pytest.approx([1, 1, np.exp(2 - 4.5), np.exp(2 - 8)])


def test_angles_wrap():
    angle = np.linspace(-0.5, 0.5, 40)
    model = Hedger(scales=[0.3], angles=[True]).fit(np.pi + angle[:, None], angle)
    assert model.predict([[-np.pi + 0.1], [5 * np.pi - 0.2]]) == pytest.approx([0.1, -0.2])


@pytest.mark.parametrize("regress", [True, False])
def test_weights_give_the_prediction(regress):
    rng = np.random.default_rng(0)
    points, values, queries = rng.normal(size=(200, 3)), rng.normal(size=200), rng.normal(0, 2, (3000, 3))
    model = Hedger(default=0.7, angles=[False, True, False], regress=regress).fit(points, values)
    weights = model.weights(queries)
    assert weights @ values + (1 - weights @ np.ones(200)) * 0.7 == pytest.approx(model.predict(queries))
    assert (weights.min() < 0) == regress


def test_partial_fit_equals_one_fit():
    rng = np.random.default_rng(0)
    points, values = rng.normal(size=(90, 2)), rng.normal(size=90)
    pieces = Hedger().partial_fit(points[:40], values[:40]).partial_fit(points[40:], values[40:])
    assert np.array_equal(pieces.predict(points + 0.1), Hedger().fit(points, values).predict(points + 0.1))


def test_a_big_batch_needs_little_memory():
    points = np.random.default_rng(0).normal(size=(40_000, 3))
    model = Hedger().fit(points[:100], points[:100, 0])
    tracemalloc.start()
    model.predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 30 * 3 * 8 / 3  # a third of what all the neighbourhoods would take at once


@pytest.mark.parametrize(
    "bad", [{"n_neighbors": 0}, {"bandwidth": 0}, {"default": np.nan}, {"scales": [1, 0]}, {"angles": [0, 1]}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Hedger(**bad).fit([[0, 0]], [0])
