"""What a review of an agent finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.analysis.measure import EXPECTED_SCORE, WHAT_SCORES_ARE, WIN_CHANCE
from zenv.analysis.review.mistakes import Mistake, mistake_columns
from zenv.analysis.review.verdicts import verdict_in_words, verdict_on
from zenv.errors import ZenvError
from zenv.measuring.summaries import unfinished_notes
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, field_values, interval, percent, title
from zenv.stats.estimate import Measured
from zenv.support.paths import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class ChartData(Result):
    """How often the agent and best play take one action, in the positions that the agent meets."""

    action: str
    panels: list[str]
    x_label: str
    x: list[int]
    y_label: str
    y: list[int]
    agent: list[list[list[float | None]]]
    """`[panels, y, x]`, with None for a cell that the agent never reaches."""
    optimal: list[list[list[float | None]]]


@dataclass(frozen=True)
class Review(Measured):
    """What `review` returns."""

    _main = "total_cost"

    game: str
    options: dict[str, Any]
    agent: str
    exact: bool
    coach: str
    """Who plays the agent's seat after the move that is being judged."""
    against: list[str]
    total_cost: float
    """The win chance that all of a game's moves give up, next to the coach's."""
    mistakes: list[Mistake]
    games: int | None = None
    seed: int | None = None
    chart: ChartData | None = None
    truncated: int = 0
    forfeited: int = 0
    """How many of the watched games ended in each of these ways."""
    measure: str = WIN_CHANCE
    """What losses are in: `win chance`, or `expected score` where games can be drawn or shared."""

    def save_chart(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Save the chart that `plot` draws, as a PNG, SVG or PDF file."""
        if self.chart is None:
            raise ZenvError("only an exact review has a chart, and only in a game that draws one")
        self.plot(path, overwrite=overwrite)

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.agent}")
        yield self._summary()
        if self.measure == EXPECTED_SCORE:
            yield WHAT_SCORES_ARE
        yield from unfinished_notes(self.truncated, self.forfeited)
        yield from self._report_mistakes()
        chart = self.chart
        if chart:
            yield Picture(
                draw=lambda: self._figure(chart),
                description=f"How often the move is {chart.action}",
                as_text="\n".join(_text_chart(chart)),
            )

    def _summary(self) -> str:
        """A paragraph on how the review was made, and what all the mistakes cost."""
        company = f" with {', '.join(self.against)} at the table" if self.against else ""
        if self.exact:
            return f"Exact, for games{company}. Its mistakes cost {self.total_cost:.4%} a game."
        return (
            f"Estimated from {self.games:,} games{company}, seed {self.seed}.\n"
            f"{verdict_in_words(verdict_on(self.estimate), self.agent, self.coach)}\n"
            f"Next to {self.coach}'s, its moves cost {percent(self.total_cost)} of {self.measure} "
            f"a game (95% interval {interval(self.ci_low, self.ci_high)})."
        )

    def _report_mistakes(self) -> Iterator[Part]:
        """A table of the mistakes whose loss is surely above zero, and then each one's position."""
        confirmed = [mistake for mistake in self.mistakes if mistake.ci_low > 0]
        rows = [
            {"number": number, **field_values(mistake)}
            for number, mistake in enumerate(confirmed, 1)
        ]
        columns = [
            Column.text("", "number"),
            *mistake_columns(self.exact, self.measure),
            Column.number("times a game", "frequency", ".3g"),
            Column.number("cost a game", "cost", ".4%"),
        ]
        yield Table(rows, columns)
        for number, mistake in enumerate(confirmed, 1):
            yield Heading(f"{number}. It plays {mistake.move}; {mistake.better_move} is better.")
            yield Preformatted(mistake.position, indent=3)
        if not confirmed:
            yield "No mistake was found."
        cleared = len(self.mistakes) - len(confirmed)
        if cleared:
            yield f"Suspected moves that fresh rollouts did not confirm: {cleared} (see --json)."

    def _figure(self, chart: ChartData) -> "Figure":
        """A heat map for each panel: the agent's in the upper row, and best play's in the lower."""
        panel_count = len(chart.panels)
        figure, all_axes = plots.figure(rows=2, columns=panel_count, size=(3.6 * panel_count, 5.4))
        names = (self.agent, self.coach)
        grids_by_player = (chart.agent, chart.optimal)
        for row, name, grids in zip(all_axes.reshape(2, -1), names, grids_by_player, strict=True):
            for axes, panel, grid in zip(row, chart.panels, grids, strict=True):
                cells = np.array(grid, float)  # None becomes NaN, which is left blank
                mesh = axes.pcolormesh(chart.x, chart.y, cells, cmap="RdYlBu", vmin=0, vmax=1)
                axes.set_title(plots.literal(f"{name}: {panel}"), fontsize=10)
                axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
                axes.label_outer()
        bar = figure.colorbar(mesh, ax=all_axes, label=f"how often the move is {chart.action}")
        plots.as_percent(bar.ax.yaxis)
        return figure


def _text_chart(chart: ChartData) -> Iterator[str]:
    """Yield the chart's lines for a terminal, with the agent's grid beside that of best play."""
    width = len(chart.x)
    first_x = str(chart.x[0])
    x_scale = first_x + str(chart.x[-1]).rjust(width - len(first_x))
    yield f"Where the move is {chart.action}: # mostly, + sometimes, . seldom"
    yield f"Up: {chart.y_label}. Across: {chart.x_label}."
    for panel, agents_grid, best_grid in zip(chart.panels, chart.agent, chart.optimal, strict=True):
        heading = f"agent, {panel}".ljust(width)
        yield f"\n    {heading}    optimal"
        for row in reversed(range(len(chart.y))):
            agents_marks = _marks(agents_grid[row])
            if agents_marks.strip():
                yield f"{chart.y[row]:>3} {agents_marks}    {_marks(best_grid[row])}".rstrip()
        yield f"    {x_scale}    {x_scale}"


def _marks(shares: list[float | None]) -> str:
    """A character for each share: `.`, `+` or `#` by which third it is in, and a space for None."""
    return "".join(" " if share is None else ".+#"[int(share * 2.999)] for share in shares)
