"""Train the runs that ship for `zenv compare`, and measure the players beside them.

    python scripts/baseline.py [FOLDER [PART...]]

The parts are `baseline`, `baseline:untuned`, `baseline:tuned` and `references`; by default, all.
The times go into the data, so give each call a core of its own. With a folder, the runs are kept
there, and a second call goes on from them.
"""

import json
import re
import sys
import tempfile
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import zenv
from zenv.benchmarking.comparing.baseline import FILES, PLAIN, REFERENCES_FILE, TUNED
from zenv.benchmarking.comparing.problems import Problem
from zenv.benchmarking.comparing.records import read_run
from zenv.benchmarking.comparing.results import ComparedRun
from zenv.benchmarking.comparing.scales import measure_scale, win_rate
from zenv.benchmarking.speed.suite import machine
from zenv.benchmarking.tasks import Task
from zenv.stats.estimate import Estimate
from zenv.support.folder_kinds import seed_folders
from zenv.support.writing import write
from zenv.training.curves import RunPoint

SEEDS = 5
REFERENCE_GAMES = 500_000
REFERENCES = "references"


def train(preset: str, overrides: dict[str, Any], out: Path) -> None:
    print(f"training {out}", file=sys.stderr)
    overrides = overrides | {"threads": 1}
    if not out.exists():
        with tempfile.TemporaryDirectory() as scratch:  # so that no seed's time includes compiling
            short = {"evaluation.final_games": 1, "evaluation.games": 1}
            zenv.train(preset, steps=1, out=scratch, overrides=overrides | short)
        zenv.train_seeds(preset, SEEDS, out=out, overrides=overrides)
    elif not (out / "results.json").exists():
        zenv.resume_seeds(out)


def write_json(path: Path, data: object) -> None:
    """Each list of numbers, such as a point of a curve, goes on one line."""
    text = json.dumps(data, indent=1)
    text = re.sub(r"\[([-\d.e,\s]+)\]", lambda found: f"[{' '.join(found[1].split())}]", text)
    write(path, text + "\n")


def stored_run(run: ComparedRun) -> dict[str, Any]:
    def short(point: RunPoint) -> tuple[float, ...]:
        return astuple(replace(point, seconds=round(point.seconds, 3)))

    return {
        "seed": run.seed,
        "final": short(run.final),
        "gap": astuple(run.gap) if run.gap else None,
        "curve": list(map(short, run.curve)),
    }


def write_runs(word: str, folder: Path) -> None:
    """Train the runs that this word stands for in a comparison, and write their file."""
    groups = []
    for task in zenv.tasks():
        if word == PLAIN and task.name != task.game:
            continue
        preset = f"{task.game}-raw" if word == TUNED else f"{task.game}-plain"
        overrides = {"evaluation.times": 20} if word == PLAIN else task.overrides
        out = folder / word.replace(":", "-") / task.name
        train(preset, overrides, out)
        records = list(filter(None, map(read_run, seed_folders(out))))
        runs = [stored_run(record.run) for record in records]
        groups.append({"name": task.name, "problem": records[0].problem._asdict(), "runs": runs})
    write_json(FILES[word], {"machine": f"{machine()}; one thread", "problems": groups})


def references(task: Task) -> dict[str, Any]:
    problem = Problem.of(task)
    rates = {bot: win_rate(bot, problem, REFERENCE_GAMES) for bot in ("random", "heuristic")}
    if task.is_solved:
        best = zenv.solve(task.game, against=task.opponent, options=task.options).best_win_rate
        rates["best"] = Estimate(best, best, best)
    else:
        rates["best"] = win_rate(task.best, problem, REFERENCE_GAMES)
    return {name: astuple(rate) for name, rate in rates.items()} | {"best_player": task.best}


def write_references() -> None:
    defaults = [Problem.of(task) for task in zenv.tasks() if task.name == task.game]
    scales = [
        {"problem": problem._asdict(), **vars(measure_scale(problem, REFERENCE_GAMES))}
        for problem in defaults
    ]
    tasks = {task.name: references(task) for task in zenv.tasks()}
    write_json(REFERENCES_FILE, {"scales": scales, "tasks": tasks})


def main(folder: Path, parts: list[str]) -> None:
    for part in parts or [*FILES, REFERENCES]:
        if part == REFERENCES:
            write_references()
        else:
            write_runs(part, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch), sys.argv[2:])
