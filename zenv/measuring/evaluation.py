"""One match, with intervals: `zenv.evaluate`."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from zenv.arena.host import Agents, Host, entries
from zenv.arena.luck.methods import luck_method
from zenv.arena.match import MAX_MATCH_GAMES, Match, pieces
from zenv.arena.recording import MAX_RECORDED_GAMES, Recorder, Recording, Selection
from zenv.arena.rounds import Runner, Schedule, growing_rounds
from zenv.arena.seating import Teammates, plan_matches
from zenv.arena.stopping import Stopper, StoppingRule
from zenv.contests.contest import Contest
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.game import find_game
from zenv.engine.setup import merge_options
from zenv.engine.variants import Vary
from zenv.errors import AgentError, ZenvError
from zenv.measuring.arguments import (
    DEFAULT_GAMES,
    DEFAULT_SEED,
    check_concurrency,
    choose_host,
    choose_seed,
    split_limits,
)
from zenv.measuring.game_results import MAX_KEPT_GAMES
from zenv.measuring.match_results import Evaluation
from zenv.measuring.match_summary import MatchSummary
from zenv.players.adopting import with_trained_variety
from zenv.support.capacity import require_memory
from zenv.support.checking import check_float, check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.threads import thread_count

DEFAULT_MARGIN = 0.02


@entry_point
def evaluate(
    game: Game | str,
    agents: Agents,
    games: int = DEFAULT_GAMES,
    seed: int | None = DEFAULT_SEED,
    *,
    teammates: Teammates = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    luck_adjusted: bool | StrPath = False,
    precision: float | None = None,
    until_decided: bool = False,
    margin: float = DEFAULT_MARGIN,
    outcomes: bool = False,
    vary: Vary | None = None,
    concurrency: int = 1,
    resume: bool = False,
    options: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Evaluation:
    """Play a match, and report each agent's win rate with its 95% interval.

    In a competitive game the agents play each other, and move one seat left from game to game. A
    lone agent meets the game's default opponent. If two agents must fill more seats, the second
    takes all but one. Alone or in co-op, each agent plays the same deals separately.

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
        until_decided: Play until one of two agents is shown to be better, or their scores are
            shown to differ by less than `margin`. The result then has a `verdict`.
        outcomes: Whether to keep each game's result, in `outcomes`.
        vary: Options to draw anew for each game, as in an environment. It does not go with
            `luck_adjusted`, `record` or a contest.
        concurrency: How many calls of [slow Python bots](slow-agents.md) to keep in flight.
        resume: Whether to go on from the calls that `record` holds.
        keywords: The game's options, and a contest's limits: `move_time`, `start_time`,
            `max_memory`, `max_output` and `max_faults`. Any limit makes it a
            [contest](contests.md#limits): Python bots run in processes of their own, and the
            default seed is secret.

    Returns:
        An `Evaluation`. Its `agents` has an entry for each seat's agent, or alone and in co-op for
        each agent given.

    Raises:
        AgentError: If a bot fails. Like a `KeyboardInterrupt` that ends the match, it has a
            `result`: the `Evaluation` of the games so far, or None if there are none.
    """
    limits, more_options = split_limits(keywords)
    if margin != DEFAULT_MARGIN and not until_decided:
        raise ZenvError("margin is for until_decided; for the width of an interval, give precision")
    rule = _stopping_rule(precision, margin if until_decided else None)
    recording = Recording(record, overwrite, resume)
    recording.check()
    concurrency = check_concurrency(concurrency)
    most = MAX_KEPT_GAMES if outcomes else MAX_MATCH_GAMES
    if rule and record is not None:
        most = min(most, MAX_RECORDED_GAMES)
    games = most if rule and games is DEFAULT_GAMES else check_int("games", games, 1, most)
    entered = entries(agents)
    host = choose_host(find_game(game), [*entered, *entries(teammates or [])], limits)
    sources = [entry.source for entry in (*entered, *entries(teammates or []))]
    options, vary = with_trained_variety(game, sources, merge_options(options, more_options), vary)
    if vary and (luck_adjusted or record is not None or isinstance(host, Contest)):
        raise ZenvError(
            f"luck adjustment, replays and contests need one value of {' and '.join(vary)} for all "
            "games: give it as an option"
        )
    matches = plan_matches(
        game, entered, choose_seed(seed, limits, recording), teammates, options, host.load, vary
    )
    setup = matches[0].setup
    if until_decided and (len(entered) > 2 or (setup.is_team and len(entered) < 2)):
        raise ZenvError(f"until_decided compares two agents, not {len(entered)}")

    size = _games_at_once(matches, games, batch_size)
    cycle = len(matches[0].seatings)
    stopper = Stopper(rule, setup.is_team, games, cycle) if rule else None
    # Where streamed games are cut off depends on their lengths, and so needs such intervals too.
    follower = None
    if not stopper and host.streams(matches):
        follower = Stopper(StoppingRule(None, None), setup.is_team, games, cycle)
    summary = MatchSummary(matches, stopper, keeps_games=outcomes, follower=follower)
    with ExitStack() as stack:
        bar = stack.enter_context(progress_bar(progress, "playing"))
        luck = luck_method(setup, luck_adjusted)
        runner = Runner(matches, thread_count(threads), size, luck)
        recorder = None
        if record is not None:
            recorder = stack.enter_context(Recorder(recording, matches, Selection(games)))
            runner = replace(runner, selection=recorder.selection, transcript=recorder.transcript)
        stack.enter_context(host)
        schedule = Schedule(
            _rounds(runner, games, stopper, host),
            games,
            _toward_stop(bar, stopper, len(matches)),
            concurrency=concurrency,
            may_split=True,
            may_end_early=stopper is not None,
            has_batch_size=batch_size is not None,
        )
        try:
            _play(host, runner, schedule, summary, recorder)
        except (AgentError, KeyboardInterrupt) as error:
            _attach(summary.partial_result(), error, can_resume=recorder is not None)
            raise
    return summary.result()


def _play(
    host: Host, runner: Runner, schedule: Schedule, summary: MatchSummary, recorder: Recorder | None
) -> None:
    with closing(host.play(runner, schedule)) as played_rounds:
        for played in played_rounds:
            is_met = summary.add(played)
            if recorder:
                recorder.add(played)
                if host.can_reveal_seed:
                    recorder.write()
            if is_met:
                return


def _attach(result: Evaluation | None, error: BaseException, can_resume: bool) -> None:
    vars(error)["result"] = result
    if result:
        error.add_note(f"Its `result` has the first {result.games:,} games.")
    if can_resume:
        error.add_note("To go on, make the same call with resume=True.")


def _stopping_rule(precision: float | None, margin: float | None) -> StoppingRule | None:
    if precision is None and margin is None:
        return None
    return StoppingRule(
        None if precision is None else check_float("precision", precision, 0.0001, 0.25),
        None if margin is None else check_float("margin", margin, 0.0001, 0.5),
    )


def _games_at_once(matches: Sequence[Match], games: int, batch_size: int | None) -> int:
    """`batch_size`, or else what suits the agents. It must fit in memory."""
    if batch_size is None:
        size = min(match.games_at_once for match in matches)
    else:
        size = check_int("batch_size", batch_size, 1, MAX_GAMES)
    size = min(size, games)
    needed = size * max(match.bytes_per_game for match in matches)
    require_memory(needed, f"{size:,} games at once", "batch_size")
    return size


def _rounds(runner: Runner, games: int, stopper: Stopper | None, host: Host) -> Iterable[range]:
    """A round ends at each look. A contest may discard one, so its rounds ignore the batch size."""
    largest = runner.batch_size
    if isinstance(host, Contest):
        largest = min(match.games_at_once for match in runner.matches)
        if not stopper:
            return growing_rounds(games, len(runner.matches[0].seatings), largest, growth=4)
    looks = stopper.looks if stopper else [games]
    stretches = itertools.starmap(range, itertools.pairwise([0, *looks]))
    return (piece for stretch in stretches for piece in pieces(stretch, largest))


def _toward_stop(bar: Progress, stopper: Stopper | None, matches: int) -> Progress:
    """With a stopping rule, a bar should run to where that is expected to stop."""
    if stopper is None:
        return bar

    def show(done: int, cap: int) -> None:
        bar(done, max(done, min(cap, stopper.expected_games * matches)))

    return show
