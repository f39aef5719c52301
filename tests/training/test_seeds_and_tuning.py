import json
import signal
import sqlite3
import statistics
import sys
from pathlib import Path

import optuna
import psutil
import pytest
from PIL import Image

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv import ZenvError
from zenv.support.documents import to_yaml
from zenv.training.presets import load_config

SPACE = {
    "ppo.learning_rate.start": {"low": 1e-5, "high": 0.05, "log": True},
    "network.hidden": [[4], [8, 8]],
}
TUNING = TINY | {
    "evaluation": {"times": 4, "games": 200},
    "tune": {"trials": 12, "steps": 2048, "at_once": 2, "space": SPACE},
}


def test_each_seed_is_the_run_that_it_would_be_alone(cli, tmp_path):
    (tmp_path / "tiny.yaml").write_text(to_yaml(TINY))
    _, out, _ = cli(
        "train", tmp_path / "tiny.yaml", "--seeds", 3, "--seed", 9, "--out", tmp_path / "all"
    )
    alone = zenv.train(TINY, seed=10, out=tmp_path / "alone").folder
    policy = "policy.safetensors"
    assert (tmp_path / "all/seed-10" / policy).read_bytes() == (alone / policy).read_bytes()

    result = json.loads((tmp_path / "all/results.json").read_text())
    rates = [run["evaluations"][0]["agents"][0]["win_rate"] for run in result["runs"]]
    assert result["ci_low"] < result["win_rate"] == statistics.fmean(rates) < result["ci_high"]
    assert f"{result['win_rate']:.2%}" in out
    assert f"{100 * result['adjusted']['win_rate']:.2f} ±" in out
    assert Image.open(tmp_path / "all/learning-curve.png").width > 500

    group = json.loads(cli("eval", "zombie-dice", tmp_path / "all", "--games", 20, "--json")[1])
    assert [Path(name).name for name, _ in group["agents"][0]["members"]] == [
        "seed-9",
        "seed-10",
        "seed-11",
    ]


def test_interrupted_seeds_resume_together(cli, tmp_path):
    def interrupt(row, total):
        if row["steps"] == 5120:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(zenv.TrainingInterrupted) as stop:
        zenv.train_seeds(TINY, 3, out=tmp_path, watch=interrupt)
    assert stop.value.folder == tmp_path
    assert len(list(tmp_path.glob("*/results.json"))) == 1
    runs = json.loads(cli("train", "--resume", tmp_path, "--json")[1])["runs"]
    assert [run["steps"] for run in runs] == [4096] * 3


def test_a_run_with_a_relative_opponent_resumes_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    opponents = ["tests/samples/run-v1:sample=true", "agents/zombie_dice_bot.py:act"]
    zenv.train(TINY | {"opponents": opponents, "steps": 1}, out=tmp_path)
    monkeypatch.chdir(tmp_path)
    assert zenv.resume(".").steps == 512


def test_tuning_prunes_and_writes_the_winner_as_a_preset(tmp_path):
    result = zenv.tune(TUNING, out=tmp_path / "odd #%20 é")
    states = [trial.state for trial in result.trials]
    assert (len(states), set(states)) == (12, {"complete", "pruned"})
    assert result.best.win_rate == max(t.win_rate for t in result.trials if t.state == "complete")
    assert (result.folder / "study.db").stat().st_size > 0
    winner = load_config(result.preset)
    assert winner.ppo.learning_rate.start == result.best.values["ppo.learning_rate.start"]
    assert list(winner.network.hidden) == result.best.values["network.hidden"]
    assert winner.steps == TINY["steps"]


def test_an_interrupted_study_runs_the_unfinished_trial_again(cli, tmp_path):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        zenv.tune(TUNING, out=tmp_path, progress=interrupt)
    trials = json.loads(cli("tune", "--resume", tmp_path, "--trials", 4, "--json")[1])["trials"]
    assert [trial["state"] for trial in trials] == ["complete"] * 3 + ["fail", "complete"]
    assert trials[3]["values"] == trials[4]["values"]
    assert "best.yaml" in cli("tune", "--resume", tmp_path, "--trials", 4)[1]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"ppo.gama": [1]}, "Did you mean 'gamma'"),
        ({"ppo.gamma": {"low": 0.9, "high": 2}}, "from 0 to 1"),
        ({"ppo.gamma": {"low": 0, "high": 1, "log": True}}, "above 0 for log"),
        ({"ppo.gamma": {"low": 0}}, "either low and high"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(space, message, tmp_path):
    with pytest.raises(ZenvError, match=message):
        zenv.tune(TINY | {"tune": {"space": space}}, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("optuna", "tune", "tune"),
        ("minari", "minari", "export village random a-v0"),
        ("ray", "ray", "tournament zombie-dice random random --ray local"),
    ],
)
def test_a_missing_extra_is_named(cli, monkeypatch, module, extra, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    status, _, errors = cli(*arguments.split())
    assert status == 2
    assert f"pip install '.[{extra}]'" in errors


def test_open_files_do_not_grow_with_the_seeds(tmp_path):
    before = len(psutil.Process().open_files())

    def count(row, total):
        raise SystemExit(len(psutil.Process().open_files()) - before)

    with pytest.raises(SystemExit) as opened:
        zenv.train_seeds(TINY, 20, out=tmp_path / "seeds", watch=count)
    assert opened.value.code < 10


@pytest.mark.unix
def test_tuning_at_an_odd_path_leaves_the_process_as_it_was(tmp_path, cli):
    folder, level = tmp_path / "a b:{c}?%41", optuna.logging.get_verbosity()
    zenv.tune(TINY, trials=1, out=folder)
    assert (folder / "study.db").stat().st_size > 0
    assert not [file for file in psutil.Process().open_files() if "study.db" in file.path]
    assert optuna.logging.get_verbosity() == level == optuna.logging.INFO
    assert f"zenv train '{folder}/best.yaml'" in cli("tune", "--resume", folder)[1]


def test_a_full_disk_stops_tuning_with_one_line(tmp_path, monkeypatch):
    def nearly_full(path, connect=sqlite3.connect):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 3")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", nearly_full)
        with pytest.raises(zenv.ZenvError, match=r"disk is full.*--resume"):
            zenv.tune(TINY, trials=1, out=tmp_path / "study")
    assert len(zenv.resume_tuning(tmp_path / "study").trials) == 1


def test_one_seed_has_the_interval_of_its_games(tmp_path):
    result = zenv.train_seeds(TINY, 1, out=tmp_path)
    only = result.runs[0].evaluations[0].agents[0]
    assert (result.ci_low, result.ci_high) == pytest.approx((only.ci_low, only.ci_high))
    assert zenv.resume(tmp_path, steps=4608).runs[0].steps == 4608
    assert "steps: 4608" in (tmp_path / "seed-0/config.yaml").read_text()
