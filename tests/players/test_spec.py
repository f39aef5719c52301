"""One grammar for agents' names, wherever they are given."""

import json
import shutil
from pathlib import Path

import pytest

import zenv
from tests.conftest import ROOT

GAME = "zombie-dice"
SAMPLE = ROOT / "tests/samples/run-v1"
LABELS = ["lr0.1", "γ 0.99", "ppo (tuned)", "a+b", "ppo/v2", "heuristic", "bot.py"]  # noqa: RUF001


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wins(agent):
    return zenv.evaluate(GAME, [agent], 200).agents[0].wins


@pytest.mark.parametrize("label", LABELS)
def test_every_command_takes_the_same_labels(cli, label):
    def report(*command):
        status, out, errors = cli(*command, "--json")
        assert status == 0, errors
        return json.loads(out)

    named = f"{label}={SAMPLE}"
    assert report("eval", GAME, named, "--games", 10)["agents"][0]["name"] == label
    assert report("tournament", GAME, named, "random", "--games", 10)["agents"][0]["name"] == label
    assert report("compare", named)["methods"] == [label]
    assert zenv.load_agent(named, GAME).name == label


def test_a_label_goes_with_arguments_and_with_python_bots():
    Path("bot.py").write_text("def act(view, most):\n    return int(sum(view.shotguns) < most)")
    assert wins("careful=bot.py:act:most=1") == wins("stop-at-1")
    assert zenv.load_agent("a=search:rollouts=2", GAME).name == "a"
    assert zenv.load_agent("search:rollouts=2", GAME).name == "search:rollouts=2"


def test_a_path_with_an_equals_sign_is_not_a_label():
    shutil.copytree(SAMPLE, "runs/rival=random")
    shutil.copytree(SAMPLE, "rival=random")
    assert wins("runs/rival=random") == wins("rival=random") == wins(SAMPLE) != wins("random")
    with pytest.raises(zenv.ZenvError, match="no run folder or policy file at runs/rival=greedy"):
        wins("runs/rival=greedy")


def test_a_path_object_is_a_policy_or_a_python_file_and_never_a_built_in_name():
    Path("bot.py").write_text("def act(view):\n    return int(sum(view.shotguns) < 1)")
    shutil.copytree(SAMPLE, "random")
    assert wins(Path("bot.py")) == wins("stop-at-1")
    assert wins(Path("random")) == wins(SAMPLE / "policy.safetensors") == wins(str(SAMPLE))
    with pytest.raises(zenv.ZenvError, match="unpickles it"):
        wins(Path("model.zip"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a=", "label with nothing after it"),
        ("=random", "not a name"),
        ("serach:bot=ppo", "search"),
    ],
)
def test_a_malformed_name_is_refused_with_the_cause(name, cause):
    with pytest.raises(zenv.ZenvError, match=cause):
        zenv.load_agent(name, GAME)
