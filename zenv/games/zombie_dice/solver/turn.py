"""One turn as a graph. A node is the dice on the table, with the brains at stake.

Drawing a hand and landing it on three footprints leaves a position of its own. So every other
position needs edges only to those, one for each draw, and they alone have an edge for each roll.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.exploring import explore, spans
from zenv.games.zombie_dice.numbering import DICE_CODES, FORCED_STOP, TURN_SCORES
from zenv.games.zombie_dice.rules import FOOTPRINT, HAND, SHOTGUN, SIDES
from zenv.games.zombie_dice.solver.calls import dice_codes, kernels, opening
from zenv.games.zombie_dice.solver.kernels import BUST

LANES = 16
"""Turns that are swept together."""

_TRIPLES = np.array(list(itertools.product(range(3), repeat=HAND)))
_FACE_PROBS = (SIDES[:, :, None] == np.arange(3)).mean(axis=1)  # by colour and face

_NODE = [
    ("brains", "u4"),
    ("first_edge", "u4"),
    ("last_edge", "u4"),
    ("position", "u4"),
    ("bust", "f8"),
    ("again", "f8"),  # the chance that a roll changes nothing
]
_EDGE = [("chance", "f8"), ("slot", "u8")]


class _Moves(NamedTuple):
    """Draws and rolls, in the order of the positions that they start from."""

    source: np.ndarray
    target: np.ndarray
    gain: np.ndarray
    chance: np.ndarray


class Turn:
    """Nodes are in an order that edges follow, and node 0 comes before the first roll."""

    def __init__(self) -> None:
        codes, self.positions = explore(opening(), _successors, dice_codes)
        is_hand = _is_hand(self.positions)
        moves = _list_moves(codes, self.positions)
        position, brains = np.nonzero(_reachable(moves, len(codes)))
        shotguns = self.positions["showing"][:, SHOTGUN].sum(axis=1)
        layer = 2 * (brains + shotguns[position]) + is_hand[position]
        order = np.argsort(layer, kind="stable")
        position, brains = position[order], brains[order]

        self.layers = list(itertools.pairwise([0, *np.cumsum(np.bincount(layer)).tolist()]))
        """Ranges of nodes with no edge inside."""
        self.node_of = np.zeros((DICE_CODES, TURN_SCORES), np.int32)
        self.node_of[codes[position], brains] = np.arange(len(position))
        self.nodes = np.zeros(len(position), np.dtype((np.record, _NODE)))
        self.nodes["position"], self.nodes["brains"] = position, brains
        self._link(moves, codes, is_hand)

    def _link(self, moves: _Moves, codes: np.ndarray, is_hand: np.ndarray) -> None:
        nodes, count = self.nodes, len(codes)
        position, is_open = nodes["position"].astype(int), nodes["brains"] < FORCED_STOP
        busts, stays = moves.target == BUST, (moves.target == moves.source) & (moves.gain == 0)
        bust, again = (np.bincount(moves.source, moves.chance * m, count) for m in (busts, stays))
        nodes["bust"] = np.where(is_open, bust[position], 1)  # which forces a stop
        nodes["again"] = again[position] * is_open

        moves = _Moves(*(column[~busts & ~stays] for column in moves))
        starts = np.searchsorted(moves.source, np.arange(count + 2))
        node, move = spans(starts, np.where(is_open, position, count))
        targets = self.node_of[codes[moves.target[move]], nodes["brains"][node] + moves.gain[move]]
        self.edges = np.zeros(len(node), np.dtype((np.record, _EDGE)))
        self.edges["chance"] = moves.chance[move]
        self.edges["slot"] = 2 * targets + ~is_hand[position[node]]
        bounds = np.searchsorted(node, np.arange(len(nodes) + 1))
        nodes["first_edge"], nodes["last_edge"] = bounds[:-1], bounds[1:]

    def slots(self, lanes: int) -> np.ndarray:
        return np.empty((2 * len(self.nodes), lanes))

    def weigh(self, banked: np.ndarray, busted: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """Fill in `worth`, given what banking and busting pay. Returns where to roll."""
        rolls = np.empty((len(self.nodes), worth.shape[1]), np.float32)
        payoffs = np.ascontiguousarray(banked.T), np.ascontiguousarray(busted)
        kernels().sweep_back(self.nodes, self.edges, *payoffs, worth, rolls)
        return rolls

    def begin(self, flow: np.ndarray) -> np.ndarray:
        """Send one turn down each lane. Returns the empty tally for `follow`."""
        flow.fill(0)
        flow[1] = 1
        return np.zeros((TURN_SCORES, flow.shape[1]))

    def follow(self, first: int, rolls: np.ndarray, flow: np.ndarray, banks: np.ndarray) -> None:
        kernels().sweep_on(self.nodes, self.edges, first, rolls, flow, banks)

    def best_bank_probs(self, payoffs: np.ndarray) -> np.ndarray:
        """For each row of payoffs by brains banked, the chance of each under best play."""
        bank_probs = np.empty(payoffs.shape)
        for rows, rolls, slots in self._weigh_all(payoffs):
            banks = self.begin(slots)
            self.follow(0, rolls, slots, banks)
            bank_probs[rows] = banks.T
        return bank_probs

    def best_bits(self, payoffs: np.ndarray) -> np.ndarray:
        """For each row of payoffs, a bit for each node, set where it is best to roll."""
        bits = np.empty((len(payoffs), -(-len(self.nodes) // 8)), np.uint8)
        for rows, rolls, _ in self._weigh_all(payoffs):
            bits[rows] = np.packbits(np.ascontiguousarray((rolls > 0).T), 1, "little")
        return bits

    def _weigh_all(self, payoffs: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        slots = self.slots(min(LANES, len(payoffs)))
        for first in range(0, len(payoffs), LANES):
            rows = np.arange(first, first + slots.shape[1]) % len(payoffs)
            yield rows, self.weigh(payoffs[rows], payoffs[rows, 0], slots), slots


@functools.cache
def the_turn() -> Turn:
    return Turn()


def _is_hand(states: np.ndarray) -> np.ndarray:
    return states["showing"][:, FOOTPRINT].sum(axis=1) == HAND


def _step(states: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every roll of the hands and every draw of the others: its source, result and chance."""
    source = np.repeat(np.arange(len(states)), len(_TRIPLES))
    after, triples = states.take(source), np.tile(_TRIPLES, (len(states), 1))
    is_roll, chance = _is_hand(states)[source], np.empty(len(source))
    colours, faces = triples * ~is_roll[:, None], np.where(is_roll[:, None], triples, FOOTPRINT)
    after["turn_brains"] = 0
    kernels().throw(after, colours, faces, chance)
    chance[is_roll] = _FACE_PROBS[after["rolled_colours"][is_roll], faces[is_roll]].prod(axis=1)
    possible = np.flatnonzero(chance)
    return source[possible], after.take(possible), chance[possible]


def _successors(states: np.ndarray) -> np.ndarray:
    after = _step(states)[1]
    return after.take(np.flatnonzero(dice_codes(after) != BUST))


def _list_moves(codes: np.ndarray, positions: np.ndarray) -> _Moves:
    source, after, chance = _step(positions)
    results = dice_codes(after)
    target = np.where(results == BUST, BUST, np.searchsorted(codes, results))
    gain = after["turn_brains"].astype(int)
    _, first, same, _ = np.unique_all(source * (len(codes) + 1) + target)
    return _Moves(source[first], target[first], gain[first], np.bincount(same, chance))


def _reachable(moves: _Moves, count: int) -> np.ndarray:
    """By position and brains at stake, whether a turn can get there."""
    source, target, gain, _ = (column[moves.target != BUST] for column in moves)
    reached = np.zeros((TURN_SCORES, count), bool)
    reached[0, 0] = True
    for brains in range(FORCED_STOP):
        known = 0
        while known < (known := int(reached[brains].sum())):
            taken = reached[brains][source]
            reached[brains + gain[taken], target[taken]] = True
    return reached.T
