"""Confidence intervals, all at 95%, and none much below that at any size."""

import math
import statistics
from collections.abc import Sequence

Z = statistics.NormalDist().inv_cdf(0.975)
MOST_IN_A_TAIL = 0.035


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a rate. Unlike the normal one, it holds up near 0 and 1."""
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return (
        0.0 if successes == 0 else centre - margin,
        1.0 if successes == trials else centre + margin,
    )


def rate_interval(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's, widened where it is narrower than Clopper and Pearson's exact 93% interval.

    With few games, or few wins or losses, Wilson's alone covers some rates only 84% of the time.
    """
    (low, high), failures = wilson(successes, trials), trials - successes
    if min(successes, failures) > 500:  # Wilson's is the wider, and SciPy is slow to import
        return low, high
    from scipy.special import betaincinv

    if successes > 0:
        low = min(low, float(betaincinv(successes, failures + 1, MOST_IN_A_TAIL)))
    if failures > 0:
        high = max(high, float(betaincinv(successes + 1, failures, 1 - MOST_IN_A_TAIL)))
    return low, high


def paired_difference(only_first: int, only_second: int, trials: int) -> tuple[float, float]:
    """Bonett and Price's interval for the difference of two rates over the same trials.

    It is too narrow for a few lopsided trials, so it is widened to hold the two counts' own
    intervals, combined as Newcombe does.
    """
    first, second = (only_first + 1) / (trials + 2), (only_second + 1) / (trials + 2)
    margin = Z * math.sqrt((first + second - (first - second) ** 2) / (trials + 2))
    low, high = first - second - margin, first - second + margin
    (a_low, a_high), (b_low, b_high) = (rate_interval(n, trials) for n in (only_first, only_second))
    a, b = only_first / trials, only_second / trials
    opposition = math.sqrt(first * second / ((1 - first) * (1 - second)))  # minus their correlation
    below, above = (
        math.sqrt(x * x + y * y + 2 * opposition * x * y)
        for x, y in ((a - a_low, b_high - b), (a_high - a, b - b_low))
    )
    return max(-1.0, min(low, a - b - below)), min(1.0, max(high, a - b + above))


def mean_margin(deviation: float, count: int, surprise: float) -> float:
    """Student's margin for a mean, as if two more values had been seen `surprise` away from it.

    A sample that happens to lack the rare, large values would otherwise look far too sure.
    `deviation` is the sample's own standard deviation, with no correction.
    """
    freedom = max(count - 1, 1)
    variance = (count * deviation**2 + 2 * surprise**2) / freedom
    return _student(freedom) * math.sqrt(variance / count)


def skewed_mean_margins(
    variance: float, third_moment: float, count: int, surprise: float
) -> tuple[float, float]:
    """`mean_margin` below and above, with Cornish and Fisher's term added on the long tail's side.

    The moments are the sample's own central ones.
    """
    margin = mean_margin(math.sqrt(variance), count, surprise)
    shift = (2 * Z**2 + 1) / (6 * count) * third_moment / variance if variance else 0.0
    return margin + max(-shift, 0.0), margin + max(shift, 0.0)


def runs_margin(rates: Sequence[float]) -> float:
    """Student's margin for the mean of two or more independent rates."""
    return _student(len(rates) - 1) * statistics.stdev(rates) / math.sqrt(len(rates))


def across_runs(rates: Sequence[float], games: int) -> tuple[float, float]:
    """Student's interval for the mean of independent rates, from `games` in all.

    Runs that agree by chance are no surer than their games allow. One run has only its games'.
    """
    mean, margin = statistics.fmean(rates), runs_margin(rates) if len(rates) > 1 else 0
    low, high = rate_interval(mean * games, games)
    return max(0.0, min(low, mean - margin)), min(1.0, max(high, mean + margin))


def _student(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))
