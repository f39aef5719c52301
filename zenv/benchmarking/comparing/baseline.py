"""The runs of the `-plain` presets that ship with zenv. `make baseline` writes their file."""

import json
from pathlib import Path
from typing import NamedTuple

from zenv.benchmarking.comparing.records import RunRecord, Task
from zenv.benchmarking.comparing.results import ComparedRun, Scale
from zenv.training.curves import RunPoint

BASELINE = "baseline"
BASELINE_FILE = Path(__file__).with_name("baseline.json")


class Baseline(NamedTuple):
    machine: str
    """On which the times were taken."""
    records: list[RunRecord]
    scales: list[tuple[Task, Scale]]


def read_baseline() -> Baseline:
    """The shipped runs and scales. In the file, a point of a curve is the list of its fields."""
    data = json.loads(BASELINE_FILE.read_text("utf-8"))
    records = []
    scales = []
    for game in data["games"]:
        task = Task(**game["task"])
        scales.append((task, Scale(**game["scale"])))
        for stored in game["runs"]:
            run = ComparedRun(
                folder=f"{BASELINE}:{task.game}/seed-{stored['seed']}",
                seed=stored["seed"],
                finished=True,
                final=RunPoint(*stored["final"]),
                score=None,
                curve=[RunPoint(*fields) for fields in stored["curve"]],
            )
            records.append(RunRecord(run, task, hyperparameters={}))
    return Baseline(data["machine"], records, scales)
