"""`max_episode_steps` for many games, as Gymnasium's `TimeLimit` does it for one."""

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.engine.kernels import SAME_STEP
from zenv.engine.state import RUNNING, TRUNCATED


class TimeLimit:
    def __init__(self, episodes: Episodes, steps: int) -> None:
        self.episodes, self.steps = episodes, steps
        self._elapsed = np.zeros(len(episodes.batch), np.int64)

    def restart(self, rows: np.ndarray) -> None:
        self._elapsed[rows] = 0

    def overdue(self) -> np.ndarray:
        return self._elapsed >= self.steps

    def end_overdue_games(self) -> None:
        """Call just before a step, which then deals them anew. Until then they look unfinished."""
        self.episodes.batch.states["ending"][self.overdue()] = TRUNCATED

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`Table.step`, and for each game whether this step reached the limit."""
        episodes = self.episodes
        only_dealing = episodes.batch.states["ending"] != RUNNING
        seen = episodes.step(actions)
        self._elapsed = np.where(only_dealing, 0, self._elapsed + 1)
        reached = self.overdue()
        if episodes.autoreset == SAME_STEP:
            over = episodes.slots["outcome"] != RUNNING
            self._elapsed[reached | over] = 0
            if len(rows := np.flatnonzero(reached & ~over)):
                episodes.finished.states[rows] = episodes.batch.states[rows]
                rewards = episodes.slots["reward"][rows]
                episodes.reset(rows)
                episodes.slots["reward"][rows] = rewards
                seen = episodes.read()
        return *seen, reached
