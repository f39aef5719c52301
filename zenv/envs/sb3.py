"""Many games as a Stable-Baselines3 `VecEnv`, stepped in one call."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.encodings import select
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.kernels import SAME_STEP
from zenv.envs.base import Info, metadata
from zenv.envs.many import ManyGames
from zenv.envs.resets import Seed


class GameVecEnv(ManyGames, VecEnv):
    """What `sb3_env` returns: like `DummyVecEnv`, but one call steps all games."""

    def __init__(
        self, game: Game | str, num_envs: int = 1, seed: int | None = None, **arguments: Any
    ) -> None:
        ManyGames.__init__(self, game, num_envs, SAME_STEP, **arguments)
        observation_space, action_space = self._spaces
        VecEnv.__init__(self, len(self.episodes.batch), observation_space, action_space)
        self.metadata = metadata()
        self._next_seed: Seed = None
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seed the next reset, and return each game's seed.

        Give one seed for all games, which still differ; a list with one for each; or None to draw
        one from NumPy's global generator.
        """
        if isinstance(seed, Sequence | np.ndarray):
            self._next_seed = [check_seed(each) for each in seed]
            return list(self._next_seed)
        if seed is None:  # `set_random_seed` fixes this generator
            seed = int(np.random.randint(0, 2**32 - 1, dtype=np.uint32))
        self._next_seed = check_seed(seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Any:
        """Deal every game. Returns observations of shape `[num_envs, size]`, or a dict of them."""
        positions = [options.get("position") for options in self._options]
        rows_by_options = defaultdict(list)  # so that games with the same options are dealt at once
        for row, options in enumerate(self._options):
            rows_by_options[repr({**options, "position": None})].append(row)
        for rows in rows_by_options.values():
            options = {**self._options[rows[0]], "position": positions}
            self._reset(np.array(rows), self._next_seed, options)
        self._next_seed = None
        self._reset_options()
        encoded, masks = self.episodes.read()
        self.reset_infos = [{"action_mask": mask, **self._running_info} for mask in masks]
        return self._present(encoded, masks)

    def step_async(self, actions: np.ndarray) -> None:
        """Check `actions [num_envs]`, and keep them for `step_wait`."""
        self.actions = self._check_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Make your move in every game, and reset finished ones. Rewards are float32."""
        encoded, masks, timed_out = self._step(self.actions)
        slots = self.episodes.slots
        running = {"TimeLimit.truncated": False, **self._running_info}
        infos = [{**running, "action_mask": mask} for mask in masks]
        done = slots["outcome"] != RUNNING
        if timed_out is not None:
            done |= timed_out
        done_rows = np.flatnonzero(done)
        if len(done_rows):
            self._add_final_infos(infos, done_rows, masks[done_rows])
        return self._present(encoded, masks), slots["reward"].astype(np.float32), done, infos

    def _add_final_infos(self, infos: list[Info], rows: np.ndarray, new_masks: np.ndarray) -> None:
        """Describe the games `rows`, which have just ended and been reset, in their infos."""
        encoded, last_masks = self.episodes.read_finished(rows)
        observations = self._observation(encoded, last_masks)
        if isinstance(observations, dict):
            observations = [select(observations, i) for i in range(len(rows))]
        results = self.episodes.slots[["outcome", "success"]][rows].tolist()
        # Many games end alike, so each distinct result is described once.
        described = {(ending, won): self._ending_info(ending, won) for ending, won in set(results)}
        by_game = zip(rows.tolist(), results, observations, new_masks, strict=True)
        for row, result, observation, mask in by_game:
            infos[row].update(described[result], terminal_observation=observation)
            self.reset_infos[row] = {"action_mask": mask, **self._running_info}

    def _ending_info(self, ending: int, won: bool) -> Info:
        """The info keys of a game that is done. If it is still RUNNING, it has timed out."""
        if ending == RUNNING:
            return {"TimeLimit.truncated": True}
        return {"TimeLimit.truncated": ending == TRUNCATED, **self._final_info(ending, won)}

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """For some games, call any method of a single environment except `step`."""
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":  # sb3-contrib calls this at every step: skip the proxies
            return list(self.action_masks()[rows])
        if method_name == "set_wrapper_attr" and arguments[:1] == ("opponents",):
            self.set_attr("opponents", arguments[1], rows)
            return [True] * len(rows)
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, rows)]

    def has_attr(self, attr_name: str) -> bool:
        """Whether every game has an attribute."""
        first = self._proxy(0)
        # Only an attribute that was set on a proxy can differ from game to game.
        games = self.envs if attr_name in vars(first) else [first]
        return all(hasattr(game, attr_name) for game in games)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """For some games, read a single environment's attribute."""
        if attr_name == "render_mode" and indices is None:  # avoids a proxy for every game
            return [self.render_mode] * self.num_envs
        return [getattr(self._proxy(row), attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Set an attribute. Only `opponents` affects play, from each game's next deal."""
        rows = list(self._get_indices(indices))
        self._set_on_games(attr_name, rows, [value] * len(rows))

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """False for each game, since none has a wrapper of its own."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray]:
        """Each game's picture, as uint8 of shape `[height, width, 3]`."""
        return [self._render(row, "rgb_array") for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """All games' texts joined under `ansi`, or their pictures tiled under `rgb_array`."""
        if (mode or self.render_mode) == "ansi":
            return "\n\n".join(self._render(row, "ansi") for row in range(self.num_envs))
        return super().render(mode)

    def close(self) -> None:
        """Do nothing: there is nothing to release."""
