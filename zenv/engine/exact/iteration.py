"""Values on a game's graph, without a limit on turns: of a given policy, and of best play.

A value is measured from that of a game that is cut off. So 0 is also the value of a game that never
ends, and stands in for the unknown value of the frontier.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch, Results
from zenv.engine.endings import TRUNCATED
from zenv.engine.exact import sweeps
from zenv.engine.exact.exploring import GameGraph
from zenv.engine.exact.kernels import DEALER
from zenv.engine.exact.sweeps import FOLLOW_POLICY, MAXIMISE, MINIMISE, Edges, Settings
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.support.progress import Progress, no_progress

GUESSING = Settings(discount=1 - 1e-10, tolerance=1e-13, most_sweeps=2000, quiet=2e-10)
"""For a first guess at best play. Of two winning moves, the discount prefers the quicker."""
IMPROVEMENT = 1e-10
"""A move is replaced only by one that is better by more than this."""
MOST_ROUNDS = 200  # of strategy iteration
NEGLIGIBLE = 1e-10
"""Visits are counted until the chance that a game is still running is below this."""


class Objective(NamedTuple):
    """A number from 0 to 1 for each ending, such as a seat's score."""

    of_results: Callable[[Results], np.ndarray]
    """`[games]`"""
    if_cut_off: float

    @classmethod
    def of(cls, setup: Setup, of_results: Callable[[Results], np.ndarray]) -> "Objective":
        cut_off = Batch.blank(setup, 1)
        cut_off.states["ending"] = TRUNCATED
        return cls(of_results, float(of_results(cut_off.results())[0]))

    @classmethod
    def score(cls, setup: Setup, seat: int) -> "Objective":
        return cls.of(setup, lambda results: results.scores[:, seat])

    @classmethod
    def nothing(cls) -> "Objective":
        """0 for every ending, so that only the frontier counts."""
        return cls(lambda results: np.zeros(len(results.scores)), if_cut_off=0.0)

    def payoffs(self, endings: Batch) -> np.ndarray:
        """`[games]`: the value of each finished game."""
        return self.of_results(endings.results()) - self.if_cut_off


class Side(NamedTuple):
    """A player or a team."""

    objective: Objective
    chooses: np.ndarray
    """bool `[nodes]`: where it picks the move."""

    @property
    def signs(self) -> np.ndarray:
        """`[nodes]`: for a sweep in which it does its best, and all others follow the policy."""
        return np.where(self.chooses, np.int8(MAXIMISE), np.int8(FOLLOW_POLICY))


class Iteration:
    """Value and strategy iteration on one graph. A `policy` is `[nodes, actions]`."""

    def __init__(self, graph: GameGraph, progress: Progress = no_progress) -> None:
        self.graph = graph
        self.progress = progress
        self.edges = Edges.of(graph.moves.chances)
        self.components = graph.components
        self.nobody = np.zeros(len(graph.nodes), bool)

    def seat(self, seat: int) -> Side:
        return Side(Objective.score(self.graph.setup, seat), self.graph.actors == seat)

    def sides(self) -> list[Side]:
        """The team, or else each rival."""
        if self.graph.setup.is_team:
            return [self.seat(0)._replace(chooses=self.graph.actors >= 0)]
        return [self.seat(seat) for seat in range(self.graph.setup.players)]

    def blank_policy(self) -> np.ndarray:
        """A policy that only deals."""
        policy = np.zeros(self.graph.legal.shape)
        policy[self.graph.nodes.states["actor"] == DEALER, 0] = 1
        return policy

    def payoffs(self, objective: Objective) -> np.ndarray:
        """`[nodes]`: the value of each ending, and 0 elsewhere."""
        graph = self.graph
        payoffs = np.zeros(len(graph.nodes))
        payoffs[graph.endings] = objective.payoffs(graph.nodes.take(graph.endings))
        return payoffs

    def evaluate(
        self, objective: Objective, policy: np.ndarray, guess: np.ndarray | None = None
    ) -> np.ndarray:
        """`[nodes]`: a policy's values. A `guess` at them only saves time."""
        values = self.payoffs(objective)
        if guess is not None:
            is_endless = self.graph.has_moves.copy()
            sweeps.find_trap(self.edges, self.components, policy > 0, self.nobody, is_endless)
            np.copyto(values, guess, where=self.graph.has_moves & ~is_endless)
        self._solve(Side(objective, self.nobody), policy, values)
        return values

    def ceiling(self, side: Side, policy: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`[nodes]`: a bound on what a side can get against `policy`, whatever the frontier holds.

        `values` are those of the policy itself. They are raised to a fixed point of Bellman's
        operator, with a whole win on the frontier, and with 0 wherever the side can stall for ever.
        """
        graph = self.graph
        can_stall = graph.has_moves & (values < 0)
        allowed = np.where(side.chooses[:, None], graph.legal, policy > 0)
        sweeps.find_trap(self.edges, self.components, allowed, side.chooses, can_stall)
        ceiling = np.where(can_stall, 0, values)
        ceiling[graph.frontier] = 1 - side.objective.if_cut_off
        self._solve(side, policy, ceiling)
        return ceiling

    def _solve(self, side: Side, policy: np.ndarray, values: np.ndarray) -> None:
        failures = sweeps.iterate(
            self.edges, self.components, policy, side.signs, values, Settings(), self.progress
        )
        if not sweeps.converges(failures):
            raise NoSolverError("value iteration did not converge: these games last too long")

    def guess(
        self, sides: Sequence[Side], policy: np.ndarray, rewards: np.ndarray | None = None
    ) -> np.ndarray:
        """Make `policy` greedy for one side or two rivals, by value iteration. Returns the values.

        Where play can go round in circles, those may be values that no policy attains. With
        `rewards [nodes, actions]`, the first side plays for those instead.
        """
        signs = sides[0].signs
        for rival in sides[1:]:
            signs[rival.chooses] = MINIMISE
        edges = self.edges
        values = self.payoffs(sides[0].objective)
        if rewards is not None:
            edges = edges._replace(rewards=rewards.flatten())
            values[:] = 0
        for _ in sweeps.iterate(
            edges, self.components, policy, signs, values, GUESSING, self.progress
        ):
            pass  # a component that does not settle is left to strategy iteration
        action_values = self.graph.expected(values) + (0 if rewards is None else rewards)
        own_values = np.where(self.graph.legal, signs[:, None] * action_values, -np.inf)
        self._switch(policy, signs != FOLLOW_POLICY, own_values.argmax(axis=1))
        return values

    def best_play(self, sides: Sequence[Side], policy: np.ndarray) -> np.ndarray:
        """Optimise `policy` in place for one side, or two rivals. Returns the first's values."""
        values = self.guess(sides, policy)
        if len(sides) == 1:
            return self._respond(sides[0], policy, values)
        first, second = sides
        values = self.evaluate(first.objective, policy, values)
        trial = policy.copy()
        if not (self._improve(first, trial, values) or self._improve(second, trial, -values)):
            return values
        # A best reply to best play need not be best play, so each side gets a search of its own.
        self._maximin(second, first, trial, -values)
        values = self._maximin(first, second, policy, values)
        policy[second.chooses] = trial[second.chooses]
        return self.evaluate(first.objective, policy, values)

    def _respond(self, side: Side, policy: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Policy iteration, until a side's moves are a best reply to the rest of `policy`."""
        values = self.evaluate(side.objective, policy, values)
        for _ in range(MOST_ROUNDS):
            if not self._improve(side, policy, values):
                break
            values = self.evaluate(side.objective, policy, values)
        return values

    def _maximin(
        self, side: Side, rival: Side, policy: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """Hoffman and Karp's strategy iteration, until a side does best against a best reply."""
        for _ in range(MOST_ROUNDS):
            values = -self._respond(rival, policy, -values)
            if not self._improve(side, policy, values, rival):
                break
        return values

    def _improve(
        self, side: Side, policy: np.ndarray, values: np.ndarray, rival: Side | None = None
    ) -> bool:
        """Switch a side to better moves than those worth `values`. Returns whether there are any.

        No single move shows the gain of stalling for ever in a losing position. So that is looked
        for separately, against any moves of a `rival` that lose it nothing.
        """
        graph = self.graph
        gains = np.where(graph.legal, graph.expected(values) - values[:, None], -np.inf)
        actions = gains.argmax(axis=1)
        best_gains = gains[graph.nodes.rows, actions]
        if self._switch(policy, side.chooses & (best_gains > IMPROVEMENT), actions):
            return True

        is_even = np.abs(gains) <= IMPROVEMENT
        is_free = side.chooses if rival is None else side.chooses | rival.chooses
        allowed = (policy > 0) | (is_even & is_free[:, None])
        can_stall = graph.has_moves & (values < -IMPROVEMENT)
        actions = sweeps.find_trap(self.edges, self.components, allowed, side.chooses, can_stall)
        return self._switch(policy, side.chooses & can_stall, actions)

    def _switch(self, policy: np.ndarray, switches: np.ndarray, actions: np.ndarray) -> bool:
        """Take `actions [nodes]` where `switches [nodes]` is true. Returns whether any is.

        Every position does as its twin does, so that the policy depends on the view alone.
        """
        twins = self.graph.twins
        nodes = np.flatnonzero(switches[twins])
        policy[nodes] = 0
        policy[nodes, actions[twins[nodes]]] = 1
        return len(nodes) > 0

    def visits(self, policy: np.ndarray, most_moves: int = 20_000) -> np.ndarray:
        """`[nodes]`: how often a game is expected to reach each node, within `most_moves`."""
        from scipy.sparse import csr_array

        graph = self.graph
        node_count, action_count = policy.shape
        used_moves = np.flatnonzero(policy)  # as rows of the graph's moves
        move_chances = csr_array(
            (policy.ravel()[used_moves], (used_moves // action_count, used_moves)),
            shape=(node_count, node_count * action_count),
        )
        one_step = (move_chances @ graph.moves.chances).T  # [next node, node]

        distribution = np.bincount(graph.roots, minlength=node_count).astype(float)
        visits = distribution.copy()
        for _ in range(most_moves):
            still_running = distribution.sum()
            if still_running < NEGLIGIBLE:
                break
            distribution = one_step @ distribution
            visits += distribution
            percent_done = round(100 * np.log(min(still_running, 1)) / np.log(NEGLIGIBLE))
            self.progress(percent_done, 100)
        return visits
