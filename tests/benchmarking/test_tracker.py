import json
import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv import Tracker, ZenvError, ZenvWarning
from zenv.benchmarking import tracker as tracker_module
from zenv.training.metrics import METRICS, read_metrics, training_seconds


@pytest.fixture
def track(tmp_path, monkeypatch):
    """Makes trackers of one folder, which do not spend time on pictures."""
    monkeypatch.setattr(Tracker, "_draw", lambda *_: None)

    def make(game="zombie-dice", method="mine", **changes):
        return Tracker(game, method, **{"out": tmp_path / "run", "games": 50} | changes)

    return make


@pytest.fixture
def clock(monkeypatch):
    """It moves only when the test adds to `now`."""
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(tracker_module, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


def column(tracker, name):
    return [row.get(name) for row in read_metrics(tracker.folder / "metrics.csv")]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.mark.slow
def test_it_measures_as_our_trainer_does(tmp_path):
    changes = {"evaluation.exact": True, "evaluation.keep_policies": True, "evaluation.games": 400}
    ours = zenv.train(TINY, seed=7, overrides=changes, out=tmp_path / "ours", goal=3)
    rows = [row for row in read_metrics(ours.folder / "metrics.csv") if "eval/win_rate" in row]
    out = tmp_path / "theirs"
    with Tracker("zombie-dice", "mine", 7, out=out, games=400, exact=True, goal=3) as tracker:
        for row in rows:
            policy = ours.folder / f"policies/step-{row['steps']}.safetensors"
            measured = tracker.measure(policy, row["steps"])
            for name in (name for name in row if name.startswith(("eval/", "exact/"))):
                assert measured[name] == pytest.approx(row[name], abs=1e-6)
        final = tracker.finish(ours.folder, ours.steps, games=50)
    assert (final.seed, final.agents[1]) == (
        ours.evaluations[0].seed,
        ours.evaluations[0].agents[1],
    )

    assert (out / "metrics.csv").read_text().startswith(",".join(METRICS))
    assert (out / "learning-curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(out / "tensorboard")).Reload().Scalars("eval/win_rate")
    assert [(each.step, each.value) for each in logged] == [
        (row["steps"], pytest.approx(row["eval/win_rate"])) for row in rows
    ]


def test_the_deals_are_those_of_the_runs_seed_plus_two_to_the_32(track):
    with track(seed=3, opponent="Brains_4", games=300) as tracker:
        row = tracker.measure("random", 1)
    match = zenv.evaluate("zombie-dice", ["random", "brains-4"], 300, 3 + 2**32)
    assert row["eval/win_rate"] == match.agents[0].win_rate
    assert json.loads((tracker.folder / "tracker.json").read_text())["opponent"] == "brains-4"


def test_scalars_share_a_row_with_a_measurement_at_the_same_step(track):
    with track() as tracker:
        tracker.log({"loss": np.float32(0.5), "a, b": 1}, 10)
        tracker.log({"loss": np.array([0.25]), "diverged": float("nan")}, 20)
        assert tracker.measure("random", np.int64(20))["loss"] == 0.25
        tracker.log({"rollout/win_rate": 0.75}, 3e1)
    assert column(tracker, "steps") == [10, 20, 30]
    assert column(tracker, "loss") == [0.5, 0.25, None]
    assert column(tracker, "a, b") == [1, None, None]
    assert column(tracker, "diverged") == [None] * 3
    assert [rate is None for rate in column(tracker, "eval/win_rate")] == [True, False, True]


def test_training_time_leaves_out_measuring_and_goes_on_after_resuming(track, clock):
    def slow(observations, masks):
        clock.now = slow.until
        return masks

    with track() as tracker:
        for steps in (100, 200, 300):
            clock.now += 4
            slow.until = clock.now + 50
            tracker.measure(zenv.Policy(slow), steps)
    assert column(tracker, "time/seconds") == [4, 58, 112]
    assert column(tracker, "time/steps_per_second") == [25] * 3

    clock.now += 9999
    with track(resume=True) as tracker:
        clock.now += 7
        tracker.measure("random", 400)
    assert training_seconds(read_metrics(file := tracker.folder / "metrics.csv"), file) == [
        4,
        8,
        12,
        19,
    ]


def test_our_trainers_time_leaves_out_measuring_too():
    rows = [
        {"steps": 100, "time/seconds": 32, "time/steps_per_second": 50},  # 30 s of imitation
        {"steps": 200, "time/seconds": 46, "time/steps_per_second": 25, "eval/win_rate": 0.5},
        {"steps": 300, "time/seconds": 48, "time/steps_per_second": 50},
        {"steps": 400, "time/seconds": 59, "time/steps_per_second": 100, "eval/win_rate": 0.5},
    ]
    assert training_seconds(rows, "metrics.csv") == [32, 36, 38, 39]


def test_resuming_from_an_older_checkpoint_drops_what_came_after(track, clock):
    with track() as tracker:
        for steps in (100, 200, 300):
            clock.now += 1
            tracker.measure("random", steps)
        tracker.finish("random", 300, games=10)
    before = contents(tracker.folder)
    with track(resume=True) as tracker:
        assert tracker.steps == 300
        assert contents(tracker.folder) == before
        clock.now += 1
        with pytest.warns(ZenvWarning, match="goes on from step 200"):
            tracker.measure("heuristic", 200)
        assert not zenv.compare({"a": tracker.folder}).games[0].methods[0].runs[0].finished
    assert column(tracker, "steps") == [100, 200]
    assert column(tracker, "time/training_seconds") == [1, 2]
    assert not (tracker.folder / "results.json").exists()


def test_it_takes_up_a_released_run(track, tmp_path):
    shutil.copytree(ROOT / "tests/samples/tracked-v1", tmp_path / "run")
    with track(method="sample", seed=1, resume=True) as tracker:
        tracker.measure("random", tracker.steps + 1000)
    assert column(tracker, "steps") == [500, 1000, 2000, 3000]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "holds a tracked run.*resume=True"),
        ({"resume": True, "seed": 1}, "its seed is 0, not 1"),
        ({"resume": True, "method": "other"}, "its method is 'mine', not 'other'"),
        ({"resume": True, "goal": 5}, "its options.goal is 13, not 5"),
        ({"resume": True, "opponent": "random"}, "its opponent is 'stop-at-2', not 'random'"),
    ],
)
def test_it_overwrites_no_other_run(track, changes, message):
    with track() as tracker:
        tracker.measure("random", 1)
    before = contents(tracker.folder)
    with pytest.raises(ZenvError, match=message):
        track(**changes)
    assert contents(tracker.folder) == before


def test_it_leaves_one_of_our_runs_alone(track, tmp_path):
    folder = shutil.copytree(ROOT / "tests/samples/run-v1", tmp_path / "run")
    before = contents(folder)
    with pytest.raises(ZenvError, match=r"not a tracked run.*zenv train --resume"):
        track(resume=True)
    assert contents(folder) == before


def test_without_a_folder_each_run_gets_a_new_one(track, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with track(method="../Q λ", out=None) as first, track(method="../Q λ", out=None) as second:
        assert [each.folder.as_posix() for each in (first, second)] == [
            f"runs/Q-λ-zombie-dice-{number}" for number in (1, 2)
        ]


KILLED = """
import os, pathlib, signal, sys, zenv
from zenv.support.writing import write

assert not {"torch", "stable_baselines3", "sb3_contrib"} & set(sys.modules)
zenv.Tracker._draw = lambda self, _: write(self.folder / "learning-curve.png", b"")
zenv.evaluate("zombie-dice", "random", 10)
rename = pathlib.Path.replace

for fatal in range(8):  # each child dies as it is about to put another of its files in place
    if os.fork() == 0:
        renames = iter(range(99))
        def replace(draft, path):
            if next(renames) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            return rename(draft, path)
        pathlib.Path.replace = replace
        with zenv.Tracker("zombie-dice", "mine", out=f"killed-{fatal}", games=50, threads=1) as run:
            run.measure("random", 100)
            run.measure("random", 200)
        os._exit(0)
    assert os.wait()[1] == signal.SIGKILL

with zenv.Tracker("zombie-dice", "mine", out="held", games=50) as run:
    run.measure("random", 100)
    print({"torch", "stable_baselines3"} & set(sys.modules), flush=True)
    sys.stdin.read()
"""


@pytest.mark.slow
@pytest.mark.unix
def test_a_killed_run_can_be_compared_and_taken_up(track, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", KILLED], cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline() == b"set()\n"
        with pytest.raises(ZenvError, match="in use by another"):
            track(out=tmp_path / "held", resume=True)
        os.kill(process.pid, signal.SIGKILL)

    runs = zenv.compare({"mine": tmp_path / "*"}).games[0].methods[0].runs
    assert [run.final.steps for run in runs] == [100, 100, 100, 200, 200]
    assert not any(run.finished for run in runs)
    for folder in tmp_path.iterdir():
        with track(out=folder, resume=True) as tracker:
            for steps in range(tracker.steps + 100, 400, 100):
                tracker.measure("random", steps)
        assert column(tracker, "steps") == [100, 200, 300]


def test_an_error_in_the_loop_saves_and_leaves_the_run_unfinished(track):
    def loop():
        with track() as tracker:
            tracker.measure("random", 1)
            tracker.log({"loss": 2}, 2)
            tracker.measure(lambda view: 1 / 0, 3)

    with pytest.raises(zenv.AgentError):
        loop()
    with track(resume=True) as tracker:
        assert not json.loads((tracker.folder / "tracker.json").read_text())["finished"]
        assert column(tracker, "loss") == [None, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "a\nb"}, "printable"),
        ({"seed": -1}, "seed"),
        ({"games": 0}, "games"),
        ({"opponent": "nobody"}, "unknown agent"),
        ({"opponent": lambda view: 0}, "give a name or a path"),
        ({"game": "village", "opponent": "random"}, "co-operative"),
        ({"gaol": 3}, "unknown option"),
        ({"out": None, "resume": True}, "resume needs out"),
    ],
)
def test_a_mistake_makes_no_folder(track, tmp_path, changes, message):
    with pytest.raises(ZenvError, match=message):
        track(**changes)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("scalars", "steps", "message"),
    [
        ({"loss": 1}, 9, "may not go down"),
        ({"loss": 1}, 10.5, "not a whole number"),
        ({"eval/win_rate": 1}, 11, "writes eval/win_rate itself"),
        ({"=1+1": 1}, 11, "starts with a letter"),
        ({"loss": [1, 2]}, 11, "not a single number"),
        ({"loss": np.ones(2)}, 11, "not a single number"),
        (0.5, 11, "takes a dict"),
        ({f"n{i}": 1 for i in range(1001)}, 11, "up to 1,000"),
    ],
)
def test_a_refused_record_loses_nothing(track, scalars, steps, message):
    with track() as tracker:
        tracker.log({"loss": 3}, 10)
        with pytest.raises(ZenvError, match=message):
            tracker.log(scalars, steps)
    assert column(tracker, "loss") == [3]
    with pytest.raises(ZenvError, match="closed"):
        tracker.log({"loss": 3}, 20)
