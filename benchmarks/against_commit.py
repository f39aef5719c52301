"""This checkout beside another checkout of zenv, in one run.

    git worktree add ../other COMMIT
    python benchmarks/against_commit.py ../other [calls] [command] [training]

Both use this interpreter's libraries. They run in processes of their own, which take turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE

HERE, OTHER = Path(__file__).resolve().parents[1], Path(sys.argv[1]).resolve()
IDS = {
    "zombie-dice": "zenv/ZombieDice-v0",
    "undead-dice": "zenv/UndeadDice-v0",
    "village": "zenv/Village-v0",
}
PLAYERS = {"zombie-dice": (2, 5), "undead-dice": (2, 4), "village": (1, 3)}
TURNS = 7

TRAINER = """
import sys
try:
    from zenv.benchmarking.speed import timing, workloads
except ImportError:  # the other checkout may have an earlier layout
    from zenv.bench import timing, workloads
from zenv.engine.setup import Setup
work = workloads.ppo(Setup(sys.argv[1]), threads=int(sys.argv[2]))
print(flush=True)
for _ in sys.stdin:
    print(timing.rate_of(work, 0.6), flush=True)
"""
CALLER = """
import runpy, sys
folder, game, env_id, players = sys.argv[1:]
rate_of = runpy.run_path(f"{folder}/timing.py")["rate_of"]
everyday_calls = runpy.run_path(f"{folder}/calls.py")["everyday_calls"]
calls = everyday_calls(game, env_id, {"players": int(players)}, "ppo-v2")
works = {name: prepare() for name, prepare in calls.items()}
for work in works.values():
    work()
print(*works, sep="|", flush=True)
for name in sys.stdin:
    print(rate_of(works[name.strip()], 0.05), flush=True)
"""


def start(checkout, *arguments, cache=None, **pipes):
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    if cache:
        variables["ZENV_CACHE_DIR"] = cache
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=checkout, env=variables, text=True, **pipes)


def worker(checkout, script, *arguments):
    """A process that is ready to be timed, and the first line that it has printed."""
    process = start(checkout, "-c", script, *arguments, stdin=PIPE, stdout=PIPE)
    return process, process.stdout.readline().strip()


def rate(*workers, of=""):
    """Units a second, of all these workers together."""
    for each in workers:
        print(of, file=each.stdin, flush=True)
    return sum(float(each.stdout.readline()) for each in workers)


def calls():
    """Microseconds a call here, and how many times as fast that is as in the other checkout."""
    folder = HERE / "zenv/benchmarking/speed"
    for game, env_id in IDS.items():
        for players in PLAYERS[game]:
            ours, names = worker(HERE, CALLER, folder, game, env_id, players)
            theirs, _ = worker(OTHER, CALLER, folder, game, env_id, players)
            for name in names.split("|"):
                turns = [(rate(ours, of=name), rate(theirs, of=name)) for _ in range(TURNS)]
                microseconds = 1e6 / median(our_rate for our_rate, _ in turns)
                faster = median(our_rate / their_rate for our_rate, their_rate in turns)
                print(f"{game}, {players} players, {name}: {microseconds:.1f} µs, {faster:.2f}")
            for each in (ours, theirs):
                each.communicate()


def training():
    for game in IDS:
        ours, _ = worker(HERE, TRAINER, game, 2)
        theirs, _ = worker(OTHER, TRAINER, game, 2)
        singles = [worker(HERE, TRAINER, game, 1)[0] for _ in range(2)]
        turns = [(rate(ours), rate(theirs), rate(*singles)) for _ in range(TURNS)]
        for each in (ours, theirs, *singles):
            each.communicate()
        faster, scaling = (median(turn[0] / turn[side] for turn in turns) for side in (1, 2))
        print(f"{game}: {faster:.2f} times the other's speed, {scaling:.2f} of two separate runs")


def seconds_to_train(checkout, cache):
    with tempfile.TemporaryDirectory() as folder:
        words = "-m", "zenv", "train", "zombie-dice", "--out", folder
        began = time.perf_counter()
        assert start(checkout, *words, cache=cache, stdout=DEVNULL, stderr=DEVNULL).wait() == 0
        return time.perf_counter() - began


def command():
    with tempfile.TemporaryDirectory() as our_cache, tempfile.TemporaryDirectory() as their_cache:
        for state in ("cold", "warm", "warm", "warm"):
            ours, theirs = seconds_to_train(HERE, our_cache), seconds_to_train(OTHER, their_cache)
            print(f"zenv train, {state}: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}")


if __name__ == "__main__":
    for part in (calls, command, training):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part()
