"""All against all: `zenv.tournament`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from zenv.arena.counts import Counts
from zenv.arena.luck import luck_method
from zenv.arena.match import MAX_MATCH_GAMES, Match, mixed_teams, tournament_tables
from zenv.arena.recording import TOURNAMENT_SAMPLE, Recorder
from zenv.arena.runner import Runner
from zenv.contests.contest import (
    CONTEST_GAMES,
    DEFAULT_GAMES,
    DEFAULT_SEED,
    Contest,
    Entry,
    conduct_fields,
    entries,
    given_limits,
    withdrawn,
)
from zenv.contests.folders import submissions
from zenv.engine import Game
from zenv.engine.endings import TRUNCATED
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.measuring.standings import Standing, Tournament
from zenv.players.external.limits import Limits
from zenv.players.loading import AgentLike, name_of
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import paired_difference, rate_interval
from zenv.stats.ratings import bradley_terry, rating_intervals
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.threads import thread_count

MAX_ENTRANTS, MAX_CROSS_PLAY = 64, 16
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
    luck_adjusted: bool | StrPath = False,
    cross_play: bool = False,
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
        luck_adjusted: As in `evaluate`. It also adds an `adjusted_cross_table`.
        cross_play: In a co-operative game, also play each agent with each other as its teammate.
        bots: A folder, each of whose .py files and subfolders enters. This makes it a contest.
        record: A folder for replays of each table's first games, and each agent's first forfeits.
        overwrite: Whether to delete replays that `record` holds already.
        move_time: This and the next four are a contest's limits, as in `evaluate`.
    """
    limits = given_limits(move_time, start_time, max_memory, max_output, max_faults)
    contest = Contest(limits if bots is None else limits or Limits())
    setup, seed = Setup(game, merge_options(options, more_options)), contest.seed(seed)
    entered, skipped = entries(agents), dict[str, str]()
    if bots is not None:
        found, skipped = submissions(bots, [each.label or name_of(each.source) for each in entered])
        entered += [Entry(source, label) for label, source in found.items()]
    most = MAX_CROSS_PLAY if cross_play else MAX_ENTRANTS
    if not 2 <= len(entered) <= most:
        raise ZenvError(f"a tournament takes 2 to {most} agents, not {len(entered)}")
    if cross_play and not (setup.game.cooperative and setup.players > 1):
        raise ZenvError("cross-play needs teammates: a co-operative game with 2 or more players")
    games = CONTEST_GAMES if games is DEFAULT_GAMES and bots is not None else games
    games = check_int("games", games, 1, MAX_MATCH_GAMES)
    players = [contest.load(entry, setup) for entry in entered]
    teams = mixed_teams(setup, players, seed) if cross_play else {}
    tables = [*tournament_tables(setup, players, seed), *teams.values()]
    recorder = None if record is None else Recorder(record, tables, TOURNAMENT_SAMPLE, overwrite)

    with progress_bar(progress, "playing") as bar, contest:
        luck = luck_method(setup, luck_adjusted)
        runner = Runner(tables, 1 if ray else thread_count(threads), luck, is_tournament=True)
        while True:
            cycle = len(runner.tables[-1].seatings)
            planned = -(-games // cycle) * cycle
            rounds = _rounds(planned, cycle, tables[0].games_at_once, 4 if contest.bots else 2)
            must_reseat = partial(_must_reseat, runner.tables)
            counts = runner.run(planned, rounds, contest, recorder, bar, must_reseat, ray)
            if not must_reseat(counts):
                break
            runner = replace(
                runner, tables=tournament_tables(setup, players, seed, withdrawn(players))
            )
            contest.start_over()
            if recorder:
                recorder.start_over(runner.tables)
    if recorder:
        recorder.write()
    if counts.deals == 0:
        raise KeyboardInterrupt
    result = replace(summarise(runner.tables, counts, counts.deals == planned), skipped=skipped)
    return _with_cross_play(result, list(teams), counts) if cross_play else result


def _must_reseat(tables: Sequence[Match], counts: Counts, *_: object) -> bool:
    """Whether to start over without the withdrawn bots, since they spoil other agents' tables.

    That is worth it in the first round, and whenever no table is left that can play.
    """
    setup, agents = tables[0].setup, tables[0].agents
    out = withdrawn(agents)
    if setup.players == 2 or setup.game.cooperative or len(agents) - len(out) < 2:
        return False
    spoilt = [table.seats_any(out) for table in tables]
    return all(spoilt) or (any(spoilt) and counts.deals <= FIRST_ROUND)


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
    ratings, out = _ratings(tables[0], counts).T.tolist(), withdrawn(tables[0].agents)

    def matrix(cell: Callable[[int, int], Estimate | None]) -> list[list[Estimate | None]]:
        return [[None if i == j or {i, j} & out else cell(i, j) for j in agents] for i in agents]

    def adjusted(*pair: int) -> Estimate | None:
        totals = counts.adjusted_against.get((pair[0], pair[1]))
        return totals.estimate() if totals else None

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
        cross_table=matrix(partial(_head_to_head, setup, counts)),
        adjusted_cross_table=matrix(adjusted) if counts.adjusted else None,
    )


def _with_cross_play(
    result: Tournament, pairs: list[tuple[int, int]], counts: Counts
) -> Tournament:
    """The tables of `pairs` come after one for each agent alone."""
    agents = range(len(result.agents))
    numbers = {pair: n for n, pair in enumerate([*((a, a) for a in agents), *pairs])}
    grid = [[numbers.get((a, b), numbers.get((b, a), 0)) for b in agents] for a in agents]

    def counted(table: int) -> Estimate | None:
        wins = int(counts.tables[table].wins[:, 0].sum())
        games = int(counts.tables[table].played.sum())
        return Estimate(wins / games, *rate_interval(wins, games)) if games else None

    def adjusted(table: int) -> Estimate | None:
        return counts.adjusted[table].estimate() if table in counts.adjusted else None

    return replace(
        result,
        cross_play=[[*map(counted, row)] for row in grid],
        adjusted_cross_play=[[*map(adjusted, row)] for row in grid] if counts.adjusted else None,
    )


def _ratings(table: Match, counts: Counts) -> np.ndarray:
    """Each agent's rating, and the low and high end of its interval, as `[3, agents]`."""
    beats, rivals = counts.beats[: counts.deals].copy(), len(table.agents) - 1
    out = list(withdrawn(table.agents))
    beats[:, :, out], beats[:, out] = -(-counts.deals // len(beats)), 0  # as if they always lost
    beaten_by_a_win = rivals if table.setup.game.cooperative else table.setup.players - 1
    most_in_a_deal = counts.played.sum(axis=0) / counts.deals * beaten_by_a_win / rivals

    def among(agents: list[int]) -> np.ndarray:
        own, rng = beats[:, agents][:, :, agents], np.random.default_rng(table.seed)
        interval = rating_intervals(own, most_in_a_deal[agents], rng)
        return np.array([bradley_terry(own.sum(axis=0)), *interval])

    everybody = list(range(len(table.agents)))
    ratings, stayed = among(everybody), sorted(set(everybody) - set(out))
    if 2 <= len(stayed) < len(everybody):
        # Those losses say nothing of the others' strength, so rate the others among themselves.
        own = among(stayed)
        ratings += own[0].mean() - ratings[0, stayed].mean()
        ratings[:, stayed] = own
    return ratings


def _standing(
    table: Match, counts: Counts, agent: int, rating: float, low: float, high: float
) -> Standing:
    played, missed = counts.played[:, agent], int(counts.missed[agent])
    games, adjusted = int(played.sum()) + missed, counts.adjusted.get(agent)
    rate = Estimate(0.0, 0.0, 1.0)
    if missed:  # it forfeits those games, though they count for nobody else
        wins = int(counts.won[:, agent].sum())
        rate = Estimate(wins / games, *rate_interval(wins, games))
    elif games:
        rate = _clustered_rate(counts.won[:, agent], played, counts.deals)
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
        forfeits=missed + sum(int(each.forfeits[agent]) for each in counts.tables),
        first_fault=min(forfeits).cause if forfeits else None,
        adjusted=adjusted.result(games, rate.ci_high - rate.ci_low) if adjusted else None,
    )
    return replace(standing, **conduct_fields(table.agents[agent]))


def _head_to_head(setup: Setup, counts: Counts, agent: int, rival: int) -> Estimate | None:
    """One cell of `Tournament.cross_table`."""
    wins, losses = counts.beats[:, agent, rival], counts.beats[:, rival, agent]  # [blocks]
    if setup.game.cooperative:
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
