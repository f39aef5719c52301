"""Confidence intervals, all at 95%."""

import math
import statistics
from collections.abc import Sequence

Z = statistics.NormalDist().inv_cdf(0.975)


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a rate. Unlike the normal one, it holds up near 0 and 1."""
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    spread = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return (
        0.0 if successes == 0 else centre - spread,
        1.0 if successes == trials else centre + spread,
    )


def paired_difference(only_first: int, only_second: int, trials: int) -> tuple[float, float]:
    """Bonett and Price's interval for the difference of two rates over the same trials."""
    first, second = (only_first + 1) / (trials + 2), (only_second + 1) / (trials + 2)
    spread = Z * math.sqrt((first + second - (first - second) ** 2) / (trials + 2))
    return max(-1.0, first - second - spread), min(1.0, first - second + spread)


def across_runs(values: Sequence[float]) -> tuple[float, float]:
    """Student's interval for the mean of two or more independent rates."""
    from scipy.special import stdtrit

    spread = stdtrit(len(values) - 1, 0.975) * statistics.stdev(values) / math.sqrt(len(values))
    mean = statistics.fmean(values)
    return max(0.0, float(mean - spread)), min(1.0, float(mean + spread))
