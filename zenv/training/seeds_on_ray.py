"""Finishing several runs on Ray. Workers share no disk with us, so folders are sent both ways."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from zenv.errors import StopTraining
from zenv.players.agent import Agent
from zenv.support.progress import Bar
from zenv.support.workers import open_workers
from zenv.support.writing import write
from zenv.training.config import Config
from zenv.training.metrics import read_metrics
from zenv.training.opponents import load_opponents
from zenv.training.results import TrainingResult
from zenv.training.run import Run, Watcher
from zenv.training.run_folder import RunFolder

Files = dict[str, bytes]
"""The contents of a run folder's files, by relative path."""


class _Job(NamedTuple):
    config: Config
    files: Files


class _FinishedJob(NamedTuple):
    result: TrainingResult
    files: Files


def train_on_ray(
    configs: dict[RunFolder, Config], address: str, watch: Watcher | None, bar: Bar
) -> list[TrainingResult]:
    """Finish each folder's run on a worker. `watch` sees only the last row of each run."""
    results = []
    with open_workers(address) as workers:
        opponents = load_opponents(next(iter(configs.values())))  # the runs differ only in seed
        finished_jobs = workers.map(_train_on_worker, opponents, _jobs(configs))
        for folder, finished in zip(configs, finished_jobs, strict=True):
            result = _bring_home(finished, folder)
            results.append(result)
            bar(len(results), len(configs), "seeds")
            rows = read_metrics(folder.latest_metrics) if watch else []
            if watch and rows:
                last_row = {**rows[-1], "steps": len(results) * result.steps}
                with suppress(StopTraining):  # which ends one run, and this one has ended
                    watch(last_row, len(configs) * result.steps)
    return results


def _jobs(configs: dict[RunFolder, Config]) -> Iterator[_Job]:
    """Yield a job for each run, reading its folder only when the job is about to be sent."""
    for folder, config in configs.items():
        with folder.locked():
            files = _read_files(folder)
        yield _Job(config, files)


def _train_on_worker(opponents: Mapping[str, Agent], job: _Job) -> _FinishedJob:
    """Finish a run in a temporary copy of its folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(scratch)
        _write_files(job.files, folder)
        result = Run(job.config, opponents).complete(folder, watch=None)
        return _FinishedJob(result, _read_files(folder))


def _bring_home(finished: _FinishedJob, folder: RunFolder) -> TrainingResult:
    """Write a worker's files to the run's own folder. Returns the result, with that as its path."""
    result = replace(finished.result, folder=folder.path)
    files = {**finished.files, folder.results.name: f"{result.to_json()}\n".encode()}
    with folder.locked():
        _write_files(files, folder)
    return result


def _read_files(folder: RunFolder) -> Files:
    """A folder's files but for hidden ones. The checkpoint comes last, to be written last too."""
    paths = [path for path in folder.path.rglob("[!.]*") if path.is_file()]
    paths.sort(key=lambda path: path == folder.checkpoint)
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _write_files(files: Files, folder: RunFolder) -> None:
    for name, data in files.items():
        write(folder.path / name, data)
