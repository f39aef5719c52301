"""What the two batched environments with opponents share, and a proxy for one of their games."""

from dataclasses import replace
from typing import Any, NamedTuple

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
from zenv.envs.base import Info, LearnerEnv, metadata
from zenv.envs.resets import ResetOptions, Seed, reset_games
from zenv.support.checking import check_int


class Stepped(NamedTuple):
    """What a step of all games shows. Its rewards and endings are in `Episodes.slots`."""

    encoded: np.ndarray  # [games, size]
    masks: np.ndarray  # [games, actions]
    timed_out: np.ndarray | None  # [games]: whether it reached `max_episode_steps`, if that is set


class TimeLimit:
    """`max_episode_steps` for many games, as Gymnasium's `TimeLimit` does it for one."""

    def __init__(self, episodes: Episodes, steps: int) -> None:
        self.episodes = episodes
        self.steps = steps
        self._elapsed = np.zeros(len(episodes.batch), np.int64)

    def end_overdue_games(self) -> None:
        """Mark games at the limit as truncated, so that the coming step resets them.

        This is done just before that step, so that the last observation shows a running game, as it
        does under Gymnasium's wrapper.
        """
        self.episodes.batch.states["ending"][self._elapsed >= self.steps] = TRUNCATED

    def restart(self, rows: np.ndarray) -> None:
        """Count these games' steps from zero again."""
        self._elapsed[rows] = 0

    def step(self, actions: np.ndarray) -> Stepped:
        """Step all games, and count the step. Same-step autoreset resets those that time out."""
        episodes = self.episodes
        is_resetting = episodes.batch.states["ending"] != RUNNING
        encoded, masks = episodes.step(actions)
        self._elapsed = np.where(is_resetting, 0, self._elapsed + 1)
        timed_out = self._elapsed >= self.steps
        if episodes.autoreset == SAME_STEP:
            has_ended = episodes.slots["outcome"] != RUNNING
            self._elapsed[timed_out | has_ended] = 0
            cut_short = np.flatnonzero(timed_out & ~has_ended)
            if len(cut_short):
                self._reset_at_once(cut_short)
                encoded, masks = episodes.read()
        return Stepped(encoded, masks, timed_out)

    def _reset_at_once(self, rows: np.ndarray) -> None:
        """Reset running games as the kernel does ended ones, keeping last position and reward."""
        episodes = self.episodes
        episodes.finished.states[rows] = episodes.batch.states[rows]
        rewards = episodes.slots["reward"][rows]
        episodes.reset(rows)
        episodes.slots["reward"][rows] = rewards


class ManyGames(LearnerEnv):
    """Base of the Gymnasium and Stable-Baselines3 vector environments.

    Both libraries expect one environment object for each game. Here a game is a row of a batch, so
    `envs`, `get_attr` and `set_attr` reach a `_OneGame` proxy instead.
    """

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
        self._arguments = arguments
        self._spaces = self._new_spaces()
        self._proxies: dict[int, _OneGame] = {}  # those made so far, by row
        self._first_seed: int | None = None  # the proxy of row i seeds `np_random` with this + i
        self._limit: TimeLimit | None = None
        if max_episode_steps not in (None, -1):  # Gymnasium takes -1 for no limit
            steps = check_int("max_episode_steps", max_episode_steps, 1, 2**62)
            self._limit = TimeLimit(self.episodes, steps)

    @property
    def envs(self) -> list[Any]:
        """For each game, the attributes and methods of a single environment, except `step`."""
        return [self._proxy(row) for row in range(len(self.episodes.batch))]

    def _proxy(self, index: int) -> "_OneGame":
        """The proxy for one game, created on first use. A negative index counts from the end."""
        row = range(len(self.episodes.batch))[index]
        if row not in self._proxies:
            self._proxies[row] = _OneGame(self, row)
        return self._proxies[row]

    def _set_on_games(self, name: str, rows: list[int], values: list[Any]) -> None:
        """Set an attribute on some games' proxies. Only `opponents` affects play."""
        proxies = [self._proxy(row) for row in rows]
        if name != "opponents":
            self._require_settable(name, _OneGame)
            for proxy, value in zip(proxies, values, strict=True):
                vars(proxy)[name] = value
            return
        is_for_all_games = len(set(proxies)) == len(self.episodes.batch)
        if not is_for_all_games or any(value != values[0] for value in values):
            raise AttributeError("opponents can be set only for all games at once, and alike")
        self.opponents = values[0]

    def _reset(self, rows: np.ndarray, seed: Seed, options: ResetOptions) -> None:
        """Start new episodes in the games `rows`."""
        reset_games(self.episodes, rows, seed, options)
        if seed is not None:
            self._seed_generators(rows, seed)
        if self._limit:
            self._limit.restart(rows)

    def _seed_generators(self, rows: np.ndarray, seed: Any) -> None:
        """Seed each game's `np_random` as Gymnasium would. Only a user's code draws from it."""
        is_list = np.ndim(seed) > 0
        if not is_list and len(rows) == len(self.episodes.batch):
            self._first_seed = int(seed)  # proxies that do not exist yet will use this
            rows = np.array(list(self._proxies), int)
        for row in rows.tolist():
            own_seed = seed[row] if is_list else int(seed) + row
            if own_seed is not None:
                gymnasium.Env.reset(self._proxy(row), seed=int(own_seed))  # only seeds `np_random`

    def _check_actions(self, actions: ArrayLike) -> np.ndarray:
        if self._limit:  # first, because the action for a truncated game need not be legal
            self._limit.end_overdue_games()
        return super()._check_actions(actions)

    def _step(self, actions: np.ndarray) -> Stepped:
        """Play checked `actions [games]`."""
        if self._limit:
            return self._limit.step(actions)
        encoded, masks = self.episodes.step(actions)
        return Stepped(encoded, masks, None)


class _OneGame(gymnasium.Env):
    """A proxy that gives one row of a batch a single environment's interface, except `step`."""

    def __init__(self, parent: ManyGames, row: int) -> None:
        self._parent = parent
        self._row = row
        self._metadata = metadata()
        seed = None if parent._first_seed is None else parent._first_seed + row
        super().reset(seed=seed)  # only seeds `np_random`

    def __getattr__(self, name: str) -> Any:
        """Attributes that all games share, such as `options`, come from the vector environment."""
        if name.startswith("_") or name == "step":
            raise AttributeError(f"a game of a batch has no {name!r} of its own")
        return getattr(self._parent, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self._parent._set_on_games(name, [self._row], [value])

    step = property()  # an unreadable property, so that `__getattr__` refuses it
    metadata = property(lambda self: self._metadata)
    render_mode = property(lambda self: self._parent.render_mode)
    observation_space = property(lambda self: self._parent._spaces[0])
    action_space = property(lambda self: self._parent._spaces[1])

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        """The spec that would make this game alone, or None if the game is not registered."""
        parent = self._parent
        name = parent.episodes.setup.game.name
        if name not in catalogue.game_names():
            return None
        spec = gymnasium.spec(catalogue.env_id(name))
        steps = parent._limit.steps if parent._limit else None
        return replace(spec, kwargs=spec.kwargs | parent._arguments, max_episode_steps=steps)

    @property
    def seat(self) -> int:
        return int(self._parent.episodes.slots["seat"][self._row])

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Reset this game alone. It then plays as a single environment with this seed would."""
        parent = self._parent
        batch = parent._games()
        rows = np.array([self._row])
        seeds = None if seed is None else [seed] * len(batch)  # only this row's is used
        parent._reset(rows, seeds, options)
        encoded, masks = parent.episodes.encoder.read(batch.states, rows, THE_LEARNER)
        mask = masks[0]
        return parent._observation(encoded[0], mask), {"action_mask": mask, **parent._running_info}

    def action_masks(self) -> np.ndarray:
        return self._parent._games().masks(np.array([self._row]))[0]

    def view(self) -> View:
        return self._parent._games_like(self._row).view(self._row, self.seat)

    def render(self) -> str | np.ndarray | None:
        return self._parent._render(self._row)
