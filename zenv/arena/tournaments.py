"""All against all: `zenv.tournament`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zenv.arena.contest import (
    CONTEST_GAMES,
    DEFAULT_GAMES,
    DEFAULT_SEED,
    Contest,
    conduct_fields,
    entries,
    given_limits,
    withdrawn,
)
from zenv.arena.counts import Counts
from zenv.arena.intervals import paired_difference, rate_interval
from zenv.arena.match import MAX_MATCH_GAMES, Match, tournament_tables
from zenv.arena.ratings import bradley_terry, rating_intervals
from zenv.arena.recording import TOURNAMENT_SAMPLE, Recorder
from zenv.arena.runner import Runner
from zenv.arena.standings import Standing, Tournament
from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.engine.state import TRUNCATED
from zenv.errors import ZenvError, entry_point
from zenv.players.loading import AgentLike
from zenv.players.processes.limits import Limits
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.results import Estimate
from zenv.support.threads import thread_count

MAX_ENTRANTS = 64
FIRST_ROUND = 32


@entry_point
def tournament(
    game: Game | str,
    agents: Sequence[AgentLike] | Mapping[str, AgentLike] = (),
    games: int = DEFAULT_GAMES,
    seed: int | None = DEFAULT_SEED,
    *,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | bool | None = None,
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
        games: How many games each table plays. It is rounded up, so that every agent has every seat
            equally often. With `bots`, the default is 1,000.
        luck_adjusted: Whether to add each agent's `adjusted` rate, and an `adjusted_cross_table`.
            It raises `NoSolverError` where no solver applies.
        bots: A folder, each of whose .py files and subfolders enters. This makes it a contest.
        record: A folder for replays of each table's first games, and each agent's first forfeits.
        overwrite: Whether to delete replays that `record` holds already.
        move_time: This and the next four are a contest's limits, as in `evaluate`.
    """
    limits = given_limits(move_time, start_time, max_memory, max_output, max_faults)
    contest = Contest(limits if bots is None else limits or Limits())
    setup, seed = Setup(game, merge_options(options, more_options)), contest.seed(seed)
    entered = entries(agents, bots)
    if not 2 <= len(entered) <= MAX_ENTRANTS:
        raise ZenvError(f"a tournament takes 2 to {MAX_ENTRANTS} agents, not {len(entered)}")
    tables = tournament_tables(setup, [contest.load(entry, setup) for entry in entered], seed)
    cycle = len(tables[0].seatings)
    games = CONTEST_GAMES if games is DEFAULT_GAMES and bots is not None else games
    games = -(-check_int("games", games, 1, MAX_MATCH_GAMES) // cycle) * cycle
    rounds = _rounds(games, cycle, tables[0].games_at_once, growth=4 if contest.bots else 2)
    runner = Runner(tables, 1 if ray else thread_count(threads), luck_adjusted, is_tournament=True)
    recorder = None if record is None else Recorder(record, tables, TOURNAMENT_SAMPLE, overwrite)
    with progress_bar(progress, "playing") as bar:
        counts = runner.run(games, rounds, contest, recorder, bar, ray)
    if counts.deals == 0:
        raise KeyboardInterrupt
    return summarise(tables, counts, complete=counts.deals == games)


def _rounds(games: int, cycle: int, largest: int, growth: int) -> Iterator[range]:
    """Split the deals into rounds, each a multiple of the `cycle` of seatings.

    The first round is small, so that an early Ctrl-C keeps something. Each is `growth` times as
    large as the one before, up to `largest`.
    """
    first, size = 0, FIRST_ROUND
    while first < games:
        last = min(first + max(1, min(size, largest) // cycle) * cycle, games)
        yield range(first, last)
        first, size = last, min(growth * size, largest)


def summarise(tables: Sequence[Match], counts: Counts, complete: bool) -> Tournament:
    setup, agents = tables[0].setup, range(len(tables[0].agents))
    ratings = _ratings(tables[0], counts).T.tolist()
    adjusted = [
        [None if i == j else counts.adjusted_against[i, j].estimate() for j in agents]
        for i in agents
        if counts.adjusted
    ]
    return Tournament(
        game=setup.game.name,
        options=setup.stored_options,
        games=counts.deals,
        tables=len(tables),
        seed=tables[0].seed,
        cooperative=setup.game.cooperative,
        complete=complete,
        truncated=counts.ended_by(TRUNCATED),
        agents=[_standing(tables[0], counts, agent, *ratings[agent]) for agent in agents],
        cross_table=[[_head_to_head(setup, counts, i, j) for j in agents] for i in agents],
        adjusted_cross_table=adjusted or None,
    )


def _ratings(table: Match, counts: Counts) -> np.ndarray:
    """Each agent's rating, and the low and high end of its interval, as `[3, agents]`."""
    beats, rivals = counts.beats[: counts.deals], len(table.agents) - 1
    beaten_by_a_win = rivals if table.setup.game.cooperative else table.setup.players - 1
    most_in_a_deal = counts.played.sum(axis=0) / counts.deals * beaten_by_a_win / rivals

    def among(agents: list[int]) -> np.ndarray:
        own, rng = beats[:, agents][:, :, agents], np.random.default_rng(table.seed)
        interval = rating_intervals(own, most_in_a_deal[agents], rng)
        return np.array([bradley_terry(own.sum(axis=0)), *interval])

    everybody = list(range(len(table.agents)))
    ratings, stayed = among(everybody), sorted(set(everybody) - withdrawn(table.agents))
    if 2 <= len(stayed) < len(everybody):
        # Walkovers say nothing of the others' strength, and would make every interval vast.
        own = among(stayed)
        ratings += own[0].mean() - ratings[0, stayed].mean()
        ratings[:, stayed] = own
    return ratings


def _standing(
    table: Match, counts: Counts, agent: int, rating: float, low: float, high: float
) -> Standing:
    rate = _clustered_rate(counts.won[:, agent], counts.played[:, agent], counts.deals)
    games, adjusted = int(counts.played[:, agent].sum()), counts.adjusted.get(agent)
    forfeits = [each.first_forfeits[agent] for each in counts.tables if each.forfeits[agent]]
    standing = Standing(
        name=table.agents[agent].name,
        rating=rating,
        rating_low=low,
        rating_high=high,
        games=games,
        win_rate=rate.value,
        ci_low=rate.ci_low,
        ci_high=rate.ci_high,
        forfeits=sum(int(each.forfeits[agent]) for each in counts.tables),
        first_fault=min(forfeits).cause if forfeits else None,
        adjusted=adjusted.result(games, rate.ci_high - rate.ci_low) if adjusted else None,
    )
    return replace(standing, **conduct_fields(table.agents[agent]))


def _head_to_head(setup: Setup, counts: Counts, agent: int, rival: int) -> Estimate | None:
    """One cell of `Tournament.cross_table`."""
    wins, losses = counts.beats[:, agent, rival], counts.beats[:, rival, agent]  # [blocks]
    if setup.game.cooperative and agent != rival:
        ahead, behind = int(wins.sum()), int(losses.sum())
        interval = paired_difference(ahead, behind, counts.deals)
        return Estimate((ahead - behind) / counts.deals, *interval)
    return _clustered_rate(wins, wins + losses, counts.deals) if (wins + losses).any() else None


def _clustered_rate(successes: np.ndarray, trials: np.ndarray, deals: int) -> Estimate:
    """A rate and its interval from counts by block, `[blocks]`, where games share their deals.

    Games of one deal are correlated, so the interval uses an effective sample size:
    `n * (n * p * (1 - p) + 1) / (scatter + 1)`. Here `n` is the sample size if the games of a deal
    always ended alike, and `scatter` is the sum of the blocks' squared residuals. The two ones add
    an imagined deal whose games do end alike, which keeps a small sample cautious.
    """
    successes, trials = successes[:deals], trials[:deals]
    p, per_deal = float(successes.sum() / trials.sum()), max(trials.sum() / deals, 1)
    n = trials.sum() / per_deal
    scatter = np.square((successes - p * trials) / per_deal).sum()
    effective = float(n * (n * p * (1 - p) + 1) / (scatter + 1))
    return Estimate(p, *rate_interval(p * effective, effective))
