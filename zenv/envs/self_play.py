"""Many games as one vector environment, with every seat played from outside."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.encodings import among_zeros
from zenv.engine.kernels import SAME_STEP
from zenv.engine.self_play import Results, SelfPlayEpisodes
from zenv.engine.state import FIRST_GAME_ENDING, FORFEIT, RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs import resets
from zenv.envs.base import BaseEnv, metadata
from zenv.errors import ZenvError
from zenv.support.threads import thread_count


class SelfPlayEnv(BaseEnv, VectorEnv):
    """What `self_play_env` returns. A step is one move in each game, by whichever seat is to act.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games.
        autoreset_mode: `same-step`, `next-step` or `disabled`.
        threads: The most threads to step the games on. By default, every core.
        info: As for `BaseEnv`, but the keys are the same at every step in either case.
        arguments: The other arguments of `BaseEnv`, and the game's options.
    """

    metadata = metadata(autoreset_mode=AutoresetMode.SAME_STEP)
    _KEYWORDS = ("num_envs", "autoreset_mode", "threads", *BaseEnv._KEYWORDS)

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = "same-step",
        threads: int | None = None,
        info: str = "numeric",
        **arguments: Any,
    ) -> None:
        super().__init__(game, info=info, **arguments)
        self.autoreset_mode, autoreset = resets.check_autoreset_mode(autoreset_mode)
        self.metadata = metadata(autoreset_mode=self.autoreset_mode)
        self.num_envs = self._check_count(num_envs, autoreset)
        self._episodes = SelfPlayEpisodes(
            self._setup,
            self.num_envs,
            shaped=self._shaped,
            autoreset=autoreset,
            encoding=self._encoding,
            threads=thread_count(threads),
        )
        self.single_observation_space, self.single_action_space = self._new_spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = self._episodes.joint_space()

    @property
    def players(self) -> int:
        """The number of seats in each game."""
        return self._setup.players

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Deal every game, or those in `options["reset_mask"]`.

        Args:
            seed: One seed for all games; or a list, with which each game plays as a PettingZoo
                environment with that seed would.
            options: `reset_mask`, `date` and `position`, as for `GameVectorEnv`.

        Returns:
            The actors' observations, of shape (num_envs, size) or a dict of such; and infos.
        """
        episodes = self._episodes
        rows = resets.rows_to_reset(options, episodes)
        starts = resets.starts_of(options, episodes, rows)
        if seed is not None:
            episodes.seed(seed, rows)
        for start in starts:
            episodes.reset(*start)
        results = episodes.blank_results(self.num_envs)
        results.actors[:] = episodes.batch.states["actor"]
        return self._present(*episodes.read(), results)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Make the actor's move in every game.

        Args:
            actions: Of shape (num_envs,).

        Returns:
            The next actors' observations; rewards of shape (num_envs, players), by seat; terminated
            and truncated, of shape (num_envs,); and infos. Their `actor` and `action_mask` belong
            to the observations. `ending`, `illegal_action` and `is_success`, which is by game and
            seat, are about the game in which the move was made.
        """
        batch = self._games()
        actions = self._setup.check_actions(actions, self.num_envs)
        if self.autoreset_mode is AutoresetMode.DISABLED:
            resets.require_all_running(batch)
        if self._raises:
            batch.require_legal(batch.rows, actions)
        numbers, masks, results = self._episodes.step(actions)
        observations, infos = self._present(numbers, masks, results)
        if np.count_nonzero(infos["illegal_action"]):
            self._warn_of_illegal_action()
        terminated = (results.endings >= FIRST_GAME_ENDING) | infos["illegal_action"]
        return observations, results.rewards, terminated, results.endings == TRUNCATED, infos

    def _present(
        self, numbers: np.ndarray, masks: np.ndarray, results: Results
    ) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        endings = results.endings
        infos = {
            "action_mask": masks,
            "actor": results.actors,
            "is_success": results.won,
            "ending": endings if self._numeric else np.array(self.ending_names, object)[endings],
            "illegal_action": endings == FORFEIT,
        }
        return self._with_mask(self._episodes.encoder.finish(numbers), masks), infos

    def _games(self) -> Batch:
        self._episodes.require_started()
        return self._episodes.batch

    def action_masks(self) -> np.ndarray:
        """The actors' legal actions, as bools of shape (num_envs, actions)."""
        batch = self._games()
        return batch.masks(batch.rows)

    def observations(self, seat: int | None = None, *, final: bool = False) -> Any:
        """What one seat may know in each game, whether or not it is to act.

        Args:
            seat: Whose observations; by default, each game's actor's.
            final: Under same-step autoreset, observe the last position of the game that each slot
                finished most recently. A slot that has finished none gets zeros.

        Returns:
            An array of shape (num_envs, size), or a dict of such, without masks.
        """
        batch, observer = self._games(), self._setup.check_observer(seat)
        if not final:
            return batch.observe(batch.rows, self._encoding, observer)[0]
        if self._episodes.autoreset != SAME_STEP:
            raise ZenvError("final: without same-step autoreset, step returns the last position")
        finished = self._episodes.finished
        is_over = finished.states["ending"] != RUNNING
        last, _ = finished.observe(np.flatnonzero(is_over), self._encoding, observer)
        return among_zeros(last, is_over)

    def state(self) -> np.ndarray:
        """For a central critic: a row for each game, as `GameAECEnv.state` gives it."""
        self._games()
        return self._episodes.joint_observations()

    def views(self) -> list[View]:
        """The actor's position in each game, as a plain bot or `Agent.act` takes it."""
        batch = self._games()
        return batch.views(batch.rows)

    def render(self) -> Any:
        """A tuple with each game's text or picture."""
        return tuple(self._render(self._games(), row) for row in range(self.num_envs))
