"""Proving, from the cards that everybody can count, that a game can no longer be won.

A red leaves the Village only by a cure, which uses up a black of its rank, or by a bomb, which
takes three cards of that rank with a black among them. Every doubt goes the players' way: any
unseen card may be the next that is drawn, and there is always room for it.
"""

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.games.village.cards import BLACK, NO_CARD, RANK_NAMES, RANKS, RED, colour_of, rank_of
from zenv.games.village.reserve import PILE_CAP


def why_lost(s: Record) -> str | None:
    """Why a running game cannot be won, or None if the counts do not prove that."""
    held = s.held[: s.players].astype(int)  # [seats, ranks, colours]
    to_come = _cards_to_come(s)
    cards_needed = 0
    for rank in np.flatnonzero(s.showing):
        reds = int(s.showing[rank])
        needed = _cards_to_clear(reds, held[:, rank], to_come[rank])
        if needed is None:
            blacks = int(held[:, rank, BLACK].sum() + to_come[rank, BLACK])
            return _why_rank_is_stuck(RANK_NAMES[rank], reds, blacks)
        cards_needed += needed

    cards_left = int(s.left.sum()) + int(s.hand != NO_CARD)
    if cards_needed <= cards_left:
        return None
    left = counted(cards_left, "is", "are") if cards_left else "none is"
    needed_cards = counted(cards_needed, "more card")
    return f"Clearing the Village takes at least {needed_cards}, and {left} left to play."


def _cards_to_come(s: Record) -> np.ndarray:
    """`[ranks, colours]`: the cards that are unseen, on top of a pile B, or in hand."""
    cards = np.zeros((RANKS, 2), int) + s.unseen
    for card in (s.hand, *s.top_of_b[: s.players]):
        if card != NO_CARD:
            cards[rank_of(card), colour_of(card)] += 1
    return cards


def _cards_to_clear(reds: int, held: np.ndarray, to_come: np.ndarray) -> int | None:
    """The fewest more cards of a rank that could clear its reds from the Village; None if none.

    `held` is `[seats, colours]`, and `to_come` is `[colours]`.
    """
    ways = []
    cures = max(reds - held[:, BLACK].sum(), 0)
    if cures <= to_come[BLACK]:
        ways.append(cures)
    for own in held:  # a bomb's cards must all be in one Reserve
        lacks_black = int(own[BLACK] == 0)
        for_bomb = max(PILE_CAP - own[RED] - own[BLACK], lacks_black)
        if for_bomb <= to_come.sum() and lacks_black <= to_come[BLACK]:
            ways.append(for_bomb)
    return int(min(ways)) if ways else None


def _why_rank_is_stuck(rank: str, reds: int, blacks: int) -> str:
    stuck = f"The red {rank}" if reds == 1 else f"The {reds} red {rank}s"
    if blacks == 0:
        return f"{stuck} in the Village cannot be cleared: no black {rank} is left."
    left = counted(blacks, f"black {rank} is", f"black {rank}s are")
    return f"{stuck} in the Village cannot be cleared: only {left} left, and no bomb can be made."
