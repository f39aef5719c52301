"""The two ends of the normalised score: what `random` and `ppo` win at a task."""

import warnings

from zenv.arena.evaluation import evaluate
from zenv.catalogue import game_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.loading import resolve
from zenv.players.roster import roster
from zenv.support.progress import Progress, part
from zenv.training.comparing.results import Scale
from zenv.training.comparing.runs import Task
from zenv.training.protocol import is_shipped

SEED = 0
SMALLEST_GAP = 0.02
"""Below it, the noise of the two matches would be a large part of every score."""


class NoScale(Exception):
    """The message says why."""


def measure_scale(
    task: Task, games: int, notes: list[str], progress: Progress | None = None
) -> Scale:
    """Raises `NoScale` where `ppo` cannot play, or is no better than `random`."""
    if task.game not in game_names() or "ppo" not in roster(task.game):
        raise NoScale("zenv has no ppo for it")
    setup = setup_without_files(task.game, task.options)
    if task.opponent and not is_shipped(task.opponent, setup):  # a run's files may name any code
        raise NoScale("its opponent is neither a built-in bot nor of the roster")
    with warnings.catch_warnings(record=True, action="always", category=ZenvWarning) as caught:
        try:
            ppo = resolve("ppo", setup)
        except ZenvError:
            raise NoScale("ppo cannot play with these options") from None
        others = [resolve(task.opponent, setup)] if task.opponent else []

    rates = []
    for number, agent in enumerate(("random", ppo)):
        show = part(progress, number, 2)
        match = evaluate(
            task.game, [agent, *others], games, SEED, progress=show, options=task.options
        )
        rates.append(match.agents[0].win_rate)
    scale = Scale(*rates)
    if scale.ppo - scale.random < SMALLEST_GAP:
        raise NoScale(
            f"ppo wins {scale.ppo:.1%}, which is too close to random's {scale.random:.1%}"
        )
    notes += dict.fromkeys(f"In {task.game}, {warning.message}." for warning in caught)
    return scale


def normalised(win_rate: float, scale: Scale | None) -> float | None:
    return (win_rate - scale.random) / (scale.ppo - scale.random) if scale else None
