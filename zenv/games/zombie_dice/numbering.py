"""How the solver numbers states, and the format of the policy lookup that its bots read.

A *node* is a position of the dice together with the brains at stake. The lookup is bytes. It starts
with an index of uint32s: the node numbers, `[DICE_CODES, FORCED_STOP]`, and then the length of a
row. After that comes a row for each `standing`, with a bit for each node: 1 means roll.
"""

import math

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import (
    BRAIN,
    COLOUR_COUNT,
    FOOTPRINT,
    GREEN,
    HAND,
    RED,
    ROLL,
    SHOTGUN,
    STOP,
    YELLOW,
)

FORCED_STOP = 30
"""The solver assumes that every player stops with this many brains in one turn."""
TURN_SCORES = FORCED_STOP + HAND
"""So a turn banks from 0 to `TURN_SCORES - 1` brains."""


def _numbering(most: int) -> np.ndarray:
    """`[greens, yellows, reds]`: consecutive numbers for the sets of at most `most` dice."""
    is_possible = np.indices((most + 1,) * COLOUR_COUNT).sum(axis=0) <= most
    return np.cumsum(is_possible).reshape(is_possible.shape) - 1


_FOOTPRINT_NUMBER = _numbering(HAND)
_SHOTGUN_NUMBER = _numbering(rules.FATAL_SHOTGUNS - 1)
_FOOTPRINT_SETS = int(_FOOTPRINT_NUMBER.max()) + 1
_SHOTGUN_SETS = int(_SHOTGUN_NUMBER.max()) + 1
_BRAIN_SETS = math.prod(dice + 1 for dice in rules.FULL_CUP)
DICE_CODES = _FOOTPRINT_SETS * _SHOTGUN_SETS * _BRAIN_SETS

_ENTRY_BYTES = 4
_ROW_LENGTH_ENTRY = DICE_CODES * FORCED_STOP  # the index's last
_INDEX_BYTES = _ENTRY_BYTES * (_ROW_LENGTH_ENTRY + 1)


@compiled
def dice_code(s: Record) -> int:
    """A mixed-radix code of the footprints, shotguns and brains showing. Not valid for a bust."""
    footprints, shotguns = s.showing[FOOTPRINT], s.showing[SHOTGUN]
    code = _FOOTPRINT_NUMBER[footprints[GREEN], footprints[YELLOW], footprints[RED]]
    code = code * _SHOTGUN_SETS + _SHOTGUN_NUMBER[shotguns[GREEN], shotguns[YELLOW], shotguns[RED]]
    for colour in range(COLOUR_COUNT):
        code = code * (rules.FULL_CUP[colour] + 1) + s.showing[BRAIN, colour]
    return int(code)


@compiled
def standing(s: Record) -> int:
    """The number of a two-player scoreboard, which is its row in the lookup.

    Until seat 0 has reached the goal, it is numbered by the actor and both scores. From then on,
    only the actor and seat 0's lead matter.
    """
    goal = int(s.goal)
    actor = int(s.actor)
    first_score, second_score = int(s.score[0]), int(s.score[1])
    if first_score < goal:
        return (actor * goal + first_score) * goal + second_score
    # Seat 0 acts here only at the start of a tie-break, with no lead, so no two numbers clash.
    lead = min(first_score - second_score, TURN_SCORES - 1)
    return 2 * goal * goal + actor + lead


def make_lookup(node_of: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """Pack `node_of [dice codes, brains]` and the policy's bits, `rolls [standings, bytes]`."""
    row_length = rolls.shape[1]
    index = np.append(node_of[:, :FORCED_STOP], row_length).astype("<u4")
    return np.concatenate([index.view(np.uint8), rolls.ravel()])


@compiled
def _index_entry(lookup: np.ndarray, place: int) -> int:
    """Read the little-endian uint32 at index `place` of a byte array."""
    entry = 0
    for byte in range(_ENTRY_BYTES):
        entry |= int(np.int64(lookup[_ENTRY_BYTES * place + byte])) << (8 * byte)
    return entry


@compiled
def look_up(s: Record, lookup: np.ndarray, row: int) -> int:
    """The action that one row of a policy lookup gives for the current dice and brains."""
    node = _index_entry(lookup, dice_code(s) * FORCED_STOP + int(s.turn_brains))
    row_start = _INDEX_BYTES + row * _index_entry(lookup, _ROW_LENGTH_ENTRY)
    bit = (lookup[row_start + node // 8] >> (node % 8)) & 1
    return ROLL if bit else STOP
