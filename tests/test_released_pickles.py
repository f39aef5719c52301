"""Pickles that the first release wrote, which name its modules, classes and fields."""

import gzip
import json
import pickle

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import zenv
from tests.conftest import ROOT
from tests.pickled import make, play_on
from zenv.training.soap import Soap

SAMPLES = ROOT / "tests/samples/pickles-v1"


def test_a_model_opens_plays_and_trains_on():
    model = MaskablePPO.load(SAMPLES / "model.zip", zenv.sb3_env("zombie-dice", 16, seed=0))
    assert isinstance(model.policy.optimizer, Soap)
    wins = zenv.evaluate("zombie-dice", [f"sb3:{SAMPLES / 'model.zip'}"], 300).agents[0].wins
    assert wins == json.loads((SAMPLES / "expected.json").read_text())["model"]
    before = model.policy.parameters_to_vector()
    assert (model.learn(1).policy.parameters_to_vector() != before).any()


@pytest.mark.parametrize("name", ["flat", "shared"])
def test_an_environment_with_a_policy_inside_plays_on_as_it_would_have(name):
    env = pickle.loads(gzip.decompress((SAMPLES / f"{name}-opponent.pickle.gz").read_bytes()))
    total = 0
    for step in range(60):
        legal = np.flatnonzero(env.action_masks())
        observation, _, terminated, truncated, _ = env.step(legal[step % len(legal)])
        total += observation.sum(dtype=float)
        if terminated or truncated:
            env.reset()
    assert total == pytest.approx(json.loads((SAMPLES / "expected.json").read_text())[name])


PLAYED = json.loads((SAMPLES / "played.json").read_text())


def unpickled(name):
    return pickle.loads(gzip.decompress((SAMPLES / f"{name}.pickle.gz").read_bytes()))


@pytest.mark.parametrize("name", PLAYED)
def test_every_kind_plays_on_as_it_would_have_also_when_pickled_again(name):
    assert play_on(name, unpickled(name)) == pytest.approx(PLAYED[name], rel=1e-12)
    again = pickle.loads(pickle.dumps(unpickled(name)))
    assert play_on(name, again) == pytest.approx(PLAYED[name], rel=1e-12)


@pytest.mark.parametrize("name", ["single", "vector", "sb3", "pettingzoo"])
def test_an_environment_has_every_attribute_that_a_new_one_has(name):
    old, new = (getattr(env, "unwrapped", env) for env in (unpickled(name), make()[name]))
    assert not [name for name in vars(new) if not hasattr(old, name)]


def test_what_was_added_since_works_on_a_released_environment():
    envs = unpickled("sb3")
    assert envs.get_attr("opponents") == ["stop-at-2"] * 3
    envs.set_attr("opponents", "random")
    assert play_on("sb3", envs) != PLAYED["sb3"]
    assert envs.envs[0].options["goal"] == 4
    twin = gymnasium.make(envs.envs[0].spec).unwrapped
    assert (twin.options, twin.episodes.shaped) == (envs.options, True)
