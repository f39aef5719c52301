"""Exact values, where a game has a solver: `zenv.solve`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import Figure, Reply, Solver, solver_for
from zenv.engine.view import View
from zenv.envs.simulator import Simulator
from zenv.errors import NoSolverError, ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, resolve
from zenv.players.plain import PlainAgent
from zenv.reports.parts import Heading, Part
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, title
from zenv.support.entry_points import entry_point
from zenv.support.progress import StagedProgress, progress_bar, stage
from zenv.support.wording import brief

ALONE = "nobody"
RAREST = 1e-10
RAREST_IN_PYTHON = 1e-8
"""By default, agents are not asked about positions that arise less often than this in a game."""


@dataclass(frozen=True)
class Statistic(Result):
    """A figure that only some games have."""

    name: str
    meaning: str
    value: float
    is_chance: bool
    agent: str | None
    """Whom it is about, unless it is about the game."""


@dataclass(frozen=True)
class Solution(Result):
    """What `solve` returns. Win rates are means over both seats. Without an agent, its are None."""

    game: str
    options: dict[str, Any]
    first_seat_win_rate: float
    """Under best play by both."""
    against: str
    best_win_rate: float
    """The most that anybody can win against `against`."""
    best_by_seat: list[float]
    statistics: list[Statistic]
    error_bound: float
    """The most by which the solver's cut-offs can have moved a win rate here."""
    agent: str | None = None
    win_rate: float | None = None
    by_seat: list[float] | None = None
    exploitability: float | None = None
    """What the best reply to the agent wins, minus a half; a draw counts as half a win. In a
    co-operative game, how far the agent's win rate falls short of `best_win_rate`."""
    reply_by_seat: list[float] | None = None
    """What that reply wins in each of its seats."""

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: exact values")
        yield self._table_of_win_rates()
        first_seat = Statistic(
            name="first_seat_win_rate",
            meaning="seat 0 wins under best play",
            value=self.first_seat_win_rate,
            is_chance=True,
            agent=None,
        )
        columns = [
            Column("figure", "meaning", _describe_statistic, is_text=True),
            Column("value", "value", _format_statistic),
        ]
        yield Table([first_seat, *self.statistics], columns)
        if self.exploitability is not None:
            yield f"{self.agent} is exploitable by {self.exploitability:z.6f}."
        if self.error_bound:
            yield f"Cut-offs move no win rate by more than {self.error_bound:.1e}."

    def _table_of_win_rates(self) -> Table:
        """Rows for the agent and best play against the opponent, and for the reply to the agent."""

        def row(player: str, against: str, by_seat: list[float]) -> Row:
            return {
                "player": player,
                "against": against,
                "win_rate": fmean(by_seat),
                "by_seat": by_seat,
            }

        rows = []
        if self.agent and self.by_seat:
            rows.append(row(self.agent, self.against, self.by_seat))
        best_player = "best play" if self.against == ALONE else "best reply"
        rows.append(row(best_player, self.against, self.best_by_seat))
        if self.agent and self.reply_by_seat:
            rows.append(row("best reply", self.agent, self.reply_by_seat))
        columns = [
            Column.text("player", "player"),
            Column.text("against", "against"),
            Column.number("wins", "win_rate", ".4%"),
        ]
        for seat in range(len(self.best_by_seat)):
            columns.append(Column.number(f"seat {seat}", f"by_seat_{seat}", ".4%"))
        return Table(rows, columns)


def _describe_statistic(row: Row) -> str:
    return f"{row['meaning']} ({row['agent']})" if row["agent"] else row["meaning"]


def _format_statistic(row: Row) -> str:
    if row["is_chance"]:
        return f"{row['value']:.4%}"
    if row["name"] == "positions":
        return f"{row['value']:,.0f}"
    return f"{row['value']:.5f}"


@entry_point
def solve(
    game: Game | str,
    agent: AgentLike | None = None,
    against: AgentLike | None = None,
    *,
    rarest: float | None = None,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Solution:
    """Compute exact values: of the game under best play, and of an agent.

    Args:
        agent: Whose win rate and exploitability to compute, if anybody's.
        against: Its opponent; by default, the game's default opponent.
        rarest: Agents are not asked about positions that arise less often than this in a game. A
            larger value is quicker, and gives a larger `error_bound`.

    Raises:
        NoSolverError: If the game has no solver for these options, or an agent does not decide from
            the position alone.
    """
    options = with_trained_options(game, [agent, against], merge_options(options, more_options))
    setup = Setup(game, options)
    player = None if agent is None else load_positional(agent, setup)
    with progress_bar(progress, "solving") as bar:
        solver = solver_for(setup)
        if setup.is_team and against is None:
            return _solution_alone(solver, setup, player, rarest, bar)
        rival = load_positional(setup.game.default_opponent if against is None else against, setup)
        return _solution(solver, player, rival, rarest, bar)


def _solution_alone(
    solver: Solver, setup: Setup, player: Agent | None, rarest: float | None, bar: StagedProgress
) -> Solution:
    """The solution of a co-operative game in which one agent has every seat."""
    best = solver.first_seat_win_rate()
    of_game = Solution(
        game=setup.game.name,
        options=setup.stored_options,
        first_seat_win_rate=best,
        against=ALONE,
        best_win_rate=best,
        best_by_seat=[best],
        statistics=_statistics(solver.figures()),
        error_bound=0.0,
    )
    if player is None:
        return of_game
    strategy = strategy_of(player, solver, bar, rarest)
    rate = solver.win_rates(strategy, strategy).mean
    return replace(
        of_game, agent=player.name, win_rate=rate, by_seat=[rate], exploitability=best - rate
    )


def _solution(
    solver: Solver,
    player: Agent | None,
    rival: Agent,
    rarest: float | None,
    progress: StagedProgress,
) -> Solution:
    """The most that can be won against `rival`; and how `player`, if given, does against it."""
    setup = rival.setup
    strategy = None if player is None else strategy_of(player, solver, progress, rarest)
    rival_strategy = strategy_of(rival, solver, progress, rarest)
    best = _reply(solver, rival_strategy, rival, progress).win_rates
    statistics = _statistics(solver.figures())
    statistics += _statistics(solver.figures(rival_strategy), rival.name)
    without_player = Solution(
        game=setup.game.name,
        options=setup.stored_options,
        first_seat_win_rate=solver.first_seat_win_rate(),
        against=rival.name,
        best_win_rate=best.mean,
        best_by_seat=list(best.by_seat),
        statistics=statistics,
        error_bound=best.error,
    )
    if player is None:
        return without_player

    rates = solver.win_rates(strategy, rival_strategy)
    reply_rates = _reply(solver, strategy, player, progress).win_rates
    if player.name != rival.name:
        statistics = statistics + _statistics(solver.figures(strategy), player.name)
    return replace(
        without_player,
        statistics=statistics,
        error_bound=max(best.error, rates.error, reply_rates.error),
        agent=player.name,
        win_rate=rates.mean,
        by_seat=list(rates.by_seat),
        exploitability=best.mean - rates.mean if setup.is_team else reply_rates.edge,
        reply_by_seat=list(reply_rates.by_seat),
    )


@entry_point
def best_response(
    game: Game | str,
    agent: AgentLike,
    *,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Agent:
    """Compute the strategy that beats an agent most often. `best_reply` is the same function.

    Raises:
        NoSolverError: If the game has no solver for these options, or an agent does not decide from
            the position alone.
    """
    options = with_trained_options(game, [agent], merge_options(options, more_options))
    setup = Setup(game, options)
    with progress_bar(progress, "solving") as bar:
        solver = solver_for(setup)
        player = load_positional(agent, setup)
        strategy = strategy_of(player, solver, bar)
        reply = _reply(solver, strategy, player, bar)
    return _ReplyAgent(f"best reply to {player.name}", setup, reply)


best_reply = best_response


@entry_point
def win_chances(
    batch: View | Sequence[View] | Simulator | Batch, rows: np.ndarray | None = None
) -> np.ndarray:
    """The actor's chance of winning after each action, if both sides then play their best.

    Args:
        batch: A `View`, a list of views, a `Simulator`, or what `Replay.position` returns.
        rows: The indices of the games to judge; by default, all.

    Returns:
        Floats of shape (n, actions), or (actions,) for one view. Illegal actions get NaN, and so do
        a simulator's finished games.

    Raises:
        NoSolverError: If the game has no solver for these options.
    """
    if isinstance(batch, Simulator):
        simulator = batch if rows is None else batch.clone(rows, exact=True)
        return simulator.win_chances()
    games = batch if isinstance(batch, Batch) else Batch.of_views(batch)
    solver = solver_for(games.setup)
    rows = games.check_rows(rows, "rows")
    if len(games.running(rows)) < len(rows):
        raise ZenvError("a game that is over has no moves to judge")
    chances = solver.win_chances(games, rows)
    return chances[0] if isinstance(batch, View) else chances


def load_positional(source: AgentLike, setup: Setup) -> Agent:
    """Load an agent, and refuse one whose moves depend on more than the position."""
    agent = resolve(source, setup)
    if not agent.positional:
        raise NoSolverError(
            f"{agent.name} does not decide from the position alone, so no solver can judge it; "
            "`zenv eval` can"
        )
    return agent


def strategy_of(
    agent: Agent, solver: Solver, progress: StagedProgress | None, rarest: float | None = None
) -> Any:
    """Ask an agent about the positions that it can reach. Only the solver can read the result."""
    if rarest is None:
        rarest = RAREST_IN_PYTHON if isinstance(agent, PlainAgent) else RAREST
    elif not (isinstance(rarest, float) and 1e-15 <= rarest <= 1e-3):
        raise ZenvError(f"rarest: {brief(rarest)} is not a number from 1e-15 to 1e-3")
    return solver.study(agent.probabilities, rarest, stage(progress, f"asking {agent.name}"))


def _reply(solver: Solver, strategy: Any, agent: Agent, progress: StagedProgress | None) -> Reply:
    return solver.best_reply(strategy, stage(progress, f"finding the best reply to {agent.name}"))


def _statistics(figures: list[Figure], agent: str | None = None) -> list[Statistic]:
    """A solver's figures as results: about the named agent, or else about the game."""
    return [
        Statistic(figure.name, figure.meaning, float(figure.value), figure.is_chance, agent)
        for figure in figures
    ]


class _ReplyAgent(Agent):
    def __init__(self, name: str, setup: Setup, reply: Reply) -> None:
        super().__init__(name, setup)
        self._reply = reply

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        return self._reply.choose(batch, rows).astype(np.int64)
