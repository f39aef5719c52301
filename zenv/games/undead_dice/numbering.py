"""How the solver and its bot number boards and positions.

With no cards a board is an arc of the ring, and a position is the mover's board and the other one.
"""

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.undead_dice.ring import FIRST_SEGMENT, FULL, OPEN, SEGMENTS, SPACES

ROTATIONS = len(SEGMENTS)


def _arcs() -> list[int]:
    """Every board that can grow from a starting pair, short of the full one."""
    arcs = [FIRST_SEGMENT << (2 * segment) for segment in range(len(SEGMENTS))]
    for arc in arcs:  # breadth first: the loop also visits the arcs that it appends
        is_open = int(OPEN[0, arc])
        grown = {arc | (1 << space) for space in range(SPACES) if (is_open >> space) & 1}
        arcs += sorted(grown - {FULL, *arcs})
    return arcs


SHAPES = np.array([0, *np.repeat(_arcs(), ROTATIONS), FULL])
"""`[BOARD_COUNT]`: the filled spaces of the empty board, each (arc, cogwheel), the full board."""
BOARD_COUNT = len(SHAPES)
_FIRST_NUMBER = np.zeros(FULL + 1, np.int16)
"""`[filled spaces]`: the first index in `SHAPES` that has them."""
_FIRST_NUMBER[SHAPES[::-1]] = np.arange(BOARD_COUNT)[::-1]  # in reverse, so that the first stays


@compiled
def board_number(s: Record, seat: int) -> int:
    """A seat's board and cogwheel as an index into `SHAPES`."""
    board = s.boards[seat]
    rotation = int(s.cogwheels[seat]) - 1 if 0 < board < FULL else 0
    return int(_FIRST_NUMBER[board]) + rotation


@compiled
def position_number(s: Record, mover: int) -> int:
    """Both boards of a two-player game as one number, with the seat `mover`'s first."""
    return board_number(s, mover) * BOARD_COUNT + board_number(s, 1 - mover)
