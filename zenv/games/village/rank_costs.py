"""The expected cost of one rank in every state: the lookup table that `heuristic` plays by.

Ranks interact only by competing for Reserve spaces. Charging a rent for each space decouples them,
so that each is a small MDP over the order in which its cards arrive, solved by memoised recursion.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.games.village.cards import COPIES
from zenv.games.village.reserve import PILE_CAP, make_a_bomb
from zenv.games.village.state import VillageOptions


class Weights(NamedTuple):
    """Costs are in units of the rent for a space."""

    failure: float
    """The cost of never clearing the rank from the Village."""
    delay: float
    """Rent for a rank that cannot be cleared yet, since the game goes on."""
    stuck: float
    """Further rent for a space that free actions cannot empty."""
    lost: float
    """The chance that an unseen card never comes."""
    pace: float
    """With n cards to come, the wait for the next is 1 / (n + pace)."""
    help: float
    """The chance that a teammate's black goes where this seat would like it."""
    crowding: float
    """The cost of a red that needs a space, when only one is available."""
    patience: float
    """The cost that freeing a space before it is needed must save."""
    ease: float
    """What each free space adds to `patience`."""
    b_margin: float
    """The cost that the card on B may add, and still be preferred to a blind draw from A."""
    b_backlog: float
    """What is added to `b_margin` when B holds all the cards that are left."""
    b_trust: float
    """How far the card on B is counted as already drawn."""


# By the number of players. An evolution strategy chose them, for the default options.
WEIGHTS = {
    1: Weights(6.9, 0.7, 0.15, 0.07, 2.6, 0.0, 1.05, 9.0, 0.0, 0.3, 0.95, 0.95),
    2: Weights(3.3, 1.2, 1.15, 0.05, 1.9, 0.9, 0.75, 0.1, 0.05, 0.8, 1.55, 0.7),
    3: Weights(4.5, 2.05, 0.7, 0.09, 1.25, 0.6, 0.25, 0.35, 0.15, 0.7, 1.9, 0.35),
    4: Weights(3.6, 1.4, 0.0, 0.09, 2.2, 0.45, 0.1, 0.75, 0.2, 0.4, 1.2, 0.35),
}

_COUNTS = (COPIES + 1,) * 5
RANK_COSTS = record_dtype([*((name, "f8") for name in Weights._fields), ("cost", "f8", _COUNTS)])


class Rank(NamedTuple):
    """The state of one rank: its face-up reds in the Village, and its cards in one Reserve."""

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
    """The cost of waiting in each state: `[showing, reds, blacks, more reds, more blacks]`.

    waiting = rent * expected wait + E[best after the next card], and best = min(waiting, best after
    any free action).
    """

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
        never = math.prod([weights.lost] * coming)  # `**` would round differently by machine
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
    return np.array([(*weights, solve(weights, players))], RANK_COSTS).view(np.uint8)


def weights_for(options: VillageOptions) -> Weights:
    """The fitted weights for the number of players, adjusted for options that they assume."""
    weights = WEIGHTS[options.players]
    if options.players > 1:  # the larger the Reserves, the less hurry to clear one
        return weights._replace(patience=weights.patience + 0.3 * max(0, options.reserve - 4))
    if options.overflow == "discard":  # a red, which a bomb may need, will not wait for room
        return weights._replace(patience=-0.1, ease=0.3)
    return weights


def lookup_table(options: VillageOptions) -> np.ndarray:
    """A `RANK_COSTS` record, as the bytes that the engine hands to a bot."""
    return packed(weights_for(options), options.players)
