"""One match, with intervals: `zenv.evaluate`."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zenv.arena.adjusted import Adjusted
from zenv.arena.contest import DEFAULT_SEED, Contest, conduct_fields, entries, given_limits
from zenv.arena.counts import Counts
from zenv.arena.intervals import paired_difference, rate_interval
from zenv.arena.match import MAX_MATCH_GAMES, Match, pieces, plan_matches
from zenv.arena.recording import Recorder, Selection
from zenv.arena.runner import Runner
from zenv.arena.summaries import AGENT, WINS, adjusted_table, conduct_table, unfinished_notes
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.setup import merge_options
from zenv.engine.state import FIRST_GAME_ENDING, FORFEIT, TRUNCATED
from zenv.errors import entry_point
from zenv.players.loading import AgentLike
from zenv.support.capacity import require_memory
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.reports import Heading, Part, Preformatted
from zenv.support.results import Result
from zenv.support.tables import Column, Table, percent, title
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

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.games:,} games, seed {self.seed}")
        columns = [AGENT, *WINS]
        if self.teammates or not self.cooperative:
            seats = range(self.options["players"])
            columns += [Column.percent(f"seat {seat}", f"by_seat_{seat}") for seat in seats]
        if self.cooperative:
            endings = dict.fromkeys(name for agent in self.agents for name in agent.endings)
            columns += [self._share_column(name) for name in endings if name != "won"]
        yield Table(self.agents, columns)
        yield conduct_table(self.agents)
        if self.teammates:
            yield f"Teammates: {', '.join(self.teammates)}"
        yield from footnotes(self.agents, self.truncated, self.forfeited, self.differences)

    def _share_column(self, ending: str) -> Column:
        key = f"endings_{ending}"
        return Column(ending, key, lambda row: percent(row[key] / self.games))


def footnotes(
    agents: Sequence[Any], truncated: int, forfeited: int, differences: Iterable[Difference]
) -> Iterator[Part]:
    """What follows the win rates of `agents`, which are the results of agents or of groups."""
    yield adjusted_table(agents)
    yield from unfinished_notes(truncated, forfeited, agents)
    yield from (Preformatted(agent.first_fault) for agent in agents if agent.first_fault)
    pair = Column("on the same deals", "first", "{first} minus {second}".format_map, is_text=True)
    yield Table(
        differences,
        [pair, Column.percent("difference", "difference", "+"), Column.interval(sign="+")],
    )


@entry_point
def evaluate(
    game: Game | str,
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    games: int = 10_000,
    seed: int | None = DEFAULT_SEED,
    *,
    teammates: AgentLike | Sequence[AgentLike] | None = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    luck_adjusted: bool = False,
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
        teammates: In a co-operative game, who takes the other seats. By default the agent takes
            them all.
        batch_size: How many games to play at once. It changes no result.
        record: A folder that gets a replay of every game.
        overwrite: Whether to delete replays that `record` holds already.
        luck_adjusted: Whether to add each agent's `adjusted` rate, which needs far fewer games. It
            raises `NoSolverError` where no solver applies.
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
    games = check_int("games", games, 1, MAX_MATCH_GAMES)
    contest = Contest(given_limits(move_time, start_time, max_memory, max_output, max_faults))
    seed = contest.seed(seed)
    tables = plan_matches(game, entries(agents), seed, teammates, options, contest.load)
    rounds = pieces(games, _games_at_once(tables, games, batch_size))
    runner = Runner(tables, thread_count(threads), luck_adjusted)
    recorder = None if record is None else Recorder(record, tables, Selection(games), overwrite)
    with progress_bar(progress, "playing") as bar:
        return _evaluation(tables, runner.run(games, rounds, contest, recorder, bar))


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
        differences.append(Difference(results[i].name, results[j].name, gap, *interval))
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
        endings={name: n for code, (name, n) in endings if n or code >= FIRST_GAME_ENDING},
        mean_turns=totals.turns / games,
        sd_turns=math.sqrt(totals.squared_turns * games - totals.turns**2) / games,
        mean_decisions=totals.decisions / games,
        forfeits=int(totals.forfeits[agent]),
        adjusted=adjusted.result(games, high - low) if adjusted else None,
        **conduct_fields(table.agents[agent]),
    )
