"""Pickles that each release wrote. They name that release's modules, classes and attributes."""

import functools
import gzip
import json
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import zenv
from tests.conftest import ROOT
from tests.pickled import make_environments, play_on

RELEASES = "v1", "v2"


def sample(release, file):
    return ROOT / f"tests/samples/pickles-{release}" / file


def recorded(release, file):
    return json.loads(sample(release, file).read_text())


def unpickled(release, name):
    return pickle.loads(gzip.decompress(sample(release, f"{name}.pickle.gz").read_bytes()))


PLAYED = {release: recorded(release, "played.json") for release in RELEASES}
SAMPLES = [(release, name) for release in RELEASES for name in PLAYED[release]]
ENVIRONMENTS = [each for each in SAMPLES if not each[1].startswith(("agent", "view"))]
new_environments = functools.cache(make_environments)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_model_opens_plays_and_trains_further(release):
    path = sample(release, "model.zip")
    model = MaskablePPO.load(path, zenv.sb3_env("zombie-dice", 16, seed=0))
    assert type(model.policy.optimizer).__name__ == "Soap"
    wins = zenv.evaluate("zombie-dice", [f"sb3:{path}"], 300).agents[0].wins
    assert wins == recorded(release, "expected.json")["model"]
    before = model.policy.parameters_to_vector()
    assert (model.learn(1).policy.parameters_to_vector() != before).any()


@pytest.mark.parametrize("network", ["flat", "shared"])
def test_an_environment_with_a_torch_opponent_continues_as_in_its_release(network):
    env, total = unpickled("v1", f"{network}-opponent"), 0
    for step in range(60):
        legal = np.flatnonzero(env.action_masks())
        observation, _, terminated, truncated, _ = env.step(legal[step % len(legal)])
        total += observation.sum(dtype=float)
        if terminated or truncated:
            env.reset()
    assert total == pytest.approx(recorded("v1", "expected.json")[network])


@pytest.mark.parametrize(("release", "name"), SAMPLES)
def test_every_sample_continues_as_in_its_release_also_when_pickled_again(release, name):
    if sys.platform == "win32" and name in ("agent-file", "agent-program"):
        pytest.skip("the sample holds a Unix path")
    expected = pytest.approx(PLAYED[release][name], rel=1e-12)
    assert play_on(name, unpickled(release, name)) == expected
    assert play_on(name, pickle.loads(pickle.dumps(unpickled(release, name)))) == expected


@pytest.mark.parametrize(("release", "name"), ENVIRONMENTS)
def test_a_released_environment_has_every_attribute_of_a_new_one(release, name, monkeypatch):
    monkeypatch.chdir(ROOT)
    old, new = unpickled(release, name), new_environments()[name]
    old, new = getattr(old, "unwrapped", old), getattr(new, "unwrapped", new)
    assert not [attribute for attribute in vars(new) if not hasattr(old, attribute)]


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_environment_can_change_opponents_and_be_rebuilt_from_its_spec(release):
    envs = unpickled(release, "sb3")
    assert envs.get_attr("opponents") == ["stop-at-2"] * 3
    envs.set_attr("opponents", "random")
    assert play_on("sb3", envs) != PLAYED[release]["sb3"]
    assert envs.envs[0].options["goal"] == 4
    rebuilt = gymnasium.make(envs.envs[0].spec).unwrapped
    assert (rebuilt.options, rebuilt.episodes.shaped) == (envs.options, True)


def test_attributes_set_on_single_games_survive_in_a_released_pickle():
    assert unpickled("v2", "vector-limited").get_attr("label") == ("first", "second")
