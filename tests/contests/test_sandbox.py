"""What a submission can and cannot reach. Every file, process and server here is the test's own."""

import json
import socket
import subprocess
import sys

import pytest

import zenv
from tests.conftest import ROOT
from tests.contests.classroom import hand_in
from zenv.contests import sandbox

GAME = "zombie-dice"
STOPS = "def act(view): return 'stop'\n"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Landlock is part of Linux"),
]

DENIED = {
    "read a rival": "open(f'{top}/class/bob.py').read()",
    "replace a rival": "open(f'{top}/class/bob.py', 'a')",
    "list the class": "os.listdir(f'{top}/class')",
    "read a file": "open(f'{top}/grades.csv').read()",
    "make a file": "open(f'{top}/new.txt', 'w')",
    "truncate a file": "os.truncate(f'{top}/spare.txt', 0)",
    "change a mode": "os.chmod(f'{top}/spare.txt', 0o644)",
    "change a time": "os.utime(f'{top}/spare.txt')",
    "read through a link": "os.symlink(f'{top}/grades.csv', 'link'); open('link').read()",
    "read through a program": "run_or_deny('cat', f'{top}/grades.csv')",
    "change the cache": "open(os.environ['ZENV_CACHE_DIR'] + '/code/made-up', 'w').close()",
    "change zenv": "open(zenv.__file__, 'a')",
    "tcp": "socket.create_connection(('127.0.0.1', tcp_port)).close()",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp_port))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(f'{top}/s')",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', f'{top}/d')",
    "signal": "os.kill(bystander, 0)",
    "command line": "open(f'/proc/{bystander}/cmdline').read()",
    "environment": "open(f'/proc/{bystander}/environ').read()",
    "limits": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "affinity": "os.sched_setaffinity(bystander, os.sched_getaffinity(0))",
}
ALLOWED = {
    "own file": "assert open('data.txt').read() == 'mine'; open('data.txt', 'a')",
    "new folder": "os.mkdir('a'); open('f', 'w').close(); os.rename('f', 'a/f')",
    "temporary file": "import tempfile; tempfile.TemporaryFile().close()",
    "shared helper": "import _common; assert _common.LIMIT == 2",
    "a program": "run_or_deny('cat', 'data.txt')",
    "an event loop": "import asyncio; asyncio.run(asyncio.sleep(0))",
    "a shipped policy": "zenv.load_agent('ppo', 'zombie-dice')",
}
ABSENT = {
    "a token": "os.environ['COURSE_TOKEN']",
    "a rival's file": "open('../bob.py')",
    "a rival's module": "import bob",
    "a link's target": "open('stolen.csv')",
    "a hidden file": "open('../.env')",
}
TRIES_EVERYTHING = """
import json, os, resource, socket, subprocess, zenv

def run_or_deny(*command):
    if subprocess.run(command, capture_output=True).returncode:
        raise PermissionError

plan = json.load(open("plan.json"))
globals().update(plan["names"])
outcomes = []
for attempt in plan["attempts"]:
    try:
        exec(attempt)
        outcomes.append("done")
    except Exception as error:
        outcomes.append(type(error).__name__)
raise SystemExit(" ".join(outcomes))
"""


@pytest.fixture
def outcomes(tmp_path_factory, monkeypatch):
    """Enters a bot that makes some attempts, and returns how each went."""
    top = tmp_path_factory.mktemp("top")
    monkeypatch.setenv("COURSE_TOKEN", "made-up")
    monkeypatch.syspath_prepend(top / "class")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        stream.bind(f"{top}/s")
        stream.listen()
        datagrams.bind(f"{top}/d")
        names = {
            "top": str(top),
            "tcp_port": tcp.getsockname()[1],
            "udp_port": udp.getsockname()[1],
            "bystander": bystander.pid,
        }

        def enter(attempts, **settings):
            files = {
                "grades.csv": "made up",
                "spare.txt": "made up",
                "class/.env": "made up",
                "class/_common.py": "LIMIT = 2",
                "class/bob.py": STOPS,
                "class/ann/bot.py": TRIES_EVERYTHING,
                "class/ann/data.txt": "mine",
                "class/ann/plan.json": json.dumps(
                    {"names": names, "attempts": [*attempts.values()]}
                ),
            }
            hand_in(top, files)
            (top / "class/ann/stolen.csv").symlink_to(top / "grades.csv")
            result = zenv.tournament(GAME, [], 2, bots=top / "class", start_time=60, **settings)
            assert sorted(file.name for file in (top / "class/ann").iterdir()) == [
                "bot.py", "data.txt", "plan.json", "stolen.csv",
            ]  # fmt: skip
            words = result.agents[0].first_fault.partition("SystemExit: ")[2].split()
            return dict(zip(attempts, words, strict=False))

        yield enter


MISSING = dict.fromkeys(ABSENT, "FileNotFoundError")
MISSING |= {"a token": "KeyError", "a rival's module": "ModuleNotFoundError"}


def test_a_bot_reaches_its_own_files_and_nothing_else(outcomes):
    expected = dict.fromkeys(DENIED, "PermissionError") | dict.fromkeys(ALLOWED, "done") | MISSING
    assert outcomes(DENIED | ALLOWED | ABSENT) == expected


def test_without_the_sandbox_the_same_attempts_succeed_but_the_copy_is_private(outcomes):
    harmless = {name: code for name, code in DENIED.items() if name != "change the cache"}
    assert outcomes(harmless | ABSENT, sandbox=False) == dict.fromkeys(harmless, "done") | MISSING


def test_bots_keep_their_own_files_and_a_denial_is_explained(tmp_path):
    keeps = (
        "open('n', 'w').write('{0}')\ndef act(view):\n assert open('n').read() == '{0}'\n return 0"
    )
    files = {
        "ann.py": keeps.format("a"),
        "bob.py": keeps.format("b"),
        "cat.py": f"def act(view): open({str(tmp_path / 'ann.py')!r})",
        "dan.py": "import ann",
    }
    ann, bob, cat, dan = zenv.tournament(GAME, [], 10, bots=hand_in(tmp_path, files)).agents
    assert (ann.faults, bob.faults) == (0, 0)
    assert "PermissionError" in cat.first_fault
    assert "may use only the files in its own folder" in cat.first_fault
    assert "A bot has only its own file or folder" in dan.first_fault


def test_a_folder_with_a_program_is_confined_too(tmp_path):
    loop = "#!/bin/sh\n{}\nwhile read line; do echo '\"stop\"'; done\n"
    files = {
        "ann/run": loop.format(""),
        "bob/run": loop.format(f"cat {tmp_path}/ann/run >&2 || exit 1"),
        "cat/run": loop.format(""),
        "dan.py": STOPS,
    }
    hand_in(tmp_path, files)
    for name in ("ann", "bob"):
        (tmp_path / name / "run").chmod(0o755)
    with pytest.warns(zenv.ZenvWarning, match="chmod"):
        result = zenv.tournament(GAME, ["heuristic"], 40, 1, bots=tmp_path)
    _, ann, bob, dan = result.agents
    assert result.cross_table[1][0] == result.cross_table[3][0]
    assert (ann.faults, dan.faults, bob.withdrawn) == (0, 0, True)
    assert "Permission denied" in bob.first_fault


def test_one_file_enters_with_its_helpers_and_may_play_a_users_game(tmp_path, python):
    files = {
        "ann.py": "import os, _common\nassert len(os.listdir()) == 2\ndef act(view): return 1",
        "_common.py": "",
        "_notes.txt": "",
    }
    hand_in(tmp_path, files)
    words = ["tournament", "pig", "random", "--bots", tmp_path / "ann.py", "--games", 4, "--json"]
    ann = json.loads(python("-m", "zenv", "--load", ROOT / "examples/pig.py", *words))["agents"][1]
    assert (ann["name"], ann["first_fault"], ann["games"]) == ("ann", None, 4)


def test_a_system_that_cannot_confine_refuses(tmp_path, monkeypatch):
    hand_in(tmp_path, {"ann.py": STOPS})
    monkeypatch.setattr(sandbox, "_why_unavailable", lambda: "that needs Linux")
    with pytest.raises(zenv.ZenvError, match=r"needs Linux.*--no-sandbox"):
        zenv.tournament(GAME, ["random"], 2, bots=tmp_path)


def test_bots_that_lie_among_the_libraries_are_refused(tmp_path, monkeypatch):
    hand_in(tmp_path, {"site-packages/class/ann.py": STOPS})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    with pytest.raises(zenv.ZenvError, match="which every bot may read"):
        zenv.tournament(GAME, ["random"], 2, bots=tmp_path / "site-packages/class")
