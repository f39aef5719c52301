import itertools

import zenv

TINY = {
    "game": "zombie-dice",
    "steps": 4096,
    "num_envs": 64,
    "network": {"hidden": [8]},
    "ppo": {"n_steps": 8, "batch_size": 256},
    "evaluation": {"times": 2, "games": 20, "final_games": 50},
}
"""A config that trains in a moment."""


def stop_after(updates, exception=zenv.StopTraining):
    """A watcher."""
    seen = itertools.count(1)

    def watch(row, total):
        if next(seen) == updates:
            raise exception

    return watch


def sb3_env_for(config):
    """An environment that deals the same games as a run's own episodes."""
    arguments = {"reward": config.reward, "options": config.options}
    return zenv.sb3_env(config.game, config.num_envs, config.seed, **arguments)
