"""The expected values are worked out on paper, or by listing every case."""

import itertools

import numpy as np
import pytest
from scipy import stats

from zenv.stats.aggregates import (
    bootstrap,
    interquartile_mean,
    probability_of_improvement,
)
from zenv.training.curves import RunPoint, mean_curve


@pytest.mark.parametrize(
    ("games", "expected"),
    [
        ([[7]], 7),
        ([[1, 2, 9]], 4),  # a quarter of three runs is none
        ([[0, 1, 2, 100]], 1.5),
        ([[5, 1, 3, 900], [2, 4, 8, -900]], (2 + 3 + 4 + 5) / 4),
        ([[1, 2, 3, 4, 50], [6, 7, 8, 9, -10]], (2 + 3 + 4 + 6 + 7 + 8) / 6),
        # As if the second game had 10 four times: 0 1 [2 3 10 10] 10 10.
        ([[0, 1, 2, 3], [10]], 25 / 4),
        # 0 0 0 [1 1 2 2 3 3] 6 6 6
        ([[0, 6], [1, 2, 3]], 2),
    ],
)
def test_the_interquartile_mean(games, expected):
    assert interquartile_mean(*map(np.array, games)) == pytest.approx(expected)


@pytest.mark.parametrize("runs", [1, 2, 3, 5, 10])
def test_with_equally_many_runs_it_is_the_trimmed_mean_of_the_paper(runs):
    scores = np.random.default_rng(runs).normal(size=(3, 20, runs))
    pooled = np.concatenate(scores, axis=-1)
    assert interquartile_mean(*scores) == pytest.approx(stats.trim_mean(pooled, 0.25, axis=-1))


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([[2]], [[1]], 1),
        ([[1, 1]], [[1, 1, 1]], 0.5),
        ([[1, 3, 5]], [[2, 3]], (0 + 1.5 + 2) / 6),
        # Games weigh the same, and no run meets one of another game.
        ([[1, 3, 5], [100]], [[2, 3], [101]], (3.5 / 6 + 0) / 2),
    ],
)
def test_the_probability_of_improvement(ours, theirs, expected):
    assert probability_of_improvement(*map(np.array, ours + theirs)) == pytest.approx(expected)


def test_runs_are_redrawn_within_their_game():
    assert bootstrap(interquartile_mean, [[0, 0, 0], [1, 1, 1]], 0) == (0.5, 0.5, 0.5)


def test_the_interval_is_that_of_all_possible_redraws():
    games = [[0, 1, 5], [2, 3, 9]]
    redraws = itertools.product(*(itertools.product(game, repeat=3) for game in games))
    every = [sum(sorted(a + b)[1:5]) / 4 for a, b in redraws]
    value, low, high = bootstrap(interquartile_mean, games, 0)
    assert value == (1 + 2 + 3 + 5) / 4
    slack = 4 * np.sqrt(0.025 * 0.975 / 10_000)  # of the share of 10,000 draws in a tail
    for end, tail in ((low, 0.025), (high, 0.975)):
        least, most = np.quantile(every, [tail - slack, tail + slack])
        assert least <= end <= most


def test_both_methods_are_redrawn_for_an_improvement():
    # Ours draws 3 twice in 1 of 4 cases, and then wins every pair; likewise 1, and wins none.
    assert bootstrap(probability_of_improvement, [[1, 3], [2, 2]], 0) == (0.5, 0, 1)
    assert bootstrap(probability_of_improvement, [[2, 2], [1, 3]], 0) == (0.5, 0, 1)


def test_the_seed_alone_fixes_the_interval():
    scores = np.random.default_rng(0).random(9).tolist()
    first = bootstrap(interquartile_mean, [scores], 1)
    assert first == bootstrap(interquartile_mean, [scores[::-1]], 1)
    assert first != bootstrap(interquartile_mean, [scores], 2)


def test_one_run_gives_no_interval():
    assert bootstrap(interquartile_mean, [[1, 1], [3]], 0) == (2, None, None)


def curve(*points):
    return [RunPoint(steps, steps / 10, rate, 10**6) for steps, rate in points]


def test_runs_are_averaged_where_all_of_them_reach():
    curves = [curve((0, 0.1), (100, 0.3), (200, 0.5)), curve((50, 0.4), (150, 0.4))]
    band = mean_curve(curves, "steps")
    assert [point.at for point in band] == [50, 100, 150]
    assert [point.win_rate for point in band] == pytest.approx([0.3, 0.35, 0.4])
    assert [point.at for point in mean_curve(curves, "seconds")] == [5, 10, 15]
    assert mean_curve([curve((1, 0.5)), curve((2, 0.5))], "steps") == []


def test_a_band_is_students_interval():
    (point,) = mean_curve([curve((1, rate)) for rate in (0.48, 0.5, 0.52)], "steps")
    margin = 4.3027 * 0.02 / 3**0.5  # t at two degrees of freedom
    assert (point.ci_low, point.ci_high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=1e-5)


def test_a_long_curve_is_thinned_and_keeps_its_ends():
    band = mean_curve([curve(*((steps, 0.5) for steps in range(1000)))], "steps")
    assert (len(band), band[0].at, band[-1].at) == (200, 0, 999)
