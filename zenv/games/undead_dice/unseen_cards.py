"""For a position by hand: inferring the undrawn cards from a view, which only tallies what they do.

Arrays over `[cards]` count the copies of each of a deck's different cards.
"""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Record
from zenv.engine.position import Fields
from zenv.errors import ZenvError
from zenv.games.undead_dice.cards import Card
from zenv.games.undead_dice.piles import tally
from zenv.games.undead_dice.state import GREEN_DECK, NO_CARD, RED_DECK

_TALLIES = {GREEN_DECK: ("green_traits",), RED_DECK: ("red_steps", "red_amounts")}
_MAX_NODES = 20_000  # of the search for cards; a limit on time would depend on the machine
_INFEASIBLE = 2  # a status of `milp`


def stack_unseen(s: Record, deck: int, deck_cards: Sequence[Card], fields: Fields) -> None:
    """Choose the undrawn cards of a deck to match the view's tallies, and put them in its pile."""
    if not deck_cards:
        return
    size = int(s.deck_sizes[deck])
    copies = np.array([card.copies for card in deck_cards])
    available = copies.copy()
    count: int | None
    if deck == GREEN_DECK:
        count = _unseen_green_count(s, fields)
        if count < size and s.face_up[deck] != NO_CARD:
            available[s.face_up[deck]] -= 1
    else:
        count = _unseen_red_count(s, fields)

    unseen = _spread(available, count or size)
    given_tallies = [name for name in _TALLIES[deck] if name in fields]
    if given_tallies:
        by_card = [_effect(s, deck, number, given_tallies) for number in range(len(deck_cards))]
        effects = np.array(by_card).T  # [entries of the tallies, cards]
        totals = np.concatenate([fields[name] for name in given_tallies])
        if (effects @ unseen != totals).any():
            unseen = _search(available, count, effects, totals, ", ".join(given_tallies))
    _fill_pile(s, deck, unseen, drawn=copies - unseen)


def _unseen_green_count(s: Record, fields: Fields) -> int:
    """How many green cards are unseen. Each round draws one, and an empty deck is restocked."""
    size = int(s.deck_sizes[GREEN_DECK])
    count = size - int(s.round_number) % size
    if fields.get("green_unseen", count) != count:
        raise ZenvError(
            f"green_unseen: `scores` makes this round {s.round_number}, "
            f"in which {count} of the {size} cards are unseen"
        )
    return count


def _unseen_red_count(s: Record, fields: Fields) -> int | None:
    """How many red cards are unseen, or None if the fields do not say."""
    size = int(s.deck_sizes[RED_DECK])
    count = fields.get("red_unseen")
    if count is not None and not 1 <= count <= size:
        raise ZenvError(f"red_unseen: 1 to {size} of this deck's cards are unseen, not {count}")
    return count


def _fill_pile(s: Record, deck: int, unseen: np.ndarray, drawn: np.ndarray) -> None:
    """Lay out a deck's pile, the `unseen [cards]` before the `drawn [cards]`, and tally it."""
    numbers = np.arange(len(unseen))
    pile = np.concatenate([np.repeat(numbers, unseen), np.repeat(numbers, drawn)])
    s.piles[deck, : len(pile)] = pile
    s.unseen[deck] = unseen.sum()
    for number in pile[: unseen.sum()]:
        tally(s, deck, s.cards[deck, number], 1)


def _spread(available: np.ndarray, count: int) -> np.ndarray:
    """`[cards]`: a sample of `count` of the `available [cards]`, evenly spaced in the deck."""
    pile = np.repeat(np.arange(len(available)), available)
    midpoints = (2 * np.arange(count) + 1) * len(pile) // (2 * count)  # of `count` equal parts
    return np.bincount(pile[midpoints], minlength=len(available))


def _effect(s: Record, deck: int, number: int, tallies: Sequence[str]) -> np.ndarray:
    """What one card adds to the named tallies, laid end to end."""
    scratch = np.zeros(1, s.dtype)[0]
    tally(scratch, deck, s.cards[deck, number], 1)
    return np.concatenate([scratch[name] for name in tallies], dtype=int)


def _search(
    available: np.ndarray, count: int | None, effects: np.ndarray, totals: np.ndarray, named: str
) -> np.ndarray:
    """Solve `effects @ x = totals` for whole x `[cards]`, 0 <= x <= available, sum(x) = count.

    With no `count`, any number of cards from 1 will do. Errors start with `named`.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp

    ones = np.ones(len(available))
    found = milp(
        np.zeros(len(available)),  # no objective: any solution will do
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
