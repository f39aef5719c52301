"""Many games as a Gymnasium vector environment, stepped in one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from zenv.checking import spelling
from zenv.engine import Game
from zenv.engine.encodings import select
from zenv.engine.kernels import NEXT_STEP, SAME_STEP, THE_LEARNER
from zenv.engine.state import FORFEIT, RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs.conventions import METADATA, Described, date_of
from zenv.envs.seating import checked_actions, require_started, set_table
from zenv.errors import ZenvError, unknown


class GameVectorEnv(Described, VectorEnv):
    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.autoreset_mode = _mode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        autoreset = SAME_STEP if self.autoreset_mode is AutoresetMode.SAME_STEP else NEXT_STEP
        self.table, self.conventions = set_table(game, num_envs, autoreset, **arguments)
        self.num_envs = len(self.table.batch)
        self.render_mode = self.conventions.render_mode
        self.single_action_space = self.conventions.action_space()
        self.single_observation_space = self.conventions.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._ending_names = np.array(self.table.setup.endings, object)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """A list of seeds makes each game play as a single environment with that seed would."""
        rows = self.table.batch.rows
        if options and "reset_mask" in options:
            chosen = np.asarray(options["reset_mask"])
            if chosen.shape != rows.shape or chosen.dtype != bool:
                raise ZenvError(f"reset_mask must be {self.num_envs} bools")
            if not chosen.all():
                require_started(self.table)
            rows = rows[chosen]
        if seed is not None:
            self.table.seed(seed, rows)
            if isinstance(seed, int):
                super().reset(seed=seed)
        self.table.reset(rows, date_of(options))
        return self._present(*self.table.read())

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        table = self.table
        actions = checked_actions(table, self.conventions, actions)
        if self.autoreset_mode is AutoresetMode.DISABLED:
            for row in np.flatnonzero(table.slots["outcome"] != RUNNING)[:1]:
                raise ZenvError(f"game {row} is over: reset it with options={{'reset_mask': ...}}")

        observations, infos = self._present(*table.step(actions))
        outcomes = table.slots["outcome"].copy()
        done, truncated = outcomes != RUNNING, outcomes == TRUNCATED
        if len(rows := np.flatnonzero(done)):
            final = self._final_infos(rows, outcomes, done)
            if table.autoreset == SAME_STEP:
                final = self._set_aside(rows, done, final)
            infos.update(final)
        return observations, table.slots["reward"].copy(), done ^ truncated, truncated, infos

    def _present(self, numbers: np.ndarray, masks: np.ndarray) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations = self.conventions.with_mask(self.table.encoder.finish(numbers), masks)
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def _final_infos(self, rows: np.ndarray, outcomes: np.ndarray, done: np.ndarray) -> dict:
        endings, won = np.empty(self.num_envs, object), np.zeros(self.num_envs, bool)
        endings[rows] = self._ending_names[outcomes[rows]]
        won[rows] = self.table.slots["success"][rows]
        illegal = outcomes == FORFEIT
        if np.count_nonzero(illegal):
            self.conventions.warn_of_illegal_action()
        values = {"is_success": won, "ending": endings, "illegal_action": illegal}
        return {**values, **{f"_{key}": done.copy() for key in values}}

    def _set_aside(self, rows: np.ndarray, done: np.ndarray, final: dict) -> dict[str, Any]:
        """Under same-step autoreset, the finished games' last observations and infos."""
        numbers, masks = self.table.read_finished(rows)
        last = self.conventions.with_mask(self.table.encoder.finish(numbers), masks)
        observations = np.empty(self.num_envs, object)
        for i, row in enumerate(rows.tolist()):
            observations[row] = select(last, i)
        final["action_mask"] = np.zeros((self.num_envs, masks.shape[1]), np.int8)
        final["action_mask"][rows], final["_action_mask"] = masks, done.copy()
        return {
            "final_obs": observations,
            "_final_obs": done.copy(),
            "final_info": final,
            "_final_info": done.copy(),
        }

    def action_masks(self) -> np.ndarray:
        """The legal actions as bools, a row for each game."""
        require_started(self.table)
        return self.table.batch.masks(self.table.batch.rows)

    def views(self) -> list[View]:
        """The learner's position in each game, as a plain bot takes it."""
        require_started(self.table)
        return self.table.batch.views(self.table.batch.rows, THE_LEARNER)

    def render(self) -> Any:
        require_started(self.table)
        frames = tuple(
            self.conventions.render(self.table.batch, row) for row in range(self.num_envs)
        )
        return frames if self.render_mode in ("ansi", "rgb_array") else None


def _mode(mode: AutoresetMode | str) -> AutoresetMode:
    for known in AutoresetMode:
        if mode is known or spelling(str(mode)) in (spelling(known.name), known.value.lower()):
            return known
    raise unknown("autoreset_mode", mode, (spelling(known.name) for known in AutoresetMode))
