"""What is timed. Choosing a random legal move is part of every step, as it is for a user."""

import functools
import itertools
import random
from collections.abc import Mapping
from typing import Any

import gymnasium
import numba
import numpy as np
from gymnasium.vector import AutoresetMode

import zenv
from zenv.benchmarking.speed.timing import Work
from zenv.engine.setup import Setup

STEPS_A_CALL = 200


def single(env_id: str, arguments: Mapping[str, Any]) -> Work:
    env, rng = gymnasium.make(env_id, **arguments), random.Random(0)
    env.action_space.seed(0)
    info = env.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        for _ in range(STEPS_A_CALL):
            if "action_mask" in info:
                action = rng.choice(info["action_mask"].nonzero()[0].tolist())
            else:
                action = env.action_space.sample()
            _, _, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                info = env.reset()[1]
        return STEPS_A_CALL

    return work


def vector(env_id: str, num_envs: int, arguments: Mapping[str, Any]) -> Work:
    envs, rng = gymnasium.make_vec(env_id, num_envs, **arguments), np.random.default_rng(0)
    envs.action_space.seed(0)
    info, resetting = envs.reset(seed=0)[1], 0
    resets_take_a_step = envs.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP

    def work() -> int:
        nonlocal info, resetting
        if "action_mask" in info:
            actions = _sampler()(info["action_mask"], rng.random(num_envs, np.float32))
        else:
            actions = envs.action_space.sample()
        _, _, terminated, truncated, info = envs.step(actions)
        decisions = num_envs - resetting  # a step that only resets a game is no decision
        resetting = resets_take_a_step * int(np.count_nonzero(terminated | truncated))
        return decisions

    return work


def self_play(setup: Setup, num_envs: int, **arguments: Any) -> Work:
    envs = zenv.self_play_env(setup.game, num_envs, options=setup.stored_options, **arguments)
    info, rng = envs.reset(seed=0)[1], np.random.default_rng(0)

    def work() -> int:
        nonlocal info
        info = envs.step(_sampler()(info["action_mask"], rng.random(num_envs, np.float32)))[-1]
        return num_envs

    return work


@functools.cache
def _sampler() -> Any:
    """Compiled, as the fastest peers' samplers are: NumPy would take longer than the step."""

    def sample(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        actions = np.empty(len(masks), np.int64)
        legal = np.empty(masks.shape[1] + 1, np.int64)
        for game in range(len(masks)):
            count = np.uint64(0)
            for action in range(masks.shape[1]):
                legal[count] = action
                count += np.uint64(masks[game, action] != 0)
            actions[game] = legal[np.uint64(draws[game] * count)]
        return actions

    return numba.njit(sample)


def aec(setup: Setup, **arguments: Any) -> Work:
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
    agents, seeds = [bot] if setup.game.cooperative else [bot, bot], itertools.count()
    return lambda: (
        zenv.evaluate(setup.game, agents, games, next(seeds), options=setup.stored_options).games
    )


def ppo(setup: Setup, backend: str = "compiled", threads: int | None = None) -> Work:
    """Rollouts and updates of the game's preset, without its evaluations."""
    from zenv.networks.optimisers import STEPS_PER_BASIS
    from zenv.training.presets import configure
    from zenv.training.run import Run

    endless = {"steps": 10**12, "evaluation.times": 0, "ppo.backend": backend, "threads": threads}
    run = Run(configure(setup.game.name, overrides=endless, options=setup.stored_options))
    if run.config.ppo.optimizer == "soap":  # its first steps are slower than the rest
        for _ in range(-(-STEPS_PER_BASIS * run.config.batch_size // run.config.rollout)):
            run.update()

    def work() -> int:
        run.update()
        return run.config.rollout

    return work
