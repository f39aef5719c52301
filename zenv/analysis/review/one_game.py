"""The mistakes in one recorded game: `zenv.review_replay`."""

from collections.abc import Sequence
from dataclasses import replace

from zenv.analysis.measure import WHAT_SCORES_ARE, WIN_CHANCE
from zenv.analysis.review.estimated_seats import RolloutJudge
from zenv.analysis.review.exact_seats import ExactJudge
from zenv.analysis.review.one_game_report import ReplayReview, SeatReview
from zenv.analysis.review.played_game import PlayedGame
from zenv.analysis.review.rollouts import rollout_coach
from zenv.analysis.review.verdicts import Verdict
from zenv.arena.ending_words import GIVEN_UP, ending_in_words, team_ending_in_words
from zenv.arena.replay import Replay, outcome
from zenv.arena.viewpoint import Hands
from zenv.engine.chance import check_seed
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.solver import has_solver
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike, resolve
from zenv.reports import plots
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar
from zenv.support.threads import thread_count


@entry_point
def review_replay(
    replay: Replay | StrPath,
    coach: AgentLike | None = None,
    *,
    seat: int | None = None,
    all_hands: bool = False,
    chart: StrPath | None = None,
    overwrite: bool = False,
    top: int = 5,
    rollouts: int = 3000,
    seed: int | None = 0,
    threads: int | None = None,
    progress: StagedProgress | bool | None = None,
) -> ReplayReview:
    """Go through one game, finished or not, for how each seat played, and its costliest mistakes.

    Args:
        replay: A replay, or the path of its file. It holds the game's options.
        coach: Estimate against this agent. Without one the review is exact where a solver
            applies, and elsewhere estimated against the agent that `advise` would ask.
        seat: Review only this one. Where hands are private, the default is the replay's `own_seat`.
        all_hands: Review every seat although hands are private, which shows them.
        chart: A PNG, SVG or PDF file to draw the win chances in.
        overwrite: Whether to replace a file there that is no picture of zenv's.
        top: The most mistakes to list for each seat.
        rollouts: How many rollouts measure each estimated mistake. A verdict gets up to 17 times
            as many, and each point of the chart an eighth as many.
        seed: Fixes those rollouts. None draws a new one.

    Returns:
        A `SeatReview` for each seat. Exact ones also split the result into skill and luck.
    """
    top = check_int("top", top, 1, 100)
    rollouts = check_int("rollouts", rollouts, 100, 10_000_000)
    seed = check_seed(seed)
    threads = thread_count(threads)
    if not isinstance(replay, Replay):
        replay = Replay.read(replay)
    wanted = _seats_to_review(replay, seat, all_hands)
    game = PlayedGame(replay)
    setup = game.setup
    exact = coach is None and has_solver(setup)
    if chart is not None:
        plots.check_path(chart, overwrite)

    judge: ExactJudge | RolloutJudge
    with progress_bar(progress, "reviewing") as bar:
        if exact:
            judge = ExactJudge(game, top)
        else:
            agent = rollout_coach(setup) if coach is None else resolve(coach, setup)
            judge = RolloutJudge(game, agent, top, rollouts, seed, threads, bar)
            if chart is not None and judge.why_no_chart:
                raise ZenvError(judge.chart_note)
        seats = [
            judge.review(number) if number in wanted else SeatReview(name, None, [])
            for number, name in enumerate(game.names)
        ]
    if game.offender is not None and game.offender in wanted:
        seats[game.offender] = _as_offender(seats[game.offender])
    result = ReplayReview(
        game=setup.game.name,
        options=setup.stored_options,
        exact=exact,
        coach=judge.coach,
        moves=len(game.actions),
        **outcome(game.end, 0),
        seats=seats,
        seed=None if exact else seed,
        correction=replay.correction,
        result=replay.epilogue or _result_in_words(game),
        dead_end=game.dead_end,
        measure=game.measure,
        method=judge.method if game.measure == WIN_CHANCE else f"{judge.method} {WHAT_SCORES_ARE}",
        chart_note=judge.chart_note,
    )
    if chart is not None:
        result.save_chart(chart, overwrite=overwrite)
    return result


def _seats_to_review(replay: Replay, seat: int | None, all_hands: bool) -> Sequence[int]:
    """A seat's review gives its hand away, so only those whose hands may be shown."""
    viewer = replay.viewer(seat, all_hands)
    if viewer is None:
        raise ZenvError(
            "several people played with private hands: ask for a seat, or for all hands"
        )
    if viewer is Hands.ALL or viewer == THE_ACTOR:
        return range(replay.setup.players)
    return [viewer]


def _as_offender(seat: SeatReview) -> SeatReview:
    summary = f"{seat.name} forfeited the game. Until then: {seat.summary}"
    return replace(seat, verdict=Verdict.WORSE, summary=summary)


def _result_in_words(game: PlayedGame) -> str:
    last = game.positions.take(game.positions.rows[-1:])
    if not len(last.running()):
        return ending_in_words(last, game.names)
    if game.dead_end:
        return team_ending_in_words(game.setup.game, GIVEN_UP, won=False)
    return "Unfinished"
