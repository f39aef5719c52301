"""Searching for hyper-parameters with Optuna: `zenv.tune`.

Trials are sampled a few at a time, and each is given its pruning thresholds before it starts. A
trial therefore needs no access to the study, and runs alike here and on Ray.
"""

import json
import sqlite3
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from zenv.engine.setup import merge_options
from zenv.errors import DivergedError, ZenvError
from zenv.players.agent import Agent
from zenv.players.stored import StoredPolicy
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table
from zenv.support.checking import canonical_name
from zenv.support.documents import write_yaml
from zenv.support.entry_points import entry_point
from zenv.support.extras import missing_extra
from zenv.support.folder_kinds import STUDY_FILE, WINNER_FILE, FolderKind
from zenv.support.paths import StrPath, quoted
from zenv.support.progress import Progress, progress_bar
from zenv.support.workers import open_workers
from zenv.support.writing import write
from zenv.training.config import Config
from zenv.training.initialising import Source, load_source
from zenv.training.opponents import load_opponents
from zenv.training.presets import ConfigLike, configure, load_config
from zenv.training.run import Run
from zenv.training.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from optuna import Study, Trial

TRIALS_BEFORE_PRUNING = 4


@dataclass(frozen=True)
class TrialResult(Result):
    number: int
    state: str
    """`complete`, `pruned`, or `fail` for one that was interrupted and has been run again."""
    win_rate: float | None
    values: dict[str, Any]


@dataclass(frozen=True)
class TuningResult(Result):
    """What `tune` returns."""

    folder: Path
    preset: Path
    best: TrialResult
    trials: list[TrialResult]

    def _report(self) -> Iterator[Part]:
        complete = [trial for trial in self.trials if trial.state == "complete"]
        pruned = sum(trial.state == "pruned" for trial in self.trials)
        yield Heading(f"{len(complete)} trials ran to their end, and {pruned} were pruned.")
        yield self._table(sorted(complete, key=lambda trial: -(trial.win_rate or 0))[:10])
        yield Picture(partial(_plot_trials, complete), "Each complete trial's win rate")
        again = f"zenv train {quoted(self.preset)} --seeds 3"
        yield f"The best of many looks better than it is. Measure it afresh:\n{again}"

    def _csv_table(self) -> Table:
        return self._table(self.trials)

    def _table(self, trials: list[TrialResult]) -> Table:
        rows = (
            {"trial": trial.number, "state": trial.state, "win_rate": trial.win_rate}
            # A list or dict stays in one column, as text.
            | {k: v if isinstance(v, int | float) else str(v) for k, v in trial.values.items()}
            for trial in trials
        )
        columns = [Column.text("trial", "trial"), Column.percent("wins", "win_rate")]
        for key in self.best.values:
            is_real = all(isinstance(trial.values.get(key), float) for trial in trials)
            columns.append(Column.number(key, key, ".3g" if is_real else ""))
        return Table(rows, columns)


def _plot_trials(trials: list[TrialResult]) -> "Figure":
    figure, (axes,) = plots.figure()
    axes.plot([trial.number for trial in trials], [trial.win_rate for trial in trials], "o")
    axes.set(xlabel="trial", ylabel="games won")
    axes.locator_params("x", integer=True)
    plots.as_percent(axes.yaxis)
    return figure


@entry_point
def tune(
    config: ConfigLike = "zombie-dice",
    *,
    trials: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> TuningResult:
    """Search the config's `tune.space` with Optuna, and write the best config as a preset.

    Args:
        config: A preset's name, a YAML file, or the same as a dict.
        trials: How many trials to run, in place of `tune.trials`.
        steps: The length of each trial, in place of `tune.steps`. The preset keeps the config's
            own.
        seed: The seed of the search and of every trial, in place of the config's.
        out: The study's folder; by default, a new one under `runs`.
        overrides: Changes to the config by dotted key, such as `{"ppo.gamma": 0.99}`.
    """
    options = merge_options(options, more_options)
    _optuna()
    given = {"tune.trials": trials, "tune.steps": steps}
    changes = {**(overrides or {}), **{k: v for k, v in given.items() if v is not None}}
    chosen = configure(config, seed=seed, overrides=changes, options=options)
    if chosen.evaluation.times == 0:
        raise ZenvError("tuning judges trials by their evaluations: evaluation.times cannot be 0")
    source = _source(chosen)
    for key, dimension in chosen.tune.space.items():
        shapes_network = canonical_name(key).startswith(("network", "encoding"))
        if shapes_network and isinstance(source, StoredPolicy):
            raise ZenvError(f"tune.space: {key} cannot vary, since it comes from {chosen.init}")
        for value in dimension.extremes():
            chosen.changed({key: value})  # raises if the value is not allowed
    Run(chosen)  # any other mistake shows here, before a folder is made
    with RunFolder.create(out, f"{chosen.game}-tuning") as folder:
        write(folder.study, b"")  # first, since with only a config it would be a run
        folder.begin(chosen)
    return resume_tuning(folder.path, ray=ray, progress=progress)


@entry_point
def resume_tuning(
    folder: StrPath,
    *,
    trials: int | None = None,
    ray: str | None = None,
    progress: Progress | bool | None = None,
) -> TuningResult:
    """Go on with the study in a folder that `tune` wrote, up to `trials` finished trials."""
    home, optuna = RunFolder.existing(folder, FolderKind.STUDY), _optuna()
    complete, pruned = optuna.trial.TrialState.COMPLETE, optuna.trial.TrialState.PRUNED
    config = load_config(home.config)
    wanted = config.changed({"tune.trials": trials or config.tune.trials}).tune.trials
    with (
        home.locked(),
        _open_study(home.path) as study,
        open_workers(ray) as workers,
        progress_bar(progress, "tuning") as bar,
    ):
        agents = load_opponents(config), _source(config)
        for interrupted in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
            study.tell(interrupted.number, state=optuna.trial.TrialState.FAIL)
            study.enqueue_trial(interrupted.params)

        while (done := len(study.get_trials(False, [complete, pruned]))) < wanted:
            seed = (config.seed + len(study.trials)) % 2**32
            study.sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
            asked = [study.ask() for _ in range(min(config.tune.at_once, wanted - done))]
            jobs = [(config, _suggest(trial, config), _medians(study)) for trial in asked]
            outcomes = workers.map(_run_trial, agents, jobs)
            for number, (trial, (rates, finished)) in enumerate(zip(asked, outcomes, strict=True)):
                for step, rate in enumerate(rates):
                    trial.report(rate, step)
                study.tell(trial, rates[-1] if finished else None, complete if finished else pruned)
                bar(done + number + 1, wanted)
        return _conclude(study, config, home)


def _source(config: Config) -> Source | None:
    return None if config.init is None else load_source(config.init, config.setup())


def _optuna() -> ModuleType:
    try:
        import optuna
    except ModuleNotFoundError:
        raise missing_extra("tune", "tuning") from None
    return optuna


@contextmanager
def _open_study(folder: Path) -> Iterator["Study"]:
    """Open a folder's study, with Optuna's logging turned down meanwhile."""
    import sqlalchemy

    optuna, path = _optuna(), (folder / STUDY_FILE).absolute()
    # Not by URL, where ?, % and braces would be syntax. Without a pool, no connection stays open.
    engine = {"creator": lambda: sqlite3.connect(path), "poolclass": sqlalchemy.pool.NullPool}
    usual = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(usual, optuna.logging.WARNING))
    try:
        storage = optuna.storages.RDBStorage("sqlite://", engine)
        yield optuna.create_study(
            storage=storage, study_name="zenv", direction="maximize", load_if_exists=True
        )
    except (sqlalchemy.exc.DatabaseError, optuna.exceptions.StorageInternalError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        hint = f"zenv tune --resume {quoted(folder)}"
        raise ZenvError(f"cannot use {path}: {cause}. Mend that, then run: {hint}") from error
    finally:
        optuna.logging.set_verbosity(usual)


def _suggest(trial: "Trial", config: Config) -> dict[str, Any]:
    """Sample a value for each dotted key of the search space."""
    for key, dimension in config.tune.space.items():
        if dimension.choices:  # as JSON, because Optuna stores only scalars
            trial.suggest_categorical(key, [json.dumps(value) for value in dimension.choices])
        else:
            suggest = trial.suggest_int if dimension.whole else trial.suggest_float
            suggest(key, *dimension.extremes(), log=dimension.log)
    return _decoded(trial.params)


def _decoded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A trial's parameters, with the choices that Optuna holds as JSON text decoded."""
    return {key: json.loads(v) if isinstance(v, str) else v for key, v in stored.items()}


def _medians(study: "Study") -> list[float]:
    """The pruning thresholds: at each evaluation, the median win rate of the complete trials."""
    curves = [[*t.intermediate_values.values()] for t in study.trials if t.state.name == "COMPLETE"]
    if len(curves) < TRIALS_BEFORE_PRUNING:
        return []
    return [statistics.median(rates) for rates in zip(*curves, strict=False)]


def _run_trial(
    agents: tuple[Mapping[str, Agent], Source | None],
    job: tuple[Config, Mapping[str, Any], Sequence[float]],
) -> tuple[list[float], bool]:
    """Train one trial. Returns its evaluations, and False if it was pruned or diverged."""
    (opponents, source), (base, values, medians) = agents, job
    rates: list[float] = []
    try:
        config = base.changed({"steps": base.tune.steps or base.steps, **values})
    except ZenvError:  # values that are each allowed, but not together
        return rates, False
    with suppress(DivergedError):
        run = Run(config, opponents)
        run.initialise(source)
        for update in range(1, config.updates + 1):
            if (rate := run.update().get("eval/win_rate")) is not None:
                rates.append(rate)
                # Never prune in the first third: a low learning rate starts slowly.
                may_prune = config.updates / 3 <= update < config.updates
                if may_prune and len(rates) <= len(medians) and rate < medians[len(rates) - 1]:
                    return rates, False
        return rates, True
    return rates, False


def _conclude(study: "Study", config: Config, home: RunFolder) -> TuningResult:
    """Pick the best trial, and write its config and the results to the study's folder."""
    trials = [
        TrialResult(trial.number, trial.state.name.lower(), trial.value, _decoded(trial.params))
        for trial in study.trials
    ]
    complete = [trial for trial in trials if trial.state == "complete"]
    if not complete:
        raise ZenvError("no trial ran to its end: narrow tune.space")
    best = max(complete, key=lambda trial: trial.win_rate or 0)
    result = TuningResult(home.path, home.path / WINNER_FILE, best, trials)
    write_yaml(result.preset, config.changed(best.values).model_dump(mode="json"))
    home.write_results(result.to_dict())
    return result
