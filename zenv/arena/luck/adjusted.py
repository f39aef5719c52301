"""From many games' luck to rates with the luck taken out."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zenv.arena.played import Played, Round
from zenv.arena.scored import Rates, Scored
from zenv.stats.estimate import Estimate
from zenv.stats.means import mean_of_estimates, skewed_mean
from zenv.stats.moments import Moments


@dataclass(frozen=True, kw_only=True)
class Adjusted(Scored):
    """Rates with the luck taken out. They estimate the same numbers as the counted rates.

    Where counting is the more precise, as for an agent that hardly ever wins, they are those.
    """

    win_rate: float
    given_up: float | None
    """With a solver: the win chance that the agent's moves give up in a game, next to best play."""
    games_saved: int
    """How many more games the counted rate would need for an interval as narrow."""
    method: str = "solver"
    """What valued the positions: `solver`, or a win-chance `network`."""

    @classmethod
    def of(cls, adjusted: Rates, counted: Rates, games: int, given_up: float | None) -> "Adjusted":
        """The result from the narrower of each pair of intervals. `counted` is of `games` games."""
        best = Rates(*map(narrower, adjusted, counted))
        # An interval narrows with the square root of the number of games.
        equivalent_games = round(games * (counted.score.width / best.score.width) ** 2)
        return cls(
            **best.as_fields(),
            given_up=given_up,
            games_saved=equivalent_games - games,
            method="network" if given_up is None else "solver",
        )


def narrower(adjusted: Estimate, counted: Estimate) -> Estimate:
    return adjusted if adjusted.width < counted.width else counted


def over_runs(sets: Sequence[Sequence[Adjusted]], games: int, counted: Rates) -> Adjusted:
    """The mean of some matches, which come in independent sets, and have `games` in all."""
    rates = Rates(
        win_rate=mean_of_estimates([[match.rates.win_rate for match in own] for own in sets]),
        score=mean_of_estimates([[match.rates.score for match in own] for own in sets]),
    )
    costs = [match.given_up for own in sets for match in own if match.given_up is not None]
    return Adjusted.of(rates, counted, games, statistics.fmean(costs) if costs else None)


class DealSums(NamedTuple):
    """One entrant's sums over its games of each deal. All are `[deals]`."""

    games: np.ndarray
    """Those that count. The luck of the others is subtracted too, or its mean would not be 0."""
    wins: np.ndarray
    scores: np.ndarray
    luck: np.ndarray
    given_up: np.ndarray

    @classmethod
    def of(cls, entrant: int, played: Played) -> "DealSums":
        deals, sides = played.entrants.shape
        own = np.flatnonzero(played.entrants == entrant)  # in `[deals, sides]`, flat

        def by_deal(values: np.ndarray | None) -> np.ndarray:
            if values is None:
                return np.zeros(deals)
            if len(own) == deals:  # it has one side in each, and picking is quicker than adding
                return values.take(own)
            return np.bincount(own // sides, values.take(own))

        luck, given_up = played.luck or (None, None)
        return cls(
            games=by_deal(played.results.played),
            wins=by_deal(played.results.won),
            scores=by_deal(played.results.scores),
            luck=by_deal(luck),
            given_up=by_deal(given_up),
        )

    @classmethod
    def total(cls, parts: Sequence["DealSums"]) -> "DealSums":
        return cls(*np.sum(parts, axis=0))

    def minus(self, other: "DealSums") -> "DealSums":
        """One team's lead over another, in each deal."""
        return DealSums(*np.subtract(self, other, dtype=float))._replace(games=self.games)


class AdjustedSums:
    """The running totals of one entrant's `DealSums`."""

    def __init__(self) -> None:
        self.wins = Moments()
        self.scores = Moments()
        self.given_up = Moments()

    def add(self, sums: DealSums) -> None:
        self.wins.add(sums.wins - sums.luck, sums.games)
        self.scores.add(sums.scores - sums.luck, sums.games)
        self.given_up.add(sums.given_up, sums.games)

    def rates(self, least: float = 0) -> Rates:
        """`least` is the lowest possible mean: 0 for a rate, and -1 for a lead."""
        return Rates(skewed_mean(self.wins, least), skewed_mean(self.scores, least))


class LuckTotals:
    """The luck-adjusted totals of each entrant, and of each pair of the first `paired` entrants.

    Matches share their deals, so an entrant's sum over all its matches is one observation.
    """

    def __init__(self, is_team: bool, paired: int = 0) -> None:
        self._is_team = is_team
        self._paired = paired
        self._is_exact = False
        self.own: dict[int, AdjustedSums] = defaultdict(AdjustedSums)
        self.pairs: dict[tuple[int, int], AdjustedSums] = defaultdict(AdjustedSums)
        """An entrant's games with a rival; or a team's lead over another."""

    def add(self, played_round: Round) -> None:
        own: dict[int, list[DealSums]] = defaultdict(list)
        pairs: dict[tuple[int, int], list[DealSums]] = defaultdict(list)
        for played in played_round.by_match.values():
            if played.luck is None:
                return
            self._is_exact = played.luck.given_up is not None
            sums = {entrant: DealSums.of(entrant, played) for entrant in played.present}
            for entrant in played.present:
                own[entrant].append(sums[entrant])
            for entrant, rival in self._pairs_among(sums):
                pairs[entrant, rival].append(sums[entrant])
        if self._is_team:
            for team, other in self._pairs_among(own):
                pairs[team, other] = [own[team][0].minus(own[other][0])]

        for entrant, parts in own.items():
            self.own[entrant].add(DealSums.total(parts))
        for pair, parts in pairs.items():
            self.pairs[pair].add(DealSums.total(parts))

    def _pairs_among(self, entrants: Mapping[int, object]) -> list[tuple[int, ...]]:
        return list(itertools.permutations([e for e in entrants if e < self._paired], 2))

    def adjusted(
        self, entrant: int, counted: Rates, games: int, rates: Rates | None = None
    ) -> Adjusted | None:
        """An entrant's result, if it has one. A stopping rule brings its own adjusted `rates`."""
        if entrant not in self.own or games == 0:
            return None
        sums = self.own[entrant]
        given_up = sums.given_up.mean if self._is_exact else None
        return Adjusted.of(rates or sums.rates(), counted, games, given_up)
