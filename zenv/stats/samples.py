"""Intervals for a sample that is kept whole, and whose values may have any range."""

import math

import numpy as np

from zenv.stats.estimate import Estimate, clipped
from zenv.stats.means import UNSEEN_EVENTS, mean_of
from zenv.stats.rates import Z

POWER_QUANTILE = 0.8416
"""Of the normal distribution, for a test that finds a true difference four times in five."""


def sample_mean(values: np.ndarray, span: float | None = None) -> Estimate:
    """The mean of independent values. `span` is their possible range, by default the one seen."""
    return sample_ratio(values, np.ones(len(values)), span)


def sample_ratio(totals: np.ndarray, weights: np.ndarray, span: float | None = None) -> Estimate:
    """`sum(totals) / sum(weights)`, for independent pairs such as a count and a length.

    The interval is Student's, by the delta method, with the Cornish-Fisher correction on the side
    of the long tail. It allows for a rare ratio as far away as `span` that the sample lacks.
    """
    count = len(totals)
    ratio = float(totals.sum() / weights.sum())
    residuals = (totals - ratio * weights) / weights.mean()
    if span is None:
        span = float(np.ptp(totals / weights))
    variance = float(np.mean(residuals**2))
    outlier = span * UNSEEN_EVENTS / (Z * math.sqrt(2))
    plain = mean_of(ratio, math.sqrt(variance), count, outlier)
    skew = float(np.mean(residuals**3)) / variance if variance else 0.0
    shift = (2 * Z**2 + 1) / (6 * count) * skew
    return Estimate(ratio, plain.ci_low + min(shift, 0), plain.ci_high + max(shift, 0))


def sample_share(counts: np.ndarray, weights: np.ndarray) -> Estimate:
    """`sample_ratio`, for one that lies between 0 and 1."""
    found = sample_ratio(counts, weights, span=1)
    return clipped(found.value, found.ci_low, found.ci_high)


def sample_variance(values: np.ndarray, span: float | None = None) -> Estimate:
    squares = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
    found = sample_mean(squares, None if span is None else span**2)
    return clipped(found.value, found.ci_low, found.ci_high, most=math.inf)


def share_of_variance_removed(before: np.ndarray, after: np.ndarray) -> Estimate:
    """`1 - var(after) / var(before)`, for pairs of values."""
    left = sample_ratio((after - after.mean()) ** 2, (before - before.mean()) ** 2, span=1)
    return clipped(1 - left.value, 1 - left.ci_high, 1 - left.ci_low)


def samples_needed(variance: Estimate, difference: float) -> Estimate:
    """For each of two means, so that a two-sided test at 5% has a power of 80%."""
    per_variance = 2 * (Z + POWER_QUANTILE) ** 2 / difference**2
    return Estimate(
        *(per_variance * each for each in (variance.value, variance.ci_low, variance.ci_high))
    )
