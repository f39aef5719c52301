"""Finding all the positions of a small game, and the chances of going from one to another."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.exact import kernels
from zenv.engine.exact.interface import FEWEST_TURNS
from zenv.engine.exact.kernels import EDGES, ENDINGS, EXPANDED, POSITIONS, RECORDS
from zenv.engine.exact.outcomes import (
    BOOKKEEPING,
    MAX_OUTCOMES,
    SAMPLE_INSTEAD,
    new_paths,
    outcomes_of,
    reads_counters,
    too_many_paths,
)
from zenv.engine.kernels import NEW_GAME
from zenv.engine.layout import Layout, fields_dtype
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.support.capacity import require_memory
from zenv.support.hashing import multipliers
from zenv.support.progress import Progress

MAX_POSITIONS = 6_000_000
MAX_EDGES = 100_000_000

MIN_VARIANTS = 20_000
"""The least number of variants to check. One more is checked for every `POSITIONS_PER_VARIANT`."""
POSITIONS_PER_VARIANT = 4

# Random play supplies more variants: so many games, of so many moves, thinned to so many records.
SAMPLED_GAMES = 64
SAMPLED_MOVES = 2000
SAMPLED_RECORDS = 8192

_RECORDS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class GameGraph:
    """A game as a graph. Its nodes are the `ENDINGS`, and then the positions."""

    positions: Batch
    """A record of each."""
    keys: np.ndarray  # [positions], the hash of each
    moves: Any
    """A SciPy CSR array `[nodes * actions, nodes]` of chances. Only legal moves have any."""
    start: np.ndarray  # [nodes], the chance of beginning there
    rewards: np.ndarray  # [nodes, actions, players], or empty


def counts_turns(setup: Setup) -> bool:
    """Whether a solution takes `max_turns` into account. A high limit hardly changes best play."""
    return reads_counters(setup.game) or 0 < setup.blank[0].max_turns < FEWEST_TURNS


def viewer_for(setup: Setup, is_for_solver: bool) -> kernels.Viewer:
    """What the kernels need in order to hash this setup's positions.

    A low `max_turns` changes best play, so for a solver the turn is then part of a position.
    """
    game = setup.game
    max_players = game.player_counts[-1]
    bounds = np.array(Layout(game.view, max_players).bounds(), np.int64)
    number_count = bounds.shape[1]
    action_count = len(game.action_names(max_players))
    weights = multipliers(number_count + action_count + 2).copy()  # also the actor, and the turn
    is_turn_hashed = is_for_solver and counts_turns(setup) and not reads_counters(game)
    if not is_turn_hashed:
        weights[kernels.TURN_WEIGHT] = 0
    blank = np.zeros(1, fields_dtype(game.view, max_players, np.int32))
    return kernels.Viewer(blank, bounds, weights)


def position_keys(batch: Batch, rows: np.ndarray, viewer: kernels.Viewer) -> np.ndarray:
    """`[rows]`: a 64-bit hash of each game's position."""
    keys = np.empty(len(rows), np.uint64)
    build(batch.setup.game, kernels).position_keys(batch.states, rows, viewer, keys)
    return keys


def explore(
    setup: Setup, progress: Progress, reward: str | None = None, roots: Batch | None = None
) -> GameGraph:
    """List a game's positions by breadth-first search from its initial states, and from `roots`.

    A position is what the player to move sees. Two records that look alike, but differ in a field
    outside the view, are *variants* of one position. The search expands a limited number of
    variants too, and checks that they have the same outcomes, so that the view is a Markov state.

    Args:
        reward: The reward to store for each move. The solver needs none: it uses the endings.

    Raises:
        NoSolverError: If the game has hidden fields, is too large, or has variants that disagree.
    """
    game = setup.game
    compiled = build(game, kernels)
    if game.hidden:
        raise NoSolverError(f"{game.name} has hidden fields; {SAMPLE_INSTEAD}")
    is_for_solver = reward is None
    viewer = viewer_for(setup, is_for_solver)
    counters = _counters_that_matter(setup, is_for_solver)
    paths = new_paths(setup, ignored=BOOKKEEPING - counters)

    initial, initial_chances = outcomes_of(Batch.blank(setup, 1), NEW_GAME)
    source_groups = [initial.states]
    if roots:
        source_groups.append(roots.states)
    source_groups.append(_sample_deep_records(setup))
    sources = np.concatenate(source_groups, dtype=setup.dtype)

    graph = _empty_graph(setup, has_rewards=not is_for_solver)
    graph = _ensure_capacity(graph, setup, len(sources))
    source_nodes = np.empty(len(sources), np.int64)
    compiled.add_records(graph, sources, paths, viewer, source_nodes)

    counts = graph.counts
    is_shaped = reward == "shaped"
    ignores_turns = not counters
    while counts[EXPANDED] < counts[RECORDS]:  # `expand` returns whenever the arrays are full
        graph = _ensure_capacity(graph, setup)
        max_variants = len(sources) + MIN_VARIANTS + int(counts[POSITIONS]) // POSITIONS_PER_VARIANT
        status = compiled.expand(graph, paths, viewer, max_variants, is_shaped, ignores_turns)
        if status == kernels.TOO_MANY_PATHS:
            raise too_many_paths(game)
        if status == kernels.INCONSISTENT:
            raise _incomplete_view_error(graph, setup)
        progress(int(counts[EXPANDED]), int(counts[RECORDS]))

    node_count = ENDINGS + int(counts[POSITIONS])
    start = np.bincount(source_nodes[: len(initial)], initial_chances, node_count)
    return _finished(graph, setup, start)


def _counters_that_matter(setup: Setup, is_for_solver: bool) -> set[str]:
    """The engine's counters that the future depends on, and so that tell records apart."""
    if reads_counters(setup.game):
        return {"turns", "decisions"}
    if is_for_solver and counts_turns(setup):
        return {"turns"}
    return set()


def _sample_deep_records(setup: Setup) -> np.ndarray:
    """Records from deep in the game, which a breadth-first check of variants may never reach."""
    batch = Batch.dealt(setup, game_keys(0, np.arange(SAMPLED_GAMES)))
    rng = np.random.default_rng(0)
    seen = [batch.states[:0]]
    rows = batch.running()
    while len(rows) and len(seen) < SAMPLED_MOVES:
        masks = batch.masks(rows)
        random_actions = (rng.random(masks.shape) * masks).argmax(axis=1)
        batch.play(rows, random_actions)
        rows = batch.running(rows)
        seen.append(batch.states.take(rows))
    records = np.concatenate(seen, dtype=setup.dtype)
    stride = len(records) // SAMPLED_RECORDS + 1
    return records[::stride]


def _empty_graph(setup: Setup, has_rewards: bool) -> kernels.Graph:
    """A graph of only the endings, with no room for records yet."""
    actions = len(setup.action_names)
    return kernels.Graph(
        counts=np.zeros(4, np.int64),
        records=np.empty(0, setup.dtype),
        keys=np.empty(0, np.uint64),
        identities=np.empty(0, np.uint64),
        nodes=np.empty(0, np.int32),
        slots=np.empty(0, np.int32),
        starts=np.zeros(ENDINGS * actions + 1, np.int32),
        targets=np.empty(0, np.int32),
        probs=np.empty(0),
        rewards=np.zeros((ENDINGS if has_rewards else 0, actions, setup.players)),
    )


def _ensure_capacity(graph: kernels.Graph, setup: Setup, more: int = 0) -> kernels.Graph:
    """The graph with room for `more` records, and for the outcomes of the next records to expand.

    Arrays grow in place, by a quarter and that room. Only the hash table is replaced.
    """
    records = int(graph.counts[RECORDS])
    edges = int(graph.counts[EDGES])
    if graph.counts[POSITIONS] > MAX_POSITIONS or edges > MAX_EDGES:
        raise NoSolverError(
            f"{setup.game.name} is too large: it has more than {MAX_POSITIONS:,} positions, or "
            f"{MAX_EDGES:,} transitions. Try smaller options; `zenv eval` and `zenv review` give "
            "estimates for any game"
        )
    actions = len(setup.action_names)
    room = more + 2 * actions * MAX_OUTCOMES
    if edges + room > len(graph.probs):
        for array in (graph.targets, graph.probs):
            _grow(array, edges * 5 // 4 + room, setup)
    if records + room > len(graph.records):
        capacity = records * 5 // 4 + room
        for array in (graph.records, graph.keys, graph.identities, graph.nodes):
            _grow(array, capacity, setup)
        _grow(graph.starts, (ENDINGS + capacity) * actions + 1, setup)
        if len(graph.rewards):
            _grow(graph.rewards, ENDINGS + capacity, setup)
    if len(graph.slots) < 1.5 * len(graph.records):  # keep the hash table under two thirds full
        slot_count = 2 << len(graph.records).bit_length()
        graph = graph._replace(slots=np.full(slot_count, kernels.EMPTY, np.int32))
        build(setup.game, kernels).rehash(graph.slots, graph.keys[:records])
    return graph


def _grow(array: np.ndarray, length: int, setup: Setup) -> None:
    """Lengthen an array's first axis in place, or raise if memory would run out."""
    shape = (length, *array.shape[1:])
    # Solving takes about as much memory again as the graph has by then.
    needed = 2 * math.prod(shape) * array.itemsize
    require_memory(needed, f"the positions of {setup.game.name}", "the game's size")
    array.resize(shape, refcheck=False)


def _incomplete_view_error(graph: kernels.Graph, setup: Setup) -> NoSolverError:
    """The error for the variant that was being expanded, which names how it differs."""
    variant = graph.counts[EXPANDED]
    representative = np.argmax(graph.nodes == -graph.nodes[variant])
    pair = graph.records[[representative, variant]]
    differing = [name for name in setup.dtype.names or () if (pair[name][0] != pair[name][1]).any()]
    fields = [name for name in differing if name not in BOOKKEEPING]
    if not fields:
        fields = [name for name in differing if name in ("turns", "decisions")]
    return NoSolverError(
        f"the view of {setup.game.name} leaves out something that the future depends on: two games "
        f"that differ in {', '.join(fields)} look alike, but go on differently. Add that to the "
        f"view, or widen its bounds. They look like this:\n{Batch(setup, pair).view(0)}"
    )


def _finished(graph: kernels.Graph, setup: Setup, start: np.ndarray) -> GameGraph:
    """The kernels' graph as a `GameGraph`: without variants or spare room. `start` is `[nodes]`."""
    from scipy.sparse import csr_array

    representatives = np.flatnonzero(graph.nodes[: graph.counts[RECORDS]] > 0)
    # Move them to the front piece by piece, since a copy of all records may not fit in memory.
    for first in range(0, len(representatives), _RECORDS_AT_ONCE):
        piece = representatives[first : first + _RECORDS_AT_ONCE]
        graph.records[first : first + len(piece)] = graph.records.take(piece)
    graph.records.resize(len(representatives), refcheck=False)
    for array in (graph.probs, graph.targets):
        array.resize(int(graph.counts[EDGES]), refcheck=False)

    node_count = len(start)
    row_count = node_count * len(setup.action_names)
    row_starts = graph.starts[: row_count + 1]
    moves = csr_array((graph.probs, graph.targets, row_starts), shape=(row_count, node_count))
    moves.sum_duplicates()
    return GameGraph(
        positions=Batch(setup, graph.records),
        keys=graph.keys[representatives],
        moves=moves,
        start=start,
        rewards=graph.rewards[:node_count],
    )
