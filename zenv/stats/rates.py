"""Rates and their differences, with 95% intervals that cover at least 93% at every sample size."""

import math
import statistics

import numpy as np

from zenv.stats.estimate import Estimate, clipped

Z = statistics.NormalDist().inv_cdf(0.975)
MAX_TAIL_PROBABILITY = 0.035
UNKNOWN_RATE = Estimate(0.0, 0.0, 1.0)
"""What a sample of no trials says."""


def wilson(successes: float, trials: float) -> Estimate:
    """Wilson's score interval. Unlike the normal interval, it is valid near 0 and 1."""
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    low = 0.0 if successes == 0 else centre - margin
    high = 1.0 if successes == trials else centre + margin
    return Estimate(successes / trials, low, high)


def rate(successes: float, trials: float) -> Estimate:
    """Wilson's interval, widened to contain the exact (Clopper-Pearson) 93% interval.

    With few successes or few failures, Wilson's interval alone has a coverage as low as 84%.
    """
    if trials == 0:
        return UNKNOWN_RATE
    estimate = wilson(successes, trials)
    failures = trials - successes
    if min(successes, failures) > 500:  # Wilson's is the wider here, so skip SciPy's slow import
        return estimate
    from scipy.special import betaincinv

    low = estimate.ci_low
    high = estimate.ci_high
    if successes > 0:
        low = min(low, float(betaincinv(successes, failures + 1, MAX_TAIL_PROBABILITY)))
    if failures > 0:
        high = max(high, float(betaincinv(successes + 1, failures, 1 - MAX_TAIL_PROBABILITY)))
    return Estimate(estimate.value, low, high)


def mean_share(mean: float, scatter: float, count: float) -> Estimate:
    """The mean of `count` values from 0 to 1, whose squared deviations add up to `scatter`.

    Such values vary less than wins and losses do, so they get the interval of a rate with more
    trials: `count * (count * mean * (1 - mean) + 1) / (scatter + 1)`. The two ones stand for an
    imagined value that is extreme, which keeps a small sample cautious.
    """
    if count == 0:
        return UNKNOWN_RATE
    effective_count = count * (count * mean * (1 - mean) + 1) / (scatter + 1)
    estimate = rate(mean * effective_count, effective_count)
    return Estimate(mean, estimate.ci_low, estimate.ci_high)


def clustered_rate(successes: np.ndarray, trials: np.ndarray, clusters: int) -> Estimate:
    """A rate whose trials come in independent clusters, within which they may be correlated.

    `successes` and `trials` are `[blocks]`, and each block adds up whole clusters.
    """
    total = float(trials.sum())
    if total == 0:
        return UNKNOWN_RATE
    mean = float(successes.sum()) / total
    cluster_size = max(total / clusters, 1)
    scatter = float(np.square((successes - mean * trials) / cluster_size).sum())
    return mean_share(mean, scatter, total / cluster_size)


def paired_difference(only_first: float, only_second: float, trials: int) -> Estimate:
    """The difference of two success rates, measured on the same trials.

    The arguments count the trials in which only one of the two succeeded. The interval is Bonett
    and Price's, which is too narrow for a few lopsided trials, widened to contain Newcombe's.
    """
    if trials == 0:
        return Estimate(0.0, -1.0, 1.0)
    difference = (only_first - only_second) / trials

    # Bonett and Price: the normal interval, after adding one to each count.
    padded_first = (only_first + 1) / (trials + 2)
    padded_second = (only_second + 1) / (trials + 2)
    centre = padded_first - padded_second
    margin = Z * math.sqrt((padded_first + padded_second - centre**2) / (trials + 2))

    # Newcombe: combine the margins of the two counts' own intervals.
    odds = padded_first * padded_second / ((1 - padded_first) * (1 - padded_second))
    own = difference_of(rate(only_first, trials), rate(only_second, trials), -math.sqrt(odds))

    low = min(centre - margin, own.ci_low)
    high = max(centre + margin, own.ci_high)
    return clipped(difference, low, high, least=-1)


def difference_of(first: Estimate, second: Estimate, correlation: float = 0) -> Estimate:
    """`first - second`, with margins x and y combined as `sqrt(x² + y² - 2 correlation x y)`."""

    def combined(x: float, y: float) -> float:
        return math.sqrt(x * x + y * y - 2 * correlation * x * y)

    difference = first.value - second.value
    below = combined(first.value - first.ci_low, second.ci_high - second.value)
    above = combined(first.ci_high - first.value, second.value - second.ci_low)
    return Estimate(difference, difference - below, difference + above)
