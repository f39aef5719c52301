"""zenv beside its peers, in one run: `make bench`. Prints the tables of docs/performance.md.

`make bench ARGS=same_games` prints one of them. A machine's speed drifts, so the two sides of
each ratio take short turns.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import median, quantiles

import gymnasium
from sb3_contrib import MaskablePPO

import zenv
from zenv.benchmarking.speed import startup, workloads
from zenv.benchmarking.speed.suite import machine
from zenv.benchmarking.speed.timing import rate_of
from zenv.catalogue import env_id
from zenv.engine import compiled
from zenv.engine.exact.best_play import BestPlay
from zenv.engine.exact.exploring import Plan, explore
from zenv.engine.exact.iteration import Iteration
from zenv.engine.exact.proofs import Prover
from zenv.engine.setup import Setup
from zenv.players.sources import SourceFile
from zenv.support.progress import no_progress
from zenv.support.threads import thread_count

ROOT = Path(__file__).resolve().parents[1]
GAMES = zenv.game_names()  # before Pig registers itself
SECONDS, TURNS = 0.25, 13

MEASURED = """
import pathlib, re, sys, zenv.cli
assert zenv.cli.main(sys.argv[1:]) == 0
status = pathlib.Path("/proc/self/status")
print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else 0)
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


def in_turns(first, second, turns=TURNS):
    """Each side's median rate, and the quartiles of their ratio. The first two turns warm up."""
    pairs = [(first(), second()) for _ in range(2 + turns)][2:]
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


def versus(what, work, name, theirs=None, turns=TURNS):
    rate, their_rate, (low, ratio, high) = in_turns(ours(work), theirs or peer(name), turns)
    spread = f"{rounded(ratio)}× ({rounded(low)} to {rounded(high)})"
    row(what, rounded(rate), name, rounded(their_rate), spread)


def ratio_table():
    row("zenv", "a second", "peer", "a second", "ratio (quartiles)")
    row(*["---"] * 5)


def same_games():
    kuhn = Setup(SourceFile(ROOT / "examples/kuhn_poker.py").module.KUHN_POKER)
    pig = Setup(SourceFile(ROOT / "examples/pig.py").module.PIG)
    ratio_table()
    batch = workloads.self_play(kuhn, 4096, encoding="onehot", reward="shaped")
    versus("Kuhn poker, `self_play_env`, 4,096 at once", batch, "Pgx kuhn_poker")
    one = workloads.aec(pig, encoding="onehot")
    versus("Pig, `pettingzoo_env`", one, "OpenSpiel pig")
    versus("the same", one, "OpenSpiel pig, bare C++")
    matches = workloads.bot_games(Setup("zombie-dice"), "stop-at-2", 1 << 18)
    versus("Zombie Dice, whole games of `stop-at-2`", matches, "zombiedice")


def solving_pig(game, goal):
    """All that `zenv.solve` computes before it has a cached result."""

    def work():
        graph = explore(Setup(game, {"goal": goal}), Plan(), no_progress)
        best = BestPlay(Prover(Iteration(graph)))
        best.arrays()
        best.summary()
        return 1

    return work


@compiled
def open_spiels_legal_actions(s, mask):
    """Holding is always allowed, and rolling only until the turn has enough to win."""
    mask[0], mask[1] = True, s.score[s.actor] + s.at_stake < s.goal


def exact_models():
    pig = SourceFile(ROOT / "examples/pig.py").module.PIG
    same_pig = replace(pig, name="capped-pig", legal=open_spiels_legal_actions)
    ratio_table()
    for what, game in (("with OpenSpiel's rules", same_pig), ("our example", pig)):
        (work := solving_pig(game, 20))()  # compiles
        versus(f"Pig to 20, {what}, solved", work, "OpenSpiel value_iteration", turns=3)
    print()
    row("what", "time")
    row("---", "---")
    row("solving Pig to 100", f"{1 / rate_of(solving_pig(pig, 100), 0):.1f} s")
    for players in (2, 4, 8):
        view = zenv.Simulator("zombie-dice", seed=0, players=players).view()
        outcomes = len(zenv.transitions(view, "roll"))
        rate = rate_of(lambda view=view: bool(zenv.transitions(view, "roll")), 1)
        what = f"`transitions` for a Zombie Dice roll, {players} players, {outcomes:,} outcomes"
        row(what, f"{1000 / rate:.1f} ms")


def sb3_environment():
    """The same moves in both, so that no time goes into choosing them."""
    row("game", "cost of a step of `sb3_env` ÷ `make_vec`, 4,096 games")
    row("---", "---")
    for game in GAMES:
        vector = gymnasium.make_vec(env_id(game), 4096, autoreset_mode="same-step")
        vector.reset(seed=0)
        (sb3 := zenv.sb3_env(game, 4096, seed=0)).reset()
        works = (partial(step_first_legal, envs) for envs in (vector.unwrapped, sb3))
        row(f"`{game}`", f"{in_turns(*map(ours, works))[2][1]:.2f}")


def step_first_legal(envs):
    envs.step(envs.action_masks().argmax(axis=1))
    return 1


def our_games():
    row("game", "single", "PettingZoo", "single ÷ PettingZoo", "vector", "self-play")
    row(*["---"] * 6)
    for game in GAMES:
        alone = workloads.single(env_id(game), {}), workloads.aec(Setup(game))
        single, aec, (_, ratio, _) = in_turns(*map(ours, alone))
        batches = workloads.vector(env_id(game), 4096, {}), workloads.self_play(Setup(game), 4096)
        vector, self_play, _ = in_turns(*map(ours, batches))
        row(f"`{game}`", *map(rounded, (single, aec, ratio, vector, self_play)))


def labelling():
    """Nanoseconds a position, for 4,096 games in mid-play."""
    questions = {
        "`observations()`": lambda games: games.observations(),
        '`actions("heuristic")`': lambda games: games.actions("heuristic"),
        '`actions("ppo")`': lambda games: games.actions("ppo"),
        '`probabilities("ppo")`': lambda games: games.probabilities("ppo"),
    }
    row("game", "`step`, ns a game", *questions)
    row(*["---"] * (2 + len(questions)))
    for game in GAMES:
        games = zenv.Simulator(game, 4096, seed=0)
        for _ in range(15):
            games.step(games.actions("heuristic"))
        actions = games.actions("heuristic")

        def seconds(question, games=games):
            twin, began = games.clone(exact=True), time.perf_counter()
            question(twin)
            return time.perf_counter() - began

        step = partial(seconds, partial(zenv.Simulator.step, actions=actions))
        turns = [in_turns(partial(seconds, each), step, 200) for each in questions.values()]
        ratios = [f"{quartiles[1]:.1f}×" for *_, quartiles in turns]
        row(f"`{game}`", f"{1e9 * turns[0][1] / len(games):.0f}", *ratios)


def other_games():
    ratio_table()
    single = workloads.single(env_id("zombie-dice"), {})
    blackjack = ours(workloads.single("Blackjack-v1", {}))
    versus("`zombie-dice`, single", single, "Gymnasium Blackjack", blackjack)
    versus("the same", single, "OpenSpiel pig")
    for game, peer_name in (
        ("zombie-dice", "EnvPool Blackjack"),
        ("zombie-dice", "Pgx kuhn_poker"),
        ("undead-dice", "Pgx leduc_holdem"),
        ("village", "Pgx leduc_holdem"),
    ):
        versus(f"`{game}`, vector", workloads.vector(env_id(game), 4096, {}), peer_name)


def varying_options():
    """Over `max_turns` that no game reaches, or else values that leave the games about as long."""
    row("game", "cost of a step with `vary` ÷ without, 4,096 games")
    row("---", "---")
    varied = {"max_turns": [1999, 2000]}
    for game, vary in zip(GAMES, (varied, varied, {"zombie_pile": [19, 20, 21]}), strict=True):
        both = ({"encoding": "raw", "vary": each} for each in (None, vary))
        works = (workloads.vector(env_id(game), 4096, arguments) for arguments in both)
        row(f"`{game}`", f"{in_turns(*map(ours, works))[2][1]:.2f}")


def training():
    """Each preset's rollouts and updates, against sb3-contrib's update at its best thread count."""
    ratio_table()
    for game in GAMES:
        setup, counts = Setup(game), sorted({1, thread_count()})
        theirs = [ours(workloads.ppo(setup, "sb3", threads)) for threads in counts]
        best = max(theirs, key=lambda turn: median(turn() for _ in range(3)))
        threads = counts[theirs.index(best)]
        name = f"`ppo.backend: sb3`, {threads} thread{'s' * (threads > 1)}"
        versus(f"`{game}` preset, steps", workloads.ppo(setup), name, best)
    preset, defaults = workloads.ppo(Setup("zombie-dice")), default_maskable_ppo()
    versus("`zombie-dice` preset, steps", preset, "MaskablePPO's defaults", ours(defaults), turns=3)


def whole_commands():
    row("command", "training", "in all", "peak memory", "wins")
    row(*["---"] * 5)
    for game in GAMES:
        with tempfile.TemporaryDirectory() as folder:
            run, seconds, memory = command("train", game, "--out", folder)
        wins = run["evaluations"][0]["agents"][0]["win_rate"]
        row(f"`zenv train {game}`", f"{run['seconds']:.1f} s", seconds, memory, f"{wins:.1%}")
    arguments = "eval", "village", "ppo", "--games", "10000"
    match, seconds, memory = command(*arguments)
    row(
        f"`zenv {' '.join(arguments)}`",
        "",
        seconds,
        memory,
        f"{match['agents'][0]['win_rate']:.1%}",
    )


def command(*arguments):
    """Its result, its time and its peak memory."""
    began = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURED, *arguments, "--json"], text=True
    )
    result, _, kilobytes = output.strip().rpartition("\n")
    return (
        json.loads(result),
        f"{time.perf_counter() - began:.1f} s",
        f"{int(kilobytes) // 1024} MB",
    )


def scaling_and_start_up():
    row("game", "bytes a game", "cost of a step, 40,960 ÷ 4,096", "warm start", "cold start")
    row(*["---"] * 5)
    for game in GAMES:
        sizes = (ours(workloads.vector(env_id(game), size, {})) for size in (4096, 40_960))
        cost, full_id = in_turns(*sizes)[2][1], f"zenv:{env_id(game)}"
        starts = (
            f"{s:.1f} s" for s in (startup.warm_start(full_id, 5), startup.cold_start(full_id))
        )
        row(f"`{game}`", str(Setup(game).dtype.itemsize), f"{cost:.2f}", *starts)
    print(f"\n`zenv --help`: {startup.seconds_to_run(['-m', 'zenv', '--help'], 7, {}):.2f} s")
    match = "eval", "zombie-dice", "stop-at-2", "--games"
    peaks = (command(*match, games)[2] for games in ("1e6", "1e7"))
    print("Peak memory of a match: {} for a million games, {} for ten".format(*peaks))


TABLES = (
    same_games,
    our_games,
    other_games,
    varying_options,
    sb3_environment,
    exact_models,
    labelling,
    training,
    whole_commands,
    scaling_and_start_up,
)

if __name__ == "__main__":
    print(machine())
    for table in TABLES:
        if table.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print()
            with running:
                table()
            peer.cache_clear()
