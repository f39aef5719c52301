"""One match, with intervals: `zenv.evaluate`."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from zenv.arena.counts import Counts, Outcomes
from zenv.arena.luck import luck_method
from zenv.arena.luck.adjusted import Adjusted, AdjustedTotals
from zenv.arena.match import MAX_MATCH_GAMES, Match, plan_matches
from zenv.arena.recording import Recorder, Selection
from zenv.arena.runner import Runner
from zenv.arena.stopping import LEVEL, UNDECIDED, StoppingRule, looks, widened
from zenv.contests.contest import (
    DEFAULT_GAMES,
    DEFAULT_SEED,
    Contest,
    conduct_fields,
    entries,
    given_limits,
)
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.endings import FIRST_GAME_ENDING, FORFEIT, TRUNCATED
from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.measuring.game_results import MAX_KEPT_GAMES, GameResults, game_results
from zenv.measuring.summaries import (
    AGENT,
    WINS,
    adjusted_table,
    conduct_table,
    rates_plot,
    unfinished_notes,
)
from zenv.players.loading import AgentLike
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, percent, title
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import paired_difference, rate_interval
from zenv.support.capacity import require_memory
from zenv.support.checking import check_float, check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.threads import thread_count


@dataclass(frozen=True)
class AgentResult(Result):
    """How one agent did in a match."""

    name: str
    wins: int
    win_rate: float
    """Of all games that started. A truncated game is nobody's win."""
    ci_low: float
    ci_high: float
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
    """Whether it did not load or failed too often, and so forfeited the rest of its games."""
    first_fault: str | None = None


@dataclass(frozen=True)
class Difference(Result):
    """The first agent's win rate minus the second's, on the same deals."""

    first: str
    second: str
    difference: float
    ci_low: float
    ci_high: float
    adjusted: Estimate | None = None
    """The same with the luck taken out, if that was asked for."""


@dataclass(frozen=True)
class Evaluation(Result):
    """What `evaluate` returns."""

    game: str
    options: dict[str, Any]
    games: int
    seed: int
    cooperative: bool
    agents: list[AgentResult]
    truncated: int
    teammates: list[str]
    differences: list[Difference]
    """For each pair of agents, in a co-operative game."""
    forfeited: int = 0
    """The games that anybody's illegal action ended, a teammate's included."""
    verdict: str | None = None
    """With `until_decided`: the better agent's name, `level`, or `undecided` at the cap."""
    margin: float | None = None
    precision: float | None = None
    """These two are as they were asked for."""
    outcomes: GameResults | None = field(default=None, repr=False, compare=False)
    """Each game's result, if that was asked for. JSON leaves it out."""

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.games:,} games, seed {self.seed}")
        columns = [AGENT, *WINS]
        if self.teammates or not self.cooperative:
            seats = range(self.options["players"])
            columns += [Column.percent(f"seat {seat}", f"by_seat_{seat}") for seat in seats]
        if self.cooperative:
            endings = dict.fromkeys(name for agent in self.agents for name in agent.endings)
            columns += [self._share_column(name) for name in endings if name != "won"]
        if self.forfeited == self.games and any(agent.withdrawn for agent in self.agents):
            columns = columns if self.cooperative else [AGENT]  # walkovers are no result
        yield Table(self.agents, columns)
        yield Picture(lambda: rates_plot(self.agents), "The win rates, with their intervals")
        yield conduct_table(self.agents)
        if self.teammates:
            yield f"Teammates: {', '.join(self.teammates)}"
        yield from footnotes(self.agents, self.truncated, self.forfeited, self.differences)
        if self.precision and not self._is_precise():
            yield f"The cap on games came before a precision of ±{100 * self.precision:g} points."
        if self.verdict and self.margin:
            verdicts = {
                LEVEL: f"They are level, to within {100 * self.margin:g} points.",
                UNDECIDED: "Undecided: the cap on games came first.",
            }
            yield Heading(verdicts.get(self.verdict, f"{self.verdict} is better."))
            yield "The intervals are widened to allow for repeated looks (Robbins's mixture)."

    def _half_width(self) -> float:
        """That of the widest agent's interval, which is the luck-adjusted one if there is one."""
        rates = [agent.adjusted or agent for agent in self.agents]
        return max(rate.ci_high - rate.ci_low for rate in rates) / 2

    def _is_precise(self) -> bool:
        return self.precision is None or self._half_width() <= self.precision

    def _share_column(self, ending: str) -> Column:
        key = f"endings_{ending}"
        return Column(ending, key, lambda row: percent(row[key] / self.games))


def footnotes(
    agents: Sequence[Any], truncated: int, forfeited: int, differences: Sequence[Difference]
) -> Iterator[Part]:
    """What follows the win rates of `agents`, which are the results of agents or of groups."""
    yield adjusted_table(agents)
    yield from unfinished_notes(truncated, forfeited, agents)
    yield from (Preformatted(agent.first_fault) for agent in agents if agent.first_fault)
    pair = Column("on the same deals", "first", "{first} minus {second}".format_map, is_text=True)
    columns = [pair, Column.percent("difference", "difference", "+"), Column.interval(sign="+")]
    if any(each.adjusted for each in differences):
        columns.append(Column.margin("luck-adjusted %", "adjusted", sign="+"))
    yield Table(differences, columns)


@entry_point
def evaluate(
    game: Game | str,
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    games: int = DEFAULT_GAMES,
    seed: int | None = DEFAULT_SEED,
    *,
    teammates: AgentLike | Sequence[AgentLike] | None = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    luck_adjusted: bool | StrPath = False,
    precision: float | None = None,
    until_decided: bool = False,
    margin: float = 0.02,
    outcomes: bool = False,
    move_time: float | None = None,
    start_time: float | None = None,
    max_memory: int | None = None,
    max_output: int | None = None,
    max_faults: int | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Evaluation:
    """Play a match, and report each agent's win rate with its 95% interval.

    In a competitive game the agents play each other, and move one seat left from game to game. A
    lone agent meets the game's default opponent. If two agents must fill more seats, the second
    takes all but one. In a co-operative game each agent plays the same deals separately.

    Args:
        games: How many games to play. With `precision` or `until_decided` it is a cap, and by
            default there is none.
        teammates: In a co-operative game, who takes the other seats. By default the agent takes
            them all.
        batch_size: How many games to play at once. It changes no result.
        record: A folder that gets a replay of every game.
        overwrite: Whether to delete replays that `record` holds already.
        luck_adjusted: Whether to add each agent's `adjusted` rate, which needs far fewer games. It
            may also be a folder that `fit_luck` wrote, to use that win-chance network.
        precision: Play until half the width of every agent's interval is at most this: 0.005 is
            half a point.
        until_decided: Play until one of two agents is shown to be better, or their win rates are
            shown to differ by less than `margin`. The result then has a `verdict`.
        outcomes: Whether to keep each game's result, in `outcomes`.
        move_time: The seconds for a move; 1 by default. Any of these five limits makes it a
            contest: Python bots run in processes of their own, and the default seed is secret.
        start_time: The seconds for a bot to load; 10 by default.
        max_memory: The MiB that a bot may hold; 1,024 by default.
        max_output: The KiB that a bot may print in one move; 64 by default.
        max_faults: After so many, a bot is withdrawn and forfeits the rest; 5 by default.

    Returns:
        An `Evaluation`. Its `agents` has an entry for each seat's agent, or in a co-operative game
        for each agent given.
    """
    options = merge_options(options, more_options)
    rule = StoppingRule(
        None if precision is None else check_float("precision", precision, 0.0001, 0.25),
        check_float("margin", margin, 0.0001, 0.5) if until_decided else None,
    )
    most = MAX_KEPT_GAMES if outcomes else MAX_MATCH_GAMES
    is_sequential = until_decided or precision is not None
    games = most if is_sequential and games is DEFAULT_GAMES else check_int("games", games, 1, most)
    contest = Contest(given_limits(move_time, start_time, max_memory, max_output, max_faults))
    seed, entered = contest.seed(seed), entries(agents)
    tables = plan_matches(game, entered, seed, teammates, options, contest.load)
    if until_decided and (len(entered) > 2 or len(tables) < 2 * tables[0].setup.game.cooperative):
        raise ZenvError(f"until_decided compares two agents, not {len(entered)}")
    size = _games_at_once(tables, games, batch_size)
    recorder = None if record is None else Recorder(record, tables, Selection(games), overwrite)
    ends = list(looks(games, len(tables[0].seatings))) if is_sequential else [games]
    rounds = (
        range(first, min(first + size, end))
        for start, end in itertools.pairwise([0, *ends])
        for first in range(start, end, size)
    )
    with progress_bar(progress, "playing") as bar, contest:
        monitor = _MatchMonitor(tables, rule, ends, outcomes, bar)
        runner = Runner(tables, thread_count(threads), luck_method(tables[0].setup, luck_adjusted))
        counts = runner.run(games, rounds, contest, recorder, monitor.show, monitor.on_round)
    if recorder:
        recorder.write()
    result = monitor.result(counts)
    names = [agent.name for agent in result.agents]
    return (
        replace(result, outcomes=game_results(tables, names, monitor.kept)) if outcomes else result
    )


class _MatchMonitor:
    """Follows a match round by round: keeps what the totals lack, and applies the stopping rule."""

    def __init__(
        self, tables: list[Match], rule: StoppingRule, ends: list[int], keeps: bool, bar: Progress
    ) -> None:
        """`ends` are the numbers of games at which the rule is tested."""
        self._tables, self._rule, self._ends, self._keeps = tables, rule, ends, keeps
        self._bar, self._expected_games = bar, ends[-1]
        self._gap = AdjustedTotals(least=-1)
        self.kept: list[list[Outcomes]] = []  # [rounds][tables]

    def show(self, done: int, total: int) -> None:
        self._bar(done, max(done, min(total, self._expected_games * len(self._tables))))

    def on_round(self, counts: Counts, by_table: Mapping[int, Outcomes]) -> bool:
        if self._keeps:
            self.kept.append(list(by_table.values()))
        if self._rule.margin:  # the second agent may have several seats, and gets their mean
            first, *others = (o.of(e) for o in by_table.values() for e in np.unique(o.entrants[0]))
            won, *adjusted = first - np.mean(others, axis=0)
            self._gap.add(won, adjusted[0] if adjusted else won)
        if len(self._ends) == 1 or counts.deals not in self._ends:
            return False
        result = self.result(counts)
        goal = self._rule.precision or (self._rule.margin or 1) / 2
        self._expected_games = round(counts.deals * max(result._half_width() / goal, 1.1) ** 2)
        return result._is_precise() and result.verdict != UNDECIDED

    def result(self, counts: Counts) -> Evaluation:
        result = replace(_evaluation(self._tables, counts), **vars(self._rule))
        if not self._rule.margin:
            return result
        factor, names = self._rule.widening(counts.deals), [agent.name for agent in result.agents]

        def widen(item: Any, least: int) -> Any:
            """Widen the interval of a rate or difference, and that of its `adjusted` one."""
            value = next(
                vars(item)[k] for k in ("win_rate", "difference", "value") if k in vars(item)
            )
            low, high = widened(value, item.ci_low, item.ci_high, factor, least)
            inner = {"adjusted": widen(item.adjusted, least)} if vars(item).get("adjusted") else {}
            return replace(item, ci_low=low, ci_high=high, **inner)

        return replace(
            result,
            agents=[widen(agent, 0) for agent in result.agents],
            differences=[widen(difference, -1) for difference in result.differences],
            verdict=self._rule.verdict(self._gap.estimate(), counts.deals, names),
        )


def _games_at_once(tables: Sequence[Match], games: int, batch_size: int | None) -> int:
    """The size of a round: `batch_size`, or else what suits the agents. It must fit in memory."""
    size = min(table.games_at_once for table in tables)
    size = size if batch_size is None else check_int("batch_size", batch_size, 1, MAX_GAMES)
    size = min(size, games)
    needed = size * max(table.bytes_per_game for table in tables)
    require_memory(needed, f"{size:,} games at once", "batch_size")
    return size


def _evaluation(tables: Sequence[Match], counts: Counts) -> Evaluation:
    setup, cooperative = tables[0].setup, tables[0].setup.game.cooperative
    sides = 1 if cooperative else setup.players  # a table's further agents are teammates
    results = [
        _agent_result(table, counts, number, agent)
        for number, table in enumerate(tables)
        for agent in range(sides)
    ]
    beats, differences = counts.beats.sum(axis=0).tolist(), []
    for i, j in itertools.combinations(range(len(beats)), 2):
        interval = paired_difference(beats[i][j], beats[j][i], counts.deals)
        gap = (beats[i][j] - beats[j][i]) / counts.deals
        adjusted = counts.adjusted_against[i, j].estimate() if counts.adjusted else None
        differences.append(Difference(results[i].name, results[j].name, gap, *interval, adjusted))
    return Evaluation(
        game=setup.game.name,
        options=setup.stored_options,
        games=counts.deals,
        seed=tables[0].seed,
        cooperative=cooperative,
        agents=results,
        truncated=counts.ended_by(TRUNCATED),
        teammates=[agent.name for agent in tables[0].agents[sides:]],
        differences=differences,
        forfeited=counts.ended_by(FORFEIT),
    )


def _agent_result(table: Match, counts: Counts, number: int, agent: int) -> AgentResult:
    """The result of `table.agents[agent]`, where `table` is the one with this `number`."""
    totals, games = counts.tables[number], counts.deals
    seated = table.seatings == agent  # [seatings, seats]
    wins_by_seat = (totals.wins * seated).sum(axis=0).tolist()
    games_by_seat = (totals.played[:, None] * seated).sum(axis=0).tolist()
    wins = sum(wins_by_seat) // int(seated[0].sum())  # a team's win counts once
    low, high = rate_interval(wins, games)
    endings = enumerate(zip(table.setup.endings, totals.endings.tolist(), strict=True))
    adjusted = counts.adjusted.get(number if table.setup.game.cooperative else agent)
    return AgentResult(
        name=table.agents[agent].name,
        wins=wins,
        win_rate=wins / games,
        ci_low=low,
        ci_high=high,
        by_seat=[w / n if n else None for w, n in zip(wins_by_seat, games_by_seat, strict=True)],
        games_by_seat=games_by_seat,
        endings={
            name: n
            for code, (name, n) in endings
            if n or FIRST_GAME_ENDING <= code < len(totals.endings) - 1
        },
        mean_turns=totals.turns / games,
        sd_turns=math.sqrt(totals.squared_turns * games - totals.turns**2) / games,
        mean_decisions=totals.decisions / games,
        forfeits=int(totals.forfeits[agent]),
        adjusted=adjusted.result(games, high - low) if adjusted else None,
        **conduct_fields(table.agents[agent]),
    )
