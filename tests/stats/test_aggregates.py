"""The expected values are worked out on paper, or by listing every case."""

import math

import numpy as np
import pytest
from scipy import stats

from zenv.stats.aggregates import interquartile_mean, probability_of_improvement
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
    assert interquartile_mean(games, 0).value == pytest.approx(expected)


@pytest.mark.parametrize("runs", [1, 2, 3, 5, 10])
def test_with_equally_many_runs_it_is_the_trimmed_mean_of_the_paper(runs):
    for scores in np.random.default_rng(runs).normal(size=(5, 3, runs)):
        expected = stats.trim_mean(scores.ravel(), 0.25)
        assert interquartile_mean(scores.tolist(), 0).value == pytest.approx(expected)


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
    assert probability_of_improvement(ours, theirs).value == pytest.approx(expected)


def test_runs_that_agree_by_chance_keep_the_margins_of_their_deals():
    games = [[0, 0, 0, 0], [1, 1, 1, 1]]
    assert interquartile_mean(games, 0).width == 0
    found = interquartile_mean(games, 0, least_margins=[0.06, 0.08])
    assert (found.ci_low, found.ci_high) == pytest.approx((0.45, 0.55))


def test_the_seed_alone_fixes_the_interval():
    scores = np.random.default_rng(0).random(19).tolist()
    first = interquartile_mean([scores], 1)
    assert first == interquartile_mean([scores[::-1]], 1)
    assert first != interquartile_mean([scores], 2)


def test_one_run_bounds_no_mean():
    assert interquartile_mean([[1, 1], [3]], 0).width == math.inf


def assert_covers(estimates, truth):
    """To within two standard errors."""
    coverage = np.mean([each.ci_low <= truth <= each.ci_high for each in estimates])
    assert coverage >= 0.93 - 2 * math.sqrt(0.93 * 0.07 / len(estimates))


@pytest.mark.parametrize("runs", [2, 3, 5, 12])
@pytest.mark.parametrize(
    "games",
    [
        [stats.norm()],
        [stats.uniform()],
        [stats.expon()],
        [stats.norm(0.35, 0.01), stats.norm(0.87, 0.01), stats.norm(1, 0.003)],
        [stats.norm(0.5, 0.3), *(stats.norm(mean, 0.001) for mean in (0.4, 0.5, 0.6))],
    ],
    ids=["normal", "flat", "skewed", "far apart", "one wide game"],
)
def test_the_interquartile_means_interval_covers(games, runs):
    rng = np.random.default_rng(0)
    truth = stats.trim_mean(np.concatenate([game.rvs(200_000, rng) for game in games]), 0.25)
    samples = np.stack([game.rvs((200, runs), rng) for game in games], axis=1)
    estimates = [interquartile_mean(each, 0) for each in samples.tolist()]
    assert_covers(estimates, truth)
    if runs == 12:  # and it is not much wider than it has to be
        spread = np.std([each.value for each in estimates])
        assert np.median([each.width for each in estimates]) < 1.5 * 2 * 1.96 * spread


@pytest.mark.parametrize("runs", [(2, 2), (3, 3), (2, 9), (5, 6), (20, 20)], ids=str)
@pytest.mark.parametrize("their_spread", [0.01, 1])
@pytest.mark.parametrize("leads", [[0], [1], [2.5], [-1, 0.5, 2]], ids=str)
def test_the_probabilitys_interval_covers(runs, their_spread, leads):
    rng = np.random.default_rng(0)
    truth = stats.norm.cdf(np.divide(leads, math.hypot(1, their_spread))).mean()
    ours = rng.normal(np.array(leads)[:, None], 1, (300, len(leads), runs[0]))
    theirs = rng.normal(0, their_spread, (300, len(leads), runs[1]))
    assert_covers(list(map(probability_of_improvement, ours.tolist(), theirs.tolist())), truth)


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
