"""Memory that zenv shares with a Python bot's process.

The bot notes each action there as it goes. That costs no system call, and after a crash or an
endless loop it still says which position was to blame.
"""

import mmap

import numpy as np

ACTIONS = 4096
_DONE, _COMPILING, _HAS_COMPILED = range(ACTIONS, ACTIONS + 3)
BYTES = 4 * (ACTIONS + 3)


class Board:
    def __init__(self, file: int) -> None:
        self._cells = memoryview(mmap.mmap(file, BYTES)).cast("i")

    def clear(self) -> None:
        self._cells[_DONE] = 0

    def note(self, place: int, action: int) -> None:
        self._cells[place] = action
        self._cells[_DONE] = place + 1

    @property
    def done(self) -> int:
        return min(max(self._cells[_DONE], 0), ACTIONS)

    def actions(self, count: int) -> np.ndarray:
        return np.array(self._cells[:count], np.int64)

    def note_compiling(self, depth_change: int) -> None:
        self._cells[_COMPILING] += depth_change
        self._cells[_HAS_COMPILED] = True

    @property
    def is_compiling(self) -> bool:
        return self._cells[_COMPILING] > 0

    @property
    def has_compiled(self) -> bool:
        return bool(self._cells[_HAS_COMPILED])
