"""What a benchmark finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from zenv.benchmarking.profile.report import Profile, profile_parts
from zenv.benchmarking.speed.timing import Rate
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, field_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Measurement(Result):
    part: str
    unit: str
    rate: Rate
    num_envs: int | None = None
    threads: int | None = None


@dataclass(frozen=True)
class Subject(Result):
    """One game, or another library's environment."""

    name: str
    measurements: list[Measurement]
    bytes_a_game: int | None
    cold_start_seconds: float | None
    warm_start_seconds: float | None


@dataclass(frozen=True)
class Benchmark(Result):
    """What `benchmark` returns."""

    machine: str
    seconds: float
    repeats: int
    subjects: list[Subject]
    """What was timed."""
    profiles: list[Profile] = field(default_factory=list)
    """With the part `profile`, one for each game, task and environment."""

    def _report(self) -> Iterator[Part]:
        if self.subjects:
            yield from self._speed_report()
        if self.profiles:
            yield from profile_parts(self.profiles)

    def _speed_report(self) -> Iterator[Part]:
        yield Heading(f"{self.machine}; the median of {self.repeats} × {self.seconds:g} s")
        yield self._table_of_rates()
        yield self._table_of_subjects()
        yield Picture(self._figure, "Steps a second, by batch size")

    def _table_of_rates(self) -> Table:
        """A row for each measurement of each subject."""
        rows = [
            {"name": subject.name, **field_values(measurement)}
            for subject in self.subjects
            for measurement in subject.measurements
        ]
        columns = [
            Column.text("subject", "name"),
            Column("", "part", lambda row: f"{row['part']} {row['unit']}", is_text=True),
            Column.number("at once", "num_envs"),
            Column.number("threads", "threads"),
            Column.number("a second", "rate_median", ",.0f"),
            Column.range("slowest to fastest", "rate_low", "rate_high", ",.0f"),
            Column.number("warm-up, s", "rate_warm_up_seconds", ".1f"),
        ]
        return Table(rows, columns)

    def _table_of_subjects(self) -> Table:
        """Each subject's size and start-up times, without its measurements."""
        rows = [replace(subject, measurements=[]) for subject in self.subjects]
        columns = [
            Column.text("subject", "name"),
            Column.number("bytes a game", "bytes_a_game"),
            Column.number("first step with a warm cache, s", "warm_start_seconds", ".1f"),
            Column.number("with a cold one, s", "cold_start_seconds", ".1f"),
        ]
        return Table(rows, columns)

    def _figure(self) -> "Figure":
        figure, (axes,) = plots.figure(size=(7.5, 4.2))
        for number, subject in enumerate(self.subjects):
            _plot_subject(axes, subject, colour=plots.COLOURS[number % len(plots.COLOURS)])
        axes.set(xscale="log", yscale="log", xlabel="games at once", ylabel="steps a second")
        axes.set_title(self.machine, fontsize=10)
        if axes.lines:
            axes.legend(
                axes.lines, [line.get_label() for line in axes.lines], frameon=False, fontsize=8
            )
        return figure


def _plot_subject(axes: "Axes", subject: Subject, colour: str) -> None:
    """Plot steps a second against batch size: a line and a band for each number of threads."""
    by_threads: dict[int, list[Measurement]] = {}
    for measurement in subject.measurements:
        if measurement.part in ("single", "vector"):
            by_threads.setdefault(measurement.threads or 1, []).append(measurement)
    for threads, measurements in sorted(by_threads.items()):
        sizes = [measurement.num_envs or 1 for measurement in measurements]
        rates = [measurement.rate for measurement in measurements]
        label = plots.literal(subject.name)
        if threads > 1:
            label += f", {threads} threads"
        style = "o-" if threads == 1 else "s--"
        axes.plot(sizes, [rate.median for rate in rates], style, color=colour, label=label)
        slowest = [rate.low for rate in rates]
        fastest = [rate.high for rate in rates]
        axes.fill_between(sizes, slowest, fastest, color=colour, alpha=0.15, lw=0)
