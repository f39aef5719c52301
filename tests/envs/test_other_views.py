import pettingzoo
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import zenv
from tests.suite import assert_same


@pytest.mark.slow
@pytest.mark.parametrize("native", [True, False])
def test_maskable_ppo_finds_the_masks_through_wrappers_and_in_its_callback(native):
    def wrapped():
        if native:
            return VecNormalize(VecMonitor(zenv.sb3_env("village", 4, seed=0, illegal="raise")))
        return VecNormalize(make_vec_env("zenv/Village-v0", 4, 0, env_kwargs={"illegal": "raise"}))

    env = wrapped()
    callback = MaskableEvalCallback(wrapped(), n_eval_episodes=4, eval_freq=64, verbose=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(256, callback)
    assert get_action_masks(env).shape == (4, 59)
    assert callback.last_mean_reward == -1
    assert len(model.ep_success_buffer) > 0


def test_the_sb3_view_answers_for_attributes_and_draws():
    env = zenv.sb3_env("zombie-dice", 3, seed=0, render_mode="rgb_array")
    env.reset()
    assert env.has_attr("action_masks")
    assert not env.has_attr("nothing")
    assert len(env.env_method("action_masks", indices=[0, 2])) == 2
    assert env.render().shape == (800, 1280, 3)


def test_an_sb3_seed_holds_for_one_reset():
    env = zenv.sb3_env("village", 16, seed=0)
    first = env.reset()
    assert (env.reset() != first).any()
    env.seed(0)
    assert_same(env.reset(), first)


def test_pettingzoos_registry_knows_the_games():
    env = pettingzoo.make("aec", "zenv/UndeadDice-v0", players=4)
    assert env.possible_agents == ["player_0", "player_1", "player_2", "player_3"]


@pytest.mark.parametrize(
    ("game", "rewards"), [("undead-dice", [-1, 0.5, 0.5]), ("village", [-1, -1, -1])]
)
def test_a_forfeit_costs_the_offender_or_the_whole_team(game, rewards):
    env = zenv.pettingzoo_env(game, players=3)
    env.reset(seed=0)
    assert not env.infos["player_1"]["action_mask"].any()
    with pytest.warns(zenv.ZenvWarning):
        env.step(env.action_masks().argmin())
    assert list(env.rewards.values()) == rewards
    assert all(env.terminations.values())
