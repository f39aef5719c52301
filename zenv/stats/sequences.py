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
from typing import NamedTuple

import numpy as np

from zenv.stats.estimate import Estimate, clipped
from zenv.stats.moments import Moments

HIGHEST_STAKE = 0.9
FIXED_STAKES = HIGHEST_STAKE * 0.5 ** np.arange(18)
"""Each is the best one at a sample size four times that of the one before."""
SHARES_OF_FIXED_STAKES = 1 / np.arange(4, 22) / (1 / np.arange(4, 22)).sum()
SHARE_OF_TUNED_STAKE = 0.85

_CANDIDATES, _REFINEMENTS = 48, 2


class Bounds(NamedTuple):
    low: float
    high: float


class _Stretch(NamedTuple):
    """The observations between two looks."""

    moments: Moments
    tuned_stakes: tuple[float, float]
    """For the bets that raise the interval's lower end, and that lower its upper end."""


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
        self._total = Moments()
        self._excess = np.zeros(2, np.int64)  # below and above the bounds, in millionths
        self._stretches: list[_Stretch] = []
        self.look()

    def add(self, values: np.ndarray, weights: np.ndarray) -> None:
        """Add `[observations]`, in their order. A weight is 1, or 0 for a trial that is void."""
        # A void trial is compared with 0 and not with the mean, so it has less room.
        low = self._values.low - (1 - weights) * self._means.low
        high = self._values.high - (1 - weights) * self._means.high
        bounded = np.clip(values, low, high)
        moved = np.rint((bounded - values) * 1e6).astype(np.int64)
        self._excess += moved[moved > 0].sum(), -moved[moved < 0].sum()
        self._total.add(values, weights)
        self._stretches[-1].moments.add(bounded, weights)

    def look(self) -> None:
        """Choose the stakes for the observations to come, from those so far."""
        self._stretches.append(_Stretch(Moments(), self._tuned_stakes()))

    def estimate(self) -> Estimate:
        weight = self._total.weight
        if weight == 0:
            return Estimate(0.0, *self._means)
        mean = min(max(self._total.mean, self._means.low), self._means.high)
        excess_below, excess_above = self._excess / 1e6 / weight
        low = self._nearest_ruled_out(mean, self._means.low, side=0) - excess_below
        high = self._nearest_ruled_out(mean, self._means.high, side=1) + excess_above
        return clipped(mean, low, high, *self._means)

    def _tuned_stakes(self) -> tuple[float, float]:
        """The stakes that rule out soonest a mean that is wrong by `precision`."""
        if self._precision is None:
            return 0.0, 0.0
        mean = (self._means.low + self._means.high) / 2
        variance = 0.25  # of an imagined first observation
        if self._total.weight:
            mean = min(max(self._total.mean, self._means.low), self._means.high)
            variance = (variance + self._total.squared_residuals()) / (1 + self._total.count)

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
        sums = np.array([_sums(each.moments) for each in self._stretches])  # [stretches, 5]
        tuned = np.array([each.tuned_stakes[side] for each in self._stretches])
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
        values, weights, squares, products, squared_weights = sums.T[:, :, None]
        room = means - self._values[side]  # negative for the upper side, which mirrors the bet
        gains = (values - means * weights) / room  # [stretches, means]: the sums of y
        risks = (squares - 2 * means * products + means**2 * squared_weights) / room**2  # of y²

        fixed_stakes = FIXED_STAKES[:, None]
        by_stake = fixed_stakes * gains.sum(axis=0) - _psi(fixed_stakes) * risks.sum(axis=0)
        fixed = np.logaddexp.reduce(by_stake + np.log(SHARES_OF_FIXED_STAKES)[:, None], axis=0)
        if self._precision is None:
            return fixed
        tuned = tuned_stakes @ gains - _psi(tuned_stakes) @ risks
        return np.logaddexp(
            tuned + math.log(SHARE_OF_TUNED_STAKE), fixed + math.log(1 - SHARE_OF_TUNED_STAKE)
        )


def _sums(moments: Moments) -> list[float]:
    return [moments.sum(*powers) for powers in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))]


def _psi(stakes: np.ndarray) -> np.ndarray:
    return -np.log1p(-stakes) - stakes
