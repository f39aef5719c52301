"""The arguments of the views in which opponents play inside the environment."""

import difflib
from typing import Any

import numpy as np

from zenv.capacity import require_memory
from zenv.checking import spelling, whole
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.kernels import RANDOM_SEAT, SAME_STEP
from zenv.engine.setup import Setup
from zenv.engine.table import Table
from zenv.engine.threads import thread_count
from zenv.envs.conventions import ARGUMENTS, Conventions, Described
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats

_OWN_ARGUMENTS = ("opponents", "seat", "threads")


def set_table(
    game: Game | str,
    count: int,
    autoreset: int,
    /,
    *,
    opponents: AgentLike = None,
    seat: int | str = "random",
    threads: int | None = None,
    **arguments: Any,
) -> tuple[Table, Conventions]:
    conventions = Conventions(game, _OWN_ARGUMENTS, **arguments)
    setup, others = conventions.setup, conventions.setup.players - 1
    is_random = str(seat).lower() == "random"
    count = whole("num_envs", count, 1, MAX_GAMES)
    needed = count * bytes_per_game(setup, conventions.encoding, autoreset)
    require_memory(needed, f"{count:,} games of {setup.game.name}", "num_envs")
    table = Table(
        setup,
        count,
        seat=RANDOM_SEAT if is_random else whole("seat (or 'random')", seat, 0, others),
        shaped=conventions.shaped,
        autoreset=autoreset,
        encoding=conventions.encoding,
        threads=thread_count(threads),
    )
    table.seat_opponents(*_with_weights(opponents, setup))
    return table, conventions


def bytes_per_game(setup: Setup, encoding: str = "features", autoreset: int = SAME_STEP) -> int:
    """Its records, the bounds of a batched space, and the observations of two steps."""
    encoder = setup.encoder(encoding)
    size, width = encoder.layout.size, 1 if encoder.name == "onehot" else 4
    records = setup.dtype.itemsize * (2 if autoreset == SAME_STEP else 1)
    masks, bookkeeping = 2 * len(setup.action_names), 128
    return records + size * (4 * width + 4) + masks + bookkeeping


def _with_weights(opponents: AgentLike, setup: Setup) -> tuple[list[Agent], np.ndarray]:
    agents, others = for_other_seats(opponents, setup, "opponents"), setup.players - 1
    return agents, np.ones((others, 1)) if len(agents) == 1 else np.eye(others)


class Seated(Described):
    """A view with opponents inside. They are the one argument that can be changed later."""

    table: Table
    _opponents: AgentLike

    @property
    def opponents(self) -> AgentLike:
        """As they were given. New ones play from each game's next deal."""
        setup = self.table.setup
        if self._opponents is None and setup.players > 1:
            return setup.game.default_opponent
        return list(self._opponents) if isinstance(self._opponents, list) else self._opponents

    @opponents.setter
    def opponents(self, opponents: AgentLike) -> None:
        self.table.change_opponents(*_with_weights(opponents, self.table.setup))
        self._opponents = list(opponents) if isinstance(opponents, list) else opponents
        vars(self).pop("_move", None)  # the single environment's call, bound to the old ones

    def _require_plain_attribute(self, name: str, *kinds: type) -> None:
        """A caller may keep a note under a name of its own, but not under one that looks obeyed."""
        arguments = [*ARGUMENTS, *_OWN_ARGUMENTS, "max_episode_steps", *self.options]
        members = {"action_space", "observation_space", "num_envs", "table", "conventions"}
        resembled = difflib.get_close_matches(spelling(name).replace("-", "_"), arguments, 1, 0.8)
        if resembled or name in members or any(hasattr(k, name) for k in (type(self), *kinds)):
            raise AttributeError(
                f"{name!r} cannot be set. Only 'opponents' can change: make a new environment"
            )


def require_started(table: Table) -> None:
    if not table.started:
        raise ZenvError("there is no game under way: call reset()")


def checked_actions(table: Table, conventions: Conventions, actions: Any) -> np.ndarray:
    """A batch of actions, refused whole before any game moves."""
    require_started(table)
    checked = table.setup.check_actions(actions, len(table.batch))
    if conventions.raises:
        table.batch.require_legal(table.batch.rows, checked)
    return checked
