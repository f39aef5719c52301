"""`exec:`, and the parts that all bots in other processes share."""

import json
import pickle
import shlex
import shutil
import sys
import time
from types import ModuleType

import gymnasium
import numpy as np
import psutil
import pytest

import zenv
from tests.conftest import ROOT
from tests.contests.classroom import SOUND, hand_in
from zenv.contests.finding import bot_class_names, find_bot
from zenv.contests.folders import Submission, submissions
from zenv.contests.python_bot import PythonBot
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.players.external import parcel
from zenv.players.external.agent import ProcessAgent
from zenv.players.external.limits import PATIENT
from zenv.players.external.process import Clock, without_secrets
from zenv.players.spec import parse_agent

GAME = "zombie-dice"


@pytest.fixture
def script(tmp_path):
    """Makes the name of a program that runs `body` for each position `p`."""

    def name(body):
        code = f"import json, sys\nfor line in sys.stdin:\n    p = json.loads(line)\n    {body}"
        (tmp_path / "a:b=c.py").write_text(code)
        return "exec:" + shlex.join([sys.executable, "-S", "-u", str(tmp_path / "a:b=c.py")])

    return name


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.unix
def test_the_javascript_example_plays_as_the_same_rule_in_python():
    def rule(view):
        return "stop" if sum(view.shotguns) >= 2 or view.turn_brains >= 6 else "roll"

    bots = f"exec:node {shlex.quote(str(ROOT / 'examples/bot.js'))}", rule
    theirs, ours = (zenv.tournament(GAME, [bot, "random", "greedy"], 100) for bot in bots)
    assert theirs.cross_table == ours.cross_table
    assert theirs.agents[0].faults == 0


@pytest.mark.unix
def test_a_request_is_as_the_docs_show_it(script, tmp_path):
    agent = zenv.load_agent(
        script(f"open({str(tmp_path / 'p')!r}, 'w').write(line); print(1)"), GAME
    )
    view = Batch.dealt(Setup(GAME), game_keys(0, 0)).view(0)
    assert agent.act(view) == 1
    sent = json.loads((tmp_path / "p").read_text())
    shown = json.loads((ROOT / "docs/agents.md").read_text().split("```json")[1].split("```")[0])
    assert (list(sent), list(sent["view"])) == (list(shown), list(shown["view"]))
    assert (sent["protocol"], sent["legal_actions"]) == (1, ["stop", "roll"])
    assert sent["view"]["cup"] == list(view.cup)
    assert sent["text"] == view.world().text(0)


@pytest.mark.unix
def test_a_program_is_an_opponent_in_an_environment(script):
    def rewards(opponent):
        env = gymnasium.make("zenv/ZombieDice-v0", opponents=opponent, reward="shaped")
        env.reset(seed=1)
        return [env.step(0)[0].tolist() for _ in range(4)]

    assert rewards(script("print('\"stop\"')")) == rewards(lambda view: 0)
    with pytest.raises(zenv.AgentError, match="answered 7, which names no action"):
        rewards(script("print(7)"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("print('hello'); print(0)", "'hello', which is not JSON"),
        ("print('{\"move\": 0}')", "names no action"),
        ("sys.stdout.write('0\\n0\\n')", "more lines than it was asked for"),
        ("raise KeyError('cup')", "exited with status 1 after printing \"KeyError: 'cup'\""),
        ("while True: print(end='x' * 9999)", "a line of more than 1 MiB"),
        ("while True: print('\\n' * 9999)", "printed more than 64 KiB"),
        ("while True: pass", "took more than 0.5 s to start"),
    ],
)
@pytest.mark.unix
def test_a_faulty_program_forfeits(script, body, cause):
    bot = zenv.evaluate(GAME, script(body), 10, 0, start_time=0.5, max_faults=1).agents[0]
    assert (bot.withdrawn, bot.wins) == (True, 0)
    assert cause in bot.first_fault


def test_a_game_sent_to_a_bot_looks_the_same_but_shares_no_random_stream():
    real = Batch.dealt(Setup(GAME), game_keys(0, range(200)))
    before = real.states.copy()
    worlds, keys = without_secrets(real, real.rows)
    assert (real.states == before).all()
    assert list(map(str, worlds.views(real.rows))) == list(map(str, real.views(real.rows)))
    theirs = np.concatenate([keys, worlds.states["dice_stream"], worlds.states["bot_stream"]])
    invertible = [view._seed for view in real.views(real.rows)]
    ours = [*before["dice_stream"].tolist(), *before["bot_stream"].tolist(), *invertible]
    assert len({*theirs.tolist(), *ours}) == 6 * len(real)

    real.states["dice_stream"] += np.uint64(1)
    assert without_secrets(real, real.rows)[0].states.tobytes() == worlds.states.tobytes()


@pytest.mark.unix
def test_sleep_is_charged_and_a_wait_for_a_core_is_not():
    for command, state in [("sleep 60", "sleeping"), ("sh -c 'while :; do :; done'", "running")]:
        with psutil.Popen(["sh", "-c", f"{command} & wait"]) as parent:
            while [each.status() for each in (parent, *parent.children())] != ["sleeping", state]:
                time.sleep(0.01)
            clock, (child,) = Clock(parent.pid), parent.children()
            charged = max(clock.lap(waited=1000) for _ in range(50) if not time.sleep(0.002))
            child.kill()
        assert (charged == 1000) == (state == "sleeping")


def test_a_folder_enters_its_python_files_and_the_subfolders_that_have_one(tmp_path):
    files = {"ann/ann.py": "", "zip/in/b.py": "", "data/x.txt": "", ".git/a.py": ""}
    with pytest.warns(zenv.ZenvWarning, match="data is left out"):
        found, skipped = submissions(hand_in(tmp_path, SOUND | files))
    assert skipped == {"data": "it holds no .py file"}
    assert list(found) == ["ann", "ann.py", "bob", "cat", "dan", "eve", "fay", "zip"]


@pytest.fixture
def action_of(tmp_path, monkeypatch):
    """Loads some files as the submission `ann`, and returns its bot's action."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def load(files):
        agent = Submission(hand_in(tmp_path / "ann", files)).load("ann", Setup(GAME))
        return agent.act(zenv.Simulator(GAME, seed=0).view())

    return load


STOPS, ROLLS = "def act(view): return 0", "def act(view): return 1"
BASE = "class A:\n def act(self, view): return self.move\nclass B(A): move = 1\n"


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": ROLLS, "ann.py": STOPS},
        {"ann.py": ROLLS, "x.py": STOPS},
        {"main.py": "", "player.py": ROLLS},
        {"archive/b.py": ROLLS},
        {"bot.py": BASE},
        {"bot.py": BASE + "class C(A): move = 0\nact = B"},
    ],
)
def test_the_right_file_and_class_are_taken_for_the_bot(action_of, files):
    assert action_of(files) == 1


@pytest.mark.parametrize(
    ("code", "bots"),
    [
        (BASE, ["B"]),
        (BASE + "class C(A): pass\nclass D(C): pass", ["B", "D"]),
        (BASE + "class T:\n def turn(self, state): pass", ["B"]),
        ("class T:\n def turn(self, state): pass\nclass U(T): pass\nclass V: pass", ["U"]),
    ],
)
def test_the_same_classes_are_bots_before_and_after_a_file_is_run(code, bots):
    assert bot_class_names(code.encode()) == bots
    module = ModuleType("submitted")
    exec(code, vars(module))
    if len(bots) == 1:
        assert find_bot(module, "bot.py").__name__ == bots[0]
    else:
        with pytest.raises(zenv.ZenvError, match=", ".join(bots)):
            find_bot(module, "bot.py")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"bot.py": BASE + "class C(A): pass"}, r"several bots \(B, C\)"),
        ({"bot.py": "def play(view): pass"}, "no function act"),
        ({"a.py": ROLLS, "b.py": STOPS}, "which of a.py, b.py"),
    ],
)
def test_a_submission_without_exactly_one_bot_is_refused(action_of, files, message):
    with pytest.raises(zenv.ZenvError, match=message):
        action_of(files)


@pytest.mark.unix
def test_a_packed_bot_gets_the_files_that_it_names_and_no_others(tmp_path, monkeypatch):
    code = """
import os
from helpers.moves import MOVE
assert open("data/" + "w.txt").read()
def act(view): return MOVE"""
    needed = {"helpers/moves.py": "from one import MOVE", "one.py": "MOVE = 1", "data/w.txt": "w"}
    others = dict.fromkeys(
        [".env", "private/grades.csv", "notes.txt", "rival.py"], "made-up secret"
    )
    folder = hand_in(tmp_path / "bots", needed | others | {"bot.py": code})
    monkeypatch.chdir(folder)
    bot = PythonBot("bot", parse_agent("bot.py", Setup(GAME).game))
    bot.pack()
    with monkeypatch.context() as patch:
        patch.setattr(parcel, "MAX_BYTES", 50)
        with pytest.raises(zenv.ZenvError, match="too much to copy"):
            bot.pack()
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(folder)
    assert b"made-up secret" not in pickle.dumps(bot)
    agent = ProcessAgent("bot", Setup(GAME), pickle.loads(pickle.dumps(bot)), PATIENT)
    assert agent.act(zenv.Simulator(GAME, seed=0).view()) == 1
    agent.pool.close()


def test_a_program_needs_what_it_requires_or_runs(tmp_path):
    files = {
        "go.sh": "# private\nnode bot.js",
        "bot.js": "require('./lib/rule'); read(`table.bin`); read('../outside.txt'); read('.env')",
        "lib/rule.js": "",
        "table.bin": "'notes.txt'",
    }
    others = dict.fromkeys(["private/a.csv", "lib/other.js", "notes.txt", ".env"], "")
    folder = hand_in(tmp_path / "bots", files | others | {"../outside.txt": ""})
    needed = parcel.needed_by([folder / "go.sh"], folder)
    assert {file.relative_to(folder).as_posix() for file in needed} == set(files)
