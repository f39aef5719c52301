"""A comparison's plots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from zenv.support import plots
from zenv.training.comparing.bands import Axis
from zenv.training.comparing.results import Comparison, GameComparison, MethodResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DASHES = ("-", "--", "-.", ":")
_WIDEST_LINEAR_RATIO = 5
"""If one method ran so many times as long as another, the axis is logarithmic."""


def learning_curves(games: Sequence[GameComparison], methods: list[str]) -> "Figure":
    """A row for each game: against steps, and against time."""
    legend_rows = -(-len(methods) // 4)
    figure, axes = plots.figure(len(games), 2, (10, 3.3 * len(games) + 0.25 * legend_rows))
    lines = {}
    for game, pair in zip(games, axes.reshape(-1, 2), strict=True):
        pair[1].sharey(pair[0])
        pair[0].set(ylabel="games won")
        pair[0].set_title(plots.literal(game.game), loc="left")
        for each, axis in zip(pair, get_args(Axis), strict=True):
            for method in game.methods:
                lines[method.method] = _draw_method(
                    each, method, axis, _style(method.method, methods)
                )
            _dress(each, game, axis)
    shown = [method for method in methods if method in lines]
    handles, labels = [lines[method] for method in shown], list(map(plots.label, shown))
    figure.legend(handles, labels, loc="outside upper right", ncols=4, frameon=False)
    return figure


def _style(method: str, methods: list[str]) -> dict[str, str]:
    dashes, colour = divmod(methods.index(method), len(plots.COLOURS))
    return {"color": plots.COLOURS[colour], "ls": _DASHES[dashes]}


def _draw_method(axes: Any, method: MethodResult, axis: Axis, style: dict[str, str]) -> Any:
    """Each run as a thin line, and their mean with its band. Returns the mean's line."""
    for run in method.runs:
        points = [(getattr(point, axis), point.win_rate) for point in run.curve]
        look = {"marker": "."} if len(points) == 1 else {"lw": 0.6, "alpha": 0.35}
        axes.plot(*np.transpose(points), **style, **look)
    band = [(p.at, p.win_rate, p.ci_low, p.ci_high) for p in getattr(method, f"by_{axis}")]
    at, mean, low, high = np.reshape(band, (-1, 4)).T
    axes.fill_between(at, low, high, color=style["color"], alpha=0.18, lw=0)
    return axes.plot(at, mean, **style, lw=1.8, marker="o" * (len(band) == 1))[0]


def _dress(axes: Any, game: GameComparison, axis: Axis) -> None:
    from matplotlib.ticker import EngFormatter

    places = [
        [getattr(point, axis) for run in method.runs for point in run.curve]
        for method in game.methods
    ]
    ends = list(map(max, places))
    if max(ends) > _WIDEST_LINEAR_RATIO * min(ends) > 0:
        nearest = min(at for own in places for at in own if at > 0)
        if min(map(min, places)) > 0:
            axes.set_xscale("log")
        else:  # a measurement before any training
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(nearest)), linscale=0.3)
            axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis == "steps" else "{x:,g}")
    axes.set_xlabel("steps" if axis == "steps" else "seconds of training")
    plots.as_percent(axes.yaxis)
    for name, rate in vars(game.scale).items() if game.scale else ():
        axes.axhline(rate, color=plots.MUTED, lw=0.9, ls="--", zorder=1)
        axes.text(
            1.005,
            rate,
            name,
            transform=axes.get_yaxis_transform(),
            color="#5a676d",
            size=8,
            va="center",
        )


def overall_scores(result: Comparison) -> "Figure":
    count = len(result.scores)
    figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * count))
    for row, score in enumerate(result.scores):
        colour = _style(score.method, result.methods)["color"]
        if score.ci_low is not None:
            axes.plot([score.ci_low, score.ci_high], [row, row], "|-", color=colour)
        axes.plot(score.iqm, row, "o", color=colour)
    axes.set_yticks(range(count), [plots.label(score.method) for score in result.scores])
    axes.set(xlabel="interquartile mean, with 95% interval", ylim=(count - 0.5, -0.5))
    return figure
