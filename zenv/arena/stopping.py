"""Ending a match as soon as its answer is clear.

A rule looks at the results again and again, so all its intervals are confidence sequences. The
counted and the luck-adjusted one share the 5% chance of error, and the counted one has the same
share with or without the other. So luck adjustment can only end a match sooner.
"""

import enum
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from zenv.arena.luck.adjusted import DealSums, narrower
from zenv.arena.played import Played, Round
from zenv.arena.scored import Rates
from zenv.stats.estimate import Estimate
from zenv.stats.sequences import Bounds, ConfidenceSequence

FIRST_LOOK, GROWTH = 50, 1.1
COUNTED_ERROR_RATE, ADJUSTED_ERROR_RATE = 0.035, 0.015

RATE, LEAD = Bounds(0, 1), Bounds(-1, 1)
ADJUSTED_VALUES = {RATE: Bounds(-1, 2), LEAD: Bounds(-3, 3)}
"""Taking luck out can push one game's result outside the usual range, but rarely beyond these."""

Reading = Callable[[ConfidenceSequence], Estimate]
"""`ConfidenceSequence.estimate`, or the quicker `optimistic`."""


class Verdict(enum.Enum):
    FIRST = enum.auto()
    SECOND = enum.auto()
    LEVEL = enum.auto()
    UNDECIDED = enum.auto()


@dataclass(frozen=True)
class StoppingRule:
    precision: float | None
    """Half the width that every agent's interval must come down to."""
    margin: float | None
    """If a verdict is wanted: the difference of scores within which two agents are level."""


def looks(most: int, cycle: int) -> Iterator[int]:
    """The numbers of games at which to test the rule: whole cycles of seatings, and then `most`."""
    games: float = FIRST_LOOK
    while (look := math.ceil(games / cycle) * cycle) < most:
        yield look
        games = look * GROWTH
    yield most


class Followed:
    """One mean that is followed through a match, as counted and with the luck taken out."""

    def __init__(self, means: Bounds, precision: float | None) -> None:
        self.counted = ConfidenceSequence(means, means, COUNTED_ERROR_RATE, precision)
        self.adjusted = ConfidenceSequence(
            means, ADJUSTED_VALUES[means], ADJUSTED_ERROR_RATE, precision
        )

    def add(self, values: np.ndarray, games: np.ndarray, luck: np.ndarray | None) -> None:
        self.counted.add(values, games)
        if luck is not None:
            self.adjusted.add(values - luck, games)

    def look(self) -> None:
        self.counted.look()
        self.adjusted.look()

    def best(self, read: Reading) -> Estimate:
        return narrower(read(self.adjusted), read(self.counted))


class FollowedRates:
    """A win rate and a score, or the leads in them."""

    def __init__(self, means: Bounds, precision: float | None) -> None:
        self._wins = Followed(means, precision)
        self._scores = Followed(means, precision)

    def add(self, sums: DealSums, is_adjusted: bool) -> None:
        luck = sums.luck if is_adjusted else None
        self._wins.add(sums.wins, sums.games, luck)
        self._scores.add(sums.scores, sums.games, luck)

    def look(self) -> None:
        self._wins.look()
        self._scores.look()

    def counted(self) -> Rates:
        return Rates(self._wins.counted.estimate(), self._scores.counted.estimate())

    def adjusted(self) -> Rates:
        return Rates(self._wins.adjusted.estimate(), self._scores.adjusted.estimate())

    def best(self, read: Reading) -> Rates:
        return Rates(self._wins.best(read), self._scores.best(read))


class Stopper:
    """Follows the rounds of one evaluation, and says when its rule is met."""

    def __init__(self, rule: StoppingRule, is_team: bool, most: int, cycle: int) -> None:
        self.rule = rule
        self.looks = list(looks(most, cycle))
        self.expected_games = most
        """A guess at where it will stop, for a progress bar."""
        self.own: dict[int, FollowedRates] = defaultdict(
            lambda: FollowedRates(RATE, rule.precision)
        )
        self.leads: dict[tuple[int, int], FollowedRates] = defaultdict(
            lambda: FollowedRates(LEAD, rule.precision)
        )
        """For each pair of teams."""
        self._is_team = is_team
        self._gap = Followed(LEAD, precision=None)
        self._playing: list[int] = []

    def add(self, played_round: Round) -> None:
        """Add the deals to each entrant's rates, and to the gap that `until_decided` follows.

        Teams play the same deals apart, so each pair of them also has a lead, deal by deal.
        """
        sums: dict[int, DealSums] = {}
        is_adjusted = False
        for played in played_round.by_match.values():
            is_adjusted = played.luck is not None
            sums |= {entrant: DealSums.of(entrant, played) for entrant in played.present}
            if self.rule.margin and not self._is_team:
                self._add_gap_between_rivals(played)
        self._playing = list(sums)
        for entrant, own in sums.items():
            self.own[entrant].add(own, is_adjusted)
        if not self._is_team:
            return
        for first, second in itertools.combinations(sums, 2):
            lead = sums[first].minus(sums[second])
            self.leads[first, second].add(lead, is_adjusted)
            if self.rule.margin:
                self._gap.add(lead.scores, lead.games, lead.luck if is_adjusted else None)

    def _add_gap_between_rivals(self, played: Played) -> None:
        """The second agent has every seat but one, and gets their mean."""
        seats = played.entrants.shape[1]
        # In a game that another seat forfeited, the rivals count as level, as in a draw.
        scores = np.where(played.results.played, played.results.scores, 1 / seats)
        is_first = played.entrants == 0

        def gaps(values: np.ndarray) -> np.ndarray:
            first = values[is_first]
            others = sum(values.T) - first
            return first - others / (seats - 1)

        luck = gaps(played.luck.luck) if played.luck else None
        self._gap.add(gaps(scores), np.ones(len(scores)), luck)

    def is_met_after(self, deals: int) -> bool:
        """Call it after each round, with the number of deals so far."""
        if deals not in self.looks:
            return False
        self._gap.look()
        for followed in (*self.own.values(), *self.leads.values()):
            followed.look()

        shortfall = self._shortfall(ConfidenceSequence.optimistic)
        if shortfall <= 1:
            shortfall = self._shortfall(ConfidenceSequence.estimate)
        self.expected_games = round(deals * max(shortfall, GROWTH) ** 2)
        return shortfall <= 1

    def _shortfall(self, read: Reading) -> float:
        """How many times too wide the worst interval still is."""
        shortfalls = [0.0]
        if self.rule.precision:
            for entrant in self._playing:
                shortfalls.append(self.own[entrant].best(read).width / 2 / self.rule.precision)
        if self.rule.margin and len(self._playing) > 1 and self.verdict(read) is Verdict.UNDECIDED:
            gap = self._gap.best(ConfidenceSequence.optimistic)
            shortfalls.append(max(gap.width / 2 / max(self.rule.margin, abs(gap.value)), GROWTH))
        return max(shortfalls)

    def verdict(self, read: Reading = ConfidenceSequence.estimate) -> Verdict:
        margin = self.rule.margin or 0
        gaps = read(self._gap.counted), read(self._gap.adjusted)
        low = max(gap.ci_low for gap in gaps)
        high = min(gap.ci_high for gap in gaps)
        if low > 0:
            return Verdict.FIRST
        if high < 0:
            return Verdict.SECOND
        return Verdict.LEVEL if -margin < low and high < margin else Verdict.UNDECIDED
