"""Many games as a Gymnasium vector environment, stepped in one call."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine.encodings import among_zeros, select
from zenv.engine.endings import RUNNING
from zenv.engine.kernels import NEXT_STEP, SAME_STEP
from zenv.engine.view import View
from zenv.envs.base import BaseEnv, Info, metadata
from zenv.envs.many import ManyGames
from zenv.envs.resets import ResetOptions, Seed
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name
from zenv.support.entry_points import entry_point
from zenv.support.wording import brief, unknown


class _Ended(NamedTuple):
    """How the games of a step have ended, if they have. All are `[games]`."""

    endings: np.ndarray
    won: np.ndarray
    forfeited: np.ndarray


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
        self._every_game = np.ones(self.num_envs, bool)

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
        infos = self._infos(masks, self._nothing_ended())
        if self.episodes.autoreset == SAME_STEP:
            infos |= self._final_infos(self._nothing_ended(), np.zeros(self.num_envs, bool))
        return self._present(encoded, masks), infos

    def step(self, actions: ArrayLike) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Play `actions [num_envs]`. Rewards, terminated and truncated have that shape too."""
        encoded, masks, timed_out = self._step(self._check_actions(actions))
        steps = self.episodes.read_steps()
        if steps.forfeits:
            self._warn_of_illegal_action()
        truncated = steps.truncated if timed_out is None else steps.truncated | timed_out
        if self.episodes.autoreset == NEXT_STEP:
            infos = self._infos(masks, _Ended(steps.endings, steps.won, steps.forfeited))
        else:  # the top level describes the new games, which are all running
            infos = self._infos(masks, self._nothing_ended())
            ended = _Ended(steps.endings, steps.won, steps.forfeited)
            infos |= self._final_infos(ended, steps.terminated | truncated)
        return self._present(encoded, masks), steps.rewards, steps.terminated, truncated, infos

    def _nothing_ended(self) -> _Ended:
        count = self.num_envs
        return _Ended(np.zeros(count, np.int64), np.zeros(count, bool), np.zeros(count, bool))

    def _infos(self, masks: np.ndarray, ended: _Ended, games: np.ndarray | None = None) -> Info:
        """Infos in which each `_key` says which games have `key`: `games`, by default all."""
        games = self._every_game if games is None else games
        return {
            "action_mask": masks,
            "_action_mask": games.copy(),
            "is_success": ended.won,
            "ending": ended.endings if self._is_numeric else self._ending_names.take(ended.endings),
            "illegal_action": ended.forfeited,
            "_is_success": games.copy(),
            "_ending": games.copy(),
            "_illegal_action": games.copy(),
        }

    def _final_infos(self, ended: _Ended, done: np.ndarray) -> Info:
        """For same-step autoreset: `final_obs` and `final_info` of the games that are `done`."""
        (rows,) = done.nonzero()
        if len(rows) or self._is_numeric:
            observations, masks = self._final_observations(rows, done)
        else:
            observations = np.empty(self.num_envs, object)
            masks = np.zeros((self.num_envs, len(self.action_names)), np.int8)
        return {
            "final_obs": observations,
            "final_info": self._infos(masks, ended, done),
            "_final_obs": done.copy(),
            "_final_info": done.copy(),
        }

    def _final_observations(self, rows: np.ndarray, done: np.ndarray) -> tuple[Any, np.ndarray]:
        """For the whole batch, the last observations and masks of the games `rows`."""
        encoded, masks = self.episodes.read_finished(rows)
        last = self._observation(encoded, masks)
        if self._is_numeric:
            return among_zeros(last, done), among_zeros(masks, done)
        observations = np.empty(self.num_envs, object)
        for i, row in enumerate(rows.tolist()):
            observations[row] = select(last, i)
        return observations, among_zeros(masks, done)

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
