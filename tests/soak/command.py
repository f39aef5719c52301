"""Compare the engine with the reference rules in many games, on all cores."""

import argparse
import time
from pathlib import Path

import joblib
from rich.console import Console
from rich.progress import track

from tests.soak import PAIRINGS, lockstep

MOST_REPLAYS = 3  # for each game: one fault can show in thousands of them


def main(arguments=None):
    """Returns the exit status, which is 1 if any game differed."""
    settings = _parse(arguments)
    differences = 0
    for game in settings.game or PAIRINGS:
        count = settings.games or PAIRINGS[game].soak_games
        tally, seconds = soak(game, count, settings.seed, settings.jobs)
        for difference in tally.differences[:MOST_REPLAYS]:
            path = settings.out / f"{game}-{settings.seed}-{difference.replay.slot}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            difference.replay.save(path)
            print(f"{difference}To step through it: zenv replay {path}\n")
        print(summary(game, tally, seconds), flush=True)
        differences += len(tally.differences)
    return 1 if differences else 0


def soak(game, count, seed, jobs):
    """The tally of games 0 to `count` - 1, and the CPU seconds that they took."""
    parts = lockstep.in_parts(range(count))
    parallel = joblib.Parallel(jobs, return_as="generator")
    results = parallel(joblib.delayed(_timed_play)(game, seed, part) for part in parts)
    total, total_seconds = lockstep.Tally(), 0.0
    progress = track(results, game, len(parts), console=Console(stderr=True), transient=True)
    for tally, seconds in progress:
        total.add(tally)
        total_seconds += seconds
    return total, total_seconds


def summary(game, tally, seconds):
    endings = sorted(
        f"{name} {games:,}" for (kind, name), games in tally.reached.items() if kind == "ending"
    )
    return (
        f"{game}: {len(tally.differences):,} of {tally.games:,} games differed; "
        f"{tally.moves:,} moves in {seconds:,.0f} s of CPU; endings: {', '.join(endings)}"
    )


def _timed_play(game, seed, slots):
    start = time.process_time()
    tally = lockstep.play(PAIRINGS[game], seed, slots)
    return tally, time.process_time() - start


def _parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--game", action="append", choices=PAIRINGS, help="by default, all")
    parser.add_argument("--games", type=_positive, help="of each; by default, the full run")
    parser.add_argument("--seed", type=_positive, default=1, help="the slice in the tests has 0")
    parser.add_argument("--jobs", type=_positive, default=joblib.cpu_count(), help="processes")
    parser.add_argument("--out", type=Path, default=Path("build/soak"), help="for the replays")
    return parser.parse_args(arguments)


def _positive(text):
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
