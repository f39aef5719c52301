"""For a position by hand: deciding which of the cards that do not show are still face down.

The others are discards. Arrays of cards are `[RANKS, 2]`, and count the copies by rank and colour.
"""

from dataclasses import dataclass

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.engine.position import Fields
from zenv.errors import ZenvError
from zenv.games.village.cards import (
    BLACK,
    COLOURS,
    COPIES,
    KINDS,
    NO_CARD,
    RANK_NAMES,
    RANKS,
    RED,
    card_of,
)
from zenv.games.village.deal import PLACES, VILLAGE, A, B, top_index, top_zombie_index
from zenv.games.village.observation import EMPTY

# By colour
PILE_FIELDS = ("pile_reds", "pile_blacks")
_UNSEEN_FIELDS = ("unseen_reds", "unseen_blacks")


@dataclass
class _Division:
    """The cards that do not show, as they are divided so far."""

    unseen: np.ndarray
    discards: np.ndarray
    is_given: np.ndarray
    """`[2]`: the colours whose unseen counts the user gave, which must not change."""


def count_unseen(s: Record, fields: Fields, rounds: int) -> None:
    """Divide the cards that are not face up into `s.unseen` and `s.discards`.

    `rounds` is the number of complete rounds played. The piles must have their sizes already.
    """
    if "b_rank" in fields:
        tops = card_of(fields["b_rank"], fields.get("b_black", RED))
        s.top_of_b[: s.players] = np.where(s.left[: s.players, B] > 0, tops, NO_CARD)
    division = _divide_as_given(fields, _count_face_up(s, fields))
    if "b_rank" not in fields:
        _choose_tops(s, fields, division)

    in_own_piles = s.left.sum() - np.count_nonzero(s.left[:, B])  # the tops of B show
    face_down = int(in_own_piles + s.zombies_left + s.face_down)
    _choose_discards(s, division, face_down, rounds)

    named = ", ".join(name for name in _UNSEEN_FIELDS if name in fields) or "cards_left"
    if division.unseen.sum() != face_down:
        raise ZenvError(
            f"{named}: {division.unseen.sum()} cards are unseen, but {face_down} lie face down, "
            "going by `cards_left`, `zombies_left` and `village`"
        )
    discarded_blacks = division.discards[:, BLACK].sum()
    if not s.attacked and discarded_blacks < rounds:
        raise ZenvError(
            f"{named}: with no attack yet, the zombie pile has shown {counted(rounds, 'black')}, "
            f"and only {discarded_blacks} are out of the game"
        )
    s.unseen[:] = division.unseen
    s.discards[:] = division.discards


def _count_face_up(s: Record, fields: Fields) -> np.ndarray:
    """`[RANKS, 2]`: how many copies of each card show. Raises if there are not so many."""
    loose = [card for card in (s.hand, *s.top_of_b[: s.players]) if card != NO_CARD]
    shown = np.bincount(np.array(loose, int), minlength=KINDS).reshape(RANKS, 2)
    shown += s.held.sum(axis=0)
    shown[:, RED] += s.showing
    if shown.max() > COPIES:
        rank, colour = np.argwhere(shown > COPIES)[0]
        sources = ("village", "showing", "hand_rank", PILE_FIELDS[colour], "b_rank")
        raise ZenvError(
            f"{', '.join(name for name in sources if name in fields)}: {shown[rank, colour]} "
            f"{COLOURS[colour]} {RANK_NAMES[rank]}s show, and there are only {COPIES}"
        )
    return shown


def _divide_as_given(fields: Fields, shown: np.ndarray) -> _Division:
    """Take the unseen counts that were given. Of any other colour, all but `shown` are unseen."""
    unseen = COPIES - shown
    is_given = np.array([name in fields for name in _UNSEEN_FIELDS])
    for colour in np.flatnonzero(is_given):
        name = _UNSEEN_FIELDS[colour]
        for rank in range(RANKS):
            if fields[name][rank] > unseen[rank, colour]:
                raise ZenvError(
                    f"{name}[{RANK_NAMES[rank]}]: at most {unseen[rank, colour]}, since the "
                    f"position shows {shown[rank, colour]} of the {COPIES}"
                )
        unseen[:, colour] = fields[name]
    return _Division(unseen, discards=COPIES - shown - unseen, is_given=is_given)


def _choose_tops(s: Record, fields: Fields, division: _Division) -> None:
    """Take a top card for each pile B: from the discards if possible, or else from the unseen."""
    for seat in np.flatnonzero(s.left[: s.players, B]):
        is_allowed = np.ones(2, bool)  # by colour
        if "b_black" in fields:
            is_allowed = np.arange(2) == fields["b_black"][seat]
        if division.discards[:, is_allowed].any():
            source = division.discards
            candidates = np.where(is_allowed & division.is_given, source, 0)
        else:
            source = division.unseen
            candidates = np.where(is_allowed & ~division.is_given, source, 0)
        if not candidates.any():
            raise ZenvError("b_rank: no card is left for pile B to show; it is not an unseen one")
        card = candidates.argmax()  # an index into the flat array is a card's number
        s.top_of_b[seat] = card
        source.flat[card] -= 1


def _choose_discards(s: Record, division: _Division, face_down: int, rounds: int) -> None:
    """Discard the commonest unseen cards, one at a time, until only `face_down` are unseen."""
    # The zombie pile shows blacks until an attack, which throws out those in the Village.
    blacks_due = PLACES - int(s.all_showing) if s.attacked else rounds
    while division.unseen.sum() > face_down:
        candidates = np.where(division.is_given, 0, division.unseen)
        if not candidates.any():
            return
        if division.discards[:, BLACK].sum() < blacks_due and candidates[:, BLACK].any():
            candidates[:, RED] = 0
        card = candidates.argmax()  # an index into the flat array is a card's number
        division.unseen.flat[card] -= 1
        division.discards.flat[card] += 1


def deal_unseen(s: Record, village: np.ndarray) -> None:
    """Fill `s.deck`, with the unseen cards in its face-down places. The engine shuffles those.

    `village [PLACES]` is encoded like the view's field of that name.
    """
    cards = np.repeat(range(KINDS), s.unseen.ravel()).tolist()

    def stack(top: int, count: int) -> None:
        s.deck[top + 1 - count : top + 1] = [cards.pop() for _ in range(count)]

    for seat in range(s.players):
        stack(top_index(s, seat, A), s.left[seat, A])
        if s.left[seat, B]:
            s.deck[top_index(s, seat, B)] = s.top_of_b[seat]
            stack(top_index(s, seat, B) - 1, s.left[seat, B] - 1)
    stack(top_zombie_index(s), s.zombies_left)
    for place in np.flatnonzero(village != EMPTY):
        if s.face_up[place]:
            s.deck[VILLAGE + place] = card_of(village[place], RED)
        else:
            s.deck[VILLAGE + place] = cards.pop()
