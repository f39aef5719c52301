"""From many games' luck-adjusted results to a win rate with its interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.reports.results import Result
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import runs_margin, skewed_mean_margins

ASSUMED_OUTLIER = 0.05
"""An interval allows for results this far from the mean, even if its sample has none."""
_FIXED_POINT = 1 << 40


@dataclass(frozen=True)
class Adjusted(Result):
    """A win rate with the luck taken out. It estimates the same number as the counted rate."""

    win_rate: float
    ci_low: float
    ci_high: float
    given_up: float | None
    """With a solver: the win chance that the agent's moves give up in a game, next to best play."""
    games_saved: int
    """How many more games the counted rate would need for an interval as narrow."""
    method: str = "solver"
    """What valued the positions: `solver`, or a win-chance `network`."""


class AdjustedTotals:
    """The sums of one agent's adjusted results, or of two agents' differences, and of their powers.

    They are kept as fixed-point integers, so that the order of adding, which depends on the batch
    size, cannot change a digit.
    """

    def __init__(self, least: float = 0) -> None:
        """`least` is the lowest possible mean: 0 for a rate, and -1 for a difference."""
        self._count, self._least = 0, least
        self._powers, self._counted_powers = [0, 0, 0], [0, 0]
        self._given_up: int | None = None

    def add(self, won: np.ndarray, results: np.ndarray, given_up: np.ndarray | None = None) -> None:
        """Add independent observations, each `[deals]`: as counted, as adjusted, and their cost."""
        self._count += len(won)
        for totals, values in ((self._powers, results), (self._counted_powers, won)):
            fixed = _fixed_point(values)
            totals[:] = [total + (fixed**k).sum() for k, total in enumerate(totals, 1)]
        if given_up is not None:
            self._given_up = (self._given_up or 0) + _fixed_point(given_up).sum()

    def estimate(self) -> Estimate:
        count, (first, second, third) = self._count, self._powers
        scale = count * _FIXED_POINT
        variance = (count * second - first**2) / scale**2
        third_moment = (count**2 * third - 3 * count * first * second + 2 * first**3) / scale**3
        outlier = max(ASSUMED_OUTLIER, 2 / count)  # a handful of games can hide much more
        if self._given_up is None:
            # A poor network leaves results of 0 and 1, of which a sample may lack one kind. So
            # allow for a whole win, scaled by the share of the deviation that adjusting has left.
            counted = (count * self._counted_powers[1] - self._counted_powers[0] ** 2) / scale**2
            left = min((count * variance + 1) / (count * counted + 1), 1)
            outlier = max(outlier, math.sqrt(left))
        margins = skewed_mean_margins(variance, third_moment, count, outlier)
        return _rate(first / scale, *margins, self._least)

    def result(self, games: int, counted_width: float) -> Adjusted:
        """`counted_width` is the width of the interval that counting wins in `games` gave."""
        given_up = None if self._given_up is None else self._given_up / (self._count * _FIXED_POINT)
        return _adjusted(self.estimate(), given_up, games, counted_width)


def _fixed_point(values: np.ndarray) -> np.ndarray:
    """As Python's integers, whose cubes cannot overflow."""
    return np.rint(values * float(_FIXED_POINT)).astype(np.int64).astype(object)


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
    costs = [match.given_up for match in matches if match.given_up is not None]
    return _adjusted(rate, statistics.fmean(costs) if costs else None, games, counted_width)


def _rate(mean: float, below: float, above: float, least: float = 0) -> Estimate:
    rate = min(max(mean, float(least)), 1.0)  # a game's adjusted result can be outside these
    return Estimate(rate, max(rate - below, float(least)), min(rate + above, 1.0))


def _adjusted(rate: Estimate, given_up: float | None, games: int, counted_width: float) -> Adjusted:
    # An interval narrows with the square root of the number of games.
    equivalent_games = round(games * (counted_width / (rate.ci_high - rate.ci_low)) ** 2)
    saved, method = max(equivalent_games - games, 0), "network" if given_up is None else "solver"
    return Adjusted(rate.value, rate.ci_low, rate.ci_high, given_up, saved, method)
