"""A review by a solver, which judges every move in every position that the agent can reach."""

import numpy as np

from zenv.analysis.exact_values import strategy_of
from zenv.analysis.review.mistakes import Mistake, exactly, in_words
from zenv.analysis.review.report import ChartData, Review
from zenv.engine.setup import Setup
from zenv.engine.solver import Chart, Decisions, Solver
from zenv.players.agent import Agent
from zenv.stats.estimate import as_fields
from zenv.support.progress import StagedProgress, stage

ROUNDING = 1e-7
"""A smaller loss is within the solver's own precision."""


def review_exactly(
    solver: Solver, agent: Agent, rival: Agent, top: int, progress: StagedProgress | None
) -> Review:
    """The agent's `top` costliest mistakes in games with `rival`, and the cost of them all."""
    has_every_seat = rival is agent and agent.setup.is_team
    strategy = strategy_of(agent, solver, progress)
    rival_strategy = strategy if has_every_seat else strategy_of(rival, solver, progress)
    chart = _ChartTotals(solver.chart) if solver.chart else None
    mistakes: list[Mistake] = []
    total_cost = 0.0
    judging = stage(progress, "judging its moves")
    for decisions in solver.decisions(strategy, rival_strategy, judging):
        losses = _losses(decisions)
        costs = losses * decisions.probabilities * decisions.frequencies[:, None]
        total_cost += float(costs.sum())
        cost_to_beat = mistakes[-1].cost if len(mistakes) == top else 0
        for row, action in _costliest(costs, cost_to_beat, top):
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
        against=[] if has_every_seat else [rival.name],
        **as_fields("total_cost", exactly(total_cost)),
        mistakes=mistakes,
        chart=chart.result(agent.setup) if chart else None,
    )


def _losses(decisions: Decisions) -> np.ndarray:
    """The win chance that each move gives up, `[positions, actions]`. Illegal moves get 0."""
    best = np.nanmax(decisions.win_chances, axis=1, keepdims=True)
    losses = best - decisions.win_chances
    return np.where(losses > ROUNDING, losses, 0)


def _costliest(costs: np.ndarray, above: float, count: int) -> np.ndarray:
    """The (position, action) pairs of up to `count` costs that exceed `above`, highest first."""
    is_above = costs > above
    highest_first = np.argsort(-costs[is_above])
    return np.argwhere(is_above)[highest_first[:count]]


def _mistake(decisions: Decisions, row: int, action: int, loss: float) -> Mistake:
    """The agent's `action` in position `row`, with how often it is played and what that costs."""
    names = decisions.batch.setup.action_names
    frequency = float(decisions.frequencies[row] * decisions.probabilities[row, action])
    return Mistake(
        position=in_words(decisions.batch, row),
        move=names[action],
        better_move=names[np.nanargmax(decisions.win_chances[row])],
        **as_fields("loss", exactly(loss)),
        frequency=frequency,
        cost=frequency * loss,
    )


class _ChartTotals:
    """For each cell of the chart: how often the agent gets there, and who takes the action."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._shape = (len(chart.panels), len(chart.y_range), len(chart.x_range))
        self._visits = np.zeros(self._shape)
        self._taken_by_agent = np.zeros(self._shape)
        self._taken_by_best_play = np.zeros(self._shape)

    def add(self, decisions: Decisions, losses: np.ndarray) -> None:
        """Count these positions. `losses` is `[positions, actions]`."""
        chart = self._chart
        panel, x, y = chart.place(decisions.batch)
        indices = np.array([panel, y - chart.y_range.start, x - chart.x_range.start])
        is_on_chart = ((indices >= 0) & (indices < np.array(self._shape)[:, None])).all(axis=0)
        cells = np.ravel_multi_index(tuple(indices), self._shape, mode="clip")
        visits = decisions.frequencies * is_on_chart

        agents_share = decisions.probabilities[:, chart.action]
        is_best = losses[:, chart.action] == 0
        # Where no move loses anything, best play is taken to do as the agent does.
        best_plays_share = np.where(losses.any(axis=1), is_best, agents_share)
        self._visits += self._sum_by_cell(cells, visits)
        self._taken_by_agent += self._sum_by_cell(cells, visits * agents_share)
        self._taken_by_best_play += self._sum_by_cell(cells, visits * best_plays_share)

    def _sum_by_cell(self, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sums `[panels, y, x]` of `values`, whose flat indices are `cells`."""
        return np.bincount(cells, values, minlength=self._visits.size).reshape(self._shape)

    def result(self, setup: Setup) -> ChartData:
        """The chart's data, from all the positions that have been added."""
        chart = self._chart
        return ChartData(
            action=setup.action_names[chart.action],
            panels=list(chart.panels),
            x_label=chart.x_label,
            x=list(chart.x_range),
            y_label=chart.y_label,
            y=list(chart.y_range),
            agent=self._share_of_visits(self._taken_by_agent),
            optimal=self._share_of_visits(self._taken_by_best_play),
        )

    def _share_of_visits(self, taken: np.ndarray) -> list[list[list[float | None]]]:
        """`taken / visits` as lists `[panels, y, x]`, with None for a cell that has no visits."""
        is_visited = self._visits > 0
        shares = np.full(self._shape, None)
        shares[is_visited] = taken[is_visited] / self._visits[is_visited]
        return shares.tolist()
