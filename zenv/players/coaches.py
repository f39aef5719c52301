"""Whom to ask for advice when the user has named nobody."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from zenv.engine import Game
from zenv.errors import ZenvError
from zenv.players.agent import Agent

STRONGEST_FIRST = ("optimal", "ppo-v2", "ppo", "heuristic")


def default_coach(
    game: Game,
    names: Collection[str],
    load: Callable[[str], Agent],
    preferred: Sequence[str] = STRONGEST_FIRST,
) -> Agent:
    """The first of `preferred` that is among `names` and loads; or else the default opponent."""
    for name in (*preferred, game.default_opponent):
        if name in names:
            with suppress(ZenvError):
                return load(name)
    return load("random")
