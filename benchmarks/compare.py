"""zenv beside its peers, in one run: `make bench`. Prints the tables of docs/performance.md.

A machine's speed drifts, so the two sides of each ratio take short turns.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import median, quantiles

import gymnasium
from sb3_contrib import MaskablePPO

import zenv
from zenv.bench import startup, workloads
from zenv.bench.suite import machine
from zenv.bench.timing import rate_of
from zenv.catalogue import env_id
from zenv.engine.setup import Setup

SECONDS, TURNS = 0.25, 13

PEAK_MEMORY = """
import re, sys, zenv
zenv.evaluate("zombie-dice", ["stop-at-2"] * 2, sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""

running = ExitStack()


@cache
def peer(name):
    """A function that times one turn of a peer, which waits in a process of its own."""
    command = [sys.argv[1], Path(__file__).with_name("peers.py"), name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = running.enter_context(subprocess.Popen(command, **pipes))

    def turn():
        print(SECONDS, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return turn


def ours(work):
    return partial(rate_of, work, SECONDS)


def in_turns(first, second):
    """Each side's median rate, and the quartiles of their ratio. The first two turns warm up."""
    pairs = [(first(), second()) for _ in range(2 + TURNS)][2:]
    return *map(median, zip(*pairs, strict=True)), quantiles([a / b for a, b in pairs])


def default_maskable_ppo():
    model = MaskablePPO("MlpPolicy", gymnasium.make("zenv/ZombieDice-v0"), seed=0)

    def work():
        model.learn(model.n_steps, reset_num_timesteps=False)
        return model.n_steps

    return work


def rounded(number):
    return f"{float(f'{number:.3g}'):,.10g}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def versus(what, work, name, theirs=None):
    rate, their_rate, (low, ratio, high) = in_turns(ours(work), theirs or peer(name))
    spread = f"{rounded(ratio)}× ({rounded(low)} to {rounded(high)})"
    row(what, rounded(rate), name, rounded(their_rate), spread)


def side_by_side():
    row("zenv", "a second", "peer", "a second", "ratio (quartiles)")
    row(*["---"] * 5)
    for game in zenv.game_names():
        single = workloads.single(env_id(game), {})
        versus(f"`{game}`, single, steps", single, "OpenSpiel pig")
        if game == "zombie-dice":
            blackjack = ours(workloads.single("Blackjack-v1", {}))
            versus("the same", single, "Gymnasium Blackjack", blackjack)

    for game in zenv.game_names():
        vector = workloads.vector(env_id(game), 4096, {})
        poker = "Pgx kuhn_poker" if game == "zombie-dice" else "Pgx leduc_holdem"
        versus(f"`{game}`, 4,096 at once, steps", vector, poker)
        if game == "zombie-dice":
            versus("the same", vector, "EnvPool Blackjack")

    matches = workloads.bot_games(Setup("zombie-dice"), "stop-at-2", 1 << 18)
    versus("`zombie-dice`, `stop-at-2` against itself, games", matches, "zombiedice")

    with tempfile.TemporaryDirectory() as folder:
        run = zenv.train("zombie-dice", out=folder)
    speed, defaults = run.steps / run.seconds, default_maskable_ppo()
    theirs = median([rate_of(defaults, SECONDS) for _ in range(4)][1:])
    what = f"`zenv train zombie-dice`, which won {run.win_rate:.1%}, steps"
    row(what, rounded(speed), "MaskablePPO's defaults", rounded(theirs), f"{speed / theirs:.0f}×")


def scaling_and_start_up():
    row("game", "bytes a game", "cost of a step, 40,960 ÷ 4,096", "warm start", "cold start")
    row(*["---"] * 5)
    for game in zenv.game_names():
        sizes = (ours(workloads.vector(env_id(game), size, {})) for size in (4096, 40_960))
        cost, full_id = in_turns(*sizes)[2][1], f"zenv:{env_id(game)}"
        starts = (
            f"{s:.1f} s" for s in (startup.warm_start(full_id, 5), startup.cold_start(full_id))
        )
        row(f"`{game}`", str(Setup(game).dtype.itemsize), f"{cost:.2f}", *starts)
    print(f"\n`zenv --help`: {startup.seconds_to_run(['-m', 'zenv', '--help'], 7, {}):.2f} s")
    if sys.platform == "linux":
        commands = ([sys.executable, "-c", PEAK_MEMORY, games] for games in ("1e6", "1e7"))
        peaks = (int(subprocess.check_output(command)) // 1024 for command in commands)
        print("Peak memory of a match: {} MB for a million games, {} MB for ten".format(*peaks))


if __name__ == "__main__":
    print(f"{machine()}\n")
    with running:
        side_by_side()
    print()
    scaling_and_start_up()
