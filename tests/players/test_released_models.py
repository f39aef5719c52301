"""Each release's `model.zip`. Its pickles name that release's modules and classes."""

import pytest
from sb3_contrib import MaskablePPO

import zenv
from tests.conftest import ROOT


@pytest.mark.parametrize(("file", "wins"), [("model-v1.zip", 134), ("model-v2.zip", 0)])
def test_a_released_model_opens_plays_and_trains_further(file, wins):
    path = ROOT / "tests/samples" / file
    model = MaskablePPO.load(path, zenv.sb3_env("zombie-dice", 16, seed=0))
    assert type(model.policy.optimizer).__name__ == "Soap"
    assert zenv.evaluate("zombie-dice", [f"sb3:{path}"], 300).agents[0].wins == wins
    before = model.policy.parameters_to_vector()
    assert (model.learn(1).policy.parameters_to_vector() != before).any()
