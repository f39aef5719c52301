"""What a benchmark finds."""

from dataclasses import dataclass

from zenv.bench.timing import Rate
from zenv.support import plots
from zenv.support.files import StrPath
from zenv.support.results import Result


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

    def plot(self, path: StrPath) -> None:
        """Draw steps a second by batch size, with the single environment at size 1.

        Args:
            path: A PNG, SVG or PDF file to write.
        """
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
        plots.save(figure, path)
