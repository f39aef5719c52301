"""Carrying out a red card. `s.script` is the packed card, and `s.step` the step that it is at.

The *roller* drew the card, and the *target* is the seat whose board a step changes. `s.repeats`
counts the dice that the step has still to move, and `s.spared` the opponents that a plague has yet
to reach.
"""

from zenv.engine import Record, compiled, emit, randint, seat_after
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import empty, fill, return_hand, start_board
from zenv.games.undead_dice.piles import draw, restock, step_of
from zenv.games.undead_dice.ring import COLOUR_OF, OF_VALUE, SIDES, SPACES, VALUE_OF
from zenv.games.undead_dice.state import RED_DECK, EventKind

_HIGHEST_LOSING_GAMBLE = 3


@compiled
def draw_red_card(s: Record) -> None:
    """Return the hand, and start on the next red card. With no deck the turn just ends."""
    return_hand(s)
    s.stage = state.NEXT_STEP
    s.script = 0  # no steps
    s.step = state.BEFORE_FIRST_STEP
    if s.deck_sizes[RED_DECK]:
        s.script = draw(s, RED_DECK)
        emit(s, EventKind.CARD, s.roller, s.face_up[RED_DECK])
        restock(s, RED_DECK)


@compiled
def next_step(s: Record) -> None:
    """Begin the red card's next step, or take a plague to its next victim."""
    if s.spared == 0:
        s.step += 1
    kind, amount = step_of(s.script, s.step)
    s.actor = s.target = s.roller
    s.repeats = amount
    if kind == cards.GAMBLE:
        kind = cards.LOSE if roll_for_card(s) <= _HIGHEST_LOSING_GAMBLE else cards.GAIN

    if kind == cards.GAIN:
        s.stage = state.ASK_GAIN if s.boards[s.roller] else state.ASK_START
    elif kind == cards.LOSE:
        s.stage = state.ASK_LOSE
    elif kind == cards.STRIKE:
        s.stage = state.ASK_VICTIM
    elif kind == cards.PLAGUE:
        if s.spared == 0:  # the plague begins
            s.spared = s.players - 1
        s.spared -= 1
        victim = seat_after(s, s.roller, s.players - 1 - s.spared)
        s.actor = s.target = victim
        s.stage = state.ASK_LOSE
    elif kind == cards.SWAP:
        swap_leftwards(s, s.roller)
        emit(s, EventKind.SWAP, s.roller, seat_after(s, s.roller, 1))
    elif kind == cards.ROTATE:
        for seat in range(s.players - 1):
            swap_leftwards(s, seat)
        emit(s, EventKind.ROTATE, s.roller)
    elif kind == cards.PURGE:
        purge(s, roll_for_card(s))
    else:
        s.stage = state.ENDING_TURN


@compiled
def roll_for_card(s: Record) -> int:
    """Roll one die for a card's step, and return its value."""
    value = 1 + randint(s, SIDES)
    emit(s, EventKind.CARD_ROLL, s.roller, value)
    return value


@compiled
def swap_leftwards(s: Record, seat: int) -> None:
    """Swap a seat's board and cogwheel with those of its left neighbour."""
    left = seat_after(s, seat, 1)
    s.boards[seat], s.boards[left] = s.boards[left], s.boards[seat]
    s.cogwheels[seat], s.cogwheels[left] = s.cogwheels[left], s.cogwheels[seat]


@compiled
def purge(s: Record, value: int) -> None:
    """Remove every die of this value from every board."""
    lost = 0
    for seat in range(s.players):
        doomed = s.boards[seat] & OF_VALUE[s.cogwheels[seat], value]
        for space in range(SPACES):
            if (doomed >> space) & 1:
                empty(s, seat, space)
                lost += 1
    emit(s, EventKind.PURGE, s.roller, value, lost)


@compiled
def gain_pair(s: Record, segment: int) -> None:
    """A gain on an empty board: a starting pair on this segment, with a rolled value."""
    s.stage = state.NEXT_STEP
    value = roll_for_card(s)
    s.supply[COLOUR_OF[2 * segment]] -= 1
    s.supply[COLOUR_OF[2 * segment + 1]] -= 1
    start_board(s, segment, value)


@compiled
def gain_or_remove(s: Record, space: int) -> None:
    """Fill or empty a space of the target's board, as one repeat of `gain`, `lose` or `strike`.

    The question is asked again if the step has more repeats, unless the round has ended.
    """
    question = s.stage
    s.stage = state.NEXT_STEP
    s.repeats -= 1
    if question == state.ASK_GAIN:
        s.supply[COLOUR_OF[space]] -= 1
        fill(s, s.target, space)
        emit(s, EventKind.GAIN, s.target, space)
    else:
        value = VALUE_OF[s.cogwheels[s.target], space]
        empty(s, s.target, space)
        emit(s, EventKind.REMOVE, s.actor, s.target, space, value)
    if s.repeats and s.stage == state.NEXT_STEP:
        s.stage = question
