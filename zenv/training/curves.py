"""Learning curves: one run's, and the mean of several runs with its confidence band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from zenv.reports import plots
from zenv.reports.results import Result
from zenv.stats.estimate import Measured, as_fields
from zenv.stats.means import mean_over_seeds
from zenv.training.metrics import Row, by_score, has_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

MAX_BAND_POINTS = 200
LINE_STYLES = ("-", "--", "-.", ":")

Axis = Literal["steps", "seconds"]


@dataclass(frozen=True)
class RunPoint(Result):
    """One match of one run."""

    steps: int
    seconds: float
    win_rate: float
    games: int


@dataclass(frozen=True)
class BandPoint(Measured):
    """The mean of a method's runs, at some steps or seconds."""

    at: float
    win_rate: float


Curve = Sequence[RunPoint]


def mean_curve(curves: Sequence[Curve], axis: Axis) -> list[BandPoint]:
    """The mean of the runs, each interpolated linearly, wherever any of them was measured.

    It covers only the range that all runs share, so it cannot jump where one run ends.
    """
    grid = _shared_grid(curves, axis)
    win_rates = _interpolated(curves, axis, "win_rate", grid)
    games = _interpolated(curves, axis, "games", grid).sum(axis=1)
    points = []
    for at, rates_there, games_there in zip(grid, win_rates, games, strict=True):
        mean = mean_over_seeds(rates_there.tolist(), round(games_there))
        points.append(BandPoint(at=float(at), **as_fields("win_rate", mean)))
    return points


def _values(curve: Curve, field: str) -> np.ndarray:
    """One field of each of a curve's points, as floats `[points]`."""
    return np.array([getattr(point, field) for point in curve], float)


def _shared_grid(curves: Sequence[Curve], axis: Axis) -> np.ndarray:
    """The sorted places on the axis where some run was measured, within the range of every run.

    If there are more than `MAX_BAND_POINTS`, so many are picked evenly.
    """
    places = [_values(curve, axis) for curve in curves]
    latest_start = max(each[0] for each in places)
    earliest_end = min(each[-1] for each in places)
    grid = np.unique(np.concatenate(places))
    grid = grid[(latest_start <= grid) & (grid <= earliest_end)]
    if len(grid) <= MAX_BAND_POINTS:
        return grid
    picked = np.linspace(0, len(grid) - 1, MAX_BAND_POINTS).round().astype(int)
    return grid[picked]


def _interpolated(curves: Sequence[Curve], axis: Axis, field: str, grid: np.ndarray) -> np.ndarray:
    """Each run's value of a field at each place in the grid, as `[places, runs]`."""
    by_run = [np.interp(grid, _values(curve, axis), _values(curve, field)) for curve in curves]
    return np.array(by_run).T


def plot_band(axes: "Axes", curves: Sequence[Curve], axis: Axis, style: int = 0) -> "Line2D":
    """Plot each run as a thin line, and their mean with its 95% band. Returns the mean's line.

    `style` counts through the colours, and then through them again with each kind of dashes.
    """
    colour = plots.COLOURS[style % len(plots.COLOURS)]
    line_style = LINE_STYLES[style // len(plots.COLOURS)]
    for curve in curves:
        places = _values(curve, axis)
        win_rates = _values(curve, "win_rate")
        if len(curve) == 1:  # a line through one point would be invisible
            axes.plot(places, win_rates, ".", color=colour, lw=0.6, alpha=1)
        else:
            axes.plot(places, win_rates, line_style, color=colour, lw=0.6, alpha=0.35)

    band = mean_curve(curves, axis)
    grid = [point.at for point in band]
    lows = [point.ci_low for point in band]
    highs = [point.ci_high for point in band]
    means = [point.win_rate for point in band]
    axes.fill_between(grid, lows, highs, color=colour, alpha=0.18, lw=0)
    (line,) = axes.plot(grid, means, "o" if len(band) == 1 else line_style, color=colour, lw=1.8)
    return line


def label_axes(axes: "Axes", axis: Axis) -> None:
    """Label a plot of the win rate against steps or seconds."""
    from matplotlib.ticker import EngFormatter

    if axis == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_xlabel("steps")
    else:
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.set_xlabel("seconds of training")
    axes.set_ylabel("games won")
    plots.as_percent(axes.yaxis)


def draw_band(runs: Sequence[Sequence[Row]], games: int, title: str) -> "Figure":
    """The learning curve of several seeds, whose evaluations had `games` games each."""
    figure, (axes,) = plots.figure()
    curves = []
    for rows in runs:
        curve = [
            RunPoint(steps=int(row["steps"]), seconds=0, win_rate=row["eval/win_rate"], games=games)
            for row in map(by_score, rows)
            if "eval/win_rate" in row
        ]
        if curve:
            curves.append(curve)
    if curves:
        mean_line = plot_band(axes, curves, "steps")
        mean_line.set_label("mean of the seeds, with 95% interval")
    _add_labels(axes, title, any(has_scores(rows) for rows in runs))
    return figure


def draw_curve(rows: Sequence[Row], title: str, is_team: bool) -> "Figure":
    """One run's win rate in training, in evaluations and by the solver; with draws, its score."""
    figure, (axes,) = plots.figure()
    shows_score = has_scores(rows)
    if shows_score and not any("rollout/score" in row for row in rows):
        # A tracked loop may log its wins alone, which do not belong on this axis.
        rows = [{k: v for k, v in row.items() if k != "rollout/win_rate"} for row in rows]
    rows = [by_score(row) for row in rows]
    training = _series(rows, "rollout/win_rate")
    if training.steps.size:
        axes.plot(training.steps, training.values, color=plots.MUTED, lw=1, label="training games")

    measured = _series(rows, "eval/win_rate")
    margin_below = measured.values - _series(rows, "eval/ci_low").values
    margin_above = _series(rows, "eval/ci_high").values - measured.values
    axes.errorbar(
        measured.steps,
        measured.values,
        (margin_below, margin_above),
        fmt="o-",
        ms=4,
        color=plots.COLOURS[0],
        label="evaluation, with 95% interval",
    )

    exact = _series(rows, "exact/win_rate")
    if exact.steps.size:
        axes.plot(exact.steps, exact.values, "s--", ms=3, color=plots.COLOURS[1], label="exact")
        exploitability = _series(rows, "exact/exploitability")
        axes.plot(
            exploitability.steps,
            exact.values + exploitability.values if is_team else 0.5 - exploitability.values,
            "^--",
            ms=3,
            color=plots.COLOURS[2],
            label="best play" if is_team else "exact, against its best response",
        )
    _add_labels(axes, title, shows_score)
    return figure


def _add_labels(axes: "Axes", title: str, shows_score: bool) -> None:
    """Give a plot against steps its axis labels, its title and its legend."""
    label_axes(axes, "steps")
    if shows_score:
        axes.set_ylabel("score")
    axes.set_title(plots.literal(title))
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles, labels, frameon=False, loc="lower right")


class _Series(NamedTuple):
    steps: np.ndarray  # [points]
    values: np.ndarray  # [points]


def _series(rows: Sequence[Row], metric: str) -> _Series:
    """One metric's values, and their steps, from the rows that have it."""
    having = [row for row in rows if metric in row]
    steps = np.array([row["steps"] for row in having], float)
    values = np.array([row[metric] for row in having], float)
    return _Series(steps, values)
