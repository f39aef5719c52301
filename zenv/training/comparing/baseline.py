"""The runs of the `-plain` presets that ship with zenv. `make baseline` writes their file."""

import json
import re
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

from zenv.support import files
from zenv.training.comparing.results import RunPoint, Scale
from zenv.training.comparing.runs import RunRecord, Task

BASELINE = "baseline"
FILE = Path(__file__).with_name("baseline.json")

_NUMBERS = re.compile(r"\[([-\d.e,\s]+)\]")


@dataclass(frozen=True)
class Baseline:
    machine: str
    runs: list[RunRecord]
    scales: list[tuple[Task, Scale]]
    """Those of the runs' tasks, so that most comparisons need not play for them."""


def read_baseline() -> Baseline:
    data = json.loads(FILE.read_text("utf-8"))
    runs, scales = [], []
    for game in data["games"]:
        task = Task(**game["task"])
        scales.append((task, Scale(**game["scale"])))
        for run in game["runs"]:
            folder, seed = f"{BASELINE}:{task.game}/seed-{run['seed']}", run["seed"]
            curve = [RunPoint(*point) for point in run["curve"]]
            runs.append(RunRecord(folder, task, seed, True, curve, RunPoint(*run["final"])))
    return Baseline(data["machine"], runs, scales)


def write_baseline(baseline: Baseline, path: Path = FILE) -> None:
    def short(point: RunPoint) -> tuple[float, ...]:
        return astuple(replace(point, seconds=round(point.seconds, 3)))

    games = [
        {
            "task": asdict(task),
            "scale": asdict(scale),
            "runs": [
                {"seed": run.seed, "final": short(run.final), "curve": list(map(short, run.curve))}
                for run in baseline.runs
                if run.task == task
            ],
        }
        for task, scale in baseline.scales
    ]
    text = json.dumps({"machine": baseline.machine, "games": games}, indent=1)
    a_line_a_point = _NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text)
    files.write(path, a_line_a_point + "\n")
