"""The arguments of the views in which opponents play inside the environment."""

import difflib
from typing import Any

import numpy as np

from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.episodes import Episodes
from zenv.engine.kernels import RANDOM_SEAT, SAME_STEP
from zenv.engine.setup import Setup
from zenv.envs.conventions import ARGUMENTS, Conventions, Described
from zenv.errors import ZenvError
from zenv.moved import renamed
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats
from zenv.support.capacity import require_memory
from zenv.support.checking import canonical_name, check_int
from zenv.support.threads import thread_count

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
) -> tuple[Episodes, Conventions]:
    conventions = Conventions(game, _OWN_ARGUMENTS, **arguments)
    setup, others = conventions.setup, conventions.setup.players - 1
    is_random = str(seat).lower() == "random"
    count = check_int("num_envs", count, 1, MAX_GAMES)
    needed = count * bytes_per_game(setup, conventions.encoding, autoreset)
    require_memory(needed, f"{count:,} games of {setup.game.name}", "num_envs")
    episodes = Episodes(
        setup,
        count,
        seat=RANDOM_SEAT if is_random else check_int("seat (or 'random')", seat, 0, others),
        shaped=conventions.shaped,
        autoreset=autoreset,
        encoding=conventions.encoding,
        threads=thread_count(threads),
    )
    episodes.seat_opponents(*_with_weights(opponents, setup))
    return episodes, conventions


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

    episodes: Episodes
    _opponents: AgentLike

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(renamed(state, table="episodes"))

    @property
    def table(self) -> Episodes:
        """The released name of `episodes`."""
        return self.episodes

    @property
    def opponents(self) -> AgentLike:
        """As they were given. New ones play from each game's next deal."""
        setup = self.episodes.setup
        if self._opponents is None and setup.players > 1:
            return setup.game.default_opponent
        return list(self._opponents) if isinstance(self._opponents, list) else self._opponents

    @opponents.setter
    def opponents(self, opponents: AgentLike) -> None:
        self.episodes.change_opponents(*_with_weights(opponents, self.episodes.setup))
        self._opponents = list(opponents) if isinstance(opponents, list) else opponents
        vars(self).pop("_move", None)  # the single environment's call, bound to the old ones

    def _require_plain_attribute(self, name: str, *kinds: type) -> None:
        """A caller may keep a note under a name of its own, but not under one that looks obeyed."""
        arguments = [*ARGUMENTS, *_OWN_ARGUMENTS, "max_episode_steps", *self.options]
        members = {"action_space", "observation_space", "num_envs", "episodes", "conventions"}
        resembled = difflib.get_close_matches(
            canonical_name(name).replace("-", "_"), arguments, 1, 0.8
        )
        if resembled or name in members or any(hasattr(k, name) for k in (type(self), *kinds)):
            raise AttributeError(
                f"{name!r} cannot be set. Only 'opponents' can change: make a new environment"
            )


def require_started(episodes: Episodes) -> None:
    if not episodes.started:
        raise ZenvError("there is no game under way: call reset()")


def checked_actions(episodes: Episodes, conventions: Conventions, actions: Any) -> np.ndarray:
    """A batch of actions, refused whole before any game moves."""
    require_started(episodes)
    checked = episodes.setup.check_actions(actions, len(episodes.batch))
    if conventions.raises:
        episodes.batch.require_legal(episodes.batch.rows, checked)
    return checked
