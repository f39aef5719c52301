"""95% confidence intervals, whose true coverage is at least 93% at every sample size."""

import math
import statistics
from collections.abc import Sequence

from zenv.stats.estimate import Estimate

Z = statistics.NormalDist().inv_cdf(0.975)
MAX_TAIL_PROBABILITY = 0.035


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a rate. Unlike the normal interval, it is valid near 0 and 1."""
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return (
        0.0 if successes == 0 else centre - margin,
        1.0 if successes == trials else centre + margin,
    )


def rate_interval(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's interval, widened to contain the exact (Clopper-Pearson) 93% interval.

    With few successes or few failures, Wilson's interval alone has a coverage as low as 84%.
    """
    (low, high), failures = wilson(successes, trials), trials - successes
    if min(successes, failures) > 500:  # Wilson's is the wider here, so skip SciPy's slow import
        return low, high
    from scipy.special import betaincinv

    if successes > 0:
        low = min(low, float(betaincinv(successes, failures + 1, MAX_TAIL_PROBABILITY)))
    if failures > 0:
        high = max(high, float(betaincinv(successes + 1, failures, 1 - MAX_TAIL_PROBABILITY)))
    return low, high


def paired_difference(only_first: int, only_second: int, trials: int) -> tuple[float, float]:
    """The interval for the difference of two success rates, measured on the same trials.

    The arguments count the trials in which only one of the two succeeded. The result is Bonett and
    Price's interval, which is too narrow for a few lopsided trials, widened to contain Newcombe's.
    """
    # Bonett and Price: the normal interval, after adding one to each count.
    first, second = (only_first + 1) / (trials + 2), (only_second + 1) / (trials + 2)
    margin = Z * math.sqrt((first + second - (first - second) ** 2) / (trials + 2))
    low, high = first - second - margin, first - second + margin
    # Newcombe: combine each count's own margins x and y as sqrt(x² + y² - 2 correlation x y).
    (a_low, a_high), (b_low, b_high) = (rate_interval(n, trials) for n in (only_first, only_second))
    a, b = only_first / trials, only_second / trials
    correlation = -math.sqrt(first * second / ((1 - first) * (1 - second)))
    below, above = (
        math.sqrt(x * x + y * y - 2 * correlation * x * y)
        for x, y in ((a - a_low, b_high - b), (a_high - a, b - b_low))
    )
    return max(-1.0, min(low, a - b - below)), min(1.0, max(high, a - b + above))


def mean_margin(deviation: float, count: int, outlier: float) -> float:
    """Half the width of Student's t interval for the mean of `count` values.

    `deviation` is their standard deviation, without Bessel's correction. The variance includes two
    imaginary values at the distance `outlier` from the mean, because a small sample that happens to
    lack the rare, large values would give too narrow an interval.
    """
    degrees_of_freedom = max(count - 1, 1)
    variance = (count * deviation**2 + 2 * outlier**2) / degrees_of_freedom
    return _t_quantile(degrees_of_freedom) * math.sqrt(variance / count)


def skewed_mean_margins(
    variance: float, third_moment: float, count: int, outlier: float
) -> tuple[float, float]:
    """The margins below and above the mean of a skewed sample, given its central moments.

    Both are `mean_margin`, and the side with the long tail also gets the Cornish-Fisher correction.
    """
    margin = mean_margin(math.sqrt(variance), count, outlier)
    shift = (2 * Z**2 + 1) / (6 * count) * third_moment / variance if variance else 0.0
    return margin + max(-shift, 0.0), margin + max(shift, 0.0)


def runs_margin(rates: Sequence[float]) -> float:
    """Half the width of Student's t interval for the mean of two or more independent rates."""
    return _t_quantile(len(rates) - 1) * statistics.stdev(rates) / math.sqrt(len(rates))


def across_runs(rates: Sequence[float], games: int) -> tuple[float, float]:
    """Student's t interval for the mean of independent runs' win rates, from `games` in all.

    Runs can agree by chance, so it is never narrower than the binomial interval of the pooled
    games. A single run has only that binomial interval.
    """
    mean, margin = statistics.fmean(rates), runs_margin(rates) if len(rates) > 1 else 0
    low, high = rate_interval(mean * games, games)
    return max(0.0, min(low, mean - margin)), min(1.0, max(high, mean + margin))


def mean_over_seeds(rates: Sequence[float], games: int) -> Estimate:
    """The mean of one win rate for each seed, with its interval. `games` counts all the seeds'."""
    return Estimate(statistics.fmean(rates), *across_runs(rates, games))


def _t_quantile(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))
