"""What a training run returns, or raises when a signal stops it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from zenv.arena.luck.adjusted import Adjusted
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import METHODS, unfinished_notes
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, interval, percent
from zenv.stats.estimate import Estimate, as_fields
from zenv.training.curves import draw_curve
from zenv.training.initialising import Initialisation
from zenv.training.metrics import read_metrics
from zenv.training.presets import load_config
from zenv.training.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class TrainingResult(Result):
    """What `train` returns."""

    folder: Path
    steps: int
    seconds: float
    evaluations: list[Evaluation]
    """The last policy against `evaluation.opponent`, each other bot and each training opponent.
    In a co-operative game: beside the bots, and then with each teammate that it trained with."""
    init: Initialisation | None = None

    @property
    def win_rate(self) -> float:
        """In the first of the final matches."""
        return self.evaluations[0].agents[0].win_rate

    def __fspath__(self) -> str:
        """The result stands for its folder, and so is an agent."""
        return str(self.folder)

    def _report(self) -> Iterator[Part]:
        main_match = self.evaluations[0]
        if self.init:
            yield self.init._in_words()
        yield f"Trained for {self.steps:,} steps in {self.seconds:.0f} s."
        if self.init and self.init.win_rate:
            before = _with_interval(self.init.win_rate)
            after = _with_interval(main_match.agents[0].estimate)
            yield f"On the same deals, it won {before} at the start, and {after} at the end."
        if main_match.cooperative:
            for match in self.evaluations:
                yield from match._report()
        else:
            yield from _report_by_opponent(self.evaluations)
        yield Picture(lambda: learning_curve(RunFolder(self.folder)), "The learning curve")
        yield f"Saved in {self.folder}"


class TrainingInterrupted(KeyboardInterrupt):
    """A signal stopped the run, which has been saved."""

    def __init__(self, folder: Path, steps: int, signal: int) -> None:
        super().__init__(folder, steps, signal)
        self.folder = folder
        self.steps = steps
        self.signal = signal


def _with_interval(rate: Estimate) -> str:
    return f"{percent(rate.value)} ({interval(rate.ci_low, rate.ci_high)})"


def _report_by_opponent(matches: Sequence[Evaluation]) -> Iterator[Part]:
    """A table of the policy's win rate against each opponent, and the notes beneath it."""
    rows = []
    for match in matches:
        policy = match.agents[0]
        rows.append(
            {
                "against": match.agents[1].name,
                **win_rate_cells(policy.estimate, policy.adjusted),
                "games": match.games,
                "truncated": match.truncated,
            }
        )
    columns = [
        Column.text("against", "against"),
        *win_rate_columns(matches),
        Column.number("games", "games"),
        Column.number("truncated", "truncated"),
    ]
    yield Heading(f"{matches[0].setting}, on new games")
    yield Table(rows, columns)
    adjusted = adjusted_rates(matches)
    if adjusted:
        yield f"The luck is taken out by {METHODS[adjusted[0].method]}."
    forfeited = sum(match.forfeited for match in matches)
    agents = [agent for match in matches for agent in match.agents]
    yield from unfinished_notes(0, forfeited, agents)  # truncated games have a column instead


def learning_curve(folder: RunFolder) -> "Figure":
    """Draw a run's learning curve from the metrics in its folder."""
    config = load_config(folder.config)
    heading = f"{config.setup().game.title}, seed {config.seed}"
    return draw_curve(read_metrics(folder.latest_metrics), heading)


def adjusted_rates(matches: Sequence[Evaluation]) -> list[Adjusted]:
    """The policy's luck-adjusted win rate in each of the matches that has one."""
    rates = [match.agents[0].adjusted for match in matches]
    return [rate for rate in rates if rate is not None]


def win_rate_cells(counted: Estimate, adjusted: Adjusted | None) -> Row:
    """The values that `win_rate_columns` show."""
    return {
        **as_fields("win_rate", counted),
        "adjusted": adjusted.estimate if adjusted else None,
    }


def win_rate_columns(matches: Sequence[Evaluation]) -> list[Column]:
    """Columns for the policy's win rate and interval, and its luck-adjusted rate if it has any."""
    columns = [Column.percent("policy wins", "win_rate"), Column.interval()]
    if adjusted_rates(matches):
        columns.append(Column.margin("luck-adjusted %", "adjusted"))
    return columns
