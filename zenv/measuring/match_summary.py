"""From the rounds of an evaluation to its result."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from zenv.arena.luck.adjusted import LuckTotals, narrower
from zenv.arena.match import Match
from zenv.arena.played import Round
from zenv.arena.scored import Rates
from zenv.arena.stopping import Stopper, Verdict
from zenv.arena.totals import TeamPairs, Totals
from zenv.contests.conduct import conduct_fields, is_withdrawn
from zenv.engine.endings import FORFEIT, TRUNCATED, Outcome
from zenv.engine.variants import Variants
from zenv.measuring.game_results import game_results
from zenv.measuring.match_results import LEVEL, UNDECIDED, AgentResult, Difference, Evaluation
from zenv.measuring.summaries import unique_names
from zenv.stats.estimate import as_fields


class MatchSummary:
    """Counts an evaluation's rounds. Its entrants are the rivals of one match, or else the teams.

    With a `stopper`, the intervals are the stopper's. A `follower` gives those of a partial result.
    """

    def __init__(
        self,
        matches: Sequence[Match],
        stopper: Stopper | None,
        keeps_games: bool,
        follower: Stopper | None = None,
    ) -> None:
        self._matches = matches
        self._setup = matches[0].setup
        self._stopper = stopper
        self._follower = follower
        self._calls: Counter[tuple[int, int]] = Counter()  # by match and agent
        self._is_adding = False
        self._kept: list[Round] | None = [] if keeps_games else None

        teams = len(matches) if self._setup.is_team else 0
        self._totals = Totals(matches)
        self._team_pairs = TeamPairs(teams)
        self._luck = LuckTotals(self._setup.is_team, paired=teams)

        entrants = [match.agents[0] for match in matches] if teams else matches[0].agents
        verdicts = (LEVEL, UNDECIDED) if stopper and stopper.rule.margin else ()
        self._names = unique_names([agent.name for agent in entrants], reserved=verdicts)

    def add(self, played_round: Round) -> bool:
        """Count a round. Returns whether the stopping rule is met after it."""
        self._is_adding = True
        self._totals.add(played_round)
        self._team_pairs.add(played_round)
        self._luck.add(played_round)
        for number, played in played_round.by_match.items():
            self._calls.update({(number, agent): count for agent, count in played.calls.items()})
        for each in filter(None, (self._stopper, self._follower)):
            each.add(played_round)
        if self._kept is not None:
            self._kept.append(played_round)
        is_met = bool(self._stopper and self._stopper.is_met_after(played_round.deals.stop))
        self._is_adding = False
        return is_met

    def partial_result(self) -> Evaluation | None:
        """For a match that was cut short. None with no games, or with a round half counted."""
        if self._is_adding or self._totals.deals == 0:
            return None
        self._stopper = self._stopper or self._follower
        return replace(self.result(), complete=False)

    def result(self) -> Evaluation:
        setup = self._setup
        rule = self._stopper.rule if self._stopper else None
        entrants = range(len(self._names))
        agents = [self._agent_result(entrant) for entrant in entrants]
        pairs = list(itertools.combinations(entrants, 2)) if setup.is_team else []
        teammates = self._matches[0].agents[1:] if setup.is_team else []
        variants = self._matches[0].variants or Variants(setup)
        outcomes = None
        if self._kept is not None:
            outcomes = game_results(self._matches, self._names, self._kept)
        return Evaluation(
            game=setup.game.name,
            options=variants.fixed_options,
            vary=variants.vary,
            games=self._totals.deals,
            seed=self._matches[0].seed,
            cooperative=setup.is_team,
            agents=agents,
            truncated=self._totals.ended_by(TRUNCATED),
            teammates=[agent.name for agent in teammates],
            differences=[self._difference(first, second, agents) for first, second in pairs],
            forfeited=self._totals.ended_by(FORFEIT),
            verdict=self._verdict(),
            margin=rule.margin if rule else None,
            precision=rule.precision if rule else None,
            outcomes=outcomes,
        )

    def _agent_result(self, entrant: int) -> AgentResult:
        number, agent = (entrant, 0) if self._setup.is_team else (0, entrant)
        totals = self._totals.matches[number]
        tally = totals.of(agent)
        by_seat = [totals.in_seat(agent, seat) for seat in range(self._setup.players)]
        if self._stopper:
            counted = self._stopper.own[entrant].counted()
            adjusted_rates = self._stopper.own[entrant].adjusted()
        else:
            counted = Rates(tally.win_rate(), tally.score())
            adjusted_rates = None
        return AgentResult(
            name=self._names[entrant],
            games=tally.games,
            wins=tally.wins,
            shared_wins=int(tally.outcomes[Outcome.SHARED_WIN]),
            draws=int(tally.outcomes[Outcome.DRAW]),
            **counted.as_fields(),
            by_seat=[seat.wins / seat.games if seat.games else None for seat in by_seat],
            games_by_seat=[seat.games for seat in by_seat],
            endings=totals.ending_counts(),
            mean_turns=totals.mean_turns,
            sd_turns=totals.sd_turns,
            mean_decisions=totals.decisions / max(totals.deals, 1),
            forfeits=int(totals.forfeits[agent]),
            adjusted=self._luck.adjusted(entrant, counted, tally.games, adjusted_rates),
            calls=self._calls.get((number, agent)),
            **self._conduct(number, agent),
        )

    def _conduct(self, number: int, agent: int) -> dict[str, Any]:
        """Teammates have no results of their own, so the agent's tells of their withdrawal."""
        agents = self._matches[number].agents
        fields = conduct_fields(agents[agent])
        withdrawn = next(filter(is_withdrawn, agents[1:]), None)
        if self._setup.is_team and withdrawn and not fields.get("first_fault"):
            fault = conduct_fields(withdrawn)["first_fault"]
            fields["first_fault"] = f"{withdrawn.name} was withdrawn, after this fault:\n{fault}"
        return fields

    def _difference(self, first: int, second: int, agents: list[AgentResult]) -> Difference:
        if self._stopper:
            counted = self._stopper.leads[first, second].counted()
            adjusted = self._stopper.leads[first, second].adjusted()
        else:
            counted = Rates(
                self._team_pairs.lead_in_wins(first, second),
                self._team_pairs.lead_in_score(first, second),
            )
            adjusted = self._luck.pairs[first, second].rates(least=-1)
        is_adjusted = agents[first].adjusted and agents[second].adjusted
        best = Rates(*map(narrower, adjusted, counted)) if is_adjusted else counted
        return Difference(
            first=self._names[first],
            second=self._names[second],
            **as_fields("difference", counted.win_rate),
            adjusted=best.win_rate if is_adjusted else None,
            score=best.score if any(agent.draws for agent in agents) else None,
        )

    def _verdict(self) -> str | None:
        if not (self._stopper and self._stopper.rule.margin):
            return None
        words = {
            Verdict.FIRST: self._names[0],
            Verdict.SECOND: self._names[1],
            Verdict.LEVEL: LEVEL,
            Verdict.UNDECIDED: UNDECIDED,
        }
        return words[self._stopper.verdict()]
