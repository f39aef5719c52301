"""The expected cost of one rank in every state: the lookup that `heuristic` plays by.

Ranks interact only by competing for Reserve spaces. Charging a rent for each space decouples them,
so that each is a small MDP over the order in which its cards arrive, solved by memoised recursion.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.games.village.cards import COPIES
from zenv.games.village.reserve import PILE_CAP, are_a_bomb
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
    1: Weights(
        failure=6.9, delay=0.7, stuck=0.15, lost=0.07, pace=2.6, help=0.0,
        crowding=1.05, patience=9.0, ease=0.0, b_margin=0.3, b_backlog=0.95, b_trust=0.95,
    ),
    2: Weights(
        failure=3.3, delay=1.2, stuck=1.15, lost=0.05, pace=1.9, help=0.9,
        crowding=0.75, patience=0.1, ease=0.05, b_margin=0.8, b_backlog=1.55, b_trust=0.7,
    ),
    3: Weights(
        failure=4.5, delay=2.05, stuck=0.7, lost=0.09, pace=1.25, help=0.6,
        crowding=0.25, patience=0.35, ease=0.15, b_margin=0.7, b_backlog=1.9, b_trust=0.35,
    ),
    4: Weights(
        failure=3.6, delay=1.4, stuck=0.0, lost=0.09, pace=2.2, help=0.45,
        crowding=0.1, patience=0.75, ease=0.2, b_margin=0.4, b_backlog=1.2, b_trust=0.35,
    ),
}  # fmt: skip

_COST_SHAPE = (COPIES + 1,) * 5  # [showing, reds, blacks, more reds, more blacks]
_WEIGHT_FIELDS = [(name, "f8") for name in Weights._fields]
RANK_COSTS = record_dtype([*_WEIGHT_FIELDS, ("cost", "f8", _COST_SHAPE)])

_USUAL_TEAM_RESERVE = 4
_PATIENCE_PER_EXTRA_SPACE = 0.3


class Rank(NamedTuple):
    """The state of one rank: its face-up reds in the Village, and its cards in one Reserve."""

    showing: int
    reds: int
    blacks: int

    @property
    def has_bomb(self) -> bool:
        return are_a_bomb(self.reds, self.blacks)

    @property
    def is_uncovered(self) -> bool:
        """Whether the Reserve's cards could not clear the face-up reds now."""
        return self.showing > self.blacks and not self.has_bomb

    @property
    def is_stuck(self) -> bool:
        """Whether free actions could not empty the rank's spaces."""
        return self.reds > self.blacks and not self.has_bomb

    def after_free_action(self) -> Iterator["Rank"]:
        """The states that detonating a bomb, or spending a banked black, can lead to."""
        if self.has_bomb:
            blacks_outside_bomb = min(self.blacks - 1, self.reds + self.blacks - PILE_CAP)
            yield Rank(showing=0, reds=0, blacks=blacks_outside_bomb)
        if self.blacks:
            yield from self._replace(blacks=self.blacks - 1).after_cure()

    def after_cure(self) -> Iterator["Rank"]:
        """The states after a cure in the Village, and after one in the Reserve."""
        yield Rank(max(0, self.showing - 1), self.reds, self.blacks)
        yield Rank(self.showing, max(0, self.reds - 1), self.blacks)

    def after_black(self) -> Iterator["Rank"]:
        """The states that a drawn black can lead to: by a cure, or by banking it."""
        yield from self.after_cure()
        if self.blacks or self.reds < PILE_CAP:  # on three reds, it would only start another pile
            yield Rank(self.showing, self.reds, self.blacks + 1)


def solve(weights: Weights, players: int) -> np.ndarray:
    """The cost of waiting in each state: `[showing, reds, blacks, more reds, more blacks]`.

    The last two count the rank's cards that are still to come. waiting = rent * expected wait +
    E[best after the next card], and best = min(waiting, best after any free action).
    """

    @functools.cache
    def best(rank: Rank, more_reds: int, more_blacks: int) -> float:
        acting = [best(after, more_reds, more_blacks) for after in rank.after_free_action()]
        return min([waiting(rank, more_reds, more_blacks), *acting])

    @functools.cache
    def waiting(rank: Rank, more_reds: int, more_blacks: int) -> float:
        rent = _rent(rank, weights)
        coming = more_reds + more_blacks
        if not coming:
            return rent / weights.pace + (weights.failure if rank.is_uncovered else 0)
        sum_over_cards = 0.0
        if more_reds:
            sum_over_cards += more_reds * after_red(rank, more_reds - 1, more_blacks)
        if more_blacks:
            sum_over_cards += more_blacks * after_black(rank, more_reds, more_blacks - 1)
        none_comes = math.prod([weights.lost] * coming)  # `**` would round differently by machine
        later = none_comes * best(rank, 0, 0) + (1 - none_comes) * sum_over_cards / coming
        return rent / (coming + weights.pace) + later

    def by_any_seat(if_mine: float, if_teammates: float) -> float:
        """The mean cost over who draws a card: this seat, or one of its teammates."""
        return (if_mine + (players - 1) * if_teammates) / players

    def after_red(rank: Rank, more_reds: int, more_blacks: int) -> float:
        stored = best(Rank(rank.showing, rank.reds + 1, rank.blacks), more_reds, more_blacks)
        return by_any_seat(stored, best(rank, more_reds, more_blacks))

    def after_black(rank: Rank, more_reds: int, more_blacks: int) -> float:
        used = min(best(after, more_reds, more_blacks) for after in rank.after_black())
        helped = min(best(after, more_reds, more_blacks) for after in rank.after_cure())
        unhelped = best(rank, more_reds, more_blacks)
        return by_any_seat(used, weights.help * helped + (1 - weights.help) * unhelped)

    costs = np.zeros(_COST_SHAPE)
    for counts in np.ndindex(_COST_SHAPE):
        showing, reds, blacks, more_reds, more_blacks = counts
        if showing + reds + more_reds <= COPIES and blacks + more_blacks <= COPIES:
            costs[counts] = waiting(Rank(showing, reds, blacks), more_reds, more_blacks)
    return costs


def _rent(rank: Rank, weights: Weights) -> float:
    """What a rank costs for each unit of time: for its spaces, and for keeping the game going."""
    spaces = math.ceil((rank.reds + rank.blacks) / PILE_CAP)
    rent_per_space = 1 + weights.stuck if rank.is_stuck else 1
    return spaces * rent_per_space + (weights.delay if rank.is_uncovered else 0)


@functools.cache
def _packed(weights: Weights, players: int) -> np.ndarray:
    """The weights and their costs, as the bytes of a `RANK_COSTS` record."""
    record = np.zeros(1, RANK_COSTS)
    for name, weight in weights._asdict().items():
        record[name] = weight
    record["cost"] = solve(weights, players)
    return record.view(np.uint8)


def weights_for(options: VillageOptions) -> Weights:
    """The fitted weights for the number of players, adjusted for options that they assume."""
    weights = WEIGHTS[options.players]
    if options.players > 1:  # the larger the Reserves, the less hurry to clear one
        extra_spaces = max(0, options.reserve - _USUAL_TEAM_RESERVE)
        patience = weights.patience + _PATIENCE_PER_EXTRA_SPACE * extra_spaces
        return weights._replace(patience=patience)
    if options.overflow == "discard":  # a red, which a bomb may need, will not wait for room
        return weights._replace(patience=-0.1, ease=0.3)
    return weights


def make_lookup(options: VillageOptions) -> np.ndarray:
    """A `RANK_COSTS` record, as the bytes that the engine hands to a bot."""
    return _packed(weights_for(options), options.players)
