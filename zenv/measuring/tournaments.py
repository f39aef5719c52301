"""All against all: `zenv.tournament`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from zenv.arena.host import Entry, Host, entries
from zenv.arena.luck.methods import luck_method
from zenv.arena.match import MAX_MATCH_GAMES
from zenv.arena.recording import TOURNAMENT_SAMPLE, Recorder, Recording
from zenv.arena.rounds import Runner, Schedule, growing_rounds
from zenv.arena.seating import mixed_teams, tournament_matches
from zenv.contests.contest import Contest
from zenv.contests.folders import submissions
from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.measuring.arguments import (
    DEFAULT_GAMES,
    DEFAULT_SEED,
    check_concurrency,
    choose_host,
    choose_seed,
    split_limits,
)
from zenv.measuring.standings import Tournament
from zenv.measuring.tournament_summary import TournamentSummary
from zenv.players.adopting import with_trained_options
from zenv.players.external.limits import Limits
from zenv.players.loading import AgentLike, name_of
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.signals import StopRequest, stop_requests
from zenv.support.threads import thread_count

MAX_ENTRANTS, MAX_CROSS_PLAY = 64, 16
CONTEST_GAMES = 1000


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
    sandbox: bool = True,
    concurrency: int = 1,
    resume: bool = False,
    record: StrPath | None = None,
    overwrite: bool = False,
    options: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Tournament:
    """Play all against all on the same deals, and rate the agents.

    An agent that raises or plays an illegal action forfeits that game. Ctrl-C ends the tournament
    early, and the result then covers the deals that all tables have finished.

    Args:
        games: How many games each table plays. It is rounded up, so that every agent has every seat
            equally often. With `bots`, the default is 1,000.
        luck_adjusted: As in `evaluate`. It also adds an `adjusted_cross_table`.
        cross_play: In a co-operative game, also play each agent with each other as its teammate.
        bots: A folder, each of whose .py files and subfolders enters; or one such file. This
            makes it a contest.
        sandbox: Whether to [confine](contests.md#the-sandbox) those bots, or give them your rights.
        record: A folder for replays of each table's first games, and each agent's first forfeits.
        overwrite: Whether to delete replays that `record` holds already.
        concurrency: As in `evaluate`, over all tables together.
        resume: Whether to go on from the calls that `record` holds.
        keywords: The game's options, and a contest's limits, as in `evaluate`.
    """
    limits, more_options = split_limits(keywords)
    entered = entries(agents)
    sources = [entry.source for entry in entered]
    setup = Setup(game, with_trained_options(game, sources, merge_options(options, more_options)))
    skipped: dict[str, str] = {}
    if bots is not None:
        limits = limits or Limits()
        games = CONTEST_GAMES if games is DEFAULT_GAMES else games
        found, skipped = submissions(bots, [each.label or name_of(each.source) for each in entered])
        entered += [Entry(source, label) for label, source in found.items()]
    _check_entrants(setup, len(entered), cross_play)
    games = check_int("games", games, 1, MAX_MATCH_GAMES)
    concurrency = check_concurrency(concurrency)
    recording = Recording(record, overwrite, resume)
    recording.check()
    if resume and ray:
        raise ZenvError("resume does not go with ray, whose workers keep no journal")
    seed = choose_seed(seed, limits, recording)

    host = choose_host(setup.game, entered, limits, sandbox)
    players = [host.load(entry, setup) for entry in entered]
    teams = mixed_teams(setup, players, seed) if cross_play else {}
    matches = [*tournament_matches(setup, players, seed), *teams.values()]
    with ExitStack() as stack:
        bar = stack.enter_context(progress_bar(progress, "playing"))
        runner = Runner(
            matches,
            threads=1 if ray else thread_count(threads),
            batch_size=matches[0].games_at_once,
            luck=luck_method(setup, luck_adjusted),
            forgives=True,
        )
        recorder = None
        if record is not None:
            recorder = stack.enter_context(Recorder(recording, matches, TOURNAMENT_SAMPLE))
            transcript = None if ray else recorder.transcript
            runner = replace(runner, selection=recorder.selection, transcript=transcript)
        stack.enter_context(host)
        summary = TournamentSummary(matches, list(teams))
        with stop_requests() as stop:
            while True:
                schedule = _schedule(host, runner, games, bar, stop, ray)
                schedule = schedule._replace(concurrency=concurrency)
                _play(host, runner, schedule, summary, recorder)
                if stop or not summary.needs_new_seating():
                    break
                matches = tournament_matches(setup, players, seed, summary.left_out())
                runner = replace(runner, matches=matches)
                summary = summary.starting_over(matches)
                if recorder:
                    recorder.start_over(matches)
        if recorder and stop:
            recorder.is_unfinished = True
    if summary.deals == 0:
        raise KeyboardInterrupt
    return replace(summary.result(complete=not stop), skipped=skipped)


def _check_entrants(setup: Setup, entrants: int, cross_play: bool) -> None:
    most = MAX_CROSS_PLAY if cross_play else MAX_ENTRANTS
    if not 2 <= entrants <= most:
        raise ZenvError(f"a tournament takes 2 to {most} agents, not {entrants}")
    if cross_play and not (setup.game.cooperative and setup.players > 1):
        raise ZenvError("cross-play needs teammates: a co-operative game with 2 or more players")


def _schedule(
    host: Host, runner: Runner, games: int, bar: Progress, stop: StopRequest, ray: str | None
) -> Schedule:
    cycle = len(runner.matches[-1].seatings)
    planned = math.ceil(games / cycle) * cycle
    growth = 4 if isinstance(host, Contest) else 2  # a contest resets its bots for each round
    rounds = growing_rounds(planned, cycle, runner.batch_size, growth)
    return Schedule(rounds, planned, bar, stop, ray)


def _play(
    host: Host,
    runner: Runner,
    schedule: Schedule,
    summary: TournamentSummary,
    recorder: Recorder | None,
) -> None:
    """Play and count the rounds, unless it turns out that the agents must be seated again."""
    with closing(host.play(runner, schedule)) as played_rounds:
        for played in played_rounds:
            summary.add(played)
            if recorder:
                recorder.add(played)
            if summary.needs_new_seating():
                return
            if recorder and host.can_reveal_seed:
                recorder.write()
