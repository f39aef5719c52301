"""Checks that other libraries accept a game's environments."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from zenv.conformance.sample import Sample
from zenv.engine.encodings import ENCODINGS
from zenv.engine.setup import Setup
from zenv.envs import pettingzoo_env
from zenv.envs.single import GameEnv
from zenv.errors import ZenvWarning
from zenv.support.extras import needs_package


def check_with_gymnasium(sample: Sample) -> None:
    """Gymnasium's checker accepts the environment, and Stable-Baselines3's if it is installed."""
    from gymnasium.utils import env_checker

    why_sb3_is_skipped = needs_package("stable-baselines3", "one more check")
    if why_sb3_is_skipped:
        warnings.warn(why_sb3_is_skipped, ZenvWarning, stacklevel=1)
    with _quietly():
        for encoding in ENCODINGS:
            env = _single_env(sample.setup, encoding=encoding, illegal="lose")
            env_checker.check_env(env, skip_render_check=True)
            if not why_sb3_is_skipped:
                from stable_baselines3.common.env_checker import check_env

                check_env(env)


def check_render_modes(sample: Sample) -> None:
    """Gymnasium's checker accepts every render mode, and masks inside the observations."""
    from gymnasium.utils import env_checker

    arguments = {"illegal": "lose", "mask_in_obs": True, "reward": "shaped"}
    with _quietly():
        for encoding in ENCODINGS:
            env_checker.check_env(_single_env(sample.setup, encoding=encoding, **arguments))


def check_with_pettingzoo(sample: Sample) -> None:
    """PettingZoo's checkers accept the environment."""
    import pettingzoo.test

    for mask_in_obs in (False, True):
        arguments = _arguments(sample.setup, mask_in_obs=mask_in_obs)
        make = partial(pettingzoo_env, sample.game, **arguments)

        with _quietly():
            pettingzoo.test.api_test(make(), num_cycles=100)
            pettingzoo.test.seed_test(make, num_cycles=20)


def _arguments(setup: Setup, **arguments: Any) -> dict[str, Any]:
    """An environment's keyword arguments for this setup. By default, an illegal action raises."""
    return {"illegal": "raise", "options": setup.stored_options, **arguments}


def _single_env(setup: Setup, **arguments: Any) -> Any:
    """An unwrapped `GameEnv` with a spec, which Gymnasium's checker needs, but unregistered."""
    spec = EnvSpec("zenv/Checked-v0", GameEnv, kwargs={"game": setup.game})  # type: ignore[arg-type]
    return gymnasium.make(spec, **_arguments(setup, **arguments)).unwrapped


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the checkers, which play illegal actions on purpose, and print advice."""
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.filterwarnings("ignore", category=ZenvWarning)
        warnings.filterwarnings("ignore", category=UserWarning, module="pettingzoo")
        yield
