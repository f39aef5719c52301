"""Pickles that the first release wrote, which name its modules, classes and fields."""

import gzip
import json
import pickle

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import zenv
from tests.conftest import ROOT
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
