"""How the solver and its bot number boards and positions.

With no cards a board is an arc of the ring, and a position is the mover's board and the other one.
"""

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.undead_dice.ring import FULL, OPEN, SEGMENTS, SPACES

ROTATIONS = len(SEGMENTS)


def _arcs() -> list[int]:
    """Every board that can grow from a starting pair, short of the full one."""
    arcs = [0b11 << 2 * segment for segment in range(len(SEGMENTS))]
    for arc in arcs:
        grown = {arc | int(OPEN[0, arc]) & 1 << space for space in range(SPACES)}
        arcs += sorted(grown - {FULL, *arcs})
    return arcs


SHAPES = np.array([0, *np.repeat(_arcs(), ROTATIONS), FULL])
"""`[BOARD_COUNT]`: the filled spaces of the empty board, each (arc, cogwheel), the full board."""
BOARD_COUNT = len(SHAPES)
_FIRST_NUMBER = np.zeros(FULL + 1, np.int16)
_FIRST_NUMBER[SHAPES[::-1]] = np.arange(BOARD_COUNT)[::-1]


@compiled
def board_number(s: Record, seat: int) -> int:
    """A seat's board and cogwheel as an index into `SHAPES`."""
    board = s.boards[seat]
    return int(_FIRST_NUMBER[board]) + (int(s.cogwheels[seat]) - 1 if 0 < board < FULL else 0)


@compiled
def position_number(s: Record, mover: int) -> int:
    return board_number(s, mover) * BOARD_COUNT + board_number(s, 1 - mover)
