"""What a review finds."""

from dataclasses import dataclass
from typing import Any

from zenv.engine.batch import Batch
from zenv.errors import ZenvError
from zenv.support import files, plots
from zenv.support.results import Result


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
    """By panel, y and x; None where the agent never gets."""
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

    def save_chart(self, path: files.StrPath) -> None:
        """Draw how often the agent takes one action, above how often best play does.

        Args:
            path: A PNG, SVG or PDF file to write.
        """
        if (chart := self.chart) is None:
            raise ZenvError("only an exact review has a chart, and only in a game that draws one")
        made, axes = plots.figure(2, len(chart.panels), (3.6 * len(chart.panels), 5.4))
        for row, (name, grids) in enumerate(
            [(self.agent, chart.agent), (self.coach, chart.optimal)]
        ):
            for each, panel, grid in zip(
                axes.reshape(2, -1)[row], chart.panels, grids, strict=True
            ):
                cells = [[float("nan") if cell is None else cell for cell in line] for line in grid]
                mesh = each.pcolormesh(chart.x, chart.y, cells, cmap="RdYlBu", vmin=0, vmax=1)
                each.set_title(plots.literal(f"{name}: {panel}"), fontsize=10)
                each.set(xlabel=chart.x_label, ylabel=chart.y_label)
                each.label_outer()
        bar = made.colorbar(mesh, ax=axes, label=f"how often the move is {chart.action}")
        plots.as_percent(bar.ax.yaxis)
        plots.save(made, path)


def in_words(batch: Batch, row: int) -> str:
    """A position, with the actor as the agent."""
    other = "Teammate" if batch.setup.game.cooperative else "Opponent"
    players, actor = batch.setup.players, batch.states["actor"][row]
    names = [other if players == 2 else f"{other} {seat}" for seat in range(players)]
    names[actor] = "Agent"
    return batch.text(row, names)
