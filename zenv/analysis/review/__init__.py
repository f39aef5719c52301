"""An agent's costliest mistakes: `zenv.review`."""

from collections.abc import Mapping
from typing import Any

from zenv.analysis.exact_values import positional
from zenv.analysis.review.estimated import review_by_rollouts, rollout_coach
from zenv.analysis.review.exact import review_exactly
from zenv.analysis.review.report import Review
from zenv.arena.schedule import plan_matches
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import solver_for
from zenv.errors import NoSolverError, ZenvError
from zenv.players.loading import AgentLike, resolve
from zenv.support import plots
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import StagedProgress
from zenv.support.threads import thread_count


def review(
    game: Game | str,
    agent: AgentLike,
    coach: AgentLike | None = None,
    *,
    against: AgentLike | None = None,
    chart: StrPath | None = None,
    top: int = 5,
    games: int = 1000,
    rollouts: int = 10_000,
    seed: int | None = 0,
    threads: int | None = None,
    progress: StagedProgress | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Review:
    """Find an agent's costliest mistakes.

    The review is exact if no coach is named and a solver can judge the agent. Otherwise it is
    estimated: other moves are tried in the agent's positions, and the coach plays on from there.

    Args:
        game: A game's name, or a `Game`.
        agent: An agent's name or path, a bot, a `Policy`, a model or an `Agent`.
        coach: Who plays the rollouts of an estimated review; by default `heuristic`.
        against: The opponent: by default `optimal` in an exact review, or else the game's default
            opponent. In a co-operative game it is the teammate, and by default the agent takes all
            seats.
        chart: A picture file to write, in a game whose exact review has a chart.
        top: How many mistakes to report.
        games: In an estimated review, how many games to take positions from.
        rollouts: In an estimated review, how many rollouts measure each mistake.
        seed: Fixes every deal and every random choice. None draws a new one.
        threads: The most threads to use; by default, every core. It changes no result.
        progress: Called as `progress(done, total, stage)` while the work goes on.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        A `Review`, with the mistakes in order of cost.
    """
    options = merge_options(options, more_options)
    top, games = check_int("top", top, 1, 100), check_int("games", games, 20, 1_000_000)
    rollouts = check_int("rollouts", rollouts, 100, 10_000_000)
    seed, threads, setup = check_seed(seed), thread_count(threads), Setup(game, options)
    player = resolve(agent, setup)
    rival = None if against is None else resolve(against, setup)
    if chart is not None:
        _check_chart(chart, setup, coach)
    if coach is None:
        try:
            solver, judged = solver_for(setup), positional(player, setup)
            opponent = positional(rival or "optimal", setup)
            result = review_exactly(solver, judged, opponent, top, progress)
        except NoSolverError:
            if chart is not None:
                raise
            coach = rollout_coach(setup)
        else:
            if chart is not None:
                result.save_chart(chart)
            return result

    is_team = setup.game.cooperative
    sources = [player, rival] if rival and not is_team else [player]
    (match,) = plan_matches(setup.game, sources, seed, rival if is_team else None, options)
    return review_by_rollouts(match, resolve(coach, setup), top, games, rollouts, threads, progress)


def _check_chart(path: StrPath, setup: Setup, coach: AgentLike | None) -> None:
    plots.check_path(path)
    if coach is not None:
        raise ZenvError("only an exact review has a chart; leave out the coach")
    if setup.game.solver is None or solver_for(setup).chart is None:
        raise ZenvError(f"a review of {setup.game.name} has no chart")
