"""How an option changes a game: `zenv.sweep`."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.arena.match import plan_matches
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.game import find_game
from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.measuring.evaluation import AgentResult, Evaluation, evaluate
from zenv.measuring.summaries import AGENT, WINS, unfinished_notes
from zenv.players.loading import AgentLike, as_list
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, option_value
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import mean_margin, rate_interval
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.progress import Progress, part, progress_bar

if TYPE_CHECKING:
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

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{self.game}: {self.games:,} games a point, seed {self.seed}")
        label = Column.text(", ".join(self.varied), "point")
        rates = ({"point": p.label, **vars(a)} for p in self.points for a in p.evaluation.agents)
        yield Table(rates, [label, AGENT, *WINS])

        rows = [
            {"point": point.label, "name": agent.name, "seat": point.seats, **vars(course)}
            for point in self.points
            for agent, course in zip(point.evaluation.agents, point.courses, strict=False)
        ]
        seats = range(max(len(point.seats) for point in self.points))
        endings = dict.fromkeys(e for p in self.points for c in p.courses for e in c.endings)
        columns = [
            *([label] if seats else [label, AGENT]),
            Column.margin("turns", "turns", scale=1),
            *(Column.margin(f"seat {seat}", f"seat_{seat}") for seat in seats),
            *(Column.margin(ending, f"endings_{ending}") for ending in endings),
        ]
        caption = "Turns a game, and in % the seats' wins and the endings, with 95% margins"
        yield Table(rows, columns, caption)
        yield Picture(self._figure, "The win rates, lengths and endings at each point")
        matches = [point.evaluation for point in self.points]
        yield from unfinished_notes(
            sum(match.truncated for match in matches), sum(match.forfeited for match in matches)
        )

    def _figure(self) -> "Figure":
        panels = _series(self)
        figure, axes = plots.figure(1, len(panels), size=(3.6 * len(panels), 3.8))
        labels = [plots.label(point.label, 16) for point in self.points]
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 28 else {}
        for panel, (measure, lines) in zip(axes, panels.items(), strict=True):
            for name, line in lines.items():
                x, (y, low, high) = list(line), np.transpose(list(line.values()))
                style = {"fmt": "o-", "ms": 4, "capsize": 2, "label": plots.label(name)}
                panel.errorbar(x, y, np.maximum([y - low, high - y], 0), **style)
            panel.set(title=measure, xlabel=", ".join(self.varied))
            panel.set_xticks(range(len(labels)), labels, **slant)
            if measure != TURNS:
                plots.as_percent(panel.yaxis)
            if any(lines):
                panel.legend(frameon=False, fontsize=8)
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
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Sweep:
    """Run `evaluate` with the same seed for every combination of some options' values.

    Args:
        vary: For each option to vary, its values, such as `{"players": [2, 3, 4]}`.
        games: How many games to play at each point.
    """
    options = merge_options(options, more_options)
    game, sources, seed = find_game(game), as_list(agents), check_seed(seed)
    varied = [choice("option", name, game.options.model_fields) for name in vary]
    values = [list(each) if isinstance(each, range) else as_list(each) for each in vary.values()]
    if not varied or not 0 < math.prod(map(len, values)) <= MAX_POINTS:
        raise ZenvError(f"vary an option over 1 to {MAX_POINTS:,} values in all, as in players=2,3")
    if twice := [name for name in varied if name in options or varied.count(name) > 1]:
        raise ZenvError(f"the option {twice[0]} is given twice")
    combinations = itertools.product(*values)
    grid: list[dict[str, Any]] = [dict(zip(varied, each, strict=True)) for each in combinations]
    for point in grid:  # validate every combination before any games are played
        plan_matches(game, sources, seed, None, options | point)

    points: list[Point] = []
    with progress_bar(progress, "playing") as bar:
        for number, point in enumerate(grid):
            shown, chosen = part(bar, number, len(grid)), options | point
            match = evaluate(
                game, sources, games, seed, threads=threads, progress=shown, options=chosen
            )
            points.append(_point(point, match))
    return Sweep(game.name, varied, points[0].evaluation.games, seed, points)


def _point(values: Mapping[str, Any], match: Evaluation) -> Point:
    def share(count: float) -> Estimate:
        return Estimate(count / match.games, *rate_interval(count, match.games))

    def course(agent: AgentResult) -> Course:
        mean = agent.mean_turns
        margin = mean_margin(agent.sd_turns, match.games, max(mean, 1))
        turns = Estimate(mean, max(mean - margin, 0), mean + margin)
        return Course(turns, {ending: share(count) for ending, count in agent.endings.items()})

    label = ", ".join(map(option_value, values.values()))
    if match.cooperative:
        return Point(label, match, [], [course(agent) for agent in match.agents])
    wins = sum(np.nan_to_num(np.array(a.by_seat, float)) * a.games_by_seat for a in match.agents)
    return Point(label, match, [share(round(n)) for n in np.ravel(wins)], [course(match.agents[0])])


TURNS = "turns a game"

Lines = dict[str, dict[int, tuple[float, float, float]]]


def _series(result: Sweep) -> dict[str, Lines]:
    """What the plot shows: `panels[title][line][point]` is a value with its interval's ends."""
    panels: dict[str, Lines] = {"games won": {}, "games won, by seat": {}, TURNS: {}, "endings": {}}

    def add(panel: str, line: str, x: int, at: Estimate) -> None:
        panels[panel].setdefault(line, {}).setdefault(x, (at.value, at.ci_low, at.ci_high))

    for x, point in enumerate(result.points):
        agents = point.evaluation.agents
        for agent in agents:
            add("games won", agent.name, x, Estimate(agent.win_rate, agent.ci_low, agent.ci_high))
        for seat, wins in enumerate(point.seats):
            add("games won, by seat", f"seat {seat}", x, wins)
        for agent, course in zip(agents, point.courses, strict=False):
            whose = agent.name if len(point.courses) > 1 else ""
            add(TURNS, whose, x, course.turns)
            for ending, share in course.endings.items():
                if ending != "won" or not point.evaluation.cooperative:
                    add("endings", f"{whose} {ending}".strip(), x, share)
    return {measure: lines for measure, lines in panels.items() if lines}
