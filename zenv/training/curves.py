"""Learning curves: one run's, and the mean of several runs with its confidence band."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from zenv.reports import plots
from zenv.reports.results import Result
from zenv.stats.means import mean_over_seeds
from zenv.training.metrics import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

MAX_BAND_POINTS = 200

Axis = Literal["steps", "seconds"]


@dataclass(frozen=True)
class RunPoint(Result):
    """One match of one run."""

    steps: int
    seconds: float
    win_rate: float
    games: int


@dataclass(frozen=True)
class BandPoint(Result):
    """The mean of a method's runs, at some steps or seconds."""

    at: float
    win_rate: float
    ci_low: float
    ci_high: float


def mean_curve(curves: Sequence[Sequence[RunPoint]], axis: Axis) -> list[BandPoint]:
    """The mean of the runs, each interpolated linearly, wherever any of them was measured.

    It covers only the range that all runs share, so it cannot jump where one run ends.
    """
    xs = [np.array([getattr(point, axis) for point in curve], float) for curve in curves]
    grid = np.unique(np.concatenate(xs))
    grid = grid[(max(x[0] for x in xs) <= grid) & (grid <= min(x[-1] for x in xs))]
    if len(grid) > MAX_BAND_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, MAX_BAND_POINTS).round().astype(int)]

    def interpolate(field: str) -> np.ndarray:  # [grid points, runs]
        ys = ([getattr(point, field) for point in curve] for curve in curves)
        return np.array([np.interp(grid, x, y) for x, y in zip(xs, ys, strict=True)]).T

    points = zip(grid, interpolate("win_rate"), interpolate("games").sum(axis=1), strict=True)
    return [
        BandPoint(float(x), *astuple(mean_over_seeds(rates.tolist(), round(games))))
        for x, rates, games in points
    ]


def plot_band(
    axes: "Axes", curves: Sequence[Sequence[RunPoint]], axis: Axis, style: int = 0
) -> "Line2D":
    """Plot each run as a thin line, and their mean with its 95% band. Returns the mean's line."""
    dashes, index = divmod(style, len(plots.COLOURS))
    colour, line = plots.COLOURS[index], ("-", "--", "-.", ":")[dashes]
    for curve in curves:
        x, y = np.transpose([(getattr(point, axis), point.win_rate) for point in curve])
        lone = len(curve) == 1  # a line through one point would be invisible
        axes.plot(x, y, "." if lone else line, color=colour, lw=0.6, alpha=1 if lone else 0.35)
    x, mean, low, high = np.reshape([*map(astuple, mean_curve(curves, axis))], (-1, 4)).T
    axes.fill_between(x, low, high, color=colour, alpha=0.18, lw=0)
    return axes.plot(x, mean, "o" if len(x) == 1 else line, color=colour, lw=1.8)[0]


def label_axes(axes: "Axes", axis: Axis) -> None:
    from matplotlib.ticker import EngFormatter

    axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis == "steps" else "{x:,g}")
    axes.set(xlabel="steps" if axis == "steps" else "seconds of training", ylabel="games won")
    plots.as_percent(axes.yaxis)


def draw_band(runs: Sequence[Sequence[Row]], games: int, title: str) -> "Figure":
    """The learning curve of several seeds, whose evaluations had `games` games each."""
    figure, (axes,) = plots.figure()
    curves = [
        [RunPoint(steps, 0, rate, games) for steps, rate in _column(rows, "eval/win_rate").T]
        for rows in runs
    ]
    if measured := [curve for curve in curves if curve]:
        plot_band(axes, measured, "steps").set_label("mean of the seeds, with 95% interval")
    return _labelled(figure, title)


def draw_curve(rows: Sequence[Row], title: str) -> "Figure":
    """One run's learning curve."""
    figure, (axes,) = plots.figure()
    if (training := _column(rows, "rollout/win_rate")).size:
        axes.plot(*training, color=plots.MUTED, lw=1, label="training games")
    steps, rates = _column(rows, "eval/win_rate")
    errors = rates - _column(rows, "eval/ci_low")[1], _column(rows, "eval/ci_high")[1] - rates
    label = "evaluation, with 95% interval"
    axes.errorbar(steps, rates, errors, fmt="o-", ms=4, color=plots.COLOURS[0], label=label)
    if (exact := _column(rows, "exact/win_rate")).size:
        axes.plot(*exact, "s--", ms=3, color=plots.COLOURS[1], label="exact")
        steps, exploitability = _column(rows, "exact/exploitability")
        label = "exact, against its best response"
        axes.plot(steps, 0.5 - exploitability, "^--", ms=3, color=plots.COLOURS[2], label=label)
    return _labelled(figure, title)


def _labelled(figure: "Figure", title: str) -> "Figure":
    (axes,) = figure.axes
    label_axes(axes, "steps")
    axes.set_title(plots.literal(title))
    axes.legend(*axes.get_legend_handles_labels(), frameon=False, loc="lower right")
    return figure


def _column(rows: Sequence[Row], metric: str) -> np.ndarray:
    """`[2, rows that have the metric]`: their steps, and its values."""
    return np.reshape([(row["steps"], row[metric]) for row in rows if metric in row], (-1, 2)).T
