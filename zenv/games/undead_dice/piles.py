"""The two decks inside the record: packed cards, drawing, reshuffling, and tallying the unseen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zenv.engine import Record, compiled, emit, inlined, shuffle
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.cards import Card, Settings
from zenv.games.undead_dice.state import GREEN_DECK, NO_CARD, RED_DECK, EventKind

_DIGIT_BITS = 4
_DIGIT_MASK = (1 << _DIGIT_BITS) - 1


def pack(digits: Sequence[int]) -> int:
    """Pack a card's `digits` four bits each. Small cards keep the record quick to copy."""
    return sum(digit << (_DIGIT_BITS * place) for place, digit in enumerate(digits))


PLAIN_RULES = pack(Settings().digits())
_PLAIN_ROLLS = Settings().rolls
_LAST_COUNTED_STEP = len(cards.COUNTED_STEPS) - 1
_TRAIT_COUNT = len(state.GREEN_TRAITS)


class SettingDigits(NamedTuple):
    """A green card's `Settings` as numbers, for compiled code."""

    rolls: int
    passing: int
    pair: int
    one_way: int
    wild: int
    straight: int
    rot: int
    rainbow: int


def stack(s: Record, deck: int, deck_cards: Sequence[Card]) -> None:
    """Put a deck into a blank record: each card packed, and a pile of their numbers."""
    pile = [number for number, card in enumerate(deck_cards) for _ in range(card.copies)]
    s.cards[deck, : len(deck_cards)] = [pack(card.digits()) for card in deck_cards]
    s.piles[deck, : len(pile)] = pile
    s.deck_sizes[deck] = len(pile)


@inlined
def digit_of(card: int, place: int) -> int:
    """One of the digits of a packed card. Past the last, they are 0."""
    return (int(card) >> (_DIGIT_BITS * place)) & _DIGIT_MASK


@compiled
def settings_of(card: int) -> SettingDigits:
    """Unpack a green card."""
    return SettingDigits(
        rolls=digit_of(card, 0),
        passing=digit_of(card, 1),
        pair=digit_of(card, 2),
        one_way=digit_of(card, 3),
        wild=digit_of(card, 4),
        straight=digit_of(card, 5),
        rot=digit_of(card, 6),
        rainbow=digit_of(card, 7),
    )


@compiled
def step_of(card: int, place: int) -> tuple[int, int]:
    """The kind and number of a packed red card's step. Past its end, that is `NO_STEP` and 0."""
    kind = digit_of(card, 2 * int(place)) + cards.NO_STEP
    amount = digit_of(card, 2 * int(place) + 1)
    return kind, amount


@compiled
def draw(s: Record, deck: int) -> int:
    """Turn up the next card, and return it packed."""
    s.unseen[deck] -= 1
    s.face_up[deck] = s.piles[deck, s.unseen[deck]]
    card = int(s.cards[deck, s.face_up[deck]])
    tally(s, deck, card, -1)
    return card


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
        tally_steps(s, card, change)
    else:
        tally_traits(s, card, change)


@inlined
def tally_steps(s: Record, card: int, change: int) -> None:
    """Add `change` times a red card's steps to `red_steps`, and their numbers to `red_amounts`."""
    for place in range(cards.MAX_STEPS):
        kind, amount = step_of(card, place)
        # To avoid branches, a missing step or number adds 0 to the nearest valid entry.
        entry = max(kind, 0)
        s.red_steps[entry] += change * (kind != cards.NO_STEP)
        s.red_amounts[min(entry, _LAST_COUNTED_STEP)] += change * amount


@inlined
def tally_traits(s: Record, card: int, change: int) -> None:
    """Add `change` to the entry of `green_traits` for each trait that a green card has."""
    settings = settings_of(card)
    has_trait = (  # in the order of GREEN_TRAITS
        settings.rolls < _PLAIN_ROLLS,
        settings.rolls > _PLAIN_ROLLS,
        settings.passing == 0,
        settings.pair == cards.SAME_PAIR,
        settings.pair == cards.MIXED_PAIR,
        settings.one_way == 1,
        settings.wild == 1,
        settings.wild == 2,
        settings.wild == 3,
        settings.wild == 4,
        settings.wild == 5,
        settings.wild == 6,
        settings.straight == cards.MUST_DRAW,
        settings.straight == cards.NEVER_DRAW,
        settings.rot == 1,
        settings.rainbow == 1,
    )
    for trait in range(_TRAIT_COUNT):
        s.green_traits[trait] += change * has_trait[trait]


def hidden(s: Record, seat: int) -> dict[str, np.ndarray]:
    """What no seat may see: a mask `[decks, MAX_CARDS]` of the piles' undrawn cards."""
    return {"piles": np.arange(s.piles.shape[1]) < s.unseen[:, None]}


@compiled
def resample(s: Record) -> None:
    """Reshuffle the undrawn cards of both decks."""
    for deck in (GREEN_DECK, RED_DECK):
        pile = s.piles[deck, : s.unseen[deck]]
        insertion_sort(pile)  # so that the real order cannot leak into the result
        shuffle(s, pile)


@inlined
def insertion_sort(items: np.ndarray) -> None:
    """Sort in place. Numba's own sort allocates memory, which a kernel may not."""
    for end in range(1, len(items)):
        place = end
        while place > 0 and items[place - 1] > items[place]:
            items[place - 1], items[place] = items[place], items[place - 1]
            place -= 1
