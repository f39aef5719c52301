"""The games that zenv knows by name. A game's code is imported when it is first asked for."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from zenv.errors import ZenvError, unknown

if TYPE_CHECKING:
    from zenv.engine import Game


@dataclass(frozen=True)
class _Entry:
    env_id: str
    source: "Game | str"


_entries: dict[str, _Entry] = {}


def add(name: str, env_id: str, source: "Game | str") -> None:
    """Make a game, or the `module:attribute` of one, known here, to Gymnasium and to PettingZoo."""
    if name in _entries or env_id in gymnasium.registry:
        raise ZenvError(f"a game is already registered as {name!r} or as {env_id!r}")
    # A Game object travels with the spec, so that a spawned worker can import it.
    kwargs = {"game": name if isinstance(source, str) else source}
    gymnasium.register(
        env_id,
        entry_point="zenv.envs.single:GameEnv",
        vector_entry_point="zenv.envs.vector:GameVectorEnv",
        kwargs=kwargs,
    )
    pettingzoo.register("aec", env_id, "zenv.envs.aec:GameAECEnv", kwargs=kwargs)
    _entries[name] = _Entry(env_id, source)


def register_game(game: "Game", env_id: str | None = None) -> None:
    """Give a game of your own all four views, training, matches and search.

    Its id is by default `zenv/` and its name in CamelCase, as in `zenv/Pig-v0`.
    """
    add(game.name, env_id or f"zenv/{game.name.title().replace('-', '')}-v0", game)


def game_names() -> list[str]:
    return list(_entries)


def env_id(name: str) -> str:
    return _entries[name].env_id


def find_game(game: "Game | str") -> "Game":
    """The game with this name or Gymnasium id."""
    from zenv.checking import spelling

    if not isinstance(game, str) and hasattr(game, "apply"):
        return game
    for name, entry in _entries.items():
        if spelling(str(game)) in (name, spelling(entry.env_id)):
            source = entry.source
            return pkgutil.resolve_name(source) if isinstance(source, str) else source
    raise unknown("game", game, _entries)
