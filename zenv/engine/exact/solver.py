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
_ROUNDING = 1e-9  # a smaller chance of a draw is no chance at all


class TabularSolver:
    """Solves a game by listing its positions. Best play counts a draw as half a win.

    Its `Strategy` is a policy, `[nodes, actions]`. The nodes are the `ENDINGS`, then the positions.
    """

    chart: Chart | None = None

    def __init__(self, setup: Setup) -> None:
        """This solves the game unless it is cached, since only that shows whether it can be."""
        self._setup = setup
        self._viewer = viewer_for(setup, is_for_solver=True)
        options_hash = hashlib.sha256(repr(setup).encode()).hexdigest()[:8]
        name = f"{setup.game.name}-{options_hash}"
        sources = [*source_files(setup.game), *COMPILED_FILES, *Path(__file__).parent.glob("*.py")]
        self._solution = cached_solution(name, sources, self._solve_or_refuse)
        if "refusal" in self._solution:
            raise NoSolverError(self._solution["refusal"].tobytes().decode())

    def _solve_or_refuse(self) -> Arrays:
        """The arrays of `solve_graph`; or `refusal`, the bytes of the reason why there are none."""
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

    def _look_up(self, batch: Batch, rows: np.ndarray, name: str) -> np.ndarray:
        """The entries of the solution's array `name` for these games' positions."""
        keys = position_keys(batch, rows, self._viewer)
        solution = self._solution
        places = _places_among(solution["keys"], keys)
        are_all_known = len(solution["keys"]) > 0 and (solution["keys"][places] == keys).all()
        if not are_all_known:
            # A position by hand need not be one that a game can reach, so solve from it too.
            graph = self._explore(roots=batch.take(rows))
            solution = solve_graph(Iteration(graph))
            self._solution = solution
            places = np.searchsorted(solution["keys"], keys)
        return solution[name][places]

    def first_seat_win_rate(self) -> float:
        return float(self._solution["start_wins"][0])

    def start_chances(self) -> list[float]:
        """Each seat's value before the deal, as `win_chances` counts it."""
        first_wins, second_wins = self._solution["start_wins"].tolist()
        if self._setup.is_team:
            return [first_wins] * self._setup.players
        return [(1 + first_wins - second_wins) / 2, (1 - first_wins + second_wins) / 2]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: the actor's chance of winning under best play; NaN if illegal."""
        return self._look_up(batch, rows, "chances")

    def best_actions(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: best play. Unlike the argmax of `win_chances`, it never stalls a won game."""
        return self._look_up(batch, rows, "best").astype(np.int64)

    def figures(self, strategy: np.ndarray | None = None) -> list[Figure]:
        """The number of positions, and any chance of a draw. There are none for a strategy."""
        if strategy is not None:
            return []
        position_count = int(self._solution["count"][0])
        figures = [Figure("positions", "positions", position_count, is_chance=False)]
        draw_chance = 2 * (self.start_chances()[0] - self.first_seat_win_rate())
        if abs(draw_chance) > _ROUNDING:
            figures.append(Figure("draw", "best play draws", draw_chance))
        return figures

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> np.ndarray:
        """Tabulate a policy as `[nodes, actions]`, by asking about every position, however rare."""
        positions = self._iteration.graph.positions
        policy = np.zeros(self._iteration.legal.shape)
        for first in range(0, len(positions), POSITIONS_AT_ONCE):
            rows = positions.rows[first : first + POSITIONS_AT_ONCE]
            batch = positions.take(rows)
            batch.states["bot_stream"] = 0  # to notice a bot that draws from it
            policy[ENDINGS + rows] = probabilities(batch, batch.rows)
            if batch.states["bot_stream"].any():
                raise NoSolverError("this bot uses bot_randint, so its chances cannot be known")
            progress(first + len(rows), len(positions))
        return policy

    def _joint_policy(self, strategy: np.ndarray, other: np.ndarray, seat: int) -> np.ndarray:
        """`[nodes, actions]`: `strategy` where `seat` is to move, and `other` elsewhere."""
        return np.where(self._iteration.actors[:, None] == seat, strategy, other)

    def _rates(self, wins_by_seat: list[np.ndarray]) -> WinRates:
        """A player's win rates at the start, from `Iteration.wins` with it in each seat in turn."""
        wins, losses = [], []
        for seat, wins_by_node in enumerate(wins_by_seat):
            at_start = (wins_by_node @ self._iteration.graph.start).tolist()
            wins.append(at_start[seat])
            losses.append(at_start[1 - seat])
        return WinRates(by_seat=tuple(wins), error=0.0, losses=tuple(losses))

    def win_rates(self, strategy: np.ndarray, other: np.ndarray) -> WinRates:
        """How often `strategy` beats `other`, from each seat."""
        progress = stage(current_bar(), "evaluating")
        wins_by_seat = [
            self._iteration.wins(self._joint_policy(strategy, other, seat), progress)
            for seat in range(self._setup.players)
        ]
        return self._rates(wins_by_seat)

    def best_reply(self, strategy: np.ndarray, progress: Progress) -> Reply:
        """The best response to `strategy`, found for each seat in turn."""
        iteration = self._iteration
        best_actions = np.zeros(len(strategy), np.int64)  # [nodes]
        wins_by_seat = []
        for seat in range(self._setup.players):
            is_own = iteration.actors == seat
            policy, wins = iteration.best_play(is_own, strategy, progress)
            best_actions[is_own] = policy[is_own].argmax(axis=1)
            wins_by_seat.append(wins)
        order = np.argsort(iteration.graph.keys)
        choose = functools.partial(
            self._reply_actions, iteration.graph.keys[order], best_actions[ENDINGS + order]
        )
        return Reply(self._rates(wins_by_seat), choose)

    def _reply_actions(
        self, sorted_keys: np.ndarray, actions: np.ndarray, batch: Batch, rows: np.ndarray
    ) -> np.ndarray:
        """`[rows]`: a reply's actions, which are given for the positions `sorted_keys`.

        In a position by hand that no game reaches, it takes best play's action instead.
        """
        keys = position_keys(batch, rows, self._viewer)
        places = _places_among(sorted_keys, keys)
        is_known = sorted_keys[places] == keys
        return np.where(is_known, actions[places], self.best_actions(batch, rows))

    def decisions(
        self, strategy: np.ndarray, other: np.ndarray, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions in which `strategy` decides against `other`, in chunks."""
        visits = self._own_visits(strategy, other, progress)
        reached = np.flatnonzero(visits[ENDINGS:])
        for first in range(0, len(reached), POSITIONS_AT_ONCE):
            rows = reached[first : first + POSITIONS_AT_ONCE]
            batch = self._iteration.graph.positions.take(rows)
            yield Decisions(
                batch,
                frequencies=visits[ENDINGS + rows],
                probabilities=strategy[ENDINGS + rows],
                win_chances=self.win_chances(batch, batch.rows),
            )

    def _own_visits(
        self, strategy: np.ndarray, other: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """`[nodes]`: how often `strategy` decides at each node in a game, averaged over seats."""
        iteration = self._iteration
        if iteration.is_team and strategy is other:  # it has every seat
            return iteration.visits(strategy, progress)
        by_seat = []
        for seat in range(self._setup.players):
            visits = iteration.visits(self._joint_policy(strategy, other, seat), progress)
            by_seat.append(np.where(iteration.actors == seat, visits, 0))
        return np.mean(by_seat, axis=0)


def _places_among(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's index in `sorted_keys`. A key that is not there gets some other valid index."""
    return np.searchsorted(sorted_keys[:-1], keys)


def solve_graph(iteration: Iteration) -> Arrays:
    """Find best play for all seats.

    Returns:
        `keys [positions]`, which are sorted; in that order, the actor's win `chances [positions,
        actions]` and its `best [positions]` action; each seat's chance of winning before the deal,
        `start_wins [2]`; and the `count [1]` of positions.
    """
    graph = iteration.graph
    is_position = iteration.actors >= 0
    progress = stage(current_bar(), "finding best play")
    policy, wins = iteration.best_play(is_position, np.zeros(iteration.legal.shape), progress)
    chances = iteration.action_values(iteration.payoffs(wins))
    if not iteration.is_team:  # from seat 0's payoff of -1 to 1, to the actor's chance
        own_payoffs = np.where(iteration.actors[:, None] == 0, chances, -chances)
        chances = (1 + own_payoffs) / 2
    chances[~iteration.legal] = np.nan
    order = np.argsort(graph.keys)
    return {
        "keys": graph.keys[order],
        "chances": chances[ENDINGS + order],
        "best": policy.argmax(axis=1).astype(np.int32)[ENDINGS + order],
        "start_wins": wins @ graph.start,
        "count": np.array([len(order)]),
    }
