"""An opponent whose moves are written down, for `GameEnv.log`."""

from collections.abc import Callable

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.lineup import CompiledBot, OnFault, Player


class Narrated:
    """Plays as `player` does, but from Python, and calls `on_move(game, action)` before a move."""

    compiled: CompiledBot | None = None
    thread_safe = False

    def __init__(self, player: Player, on_move: Callable[[Batch, int], None]) -> None:
        self._player, self._on_move = player, on_move

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = self._player.choose(batch, rows, on_fault)
        self._on_move(batch, int(actions[0]))
        return actions

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        self._player.finish(batch, rows)

    def fresh(self) -> "Narrated":
        return Narrated(self._player.fresh(), self._on_move)
