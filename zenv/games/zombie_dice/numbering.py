"""How the solver and its bots number positions, and the lookup table that passes between them.

The table starts with an index from `dice_code` and brains to a node of the turn. Then comes, for
each `standing`, a bit for each node, set where the bot rolls.
"""

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.zombie_dice.rules import (
    BRAIN,
    FATAL_SHOTGUNS,
    FOOTPRINT,
    FULL_CUP,
    HAND,
    ROLL,
    SHOTGUN,
    STOP,
)

FORCED_STOP = 30
"""The solver takes it that everybody stops with so many brains."""
TURN_SCORES = FORCED_STOP + HAND
"""Given that, a turn banks fewer brains than this."""


def _numbering(most: int) -> np.ndarray:
    """Numbers the ways to have up to so many dice, by how many there are of each colour."""
    possible = np.indices((most + 1,) * 3).sum(axis=0) <= most
    return np.cumsum(possible).reshape(possible.shape) - 1


_FOOTPRINTS, _SHOTGUNS = _numbering(HAND), _numbering(FATAL_SHOTGUNS - 1)
_SHOTGUN_SETS = int(_SHOTGUNS.max()) + 1
DICE_CODES = (int(_FOOTPRINTS.max()) + 1) * _SHOTGUN_SETS * int(np.prod(np.add(FULL_CUP, 1)))
_INDEX_BYTES = 4 * (DICE_CODES * FORCED_STOP + 1)


@compiled
def dice_code(s: Record) -> int:
    """A number for the dice on the table, short of a bust. They settle what is in the cup."""
    feet, shots = s.showing[FOOTPRINT], s.showing[SHOTGUN]
    code = _FOOTPRINTS[feet[0], feet[1], feet[2]] * _SHOTGUN_SETS
    code += _SHOTGUNS[shots[0], shots[1], shots[2]]
    for colour in range(3):
        code = code * (FULL_CUP[colour] + 1) + s.showing[BRAIN, colour]
    return int(code)


@compiled
def standing(s: Record) -> int:
    """A number for all that matters on the scoreboard of two players: in a last round, the gap."""
    goal, first, second = int(s.goal), int(s.score[0]), int(s.score[1])
    if first < goal:
        return (int(s.actor) * goal + first) * goal + second
    return 2 * goal * goal + int(s.actor) + min(first - second, TURN_SCORES - 1)


def make_table(node_of: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """From the nodes by dice code and brains, and a row of packed bits for each standing."""
    index = np.append(node_of[:, :FORCED_STOP], rolls.shape[1]).astype("<u4")
    return np.concatenate([index.view(np.uint8), rolls.ravel()])


@compiled
def _index_entry(table: np.ndarray, place: int) -> int:
    entry = 0
    for byte in range(4):
        entry |= int(np.int64(table[4 * place + byte])) << 8 * byte
    return entry


@compiled
def look_up(s: Record, table: np.ndarray, row: int) -> int:
    node = _index_entry(table, dice_code(s) * FORCED_STOP + int(s.turn_brains))
    row_start = _INDEX_BYTES + row * _index_entry(table, DICE_CODES * FORCED_STOP)
    return ROLL if table[row_start + node // 8] >> node % 8 & 1 else STOP
