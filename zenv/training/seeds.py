"""One config trained with several seeds: `zenv.train_seeds`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zenv.arena.luck.adjusted import Adjusted, over_runs
from zenv.arena.scored import Rates, Scored
from zenv.engine.setup import merge_options
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import unfinished_notes
from zenv.players.loading import AgentLike
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.tables import Column, Table
from zenv.stats.means import mean_over_seeds
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import FolderKind, seed_folders
from zenv.support.paths import StrPath
from zenv.support.progress import Bar, StagedProgress, part, progress_bar
from zenv.training.config import Config
from zenv.training.curves import draw_band
from zenv.training.metrics import Row, read_metrics
from zenv.training.presets import ConfigLike, configure, load_config
from zenv.training.results import (
    TrainingInterrupted,
    TrainingResult,
    adjusted_rates,
    rate_cells,
    rate_columns,
)
from zenv.training.run import Run, Watcher, start
from zenv.training.run_folder import RunFolder, require_unused, skipping_if_open
from zenv.training.seeds_on_ray import train_on_ray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SEEDS = 1000


@dataclass(frozen=True)
class SeedsResult(Scored):
    """What `train_seeds` returns."""

    folder: Path
    win_rate: float
    """The mean over seeds of the first final match."""
    runs: list[TrainingResult]
    adjusted: Adjusted | None = None
    """The same mean with the luck of the deals taken out, if the runs have such a rate."""

    def __fspath__(self) -> str:
        """The result stands for its folder, as in `compare` and `evaluate_groups`."""
        return str(self.folder)

    def _report(self) -> Iterator[Part]:
        final_matches = _main_matches(self.runs)
        first = final_matches[0]
        against = "" if first.cooperative else f" against {first.agents[1].name}"
        yield Heading(f"{first.setting}: {first.games:,} new games{against}")
        yield self._table_of_runs()
        truncated = sum(match.truncated for match in final_matches)
        forfeited = sum(match.forfeited for match in final_matches)
        yield from unfinished_notes(truncated, forfeited)
        shortest = min(run.steps for run in self.runs)
        longest = max(run.steps for run in self.runs)
        if shortest != longest:
            yield f"These runs differ in length, from {shortest:,} to {longest:,} steps."
        yield Picture(self._learning_curve, "The mean learning curve")
        yield f"Saved in {self.folder}"

    def _table_of_runs(self) -> Table:
        """A row for each run's result, and a last one for their mean."""
        matches = _main_matches(self.runs)
        policies = [match.agents[0] for match in matches]
        rows = []
        for run, policy in zip(self.runs, policies, strict=True):
            cells = rate_cells(policy.rates, policy.adjusted, [policy], matches)
            rows.append({"run": run.folder.name, **cells, "seconds": run.seconds})
        rows.append({"run": "mean", **rate_cells(self.rates, self.adjusted, policies, matches)})
        columns = [
            Column.text("run", "run"),
            *rate_columns(matches),
            Column.number("seconds", "seconds", ".0f"),
        ]
        return Table(rows, columns)

    def _learning_curve(self) -> "Figure":
        folders = [RunFolder(run.folder) for run in self.runs]
        config = load_config(folders[0].config)
        seeds = "1 seed" if len(folders) == 1 else f"{len(folders)} seeds"
        metrics = [read_metrics(folder.latest_metrics) for folder in folders]
        return draw_band(metrics, config.evaluation.games, f"{config.setup().game.title}, {seeds}")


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
    options = merge_options(options, more_options)
    first = configure(
        config, steps=steps, seed=seed, init=init, overrides=overrides, options=options
    )
    seeds = check_int("seeds", seeds, 1, MAX_SEEDS)
    configs = [first.changed({"seed": first.seed + offset}) for offset in range(seeds)]
    if out is not None:
        require_unused(Path(out))  # now, since imitation may take long
    with progress_bar(progress, "training") as bar:
        first_run = start(first, init, bar)  # a mistake in the config shows before a folder is made
        with RunFolder.create(out, first.game) as parent:
            folders = [RunFolder(parent.path / f"seed-{each.seed}") for each in configs]
            for seed_config, folder in zip(configs, folders, strict=True):
                folder.begin(seed_config)
            if first.init is not None:  # store the initial weights, to resume without their source
                first_run.save_checkpoint(folders[0])
                for seed_config, folder in zip(configs[1:], folders[1:], strict=True):
                    start(seed_config, init, bar).save_checkpoint(folder)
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
    run_folders = [RunFolder(path) for path in seed_folders(folder)]
    configs = {run_folder: run_folder.read_config(steps) for run_folder in run_folders}
    with parent.locked(), progress_bar(progress, "training") as bar:
        _store_extensions(configs)
        if ray is None:
            results = _train_here(configs, watch, bar)
        else:
            results = train_on_ray(configs, ray, watch, bar)
        summary = _summarise(parent.path, results)
        with skipping_if_open(parent.curve):
            summary.plot(parent.curve, overwrite=True)
        parent.write_results(summary.to_dict())
    return summary


def _store_extensions(configs: dict[RunFolder, Config]) -> None:
    """Write each config that makes its run longer: all of them now, in case of an interruption.

    This also fails early if a run is in use. The locks are taken one at a time, since holding them
    all could pass the limit on open files.
    """
    for folder, config in configs.items():
        with folder.locked():
            if config.steps > folder.read_config().steps:
                folder.write_settings(config)


def _main_matches(runs: list[TrainingResult]) -> list[Evaluation]:
    """The first of each run's final matches, which is the one that is averaged."""
    return [run.evaluations[0] for run in runs]


def _summarise(folder: Path, runs: list[TrainingResult]) -> SeedsResult:
    """The runs with their mean win rate: as counted, and luck-adjusted if they have such rates."""
    matches = _main_matches(runs)
    games = sum(match.games for match in matches)
    mean = mean_over_seeds([run.win_rate for run in runs], games)
    score = mean_over_seeds([match.agents[0].score for match in matches], games)
    rates = Rates(mean, score)
    by_seed = [[adjusted] for adjusted in adjusted_rates(matches)]
    adjusted = over_runs(by_seed, games, rates) if by_seed else None
    return SeedsResult(folder=folder, runs=runs, adjusted=adjusted, **rates.as_fields())


def _train_here(
    configs: dict[RunFolder, Config], watch: Watcher | None, bar: Bar
) -> list[TrainingResult]:
    """Finish the runs one after another, in this process."""
    results = []
    for number, (folder, config) in enumerate(configs.items()):
        try:
            with folder.locked():
                run = Run(config, bar=part(bar, number, len(configs)))
                results.append(run.complete(folder, _watching_all(watch, number, len(configs))))
        except TrainingInterrupted as stop:  # it is the folder of seeds that the user resumes
            raise TrainingInterrupted(folder.path.parent, stop.steps, stop.signal) from None
    return results


def _watching_all(watch: Watcher | None, runs_done: int, runs: int) -> Watcher | None:
    """A watcher for one run, which passes on to `watch` the steps as counted over all the runs."""
    if not watch:
        return None

    def watch_run(row: Row, steps_per_run: int) -> None:
        steps_done = runs_done * steps_per_run + row["steps"]
        watch({**row, "steps": steps_done}, runs * steps_per_run)

    return watch_run
