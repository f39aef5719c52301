"""The ring of twelve spaces.

A set of spaces is a whole number with a bit for each, because nearly every rule asks which spaces
are open, of a colour and of a value all at once. A board is the set of its filled spaces.
"""

import numpy as np

from zenv.engine import compiled

COLOURS = ("red", "yellow", "blue")
RED, YELLOW, BLUE = range(3)

SPACES = 12
FULL = (1 << SPACES) - 1
SEGMENTS = ("red", "orange", "yellow", "green", "blue", "purple")
COLOUR_OF = np.array([RED, RED, RED, YELLOW, YELLOW, YELLOW, YELLOW, BLUE, BLUE, BLUE, BLUE, RED])
OF_COLOUR = np.array([(1 << np.flatnonzero(colour == COLOUR_OF)).sum() for colour in range(3)])

SEGMENT_OF_PAIR = np.zeros((3, 3), np.int64)
for _segment, (_first, _second) in enumerate(COLOUR_OF.reshape(6, 2)):
    SEGMENT_OF_PAIR[_first, _second] = SEGMENT_OF_PAIR[_second, _first] = _segment

# A cogwheel is the value of segment 0, or 0 on an empty board.
VALUE_OF = (np.arange(7)[:, None] - 1 + np.arange(SPACES) // 2) % 6 + 1
VALUE_OF[0] = 0
OF_VALUE = (VALUE_OF[:, None, :] == np.arange(7)[:, None]) @ (1 << np.arange(SPACES))
"""By cogwheel and value, the two spaces that take it."""

BOARDS = np.arange(FULL + 1)
_UPWARDS = (BOARDS << 1 | BOARDS >> SPACES - 1) & FULL
_DOWNWARDS = (BOARDS >> 1 | BOARDS << SPACES - 1) & FULL
OPEN = (np.array([_UPWARDS | _DOWNWARDS, _UPWARDS]) & ~BOARDS).astype(np.int16)
"""By the setting `one_way` and the board, its open spaces."""

_SIZES = np.bitwise_count(BOARDS)


@compiled
def count(members: int) -> int:
    return int(np.int64(_SIZES[members]))


@compiled
def lowest(members: int) -> int:
    return count((members & -members) - 1)


@compiled
def open_spaces(board: int, one_way: int) -> int:
    return int(np.int64(OPEN[one_way, board]))
