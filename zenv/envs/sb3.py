"""Many games as a Stable-Baselines3 `VecEnv`, stepped in one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.encodings import select
from zenv.engine.kernels import SAME_STEP
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.envs.conventions import Described, date_of
from zenv.envs.seating import checked_actions, require_started, set_table


class GameVecEnv(Described, VecEnv):
    """There are no environments inside: `get_attr` and `env_method` answer for the whole batch."""

    def __init__(
        self, game: Game | str, num_envs: int = 1, seed: int | None = None, **arguments: Any
    ) -> None:
        self.table, self.conventions = set_table(game, num_envs, SAME_STEP, **arguments)
        self.render_mode = self.conventions.render_mode
        spaces = self.conventions.observation_space(), self.conventions.action_space()
        super().__init__(len(self.table.batch), *spaces)
        self._next_seed: Any = None
        self.seed(seed)

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Takes effect at the next reset. One seed serves all slots, and no two share a game."""
        if isinstance(seed, Sequence):
            self._next_seed = [check_seed(each) for each in seed]
            return self._next_seed
        self._next_seed = check_seed(seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Any:
        table = self.table
        if self._next_seed is not None:
            table.seed(self._next_seed)
        dates = [date_of(options) for options in self._options]
        for date in set(dates):
            table.reset(np.flatnonzero([each == date for each in dates]), date)
        self._next_seed = None
        self._reset_options()
        numbers, masks = table.read()
        self.reset_infos = [{"action_mask": mask} for mask in masks]
        return self.conventions.with_mask(table.encoder.finish(numbers), masks)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = checked_actions(self.table, self.conventions, actions)

    def step_wait(self) -> VecEnvStepReturn:
        table, with_mask = self.table, self.conventions.with_mask
        numbers, masks = table.step(self._actions)
        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in masks]
        done = table.slots["outcome"] != RUNNING
        if len(rows := np.flatnonzero(done)):
            last_numbers, last_masks = table.read_finished(rows)
            last = with_mask(table.encoder.finish(last_numbers), last_masks)
            results = table.slots[["outcome", "success"]][rows].tolist()
            for i, (row, (ending, won)) in enumerate(zip(rows.tolist(), results, strict=True)):
                infos[row].update(self.conventions.final_info(ending, won))
                infos[row]["terminal_observation"] = select(last, i)
                infos[row]["TimeLimit.truncated"] = ending == TRUNCATED
        if self.render_mode == "human":
            self.env_method("render")
        rewards = table.slots["reward"].astype(np.float32)
        return with_mask(table.encoder.finish(numbers), masks), rewards, done, infos

    def action_masks(self) -> np.ndarray:
        """The legal actions as bools, a row for each game."""
        require_started(self.table)
        return self.table.batch.masks(self.table.batch.rows)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[rows])
        if method_name == "render":
            return [self.conventions.render(self.table.batch, row) for row in rows]
        raise AttributeError(f"the games have action_masks and render, but no {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise AttributeError("an attribute can be set only for all games at once")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray]:
        return [self.table.batch.picture(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        if (mode or self.render_mode) == "ansi":
            return "\n\n".join(map(self.table.batch.text, range(self.num_envs)))
        return super().render(mode)

    def close(self) -> None:
        pass
