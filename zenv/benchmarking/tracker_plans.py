"""Which matches a `Tracker` plays, in a game or in a task of the benchmark."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from zenv.benchmarking.tasks import FINAL_GAMES, MEASUREMENT_GAMES, Task, find_task
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.spec import with_absolute_paths
from zenv.support.checking import canonical_name
from zenv.support.paths import StrPath
from zenv.support.wording import brief
from zenv.training.protocol import is_shipped


class Plan(NamedTuple):
    variants: Variants
    opponent: str | None = None
    """Its name as it is stored. None alone or in co-op."""
    partner: Agent | None = None
    """Who has the other seats, unless it is the default."""
    games: int = 10_000
    final_games: int = 100_000


def plan_of_game(setup: Setup, opponent: StrPath | None) -> Plan:
    game = setup.game
    variants = Variants(setup)
    if setup.is_team:
        if opponent is not None:
            raise ZenvError(f"{setup.why_no_rival}, so it has no opponent")
        return Plan(variants)
    if opponent is None:
        return Plan(variants, game.default_opponent)
    if not isinstance(opponent, str | os.PathLike):
        raise ZenvError(f"opponent: give a name or a path, to be stored, not {brief(opponent)}")
    name = opponent if isinstance(opponent, str) else str(Path(opponent).absolute())
    agent = resolve(name, setup)
    stored = canonical_name(name) if is_shipped(name, setup) else with_absolute_paths(name, game)
    return Plan(variants, stored, agent)


def plan_of_task(task: Task, options: Mapping[str, Any], opponent: StrPath | None) -> Plan:
    if task != find_task(task.name):
        raise ZenvError(f"this {task.name} has been changed, so it is not the benchmark's task")
    if options or opponent is not None:
        raise ZenvError(f"the task {task.name} fixes the options and who has the other seats")
    setup = Setup(task.game, task.options)
    return Plan(
        Variants(setup, task.vary),
        opponent=task.rival,
        partner=resolve(task.partner, setup) if task.partner else None,
        games=MEASUREMENT_GAMES,
        final_games=FINAL_GAMES,
    )
