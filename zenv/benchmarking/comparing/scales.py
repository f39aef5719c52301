"""The scale of a problem's normalised score: from `random`'s win rate (0) to `ppo`'s (1)."""

import warnings

from zenv.benchmarking.comparing.baseline import shipped_scale
from zenv.benchmarking.comparing.problems import Problem
from zenv.benchmarking.comparing.results import Scale
from zenv.catalogue import game_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError, ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.players.loading import AgentLike, resolve
from zenv.players.roster import roster
from zenv.stats.estimate import Estimate
from zenv.support.progress import Progress, part
from zenv.training.protocol import is_shipped

SCALE_GAMES = 100_000  # for each end of a scale that does not ship with the baseline
MIN_SCALE_WIDTH = 0.02  # on a narrower scale, the noise of its two ends would dominate the scores


def scale_for(problem: Problem, notes: list[str], progress: Progress | None) -> Scale | None:
    """The problem's scale: shipped, or else measured now. If it can have none, a note says why."""
    shipped = shipped_scale(problem)
    if shipped:
        return shipped
    try:
        with warnings.catch_warnings(record=True, action="always", category=ZenvWarning) as caught:
            scale = measure_scale(problem, SCALE_GAMES, progress)
    except ZenvError as reason:
        notes.append(f"{problem.game} has no normalised score: {reason}.")
        return None
    notes.extend(f"In {problem.game}, {warning.message}." for warning in caught)
    return scale


def measure_scale(problem: Problem, games: int, progress: Progress | None = None) -> Scale:
    """Play `random` and `ppo` at a problem. Raises `ZenvError` if they give no usable scale."""
    if problem.game not in game_names() or "ppo" not in roster(problem.game):
        raise ZenvError("zenv has no ppo for it")
    setup = setup_without_files(problem.game, problem.options)
    partner = problem.opponent or problem.teammate
    if partner and not is_shipped(partner, setup):  # a run's files may name any code
        role = "opponent" if problem.opponent else "teammate"
        raise ZenvError(f"its {role} is neither a built-in bot nor of the roster")
    try:
        ppo = resolve("ppo", setup)
    except ZenvError:
        raise ZenvError("ppo cannot play with these options") from None
    scale = Scale(
        random=win_rate("random", problem, games, part(progress, 0, parts=2)).value,
        ppo=win_rate(ppo, problem, games, part(progress, 1, parts=2)).value,
    )
    if scale.ppo - scale.random < MIN_SCALE_WIDTH:
        raise ZenvError(
            f"ppo wins {scale.ppo:.1%}, which is too close to random's {scale.random:.1%}"
        )
    return scale


def win_rate(
    agent: AgentLike, problem: Problem, games: int, progress: Progress | bool = False
) -> Estimate:
    """An agent's win rate in the matches by which the problem measures its runs."""
    match = evaluate(
        problem.game,
        [agent, problem.opponent] if problem.opponent else [agent],
        games,
        seed=0,
        teammates=problem.teammate,
        progress=progress,
        vary=problem.measured_vary,
        options=problem.options,
    )
    return match.agents[0].estimate
