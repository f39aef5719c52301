"""Estimates that the bots and the features share. None of them looks at a hidden card."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zenv.engine import Record, compiled, inlined, seat_after
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.cards import (
    GAIN,
    GAMBLE,
    LOSE,
    MAX_ROLLS,
    MIXED_PAIR,
    PAIRS,
    PLAGUE,
    PURGE,
    ROTATE,
    SAME_PAIR,
    STRIKE,
    SWAP,
)
from zenv.games.undead_dice.ring import (
    BOARDS,
    COLOUR_OF,
    FULL,
    OF_COLOUR,
    OPEN,
    SEGMENT_OF_PAIR,
    SPACES,
    count,
    lowest,
    open_spaces,
)
from zenv.games.undead_dice.rules import opponents, others_take_dice, receivers
from zenv.games.undead_dice.state import ASK_GAIN, ASK_START, HAND, HANDS, RED_DECK

LEVEL = 1e-6
"""Estimates this close are equal, so that rounding never settles a choice."""

# How far a board is from full


def _distances(one_way: bool) -> np.ndarray:
    """For every board, the mean rolls that one well-chosen die at a time needs to fill it, / 4.

    So a missing die counts about 1, and less where several spaces of its colour are open at once.
    """
    is_open = OPEN[int(one_way), :, None] >> np.arange(SPACES) & 1
    by_colour = np.roll(np.arange(SPACES), 1).reshape(3, 4)  # the middle two share a value
    rolls = np.zeros(FULL + 1)
    for size in range(SPACES - 1, 0, -1):
        layer = BOARDS[np.bitwise_count(BOARDS) == size]
        onward = np.where(is_open[layer], rolls[layer[:, None] | 1 << np.arange(SPACES)], np.inf)
        by_face = np.minimum.reduceat(onward[:, by_colour], [0, 1, 3], axis=2)
        fits = np.isfinite(by_face)
        with np.errstate(divide="ignore"):
            rolls[layer] = ((6 + by_face.sum(axis=2, where=fits)) / fits.sum(axis=2)).min(axis=1)
    rolls[0] = rolls[0b11] + 6  # about the dice that it takes to roll a pair
    return (rolls / 4).astype(np.float32)


_DISTANCES = np.array([_distances(one_way=False), _distances(one_way=True)])


@compiled
def distance(s: Record, board: int) -> float:
    return float(_DISTANCES[s.one_way, board])


@compiled
def distance_after(s: Record, space: int) -> float:
    """The distance of the board in question, once the answer is this space."""
    board = int(s.boards[s.target])
    if s.stage == ASK_START:
        return distance(s, 0b11 << space // 2 * 2)
    return distance(s, board | 1 << space if s.stage <= ASK_GAIN else board & ~(1 << space))


# What a hand will do this turn


@functools.cache
def _hits(wild: int, rolls: int, faces: int, dice: int, rolled: int = 0) -> float:
    """Dice of one colour placed on average, on open spaces of so many different values."""
    if not (rolls and faces and dice):
        return 0.0
    if rolled == dice:
        return _hits(wild, rolls - 1, faces, dice)
    chance = (faces + wild) / 6
    hit = 1 + _hits(wild, rolls, faces - 1, dice - 1, rolled)
    return chance * hit + (1 - chance) * _hits(wild, rolls, faces, dice, rolled + 1)


def _opening(pair: int, rolls: int, hand: int) -> float:
    """Dice that a hand places on an empty board on average: a pair, and maybe the third."""
    dice = np.repeat(range(3), HANDS[hand]).tolist()
    pairs = []
    for first, second in itertools.combinations(dice, 2):
        if pair != (MIXED_PAIR if first == second else SAME_PAIR):
            space, third = 2 * SEGMENT_OF_PAIR[first, second], sum(dice) - first - second
            pairs.append([COLOUR_OF[space - 1], COLOUR_OF[(space + 2) % SPACES]].count(third))
    placed, still_rolling = 0.0, 1.0
    for left in range(rolls, 0, -1):
        placed += still_rolling * sum(30 / 216 * (2 + _hits(0, left, faces, 1)) for faces in pairs)
        still_rolling *= 1 - (6 + 30 * len(pairs)) / 216
    return placed


def _table(function: Callable[..., float], *shape: int) -> np.ndarray:
    return np.reshape([function(*index) for index in np.ndindex(shape)], shape)


_HITS = _table(_hits, 2, MAX_ROLLS + 1, 4, HAND + 1)
_OPENINGS = _table(_opening, len(PAIRS), MAX_ROLLS + 1, len(HANDS))
_FOLLOWS = _table(lambda wild, rolls: 1 - ((5 - wild) / 6) ** ((rolls + 1) / 2), 2, MAX_ROLLS + 1)
"""The chance that a die fills a space that opens during the turn, with about half of it left."""


class Prospect(NamedTuple):
    """What a board offers to the dice of one colour."""

    faces: int
    """Different values among its open spaces."""
    behind_same: int
    """Spaces that filling an open space of the same colour would open."""
    behind_previous: int
    """The same for the colour before it on the ring."""
    behind_next: int
    passed: float
    """The chance that a die that does not fit it fits another board."""


Prospects = tuple[Prospect, Prospect, Prospect]

_EVEN_SPACES = FULL // 3


@compiled
def faces_that_fit(s: Record, seat: int, spaces: int) -> int:
    """The values of some of a seat's spaces, as a set with two bits a value, the lower in use."""
    segments = (spaces | spaces >> 1) & _EVEN_SPACES
    turned = segments << 2 * max(int(s.cogwheels[seat]) - 1, 0)
    return (turned | turned >> SPACES) & FULL


@compiled
def prospect(s: Record, board: int, colour: int, passing: bool) -> Prospect:
    is_open, coloured = open_spaces(board, s.one_way), int(OF_COLOUR[colour])
    own = faces_that_fit(s, s.roller, is_open & coloured)
    theirs = 0
    for steps in range(1, 1 + passing * opponents(s)):
        other = seat_after(s, s.roller, steps)
        theirs |= faces_that_fit(s, other, open_spaces(s.boards[other], s.one_way) & coloured)
    if s.wild:
        own_wild = 1 << 2 * int(s.wild) - 2
        misses, theirs = own | own_wild * int(own != 0), theirs | own_wild * int(theirs != 0)
    else:
        misses = own

    closed = coloured & ~(board | is_open)
    same = is_open & coloured
    previous, following = (
        is_open & OF_COLOUR[(colour + 2) % 3],
        is_open & OF_COLOUR[(colour + 1) % 3],
    )
    twins = count(same) - count(own)  # two open spaces of one value fill one after the other
    return Prospect(
        count(own),
        twins + count(closed & open_spaces(same, s.one_way)),
        count(closed & open_spaces(previous, s.one_way)),
        count(closed & open_spaces(following, s.one_way)),
        count(theirs & ~misses) / (6 - count(misses)),
    )


@compiled
def prospects(s: Record, board: int) -> Prospects:
    """What the roller's board offers, if it holds these dice."""
    passing = others_take_dice(s)
    return (
        prospect(s, board, 0, passing),
        prospect(s, board, 1, passing),
        prospect(s, board, 2, passing),
    )


@inlined
def outlook(
    s: Record, offers: Prospects, dice: tuple[int, int, int], rolls: int
) -> tuple[float, float]:
    """About how many of these reds, yellows and blues will be placed, and how many passed."""
    wild = int(s.wild != 0)
    direct = (
        _HITS[wild, rolls, offers[0].faces, dice[0]],
        _HITS[wild, rolls, offers[1].faces, dice[1]],
        _HITS[wild, rolls, offers[2].faces, dice[2]],
    )
    filled = (
        direct[0] / max(offers[0].faces, 1),
        direct[1] / max(offers[1].faces, 1),
        direct[2] / max(offers[2].faces, 1),
    )
    placed = passed = 0.0
    for colour in range(3):
        offer, spare = offers[colour], dice[colour] - direct[colour]
        by_same = offer.behind_same * filled[colour] * spare * (dice[colour] > 1)
        by_others = offer.behind_previous * filled[(colour + 2) % 3]
        by_others += offer.behind_next * filled[(colour + 1) % 3]
        later = _FOLLOWS[wild, rolls] * (by_same + by_others * spare)
        placed += direct[colour] + later
        passed += (spare - later) * offer.passed
    return placed, passed


@inlined
def hand_outlook(s: Record, offers: Prospects, hand: int) -> tuple[float, float]:
    """`outlook` for one of the ten choices of dice."""
    placed, passed = outlook(s, offers, (HANDS[hand, 0], HANDS[hand, 1], HANDS[hand, 2]), s.rolls)
    if s.boards[s.roller]:
        return placed, passed
    placed = _OPENINGS[s.pair, s.rolls, hand]
    return placed, passed * placed / 9  # a pair leaves one die of the three, most of the time


@compiled
def playing_on(s: Record) -> tuple[int, float, float]:
    """For a straight: its dice that fit at once, and about how many more are placed and passed."""
    board, left = int(s.boards[s.roller]), 0b111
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
    now, dice = HAND - count(left), (reds, yellows, count(left) - reds - yellows)
    if board == 0:
        return 0, _OPENINGS[s.pair, s.rolls_left, _HAND_OF[reds, yellows]], 0.0
    later, passed_later = outlook(s, prospects(s, board), dice, s.rolls_left)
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
