"""The scale of a task's normalised score: from `random`'s win rate (0) to `ppo`'s (1)."""

import warnings

from zenv.benchmarking.comparing.baseline import read_baseline
from zenv.benchmarking.comparing.records import Task
from zenv.benchmarking.comparing.results import Scale
from zenv.catalogue import game_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError, ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.players.loading import AgentLike, resolve
from zenv.players.roster import roster
from zenv.support.progress import Progress, part
from zenv.training.protocol import is_shipped

SCALE_GAMES = 100_000  # for each end of a scale that does not ship with the baseline
MIN_SCALE_WIDTH = 0.02  # on a narrower scale, the noise of its two ends would dominate the scores


def scale_for(task: Task, notes: list[str], progress: Progress | None) -> Scale | None:
    """The task's scale: shipped, or else measured now. If it can have none, a note says why."""
    for shipped_task, scale in read_baseline().scales:
        if shipped_task == task:
            return scale
    try:
        with warnings.catch_warnings(record=True, action="always", category=ZenvWarning) as caught:
            scale = measure_scale(task, SCALE_GAMES, progress)
    except ZenvError as reason:
        notes.append(f"{task.game} has no normalised score: {reason}.")
        return None
    notes.extend(f"In {task.game}, {warning.message}." for warning in caught)
    return scale


def measure_scale(task: Task, games: int, progress: Progress | None = None) -> Scale:
    """Play `random` and `ppo` at a task. Raises `ZenvError` if they give no usable scale."""
    if task.game not in game_names() or "ppo" not in roster(task.game):
        raise ZenvError("zenv has no ppo for it")
    setup = setup_without_files(task.game, task.options)
    if task.opponent and not is_shipped(task.opponent, setup):  # a run's files may name any code
        raise ZenvError("its opponent is neither a built-in bot nor of the roster")
    try:
        ppo = resolve("ppo", setup)
    except ZenvError:
        raise ZenvError("ppo cannot play with these options") from None
    scale = Scale(
        random=_win_rate("random", task, games, part(progress, 0, parts=2)),
        ppo=_win_rate(ppo, task, games, part(progress, 1, parts=2)),
    )
    if scale.ppo - scale.random < MIN_SCALE_WIDTH:
        raise ZenvError(
            f"ppo wins {scale.ppo:.1%}, which is too close to random's {scale.random:.1%}"
        )
    return scale


def _win_rate(agent: AgentLike, task: Task, games: int, progress: Progress) -> float:
    agents = [agent, task.opponent] if task.opponent else [agent]
    match = evaluate(task.game, agents, games, seed=0, progress=progress, options=task.options)
    return match.agents[0].win_rate
