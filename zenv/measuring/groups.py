"""Several runs of one method, judged together: `zenv.evaluate_groups`."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zenv.arena.recording import Recording
from zenv.engine import Game
from zenv.engine.game import ARGUMENT_NAMES, find_game
from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.measuring.arguments import DEFAULT_SEED, choose_seed, split_limits
from zenv.measuring.evaluation import evaluate
from zenv.measuring.group_results import Group, GroupEvaluation, pool_matches
from zenv.players.adopting import with_trained_variety
from zenv.players.loading import AgentLike, as_list, name_of
from zenv.players.spec import Kind, parse_agent
from zenv.support.checking import canonical_name
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import seed_folders
from zenv.support.paths import StrPath, quoted
from zenv.support.progress import Progress, part, progress_bar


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
    for key in ("precision", "until_decided", "outcomes"):
        if arguments.get(key):
            raise ZenvError(f"{key} is for one match, and groups of runs play several")
    game = find_game(game)
    limits, _ = split_limits(arguments)
    resume = arguments.get("resume", False)
    first_folder = Path(record, "match-0") if record else None
    seed = choose_seed(seed, limits, Recording(first_folder, overwrite, resume))
    members = {label: _members(group, game) for label, group in _by_label(groups, game).items()}
    if not members or not all(members.values()):
        raise ZenvError("name at least one group, and at least one agent in each")
    given = {name: arguments.pop(name) for name in list(arguments) if _is_option(name, game)}
    options, arguments["vary"] = with_trained_variety(
        game,
        itertools.chain(*members.values()),
        merge_options(options, given),
        arguments.get("vary"),
    )
    count = max(map(len, members.values()))
    folders = [Path(record, f"match-{number}") if record else None for number in range(count)]
    for folder in folders:
        Recording(folder, overwrite, resume).check()  # now, and not after some of the matches

    matches = []
    with progress_bar(progress, "playing") as bar:
        for number, folder in enumerate(folders):
            match = evaluate(
                game,
                [group[number % len(group)] for group in members.values()],
                games,
                seed + number,
                progress=part(bar, number, count),
                record=folder,
                overwrite=overwrite,
                options=options,
                **arguments,
            )
            matches.append(match)
    return pool_matches(matches, [Group(label, len(group)) for label, group in members.items()])


def _is_option(keyword: str, game: Game) -> bool:
    options = map(canonical_name, game.options.model_fields)
    return keyword not in ARGUMENT_NAMES and canonical_name(keyword) in options


def has_groups(agents: Sequence[str], game: Game | str) -> bool:
    """Whether a command line's agents include a repeated label, or a folder of seeds."""
    game = find_game(game)
    specs = [parse_agent(agent, game) for agent in agents]
    labels = [spec.label for spec in specs if spec.label]
    return len(set(labels)) < len(labels) or any(_seed_runs(agent, game) for agent in agents)


def _members(group: AgentLike | Sequence[AgentLike], game: Game) -> list[AgentLike]:
    """A group's agents, with each folder of seeds replaced by its runs."""
    members: list[AgentLike] = []
    for agent in as_list(group):
        members += _seed_runs(agent, game) or [agent]
    return members


def _by_label(groups: Mapping[str, Any] | Sequence[AgentLike], game: Game) -> Mapping[str, Any]:
    """Gather a list of `LABEL=AGENT` by label. An agent without one is a group of its own."""
    if isinstance(groups, Mapping):
        return groups
    gathered: dict[str, list[AgentLike]] = {}
    unlabelled = []
    for agent in as_list(groups):
        spec = parse_agent(agent, game) if isinstance(agent, str) else None
        if spec and spec.label:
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
