"""How an option changes a game: `zenv.sweep`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from zenv.arena.seating import plan_matches
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.game import find_game
from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.measuring.evaluation import evaluate
from zenv.measuring.match_results import AgentResult, Evaluation
from zenv.measuring.summaries import AGENT, agent_rows, has_shares, rate_columns, unfinished_notes
from zenv.players.adopting import with_trained_options
from zenv.players.loading import AgentLike, as_list
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, option_value
from zenv.stats.estimate import Estimate, clipped
from zenv.stats.means import mean_of
from zenv.stats.rates import rate
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.progress import Progress, part, progress_bar

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_POINTS = 1000


@dataclass(frozen=True)
class Course(Result):
    """How long one match's games were, and the share of them that had each ending."""

    turns: Estimate
    endings: dict[str, Estimate]


@dataclass(frozen=True)
class Point(Result):
    label: str
    """The values of the varied options, as they were given."""
    evaluation: Evaluation
    seats: list[Estimate]
    """In a competitive game, how often each seat won."""
    courses: list[Course]
    """One for a competitive game, and one for each agent of a co-operative one."""


@dataclass(frozen=True)
class Sweep(Result):
    """What `sweep` returns."""

    game: str
    varied: list[str]
    games: int
    seed: int
    points: list[Point]
    _entrants: int = field(repr=False)
    """How many agents were named. Any further rows of a match are more seats of the second."""

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{self.game}: {self.games:,} games a point, seed {self.seed}")
        label = Column.text(", ".join(self.varied), "point")
        yield self._rates_table(label)
        yield self._courses_table(label)
        yield Picture(self._figure, "The win rates, lengths and endings at each point")
        matches = [point.evaluation for point in self.points]
        truncated = sum(match.truncated for match in matches)
        yield from unfinished_notes(truncated, sum(match.forfeited for match in matches))
        yield from self._withdrawals()

    def _withdrawals(self) -> Iterator[Part]:
        for point in self.points:
            for agent in (agent for agent in point.evaluation.agents if agent.withdrawn):
                yield f"At {point.label}, {agent.name} was withdrawn after {agent.games:,} games."
        faults = [agent.first_fault for agent in self._agents() if agent.withdrawn]
        if faults:
            yield Preformatted(str(faults[0]))

    def _agents(self) -> list[AgentResult]:
        return [agent for point in self.points for agent in point.evaluation.agents]

    def _rates_table(self, label: Column) -> Table:
        labels = [point.label for point in self.points for _ in point.evaluation.agents]
        by_agent = zip(labels, agent_rows(self._agents(), self.games), strict=True)
        rows = [{"point": point, **row} for point, row in by_agent]
        return Table(rows, [label, AGENT, *rate_columns(self._agents())])

    def _courses_table(self, label: Column) -> Table:
        rows = [
            {"point": point.label, "name": agent.name, "seat": point.seats, **vars(course)}
            for point in self.points
            for agent, course in zip(point.evaluation.agents, point.courses, strict=False)
        ]
        seats = range(max(len(point.seats) for point in self.points))
        endings = dict.fromkeys(ending for row in rows for ending in row["endings"])
        columns = [label]
        if any(point.evaluation.cooperative for point in self.points):
            columns.append(AGENT)
        columns.append(Column.margin("turns", "turns", scale=1))
        columns += [Column.margin(f"seat {seat}", f"seat_{seat}") for seat in seats]
        columns += [Column.margin(ending, f"endings_{ending}") for ending in endings]
        caption = "Turns a game, and in % the seats' wins and the endings, with 95% margins"
        return Table(rows, columns, caption)

    def _figure(self) -> "Figure":
        panels = _series(self)
        figure, axes = plots.figure(1, len(panels), size=(3.6 * len(panels), 3.8))
        labels = [plots.label(point.label, 16) for point in self.points]
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 28 else {}
        for panel, (measure, lines) in zip(axes, panels.items(), strict=True):
            drawn = [_draw_line(panel, line) for line in lines.values()]
            panel.set(title=measure, xlabel=", ".join(self.varied))
            panel.set_xticks(range(len(labels)), labels, **slant)
            if measure != TURNS:
                plots.as_percent(panel.yaxis)
            if any(lines):
                names = [plots.label(name) for name in lines]
                panel.legend(drawn, names, frameon=False, fontsize=8)
        figure.suptitle(f"{self.game}: {self.games:,} games a point, with 95% intervals")
        return figure


@entry_point
def sweep(
    game: Game | str,
    agents: AgentLike | Sequence[AgentLike],
    vary: Mapping[str, Sequence[Any]],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    concurrency: int = 1,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Sweep:
    """Run `evaluate` with the same seed for every combination of some options' values.

    Args:
        vary: For each option to vary, its values, such as `{"players": [2, 3, 4]}`.
        games: How many games to play at each point.
        concurrency: As in `evaluate`.
    """
    options = merge_options(options, more_options)
    game = find_game(game)
    sources = as_list(agents)
    seed = check_seed(seed)
    grid = _grid(game, vary, options)
    options = with_trained_options(game, sources, options | grid[0])
    for values in grid:  # validate every combination before any games are played
        plan_matches(game, sources, seed, None, options | values)

    points: list[Point] = []
    with progress_bar(progress, "playing") as bar:
        for number, values in enumerate(grid):
            match = evaluate(
                game,
                sources,
                games,
                seed,
                threads=threads,
                concurrency=concurrency,
                progress=part(bar, number, len(grid)),
                options=options | values,
            )
            points.append(_point(values, match))
    played = max(point.evaluation.games for point in points)
    return Sweep(game.name, list(grid[0]), played, seed, points, len(sources))


def _grid(
    game: Game, vary: Mapping[str, Sequence[Any]], options: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Every combination of the varied options' values."""
    names = [choice("option", name, game.options.model_fields) for name in vary]
    values = [list(each) if isinstance(each, range) else as_list(each) for each in vary.values()]
    if not names or not 0 < math.prod(map(len, values)) <= MAX_POINTS:
        raise ZenvError(f"vary an option over 1 to {MAX_POINTS:,} values in all, as in players=2,3")
    for name in names:
        if name in options or names.count(name) > 1:
            raise ZenvError(f"the option {name} is given twice")
    return [dict(zip(names, each, strict=True)) for each in itertools.product(*values)]


def _point(values: Mapping[str, Any], match: Evaluation) -> Point:
    label = ", ".join(map(option_value, values.values()))
    if match.cooperative:
        return Point(label, match, [], [_course(agent) for agent in match.agents])
    seats = [_seat_rate(match.agents, seat) for seat in range(len(match.agents))]
    return Point(label, match, seats, [_course(match.agents[0])])


def _seat_rate(agents: Sequence[AgentResult], seat: int) -> Estimate:
    """How often a seat won, whoever had it."""
    wins = sum((agent.by_seat[seat] or 0) * agent.games_by_seat[seat] for agent in agents)
    return rate(round(wins), sum(agent.games_by_seat[seat] for agent in agents))


def _course(agent: AgentResult) -> Course:
    games = sum(agent.endings.values())
    turns = mean_of(agent.mean_turns, agent.sd_turns, max(games, 1), max(agent.mean_turns, 1))
    return Course(
        turns=clipped(turns.value, turns.ci_low, turns.ci_high, most=math.inf),
        endings={ending: rate(count, games) for ending, count in agent.endings.items()},
    )


TURNS = "turns a game"

Line = dict[int, Estimate]
"""By the point's number."""


def _series(result: Sweep) -> dict[str, dict[str, Line]]:
    """What the plot shows, as `panels[title][name of the line]`."""
    titles = "games won", "score", "games won, by seat", TURNS, "endings"
    panels: dict[str, dict[str, Line]] = {title: defaultdict(dict) for title in titles}
    with_shares = has_shares(result._agents())
    for number, point in enumerate(result.points):
        agents = point.evaluation.agents
        for agent in agents[: max(result._entrants, 2)]:
            panels["games won"][agent.name][number] = agent.rates.win_rate
            if with_shares:
                panels["score"][agent.name][number] = agent.rates.score
        for seat, wins in enumerate(point.seats):
            panels["games won, by seat"][f"seat {seat}"][number] = wins
        for agent, course in zip(agents, point.courses, strict=False):
            whose = agent.name if len(point.courses) > 1 else ""
            panels[TURNS][whose][number] = course.turns
            for ending, share in course.endings.items():
                if ending != "won" or not point.evaluation.cooperative:
                    panels["endings"][f"{whose} {ending}".strip()][number] = share
    return {title: lines for title, lines in panels.items() if lines}


def _draw_line(panel: "Axes", line: Line) -> Any:
    """Draw one line with its error bars, and return its handle for a legend."""
    values = [each.value for each in line.values()]
    below = [max(each.value - each.ci_low, 0) for each in line.values()]
    above = [max(each.ci_high - each.value, 0) for each in line.values()]
    return panel.errorbar(list(line), values, [below, above], fmt="o-", ms=4, capsize=2)
