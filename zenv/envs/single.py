"""One game as a Gymnasium environment."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.kernels import NEXT_STEP
from zenv.engine.narration import play_and_narrate
from zenv.envs.base import Action, Info, LearnerEnv, Opponents, SingleGame, Stepper, metadata
from zenv.envs.resets import ResetOptions
from zenv.errors import ZenvError
from zenv.players.agent import Agent, ObservedAgent
from zenv.support.entry_points import entry_point

TEXT_MODES = ("ansi", "human")


class GameEnv(LearnerEnv, SingleGame, gymnasium.Env):
    """What `gymnasium.make` returns. You have one seat; the others move inside `reset` and `step`.

    It takes the arguments of `BaseEnv` and `LearnerEnv`, and the game's options.
    """

    metadata = metadata()

    log: Sequence[str] = ()
    """What happened in the last `step` or `reset`, the opponents' moves included, as sentences.

    It is kept under the render modes `ansi` and `human`, and the latter prints it.
    """

    @entry_point
    def __init__(self, game: Game | str, **arguments: Any) -> None:
        super().__init__(game, 1, NEXT_STEP, **arguments)
        self.metadata = metadata()
        self.observation_space, self.action_space = self._new_spaces()
        self._is_over = True

    @functools.cached_property
    def _move(self) -> Stepper:  # type: ignore[override]
        """The function that plays an action. Under the text render modes, it also keeps `log`."""
        step = self.episodes.single_stepper()

        def step_and_log(action: int) -> tuple[np.ndarray, np.ndarray]:
            self.log = ()
            self._log_move(
                self.episodes.games_like(0), self.episodes.batch.rows, np.array([action])
            )
            return step(action)

        return step_and_log if self.render_mode in TEXT_MODES else step

    def _load_opponents(self, opponents: Opponents) -> tuple[list[Agent], np.ndarray]:
        """As in `LearnerEnv`; under the text render modes, the agents also log their moves."""
        agents, weights = super()._load_opponents(opponents)
        if self.render_mode in TEXT_MODES:
            agents = [ObservedAgent(agent, [self._log_move]) for agent in agents]
        return agents, weights

    def _log_move(self, game: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Add a move that is about to be made to `log`, by making it in a copy of the game."""
        action = int(actions[0])
        is_legal = action >= 0 and game.masks(rows)[0, action]
        if is_legal:
            steps = play_and_narrate(game.take(rows), action, game.seat_names, self.seat)
            self.log = (*self.log, *(step.text for step in steps))

    def render(self) -> Any:
        """Text under `ansi`, or uint8 of shape `[height, width, 3]` under `rgb_array`."""
        if self.render_mode == "human" and self.log:
            print(*self.log, sep="\n", end="\n\n")
        return super().render()

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Deal a game, and play on to your first decision.

        Args:
            seed: Starts the sequence of games anew. With None, the next game of the sequence is
                dealt.
            options: `{"date": "2027-01-31"}` deals that day's game. `{"position": view}` starts
                from a `View`, with you in its actor's seat. An option of the game, as in
                `{"reserve": 5}`, holds for this episode.

        Returns:
            The observation, of shape `[size]` unless it is a dict; and an info, whose `action_mask`
            is int8 of shape `[actions]`.
        """
        self.log = ()
        encoded, mask = self._reset(seed, options)
        if seed is not None:
            super().reset(seed=int(seed))
        self._is_over = False
        return self._present(encoded, mask), {"action_mask": mask, **self._running_info}

    def step(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        """Play an action, by number or name, and play on to your next decision or the end.

        The info has `action_mask`, `is_success`, `illegal_action`, and `ending`, which is `running`
        until the game's last step.
        """
        episodes = self.episodes
        if self._is_over or not episodes.started:
            self.episodes.require_started()
            raise ZenvError("the game is over: call reset()")
        observation, mask = self._move(self._check_action(action))
        if self._needs_postprocessing:
            observation = self._present(observation, mask)
        reward, ending, won = episodes.slots.item(0)[:3]  # quicker than reading them by name
        if ending == RUNNING:
            return observation, reward, False, False, {"action_mask": mask, **self._running_info}
        self._is_over = True
        info = {"action_mask": mask, **self._final_info(ending, won)}
        truncated = ending == TRUNCATED
        return observation, reward, not truncated, truncated, info

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Set an attribute. Any argument or option but `opponents` raises `AttributeError`."""
        if name not in ("opponents", "np_random", "metadata", "spec"):
            self._require_settable(name)
        return super().set_wrapper_attr(name, value, force=force)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return int(self.episodes.slots["seat"][0])
