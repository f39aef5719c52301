"""A comparison's results and tables. Intervals are at 95%; times leave out measuring."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from zenv.benchmarking.comparing.figures import Mark, Panel, plot_curves, plot_scores
from zenv.benchmarking.comparing.problems import in_order
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, field_values, title
from zenv.stats.estimate import Estimate, Measured, as_fields
from zenv.training.curves import BandPoint, RunPoint

_INTERVAL = Column.range("95% interval", "ci_low", "ci_high", "z.3f")
_AIDS = Column.text("aids", "aids")


@dataclass(frozen=True)
class ComparedRun(Result):
    folder: str
    seed: int
    finished: bool
    final: RunPoint
    """Its final match, or else its last measurement."""
    score: float | None
    curve: list[RunPoint]
    aids: list[str]
    """What [helped it](comparing.md#aids), such as `features` or a `shaped reward`."""
    gap: Estimate | None
    """With held-out options, its win rate on the values of training minus its result. Otherwise,
    if the solver was asked, how far its last policy falls short of the best reply."""


@dataclass(frozen=True)
class MethodResult(Measured):
    """One method in one game. Its numbers are means of its runs' final results."""

    method: str
    win_rate: float
    score: float | None
    """The win rate, on a scale from `random` (0) to `ppo` (1); None if the game has none. In a
    task of the benchmark, 1 is the best known player."""
    steps: float
    seconds: float
    runs: list[ComparedRun]
    by_steps: list[BandPoint]
    """The learning curve, over the stretch that all of the runs cover."""
    by_seconds: list[BandPoint]
    aids: list[str]
    """Those of any of its runs."""
    gap: Estimate | None
    """The mean of its runs' gaps, if each has one."""


@dataclass(frozen=True)
class Scale(Result):
    """The win rates that score 0 and 1."""

    random: float
    ppo: float


@dataclass(frozen=True)
class References(Result):
    """The win rates that a task's results stand beside. `random` scores 0, and `best` 1."""

    random: Estimate
    heuristic: Estimate
    best: Estimate
    best_player: str


@dataclass(frozen=True)
class GameComparison(Result):
    game: str
    options: dict[str, Any]
    opponent: str | None
    """Whom every run was measured against; None in a co-operative game."""
    scale: Scale | None
    methods: list[MethodResult]
    """Those that have runs of this game."""
    teammate: str | None
    """Whom every run was measured beside; None if its agent had every seat."""
    vary: dict[str, list[Any]]
    """The options that varied in measuring."""
    task: str | None
    """The benchmark's task, if this is one. It has `references` in place of a `scale`."""
    references: References | None

    @property
    def name(self) -> str:
        """The task's, or else the game's."""
        return self.task or self.game

    @property
    def _landmarks(self) -> dict[str, float]:
        """Known players' win rates by name. The first scores 0, and the last 1."""
        known = self.references
        if known:
            rates = {"random": known.random, "heuristic": known.heuristic}
            rates[known.best_player] = known.best
            return {name: rate.value for name, rate in rates.items()}
        return {"random": self.scale.random, "ppo": self.scale.ppo} if self.scale else {}

    @property
    def _span(self) -> tuple[float, float] | None:
        """The win rates that score 0 and 1."""
        rates = list(self._landmarks.values())
        return (rates[0], rates[-1]) if rates else None

    def _runs_of(self, method: str) -> list[ComparedRun]:
        return next((each.runs for each in self.methods if each.method == method), [])

    def _report(self) -> Iterator[Part]:
        rows = [
            {
                "game": self.name,
                "method": result.method,
                **as_fields("win_rate", result.estimate),
                "score": result.score,
                "steps": result.steps,
                "seconds": result.seconds,
                "runs": len(result.runs),
                "unfinished": sum(not run.finished for run in result.runs),
                "gap": result.gap,
                "aids": ", ".join(result.aids) or None,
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
        has_gaps = any(result.gap for result in self.methods)
        if has_gaps:
            columns.append(Column.margin("gap %", "gap"))
        if any(result.aids for result in self.methods):
            columns.append(_AIDS)
        setting = title(self.game, self.options, self.vary)
        is_named = self.task and self.task != self.game
        heading = f"{self.task}: {setting}" if is_named else setting
        yield Heading(f"Task {heading}" if self.task else heading)
        against = f" against {self.opponent}" if self.opponent else ""
        beside = f" beside {self.teammate}" if self.teammate else ""
        yield Table(rows, columns, f"Final results{against}{beside}")
        if self._landmarks:
            yield self._scale_in_words()
        if has_gaps and self.vary:
            yield "The gap is the win rate on the values of training, minus that on these."
        elif has_gaps:
            yield "The gap is how far a policy falls short of the best reply, by the solver."

    def _panel(self) -> Panel:
        curves = {each.method: [run.curve for run in each.runs] for each in self.methods}
        return Panel(self.name, curves, self._landmarks)

    def _scale_in_words(self) -> str:
        (_, zero), *between, (top, one) = self._landmarks.items()
        others = "".join(f" {name} wins {rate:.2%}." for name, rate in between)
        return f"Score 0 is random's {zero:.2%}, and 1 is {top}'s {one:.2%}.{others}"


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
    aids: list[str]


@dataclass(frozen=True)
class Improvement(AcrossRuns):
    _main = "probability"

    method: str
    over: str
    probability: float
    """That a run of `method` ends above a run of `over` in the same game. A tie counts half."""
    games: list[str]
    """Those that both have, over which the probability is averaged."""
    same_aids: bool
    """Whether the two had the same aids in each of them."""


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
        labels = self._labels()
        panels = [game._panel() for game in self.games]
        yield Picture(partial(plot_curves, panels, labels), curves)
        if self.scores:
            iqm = Column.number("interquartile mean", "iqm", "z.3f")
            columns = [Column.text("method", "method"), iqm, _INTERVAL]
            if any(score.aids for score in self.scores):
                columns.append(_AIDS)
            best_first = [
                {**field_values(score), "aids": ", ".join(score.aids) or None}
                for score in sorted(self.scores, key=lambda score: -score.iqm)
            ]
            yield Table(best_first, columns, f"Overall score in {', '.join(self.scored_games)}")
            marks = [
                Mark(labels[score.method], score.iqm, score.ci_low, score.ci_high)
                for score in self.scores
            ]
            yield Picture(
                partial(plot_scores, marks),
                "The overall scores, with their intervals",
            )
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
        if not all(each.same_aids for each in self.improvements):
            columns.append(Column("aids", "same_aids", _same_or_not, is_text=True))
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

    def _labels(self) -> dict[str, str]:
        """What the plots call each method: its name, and its aids if those are unequal."""
        if all(each.same_aids for each in self.improvements):
            return {method: method for method in self.methods}
        labels = {}
        for method in self.methods:
            aids = ", ".join(aids_of(method, self.games))
            labels[method] = f"{method} ({aids})" if aids else method
        return labels


def aids_of(method: str, games: list[GameComparison]) -> list[str]:
    """Those of any of the method's runs in these games."""
    return in_order(aid for game in games for run in game._runs_of(method) for aid in run.aids)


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
        "task": game.task,
        "gap": run.gap.value if run.gap else None,
        "aids": ", ".join(run.aids),
    }


def _count_of_runs(row: dict[str, int]) -> str:
    unfinished = f" ({row['unfinished']:,} unfinished)" if row["unfinished"] else ""
    return f"{row['runs']:,}{unfinished}"


def _same_or_not(row: dict[str, bool]) -> str:
    return "same" if row["same_aids"] else "differ"
