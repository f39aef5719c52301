"""Measuring what a seat's moves gave up in all, with the rollouts spent where they settle that.

A pilot round finds how much each move's result varies. Later rounds give each move worlds in
proportion to its standard deviation (Neyman's allocation), and stop once the total is clearly not
zero. Each look at the total has its own share of the error rate, so stopping early is safe.
"""

import math
from typing import NamedTuple

import numpy as np

from zenv.analysis.review.rollouts import (
    IMAGINED_WORLDS,
    Candidates,
    Gains,
    Rollouts,
    normal_quantile,
)
from zenv.stats.estimate import Estimate


class _Round(NamedTuple):
    size: int
    """Its worlds, as a multiple of the pilot's."""
    error_rate: float
    """Of the interval that follows it."""


_ROUNDS = (
    _Round(size=4, error_rate=0.01),
    _Round(size=12, error_rate=0.04),
)


class TotalLoss(NamedTuple):
    total: Estimate
    gains: Gains
    """Of all the rounds together, for choosing the moves to look into."""


def measure_total_loss(
    trials: Rollouts, candidates: Candidates, pilot_worlds: int, stage_name: str
) -> TotalLoss:
    """The sum of what one or more candidates' alternatives gain."""
    pooled = trials.run(candidates, math.ceil(pilot_worlds / len(candidates.rows)), stage_name)
    results = [pooled]
    sizes = [1]
    for size, error_rate in _ROUNDS:
        gains = trials.run(candidates, _allocate(pooled, size * pilot_worlds), stage_name)
        pooled = pooled.pooled_with(gains)
        results.append(gains)
        sizes.append(size)
        total = _combine(results, sizes, error_rate)
        if total.ci_low > 0 or total.ci_high < 0:
            break
    return TotalLoss(total, pooled)


def _allocate(so_far: Gains, worlds: int) -> np.ndarray:
    """`[candidates]`: each one's share of the worlds, which is never none."""
    deviations = np.sqrt((so_far.squares + 1) / (so_far.worlds + 1))
    return np.ceil(worlds * deviations / deviations.sum()).astype(np.int64)


def _combine(results: list[Gains], sizes: list[int], error_rate: float) -> Estimate:
    """The rounds' totals, averaged with fixed weights.

    Pooling their worlds would be biased, since the allocation follows the earlier results.
    """
    weights = np.array(sizes) / sum(sizes)
    totals = [gains.means.sum() for gains in results]
    variances = [(gains.squares / gains.worlds**2).sum() for gains in results]
    heaviest_world = (weights / [gains.worlds.min() for gains in results]).max()
    total = float(weights @ totals)
    variance = weights**2 @ variances + IMAGINED_WORLDS * heaviest_world**2
    margin = normal_quantile(error_rate) * math.sqrt(variance)
    return Estimate(total, total - margin, total + margin)
