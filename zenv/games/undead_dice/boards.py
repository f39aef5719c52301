"""Moving dice between the supply, the hand and the boards.

A `die` is a place in the hand. Sets of spaces or of dice are integers with a bit for each.
"""

import numpy as np

from zenv.engine import Record, compiled, emit, inlined
from zenv.games.undead_dice import state
from zenv.games.undead_dice.ring import (
    COLOUR_OF,
    FIRST_SEGMENT,
    FULL,
    OF_COLOUR,
    OF_VALUE,
    SIDES,
    open_spaces,
)
from zenv.games.undead_dice.state import HAND, EventKind


def _matching_spaces() -> np.ndarray:
    """`[wild value, cogwheel, die's value, die's colour]`: the bit set of matching spaces."""
    of_value = np.tile(OF_VALUE, (SIDES + 1, 1, 1))
    for wild in range(SIDES + 1):
        of_value[wild, :, wild] = FULL
    return (of_value[..., None] & OF_COLOUR).astype(np.int16)


_SPACES_FOR = _matching_spaces()


@compiled
def spaces_for(s: Record, seat: int, die: int) -> int:
    """The spaces of a seat's ring that have the colour and value of a die in hand."""
    return int(np.int64(_SPACES_FOR[s.wild, s.cogwheels[seat], s.values[die], s.colours[die]]))


@inlined
def fitting(s: Record, seat: int, die: int) -> int:
    """The bit set of a seat's open spaces that a die in hand fits."""
    return open_spaces(s.boards[seat], s.one_way) & spaces_for(s, seat, die)


@inlined
def dice_that_fit(s: Record, seat: int) -> int:
    """The bit set of the dice in hand that fit an open space of a seat's board."""
    found = 0
    for die in range(HAND):  # all three, since a loop of varying length is mispredicted
        found |= int(fitting(s, seat, die) != 0) << die
    return found & dice_in_hand(s)


@compiled
def dice_in_hand(s: Record) -> int:
    """The bit set of the places in the hand that hold a die."""
    return (1 << int(s.held)) - 1


@compiled
def fill(s: Record, seat: int, space: int) -> None:
    """Put a die on a board. The twelfth ends the round, even in the middle of a card."""
    s.boards[seat] |= 1 << space
    if s.boards[seat] == FULL:
        s.stage = state.ENDING_ROUND


@compiled
def empty(s: Record, seat: int, space: int) -> None:
    """Return the die on a space to the supply. An empty board loses its cogwheel."""
    s.boards[seat] &= ~(1 << space)
    s.supply[COLOUR_OF[space]] += 1
    if s.boards[seat] == 0:
        s.cogwheels[seat] = 0


@compiled
def start_board(s: Record, segment: int, value: int) -> None:
    """Put the roller's starting pair on a segment, and turn the cogwheel to give it `value`."""
    s.boards[s.roller] = FIRST_SEGMENT << (2 * int(segment))
    s.cogwheels[s.roller] = (value - 1 + SIDES - segment) % SIDES + 1
    emit(s, EventKind.PAIR, s.roller, segment, value)


@compiled
def let_go(s: Record, die: int) -> None:
    """Take a die out of the hand, and keep the others in order."""
    for place in range(HAND - 1):
        source = place + int(place >= die)  # earlier dice stay, and later ones move up
        s.colours[place] = s.colours[source]
        s.values[place] = s.values[source]
    s.held -= 1


@compiled
def return_hand(s: Record) -> None:
    """Put the dice in hand back in the supply."""
    held = s.held
    s.held = 0
    for die in range(HAND):  # an empty place adds 0: a loop of varying length is mispredicted
        s.supply[s.colours[die]] += die < held
    if held:
        emit(s, EventKind.RETURN, s.roller, held)
