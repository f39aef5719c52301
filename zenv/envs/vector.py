"""Many games as a Gymnasium vector environment, stepped in one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from zenv.engine import Game
from zenv.engine.encodings import among_zeros, select
from zenv.engine.kernels import NEXT_STEP, THE_LEARNER
from zenv.engine.state import FORFEIT, RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs import resets
from zenv.envs.base import metadata
from zenv.envs.many import ManyGames
from zenv.errors import ZenvError, brief


class GameVectorEnv(ManyGames, VectorEnv):
    """What `gymnasium.make_vec` returns: like `SyncVectorEnv`, but one call steps all games.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games.
        autoreset_mode: `next-step`, `same-step` or `disabled`.
        arguments: `max_episode_steps`, the arguments of `BaseEnv` and `LearnerEnv`, and the game's
            options.
    """

    metadata = metadata(autoreset_mode=AutoresetMode.NEXT_STEP)
    copy, observation_mode = True, "same"

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.autoreset_mode, autoreset = resets.check_autoreset_mode(autoreset_mode)
        self.metadata = metadata(autoreset_mode=self.autoreset_mode)
        super().__init__(game, num_envs, autoreset, **arguments)
        self.num_envs = len(self.episodes.batch)
        self.single_observation_space, self.single_action_space = self._spaces
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._ending_names = np.array(self.episodes.setup.endings, object)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Deal every game, or those in `options["reset_mask"]`.

        Args:
            seed: One seed for all games; or a list, with which each game plays as a single
                environment with that seed would.
            options: `reset_mask` takes bools of shape (num_envs,), and `date` deals that day's
                game. `position` takes a `View` to start from, or a list with a view or None for
                each game.

        Returns:
            Observations of shape (num_envs, size), or a dict of them; and infos, whose
            `action_mask` is int8 of shape (num_envs, actions).
        """
        self._deal(resets.rows_to_reset(options, self.episodes), seed, options)
        observations, infos = self._present(*self.episodes.read())
        if self._numeric:
            nobody = np.zeros(self.num_envs, bool)
            infos.update(self._results(nobody, nobody))
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Make your move in every game.

        Args:
            actions: Of shape (num_envs,).

        Returns:
            Observations; rewards, terminated and truncated, each of shape (num_envs,); and infos.
        """
        episodes, limit = self.episodes, self._limit
        actions = self._check(actions)
        if self.autoreset_mode is AutoresetMode.DISABLED:
            resets.require_all_running(episodes.batch)

        numbers, masks, *reached = limit.step(actions) if limit else episodes.step(actions)
        observations, infos = self._present(numbers, masks)
        outcomes = episodes.slots["outcome"].copy()
        done = over = outcomes != RUNNING
        truncated = outcomes == TRUNCATED
        terminated = over ^ truncated
        if reached:
            done, truncated = over | reached[0], truncated | reached[0]
        if self._numeric or done.any():
            infos.update(self._results(over, done))
        return observations, episodes.slots["reward"].copy(), terminated, truncated, infos

    def _present(self, numbers: np.ndarray, masks: np.ndarray) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations = self._with_mask(self.episodes.encoder.finish(numbers), masks)
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def _results(self, over: np.ndarray, done: np.ndarray) -> dict[str, Any]:
        """Infos beside the mask. `done` games are `over`, or have reached the time limit."""
        numeric, everybody = self._numeric, np.ones(self.num_envs, bool)
        if self.episodes.autoreset == NEXT_STEP:
            return self._endings(over, everybody if numeric else over)
        final = self._set_aside(done, self._endings(over, done if numeric else over))
        return self._endings(~everybody, everybody) | final if numeric else final

    def _endings(self, over: np.ndarray, present: np.ndarray) -> dict[str, Any]:
        slots, rows = self.episodes.slots, np.flatnonzero(over)
        outcomes = slots["outcome"][rows]
        won, illegal = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        won[rows], illegal[rows] = slots["success"][rows], outcomes == FORFEIT
        if self._numeric:
            endings = np.zeros(self.num_envs, np.int64)
            endings[rows] = outcomes
        elif len(rows):
            endings = np.empty(self.num_envs, object)
            endings[rows] = self._ending_names[outcomes]
        else:
            return {}
        if np.count_nonzero(illegal):
            self._warn_of_illegal_action()
        values = {"is_success": won, "ending": endings, "illegal_action": illegal}
        return {**values, **{f"_{key}": present.copy() for key in values}}

    def _set_aside(self, done: np.ndarray, final: dict[str, Any]) -> dict[str, Any]:
        """Under same-step autoreset, the finished games' last observations and infos."""
        rows, finish = np.flatnonzero(done), self.episodes.encoder.finish
        numbers, masks = self.episodes.read_finished(rows)
        last = self._with_mask(finish(numbers), masks)
        if self._numeric:
            observations = among_zeros(last, done)
        else:
            observations = np.empty(self.num_envs, object)
            for i, row in enumerate(rows.tolist()):
                observations[row] = select(last, i)
        final["action_mask"], final["_action_mask"] = among_zeros(masks, done), done.copy()
        return {
            "final_obs": observations,
            "_final_obs": done.copy(),
            "final_info": final,
            "_final_info": done.copy(),
        }

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a single environment's method, or read its attribute, for each game.

        Args:
            name: The method or attribute.
            args: Passed to the method.
            kwargs: Passed to the method.

        Returns:
            A tuple of `num_envs` results.
        """
        members = (getattr(game, name) for game in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read a single environment's attribute for each game.

        Args:
            name: The attribute.

        Returns:
            A tuple of `num_envs` values.
        """
        return (self.opponents,) * self.num_envs if name == "opponents" else self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute for each game. Only `opponents` changes the games.

        Args:
            name: The attribute.
            values: A list or tuple with a value for each game, or one value for all.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ZenvError(f"expected a value for each of {self.num_envs} games: {brief(values)}")
        self._set(name, list(range(self.num_envs)), list(values))

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """A generator for each game, for your own use: no game draws from it."""
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seed of each of those generators."""
        return self.get_attr("np_random_seed")

    def views(self) -> list[View]:
        """The learner's position in each game, as a plain bot takes it."""
        self.episodes.require_started()
        return self.episodes.batch.views(self.episodes.batch.rows, THE_LEARNER)

    def render(self) -> Any:
        """A tuple with each game's text or picture."""
        self.episodes.require_started()
        batch = self.episodes.batch
        return tuple(self._render(batch, row) for row in range(self.num_envs))
