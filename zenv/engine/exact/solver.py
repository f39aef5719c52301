"""The `Solver` of any small game with one or two players, and no hidden field."""

import functools
import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.build import own_functions, source_files
from zenv.engine._numba.jit import COMPILED_FILES, JIT_DISABLED
from zenv.engine.batch import Batch
from zenv.engine.exact.best_play import ROUNDING, BestPlay, BestPlayFromRoots, Lookup
from zenv.engine.exact.exploring import GameGraph, Plan, explore
from zenv.engine.exact.identity import find_views, listed, viewer_for
from zenv.engine.exact.interface import Chart, Decisions, Figure, Probabilities, Reply, WinRates
from zenv.engine.exact.iteration import Iteration
from zenv.engine.exact.proofs import AnyAnswer, Doubt, Play, Prover, has_low_limit, refine
from zenv.engine.setup import Setup
from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.errors import NoSolverError
from zenv.support.progress import Progress, current_bar, stage

POSITIONS_AT_ONCE = 1 << 14
EXTRA_SOLUTIONS_KEPT = 4

_ODD_FIGURES = (  # in the order of `ODD_OUTCOMES`
    ("draw", "best play draws"),
    ("shared_win", "best play shares the win"),
    ("cut_off", "best play is cut off, or never ends"),
)


@dataclass(eq=False)
class Strategy:
    """An agent's policy, which is tabulated on whichever graph an answer turns out to need."""

    probabilities: Probabilities
    fields: frozenset[str]
    """Those of the record that it may read."""
    progress: Progress
    _policies: dict[Plan, np.ndarray] = field(default_factory=dict)

    def policy_on(self, iteration: Iteration) -> np.ndarray:
        """`[nodes, actions]`, from asking about every position, however rare."""
        graph = iteration.graph
        if graph.plan in self._policies:
            return self._policies[graph.plan]
        policy = iteration.blank_policy()
        for first in range(0, len(graph.positions), POSITIONS_AT_ONCE):
            nodes = graph.positions[first : first + POSITIONS_AT_ONCE]
            batch = graph.nodes.take(nodes)
            policy[nodes] = self.probabilities(batch, batch.rows)
            self.progress(first + len(nodes), len(graph.positions))
        if graph.has_lookalikes:
            differing = np.flatnonzero(np.abs(policy - policy[graph.twins]).max(axis=1) > ROUNDING)
            if len(differing):
                fields = listed(graph.to_blame(differing)[0])
                raise NoSolverError(
                    f"an agent's moves depend on {fields}, which its view leaves out, so no solver "
                    "can judge it; `zenv eval` can"
                )
        self._policies = {graph.plan: policy}
        return policy


class _Rated(NamedTuple):
    """A player's results in each seat, and its policy."""

    graph: GameGraph
    doubt: Doubt
    rates: WinRates
    policy: np.ndarray


class _Visits(NamedTuple):
    """Where a player decides, and what best play makes of those positions."""

    graph: GameGraph
    doubt: Doubt
    visits: np.ndarray  # [nodes]
    policy: np.ndarray  # [nodes, actions]
    chances: np.ndarray  # [nodes, actions]


class TabularSolver:
    """Solves a game by listing its records. Best play goes by the score."""

    chart: Chart | None = None

    def __init__(self, setup: Setup) -> None:
        """This solves the game unless it is cached, since only that shows whether it can be."""
        self._setup = setup
        self._provers: dict[Plan, Prover] = {}
        game = setup.game
        # One file can define several games of one name, as with `dataclasses.replace`.
        names = [function.__qualname__ for function in own_functions(game)]
        definition = repr((setup, names, game.cooperative, game.view, setup.dtype))
        name = f"{game.name}-{hashlib.sha256(definition.encode()).hexdigest()[:8]}"
        sources = [*source_files(game), *COMPILED_FILES, *Path(__file__).parent.glob("*.py")]
        arrays = cached_solution(name, sources, self._solve_or_refuse)
        if "refusal" in arrays:
            raise NoSolverError(arrays["refusal"].tobytes().decode())
        self._solution = Lookup(setup, arrays)
        self._extra_solutions: deque[Lookup] = deque(maxlen=EXTRA_SOLUTIONS_KEPT)
        """For positions that the game's own solution lacks, such as some that are made by hand."""

    def _solve_or_refuse(self) -> Arrays:
        """The arrays of best play; or `refusal`, the bytes of the reason why there are none."""
        if JIT_DISABLED:
            raise NoSolverError(
                "solving would take hours under NUMBA_DISABLE_JIT: run once without"
            )
        first_plan = Plan(counts_turns=has_low_limit(self._setup))
        try:
            best = refine(self._setup, lambda plan: BestPlay(self._prover(plan)), first_plan)
            return best.arrays() | best.summary()
        except NoSolverError as error:  # cached too, since finding it out takes as long
            return {"refusal": np.frombuffer(str(error).encode(), np.uint8)}

    def _prover(self, plan: Plan) -> Prover:
        """The graph of the whole game under a plan. Only the latest is kept."""
        prover = self._provers.get(plan)
        if prover is None:
            self._provers = {}
            prover = self._explore(plan)
            self._provers = {plan: prover, prover.graph.plan: prover}
        prover.iteration.progress = stage(current_bar(), "working out values")
        return prover

    def _explore(self, plan: Plan, roots: Batch | None = None) -> Prover:
        graph = explore(self._setup, plan, stage(current_bar(), "listing positions"), roots)
        return Prover(Iteration(graph))

    @property
    def counts_turns(self) -> bool:
        """Whether best play depends on the number of the turn."""
        return self._solution.plan.counts_turns

    def first_seat_win_rate(self) -> float:
        return self.first_seat_rates().mean

    def first_seat_rates(self) -> WinRates:
        """How seat 0 does when all seats play their best."""
        wins, losses, error = self._solution.arrays["rates"].tolist()
        return WinRates((wins,), error, (losses,))

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        """The number of positions, and how else than in a plain win best play can end."""
        if strategy is not None:
            return []
        arrays = self._solution.arrays
        position_count = len(arrays["views"]) - int((np.diff(arrays["views"]) == 0).sum())
        figures = [Figure("positions", "positions", position_count, is_chance=False)]
        for (name, meaning), chance in zip(_ODD_FIGURES, arrays["odd_outcomes"], strict=True):
            if chance > ROUNDING:
                figures.append(Figure(name, meaning, float(chance)))
        return figures

    def best_actions(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: best play. Unlike the argmax of `win_chances`, it never stalls a won game."""
        actions = self._solution.best_actions(batch, rows)
        for solution in list(self._extra_solutions):
            missing = np.flatnonzero(actions < 0)
            actions[missing] = solution.best_actions(batch, rows[missing])
        missing = np.flatnonzero(actions < 0)
        if len(missing):
            best = BestPlay(self._explore(self._solution.plan, batch.take(rows[missing])))
            actions[missing] = self._keep(best).best_actions(batch, rows[missing])
        return actions

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: the actor's expected score under best play; NaN if illegal.

        Unless best play `counts_turns`, they are as if no turn had yet been played.
        """
        games = batch.take(rows)
        games.states["max_turns"] = self._setup.blank[0].max_turns  # a caller may have lifted it
        if not self.counts_turns:
            games.states["turns"] = 0
        return self._chances(games, minds_limit=False)

    def exact_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Like `win_chances`, for the turns that each game really has left."""
        return self._chances(batch.take(rows), minds_limit=True)

    def _chances(self, games: Batch, minds_limit: bool) -> np.ndarray:
        """Look the chances up where they are proved, and solve from the other positions."""
        chances = np.empty((len(games), len(self._setup.action_names)))
        missing = games.rows
        for solution in (self._solution, *self._extra_solutions):
            chances[missing] = solution.chances(games.take(missing), minds_limit=minds_limit)
            missing = missing[np.isnan(chances[missing]).all(axis=1)]
            if not len(missing):
                return chances
        roots = games.take(missing)
        best = refine(
            self._setup,
            lambda plan: BestPlayFromRoots(self._explore(plan, roots)),
            self._solution.plan,
        )
        chances[missing] = self._keep(best).chances(roots, only_proved=False)
        return chances

    def _keep(self, best: BestPlay) -> Lookup:
        solution = Lookup(self._setup, best.arrays())
        self._extra_solutions.appendleft(solution)
        return solution

    def study(
        self,
        probabilities: Probabilities,
        rarest: float,
        progress: Progress,
        fields: frozenset[str] = frozenset(),
    ) -> Strategy:
        """Tabulate a policy that reads the view, and `fields` of the record. None is too rare."""
        strategy = Strategy(probabilities, fields, progress)
        strategy.policy_on(self._prover(self._plan_for(strategy)).iteration)
        return strategy

    def _plan_for(self, *strategies: Strategy) -> Plan:
        """That of best play, but also telling apart what only these strategies read."""
        fields = frozenset().union(*(strategy.fields for strategy in strategies))
        return self._solution.plan._replace(fields=fields - self._solution.fields)

    def _answer(self, attempt: Callable[[Prover], AnyAnswer], *strategies: Strategy) -> AnyAnswer:
        first_plan = self._plan_for(*strategies)
        return refine(self._setup, lambda plan: attempt(self._prover(plan)), first_plan)

    def _plays(self, prover: Prover, strategy: Strategy, other: Strategy) -> list[np.ndarray]:
        """All seats' policy, with `strategy` in each seat in turn; once, if it has them all."""
        own = strategy.policy_on(prover.iteration)
        if self._setup.is_team and strategy is other:
            return [own]
        others = other.policy_on(prover.iteration)
        actors = prover.graph.actors[:, None]
        return [np.where(actors == seat, own, others) for seat in range(self._setup.players)]

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        """How `strategy` does with `other`, from each seat."""

        def attempt(prover: Prover) -> _Rated:
            plays = [Play(prover, policy) for policy in self._plays(prover, strategy, other)]
            rates = _joined([play.win_rates(seat) for seat, play in enumerate(plays)])
            doubt = Doubt.worst(*(play.doubt for play in plays))
            return _Rated(prover.graph, doubt, rates, strategy.policy_on(prover.iteration))

        return self._answer(attempt, strategy, other).rates

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        """The best response to `strategy`, found for each seat in turn."""

        def attempt(prover: Prover) -> _Rated:
            iteration = prover.iteration
            iteration.progress = progress
            reply = iteration.blank_policy()
            rates, doubts = [], []
            for seat in range(self._setup.players):
                side = iteration.seat(seat)
                policy = strategy.policy_on(iteration).copy()
                values = iteration.best_play([side], policy)
                play = Play(prover, policy, prover.prove([side], policy, values))
                rates.append(play.win_rates(seat, values))
                doubts.append(play.doubt)
                reply[side.chooses] = policy[side.chooses]
            return _Rated(prover.graph, Doubt.worst(*doubts), _joined(rates), reply)

        rated = self._answer(attempt, strategy)
        graph = rated.graph
        by_view = graph.positions[np.argsort(graph.views[graph.positions])]
        actions = rated.policy.argmax(axis=1)[by_view]
        counts_turns = graph.plan.counts_turns
        choose = functools.partial(self._reply_actions, graph.views[by_view], actions, counts_turns)
        return Reply(rated.rates, choose, counts_turns)

    def _reply_actions(
        self,
        views: np.ndarray,
        actions: np.ndarray,
        counts_turns: bool,
        batch: Batch,
        rows: np.ndarray,
    ) -> np.ndarray:
        """`[rows]`: a reply's `actions`, which are given for the sorted hashes of `views`.

        In a position by hand that no game reaches, it takes best play's action instead.
        """
        places = find_views(views, batch, rows, viewer_for(self._setup, counts_turns))
        chosen = actions[places]
        chosen[places < 0] = self.best_actions(batch, rows[places < 0])
        return chosen

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions in which `strategy` decides against `other`, in chunks."""
        attempt = functools.partial(self._visits, strategy, other, progress)
        found = self._answer(attempt, strategy, other)
        reached = np.flatnonzero(found.visits)
        for first in range(0, len(reached), POSITIONS_AT_ONCE):
            nodes = reached[first : first + POSITIONS_AT_ONCE]
            yield Decisions(
                found.graph.nodes.take(nodes),
                frequencies=found.visits[nodes],
                probabilities=found.policy[nodes],
                win_chances=found.chances[nodes],
            )

    def _visits(
        self, strategy: Strategy, other: Strategy, progress: Progress, prover: Prover
    ) -> _Visits:
        """How often `strategy` decides at each node in a game, averaged over its seats."""
        graph = prover.graph
        prover.iteration.progress = progress
        policies = self._plays(prover, strategy, other)
        best = BestPlay(prover)
        doubts = [best.doubt]
        by_seat = []
        for seat, policy in enumerate(policies):
            play = Play(prover, policy)
            visits = prover.iteration.visits(policy)
            frontier = play.doubt.frontier + float(visits @ best.proof.gaps)
            doubts.append(Doubt(frontier, limit=play.overrun))
            is_own = graph.actors == seat if len(policies) > 1 else graph.actors >= 0
            by_seat.append(np.where(is_own, visits, 0))
        own_policy = strategy.policy_on(prover.iteration)
        return _Visits(
            graph, Doubt.worst(*doubts), np.mean(by_seat, axis=0), own_policy, best.chances()
        )


def _joined(by_seat: list[WinRates]) -> WinRates:
    """One player's rates in all seats, from those in each."""
    return WinRates(
        by_seat=tuple(rates.mean for rates in by_seat),
        error=max(rates.error for rates in by_seat),
        losses=tuple(loss for rates in by_seat for loss in rates.losses or ()),
    )
