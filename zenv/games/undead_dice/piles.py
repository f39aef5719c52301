"""The cards in play: the two decks inside the record, and the steps of a red card."""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Record, compiled, emit, randint, seat_after, shuffle
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import empty, fill, return_hand, start_board
from zenv.games.undead_dice.cards import Card, Settings
from zenv.games.undead_dice.ring import COLOUR_OF, OF_VALUE, SPACES, VALUE_OF
from zenv.games.undead_dice.state import GREEN_DECK, NO_CARD, RED_DECK, EventKind


def pack(digits: Sequence[int]) -> int:
    """Pack a card's `digits` four bits each. Small cards keep the record quick to copy."""
    return sum(digit << 4 * place for place, digit in enumerate(digits))


PLAIN_RULES = pack(Settings().digits())
_PLAIN_ROLLS = Settings().rolls
_COUNTED = len(cards.COUNTED_STEPS)
_TRAITS = len(state.GREEN_TRAITS)


def stack(s: Record, deck: int, deck_cards: Sequence[Card]) -> None:
    """Put a deck into a blank record."""
    pile = np.repeat(np.arange(len(deck_cards)), [card.copies for card in deck_cards] or 0)
    s.cards[deck, : len(deck_cards)] = [pack(card.digits()) for card in deck_cards]
    s.piles[deck, : len(pile)] = pile
    s.deck_sizes[deck] = len(pile)


@compiled
def settings_of(card: int) -> tuple[int, int, int, int, int, int, int, int]:
    """A packed green card's settings, in the order of `Settings`."""
    card = int(card)
    low, high = card & 0xFFFF, card >> 16
    return (
        *(low & 15, low >> 4 & 15, low >> 8 & 15, low >> 12),
        *(high & 15, high >> 4 & 15, high >> 8 & 15, high >> 12),
    )


@compiled
def step_of(card: int, place: int) -> tuple[int, int]:
    """The kind and number of a packed red card's step. Past its end, that is `NO_STEP`."""
    step = int(card) >> 8 * int(place)
    return (step & 15) + cards.NO_STEP, step >> 4 & 15


@compiled
def draw(s: Record, deck: int) -> int:
    """Turn up the next card, and return it packed."""
    s.unseen[deck] -= 1
    s.face_up[deck] = s.piles[deck, s.unseen[deck]]
    tally(s, deck, s.cards[deck, s.face_up[deck]], -1)
    return int(s.cards[deck, s.face_up[deck]])


@compiled
def restock(s: Record, deck: int) -> None:
    """Reshuffle a deck that has run out, at once, so that players see what may come next."""
    if s.unseen[deck] == 0 and s.deck_sizes[deck] > 0:
        s.unseen[deck] = s.deck_sizes[deck]
        shuffle(s, s.piles[deck, : s.unseen[deck]])
        for place in range(s.unseen[deck]):
            tally(s, deck, s.cards[deck, s.piles[deck, place]], 1)
        if s.face_up[deck] != NO_CARD:
            emit(s, EventKind.SHUFFLE, s.roller, deck)


@compiled
def tally(s: Record, deck: int, card: int, change: int) -> None:
    """Add (`change` 1) or remove (-1) a packed card in the tallies of what unseen cards do."""
    if deck == RED_DECK:
        for place in range(cards.MAX_STEPS):
            kind, amount = step_of(card, place)
            s.red_steps[max(kind, 0)] += change * (kind != cards.NO_STEP)
            s.red_amounts[min(max(kind, 0), _COUNTED - 1)] += change * amount  # 0 for the others
        return
    rolls, passing, pair, one_way, wild, straight, rot, rainbow = settings_of(card)
    traits = (
        *(rolls < _PLAIN_ROLLS, rolls > _PLAIN_ROLLS, passing == 0),
        *(pair == cards.SAME_PAIR, pair == cards.MIXED_PAIR, one_way == 1),
        *(wild == 1, wild == 2, wild == 3, wild == 4, wild == 5, wild == 6),
        *(straight == cards.MUST_DRAW, straight == cards.NEVER_DRAW, rot == 1, rainbow == 1),
    )
    for trait in range(_TRAITS):
        s.green_traits[trait] += change * traits[trait]


def hidden(s: Record, seat: int) -> dict[str, np.ndarray]:
    """The order of the cards that are still to be drawn."""
    return {"piles": np.arange(s.piles.shape[1]) < s.unseen[:, None]}


@compiled
def resample(s: Record) -> None:
    """Reshuffle the undrawn cards of both decks."""
    for deck in (GREEN_DECK, RED_DECK):
        pile = s.piles[deck, : s.unseen[deck]]
        # Insertion sort first, so that the real order cannot leak into the result.
        for end in range(1, len(pile)):
            place = end
            while place > 0 and pile[place - 1] > pile[place]:
                pile[place - 1], pile[place] = pile[place], pile[place - 1]
                place -= 1
        shuffle(s, pile)


# Carrying out the steps of a red card


@compiled
def draw_red_card(s: Record) -> None:
    """Return the hand, and start on the next red card. With no deck the turn just ends."""
    return_hand(s)
    s.stage, s.script, s.step = state.NEXT_STEP, 0, -1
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
        kind = cards.LOSE if roll_for_card(s) <= 3 else cards.GAIN

    if kind == cards.GAIN:
        s.stage = state.ASK_GAIN if s.boards[s.roller] else state.ASK_START
    elif kind == cards.LOSE:
        s.stage = state.ASK_LOSE
    elif kind == cards.STRIKE:
        s.stage = state.ASK_VICTIM
    elif kind == cards.PLAGUE:
        s.spared = (s.spared if s.spared else s.players - 1) - 1
        s.actor = s.target = seat_after(s, s.roller, s.players - 1 - s.spared)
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
    """Remove every die of this value from every board."""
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
    """A gain on an empty board: a starting pair on this segment, with a rolled value."""
    s.stage = state.NEXT_STEP
    value = roll_for_card(s)
    s.supply[COLOUR_OF[2 * segment]] -= 1
    s.supply[COLOUR_OF[2 * segment + 1]] -= 1
    start_board(s, segment, value)


@compiled
def gain_or_remove(s: Record, space: int) -> None:
    """One repeat of `gain`, `lose` or `strike`."""
    question, s.stage = s.stage, state.NEXT_STEP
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
