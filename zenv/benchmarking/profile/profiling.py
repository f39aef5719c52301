"""Measuring the profile of one of zenv's games, or of any Gymnasium environment."""

import math
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

from zenv.benchmarking.profile.episodes import Counts, count_in_batch, count_singly
from zenv.benchmarking.profile.players import Contestants, figures_of_players
from zenv.benchmarking.profile.report import Profile
from zenv.benchmarking.tasks import Task
from zenv.envs.vector import GameVectorEnv
from zenv.stats.estimate import clipped
from zenv.stats.samples import (
    sample_mean,
    sample_ratio,
    sample_share,
    sample_variance,
    samples_needed,
)

EPISODES = 4000
ONE_POINT = 0.01


def profile_env(env_id: str, difference: float | None) -> Profile:
    """By default, `difference` is the power of ten nearest a tenth of the returns' spread."""
    with closing(gymnasium.make(env_id)) as env:
        counts = count_singly(env, EPISODES)
        figures = _figures_of_random_play(counts, env.observation_space)
    variance = sample_variance(counts.returns)
    if np.ptp(counts.returns) == 0:  # which says nothing of the variance of better play
        return Profile(name=env_id, **figures, difference=None, episodes_needed=None)
    difference = difference or 10.0 ** round(math.log10(math.sqrt(variance.value) / 10))
    needed = samples_needed(variance, difference)
    return Profile(name=env_id, **figures, difference=difference, episodes_needed=needed)


def profile_task(task: Task, difference: float | None) -> Profile:
    """Random play is that of the environment to train in, and scores are those of measuring."""
    envs = GameVectorEnv(task.game, EPISODES, **task.env_arguments())
    contestants = Contestants(
        envs.episodes.setup, task.held_out, task.opponent, task.teammate, task.best
    )
    return _profile(task.name, envs, contestants, difference)


def profile_game(game: Any, arguments: Mapping[str, Any], difference: float | None) -> Profile:
    """`arguments` are those of its environment."""
    envs = GameVectorEnv(game, EPISODES, **arguments)
    contestants = Contestants(envs.episodes.setup, envs.episodes.variants.vary)
    return _profile(contestants.setup.game.name, envs, contestants, difference)


def _profile(
    name: str, envs: GameVectorEnv, contestants: Contestants, difference: float | None
) -> Profile:
    difference = difference or ONE_POINT
    counts = count_in_batch(envs)
    figures = _figures_of_random_play(counts, envs.single_observation_space)
    if not envs.episodes.shaped:  # so a return is from -1 to 1, even if random play never wins
        mean = sample_mean(counts.returns, span=2)
        figures["random_return"] = clipped(mean.value, mean.ci_low, mean.ci_high, least=-1)
    return Profile(
        name=name, **figures, difference=difference, **figures_of_players(contestants, difference)
    )


def _figures_of_random_play(counts: Counts, space: gymnasium.Space) -> dict[str, Any]:
    is_discrete = not np.isnan(counts.legal_actions).any()
    return {
        "episodes": len(counts.steps),
        "episode_length": sample_mean(counts.steps),
        "legal_actions": sample_ratio(counts.legal_actions, counts.steps) if is_discrete else None,
        "forced_moves": sample_share(counts.forced_steps, counts.steps) if is_discrete else None,
        "observation_size": _size(space),
        "rewarded_steps": sample_share(counts.rewarded_steps, counts.steps),
        "random_return": sample_mean(counts.returns),
    }


def _size(space: gymnasium.Space) -> int | None:
    """How many numbers an observation holds. A `Discrete` one is a single number."""
    if isinstance(space, gymnasium.spaces.Dict | gymnasium.spaces.Tuple):
        parts = space.values() if isinstance(space, gymnasium.spaces.Dict) else space
        sizes = [_size(part) for part in parts]
        return None if None in sizes else sum(filter(None, sizes))
    return None if space.shape is None else math.prod(space.shape)
