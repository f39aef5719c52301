"""What a benchmark finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from zenv.benchmarking.speed.timing import Rate
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table

if TYPE_CHECKING:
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

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{self.machine}; the median of {self.repeats} × {self.seconds:g} s")
        name = Column.text("subject", "name")
        columns = [
            Column("", "part", "{part} {unit}".format_map, is_text=True),
            Column.number("at once", "num_envs"),
            Column.number("threads", "threads"),
            Column.number("a second", "rate_median", ",.0f"),
            Column.range("slowest to fastest", "rate_low", "rate_high", ",.0f"),
            Column.number("warm-up, s", "rate_warm_up_seconds", ".1f"),
        ]
        rows = ({"name": s.name, **vars(each)} for s in self.subjects for each in s.measurements)
        yield Table(rows, [name, *columns])
        columns = [
            Column.number("bytes a game", "bytes_a_game"),
            Column.number("first step with a warm cache, s", "warm_start_seconds", ".1f"),
            Column.number("with a cold one, s", "cold_start_seconds", ".1f"),
        ]
        yield Table(({**vars(s), "measurements": ()} for s in self.subjects), [name, *columns])
        yield Picture(self._figure, "Steps a second, by batch size")

    def _figure(self) -> "Figure":
        figure, (axes,) = plots.figure(size=(7.5, 4.2))
        for number, subject in enumerate(self.subjects):
            colour = plots.COLOURS[number % len(plots.COLOURS)]
            steps = [each for each in subject.measurements if each.part in ("single", "vector")]
            for threads in sorted({each.threads or 1 for each in steps}):
                line = [each for each in steps if (each.threads or 1) == threads]
                sizes = [each.num_envs or 1 for each in line]
                label = plots.literal(subject.name) + (f", {threads} threads" * (threads > 1))
                medians = [each.rate.median for each in line]
                axes.plot(
                    sizes, medians, "o-" if threads == 1 else "s--", color=colour, label=label
                )
                spread = [each.rate.low for each in line], [each.rate.high for each in line]
                axes.fill_between(sizes, *spread, color=colour, alpha=0.15, lw=0)
        axes.set(xscale="log", yscale="log", xlabel="games at once", ylabel="steps a second")
        axes.set_title(self.machine, fontsize=10)
        if axes.lines:
            axes.legend(frameon=False, fontsize=8)
        return figure
