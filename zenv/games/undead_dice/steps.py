"""Carrying out the steps of a red card."""

from zenv.engine import Record, compiled, emit, randint, seat_after
from zenv.games.undead_dice.boards import empty, fill, return_hand, start_board
from zenv.games.undead_dice.cards import GAIN, GAMBLE, LOSE, PLAGUE, PURGE, ROTATE, STRIKE, SWAP
from zenv.games.undead_dice.piles import draw, restock, step_of
from zenv.games.undead_dice.ring import COLOUR_OF, OF_VALUE, SPACES, VALUE_OF
from zenv.games.undead_dice.state import (
    ASK_GAIN,
    ASK_LOSE,
    ASK_START,
    ASK_VICTIM,
    ENDING_TURN,
    NEXT_STEP,
    RED_DECK,
    EventKind,
)


@compiled
def draw_red_card(s: Record) -> None:
    return_hand(s)
    s.stage, s.script, s.step = NEXT_STEP, 0, -1
    if s.deck_sizes[RED_DECK]:
        s.script = draw(s, RED_DECK)
        emit(s, EventKind.CARD, s.roller, s.face_up[RED_DECK])
        restock(s, RED_DECK)


@compiled
def next_step(s: Record) -> None:
    """Begin the script's next step, or take a plague to its next victim."""
    if s.spared == 0:
        s.step += 1
    kind, amount = step_of(s.script, s.step)
    s.actor = s.target = s.roller
    s.repeats = amount
    if kind == GAMBLE:
        kind = LOSE if roll_for_card(s) <= 3 else GAIN

    if kind == GAIN:
        s.stage = ASK_GAIN if s.boards[s.roller] else ASK_START
    elif kind == LOSE:
        s.stage = ASK_LOSE
    elif kind == STRIKE:
        s.stage = ASK_VICTIM
    elif kind == PLAGUE:
        s.spared = (s.spared if s.spared else s.players - 1) - 1
        s.actor = s.target = seat_after(s, s.roller, s.players - 1 - s.spared)
        s.stage = ASK_LOSE
    elif kind == SWAP:
        swap_leftwards(s, s.roller)
        emit(s, EventKind.SWAP, s.roller, seat_after(s, s.roller, 1))
    elif kind == ROTATE:
        for seat in range(s.players - 1):
            swap_leftwards(s, seat)
        emit(s, EventKind.ROTATE, s.roller)
    elif kind == PURGE:
        purge(s, roll_for_card(s))
    else:
        s.stage = ENDING_TURN


@compiled
def roll_for_card(s: Record) -> int:
    value = 1 + randint(s, 6)
    emit(s, EventKind.CARD_ROLL, s.roller, value)
    return value


@compiled
def swap_leftwards(s: Record, seat: int) -> None:
    left = seat_after(s, seat, 1)
    s.boards[seat], s.boards[left] = s.boards[left], s.boards[seat]
    s.cogwheels[seat], s.cogwheels[left] = s.cogwheels[left], s.cogwheels[seat]


@compiled
def purge(s: Record, value: int) -> None:
    lost = 0
    for seat in range(s.players):
        doomed = s.boards[seat] & OF_VALUE[s.cogwheels[seat], value]
        for space in range(SPACES):
            if doomed >> space & 1:
                empty(s, seat, space)
                lost += 1
    emit(s, EventKind.PURGE, s.roller, value, lost)


@compiled
def gain_pair(s: Record, segment: int) -> None:
    s.stage = NEXT_STEP
    value = roll_for_card(s)
    s.supply[COLOUR_OF[2 * segment]] -= 1
    s.supply[COLOUR_OF[2 * segment + 1]] -= 1
    start_board(s, segment, value)


@compiled
def gain_or_remove(s: Record, space: int) -> None:
    """One repeat of `gain`, `lose` or `strike`."""
    question, s.stage = s.stage, NEXT_STEP
    s.repeats -= 1
    if question == ASK_GAIN:
        s.supply[COLOUR_OF[space]] -= 1
        fill(s, s.target, space)
        emit(s, EventKind.GAIN, s.target, space)
    else:
        value = VALUE_OF[s.cogwheels[s.target], space]
        empty(s, s.target, space)
        emit(s, EventKind.REMOVE, s.actor, s.target, space, value)
    if s.repeats and s.stage == NEXT_STEP:
        s.stage = question
