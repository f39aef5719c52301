"""A comparison's results, tables and plots. Intervals are at 95%; times leave out measuring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, title
from zenv.training.curves import Axis, BandPoint, RunPoint, label_axes, plot_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BOOTSTRAP_INTERVAL = Column.range("95% interval", "ci_low", "ci_high", "z.3f")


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
class MethodResult(Result):
    """One method in one game. Its numbers are means of its runs' final results."""

    method: str
    win_rate: float
    ci_low: float
    ci_high: float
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
        rows = (
            {"game": self.game}
            | {key: value for key, value in vars(each).items() if not isinstance(value, list)}
            | {"runs": len(each.runs), "unfinished": sum(not run.finished for run in each.runs)}
            for each in self.methods
        )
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
        if scale := self.scale:
            yield f"Score 0 is random's {scale.random:.2%}, and 1 is ppo's {scale.ppo:.2%}."


@dataclass(frozen=True)
class OverallScore(Result):
    method: str
    iqm: float
    """The interquartile mean of its runs' scores, with each game weighing the same."""
    ci_low: float | None
    """None if a game has only one run."""
    ci_high: float | None


@dataclass(frozen=True)
class Improvement(Result):
    method: str
    over: str
    probability: float
    """That a run of `method` ends above a run of `over` in the same game. A tie counts half."""
    ci_low: float | None
    """None if either has only one run of a game."""
    ci_high: float | None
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
            columns = [Column.text("method", "method"), iqm, _BOOTSTRAP_INTERVAL]
            best_first = sorted(self.scores, key=lambda score: -score.iqm)
            yield Table(best_first, columns, f"Overall score in {', '.join(self.scored_games)}")
            yield Picture(self._plot_scores, "The overall scores, with their intervals")
        yield self._improvements_table()
        yield from self.notes

    def _improvements_table(self) -> Table:
        """A row for each pair of methods, with the likelier winner first."""
        rows: dict[frozenset[str], dict[str, object]] = {}
        for each in sorted(self.improvements, key=lambda each: -each.probability):
            pair = frozenset((each.method, each.over))
            rows.setdefault(pair, vars(each) | {"games": len(each.games)})
        columns = [
            Column.text("method", "method"),
            Column.text("improves on", "over"),
            Column.number("probability", "probability", ".3f"),
            _BOOTSTRAP_INTERVAL,
            Column.number("games", "games"),
        ]
        meaning = "that a run of one method ends above a run of the other"
        return Table(rows.values(), columns, f"Probability of improvement, {meaning}")

    def _csv_table(self) -> Table:
        """A row for each run, with its method's mean in that game and its overall score."""
        scores = {score.method: score for score in self.scores}
        rows = (
            {
                "method": method.method,
                "game": game.game,
                "opponent": game.opponent,
                **{key: getattr(run, key) for key in ("folder", "seed", "finished")},
                **vars(run.final),
                "score": run.score,
                "mean": {key: getattr(method, key) for key in ("win_rate", "ci_low", "ci_high")},
                "iqm": (overall := scores.get(method.method)) and overall.iqm,
                "iqm_ci_low": overall and overall.ci_low,
                "iqm_ci_high": overall and overall.ci_high,
            }
            for game in self.games
            for method in game.methods
            for run in method.runs
        )
        return Table(rows, [])

    def _plot_scores(self) -> "Figure":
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


def _count_of_runs(row: dict[str, int]) -> str:
    unfinished = f" ({row['unfinished']:,} unfinished)" if row["unfinished"] else ""
    return f"{row['runs']:,}{unfinished}"


def _plot_curves(games: Sequence[GameComparison], methods: list[str]) -> "Figure":
    """Two plots for each game: against steps and against time. `methods` fixes the line styles."""
    legend_rows = -(-len(methods) // 4)
    figure, grid = plots.figure(len(games), 2, (10, 3.3 * len(games) + 0.25 * legend_rows))
    lines = {}
    for game, pair in zip(games, grid.reshape(-1, 2), strict=True):
        pair[1].sharey(pair[0])
        pair[0].set_title(plots.literal(game.game), loc="left")
        for axes, axis in zip(pair, get_args(Axis), strict=True):
            for each in game.methods:
                curves = [run.curve for run in each.runs]
                lines[each.method] = plot_band(axes, curves, axis, methods.index(each.method))
            _choose_x_scale(axes, game, axis)
            label_axes(axes, axis)
            for name, rate in vars(game.scale).items() if game.scale else ():
                axes.axhline(rate, color=plots.MUTED, lw=0.9, ls="--", zorder=1)
                style = {"color": "#5a676d", "size": 8, "va": "center"}
                axes.text(1.005, rate, name, transform=axes.get_yaxis_transform(), **style)
    shown = [method for method in methods if method in lines]
    handles, labels = [lines[method] for method in shown], list(map(plots.label, shown))
    figure.legend(handles, labels, loc="outside upper right", ncols=4, frameon=False)
    return figure


def _choose_x_scale(axes: "Axes", game: GameComparison, axis: Axis) -> None:
    """Make the x axis logarithmic if one method ran more than five times as long as another."""
    xs = [[getattr(p, axis) for run in each.runs for p in run.curve] for each in game.methods]
    ends, every_x = list(map(max, xs)), np.concatenate(xs)
    if max(ends) > 5 * min(ends) > 0:
        if every_x.min() > 0:
            axes.set_xscale("log")
        else:  # a measurement before any training lies at 0
            linear_until = 10 ** np.floor(np.log10(every_x[every_x > 0].min()))
            axes.set_xscale("symlog", linthresh=linear_until, linscale=0.3)
            axes.set_xlim(left=0)
