"""From many games' luck-adjusted results to a win rate with its interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.arena.intervals import runs_margin, skewed_mean_margins
from zenv.support.results import Estimate, Result

ASSUMED_OUTLIER = 0.05
"""An interval allows for results this far from the mean, even if its sample has none."""
_FIXED_POINT = 1 << 40


@dataclass(frozen=True)
class Adjusted(Result):
    """A win rate with the luck taken out. It estimates the same number as the counted rate."""

    win_rate: float
    ci_low: float
    ci_high: float
    given_up: float
    """The win chance that the agent's own moves give up in a game, next to best play."""
    games_saved: int
    """How many more games the counted rate would need for an interval as narrow."""


class AdjustedTotals:
    """One agent's sums of its results, their squares and their cubes.

    They are kept as fixed-point integers, so that the order of adding, which depends on the batch
    size, cannot change a digit.
    """

    def __init__(self) -> None:
        self._count = self._given_up = 0
        self._powers = [0, 0, 0]

    def add(self, results: np.ndarray, given_up: np.ndarray) -> None:
        """Add independent observations. Both arrays are `[deals]`."""
        values, losses = (
            np.rint(each * _FIXED_POINT).astype(np.int64).astype(object)
            for each in (results, given_up)
        )
        self._count += len(values)
        self._given_up += losses.sum()
        self._powers = [total + (values**k).sum() for k, total in enumerate(self._powers, 1)]

    def estimate(self) -> Estimate:
        count, (first, second, third) = self._count, self._powers
        scale = count * _FIXED_POINT
        variance = (count * second - first**2) / scale**2
        third_moment = (count**2 * third - 3 * count * first * second + 2 * first**3) / scale**3
        outlier = max(ASSUMED_OUTLIER, 2 / count)  # a handful of games can hide much more
        return _rate(first / scale, *skewed_mean_margins(variance, third_moment, count, outlier))

    def result(self, games: int, counted_width: float) -> Adjusted:
        """`counted_width` is the width of the interval that counting wins in `games` gave."""
        given_up = self._given_up / (self._count * _FIXED_POINT)
        return _adjusted(self.estimate(), given_up, games, counted_width)


def over_runs(matches: Sequence[Adjusted], sets: int, games: int, counted_width: float) -> Adjusted:
    """The mean of equally long matches, which have `games` in all.

    Match i belongs to set `i % sets`, and the sets are independent. Each side of the interval is
    the wider of Student's margin between the sets, and the matches' own margins in quadrature.
    """
    rates = [match.win_rate for match in matches]
    below = math.hypot(*(match.win_rate - match.ci_low for match in matches)) / len(matches)
    above = math.hypot(*(match.ci_high - match.win_rate for match in matches)) / len(matches)
    between = (
        runs_margin([statistics.fmean(rates[i::sets]) for i in range(sets)]) if sets > 1 else 0
    )
    rate = _rate(statistics.fmean(rates), max(below, between), max(above, between))
    given_up = statistics.fmean(match.given_up for match in matches)
    return _adjusted(rate, given_up, games, counted_width)


def _rate(mean: float, below: float, above: float) -> Estimate:
    rate = min(max(mean, 0.0), 1.0)  # a game's adjusted result can be outside these
    return Estimate(rate, max(rate - below, 0.0), min(rate + above, 1.0))


def _adjusted(rate: Estimate, given_up: float, games: int, counted_width: float) -> Adjusted:
    # An interval narrows with the square root of the number of games.
    equivalent_games = round(games * (counted_width / (rate.ci_high - rate.ci_low)) ** 2)
    return Adjusted(rate.value, rate.ci_low, rate.ci_high, given_up, equivalent_games - games)
