"""The transition probabilities of one turn, for every family of positions and every hand.

Rolling and placing depend only on the mover's board; passing depends only on the other board and
the dice left over. The rules are run once for each half, and the halves are then combined.

A *holding* is the dice in hand, by colour. A *state* of the rolling is `holding * WON + board`,
where `WON` is the number of unfinished boards. Leftover dice are coded as `kernels.py` describes.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse

from zenv.games.undead_dice.numbering import BOARD_COUNT
from zenv.games.undead_dice.ring import COLOUR_COUNT, SIDES
from zenv.games.undead_dice.solver import positions
from zenv.games.undead_dice.solver.kernels import (
    DICE_LEFT,
    DIE_CODES,
    EMPTY_BOARD,
    NEW_BOARD,
    ROLLS_AGAIN,
)
from zenv.games.undead_dice.solver.positions import FAMILIES, POSITION_COUNT, WON, kernels
from zenv.games.undead_dice.state import HAND, HANDS

ILLEGAL = -1  # in place of a holding

_SMALL_HANDS = [hand for hand in np.ndindex((HAND,) * COLOUR_COUNT) if 0 < sum(hand) < HAND]
_HOLDINGS = np.array([*HANDS, *_SMALL_HANDS])
"""`[holdings, 3]`: the dice in hand by colour: each of `HANDS`, then those of 1 or 2 dice."""
_HOLDING_OF = np.zeros((HAND + 1,) * COLOUR_COUNT, int)
"""`[reds, yellows, blues]`: the index in `_HOLDINGS`."""
_HOLDING_OF[tuple(_HOLDINGS.T)] = range(len(_HOLDINGS))

# The records that the kernel `combine` takes
_TURN = [("own", "i4"), ("other", "i4"), ("first", "i4"), ("last", "i4"), ("stay", "f8")]
_ENDING = [("board", "i4"), ("dice", "i4"), ("chance", "f8")]
_FAMILIES_AT_ONCE = 4096


class Layer(NamedTuple):
    """The families with one number of dice. A turn leads to a later layer, or changes nothing."""

    families: slice
    onward: sparse.csr_array  # [families * hands, positions]: P(next position), in later layers
    stay: np.ndarray  # [families, hands]: the chance that no board changes


class _Rolls(NamedTuple):
    """Every roll from every state. Each array is `[rolls]`."""

    source: np.ndarray  # the state
    chance: np.ndarray
    board: np.ndarray  # after placing all that fits
    code: np.ndarray  # of the dice that are left
    rolls_again: np.ndarray


class _Endings(NamedTuple):
    """How the rolling can end from each state, over all of a turn's rolls, in CSR form."""

    starts: np.ndarray  # [states + 1]: where each state's records begin
    records: np.ndarray  # `_ENDING`s, whose `dice` is an index into `codes`
    codes: np.ndarray  # the distinct codes of the dice that can be left


@functools.cache
def holdings() -> np.ndarray:
    """`[families, hands]`: the index into `_HOLDINGS` that a hand takes, or `ILLEGAL`.

    Where the supply has fewer than three dice, hand 0 stands for taking them all.
    """
    chunks = []
    for first in range(0, len(FAMILIES), _FAMILIES_AT_ONCE):
        first_members = FAMILIES[first : first + _FAMILIES_AT_ONCE, 0]
        batch = positions.set_up(positions.plain_setup(), first_members)
        is_legal = batch.masks(batch.rows)[:, : len(HANDS)]
        chunk = np.where(is_legal, np.arange(len(HANDS)), ILLEGAL)
        supplies = batch.states["supply"]
        is_short = supplies.sum(axis=1) < HAND
        chunk[is_short, 0] = _HOLDING_OF[tuple(supplies[is_short].T)]
        chunks.append(chunk)
    return np.concatenate(chunks).astype(np.int8)


@functools.cache
def layers() -> list[Layer]:
    """The transitions of the whole round, in order of the number of dice placed."""
    # A record for each unfinished board, as seat 0's, with an empty board beside it.
    boards = positions.set_up(positions.plain_setup(), np.arange(WON) * BOARD_COUNT).states
    endings = _list_endings(boards)
    passed = np.empty((len(boards), len(endings.codes)), np.int16)
    kernels().pass_each(boards, endings.codes, passed)

    layer_sizes = np.bincount(positions.dice_placed(FAMILIES[:, 0]).sum(axis=1))
    layer_ends = np.cumsum(layer_sizes[layer_sizes > 0]).tolist()
    return [
        _layer(slice(start, stop), endings, passed)
        for start, stop in itertools.pairwise([0, *layer_ends])
    ]


def _layer(families: slice, endings: _Endings, passed: np.ndarray) -> Layer:
    """Build one layer. `passed [boards, codes]` is the other board after those dice are passed."""
    held = holdings()[families]  # [families, hands]
    own, other = positions.boards_of(FAMILIES[families, :1])
    states = held.astype(int) * WON + own
    turns = np.zeros(held.shape, np.dtype((np.record, _TURN)))
    turns["own"] = own
    turns["other"] = other
    turns["first"] = np.where(held == ILLEGAL, 0, endings.starts[states])
    turns["last"] = np.where(held == ILLEGAL, 0, endings.starts[states + 1])

    most_entries = int((turns["last"] - turns["first"]).sum())
    row_starts = np.zeros(held.size + 1, np.int32)
    targets = np.empty(most_entries, np.int32)
    chances = np.empty(most_entries)
    scratch = np.zeros(POSITION_COUNT)
    kernels().combine(turns.ravel(), endings.records, passed, scratch, row_starts, targets, chances)
    used = row_starts[-1]
    onward = sparse.csr_array(
        (chances[:used].copy(), targets[:used].copy(), row_starts),
        shape=(held.size, POSITION_COUNT),
    )
    return Layer(families, onward, stay=turns["stay"].copy())


def _list_endings(boards: np.ndarray) -> _Endings:
    """How a turn's rolling can end from each state: with which board, and which dice left.

    With k rolls left, endings(k) = stops + goes_on @ endings(k - 1). The last roll always stops.
    """
    rolls = _list_rolls(boards)
    codes, code_index = np.unique(rolls.code, return_inverse=True)
    state_count = len(_HOLDINGS) * WON
    ending_count = BOARD_COUNT * len(codes)
    next_state = _holdings_of(codes)[code_index] * WON + rolls.board
    ending = rolls.board * len(codes) + code_index

    def matrix(is_kept: np.ndarray, target: np.ndarray, width: int) -> sparse.csr_array:
        """`[states, width]`: the chances of some of the rolls, by their source and `target`."""
        places = rolls.source[is_kept], target[is_kept]
        return sparse.csr_array((rolls.chance[is_kept], places), shape=(state_count, width))

    goes_on = matrix(rolls.rolls_again, next_state, state_count)
    stops = matrix(~rolls.rolls_again, ending, ending_count)
    chances = matrix(np.ones(len(ending), bool), ending, ending_count)
    rolls_per_turn = boards["rolls"][0]
    for _ in range(rolls_per_turn - 1):
        chances = stops + goes_on @ chances

    records = np.zeros(chances.nnz, np.dtype((np.record, _ENDING)))
    records["board"], records["dice"] = np.divmod(chances.indices, len(codes))
    records["chance"] = chances.data
    return _Endings(chances.indptr, records, codes)


def _holdings_of(codes: np.ndarray) -> np.ndarray:
    """`[codes]`: the holding that has the colours of each code's dice."""
    digits = (codes[:, None] % EMPTY_BOARD) // DIE_CODES ** np.arange(HAND) % DIE_CODES
    colours = (digits - 1) // SIDES  # [codes, HAND], with -1 for no die
    counts = (colours[:, :, None] == np.arange(COLOUR_COUNT)).sum(axis=1)
    return _HOLDING_OF[tuple(counts.T)]


def _list_rolls(boards: np.ndarray) -> _Rolls:
    """Run the rules for every roll of every holding on every board."""
    sources, chances, results = [], [], []
    for number, holding in enumerate(_HOLDINGS):
        roll_count = SIDES ** holding.sum()
        result = np.empty((len(boards), roll_count, 3), np.int64)
        kernels().roll_each(boards, holding, result)
        sources.append(np.repeat(number * WON + np.arange(WON), roll_count))
        chances.append(np.full(WON * roll_count, 1 / roll_count))
        results.append(result.reshape(-1, 3))
    all_results = np.concatenate(results)
    return _Rolls(
        source=np.concatenate(sources),
        chance=np.concatenate(chances),
        board=all_results[:, NEW_BOARD],
        code=all_results[:, DICE_LEFT],
        rolls_again=all_results[:, ROLLS_AGAIN] > 0,
    )
