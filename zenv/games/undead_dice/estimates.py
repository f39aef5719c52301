"""Estimates that the bots and the features share. None of them looks at a hidden card."""

from typing import NamedTuple

import numpy as np

from zenv.engine import Record, compiled, inlined, seat_after
from zenv.engine._numba.bits import count
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.cards import GAIN, GAMBLE, LOSE, PLAGUE, PURGE, ROTATE, STRIKE, SWAP
from zenv.games.undead_dice.lookups import (
    CERTAIN,
    DISTANCE,
    FILLS_HIGH,
    FILLS_LOW,
    IF_AFTER,
    IF_BEFORE,
    OPENING,
    PLACES,
    TURN,
    WILD_KIND,
    window_of,
)
from zenv.games.undead_dice.ring import FULL, OF_COLOUR, SPACES, open_spaces
from zenv.games.undead_dice.rules import dice_wanted, opponents, others_take_dice
from zenv.games.undead_dice.state import ASK_START, HAND, HANDS, RED_DECK

LEVEL = 1e-6
"""Estimates this close are equal, so that rounding never settles a choice."""


@compiled
def distance(s: Record, board: int) -> float:
    return np.float64(DISTANCE[s.one_way, board])


@compiled
def board_after(s: Record, space: int) -> int:
    """The board in question, once the answer is this space."""
    if s.stage == ASK_START:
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
_BARRED = np.array([-np.inf, 0.0])
_SHARES = np.arange(7)[:, None] / np.arange(6, 0, -1)
"""By the values that a die may show, and those that it is known not to, the chance that it does."""


@inlined
def faces_that_fit(s: Record, seat: int, board: int) -> int:
    """The colours and values that a seat's open spaces take, as one set: see `of_colour`."""
    spaces = int(open_spaces(board, s.one_way)) * _EACH_COLOUR & _OWN_SPACES
    turned = ((spaces | spaces >> 1) & _EVEN_SPACES) << 2 * max(int(s.cogwheels[seat]) - 1, 0)
    return (turned | turned >> SPACES) & _EVEN_SPACES


@compiled
def of_colour(faces: int, colour: int) -> int:
    """One colour's values, as a set with two bits a value, the lower in use."""
    return faces >> _FACE_BITS * colour & FULL


@inlined
def passing_chances(s: Record, seat: int, board: int, passing: bool) -> Chances:
    """By colour, the chance that a die that does not fit this board of a seat fits another's."""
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
    wild = 1 << 2 * int(s.wild) >> 2
    own, theirs = own | wild * int(own != 0), theirs | wild * int(theirs != 0)
    return _SHARES[count(theirs & ~own), count(own)]


class Prospects(NamedTuple):
    """What a board offers to the roller's dice, by colour."""

    rows: ByColour
    """Where its chances start in `_CHANCES`."""
    passed: Chances


_CHANCES, _STRIDES = TURN.ravel(), tuple(stride // TURN.itemsize for stride in TURN.strides)


@inlined
def prospects(s: Record, board: int, rolls: int) -> Prospects:
    rows = row_of(s, board, rolls, 0), row_of(s, board, rolls, 1), row_of(s, board, rolls, 2)
    return Prospects(rows, passing_chances(s, s.roller, board, others_take_dice(s)))


@inlined
def row_of(s: Record, board: int, rolls: int, colour: int) -> int:
    wild_kind = WILD_KIND[s.wild, s.cogwheels[s.roller], colour]
    table = int(s.one_way) * _STRIDES[0] + wild_kind * _STRIDES[1] + int(rolls) * _STRIDES[2]
    return int(table + window_of(int(board), colour) * _STRIDES[3])


@inlined
def chance_of(offers: Prospects, dice: ByColour, colour: int, column: int) -> int:
    place = np.uint64(offers.rows[colour] + dice[colour] * _STRIDES[4] + column)
    # The lookup gives 0 for no dice too, but the compiler cannot know that and skip it.
    return int(_CHANCES[place]) * (dice[colour] > 0)


@inlined
def expected_dice(offers: Prospects, dice: ByColour) -> ExpectedDice:
    """For these reds, yellows and blues, on a board that is not empty."""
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
"""By `pair`, rolls, hand and colour, the mean number of dice placed on an empty board."""
_LEFT_OVER = _OPENED / 3  # two pairs in three leave a die over


@inlined
def expected_from_hand(s: Record, offers: Prospects, hand: int) -> ExpectedDice:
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
    """For each choice of dice. Written out, each call is compiled for its own hand."""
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
    best, to_beat = 0, -100.0
    for hand in range(len(HANDS)):
        placed, passed = expected[hand]
        worth = placed - cost_of_passing * passed + _BARRED[allowed >> hand & 1]
        if worth > to_beat:
            best, to_beat = hand, worth + LEVEL
    return best


@compiled
def playing_on(s: Record, board: int, unplaced: int) -> tuple[int, float, float]:
    """Of some dice in hand: those that fit now, and about how many more will fit, or be passed."""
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
    """About how many dice the next red card gives the roller, and takes from the mean opponent."""
    own, rivals = int(s.boards[s.roller]), opponents(s)
    size = count(own)
    their_size = struck = 0.0
    for steps in range(1, 1 + rivals):
        other_size = count(s.boards[seat_after(s, s.roller, steps)])
        their_size += other_size / rivals
        struck = max(struck, other_size)

    steps, amounts = s.red_steps, s.red_amounts
    gambled = steps[GAMBLE] / 2, amounts[GAMBLE] / 2
    gains, losses = steps[GAIN] + gambled[0], steps[LOSE] + gambled[0]
    gained = min(amounts[GAIN] + gambled[1], gains * (SPACES - size)) if own else 2 * gains
    lost = min(amounts[LOSE] + gambled[1], losses * size) + steps[PURGE] * size / 6
    taken = min(float(amounts[STRIKE]), steps[STRIKE] * struck) / rivals
    taken += min(float(amounts[PLAGUE]), steps[PLAGUE] * their_size) + steps[PURGE] * their_size / 6

    left = s.boards[seat_after(s, s.roller, 1)]
    traded = (steps[SWAP] + steps[ROTATE]) * (count(left) - size)
    cards = max(int(s.unseen[RED_DECK]), 1)
    return (gained - lost + traded) / cards, (taken + traded / rivals) / cards
