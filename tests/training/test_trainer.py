import json

import numpy as np
import pytest
import torch
from PIL import Image
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zenv
from tests.suite import assert_same
from tests.training import TINY, sb3_env_for
from zenv import ZenvError
from zenv.engine.game import find_game
from zenv.players.bots import bot_names
from zenv.players.stored import read_policy
from zenv.training.metrics import METRICS, read_metrics
from zenv.training.presets import configure, load_config
from zenv.training.run import Run


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    sizes = {"evaluation.final_games": 20_000, "evaluation.games": 500}
    return zenv.train("zombie-dice", steps=1e6, out=tmp_path_factory.mktemp("run"), overrides=sizes)


def test_a_short_run_really_learns(trained):
    first = read_metrics(trained.folder / "metrics.csv")[0]
    assert first["rollout/win_rate"] < 0.3
    assert trained.evaluations[0].agents[0].ci_low > 0.56


def test_it_ends_against_every_bot_on_games_that_no_run_trains_on(trained):
    met = [match.agents[1].name for match in trained.evaluations]
    assert met[0] == "stop-at-2"
    assert sorted(met) == sorted(bot_names(find_game("zombie-dice")))
    final = trained.evaluations[0]
    with pytest.raises(ZenvError, match="seed"):
        configure("zombie-dice", seed=final.seed)
    again = zenv.evaluate(
        "zombie-dice", [trained.folder], final.games, final.seed, luck_adjusted=True
    )
    assert again.agents[0].wins == final.agents[0].wins
    assert again.agents[0].adjusted == final.agents[0].adjusted


def test_the_run_folder(trained):
    folder = trained.folder
    assert load_config(folder / "config.yaml").options["goal"] == 13
    record = json.loads((folder / "run.json").read_text())
    assert torch.__version__.startswith(record["versions"]["torch"])
    assert json.loads((folder / "results.json").read_text()) == trained.to_dict()
    assert Image.open(folder / "learning-curve.png").width > 500
    rows = read_metrics(folder / "metrics.csv")
    assert set(rows[-1]) == set(METRICS)
    assert sum("eval/win_rate" in row for row in rows) == 10
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("rollout/games")
    assert [(e.step, e.value) for e in logged] == [(r["steps"], r["rollout/games"]) for r in rows]


def test_plain_maskable_ppo_opens_the_model_and_can_train_it_on(trained):
    env = zenv.sb3_env("zombie-dice", 64, seed=0)
    model = MaskablePPO.load(trained.folder / "model.zip", env)
    actions, _ = model.predict(env.reset(), deterministic=True, action_masks=env.action_masks())
    agent = zenv.load_agent(trained.folder, "zombie-dice")
    assert_same(actions, agent.choose(env.episodes.batch, env.episodes.batch.rows))
    before = model.policy.parameters_to_vector()
    assert (model.learn(1).policy.parameters_to_vector() != before).any()


def test_our_collection_fills_the_buffer_as_sb3s_own_would():
    changes = {"reward": "shaped", "ppo.backend": "sb3"}
    config = configure(TINY, options={"max_turns": 5}, overrides=changes)
    ours, theirs = Run(config).learner, Run(config).learner
    torch.manual_seed(0)
    ours._collect()
    torch.manual_seed(0)
    env = sb3_env_for(config)
    theirs.model.set_env(env)
    _, callback = theirs.model._setup_learn(1)
    theirs.model.collect_rollouts(env, callback, theirs.model.rollout_buffer, 8)
    assert ours.model.rollout_buffer.episode_starts[1:].any()
    for name in ("observations", "actions", "rewards", "action_masks", "advantages", "returns"):
        buffers = (getattr(learner.model.rollout_buffer, name) for learner in (ours, theirs))
        np.testing.assert_allclose(*buffers, atol=1e-5, err_msg=name)


def test_the_same_seed_gives_the_same_policy_and_no_run_is_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.random.seed(1), torch.manual_seed(1)
    folders = [zenv.train(TINY, seed=seed).folder for seed in (3, 3, 4)]
    assert [folder.name for folder in folders] == [f"zombie-dice-{n}" for n in (1, 2, 3)]
    first, second, third = ((folder / "policy.safetensors").read_bytes() for folder in folders)
    assert first == second != third
    assert (np.random.random(), torch.initial_seed()) == (np.random.RandomState(1).random(), 1)
    with pytest.raises(ZenvError, match="already exists"):
        zenv.train(TINY, out=folders[0])


@pytest.mark.parametrize(
    "change", [{"opponents": "nobody"}, {"network": {"kind": "shared"}}, {"options": {"goal": 0}}]
)
def test_a_mistake_leaves_no_folder_behind(change, tmp_path):
    with pytest.raises(ZenvError):
        zenv.train(TINY | change, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_agents_with_different_encodings_can_meet(trained, tmp_path):
    other = zenv.train(TINY | {"encoding": "onehot"}, out=tmp_path).folder
    assert read_policy(other)[1].encoding == "onehot"
    assert zenv.evaluate("zombie-dice", [trained.folder, other], 300).agents[0].ci_low > 0.5


def test_each_seat_of_each_game_draws_its_opponent_by_weight():
    pool = [{"agent": "random", "weight": 5}, "self", {"agent": "past", "weight": 4}]
    changes = {"opponents": pool, "past.keep": 2, "num_envs": 4096}
    states = Run(
        configure(TINY, overrides=changes, options={"players": 3})
    ).learner.episodes.batch.states
    shares = np.bincount(states["agent"][:, :3].ravel())[1:] / (2 * 4096)
    assert shares == pytest.approx([0.5, 0.1, 0.2, 0.2], abs=4 * (0.25 / 8192) ** 0.5)


def test_snapshots_replace_the_oldest_past_self():
    run = Run(configure(TINY | {"opponents": "past", "past": {"keep": 2, "every": 1024}}))
    history = {}
    for _ in range(7):
        steps = run.update()["steps"]
        history[steps] = run.network.copy().weights
    assert_same([past.weights for past in run.pool.snapshots], [history[2048], history[3072]])


def test_a_shared_network_treats_the_ranks_alike():
    shared = TINY | {"game": "village", "network": {"kind": "shared"}}
    run = Run(configure(shared, overrides={"ppo.backend": "sb3"}))
    symmetry, layout = run.setup.game.symmetry, run.setup.encoder("features").layout
    observation = torch.rand(1, layout.size)
    rolled, rows = observation.clone(), layout.slices["ranks"]
    rolled[0, rows] = observation[0, rows].reshape(13, -1).roll(1, 0).ravel()
    (logits, value), (rolled_logits, rolled_value) = map(
        run.learner.policy.network, (observation, rolled)
    )
    actions = np.array(symmetry.actions)
    torch.testing.assert_close(rolled_logits[0, actions], logits[0, actions].roll(1, 0))
    torch.testing.assert_close((rolled_logits[0, :7], rolled_value), (logits[0, :7], value))


@pytest.mark.parametrize("backend", ["compiled", "sb3"])
@pytest.mark.parametrize("optimizer", ["adam", "soap"])
@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_a_diverged_run_is_caught(backend, optimizer):
    changes = {"ppo.backend": backend, "ppo.optimizer": optimizer, "network.activation": "relu"}
    run = Run(configure(TINY, overrides=changes))
    run.network.weights["value.weight"][:] = 3e38
    with pytest.raises(zenv.errors.DivergedError, match="diverged at step 512"):
        run.update()


@pytest.mark.slow
def test_evaluations_can_be_exact_and_keep_their_policies(tmp_path):
    changes = {"evaluation.exact": True, "evaluation.keep_policies": True}
    zenv.train(TINY, overrides=changes, out=tmp_path, goal=3)
    rows = [row for row in read_metrics(tmp_path / "metrics.csv") if "exact/win_rate" in row]
    assert [row["steps"] for row in rows] == [2048, 4096]
    for row in rows:
        exact = zenv.solve(
            "zombie-dice", tmp_path / f"policies/step-{row['steps']}.safetensors", goal=3
        )
        stated = row["exact/win_rate"], row["exact/exploitability"]
        assert stated == pytest.approx((exact.win_rate, exact.exploitability), abs=1e-6)
    with pytest.warns(zenv.ZenvWarning, match="evaluation.exact is ignored"):
        Run(configure(TINY, overrides=changes, options={"players": 3}))
