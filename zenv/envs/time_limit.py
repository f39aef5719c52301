"""`max_episode_steps` for a table of games, as Gymnasium's `TimeLimit` does it for one."""

import numpy as np

from zenv.engine.kernels import SAME_STEP
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.engine.table import Table


class TimeLimit:
    def __init__(self, table: Table, steps: int) -> None:
        self.table, self.steps = table, steps
        self._elapsed = np.zeros(len(table.batch), np.int64)

    def restart(self, rows: np.ndarray) -> None:
        self._elapsed[rows] = 0

    def overdue(self) -> np.ndarray:
        return self._elapsed >= self.steps

    def end_overdue_games(self) -> None:
        """Call just before a step, which then deals them anew. Until then they look unfinished."""
        self.table.batch.states["ending"][self.overdue()] = TRUNCATED

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`Table.step`, and for each game whether this step reached the limit."""
        table = self.table
        only_dealing = table.batch.states["ending"] != RUNNING
        seen = table.step(actions)
        self._elapsed = np.where(only_dealing, 0, self._elapsed + 1)
        reached = self.overdue()
        if table.autoreset == SAME_STEP:
            over = table.slots["outcome"] != RUNNING
            self._elapsed[reached | over] = 0
            if len(rows := np.flatnonzero(reached & ~over)):
                table.finished.states[rows] = table.batch.states[rows]
                rewards = table.slots["reward"][rows]
                table.reset(rows)
                table.slots["reward"][rows] = rewards
                seen = table.read()
        return *seen, reached
