"""Confidence sequences: intervals for a mean that hold at all sample sizes at once.

To test whether a mean is above m, bet on it: stake a fraction λ of one's wealth on each next
observation x, so that the wealth grows by the factor `1 + λ y`, where `y = (x - m) / (m - low)`. If
the mean is m or less, the chance that the wealth *ever* reaches `1 / α` is at most α (Ville's
inequality). The interval is all m that neither this bet nor its mirror image has ruled out. That is
the method of Waudby-Smith and Ramdas (2024), with the wealth shared among several stakes.

Since `log(1 + λ y) >= λ y - ψ(λ) y²`, with `ψ(λ) = -log(1 - λ) - λ` (Fan, Grama and Liu, 2015),
sums of powers are all that has to be kept.
"""

import math
import operator
from typing import NamedTuple

import numpy as np

from zenv.stats.estimate import Estimate, clipped

HIGHEST_STAKE = 0.9
FIXED_STAKES = HIGHEST_STAKE * 0.5 ** np.arange(18)
"""Each is the best one at a sample size four times that of the one before."""
SHARES_OF_FIXED_STAKES = 1 / np.arange(4, 22) / (1 / np.arange(4, 22)).sum()
SHARE_OF_TUNED_STAKE = 0.85

_CANDIDATES, _REFINEMENTS = 48, 2
_UNIT = math.lcm(*range(1, 17))
"""Values are added up in whole numbers of this, so that their order cannot change a digit."""
_AT_ONCE = 1 << 20  # so that no sum of squares overflows an int64, for values up to 4


class Bounds(NamedTuple):
    low: float
    high: float


class _Sums(NamedTuple):
    """Of some observations, with their values in `_UNIT`s. A weight is its own square."""

    weights: int = 0
    values: int = 0
    weighted_values: int = 0
    squares: int = 0

    def plus(self, other: "_Sums") -> "_Sums":
        return _Sums(*map(operator.add, self, other))


class ConfidenceSequence:
    """Add observations, and call `look` at sample sizes that were fixed beforehand."""

    def __init__(
        self, means: Bounds, values: Bounds, error_rate: float, precision: float | None = None
    ) -> None:
        """
        Args:
            means: What the mean can be.
            values: What an observation can be. One that lies outside is moved to the bound, and
                the interval is widened by what that does to the mean.
            error_rate: The chance that the mean is ever outside the interval.
            precision: Half the width at which the interval should be tightest, if there is one.
        """
        self._means = means
        self._values = values
        self._threshold = math.log(2 / error_rate)
        self._precision = precision
        self._excess_below = 0  # these two are in `_UNIT`s
        self._excess_above = 0
        self._total = _Sums()
        # These two have an entry for each stretch between two looks.
        self._stretches: list[_Sums] = []
        self._stakes: list[tuple[float, float]] = []
        self.look()

    def add(self, values: np.ndarray, weights: np.ndarray) -> None:
        """Add `[observations]`. A weight is 1, or 0 for a trial that is void."""
        for start in range(0, len(values), _AT_ONCE):
            piece = slice(start, start + _AT_ONCE)
            sums = self._bounded_sums(values[piece], weights[piece])
            self._total = self._total.plus(sums)
            self._stretches[-1] = self._stretches[-1].plus(sums)

    def _bounded_sums(self, values: np.ndarray, weights: np.ndarray) -> _Sums:
        """Move the values within their bounds, and note by how much."""
        weight = int(np.count_nonzero(weights))
        units = _in_units(values)
        low, high = self._values
        if weight == len(values) and low <= values.min() and values.max() <= high:
            total = int(units.sum())
            return _Sums(weight, total, total, int(units @ units))

        # A void trial is compared with 0 and not with the mean, so it has less room.
        is_void = weights == 0
        lows = low - is_void * self._means.low
        highs = high - is_void * self._means.high
        bounded = _in_units(np.clip(values, lows, highs))
        self._excess_below += int(np.maximum(bounded - units, 0).sum())
        self._excess_above += int(np.maximum(units - bounded, 0).sum())
        return _Sums(weight, int(bounded.sum()), int(bounded @ ~is_void), int(bounded @ bounded))

    def look(self) -> None:
        """Choose the stakes for the observations to come, from those so far."""
        self._stretches.append(_Sums())
        self._stakes.append(self._tuned_stakes())

    def estimate(self) -> Estimate:
        if self._total.weights == 0:
            return Estimate(0.0, *self._means)
        mean = self._mean()
        scale = self._total.weights * _UNIT
        low = self._nearest_ruled_out(mean, self._means.low, side=0)
        high = self._nearest_ruled_out(mean, self._means.high, side=1)
        low -= self._excess_below / scale
        high += self._excess_above / scale
        return clipped(mean, low, high, *self._means)

    def optimistic(self) -> Estimate:
        """About what the best stake would give, if it were known beforehand.

        That is narrower than `estimate`, and far quicker. It shows when that is worth asking.
        """
        if self._total.weights == 0:
            return Estimate(0.0, *self._means)
        mean = self._mean()
        margin = math.sqrt(2 * self._threshold * self._scatter(mean)) / self._total.weights
        return clipped(mean, mean - margin, mean + margin, *self._means)

    def _mean(self) -> float:
        """That of the values as they were given, but within what a mean can be."""
        total = self._total.values - self._excess_below + self._excess_above
        mean = total / (self._total.weights * _UNIT)
        return min(max(mean, self._means.low), self._means.high)

    def _scatter(self, mean: float) -> float:
        """The sum of `(value - mean * weight)**2`."""
        squares = self._total.squares / _UNIT**2
        products = self._total.weighted_values / _UNIT
        return max(squares - 2 * mean * products + mean**2 * self._total.weights, 0)

    def _tuned_stakes(self) -> tuple[float, float]:
        """The stakes that rule out soonest a mean that is too low by `precision`, or too high."""
        if self._precision is None:
            return 0.0, 0.0
        mean = (self._means.low + self._means.high) / 2
        variance = 0.25  # of an imagined first observation
        if self._total.weights:
            mean = self._mean()
            variance = (variance + self._scatter(mean)) / (1 + self._total.weights)

        def stake(room: float, error: float) -> float:
            gain = error * max(room - error, 0)
            return min(gain / (variance + error**2 + gain), HIGHEST_STAKE)

        room_below = mean - self._values.low
        room_above = self._values.high - mean
        return stake(room_below, self._precision), stake(room_above, self._precision)

    def _nearest_ruled_out(self, mean: float, limit: float, side: int) -> float:
        """The value between `mean` and `limit` that is ruled out, and nearest to `mean`.

        All that lies beyond such a value is ruled out with it. If there is none, this is `limit`.
        """
        if mean == limit:
            return limit
        sums = np.array(self._stretches, float) / (1, _UNIT, _UNIT, _UNIT**2)  # [stretches, 4]
        tuned = np.array(self._stakes)[:, side]
        nearest = limit
        candidates = mean + (limit - mean) * np.geomspace(1e-6, 1 - 1e-6, _CANDIDATES)
        for _ in range(1 + _REFINEMENTS):
            is_out = self._log_wealth(candidates, side, sums, tuned) >= self._threshold
            if not is_out.any():
                break
            first = int(is_out.argmax())
            nearest = float(candidates[first])
            candidates = np.linspace(candidates[max(first - 1, 0)], nearest, _CANDIDATES)
        return nearest

    def _log_wealth(
        self, means: np.ndarray, side: int, sums: np.ndarray, tuned_stakes: np.ndarray
    ) -> np.ndarray:
        """`[means]`: a lower bound on the wealth from betting against each of these means."""
        weights, values, products, squares = sums.T[:, :, None]
        room = means - self._values[side]  # negative for the upper side, which mirrors the bet
        gains = (values - means * weights) / room  # [stretches, means]: the sums of y
        risks = (squares - 2 * means * products + means**2 * weights) / room**2  # of y²

        fixed_stakes = FIXED_STAKES[:, None]
        by_stake = fixed_stakes * gains.sum(axis=0) - _psi(fixed_stakes) * risks.sum(axis=0)
        fixed = np.logaddexp.reduce(by_stake + np.log(SHARES_OF_FIXED_STAKES)[:, None], axis=0)
        if self._precision is None:
            return fixed
        tuned = tuned_stakes @ gains - _psi(tuned_stakes) @ risks
        return np.logaddexp(
            tuned + math.log(SHARE_OF_TUNED_STAKE), fixed + math.log(1 - SHARE_OF_TUNED_STAKE)
        )


def _in_units(values: np.ndarray) -> np.ndarray:
    return np.rint(values * float(_UNIT)).astype(np.int64)


def _psi(stakes: np.ndarray) -> np.ndarray:
    return -np.log1p(-stakes) - stakes
