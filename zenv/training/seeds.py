"""One config trained with several seeds: `zenv.train_seeds`."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zenv.arena.luck.adjusted import Adjusted, over_runs
from zenv.arena.scored import Rates
from zenv.engine.setup import merge_options
from zenv.errors import StopTraining
from zenv.measuring.summaries import unfinished_notes
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, title
from zenv.stats.means import mean_over_seeds
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import FolderKind, seed_folders
from zenv.support.paths import StrPath
from zenv.support.progress import Bar, StagedProgress, part, progress_bar
from zenv.support.workers import open_workers
from zenv.support.writing import write
from zenv.training.config import Config
from zenv.training.curves import draw_band
from zenv.training.metrics import Row, read_metrics
from zenv.training.opponents import load_opponents
from zenv.training.presets import ConfigLike, configure, load_config
from zenv.training.run import (
    Run,
    TrainingInterrupted,
    TrainingResult,
    Watcher,
    start,
    win_rate_cells,
    win_rate_columns,
)
from zenv.training.run_folder import RunFolder, require_unused, skipping_if_open

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SEEDS = 1000


@dataclass(frozen=True)
class SeedsResult(Result):
    """What `train_seeds` returns."""

    folder: Path
    win_rate: float
    """The mean over seeds of the first final match."""
    ci_low: float
    ci_high: float
    runs: list[TrainingResult]
    adjusted: Adjusted | None = None
    """The same mean with the luck of the deals taken out, if the runs have such a rate."""

    def __fspath__(self) -> str:
        """The result stands for its folder, as in `compare` and `evaluate_groups`."""
        return str(self.folder)

    def _report(self) -> Iterator[Part]:
        first, *_ = finals = [run.evaluations[0] for run in self.runs]
        against = "" if first.cooperative else f" against {first.agents[1].name}"
        yield Heading(f"{title(first.game, first.options)}: {first.games:,} new games{against}")
        rows = [
            {"run": run.folder.name, **win_rate_cells(final.agents[0]), "seconds": run.seconds}
            for run, final in zip(self.runs, finals, strict=True)
        ]
        name, seconds = Column.text("run", "run"), Column.number("seconds", "seconds", ".0f")
        mean = {"run": "mean", **win_rate_cells(self)}
        yield Table([*rows, mean], [name, *win_rate_columns(finals), seconds])
        truncated, forfeited = sum(m.truncated for m in finals), sum(m.forfeited for m in finals)
        yield from unfinished_notes(truncated, forfeited)
        if len(lengths := sorted({run.steps for run in self.runs})) > 1:
            yield f"These runs differ in length, from {lengths[0]:,} to {lengths[-1]:,} steps."
        yield Picture(self._learning_curve, "The mean learning curve")
        yield f"Saved in {self.folder}"

    def _learning_curve(self) -> "Figure":
        runs = [RunFolder(run.folder) for run in self.runs]
        config = load_config(runs[0].config)
        heading = f"{config.setup().game.title}, {len(runs)} seed{'s' * (len(runs) > 1)}"
        curves = [read_metrics(run.latest_metrics) for run in runs]
        return draw_band(curves, config.evaluation.games, heading)


@entry_point
def train_seeds(
    config: ConfigLike,
    seeds: int,
    *,
    steps: int | None = None,
    seed: int | None = None,
    init: AgentLike | None = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> SeedsResult:
    """Train one config with several seeds, each into a run folder `seed-N` inside `out`.

    `seeds` is the number of runs. Their seeds count up from `seed`. The other arguments are those
    of `train`.
    """
    first = configure(config, steps, seed, init, overrides, merge_options(options, more_options))
    offsets = range(check_int("seeds", seeds, 1, MAX_SEEDS))
    configs = [first.changed({"seed": first.seed + offset}) for offset in offsets]
    if out is not None:
        require_unused(Path(out))  # now, since imitation may take long
    with progress_bar(progress, "training") as bar:
        run = start(first, init, bar)  # any mistake in the config shows before a folder is made
        with RunFolder.create(out, first.game) as parent:
            folders = [RunFolder(parent.path / f"seed-{each.seed}") for each in configs]
            for each, folder in zip(configs, folders, strict=True):
                folder.begin(each)
            if first.init is not None:  # store the initial weights, to resume without their source
                for each, folder in zip(configs, folders, strict=True):
                    (run if each is configs[0] else start(each, init, bar)).save_checkpoint(folder)
        return resume_seeds(parent.path, ray=ray, watch=watch, progress=bar)


@entry_point
def resume_seeds(
    folder: StrPath,
    *,
    steps: int | None = None,
    ray: str | None = None,
    watch: Watcher | None = None,
    progress: StagedProgress | bool | None = None,
) -> SeedsResult:
    """Finish every run in a folder that `train_seeds` wrote. See `resume` for the arguments."""
    parent = RunFolder.existing(folder, FolderKind.SEEDS)
    runs = {run: run.read_config(steps) for run in map(RunFolder, seed_folders(folder))}
    with parent.locked(), progress_bar(progress, "training") as bar:
        # Fail now if a run is in use. Holding all their locks could pass the limit on open files.
        for run, config in runs.items():
            with run.locked():
                if config.steps > run.read_config().steps:  # all now, in case of an interruption
                    run.write_settings(config)
        trained = (
            _train_here(runs, watch, bar) if ray is None else _train_on_ray(runs, ray, watch, bar)
        )
        summary = _summarise(parent.path, list(trained))
        with skipping_if_open(parent.curve):
            summary.plot(parent.curve)
        parent.write_results(summary.to_dict())
    return summary


def _summarise(folder: Path, results: list[TrainingResult]) -> SeedsResult:
    finals = [result.evaluations[0] for result in results]
    games = sum(final.games for final in finals)
    mean = mean_over_seeds([result.win_rate for result in results], games)
    rates = [rate for final in finals if (rate := final.agents[0].adjusted)]
    adjusted = over_runs([[r] for r in rates], games, Rates(mean, mean)) if rates else None
    return SeedsResult(folder, mean.value, mean.ci_low, mean.ci_high, results, adjusted)


def _train_here(
    runs: dict[RunFolder, Config], watch: Watcher | None, bar: Bar
) -> Iterator[TrainingResult]:
    """Finish the runs one after another. `watch` sees steps counted over all of them."""
    for done, (run, config) in enumerate(runs.items()):

        def watch_all(row: Row, total: int, done: int = done) -> None:
            if watch:
                watch({**row, "steps": done * total + row["steps"]}, len(runs) * total)

        try:
            with run.locked():
                yield Run(config, bar=part(bar, done, len(runs))).complete(run, watch_all)
        except TrainingInterrupted as stop:
            raise TrainingInterrupted(run.path.parent, stop.steps, stop.signal) from None


Contents = dict[str, bytes]
"""A run folder's files, by relative path."""


def _train_on_ray(
    runs: dict[RunFolder, Config], address: str, watch: Watcher | None, bar: Bar
) -> Iterator[TrainingResult]:
    """Finish the runs on Ray. Workers share no disk with us, so folders are sent both ways."""

    def jobs() -> Iterator[tuple[Config, Contents]]:
        for run, config in runs.items():
            with run.locked():
                contents = _pack(run)
            yield config, contents

    with open_workers(address) as workers:
        finished = workers.map(_train_on_worker, load_opponents(next(iter(runs.values()))), jobs())
        for done, (run, (contents, result)) in enumerate(zip(runs, finished, strict=True), 1):
            result = replace(result, folder=run.path)
            contents[run.results.name] = f"{result.to_json()}\n".encode()  # with our path in it
            with run.locked():
                _unpack(contents, run)
            bar(done, len(runs), "seeds")
            if watch and (rows := read_metrics(run.latest_metrics)):
                with suppress(StopTraining):  # which ends one run, and this one has ended
                    watch({**rows[-1], "steps": done * result.steps}, len(runs) * result.steps)
            yield result


def _train_on_worker(
    opponents: Mapping[str, Agent], job: tuple[Config, Contents]
) -> tuple[Contents, TrainingResult]:
    config, contents = job
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(contents, folder := RunFolder(scratch))
        result = Run(config, opponents).complete(folder, None)
        return _pack(folder), result


def _pack(folder: RunFolder) -> Contents:
    """Read a folder. The checkpoint comes last, so that it is also the last to be written."""
    found = (file for file in folder.path.rglob("[!.]*") if file.is_file())
    in_order = sorted(found, key=lambda file: file == folder.checkpoint)
    return {file.relative_to(folder.path).as_posix(): file.read_bytes() for file in in_order}


def _unpack(contents: Contents, folder: RunFolder) -> None:
    for name, data in contents.items():
        write(folder.path / name, data)
