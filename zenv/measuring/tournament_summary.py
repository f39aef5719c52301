"""From the rounds of a tournament to its result."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from zenv.arena.luck.adjusted import LuckTotals, narrower
from zenv.arena.match import Match
from zenv.arena.meetings import Meetings
from zenv.arena.played import Round
from zenv.arena.scored import Rates
from zenv.arena.totals import TeamPairs, Totals
from zenv.contests.conduct import conduct_fields, is_withdrawn
from zenv.engine.endings import TRUNCATED, Outcome
from zenv.measuring.standings import Grid, Standing, Tournament
from zenv.measuring.summaries import unique_names
from zenv.stats.estimate import Estimate


class TournamentSummary:
    """Counts a tournament's rounds, and notices agents that spoil other agents' games."""

    def __init__(self, matches: Sequence[Match], mixed_teams: Sequence[tuple[int, int]] = ()):
        """The last matches are those of `mixed_teams`, each of an agent with a teammate."""
        self._matches = matches
        self._mixed_teams = mixed_teams
        self._setup = matches[0].setup
        self._agents = matches[0].agents
        self._rounds = 0
        self.deals = 0

        entrants = len(self._agents)
        self._totals = Totals(matches)
        self._meetings = Meetings(self._setup, entrants)
        self._team_pairs = TeamPairs(entrants if self._setup.is_team else 0)
        self._luck = LuckTotals(self._setup.is_team, paired=entrants)
        self._spoilers: dict[int, str] = {}
        """Agents whose forfeits let no game of three or more be played out; with the cause."""

    def add(self, played_round: Round) -> None:
        self._rounds += 1
        self.deals += len(played_round.deals)
        self._totals.add(played_round)
        self._meetings.add(played_round)
        self._team_pairs.add(played_round)
        self._luck.add(played_round)
        if self._rounds == 1:
            self._note_spoilers(played_round)

    def _note_spoilers(self, first_round: Round) -> None:
        spoilers: dict[int, str] = {}
        for played in first_round.by_match.values():
            if len(played.present) > 2 and len(played.forfeits) == len(played.deals):
                # The others may only have slipped. One that has not is found after starting over.
                worst = statistics.mode(forfeit.agent for forfeit in played.forfeits)
                cause = next(each.cause for each in played.forfeits if each.agent == worst)
                spoilers.setdefault(worst, cause)
        if len(self._agents) - len(self.left_out() | spoilers.keys()) >= 2:
            self._spoilers |= spoilers

    def left_out(self) -> set[int]:
        """The agents that play no more."""
        withdrawn = {number for number, agent in enumerate(self._agents) if is_withdrawn(agent)}
        return withdrawn | self._spoilers.keys()

    def needs_new_seating(self) -> bool:
        """Whether to start over without those who are left out, as they spoil others' matches.

        That is worth it in the first round, and whenever no match is left that can play.
        """
        out = self.left_out()
        if self._setup.players == 2 or self._setup.is_team or len(self._agents) - len(out) < 2:
            return False
        are_spoilt = [match.seats_any(out) for match in self._matches]
        return all(are_spoilt) or (any(are_spoilt) and self._rounds == 1)

    def starting_over(self, matches: Sequence[Match]) -> "TournamentSummary":
        """A summary of other matches, which remembers only who is left out."""
        summary = TournamentSummary(matches)
        summary._spoilers = self._spoilers
        return summary

    def result(self, complete: bool) -> Tournament:
        seed = self._matches[0].seed
        names = unique_names([agent.name for agent in self._agents])
        ratings = self._meetings.ratings(seed, self.left_out())
        is_adjusted = bool(self._luck.own)
        has_teams = bool(self._mixed_teams)
        return Tournament(
            game=self._setup.game.name,
            options=self._setup.stored_options,
            games=self._totals.deals,
            table_count=len(self._matches),
            seed=seed,
            cooperative=self._setup.is_team,
            complete=complete,
            truncated=self._totals.ended_by(TRUNCATED),
            agents=[self._standing(n, name, ratings[n]) for n, name in enumerate(names)],
            cross_table=self._grid(self._head_to_head),
            adjusted_cross_table=self._grid(self._adjusted_head_to_head) if is_adjusted else None,
            cross_play=self._grid(self._team_rate) if has_teams else None,
            adjusted_cross_play=(
                self._grid(self._adjusted_team_rate) if has_teams and is_adjusted else None
            ),
        )

    def _standing(self, agent: int, name: str, rating: Estimate) -> Standing:
        all_totals = self._totals.matches
        own_totals = [all_totals[agent]] if self._setup.is_team else all_totals
        outcomes = np.sum([totals.of(agent).outcomes for totals in own_totals], axis=0)
        forfeits = [totals.first_forfeits[agent] for totals in all_totals if totals.forfeits[agent]]
        first_forfeit = min(forfeits, key=lambda forfeit: forfeit.game, default=None)
        games = self._meetings.games(agent)
        counted = Rates(self._meetings.win_rate(agent), self._meetings.score(agent))
        standing = Standing(
            name=name,
            rating=rating.value,
            rating_low=rating.ci_low,
            rating_high=rating.ci_high,
            games=games,
            **counted.as_fields(),
            draws=int(outcomes[Outcome.DRAW]),
            shared_wins=int(outcomes[Outcome.SHARED_WIN]),
            forfeits=sum(int(totals.forfeits[agent]) for totals in all_totals),
            first_fault=first_forfeit.cause if first_forfeit else None,
            adjusted=self._luck.adjusted(agent, counted, games),
        )
        standing = replace(standing, **conduct_fields(self._agents[agent]))
        if agent in self._spoilers:
            return replace(standing, withdrawn=True, first_fault=self._spoilers[agent])
        return standing

    def _grid(self, cell: Callable[[int, int], Estimate | None]) -> Grid:
        agents = range(len(self._agents))
        return [[cell(row, column) for column in agents] for row in agents]

    def _are_compared(self, agent: int, rival: int) -> bool:
        return agent != rival and not {agent, rival} & self.left_out()

    def _head_to_head(self, agent: int, rival: int) -> Estimate | None:
        if not self._are_compared(agent, rival):
            return None
        if self._setup.is_team:
            return self._team_pairs.lead_in_score(agent, rival)
        return self._meetings.share(agent, rival)

    def _adjusted_head_to_head(self, agent: int, rival: int) -> Estimate | None:
        if not (self._are_compared(agent, rival) and (agent, rival) in self._luck.pairs):
            return None
        adjusted = (
            self._luck.pairs[agent, rival].rates(least=-1 if self._setup.is_team else 0).score
        )
        counted = self._head_to_head(agent, rival)
        is_same_figure = self._setup.is_team or self._setup.players == 2
        return narrower(adjusted, counted) if counted and is_same_figure else adjusted

    def _team_match(self, agent: int, teammate: int) -> int:
        """The number of that team's match. With two seats, one match serves both orders."""
        if agent == teammate:
            return agent
        pair = (agent, teammate) if (agent, teammate) in self._mixed_teams else (teammate, agent)
        return len(self._agents) + self._mixed_teams.index(pair)

    def _team_rate(self, agent: int, teammate: int) -> Estimate | None:
        tally = self._totals.matches[self._team_match(agent, teammate)].team()
        return tally.score() if tally.games else None

    def _adjusted_team_rate(self, agent: int, teammate: int) -> Estimate | None:
        counted = self._team_rate(agent, teammate)
        sums = self._luck.own.get(self._team_match(agent, teammate))
        return narrower(sums.rates().score, counted) if sums and counted else None
