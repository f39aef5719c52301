"""The ring of twelve spaces.

A set of spaces is an integer with a bit for each, because nearly every rule intersects the open
spaces with those of a colour and a value. A board is the set of its filled spaces.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

Boards = Any
"""One board; or in plain Python, an array of them."""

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
VALUE_OF[0] = 0  # [cogwheel, space]: the value that the space takes
OF_VALUE = (VALUE_OF[:, None, :] == np.arange(7)[:, None]) @ (1 << np.arange(SPACES))
"""`[cogwheel, value]`: the bit set of the two spaces that take the value."""

BOARDS = np.arange(FULL + 1)


@register_jitable  # type: ignore[untyped-decorator]
def open_spaces(board: Boards, one_way: int) -> Boards:
    """The empty spaces next to a filled one; with `one_way`, only the clockwise neighbours."""
    board = np.int64(board)
    upwards, downwards = board << 1 | board >> SPACES - 1, board >> 1 | board << SPACES - 1
    return (upwards if one_way else upwards | downwards) & ~board & FULL


OPEN = np.array([open_spaces(BOARDS, one_way) for one_way in range(2)])
"""`[one_way, board]`: the board's open spaces."""
