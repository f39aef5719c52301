"""Finding all the records of a small game, and the chances of going from one to another."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.chance import fraction
from zenv.engine.endings import RUNNING
from zenv.engine.exact import kernels, sweeps
from zenv.engine.exact.identity import (
    differing_fields,
    field_mask,
    fields_that_matter,
    identities,
    listed,
    viewer_for,
)
from zenv.engine.exact.kernels import DEALER, EDGES, EXPANDED, LOOKALIKES, NODES, VIEWS
from zenv.engine.exact.outcomes import (
    MAX_OUTCOMES,
    SAMPLE_INSTEAD,
    new_paths,
    too_many_paths,
    with_turn_limit,
)
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view_maker import view_encoder
from zenv.errors import NoSolverError
from zenv.support.capacity import require_memory
from zenv.support.progress import Progress

MAX_POSITIONS = 6_000_000
MAX_EDGES = 100_000_000

_FAR_FROM_THE_LIMIT = -(2**30)  # a count of turns that no move brings to `max_turns`
_ROUNDING = 1e-11  # moves whose checksums and rewards differ by less are the same
_EXAMPLES = 10_000  # records that an error looks at, to name fields


class TooLargeError(NoSolverError):
    """A game has more positions or transitions than can be listed."""


class Plan(NamedTuple):
    """Which records to tell apart, and how far to follow them."""

    margin: int = 1
    """How many unusual records in a row are expanded; see `kernels.Graph`."""
    counts_turns: bool = False
    """Whether the turn is part of a node. If not, the graph is of the game without `max_turns`."""
    fields: frozenset[str] = frozenset()
    """Those that matter besides the rules' own, because an agent reads them."""
    reward: str | None = None
    """For a model, the reward to store with each move. A solver goes by the endings."""


class Moves(NamedTuple):
    """The edges of a graph, with a row for each node and action."""

    chances: Any
    """A SciPy CSR array `[nodes * actions, nodes]`. Only legal moves have any."""
    turns: np.ndarray
    """`[edges]`: how many turns end on the way."""
    rewards: np.ndarray
    """`[nodes, actions, players]`, or empty."""


@dataclass(frozen=True)
class GameGraph:
    """A game as a graph. Records share a node only if they agree in every field that can matter.

    A node is a *position*, an ending, or the deal; or it is on the *frontier*, where the search
    stopped, and nothing is known of what follows. Nodes are in the order in which they are solved,
    so that a sweep reads memory from end to end.
    """

    plan: Plan
    fields: frozenset[str]
    """Those that tell nodes apart."""
    nodes: Batch
    identities: np.ndarray  # [nodes]
    views: np.ndarray  # [nodes], the hash of each view
    has_lookalikes: bool
    moves: Moves
    components: sweeps.Components
    found_at: np.ndarray  # [nodes], the place of each in the search
    roots: np.ndarray
    """The nodes from which the search began: the deal, or some given positions."""
    turns_left: np.ndarray
    """`[roots]`: until the limit that the graph leaves out. Empty if there is none."""

    @property
    def setup(self) -> Setup:
        return self.nodes.setup

    @functools.cached_property
    def legal(self) -> np.ndarray:
        """bool `[nodes, actions]`: the moves that have edges."""
        return np.diff(self.moves.chances.indptr).reshape(len(self.nodes), -1) > 0

    @functools.cached_property
    def has_moves(self) -> np.ndarray:
        """bool `[nodes]`"""
        return np.diff(self.moves.chances.indptr[:: len(self.setup.action_names)]) > 0

    @functools.cached_property
    def actors(self) -> np.ndarray:
        """`[nodes]`: the seat to move in a position, and -1 in any other node."""
        return np.where(self.has_moves, self.nodes.states["actor"], np.int8(-1))

    @functools.cached_property
    def positions(self) -> np.ndarray:
        """The nodes in which a seat has to decide."""
        return np.flatnonzero(self.actors >= 0)

    @functools.cached_property
    def endings(self) -> np.ndarray:
        """The nodes in which the game is over."""
        return np.flatnonzero(self.nodes.states["ending"] != RUNNING)

    @functools.cached_property
    def frontier(self) -> np.ndarray:
        return self.nodes.running(np.flatnonzero(~self.has_moves))

    @functools.cached_property
    def twins(self) -> np.ndarray:
        """`[nodes]`: for a position, the first found that looks like it; for others, themselves."""
        twins = self.nodes.rows.copy()
        if self.has_lookalikes:
            positions = self.in_order_found(self.positions)
            groups = np.unique_all(self.views[positions])
            twins[positions] = positions[groups.indices[groups.inverse_indices]]
        return twins

    @property
    def deal(self) -> int:
        """The node of the deal, in a graph of the whole game."""
        return int(self.roots[0])

    def in_order_found(self, nodes: np.ndarray) -> np.ndarray:
        return nodes[np.argsort(self.found_at[nodes])]

    def expected(self, values: np.ndarray) -> np.ndarray:
        """`[nodes, actions]`: the mean of `values [nodes]` after each action; 0 if illegal."""
        return (self.moves.chances @ values).reshape(self.legal.shape)

    def to_blame(self, nodes: np.ndarray) -> tuple[list[str], int]:
        """The fields in which one of these positions differs from its twin, and which one that is.

        It takes one with few differences, since that says best which field matters.
        """
        states = self.nodes.states
        differences = {
            int(node[0]): differing_fields(states[node], states[self.twins[node]], self.fields)
            for node in self.in_order_found(nodes)[:100, None]
        }
        node = min(differences, key=lambda node: len(differences[node]))
        return differences[node], node


def explore(setup: Setup, plan: Plan, progress: Progress, roots: Batch | None = None) -> GameGraph:
    """List a game's records by breadth-first search from the deal, or else from `roots`.

    Raises:
        NoSolverError: If the game has hidden fields, or is too large; or if two positions look
            alike but go on differently, so that its view is not a Markov state.
    """
    if setup.game.hidden:
        raise NoSolverError(f"{setup.game.name} has hidden fields; {SAMPLE_INSTEAD}")
    if roots is None:
        roots = Batch.blank(setup, 1)
        roots.states["actor"] = DEALER
    explorer = _Explorer(setup, plan)
    root_nodes = explorer.add_roots(roots)
    explorer.expand(progress)

    nodes, moves = explorer.finish()
    components = sweeps.find_components(sweeps.Edges.of(moves.chances), len(nodes))
    is_left_over = np.ones(len(nodes), bool)
    is_left_over[components.nodes] = False
    order = np.append(components.nodes, np.flatnonzero(is_left_over))
    new_numbers = np.empty(len(order), np.int32)
    new_numbers[order] = nodes.rows

    max_turns = int(setup.blank[0].max_turns)
    leaves_out_limit = max_turns > 0 and not explorer.plan.counts_turns and moves.turns.any()
    turns_left = max_turns - roots.states["turns"]
    graph = GameGraph(
        plan=explorer.plan,
        fields=explorer.fields,
        nodes=nodes.take(order),
        identities=explorer.graph.identities[order],
        views=explorer.graph.views[order],
        has_lookalikes=bool(explorer.graph.counts[LOOKALIKES]),
        moves=_renumbered(moves, order, new_numbers),
        components=components._replace(nodes=np.arange(len(components.nodes))),
        found_at=order,
        roots=new_numbers[root_nodes],
        turns_left=turns_left if leaves_out_limit else turns_left[:0],
    )
    _require_plain_results(graph)
    _require_complete_view(graph)
    return graph


def _renumbered(moves: Moves, order: np.ndarray, new_numbers: np.ndarray) -> Moves:
    """The same moves, with node `order[n]` as node n. `new_numbers` is the inverse of `order`."""
    from scipy.sparse import csr_array

    old = moves.chances
    action_count = old.shape[0] // len(order)
    edge_counts = np.diff(old.indptr).reshape(-1, action_count)[order]
    starts = np.zeros_like(old.indptr)
    np.cumsum(edge_counts, out=starts[1:])
    # A node's edges stay together, so all of them move by the same distance.
    node_starts = starts[::action_count]
    distances = old.indptr[::action_count][order] - node_starts[:-1]
    edges = np.arange(old.nnz)
    edges += np.repeat(distances, np.diff(node_starts))
    chances = csr_array((old.data[edges], new_numbers[old.indices[edges]], starts), shape=old.shape)
    rewards = moves.rewards[order] if len(moves.rewards) else moves.rewards
    return Moves(chances, moves.turns[edges], rewards)


def explore_near_limit(
    graph: GameGraph, turns_left: int, progress: Progress
) -> tuple[Batch, Moves]:
    """Play all of a graph's moves again, so many turns before `max_turns`.

    Returns any new endings, and the moves, in which those come after the graph's own nodes.
    """
    setup = graph.setup
    node_count = len(graph.nodes)
    explorer = _Explorer(setup, graph.plan)
    turn = int(setup.blank[0].max_turns) - turns_left
    explorer.search = explorer.search._replace(turn=turn, most_expanded=node_count)
    explorer.add_roots(graph.nodes)
    explorer.graph.depths[:node_count] = graph.plan.margin + ~graph.has_moves  # the same frontier
    explorer.expand(progress)
    nodes, moves = explorer.finish()
    endings = nodes.take(nodes.rows[node_count:])
    if len(endings.running()):
        raise NoSolverError(f"the rules of {setup.game.name} play on after max_turns")
    return endings, moves


class _Explorer:
    """One search, whose arrays grow as it goes."""

    def __init__(self, setup: Setup, plan: Plan) -> None:
        self._setup = setup
        self._kernels = build(setup.game, kernels)
        is_shaped = plan.reward == "shaped"
        self.fields = fields_that_matter(setup, is_shaped) | plan.fields
        if plan.counts_turns:
            self.fields |= {"turns"}
        self.plan = plan._replace(counts_turns="turns" in self.fields)
        self.search = kernels.Search(
            # Anybody can count turns. But a model's positions must have views that differ.
            viewer=viewer_for(setup, sees_turn=self.plan.counts_turns and plan.reward is None),
            mask=field_mask(setup.dtype, self.fields),
            margin=plan.margin,
            counts_turns=self.plan.counts_turns,
            turn=_FAR_FROM_THE_LIMIT,
            is_shaped=is_shaped,
            most_expanded=MAX_EDGES,
        )
        reward_rows = 0 if plan.reward is None else 1
        self.graph = kernels.Graph(
            counts=np.zeros(5, np.int64),
            records=np.empty(0, setup.dtype),
            identities=np.empty(0, np.uint64),
            views=np.empty(0, np.uint64),
            depths=np.empty(0, np.int32),
            slots=np.empty(0, np.int32),
            view_slots=np.empty(0, np.int32),
            starts=np.zeros(1, np.int32),
            targets=np.empty(0, np.int32),
            probs=np.empty(0),
            turns=np.empty(0, np.int32),
            rewards=np.zeros((reward_rows, len(setup.action_names), setup.players)),
        )

    def add_roots(self, roots: Batch) -> np.ndarray:
        """Queue these games, and return their nodes."""
        self._make_room(len(roots))
        nodes = np.empty(len(roots), np.int64)
        keys = identities(roots, self.search.mask)
        self._kernels.add_roots(self.graph, roots.states, keys, self.search, nodes)
        return nodes

    def expand(self, progress: Progress) -> None:
        """Follow every move from the queued nodes, and from all that they lead to."""
        paths = new_paths(self._setup, with_turn_limit(self._setup, self.fields))
        counts = self.graph.counts
        while counts[EXPANDED] < min(counts[NODES], self.search.most_expanded):
            self._make_room()
            if self._kernels.expand(self.graph, paths, self.search) == kernels.TOO_MANY_PATHS:
                raise too_many_paths(self._setup.game)
            if counts[VIEWS] > MAX_POSITIONS or counts[EDGES] > MAX_EDGES:
                raise self._too_large()
            if counts[LOOKALIKES] > 2 * MAX_POSITIONS:
                raise self._too_large()
            progress(int(counts[EXPANDED]), int(counts[NODES]))

    def _too_large(self) -> TooLargeError:
        found = self.graph.counts[NODES]
        latest = Batch(self._setup, self.graph.records[max(found - _EXAMPLES, 0) : found])
        cause = ""
        if self.graph.counts[LOOKALIKES] > self.graph.counts[VIEWS]:
            views = self.graph.views[found - len(latest) : found]
            fields = fields_outside_view(latest, views, self.fields)
            cause = f", since the rules read {listed(fields)}, which the view leaves out"
        return TooLargeError(
            f"{self._setup.game.name} is too large: it has more than {MAX_POSITIONS:,} positions, "
            f"or {MAX_EDGES:,} transitions{cause}. Try smaller options; `zenv eval` and "
            "`zenv review` give estimates for any game"
        )

    def _make_room(self, more: int = 0) -> None:
        """Make room for `more` nodes, and for the outcomes of the next nodes to expand.

        Arrays grow in place, by a quarter and that room. Only the hash tables are replaced.
        """
        graph = self.graph
        nodes = int(graph.counts[NODES])
        edges = int(graph.counts[EDGES])
        actions = len(self._setup.action_names)
        room = more + 2 * actions * MAX_OUTCOMES
        if edges + room > len(graph.probs):
            self._resize_edges(edges * 5 // 4 + room)
        if nodes + room > len(graph.records):
            self._resize_nodes(nodes * 5 // 4 + room)
        if len(graph.slots) < 1.5 * len(graph.records):  # keep the tables under two thirds full
            slot_count = 2 << len(graph.records).bit_length()
            slots, view_slots = np.full((2, slot_count), kernels.EMPTY, np.int32)
            self._kernels.rehash(slots, graph.identities[:nodes])
            self._kernels.rehash(view_slots, graph.views[:nodes])
            self.graph = graph._replace(slots=slots, view_slots=view_slots)

    def _resize_edges(self, count: int) -> None:
        for array in (self.graph.targets, self.graph.probs, self.graph.turns):
            self._resize(array, count)

    def _resize_nodes(self, count: int) -> None:
        graph = self.graph
        for array in (graph.records, graph.identities, graph.views, graph.depths):
            self._resize(array, count)
        self._resize(graph.starts, count * len(self._setup.action_names) + 1)
        if len(graph.rewards):
            self._resize(graph.rewards, count)

    def _resize(self, array: np.ndarray, length: int) -> None:
        """Set the length of an array's first axis in place, or raise if memory would run out."""
        shape = (length, *array.shape[1:])
        if length > len(array):
            # Solving takes about as much memory again as the graph has by then.
            needed = 2 * math.prod(shape) * array.itemsize
            require_memory(needed, f"the positions of {self._setup.game.name}", "the game's size")
        array.resize(shape, refcheck=False)

    def finish(self) -> tuple[Batch, Moves]:
        """Give back the spare room. Returns all nodes, and the moves of those that were queued."""
        from scipy.sparse import csr_array

        graph = self.graph
        node_count = int(graph.counts[NODES])
        expanded = int(graph.counts[EXPANDED])
        self._resize_nodes(node_count)
        self._resize_edges(int(graph.counts[EDGES]))
        row_count = expanded * len(self._setup.action_names)
        edges = graph.probs, graph.targets, graph.starts[: row_count + 1]
        chances = csr_array(edges, shape=(row_count, node_count))
        moves = Moves(chances, graph.turns, graph.rewards[:expanded])
        return Batch(self._setup, graph.records), moves


def _require_plain_results(graph: GameGraph) -> None:
    """Raise unless a team always has one score, and the scores of rivals add up to 1."""
    scores = graph.nodes.results(graph.endings).scores
    is_shared = (scores == scores[:, :1]).all()
    adds_up = np.allclose(scores.sum(axis=1), 1)
    if not (is_shared if graph.setup.is_team else adds_up):
        raise NoSolverError(
            f"{graph.setup.game.name} can end with only part of a team winning, or with a winner "
            "who has no seat; `zenv check` finds such faults"
        )


def _require_complete_view(graph: GameGraph) -> None:
    """Raise unless all positions that look alike lead to the same views, with the same chances.

    Two moves are compared by the mean of a pseudo-random number for each view.
    """
    if not graph.has_lookalikes:
        return
    checksums = graph.expected(fraction(graph.views))
    mismatch = np.abs(checksums - checksums[graph.twins]).max(axis=1)
    rewards = graph.moves.rewards
    if len(rewards):
        mismatch += np.abs(rewards - rewards[graph.twins]).max(axis=(1, 2))
    offenders = np.flatnonzero(mismatch > _ROUNDING)
    if not len(offenders):
        return
    fields, node = graph.to_blame(offenders)
    advice = "Add that to the view"
    if fields == ["turns"]:
        advice = "Add the turn to the view, or raise max_turns if that is the cause"
    raise NoSolverError(
        f"the view of {graph.setup.game.name} leaves out something that the future depends on: two "
        f"games that differ in {listed(fields)} look alike, but go on differently. {advice}. They "
        f"look like this:\n{graph.nodes.view(node)}"
    )


def fields_outside_view(games: Batch, views: np.ndarray, fields: frozenset[str]) -> list[str]:
    """Those of `fields` that differ between games with the same hash in `views [games]`."""
    rows = games.running()
    groups = np.unique_all(views[rows])
    firsts = rows[groups.indices[groups.inverse_indices]]
    return differing_fields(games.states[rows], games.states[firsts], fields)


def unbounded_fields(graph: GameGraph) -> Iterator[str]:
    """Yield the names of the view's and the record's fields that a graph's frontier cuts off."""
    setup = graph.setup
    examples = graph.frontier[:_EXAMPLES]
    encoder = view_encoder(setup.game, setup.players)
    numbers, _ = encoder.read(graph.nodes.states, examples, THE_ACTOR)
    for field, span in encoder.layout:
        if ((numbers[:, span] < field.low) | (numbers[:, span] > field.high)).any():
            yield field.name
    alike = np.flatnonzero(np.isin(graph.views, graph.views[examples]))
    yield from fields_outside_view(graph.nodes.take(alike), graph.views[alike], graph.fields)
