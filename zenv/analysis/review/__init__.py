"""An agent's costliest mistakes: `zenv.review`, and the exact review by a solver."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zenv.analysis.exact_values import positional, study
from zenv.analysis.review.estimated import review_by_rollouts, rollout_coach
from zenv.analysis.review.report import ChartData, Mistake, Review, in_words
from zenv.arena.seating import plan_matches
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import Chart, Decisions, Solver, solver_for
from zenv.errors import NoSolverError, ZenvError
from zenv.players.agent import Agent
from zenv.players.bots import best_play
from zenv.players.loading import AgentLike, resolve
from zenv.reports import plots
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar, stage
from zenv.support.threads import thread_count


@entry_point
def review(
    game: Game | str,
    agent: AgentLike,
    coach: AgentLike | None = None,
    *,
    against: AgentLike | None = None,
    chart: StrPath | None = None,
    top: int = 5,
    games: int = 1000,
    rollouts: int = 10_000,
    seed: int | None = 0,
    threads: int | None = None,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Review:
    """Find an agent's costliest mistakes.

    The review is exact if no coach is named and a solver can judge the agent. Otherwise it is
    estimated: other moves are tried in the agent's positions, and the coach plays on from there.

    Args:
        coach: Who plays the rollouts of an estimated review; by default `heuristic`.
        against: The opponent: by default `optimal` in an exact review, or else the game's default
            opponent. In a co-operative game it is the teammate, and by default the agent takes all
            seats.
        chart: A picture file to write, in a game whose exact review has a chart.
        games: In an estimated review, how many games to take positions from.
        rollouts: In an estimated review, how many rollouts measure each mistake.
    """
    options = merge_options(options, more_options)
    top, games = check_int("top", top, 1, 100), check_int("games", games, 20, 1_000_000)
    rollouts = check_int("rollouts", rollouts, 100, 10_000_000)
    seed, threads, setup = check_seed(seed), thread_count(threads), Setup(game, options)
    player = resolve(agent, setup)
    rival = None if against is None else resolve(against, setup)
    if chart is not None:
        _check_chart(chart, setup, coach)
    if coach is None:
        try:
            with progress_bar(progress, "reviewing") as bar:
                solver, judged = solver_for(setup), positional(player, setup)
                opponent = positional(
                    rival or (judged if setup.is_team else best_play(setup)), setup
                )
                result = review_exactly(solver, judged, opponent, top, bar)
        except NoSolverError:
            if chart is not None:
                raise
            coach = rollout_coach(setup)
        else:
            if chart is not None:
                result.save_chart(chart)
            return result

    is_team = setup.game.cooperative
    sources = [player, rival] if rival and not is_team else [player]
    (match,) = plan_matches(setup.game, sources, seed, rival if is_team else None, options)
    with progress_bar(progress, "reviewing") as bar:
        return review_by_rollouts(match, resolve(coach, setup), top, games, rollouts, threads, bar)


def _check_chart(path: StrPath, setup: Setup, coach: AgentLike | None) -> None:
    plots.check_path(path)
    if coach is not None:
        raise ZenvError("only an exact review has a chart; leave out the coach")
    if setup.game.solver is None or solver_for(setup).chart is None:
        raise ZenvError(f"a review of {setup.game.name} has no chart")


ROUNDING = 1e-7
"""A smaller loss is within the solver's own precision."""


def review_exactly(
    solver: Solver, agent: Agent, rival: Agent, top: int, progress: StagedProgress | None
) -> Review:
    own = study(solver, agent, progress)
    strategies = (
        own,
        own if rival is agent and agent.setup.is_team else study(solver, rival, progress),
    )
    chart = solver.chart and _ChartTotals(solver.chart)
    mistakes: list[Mistake] = []
    total = 0.0
    for decisions in solver.decisions(*strategies, stage(progress, "judging its moves")):
        # Both [positions, actions]: loss = best win chance - the move's; cost = loss * how often.
        losses = np.nanmax(decisions.win_chances, axis=1, keepdims=True) - decisions.win_chances
        losses = np.where(losses > ROUNDING, losses, 0)
        costs = losses * decisions.probabilities * decisions.frequencies[:, None]
        total += float(costs.sum())
        to_beat = mistakes[-1].cost if len(mistakes) == top else 0
        found = np.argwhere(costs > to_beat)
        for row, action in found[np.argsort(-costs[costs > to_beat])[:top]]:
            mistakes.append(_mistake(decisions, row, action, float(losses[row, action])))
        mistakes = sorted(mistakes, key=lambda mistake: -mistake.cost)[:top]
        if chart:
            chart.add(decisions, losses)
    return Review(
        game=agent.setup.game.name,
        options=agent.setup.stored_options,
        agent=agent.name,
        exact=True,
        coach="optimal",
        against=[] if rival is agent and agent.setup.is_team else [rival.name],
        total_cost=total,
        ci_low=total,
        ci_high=total,
        mistakes=mistakes,
        chart=chart.result(agent.setup) if chart else None,
    )


def _mistake(decisions: Decisions, row: int, action: int, loss: float) -> Mistake:
    names = decisions.batch.setup.action_names
    frequency = float(decisions.frequencies[row] * decisions.probabilities[row, action])
    moves = names[action], names[np.nanargmax(decisions.win_chances[row])]
    position = in_words(decisions.batch, row)
    return Mistake(position, *moves, loss, loss, loss, frequency, frequency * loss)


class _ChartTotals:
    """For each cell of the chart: how often the agent gets there, and who takes the action."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._shape = len(chart.panels), len(chart.y_range), len(chart.x_range)
        self._sums = np.zeros((3, np.prod(self._shape)))  # visits, the agent's share, best play's

    def add(self, decisions: Decisions, losses: np.ndarray) -> None:
        """`losses` is `[positions, actions]`. Where no move loses, best play is the agent's."""
        chart = self._chart
        panel, x, y = chart.place(decisions.batch)
        at = np.array([panel, y - chart.y_range.start, x - chart.x_range.start])
        inside = ((at >= 0) & (at < np.array(self._shape)[:, None])).all(axis=0)
        cells = np.ravel_multi_index(tuple(at), self._shape, mode="clip")
        taken = decisions.probabilities[:, chart.action]
        best = np.where(losses.any(axis=1), losses[:, chart.action] == 0, taken)
        for sums, share in zip(self._sums, (1, taken, best), strict=True):
            sums += np.bincount(cells, decisions.frequencies * inside * share, len(sums))

    def result(self, setup: Setup) -> ChartData:
        chart, (visits, *taken) = self._chart, self._sums.reshape(3, *self._shape)
        shares = (each / np.where(visits > 0, visits, 1) for each in taken)
        agent, optimal = (np.where(visits > 0, each, None).tolist() for each in shares)  # type: ignore[call-overload]
        return ChartData(
            setup.action_names[chart.action],
            list(chart.panels),
            chart.x_label,
            list(chart.x_range),
            chart.y_label,
            list(chart.y_range),
            agent,
            optimal,
        )
