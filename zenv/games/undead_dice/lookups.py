"""Small lookup tables of probabilities, worked out on import.

The four spaces of a colour lie side by side, and take a low, a middle (twice) and a high value. A
*window* is those four with the space on either side, as a set of six. In a window the chances
ignore only red cards, and the choice of space for a die that fits several.
"""

import itertools
from collections import Counter
from typing import Any

import numpy as np
from numba.extending import register_jitable

from zenv.games.undead_dice.cards import MAX_ROLLS, MIXED_PAIR, PAIRS, SAME_PAIR
from zenv.games.undead_dice.ring import (
    BOARDS,
    FULL,
    OF_COLOUR,
    OPEN,
    SEGMENT_OF_PAIR,
    SPACES,
    VALUE_OF,
)
from zenv.games.undead_dice.state import HAND, HANDS

_BEFORE, _LOW, _MIDDLE, _HIGH, _AFTER = 0b1, 0b10, 0b1100, 0b10000, 0b100000
_WINDOWS = np.arange(64)
_FACES = (_LOW, _MIDDLE, _HIGH, _LOW | _MIDDLE | _HIGH, 0)  # the last two: wild, and a miss
# A row for each kind of wild value: none, the window's low, middle or high value, or another.
_SIDES = np.array(
    [[1, 1, 1, 0, 3], [0, 1, 1, 1, 3], [1, 0, 1, 1, 3], [1, 1, 0, 1, 3], [1, 1, 1, 1, 2]]
)
_WILDS = len(_SIDES)
WILD_KIND = np.minimum((np.arange(7)[:, None, None] - VALUE_OF.take([11, 3, 7], axis=1)) % 6, 3) + 1
WILD_KIND[0] = 0
"""By wild value, cogwheel and colour."""


@register_jitable  # type: ignore[untyped-decorator]
def window_of(board: Any, colour: int) -> Any:
    """Of a board or, from Python, of an array of them."""
    return (board << 2 | board >> SPACES - 2) >> 4 * colour & 63


PLACES, FILLS_LOW, FILLS_HIGH, IF_BEFORE, IF_AFTER = range(5)


def _windows_after(roll: tuple[int, ...], one_way: int) -> np.ndarray:
    windows, unplaced = _WINDOWS.copy(), np.ones((len(roll), len(_WINDOWS)), np.int64)
    for _, die in np.ndindex(len(roll), len(roll)):
        spaces = OPEN[one_way, windows] & _FACES[roll[die]] * unplaced[die]
        windows |= spaces & -spaces
        unplaced[die] &= spaces == 0
    return windows


def _one_roll(one_way: int) -> np.ndarray:
    """By kind of wild, the chances of going from one (dice, window) to another."""
    moves = np.zeros((_WILDS, HAND + 1, 64, HAND + 1, 64))
    for dice in range(HAND + 1):
        rolls = Counter(tuple(sorted(roll)) for roll in np.ndindex((len(_FACES),) * dice))
        for roll, orders in rolls.items():
            after = _windows_after(roll, one_way)
            left = dice - np.bitwise_count(after & ~_WINDOWS)
            chances = orders * (_SIDES[:, list(roll)] / 6).prod(axis=1, keepdims=True)
            moves[:, dice, _WINDOWS, left, after] += chances
    return moves.reshape(_WILDS, (HAND + 1) * 64, -1)


def _turns(one_way: int) -> np.ndarray:
    now = np.stack([np.bitwise_count(_WINDOWS), _WINDOWS & _LOW > 0, _WINDOWS & _HIGH > 0], axis=1)
    moves, ends = _one_roll(one_way), np.tile(now, (_WILDS, HAND + 1, 1))
    table = np.zeros((_WILDS, MAX_ROLLS + 1, HAND + 1, 64, 5))
    for rolls in range(1, MAX_ROLLS + 1):
        ends = np.einsum("wij,wjk->wik", moves, ends)
        table[:, rolls, ..., :IF_BEFORE] = ends.reshape(_WILDS, HAND + 1, 64, -1) - now
        # A neighbour that is filled during the turn helps for some of its rolls only.
        places = table[:, 1 : rolls + 1, ..., PLACES].mean(axis=1)
        table[:, rolls, ..., IF_BEFORE] = places[..., _WINDOWS | _BEFORE] - places
        table[:, rolls, ..., IF_AFTER] = places[..., _WINDOWS | _AFTER] - places
    return table


_TURN = np.array([_turns(one_way) for one_way in range(2)])
CERTAIN = 2**13
TURN = np.rint(_TURN.swapaxes(3, 4) * CERTAIN).astype(np.int16, order="C")
"""By `one_way`, kind of wild, rolls, a colour's window and its dice, times `CERTAIN`: the mean
number placed, the chance of filling each end, and how many more fit if a neighbour is filled."""


def _opening(pair: int, hand: int) -> np.ndarray:
    dice = np.repeat(range(3), HANDS[hand]).tolist()
    by_rolls_left, pairs = np.zeros(MAX_ROLLS + 1), 0
    for first, second in itertools.combinations(dice, 2):
        if pair != (MIXED_PAIR if first == second else SAME_PAIR):
            board = 0b11 << 2 * SEGMENT_OF_PAIR[first, second]
            window = window_of(board, sum(dice) - first - second)
            by_rolls_left += 30 / 216 * (2 + _TURN[0, 0, :, 1, window, PLACES])
            pairs += 1
    placed = np.zeros(MAX_ROLLS + 1)
    for rolls in range(1, MAX_ROLLS + 1):
        placed[rolls] = by_rolls_left[rolls] + (1 - (6 + 30 * pairs) / 216) * placed[rolls - 1]
    return placed


OPENING = np.array([[_opening(pair, h) for h in range(len(HANDS))] for pair in range(len(PAIRS))])
"""By `pair`, hand and rolls, the mean number of dice placed on an empty board."""


def _distances(one_way: int) -> np.ndarray:
    turns = np.zeros(FULL + 1)
    spaces = 1 << np.arange(SPACES)
    for size in range(SPACES - 1, 0, -1):
        boards = BOARDS[np.bitwise_count(BOARDS) == size]
        onward = turns[boards[:, None] | spaces]
        pace = later = np.zeros((len(HANDS), len(boards)))
        for colour in range(3):
            is_open = (OPEN[one_way, boards] & OF_COLOUR[colour])[:, None] & spaces > 0
            windows = window_of(boards, colour)
            places = _TURN[one_way, 0, 3, HANDS[:, colour, None], windows, PLACES]
            pace = pace + places
            later = later + places * (onward * is_open).sum(1) / np.maximum(is_open.sum(1), 1)
        with np.errstate(divide="ignore"):
            turns[boards] = ((1 + later) / pace).min(axis=0)
    turns[0] = turns[0b11] + 1
    return turns


DISTANCE = np.array([_distances(one_way) for one_way in range(2)], np.float32)
"""By `one_way` and board, about how many turns of three rolls a player alone needs to fill it."""
