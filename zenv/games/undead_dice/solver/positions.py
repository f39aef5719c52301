"""The solver's states. A *position* is `mover's board * BOARD_COUNT + other board`.

Adding one to every die's value (a *rotation*) is a symmetry of the game. So positions come in
*families* of six, which share their transitions. An agent's policy may still differ within one.
"""

import functools
from types import ModuleType

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.games.undead_dice.numbering import BOARD_COUNT, ROTATIONS, SHAPES
from zenv.games.undead_dice.ring import FULL, OF_COLOUR, OF_VALUE
from zenv.games.undead_dice.solver import kernels as template

WON = BOARD_COUNT - 1
POSITION_COUNT = BOARD_COUNT**2

_NUMBERS = np.arange(BOARD_COUNT)
_IS_ARC = (_NUMBERS > 0) & (_NUMBERS < WON)
_COGWHEELS = ((_NUMBERS - 1) % ROTATIONS + 1) * _IS_ARC
_DICE = np.bitwise_count(SHAPES[:, None] & OF_COLOUR).astype(np.int8)  # by board and colour


def _families() -> np.ndarray:
    """Compute `FAMILIES`. A family's first member has its first started cogwheel at 1."""
    turned = (_COGWHEELS[:, None] - 1 + np.arange(ROTATIONS)) % ROTATIONS + 1
    rotated = _NUMBERS[:, None] + (turned - _COGWHEELS[:, None]) * _IS_ARC[:, None]
    own, other = np.indices((WON, WON)).reshape(2, -1)
    leads = np.where(own, _COGWHEELS[own], _COGWHEELS[other]) <= 1
    own, other = own[leads], other[leads]
    order = np.argsort(_DICE[own].sum(axis=1) + _DICE[other].sum(axis=1), kind="stable")
    return (rotated[own] * BOARD_COUNT + rotated[other])[order]


FAMILIES = _families()
"""`[families, rotations]`: position numbers. Families with fewer dice placed come first."""
FAMILY_OF = np.zeros(POSITION_COUNT, np.int32)
FAMILY_OF[FAMILIES] = np.arange(len(FAMILIES))[:, None]


def _twins() -> np.ndarray:
    """`[boards]`: swaps two boards that each lack only one of a pair of equivalent spaces."""
    twins = _NUMBERS.copy()
    for alike in (OF_COLOUR[:, None] & OF_VALUE[1]).ravel().tolist():
        if alike.bit_count() == 2:
            one, other = (FULL ^ space == SHAPES for space in (alike & -alike, alike & alike - 1))
            twins[one], twins[other] = _NUMBERS[other], _NUMBERS[one]
    return twins


TWINS = _twins()


def boards_of(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(positions, BOARD_COUNT)


def mirrored(positions: np.ndarray) -> np.ndarray:
    """The same boards, with the other player to move."""
    own, other = boards_of(positions)
    return other * BOARD_COUNT + own


def dice_placed(positions: np.ndarray) -> np.ndarray:
    """`[positions, 3]`: the dice of each colour on both boards."""
    own, other = boards_of(positions)
    return _DICE[own] + _DICE[other]


@functools.cache
def kernels() -> ModuleType:
    return build(find_game("undead-dice"), template)


@functools.cache
def plain_setup() -> Setup:
    return Setup("undead-dice", {"green_deck": "none", "red_deck": "none"})


def set_up(setup: Setup, positions: np.ndarray, scores: tuple[int, int] = (0, 0)) -> Batch:
    """Games in which seat 0 is about to choose a hand."""
    batch = Batch.dealt(setup, np.zeros(1, np.uint64)).take(np.zeros(len(positions), np.int64))
    states, boards = batch.states, np.column_stack(boards_of(positions))
    states["boards"][:, :2], states["cogwheels"][:, :2] = SHAPES[boards], _COGWHEELS[boards]
    states["supply"] -= dice_placed(positions)
    states["scores"][:, :2], states["round_number"] = scores, 1 + sum(scores)
    batch.refresh_masks()
    return batch


def locate(states: np.ndarray) -> np.ndarray:
    """`[states]`: each record's position number, with the roller as the mover."""
    positions = np.empty(len(states), np.int64)
    kernels().locate(states, positions)
    return positions
