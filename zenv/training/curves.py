"""Learning-curve pictures."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from zenv.arena.intervals import across_runs
from zenv.support import plots
from zenv.training.metrics import Row


def draw_curve(rows: Sequence[Row], title: str, path: Path) -> None:
    with _win_rate_axes(title, path) as axes:
        if any("rollout/win_rate" in row for row in rows):
            training = _column(rows, "rollout/win_rate")
            axes.plot(*training, color=plots.MUTED, lw=1, label="training games")
        steps, rates = _column(rows, "eval/win_rate")
        errors = rates - _column(rows, "eval/ci_low")[1], _column(rows, "eval/ci_high")[1] - rates
        label = "evaluation, with 95% interval"
        axes.errorbar(steps, rates, errors, fmt="o-", ms=4, color=plots.COLOURS[0], label=label)
        if any("exact/win_rate" in row for row in rows):
            axes.plot(
                *_column(rows, "exact/win_rate"), "s--", ms=3, color=plots.COLOURS[1], label="exact"
            )
            steps, exploitability = _column(rows, "exact/exploitability")
            label = "exact, against its best response"
            axes.plot(steps, 0.5 - exploitability, "^--", ms=3, color=plots.COLOURS[2], label=label)


def draw_band(runs: Sequence[Sequence[Row]], games: int, title: str, path: Path) -> None:
    """Each seed's evaluations of `games` games, and their mean with its interval across seeds."""
    with _win_rate_axes(title, path) as axes:
        curves = [_column(rows, "eval/win_rate") for rows in runs]
        steps = min((steps for steps, _ in curves), key=len)  # a watcher may have stopped a seed
        rates = np.array([rates[: len(steps)] for _, rates in curves])
        axes.plot(steps, rates.T, color=plots.MUTED, lw=0.8)
        intervals = [across_runs(point, games * len(runs)) for point in rates.T.tolist()]
        low, high = np.reshape(intervals, (-1, 2)).T
        colour = plots.COLOURS[0]
        axes.plot(steps, rates.mean(axis=0), "o-", ms=4, color=colour, label="mean of the seeds")
        axes.fill_between(steps, low, high, color=colour, alpha=0.2, lw=0, label="95% interval")


@contextmanager
def _win_rate_axes(title: str, path: Path) -> Iterator[Any]:
    figure, (axes,) = plots.figure()
    yield axes
    axes.set(title=plots.literal(title), xlabel="million steps", ylabel="games won")
    plots.as_percent(axes.yaxis)
    axes.legend(frameon=False, loc="lower right")
    plots.save(figure, path)


def _column(rows: Sequence[Row], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Millions of steps, and one metric, for the rows that have it."""
    points = np.array([(row["steps"] / 1e6, row[name]) for row in rows if name in row])
    steps, values = points.reshape(-1, 2).T
    return steps, values
