"""Train each `-plain` preset with five seeds, and rewrite what `zenv compare baseline` reads.

    python scripts/baseline.py [FOLDER]

The times go into the data, so run it on an idle machine. With a folder, the runs are kept there,
and a second call goes on from them.
"""

import sys
import tempfile
from pathlib import Path

from zenv.training.comparing.baseline import Baseline, write_baseline
from zenv.training.comparing.scales import measure_scale

import zenv
from zenv.bench.suite import machine
from zenv.players.stored import seed_folders
from zenv.training.comparing.runs import read_run

SEEDS, SCALE_GAMES = 5, 500_000
SETTINGS = {"evaluation.times": 20, "threads": 1}


def train(preset: str, out: Path) -> None:
    if not out.exists():
        with tempfile.TemporaryDirectory() as scratch:  # so that no seed's time includes compiling
            zenv.train(preset, steps=1, out=scratch, overrides={"evaluation.final_games": 1})
        zenv.train_seeds(preset, SEEDS, out=out, overrides=SETTINGS)
    elif not (out / "results.json").exists():
        zenv.resume_seeds(out)


def main(folder: Path) -> None:
    runs, scales = [], []
    for game in zenv.game_names():
        preset = f"{game}-plain"
        print(f"training {preset}", file=sys.stderr)
        train(preset, folder / preset)
        runs += map(read_run, seed_folders(folder / preset))
        scales.append((runs[-1].task, measure_scale(runs[-1].task, SCALE_GAMES, notes=[])))
    write_baseline(Baseline(f"{machine()}; one thread", runs, scales))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
