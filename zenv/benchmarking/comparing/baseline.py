"""The runs that ship with zenv. `make baseline` writes their files."""

import json
from pathlib import Path
from typing import NamedTuple

from zenv.benchmarking.comparing.problems import FEATURES, Problem
from zenv.benchmarking.comparing.records import RunRecord
from zenv.benchmarking.comparing.results import ComparedRun, References, Scale
from zenv.stats.estimate import Estimate
from zenv.training.curves import RunPoint

PLAIN = "baseline"
UNTUNED = "baseline:untuned"
TUNED = "baseline:tuned"

FILES = {
    PLAIN: Path(__file__).with_name("baseline.json"),
    UNTUNED: Path(__file__).with_name("untuned.json"),
    TUNED: Path(__file__).with_name("tuned.json"),
}
"""By the word that stands for each in a comparison. The last two are runs of the benchmark."""

REFERENCES_FILE = Path(__file__).with_name("references.json")


class Baseline(NamedTuple):
    machine: str
    """On which the times were taken."""
    records: list[RunRecord]


def read_baseline(word: str) -> Baseline:
    """Shipped runs. In the file, a point of a curve is the list of its fields."""
    data = json.loads(FILES[word].read_text("utf-8"))
    records = []
    for group in data["problems"]:
        problem = Problem(**group["problem"])
        for stored in group["runs"]:
            run = ComparedRun(
                folder=f"{word}:{group['name']}/seed-{stored['seed']}",
                seed=stored["seed"],
                finished=True,
                final=RunPoint(*stored["final"]),
                score=None,
                curve=[RunPoint(*fields) for fields in stored["curve"]],
                aids=[FEATURES] if word == PLAIN else [],
                gap=Estimate(*stored["gap"]) if stored["gap"] else None,
            )
            records.append(RunRecord(run, problem, group["name"], {}, word != PLAIN))
    return Baseline(data["machine"], records)


def shipped_scale(problem: Problem) -> Scale | None:
    """The win rates of `random` and `ppo`, if this is a game with its defaults."""
    for stored in json.loads(REFERENCES_FILE.read_text("utf-8"))["scales"]:
        if Problem(**stored["problem"]) == problem:
            return Scale(stored["random"], stored["ppo"])
    return None


def shipped_references(task: str) -> References:
    stored = json.loads(REFERENCES_FILE.read_text("utf-8"))["tasks"][task]
    rates = {name: Estimate(*stored[name]) for name in ("random", "heuristic", "best")}
    return References(**rates, best_player=stored["best_player"])
