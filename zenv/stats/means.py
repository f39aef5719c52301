"""Means with 95% intervals: of a fixed number of observations, and over independent runs."""

import math
import statistics
from collections.abc import Sequence

from zenv.stats.estimate import Estimate, clipped
from zenv.stats.moments import Moments
from zenv.stats.rates import Z, rate

UNSEEN_EVENTS = 3
"""The rule of three: what a sample of n has not shown may still happen so often in every n."""


def mean_of(mean: float, deviation: float, count: int, outlier: float) -> Estimate:
    """Student's t interval for the mean of `count` values.

    `deviation` is their standard deviation, without Bessel's correction. The variance includes two
    imaginary values at the distance `outlier` from the mean, because a small sample that happens to
    lack the rare, large values would give too narrow an interval.
    """
    degrees_of_freedom = max(count - 1, 1)
    variance = (count * deviation**2 + 2 * outlier**2) / degrees_of_freedom
    margin = t_quantile(degrees_of_freedom) * math.sqrt(variance / count)
    return Estimate(mean, mean - margin, mean + margin)


def skewed_mean(moments: Moments, least: float = 0) -> Estimate:
    """A mean from `least` to 1, of values among which large deviations may be rare.

    Each margin is at least `UNSEEN_EVENTS / count`, to allow for a deviation of 1 that the sample
    lacks. The side with the long tail also gets the Cornish-Fisher correction.
    """
    if moments.weight == 0:
        return Estimate(0.0, least, 1.0)
    count = moments.count
    mean_weight = moments.weight / count
    variance = moments.squared_residuals() / count / mean_weight**2
    third_moment = moments.cubed_residuals() / count / mean_weight**3

    # Two imaginary values at this distance give a sample without any spread just that margin.
    outlier = UNSEEN_EVENTS / (Z * math.sqrt(2)) / min(mean_weight, 1)
    centre = min(max(moments.mean, least), 1)
    plain = mean_of(centre, math.sqrt(variance), count, outlier)
    shift = (2 * Z**2 + 1) / (6 * count) * third_moment / max(variance, 1e-6)
    return clipped(centre, plain.ci_low + min(shift, 0), plain.ci_high + max(shift, 0), least)


def margin_between_runs(rates: Sequence[float]) -> float:
    """Half the width of Student's t interval for the mean of independent rates; 0 for just one."""
    if len(rates) < 2:
        return 0.0
    return t_quantile(len(rates) - 1) * statistics.stdev(rates) / math.sqrt(len(rates))


def mean_over_seeds(rates: Sequence[float], games: int) -> Estimate:
    """The mean of independent runs' win rates, which come from `games` in all.

    Runs can agree by chance, so Student's t interval is widened to contain the binomial interval
    of the pooled games. A single run has only that binomial interval.
    """
    mean = statistics.fmean(rates)
    margin = margin_between_runs(rates)
    pooled = rate(mean * games, games)
    return clipped(mean, min(pooled.ci_low, mean - margin), max(pooled.ci_high, mean + margin))


def mean_of_estimates(sets: Sequence[Sequence[Estimate]], least: float = 0) -> Estimate:
    """The mean of some rates from `least` to 1, which come in independent sets.

    Each side of the interval is the wider of Student's margin between the sets, and the rates' own
    margins added in quadrature.
    """
    rates = [each for own in sets for each in own]
    mean = statistics.fmean(each.value for each in rates)
    between = margin_between_runs([statistics.fmean(each.value for each in own) for own in sets])
    below = math.hypot(*(each.value - each.ci_low for each in rates)) / len(rates)
    above = math.hypot(*(each.ci_high - each.value for each in rates)) / len(rates)
    return clipped(mean, mean - max(below, between), mean + max(above, between), least)


def t_quantile(degrees_of_freedom: int) -> float:
    """The 97.5% quantile of Student's t distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))
