"""The `Solver` of any small game with one or two players, and no hidden field."""

import functools
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zenv.engine._numba.build import source_files
from zenv.engine._numba.jit import COMPILED_FILES, JIT_DISABLED
from zenv.engine.batch import Batch
from zenv.engine.exact.exploring import GameGraph, explore, position_keys, viewer_for
from zenv.engine.exact.interface import Chart, Decisions, Figure, Probabilities, Reply, WinRates
from zenv.engine.exact.iteration import Iteration
from zenv.engine.exact.kernels import ENDINGS
from zenv.engine.setup import Setup
from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.errors import NoSolverError
from zenv.support.progress import Progress, current_bar, stage

POSITIONS_AT_ONCE = 1 << 14


class TabularSolver:
    """Its `Strategy` is a policy, `[nodes, actions]`. Best play counts a draw as half a win."""

    chart: Chart | None = None

    def __init__(self, setup: Setup) -> None:
        """This solves the game unless it is cached, since only that shows whether it can be."""
        self._setup, self._viewer = setup, viewer_for(setup, is_for_solver=True)
        name = f"{setup.game.name}-{hashlib.sha256(repr(setup).encode()).hexdigest()[:8]}"
        sources = [*source_files(setup.game), *COMPILED_FILES, *Path(__file__).parent.glob("*.py")]
        self._table = cached_solution(name, sources, self._solve_or_refuse)
        if "refusal" in self._table:
            raise NoSolverError(self._table["refusal"].tobytes().decode())

    def _solve_or_refuse(self) -> Arrays:
        if JIT_DISABLED:
            raise NoSolverError(
                "solving would take hours under NUMBA_DISABLE_JIT: run once without"
            )
        try:
            return solve_graph(self._iteration)
        except NoSolverError as error:  # cached too, since finding it out takes as long
            return {"refusal": np.frombuffer(str(error).encode(), np.uint8)}

    @functools.cached_property
    def _iteration(self) -> Iteration:
        return Iteration(self._explore())

    def _explore(self, roots: Batch | None = None) -> GameGraph:
        return explore(self._setup, stage(current_bar(), "listing positions"), roots=roots)

    def _look_up(self, batch: Batch, rows: np.ndarray, column: str) -> np.ndarray:
        keys, table = position_keys(batch, rows, self._viewer), self._table
        places = np.searchsorted(table["keys"][:-1], keys)
        if len(table["keys"]) and (table["keys"][places] == keys).all():
            return table[column][places]
        # A position by hand need not be one that a game can reach.
        self._table = table = solve_graph(Iteration(self._explore(batch.take(rows))))
        return table[column][np.searchsorted(table["keys"], keys)]

    def first_seat_win_rate(self) -> float:
        return float(self._table["start_wins"][0])

    def start_chances(self) -> list[float]:
        """Each seat's value before the deal, as `win_chances` counts it."""
        first, second = self._table["start_wins"].tolist()
        if self._setup.is_team:
            return [first] * self._setup.players
        return [(1 + first - second) / 2, (1 - first + second) / 2]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        return self._look_up(batch, rows, "chances")

    def best_actions(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Unlike the argmax of `win_chances`, these never go round in circles in a won game."""
        return self._look_up(batch, rows, "best").astype(np.int64)

    def figures(self, strategy: np.ndarray | None = None) -> list[Figure]:
        if strategy is not None:
            return []
        figures = [Figure("positions", "positions", int(self._table["count"][0]), False)]
        draws = 2 * (self.start_chances()[0] - self.first_seat_win_rate())
        return figures + [Figure("draw", "best play draws", draws)] * (abs(draws) > 1e-9)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> np.ndarray:
        """Ask about every position, however rare."""
        positions, policy = self._iteration.graph.positions, np.zeros(self._iteration.legal.shape)
        for first in range(0, len(positions), POSITIONS_AT_ONCE):
            batch = positions.take(rows := positions.rows[first : first + POSITIONS_AT_ONCE])
            batch.states["bot_stream"] = 0
            policy[ENDINGS + rows] = probabilities(batch, batch.rows)
            if batch.states["bot_stream"].any():
                raise NoSolverError("this bot uses bot_randint, so its chances cannot be known")
            progress(first + len(rows), len(positions))
        return policy

    def _seated(self, strategy: np.ndarray, other: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each seat, and the policy of a game in which `strategy` has that seat."""
        for seat in range(self._setup.players):
            yield seat, np.where(self._iteration.actors[:, None] == seat, strategy, other)

    def _rates(self, wins_by_seat: list[np.ndarray]) -> WinRates:
        """From `Iteration.wins` with the player in each seat."""
        at_start = [(wins @ self._iteration.graph.start).tolist() for wins in wins_by_seat]
        own = tuple(wins[seat] for seat, wins in enumerate(at_start))
        return WinRates(own, 0.0, tuple(wins[1 - seat] for seat, wins in enumerate(at_start)))

    def win_rates(self, strategy: np.ndarray, other: np.ndarray) -> WinRates:
        shown = stage(current_bar(), "evaluating")
        return self._rates(
            [self._iteration.wins(p, shown) for _, p in self._seated(strategy, other)]
        )

    def best_reply(self, strategy: np.ndarray, progress: Progress) -> Reply:
        iteration, best, wins_by_seat = self._iteration, np.zeros(len(strategy), np.int64), []
        for seat in range(self._setup.players):
            policy, wins = iteration.best_play(own := iteration.actors == seat, strategy, progress)
            best[own] = policy[own].argmax(axis=1)
            wins_by_seat.append(wins)
        order = np.argsort(iteration.graph.keys)
        choose = functools.partial(self._reply, iteration.graph.keys[order], best[ENDINGS + order])
        return Reply(self._rates(wins_by_seat), choose)

    def _reply(
        self, keys: np.ndarray, best: np.ndarray, batch: Batch, rows: np.ndarray
    ) -> np.ndarray:
        """The reply's actions; and best play's, in a position by hand that no game reaches."""
        wanted = position_keys(batch, rows, self._viewer)
        places = np.searchsorted(keys[:-1], wanted)
        return np.where(keys[places] == wanted, best[places], self.best_actions(batch, rows))

    def decisions(
        self, strategy: np.ndarray, other: np.ndarray, progress: Progress
    ) -> Iterator[Decisions]:
        iteration = self._iteration
        if iteration.is_team and strategy is other:  # it has every seat
            visits = iteration.visits(strategy, progress)
        else:
            visits = np.mean(
                [
                    iteration.visits(policy, progress) * (iteration.actors == seat)
                    for seat, policy in self._seated(strategy, other)
                ],
                axis=0,
            )
        reached = np.flatnonzero(visits[ENDINGS:])
        for first in range(0, len(reached), POSITIONS_AT_ONCE):
            batch = iteration.graph.positions.take(rows := reached[first:][:POSITIONS_AT_ONCE])
            chances = self.win_chances(batch, batch.rows)
            yield Decisions(batch, visits[ENDINGS + rows], strategy[ENDINGS + rows], chances)


def solve_graph(iteration: Iteration) -> Arrays:
    """Best play, as a table that is sorted by the positions' keys."""
    graph, everywhere = iteration.graph, iteration.actors >= 0
    shown = stage(current_bar(), "finding best play")
    policy, wins = iteration.best_play(everywhere, np.zeros(iteration.legal.shape), shown)
    chances = iteration.action_values(iteration.payoffs(wins))
    if not iteration.is_team:  # from seat 0's payoff of -1 to 1, to the actor's chance
        chances = (1 + np.where(iteration.actors[:, None] == 0, chances, -chances)) / 2
    chances[~iteration.legal] = np.nan
    order = np.argsort(graph.keys)
    return {
        "keys": graph.keys[order],
        "chances": chances[ENDINGS + order],
        "best": policy.argmax(axis=1).astype(np.int32)[ENDINGS + order],
        "start_wins": wins @ graph.start,
        "count": np.array([len(order)]),
    }
