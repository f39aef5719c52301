"""The transition probabilities of one turn, for every family of positions and every hand.

Rolling and placing depend only on the mover's board; passing depends only on the other board and
the dice left over. The rules are run once for each half, and the halves are then combined.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse

from zenv.games.undead_dice.numbering import BOARD_COUNT
from zenv.games.undead_dice.solver import positions
from zenv.games.undead_dice.solver.kernels import DIE_CODES, EMPTY_BOARD
from zenv.games.undead_dice.solver.positions import FAMILIES, POSITION_COUNT, WON, kernels
from zenv.games.undead_dice.state import HAND, HANDS

_SMALL_HANDS = [hand for hand in np.ndindex((HAND,) * 3) if 0 < sum(hand) < HAND]
_HOLDINGS = np.array([*HANDS, *_SMALL_HANDS])
"""`[holdings, 3]`: the dice in hand by colour: each of `HANDS`, then those of 1 or 2 dice."""
_HOLDING_OF = np.zeros((HAND + 1,) * 3, int)
_HOLDING_OF[tuple(_HOLDINGS.T)] = range(len(_HOLDINGS))

_TURN = [("own", "i4"), ("other", "i4"), ("first", "i4"), ("last", "i4"), ("stay", "f8")]
_ENDING = [("board", "i4"), ("dice", "i4"), ("chance", "f8")]
_FAMILIES_AT_ONCE = 4096


class Layer(NamedTuple):
    """The families with one number of dice. A turn leads to a later layer, or changes nothing."""

    families: slice
    onward: sparse.csr_array  # [families * hands, positions]: P(next position), in later layers
    stay: np.ndarray  # [families, hands]: the chance that no board changes


@functools.cache
def holdings() -> np.ndarray:
    """`[families, hands]`: the index into `_HOLDINGS` that a hand takes, or -1 if it is illegal.

    Where the supply has fewer than three dice, hand 0 stands for taking them all.
    """
    found = []
    for first in range(0, len(FAMILIES), _FAMILIES_AT_ONCE):
        batch = positions.set_up(positions.plain_setup(), FAMILIES[first:, 0][:_FAMILIES_AT_ONCE])
        held = np.where(batch.masks(batch.rows)[:, : len(HANDS)], np.arange(len(HANDS)), -1)
        forced = batch.states["supply"].sum(axis=1) < HAND
        held[forced, 0] = _HOLDING_OF[tuple(batch.states["supply"][forced].T)]
        found.append(held)
    return np.concatenate(found).astype(np.int8)


@functools.cache
def layers() -> list[Layer]:
    """The transitions of the whole round, in order of the number of dice placed."""
    boards = positions.set_up(positions.plain_setup(), np.arange(WON) * BOARD_COUNT).states
    starts, endings, codes = _endings(boards)
    passed = np.empty((len(boards), len(codes)), np.int16)
    kernels().pass_each(boards, codes, passed)

    sizes = np.bincount(positions.dice_placed(FAMILIES[:, 0]).sum(axis=1))
    bounds = itertools.pairwise([0, *np.cumsum(sizes[sizes > 0]).tolist()])
    return [_layer(slice(*pair), starts, endings, passed) for pair in bounds]


def _layer(families: slice, starts: np.ndarray, endings: np.ndarray, passed: np.ndarray) -> Layer:
    """Build one layer from the table of `_endings`, and from `passed [boards, codes]`."""
    held, (own, other) = holdings()[families], positions.boards_of(FAMILIES[families, :1])
    turns = np.zeros(held.shape, np.dtype((np.record, _TURN)))
    turns["own"], turns["other"] = own, other
    rows = held.astype(int) * WON + own
    turns["first"], turns["last"] = (np.where(held < 0, 0, starts[rows + i]) for i in range(2))

    room = int((turns["last"] - turns["first"]).sum())
    bounds = np.zeros(held.size + 1, np.int32)
    targets, chances = np.empty(room, np.int32), np.empty(room)
    scratch = np.zeros(POSITION_COUNT)
    kernels().combine(turns.ravel(), endings, passed, scratch, bounds, targets, chances)
    matrix = chances[: bounds[-1]].copy(), targets[: bounds[-1]].copy(), bounds
    return Layer(
        families, sparse.csr_array(matrix, (held.size, POSITION_COUNT)), turns["stay"].copy()
    )


def _endings(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How a turn's rolling can end, for each (holding, board), over all of the turn's rolls.

    Returns CSR row pointers, the endings (board, dice left, chance), and the codes that `dice`
    indexes. With k rolls left, total(k) = early + repeat @ total(k - 1).
    """
    source, chance, (board, code, again) = _rolls(boards)
    codes, dice = np.unique(code, return_inverse=True)
    digits = codes[:, None] % EMPTY_BOARD // DIE_CODES ** np.arange(HAND) % DIE_CODES
    left = (((digits - 1) // 6)[:, :, None] == np.arange(3)).sum(axis=1)
    count = len(_HOLDINGS) * WON

    def matrix(kept: np.ndarray, target: np.ndarray, width: int) -> sparse.csr_array:
        return sparse.csr_array((chance[kept], (source[kept], target[kept])), (count, width))

    ending, width = board * len(codes) + dice, BOARD_COUNT * len(codes)
    repeat = matrix(again > 0, _HOLDING_OF[tuple(left.T)][dice] * WON + board, count)
    early, total = matrix(again == 0, ending, width), matrix(again >= 0, ending, width)
    for _ in range(boards["rolls"][0] - 1):
        total = early + repeat @ total
    endings = np.zeros(total.nnz, np.dtype((np.record, _ENDING)))
    endings["board"], endings["dice"] = np.divmod(total.indices, len(codes))
    endings["chance"] = total.data
    return total.indptr, endings, codes


def _rolls(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every roll of every holding on every board: (sources, chances, results `[3, rolls]`)."""
    sources, chances, results = [], [], []
    for number, holding in enumerate(_HOLDINGS):
        rolls = 6 ** holding.sum()
        result = np.empty((len(boards), rolls, 3), np.int64)
        kernels().roll_each(boards, holding, result)
        sources.append(np.repeat(number * WON + np.arange(WON), rolls))
        chances.append(np.full(WON * rolls, 1 / rolls))
        results.append(result.reshape(-1, 3))
    return np.concatenate(sources), np.concatenate(chances), np.concatenate(results).T
