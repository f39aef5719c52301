"""Several runs of one method, judged together: `zenv.evaluate_groups`."""

import itertools
import math
import os
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zenv.arena.luck.adjusted import Adjusted, over_runs
from zenv.arena.recording import old_replays
from zenv.contests.contest import DEFAULT_SEED, Contest, given_limits
from zenv.engine import Game
from zenv.engine.game import find_game
from zenv.errors import ZenvError
from zenv.measuring.evaluation import AgentResult, Difference, Evaluation, evaluate, footnotes
from zenv.measuring.summaries import AGENT, WINS, rates_plot
from zenv.players.external.limits import Limits
from zenv.players.loading import AgentLike, as_list, name_of
from zenv.players.spec import Kind, parse_agent
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, interval, title
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import across_runs, rate_interval
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import seed_folders
from zenv.support.paths import StrPath, quoted
from zenv.support.progress import Progress, part, progress_bar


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
    forfeits: int = 0
    adjusted: Adjusted | None = None
    """The mean with the luck of the deals taken out, if that was asked for."""
    first_fault: str | None = None
    """The first of any member that ran in another process."""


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
    """For each pair of groups, in a co-operative game."""
    forfeited: int = 0

    def _report(self) -> Iterator[Part]:
        matches = f"{self.matches} × {self.games:,} games, from seed {self.seed}"
        yield Heading(f"{title(self.game, self.options)}: {matches}")
        rows = []
        for group in self.agents:
            rates = [rate for _, rate in group.members]
            spread = {"worst_run": min(rates), "best_run": max(rates)} if len(rates) > 1 else {}
            rows.append({**vars(group), "members": len(rates), **spread})
        worst_to_best = Column(
            "worst to best run",
            "worst_run",
            lambda row: interval(row["worst_run"], row["best_run"]),
        )
        yield Table(rows, [AGENT, Column.number("runs", "members"), *WINS, worst_to_best])
        yield Picture(lambda: rates_plot(self.agents), "The win rates, with their intervals")
        yield from footnotes(self.agents, self.truncated, self.forfeited, self.differences)


@entry_point
def evaluate_groups(
    game: Game | str,
    groups: Mapping[str, AgentLike | Sequence[AgentLike]] | Sequence[str],
    games: int = 10_000,
    seed: int | None = DEFAULT_SEED,
    *,
    progress: Progress | bool | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    options: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> GroupEvaluation:
    """Compare methods that were each trained with several seeds.

    Match i is between the i-th member of each group, with seed `seed + i`; a smaller group starts
    over. Intervals are across members, so they cover the luck of training as well as that of the
    deals.

    Args:
        groups: For each label, an agent, a list of agents, or a folder that `train_seeds` wrote. Or
            a list of `LABEL=AGENT`, as on the command line.
        games: How many games to play in each match.
        record: A folder that gets a folder of replays for each match.
        overwrite: Whether to delete replays that are there already.
        arguments: Further arguments of `evaluate`.
    """
    if refused := [key for key in ("precision", "until_decided", "outcomes") if arguments.get(key)]:
        raise ZenvError(f"{refused[0]} is for one match, and groups of runs play several")
    limits = given_limits(*map(arguments.get, Limits.model_fields))
    game, seed = find_game(game), Contest(limits).seed(seed)
    members = {
        label: [run for agent in as_list(group) for run in _seed_runs(agent, game) or [agent]]
        for label, group in _by_label(groups, game).items()
    }
    if not members or not all(members.values()):
        raise ZenvError("name at least one group, and at least one agent in each")
    count = max(map(len, members.values()))
    folders = [Path(record, f"match-{i}") if record else None for i in range(count)]
    for folder in filter(None, folders):  # refused now, and not after some of the matches
        old_replays(folder, overwrite)
    arguments |= {"overwrite": overwrite, "options": options}
    matches = []
    with progress_bar(progress, "playing") as bar:
        for i in range(count):
            agents = [group[i % len(group)] for group in members.values()]
            arguments |= {"progress": part(bar, i, count), "record": folders[i]}
            matches.append(evaluate(game, agents, games, seed + i, **arguments))
    return _summarise(matches, [(label, len(group)) for label, group in members.items()])


def names_groups(agents: Sequence[str], game: Game | str, lone_labels: bool = True) -> bool:
    """Whether a command line's agents have labels or folders of seeds among them.

    Without `lone_labels`, a label that only one agent has does not count.
    """
    game = find_game(game)
    labels = [label for agent in agents if (label := parse_agent(agent, game).label)]
    is_labelled = bool(labels) if lone_labels else len(set(labels)) < len(labels)
    return is_labelled or any(_seed_runs(agent, game) for agent in agents)


def _by_label(groups: Mapping[str, Any] | Sequence[AgentLike], game: Game) -> Mapping[str, Any]:
    """Gather a list of `LABEL=AGENT` by label. An agent without one is a group of its own."""
    if isinstance(groups, Mapping):
        return groups
    gathered: dict[str, list[AgentLike]] = {}
    unlabelled = []
    for agent in as_list(groups):
        if isinstance(agent, str) and (spec := parse_agent(agent, game)).label:
            gathered.setdefault(spec.name, []).append(spec.text)
        else:
            unlabelled.append(name_of(agent))
            gathered.setdefault(unlabelled[-1], []).append(agent)
    for name in unlabelled:
        if len(gathered[name]) > 1:
            raise ZenvError(f"{name} is named twice: give each a label, as in a={quoted(name)}")
    return gathered


def _seed_runs(agent: AgentLike, game: Game) -> Sequence[AgentLike]:
    """If `agent` is a folder of seeds: its runs, each with the arguments that the folder has."""
    if isinstance(agent, os.PathLike):
        return seed_folders(agent)
    spec = parse_agent(agent, game) if isinstance(agent, str) else None
    if not (spec and spec.kind is Kind.STORED and spec.path):
        return []
    names = (run.name for run in seed_folders(spec.path))
    return [spec.with_target(os.path.join(spec.target, name)) for name in names]  # noqa: PTH118 (keeps a ./)


def _summarise(matches: list[Evaluation], groups: list[tuple[str, int]]) -> GroupEvaluation:
    """`groups` holds each group's label and its number of members."""
    first = matches[0]
    # Seats beyond those of the groups go to the second group, or else to the default opponent.
    filler = groups[1] if len(groups) > 1 else (first.agents[-1].name, 1)
    seated = [*groups, *[filler] * (len(first.agents) - len(groups))]
    # Matches against the same run of a rival share its luck, so only `fewest` sets are independent.
    fewest = min((size for _, size in groups if size > 1), default=1)
    results = []
    for place, (label, size) in enumerate(seated):
        own = [match.agents[place] for match in matches]
        results.append(_group(label, own, size, size if first.cooperative else fewest, first.games))
    pairs = itertools.combinations(results, 2) if first.cooperative else ()
    return GroupEvaluation(
        game=first.game,
        options=first.options,
        games=first.games,
        matches=len(matches),
        seed=first.seed,
        truncated=sum(match.truncated for match in matches),
        agents=results,
        differences=[_difference(*pair) for pair in pairs],
        forfeited=sum(match.forfeited for match in matches),
    )


def _group(name: str, own: list[AgentResult], size: int, sets: int, games: int) -> GroupResult:
    """Pool a group's results, one from each match of `games` games.

    Match i was played by member `i % size`, and is in set `i % sets`. The sets are independent.
    """

    def means(count: int) -> list[float]:
        return [statistics.fmean(each.win_rate for each in own[i::count]) for i in range(count)]

    rates, games = means(size), games * len(own)
    mean = statistics.fmean(rates)
    if sets > 1:
        low, high = across_runs(means(sets), games)
    else:
        low, high = rate_interval(sum(result.wins for result in own), games)
    by_seat = np.array([result.by_seat for result in own], float).mean(axis=0).tolist()
    adjusted = [result.adjusted for result in own if result.adjusted]
    return GroupResult(
        name=name,
        win_rate=mean,
        ci_low=min(low, mean),
        ci_high=max(high, mean),
        by_seat=[None if math.isnan(rate) else rate for rate in by_seat],
        members=[(result.name, rate) for result, rate in zip(own, rates, strict=False)],
        forfeits=sum(result.forfeits for result in own),
        adjusted=over_runs(adjusted, sets, games, high - low) if adjusted else None,
        first_fault=next(filter(None, (result.first_fault for result in own)), None),
    )


def _difference(a: GroupResult, b: GroupResult) -> Difference:
    """`a - b`, with the margins added in quadrature. Shared deals only make that cautious."""

    def between(x: Any, y: Any) -> tuple[float, float, float]:
        gap = x.win_rate - y.win_rate
        below = math.hypot(x.win_rate - x.ci_low, y.ci_high - y.win_rate)
        above = math.hypot(x.ci_high - x.win_rate, y.win_rate - y.ci_low)
        return gap, gap - below, gap + above

    adjusted = Estimate(*between(a.adjusted, b.adjusted)) if a.adjusted else None
    return Difference(a.name, b.name, *between(a, b), adjusted)
