"""The learning-curve picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zenv.arena import plots
from zenv.training.metrics import Row


def column(rows: Sequence[Row], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Millions of steps, and one metric, for the rows that have it."""
    points = np.array([(row["steps"] / 1e6, row[name]) for row in rows if name in row])
    steps, values = points.reshape(-1, 2).T
    return steps, values


def draw_curve(rows: Sequence[Row], title: str, path: Path) -> None:
    figure, (axes,) = plots.figure()
    axes.plot(*column(rows, "rollout/win_rate"), color=plots.MUTED, lw=1, label="training games")
    steps, rates = column(rows, "eval/win_rate")
    errors = rates - column(rows, "eval/ci_low")[1], column(rows, "eval/ci_high")[1] - rates
    label = "evaluation, with 95% interval"
    axes.errorbar(steps, rates, errors, fmt="o-", ms=4, color=plots.COLOURS[0], label=label)
    axes.set(title=plots.literal(title), xlabel="million steps", ylabel="games won")
    plots.as_percent(axes.yaxis)
    axes.legend(frameon=False, loc="lower right")
    plots.save(figure, path)
