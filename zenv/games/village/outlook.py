"""How much trouble one rank is likely to be: the table that `heuristic` plays by.

The ranks meet only in their need for Reserve spaces. So charge rent for a space, and each rank
becomes a small game of its own, which can be solved over all the orders that its cards may come in.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.games.village.cards import COPIES
from zenv.games.village.reserve import PILE_CAP, make_a_bomb


class Weights(NamedTuple):
    """Costs are in units of a space's rent. The values come from a random search in self-play."""

    failure: float = 6.9
    """Never clearing the rank from the Village."""
    delay: float = 0.7
    """Rent for a rank that cannot be cleared yet, since the game goes on."""
    stuck: float = 0.15
    """Further rent for a space that free actions cannot empty."""
    lost: float = 0.07
    """The chance that an unseen card never comes."""
    pace: float = 2.6
    """With n cards to come, the wait for the next is 1 / (n + pace)."""
    help: float = 0.45
    """The chance that a teammate's black goes where this seat would like it."""
    crowding: float = 1.05
    """A red that needs a space, when there is only one to be had."""
    b_margin: float = 0.3
    """How much harm the card on B may do, and still be preferred to a blind draw."""
    b_backlog: float = 0.95
    """How much more, as B comes to hold all the cards that are left."""
    patience: float = 9.0
    """What a space must gain by being freed before it is needed."""
    b_trust: float = 0.95
    """How far the card on B is counted as already drawn."""


SOLO = Weights()
IN_COMPANY = Weights(
    failure=4.2,
    delay=1.5,
    lost=0.12,
    pace=1.2,
    crowding=0.35,
    b_margin=0.6,
    b_backlog=0.55,
    patience=0.2,
    b_trust=0.45,
)

_COUNTS = (COPIES + 1,) * 5
OUTLOOK = record_dtype([*((name, "f8") for name in Weights._fields), ("cost", "f8", _COUNTS)])


class Rank(NamedTuple):
    """One rank, from one seat."""

    showing: int
    reds: int
    blacks: int

    @property
    def bomb(self) -> bool:
        return make_a_bomb(self.reds, self.blacks)

    @property
    def uncovered(self) -> bool:
        return self.showing > self.blacks and not self.bomb

    def after_free_action(self) -> Iterator["Rank"]:
        showing, reds, blacks = self
        if self.bomb:
            yield Rank(0, 0, min(blacks - 1, reds + blacks - PILE_CAP))
        if blacks:
            yield from Rank(showing, reds, blacks - 1).after_cure()

    def after_cure(self) -> Iterator["Rank"]:
        showing, reds, blacks = self
        yield Rank(max(0, showing - 1), reds, blacks)
        yield Rank(showing, max(0, reds - 1), blacks)

    def after_black(self) -> Iterator["Rank"]:
        showing, reds, blacks = self
        yield from self.after_cure()
        if blacks or reds < PILE_CAP:  # on three reds, a black would only start another pile
            yield Rank(showing, reds, blacks + 1)


def solve(weights: Weights, players: int) -> np.ndarray:
    """The cost of leaving a rank as it is, by `Rank` and by the reds and blacks to come."""

    @functools.cache
    def best(rank: Rank, reds: int, blacks: int) -> float:
        acting = (best(after, reds, blacks) for after in rank.after_free_action())
        return min([waiting(rank, reds, blacks), *acting])

    @functools.cache
    def waiting(rank: Rank, reds: int, blacks: int) -> float:
        spaces = -(-(rank.reds + rank.blacks) // PILE_CAP)
        stuck = rank.reds > rank.blacks and not rank.bomb
        rent = spaces * (1 + weights.stuck * stuck) + weights.delay * rank.uncovered
        coming = reds + blacks
        if not coming:
            return rent / weights.pace + weights.failure * rank.uncovered
        red = reds and reds * after_red(rank, reds - 1, blacks)
        black = blacks and blacks * after_black(rank, reds, blacks - 1)
        never = float(np.prod([weights.lost] * coming))
        ahead = never * best(rank, 0, 0) + (1 - never) * (red + black) / coming
        return rent / (coming + weights.pace) + ahead

    def shared(mine: float, teammates: float) -> float:
        return (mine + (players - 1) * teammates) / players

    def after_red(rank: Rank, reds: int, blacks: int) -> float:
        mine = best(Rank(rank.showing, rank.reds + 1, rank.blacks), reds, blacks)
        return shared(mine, best(rank, reds, blacks))

    def after_black(rank: Rank, reds: int, blacks: int) -> float:
        mine = min(best(after, reds, blacks) for after in rank.after_black())
        helped = min(best(after, reds, blacks) for after in rank.after_cure())
        return shared(mine, weights.help * helped + (1 - weights.help) * best(rank, reds, blacks))

    costs = np.zeros(_COUNTS)
    for counts in itertools.product(*map(range, _COUNTS)):
        showing, held_reds, held_blacks, reds, blacks = counts
        if showing + held_reds + reds <= COPIES and held_blacks + blacks <= COPIES:
            costs[counts] = waiting(Rank(showing, held_reds, held_blacks), reds, blacks)
    return costs


@functools.cache
def packed(weights: Weights, players: int) -> np.ndarray:
    return np.array([(*weights, solve(weights, players))], OUTLOOK).view(np.uint8)


def table(options: Any) -> np.ndarray:
    """An `OUTLOOK` record, as the bytes that the engine hands to a bot."""
    return packed(SOLO if options.players == 1 else IN_COMPANY, options.players)
