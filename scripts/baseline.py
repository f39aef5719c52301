"""Train each `-plain` preset with five seeds, and rewrite what `zenv compare baseline` reads.

    python scripts/baseline.py [FOLDER]

The times go into the data, so run it on an idle machine. With a folder, the runs are kept there,
and a second call goes on from them.
"""

import json
import re
import sys
import tempfile
from dataclasses import astuple, replace
from pathlib import Path

import zenv
from zenv.benchmarking.comparing.baseline import BASELINE_FILE, Baseline
from zenv.benchmarking.comparing.records import read_run
from zenv.benchmarking.comparing.scales import measure_scale
from zenv.benchmarking.speed.suite import machine
from zenv.support.folder_kinds import seed_folders
from zenv.training.curves import RunPoint

SEEDS, SCALE_GAMES = 5, 500_000
SETTINGS = {"evaluation.times": 20, "threads": 1}


def train(preset: str, out: Path) -> None:
    if not out.exists():
        with tempfile.TemporaryDirectory() as scratch:  # so that no seed's time includes compiling
            zenv.train(preset, steps=1, out=scratch, overrides={"evaluation.final_games": 1})
        zenv.train_seeds(preset, SEEDS, out=out, overrides=SETTINGS)
    elif not (out / "results.json").exists():
        zenv.resume_seeds(out)


def to_json(baseline: Baseline) -> str:
    def short(point: RunPoint) -> tuple[float, ...]:
        return astuple(replace(point, seconds=round(point.seconds, 3)))

    games = [
        {
            "task": task._asdict(),
            "scale": vars(scale),
            "runs": [
                {"seed": run.seed, "final": short(run.final), "curve": list(map(short, run.curve))}
                for run, its_task, _ in baseline.records
                if its_task == task
            ],
        }
        for task, scale in baseline.scales
    ]
    text = json.dumps({"machine": baseline.machine, "games": games}, indent=1)
    # Each point of a curve goes on one line.
    return (
        re.sub(r"\[([-\d.e,\s]+)\]", lambda found: f"[{' '.join(found[1].split())}]", text) + "\n"
    )


def main(folder: Path) -> None:
    runs, scales = [], []
    for game in zenv.game_names():
        preset = f"{game}-plain"
        print(f"training {preset}", file=sys.stderr)
        train(preset, folder / preset)
        runs += map(read_run, seed_folders(folder / preset))
        scales.append((runs[-1].task, measure_scale(runs[-1].task, SCALE_GAMES)))
    BASELINE_FILE.write_text(to_json(Baseline(f"{machine()}; one thread", runs, scales)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
