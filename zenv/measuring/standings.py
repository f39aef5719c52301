"""What a tournament finds, and its report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zenv.arena.luck.adjusted import Adjusted
from zenv.measuring.summaries import AGENT, WINS, adjusted_table, conduct_table, unfinished_notes
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, title, to_row
from zenv.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLACE = Column.text("", "place")
_CONDUCT = ("seconds_per_move", "faults", "withdrawn", "first_fault")


@dataclass(frozen=True)
class Standing(Result):
    name: str
    rating: float
    rating_low: float
    rating_high: float
    games: int
    """One for each seat that it took; in co-op, one for each deal."""
    win_rate: float
    ci_low: float
    ci_high: float
    forfeits: int
    first_fault: str | None
    adjusted: Adjusted | None = None
    """The win rate with the luck taken out, if that was asked for."""
    seconds_per_move: float | None = field(default=None, compare=False)
    """For a bot in another process, the mean time that it was charged."""
    faults: int = 0
    """How often such a bot failed."""
    withdrawn: bool = False
    """Whether it did not load or failed too often, and so forfeited the rest of its games."""


@dataclass(frozen=True)
class Tournament(Result):
    """What `tournament` returns."""

    game: str
    options: dict[str, Any]
    games: int
    """At each table."""
    tables: int = field()  # type: ignore[assignment]
    """How many tables played."""
    seed: int
    cooperative: bool
    complete: bool
    truncated: int
    agents: list[Standing]
    """In the order given."""
    cross_table: list[list[Estimate | None]]
    """The row's agent against the column's: its share of the games that one of the two won, or in
    a co-operative game its win rate minus the other's, on the same deals."""
    adjusted_cross_table: list[list[Estimate | None]] | None = None
    """The row's luck-adjusted win rate at tables with the column, or in a co-operative game its
    lead over the column; if that was asked for."""
    cross_play: list[list[Estimate | None]] | None = None
    """The win rate of a team with the row's agent in one seat, and the column's in all others."""
    adjusted_cross_play: list[list[Estimate | None]] | None = None
    skipped: dict[str, str] = field(default_factory=dict)
    """The files and folders in `bots` that did not enter, each with the reason."""

    def ranking(self) -> list[int]:
        """The indices of `agents`, from the highest rating down, with the withdrawn last."""
        keys = [(agent.withdrawn, -agent.rating) for agent in self.agents]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def _report(self) -> Iterator[Part]:
        yield Heading(heading(self))
        yield leaderboard(self)
        yield Picture(lambda: _ratings_plot(self), "The ratings, with their intervals")
        yield cross_table(self)
        yield Picture(lambda: _cross_plot(self), "The cross table, in colour")
        if cells := self.adjusted_cross_table:
            rates = {i: a.adjusted.win_rate for i, a in enumerate(self.agents) if a.adjusted}
            order = sorted(rates, key=lambda agent: -rates[agent])
            yield adjusted_table(self.agents[agent] for agent in order)
            what = "lead over" if self.cooperative else "win rate against"
            yield _matrix(self, cells, order, f"The row's luck-adjusted {what} the column", 2)
        for teams, kind in ((self.cross_play, ""), (self.adjusted_cross_play, "luck-adjusted ")):
            if teams:
                caption = f"Cross-play: the row's {kind}win rate, with the column as its teammate"
                yield _matrix(self, teams, _compared(self), caption, 1, relation="with")
        yield conduct_table(self.agents[agent] for agent in self.ranking())
        yield from (Preformatted(note) if "\n" in note else note for note in notes(self))

    def _csv_table(self) -> Table:
        """A row for each agent, best first, with its line of the cross table."""
        order, rows = self.ranking(), []
        for agent in order:
            row = to_row(self.agents[agent])
            conduct = {key: row.pop(key) for key in _CONDUCT}
            row.pop("adjusted", None)  # which is there only if it is None
            row.pop("adjusted_method", None)
            for rival in order:
                key, cell = f"against {self.agents[rival].name}", self.cross_table[agent][rival]
                while key in row:  # two agents of one name; the CSV's heading drops the space
                    key += " "
                row[key] = cell and cell.value
            for mate in order if self.cross_play else ():
                team = (self.cross_play or [])[agent][mate]
                row[f"with {self.agents[mate].name}"] = team and team.value
            row |= {"truncated in all": self.truncated} if self.truncated else {}
            rows.append(row | conduct if conduct_table(self.agents) else row)
        return Table(rows, [])


class _TableCount(int):
    """`Tournament.tables`, which is both a released number and the method of every result."""

    _result: Result

    @classmethod
    def of(cls, result: Result) -> Self:
        count = cls(vars(result)["tables"])
        count._result = result
        return count

    def __call__(self) -> list[Table]:
        return Result.tables(self._result)

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


Tournament.tables = property(  # type: ignore[assignment]
    _TableCount.of,
    lambda result, count: vars(result).update(tables=int(count)),
    doc="How many tables played. Calling it, as `tables()`, gives those of the report.",
)


def heading(result: Tournament) -> str:
    where = "at 1 table" if result.tables == 1 else f"at each of {result.tables:,} tables"
    games = f"{result.games:,} games {'for each agent' if result.cooperative else where}"
    return f"{title(result.game, result.options)}: {games}, seed {result.seed}"


def leaderboard(result: Tournament) -> Table:
    ranked = enumerate((result.agents[agent] for agent in result.ranking()), 1)
    rating = Column.number("rating", "rating", ".0f")
    interval = Column.range("95% interval", "rating_low", "rating_high", ".0f")

    def if_it_played(column: Column) -> Column:
        def cell(row: Row) -> str:
            absent = "withdrawn" if row["withdrawn"] else "" if row["games"] else "no games"
            return (absent if column is interval else "-") if absent else column.format(row)

        return column._replace(format=cell)

    rows = ({"place": place, **vars(agent)} for place, agent in ranked)
    return Table(rows, [_PLACE, AGENT, *map(if_it_played, (rating, interval, *WINS))])


def cross_caption(result: Tournament) -> str:
    if result.cooperative:
        return "The row's win rate minus the column's, on the same deals"
    return "The row's share of the games that it or the column won"


def cross_table(result: Tournament) -> Table:
    return _matrix(result, result.cross_table, _compared(result), cross_caption(result), digits=1)


def _matrix(
    result: Tournament,
    cells: Sequence[Sequence[Estimate | None]],
    order: list[int],
    caption: str,
    digits: int,
    relation: str = "against",
) -> Table:
    """The `cells` of each pair of the agents in `order`, in percent with their 95% margins."""
    places, sign = dict(enumerate(order, 1)), "+" * (result.cooperative and relation == "against")
    short = "v." if relation == "against" else relation
    rows = (
        {"place": place, "name": result.agents[agent].name}
        | {f"{relation}_{column}": cells[agent][rival] for column, rival in places.items()}
        for place, agent in places.items()
    )
    columns = (Column.margin(f"{short} {n}", f"{relation}_{n}", digits, sign=sign) for n in places)
    return Table(rows, [_PLACE, Column.text("%", "name"), *columns], caption)


def _compared(result: Tournament) -> list[int]:
    """The ranking without those that were withdrawn, if that leaves a pair."""
    stayed = [agent for agent in result.ranking() if not result.agents[agent].withdrawn]
    return stayed if len(stayed) > 1 else result.ranking()


def notes(result: Tournament) -> list[str]:
    found = [] if result.complete else ["Stopped early: these are the deals that all had finished."]
    found += unfinished_notes(result.truncated)
    for agent in result.agents:
        count = f"{agent.forfeits:,} of {agent.games:,} games"
        if agent.withdrawn:
            fate = f"forfeited {count}" if agent.games else "was left out of the seating"
            found.append(f"{agent.name} was withdrawn, and {fate}.\n{agent.first_fault}")
        elif agent.forfeits:
            found.append(f"{agent.name} forfeited {count}. In the first, {agent.first_fault}")
    if any(agent.withdrawn for agent in result.agents):
        found.append("The others' figures count only the games that were really played.")
    found += [f"{name} did not enter: {reason}." for name, reason in result.skipped.items()]
    if conduct_table(result.agents):  # a contest, whose seed was secret unless it was given
        found.append(f"To play the same deals again, add --seed {result.seed}")
    return found


def _labels(result: Tournament) -> list[str]:
    return [plots.label(result.agents[agent].name) for agent in _compared(result)]


def _ratings_plot(result: Tournament) -> "Figure":
    ranked = [result.agents[agent] for agent in _compared(result)]
    figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * len(ranked)))
    errors = np.transpose([(a.rating - a.rating_low, a.rating_high - a.rating) for a in ranked])
    axes.errorbar([a.rating for a in ranked], range(len(ranked)), xerr=errors, fmt="o", capsize=4)
    axes.set_yticks(range(len(ranked)), _labels(result))
    axes.set_xlabel("Bradley-Terry rating on the Elo scale, with 95% interval")
    axes.set_ylim(len(ranked) - 0.5, -0.5)
    return figure


def _cross_plot(result: Tournament) -> "Figure":
    order = _compared(result)
    cells = [[result.cross_table[i][j] for j in order] for i in order]
    values = np.array([[cell.value if cell else np.nan for cell in row] for row in cells])
    even = 0 if result.cooperative else 0.5
    reach = max(0.01, np.nan_to_num(abs(values - even)).max())
    figure, (axes,) = plots.figure(size=(7, 1.2 + 0.4 * len(order)))
    colours = {"cmap": "RdBu", "vmin": even - reach, "vmax": even + reach}
    plots.as_percent(figure.colorbar(axes.imshow(values, aspect="auto", **colours)).ax.yaxis)
    axes.set_yticks(range(len(order)), _labels(result))
    axes.set_xticks(range(len(order)), _labels(result), rotation=30, ha="right")
    axes.grid(False)
    return figure
