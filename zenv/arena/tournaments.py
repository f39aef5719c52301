"""All against all: `zenv.tournament`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from zenv.arena import schedule
from zenv.arena.counts import Counts, Piece, count_piece
from zenv.arena.luck import LuckAccounts, require_best_play
from zenv.arena.match import MAX_MATCH_GAMES, Match
from zenv.arena.standings import Tournament, summarise
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.errors import AgentError, ZenvError
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.support.checking import check_int
from zenv.support.progress import Progress
from zenv.support.signals import stop_requests
from zenv.support.threads import thread_count
from zenv.support.workers import open_workers

MAX_ENTRANTS = 64
FIRST_ROUND = 32


def tournament(
    game: Game | str,
    agents: Sequence[AgentLike],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    luck_adjusted: bool = False,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Tournament:
    """Play all against all on the same deals, and rate the agents.

    An agent that raises or plays an illegal action forfeits that game. Ctrl-C ends the tournament
    early, and the result then covers the deals that all tables have finished.

    Args:
        game: A game's name, or a `Game`.
        agents: A list of agents, each as `load_agent` takes it.
        games: How many games each table plays. It is rounded up, so that every agent has every seat
            equally often.
        seed: Fixes every deal and every random choice. None draws a new one.
        threads: The most threads to use; by default, every core. It changes no result.
        ray: Where to spread the work: `local`, `auto`, or a Ray cluster's address.
        progress: Called as `progress(done, total)` while the work goes on.
        luck_adjusted: Whether to add each agent's `adjusted` rate, and an `adjusted_cross_table`.
            It raises `NoSolverError` where no solver applies.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        A `Tournament`, with ratings, win rates and a cross table.
    """
    options = merge_options(options, more_options)
    setup, seed, sources = Setup(game, options), check_seed(seed), as_list(agents)
    if not 2 <= len(sources) <= MAX_ENTRANTS:
        raise ZenvError(f"a tournament takes 2 to {MAX_ENTRANTS} agents, not {len(sources)}")
    entrants = [resolve(source, setup) for source in sources]
    tables = schedule.tables(setup, entrants, seed)
    cycle = len(tables[0].seatings)
    games = -(-check_int("games", games, 1, MAX_MATCH_GAMES) // cycle) * cycle
    shared = tables, 1 if ray else thread_count(threads), luck_adjusted
    if luck_adjusted:
        require_best_play(setup)

    def rounds() -> Iterator[range]:
        return _rounds(games, cycle, tables[0].games_at_once)

    counts = Counts(len(entrants))
    pieces = ((table, deals) for deals in rounds() for table in range(len(tables)))
    with (
        open_workers(ray) as workers,
        stop_requests() as stop,
        closing(workers.map(_play, shared, pieces)) as played,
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
            counts.add_round(this_round, len(deals), setup.game.cooperative)
    if counts.deals == 0:
        raise KeyboardInterrupt
    names = [agent.name for agent in entrants]
    return summarise(setup, names, counts, seed, len(tables), complete=counts.deals == games)


def _rounds(games: int, cycle: int, largest: int) -> Iterator[range]:
    """Whole cycles of seatings. The first are small, so that an early Ctrl-C keeps something."""
    first, size = 0, FIRST_ROUND
    while first < games:
        last = min(first + max(1, min(size, largest) // cycle) * cycle, games)
        yield range(first, last)
        first, size = last, min(2 * size, largest)


def _play(shared: tuple[list[Match], int, bool], piece: tuple[int, range]) -> Piece:
    (tables, threads, luck_adjusted), (table, deals) = shared, piece
    faults: dict[int, AgentError] = {}
    accounts = LuckAccounts(tables[table].setup, len(deals)) if luck_adjusted else None
    on_move = [accounts.on_move] if accounts else []
    batch = tables[table].play(deals, threads, faults.__setitem__, on_move)
    counted = count_piece(tables[table], deals, batch, faults)
    return replace(counted, adjusted=accounts.close(batch)) if accounts else counted
