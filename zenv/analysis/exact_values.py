"""Exact values, where a game has a solver: `zenv.solve`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from zenv.analysis.positional import Examiner, fields_read_by, refusal
from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.exact.solver import TabularSolver
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import Figure, Reply, Solver, exact_chances, first_seat_rates, solver_for
from zenv.engine.view import View
from zenv.envs.simulator import Simulator
from zenv.errors import ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.bots import ReplyAgent
from zenv.players.loading import AgentLike, resolve
from zenv.players.plain import PlainAgent
from zenv.reports.parts import Heading, Part
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, title
from zenv.support.entry_points import entry_point
from zenv.support.progress import StagedProgress, progress_bar, stage
from zenv.support.wording import brief

ALONE = "nobody"
LEAST_SHOWN = 1e-9
"""A report leaves out a smaller error."""
LAST_DIGIT = 1e-6
"""It shows scores only if one is further than this from its win rate."""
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
    """What `solve` returns. Rates and scores are means over the seats; with no agent, its are None.

    Best play and best replies go by the score, in which a draw is a half. A win rate counts only
    wins. The two are equal in a game that always has one winner.
    """

    game: str
    options: dict[str, Any]
    first_seat_win_rate: float
    """Under best play by both."""
    against: str
    best_win_rate: float
    """What the best reply to `against` wins."""
    best_by_seat: list[float]
    statistics: list[Statistic]
    error_bound: float
    """The most by which the solver's cut-offs can have moved a win rate or a score here."""
    first_seat_score: float
    best_score: float
    """The most that anybody can score against `against`."""
    agent: str | None = None
    win_rate: float | None = None
    by_seat: list[float] | None = None
    score: float | None = None
    exploitability: float | None = None
    """What the best reply to the agent scores, minus a half. Alone or in co-op, how far the
    agent's `score` falls short of `best_score`."""
    reply_by_seat: list[float] | None = None
    """What that reply wins in each of its seats."""
    reply_score: float | None = None

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: exact values")
        yield self._table_of_win_rates()
        figures = [_of_game("first_seat_win_rate", "wins", self.first_seat_win_rate)]
        if self._shows_scores:
            figures.append(_of_game("first_seat_score", "scores", self.first_seat_score))
        columns = [
            Column("figure", "meaning", _describe_statistic, is_text=True),
            Column("value", "value", _format_statistic),
        ]
        yield Table([*figures, *self.statistics], columns)
        if self._shows_scores:
            yield "Best play goes by the score, in which a draw counts as half a win."
        if self.exploitability is not None:
            yield f"{self.agent} is exploitable by {self.exploitability:z.6f}."
        if self.error_bound > LEAST_SHOWN:
            what = "win rate or score" if self._shows_scores else "win rate"
            yield f"Cut-offs move no {what} by more than {self.error_bound:.1e}."

    @property
    def _shows_scores(self) -> bool:
        gaps = [row["score"] - row["win_rate"] for row in self._rows()]
        gaps.append(self.first_seat_score - self.first_seat_win_rate)
        return max(map(abs, gaps)) > LAST_DIGIT

    def _rows(self) -> Iterator[Row]:
        """Yield the agent and best play against the opponent, and then the reply to the agent."""

        def row(player: str, against: str, by_seat: list[float], score: float | None) -> Row:
            return {
                "player": player,
                "against": against,
                "score": score,
                "win_rate": fmean(by_seat),
                "by_seat": by_seat,
            }

        if self.agent and self.by_seat:
            yield row(self.agent, self.against, self.by_seat, self.score)
        best_player = "best play" if self.against == ALONE else "best reply"
        yield row(best_player, self.against, self.best_by_seat, self.best_score)
        if self.agent and self.reply_by_seat:
            yield row("best reply", self.agent, self.reply_by_seat, self.reply_score)

    def _table_of_win_rates(self) -> Table:
        columns = [Column.text("player", "player"), Column.text("against", "against")]
        if self._shows_scores:
            columns.append(Column.number("score", "score", ".4%"))
        columns.append(Column.number("wins", "win_rate", ".4%"))
        heading = "wins in seat" if self._shows_scores else "seat"
        for seat in range(len(self.best_by_seat)):
            columns.append(Column.number(f"{heading} {seat}", f"by_seat_{seat}", ".4%"))
        return Table(list(self._rows()), columns)


def _of_game(name: str, verb: str, value: float) -> Statistic:
    return Statistic(name, f"seat 0 {verb} under best play", value, is_chance=True, agent=None)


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
    if against is not None and setup.players == 1:
        raise ZenvError("against: with players=1 there is no other seat")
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
    best = first_seat_rates(setup)
    of_game = Solution(
        game=setup.game.name,
        options=setup.stored_options,
        first_seat_win_rate=best.mean,
        first_seat_score=best.score,
        against=ALONE,
        best_win_rate=best.mean,
        best_by_seat=[best.mean],
        best_score=best.score,
        statistics=_statistics(solver.figures()),
        error_bound=best.error,
    )
    if player is None:
        return of_game
    strategy = strategy_of(player, solver, bar, rarest)
    rates = solver.win_rates(strategy, strategy)
    return replace(
        of_game,
        error_bound=best.error + rates.error,
        agent=player.name,
        win_rate=rates.mean,
        by_seat=[rates.mean],
        score=rates.score,
        exploitability=best.score - rates.score,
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
    first_seat = first_seat_rates(setup)
    without_player = Solution(
        game=setup.game.name,
        options=setup.stored_options,
        first_seat_win_rate=first_seat.mean,
        first_seat_score=first_seat.score,
        against=rival.name,
        best_win_rate=best.mean,
        best_by_seat=list(best.by_seat),
        best_score=best.score,
        statistics=statistics,
        error_bound=max(first_seat.error, best.error),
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
        error_bound=max(without_player.error_bound, rates.error, reply_rates.error),
        agent=player.name,
        win_rate=rates.mean,
        by_seat=list(rates.by_seat),
        score=rates.score,
        exploitability=best.score - rates.score if setup.is_team else reply_rates.score - 0.5,
        reply_by_seat=list(reply_rates.by_seat),
        reply_score=reply_rates.score,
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
    """Compute the strategy that scores best against an agent. `best_reply` is the same function.

    Raises:
        NoSolverError: If the game has no solver for these options, or an agent does not decide from
            the position alone.
    """
    options = with_trained_options(game, [agent], merge_options(options, more_options))
    setup = Setup(game, options)
    if setup.players == 1:
        raise ZenvError("with players=1 there is nobody to respond to; `optimal` is best play")
    with progress_bar(progress, "solving") as bar:
        solver = solver_for(setup)
        player = load_positional(agent, setup)
        strategy = strategy_of(player, solver, bar)
        reply = _reply(solver, strategy, player, bar)
    return ReplyAgent(f"best reply to {player.name}", setup, reply)


best_reply = best_response


@entry_point
def win_chances(
    batch: View | Sequence[View] | Simulator | Batch, rows: np.ndarray | None = None
) -> np.ndarray:
    """The actor's expected score after each action, if both sides then play their best.

    In a game that always has one winner, that is its chance of winning.

    Args:
        batch: A `View`, a list of views, a `Simulator`, or what `Replay.position` returns.
        rows: The indices of the games to judge; by default, all.

    Returns:
        Floats of shape (n, actions), or (actions,) for one view. Illegal actions get NaN, and so do
        a simulator's finished games.

    Raises:
        NoSolverError: If the game has no solver for these options, or a position is too near to
            `max_turns` for it.
    """
    if isinstance(batch, Simulator):
        simulator = batch if rows is None else batch.clone(rows, exact=True)
        return simulator.win_chances()
    games = batch if isinstance(batch, Batch) else Batch.of_views(batch)
    rows = games.check_rows(rows, "rows")
    if len(games.running(rows)) < len(rows):
        raise ZenvError("a game that is over has no moves to judge")
    chances = exact_chances(games, rows)
    return chances[0] if isinstance(batch, View) else chances


def load_positional(source: AgentLike, setup: Setup) -> Agent:
    """Load an agent, and refuse one that is known not to decide from the position alone."""
    agent = resolve(source, setup)
    if not agent.positional:
        raise refusal(agent, "has a memory, or makes random choices")
    return agent


def strategy_of(
    agent: Agent, solver: Solver, progress: StagedProgress | None, rarest: float | None = None
) -> Any:
    """Ask an agent about the positions that it can reach. Only the solver can read the result.

    Raises:
        NoSolverError: If the agent turns out not to decide from the position alone.
    """
    if rarest is None:
        rarest = RAREST_IN_PYTHON if isinstance(agent, PlainAgent) else RAREST
    elif not (isinstance(rarest, float) and 1e-15 <= rarest <= 1e-3):
        raise ZenvError(f"rarest: {brief(rarest)} is not a number from 1e-15 to 1e-3")
    examiner = Examiner(agent)
    examiner.watch_games()
    asking = stage(progress, f"asking {agent.name}")
    if isinstance(solver, TabularSolver):
        strategy = solver.study(examiner.probabilities, rarest, asking, fields_read_by(agent))
    else:
        strategy = solver.study(examiner.probabilities, rarest, asking)
    examiner.look_back()
    return strategy


def _reply(solver: Solver, strategy: Any, agent: Agent, progress: StagedProgress | None) -> Reply:
    return solver.best_reply(strategy, stage(progress, f"finding the best reply to {agent.name}"))


def _statistics(figures: list[Figure], agent: str | None = None) -> list[Statistic]:
    """A solver's figures as results: about the named agent, or else about the game."""
    return [
        Statistic(figure.name, figure.meaning, float(figure.value), figure.is_chance, agent)
        for figure in figures
    ]
