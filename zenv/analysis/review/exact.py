"""A review by the solver, of every position that the agent meets."""

import numpy as np

from zenv.analysis.exact_values import study
from zenv.analysis.review.report import ChartData, Mistake, Review, in_words
from zenv.engine.setup import Setup
from zenv.engine.solver import Chart, Decisions, Solver
from zenv.players.agent import Agent
from zenv.support.progress import StagedProgress, stage

ROUNDING = 1e-7
"""A smaller loss is within the solver's own precision."""


def review_exactly(
    solver: Solver, agent: Agent, rival: Agent, top: int, progress: StagedProgress | None
) -> Review:
    strategies = study(solver, agent, progress), study(solver, rival, progress)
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
        against=[rival.name],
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
