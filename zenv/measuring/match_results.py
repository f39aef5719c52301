"""What an evaluation finds, and its report."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from zenv.arena.luck.adjusted import Adjusted
from zenv.arena.scored import Scored
from zenv.measuring.game_results import GameResults
from zenv.measuring.summaries import (
    AGENT,
    agent_rows,
    conduct_table,
    differences_table,
    footnotes,
    rate_columns,
    rates_plot,
)
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, percent, title
from zenv.stats.estimate import Estimate, Measured

LEVEL, UNDECIDED = "level", "undecided"


@dataclass(frozen=True, kw_only=True)
class AgentResult(Scored):
    """How one agent did in a match."""

    name: str
    """No other agent of the match has it."""
    wins: int
    """Shared ones included."""
    win_rate: float
    """Of its `games`. A truncated game is nobody's win."""
    by_seat: list[float | None]
    """The win rate in each seat; None for one that it never had."""
    games_by_seat: list[int]
    endings: dict[str, int]
    """How many of its games ended in each way."""
    mean_turns: float
    sd_turns: float
    mean_decisions: float
    """The mean number of decisions in a game, by all seats together."""
    forfeits: int = 0
    """The games that its own illegal action ended."""
    adjusted: Adjusted | None = None
    """The win rate with the luck taken out, if that was asked for."""
    seconds_per_move: float | None = field(default=None, compare=False)
    """For a bot in another process, the mean time that it was charged."""
    faults: int = 0
    """How often such a bot failed."""
    withdrawn: bool = False
    """Whether it did not load or failed too often, which ended its match."""
    first_fault: str | None = None
    """Its own; or else that of a teammate who was withdrawn, which ended its match too."""
    games: int
    """Those that count for it. Among three or more, a game that a rival forfeited does not. With
    none, its rates are 0, and their intervals run from 0 to 1."""
    draws: int = 0
    shared_wins: int = 0
    calls: int | None = field(default=None, compare=False)
    """For a Python bot, how many positions it has answered in those games."""


@dataclass(frozen=True, kw_only=True)
class Difference(Measured):
    """The first agent's win rate minus the second's, on the same deals."""

    _main: ClassVar[str] = "difference"

    first: str
    second: str
    difference: float
    adjusted: Estimate | None = None
    """The same with the luck taken out, if that was asked for."""
    score: Estimate | None = None
    """The difference of their scores, if there were draws. It is luck-adjusted if that was asked
    for."""


@dataclass(frozen=True)
class Evaluation(Result):
    """What `evaluate` returns."""

    game: str
    options: dict[str, Any]
    games: int
    """The deals that were played."""
    seed: int
    cooperative: bool
    """Whether each agent played by itself: in a co-operative game, or in a game for one."""
    agents: list[AgentResult]
    truncated: int
    teammates: list[str]
    differences: list[Difference]
    """For each pair of agents, if each played by itself."""
    forfeited: int = 0
    """The games that anybody's illegal action ended, a teammate's included."""
    verdict: str | None = None
    """With `until_decided`: the better agent's name, `level`, or `undecided` if it ended first."""
    margin: float | None = None
    precision: float | None = None
    """These two are as they were asked for."""
    outcomes: GameResults | None = field(default=None, repr=False, compare=False)
    """Each game's result, if that was asked for. JSON leaves it out."""
    vary: dict[str, list[Any]] = field(default_factory=dict)
    """The options that each game drew, with their values. `options` has the others."""
    complete: bool = True
    """False if Ctrl-C or a bot's failure has ended the match."""

    @property
    def setting(self) -> str:
        """The game and its options, in words."""
        return title(self.game, self.options, self.vary)

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{self.setting}: {self.games:,} games, seed {self.seed}")
        yield Table(agent_rows(self.agents, self.games), self._columns())
        yield Picture(lambda: rates_plot(self.agents), "The win rates, with their intervals")
        yield conduct_table(self.agents)
        if self.teammates:
            yield f"Teammates: {', '.join(self.teammates)}"
        yield from footnotes(self.agents, self.truncated, self.forfeited)
        yield differences_table(self.differences, self.agents)
        yield from self._stopping_notes()
        if not self.complete:
            yield Heading(f"The match was cut short. These are its first {self.games:,} games.")

    def _columns(self) -> list[Column]:
        columns = [AGENT, *rate_columns(self.agents)]
        if any(agent.games != self.games for agent in self.agents):
            columns.append(Column.number("games", "games"))
        if any(agent.calls for agent in self.agents):
            columns.append(Column.number("calls", "calls"))
        if self.teammates or not self.cooperative:
            seats = range(self.options["players"])
            columns += [Column.percent(f"seat {seat}", f"by_seat_{seat}") for seat in seats]
        if self.cooperative and self.games:
            endings = dict.fromkeys(name for agent in self.agents for name in agent.endings)
            has_draws = any(agent.draws for agent in self.agents)
            shown_already = ("won", "draw") if has_draws else ("won",)
            columns += [self._share_column(name) for name in endings if name not in shown_already]
        return columns

    def _share_column(self, ending: str) -> Column:
        key = f"endings_{ending}"

        def share(row: Row) -> str:
            games = row.get("games", self.games)
            return percent(row[key] / games if games else None)

        return Column(ending, key, share)

    def _stopping_notes(self) -> Iterator[Part]:
        widest = max((agent.adjusted or agent).rates.width for agent in self.agents)
        if self.precision and widest / 2 > self.precision:
            yield f"The match ended before a precision of ±{100 * self.precision:g} points."
        if self.verdict == LEVEL and self.margin:
            yield Heading(f"They are level, to within {100 * self.margin:g} points.")
        elif self.verdict == UNDECIDED:
            yield Heading("Undecided: the match ended first.")
        elif self.verdict:
            yield Heading(f"{self.verdict} is better.")
        if self.precision or self.margin:
            yield "The intervals are confidence sequences, which allow for repeated looks."
