import copy

import numpy as np
import pettingzoo
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import zenv
from tests.suite import any_legal, assert_same
from zenv import IllegalActionError, ZenvError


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
def test_what_a_forfeit_pays(game, rewards):
    env = zenv.pettingzoo_env(game, players=3)
    env.reset(seed=0)
    assert not env.infos["player_1"]["action_mask"].any()
    with pytest.warns(zenv.ZenvWarning):
        env.step(env.action_masks().argmin())
    assert list(env.rewards.values()) == rewards
    assert all(env.terminations.values())


@pytest.mark.parametrize("duplicate", [zenv.Simulator.clone, copy.deepcopy])
def test_a_simulators_copy_keeps_the_future_until_it_is_resampled(duplicate):
    games = zenv.Simulator("village", 200, seed=0)
    twin, resampled = duplicate(games), duplicate(games)
    resampled.resample(1)
    assert_same(resampled.observations(), games.observations())
    for each in (games, twin, resampled):
        each.play_out("greedy")
    assert_same(twin.observations(), games.observations())
    assert (resampled.observations() != games.observations()).any(axis=1).all()


def test_a_loaded_view_gives_the_position_with_other_hidden_cards_in_every_game():
    real, rng = zenv.Simulator("village", seed=0, reserve=9), np.random.default_rng(0)
    for _ in range(10):
        real.step(any_legal(real.masks(), rng))
    worlds = zenv.Simulator("village", 50)
    worlds.load(real.view())
    assert (worlds.observations() == real.observations()).all()
    real.play_out("greedy"), worlds.play_out("greedy")
    endings = np.concatenate([real.observations(), worlds.observations()])
    assert len(np.unique(endings, axis=0)) == 51


def test_a_simulator_refuses_mistakes_whole():
    games = zenv.Simulator("village", 2, seed=0)
    before = games.observations()
    with pytest.raises(IllegalActionError, match="in game 1"):
        games.step([0, 6])
    assert_same(games.observations(), before)
    with pytest.raises(ZenvError, match="out of bounds"):
        games.clone([2])
    with pytest.raises(ZenvError, match="zombie-dice"):
        games.load(zenv.Simulator("zombie-dice").view())
    assert len(games.clone([1, 1, 0])) == 3
