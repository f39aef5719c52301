"""What the two vector environments share, including a stand-in for each game's environment."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from zenv import catalogue
from zenv.engine import Game
from zenv.engine.episodes import Episodes
from zenv.engine.kernels import RANDOM_SEAT, THE_LEARNER
from zenv.engine.view import View
from zenv.envs.base import LearnerEnv, metadata
from zenv.envs.resets import ResetOptions, starts_of
from zenv.envs.time_limit import TimeLimit
from zenv.support.checking import check_int


class ManyGames(LearnerEnv):
    """Gymnasium and Stable-Baselines3 keep an environment for each game; here they are rows."""

    _limit: TimeLimit | None

    def __init__(
        self,
        game: Game | str,
        count: int,
        autoreset: int,
        /,
        *,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # as in `gymnasium.make`; there is no checker
        **arguments: Any,
    ) -> None:
        super().__init__(game, count, autoreset, **arguments)
        self._prepare(arguments)
        if max_episode_steps not in (None, -1):
            steps = check_int("max_episode_steps", max_episode_steps, 1, 2**62)
            self._limit = TimeLimit(self.episodes, steps)

    def _prepare(self, arguments: dict[str, Any]) -> None:
        self._arguments, self._spaces = arguments, self._new_spaces()
        self._limit = None
        self._stand_ins: dict[int, _OneGame] = {}
        self._first_seed: int | None = None

    def _upgrade_released_pickle(self) -> None:
        super()._upgrade_released_pickle()
        seat = self.episodes.seat
        arguments = {
            "options": self.options,
            "encoding": self._encoding,
            "mask_in_obs": self._keys or False,
            "reward": "shaped" if self._shaped else "win",
            "illegal": "raise" if self._raises else "lose",
            "render_mode": self.render_mode,
            "opponents": self._opponents,
            "seat": "random" if seat == RANDOM_SEAT else seat,
        }
        self._prepare(arguments)

    @property
    def envs(self) -> list[Any]:
        """For each game, the attributes and methods of a single environment, except `step`."""
        return [self._game(row) for row in range(len(self.episodes.batch))]

    def action_masks(self) -> np.ndarray:
        """The legal actions, as bools of shape (num_envs, actions)."""
        self.episodes.require_started()
        return self.episodes.batch.masks(self.episodes.batch.rows)

    def _game(self, index: int) -> "_OneGame":
        row = range(len(self.episodes.batch))[index]
        if row not in self._stand_ins:
            self._stand_ins[row] = _OneGame(self, row)
        return self._stand_ins[row]

    def _set(self, name: str, rows: list[int], values: list[Any]) -> None:
        games = [self._game(row) for row in rows]
        if name != "opponents":
            self._require_plain_attribute(name, _OneGame)
            for game, value in zip(games, values, strict=True):
                vars(game)[name] = value
        elif len(set(games)) < len(self.episodes.batch) or any(v != values[0] for v in values):
            raise AttributeError("opponents can be set only for all games at once, and alike")
        else:
            self.opponents = values[0]

    def _deal(self, rows: np.ndarray, seed: Any, options: ResetOptions) -> None:
        """`seed` is None, a number, or a list with an entry for every game."""
        starts = starts_of(options, self.episodes, rows)
        if seed is not None:
            self.episodes.seed(seed, rows)
            self._seed_generators(rows, seed)
        for start in starts:
            self.episodes.reset(*start)
        if self._limit:
            self._limit.restart(rows)

    def _seed_generators(self, rows: np.ndarray, seed: Any) -> None:
        """No game draws from its `np_random`, but a user's code may."""
        is_list = np.ndim(seed) > 0
        if not is_list and len(rows) == len(self.episodes.batch):
            self._first_seed = int(seed)  # stand-ins seed themselves from this, if ever made
            rows = np.array(list(self._stand_ins), int)
        for row in rows.tolist():
            if (own := seed[row] if is_list else int(seed) + row) is not None:
                self._game(row).reseed(int(own))

    def _check(self, actions: Any) -> np.ndarray:
        """A step's actions. One bad action refuses them all, before any game moves."""
        if self._limit:
            self._limit.end_overdue_games()
        self.episodes.require_started()
        batch = self.episodes.batch
        checked = self._setup.check_actions(actions, len(batch))
        if self._raises:
            batch.require_legal(batch.rows, checked)
        return checked


class _OneGame:
    """What `get_attr`, `set_attr`, `call` and `env_method` reach for one row."""

    def __init__(self, games: ManyGames, row: int) -> None:
        self._games, self._row = games, row
        self.reseed(None if games._first_seed is None else games._first_seed + row)
        self._metadata = metadata()

    def __getattr__(self, name: str) -> Any:
        """Attributes that all games share, such as `options`, come from the vector environment."""
        if name.startswith("_") or name == "step":
            raise AttributeError(f"a game of a batch has no {name!r} of its own")
        return getattr(self._games, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self.set_wrapper_attr(name, value)

    def reseed(self, seed: int | None) -> None:
        self._seed = seed
        self._generator: np.random.Generator | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        return self._metadata

    @property
    def observation_space(self) -> gymnasium.Space:
        return self._games._spaces[0]

    @property
    def action_space(self) -> gymnasium.Space:
        return self._games._spaces[1]

    @property
    def np_random(self) -> np.random.Generator:
        if self._generator is None:
            self._generator, self._seed = seeding.np_random(self._seed)
        return self._generator

    @property
    def np_random_seed(self) -> int | None:
        if self._seed is None:
            self._generator, self._seed = seeding.np_random()
        return self._seed

    @property
    def spec(self) -> EnvSpec | None:
        games, name = self._games, self._games.episodes.setup.game.name
        if name not in catalogue.game_names():
            return None
        spec = gymnasium.spec(catalogue.env_id(name))
        steps = games._limit.steps if games._limit else None
        return replace(spec, kwargs=spec.kwargs | games._arguments, max_episode_steps=steps)

    @property
    def unwrapped(self) -> "_OneGame":
        return self

    @property
    def seat(self) -> int:
        return int(self._games.episodes.slots["seat"][self._row])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        games, episodes = self._games, self._started()
        rows = np.array([self._row])
        seeds = None if seed is None else [seed] * len(episodes.batch)
        games._deal(rows, seeds, options)
        (numbers,), (mask,) = episodes.encoder.read(episodes.batch.states, rows, THE_LEARNER)
        observation = games._with_mask(episodes.encoder.finish(numbers), mask)
        return observation, {"action_mask": mask, **games._running_info}

    def action_masks(self) -> np.ndarray:
        return self._started().batch.masks(np.array([self._row]))[0]

    def view(self) -> View:
        return self._started().batch.view(self._row, THE_LEARNER)

    def render(self) -> Any:
        return self._games._render(self._started().batch, self._row)

    def close(self) -> None:
        pass

    def has_wrapper_attr(self, name: str) -> bool:
        return hasattr(self, name)

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        if force or hasattr(self, name):
            self._games._set(name, [self._row], [value])
        return force or hasattr(self, name)

    def _started(self) -> Episodes:
        self._games.episodes.require_started()
        return self._games.episodes
