"""Ending a match as soon as its answer is clear.

For a wanted precision, this is the fixed-width rule of Chow and Robbins (1965). It looks only at an
interval's width, and not at where the interval lies, so the coverage stays close to 95%.

A verdict does depend on where the interval lies, and repeated looks at an ordinary interval would
inflate its error. So it uses Robbins's normal-mixture confidence sequence, with the variance
estimated as in Waudby-Smith and others (2024), which holds at all sample sizes at once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from zenv.stats.estimate import Estimate
from zenv.stats.intervals import Z

FIRST_LOOK, GROWTH = 50, 1.1
ERROR_RATE = 0.05
MIXTURE_PRECISION = 0.008
"""ρ² of the normal mixture. The sequence is then tightest near 1,000 games."""

LEVEL, UNDECIDED = "level", "undecided"


@dataclass(frozen=True)
class StoppingRule:
    precision: float | None
    """Half the width that every agent's interval must come down to."""
    margin: float | None
    """If a verdict is wanted: the difference of win rates within which two agents are level."""

    def widening(self, games: int) -> float:
        """The factor that turns an ordinary 95% interval into one that holds at every look."""
        if self.margin is None:
            return 1.0
        scaled = games * MIXTURE_PRECISION
        return math.sqrt(2 * (1 + 1 / scaled) * math.log(math.sqrt(scaled + 1) / ERROR_RATE)) / Z

    def verdict(self, gap: Estimate, games: int, names: list[str]) -> str | None:
        """`gap` is the first agent's win rate minus the second's, with an ordinary interval."""
        if self.margin is None:
            return None
        low, high = widened(gap.value, gap.ci_low, gap.ci_high, self.widening(games), least=-1)
        if low > 0 or high < 0:
            return names[0] if low > 0 else names[1]
        return LEVEL if -self.margin < low and high < self.margin else UNDECIDED


def widened(
    value: float, low: float, high: float, factor: float, least: float = 0
) -> tuple[float, float]:
    return max(value - factor * (value - low), least), min(value + factor * (high - value), 1)


def looks(most: int, cycle: int) -> Iterator[int]:
    """The numbers of games at which to test the rule: whole cycles of seatings, and then `most`."""
    games: float = FIRST_LOOK
    while (look := math.ceil(games / cycle) * cycle) < most:
        yield look
        games = look * GROWTH
    yield most
