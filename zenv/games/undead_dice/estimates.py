"""Estimates that the bots and the features share. None of them looks at a hidden card.

They rest on lookup tables, computed on import. The four spaces of a colour are adjacent, and take a
low, a middle (twice) and a high value. A *window* is a 6-bit set: those four spaces and the
neighbour on either side. Within a window the tables are exact, but for red cards and the choice of
space for a die that fits several.
"""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from zenv.engine import Record, compiled, inlined, seat_after
from zenv.engine._numba.intrinsics import count
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.ring import (
    BOARDS,
    FULL,
    OF_COLOUR,
    OPEN,
    SEGMENT_OF_PAIR,
    SPACES,
    VALUE_OF,
    Boards,
    open_spaces,
)
from zenv.games.undead_dice.rules import dice_wanted, opponents, others_take_dice
from zenv.games.undead_dice.state import HAND, HANDS, RED_DECK

_BEFORE, _LOW, _MIDDLE, _HIGH, _AFTER = 0b1, 0b10, 0b1100, 0b10000, 0b100000
_WINDOWS = np.arange(64)
_FACES = (_LOW, _MIDDLE, _HIGH, _LOW | _MIDDLE | _HIGH, 0)  # the last two: wild, and a miss
# [kind of wild, face]: how many of a die's sides count as each of `_FACES`. The kinds of wild value
# are none, the window's low, middle or high value, and any other.
_SIDES = np.array(
    [[1, 1, 1, 0, 3], [0, 1, 1, 1, 3], [1, 0, 1, 1, 3], [1, 1, 0, 1, 3], [1, 1, 1, 1, 2]]
)
_WILDS = len(_SIDES)
WILD_KIND = np.minimum((np.arange(7)[:, None, None] - VALUE_OF.take([11, 3, 7], axis=1)) % 6, 3) + 1
WILD_KIND[0] = 0
"""`[wild value, cogwheel, colour]`: the row of `_SIDES` that applies."""


@register_jitable  # type: ignore[untyped-decorator]
def window_of(board: Boards, colour: int) -> Boards:
    """The six spaces around one colour, as a bit set. Python may pass an array of boards."""
    return (board << 2 | board >> SPACES - 2) >> 4 * colour & 63


PLACES, FILLS_LOW, FILLS_HIGH, IF_BEFORE, IF_AFTER = range(5)


def _windows_after(roll: tuple[int, ...], one_way: int) -> np.ndarray:
    """`[64]`: each window after placing all that fits of a roll, given as indices of `_FACES`."""
    windows, unplaced = _WINDOWS.copy(), np.ones((len(roll), len(_WINDOWS)), np.int64)
    for _, die in np.ndindex(len(roll), len(roll)):
        spaces = OPEN[one_way, windows] & _FACES[roll[die]] * unplaced[die]
        windows |= spaces & -spaces
        unplaced[die] &= spaces == 0
    return windows


def _one_roll(one_way: int) -> np.ndarray:
    """One roll's transition matrices `[kind of wild, state, state]`; a state is (dice, window)."""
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
    """`[wilds, rolls, dice, window, 5]`: the columns of `TURN`, from powers of `_one_roll`."""
    now = np.stack([np.bitwise_count(_WINDOWS), _WINDOWS & _LOW > 0, _WINDOWS & _HIGH > 0], axis=1)
    moves, ends = _one_roll(one_way), np.tile(now, (_WILDS, HAND + 1, 1))
    table = np.zeros((_WILDS, cards.MAX_ROLLS + 1, HAND + 1, 64, 5))
    for rolls in range(1, cards.MAX_ROLLS + 1):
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
"""`[one_way, kind of wild, rolls, window, dice of the colour, 5]`, in units of 1 / `CERTAIN`.

The columns are the expected dice placed (PLACES), the chances of filling the low and the high end,
and the extra dice placed if the neighbour before or after is filled during the turn."""


def _opening(pair: int, hand: int) -> np.ndarray:
    """`[rolls]`: the expected dice that a hand places on an empty board, under a `pair` rule.

    Of 216 rolls, 30 make each allowed pair, 6 are triples that end the turn, and the rest roll
    again.
    """
    dice = np.repeat(range(3), HANDS[hand]).tolist()
    by_rolls_left, pairs = np.zeros(cards.MAX_ROLLS + 1), 0
    for first, second in itertools.combinations(dice, 2):
        if pair != (cards.MIXED_PAIR if first == second else cards.SAME_PAIR):
            board = 0b11 << 2 * SEGMENT_OF_PAIR[first, second]
            window = window_of(board, sum(dice) - first - second)
            by_rolls_left += 30 / 216 * (2 + _TURN[0, 0, :, 1, window, PLACES])
            pairs += 1
    placed = np.zeros(cards.MAX_ROLLS + 1)
    for rolls in range(1, cards.MAX_ROLLS + 1):
        placed[rolls] = by_rolls_left[rolls] + (1 - (6 + 30 * pairs) / 216) * placed[rolls - 1]
    return placed


OPENING = np.array(
    [[_opening(pair, h) for h in range(len(HANDS))] for pair in range(len(cards.PAIRS))]
)
"""`[pair, hand, rolls]`: the expected dice placed on an empty board."""


def _distances(one_way: int) -> np.ndarray:
    """`[boards]`: the approximate turns to fill each board, working back from the full one.

    turns = min over hands of (1 + sum(placed * turns after one more die)) / sum(placed), where the
    sums run over the colours.
    """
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
"""`[one_way, board]`: about how many turns of three rolls one player needs to fill it."""


# The estimates, in compiled code

TIE_TOLERANCE = 1e-6
"""Estimates this close count as tied, so that rounding never decides a choice."""


@compiled
def distance(s: Record, board: int) -> float:
    """About how many turns one player needs to fill this board."""
    return np.float64(DISTANCE[s.one_way, board])


@compiled
def board_after(s: Record, space: int) -> int:
    """The target's board after `space` is chosen: a starting pair, or that space toggled."""
    if s.stage == state.ASK_START:
        return 0b11 << space // 2 * 2
    return int(s.boards[s.target]) ^ 1 << space


# What a hand will do this turn

ByColour = tuple[int, int, int]
Chances = tuple[float, float, float]
ExpectedDice = tuple[float, float]
"""About how many dice are placed, and how many are passed."""

WHOLE_HAND = (1 << HAND) - 1
_FACE_BITS = 21  # for each colour in a set of faces, with room to turn the cogwheel
_EACH_COLOUR = sum(1 << _FACE_BITS * colour for colour in range(3))
_OWN_SPACES = sum(int(OF_COLOUR[colour]) << _FACE_BITS * colour for colour in range(3))
_EVEN_SPACES = FULL // 3 * _EACH_COLOUR
_BARRED = np.array([-np.inf, 0.0])  # added to the value of an illegal and of a legal hand
_SHARES = np.arange(7)[:, None] / np.arange(6, 0, -1)
"""`[a, b]`: a / (6 - b), the chance that a die shows one of a values, given none of b others."""


@inlined
def faces_that_fit(s: Record, seat: int, board: int) -> int:
    """The (colour, value) pairs that a board's open spaces accept, packed as `of_colour` reads.

    It masks the open spaces by colour, merges each segment's two bits, and rotates by the cogwheel.
    """
    spaces = int(open_spaces(board, s.one_way)) * _EACH_COLOUR & _OWN_SPACES
    turned = ((spaces | spaces >> 1) & _EVEN_SPACES) << 2 * max(int(s.cogwheels[seat]) - 1, 0)
    return (turned | turned >> SPACES) & _EVEN_SPACES


@compiled
def of_colour(faces: int, colour: int) -> int:
    """One colour's part of `faces_that_fit`: bit 2 * (value - 1) is set for each value."""
    return faces >> _FACE_BITS * colour & FULL


@inlined
def passing_chances(s: Record, seat: int, board: int, passing: bool) -> Chances:
    """For each colour, P(a die fits an opponent's board | it does not fit `board`)."""
    theirs = 0
    for steps in range(1, 1 + opponents(s)):
        other = seat_after(s, seat, steps)
        theirs |= faces_that_fit(s, other, s.boards[other]) * passing
    own = faces_that_fit(s, seat, board)
    return (
        passing_chance(s, of_colour(own, 0), of_colour(theirs, 0)),
        passing_chance(s, of_colour(own, 1), of_colour(theirs, 1)),
        passing_chance(s, of_colour(own, 2), of_colour(theirs, 2)),
    )


@inlined
def passing_chance(s: Record, own: int, theirs: int) -> float:
    """P(a die shows one of `theirs` | none of `own`), for sets of values from `of_colour`."""
    wild = 1 << 2 * int(s.wild) >> 2
    own, theirs = own | wild * int(own != 0), theirs | wild * int(theirs != 0)
    return _SHARES[count(theirs & ~own), count(own)]


class Prospects(NamedTuple):
    """What `expected_dice` needs to know of a board, for each colour."""

    rows: ByColour
    """The offset of the board's entries in `_CHANCES`, which is `TURN` flattened."""
    passed: Chances


_CHANCES, _STRIDES = TURN.ravel(), tuple(stride // TURN.itemsize for stride in TURN.strides)


@inlined
def prospects(s: Record, board: int, rolls: int) -> Prospects:
    rows = row_of(s, board, rolls, 0), row_of(s, board, rolls, 1), row_of(s, board, rolls, 2)
    return Prospects(rows, passing_chances(s, s.roller, board, others_take_dice(s)))


@inlined
def row_of(s: Record, board: int, rolls: int, colour: int) -> int:
    """The flat offset of `TURN[one_way, kind of wild, rolls, window]`, for one colour."""
    wild_kind = WILD_KIND[s.wild, s.cogwheels[s.roller], colour]
    table = int(s.one_way) * _STRIDES[0] + wild_kind * _STRIDES[1] + int(rolls) * _STRIDES[2]
    return int(table + window_of(int(board), colour) * _STRIDES[3])


@inlined
def chance_of(offers: Prospects, dice: ByColour, colour: int, column: int) -> int:
    """One `column` of `TURN` for the dice of one colour, in units of 1 / `CERTAIN`."""
    place = np.uint64(offers.rows[colour] + dice[colour] * _STRIDES[4] + column)
    # The lookup gives 0 for no dice too, but the compiler cannot know that and skip it.
    return int(_CHANCES[place]) * (dice[colour] > 0)


@inlined
def expected_dice(offers: Prospects, dice: ByColour) -> ExpectedDice:
    """The expected dice placed and passed when rolling `dice` against a non-empty board.

    For each colour, placed = PLACES + IF_BEFORE * P(the previous colour fills its high end) +
    IF_AFTER * P(the next colour fills its low end), and passed = (dice - placed) * P(pass).
    """
    all_placed = all_passed = 0.0
    for colour in range(3):
        if dice[colour]:
            before, after = (colour + 2) % 3, (colour + 1) % 3
            helped = chance_of(offers, dice, colour, IF_BEFORE)
            helped *= chance_of(offers, dice, before, FILLS_HIGH)
            if_after = chance_of(offers, dice, colour, IF_AFTER)
            helped += if_after * chance_of(offers, dice, after, FILLS_LOW)
            placed = (chance_of(offers, dice, colour, PLACES) * CERTAIN + helped) / CERTAIN**2
            all_placed += placed
            all_passed += max(dice[colour] - placed, 0.0) * offers.passed[colour]
    return all_placed, all_passed


_OPENED = np.ascontiguousarray(OPENING.swapaxes(1, 2)[..., None] * HANDS / HAND)
"""`[pair, rolls, hand, colour]`: the expected dice placed on an empty board."""
_LEFT_OVER = _OPENED / 3  # two pairs in three leave a die over


@inlined
def expected_from_hand(s: Record, offers: Prospects, hand: int) -> ExpectedDice:
    """The expected dice placed and passed in a whole turn with one of `HANDS`."""
    if s.boards[s.roller]:
        return expected_dice(offers, (HANDS[hand, 0], HANDS[hand, 1], HANDS[hand, 2]))
    all_placed = all_passed = 0.0
    for colour in range(3):
        if HANDS[hand, colour]:
            all_placed += _OPENED[s.pair, s.rolls, hand, colour]
            all_passed += _LEFT_OVER[s.pair, s.rolls, hand, colour] * offers.passed[colour]
    return all_placed, all_passed


@compiled
def expected_by_hand(s: Record) -> tuple[ExpectedDice, ...]:
    """`expected_from_hand` for every hand. Unrolled, so that each hand is a compiled constant."""
    offers = prospects(s, s.boards[s.roller], s.rolls)
    return (
        expected_from_hand(s, offers, 0), expected_from_hand(s, offers, 1),
        expected_from_hand(s, offers, 2), expected_from_hand(s, offers, 3),
        expected_from_hand(s, offers, 4), expected_from_hand(s, offers, 5),
        expected_from_hand(s, offers, 6), expected_from_hand(s, offers, 7),
        expected_from_hand(s, offers, 8), expected_from_hand(s, offers, 9),
    )  # fmt: skip


@inlined
def best_hand(expected: tuple[ExpectedDice, ...], allowed: int, cost_of_passing: float) -> int:
    """The hand in the bit set `allowed` that maximises placed - cost_of_passing * passed."""
    best, to_beat = 0, -100.0
    for hand in range(len(HANDS)):
        placed, passed = expected[hand]
        value = placed - cost_of_passing * passed + _BARRED[allowed >> hand & 1]
        if value > to_beat:
            best, to_beat = hand, value + TIE_TOLERANCE
    return best


@compiled
def playing_on(s: Record, board: int, unplaced: int) -> tuple[int, float, float]:
    """Place the dice in the bit set `unplaced` on a copy of `board`, and estimate the rest.

    Returns how many fit now, and the expected numbers placed by later rolls and passed.
    """
    left, was_left = unplaced, 0
    while left != was_left:
        was_left = left
        for die in range(HAND):
            spaces = open_spaces(board, s.one_way) & spaces_for(s, s.roller, die)
            fits = left >> die & int(spaces != 0)
            board, left = board | (spaces & -spaces) * fits, left ^ fits << die

    reds = yellows = 0
    for die in range(HAND):
        reds += left >> die & int(s.colours[die] == 0)
        yellows += left >> die & int(s.colours[die] == 1)
    if board == 0:
        return 0, OPENING[s.pair, _HAND_OF[reds, yellows], s.rolls_left], 0.0
    dice = reds, yellows, count(left) - reds - yellows
    later, passed = expected_dice(prospects(s, board, s.rolls_left), dice)
    if not later:
        passed = float(count(left & dice_wanted(s)) * others_take_dice(s))
    return count(unplaced ^ left), later, passed


_HAND_OF = np.zeros((HAND + 1, HAND + 1), np.int64)
_HAND_OF[HANDS[:, 0], HANDS[:, 1]] = range(len(HANDS))


# What a red card will do


@compiled
def expected_from_card(s: Record) -> tuple[float, float]:
    """The expected dice that the next red card gives the roller, and takes from each opponent.

    It averages the tallies of the unseen cards' steps, each capped by the dice that it can move.
    """
    own, rivals = int(s.boards[s.roller]), opponents(s)
    size = count(own)
    their_size = struck = 0.0
    for steps in range(1, 1 + rivals):
        other_size = count(s.boards[seat_after(s, s.roller, steps)])
        their_size += other_size / rivals
        struck = max(struck, other_size)

    steps, amounts = s.red_steps, s.red_amounts
    gambled = steps[cards.GAMBLE] / 2, amounts[cards.GAMBLE] / 2
    gains, losses = steps[cards.GAIN] + gambled[0], steps[cards.LOSE] + gambled[0]
    gained = min(amounts[cards.GAIN] + gambled[1], gains * (SPACES - size)) if own else 2 * gains
    lost = min(amounts[cards.LOSE] + gambled[1], losses * size) + steps[cards.PURGE] * size / 6
    taken = min(float(amounts[cards.STRIKE]), steps[cards.STRIKE] * struck) / rivals
    taken += (
        min(float(amounts[cards.PLAGUE]), steps[cards.PLAGUE] * their_size)
        + steps[cards.PURGE] * their_size / 6
    )

    left = s.boards[seat_after(s, s.roller, 1)]
    traded = (steps[cards.SWAP] + steps[cards.ROTATE]) * (count(left) - size)
    unseen = max(int(s.unseen[RED_DECK]), 1)
    return (gained - lost + traded) / unseen, (taken + traded / rivals) / unseen
