"""All against all: `zenv.tournament`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from zenv.arena import schedule
from zenv.arena.contest import (
    CONTEST_GAMES,
    DEFAULT_GAMES,
    DEFAULT_SEED,
    Contest,
    conduct_fields,
    entries,
    for_round,
    is_walkover,
    settle,
    walkover,
    withdrawn,
)
from zenv.arena.counts import Counts, Piece, count_piece
from zenv.arena.highlights import Highlights, MoveLog, may_have_highlights
from zenv.arena.interruptions import naming_stuck_bots
from zenv.arena.luck import LuckAccounts, require_best_play
from zenv.arena.match import MAX_MATCH_GAMES, Match
from zenv.arena.standings import Tournament, summarise
from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.errors import AgentError, ZenvError
from zenv.players.loading import AgentLike
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress
from zenv.support.signals import stop_requests
from zenv.support.threads import thread_count
from zenv.support.workers import open_workers

MAX_ENTRANTS = 64
FIRST_ROUND = 32


def tournament(
    game: Game | str,
    agents: Sequence[AgentLike] | Mapping[str, AgentLike] = (),
    games: int = DEFAULT_GAMES,
    seed: int | None = DEFAULT_SEED,
    *,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    luck_adjusted: bool = False,
    bots: StrPath | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    move_time: float | None = None,
    start_time: float | None = None,
    max_memory: int | None = None,
    max_output: int | None = None,
    max_faults: int | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Tournament:
    """Play all against all on the same deals, and rate the agents.

    An agent that raises or plays an illegal action forfeits that game. Ctrl-C ends the tournament
    early, and the result then covers the deals that all tables have finished.

    Args:
        game: A game's name, or a `Game`.
        agents: A list of agents, each as `load_agent` takes it, or a dict of them by name.
        games: How many games each table plays. It is rounded up, so that every agent has every seat
            equally often. With `bots`, the default is 1,000.
        seed: Fixes every deal and every random choice. None draws a new one.
        threads: The most threads to use; by default, every core. It changes no result.
        ray: Where to spread the work: `local`, `auto`, or a Ray cluster's address.
        progress: Called as `progress(done, total)` while the work goes on.
        luck_adjusted: Whether to add each agent's `adjusted` rate, and an `adjusted_cross_table`.
            It raises `NoSolverError` where no solver applies.
        bots: A folder, each of whose .py files and subfolders enters. This makes it a contest.
        record: A folder for replays of each table's first games, and each agent's first forfeits.
        overwrite: Whether to delete replays that `record` holds already.
        move_time: The seconds for a move; 1 by default. Any of these five limits makes it a
            contest: Python bots run in processes of their own, and the default seed is secret.
        start_time: The seconds for a bot to load; 10 by default.
        max_memory: The MiB that a bot may hold; 1,024 by default.
        max_output: The KiB that a bot may print in one move; 64 by default.
        max_faults: After so many, a bot is withdrawn and forfeits the rest; 5 by default.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        A `Tournament`, with ratings, win rates and a cross table.
    """
    options = merge_options(options, more_options)
    contest = Contest(
        bots is not None,
        move_time=move_time,
        start_time=start_time,
        max_memory=max_memory,
        max_output=max_output,
        max_faults=max_faults,
    )
    setup, seed, sources = Setup(game, options), contest.seed(seed), entries(agents, bots)
    if not 2 <= len(sources) <= MAX_ENTRANTS:
        raise ZenvError(f"a tournament takes 2 to {MAX_ENTRANTS} agents, not {len(sources)}")
    entrants = [contest.load(source, setup) for source in sources]
    tables = schedule.tables(setup, entrants, seed)
    cycle = len(tables[0].seatings)
    games = CONTEST_GAMES if games is DEFAULT_GAMES and bots is not None else games
    games = -(-check_int("games", games, 1, MAX_MATCH_GAMES) // cycle) * cycle
    threads = 1 if ray else thread_count(threads)
    at_once = contest.tables_at_once(len(tables), threads)
    if luck_adjusted:
        require_best_play(setup)
    highlights = None if record is None else Highlights(record, tables, overwrite)
    shared = tables, threads // at_once, luck_adjusted, bool(highlights)

    def rounds() -> Iterator[range]:
        return _rounds(games, cycle, tables[0].games_at_once, 4 if contest.bots else 2)

    counts = Counts(len(entrants))
    pieces = ((n, deals, withdrawn(entrants)) for deals in rounds() for n in range(len(tables)))
    with contest, open_workers(ray, at_once) as workers:
        contest.prepare(tables, threads // at_once, remote=bool(ray))
        with (
            stop_requests() as stop,
            naming_stuck_bots(),
            closing(workers.map(_play, shared, pieces)) as played,
            contest.halting(stop),
        ):
            for deals in rounds():
                this_round: list[Piece] = []
                while len(this_round) < len(tables) and not stop:
                    this_round.append(next(played))
                    if progress:
                        done = deals.start * len(tables) + len(deals) * len(this_round)
                        progress(done, games * len(tables))
                if len(this_round) < len(tables):
                    break
                if highlights:
                    highlights.add_round(this_round)
                this_round = settle(tables, deals, this_round, luck_adjusted)
                counts.add_round(this_round, len(deals), setup.game.cooperative)
    if counts.deals == 0:
        raise KeyboardInterrupt
    if highlights:
        highlights.write()
    names, conduct = [agent.name for agent in entrants], list(map(conduct_fields, entrants))
    return summarise(setup, names, counts, seed, len(tables), counts.deals == games, conduct)


def _rounds(games: int, cycle: int, largest: int, growth: int) -> Iterator[range]:
    """Whole cycles of seatings. The first are small, so that an early Ctrl-C keeps something."""
    first, size = 0, FIRST_ROUND
    while first < games:
        last = min(first + max(1, min(size, largest) // cycle) * cycle, games)
        yield range(first, last)
        first, size = last, min(growth * size, largest)


def _play(
    shared: tuple[list[Match], int, bool, bool], piece: tuple[int, range, frozenset[int]]
) -> Piece:
    (tables, threads, luck_adjusted, recorded), (number, deals, out) = shared, piece
    if is_walkover(tables[number], out):
        return walkover(tables[number], deals, out, luck_adjusted)
    table, conduct = for_round(tables[number], deals)
    faults: dict[int, AgentError] = {}
    accounts = LuckAccounts(table.setup, len(deals)) if luck_adjusted else None
    log = MoveLog() if recorded and may_have_highlights(table, deals) else None
    on_move = [each.on_move for each in (accounts, log) if each]
    batch = table.play(deals, threads, faults.__setitem__, on_move)
    return replace(
        count_piece(table, deals, batch, faults),
        adjusted=accounts.close(batch) if accounts else None,
        conduct=conduct,
        histories=log.highlights(deals, batch, faults) if log else {},
    )
