"""The fields that every result about one agent has."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from zenv.stats.estimate import Estimate, Measured, as_fields

SCORE_FIELDS = ("score", "score_ci_low", "score_ci_high")


class Rates(NamedTuple):
    """The two differ only where games are drawn, shared or cut off."""

    win_rate: Estimate
    score: Estimate

    @property
    def width(self) -> float:
        """That of the wider interval."""
        return max(self.win_rate.width, self.score.width)

    def as_fields(self) -> dict[str, Any]:
        """The keywords that give a `Scored` result these rates."""
        return {
            **as_fields("win_rate", self.win_rate),
            "score": self.score.value,
            "score_ci_low": self.score.ci_low,
            "score_ci_high": self.score.ci_high,
        }


@dataclass(frozen=True, kw_only=True)
class Scored(Measured):
    """A result with a field `win_rate`, and a score beside it."""

    score: float
    """The mean share of a game. It equals the win rate unless games were drawn, shared or cut off.
    """
    score_ci_low: float
    score_ci_high: float

    @property
    def rates(self) -> Rates:
        """The win rate and the score, each as an `Estimate`."""
        return Rates(self.estimate, Estimate(self.score, self.score_ci_low, self.score_ci_high))

    @classmethod
    def _field_names(cls) -> list[str]:
        others = [name for name in super()._field_names() if name not in SCORE_FIELDS]
        return [*others, *SCORE_FIELDS]
