"""The names and ids of the games. A game's code is imported when it is first asked for."""

import pkgutil
from dataclasses import dataclass
from typing import Any

import gymnasium
import pettingzoo

from zenv.errors import ZenvError
from zenv.support.wording import unknown


@dataclass(frozen=True)
class _Entry:
    env_id: str
    source: object
    """A `Game`, or the text `module:attribute` that says where to import one from."""


_entries: dict[str, _Entry] = {}


def add(name: str, env_id: str, source: object) -> None:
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
    if hasattr(pettingzoo, "register"):  # AgileRL pins version 1.26, which has no registry
        pettingzoo.register("aec", env_id, "zenv.envs.aec:GameAECEnv", kwargs=kwargs)
    _entries[name] = _Entry(env_id, source)


def game_names() -> list[str]:
    """The names of the built-in games, and then of those that have been registered."""
    return list(_entries)


def env_id(name: str) -> str:
    """The Gymnasium id of the game with this name."""
    return _entries[name].env_id


def load(name_or_id: object) -> Any:
    """The game that was added under this name or Gymnasium id, imported if need be."""
    from zenv.support.checking import canonical_name  # pydantic would slow `import zenv`

    wanted = canonical_name(str(name_or_id))
    for name, entry in _entries.items():
        if wanted in (name, canonical_name(entry.env_id)):
            if isinstance(entry.source, str):
                return pkgutil.resolve_name(entry.source)
            return entry.source
    raise unknown("game", name_or_id, _entries)
