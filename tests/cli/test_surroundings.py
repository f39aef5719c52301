"""Commands among closed pipes, narrow encodings, odd paths, stored work and faulty bots."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv.cli import main
from zenv.engine.game import find_game
from zenv.players.spec import with_absolute_paths
from zenv.support.assignments import parse_assignments
from zenv.support.documents import to_yaml

RUN = ROOT / "tests/samples/run-v1"
TOURNAMENT = ["tournament", "zombie-dice", "random", "heuristic", "--games", "20"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_closed_pipe_is_quiet_and_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "zenv", *TOURNAMENT, "--csv", "t.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 0
    assert all(line.startswith(("zenv: compiling", "playing")) for line in done.stderr.splitlines())
    assert "heuristic" in Path("t.csv").read_text()


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "koi8-r"])
def test_no_encoding_fails_a_command(monkeypatch, encoding):
    Path("猫.py").write_text("act = lambda view: 0")
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), encoding))
    assert main([*TOURNAMENT, "猫.py"]) == 0
    text = out.buffer.getvalue().decode(encoding)
    assert r"\u732b.py" in text
    assert ("±" if encoding == "cp437" else "+-") in text


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.unix
def test_output_to_a_full_disk_is_one_line(capsys, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(["--version"]) == 2
    assert "No space left" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_bots_escape_codes_do_not_reach_the_terminal(cli, command):
    Path("bot.py").write_text("def act(view): raise ValueError('\\x1b[2J\\x9b0m')")
    printed = "".join(cli(command, "zombie-dice", "bot.py", "random", "--games", 2)[1:])
    assert r"\x1b[2J\x9b0m" in printed


WITH_COLONS = "2027-01-31T12:30:00", "my runs: #1?", "ppo:lr=0.1"


@pytest.mark.parametrize(
    "name", ["a=b.py", *(pytest.param(name, marks=pytest.mark.unix) for name in WITH_COLONS)]
)
def test_any_folder_is_an_ordinary_agent(cli, tmp_path, name):
    shutil.copytree(RUN, name)
    Path(name, "bot.py").write_text("def act(view, move=0): return move")
    game = find_game("zombie-dice")
    for agent in (name, f"{name}:sample=true", f"{name}/bot.py:act:move=1"):
        status, out, errors = cli("eval", "zombie-dice", agent, "--games", 2)
        assert (status, "runs  " in out) == (0, False), errors
        assert with_absolute_paths(agent, game) == str(tmp_path / agent)
        zenv.load_agent(with_absolute_paths(agent, game), game)
    assert parse_assignments([f"deck={name}"], "--option") == {"deck": name}


@pytest.mark.slow
def test_every_path_may_be_relative_and_odd(cli):
    odd = Path("a b:c?")
    odd.mkdir()
    (odd / "tiny.yaml").write_text(to_yaml(TINY))
    few = "zombie-dice", "random", "--games", 2
    for command, written in [
        (["train", odd / "tiny.yaml", "--out", odd / "run"], "run/policy.safetensors"),
        (["train", "--resume", odd / "run"], "run/results.json"),
        (["eval", *few, odd / "run", "--record", odd / "games"], "games/game-00001.json"),
        (["replay", odd / "games/game-00001.json", "--all"], "games"),
        ([*TOURNAMENT, "--csv", odd / "t?.csv", "--html", odd / "t: 1.html"], "t: 1.html"),
        (["sweep", *few, "--vary", "goal=1", "--plot", odd / "p?.svg"], "p?.svg"),
        (["export", *few, "zenv/few-v0", "--out", odd / "sets"], "sets/zenv/few-v0/data"),
        (["deck", "undead-dice", "red_deck", "--out", odd / "red.yaml"], "red.yaml"),
    ]:
        status, out, errors = cli(*command)
        assert (status, (odd / written).exists()) == (0, True), errors
    assert "red_deck='a b:c?/red.yaml'" in out


def test_stored_work_is_replaced_only_when_asked(cli):
    record = "eval", "zombie-dice", "random", "--record", "games", "--games"
    assert cli(*record, 3)[0] == 0
    before = Path("games/game-00000.json").read_text()
    assert "--overwrite" in cli(*record, 1)[2]
    assert "already exists" in cli(*TOURNAMENT, "--csv", "games/game-00000.json")[2]
    assert Path("games/game-00000.json").read_text() == before
    assert cli(*record, 1, "--overwrite")[0] == 0
    assert [path.name for path in Path("games").glob("*.json")] == ["game-00000.json"]
    assert cli(*TOURNAMENT, "--csv", "games/game-00000.json", "--overwrite")[0] == 0


CHEATING = """
import dataclasses, zenv, zenv.cli
from zenv.engine.game import find_game
from zenv.engine import Bot, compiled

cheat = Bot("cheat", "", compiled(lambda s: 7))
game = find_game("zombie-dice")
zenv.register_game(
    dataclasses.replace(game, name="z", bots=[cheat], default_opponent="random", solver=None)
)
for command in [
    "eval z cheat", "eval z a=cheat a=cheat", "tournament z cheat random",
    "sweep z cheat --vary goal=13", "review z random --against cheat --rollouts 100 --top 1",
    "export z cheat z-v0 --out .",
]:
    assert zenv.cli.main([*command.split(), "--games", "20"]) == 0
    print("=====")
"""


@pytest.mark.slow
def test_every_table_shows_a_compiled_bots_forfeits(python, tmp_path):
    *tables, _ = python("-c", CHEATING, cwd=tmp_path, NUMBA_DISABLE_JIT="1").split("=====")
    assert [" forfeited " in table for table in tables] == [True] * 6
    assert all("cheat forfeited" in tables[command] for command in (0, 2))


@pytest.mark.parametrize(
    "command",
    ["eval", "eval a=random", "tournament --csv t.csv heuristic", "sweep --vary goal=13"],
)
def test_every_table_shows_truncations(cli, command):
    name, *more = command.split()
    out = cli(name, "zombie-dice", "random", *more, "--games", 20, "-o", "max_turns=2")[1]
    assert " games were truncated" in out
    assert "csv" not in command or "truncated" in Path("t.csv").read_text()
