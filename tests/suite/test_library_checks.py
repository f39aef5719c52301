"""The neighbouring libraries' own checkers."""

import gymnasium.utils.env_checker
import pettingzoo.test
import pytest
import stable_baselines3.common.env_checker

import zenv
from tests.suite import every_game, every_variant, make
from zenv.engine.encodings import ENCODINGS

# The checkers play masked actions on purpose, and PettingZoo's has advice for every environment.
pytestmark = [
    pytest.mark.filterwarnings("ignore::zenv.ZenvWarning"),
    pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo"),
]


@every_variant
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_gymnasium_and_stable_baselines_accept_it(game, options, encoding):
    env = make(game, encoding=encoding, illegal="lose", **options)
    gymnasium.utils.env_checker.check_env(env, skip_render_check=True)
    stable_baselines3.common.env_checker.check_env(env)


@every_game
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_gymnasium_accepts_masks_in_observations_and_every_render_mode(game, encoding):
    env = make(game, encoding=encoding, illegal="lose", mask_in_obs=True, reward="shaped")
    gymnasium.utils.env_checker.check_env(env)


@every_variant
@pytest.mark.parametrize("mask_in_obs", [False, True])
def test_pettingzoo_accepts_it(game, options, mask_in_obs):
    def make_aec():
        return zenv.pettingzoo_env(game, mask_in_obs=mask_in_obs, illegal="raise", **options)

    pettingzoo.test.api_test(make_aec(), num_cycles=100)
    pettingzoo.test.seed_test(make_aec, num_cycles=20)
