"""A model that a user has trained is played as it was trained, or refused."""

import gymnasium
import pytest
from sb3_contrib import MaskablePPO

import zenv

GAME = "zombie-dice"


def test_a_saved_model_keeps_its_options(tmp_path):
    path = tmp_path / "mine.zip"
    MaskablePPO("MlpPolicy", zenv.sb3_env(GAME, 2, goal=3)).save(path)
    for agent in f"sb3:{path}", MaskablePPO.load(path):
        with pytest.warns(zenv.ZenvWarning, match="playing with goal=3"):
            assert zenv.evaluate(GAME, agent, 4).options["goal"] == 3


def test_a_model_behind_an_observation_wrapper_is_refused():
    env = gymnasium.make("zenv/ZombieDice-v0", encoding="onehot")
    env = gymnasium.wrappers.TransformObservation(env, lambda bits: 1 - bits, env.observation_space)
    with pytest.raises(zenv.ZenvError, match="through TransformObservation"):
        zenv.evaluate(GAME, MaskablePPO("MlpPolicy", env), 4)


def test_a_margin_needs_its_stopping_rule():
    with pytest.raises(zenv.ZenvError, match="margin is for until_decided"):
        zenv.evaluate(GAME, "random", 4, margin=0.3)
