"""The ring of twelve spaces.

A set of spaces is an integer with a bit for each, because nearly every rule intersects the open
spaces with those of a colour and a value. A board is the set of its filled spaces. The spaces lie
in six *segments* of two, which take the same value. A board's *cogwheel* is the value of segment 0,
or 0 while the board is empty.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

Boards = Any
"""One board; or in plain Python, an array of them."""

COLOURS = ("red", "yellow", "blue")
COLOUR_COUNT = len(COLOURS)
RED, YELLOW, BLUE = range(COLOUR_COUNT)
SIDES = 6  # of a die

SPACES = 12
SPACES_PER_COLOUR = SPACES // COLOUR_COUNT
FULL = (1 << SPACES) - 1
BOARDS = np.arange(FULL + 1)
SPACE_BITS = 1 << np.arange(SPACES)
FIRST_SEGMENT = 0b11
"""The two spaces of segment 0. Shifted by `2 * n`, they are those of segment n."""

SEGMENTS = ("red", "orange", "yellow", "green", "blue", "purple")
COLOUR_OF = np.array([RED, RED, RED, YELLOW, YELLOW, YELLOW, YELLOW, BLUE, BLUE, BLUE, BLUE, RED])
"""`[space]`: the colour of the die that it takes."""
OF_COLOUR = np.array([SPACE_BITS[colour == COLOUR_OF].sum() for colour in range(COLOUR_COUNT)])
"""`[colour]`: the bit set of the spaces that take it."""


def _segments_of_pairs() -> np.ndarray:
    """`[colour, colour]`: the segment whose two spaces take dice of these colours."""
    segments = np.zeros((COLOUR_COUNT, COLOUR_COUNT), np.int64)
    for segment, (first, second) in enumerate(COLOUR_OF.reshape(len(SEGMENTS), 2)):
        segments[first, second] = segment
        segments[second, first] = segment
    return segments


def _values_of_spaces() -> np.ndarray:
    """`[cogwheel, space]`: the value that the space takes, which rises by one each segment."""
    cogwheels = np.arange(SIDES + 1)[:, None]
    segments = np.arange(SPACES) // 2
    values = (cogwheels - 1 + segments) % SIDES + 1
    values[0] = 0  # an empty board has no values yet
    return values


SEGMENT_OF_PAIR = _segments_of_pairs()
VALUE_OF = _values_of_spaces()
OF_VALUE = (VALUE_OF[:, None, :] == np.arange(SIDES + 1)[:, None]) @ SPACE_BITS
"""`[cogwheel, value]`: the bit set of the two spaces that take the value."""


@register_jitable  # type: ignore[untyped-decorator]
def open_spaces(board: Boards, one_way: int) -> Boards:
    """The empty spaces next to a filled one; with `one_way`, only the clockwise neighbours."""
    board = np.int64(board)
    clockwise = (board << 1) | (board >> (SPACES - 1))
    anticlockwise = (board >> 1) | (board << (SPACES - 1))
    neighbours = clockwise if one_way else clockwise | anticlockwise
    return neighbours & ~board & FULL


OPEN = np.array([open_spaces(BOARDS, one_way) for one_way in range(2)])
"""`[one_way, board]`: the board's open spaces."""
