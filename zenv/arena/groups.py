"""Several runs of one method, judged together: `zenv.evaluate_groups`."""

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zenv.arena.evaluation import AgentResult, Difference, Evaluation, evaluate
from zenv.arena.intervals import across_runs, wilson
from zenv.arena.results import Result
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.errors import ZenvError
from zenv.files import StrPath
from zenv.players.loading import AgentLike, as_list
from zenv.progress import Progress, part


@dataclass(frozen=True)
class GroupResult(Result):
    name: str
    win_rate: float
    """The mean over its members."""
    ci_low: float
    ci_high: float
    by_seat: list[float | None]
    members: list[tuple[str, float]]
    """Each member's name and win rate."""


@dataclass(frozen=True)
class GroupEvaluation(Result):
    game: str
    options: dict[str, Any]
    games: int
    """In each match."""
    matches: int
    seed: int
    truncated: int
    agents: list[GroupResult]
    differences: list[Difference]
    """For each pair of groups, in a co-operative game."""


def evaluate_groups(
    game: Game | str,
    groups: Mapping[str, AgentLike | Sequence[AgentLike]],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    progress: Progress | None = None,
    record: StrPath | None = None,
    **arguments: Any,
) -> GroupEvaluation:
    """`evaluate` for labels that each stand for one agent, or for several seeds of one method.

    Match i is between the i-th members, with seed `seed + i`; a smaller group starts over.
    Intervals are across members, so they hold the luck of training as well as that of the deals.
    """
    members, seed = [as_list(group) for group in groups.values()], check_seed(seed)
    if not members or not all(members):
        raise ZenvError("name at least one group, and at least one agent in each")
    count = max(map(len, members))
    matches: list[Evaluation] = []
    for i in range(count):
        agents = [group[i % len(group)] for group in members]
        arguments["record"] = record and Path(record, f"match-{i}")
        arguments["progress"] = part(progress, i, count)
        matches.append(evaluate(game, agents, games, seed + i, **arguments))

    first, results = matches[0], []
    for place, agent in enumerate(first.agents):
        name, size = agent.name, 1
        if place < len(members):
            name, size = list(groups)[place], len(members[place])
        own = [match.agents[place] for match in matches]
        results.append(_group(name, own, size, first.games, first.cooperative))
    pairs = itertools.combinations(results, 2) if first.cooperative else ()
    truncated = sum(match.truncated for match in matches)
    differences = [_difference(*pair) for pair in pairs]
    return GroupEvaluation(
        first.game, first.options, first.games, count, seed, truncated, results, differences
    )


def _group(name: str, own: list[AgentResult], size: int, games: int, alone: bool) -> GroupResult:
    """`own` has a result for each match; `alone` means that no other group affected them."""
    rates = [statistics.fmean(result.win_rate for result in own[i::size]) for i in range(size)]
    if size > 1:
        interval = across_runs(rates)
    elif alone or len(own) == 1:
        interval = wilson(sum(result.wins for result in own), games * len(own))
    else:
        interval = across_runs([result.win_rate for result in own])
    seats = np.array([result.by_seat for result in own], float).mean(axis=0).tolist()
    by_seat = [None if math.isnan(rate) else rate for rate in seats]
    members = [(result.name, rate) for result, rate in zip(own, rates, strict=False)]
    return GroupResult(name, statistics.fmean(rates), *interval, by_seat, members)


def _difference(a: GroupResult, b: GroupResult) -> Difference:
    """The two intervals combined as if independent; shared deals only make that cautious."""
    gap = a.win_rate - b.win_rate
    below = math.hypot(a.win_rate - a.ci_low, b.ci_high - b.win_rate)
    above = math.hypot(a.ci_high - a.win_rate, b.win_rate - b.ci_low)
    return Difference(a.name, b.name, gap, gap - below, gap + above)
