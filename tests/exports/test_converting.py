import json

import numpy as np
import onnx
import onnxruntime
import pytest

import zenv
from tests.suite import every_shipped_game, positions
from tests.training import TINY
from zenv import ZenvError


def assert_plays_alike(path, game, agent, **options):
    onnx.checker.check_model(path, full_check=True)
    session, ours = onnxruntime.InferenceSession(path), zenv.load_agent(agent, game, **options)
    batch, _ = positions(game, options, keep=300)
    for rows in (batch.rows, batch.rows[:1]):
        observations, masks = batch.observe(rows, ours.encoding)
        inputs = {"observations": observations.astype(np.float32), "action_mask": masks}
        probabilities, value = session.run(["probabilities", "value"], inputs)
        expected = ours.opinion(batch, rows)
        np.testing.assert_allclose(probabilities, expected.probabilities, atol=1e-4)
        np.testing.assert_allclose(value, expected.values, atol=1e-4)
        assert not probabilities[~masks].any()

    def play(observations, masks):
        inputs = {"observations": observations.astype(np.float32), "action_mask": masks}
        return session.run(["probabilities"], inputs)[0]

    wins = (
        zenv.evaluate(game, [each], 50, **options).agents[0].wins
        for each in (zenv.Policy(play, ours.encoding), ours)
    )
    assert next(wins) == pytest.approx(next(wins), abs=1)  # a near tie may fall the other way


@every_shipped_game
def test_a_shipped_policy_plays_the_same_in_onnxruntime(game, cli, tmp_path):
    status, out, _ = cli("convert", game, "ppo", "--out", tmp_path / "p.onnx", "--json")
    assert status == 0
    assert_plays_alike(tmp_path / "p.onnx", game, "ppo")
    about = json.loads(onnx.load(tmp_path / "p.onnx").metadata_props[0].value)
    assert about | {"path": str(tmp_path / "p.onnx")} == json.loads(out)


def test_a_run_is_taken_with_its_own_options(tmp_path):
    config = TINY | {"encoding": "onehot", "network": {"hidden": [9, 5], "separate_value": True}}
    run = zenv.train(config, out=tmp_path / "run", players=3).folder
    assert zenv.convert("zombie-dice", run, tmp_path / "p.onnx").options["players"] == 3
    assert_plays_alike(tmp_path / "p.onnx", "zombie-dice", run, players=3)


def test_a_bot_is_refused_and_no_file_is_replaced_unasked(tmp_path):
    with pytest.raises(ZenvError, match="heuristic is not a policy"):
        zenv.convert("zombie-dice", "heuristic", tmp_path / "p.onnx")
    (tmp_path / "p.onnx").write_text("mine")
    with pytest.raises(ZenvError, match="already exists"):
        zenv.convert("zombie-dice", "ppo", tmp_path / "p.onnx")
    assert (tmp_path / "p.onnx").read_text() == "mine"
    zenv.convert("zombie-dice", "ppo", tmp_path / "p.onnx", overwrite=True)
    onnx.checker.check_model(tmp_path / "p.onnx")
