"""Many games as one vector environment, with every seat played from outside."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine.encodings import among_zeros
from zenv.engine.endings import DRAWN, FIRST_GAME_ENDING, FORFEIT, RUNNING, TRUNCATED
from zenv.engine.kernels import SAME_STEP
from zenv.engine.self_play import Results, SelfPlayEpisodes
from zenv.envs.base import BaseEnv, Info, metadata
from zenv.envs.resets import ResetOptions, Seed, reset_games
from zenv.envs.vector import BaseVectorEnv
from zenv.errors import ZenvError
from zenv.support.threads import thread_count


class SelfPlayEnv(BaseVectorEnv):
    """What `self_play_env` returns. A step is one move in each game, by whichever seat is to act.

    Args:
        autoreset_mode: `same-step`, `next-step` or `disabled`.
        threads: The most threads to step the games on. By default, every core.
        info: As for `BaseEnv`, but `numeric` by default.
        arguments: The other arguments of `BaseEnv`, and the game's options.
    """

    metadata = metadata(autoreset_mode=AutoresetMode.SAME_STEP)
    _KEYWORDS = ("num_envs", "autoreset_mode", "threads", *BaseEnv._KEYWORDS)
    _episodes: SelfPlayEpisodes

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
        autoreset = self._set_autoreset_mode(autoreset_mode)
        self._episodes = SelfPlayEpisodes(
            self._setup,
            self._check_count(num_envs, autoreset),
            shaped=self._shaped,
            autoreset=autoreset,
            encoding=self._encoding,
            threads=thread_count(threads),
            vary=self._vary,
        )
        self._set_spaces(self._new_spaces())
        self.single_state_space = self._episodes.joint_space()

    @property
    def players(self) -> int:
        """The number of seats in each game."""
        return self._setup.players

    def reset(self, *, seed: Seed = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Like `GameVectorEnv.reset`, but the observations are those of each game's actor.

        With a list of seeds, each game plays as a PettingZoo environment with its seed would.
        """
        episodes = self._episodes
        reset_games(episodes, self._rows_to_reset(options), seed, options)
        if isinstance(seed, int | np.integer):
            VectorEnv.reset(self, seed=int(seed))  # only seeds `np_random`
        encoded, masks = episodes.read()
        results = episodes.blank_results(self.num_envs)
        results.actors[:] = episodes.batch.states["actor"]
        return self._present(encoded, masks), self._infos(masks, results)

    def step(self, actions: ArrayLike) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Make the actor's move in every game, from `actions [num_envs]`.

        Returns:
            The next actors' observations; rewards of shape `[num_envs, players]`; terminated and
            truncated, of shape `[num_envs]`; and infos. Their `actor` and `action_mask` belong to
            the observations. `ending`, `illegal_action` and `is_success`, which has the shape of
            the rewards, are about the game in which the move was made.
        """
        encoded, masks, results = self._episodes.step(self._check_actions(actions))
        observations = self._present(encoded, masks)
        infos = self._infos(masks, results)
        if np.count_nonzero(infos["illegal_action"]):
            self._warn_of_illegal_action()
        ended_by_rules = (results.endings >= FIRST_GAME_ENDING) | (results.endings == DRAWN)
        terminated = ended_by_rules | infos["illegal_action"]
        truncated = results.endings == TRUNCATED
        return observations, results.rewards, terminated, truncated, infos

    def _infos(self, masks: np.ndarray, results: Results) -> Info:
        """The infos of a step or a reset. Every game has every key."""
        endings = results.endings
        infos = {
            "action_mask": masks,
            "actor": results.actors,
            "is_success": results.won,
            "ending": endings if self._is_numeric else np.array(self.ending_names, object)[endings],
            "illegal_action": endings == FORFEIT,
        }
        # Gymnasium's wrappers expect a mask `_key` of the games that have each key.
        every_game = np.ones((len(infos), self.num_envs), bool)
        return infos | {f"_{key}": mask for key, mask in zip(infos, every_game, strict=True)}

    def observations(self, seat: int | None = None, *, final: bool = False) -> Any:
        """What one seat may know in each game, whether or not it is to act.

        Args:
            seat: Whose observations; by default, each game's actor's.
            final: Under same-step autoreset, observe the last position of the game that each slot
                finished most recently. A slot that has finished none gets zeros.

        Returns:
            An array of shape `[num_envs, size]`, or a dict of such, without masks.
        """
        batch = self._games()
        observer = self._setup.check_observer(seat)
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
        self._episodes.require_started()
        return self._episodes.joint_observations()
