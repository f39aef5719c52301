"""`exec:`, and the parts that all bots in other processes share."""

import json
import shlex
import shutil
import sys
import time

import gymnasium
import numpy as np
import psutil
import pytest

import zenv
from tests.arena.classroom import SOUND, hand_in
from tests.conftest import ROOT
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.players.processes.clock import Clock
from zenv.players.processes.disguise import disguised
from zenv.players.processes.folders import _find_bot, _main_file, submissions
from zenv.players.processes.shipping import Parcel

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
def test_the_javascript_example_plays_as_the_same_rule_in_python():
    def rule(view):
        return "stop" if sum(view.shotguns) >= 2 or view.turn_brains >= 6 else "roll"

    bots = f"exec:node {shlex.quote(str(ROOT / 'examples/bot.js'))}", rule
    theirs, ours = (zenv.tournament(GAME, [bot, "random", "greedy"], 100) for bot in bots)
    assert theirs.cross_table == ours.cross_table
    assert theirs.agents[0].faults == 0


def test_a_request_is_as_the_docs_show_it(script, tmp_path):
    agent = zenv.load_agent(
        script(f"open({str(tmp_path / 'p')!r}, 'w').write(line); print(1)"), GAME
    )
    view = Batch.dealt(Setup(GAME), game_keys(0, 0)).view(0)
    assert agent.act(view) == 1
    sent = json.loads((tmp_path / "p").read_text())
    shown = json.loads((ROOT / "docs/protocol.md").read_text().split("```json")[1].split("```")[0])
    assert (list(sent), list(sent["view"])) == (list(shown), list(shown["view"]))
    assert (sent["protocol"], sent["legal_actions"]) == (1, ["stop", "roll"])
    assert sent["view"]["cup"] == list(view.cup)
    assert sent["text"] == view.world().text(0)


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
def test_a_faulty_program_forfeits(script, body, cause):
    bot = zenv.evaluate(GAME, script(body), 10, 0, start_time=0.5, max_faults=1).agents[0]
    assert (bot.withdrawn, bot.forfeits) == (True, 10)
    assert cause in bot.first_fault


def test_a_disguised_game_looks_the_same_and_shares_no_stream_with_the_real_one():
    real = Batch.dealt(Setup(GAME), game_keys(0, range(200)))
    before = real.states.copy()
    worlds, keys = disguised(real, real.rows)
    assert (real.states == before).all()
    assert list(map(str, worlds.views(real.rows))) == list(map(str, real.views(real.rows)))
    theirs = np.concatenate([keys, worlds.states["dice_stream"], worlds.states["bot_stream"]])
    invertible = [view._seed for view in real.views(real.rows)]
    ours = [*before["dice_stream"].tolist(), *before["bot_stream"].tolist(), *invertible]
    assert len({*theirs.tolist(), *ours}) == 6 * len(real)

    real.states["dice_stream"] += np.uint64(1)
    assert disguised(real, real.rows)[0].states.tobytes() == worlds.states.tobytes()


def test_sleep_is_charged_and_a_wait_for_a_core_is_not():
    for command, state in [("sleep 60", "sleeping"), ("sh -c 'while :; do :; done'", "running")]:
        with psutil.Popen(["sh", "-c", f"{command} & wait"]) as parent:
            while [each.status() for each in (parent, *parent.children())] != ["sleeping", state]:
                time.sleep(0.01)
            clock, (child,) = Clock(parent.pid), parent.children()
            charged = max(clock.lap(waited=1000) for _ in range(50) if not time.sleep(0.002))
            child.kill()
        assert (charged == 1000) == (state == "sleeping")


def test_bots_are_found_in_folders_and_files(tmp_path):
    files = {"ann/ann.py": "", "ann/x.py": "", "zip/in/b.py": "", "data/x.txt": "", ".git/a.py": ""}
    with pytest.warns(zenv.ZenvWarning, match="data holds no"):
        found = submissions(hand_in(tmp_path, SOUND | files))
    assert list(found) == ["ann", "ann.py", "bob", "cat", "dan", "eve", "fay", "zip"]
    mains = [_main_file(tmp_path / name).name for name in ("ann", "cat", "dan", "zip")]
    assert mains == ["ann.py", "bot.py", "player.py", "b.py"]

    def bot_in(code):
        exec(code, vars(module := type(sys)("bot")))
        return _find_bot(module, "bot.py").__name__

    base = "class A:\n def act(self, view): pass\nclass B(A): pass\n"
    assert bot_in(base) == "B"
    assert bot_in(base + "class C(A): pass\nact = C") == "C"
    with pytest.raises(zenv.ZenvError, match=r"several bots \(B, C\)"):
        bot_in(base + "class C(A): pass")
    with pytest.raises(zenv.ZenvError, match="no function act"):
        bot_in("def play(view): pass")


def test_a_file_travels_with_what_it_imports_or_names_and_no_more(tmp_path):
    files = {"bot.py": "import a", "b/c.py": "", "other.py": ""}
    hand_in(tmp_path, files | {"a.py": "from b.c import d\nopen('w.txt')", "w.txt": ""})
    sent = {str(path.relative_to(tmp_path)) for path in Parcel.of([tmp_path / "bot.py"], "").files}
    assert sent == {"bot.py", "a.py", "b/c.py", "w.txt"}
