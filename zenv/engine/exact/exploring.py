"""Finding all the positions of a small game, and the chances of going from one to another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.exact import kernels
from zenv.engine.exact.interface import FEWEST_TURNS
from zenv.engine.exact.kernels import ENDINGS, EXPANDED, POSITIONS, RECORDS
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

MAX_POSITIONS, MAX_EDGES = 6_000_000, 100_000_000
SAMPLED_GAMES, SAMPLED_MOVES, SAMPLED_RECORDS = 64, 2000, 8192
MIN_VARIANTS = 20_000
"""The least number of variants to check. One more is checked for every four positions."""


@dataclass(frozen=True)
class GameGraph:
    """A game as a graph. Its nodes are the `ENDINGS`, and then the positions."""

    positions: Batch
    """A record of each."""
    keys: np.ndarray  # [positions]
    moves: Any
    """A SciPy CSR array `[nodes * actions, nodes]` of chances. Only legal moves have any."""
    start: np.ndarray  # [nodes], the chance of beginning there
    rewards: np.ndarray  # [nodes, actions, players], or empty


def counts_turns(setup: Setup) -> bool:
    """Whether a solution takes `max_turns` into account. A high limit hardly changes best play."""
    return reads_counters(setup.game) or 0 < setup.blank[0].max_turns < FEWEST_TURNS


def viewer_for(setup: Setup, is_for_solver: bool) -> kernels.Viewer:
    """A low `max_turns` changes best play, so for a solver the turn is then part of a position."""
    game, most = setup.game, setup.game.player_counts[-1]
    bounds = np.array(Layout(game.view, most).bounds(), np.int64)
    weights = multipliers(bounds.shape[1] + len(game.action_names(most)) + 2).copy()
    weights[-1] *= bool(is_for_solver and counts_turns(setup) and not reads_counters(game))
    return kernels.Viewer(np.zeros(1, fields_dtype(game.view, most, np.int32)), bounds, weights)


def position_keys(batch: Batch, rows: np.ndarray, viewer: kernels.Viewer) -> np.ndarray:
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
    game, compiled = setup.game, build(setup.game, kernels)
    if game.hidden:
        raise NoSolverError(f"{game.name} has hidden fields; {SAMPLE_INSTEAD}")
    viewer = viewer_for(setup, is_for_solver=reward is None)
    # Comparisons of records ignore the engine's counters, unless the future depends on them.
    counters = {"turns", "decisions"} if reads_counters(game) else set()
    counters |= {"turns"} if reward is None and counts_turns(setup) else set()
    paths = new_paths(setup, ignored=BOOKKEEPING - counters)
    initial, chances = outcomes_of(Batch.blank(setup, 1), NEW_GAME)
    groups = initial.states, *([roots.states] if roots else []), _sample_deep_records(setup)
    sources = np.concatenate(groups, dtype=setup.dtype)

    graph = _ensure_capacity(_empty_graph(setup, reward is not None), setup, len(sources))
    nodes, counts = np.empty(len(sources), np.int64), graph.counts
    compiled.add_records(graph, sources, paths, viewer, nodes)
    is_shaped, ignores_counters = reward == "shaped", not counters
    while counts[EXPANDED] < counts[RECORDS]:  # `expand` returns whenever the arrays are full
        graph = _ensure_capacity(graph, setup)
        max_variants = len(sources) + MIN_VARIANTS + int(counts[POSITIONS]) // 4
        fault = compiled.expand(graph, paths, viewer, max_variants, is_shaped, ignores_counters)
        if fault == kernels.TOO_MANY_PATHS:
            raise too_many_paths(game)
        if fault == kernels.INCONSISTENT:
            raise _incomplete_view_error(graph, setup)
        progress(int(counts[EXPANDED]), int(counts[RECORDS]))
    size = ENDINGS + int(counts[POSITIONS])
    return _finished(graph, setup, np.bincount(nodes[: len(initial)], chances, size))


def _sample_deep_records(setup: Setup) -> np.ndarray:
    """Records from deep in the game, which a breadth-first check of variants may never reach."""
    batch = Batch.dealt(setup, game_keys(0, np.arange(SAMPLED_GAMES)))
    rng = np.random.default_rng(0)
    seen = [batch.states[:0]]
    while len(rows := batch.running()) and len(seen) < SAMPLED_MOVES:
        masks = batch.masks(rows)
        batch.play(rows, (rng.random(masks.shape) * masks).argmax(axis=1))
        seen.append(batch.states.take(batch.running(rows)))
    records = np.concatenate(seen, dtype=setup.dtype)
    return records[:: len(records) // SAMPLED_RECORDS + 1]


def _empty_graph(setup: Setup, has_rewards: bool) -> kernels.Graph:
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
        rewards=np.zeros((ENDINGS * has_rewards, actions, setup.players)),
    )


def _ensure_capacity(graph: kernels.Graph, setup: Setup, more: int = 0) -> kernels.Graph:
    """Enlarge the arrays in place, if the next record's outcomes might not fit."""
    (records, positions, edges, _), actions = graph.counts.tolist(), len(setup.action_names)
    if positions > MAX_POSITIONS or edges > MAX_EDGES:
        raise NoSolverError(
            f"{setup.game.name} is too large: it has more than {MAX_POSITIONS:,} positions, or "
            f"{MAX_EDGES:,} transitions. Try smaller options; `zenv eval` and `zenv review` give "
            "estimates for any game"
        )
    room, sizes = more + 2 * actions * MAX_OUTCOMES, []
    if edges + room > len(graph.probs):
        sizes += [(array, edges * 5 // 4 + room) for array in (graph.targets, graph.probs)]
    if records + room > len(graph.records):
        size = records * 5 // 4 + room
        sizes += [(a, size) for a in (graph.records, graph.keys, graph.identities, graph.nodes)]
        sizes += [(graph.starts, (ENDINGS + size) * actions + 1)]
        sizes += [(graph.rewards, ENDINGS + size)] if len(graph.rewards) else []
    for array, size in sizes:
        # Solving takes about as much memory again as the graph has by then.
        needed = 2 * size * array.itemsize * int(np.prod(array.shape[1:]))
        require_memory(needed, f"the positions of {setup.game.name}", "the game's size")
        array.resize((size, *array.shape[1:]), refcheck=False)
    if len(graph.slots) < 1.5 * len(graph.records):
        graph = graph._replace(slots=np.full(2 << len(graph.records).bit_length(), -1, np.int32))
        build(setup.game, kernels).rehash(graph.slots, graph.keys[:records])
    return graph


def _incomplete_view_error(graph: kernels.Graph, setup: Setup) -> NoSolverError:
    """The error for the variant that was being expanded, which names how it differs."""
    variant = graph.counts[EXPANDED]
    pair = graph.records[[np.argmax(graph.nodes == -graph.nodes[variant]), variant]]
    names = [n for n in setup.dtype.names or () if (pair[n][0] != pair[n][1]).any()]
    fields = [n for n in names if n not in BOOKKEEPING] or [
        n for n in names if n in ("turns", "decisions")
    ]
    return NoSolverError(
        f"the view of {setup.game.name} leaves out something that the future depends on: two games "
        f"that differ in {', '.join(fields)} look alike, but go on differently. Add that to the "
        f"view, or widen its bounds. They look like this:\n{Batch(setup, pair).view(0)}"
    )


def _finished(graph: kernels.Graph, setup: Setup, start: np.ndarray) -> GameGraph:
    from scipy.sparse import csr_array

    (records, _, edges, _), nodes = graph.counts.tolist(), len(start)
    rows, kept = nodes * len(setup.action_names), np.flatnonzero(graph.nodes[:records] > 0)
    for first in range(0, len(kept), 1 << 16):  # drop the variants, without a copy of all records
        part = kept[first : first + (1 << 16)]
        graph.records[first : first + len(part)] = graph.records.take(part)
    for array, size in ((graph.records, len(kept)), (graph.probs, edges), (graph.targets, edges)):
        array.resize(size, refcheck=False)
    moves = csr_array((graph.probs, graph.targets, graph.starts[: rows + 1]), shape=(rows, nodes))
    moves.sum_duplicates()
    positions = Batch(setup, graph.records)
    return GameGraph(positions, graph.keys[kept], moves, start, graph.rewards[:nodes])
