"""Compiled sweeps over a graph's nodes: the inner loops of value iteration."""

import functools
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel, specialise
from zenv.support.progress import Progress, no_progress

MAXIMISE, MINIMISE, FOLLOW_POLICY = 1, -1, 0
EDGES_PER_CALL = 1 << 26  # then the kernel returns, so that Python can see a Ctrl-C

_COMPONENT, _SWEEPS, _QUIET_SWEEPS = range(3)  # indices into the kernel's `cursor`


class Edges(NamedTuple):
    """Transitions in CSR form, with a row for each node and action."""

    starts: np.ndarray  # [nodes * actions + 1]
    targets: np.ndarray  # [edges]: indices into the values, which may have more than the nodes'
    probs: np.ndarray  # [edges]
    rewards: np.ndarray  # [nodes * actions], or empty

    @classmethod
    def of(cls, chances: Any) -> "Edges":
        """From a SciPy CSR array, without rewards."""
        return cls(chances.indptr, chances.indices, chances.data, np.empty(0))


class Components(NamedTuple):
    """The strongly connected components of the nodes with moves. None leads to a later one."""

    nodes: np.ndarray  # one component after another
    starts: np.ndarray  # [components + 1], where each begins in `nodes`
    is_cyclic: np.ndarray  # [components]


class Settings(NamedTuple):
    """When the sweeps over a component stop."""

    discount: float = 1.0
    tolerance: float = 1e-14
    """It is solved once a sweep changes no value by this much."""
    most_sweeps: int = 1_000_000
    quiet: float = 0.0
    patience: int = 50
    """It also counts as solved after so many sweeps whose changes stay below `quiet`."""
    ceiling: float = np.inf
    """It is given up after `most_sweeps`, or if a value passes this."""
    only_raises: bool = False
    """Whether a value stays as it is rather than fall. Changes are then relative."""


def find_components(edges: Edges, node_count: int) -> Components:
    """Within each component, the last nodes come first. Targets beyond the nodes are ignored."""
    from scipy.sparse import csgraph, csr_array

    action_count = (len(edges.starts) - 1) // node_count
    node_starts = edges.starts[::action_count].copy()  # joins the rows of each node's actions
    has_moves = np.diff(node_starts) > 0
    targets = np.minimum(edges.targets, node_count)  # to one more node, which has no moves
    successors = csr_array(
        (np.ones(len(targets), bool), targets, np.append(node_starts, node_starts[-1])),
        shape=(node_count + 1, node_count + 1),
    )
    successors.sum_duplicates()  # SciPy's search needs each link just once
    # It numbers the strongly connected components so that each leads only to earlier ones.
    _, labels = csgraph.connected_components(successors, connection="strong")
    last_first = np.flatnonzero(has_moves)[::-1]
    nodes = last_first[np.argsort(labels[last_first], kind="stable")]
    starts = np.flatnonzero(np.diff(labels[nodes], prepend=-1, append=-1))
    has_loop = successors.diagonal()[nodes[starts[:-1]]]
    return Components(nodes, starts, is_cyclic=has_loop | (np.diff(starts) > 1))


def iterate(
    edges: Edges,
    components: Components,
    policy: np.ndarray,
    signs: np.ndarray,
    values: np.ndarray,
    settings: Settings,
    progress: Progress = no_progress,
) -> Iterator[None]:
    """Solve for `values` in place. Yields whenever it gives a component up, and can then go on."""
    cursor = np.zeros(3, np.int64)
    while cursor[_COMPONENT] < len(components.is_cyclic):
        if not _kernels().sweep(edges, components, policy, signs, settings, values, cursor):
            yield
            cursor[:] = cursor[_COMPONENT] + 1, 0, 0
        progress(int(components.starts[cursor[_COMPONENT]]), len(components.nodes))


def converges(failures: Iterator[None]) -> bool:
    """Run `iterate` until it gives a component up. Returns whether it never did."""
    return not any(True for _ in failures)


def find_trap(
    edges: Edges,
    components: Components,
    allowed: np.ndarray,
    chooses: np.ndarray,
    is_inside: np.ndarray,
) -> np.ndarray:
    """Shrink `is_inside` to the nodes in which a player can keep the game for ever.

    The player picks among the `allowed [nodes, actions]` moves where `chooses [nodes]` is true, and
    elsewhere any of them may be made. Returns the action `[nodes]` by which it stays inside.
    """
    actions = np.zeros(len(chooses), np.int64)
    while _kernels().drop_leaky_nodes(edges, components, allowed, chooses, is_inside, actions):
        pass
    return actions


@functools.cache
def _kernels() -> ModuleType:
    """A copy of this module in which the kernels are compiled."""
    return specialise(sys.modules[__name__], "solver", {}, [])


@kernel
def sweep(
    edges: Edges,
    components: Components,
    policy: np.ndarray,  # [nodes, actions]
    signs: np.ndarray,  # [nodes]: MAXIMISE, MINIMISE or FOLLOW_POLICY
    settings: Settings,
    values: np.ndarray,  # updated in place
    cursor: np.ndarray,  # by _COMPONENT, _SWEEPS and _QUIET_SWEEPS: where to go on from
) -> bool:
    """Gauss-Seidel sweeps over one component after another. Returns False to give one up."""
    action_count = policy.shape[1]
    work = 0
    while cursor[_COMPONENT] < len(components.is_cyclic) and work < EDGES_PER_CALL:
        component = cursor[_COMPONENT]
        nodes = components.nodes[components.starts[component] : components.starts[component + 1]]
        largest_change = 0.0
        for node in nodes:
            sign = signs[node]
            best = -np.inf  # of sign * action value
            mean = 0.0  # under the policy
            for action in range(action_count):
                row = node * action_count + action
                edge_count = edges.starts[row + 1] - edges.starts[row]
                if edge_count > 0 and (sign != FOLLOW_POLICY or policy[node, action]):
                    action_value = expected_value(edges, row, values)
                    best = max(best, sign * action_value)
                    mean += policy[node, action] * action_value
                    work += edge_count
            value = settings.discount * (mean if sign == FOLLOW_POLICY else sign * best)
            change = abs(value - values[node])
            if settings.only_raises:
                change = change / value if value > values[node] else 0.0
                value = max(value, values[node])
            if value > settings.ceiling:
                return False
            largest_change = max(largest_change, change)
            values[node] = value

        cursor[_SWEEPS] += 1
        cursor[_QUIET_SWEEPS] += int(largest_change < settings.quiet)
        is_solved = largest_change < settings.tolerance or not components.is_cyclic[component]
        if is_solved or cursor[_QUIET_SWEEPS] > settings.patience:
            cursor[_COMPONENT] += 1
            cursor[_SWEEPS] = 0
            cursor[_QUIET_SWEEPS] = 0
        elif cursor[_SWEEPS] > settings.most_sweeps:
            return False
    return True


def expected_value(edges: Edges, row: int, values: np.ndarray) -> float:
    """A move's reward, plus the mean of `values` over its outcomes."""
    total = edges.rewards[row] if len(edges.rewards) else 0.0
    # Unsigned indices skip Numba's check for negative ones.
    for edge in range(np.uint32(edges.starts[row]), np.uint32(edges.starts[row + 1])):
        total += edges.probs[edge] * values[np.uint32(edges.targets[edge])]
    return total


@kernel
def drop_leaky_nodes(
    edges: Edges,
    components: Components,
    allowed: np.ndarray,
    chooses: np.ndarray,
    is_inside: np.ndarray,
    actions: np.ndarray,
) -> bool:
    """One sweep of `find_trap`. Returns whether it dropped any node."""
    action_count = allowed.shape[1]
    has_dropped = False
    for node in components.nodes:
        if not is_inside[node]:
            continue
        can_stay = False
        can_leave = False
        for action in range(action_count):
            if not allowed[node, action]:
                continue
            if stays_inside(edges, node * action_count + action, is_inside):
                can_stay = True
                actions[node] = action
            else:
                can_leave = True
        if not can_stay or (can_leave and not chooses[node]):
            is_inside[node] = False
            has_dropped = True
    return has_dropped


def stays_inside(edges: Edges, row: int, is_inside: np.ndarray) -> bool:
    """Whether all of a move's outcomes are inside. Targets beyond the nodes are not."""
    for edge in range(edges.starts[row], edges.starts[row + 1]):
        target = edges.targets[edge]
        if target >= len(is_inside) or not is_inside[target]:
            return False
    return True
