"""Value iteration on a game's graph: evaluating a policy, and finding best play."""

import functools
import sys
from types import ModuleType
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel, specialise
from zenv.engine.exact.exploring import GameGraph
from zenv.engine.exact.kernels import ENDINGS
from zenv.errors import NoSolverError
from zenv.support.progress import Progress

DISCOUNT = 1 - 1e-10
"""It changes no printed digit. But of two winning moves, it prefers the one that makes progress."""

CONVERGED = 1e-14
"""A component is solved once a sweep changes no value by this much."""
NEARLY_CONVERGED = 2e-10
PATIENCE = 50
"""It also counts as solved after so many *quiet* sweeps, which stay below `NEARLY_CONVERGED`."""
ATTAINED = 1e-6
"""A policy attains some values if its own differ from them by less than this."""
NEGLIGIBLE = 1e-10
"""Visits are counted until the chance that a game is still running is below this."""

MAX_SWEEPS = 1_000_000
MAX_RESTARTS = 30
EDGES_PER_CALL = 1 << 26  # then the kernel returns, so that Python can see a Ctrl-C

COMPONENT, SWEEPS, QUIET_SWEEPS = range(3)  # indices into the kernel's `cursor`
MAXIMISE, MINIMISE, FOLLOW_POLICY = 1, -1, 0
WON_AT_ENDING = np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
"""`[seats, ENDINGS]`: 1 if the seat has won in that terminal node."""


class Edges(NamedTuple):
    """The graph's transitions in CSR form, with a row for each node and action."""

    starts: np.ndarray  # [nodes * actions + 1]
    targets: np.ndarray  # [edges]
    probs: np.ndarray  # [edges]


class Components(NamedTuple):
    """The strongly connected components of the positions. Each leads only to earlier ones."""

    nodes: np.ndarray  # [positions], one component after another
    starts: np.ndarray  # [components + 1], where each begins in `nodes`


class Iteration:
    """Value iteration on one graph.

    Arrays are by node. A `policy` is `[nodes, actions]`, and has zeros for the endings.
    """

    def __init__(self, graph: GameGraph) -> None:
        setup = graph.positions.setup
        self.graph = graph
        self.is_team = setup.is_team
        no_actors = np.full(ENDINGS, -1, np.int8)
        self.actors = np.append(no_actors, graph.positions.states["actor"])
        edge_counts = np.diff(graph.moves.indptr).reshape(len(self.actors), len(setup.action_names))
        self.legal = edge_counts > 0
        self._components = _find_components(graph)

    def wins(self, policy: np.ndarray, progress: Progress) -> np.ndarray:
        """`[2, nodes]`: each seat's chance of winning. An endless game is a win for neither."""
        wins = np.zeros((2, len(policy)))
        wins[:, :ENDINGS] = WON_AT_ENDING
        signs = np.full(len(policy), FOLLOW_POLICY, np.int8)
        self._iterate(wins[0], policy, signs, 1.0, progress)
        if self.is_team:
            wins[1] = wins[0]
        else:
            self._iterate(wins[1], policy, signs, 1.0, progress)
        return wins

    def payoffs(self, wins: np.ndarray) -> np.ndarray:
        """`[nodes]`: seat 0's payoff, from `wins [2, nodes]`.

        A team maximises its chance of winning. Among rivals, seat 0 maximises its chance less that
        of seat 1, and seat 1 minimises that.
        """
        return wins[0] if self.is_team else wins[0] - wins[1]

    def best_play(
        self, chooses: np.ndarray, policy: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Optimise a policy in the nodes where `chooses [nodes]` is true, and keep it elsewhere.

        Where play can go round in circles, value iteration may settle on values that no policy
        attains. So its greedy policy is evaluated, and it starts again from there until they agree.

        Returns:
            The new policy, and its `wins`.
        """
        is_maximiser = self.is_team | (self.actors == 0)
        signs = np.where(is_maximiser, MAXIMISE, MINIMISE).astype(np.int8)
        signs[~chooses] = FOLLOW_POLICY
        policy = policy.copy()
        actions = np.arange(policy.shape[1])
        values = np.zeros(len(policy))
        values[:ENDINGS] = self.payoffs(WON_AT_ENDING)
        for _ in range(MAX_RESTARTS):
            self._iterate(values, policy, signs, DISCOUNT, progress)
            own_values = np.where(self.legal, signs[:, None] * self.action_values(values), -np.inf)
            greedy_actions = own_values.argmax(axis=1)
            policy[chooses] = greedy_actions[chooses, None] == actions  # one-hot
            wins = self.wins(policy, progress)
            attained = self.payoffs(wins)
            if np.abs(attained - values).max() < ATTAINED:
                return policy, wins
            values = attained.copy()
        raise NoSolverError("value iteration did not converge: this game's play may never end")

    def action_values(self, values: np.ndarray) -> np.ndarray:
        """`[nodes, actions]`: the expected `values [nodes]` after each action; 0 if illegal."""
        return (self.graph.moves @ values).reshape(self.legal.shape)

    def visits(
        self, policy: np.ndarray, progress: Progress, most_moves: int = 20_000
    ) -> np.ndarray:
        """`[nodes]`: how often a game is expected to reach each node, within `most_moves`."""
        from scipy.sparse import csr_array

        node_count, action_count = policy.shape
        used_moves = np.flatnonzero(policy)  # as rows of `graph.moves`
        move_chances = csr_array(
            (policy.ravel()[used_moves], (used_moves // action_count, used_moves)),
            shape=(node_count, node_count * action_count),
        )
        one_step = (move_chances @ self.graph.moves).T  # [next node, node]

        distribution = self.graph.start
        visits = distribution.copy()
        for _ in range(most_moves):
            still_running = distribution[ENDINGS:].sum()
            if still_running < NEGLIGIBLE:
                break
            distribution = one_step @ distribution
            visits += distribution
            percent_done = round(100 * np.log(min(still_running, 1)) / np.log(NEGLIGIBLE))
            progress(percent_done, 100)
        return visits

    def _iterate(
        self,
        values: np.ndarray,
        policy: np.ndarray,
        signs: np.ndarray,
        discount: float,
        progress: Progress,
    ) -> None:
        """Update `values [nodes]` in place, by calling `iterate` until all components are done."""
        moves = self.graph.moves
        edges = Edges(starts=moves.indptr, targets=moves.indices, probs=moves.data)
        components = self._components
        cursor = np.zeros(3, np.int64)
        while cursor[COMPONENT] < len(components.starts) - 1:
            _kernels().iterate(edges, components, policy, signs, discount, values, cursor)
            if cursor[SWEEPS] > MAX_SWEEPS:
                raise NoSolverError("value iteration did not converge: these games last too long")
            progress(int(components.starts[cursor[COMPONENT]]), len(components.nodes))


def _find_components(graph: GameGraph) -> Components:
    """The graph's components. Within each, the nodes that were found last come first."""
    from scipy.sparse import csgraph, csr_array

    moves = graph.moves
    node_count = moves.shape[1]
    action_count = len(graph.positions.setup.action_names)
    node_starts = moves.indptr[::action_count].copy()  # joins the rows of each node's actions
    successors = csr_array(
        (np.ones(moves.nnz, bool), moves.indices.copy(), node_starts),
        shape=(node_count, node_count),
    )
    successors.sum_duplicates()  # SciPy's search needs each link just once
    # It numbers the strongly connected components so that each leads only to earlier ones.
    _, labels = csgraph.connected_components(successors, connection="strong")
    labels = labels[ENDINGS:]
    nodes = node_count - 1 - np.argsort(labels[::-1], kind="stable")
    sizes = np.unique_counts(labels).counts
    return Components(nodes, starts=np.append(0, np.cumsum(sizes)))


@functools.cache
def _kernels() -> ModuleType:
    """A copy of this module in which `iterate` is compiled."""
    return specialise(sys.modules[__name__], "solver", {}, [])


@kernel
def iterate(
    edges: Edges,
    components: Components,
    policy: np.ndarray,  # [nodes, actions]
    signs: np.ndarray,  # [nodes]: MAXIMISE, MINIMISE or FOLLOW_POLICY
    discount: float,
    values: np.ndarray,  # [nodes], updated in place
    cursor: np.ndarray,  # by COMPONENT, SWEEPS and QUIET_SWEEPS: where to go on from
) -> None:
    """Gauss-Seidel sweeps over one component after another, each until it has converged."""
    action_count = policy.shape[1]
    work = 0
    while cursor[COMPONENT] < len(components.starts) - 1 and work < EDGES_PER_CALL:
        component = cursor[COMPONENT]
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
            value = discount * (mean if sign == FOLLOW_POLICY else sign * best)
            largest_change = max(largest_change, abs(value - values[node]))
            values[node] = value

        cursor[SWEEPS] += 1
        # A value that is stuck in a cycle shrinks by the discount for ever, so stop waiting for it.
        if largest_change < NEARLY_CONVERGED:
            cursor[QUIET_SWEEPS] += 1
        if largest_change < CONVERGED or cursor[QUIET_SWEEPS] > PATIENCE:
            cursor[COMPONENT] += 1
            cursor[SWEEPS] = 0
            cursor[QUIET_SWEEPS] = 0


def expected_value(edges: Edges, row: int, values: np.ndarray) -> float:
    """The mean of `values [nodes]` over the outcomes of one row's move."""
    total = 0.0
    # Unsigned indices skip Numba's check for negative ones.
    for edge in range(np.uint32(edges.starts[row]), np.uint32(edges.starts[row + 1])):
        total += edges.probs[edge] * values[np.uint32(edges.targets[edge])]
    return total
