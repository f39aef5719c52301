"""Many games as a Gymnasium vector environment, stepped in one call."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine.encodings import among_zeros, select
from zenv.engine.endings import FORFEIT, RUNNING, TRUNCATED
from zenv.engine.kernels import NEXT_STEP, SAME_STEP
from zenv.engine.view import View
from zenv.envs.base import BaseEnv, Info, metadata
from zenv.envs.many import ManyGames
from zenv.envs.resets import ResetOptions, Seed
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name
from zenv.support.entry_points import entry_point
from zenv.support.wording import brief, unknown


class BaseVectorEnv(BaseEnv, VectorEnv):
    """The part of Gymnasium's vector interface that `GameVectorEnv` and `SelfPlayEnv` share."""

    def _set_autoreset_mode(self, mode: AutoresetMode | str) -> int:
        """Store a mode given as an enum member or by name. Returns the engine's constant for it."""
        name = canonical_name(str(mode))
        for known in AutoresetMode:
            if mode is known or name in (canonical_name(known.name), known.value.lower()):
                self.autoreset_mode = known
                self.metadata = metadata(autoreset_mode=known)
                return SAME_STEP if known is AutoresetMode.SAME_STEP else NEXT_STEP
        raise unknown("autoreset_mode", mode, (canonical_name(each.name) for each in AutoresetMode))

    def _set_spaces(self, single_spaces: tuple[Space, Space]) -> None:
        self.num_envs = len(self._episodes.batch)
        self.single_observation_space, self.single_action_space = single_spaces
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def _rows_to_reset(self, options: ResetOptions) -> np.ndarray:
        """The indices of the games in `options["reset_mask"]`; without that key, of all games."""
        rows = self._episodes.batch.rows
        if not options or "reset_mask" not in options:
            return rows
        chosen = np.asarray(options["reset_mask"])
        if chosen.shape != rows.shape or chosen.dtype != bool:
            raise ZenvError(f"reset_mask must be {len(rows)} bools")
        if not chosen.all():
            self._episodes.require_started()
        return rows[chosen]

    def _check_actions(self, actions: ArrayLike) -> np.ndarray:
        """Also refuse to step a finished game when autoreset is disabled."""
        if self.autoreset_mode is AutoresetMode.DISABLED:
            finished = np.flatnonzero(self._games().states["ending"] != RUNNING)
            if len(finished):
                raise ZenvError(
                    f"game {finished[0]} is over: reset it with options={{'reset_mask': ...}}"
                )
        return super()._check_actions(actions)

    def views(self) -> list[View]:
        """The position in which you are to move in each game, as a plain bot takes it."""
        self._episodes.require_started()
        return self._episodes.views()

    def render(self) -> Any:
        """A tuple with each game's text or picture."""
        return tuple(self._render(row) for row in range(self.num_envs))


class GameVectorEnv(ManyGames, BaseVectorEnv):
    """What `gymnasium.make_vec` returns: like `SyncVectorEnv`, but one call steps all games.

    Args:
        autoreset_mode: `next-step`, `same-step` or `disabled`.
        arguments: `max_episode_steps`, the arguments of `BaseEnv` and `LearnerEnv`, and the game's
            options.
    """

    metadata = metadata(autoreset_mode=AutoresetMode.NEXT_STEP)
    copy = True
    observation_mode = "same"

    @entry_point
    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        autoreset = self._set_autoreset_mode(autoreset_mode)
        super().__init__(game, num_envs, autoreset, **arguments)
        self._set_spaces(self._spaces)
        self._ending_names = np.array(self.ending_names, object)

    def reset(self, *, seed: Seed = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Deal every game, or those in `options["reset_mask"]`.

        Args:
            seed: One seed for all games; or a list, with which each game plays as a single
                environment with that seed would.
            options: `reset_mask` takes bools of shape `[num_envs]`, and `date` deals that day's
                game. `position` takes a `View` to start from, or a list with a view or None for
                each game. An option of the game holds for the episodes that start now.

        Returns:
            Observations of shape `[num_envs, size]`, or a dict of them; and infos, whose
            `action_mask` is int8 of shape `[num_envs, actions]`.
        """
        self._reset(self._rows_to_reset(options), seed, options)
        encoded, masks = self.episodes.read()
        no_game = np.zeros(self.num_envs, bool)
        return self._present(encoded, masks), self._infos(masks, no_game, no_game)

    def step(self, actions: ArrayLike) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Play `actions [num_envs]`. Rewards, terminated and truncated have that shape too."""
        encoded, masks, timed_out = self._step(self._check_actions(actions))
        slots = self.episodes.slots
        rewards = slots["reward"].copy()
        endings = slots["outcome"].copy()  # a contiguous copy is quicker to compare
        ended = endings != RUNNING
        hit_max_turns = endings == TRUNCATED
        terminated = ended ^ hit_max_turns  # ended in any other way
        truncated = hit_max_turns | timed_out
        infos = self._infos(masks, ended, ended | timed_out)
        return self._present(encoded, masks), rewards, terminated, truncated, infos

    def _infos(self, masks: np.ndarray, ended: np.ndarray, done: np.ndarray) -> Info:
        """Build a step's infos, in which `infos["_key"]` says which games have `infos["key"]`.

        `ended` marks the games that the rules have just ended, and `done` also those that reached
        `max_episode_steps`. Both are bools `[games]`.
        """
        every_game = np.ones(self.num_envs, bool)
        infos = {"action_mask": masks, "_action_mask": every_game}
        if self.episodes.autoreset == NEXT_STEP:
            return infos | self._ending_infos(ended, every_game)
        # The top level describes the new games, which are all running.
        return infos | self._ending_infos(~every_game, every_game) | self._final_infos(ended, done)

    def _ending_infos(self, ended: np.ndarray, has_keys: np.ndarray) -> Info:
        """The infos `is_success`, `ending` and `illegal_action`. Games not `ended` are running.

        Gymnasium pairs each key with a mask, `_<key>`, of the games that report it: `has_keys` is
        that mask.
        """
        slots = self.episodes.slots
        endings = np.multiply(slots["outcome"], ended, dtype=np.int64)  # else 0, for RUNNING
        is_illegal = endings == FORFEIT
        if is_illegal.any():
            self._warn_of_illegal_action()
        infos = {
            "is_success": slots["success"] & ended,
            "ending": endings if self._is_numeric else self._ending_names.take(endings),
            "illegal_action": is_illegal,
        }
        return infos | {f"_{key}": has_keys.copy() for key in infos}

    def _final_infos(self, ended: np.ndarray, done: np.ndarray) -> Info:
        """For same-step autoreset: `final_obs` and `final_info` of the games that are `done`."""
        rows = np.flatnonzero(done)
        encoded, masks = self.episodes.read_finished(rows)
        last = self._observation(encoded, masks)
        if self._is_numeric:
            observations = among_zeros(last, done)
        else:
            observations = np.empty(self.num_envs, object)
            for i, row in enumerate(rows.tolist()):
                observations[row] = select(last, i)
        info = self._ending_infos(ended, done)
        info |= {"action_mask": among_zeros(masks, done), "_action_mask": done.copy()}
        infos = {"final_obs": observations, "final_info": info}
        return infos | {f"_{key}": done.copy() for key in infos}

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, call a single environment's method, or read its attribute."""
        members = (getattr(game, name) for game in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """For each game, read a single environment's attribute."""
        if name == "opponents":  # which may be a function, and must not be called
            return (self.opponents,) * self.num_envs
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set one value for all games, or a list with one each. Only `opponents` affects play."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ZenvError(f"expected a value for each of {self.num_envs} games: {brief(values)}")
        self._set_on_games(name, list(range(self.num_envs)), list(values))

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """A generator for each game, for your own use: no game draws from it."""
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seed of each of those generators."""
        return self.get_attr("np_random_seed")
