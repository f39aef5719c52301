"""Answers with their proofs: how far a graph's frontier and turn limit can have moved them.

A policy's value is pinned between two numbers. It is at least what the policy really gets. And no
side can get more by playing otherwise than it could if it saw whole records, counted the turns, and
won every game that reached the frontier. Where the gap is too wide, a larger graph is explored.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from zenv.engine.exact.exploring import GameGraph, Plan, TooLargeError, unbounded_fields
from zenv.engine.exact.identity import listed
from zenv.engine.exact.interface import FEWEST_TURNS, WinRates
from zenv.engine.exact.iteration import Iteration, Objective, Side
from zenv.engine.exact.turn_limit import TOLERANCE, Tail, TurnLimit
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError

UNLIKELY = TOLERANCE / 10
"""A limit that games meet less often than this is only added to the doubt."""
LARGEST_ERROR = 1e-3
"""If no graph that fits in memory does better than this, the answer is refused."""
CHEAP_NODES = 500_000
"""The frontier of a larger graph is pushed out only for as long as that narrows the gap."""


class Doubt(NamedTuple):
    """The most by which a rate or a score can be wrong, by cause."""

    frontier: float = 0.0
    limit: float = 0.0
    waiting: float = 0.0
    """From a side that waits until the last turn before it moves, which best play never does."""

    @property
    def total(self) -> float:
        return min(sum(self), 1.0)

    @property
    def reducible(self) -> float:
        """The part that a larger graph can remove."""
        return self.frontier + self.limit

    @staticmethod
    def worst(*doubts: "Doubt") -> "Doubt":
        return Doubt(*map(max, zip(*doubts, strict=True)))


class Proof(NamedTuple):
    """How well the values of one side's policy stand up."""

    doubt: Doubt
    """At the graph's roots."""
    gaps: np.ndarray
    """`[nodes]`: the most by which each value can be wrong, while the limit is far."""
    turns_needed: np.ndarray
    """`[nodes]`: the turns that must be left for that."""
    overrun: float = 1.0
    """A bound on the chance that the policy's own games meet the limit."""


class Prover:
    """Bounds the errors of values on one graph."""

    def __init__(self, iteration: Iteration) -> None:
        self.iteration = iteration
        self.graph = iteration.graph

    @functools.cached_property
    def limit(self) -> TurnLimit:
        return TurnLimit(self.iteration)

    def chance_of_frontier(self, side: Side, policy: np.ndarray) -> float:
        """The greatest chance that a side which has no other aim can reach the frontier."""
        graph = self.graph
        if not len(graph.frontier):
            return 0.0
        chances = self.iteration.ceiling(side, policy, np.zeros(len(graph.nodes)))
        return float(chances[graph.roots].max())

    def chance_of_limit(self, side: Side, policy: np.ndarray) -> float:
        """A bound on the chance that a side can meet the limit that the graph leaves out."""
        return (
            self._at_roots(self.limit.chance(side, policy)) if len(self.graph.turns_left) else 0.0
        )

    def _at_roots(self, tail: Tail | None) -> float:
        return tail.at(self.graph.roots, self.graph.turns_left) if tail else 1.0

    def prove(self, sides: Sequence[Side], policy: np.ndarray, values: np.ndarray) -> Proof:
        """Bound the error of `values`, the first side's, for the best play of one side or two.

        A gap is scaled so that it also bounds the chance that the policy reaches the frontier, and
        so the error of any other rate.
        """
        bounds = [self._from_above(sides[0], policy, values)]
        bounds += [self._from_above(rival, policy, -values) for rival in sides[1:]]
        overrun = 0.0
        if len(self.graph.turns_left):
            follower = sides[0]._replace(chooses=self.iteration.nobody)
            tail = self.limit.chance(follower, policy)
            overrun = self._at_roots(tail)
            no_gaps = np.zeros(len(values))
            bounds.append(self._with_limit(follower, policy, values, no_gaps, tail))
        return Proof(
            doubt=Doubt.worst(*(bound.doubt for bound in bounds)),
            gaps=functools.reduce(np.maximum, (bound.gaps for bound in bounds)),
            turns_needed=functools.reduce(np.maximum, (bound.turns_needed for bound in bounds)),
            overrun=overrun,
        )

    def _from_above(self, side: Side, policy: np.ndarray, values: np.ndarray) -> Proof:
        """Bound how much more than `values` a side could get against the policy."""
        ceiling = self.iteration.ceiling(side, policy, values)
        gaps = np.abs(ceiling - values) / (1 - side.objective.if_cut_off)
        if not len(self.graph.turns_left):
            doubt = Doubt(float(gaps[self.graph.roots].max()))
            return Proof(doubt, gaps, turns_needed=np.zeros(len(values)))
        return self._with_limit(side, policy, values, gaps, self.limit.gain(side, policy, ceiling))

    def _with_limit(
        self,
        side: Side,
        policy: np.ndarray,
        values: np.ndarray,
        gaps: np.ndarray,
        tail: Tail | None,
    ) -> Proof:
        """Add the limit's effect to `gaps`: by the quick bound `tail`, or by backward induction."""
        roots = self.graph.roots
        whole_win = 1 - side.objective.if_cut_off
        unlimited_gap = float(gaps[roots].max())
        quick_doubt = Doubt(unlimited_gap, limit=self._at_roots(tail))
        if tail and quick_doubt.limit <= UNLIKELY:
            return Proof(quick_doubt, gaps, tail.turns_needed())

        count_down = functools.partial(
            self.limit.count_down,
            side,
            policy,
            values,
            frontier_value=whole_win * side.chooses.any(),
        )
        countdown = count_down()
        if countdown is None:
            return Proof(quick_doubt, gaps, np.full(len(values), np.inf))
        full_gap = float(np.abs(countdown.values - values)[roots].max()) / whole_win
        is_far = self.graph.turns_left.min() >= FEWEST_TURNS
        if full_gap > TOLERANCE and is_far and len(self.limit.waiting_moves(side)):
            countdown = count_down(waits_for_ever=True) or countdown
        gaps = np.abs(countdown.values - values) / whole_win
        gap = float(gaps[roots].max())
        frontier = min(gap, unlimited_gap)
        doubt = Doubt(frontier, limit=gap - frontier, waiting=max(full_gap - gap, 0))
        return Proof(doubt, gaps, countdown.turns_needed)


class Play:
    """The games that one policy plays from the deal."""

    def __init__(self, prover: Prover, policy: np.ndarray, proof: Proof | None = None) -> None:
        """The `proof` of a policy that is a side's best already bounds its errors."""
        self._prover = prover
        self._policy = policy
        self._last_means: np.ndarray | None = None  # [nodes], a guess at the next objective's
        self._nobody = Side(Objective.nothing(), prover.iteration.nobody)

        self.doubt = (
            proof.doubt if proof else Doubt(prover.chance_of_frontier(self._nobody, policy))
        )
        self.overrun = proof.overrun if proof else prover.chance_of_limit(self._nobody, policy)
        """A bound on the chance that a game meets the limit that the graph leaves out."""

    def win_rates(self, seat: int, values: np.ndarray | None = None) -> WinRates:
        """How the games go for a seat. Its `values [nodes]`, if they are known, save time."""
        setup = self._prover.graph.setup
        objective = Objective.score(setup, seat)
        score = self.mean(objective, values)
        wins = self.mean(Objective.of(setup, lambda results: results.won[:, seat]))
        return WinRates((wins,), self.doubt.total, losses=(1 + wins - 2 * score,))

    def mean(self, objective: Objective, values: np.ndarray | None = None) -> float:
        """An objective's mean. Any error that it has is added to `doubt`."""
        deal = self._prover.graph.deal
        if self.overrun > UNLIKELY:
            side = self._nobody._replace(objective=objective)
            countdown = self._prover.limit.count_down(side, self._policy)
            if countdown is not None:
                return float(np.clip(countdown.values[deal] + objective.if_cut_off, 0, 1))
        self.doubt = Doubt.worst(self.doubt, Doubt(limit=self.overrun))
        if values is None:
            guess = None if self._last_means is None else self._last_means - objective.if_cut_off
            values = self._prover.iteration.evaluate(objective, self._policy, guess)
        self._last_means = values + objective.if_cut_off
        return float(np.clip(self._last_means[deal], 0, 1))


class Answer(Protocol):
    @property
    def graph(self) -> GameGraph: ...

    @property
    def doubt(self) -> Doubt: ...


AnyAnswer = TypeVar("AnyAnswer", bound=Answer)


def has_low_limit(setup: Setup) -> bool:
    """Whether `max_turns` is so low that it is likely to matter."""
    return bool(0 < setup.blank[0].max_turns < FEWEST_TURNS)


def refine(setup: Setup, attempt: Callable[[Plan], AnyAnswer], plan: Plan) -> AnyAnswer:
    """Work an answer out on ever larger graphs, until its doubt is negligible.

    Raises:
        NoSolverError: If it stays above `LARGEST_ERROR`. The message names the field.
    """
    try:
        answer = attempt(plan)
    except TooLargeError:
        if not has_low_limit(setup):
            raise
        # Leaving the limit out makes most games smaller, and some endless.
        answer = attempt(plan._replace(counts_turns=not plan.counts_turns))

    while answer.doubt.reducible > TOLERANCE:
        graph, doubt = answer.graph, answer.doubt
        if doubt.limit > TOLERANCE / 2 and not graph.plan.counts_turns:
            plan = graph.plan._replace(counts_turns=True)
        elif len(graph.frontier):
            plan = graph.plan._replace(margin=4 * graph.plan.margin)
        else:
            break
        try:
            answer = attempt(plan)
        except TooLargeError:
            break
        is_deeper = plan.margin > graph.plan.margin
        is_stuck = is_deeper and answer.doubt.reducible > 0.9 * doubt.reducible
        if is_stuck and len(answer.graph.nodes) > CHEAP_NODES:
            break
    if answer.doubt.reducible > LARGEST_ERROR:
        raise _unproved(answer.graph, answer.doubt)
    return answer


def _unproved(graph: GameGraph, doubt: Doubt) -> NoSolverError:
    """The refusal of an answer that may be wrong by too much."""
    if doubt.limit > doubt.frontier:
        cause = "max_turns may decide it, and with the turns counted the game is too large"
    elif len(graph.frontier):
        cause = f"it may depend on values of {listed(set(unbounded_fields(graph)))} without end"
    else:
        cause = "value iteration did not settle"
    return NoSolverError(
        f"zenv cannot prove an exact answer for {graph.setup.game.name}: {cause}. It could be "
        f"wrong by {doubt.total:.1%}; `zenv eval` and `zenv review` give estimates for any game"
    )
