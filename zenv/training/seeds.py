"""One config trained with several seeds: `zenv.train_seeds`."""

import statistics
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from zenv.arena.adjusted import Adjusted, over_runs
from zenv.arena.intervals import across_runs
from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike
from zenv.players.stored import seed_folders
from zenv.support import files
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.results import Result
from zenv.support.workers import open_workers
from zenv.training.curves import draw_band
from zenv.training.metrics import Row, read_metrics
from zenv.training.opponents import load_opponents
from zenv.training.presets import ConfigLike, configure
from zenv.training.run import (
    Run,
    TrainingInterrupted,
    TrainingResult,
    Watcher,
    own_randomness,
    start,
)
from zenv.training.run_folder import Resumption, RunFolder, new_folder, require_unused

MAX_SEEDS = 1000


@dataclass(frozen=True)
class SeedsResult(Result):
    """What `train_seeds` returns."""

    folder: Path
    win_rate: float
    """The mean over seeds of the final match against the default opponent."""
    ci_low: float
    ci_high: float
    runs: list[TrainingResult]
    adjusted: Adjusted | None = None
    """The same mean with the luck of the deals taken out, where a solver applies."""


def train_seeds(
    config: ConfigLike,
    seeds: int,
    *,
    steps: int | None = None,
    seed: int | None = None,
    init: AgentLike = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> SeedsResult:
    """Train one config with several seeds, each into a run folder `seed-N`.

    Args:
        config: A preset's name, a YAML file, or the same as a dict.
        seeds: How many runs.
        steps: The learner's decisions in all, in place of the config's.
        seed: The first run's seed. The others count up from it.
        init: A stored policy whose weights to start from, or any other agent to imitate first.
        out: The folder of the run folders; by default, a new one under `runs`.
        overrides: Changes to the config by dotted key, such as `{"ppo.gamma": 0.99}`.
        ray: Where to spread the work: `local`, `auto`, or a Ray cluster's address.
        watch: Called as `watch(metrics, total_steps)` after each update. It may raise
            `StopTraining`.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        A `SeedsResult`, with each run, and their mean win rate with its interval.
    """
    options = merge_options(options, more_options)
    settings = {"steps": steps, "seed": seed, "init": init, "overrides": overrides}
    first = configure(config, **settings, options=options)
    offsets = range(check_int("seeds", seeds, 1, MAX_SEEDS))
    configs = [first.changed({"seed": first.seed + offset}) for offset in offsets]
    with own_randomness():
        run = start(first, init)  # any mistake in the config shows before a folder is made
    parent = RunFolder(new_folder(out, first.game))
    with parent.held(), own_randomness():
        require_unused(parent.path)
        folders = [RunFolder(parent.path / f"seed-{each.seed}") for each in configs]
        for each, folder in zip(configs, folders, strict=True):
            folder.begin(each)
        if first.init is not None:  # now, so that no seed needs the source later or elsewhere
            for each, folder in zip(configs, folders, strict=True):
                (run if each is configs[0] else start(each, init)).save_checkpoint(folder)
    return resume_seeds(parent.path, ray=ray, watch=watch)


def resume_seeds(
    folder: StrPath,
    *,
    steps: int | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
) -> SeedsResult:
    """Finish every run that `train_seeds` began.

    Args:
        folder: The folder that holds the runs.
        steps: Extends each run to so many steps in all.
        ray: Where to spread the work: `local`, `auto`, or a Ray cluster's address.
        watch: Called as `watch(metrics, total_steps)` after each update. It may raise
            `StopTraining`.

    Returns:
        A `SeedsResult`.
    """
    parent, runs = RunFolder(Path(folder)), [RunFolder(path) for path in seed_folders(folder)]
    if not runs:
        raise ZenvError(f"{folder} does not hold the run folders of several seeds")
    plans = [run.resumption(steps) for run in runs]
    with parent.held():
        # A lock is an open file, and macOS allows 256. So each run is held only while it is used.
        for run in runs:
            with run.held():
                pass
        if ray is None:
            results = [_complete_here(plans, runs, number, watch) for number in range(len(runs))]
        else:
            results = _complete_on_ray(plans, runs, ray, watch)
        summary = _summarise(parent.path, results)
        config = plans[0].config
        title = f"{config.setup().game.title}, {len(runs)} seed{'s' * (len(runs) > 1)}"
        curves = [read_metrics(run.metrics) for run in runs]
        draw_band(curves, config.evaluation.games, title, parent.curve)
        files.write(parent.results, summary.to_json() + "\n")
    return summary


def _summarise(folder: Path, results: list[TrainingResult]) -> SeedsResult:
    finals = [result.evaluations[0] for result in results]
    rates, games = [result.win_rate for result in results], sum(final.games for final in finals)
    low, high = across_runs(rates, games)
    matches = [rate for final in finals if (rate := final.agents[0].adjusted)]
    adjusted = over_runs(matches, len(matches), games, high - low) if matches else None
    return SeedsResult(folder, statistics.fmean(rates), low, high, results, adjusted)


def _complete_here(
    plans: list[Resumption], runs: list[RunFolder], number: int, watch: Watcher | None
) -> TrainingResult:
    def watch_all(row: Row, total: int) -> None:
        if watch:
            watch({**row, "steps": number * total + row["steps"]}, len(runs) * total)

    config, is_extended = plans[number]
    try:
        with runs[number].held(), own_randomness():
            return Run(config).complete(runs[number], watch_all, is_extended)
    except TrainingInterrupted as stop:
        raise TrainingInterrupted(runs[number].path.parent, stop.steps, stop.signal) from None


Contents = dict[str, bytes]
"""A run folder's files by relative path: workers share no disk with us."""


def _complete_on_ray(
    plans: list[Resumption], runs: list[RunFolder], address: str, watch: Watcher | None
) -> list[TrainingResult]:
    results: list[TrainingResult] = []

    def pieces() -> Iterator[tuple[Resumption, Contents]]:
        for plan, run in zip(plans, runs, strict=True):
            with run.held():
                contents = _pack(run.path)
            yield plan, contents

    with open_workers(address) as workers:
        finished = workers.map(_complete_elsewhere, load_opponents(plans[0].config), pieces())
        for run, (contents, result) in zip(runs, finished, strict=True):
            results.append(replace(result, folder=run.path))
            contents[run.results.name] = f"{results[-1].to_json()}\n".encode()
            with run.held():
                _unpack(contents, run.path)
            if watch:
                last = read_metrics(run.metrics)[-1]
                watch({**last, "steps": len(results) * result.steps}, len(runs) * result.steps)
    return results


def _complete_elsewhere(
    opponents: Mapping[str, Agent], piece: tuple[Resumption, Contents]
) -> tuple[Contents, TrainingResult]:
    (config, is_extended), contents = piece
    with tempfile.TemporaryDirectory() as scratch, own_randomness():
        _unpack(contents, Path(scratch))
        result = Run(config, opponents).complete(RunFolder(Path(scratch)), None, is_extended)
        return _pack(Path(scratch)), result


def _pack(folder: Path) -> Contents:
    """The checkpoint comes last, as when a run saves."""
    found = (file for file in folder.rglob("[!.]*") if file.is_file())
    in_order = sorted(found, key=lambda file: file == RunFolder(folder).checkpoint)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in in_order}


def _unpack(contents: Contents, folder: Path) -> None:
    for name, data in contents.items():
        files.write(folder / name, data)
