"""One game as a Gymnasium environment."""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from zenv.engine import Game
from zenv.engine.kernels import NEW_GAME, NEXT_STEP, THE_LEARNER
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs.base import LearnerEnv, metadata
from zenv.envs.resets import is_ordinary, starts_of
from zenv.errors import ZenvError


class GameEnv(LearnerEnv, gymnasium.Env):
    """What `gymnasium.make` returns. You have one seat; the others move inside `reset` and `step`.

    Args:
        game: A game's name, or a `Game`.
        arguments: The arguments of `BaseEnv` and `LearnerEnv`, and the game's options.
    """

    metadata = metadata()

    def __init__(self, game: Game | str, **arguments: Any) -> None:
        super().__init__(game, 1, NEXT_STEP, **arguments)
        self.metadata = metadata()
        self.observation_space, self.action_space = self._new_spaces()
        self._action_count = len(self.action_names)
        is_bare = self._encoding != "dict" and not self._keys
        # Whether `step` must call `_present`. It is the hot path, so it skips all that it can.
        self._needs_dressing = not is_bare or self.render_mode == "human"
        self._over = True

    @functools.cached_property
    def _move(self) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
        return self.episodes.single_stepper()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_move"}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a game, and play on to your first decision.

        Args:
            seed: Starts the sequence of games anew. With None, the next game of the sequence is
                dealt.
            options: `{"date": "2027-01-31"}` deals that day's game. `{"position": view}` starts
                from a `View`, with you in its actor's seat. Other keys are ignored.

        Returns:
            The observation, of shape (size,) unless it is a dict; and an info, whose `action_mask`
            is int8 of shape (actions,).
        """
        episodes = self.episodes
        starts = [] if is_ordinary(options) else starts_of(options, episodes, episodes.batch.rows)
        if seed is not None:
            episodes.seed(seed)
            super().reset(seed=int(seed))
        for start in starts:
            episodes.reset(*start)
        numbers, mask = (part[0] for part in episodes.read()) if starts else self._move(NEW_GAME)
        episodes.started, self._over = True, False
        return self._present(numbers, mask), {"action_mask": mask, **self._running_info}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Make your move, and play on to your next decision or the end.

        Args:
            action: An action's number or name.

        Returns:
            The observation, the reward, terminated, truncated and an info. The last info of a game
            also has `is_success`, `ending` and `illegal_action`.
        """
        episodes = self.episodes
        if self._over or not episodes.started:
            self.episodes.require_started()
            raise ZenvError("the game is over: call reset()")
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < self._action_count:
            action = episodes.setup.check_action(action)
        if self._raises and not episodes.batch.states["legal"][0, action]:
            episodes.batch.require_legal(episodes.batch.rows, np.array([action]))

        observation, mask = self._move(action)
        if self._needs_dressing:
            observation = self._present(observation, mask)
        reward, outcome, success = episodes.slots.item(0)[:3]
        if outcome == RUNNING:
            if self._running_info:
                return observation, reward, False, False, {"action_mask": mask} | self._running_info
            return observation, reward, False, False, {"action_mask": mask}
        self._over = True
        info = {"action_mask": mask, **self._final_info(outcome, success)}
        return observation, reward, outcome != TRUNCATED, outcome == TRUNCATED, info

    def _present(self, numbers: np.ndarray, mask: np.ndarray) -> Any:
        if self.render_mode == "human":
            self.render()
        return self._with_mask(self.episodes.encoder.finish(numbers), mask)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Set an attribute, as wrappers do. Of the arguments, only `opponents` can change.

        Args:
            name: The attribute.
            value: Its new value.
            force: Whether to create it if it does not exist.

        Returns:
            Whether it was set.

        Raises:
            AttributeError: For a name like that of any other argument or option.
        """
        if name not in ("opponents", "np_random", "metadata", "spec"):
            self._require_plain_attribute(name)
        return super().set_wrapper_attr(name, value, force=force)

    def action_masks(self) -> np.ndarray:
        """The legal actions, as bools of shape (actions,). sb3-contrib calls this."""
        self.episodes.require_started()
        return self.episodes.batch.masks(self.episodes.batch.rows)[0]

    def view(self) -> View:
        """The learner's position, as a plain bot or `Agent.act` takes it."""
        self.episodes.require_started()
        return self.episodes.batch.view(0, THE_LEARNER)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return int(self.episodes.slots["seat"][0])

    def render(self) -> Any:
        """Text under `ansi`, or uint8 of shape (height, width, 3) under `rgb_array`."""
        self.episodes.require_started()
        return self._render(self.episodes.batch, 0)
