"""How the solver numbers states, and the format of the policy table that its bots read.

The table is bytes. First come uint32 node numbers, `[DICE_CODES, FORCED_STOP]`, and one more
uint32, the length of a row. Then comes a row for each `standing`, with a bit for each node: 1 means
roll.
"""

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, HAND, ROLL, SHOTGUN, STOP

FORCED_STOP = 30
"""The solver assumes that every player stops with this many brains in one turn."""
TURN_SCORES = FORCED_STOP + HAND
"""So a turn banks from 0 to `TURN_SCORES - 1` brains."""


def _numbering(most: int) -> np.ndarray:
    """`[greens, yellows, reds]`: consecutive numbers for the sets of at most `most` dice."""
    possible = np.indices((most + 1,) * 3).sum(axis=0) <= most
    return np.cumsum(possible).reshape(possible.shape) - 1


_FOOTPRINTS, _SHOTGUNS = _numbering(HAND), _numbering(rules.FATAL_SHOTGUNS - 1)
_SHOTGUN_SETS = int(_SHOTGUNS.max()) + 1
DICE_CODES = (int(_FOOTPRINTS.max()) + 1) * _SHOTGUN_SETS * int(np.prod(np.add(rules.FULL_CUP, 1)))
_INDEX_BYTES = 4 * (DICE_CODES * FORCED_STOP + 1)


@compiled
def dice_code(s: Record) -> int:
    """A mixed-radix code of the footprints, shotguns and brains showing. Not valid for a bust."""
    feet, shots = s.showing[FOOTPRINT], s.showing[SHOTGUN]
    code = _FOOTPRINTS[feet[0], feet[1], feet[2]] * _SHOTGUN_SETS
    code += _SHOTGUNS[shots[0], shots[1], shots[2]]
    for colour in range(3):
        code = code * (rules.FULL_CUP[colour] + 1) + s.showing[BRAIN, colour]
    return int(code)


@compiled
def standing(s: Record) -> int:
    """Number a two-player scoreboard by (actor, scores), or in a last round by the score gap."""
    goal, first, second = int(s.goal), int(s.score[0]), int(s.score[1])
    if first < goal:
        return (int(s.actor) * goal + first) * goal + second
    return 2 * goal * goal + int(s.actor) + min(first - second, TURN_SCORES - 1)


def make_table(node_of: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """Pack `node_of [dice codes, brains]` and the policy's bits, `rolls [standings, bytes]`."""
    index = np.append(node_of[:, :FORCED_STOP], rolls.shape[1]).astype("<u4")
    return np.concatenate([index.view(np.uint8), rolls.ravel()])


@compiled
def _index_entry(table: np.ndarray, place: int) -> int:
    """Read the little-endian uint32 at index `place` of a byte array."""
    entry = 0
    for byte in range(4):
        entry |= int(np.int64(table[4 * place + byte])) << 8 * byte
    return entry


@compiled
def look_up(s: Record, table: np.ndarray, row: int) -> int:
    """The action that one row of a policy table gives for the current dice and brains."""
    node = _index_entry(table, dice_code(s) * FORCED_STOP + int(s.turn_brains))
    row_start = _INDEX_BYTES + row * _index_entry(table, DICE_CODES * FORCED_STOP)
    return ROLL if table[row_start + node // 8] >> node % 8 & 1 else STOP
