"""One game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from zenv.engine import Game
from zenv.engine.kernels import THE_LEARNER
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs.conventions import METADATA, Described, date_of
from zenv.envs.seating import require_started, set_table
from zenv.errors import ZenvError


class GameEnv(Described, gymnasium.Env):
    """The learner has one seat, and the other seats move inside `reset` and `step`."""

    metadata = METADATA

    def __init__(self, game: Game | str, **arguments: Any) -> None:
        self.table, self.conventions = set_table(game, 1, False, **arguments)
        self.table.threads = 1
        self.action_space = self.conventions.action_space()
        self.observation_space = self.conventions.observation_space()
        self.render_mode = self.conventions.render_mode
        # Made once: building an array would take longer than the move.
        self._orders = [np.array([action], np.int64) for action in range(len(self.action_names))]
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.table.seed(seed)
            super().reset(seed=int(seed))
        self.table.reset(self.table.batch.rows, date_of(options))
        self._over = False
        return self._present(*self.table.read())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        table = self.table
        if self._over or not table.started:
            require_started(table)
            raise ZenvError("the game is over: call reset()")
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < len(self._orders):
            action = table.setup.check_action(action)
        if self.conventions.raises:
            table.batch.require_legal(table.batch.rows, self._orders[action])

        numbers, masks = table.step(self._orders[action])
        observation, info = self._present(numbers, masks)
        reward, outcome, success = table.slots.item(0)[:3]
        if outcome == RUNNING:
            return observation, reward, False, False, info
        self._over = True
        info.update(self.conventions.final_info(outcome, success))
        return observation, reward, outcome != TRUNCATED, outcome == TRUNCATED, info

    def _present(self, numbers: np.ndarray, masks: np.ndarray) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        mask = masks[0]
        observation = self.conventions.with_mask(self.table.encoder.finish(numbers[0]), mask)
        return observation, {"action_mask": mask}

    def action_masks(self) -> np.ndarray:
        """The legal actions as bools, as sb3-contrib asks for them."""
        require_started(self.table)
        return self.table.batch.masks(self.table.batch.rows)[0]

    def view(self) -> View:
        """The learner's position, as a plain bot or `Agent.act` takes it."""
        require_started(self.table)
        return self.table.batch.view(0, THE_LEARNER)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return int(self.table.slots["seat"][0])

    def render(self) -> Any:
        require_started(self.table)
        return self.conventions.render(self.table.batch, 0)
