"""What the two batched environments with opponents share, and a proxy for one of their games."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike

from zenv import catalogue
from zenv.engine import Game
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.episodes import Episodes
from zenv.engine.kernels import SAME_STEP, THE_LEARNER
from zenv.engine.view import View
from zenv.envs.base import Info, LearnerEnv, ResetOptions, Seed, metadata, reset_games
from zenv.support.checking import check_int


class TimeLimit:
    """`max_episode_steps` for many games, as Gymnasium's `TimeLimit` does it for one."""

    def __init__(self, episodes: Episodes, steps: int) -> None:
        self.episodes, self.steps = episodes, steps
        self._elapsed = np.zeros(len(episodes.batch), np.int64)

    def end_overdue_games(self) -> None:
        """Mark games at the limit as truncated, so that the coming step resets them.

        This is done just before that step, so that the last observation shows a running game, as it
        does under Gymnasium's wrapper.
        """
        self.episodes.batch.states["ending"][self._elapsed >= self.steps] = TRUNCATED

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Step all games.

        Returns the encoded observations `[games, size]`, the masks `[games, actions]`, and bools
        `[games]` that say which games reached the limit in this step.
        """
        episodes = self.episodes
        is_resetting = episodes.batch.states["ending"] != RUNNING
        observed = episodes.step(actions)
        self._elapsed = np.where(is_resetting, 0, self._elapsed + 1)
        reached = self._elapsed >= self.steps
        if episodes.autoreset == SAME_STEP:
            over = episodes.slots["outcome"] != RUNNING
            self._elapsed[reached | over] = 0
            # The kernel has reset the games that ended. Do the same for those that we truncate.
            if len(rows := np.flatnonzero(reached & ~over)):
                episodes.finished.states[rows] = episodes.batch.states[rows]
                rewards = episodes.slots["reward"][rows]
                episodes.reset(rows)
                episodes.slots["reward"][rows] = rewards
                observed = episodes.read()
        return *observed, reached


class ManyGames(LearnerEnv):
    """Base of the Gymnasium and Stable-Baselines3 vector environments.

    Both libraries expect one environment object for each game. Here a game is a row of a batch, so
    `envs`, `get_attr` and `set_attr` reach a `_OneGame` proxy instead.
    """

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
        self._init_attributes(arguments)
        if max_episode_steps not in (None, -1):
            steps = check_int("max_episode_steps", max_episode_steps, 1, 2**62)
            self._limit = TimeLimit(self.episodes, steps)

    def _init_attributes(self, arguments: dict[str, Any]) -> None:
        self._arguments, self._spaces = arguments, self._new_spaces()
        self._limit = None
        self._stand_ins: dict[int, _OneGame] = {}  # the proxies made so far, by row
        self._first_seed: int | None = None  # the proxy of row i seeds `np_random` with this + i

    @property
    def envs(self) -> list[Any]:
        """For each game, the attributes and methods of a single environment, except `step`."""
        return [self._game(row) for row in range(len(self.episodes.batch))]

    def _game(self, index: int) -> "_OneGame":
        """The proxy for one game, created on first use. A negative index counts from the end."""
        row = range(len(self.episodes.batch))[index]
        if row not in self._stand_ins:
            self._stand_ins[row] = _OneGame(self, row)
        return self._stand_ins[row]

    def _set_on_games(self, name: str, rows: list[int], values: list[Any]) -> None:
        """Set an attribute on some games' proxies. Only `opponents` affects play."""
        games = [self._game(row) for row in rows]
        if name != "opponents":
            self._require_settable(name, _OneGame)
            for game, value in zip(games, values, strict=True):
                vars(game)[name] = value
        elif len(set(games)) < len(self.episodes.batch) or any(v != values[0] for v in values):
            raise AttributeError("opponents can be set only for all games at once, and alike")
        else:
            self.opponents = values[0]

    def _reset(self, rows: np.ndarray, seed: Seed, options: ResetOptions) -> None:
        """Start new episodes in the games `rows`."""
        reset_games(self.episodes, rows, seed, options)
        if seed is not None:
            self._seed_generators(rows, seed)
        if self._limit:
            self._limit._elapsed[rows] = 0

    def _seed_generators(self, rows: np.ndarray, seed: Any) -> None:
        """Seed each game's `np_random` as Gymnasium would. Only a user's code draws from it."""
        is_list = np.ndim(seed) > 0
        if not is_list and len(rows) == len(self.episodes.batch):
            self._first_seed = int(seed)  # proxies that do not exist yet will use this
            rows = np.array(list(self._stand_ins), int)
        for row in rows.tolist():
            if (own := seed[row] if is_list else int(seed) + row) is not None:
                gymnasium.Env.reset(self._game(row), seed=int(own))  # only seeds `np_random`

    def _check_actions(self, actions: ArrayLike) -> np.ndarray:
        if self._limit:  # first, because the action for a truncated game need not be legal
            self._limit.end_overdue_games()
        return super()._check_actions(actions)

    def _step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play checked actions. Returns encoded observations, masks, and which games timed out."""
        if self._limit:
            return self._limit.step(actions)
        return *self.episodes.step(actions), np.zeros(len(actions), bool)


class _OneGame(gymnasium.Env):
    """A proxy that gives one row of a batch a single environment's interface, except `step`."""

    def __init__(self, games: ManyGames, row: int) -> None:
        self._games, self._row, self._metadata = games, row, metadata()
        super().reset(seed=None if games._first_seed is None else games._first_seed + row)

    def __getattr__(self, name: str) -> Any:
        """Attributes that all games share, such as `options`, come from the vector environment."""
        if name.startswith("_") or name == "step":
            raise AttributeError(f"a game of a batch has no {name!r} of its own")
        return getattr(self._games, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self._games._set_on_games(name, [self._row], [value])

    step = property()  # an unreadable property, so that `__getattr__` refuses it
    metadata = property(lambda self: self._metadata)
    render_mode = property(lambda self: self._games.render_mode)
    observation_space = property(lambda self: self._games._spaces[0])
    action_space = property(lambda self: self._games._spaces[1])

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        games, name = self._games, self._games.episodes.setup.game.name
        if name not in catalogue.game_names():
            return None
        spec = gymnasium.spec(catalogue.env_id(name))
        steps = games._limit.steps if games._limit else None
        return replace(spec, kwargs=spec.kwargs | games._arguments, max_episode_steps=steps)

    @property
    def seat(self) -> int:
        return int(self._games.episodes.slots["seat"][self._row])

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        games, batch, rows = self._games, self._games._games(), np.array([self._row])
        games._reset(rows, None if seed is None else [seed] * len(batch), options)
        (encoded,), (mask,) = games.episodes.encoder.read(batch.states, rows, THE_LEARNER)
        return games._observation(encoded, mask), {"action_mask": mask, **games._running_info}

    def action_masks(self) -> np.ndarray:
        return self._games._games().masks(np.array([self._row]))[0]

    def view(self) -> View:
        return self._games._games().view(self._row, self.seat)

    def render(self) -> str | np.ndarray | None:
        return self._games._render(self._row)
