"""zenv beside its peers, in one run: `make bench`. Prints the tables of docs/performance.md."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gymnasium
from sb3_contrib import MaskablePPO

import zenv
from zenv.bench import startup, workloads
from zenv.bench.report import machine
from zenv.bench.timing import Rate, measure
from zenv.catalogue import env_id
from zenv.engine.setup import Setup

SECONDS, REPEATS = 0.5, 5

PEAK_MEMORY = """
import re, sys, zenv
zenv.evaluate("zombie-dice", ["stop-at-2"] * 2, sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout


def peer(name):
    script = Path(__file__).with_name("peers.py")
    return name, Rate(**json.loads(output_of(sys.argv[1], script, name, SECONDS, REPEATS)))


def ours(workload, *arguments):
    return measure(partial(workload, *arguments), SECONDS, REPEATS)


def default_maskable_ppo():
    model = MaskablePPO("MlpPolicy", gymnasium.make("zenv/ZombieDice-v0"), seed=0)

    def work():
        model.learn(model.n_steps, reset_num_timesteps=False)
        return model.n_steps

    return work


def shown(rate):
    def rounded(number):
        return f"{float(f'{number:.3g}'):,.0f}"

    spread = max(rate.high - rate.median, rate.median - rate.low) / rate.median
    return f"{rounded(rate.median)} ±{spread:.0%}" if spread else rounded(rate.median)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def versus(what, rate, name, theirs):
    row(what, shown(rate), name, shown(theirs), f"{rate.median / theirs.median:,.1f}×")


def side_by_side():
    row("zenv", "a second", "peer", "a second", "ratio")
    row(*["---"] * 5)
    pig = peer("OpenSpiel pig")
    singles = {game: ours(workloads.single, env_id(game), {}) for game in zenv.game_names()}
    for game, rate in singles.items():
        versus(f"`{game}`, single, steps", rate, *pig)
    blackjack = ours(workloads.single, "Blackjack-v1", {})
    versus("the same", singles["zombie-dice"], "Gymnasium Blackjack", blackjack)

    for game in zenv.game_names():
        rate = ours(workloads.vector, env_id(game), 4096, {})
        poker = "Pgx kuhn_poker" if game == "zombie-dice" else "Pgx leduc_holdem"
        versus(f"`{game}`, 4,096 at once, steps", rate, *peer(poker))
        if game == "zombie-dice":
            versus("the same", rate, *peer("EnvPool Blackjack"))

    matches = ours(workloads.bot_games, Setup("zombie-dice"), "stop-at-2", 1 << 18)
    versus("`zombie-dice`, `stop-at-2` twice, games", matches, *peer("zombiedice"))

    with tempfile.TemporaryDirectory() as folder:
        run = zenv.train("zombie-dice", out=folder)
    speed = run.steps / run.seconds
    what = f"`zenv train zombie-dice` (wins {run.win_rate:.1%}), steps"
    defaults = measure(default_maskable_ppo, 1, 3)
    versus(what, Rate(speed, speed, speed, 0), "MaskablePPO's defaults, single", defaults)


def scaling_and_start_up():
    row("game", "bytes", "cost of a step, 40,960 ÷ 4,096", "warm start", "cold start")
    row(*["---"] * 5)
    for game in zenv.game_names():
        small, large = (ours(workloads.vector, env_id(game), size, {}) for size in (4096, 40_960))
        starts = (
            startup.warm_start(f"zenv:{env_id(game)}", 3),
            startup.cold_start(f"zenv:{env_id(game)}"),
        )
        cost = f"{small.median / large.median:.2f}"
        row(f"`{game}`", str(Setup(game).dtype.itemsize), cost, *(f"{s:.1f} s" for s in starts))
    print(f"\n`zenv --help`: {startup.seconds_to_run(['-m', 'zenv', '--help'], 7, {}):.2f} s")
    if sys.platform == "linux":
        peaks = [int(output_of(sys.executable, "-c", PEAK_MEMORY, n)) // 1024 for n in (1e6, 1e7)]
        print("Peak memory of a match: {} MB for a million games, {} MB for ten".format(*peaks))


if __name__ == "__main__":
    print(f"{machine()}\n")
    side_by_side()
    print()
    scaling_and_start_up()
