"""What the environments share: arguments, spaces, resets, action checks, infos and rendering."""

import copy
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES, Batch
from zenv.engine.chance import check_seed
from zenv.engine.endings import FORFEIT, RUNNING
from zenv.engine.episodes import BaseEpisodes, Episodes
from zenv.engine.game import find_game
from zenv.engine.kernels import NEW_GAME, RANDOM_SEAT, SAME_STEP
from zenv.engine.layout import Layout
from zenv.engine.setup import Setup, merge_options
from zenv.engine.variants import Vary, refuse_fixed_and_varied
from zenv.engine.view import View
from zenv.envs.resets import ResetOptions, reset_games
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats
from zenv.players.model_facts import note_in_space
from zenv.players.trained_with import TrainedWith, playing_variants
from zenv.support.capacity import require_memory
from zenv.support.checking import check_int, choice
from zenv.support.threads import thread_count
from zenv.support.wording import brief

RENDER_MODES = ("ansi", "rgb_array", "human")
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}

_BOOKKEEPING_BYTES = 128  # for each game: its slot, its row index, its reward and its flags

Info = dict[str, Any]
Action = int | np.integer | np.ndarray | str
Opponents = AgentLike | Sequence[AgentLike] | None
Stepper = Callable[[int], tuple[np.ndarray, np.ndarray]]
"""Plays one action in a single game, and returns the encoded observation and the int8 mask."""


def metadata(**more: Any) -> dict[str, Any]:
    """Build an environment's `metadata`. It is a fresh copy, because wrappers modify it."""
    return copy.deepcopy(METADATA) | more


class BaseEnv:
    """The arguments that all environments take.

    Args:
        encoding: `features`, `onehot` or `dict`.
        mask_in_obs: True puts the observation and the action mask into one dict, under the keys
            `observation` and `action_mask`. Two strings name the keys.
        reward: `win`, paid as the game ends, or `shaped`, the game's denser reward.
        illegal: An illegal action loses the game under `lose`, and raises under `raise`.
        info: `named`, or `numeric` for infos that hold only numbers.
        render_mode: `ansi`, `rgb_array`, `human` or None.
        options: The game's options, which may also be given as keywords.
        vary: Options to draw anew for each episode, evenly from their lists of values, such as
            `{"reserve": [5, 6, 7]}`.
    """

    _KEYWORDS: tuple[str, ...] = (
        "encoding", "mask_in_obs", "reward", "illegal", "info", "render_mode", "options", "vary",
    )  # fmt: skip
    _episodes: BaseEpisodes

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
        vary: Vary | None = None,
        **more_options: Any,
    ) -> None:
        game = find_game(game)
        for key in more_options:  # so that a typo's suggestion covers arguments and options
            choice("option", key, [*game.options.model_fields, *self._KEYWORDS])
        options = merge_options(options, more_options)
        self._setup = Setup(game, options)
        self._vary = vary
        refuse_fixed_and_varied(options, vary)
        self._encoding = self._setup.encoder(encoding).name
        self._keys = _observation_keys(mask_in_obs)
        self._shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
        self._raises_if_illegal = choice("value of illegal", illegal, ("lose", "raise")) == "raise"
        self.render_mode = render_mode and choice("render_mode", render_mode, RENDER_MODES)
        self._is_numeric = choice("value of info", info, ("named", "numeric")) == "numeric"
        self._has_warned = False
        # What an info holds besides the mask while the game is running.
        self._running_info = self._final_info(RUNNING, False)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out `SingleGame._move`, a cached closure that cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_move"}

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
        """A private copy of the layout, because all copies of an environment share one encoder."""
        return copy.deepcopy(self._setup.encoder(self._encoding).layout)

    @property
    def options(self) -> dict[str, Any]:
        """The game's options, with every default filled in. A `view` has those of its episode."""
        return self._setup.stored_options

    def _check_count(self, num_envs: object, autoreset: int) -> int:
        """Return `num_envs` as an int, or raise if that many games would not fit in memory."""
        setup = self._setup
        count = check_int("num_envs", num_envs, 1, MAX_GAMES)
        needed = count * bytes_per_game(setup, self._encoding, autoreset)
        require_memory(needed, f"{count:,} games of {setup.game.name}", "num_envs")
        return count

    def _new_spaces(self) -> tuple[spaces.Space, spaces.Discrete]:
        """One game's observation space and action space."""
        space = self._setup.encoder(self._encoding).space()
        action_count = len(self.action_names)
        if self._keys is not None:
            observation_key, mask_key = self._keys
            mask_space = spaces.Box(0, 1, (action_count,), np.int8)
            space = spaces.Dict({observation_key: space, mask_key: mask_space})
        action_space = spaces.Discrete(action_count)
        note_in_space(action_space, TrainedWith.of_variants(self._episodes.variants))
        return space, action_space

    def _games(self) -> Batch:
        """The games being played. Raises unless `reset` has been called."""
        self._episodes.require_started()
        return self._episodes.batch

    def _games_like(self, row: int) -> Batch:
        """The same, with the options of this row's episode."""
        self._episodes.require_started()
        return self._episodes.games_like(row)

    def _check_actions(self, actions: ArrayLike) -> np.ndarray:
        """Return `actions` as int64 `[games]`. One bad action raises before any game moves."""
        batch = self._games()
        checked = self._setup.check_actions(actions, len(batch))
        if self._raises_if_illegal:
            batch.require_legal(batch.rows, checked)
        return checked

    def action_masks(self) -> np.ndarray:
        """The legal actions, as bools of shape `[num_envs, actions]`. sb3-contrib calls this."""
        batch = self._games()
        return batch.masks(batch.rows)

    def _observation(self, encoded: np.ndarray, mask: np.ndarray) -> Any:
        """Convert the encoder's output, for one game or a batch, to the observation space."""
        return self._with_mask(self._episodes.encoder.finish(encoded), mask)

    def _present(self, encoded: np.ndarray, mask: np.ndarray) -> Any:
        """The observation that `reset` or `step` returns. In `human` mode, also print the games."""
        if self.render_mode == "human":
            self.render()  # type: ignore[attr-defined]
        return self._observation(encoded, mask)

    def _with_mask(self, observation: Any, mask: np.ndarray) -> Any:
        """Put the observation and the mask into one dict, if `mask_in_obs` asked for that."""
        if self._keys is None:
            return observation
        observation_key, mask_key = self._keys
        return {observation_key: observation, mask_key: mask.copy()}

    def _final_info(self, ending: int, won: bool) -> Info:
        """The info keys that say how a game ended. `ending` is an index into `ending_names`."""
        if ending == FORFEIT:
            self._warn_of_illegal_action()
        name = int(ending) if self._is_numeric else self._setup.endings[ending]
        return {"is_success": bool(won), "ending": name, "illegal_action": bool(ending == FORFEIT)}

    def _warn_of_illegal_action(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                "an illegal action lost a game: follow the action mask, or pass illegal='raise'",
                ZenvWarning,
                stacklevel=4,
            )

    def _render(self, row: int, mode: str | None = None) -> Any:
        """Draw one game for the seat that is observing it, so that no other hand shows.

        Returns text under `ansi` and pixels under `rgb_array`. Under `human`, it prints instead.
        """
        batch = self._games_like(row)
        seat = self._episodes.observer_seat(row)
        mode = mode or self.render_mode
        if not mode:
            return None
        if mode == "human":
            print(batch.text(row, seat=seat), end="\n\n")
            return None
        if mode == "ansi":
            return batch.text(row, seat=seat)
        return batch.picture(row, seat=seat)


class SingleGame(BaseEnv):
    """Base of the two environments that hold one game. Their `step` avoids batched NumPy calls."""

    _move: Stepper

    @functools.cached_property
    def _action_count(self) -> int:
        return len(self.action_names)

    @functools.cached_property
    def _needs_postprocessing(self) -> bool:
        """False if the encoder's array can be returned as it is, which saves calls in `step`."""
        return self._encoding == "dict" or bool(self._keys) or self.render_mode == "human"

    def _reset(self, seed: int | None, options: ResetOptions) -> tuple[np.ndarray, np.ndarray]:
        """Start the next game. Returns its encoded observation `[size]` and mask `[actions]`."""
        episodes = self._episodes
        if seed is None and not options:  # the usual case in training, and several times faster
            encoded, mask = self._move(NEW_GAME)
            episodes.started = True
            return encoded, mask
        if seed is not None:
            seed = check_seed(seed)
        known_variants = len(episodes.variants.setups)
        try:
            reset_games(episodes, episodes.batch.rows, seed, options)
        finally:
            if len(episodes.variants.setups) > known_variants:  # the cached stepper is outdated
                vars(self).pop("_move", None)
        all_encoded, masks = episodes.read()
        return all_encoded[0], masks[0]

    def _check_action(self, action: object) -> int:
        """Return an action's number. Under `illegal="raise"`, raise if it is not legal."""
        # Exact types are tested first, since the full check is slow beside a step.
        number = int(action) if type(action) is np.int64 else action
        if type(number) is not int or not 0 <= number < self._action_count:
            number = self._setup.check_action(number)
        if self._raises_if_illegal:
            batch = self._episodes.batch
            if not batch.states["legal"][0, number]:
                batch.require_legal(batch.rows, np.array([number]))
        return number

    def action_masks(self) -> np.ndarray:
        """The legal actions, as bools of shape `[actions]`. sb3-contrib calls this."""
        return super().action_masks()[0]

    def view(self) -> View:
        """The position in which you are to move, as a plain bot or `Agent.act` takes it."""
        return self._games_like(0).view(0, self._episodes.observer_seat(0))

    def render(self) -> Any:
        """Text under `ansi`, or uint8 of shape `[height, width, 3]` under `rgb_array`."""
        return self._render(0)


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
        opponents: Opponents = None,
        seat: int | str = "random",
        threads: int | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(game, **arguments)
        count = self._check_count(count, autoreset)
        if str(seat).lower() == "random":
            seat_number = RANDOM_SEAT
        else:
            seat_number = check_int("seat (or 'random')", seat, 0, self._setup.players - 1)
        self.episodes = Episodes(
            self._setup,
            count,
            seat=seat_number,
            shaped=self._shaped,
            autoreset=autoreset,
            encoding=self._encoding,
            threads=thread_count(threads),
            vary=self._vary,
        )
        with playing_variants(self.episodes.variants):
            agents, weights = self._load_opponents(opponents)
        self.episodes.seat_opponents(agents, weights)
        self._opponents = opponents

    def _load_opponents(self, opponents: Opponents) -> tuple[list[Agent], np.ndarray]:
        """The agents, and weights `[other seats, agents]` that say which takes which seat."""
        agents = for_other_seats(opponents, self._setup, "opponents")
        other_seats = self._setup.players - 1
        if len(agents) == 1:
            return agents, np.ones((other_seats, 1))
        return agents, np.eye(other_seats)

    @property
    def _episodes(self) -> Episodes:  # type: ignore[override]
        return self.episodes

    @property
    def opponents(self) -> Opponents:
        """The opponents, as they were given. Set it, and others play from each game's next deal."""
        if self._opponents is None and self._setup.players > 1:
            return self._setup.game.default_opponent
        return list(self._opponents) if isinstance(self._opponents, list) else self._opponents

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        with playing_variants(self.episodes.variants):
            agents, weights = self._load_opponents(opponents)
        self.episodes.change_opponents(agents, weights)
        self._opponents = list(opponents) if isinstance(opponents, list) else opponents
        vars(self).pop("_move", None)  # the cached stepper is bound to the old opponents

    def _require_settable(self, name: str, *other_classes: type) -> None:
        """Refuse to set an argument, option or member, since that would not change the games."""
        fixed = {*self._KEYWORDS, *self.options, "max_episode_steps", "num_envs", "episodes"}
        is_member = any(hasattr(kind, name) for kind in (type(self), *other_classes))
        if is_member or name.lower() in fixed | {"action_space", "observation_space"}:
            raise AttributeError(
                f"{name!r} cannot be set. Only 'opponents' can change: make a new environment"
            )


def bytes_per_game(setup: Setup, encoding: str = "features", autoreset: int = SAME_STEP) -> int:
    """Estimate one game's memory: its state, two observations and a batched space's bounds."""
    encoder = setup.encoder(encoding)
    bytes_per_number = 1 if encoder.name == "onehot" else 4
    # Each number is in two observations and two bounds, with 4 bytes more for the space's flags.
    observations = encoder.layout.size * (4 * bytes_per_number + 4)
    records = setup.dtype.itemsize * (2 if autoreset == SAME_STEP else 1)
    masks = 2 * len(setup.action_names)
    return records + observations + masks + _BOOKKEEPING_BYTES


def _observation_keys(mask_in_obs: object) -> tuple[str, str] | None:
    """The dict keys of the observation and of the mask, or None if the mask is kept apart."""
    match mask_in_obs:
        case False:
            return None
        case True:
            return "observation", "action_mask"
        case [str(observation), str(mask)] if observation != mask:
            return observation, mask
    raise ZenvError(f"mask_in_obs: give True, False or two key names, not {brief(mask_in_obs)}")
