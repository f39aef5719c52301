"""The lookups behind `estimates.py`, computed on import: what a turn is expected to place.

The four spaces of a colour are adjacent, and take a low, a middle (twice) and a high value. A
*window* is a 6-bit set of filled spaces: those four and the neighbour on either side. Within a
window the lookups are exact, but for red cards and the choice of space for a die that fits several.
"""

import itertools
from collections import Counter

import numpy as np
from numba.extending import register_jitable

from zenv.games.undead_dice import cards
from zenv.games.undead_dice.ring import (
    BOARDS,
    COLOUR_COUNT,
    FIRST_SEGMENT,
    FULL,
    OF_COLOUR,
    OPEN,
    SEGMENT_OF_PAIR,
    SIDES,
    SPACE_BITS,
    SPACES,
    SPACES_PER_COLOUR,
    VALUE_OF,
    Boards,
)
from zenv.games.undead_dice.state import HAND, HANDS

# The parts of a window
_BEFORE = 0b000001
_LOW = 0b000010
_MIDDLE = 0b001100
_HIGH = 0b010000
_AFTER = 0b100000
_WINDOW_COUNT = 64
_WINDOWS = np.arange(_WINDOW_COUNT)

_FACES = (_LOW, _MIDDLE, _HIGH, _LOW | _MIDDLE | _HIGH, 0)
"""The spaces of a window that a die can match. The last two are a wild die, and a miss."""
_SIDES_PER_FACE = np.array(
    [
        [1, 1, 1, 0, 3],  # no value is wild
        [0, 1, 1, 1, 3],  # the window's low value is
        [1, 0, 1, 1, 3],  # its middle value is
        [1, 1, 0, 1, 3],  # its high value is
        [1, 1, 1, 1, 2],  # another value is
    ]
)
"""`[kind of wild, face]`: how many of a die's sides count as each of `_FACES`."""
_WILD_KIND_COUNT = len(_SIDES_PER_FACE)
_NO_WILD = 0
_LOW_SPACES = [11, 3, 7]  # by colour

# The columns of `TURN`
_COLUMN_COUNT = 5
PLACES, FILLS_LOW, FILLS_HIGH, IF_BEFORE, IF_AFTER = range(_COLUMN_COUNT)

_USUAL_ROLLS = cards.Settings().rolls
_ROLL_COUNT = SIDES**HAND
_ROLLS_PER_PAIR = 30  # in which two given dice are alike, and the third is not
_TRIPLES = 6


def _wild_kinds() -> np.ndarray:
    """`[wild value, cogwheel, colour]`: the row of `_SIDES_PER_FACE` that applies."""
    wild_values = np.arange(SIDES + 1)[:, None, None]
    low_values = VALUE_OF.take(_LOW_SPACES, axis=1)
    above_low = (wild_values - low_values) % SIDES
    kinds = np.minimum(1 + above_low, _WILD_KIND_COUNT - 1)
    kinds[0] = _NO_WILD
    return kinds


WILD_KIND = _wild_kinds()


@register_jitable  # type: ignore[untyped-decorator]
def window_of(board: Boards, colour: int) -> Boards:
    """The six spaces around one colour, as a bit set. Python may pass an array of boards."""
    turned = (board << 2) | (board >> (SPACES - 2))  # red's window starts two spaces before 0
    return (turned >> (SPACES_PER_COLOUR * colour)) & (_WINDOW_COUNT - 1)


def _windows_after(roll: tuple[int, ...], one_way: int) -> np.ndarray:
    """`[windows]`: each window after placing all that fits of a roll, given as `_FACES` indices."""
    windows = _WINDOWS.copy()
    is_unplaced = np.ones((len(roll), _WINDOW_COUNT), bool)
    for _ in roll:  # one die may open a space for another, so go through them once for each
        for die, face in enumerate(roll):
            fitting = np.where(is_unplaced[die], OPEN[one_way, windows] & _FACES[face], 0)
            windows |= fitting & -fitting  # the lowest of those spaces
            is_unplaced[die] &= fitting == 0
    return windows


def _one_roll(one_way: int) -> np.ndarray:
    """One roll's transition matrices, `[kind of wild, state, next state]`.

    A state is `dice in hand * _WINDOW_COUNT + window`, for the dice of the window's colour.
    """
    state_shape = (HAND + 1, _WINDOW_COUNT)
    matrices = np.zeros((_WILD_KIND_COUNT, *state_shape, *state_shape))
    for dice in range(HAND + 1):
        ordered_rolls = np.ndindex((len(_FACES),) * dice)
        for roll, orders in Counter(tuple(sorted(roll)) for roll in ordered_rolls).items():
            after = _windows_after(roll, one_way)
            dice_left = dice - np.bitwise_count(after & ~_WINDOWS)
            face_chances = _SIDES_PER_FACE[:, list(roll)] / SIDES
            roll_chances = orders * face_chances.prod(axis=1, keepdims=True)
            matrices[:, dice, _WINDOWS, dice_left, after] += roll_chances
    return matrices.reshape(_WILD_KIND_COUNT, (HAND + 1) * _WINDOW_COUNT, -1)


def _whole_turns(one_way: int) -> np.ndarray:
    """`[kind of wild, rolls, dice, window, column]`: `TURN`, from powers of `_one_roll`."""
    # [windows, 3]: what PLACES, FILLS_LOW and FILLS_HIGH measure the change of
    at_start = np.stack(
        [np.bitwise_count(_WINDOWS), (_WINDOWS & _LOW) > 0, (_WINDOWS & _HIGH) > 0], axis=1
    )
    one_roll = _one_roll(one_way)
    at_end = np.tile(at_start, (_WILD_KIND_COUNT, HAND + 1, 1))  # their means after the rolls
    lookup = np.zeros(
        (_WILD_KIND_COUNT, cards.MAX_ROLLS + 1, HAND + 1, _WINDOW_COUNT, _COLUMN_COUNT)
    )
    for rolls in range(1, cards.MAX_ROLLS + 1):
        at_end = np.einsum("wij,wjk->wik", one_roll, at_end)
        by_dice_and_window = at_end.reshape(_WILD_KIND_COUNT, HAND + 1, _WINDOW_COUNT, -1)
        lookup[:, rolls, ..., :IF_BEFORE] = by_dice_and_window - at_start
        # A neighbour that is filled during the turn helps for some of its rolls only.
        placed = lookup[:, 1 : rolls + 1, ..., PLACES].mean(axis=1)
        lookup[:, rolls, ..., IF_BEFORE] = placed[..., _WINDOWS | _BEFORE] - placed
        lookup[:, rolls, ..., IF_AFTER] = placed[..., _WINDOWS | _AFTER] - placed
    return lookup


_TURN = np.array([_whole_turns(one_way) for one_way in range(2)])
"""`[one_way, kind of wild, rolls, dice of the colour, window, column]`: `TURN` before rounding."""
CERTAIN = 2**13
TURN = np.rint(_TURN.swapaxes(3, 4) * CERTAIN).astype(np.int16, order="C")
"""`[one_way, kind of wild, rolls, window, dice of the colour, column]`, in units of 1 / `CERTAIN`.

The columns are the expected dice placed (PLACES), the chances of filling the low and the high end,
and the extra dice placed if the neighbour before or after is filled during the turn."""


def _opening(pair_rule: int, hand: int) -> np.ndarray:
    """`[rolls]`: the expected dice that a hand places on an empty board, with so many rolls.

    A roll with a pair that `pair_rule` allows starts the board, and the third die plays on. A
    triple ends the turn, and any other roll is made again.
    """
    colours = np.repeat(range(COLOUR_COUNT), HANDS[hand]).tolist()
    from_pair = np.zeros(cards.MAX_ROLLS + 1)  # the dice placed through a pair on the next roll
    allowed_pairs = 0
    for first, second in itertools.combinations(colours, 2):
        barring_rule = cards.MIXED_PAIR if first == second else cards.SAME_PAIR
        if pair_rule != barring_rule:
            board = FIRST_SEGMENT << (2 * SEGMENT_OF_PAIR[first, second])
            third = sum(colours) - first - second
            third_is_placed = _TURN[0, _NO_WILD, :, 1, window_of(board, third), PLACES]
            from_pair += _ROLLS_PER_PAIR / _ROLL_COUNT * (2 + third_is_placed)
            allowed_pairs += 1

    reroll_chance = 1 - (_TRIPLES + _ROLLS_PER_PAIR * allowed_pairs) / _ROLL_COUNT
    placed = np.zeros(cards.MAX_ROLLS + 1)
    for rolls in range(1, cards.MAX_ROLLS + 1):
        placed[rolls] = from_pair[rolls] + reroll_chance * placed[rolls - 1]
    return placed


OPENING = np.array(
    [[_opening(rule, hand) for hand in range(len(HANDS))] for rule in range(len(cards.PAIRS))]
)
"""`[pair rule, hand, rolls]`: the expected dice placed on an empty board."""


def _distances(one_way: int) -> np.ndarray:
    """`[boards]`: the approximate turns to fill each board, working back from the full one.

    turns = min over hands of (1 + sum(placed * turns after one more die)) / sum(placed), where the
    sums run over the colours.
    """
    turns = np.zeros(FULL + 1)
    placed_in_a_turn = _TURN[one_way, _NO_WILD, _USUAL_ROLLS, ..., PLACES]  # [dice, window]
    for size in range(SPACES - 1, 0, -1):
        boards = BOARDS[np.bitwise_count(BOARDS) == size]
        turns_after = turns[boards[:, None] | SPACE_BITS]  # [boards, space that is filled next]
        all_placed = np.zeros((len(HANDS), len(boards)))
        weighted_turns = np.zeros((len(HANDS), len(boards)))
        for colour in range(COLOUR_COUNT):
            open_of_colour = OPEN[one_way, boards] & OF_COLOUR[colour]
            is_open = (open_of_colour[:, None] & SPACE_BITS) > 0  # [boards, spaces]
            open_count = np.maximum(is_open.sum(axis=1), 1)
            placed = placed_in_a_turn[HANDS[:, colour, None], window_of(boards, colour)]
            all_placed += placed
            weighted_turns += placed * (turns_after * is_open).sum(axis=1) / open_count
        with np.errstate(divide="ignore"):  # a hand that can place nothing takes for ever
            turns[boards] = ((1 + weighted_turns) / all_placed).min(axis=0)
    turns[0] = turns[FIRST_SEGMENT] + 1  # an empty board takes a turn to start
    return turns


DISTANCE = np.array([_distances(one_way) for one_way in range(2)], np.float32)
"""`[one_way, board]`: about how many turns of three rolls one player needs to fill it."""
