"""Running totals of matches, whose size does not grow with the number of games."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match
from zenv.arena.played import Forfeit, Played, Round
from zenv.engine.endings import Outcome
from zenv.stats.estimate import Estimate
from zenv.stats.rates import mean_share, paired_difference, rate

SCORE_UNIT = math.lcm(*range(1, 17))
"""Scores are added up in whole numbers of this, so that their order cannot change a digit."""

_PARTIAL_SCORES = [Outcome.SHARED_WIN, Outcome.DRAW, Outcome.CUT_OFF]


def in_units(scores: np.ndarray) -> np.ndarray:
    return np.rint(scores * SCORE_UNIT).astype(np.int64)


class Tally(NamedTuple):
    """The games of one side."""

    outcomes: np.ndarray
    """int `[Outcome]`: how many had each."""
    partial_scores: np.ndarray
    """The sum of the scores between 0 and 1, and that of their squares, in `SCORE_UNIT`s."""

    @property
    def games(self) -> int:
        """Those that were played, and so count."""
        return int(self.outcomes.sum() - self.outcomes[Outcome.UNPLAYED])

    @property
    def wins(self) -> int:
        return int(self.outcomes[Outcome.WIN] + self.outcomes[Outcome.SHARED_WIN])

    def win_rate(self) -> Estimate:
        return rate(self.wins, self.games)

    def score(self) -> Estimate:
        if not self.partial_scores.any():
            return self.win_rate()
        total, squares = (self.outcomes[Outcome.WIN] + self.partial_scores / SCORE_UNIT).tolist()
        mean = total / self.games
        return mean_share(mean, max(squares - mean * total, 0), self.games)


class MatchTotals:
    """The totals of one match."""

    def __init__(self, match: Match) -> None:
        self._match = match
        shape = len(match.seatings), 1 if match.setup.is_team else match.setup.players
        self._outcomes = np.zeros((*shape, len(Outcome)), np.int64)  # [seatings, sides, Outcome]
        self._partial_scores = np.zeros((*shape, 2), np.int64)  # [seatings, sides, powers]
        self.deals = 0
        self.endings = np.zeros(len(match.setup.endings), np.int64)  # [endings]
        self.forfeits = np.zeros(len(match.agents), np.int64)  # [agents]
        self.first_forfeits: dict[int, Forfeit] = {}
        self.turns = 0
        self.squared_turns = 0
        self.decisions = 0

    def add(self, played: Played) -> None:
        self.deals += len(played.deals)
        self._add_results(played)
        self.endings += np.bincount(played.endings % len(self.endings), minlength=len(self.endings))
        for forfeit in played.forfeits:
            self.forfeits[forfeit.agent] += 1
            self.first_forfeits.setdefault(forfeit.agent, forfeit)
        self.turns += int(played.turns.sum())
        self.squared_turns += int(played.turns @ played.turns)
        self.decisions += played.decisions

    def _add_results(self, played: Played) -> None:
        cycle, sides, kinds = self._outcomes.shape
        for seating in range(cycle):
            games = slice((seating - played.deals.start) % cycle, None, cycle)
            for side in range(sides):
                counts = np.bincount(played.results.outcomes[games, side], minlength=kinds)
                self._outcomes[seating, side] += counts
                if counts[_PARTIAL_SCORES].any():
                    scores = played.results.scores[games, side]
                    partial = scores[scores < 1]
                    sums = in_units(partial).sum(), in_units(partial**2).sum()
                    self._partial_scores[seating, side] += sums

    def team(self) -> Tally:
        """All the games of a team, or of somebody who plays alone."""
        return Tally(self._outcomes.sum(axis=(0, 1)), self._partial_scores.sum(axis=(0, 1)))

    def of(self, agent: int) -> Tally:
        """An agent's games in whatever seat, or those of its team."""
        if self._match.setup.is_team:
            return self.team()
        seated = self._match.seatings == agent
        return Tally(self._outcomes[seated].sum(axis=0), self._partial_scores[seated].sum(axis=0))

    def in_seat(self, agent: int, seat: int) -> Tally:
        seatings = self._match.seatings[:, seat] == agent
        side = 0 if self._match.setup.is_team else seat
        outcomes = self._outcomes[seatings, side].sum(axis=0)
        return Tally(outcomes, self._partial_scores[seatings, side].sum(axis=0))

    def ending_counts(self) -> dict[str, int]:
        """By name: each of the game's own endings, and any other that has occurred."""
        setup = self._match.setup
        counts: dict[str, int] = {}
        for name, count in zip(setup.endings, self.endings.tolist(), strict=True):
            if count or name in setup.game.endings:
                counts[name] = counts.get(name, 0) + count
        return counts

    @property
    def mean_turns(self) -> float:
        return self.turns / max(self.deals, 1)

    @property
    def sd_turns(self) -> float:
        return math.sqrt(self.squared_turns * self.deals - self.turns**2) / max(self.deals, 1)


class Totals:
    """The totals of several matches, which play the same deals."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self.matches = [MatchTotals(match) for match in matches]

    def add(self, played_round: Round) -> None:
        for number, played in played_round.by_match.items():
            self.matches[number].add(played)

    @property
    def deals(self) -> int:
        return max(match.deals for match in self.matches)

    def ended_by(self, ending: int) -> int:
        """How many games had this ending, in all matches."""
        return sum(int(match.endings[ending]) for match in self.matches)


class TeamPairs:
    """For each pair of the first `teams` matches: how they did on the deals that both played."""

    def __init__(self, teams: int) -> None:
        self._teams = teams
        self._deals = np.zeros((teams, teams))
        self._only_won = np.zeros((teams, teams))  # deals that the row won, and the column did not
        self._only_lost = np.zeros((teams, teams))

    def add(self, played_round: Round) -> None:
        present = [number for number in played_round.by_match if number < self._teams]
        if len(present) < 2:
            return
        scores = np.hstack([played_round.by_match[number].results.scores for number in present])
        pairs = np.ix_(present, present)
        self._deals[pairs] += len(scores)
        for totals, has_score in (self._only_won, scores == 1), (self._only_lost, scores == 0):
            totals[pairs] += has_score.T.astype(float) @ ~has_score

    def lead_in_wins(self, first: int, second: int) -> Estimate:
        """The first's win rate minus the second's."""
        ahead = float(self._only_won[first, second])
        behind = float(self._only_won[second, first])
        return paired_difference(ahead, behind, int(self._deals[first, second]))

    def lead_in_score(self, first: int, second: int) -> Estimate:
        """The first's score minus the second's. Winning is worth a half, and so is not losing."""
        ahead = (self._only_won + self._only_lost.T) / 2
        deals = int(self._deals[first, second])
        return paired_difference(float(ahead[first, second]), float(ahead[second, first]), deals)
