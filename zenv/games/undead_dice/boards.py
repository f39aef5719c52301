"""Moving dice between the supply, the hand and the boards."""

from zenv.engine import Record, compiled, emit
from zenv.games.undead_dice.ring import COLOUR_OF, FULL, OF_COLOUR, OF_VALUE, open_spaces
from zenv.games.undead_dice.state import ENDING_ROUND, HAND, Happened


@compiled
def spaces_for(s: Record, seat: int, die: int) -> int:
    """The spaces of a seat's ring that have the colour and value of a die in hand."""
    value = s.values[die]
    of_value = FULL if value == s.wild else OF_VALUE[s.cogwheels[seat], value]
    return int(OF_COLOUR[s.colours[die]] & of_value)


@compiled
def fitting(s: Record, seat: int, die: int) -> int:
    return open_spaces(s.boards[seat], s.one_way) & spaces_for(s, seat, die)


@compiled
def fill(s: Record, seat: int, space: int) -> None:
    """Put a die on a board. The twelfth cuts short whatever else was to come."""
    s.boards[seat] |= 1 << space
    if s.boards[seat] == FULL:
        s.stage = ENDING_ROUND


@compiled
def empty(s: Record, seat: int, space: int) -> None:
    s.boards[seat] &= ~(1 << space)
    s.supply[COLOUR_OF[space]] += 1
    if s.boards[seat] == 0:
        s.cogwheels[seat] = 0


@compiled
def start_board(s: Record, segment: int, value: int) -> None:
    s.boards[s.roller] = 0b11 << 2 * int(segment)
    s.cogwheels[s.roller] = (value + 5 - segment) % 6 + 1
    emit(s, Happened.PAIR, s.roller, segment, value)


@compiled
def let_go(s: Record, die: int) -> None:
    """Take a die out of the hand, and keep the others in order."""
    for later in range(die + 1, HAND):
        s.colours[later - 1], s.values[later - 1] = s.colours[later], s.values[later]
    s.held -= 1


@compiled
def return_hand(s: Record) -> None:
    held, s.held = s.held, 0
    for die in range(held):
        s.supply[s.colours[die]] += 1
    if held:
        emit(s, Happened.RETURN, s.roller, held)
