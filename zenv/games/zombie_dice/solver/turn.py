"""One turn as an MDP. A *node* is a position of the dice, with the brains at stake.

A roll is split into a draw and a throw. A drawn hand is equivalent to the position with those three
dice as footprints, called a *hand*. So other positions need only an edge to a hand for each draw,
and only hands have an edge for each throw.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.numbering import DICE_CODES, FORCED_STOP, TURN_SCORES
from zenv.games.zombie_dice.rules import FACE_COUNTS, FOOTPRINT, HAND, SHOTGUN
from zenv.games.zombie_dice.solver import kernels as template
from zenv.games.zombie_dice.solver.kernels import BUST

LANES = 16
"""How many turns the kernels process at once."""

_TRIPLES = np.array(list(itertools.product(range(3), repeat=HAND)))
_FACE_PROBS = FACE_COUNTS / 6  # by colour and face

_NODE = [
    ("brains", "u4"),
    ("first_edge", "u4"),
    ("last_edge", "u4"),
    ("position", "u4"),
    ("bust", "f8"),  # the chance that a roll busts
    ("again", "f8"),  # the chance that a roll changes nothing
]
_EDGE = [("chance", "f8"), ("slot", "u8")]  # slot 2n is node n's decision, and 2n + 1 its roll


class _Transitions(NamedTuple):
    """Transitions between positions, sorted by source. Each array is `[transitions]`."""

    source: np.ndarray
    target: np.ndarray  # or BUST
    gain: np.ndarray  # in brains
    chance: np.ndarray


class Turn:
    """The graph of a turn, with nodes in topological order. Node 0 precedes the first roll."""

    def __init__(self) -> None:
        codes, self.positions = explore(opening(), _successors, dice_codes)
        is_hand = _is_hand(self.positions)
        moves = _list_transitions(codes, self.positions)
        position, brains = np.nonzero(_reachable(moves, len(codes)))
        shotguns = self.positions["showing"][:, SHOTGUN].sum(axis=1)
        layer = 2 * (brains + shotguns[position]) + is_hand[position]  # rises along every edge
        order = np.argsort(layer, kind="stable")
        position, brains = position[order], brains[order]

        self.layers = list(itertools.pairwise([0, *np.cumsum(np.bincount(layer)).tolist()]))
        """Ranges (first, stop) of nodes with no edges between them."""
        self.node_of = np.zeros((DICE_CODES, TURN_SCORES), np.int32)
        self.node_of[codes[position], brains] = np.arange(len(position))
        self.nodes = np.zeros(len(position), np.dtype((np.record, _NODE)))
        self.nodes["position"], self.nodes["brains"] = position, brains
        self._link(moves, codes, is_hand)

    def _link(self, moves: _Transitions, codes: np.ndarray, is_hand: np.ndarray) -> None:
        """Build `edges` as a CSR table. Busts and self-loops are fields of the nodes."""
        nodes, count = self.nodes, len(codes)
        position, is_open = nodes["position"].astype(int), nodes["brains"] < FORCED_STOP
        busts, stays = moves.target == BUST, (moves.target == moves.source) & (moves.gain == 0)
        bust, again = (np.bincount(moves.source, moves.chance * m, count) for m in (busts, stays))
        nodes["bust"] = np.where(is_open, bust[position], 1)  # a certain bust forces a stop
        nodes["again"] = again[position] * is_open

        moves = _Transitions(*(column[~busts & ~stays] for column in moves))
        starts = np.searchsorted(moves.source, np.arange(count + 2))
        node, move = spans(starts, np.where(is_open, position, count))
        targets = self.node_of[codes[moves.target[move]], nodes["brains"][node] + moves.gain[move]]
        self.edges = np.zeros(len(node), np.dtype((np.record, _EDGE)))
        self.edges["chance"] = moves.chance[move]
        self.edges["slot"] = 2 * targets + ~is_hand[position[node]]
        bounds = np.searchsorted(node, np.arange(len(nodes) + 1))
        nodes["first_edge"], nodes["last_edge"] = bounds[:-1], bounds[1:]

    def allocate(self, lanes: int) -> np.ndarray:
        """An uninitialised array of values or visits, `[2 * nodes, lanes]`."""
        return np.empty((2 * len(self.nodes), lanes))

    def backup(self, banked: np.ndarray, busted: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Solve turns with payoffs `banked [lanes, TURN_SCORES]` and `busted [lanes]`.

        Fills in `values [2 * nodes, lanes]`, and returns the policy `[nodes, lanes]`: 1 to roll.
        """
        rolls = np.empty((len(self.nodes), values.shape[1]), np.float32)
        payoffs = np.ascontiguousarray(banked.T), np.ascontiguousarray(busted)
        kernels().backup_values(self.nodes, self.edges, *payoffs, values, rolls)
        return rolls

    def start_visits(self, visits: np.ndarray) -> np.ndarray:
        """Put all probability on the first roll. Returns zeroed `banks [TURN_SCORES, lanes]`."""
        visits.fill(0)
        visits[1] = 1
        return np.zeros((TURN_SCORES, visits.shape[1]))

    def propagate(
        self, first: int, rolls: np.ndarray, visits: np.ndarray, banks: np.ndarray
    ) -> None:
        """Push `visits` forwards under the policy `rolls`, from node `first`; add to `banks`."""
        kernels().propagate_visits(self.nodes, self.edges, first, rolls, visits, banks)

    def best_bank_probs(self, payoffs: np.ndarray) -> np.ndarray:
        """For `payoffs [turns, TURN_SCORES]`, the chance of each bank under optimal play."""
        bank_probs = np.empty(payoffs.shape)
        for rows, rolls, visits in self._solve_all(payoffs):
            banks = self.start_visits(visits)  # reuses the array of values
            self.propagate(0, rolls, visits, banks)
            bank_probs[rows] = banks.T
        return bank_probs

    def best_bits(self, payoffs: np.ndarray) -> np.ndarray:
        """`[turns, bytes]`: the optimal policy for each row of payoffs, as a bit for each node."""
        bits = np.empty((len(payoffs), -(-len(self.nodes) // 8)), np.uint8)
        for rows, rolls, _ in self._solve_all(payoffs):
            bits[rows] = np.packbits(np.ascontiguousarray((rolls > 0).T), 1, "little")
        return bits

    def _solve_all(self, payoffs: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Solve the turns `LANES` at a time. Yields their rows, policies and values."""
        values = self.allocate(min(LANES, len(payoffs)))
        for first in range(0, len(payoffs), LANES):
            rows = np.arange(first, first + values.shape[1]) % len(payoffs)
            yield rows, self.backup(payoffs[rows], payoffs[rows, 0], values), values


@functools.cache
def the_turn() -> Turn:
    return Turn()


def _is_hand(states: np.ndarray) -> np.ndarray:
    return states["showing"][:, FOOTPRINT].sum(axis=1) == HAND


def _expand(states: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Expand every throw of a hand and every draw of other states: (source, result, chance)."""
    source = np.repeat(np.arange(len(states)), len(_TRIPLES))
    after, triples = states.take(source), np.tile(_TRIPLES, (len(states), 1))
    is_roll, chance = _is_hand(states)[source], np.empty(len(source))
    colours, faces = triples * ~is_roll[:, None], np.where(is_roll[:, None], triples, FOOTPRINT)
    after["turn_brains"] = 0
    kernels().apply_roll(after, colours, faces, chance)
    chance[is_roll] = _FACE_PROBS[after["rolled_colours"][is_roll], faces[is_roll]].prod(axis=1)
    possible = np.flatnonzero(chance)
    return source[possible], after.take(possible), chance[possible]


def _successors(states: np.ndarray) -> np.ndarray:
    after = _expand(states)[1]
    return after.take(np.flatnonzero(dice_codes(after) != BUST))


def _list_transitions(codes: np.ndarray, positions: np.ndarray) -> _Transitions:
    """The transitions between `positions`, with the chances of equal outcomes summed."""
    source, after, chance = _expand(positions)
    results = dice_codes(after)
    target = np.where(results == BUST, BUST, np.searchsorted(codes, results))
    gain = after["turn_brains"].astype(int)
    _, first, same, _ = np.unique_all(source * (len(codes) + 1) + target)
    return _Transitions(source[first], target[first], gain[first], np.bincount(same, chance))


def _reachable(moves: _Transitions, count: int) -> np.ndarray:
    """`[positions, TURN_SCORES]`: whether a turn can reach a position with so many brains."""
    source, target, gain, _ = (column[moves.target != BUST] for column in moves)
    reached = np.zeros((TURN_SCORES, count), bool)
    reached[0, 0] = True
    for brains in range(FORCED_STOP):
        known = 0
        while known < (known := int(reached[brains].sum())):  # until nothing new is reached
            taken = reached[brains][source]
            reached[brains + gain[taken], target[taken]] = True
    return reached.T


# The rules, as functions of arrays of records


@functools.cache
def kernels() -> ModuleType:
    return build(find_game("zombie-dice"), template)


def opening(goal: int = 1) -> np.ndarray:
    """One record, before the first roll of a game that has no limit on turns."""
    states = Setup("zombie-dice", {"goal": goal}).blank.copy()
    states["max_turns"], states["actor"] = 0, 1
    kernels().bank(states)  # an empty turn of the last seat hands seat 0 a full cup
    return states


def dice_codes(states: np.ndarray) -> np.ndarray:
    codes = np.empty(len(states), np.int64)
    kernels().dice_codes(states, codes)
    return codes


def standings(states: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(states), np.int64)
    kernels().standings(states, numbers)
    return numbers


def after_banking(states: np.ndarray, brains: np.ndarray) -> np.ndarray:
    """`[states * k]`: each state after banking each of `brains`, `[k]` or `[states, k]`."""
    after = np.repeat(states, brains.shape[-1])
    after["turn_brains"] = np.broadcast_to(brains, (len(states), brains.shape[-1])).ravel()
    after["max_turns"] = 0
    kernels().bank(after)
    return after


# Enumerating states


def explore(
    start: np.ndarray,
    successors: Callable[[np.ndarray], np.ndarray],
    keys_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Breadth-first search from `start`. Returns the sorted keys, and one state for each key."""
    keys, records, frontier = np.empty(0, np.int64), start[:0], start
    while True:
        found, first = np.unique(keys_of(frontier), return_index=True)
        is_new = ~np.isin(found, keys)
        if not is_new.any():
            order = np.argsort(keys)
            return keys[order], records[order]
        new = frontier[first[is_new]]
        keys = np.concatenate([keys, found[is_new]])
        records = np.concatenate([records, new], dtype=start.dtype)
        frontier = successors(new)


def spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expand rows of a CSR table: for each of their entries, its index in `rows` and the table."""
    lengths = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (starts[rows] - np.cumsum(lengths) + lengths)[owners]
