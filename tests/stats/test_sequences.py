"""A confidence sequence holds at all looks at once, also for rare deviations and void trials."""

import itertools
import math

import numpy as np
import pytest

from zenv.arena.stopping import looks
from zenv.stats.sequences import Bounds, ConfidenceSequence

RUNS = 150
SAMPLES = {
    "a coin": (0.5, lambda rng, n: (rng.random(n) < 0.5, np.ones(n))),
    "a rare win": (0.004, lambda rng, n: (rng.random(n) < 0.004, np.ones(n))),
    "a rare blunder": (0.49, lambda rng, n: (0.5 - (rng.random(n) < 0.01), np.ones(n))),
    "void trials": (0.3, lambda rng, n: with_voids(rng, n)),
}


def with_voids(rng, count):
    """A void trial has no result, but its share of a term whose mean over all trials is 0."""
    counts = rng.random(count) < 0.8
    return (rng.random(count) < 0.3) * counts + (counts - 0.8) / 2, counts.astype(float)


def estimates(sample, rng, most, precision=None, error_rate=0.05):
    sequence = ConfidenceSequence(Bounds(0, 1), Bounds(-1, 2), error_rate, precision)
    for before, after in itertools.pairwise([0, *list(looks(most, 1))[::3], most]):
        values, weights = sample(rng, after - before)
        sequence.add(values.astype(float), weights)
        sequence.look()
        yield after, sequence.estimate()


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("precision", [None, 0.03])
def test_the_mean_is_seldom_ever_outside(name, precision):
    (truth, sample), rng, error_rate = SAMPLES[name], np.random.default_rng(0), 0.2
    misses = sum(
        any(
            not each.ci_low <= truth <= each.ci_high
            for _, each in estimates(sample, rng, 3000, precision, error_rate)
        )
        for _ in range(RUNS)
    )
    assert misses / RUNS <= error_rate


def test_it_is_no_narrower_than_the_exact_wealth_allows():
    """The best single stake, chosen afterwards, is richer than any mixture of stakes."""
    values = np.random.default_rng(0).normal(0.4, 0.1, 500)
    sequence = ConfidenceSequence(Bounds(0, 1), Bounds(-1, 2), 0.05)
    sequence.add(values, np.ones(500))
    found, stakes = sequence.estimate(), np.linspace(0, 0.99, 200)[:, None]
    for end, bound in (found.ci_low, -1), (found.ci_high, 2):
        best = np.log1p(stakes * (values - end) / (end - bound)).sum(axis=1).max()
        assert math.log(2 / 0.05) < best < math.log(2 / 0.05) + 6


def test_a_tuned_stake_needs_about_twice_the_games_of_a_fixed_sample():
    found = estimates(SAMPLES["a coin"][1], np.random.default_rng(0), 100_000, precision=0.01)
    games = next(games for games, each in found if each.width <= 0.02)
    assert 1.8 < games / (1.96 * 0.5 / 0.01) ** 2 < 2.8


def test_values_beyond_the_bounds_widen_it():
    sequence = ConfidenceSequence(Bounds(0, 1), Bounds(0, 1), 0.05)
    sequence.add(np.tile([0.6] * 9 + [-3], 1000), np.ones(10_000))
    assert sequence.estimate().ci_low < 0.24 < sequence.estimate().ci_high
