"""Estimates that the bots and the features share. None of them looks at a hidden card."""

from typing import NamedTuple

import numpy as np

from zenv.engine import Record, compiled, inlined, seat_after
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.cards import GAIN, GAMBLE, LOSE, PLAGUE, PURGE, ROTATE, STRIKE, SWAP
from zenv.games.undead_dice.ring import FULL, OF_COLOUR, SPACES, count, lowest, open_spaces
from zenv.games.undead_dice.rules import opponents, others_take_dice, receivers
from zenv.games.undead_dice.state import ASK_START, HAND, HANDS, RED_DECK
from zenv.games.undead_dice.tables import (
    DISTANCE,
    FILLS_HIGH,
    FILLS_LOW,
    IF_AFTER,
    IF_BEFORE,
    OPENING,
    PLACES,
    TURN,
    UNIT,
    WILD_KIND,
    WINDOW,
)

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


class Prospect(NamedTuple):
    """What a board offers to the dice of one colour."""

    window: int
    wild_kind: int
    faces: int
    """Different values among its open spaces."""
    passed: float
    """The chance that a die that does not fit it fits another board."""


Prospects = tuple[Prospect, Prospect, Prospect]

WHOLE_HAND = (1 << HAND) - 1
_EVEN_SPACES = FULL // 3


@compiled
def faces_that_fit(s: Record, seat: int, spaces: int) -> int:
    """The values of some of a seat's spaces, as a set with two bits a value, the lower in use."""
    segments = (spaces | spaces >> 1) & _EVEN_SPACES
    turned = segments << 2 * max(int(s.cogwheels[seat]) - 1, 0)
    return (turned | turned >> SPACES) & FULL


@inlined
def prospect(s: Record, seat: int, board: int, colour: int, passing: bool) -> Prospect:
    is_open, coloured = open_spaces(board, s.one_way), int(OF_COLOUR[colour])
    own = faces_that_fit(s, seat, is_open & coloured)
    theirs = 0
    for steps in range(1, 1 + passing * opponents(s)):
        other = seat_after(s, seat, steps)
        theirs |= faces_that_fit(s, other, open_spaces(s.boards[other], s.one_way) & coloured)
    if s.wild:
        own_wild = 1 << 2 * int(s.wild) - 2
        misses, theirs = own | own_wild * int(own != 0), theirs | own_wild * int(theirs != 0)
    else:
        misses = own

    passed = count(theirs & ~misses) / (6 - count(misses))
    wild_kind = WILD_KIND[s.wild, s.cogwheels[seat], colour]
    return Prospect(int(WINDOW[colour, board]), wild_kind, count(own), passed)


@compiled
def prospects(s: Record, seat: int, board: int, passing: bool) -> Prospects:
    """What a seat's board offers, if it holds these dice."""
    return (
        prospect(s, seat, board, 0, passing),
        prospect(s, seat, board, 1, passing),
        prospect(s, seat, board, 2, passing),
    )


@compiled
def prospects_now(s: Record, board: int) -> Prospects:
    return prospects(s, s.roller, board, others_take_dice(s))


@inlined
def outlook(
    s: Record, offers: Prospects, dice: tuple[int, int, int], rolls: int, colour: int
) -> tuple[float, float]:
    """Of these reds, yellows and blues, about how many of one colour are placed, and passed."""

    def odds(of: int, column: int) -> float:
        offer = offers[of]
        return TURN[s.one_way, offer.wild_kind, rolls, dice[of], offer.window, column] * UNIT

    placed = odds(colour, PLACES)
    placed += odds(colour, IF_BEFORE) * odds((colour + 2) % 3, FILLS_HIGH)
    placed += odds(colour, IF_AFTER) * odds((colour + 1) % 3, FILLS_LOW)
    return placed, max(dice[colour] - placed, 0.0) * offers[colour].passed


@inlined
def hand_outlook(s: Record, offers: Prospects, hand: int, colour: int) -> tuple[float, float]:
    """`outlook` for one of the ten choices of dice."""
    if s.boards[s.roller]:
        return outlook(s, offers, (HANDS[hand, 0], HANDS[hand, 1], HANDS[hand, 2]), s.rolls, colour)
    placed = OPENING[s.pair, hand, s.rolls] * HANDS[hand, colour] / HAND
    return placed, placed / 3 * offers[colour].passed  # two pairs in three leave a die over


@compiled
def playing_on(s: Record, board: int, unplaced: int) -> tuple[int, float, float]:
    """Of a set of the dice in hand: those that fit now, and about how many will, or are passed."""
    left = unplaced
    for attempt in range(HAND * HAND):
        die = attempt % HAND
        spaces = open_spaces(board, s.one_way) & spaces_for(s, s.roller, die)
        if spaces and left >> die & 1:
            board, left = board | 1 << lowest(spaces), left & ~(1 << die)

    reds = yellows = passed = 0
    for die in range(HAND):
        if left >> die & 1:
            reds += int(s.colours[die] == 0)
            yellows += int(s.colours[die] == 1)
            passed += int(receivers(s, die) != 0)
    now, dice = count(unplaced ^ left), (reds, yellows, count(left) - reds - yellows)
    if board == 0:
        return 0, OPENING[s.pair, _HAND_OF[reds, yellows], s.rolls_left], 0.0
    offers, later, passed_later = prospects_now(s, board), 0.0, 0.0
    for colour in range(3):
        placed, given = outlook(s, offers, dice, s.rolls_left, colour)
        later, passed_later = later + placed, passed_later + given
    return now, later, passed_later if later else float(passed * others_take_dice(s))


_HAND_OF = np.zeros((HAND + 1, HAND + 1), np.int64)
_HAND_OF[HANDS[:, 0], HANDS[:, 1]] = range(len(HANDS))


# What a red card will do


@compiled
def card_outlook(s: Record) -> tuple[float, float]:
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
