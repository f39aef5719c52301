"""What `max_turns` can do to values that were worked out without it.

A quick bound shows that most games are over long before the limit, and that dragging one out costs
a side more than the limit could bring. Where that fails, backward induction over the turns
that are left gives the exact values.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.exact import sweeps
from zenv.engine.exact.exploring import Moves, explore_near_limit
from zenv.engine.exact.iteration import Iteration, Side
from zenv.engine.exact.sweeps import Edges, Settings

TOLERANCE = 1e-6
"""An error that is no larger changes no printed digit, and needs no closer look."""
MOST_WORK = 2 * 10**10
"""Backward induction is given up after so many edges."""

_SMALLEST_BOUND = 1e-10
_LARGEST_MOMENT = 1e3
_SLACK = 1e-3  # moments have converged once they change by this share of one turn's growth
_SETTLED = 1e-14  # the induction stops once one more turn changes no value by this much
_WORK_PER_TURN = 20_000  # Python's share of one turn of the induction, in edges
_LOWEST_RETURN = -1e9  # less than any sum of shaped rewards


class Countdown(NamedTuple):
    """The result of backward induction."""

    values: np.ndarray
    """`[nodes]`: with all of `max_turns` left."""
    turns_needed: np.ndarray
    """`[nodes]`: with so many turns left or more, the value was as expected."""
    last_change: float
    """The most that the last turn did to any value."""


class Tail(NamedTuple):
    """Chernoff's bound: with n turns left, the limit changes at most moment / growth**n."""

    moments: np.ndarray  # [nodes]
    growth: float
    fewest_turns: int
    """It holds only with so many left."""

    def at(self, nodes: np.ndarray, turns_left: np.ndarray) -> float:
        """The largest bound for these nodes."""
        if turns_left.min() < self.fewest_turns:
            return 1.0
        return float((self.moments[nodes] * self.growth ** -turns_left.astype(float)).max())

    def turns_needed(self) -> np.ndarray:
        """`[nodes]`: the turns that bring the bound within `TOLERANCE`."""
        least_ratio = self.growth**self.fewest_turns
        return np.log(np.maximum(self.moments / TOLERANCE, least_ratio)) / math.log(self.growth)


class TurnLimit:
    """The limit that a graph leaves out."""

    def __init__(self, iteration: Iteration) -> None:
        self._iteration = iteration
        self._graph = iteration.graph
        self._node_count = len(self._graph.nodes)
        self._max_turns = int(self._graph.setup.blank[0].max_turns)
        self._longest_move = min(int(self._graph.moves.turns.max()), self._max_turns)
        fewest_left = max(int(self._graph.turns_left.min()), self._longest_move)
        self._growth = _SMALLEST_BOUND ** (-1 / fewest_left)

    def chance(self, side: Side, policy: np.ndarray) -> Tail | None:
        """A bound on the chance to meet the limit, whatever a side does; None if none is found.

        A node's moment is the greatest mean of growth**turns that the side can bring about.
        """
        return self._tail(side, policy, np.ones(self._node_count), rewards=np.empty(0))

    def gain(self, side: Side, policy: np.ndarray, best_values: np.ndarray) -> Tail | None:
        """A bound on what the limit can add to a side's `best_values`; None if none is found.

        Each move is charged what it gives up. A turn that begins within one move of the limit is
        taken to win the game, and the bound for more turns follows from that by induction.
        """
        graph = self._graph
        begins_turn = np.zeros(self._node_count, bool)
        begins_turn[self._iteration.edges.targets[graph.moves.turns > 0]] = True
        most_to_gain = np.maximum(1 - side.objective.if_cut_off - best_values, 0)
        most_to_gain *= (begins_turn & graph.has_moves) * self._growth**self._longest_move
        advantages = graph.expected(best_values) - best_values[:, None]
        advantages[~side.chooses] = 0
        return self._tail(side, policy, most_to_gain, np.minimum(advantages, 0).ravel())

    def _tail(
        self, side: Side, policy: np.ndarray, moments: np.ndarray, rewards: np.ndarray
    ) -> Tail | None:
        """Raise `moments [nodes]` to a fixed point, in which each turn multiplies by the growth."""
        iteration = self._iteration
        edges = iteration.edges._replace(probs=self._weights, rewards=rewards)
        settings = Settings(
            tolerance=(self._growth - 1) * _SLACK,
            most_sweeps=10_000,
            ceiling=_LARGEST_MOMENT,
            only_raises=True,
        )
        failures = sweeps.iterate(
            edges, iteration.components, policy, side.signs, moments, settings, iteration.progress
        )
        if not sweeps.converges(failures):
            return None
        return Tail(2 * moments, self._growth, self._longest_move + 1)  # it came from below

    @functools.cached_property
    def _weights(self) -> np.ndarray:
        """`[edges]`: each one's chance, times growth**turns."""
        turns = self._graph.moves.turns
        with np.errstate(over="ignore"):
            powers = self._growth ** np.arange(turns.max() + 1)
        return self._iteration.edges.probs * powers[turns]

    def count_down(
        self,
        side: Side,
        policy: np.ndarray,
        expected: np.ndarray | float = 0.0,
        *,
        frontier_value: float = 0.0,
        waits_for_ever: bool = False,
        paid_seat: int | None = None,
    ) -> Countdown | None:
        """The most that a side can get under the limit, if it counts turns; None if too much work.

        Args:
            expected: `[nodes]`: the values without the limit.
            waits_for_ever: Whether a side that makes a waiting move must go on making it.
            paid_seat: If given, the side plays for this seat's rewards, and not for the endings.
        """
        graph = self._graph
        node_count = self._node_count
        longest = self._longest_move
        work_per_turn = len(graph.moves.turns) + longest * node_count + _WORK_PER_TURN
        if 100 * longest * len(graph.moves.turns) > MOST_WORK:  # each is explored again
            return None

        first_values = self._first_values(side, policy, frontier_value, paid_seat)
        # Row n has the values with n turns fewer left. The last turns' own endings come after.
        payoffs = side.objective.payoffs(self._last_turns.endings) * (paid_seat is None)
        memory = np.append(np.tile(first_values, longest + 1), payoffs)
        values = memory[: (longest + 1) * node_count].reshape(-1, node_count)
        turns_needed = np.ones(node_count)
        signs = side.signs
        layers = self._layers(side, waits_for_ever, paid_seat)
        for turns_left, edges in zip(range(1, self._max_turns + 1), layers, strict=False):
            if turns_left * work_per_turn > MOST_WORK:
                return None
            values[1:] = values[:-1]
            values[0] = first_values
            failures = sweeps.iterate(edges, self._components, policy, signs, memory, Settings())
            if not sweeps.converges(failures):
                return None
            is_unexpected = np.abs(values[0] - expected) > TOLERANCE
            turns_needed[is_unexpected] = turns_left + 1
            change = float(np.abs(values[1:] - values[0]).max())
            self._iteration.progress(turns_left, self._max_turns)
            if change < _SETTLED and turns_left > longest:
                break
        turns_needed[is_unexpected] = np.inf
        return Countdown(values[0].copy(), turns_needed, change)

    def _first_values(
        self, side: Side, policy: np.ndarray, frontier_value: float, paid_seat: int | None
    ) -> np.ndarray:
        """`[nodes]`: values from which iteration within one turn rises to the true ones.

        They are the worst possible, except where the side can keep the turn from ever ending.
        """
        graph = self._graph
        can_stall = graph.has_moves.copy()
        allowed = np.where(side.chooses[:, None], graph.legal, policy > 0)
        sweeps.find_trap(self._edges, self._components, allowed, side.chooses, can_stall)
        if paid_seat is None:
            values = self._iteration.payoffs(side.objective)
            values[graph.has_moves & ~can_stall] = -side.objective.if_cut_off
        else:
            values = np.where(graph.has_moves & ~can_stall, _LOWEST_RETURN, 0)
        values[graph.frontier] = frontier_value
        return values

    def _layers(self, side: Side, waits_for_ever: bool, paid_seat: int | None) -> Iterator[Edges]:
        """Yield the edges with one turn left, with two, and so on without end."""

        def paying(edges: Edges, moves: Moves) -> Edges:
            if paid_seat is None:
                return edges
            return edges._replace(rewards=moves.rewards[:, :, paid_seat].flatten())

        layers = [paying(*layer) for layer in self._last_turns.layers]
        layers.append(paying(self._edges, self._graph.moves))
        if waits_for_ever:
            rows = self.waiting_moves(side)
            layers = [_cut_off(rows, edges) for edges in layers]
        yield from layers
        while True:
            yield layers[-1]

    def waiting_moves(self, side: Side) -> np.ndarray:
        """The rows of a side's moves that do nothing but end one turn.

        There are none in a game whose rules give a result at the limit, since time then counts.
        """
        edges = self._iteration.edges
        action_count = self._graph.legal.shape[1]
        rows = np.flatnonzero(np.diff(edges.starts) == 1)
        nodes = rows // action_count
        only_edges = edges.starts[rows]
        is_loop = (edges.targets[only_edges] == nodes) & (self._graph.moves.turns[only_edges] == 1)
        rows = rows[is_loop & side.chooses[nodes]]
        return rows if len(rows) and self._only_cuts_off(side) else rows[:0]

    def _only_cuts_off(self, side: Side) -> bool:
        """Whether each move that is made in the last turn wins and loses as it does earlier."""
        payoffs = self._iteration.payoffs(side.objective)
        _, last_moves = self._last_turns.layers[0]
        with_new = np.append(payoffs, side.objective.payoffs(self._last_turns.endings))
        at_limit = last_moves.chances @ with_new[: last_moves.chances.shape[1]]
        return np.allclose(at_limit, self._graph.expected(payoffs).ravel(), rtol=0, atol=1e-12)

    @functools.cached_property
    def _edges(self) -> Edges:
        """The graph's edges, with each target in the row of values for the turns that it takes."""
        return self._delayed(self._graph.moves)

    def _delayed(self, moves: Moves) -> Edges:
        edges = Edges.of(moves.chances)
        delays = np.minimum(moves.turns, self._longest_move)
        return edges._replace(targets=edges.targets + delays * self._node_count)

    @functools.cached_property
    def _components(self) -> sweeps.Components:
        """Those of the moves within one turn."""
        return sweeps.find_components(self._edges, self._node_count)

    @functools.cached_property
    def _last_turns(self) -> "_LastTurns":
        """The moves that can meet the limit, as the rules really play them."""
        setup = self._graph.setup
        node_count = self._node_count
        endings = np.empty(0, setup.dtype)
        layers = []
        for turns_left in range(1, self._longest_move + 1):
            found, moves = explore_near_limit(self._graph, turns_left, self._iteration.progress)
            edges = self._delayed(moves)
            is_new = moves.chances.indices >= node_count
            offset = self._longest_move * node_count + len(endings)
            edges.targets[is_new] = moves.chances.indices[is_new] + offset
            layers.append((edges, moves))
            endings = np.concatenate([endings, found.states], dtype=setup.dtype)
        return _LastTurns(layers, Batch(setup, endings))


class _LastTurns(NamedTuple):
    layers: list[tuple[Edges, Moves]]  # with one turn left, with two, and so on
    endings: Batch  # those that only the limit brings about


def _cut_off(rows: np.ndarray, edges: Edges) -> Edges:
    """`edges`, but with the one-edge moves in `rows` worth 0, as a game that is cut off is."""
    probs = edges.probs.copy()
    probs[edges.starts[rows]] = 0
    return edges._replace(probs=probs)
