"""A comparison's results, tables and plots. Intervals are at 95%; times leave out measuring."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, field_values, title
from zenv.stats.estimate import Measured, as_fields
from zenv.training.curves import Axis, BandPoint, RunPoint, label_axes, plot_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LEGEND_COLUMNS = 4
_INTERVAL = Column.range("95% interval", "ci_low", "ci_high", "z.3f")


@dataclass(frozen=True)
class ComparedRun(Result):
    folder: str
    seed: int
    finished: bool
    final: RunPoint
    """Its final match, or else its last measurement."""
    score: float | None
    curve: list[RunPoint]


@dataclass(frozen=True)
class MethodResult(Measured):
    """One method in one game. Its numbers are means of its runs' final results."""

    method: str
    win_rate: float
    score: float | None
    """The win rate, on a scale from `random` (0) to `ppo` (1); None if the game has none."""
    steps: float
    seconds: float
    runs: list[ComparedRun]
    by_steps: list[BandPoint]
    """The learning curve, over the stretch that all of the runs cover."""
    by_seconds: list[BandPoint]


@dataclass(frozen=True)
class Scale(Result):
    """The win rates that score 0 and 1."""

    random: float
    ppo: float


@dataclass(frozen=True)
class GameComparison(Result):
    game: str
    options: dict[str, Any]
    opponent: str | None
    """Whom every run was measured against; None in a co-operative game."""
    scale: Scale | None
    methods: list[MethodResult]
    """Those that have runs of this game."""

    def _runs_of(self, method: str) -> list[ComparedRun]:
        return next((each.runs for each in self.methods if each.method == method), [])

    def _report(self) -> Iterator[Part]:
        rows = [
            {
                "game": self.game,
                "method": result.method,
                **as_fields("win_rate", result.estimate),
                "score": result.score,
                "steps": result.steps,
                "seconds": result.seconds,
                "runs": len(result.runs),
                "unfinished": sum(not run.finished for run in result.runs),
            }
            for result in self.methods
        ]
        columns = [
            Column.text("method", "method"),
            Column("runs", "runs", _count_of_runs),
            Column.number("steps", "steps", ",.0f"),
            Column.number("seconds", "seconds", ",.1f"),
            Column.percent("wins", "win_rate"),
            Column.interval(),
            Column.number("score", "score", "z.3f"),
        ]
        yield Heading(title(self.game, self.options))
        against = f" against {self.opponent}" if self.opponent else ""
        yield Table(rows, columns, f"Final results{against}")
        scale = self.scale
        if scale:
            yield f"Score 0 is random's {scale.random:.2%}, and 1 is ppo's {scale.ppo:.2%}."


@dataclass(frozen=True, kw_only=True)
class AcrossRuns(Measured):
    """A result whose interval comes from the spread of runs, and so is missing for one run."""

    ci_low: float | None  # type: ignore[assignment]
    """None if a method has only one run of a game."""
    ci_high: float | None  # type: ignore[assignment]


@dataclass(frozen=True)
class OverallScore(AcrossRuns):
    _main = "iqm"

    method: str
    iqm: float
    """The interquartile mean of its runs' scores, with each game weighing the same."""


@dataclass(frozen=True)
class Improvement(AcrossRuns):
    _main = "probability"

    method: str
    over: str
    probability: float
    """That a run of `method` ends above a run of `over` in the same game. A tie counts half."""
    games: list[str]
    """Those that both have, over which the probability is averaged."""


@dataclass(frozen=True)
class Comparison(Result):
    """What `compare` returns."""

    methods: list[str]
    games: list[GameComparison]
    scored_games: list[str]
    """Those that have a scale and runs of every method. `scores` is over these."""
    scores: list[OverallScore]
    improvements: list[Improvement]
    """For each ordered pair of methods that have a game in common."""
    seed: int
    notes: list[str]
    """What was left out, and what else a reader should know."""

    def _report(self) -> Iterator[Part]:
        curves = "Learning curves: thin lines are runs, and bands are 95% intervals of their mean"
        for game in self.games:
            yield from game._report()
        yield Picture(partial(_plot_curves, self.games, self.methods), curves)
        if self.scores:
            iqm = Column.number("interquartile mean", "iqm", "z.3f")
            columns = [Column.text("method", "method"), iqm, _INTERVAL]
            best_first = sorted(self.scores, key=lambda score: -score.iqm)
            yield Table(best_first, columns, f"Overall score in {', '.join(self.scored_games)}")
            yield Picture(self._plot_scores, "The overall scores, with their intervals")
        yield self._improvements_table()
        yield from self.notes

    def _improvements_table(self) -> Table:
        """A row for each pair of methods, with the likelier winner first."""
        rows: dict[frozenset[str], dict[str, object]] = {}
        for improvement in sorted(self.improvements, key=lambda each: -each.probability):
            pair = frozenset((improvement.method, improvement.over))
            if pair not in rows:
                rows[pair] = {**field_values(improvement), "games": len(improvement.games)}
        columns = [
            Column.text("method", "method"),
            Column.text("improves on", "over"),
            Column.number("probability", "probability", ".3f"),
            _INTERVAL,
            Column.number("games", "games"),
        ]
        meaning = "that a run of one method ends above a run of the other"
        return Table(rows.values(), columns, f"Probability of improvement, {meaning}")

    def _csv_table(self) -> Table:
        """A row for each run, with its method's mean in that game and its overall score."""
        overall_scores = {score.method: score for score in self.scores}
        rows = []
        for game in self.games:
            for result in game.methods:
                overall = overall_scores.get(result.method)
                rows += [_csv_row(run, result, game, overall) for run in result.runs]
        return Table(rows, columns=[])

    def _plot_scores(self) -> "Figure":
        """A row for each method: a dot at its overall score, and a bar for its interval."""
        count = len(self.scores)
        figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * count))
        for row, score in enumerate(self.scores):
            colour = plots.COLOURS[row % len(plots.COLOURS)]
            if score.ci_low is not None:
                axes.plot([score.ci_low, score.ci_high], [row, row], "|-", color=colour)
            axes.plot(score.iqm, row, "o", color=colour)
        axes.set_yticks(range(count), [plots.label(score.method) for score in self.scores])
        axes.set(xlabel="interquartile mean, with 95% interval", ylim=(count - 0.5, -0.5))
        return figure


def _csv_row(
    run: ComparedRun, result: MethodResult, game: GameComparison, overall: OverallScore | None
) -> Row:
    """One run's final result, beside its method's mean in that game and its overall score."""
    return {
        "method": result.method,
        "game": game.game,
        "opponent": game.opponent,
        "folder": run.folder,
        "seed": run.seed,
        "finished": run.finished,
        **field_values(run.final),
        "score": run.score,
        "mean": as_fields("win_rate", result.estimate),
        "iqm": overall.iqm if overall else None,
        "iqm_ci_low": overall.ci_low if overall else None,
        "iqm_ci_high": overall.ci_high if overall else None,
    }


def _count_of_runs(row: dict[str, int]) -> str:
    unfinished = f" ({row['unfinished']:,} unfinished)" if row["unfinished"] else ""
    return f"{row['runs']:,}{unfinished}"


def _plot_curves(games: Sequence[GameComparison], methods: list[str]) -> "Figure":
    """Two plots for each game: against steps and against time. `methods` fixes the line styles."""
    legend_rows = math.ceil(len(methods) / _LEGEND_COLUMNS)
    height = 3.3 * len(games) + 0.25 * legend_rows
    figure, all_axes = plots.figure(rows=len(games), columns=2, size=(10, height))
    lines = {}
    for game, (left, right) in zip(games, all_axes.reshape(-1, 2), strict=True):
        right.sharey(left)
        left.set_title(plots.literal(game.game), loc="left")
        for axes, axis in zip((left, right), get_args(Axis), strict=True):
            for result in game.methods:
                curves = [run.curve for run in result.runs]
                style = methods.index(result.method)
                lines[result.method] = plot_band(axes, curves, axis, style)
            _choose_x_scale(axes, game, axis)
            label_axes(axes, axis)
            if game.scale:
                _mark_win_rate(axes, game.scale.random, "random")
                _mark_win_rate(axes, game.scale.ppo, "ppo")
    shown = [method for method in methods if method in lines]
    handles = [lines[method] for method in shown]
    labels = [plots.label(method) for method in shown]
    figure.legend(handles, labels, loc="outside upper right", ncols=_LEGEND_COLUMNS, frameon=False)
    return figure


def _mark_win_rate(axes: "Axes", win_rate: float, name: str) -> None:
    """Draw a dashed line across the plot, with the name just beyond its right end."""
    axes.axhline(win_rate, color=plots.MUTED, lw=0.9, ls="--", zorder=1)
    transform = axes.get_yaxis_transform()
    axes.text(1.005, win_rate, name, transform=transform, color="#5a676d", size=8, va="center")


def _choose_x_scale(axes: "Axes", game: GameComparison, axis: Axis) -> None:
    """Make the x axis logarithmic if one method ran more than five times as long as another."""
    places_by_method = [
        [getattr(point, axis) for run in result.runs for point in run.curve]
        for result in game.methods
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
