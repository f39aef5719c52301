"""Training in this checkout beside another checkout of zenv, in one run.

    git worktree add ../other COMMIT
    python benchmarks/against_commit.py ../other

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
GAMES, TURNS = ("zombie-dice", "undead-dice", "village"), 7

WORKER = """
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


def start(checkout, *arguments, cache=None, **pipes):
    variables = (
        os.environ | {"PYTHONPATH": str(checkout)} | ({"ZENV_CACHE_DIR": cache} if cache else {})
    )
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=checkout, env=variables, text=True, **pipes)


def worker(checkout, game, threads):
    process = start(checkout, "-c", WORKER, game, threads, stdin=PIPE, stdout=PIPE)
    process.stdout.readline()
    return process


def rate(*workers):
    """Steps a second, of all these workers together."""
    for each in workers:
        print(file=each.stdin, flush=True)
    return sum(float(each.stdout.readline()) for each in workers)


def steps_a_second(game):
    ours, theirs = worker(HERE, game, 2), worker(OTHER, game, 2)
    singles = worker(HERE, game, 1), worker(HERE, game, 1)
    turns = [(rate(ours), rate(theirs), rate(*singles)) for _ in range(TURNS)]
    for each in (ours, theirs, *singles):
        each.communicate()
    faster, scaling = (median(turn[0] / turn[side] for turn in turns) for side in (1, 2))
    print(f"{game}: {faster:.2f} times the other's speed, and {scaling:.2f} of two separate runs")


def seconds_to_train(checkout, cache):
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "zenv", "train", "zombie-dice", "--out", folder
        began = time.perf_counter()
        assert start(checkout, *command, cache=cache, stdout=DEVNULL, stderr=DEVNULL).wait() == 0
        return time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as our_cache, tempfile.TemporaryDirectory() as their_cache:
        for state in ("cold", "warm", "warm"):
            ours, theirs = seconds_to_train(HERE, our_cache), seconds_to_train(OTHER, their_cache)
            print(f"zenv train, {state}: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}")
    for game in GAMES:
        steps_a_second(game)
