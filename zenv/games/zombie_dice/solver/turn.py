"""One turn as an MDP. A *node* is a position of the dice, with the brains at stake.

A roll is split into a draw and a throw. A drawn hand is equivalent to the position with those three
dice as footprints, called a *hand*. So other positions need only an edge to a hand for each draw,
and only hands have an edge for each throw.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.numbering import DICE_CODES, FORCED_STOP, TURN_SCORES
from zenv.games.zombie_dice.rules import FACE_COUNTS, FOOTPRINT, HAND, SHOTGUN, SIDE_COUNT
from zenv.games.zombie_dice.solver import kernels as template
from zenv.games.zombie_dice.solver.kernels import BUST

LANES = 16
"""How many turns the kernels process at once."""

_TRIPLES = np.array(list(itertools.product(range(3), repeat=HAND)))
"""`[27, HAND]`: every way to give the dice of a hand one of three colours, or of three faces."""
_FACE_PROBS = FACE_COUNTS / SIDE_COUNT  # [colours, faces]

_NODE = [
    ("brains", "u4"),
    ("first_edge", "u4"),
    ("last_edge", "u4"),  # exclusive
    ("position", "u4"),  # an index into `Turn.positions`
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

    def where(self, is_kept: np.ndarray) -> "_Transitions":
        return _Transitions(*(column[is_kept] for column in self))


class _Outcomes(NamedTuple):
    """The results of one draw or throw from each of some states. Each array is `[outcomes]`."""

    source: np.ndarray  # an index into those states
    after: np.ndarray  # records, whose `turn_brains` is the gain
    chance: np.ndarray


class _SolvedTurns(NamedTuple):
    """Some turns that were solved together."""

    rows: np.ndarray  # [lanes]: which turn is in each lane
    rolls: np.ndarray  # [nodes, lanes]: 1 where rolling is optimal
    values: np.ndarray  # [2 * nodes, lanes]


class Turn:
    """The graph of a turn, with nodes in topological order. Node 0 precedes the first roll."""

    def __init__(self) -> None:
        codes, self.positions = explore(opening(), _successors, dice_codes)
        is_hand = _is_hand(self.positions)
        transitions = _list_transitions(codes, self.positions)

        # These three arrays have an entry for each node.
        position, brains = np.nonzero(_reachable(transitions, len(codes)))
        shotguns = self.positions["showing"][position, SHOTGUN].sum(axis=1)
        layer = 2 * (brains + shotguns) + is_hand[position]  # rises along every edge
        order = np.argsort(layer, kind="stable")
        position, brains = position[order], brains[order]

        layer_ends = np.cumsum(np.bincount(layer)).tolist()
        self.layers = list(itertools.pairwise([0, *layer_ends]))
        """Ranges (first, stop) of nodes with no edges between them."""
        self.node_of = np.zeros((DICE_CODES, TURN_SCORES), np.int32)
        """`[dice code, brains]`: the node's number."""
        self.node_of[codes[position], brains] = np.arange(len(position))
        self.nodes = np.zeros(len(position), np.dtype((np.record, _NODE)))
        self.nodes["position"] = position
        self.nodes["brains"] = brains

        busts = transitions.target == BUST
        loops = (transitions.target == transitions.source) & (transitions.gain == 0)
        self.nodes["bust"] = self._chances_by_node(transitions.where(busts), if_forced=1)
        self.nodes["again"] = self._chances_by_node(transitions.where(loops), if_forced=0)
        self._link(transitions.where(~busts & ~loops), codes, is_hand)

    def _chances_by_node(self, transitions: _Transitions, if_forced: float) -> np.ndarray:
        """`[nodes]`: the total chance of these transitions from each node's position.

        Nodes at `FORCED_STOP` get `if_forced`. A certain bust there is what forces the stop.
        """
        by_position = np.bincount(transitions.source, transitions.chance, len(self.positions))
        may_roll = self.nodes["brains"] < FORCED_STOP
        return np.where(may_roll, by_position[self.nodes["position"]], if_forced)

    def _link(self, transitions: _Transitions, codes: np.ndarray, is_hand: np.ndarray) -> None:
        """Build `edges` in CSR form: each node gets an edge for each transition of its position.

        `codes` and `is_hand` are `[positions]`.
        """
        nodes = self.nodes
        position = nodes["position"].astype(int)
        # A node at FORCED_STOP takes its transitions from an extra row, which is empty.
        empty_row = len(codes)
        row_starts = np.searchsorted(transitions.source, np.arange(empty_row + 2))
        rows = np.where(nodes["brains"] < FORCED_STOP, position, empty_row)
        source_node, transition = spans(row_starts, rows)  # both [edges]

        target_code = codes[transitions.target[transition]]
        target_brains = nodes["brains"][source_node] + transitions.gain[transition]
        target_node = self.node_of[target_code, target_brains]
        is_draw = ~is_hand[position[source_node]]  # which leads to a roll, and not to a decision
        self.edges = np.zeros(len(source_node), np.dtype((np.record, _EDGE)))
        self.edges["chance"] = transitions.chance[transition]
        self.edges["slot"] = 2 * target_node + is_draw

        edge_starts = np.searchsorted(source_node, np.arange(len(nodes) + 1))
        nodes["first_edge"] = edge_starts[:-1]
        nodes["last_edge"] = edge_starts[1:]

    def allocate(self, lanes: int) -> np.ndarray:
        """An uninitialised array of values or visits, `[2 * nodes, lanes]`."""
        return np.empty((2 * len(self.nodes), lanes))

    def backup(self, banked: np.ndarray, busted: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Solve turns with payoffs `banked [lanes, TURN_SCORES]` and `busted [lanes]`.

        Fills in `values [2 * nodes, lanes]`, and returns the policy `[nodes, lanes]`: 1 to roll.
        """
        rolls = np.empty((len(self.nodes), values.shape[1]), np.float32)
        banked = np.ascontiguousarray(banked.T)
        busted = np.ascontiguousarray(busted)
        kernels().backup_values(self.nodes, self.edges, banked, busted, values, rolls)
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
        for solved in self._solve_all(payoffs):
            visits = solved.values  # the values are not needed, so their memory is reused
            banks = self.start_visits(visits)
            self.propagate(0, solved.rolls, visits, banks)
            bank_probs[solved.rows] = banks.T
        return bank_probs

    def best_bits(self, payoffs: np.ndarray) -> np.ndarray:
        """`[turns, bytes]`: the optimal policy for each row of payoffs, as a bit for each node."""
        bits = np.empty((len(payoffs), math.ceil(len(self.nodes) / 8)), np.uint8)
        for solved in self._solve_all(payoffs):
            is_roll = np.ascontiguousarray((solved.rolls > 0).T)  # [lanes, nodes]
            bits[solved.rows] = np.packbits(is_roll, axis=1, bitorder="little")
        return bits

    def _solve_all(self, payoffs: np.ndarray) -> Iterator[_SolvedTurns]:
        """Solve a turn for each row of `payoffs [turns, TURN_SCORES]`, up to `LANES` at a time."""
        lanes = min(LANES, len(payoffs))
        values = self.allocate(lanes)
        for first in range(0, len(payoffs), LANES):
            rows = np.arange(first, first + lanes) % len(payoffs)  # wraps, to fill the last lanes
            rolls = self.backup(banked=payoffs[rows], busted=payoffs[rows, 0], values=values)
            yield _SolvedTurns(rows, rolls, values)


@functools.cache
def the_turn() -> Turn:
    """The graph of a turn, which is built once. It is the same for every goal."""
    return Turn()


def _is_hand(states: np.ndarray) -> np.ndarray:
    """`[states]`: whether three footprints show, so that the next roll draws no die."""
    return states["showing"][:, FOOTPRINT].sum(axis=1) == HAND


def _expand(states: np.ndarray) -> _Outcomes:
    """Every possible throw of the states that are hands, and every draw of the others."""
    source = np.repeat(np.arange(len(states)), len(_TRIPLES))
    triples = np.tile(_TRIPLES, (len(states), 1))
    is_throw = _is_hand(states)[source]
    # In a throw, the triple gives the faces. In a draw, it gives the colours, of three footprints.
    colours = np.where(is_throw[:, None], 0, triples)
    faces = np.where(is_throw[:, None], triples, FOOTPRINT)

    after = states.take(source)
    after["turn_brains"] = 0
    chance = np.empty(len(source))
    kernels().apply_roll(after, colours, faces, chance)
    thrown_colours = after["rolled_colours"][is_throw]
    chance[is_throw] = _FACE_PROBS[thrown_colours, faces[is_throw]].prod(axis=1)
    possible = np.flatnonzero(chance)
    return _Outcomes(source[possible], after.take(possible), chance[possible])


def _successors(states: np.ndarray) -> np.ndarray:
    """The states that one draw or throw can lead to, without the busts."""
    after = _expand(states).after
    return after.take(np.flatnonzero(dice_codes(after) != BUST))


def _list_transitions(codes: np.ndarray, positions: np.ndarray) -> _Transitions:
    """The transitions between `positions`, whose sorted dice codes are `codes`.

    Outcomes with the same source and target become one transition, with the sum of their chances.
    """
    outcomes = _expand(positions)
    target_codes = dice_codes(outcomes.after)
    target = np.where(target_codes == BUST, BUST, np.searchsorted(codes, target_codes))
    pairs = np.unique_all(outcomes.source * (len(codes) + 1) + target)
    return _Transitions(
        source=outcomes.source[pairs.indices],
        target=target[pairs.indices],
        gain=outcomes.after["turn_brains"][pairs.indices].astype(int),
        chance=np.bincount(pairs.inverse_indices, outcomes.chance),
    )


def _reachable(transitions: _Transitions, position_count: int) -> np.ndarray:
    """`[positions, TURN_SCORES]`: whether a turn can reach a position with so many brains."""
    onward = transitions.where(transitions.target != BUST)
    is_reached = np.zeros((TURN_SCORES, position_count), bool)
    is_reached[0, 0] = True
    for brains in range(FORCED_STOP):
        known = 0
        while is_reached[brains].sum() > known:  # until nothing new is reached
            known = is_reached[brains].sum()
            is_taken = is_reached[brains][onward.source]
            is_reached[brains + onward.gain[is_taken], onward.target[is_taken]] = True
    return is_reached.T


# The rules, as functions of arrays of records


@functools.cache
def kernels() -> ModuleType:
    """The compiled copy of `solver/kernels.py`."""
    return build(find_game("zombie-dice"), template)


def opening(goal: int = 1) -> np.ndarray:
    """One record, before the first roll of a game that has no limit on turns."""
    states = Setup("zombie-dice", {"goal": goal}).blank.copy()
    states["max_turns"] = 0
    states["actor"] = 1
    kernels().bank(states)  # an empty turn of the last seat hands seat 0 a full cup
    return states


def dice_codes(states: np.ndarray) -> np.ndarray:
    """`[states]`: the code of the dice that show in each record, or BUST."""
    codes = np.empty(len(states), np.int64)
    kernels().dice_codes(states, codes)
    return codes


def standings(states: np.ndarray) -> np.ndarray:
    """`[states]`: the number of each record's scoreboard."""
    numbers = np.empty(len(states), np.int64)
    kernels().standings(states, numbers)
    return numbers


def after_banking(states: np.ndarray, brains: np.ndarray) -> np.ndarray:
    """`[states * amounts]`: each state after banking each amount of brains.

    `brains` is `[amounts]`, or `[states, amounts]`.
    """
    amounts = brains.shape[-1]
    after = np.repeat(states, amounts)
    after["turn_brains"] = np.broadcast_to(brains, (len(states), amounts)).ravel()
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
    keys = np.empty(0, np.int64)
    records = start[:0]
    frontier = start
    while True:
        found, first_rows = np.unique(keys_of(frontier), return_index=True)
        is_new = ~np.isin(found, keys)
        if not is_new.any():
            order = np.argsort(keys)
            return keys[order], records[order]
        new = frontier[first_rows[is_new]]
        keys = np.concatenate([keys, found[is_new]])
        records = np.concatenate([records, new], dtype=start.dtype)
        frontier = successors(new)


def spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the entries of some rows of a CSR matrix, whose row pointers are `starts`.

    Returns, for each entry, the index in `rows` of its row, and its own index in the matrix.
    """
    lengths = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    starts_in_list = np.cumsum(lengths) - lengths
    place_in_row = np.arange(len(owners)) - starts_in_list[owners]
    return owners, starts[rows][owners] + place_in_row
