"""What a review finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.errors import ZenvError
from zenv.measuring.summaries import unfinished_notes
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, interval, percent, title
from zenv.support.paths import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Mistake(Result):
    position: str
    move: str
    better_move: str
    loss: float
    """The win chance that the move gives up."""
    ci_low: float
    ci_high: float
    """The 95% interval of the loss; both equal it in an exact review."""
    frequency: float
    """How often in a game the position arises and the agent makes this move."""
    cost: float
    """The loss times the frequency."""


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
class Review(Result):
    """What `review` returns."""

    game: str
    options: dict[str, Any]
    agent: str
    exact: bool
    coach: str
    """Who plays the agent's seat after the move that is being judged."""
    against: list[str]
    total_cost: float
    """The win chance that all of a game's moves give up, next to the coach's."""
    ci_low: float
    ci_high: float
    mistakes: list[Mistake]
    games: int | None = None
    seed: int | None = None
    chart: ChartData | None = None
    truncated: int = 0
    forfeited: int = 0
    """How many of the watched games ended in each of these ways."""

    def save_chart(self, path: StrPath) -> None:
        """Save the chart that `plot` draws, as a PNG, SVG or PDF file."""
        if self.chart is None:
            raise ZenvError("only an exact review has a chart, and only in a game that draws one")
        self.plot(path)

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.agent}")
        company = f" with {', '.join(self.against)} at the table" if self.against else ""
        if self.exact:
            yield f"Exact, for games{company}. Its mistakes cost {self.total_cost:.4%} a game."
        else:
            yield (
                f"Estimated from {self.games:,} games{company}, seed {self.seed}.\n"
                f"Next to {self.coach}'s, its moves cost {percent(self.total_cost)} of win chance "
                f"a game (95% interval {interval(self.ci_low, self.ci_high)})."
            )
        yield from unfinished_notes(self.truncated, self.forfeited)
        confirmed = dict(enumerate((each for each in self.mistakes if each.ci_low > 0), 1))
        columns = [
            Column.text("", "number"),
            *mistake_columns(self.exact),
            Column.number("times a game", "frequency", ".3g"),
            Column.number("cost a game", "cost", ".4%"),
        ]
        yield Table(({"number": n, **vars(each)} for n, each in confirmed.items()), columns)
        for number, mistake in confirmed.items():
            yield Heading(f"{number}. It plays {mistake.move}; {mistake.better_move} is better.")
            yield Preformatted(mistake.position, indent=3)
        if not confirmed:
            yield "No mistake was found."
        if cleared := len(self.mistakes) - len(confirmed):
            yield f"Suspected moves that fresh rollouts did not confirm: {cleared} (see --json)."
        if chart := self.chart:
            description = f"How often the move is {chart.action}"
            yield Picture(lambda: self._figure(chart), description, "\n".join(_text_chart(chart)))

    def _figure(self, chart: ChartData) -> "Figure":
        figure, axes = plots.figure(2, len(chart.panels), (3.6 * len(chart.panels), 5.4))
        players = (self.agent, chart.agent), (self.coach, chart.optimal)
        for row, (name, grids) in zip(axes.reshape(2, -1), players, strict=True):
            for each, panel, grid in zip(row, chart.panels, grids, strict=True):
                cells = np.array(grid, float)  # None becomes NaN, which is left blank
                mesh = each.pcolormesh(chart.x, chart.y, cells, cmap="RdYlBu", vmin=0, vmax=1)
                each.set_title(plots.literal(f"{name}: {panel}"), fontsize=10)
                each.set(xlabel=chart.x_label, ylabel=chart.y_label)
                each.label_outer()
        bar = figure.colorbar(mesh, ax=axes, label=f"how often the move is {chart.action}")
        plots.as_percent(bar.ax.yaxis)
        return figure


def mistake_columns(exact: bool) -> list[Column]:
    moves = Column.text("played", "move"), Column.text("better", "better_move")
    return [*moves, Column.percent("win chance lost", "loss"), *[Column.interval()] * (not exact)]


def _text_chart(chart: ChartData) -> Iterator[str]:
    """The chart's lines for a terminal, with the agent's grid beside that of best play."""

    def cells(shares: list[float | None]) -> str:
        return "".join(" " if share is None else ".+#"[int(share * 2.999)] for share in shares)

    width, left = len(chart.x), str(chart.x[0])
    scale = f"{left}{chart.x[-1]:>{width - len(left)}}"
    yield f"Where the move is {chart.action}: # mostly, + sometimes, . seldom"
    yield f"Up: {chart.y_label}. Across: {chart.x_label}."
    for panel, own, best in zip(chart.panels, chart.agent, chart.optimal, strict=True):
        yield f"\n    {f'agent, {panel}':<{width}}    optimal"
        for y, first, second in reversed(list(zip(chart.y, own, best, strict=True))):
            if cells(first).strip():
                yield f"{y:>3} {cells(first)}    {cells(second)}".rstrip()
        yield f"    {scale}    {scale}"


def in_words(batch: Batch, row: int) -> str:
    """A position as text, in which the player to move is called the agent."""
    other = "Teammate" if batch.setup.game.cooperative else "Opponent"
    players, actor = batch.setup.players, batch.states["actor"][row]
    names = [other if players == 2 else f"{other} {seat}" for seat in range(players)]
    names[actor] = "Agent"
    return batch.text(row, names)
