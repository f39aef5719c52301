"""The plots of a comparison."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from zenv.reports import plots
from zenv.training.curves import Axis, RunPoint, label_axes, plot_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LEGEND_COLUMNS = 4
_LINE_OF_TEXT = 0.05  # of a plot's height


class Mark(NamedTuple):
    """A method's overall score. It may lack an interval."""

    label: str
    iqm: float
    ci_low: float | None
    ci_high: float | None


class Panel(NamedTuple):
    """What is drawn of one game."""

    name: str
    curves: Mapping[str, Sequence[Sequence[RunPoint]]]
    """By method, a curve for each run."""
    landmarks: Mapping[str, float]
    """Known players' win rates, by name."""


def plot_scores(scores: Sequence[Mark]) -> "Figure":
    """A row for each method: a dot at its overall score, and a bar for its interval."""
    count = len(scores)
    figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * count))
    for row, score in enumerate(scores):
        colour = plots.COLOURS[row % len(plots.COLOURS)]
        if score.ci_low is not None:
            axes.plot([score.ci_low, score.ci_high], [row, row], "|-", color=colour)
        axes.plot(score.iqm, row, "o", color=colour)
    axes.set_yticks(range(count), [plots.label(score.label) for score in scores])
    axes.set(xlabel="interquartile mean, with 95% interval", ylim=(count - 0.5, -0.5))
    return figure


def plot_curves(games: Sequence[Panel], labels: Mapping[str, str]) -> "Figure":
    """Two plots for each game: against steps and against time. `labels` has every method."""
    methods = list(labels)
    legend_rows = math.ceil(len(methods) / _LEGEND_COLUMNS)
    height = 3.3 * len(games) + 0.25 * legend_rows
    figure, all_axes = plots.figure(rows=len(games), columns=2, size=(10, height))
    lines = {}
    for game, (left, right) in zip(games, all_axes.reshape(-1, 2), strict=True):
        right.sharey(left)
        left.set_title(plots.literal(game.name), loc="left")
        for axes, axis in zip((left, right), get_args(Axis), strict=True):
            for method, curves in game.curves.items():
                lines[method] = plot_band(axes, curves, axis, methods.index(method))
            _choose_x_scale(axes, game, axis)
            label_axes(axes, axis)
            _mark_win_rates(axes, game.landmarks)
    shown = [method for method in methods if method in lines]
    handles = [lines[method] for method in shown]
    texts = [plots.label(labels[method]) for method in shown]
    figure.legend(handles, texts, loc="outside upper right", ncols=_LEGEND_COLUMNS, frameon=False)
    return figure


def _mark_win_rates(axes: "Axes", win_rates: Mapping[str, float]) -> None:
    """Draw dashed lines across the plot, with their names beyond its right end, and apart."""
    for win_rate in win_rates.values():
        axes.axhline(win_rate, color=plots.MUTED, lw=0.9, ls="--", zorder=1)
    bottom, top = axes.get_ylim()
    transform = axes.get_yaxis_transform()
    height = -math.inf
    for name in sorted(win_rates, key=win_rates.__getitem__):
        height = max(win_rates[name], height + _LINE_OF_TEXT * (top - bottom))
        axes.text(1.005, height, name, transform=transform, color="#5a676d", size=8, va="center")


def _choose_x_scale(axes: "Axes", game: Panel, axis: Axis) -> None:
    """Make the x axis logarithmic if one method ran more than five times as long as another."""
    places_by_method = [
        [getattr(point, axis) for curve in curves for point in curve]
        for curves in game.curves.values()
    ]
    lengths = [max(places) for places in places_by_method]
    if min(lengths) <= 0 or max(lengths) <= 5 * min(lengths):
        return
    places = np.concatenate(places_by_method)
    if places.min() > 0:
        axes.set_xscale("log")
    else:  # a measurement before any training lies at 0
        linear_until = 10 ** np.floor(np.log10(places[places > 0].min()))
        axes.set_xscale("symlog", linthresh=linear_until, linscale=0.3)
        axes.set_xlim(left=0)
