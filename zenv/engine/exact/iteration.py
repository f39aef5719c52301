"""Value iteration on a game's graph: evaluating a policy, and finding best play."""

import functools
import sys
from types import ModuleType

import numpy as np

from zenv.engine._numba.jit import kernel, specialise
from zenv.engine.exact.exploring import GameGraph
from zenv.engine.exact.kernels import ENDINGS
from zenv.errors import NoSolverError
from zenv.support.progress import Progress

DISCOUNT = 1 - 1e-10
"""It changes no printed digit. But of two winning moves, it prefers the one that makes progress."""
CONVERGED, NEARLY_CONVERGED, PATIENCE = 1e-14, 2e-10, 50
MAX_SWEEPS, MAX_RESTARTS = 1_000_000, 30
EDGES_PER_CALL = 1 << 26
COMPONENT, SWEEPS, QUIET_SWEEPS = range(3)


class Iteration:
    """Arrays are by node. A `policy` is `[nodes, actions]`, and has zeros for the endings."""

    def __init__(self, graph: GameGraph) -> None:
        from scipy.sparse import csgraph, csr_array

        self.graph, setup, moves = graph, graph.positions.setup, graph.moves
        self.is_team = setup.is_team
        self.actors = np.append(np.full(ENDINGS, -1, np.int8), graph.positions.states["actor"])
        nodes, actions = len(self.actors), len(setup.action_names)
        self.legal = np.diff(moves.indptr).reshape(nodes, actions) > 0
        links = np.ones(moves.nnz, bool), moves.indices.copy(), moves.indptr[::actions].copy()
        successors = csr_array(links, shape=(nodes, nodes))
        successors.sum_duplicates()  # SciPy's search needs each link just once
        # It numbers the strongly connected components so that each leads only to earlier ones.
        labels = csgraph.connected_components(successors, connection="strong")[1][ENDINGS:]
        self._order = nodes - 1 - np.argsort(labels[::-1], kind="stable")
        self._bounds = np.append(0, np.cumsum(np.unique_counts(labels).counts))

    def wins(self, policy: np.ndarray, progress: Progress) -> np.ndarray:
        """`[2, nodes]`: each seat's chance of winning. An endless game is a win for neither."""
        wins, nobody = np.zeros((2, len(policy))), np.zeros(len(policy), np.int8)
        wins[:, :ENDINGS] = [[0, 1, 0, 1], [0, 0, 1, 1]]
        for values in wins[: 1 if self.is_team else 2]:
            self._iterate(values, policy, nobody, 1.0, progress)
        return wins[[0, 0]] if self.is_team else wins

    def payoffs(self, wins: np.ndarray) -> np.ndarray:
        """What seat 0 maximises. Its opponent minimises it, and its teammate maximises it too."""
        return wins[0] if self.is_team else wins[0] - wins[1]

    def best_play(
        self, chooses: np.ndarray, policy: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The policy that is best where `chooses [nodes]` and `policy` elsewhere, and its `wins`.

        Where play can go round in circles, value iteration may settle on values that no policy
        attains. So its greedy policy is evaluated, and it starts again from there until they agree.
        """
        signs = np.where(self.is_team | (self.actors == 0), 1, -1).astype(np.int8) * chooses
        values, policy = np.zeros(len(policy)), policy.copy()
        values[:ENDINGS] = [0, 1, 0, 1] if self.is_team else [0, 1, -1, 0]
        for _ in range(MAX_RESTARTS):
            self._iterate(values, policy, signs, DISCOUNT, progress)
            gains = np.where(self.legal, signs[:, None] * self.action_values(values), -np.inf)
            policy[chooses] = gains.argmax(axis=1)[chooses, None] == np.arange(policy.shape[1])
            wins = self.wins(policy, progress)
            if np.abs(self.payoffs(wins) - values).max() < 1e-6:
                return policy, wins
            values = self.payoffs(wins).copy()
        raise NoSolverError("value iteration did not converge: this game's play may never end")

    def action_values(self, values: np.ndarray) -> np.ndarray:
        return (self.graph.moves @ values).reshape(self.legal.shape)

    def visits(
        self, policy: np.ndarray, progress: Progress, most_moves: int = 20_000
    ) -> np.ndarray:
        """How often a game is expected to reach each node, within `most_moves`."""
        from scipy.sparse import csr_array

        used = np.flatnonzero(policy)
        taking = csr_array(
            (policy.ravel()[used], (used // policy.shape[1], used)), (len(policy), policy.size)
        )
        step, now = (taking @ self.graph.moves).T, self.graph.start
        visits = now.copy()
        for _ in range(most_moves):
            if (running := now[ENDINGS:].sum()) < 1e-10:
                break
            visits += (now := step @ now)
            progress(round(-10 * np.log10(min(running, 1))), 100)
        return visits

    def _iterate(
        self,
        values: np.ndarray,
        policy: np.ndarray,
        signs: np.ndarray,
        discount: float,
        progress: Progress,
    ) -> None:
        moves, place = self.graph.moves, np.zeros(3, np.int64)
        edges, components = (moves.indptr, moves.indices, moves.data), (self._order, self._bounds)
        while place[COMPONENT] < len(self._bounds) - 1:
            _kernels().iterate(edges, components, policy, signs, discount, values, place)
            if place[SWEEPS] > MAX_SWEEPS:
                raise NoSolverError("value iteration did not converge: these games last too long")
            progress(int(self._bounds[place[COMPONENT]]), len(self._order))


@functools.cache
def _kernels() -> ModuleType:
    return specialise(sys.modules[__name__], "solver", {}, [])


@kernel
def iterate(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],  # starts, targets and probabilities
    components: tuple[np.ndarray, np.ndarray],  # the nodes in order, and where each one starts
    policy: np.ndarray,
    signs: np.ndarray,  # [nodes]: 1 to maximise, -1 to minimise, 0 to follow the policy
    discount: float,
    values: np.ndarray,
    place: np.ndarray,  # by COMPONENT, SWEEPS and QUIET_SWEEPS: where to go on from
) -> None:
    """Gauss-Seidel sweeps over one component after another, each until it has converged."""
    (starts, targets, probs), (order, bounds), work = edges, components, 0
    while place[COMPONENT] < len(bounds) - 1 and work < EDGES_PER_CALL:
        change = 0.0
        for node in order[bounds[place[COMPONENT]] : bounds[place[COMPONENT] + 1]]:
            sign, best, mean = signs[node], -np.inf, 0.0
            for action in range(policy.shape[1]):
                row, q = node * policy.shape[1] + action, 0.0
                if starts[row] < starts[row + 1] and (sign or policy[node, action]):
                    for edge in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
                        q += probs[edge] * values[np.uint32(targets[edge])]
                    best, mean = max(best, sign * q), mean + policy[node, action] * q
                    work += starts[row + 1] - starts[row]
            value = discount * (sign * best if sign else mean)
            change, values[node] = max(change, abs(value - values[node])), value
        # A value that is stuck in a cycle shrinks by the discount for ever, so stop waiting for it.
        place[SWEEPS] += 1
        place[QUIET_SWEEPS] += change < NEARLY_CONVERGED
        if change < CONVERGED or place[QUIET_SWEEPS] > PATIENCE:
            place[COMPONENT], place[SWEEPS], place[QUIET_SWEEPS] = place[COMPONENT] + 1, 0, 0
