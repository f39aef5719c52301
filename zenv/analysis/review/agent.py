"""An agent's costliest mistakes: `zenv.review`, which is exact or else estimated."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from zenv.analysis.exact_values import load_positional
from zenv.analysis.measure import measure_of
from zenv.analysis.review.estimated import review_by_rollouts
from zenv.analysis.review.exact import review_exactly
from zenv.analysis.review.report import Review
from zenv.analysis.review.rollouts import rollout_coach
from zenv.arena.match import Match
from zenv.arena.seating import plan_matches
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import solver_for
from zenv.errors import NoSolverError, ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.bots import best_play
from zenv.players.loading import AgentLike, resolve
from zenv.reports import plots
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar
from zenv.support.threads import thread_count


@entry_point
def review(
    game: Game | str,
    agent: AgentLike,
    coach: AgentLike | None = None,
    *,
    against: AgentLike | None = None,
    chart: StrPath | None = None,
    overwrite: bool = False,
    top: int = 5,
    games: int = 1000,
    rollouts: int = 10_000,
    seed: int | None = 0,
    threads: int | None = None,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Review:
    """Find an agent's costliest mistakes.

    The review is exact if no coach is named and a solver can judge the agent. Otherwise it is
    estimated: other moves are tried in the agent's positions, and the coach plays on from there.

    Args:
        coach: Who plays the rollouts of an estimated review; by default the agent that `advise`
            would ask.
        against: The opponent: by default `optimal` in an exact review, or else the game's default
            opponent. In a co-operative game it is the teammate, and by default the agent takes all
            seats.
        chart: A picture file to write, in a game whose exact review has a chart.
        overwrite: Whether to replace a file there that is no picture of zenv's.
        games: In an estimated review, how many games to take positions from.
        rollouts: In an estimated review, how many rollouts measure each mistake.
    """
    options = merge_options(options, more_options)
    options = with_trained_options(game, [agent, against, coach], options)
    top = check_int("top", top, 1, 100)
    games = check_int("games", games, 20, 1_000_000)
    rollouts = check_int("rollouts", rollouts, 100, 10_000_000)
    seed = check_seed(seed)
    threads = thread_count(threads)
    setup = Setup(game, options)
    player = resolve(agent, setup)
    rival = None if against is None else resolve(against, setup)
    if chart is not None:
        plots.check_path(chart, overwrite)
        _require_chart(setup, coach)

    if coach is None:
        try:
            with progress_bar(progress, "reviewing") as bar:
                result = _review_by_solver(player, rival, top, bar)
        except NoSolverError:
            if chart is not None:
                raise
            coach = rollout_coach(setup)
        else:
            if chart is not None:
                result.save_chart(chart, overwrite=overwrite)
            return result

    match = _match_to_watch(player, rival, seed, options)
    with progress_bar(progress, "reviewing") as bar:
        return review_by_rollouts(match, resolve(coach, setup), top, games, rollouts, threads, bar)


def _review_by_solver(
    player: Agent, rival: Agent | None, top: int, progress: StagedProgress
) -> Review:
    """The exact review; or `NoSolverError`, if no solver can judge this game and these agents."""
    setup = player.setup
    solver = solver_for(setup)
    player = load_positional(player, setup)
    if rival is None:
        rival = player if setup.is_team else best_play(setup)
    result = review_exactly(solver, player, load_positional(rival, setup), top, progress)
    return dataclasses.replace(result, measure=measure_of(setup))


def _match_to_watch(
    player: Agent, other: Agent | None, seed: int, options: Mapping[str, Any]
) -> Match:
    """The player's match with `other`, if given, as its opponent; or in co-op, its teammate."""
    game = player.setup.game
    if game.cooperative or other is None:
        (match,) = plan_matches(game, [player], seed, other, options)
    else:
        (match,) = plan_matches(game, [player, other], seed, None, options)
    return match


def _require_chart(setup: Setup, coach: AgentLike | None) -> None:
    if coach is not None:
        raise ZenvError("only an exact review has a chart; leave out the coach")
    if setup.game.solver is None or solver_for(setup).chart is None:
        raise ZenvError(f"a review of {setup.game.name} has no chart")
