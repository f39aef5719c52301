"""Whole episodes of random play in a Gymnasium environment, counted."""

from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from zenv.benchmarking.masks import count_legal, mask_reader, sample_legal
from zenv.benchmarking.speed.workloads import random_actions
from zenv.errors import ZenvError

MAX_EPISODE_STEPS = 100_000
FEWEST_EPISODES = 50
STEPS_WANTED = 100_000
"""After so many, an environment that is stepped singly begins no more episodes."""


class Counts(NamedTuple):
    """Sums over each episode. All are `[episodes]`."""

    steps: np.ndarray
    legal_actions: np.ndarray
    """NaN for actions that are not discrete."""
    forced_steps: np.ndarray
    rewarded_steps: np.ndarray
    returns: np.ndarray


def count_in_batch(envs: VectorEnv) -> Counts:
    """The first episode in each slot of one of zenv's own. Taking more would favour short ones."""
    choose = random_actions(envs)
    _, infos = envs.reset(seed=0)
    counts = Counts(*np.zeros((len(Counts._fields), envs.num_envs)))
    is_running = np.ones(envs.num_envs, bool)
    for _ in range(MAX_EPISODE_STEPS):
        masks = infos["action_mask"]
        legal = masks.sum(axis=1)
        _, rewards, terminated, truncated, infos = envs.step(choose(masks))
        for total, of_step in zip(counts, _of_one_step(legal, rewards), strict=True):
            total += is_running * of_step
        is_running &= ~(terminated | truncated)
        if not is_running.any():
            return counts
    raise _endless()


def count_singly(env: gymnasium.Env, most_episodes: int) -> Counts:
    """Episodes one after another, each played to its end."""
    space = env.action_space
    space.seed(0)
    observation, info = env.reset(seed=0)
    read_mask = mask_reader(env, observation, info)
    episodes: list[list[float]] = []
    all_steps = 0
    while len(episodes) < FEWEST_EPISODES or (
        len(episodes) < most_episodes and all_steps < STEPS_WANTED
    ):
        legal_counts = []
        rewards: list[float] = []
        is_over = False
        while not is_over:
            if len(rewards) == MAX_EPISODE_STEPS:
                raise _endless()
            mask = read_mask(observation, info) if read_mask else None
            legal_counts.append(count_legal(space, mask))
            action = space.sample() if mask is None else sample_legal(space, mask)
            observation, reward, terminated, truncated, info = env.step(action)
            rewards.append(float(reward))
            is_over = terminated or truncated
        by_step = _of_one_step(np.array(legal_counts, float), np.array(rewards))
        episodes.append([each.sum() for each in by_step])
        all_steps += len(rewards)
        observation, info = env.reset()
    return Counts(*np.array(episodes, float).T)


def _of_one_step(legal: np.ndarray, rewards: np.ndarray) -> Counts:
    return Counts(
        steps=np.ones(len(rewards)),
        legal_actions=legal,
        forced_steps=legal == 1,
        rewarded_steps=rewards != 0,
        returns=rewards,
    )


def _endless() -> ZenvError:
    return ZenvError(
        f"an episode of random play has not ended after {MAX_EPISODE_STEPS:,} steps: give the "
        "environment a time limit"
    )
