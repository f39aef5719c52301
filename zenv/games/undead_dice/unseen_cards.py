"""Which cards are still in a deck, going by a view, which only tallies what they do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine import Record
from zenv.errors import ZenvError
from zenv.games.undead_dice.cards import Card
from zenv.games.undead_dice.piles import tally
from zenv.games.undead_dice.state import GREEN_DECK, NO_CARD, RED_DECK

_COUNT = {GREEN_DECK: "green_unseen", RED_DECK: "red_unseen"}
_TALLIES = {GREEN_DECK: ("green_traits",), RED_DECK: ("red_steps", "red_amounts")}
_MAX_NODES = 20_000  # of the search for cards; a limit on time would depend on the machine
_INFEASIBLE = 2  # a status of `milp`


def stack_unseen(s: Record, deck: int, cards: Sequence[Card], fields: Mapping[str, Any]) -> None:
    """Put cards that fit the fields first in a deck's pile, and tally them."""
    if not cards:
        return
    size, copies = int(s.deck_sizes[deck]), np.array([card.copies for card in cards])
    available, count = copies.copy(), fields.get(_COUNT[deck])
    if deck == GREEN_DECK:  # each round has drawn one, and an empty deck is restocked at once
        count = size - int(s.round_number) % size
        if count < size and s.face_up[deck] != NO_CARD:
            available[s.face_up[deck]] -= 1
        if fields.get(_COUNT[deck], count) != count:
            raise ZenvError(
                f"{_COUNT[deck]}: `scores` makes this round {s.round_number}, "
                f"in which {count} of the {size} cards are unseen"
            )
    elif count is not None and not 1 <= count <= size:
        raise ZenvError(f"{_COUNT[deck]}: 1 to {size} of this deck's cards are unseen, not {count}")

    unseen = _spread(available, count or size)
    if named := [name for name in _TALLIES[deck] if name in fields]:
        effects = np.array([_effect(s, deck, number, named) for number in range(len(cards))]).T
        totals = np.concatenate([fields[name] for name in named])
        if (effects @ unseen != totals).any():
            unseen = _search(available, count, effects, totals, ", ".join(named))

    numbers = np.arange(len(cards))
    s.piles[deck, :size] = [*np.repeat(numbers, unseen), *np.repeat(numbers, copies - unseen)]
    s.unseen[deck] = unseen.sum()
    for number in s.piles[deck, : s.unseen[deck]]:
        tally(s, deck, s.cards[deck, number], 1)


def _spread(available: np.ndarray, count: int) -> np.ndarray:
    """The copies of each card among `count` that are taken evenly from a sorted deck."""
    pile = np.repeat(np.arange(len(available)), available)
    taken = pile[(2 * np.arange(count) + 1) * len(pile) // (2 * count)]
    return np.bincount(taken, minlength=len(available))


def _effect(s: Record, deck: int, number: int, named: Sequence[str]) -> np.ndarray:
    """What one card adds to some of the tallies."""
    scratch = np.zeros(1, s.dtype)[0]
    tally(scratch, deck, s.cards[deck, number], 1)
    return np.concatenate([scratch[name] for name in named], dtype=int)


def _search(
    available: np.ndarray, count: int | None, effects: np.ndarray, totals: np.ndarray, named: str
) -> np.ndarray:
    """The copies of each card in some set that has these totals."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    ones = np.ones(len(available))
    found = milp(
        0 * ones,
        integrality=ones,
        bounds=Bounds(0, available),
        constraints=[
            LinearConstraint(effects, totals, totals),
            LinearConstraint(ones, count or 1, count or np.inf),
        ],
        options={"node_limit": _MAX_NODES},
    )
    if found.status == _INFEASIBLE:
        which = "cards" if count is None else f"{count} cards"
        raise ZenvError(f"{named}: found no {which} that can be unseen, and add up to this")
    if found.x is None:
        raise ZenvError(
            f"{named}: gave up the search for cards that add up to this, since the deck has so "
            "many different ones; leave a tally out"
        )
    return np.rint(found.x).astype(int)
