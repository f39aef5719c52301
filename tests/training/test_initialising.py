import shutil
from dataclasses import replace

import numpy as np
import pytest

import zenv
from tests.suite import assert_same, every_shipped_game, positions
from tests.training import TINY, stop_after
from zenv import ZenvError
from zenv.players.roster import roster
from zenv.players.stored import read_policy
from zenv.training.presets import configure, load_config
from zenv.training.run import start

ANY_NETWORK = {key: value for key, value in TINY.items() if key != "network"}


@every_shipped_game
def test_a_policy_brings_its_network_and_its_weights(game):
    weights, description = read_policy(roster(game)["ppo"])
    run = start(configure(f"{game}-plain", init="ppo", overrides={"num_envs": 64}))
    assert run.config.network == description.network
    assert_same({name: run.network.weights[name] for name in weights}, weights)
    assert (run.init.weights_kept, run.init.new, run.init.dropped) == (run.init.weights, [], [])


@pytest.mark.parametrize(
    ("game", "before", "after", "settings"),
    [
        ("zombie-dice", 2, 5, {"encoding": "onehot"}),
        ("zombie-dice", 4, 2, {"network": {"hidden": [5], "separate_value": True}}),
        ("undead-dice", 2, 3, {"network": {"kind": "shared"}}),
        ("village", 1, 3, {"network": {"kind": "shared"}}),
        ("village", 3, 2, {"network": {"kind": "shared"}}),
    ],
)
def test_with_other_players_what_both_have_works_as_it_did(game, before, after, settings, tmp_path):
    config = ANY_NETWORK | {"game": game, "opponents": []}
    source = start(configure(config | settings, options={"players": before}))
    source.update()
    source.save_policy(tmp_path / "policy.safetensors")
    run = start(configure(config, init=tmp_path, options={"players": after}))
    assert 0 < run.init.weights_kept <= run.init.weights
    assert bool(run.init.new) == (after > before) != bool(run.init.dropped)

    # One made-up observation, with the same number wherever a feature has the same name.
    runs, rng = (source, run), np.random.default_rng(0)
    names = [each.setup.encoder(run.config.encoding).layout.names() for each in runs]
    shared = {name: rng.random() for name in names[0] if name in names[1]}
    actions = set(source.setup.action_names) & set(run.setup.action_names)
    outputs = []
    for each, features in zip(runs, names, strict=True):
        observation = np.array([[shared.get(name, each is run) for name in features]], "f4")
        mask = np.array([[name in actions for name in each.setup.action_names]])
        probabilities, value = each.network.evaluate(observation, mask)
        outputs.append(np.append(probabilities[mask], value))
    np.testing.assert_allclose(*outputs, atol=1e-5)


def cautious(view):
    return "stop" if sum(view.shotguns) >= 1 else "roll"


@pytest.mark.parametrize("teacher", ["stop-at-2", cautious])
def test_any_other_agent_is_imitated_first(teacher):
    changes = {"imitation_steps": 40_000, "ppo.learning_rate": 0.02, "opponents": "self"}
    run = start(configure(TINY, init=teacher, overrides=changes), teacher)
    batch, _ = positions("zombie-dice", {}, keep=500)
    theirs = zenv.load_agent(teacher, "zombie-dice").choose(batch, batch.rows)
    assert np.mean(run.agent.choose(batch, batch.rows) == theirs) > 0.97
    assert run.init.agreement > 0.97
    assert run.learner.steps == 0


def test_the_command_says_what_it_began_with(cli, tmp_path):
    small = ["--steps", "1", "--set", "num_envs=64", "--set", "evaluation.final_games=10"]
    small += ["--set", "evaluation.games=10", "--set", "imitation_steps=1"]
    _, out, _ = cli("train", "--init", "ppo", "-o", "players=3", *small, "--out", tmp_path / "a")
    assert "Began with 6,723 of 7,043 weights from ppo. New, and starting at zero" in out
    _, out, _ = cli("train", "--init", "optimal", "-o", "goal=3", *small, "--out", tmp_path / "b")
    assert "Began by imitating optimal, and agreed with" in out


def test_the_run_and_its_seeds_resume_without_the_source(tmp_path):
    source = shutil.copytree(roster("zombie-dice")["ppo"], tmp_path / "source")
    config = ANY_NETWORK | {"opponents": "past"}
    unbroken = zenv.train(config, init=source, out=tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        zenv.train_seeds(
            config, 2, init=source, out=tmp_path / "s", watch=stop_after(1, KeyboardInterrupt)
        )
    shutil.rmtree(source)
    first, second = zenv.resume(tmp_path / "s").runs
    assert_same(read_policy(first.folder)[0], read_policy(unbroken.folder)[0])
    assert first.init == unbroken.init == replace(second.init, win_rate=first.init.win_rate)
    assert load_config(second.folder / "config.yaml").init == str(source)


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        (TINY, {}, r"network.hidden is \[8\], but ppo has \[64, 64\]"),
        ("zombie-dice", {"overrides": {"Network.Activation": "tanh"}}, "activation is tanh"),
        ("zombie-dice", {"overrides": {"network": {"hidden": [3]}}}, r"hidden is \[3\]"),
        ("zombie-dice", {"overrides": {"encoding": "onehot"}}, "encoding is onehot"),
        ("village", {"init": roster("zombie-dice")["ppo"]}, "trained on 'zombie-dice'"),
        (TINY, {"init": "heuristik"}, "Did you mean 'heuristic'"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_before_anything_is_written(
    config, arguments, message, tmp_path
):
    with pytest.raises(ZenvError, match=message):
        zenv.train(config, **{"init": "ppo"} | arguments, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
