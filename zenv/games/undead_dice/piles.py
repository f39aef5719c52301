"""The two decks inside the record."""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Record, compiled, emit, shuffle
from zenv.games.undead_dice.cards import (
    COUNTED_STEPS,
    MAX_STEPS,
    MIXED_PAIR,
    MUST_DRAW,
    NEVER_DRAW,
    NO_STEP,
    SAME_PAIR,
    Card,
    Settings,
)
from zenv.games.undead_dice.state import GREEN_DECK, GREEN_TRAITS, NO_CARD, RED_DECK, EventKind


def pack(digits: Sequence[int]) -> int:
    """A card in four bytes, which keeps a record with 128 of them quick to copy."""
    return sum(digit << 4 * place for place, digit in enumerate(digits))


PLAIN_RULES = pack(Settings().digits())
_PLAIN_ROLLS = Settings().rolls
_COUNTED = len(COUNTED_STEPS)
_TRAITS = len(GREEN_TRAITS)


def stack(s: Record, deck: int, cards: Sequence[Card]) -> None:
    """Put a deck into a blank record."""
    pile = np.repeat(np.arange(len(cards)), [card.copies for card in cards] or 0)
    s.cards[deck, : len(cards)] = [pack(card.digits()) for card in cards]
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
    return (step & 15) + NO_STEP, step >> 4 & 15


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
    """Keep count of what the unseen cards do, as an attentive player would."""
    if deck == RED_DECK:
        for place in range(MAX_STEPS):
            kind, amount = step_of(card, place)
            s.red_steps[max(kind, 0)] += change * (kind != NO_STEP)
            s.red_amounts[min(max(kind, 0), _COUNTED - 1)] += change * amount  # 0 for the others
        return
    rolls, passing, pair, one_way, wild, straight, rot, rainbow = settings_of(card)
    traits = (
        *(rolls < _PLAIN_ROLLS, rolls > _PLAIN_ROLLS, passing == 0),
        *(pair == SAME_PAIR, pair == MIXED_PAIR, one_way == 1),
        *(wild == 1, wild == 2, wild == 3, wild == 4, wild == 5, wild == 6),
        *(straight == MUST_DRAW, straight == NEVER_DRAW, rot == 1, rainbow == 1),
    )
    for trait in range(_TRAITS):
        s.green_traits[trait] += change * traits[trait]


def hidden(s: Record, seat: int) -> dict[str, np.ndarray]:
    """The order of the cards that are still to be drawn."""
    return {"piles": np.arange(s.piles.shape[1]) < s.unseen[:, None]}


@compiled
def resample(s: Record) -> None:
    for deck in (GREEN_DECK, RED_DECK):
        pile = s.piles[deck, : s.unseen[deck]]
        # Sorted first, so that the new order says nothing of the old one.
        for end in range(1, len(pile)):
            place = end
            while place > 0 and pile[place - 1] > pile[place]:
                pile[place - 1], pile[place] = pile[place], pile[place - 1]
                place -= 1
        shuffle(s, pile)
