import json
import re

import pytest

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv.cli import app
from zenv.support.documents import to_yaml
from zenv.training.presets import load_config


def test_eval_prints_what_the_function_returns(cli):
    arguments = "eval", "zombie-dice", "heuristic", "random", "--games", "1e3", "-o", "Goal=5"
    expected = zenv.evaluate("zombie-dice", ["heuristic", "random"], 1000, goal=5)
    assert json.loads(cli(*arguments, "--json")[1]) == expected.to_dict()
    assert f"heuristic  {expected.agents[0].win_rate:.2%}" in cli(*arguments)[1]


def test_a_bot_that_prints_does_not_spoil_the_json(cli, tmp_path):
    (tmp_path / "[red].py").write_text(
        "print('hello')\ndef act(view):\n    print(view)\n    return 0"
    )
    arguments = "eval", "zombie-dice", tmp_path / "[red].py", "--games", 2
    _, out, errors = cli(*arguments, "--json")
    assert json.loads(out)["games"] == 2
    assert "turn_brains" in errors
    assert "[red].py" in cli(*arguments)[1]


def test_list(cli):
    games = json.loads(cli("list", "--json")[1])["games"]
    assert [game["name"] for game in games] == zenv.game_names()
    assert all(game["name"] in game["presets"] for game in games[:3])
    assert "stop-at-2" in cli("list")[1]


def test_train_takes_its_flags(cli, tmp_path):
    (tmp_path / "tiny.yaml").write_text(to_yaml(TINY))
    flags = "--steps", "1_024", "--seed", 7, "--set", "ppo.learning_rate=3e-4", "-o", "goal=3"
    status, out, _ = cli("train", tmp_path / "tiny.yaml", "--out", tmp_path / "run", *flags)
    config = load_config(tmp_path / "run/config.yaml")
    assert (status, config.steps, config.seed, config.options["goal"]) == (0, 1024, 7, 3)
    assert config.ppo.learning_rate.end == 0.0003
    assert "cup-reader" in out


@pytest.mark.slow
def test_train_py_alone_means_zombie_dice(python, tmp_path):
    small = [f"--set=evaluation.{key}=10" for key in ("games", "final_games")]
    result = json.loads(python(ROOT / "train.py", "--steps", 1, *small, "--json", cwd=tmp_path))
    assert result["folder"] == "runs/zombie-dice-1"
    assert "train.py --steps 1" in (tmp_path / result["folder"] / "run.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evl", "eval"),
        ("eval", "GAME"),
        ("eval zombie random", "Did you mean 'zombie-dice'"),
        ("eval zombie-dice random --games many", "'many' is not a whole number"),
        ("eval zombie-dice random --games 0", "games: 0 is not a whole number from 1"),
        ("eval zombie-dice random -o games=3", "unknown option 'games'"),
        ("eval zombie-dice random -o goal", "expected key=value"),
        ("eval zombie-dice random --teammate random", "not co-operative"),
        ("train zombi-dice", "Did you mean 'zombie-dice'"),
        ("train none.yaml", "cannot read none.yaml"),
        ("train --set ppo.gama=1", "Did you mean 'gamma'"),
        ("train --resume nowhere", "not a training run"),
        ("train --resume nowhere --seed 0", "no other settings"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(cli, arguments, cause):
    status, out, errors = cli(*arguments.split())
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_help_groups_every_command_by_job_with_a_whole_summary_on_one_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    status, out, _ = cli("--help")
    assert status == 0
    assert max(map(len, out.splitlines())) <= 80

    sections = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", out, re.MULTILINE))
    del sections["Options"]
    assert list(sections) == ["Train", "Evaluate", "Analyse", "Play", "Extend"]
    lines = "".join(sections.values()).splitlines()
    listed = [re.fullmatch(r"  ([a-z-]+) +([A-Z].*[^.]\.)", line) for line in lines]
    assert all(listed), "a summary is cut short, or takes a second line"
    registered = [command.name for command in app.registered_commands]
    assert sorted(match[1] for match in listed) == sorted(registered)
    assert "  eval " in sections["Evaluate"]


def test_help_loads_neither_the_compiler_nor_torch(python):
    script = (
        "import sys, zenv.cli as c; c.main(['--help']); print({'numba', 'torch'} & {*sys.modules})"
    )
    assert python("-c", script).endswith("set()\n")
