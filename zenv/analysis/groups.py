"""Several runs of one method, judged together: `zenv.evaluate_groups`."""

import itertools
import math
import os
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zenv.arena.adjusted import Adjusted, over_runs
from zenv.arena.contest import DEFAULT_SEED, Contest
from zenv.arena.evaluation import AgentResult, Difference, Evaluation, evaluate
from zenv.arena.intervals import across_runs, rate_interval
from zenv.arena.recording import old_replays
from zenv.engine import Game
from zenv.engine.game import find_game
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike, as_list, known_names
from zenv.players.processes.limits import Limits
from zenv.players.spec import split_arguments
from zenv.players.stored import seed_folders
from zenv.support.checking import canonical_name
from zenv.support.files import StrPath, exists, quoted
from zenv.support.progress import Progress, part
from zenv.support.results import Result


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


def evaluate_groups(
    game: Game | str,
    groups: Mapping[str, AgentLike | Sequence[AgentLike]] | Sequence[str],
    games: int = 10_000,
    seed: int | None = DEFAULT_SEED,
    *,
    progress: Progress | None = None,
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
        game: A game's name, or a `Game`.
        groups: For each label, an agent, a list of agents, or a folder that `train_seeds` wrote. Or
            a list of `LABEL=AGENT`, as on the command line.
        games: How many games to play in each match.
        seed: Fixes every deal and every random choice. None draws a new one.
        progress: Called as `progress(done, total)` while the work goes on.
        record: A folder that gets a folder of replays for each match.
        overwrite: Whether to delete replays that are there already.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.
        arguments: Further arguments of `evaluate`.

    Returns:
        A `GroupEvaluation`, with an entry in `agents` for each group.
    """
    limits: dict[str, Any] = {name: arguments.get(name) for name in Limits.model_fields}
    game, seed = find_game(game), Contest(**limits).seed(seed)
    labelled = groups if isinstance(groups, Mapping) else _by_label(as_list(groups))
    members = [
        [run for agent in as_list(group) for run in _runs(agent, game) or [agent]]
        for group in labelled.values()
    ]
    if not members or not all(members):
        raise ZenvError("name at least one group, and at least one agent in each")
    count = max(map(len, members))
    for i in range(count if record else 0):  # refused now, and not after some of the matches
        old_replays(Path(record or "", f"match-{i}"), overwrite)
    arguments |= {"overwrite": overwrite, "options": options}
    matches: list[Evaluation] = []
    for i in range(count):
        agents = [group[i % len(group)] for group in members]
        arguments["record"] = record and Path(record, f"match-{i}")
        arguments["progress"] = part(progress, i, count)
        matches.append(evaluate(game, agents, games, seed + i, **arguments))

    first, results = matches[0], []
    # Matches that share a rival's run share its luck: only so many sets of them are independent.
    fewest = min((len(group) for group in members if len(group) > 1), default=1)
    for place, agent in enumerate(first.agents):
        name, size = agent.name, 1
        if place < len(members):
            name, size = list(labelled)[place], len(members[place])
        own = [match.agents[place] for match in matches]
        results.append(_group(name, own, size, size if first.cooperative else fewest, first.games))
    pairs = itertools.combinations(results, 2) if first.cooperative else ()
    truncated = sum(match.truncated for match in matches)
    forfeited = sum(match.forfeited for match in matches)
    differences = [_difference(*pair) for pair in pairs]
    return GroupEvaluation(
        first.game,
        first.options,
        first.games,
        count,
        seed,
        truncated,
        results,
        differences,
        forfeited,
    )


def names_groups(agents: Sequence[str], game: Game | str) -> bool:
    """Whether a command line's agents have labels or folders of seeds among them."""
    return any(_label(agent) or _runs(agent, find_game(game)) for agent in agents)


def _label(agent: object) -> tuple[str, str] | None:
    if not isinstance(agent, str) or not (found := re.fullmatch(r"([\w -]+)=(.+)", agent)):
        return None
    is_path = exists(agent) or exists(split_arguments(agent)[0])
    return None if is_path else (found[1], found[2])


def _by_label(agents: Sequence[AgentLike]) -> dict[str, list[AgentLike]]:
    groups: dict[str, list[AgentLike]] = {}
    for agent in agents:
        label, member = _label(agent) or (str(getattr(agent, "__name__", agent)), agent)
        groups.setdefault(label, []).append(member)
    for agent in agents:
        if len(groups.get(str(agent), ())) > 1:
            raise ZenvError(f"{agent} is named twice: give each a label, as in a={quoted(agent)}")
    return groups


def _runs(agent: AgentLike, game: Game) -> list[AgentLike]:
    """The runs that a folder of seeds stands for, each with the folder's arguments."""
    if isinstance(agent, os.PathLike):
        return list(seed_folders(agent))
    if not isinstance(agent, str):
        return []
    folder = split_arguments(agent)[0]
    if canonical_name(folder) in known_names(game):  # a bot's name wins over a folder's
        return []
    runs, arguments = seed_folders(os.path.expanduser(folder)), agent.strip()[len(folder) :]  # noqa: PTH111
    return [os.path.join(folder, run.name) + arguments for run in runs]  # noqa: PTH118 (keeps a ./)


def _group(name: str, own: list[AgentResult], size: int, sets: int, games: int) -> GroupResult:
    """`own` has a result for each match, and they fall into so many independent `sets`."""

    def means(count: int) -> list[float]:
        return [statistics.fmean(each.win_rate for each in own[i::count]) for i in range(count)]

    rates, games = means(size), games * len(own)
    mean = statistics.fmean(rates)
    if sets > 1:
        low, high = across_runs(means(sets), games)
    else:
        low, high = rate_interval(sum(result.wins for result in own), games)
    seats = np.array([result.by_seat for result in own], float).mean(axis=0).tolist()
    by_seat = [None if math.isnan(rate) else rate for rate in seats]
    members = [(result.name, rate) for result, rate in zip(own, rates, strict=False)]
    forfeits = sum(result.forfeits for result in own)
    matches = [result.adjusted for result in own if result.adjusted]
    adjusted = over_runs(matches, sets, games, high - low) if matches else None
    low, high = min(low, mean), max(high, mean)
    fault = next(filter(None, (result.first_fault for result in own)), None)
    return GroupResult(name, mean, low, high, by_seat, members, forfeits, adjusted, fault)


def _difference(a: GroupResult, b: GroupResult) -> Difference:
    """The two intervals combined as if independent; shared deals only make that cautious."""
    gap = a.win_rate - b.win_rate
    below = math.hypot(a.win_rate - a.ci_low, b.ci_high - b.win_rate)
    above = math.hypot(a.ci_high - a.win_rate, b.win_rate - b.ci_low)
    return Difference(a.name, b.name, gap, gap - below, gap + above)
