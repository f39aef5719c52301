"""A policy is judged as it was trained: with its options and statistics, and its masks or none."""

import shutil
import zipfile

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv import ZenvError, ZenvWarning
from zenv.arena.replay import Replay

GAME = "zombie-dice"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return zenv.train(TINY, goal=3, out=tmp_path_factory.mktemp("runs") / "short").folder


@pytest.mark.parametrize(
    "options_of",
    [
        lambda run: zenv.evaluate(GAME, run, 10).options,
        lambda run: zenv.evaluate(GAME, ["random", f"sb3:{run}/model.zip"], 10).options,
        lambda run: zenv.evaluate(GAME, MaskablePPO.load(run / "model.zip"), 10).options,
        lambda run: zenv.evaluate(GAME, zenv.load_agent(run, GAME), 10).options,
        lambda run: zenv.evaluate_groups(GAME, {"a": [run, run]}, 10).options,
        lambda run: zenv.tournament(GAME, [run, "random"], 10).options,
        lambda run: zenv.sweep(GAME, run, {"max_turns": [9]}, 10).points[0].evaluation.options,
        lambda run: zenv.solve(GAME, run).options,
        lambda run: zenv.review(GAME, run).options,
    ],
)
def test_a_run_plays_with_its_own_options(run, options_of):
    with pytest.warns(ZenvWarning) as caught:
        assert options_of(run)["goal"] == 3
    assert "playing with goal=3" in str(caught[0].message)


def test_a_given_option_wins_and_two_runs_that_differ_need_one(run):
    other = ROOT / "tests/samples/run-v1"
    for agent in (run, f"sb3:{run}/model.zip"):
        with pytest.warns(ZenvWarning, match=r"trained with goal=3 \(here 13\)"):
            assert zenv.evaluate(GAME, agent, 10, goal=13).options["goal"] == 13
        with pytest.raises(ZenvError, match="give the option goal"):
            zenv.evaluate(GAME, [agent, other], 10)


def test_a_model_keeps_its_options_when_moved_but_not_when_trained_on(run, tmp_path):
    moved = shutil.copy(run / "model.zip", tmp_path / "moved.zip")
    with pytest.warns(ZenvWarning, match="playing with goal=3"):
        zenv.evaluate(GAME, f"sb3:{moved}", 10)
    model = MaskablePPO.load(moved, zenv.sb3_env(GAME, 64, goal=5)).learn(1)
    with pytest.warns(ZenvWarning, match="playing with goal=5"):
        zenv.evaluate(GAME, model, 10)
    model.save(moved)
    assert zenv.evaluate(GAME, f"sb3:{moved}", 10).options["goal"] == 13


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_that_knows_no_masks_forfeits_as_in_its_environment(algorithm, tmp_path):
    env = gymnasium.make("zenv/Village-v0")
    model = algorithm("MlpPolicy", env, seed=0, **({"buffer_size": 9} if algorithm is DQN else {}))
    match = zenv.evaluate("village", model, 30, outcomes=True, record=tmp_path / "games")
    assert match.forfeited == match.agents[0].forfeits > 20
    for game in range(30):
        replay = Replay.read(tmp_path / f"games/game-{game:05}.json")
        position = replay.position()
        if match.outcomes.ending[game, 0] == "forfeit":
            observations, masks = position.observe(position.rows, "features")
            assert not masks[0, model.predict(observations[0], deterministic=True)[0]]

    model.save(tmp_path / "model.zip")
    name = f"sb3:{tmp_path}/model.zip"
    assert zenv.evaluate("village", name, 30).forfeited == match.forfeited
    assert zenv.evaluate("village", name, 30, luck_adjusted=True).forfeited == match.forfeited
    assert zenv.evaluate("village", f"{name}:mask=true", 30).forfeited == 0
    with pytest.raises(zenv.AgentError, match="mask=true"):
        zenv.Simulator("village", 30).probabilities(name)


def test_a_normalised_model_gets_its_statistics_or_is_refused(tmp_path):
    venv = VecNormalize(zenv.sb3_env(GAME, 16, seed=0))
    model = MaskablePPO("MlpPolicy", venv, n_steps=8, n_epochs=1, seed=0).learn(256)
    model.save(tmp_path / "model.zip")
    venv.save(tmp_path / "stats.pkl")
    name = f"sb3:{tmp_path}/model.zip"

    def by_hand(observations, masks):
        return model.predict(venv.normalize_obs(observations), deterministic=True)[0]

    def moves(agent):
        return zenv.Simulator(GAME, 300, seed=0).actions(agent).tolist()

    right = moves(zenv.Policy(by_hand))
    assert moves(model) == moves(f"{name}:normalize={tmp_path}/stats.pkl") == right
    assert moves(f"{name}:normalize=false") != right
    for agent in (name, MaskablePPO.load(tmp_path / "model.zip")):
        with pytest.raises(ZenvError, match=r"VecNormalize.*normalize=stats.pkl"):
            moves(agent)


def test_normalising_only_the_rewards_needs_no_statistics(tmp_path):
    venv = VecNormalize(zenv.sb3_env(GAME, 4, seed=0), norm_obs=False)
    DQN("MlpPolicy", venv, buffer_size=99, seed=0).learn(40).save(tmp_path / "model.zip")
    assert zenv.evaluate(GAME, f"sb3:{tmp_path}/model.zip", 10).games == 10


def test_an_sbx_model_is_told_how_to_play(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", '{"policy_class": {"__module__": "sbx.ppo.policies"}}')
    with pytest.raises(ZenvError, match=r"SBX model.*zenv.Policy"):
        zenv.evaluate(GAME, f"sb3:{tmp_path}/model.zip", 10)


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_a_shift_of_all_scores_changes_no_move(shift):
    policy = zenv.Policy(lambda observations, masks: np.where(masks, 0.0, 1.0) + shift)
    games = zenv.Simulator("undead-dice", 20, seed=0)
    assert np.array_equal(games.actions(policy), games.masks().argmax(axis=1))
