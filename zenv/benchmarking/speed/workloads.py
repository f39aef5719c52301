"""What is timed. Each function sets something up, and returns the `Work` to call repeatedly.

Choosing a random legal move is part of every step, as it is for a user.
"""

import functools
import itertools
import math
import random
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numba
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

import zenv
from zenv.benchmarking.masks import mask_reader, sample_legal
from zenv.benchmarking.speed.timing import Work
from zenv.engine.setup import Setup

STEPS_A_CALL = 200


def single(env_id: str, arguments: Mapping[str, Any]) -> Work:
    """Random steps of one Gymnasium environment."""
    env = gymnasium.make(env_id, **arguments)
    space = env.action_space
    space.seed(0)
    is_plain = _counts_from_zero(space)
    rng = random.Random(0)
    observation, info = env.reset(seed=0)
    read_mask = mask_reader(env, observation, info)

    def choose(observation: Any, info: Mapping[str, Any]) -> Any:
        if read_mask is None:
            return space.sample()
        mask = read_mask(observation, info)
        if is_plain:  # Gymnasium's own sampling would take longer than a step
            return rng.choice(np.asarray(mask).nonzero()[0].tolist())
        return sample_legal(space, mask)

    def work() -> int:
        nonlocal observation, info
        for _ in range(STEPS_A_CALL):
            observation, _, terminated, truncated, info = env.step(choose(observation, info))
            if terminated or truncated:
                observation, info = env.reset()
        return STEPS_A_CALL

    return work


def _counts_from_zero(space: gymnasium.Space) -> bool:
    return isinstance(space, gymnasium.spaces.Discrete) and space.start == 0


def vector(env_id: str, num_envs: int, arguments: Mapping[str, Any]) -> Work:
    """Random steps of a vector environment. A step that only resets a game is not counted."""
    envs = gymnasium.make_vec(env_id, num_envs, **arguments)
    choose = random_actions(envs)
    observations, info = envs.reset(seed=0)
    read_masks = mask_reader(envs, observations, info)
    resets_take_a_step = envs.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP
    games_resetting = 0

    def work() -> int:
        nonlocal observations, info, games_resetting
        masks = read_masks(observations, info) if read_masks else None
        observations, _, terminated, truncated, info = envs.step(choose(masks))
        decisions = num_envs - games_resetting
        if resets_take_a_step:
            games_resetting = int(np.count_nonzero(terminated | truncated))
        return decisions

    return work


def random_actions(envs: VectorEnv) -> Callable[[Any], Any]:
    """A seeded function from a vector environment's masks, or None, to random legal actions."""
    rng = np.random.default_rng(0)
    space = envs.single_action_space
    space.seed(0)
    envs.action_space.seed(0)
    is_plain = _counts_from_zero(space)

    def choose(masks: Any) -> Any:
        if masks is None:
            return envs.action_space.sample()
        if is_plain:
            masks = np.stack(masks) if masks.dtype == object else masks
            return _sampler()(masks, rng.random(envs.num_envs, np.float32))
        return np.array([sample_legal(space, mask) for mask in masks])

    return choose


def self_play(setup: Setup, num_envs: int, **arguments: Any) -> Work:
    """Random steps of the self-play environment, in which the caller moves for every seat."""
    envs = zenv.self_play_env(setup.game, num_envs, options=setup.stored_options, **arguments)
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)

    def work() -> int:
        nonlocal info
        actions = _sampler()(info["action_mask"], rng.random(num_envs, np.float32))
        info = envs.step(actions)[-1]
        return num_envs

    return work


@functools.cache
def _sampler() -> Any:
    """A function from masks `[games, actions]` and uniform draws `[games]` to legal actions.

    It is compiled, as the fastest peers' samplers are: NumPy would take longer than the step.
    """

    def sample(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        actions = np.empty(len(masks), np.int64)
        legal = np.empty(masks.shape[1] + 1, np.int64)
        for game in range(len(masks)):
            count = np.uint64(0)
            for action in range(masks.shape[1]):
                legal[count] = action  # kept only if it is legal: a branch would be mispredicted
                count += np.uint64(masks[game, action] != 0)
            actions[game] = legal[np.uint64(draws[game] * count)]
        return actions

    return numba.njit(sample)


def aec(setup: Setup, **arguments: Any) -> Work:
    """Random steps of the PettingZoo environment."""
    env = zenv.pettingzoo_env(setup.game, options=setup.stored_options, **arguments)
    env.reset(seed=0)
    rng = random.Random(0)

    def work() -> int:
        for _ in range(STEPS_A_CALL):
            _, _, terminated, truncated, info = env.last()
            if terminated or truncated:
                env.reset()
                info = env.last()[-1]
            env.step(rng.choice(info["action_mask"].nonzero()[0].tolist()))
        return STEPS_A_CALL

    return work


def bot_games(setup: Setup, bot: str, games: int = 1 << 15) -> Work:
    """Matches in which a bot has every seat, each with a new seed. The unit is a game."""
    agents = [bot] if setup.game.cooperative else [bot, bot]
    seeds = itertools.count()

    def work() -> int:
        match = zenv.evaluate(setup.game, agents, games, next(seeds), options=setup.stored_options)
        return match.games

    return work


def ppo(setup: Setup, backend: str = "compiled", threads: int | None = None) -> Work:
    """Rollouts and updates of the game's preset, without its evaluations."""
    from zenv.networks.optimisers import STEPS_PER_BASIS
    from zenv.training.presets import configure
    from zenv.training.run import Run

    endless = {"steps": 10**12, "evaluation.times": 0, "ppo.backend": backend, "threads": threads}
    config = configure(setup.game.name, overrides=endless, options=setup.stored_options)
    run = Run(config)
    if config.ppo.optimizer == "soap":  # its first steps are slower than the rest, so skip them
        minibatches_per_update = config.rollout_steps // config.batch_size
        for _ in range(math.ceil(STEPS_PER_BASIS / minibatches_per_update)):
            run.update()

    def work() -> int:
        run.update()
        return config.rollout_steps

    return work
