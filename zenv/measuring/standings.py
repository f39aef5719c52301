"""What a tournament finds, and its report."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.arena.luck.adjusted import Adjusted
from zenv.arena.scored import Scored
from zenv.measuring.summaries import (
    AGENT,
    adjusted_table,
    conduct_table,
    has_shares,
    rate_columns,
    result_row,
    unfinished_notes,
)
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, title
from zenv.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Grid = list[list[Estimate | None]]
"""`grid[row][column]`, by the agents' indices."""

_PLACE = Column.text("", "place")
_CONDUCT = ("seconds_per_move", "faults", "withdrawn", "first_fault")


@dataclass(frozen=True, kw_only=True)
class Standing(Scored):
    name: str
    """No other agent of the tournament has it."""
    rating: float
    rating_low: float
    rating_high: float
    games: int
    """Those that count for it: one for each seat that it took; in co-op, one for each deal."""
    win_rate: float
    forfeits: int
    first_fault: str | None
    adjusted: Adjusted | None = None
    """The win rate with the luck taken out, if that was asked for."""
    seconds_per_move: float | None = field(default=None, compare=False)
    """For a bot in another process, the mean time that it was charged."""
    faults: int = 0
    """How often such a bot failed."""
    withdrawn: bool = False
    """Whether it did not load or failed too often, and so played no more."""
    draws: int = 0
    shared_wins: int = 0


@dataclass(frozen=True)
class Tournament(Result):
    """What `tournament` returns."""

    game: str
    options: dict[str, Any]
    games: int
    """At each table."""
    table_count: int
    """How many tables played."""
    seed: int
    cooperative: bool
    complete: bool
    truncated: int
    agents: list[Standing]
    """In the order given."""
    cross_table: list[list[Estimate | None]]
    """The row's agent against the column's: its share of what the two scored, or in a co-operative
    game its score minus the other's, on the same deals."""
    adjusted_cross_table: list[list[Estimate | None]] | None = None
    """The row's luck-adjusted score at tables with the column, or in a co-operative game its lead
    over the column; if that was asked for."""
    cross_play: list[list[Estimate | None]] | None = None
    """The score of a team with the row's agent in one seat, and the column's in all others."""
    adjusted_cross_play: list[list[Estimate | None]] | None = None
    skipped: dict[str, str] = field(default_factory=dict)
    """The files and folders in `bots` that did not enter, each with the reason."""

    def ranking(self) -> list[int]:
        """The indices of `agents`, from the highest rating down, with the withdrawn last."""
        keys = [(agent.withdrawn, -agent.rating) for agent in self.agents]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def _report(self) -> Iterator[Part]:
        yield Heading(self._heading())
        yield self._leaderboard()
        yield Picture(self._ratings_plot, "The ratings, with their intervals")
        yield self._grid_table(self.cross_table, self._compared(), self._cross_caption())
        yield Picture(self._cross_plot, "The cross table, in colour")
        if self.adjusted_cross_table:
            yield from self._adjusted_tables(self.adjusted_cross_table)
        for grid, kind in (self.cross_play, ""), (self.adjusted_cross_play, "luck-adjusted "):
            if grid:
                caption = (
                    f"Cross-play: the row's {kind}{self._measure}, with the column as its teammate"
                )
                yield self._grid_table(grid, self._compared(), caption, of_teams=True)
        yield conduct_table(self.agents[agent] for agent in self.ranking())
        for note in self._notes():
            yield Preformatted(note) if "\n" in note else note

    def _csv_table(self) -> Table:
        """A row for each agent, best first, with its line of the cross table."""
        order = self.ranking()
        has_conduct = bool(conduct_table(self.agents))
        rows = []
        for agent in order:
            row = result_row(self.agents[agent], has_shares(self.agents))
            conduct = {key: row.pop(key) for key in _CONDUCT}
            row.pop("adjusted", None)  # which is there only if it is None
            row.pop("adjusted_method", None)
            for relation, grid in ("against", self.cross_table), ("with", self.cross_play):
                if grid:
                    cells = {self.agents[other].name: grid[agent][other] for other in order}
                    row |= {f"{relation} {name}": c and c.value for name, c in cells.items()}
            if self.truncated:
                row["truncated in all"] = self.truncated
            rows.append(row | conduct if has_conduct else row)
        return Table(rows, [])

    @property
    def _measure(self) -> str:
        is_cut_off_shared = self.truncated and not self.cooperative
        return "score" if has_shares(self.agents) or is_cut_off_shared else "win rate"

    def _heading(self) -> str:
        if self.cooperative:
            where = "for each agent"
        elif self.table_count == 1:
            where = "at 1 table"
        else:
            where = f"at each of {self.table_count:,} tables"
        return f"{title(self.game, self.options)}: {self.games:,} games {where}, seed {self.seed}"

    def _leaderboard(self) -> Table:
        def rating(row: Row) -> str:
            return f"{row['rating']:.0f}" if row["games"] and not row["withdrawn"] else "-"

        def interval(row: Row) -> str:
            if row["withdrawn"]:
                return "withdrawn"
            if not row["games"]:
                return "no games"
            return f"{row['rating_low']:.0f} to {row['rating_high']:.0f}"

        rows = (
            {"place": place, **result_row(self.agents[agent], has_shares(self.agents))}
            for place, agent in enumerate(self.ranking(), 1)
        )
        ratings = Column("rating", "rating", rating), Column("95% interval", "rating_low", interval)
        return Table(rows, [_PLACE, AGENT, *ratings, *rate_columns(self.agents)])

    def _cross_caption(self) -> str:
        if self.cooperative:
            return f"The row's {self._measure} minus the column's, on the same deals"
        if self._measure == "score":
            return "The row's share of what it and the column scored"
        return "The row's share of the games that it or the column won"

    def _adjusted_tables(self, grid: Grid) -> Iterator[Table]:
        scores = {n: agent.adjusted.score for n, agent in enumerate(self.agents) if agent.adjusted}
        order = sorted(scores, key=lambda agent: -scores[agent])
        yield adjusted_table([self.agents[agent] for agent in order])
        what = "lead over" if self.cooperative else f"{self._measure} against"
        yield self._grid_table(grid, order, f"The row's luck-adjusted {what} the column", digits=2)

    def _grid_table(
        self, grid: Grid, order: list[int], caption: str, digits: int = 1, of_teams: bool = False
    ) -> Table:
        """The cells of each pair of the agents in `order`, in percent with their 95% margins."""
        places = dict(enumerate(order, 1))
        key, heading = ("with", "with") if of_teams else ("against", "v.")
        sign = "+" if self.cooperative and not of_teams else ""
        rows = []
        for place, agent in places.items():
            cells = {f"{key}_{column}": grid[agent][other] for column, other in places.items()}
            rows.append({"place": place, "name": self.agents[agent].name, **cells})
        columns = [Column.margin(f"{heading} {n}", f"{key}_{n}", digits, sign=sign) for n in places]
        return Table(rows, [_PLACE, Column.text("%", "name"), *columns], caption)

    def _compared(self) -> list[int]:
        """The ranking without those that were withdrawn, if that leaves a pair."""
        stayed = [agent for agent in self.ranking() if not self.agents[agent].withdrawn]
        return stayed if len(stayed) > 1 else self.ranking()

    def _notes(self) -> Iterator[str]:
        if not self.complete:
            yield "Stopped early: these are the deals that all had finished."
        yield from unfinished_notes(self.truncated)
        for agent in self.agents:
            if agent.withdrawn:
                yield f"{agent.name} was withdrawn, after this fault:\n{agent.first_fault}"
            elif agent.forfeits:
                count = f"{agent.forfeits:,} of {agent.games:,} games"
                if self.cross_play:
                    count = f"{agent.forfeits:,} games, those of cross-play included"
                yield f"{agent.name} forfeited {count}. In the first, {agent.first_fault}"
        has_several_rivals = self.options["players"] > 2 and not self.cooperative
        has_void_games = has_several_rivals and any(agent.forfeits for agent in self.agents)
        if any(agent.withdrawn for agent in self.agents) or has_void_games:
            yield "The others' figures count only the games that were really played."
        if has_void_games:
            yield "Long games are the likelier to be forfeited, so those may not be typical."
        elif not self.cooperative and any(agent.forfeits for agent in self.agents):
            yield "In the ratings, a forfeit lowers the offender, and is no win for its rival."
        for name, reason in self.skipped.items():
            yield f"{name} did not enter: {reason}."
        if conduct_table(self.agents):  # a contest, whose seed was secret unless it was given
            yield f"To play the same deals again, add --seed {self.seed}"

    def _labels(self) -> list[str]:
        return [plots.label(self.agents[agent].name) for agent in self._compared()]

    def _ratings_plot(self) -> "Figure":
        ranked = [self.agents[agent] for agent in self._compared()]
        figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * len(ranked)))
        ratings = [agent.rating for agent in ranked]
        below = [agent.rating - agent.rating_low for agent in ranked]
        above = [agent.rating_high - agent.rating for agent in ranked]
        axes.errorbar(ratings, range(len(ranked)), xerr=[below, above], fmt="o", capsize=4)
        axes.set_yticks(range(len(ranked)), self._labels())
        axes.set_xlabel("Bradley-Terry rating on the Elo scale, with 95% interval")
        axes.set_ylim(len(ranked) - 0.5, -0.5)
        return figure

    def _cross_plot(self) -> "Figure":
        order = self._compared()
        cells = [[self.cross_table[row][column] for column in order] for row in order]
        values = np.array([[cell.value if cell else np.nan for cell in row] for row in cells])
        even = 0 if self.cooperative else 0.5
        reach = max(0.01, np.nan_to_num(abs(values - even)).max())
        figure, (axes,) = plots.figure(size=(7, 1.2 + 0.4 * len(order)))
        image = axes.imshow(
            values, aspect="auto", cmap="RdBu", vmin=even - reach, vmax=even + reach
        )
        plots.as_percent(figure.colorbar(image).ax.yaxis)
        axes.set_yticks(range(len(order)), self._labels())
        axes.set_xticks(range(len(order)), self._labels(), rotation=30, ha="right")
        axes.grid(False)
        return figure
