"""What a training run returns, or raises when a signal stops it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from zenv.arena.luck.adjusted import Adjusted
from zenv.arena.scored import Rates
from zenv.measuring.match_results import AgentResult, Evaluation
from zenv.measuring.summaries import METHODS, SCORE, has_shares, unfinished_notes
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
    In a co-operative game: beside the bots, and then with each teammate that it trained with.
    With `evaluation.vary`, the second match is on the values that it trained on."""
    init: Initialisation | None = None

    @property
    def win_rate(self) -> float:
        """In the first of the final matches."""
        return self.evaluations[0].agents[0].win_rate

    @property
    def score(self) -> float:
        """In the same match. It differs where games are drawn, shared or cut off."""
        return self.evaluations[0].agents[0].score

    def __fspath__(self) -> str:
        """The result stands for its folder, and so is an agent."""
        return str(self.folder)

    def _report(self) -> Iterator[Part]:
        main_match = self.evaluations[0]
        if self.init:
            yield self.init._in_words()
        yield f"Trained for {self.steps:,} steps in {self.seconds:.0f} s."
        if self.init and self.init.win_rate:
            policy = main_match.agents[0]
            by_score = self.init.score or has_shares([policy])
            verb = "scored" if by_score else "won"
            before = _with_interval(self.init.score or self.init.win_rate)
            after = _with_interval(policy.rates.score if by_score else policy.estimate)
            yield f"On the same deals, it {verb} {before} at the start, and {after} at the end."
        if main_match.cooperative:
            for match in self.evaluations:
                yield from match._report()
        else:
            for _, matches in itertools.groupby(self.evaluations, lambda match: match.setting):
                yield from _report_by_opponent(list(matches))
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
    """A table of the policy's results against each opponent, and the notes beneath it."""
    rows = []
    for match in matches:
        policy = match.agents[0]
        rows.append(
            {
                "against": match.agents[1].name,
                **rate_cells(policy.rates, policy.adjusted, [policy], matches),
                "games": match.games,
                "truncated": match.truncated,
            }
        )
    columns = [
        Column.text("against", "against"),
        *rate_columns(matches),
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
    setup = config.setup()
    heading = f"{setup.game.title}, seed {config.seed}"
    return draw_curve(read_metrics(folder.latest_metrics), heading, setup.is_team)


def adjusted_rates(matches: Sequence[Evaluation]) -> list[Adjusted]:
    """The policy's luck-adjusted win rate in each of the matches that has one."""
    rates = [match.agents[0].adjusted for match in matches]
    return [rate for rate in rates if rate is not None]


def shows_score(matches: Sequence[Evaluation]) -> bool:
    """Whether the policy drew or shared any game of these matches."""
    return has_shares(match.agents[0] for match in matches)


def rate_cells(
    counted: Rates,
    adjusted: Adjusted | None,
    results: Sequence[AgentResult],
    matches: Sequence[Evaluation],
) -> Row:
    """The values that `rate_columns(matches)` show, in a row that sums up these `results`."""
    if not shows_score(matches):
        adjusted_rate = adjusted.estimate if adjusted else None
        return {**as_fields("win_rate", counted.win_rate), "adjusted": adjusted_rate}
    games = sum(result.games for result in results)
    return {
        **counted.as_fields(),
        "draws": sum(result.draws for result in results) / max(games, 1),
        "adjusted": adjusted.rates.score if adjusted else None,
    }


def rate_columns(matches: Sequence[Evaluation]) -> list[Column]:
    """For the policy's wins; its draws and score, if they matter; and any luck-adjusted figure."""
    columns = [Column.percent("policy wins", "win_rate"), Column.interval()]
    if shows_score(matches):
        columns += [Column.percent("draws", "draws"), *SCORE]
    if adjusted_rates(matches):
        heading = "luck-adjusted score %" if shows_score(matches) else "luck-adjusted %"
        columns.append(Column.margin(heading, "adjusted"))
    return columns
