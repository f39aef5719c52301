"""A tournament's totals: who beat whom, and the rates and ratings that follow.

All matches play the same deals, so the games of one deal are not independent. They are counted by
block of deals, and the intervals go by the spread between the blocks.
"""

from collections.abc import Collection

import numpy as np

from zenv.arena.played import Played, Round
from zenv.arena.totals import SCORE_UNIT, in_units
from zenv.engine.endings import Outcome
from zenv.engine.setup import Setup
from zenv.stats.estimate import Estimate
from zenv.stats.rates import clustered_rate
from zenv.stats.ratings import ratings

BLOCKS = 251
"""Deal n is counted in block `n % BLOCKS`. It is prime, so every block gets every seating."""


class Meetings:
    """Among rivals, a seat beats each other seat by its score.

    A team beats each other team by its score, times what the other failed to score in that deal.
    """

    def __init__(self, setup: Setup, entrants: int) -> None:
        self._setup = setup
        self._entrants = entrants
        self._deals = 0
        self._games = np.zeros((BLOCKS, entrants), np.int64)
        self._wins = np.zeros((BLOCKS, entrants), np.int64)
        # These three are in `SCORE_UNIT`s.
        self._scores = np.zeros((BLOCKS, entrants), np.int64)
        self._beats = np.zeros((BLOCKS, entrants, entrants), np.int64)  # [blocks, winners, losers]
        self._forfeits = np.zeros_like(self._beats)  # [blocks, offenders, rivals]

    def add(self, played_round: Round) -> None:
        deals = played_round.deals
        self._deals += len(deals)
        blocks = np.arange(deals.start, deals.stop) % BLOCKS
        rated = [p for p in played_round.by_match.values() if p.present[0] < self._entrants]
        for played in rated:
            self._add_games(blocks, played)
            if not self._setup.is_team:
                self._add_rivals(blocks, played)
        if self._setup.is_team and rated:
            self._add_teams(blocks, rated)

    def _add_games(self, blocks: np.ndarray, played: Played) -> None:
        results = played.results
        cells = blocks[:, None] * self._entrants + played.entrants  # in [blocks, entrants], flat
        np.add.at(self._games.reshape(-1), cells[results.played], 1)
        np.add.at(self._wins.reshape(-1), cells[results.won], 1)
        np.add.at(self._scores.reshape(-1), cells.ravel(), in_units(results.scores).ravel())

    def _add_rivals(self, blocks: np.ndarray, played: Played) -> None:
        shares = in_units(played.results.scores)
        if played.forfeits:
            has_forfeited = played.results.outcomes == Outcome.FORFEIT
            shares[has_forfeited.any(axis=1)] = 0
            # Each rival might have won the game that was forfeited.
            costs = has_forfeited / (self._setup.players - 1)
            self._credit(self._forfeits, blocks, played.entrants, in_units(costs))
        self._credit(self._beats, blocks, played.entrants, shares)

    def _credit(
        self, totals: np.ndarray, blocks: np.ndarray, entrants: np.ndarray, amounts: np.ndarray
    ) -> None:
        """Add each seat's amount, of `[games, seats]`, to its total against each other entrant."""
        games, seats = np.nonzero(amounts)
        own = entrants[games, seats]
        rows = (blocks[games] * self._entrants + own) * self._entrants  # in `totals`, flat
        for rivals in entrants[games].T:
            np.add.at(totals.reshape(-1), rows + rivals, amounts[games, seats] * (rivals != own))

    def _add_teams(self, blocks: np.ndarray, teams: list[Played]) -> None:
        present = np.array([played.present[0] for played in teams])
        scores = np.hstack([played.results.scores for played in teams])  # [games, teams]
        for column, team in enumerate(present):
            beaten = in_units(scores[:, [column]] * (1 - scores))
            beaten[:, column] = 0
            games, rivals = np.nonzero(beaten)
            cells = (blocks[games] * self._entrants + team) * self._entrants + present[rivals]
            np.add.at(self._beats.reshape(-1), cells, beaten[games, rivals])

    def games(self, entrant: int) -> int:
        return int(self._games[:, entrant].sum())

    def win_rate(self, entrant: int) -> Estimate:
        return clustered_rate(self._wins[:, entrant], self._games[:, entrant], self._deals)

    def score(self, entrant: int) -> Estimate:
        scores = self._scores[:, entrant] / SCORE_UNIT
        return clustered_rate(scores, self._games[:, entrant], self._deals)

    def share(self, entrant: int, rival: int) -> Estimate | None:
        """An entrant's share of what it and a rival scored. Either's forfeit goes to the other."""
        own = self._beats[:, entrant, rival] + self._forfeits[:, rival, entrant]
        theirs = self._beats[:, rival, entrant] + self._forfeits[:, entrant, rival]
        if not (own + theirs).any():
            return None
        return clustered_rate(own / SCORE_UNIT, (own + theirs) / SCORE_UNIT, self._deals)

    def ratings(self, seed: int, left_out: Collection[int] = ()) -> list[Estimate]:
        """Each entrant's rating. Those `left_out` are rated as if they had forfeited every deal.

        The others are then rated among themselves, if there are two.
        """
        beats = self._beats[: self._deals] / SCORE_UNIT
        forfeits = self._forfeits[: self._deals] / SCORE_UNIT
        games_in_a_deal = self._games.sum(axis=0) / self._deals

        def among(entrants: list[int]) -> list[Estimate]:
            rivals = len(entrants) - 1
            beaten_by_a_win = rivals if self._setup.is_team else self._setup.players - 1
            most_in_a_deal = games_in_a_deal[entrants] * beaten_by_a_win / rivals
            pairs = np.ix_(range(len(beats)), entrants, entrants)
            rng = np.random.default_rng(seed)
            return ratings(beats[pairs], forfeits[pairs], most_in_a_deal, rng)

        everybody = list(range(self._entrants))
        stayed = [entrant for entrant in everybody if entrant not in left_out]
        for entrant in left_out:
            beats[:, entrant] = beats[:, :, entrant] = 0
            forfeits[:, entrant, stayed] = self._deals / len(beats)
        found = among(everybody)
        if 2 <= len(stayed) < len(everybody):
            own = among(stayed)
            shift = np.mean([own[i].value - found[e].value for i, e in enumerate(stayed)]).item()
            found = [Estimate(e.value + shift, e.ci_low + shift, e.ci_high + shift) for e in found]
            for entrant, rating in zip(stayed, own, strict=True):
                found[entrant] = rating
        return found
