"""Pooling the matches of several runs of each method, and the report on them."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from zenv.arena.luck.adjusted import Adjusted, over_runs
from zenv.arena.scored import Rates, Scored
from zenv.measuring.match_results import AgentResult, Difference, Evaluation
from zenv.measuring.summaries import (
    AGENT,
    agent_rows,
    differences_table,
    footnotes,
    has_shares,
    rate_columns,
    rates_plot,
    unique_names,
)
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, interval, title
from zenv.stats.estimate import Estimate, as_fields
from zenv.stats.means import mean_over_seeds
from zenv.stats.rates import UNKNOWN_RATE, difference_of


@dataclass(frozen=True, kw_only=True)
class GroupResult(Scored):
    name: str
    win_rate: float
    """The mean over its members."""
    by_seat: list[float | None]
    members: list[tuple[str, float]]
    """The name and win rate of each member that played."""
    forfeits: int = 0
    adjusted: Adjusted | None = None
    """The mean with the luck of the deals taken out, if that was asked for."""
    first_fault: str | None = None
    """The first of any member that ran in another process."""
    withdrawn: bool = False
    """Whether any member was."""
    games: int
    """Those that count, in all its matches together."""
    draws: int = 0
    shared_wins: int = 0


@dataclass(frozen=True)
class GroupEvaluation(Result):
    """What `evaluate_groups` returns."""

    game: str
    options: dict[str, Any]
    games: int
    """In each match."""
    matches: int
    seed: int
    truncated: int
    agents: list[GroupResult]
    differences: list[Difference]
    """For each pair of groups, alone or in co-op."""
    forfeited: int = 0
    vary: dict[str, list[Any]] = field(default_factory=dict)

    def _report(self) -> Iterator[Part]:
        matches = f"{self.matches} × {self.games:,} games, from seed {self.seed}"
        yield Heading(f"{title(self.game, self.options, self.vary)}: {matches}")
        worst_to_best = Column(
            "worst to best run",
            "worst_run",
            lambda row: interval(row["worst_run"], row["best_run"]),
        )
        columns = [AGENT, Column.number("runs", "members"), *rate_columns(self.agents)]
        rows = agent_rows(self.agents, self.games * self.matches)
        yield Table(map(self._row, self.agents, rows), [*columns, worst_to_best])
        yield Picture(lambda: rates_plot(self.agents), "The win rates, with their intervals")
        yield from footnotes(self.agents, self.truncated, self.forfeited)
        yield differences_table(self.differences, self.agents)

    def _row(self, group: GroupResult, fields: Row) -> Row:
        """It has the number of members in the place of their list."""
        rates = [rate for _, rate in group.members]
        row = {"members" if key.startswith("members") else key: fields[key] for key in fields}
        row["members"] = len(rates)
        if len(rates) > 1:
            row |= {"worst_run": min(rates), "best_run": max(rates)}
        if not any(each.withdrawn for each in self.agents):
            del row["withdrawn"]
        return row


class Group(NamedTuple):
    label: str
    size: int
    """Match i is played by member `i % size`."""


def pool_matches(matches: list[Evaluation], groups: list[Group]) -> GroupEvaluation:
    first = matches[0]
    # Seats beyond those of the groups go to the second group, or else to the default opponent.
    seated = list(groups)
    while len(seated) < len(first.agents):
        seated.append(seated[1] if len(seated) > 1 else Group(first.agents[1].name, 1))
    # Matches against the same run of a rival share its luck, so only so many sets are independent.
    fewest = min((group.size for group in groups if group.size > 1), default=1)

    results = []
    for place, name in enumerate(unique_names([group.label for group in seated])):
        own = [match.agents[place] for match in matches]
        size = seated[place].size
        results.append(_pool(name, own, size, sets=size if first.cooperative else fewest))
    pairs = list(itertools.combinations(results, 2)) if first.cooperative else []
    return GroupEvaluation(
        game=first.game,
        options=first.options,
        vary=first.vary,
        games=max(match.games for match in matches),
        matches=len(matches),
        seed=first.seed,
        truncated=sum(match.truncated for match in matches),
        agents=results,
        differences=[_difference(*pair, has_shares(results)) for pair in pairs],
        forfeited=sum(match.forfeited for match in matches),
    )


def _pool(name: str, own: list[AgentResult], size: int, sets: int) -> GroupResult:
    """Pool a group's results, one from each match.

    Match i was played by member `i % size`, and is in set `i % sets`. The sets are independent.
    """
    played = [result for result in own if result.games]
    games = sum(result.games for result in played)
    by_member = _deal_out(own, size)
    by_set = _deal_out(own, sets)

    rates = Rates(UNKNOWN_RATE, UNKNOWN_RATE)
    if played:
        win_rate = _mean("win_rate", by_member, by_set, games)
        rates = Rates(win_rate, _mean("score", by_member, by_set, games))
    adjusted = [[result.adjusted for result in each if result.adjusted] for each in by_set]
    by_seat = zip(*(result.by_seat for result in own), strict=True)
    return GroupResult(
        name=name,
        **rates.as_fields(),
        games=games,
        draws=sum(result.draws for result in own),
        shared_wins=sum(result.shared_wins for result in own),
        by_seat=[_mean_of_known(seat) for seat in by_seat],
        members=[(each[0].name, _mean_field("win_rate", each)) for each in by_member],
        forfeits=sum(result.forfeits for result in own),
        adjusted=over_runs(adjusted, games, rates) if any(adjusted) else None,
        first_fault=next((result.first_fault for result in own if result.first_fault), None),
        withdrawn=any(result.withdrawn for result in own),
    )


def _deal_out(results: list[AgentResult], hands: int) -> list[list[AgentResult]]:
    """Result i goes to list `i % hands`. Results without games, and empty lists, are left out."""
    dealt = defaultdict(list)
    for number, result in enumerate(results):
        if result.games:
            dealt[number % hands].append(result)
    return list(dealt.values())


def _mean_field(name: str, results: list[AgentResult]) -> float:
    return statistics.fmean(getattr(result, name) for result in results)


def _mean(
    name: str, by_member: list[list[AgentResult]], by_set: list[list[AgentResult]], games: int
) -> Estimate:
    """The members' mean `win_rate` or `score`, with the interval that the sets give."""
    mean = statistics.fmean(_mean_field(name, each) for each in by_member)
    between_sets = mean_over_seeds([_mean_field(name, each) for each in by_set], games)
    return Estimate(mean, min(between_sets.ci_low, mean), max(between_sets.ci_high, mean))


def _mean_of_known(rates: Sequence[float | None]) -> float | None:
    known = [rate for rate in rates if rate is not None]
    return statistics.fmean(known) if known else None


def _difference(first: GroupResult, second: GroupResult, with_score: bool) -> Difference:
    """The margins are added in quadrature. Shared deals only make that cautious."""
    adjusted = None
    scores = first.rates.score, second.rates.score
    if first.adjusted and second.adjusted:
        adjusted = difference_of(first.adjusted.estimate, second.adjusted.estimate)
        scores = first.adjusted.rates.score, second.adjusted.rates.score
    return Difference(
        first=first.name,
        second=second.name,
        **as_fields("difference", difference_of(first.estimate, second.estimate)),
        adjusted=adjusted,
        score=difference_of(*scores) if with_score else None,
    )
