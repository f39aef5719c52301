"""What the environments share: their arguments, spaces, infos and rendering."""

import copy
import difflib
import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES, Batch
from zenv.engine.episodes import Episodes
from zenv.engine.game import find_game
from zenv.engine.kernels import RANDOM_SEAT, SAME_STEP
from zenv.engine.layout import Layout
from zenv.engine.setup import Setup, merge_options
from zenv.engine.state import FORFEIT, RUNNING
from zenv.errors import ZenvError, ZenvWarning, brief
from zenv.moved import renamed
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats
from zenv.support.capacity import require_memory
from zenv.support.checking import canonical_name, check_int, choice
from zenv.support.threads import thread_count

RENDER_MODES = ("ansi", "rgb_array", "human")
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def metadata(**more: Any) -> dict[str, Any]:
    """A new dict each time, since wrappers write into it."""
    return copy.deepcopy(METADATA) | more


class BaseEnv:
    """The arguments that all environments take.

    Args:
        game: A `Game`, or a game's name.
        encoding: `features`, `onehot` or `dict`.
        mask_in_obs: True puts the observation and the action mask into one dict, under the keys
            `observation` and `action_mask`. Two strings name the keys.
        reward: `win`, paid as the game ends, or `shaped`, the game's denser reward.
        illegal: An illegal action loses the game under `lose`, and raises under `raise`.
        info: `named`, or `numeric` for infos that hold only numbers, with the same keys at every
            step.
        render_mode: `ansi`, `rgb_array`, `human` or None.
        options: The game's options, which may also be given as keywords.
    """

    _KEYWORDS: tuple[str, ...] = (
        "encoding", "mask_in_obs", "reward", "illegal", "info", "render_mode", "options",
    )  # fmt: skip

    def __init__(
        self,
        game: Game | str,
        /,
        *,
        encoding: str = "features",
        mask_in_obs: bool | Sequence[str] = False,
        reward: str = "win",
        illegal: str = "lose",
        info: str = "named",
        render_mode: str | None = None,
        options: Mapping[str, Any] | None = None,
        **more_options: Any,
    ) -> None:
        game = find_game(game)
        for key in more_options:  # a misspelt keyword may be meant for either
            choice("option", key, [*game.options.model_fields, *self._KEYWORDS])
        self._setup = Setup(game, merge_options(options, more_options))
        self._encoding = self._setup.encoder(encoding).name
        self._keys = _observation_keys(mask_in_obs)
        self._shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
        self._raises = choice("value of illegal", illegal, ("lose", "raise")) == "raise"
        self.render_mode = render_mode and choice("render_mode", render_mode, RENDER_MODES)
        self._numeric = choice("value of info", info, ("named", "numeric")) == "numeric"
        self._warned = False
        # What an info holds beside the mask while the game runs.
        self._running_info = self._final_info(RUNNING, False) if self._numeric else {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "conventions" in state:
            self._upgrade_released_pickle()

    def _upgrade_released_pickle(self) -> None:
        """The first release kept these arguments in an object of their own."""
        arguments = vars(vars(self).pop("conventions"))
        private = {name: f"_{name}" for name in ("setup", "encoding", "keys", "shaped", "raises")}
        vars(self).update(renamed(arguments, **private), _numeric=False, _running_info={})

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action, by its number."""
        return self._setup.action_names

    @property
    def ending_names(self) -> tuple[str, ...]:
        """What the numbers in `info["ending"]` stand for, under `info="numeric"`."""
        return self._setup.endings

    @property
    def layout(self) -> Layout:
        """The observation's fields; `layout.slices` says where each lies."""
        return self._layout

    @functools.cached_property
    def _layout(self) -> Layout:
        """A copy, because the encoder's is shared with every copy of the environment."""
        return copy.deepcopy(self._setup.encoder(self._encoding).layout)

    @property
    def options(self) -> dict[str, Any]:
        """The game's options, with every default filled in."""
        return self._setup.stored_options

    def _check_count(self, num_envs: object, autoreset: int) -> int:
        setup, count = self._setup, check_int("num_envs", num_envs, 1, MAX_GAMES)
        needed = count * bytes_per_game(setup, self._encoding, autoreset)
        require_memory(needed, f"{count:,} games of {setup.game.name}", "num_envs")
        return count

    def _new_spaces(self) -> tuple[spaces.Space, spaces.Discrete]:
        """One game's observation space and action space."""
        space, actions = self._setup.encoder(self._encoding).space(), len(self.action_names)
        if self._keys is not None:
            mask = spaces.Box(0, 1, (actions,), np.int8)
            space = spaces.Dict({self._keys[0]: space, self._keys[1]: mask})
        return space, spaces.Discrete(actions)

    def _with_mask(self, observation: Any, mask: np.ndarray) -> Any:
        """The observation as the user gets it, for one game or a batch."""
        if self._keys is None:
            return observation
        return {self._keys[0]: observation, self._keys[1]: mask.copy()}

    def _final_info(self, ending: int, won: bool) -> dict[str, Any]:
        if ending == FORFEIT:
            self._warn_of_illegal_action()
        name = int(ending) if self._numeric else self._setup.endings[ending]
        return {"is_success": bool(won), "ending": name, "illegal_action": bool(ending == FORFEIT)}

    def _warn_of_illegal_action(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "an illegal action lost a game: follow the action mask, or pass illegal='raise'",
                ZenvWarning,
                stacklevel=4,
            )

    def _render(self, batch: Batch, row: int) -> Any:
        if self.render_mode == "rgb_array":
            return batch.picture(row)
        if self.render_mode == "ansi":
            return batch.text(row)
        if self.render_mode == "human":
            print(batch.text(row), end="\n\n")
        return None


class LearnerEnv(BaseEnv):
    """The further arguments of the environments in which you play one seat, against opponents.

    Args:
        opponents: One agent for all other seats, or a list with one for each. By default, the
            game's default opponent. It is the one argument that can be changed later.
        seat: Your seat, from 0, or `random` to draw it anew for each game.
        threads: The most threads to step the games on. By default, every core.
    """

    _KEYWORDS = ("opponents", "seat", "threads", *BaseEnv._KEYWORDS)

    def __init__(
        self,
        game: Game | str,
        count: int,
        autoreset: int,
        /,
        *,
        opponents: AgentLike = None,
        seat: int | str = "random",
        threads: int | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(game, **arguments)
        setup, count = self._setup, self._check_count(count, autoreset)
        is_random, last = str(seat).lower() == "random", setup.players - 1
        self.episodes = Episodes(
            setup,
            count,
            seat=RANDOM_SEAT if is_random else check_int("seat (or 'random')", seat, 0, last),
            shaped=self._shaped,
            autoreset=autoreset,
            encoding=self._encoding,
            threads=thread_count(threads),
        )
        self.episodes.seat_opponents(*_with_weights(opponents, setup))
        self._opponents = opponents

    def _upgrade_released_pickle(self) -> None:
        super()._upgrade_released_pickle()
        self.episodes = vars(self).pop("table")
        agents = [getattr(a, "source", None) or a for a in self.episodes.lineup.players[1:]]
        self._opponents = agents[0] if len(agents) == 1 else agents or None

    @property
    def table(self) -> Episodes:
        """The released name of `episodes`, the engine's object inside."""
        return self.episodes

    @property
    def opponents(self) -> AgentLike:
        """The opponents, as they were given. Set it, and others play from each game's next deal."""
        if self._opponents is None and self._setup.players > 1:
            return self._setup.game.default_opponent
        return list(self._opponents) if isinstance(self._opponents, list) else self._opponents

    @opponents.setter
    def opponents(self, opponents: AgentLike) -> None:
        self.episodes.change_opponents(*_with_weights(opponents, self._setup))
        self._opponents = list(opponents) if isinstance(opponents, list) else opponents
        vars(self).pop("_move", None)  # `GameEnv` caches a call that is bound to the old ones

    def _require_plain_attribute(self, name: str, *kinds: type) -> None:
        """Refuse to set an attribute that looks like a setting, since it would have no effect."""
        settings = [*self._KEYWORDS, "max_episode_steps", *self.options]
        members = {"action_space", "observation_space", "num_envs", "episodes"}
        key = canonical_name(name).replace("-", "_")
        is_member = name in members or any(hasattr(kind, name) for kind in (type(self), *kinds))
        if is_member or difflib.get_close_matches(key, settings, 1, 0.8):
            raise AttributeError(
                f"{name!r} cannot be set. Only 'opponents' can change: make a new environment"
            )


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


def _observation_keys(mask_in_obs: object) -> tuple[str, str] | None:
    match mask_in_obs:
        case False:
            return None
        case True:
            return "observation", "action_mask"
        case [str(observation), str(mask)] if observation != mask:
            return observation, mask
    raise ZenvError(f"mask_in_obs: give True, False or two key names, not {brief(mask_in_obs)}")
