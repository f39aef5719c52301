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

WON = BOARD_COUNT - 1  # the full board's number, and so the count of the other boards
POSITION_COUNT = BOARD_COUNT**2

# These are by board number.
_NUMBERS = np.arange(BOARD_COUNT)
_IS_ARC = (_NUMBERS > 0) & (_NUMBERS < WON)
_COGWHEELS = np.where(_IS_ARC, (_NUMBERS - 1) % ROTATIONS + 1, 0)
_DICE = np.bitwise_count(SHAPES[:, None] & OF_COLOUR).astype(np.int8)  # [boards, colours]


def _rotated_boards() -> np.ndarray:
    """`[boards, rotations]`: each board's number once its cogwheel is turned so many steps."""
    turned_cogwheels = (_COGWHEELS[:, None] - 1 + np.arange(ROTATIONS)) % ROTATIONS + 1
    # The six cogwheels of an arc have consecutive numbers.
    shifts = np.where(_IS_ARC[:, None], turned_cogwheels - _COGWHEELS[:, None], 0)
    return _NUMBERS[:, None] + shifts


def _families() -> np.ndarray:
    """Compute `FAMILIES`. A family's first member has its first started cogwheel at 1."""
    own, other = np.indices((WON, WON)).reshape(2, -1)  # every pair of unfinished boards
    first_cogwheel = np.where(own > 0, _COGWHEELS[own], _COGWHEELS[other])
    is_first_member = first_cogwheel <= 1
    own, other = own[is_first_member], other[is_first_member]
    rotated = _rotated_boards()
    families = rotated[own] * BOARD_COUNT + rotated[other]
    dice = _DICE[own].sum(axis=1) + _DICE[other].sum(axis=1)
    return families[np.argsort(dice, kind="stable")]


FAMILIES = _families()
"""`[families, rotations]`: position numbers. Families with fewer dice placed come first."""
FAMILY_OF = np.zeros(POSITION_COUNT, np.int32)
FAMILY_OF[FAMILIES] = np.arange(len(FAMILIES))[:, None]


def _twins() -> np.ndarray:
    """`[boards]`: each board's twin, or the board itself if it has none.

    Two spaces are equivalent if they take the same colour and value. Twins are full but for one of
    two such spaces each.
    """
    twins = _NUMBERS.copy()
    for equivalent in (OF_COLOUR[:, None] & OF_VALUE[1]).ravel().tolist():
        if equivalent.bit_count() == 2:
            lower_space = equivalent & -equivalent
            upper_space = equivalent ^ lower_space
            lacks_lower = (FULL ^ lower_space) == SHAPES
            lacks_upper = (FULL ^ upper_space) == SHAPES
            twins[lacks_lower] = _NUMBERS[lacks_upper]
            twins[lacks_upper] = _NUMBERS[lacks_lower]
    return twins


TWINS = _twins()


def boards_of(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the mover's boards and of the other boards, each shaped like `positions`."""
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
    """The compiled copy of `solver/kernels.py`."""
    return build(find_game("undead-dice"), template)


@functools.cache
def plain_setup() -> Setup:
    return Setup("undead-dice", {"green_deck": "none", "red_deck": "none"})


def set_up(setup: Setup, positions: np.ndarray, scores: tuple[int, int] = (0, 0)) -> Batch:
    """A game for each of `positions`, in which seat 0 is the mover and about to choose a hand."""
    opening = Batch.dealt(setup, np.zeros(1, np.uint64))
    batch = opening.take(np.zeros(len(positions), np.int64))
    states = batch.states
    boards = np.column_stack(boards_of(positions))  # [positions, 2]
    states["boards"][:, :2] = SHAPES[boards]
    states["cogwheels"][:, :2] = _COGWHEELS[boards]
    states["supply"] -= dice_placed(positions)
    states["scores"][:, :2] = scores
    states["round_number"] = 1 + sum(scores)
    batch.refresh_masks()
    return batch


def locate(states: np.ndarray) -> np.ndarray:
    """`[states]`: each record's position number, with the roller as the mover."""
    positions = np.empty(len(states), np.int64)
    kernels().locate(states, positions)
    return positions
