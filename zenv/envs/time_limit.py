"""`max_episode_steps` for many games, as Gymnasium's `TimeLimit` does it for one."""

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.engine.kernels import SAME_STEP
from zenv.engine.state import RUNNING, TRUNCATED


class TimeLimit:
    """Counts each game's steps, and truncates a game once it has taken `steps` of them."""

    def __init__(self, episodes: Episodes, steps: int) -> None:
        self.episodes, self.steps = episodes, steps
        self._elapsed = np.zeros(len(episodes.batch), np.int64)

    def restart(self, rows: np.ndarray) -> None:
        """Set the step count of newly reset games to zero."""
        self._elapsed[rows] = 0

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
