"""Searching for hyper-parameters with Optuna: `zenv.tune`.

Trials are sampled a few at a time, and each is given its pruning thresholds before it starts. A
trial therefore needs no access to the study, and runs alike here and on Ray.
"""

import json
import sqlite3
import statistics
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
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
from zenv.training.trials import SharedAgents, TrialJob, TrialOutcome, run_trial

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
    score: float | None = None
    """What trials are ranked by. It is the win rate, unless games were drawn or shared."""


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
        best_first = sorted(complete, key=lambda trial: -(trial.score or 0))
        yield self._table(best_first[:10])
        measure = "score" if _has_scores(complete) else "win rate"
        yield Picture(partial(_plot_trials, complete), f"Each complete trial's {measure}")
        again = f"zenv train {quoted(self.preset)} --seeds 3"
        yield f"The best of many looks better than it is. Measure it afresh:\n{again}"

    def _csv_table(self) -> Table:
        return self._table(self.trials)

    def _table(self, trials: list[TrialResult]) -> Table:
        """A row for each of these trials, with a column for each key of the search space."""
        rows = []
        for trial in trials:
            row = {"trial": trial.number, "state": trial.state, "win_rate": trial.win_rate}
            if _has_scores(trials):
                row["score"] = trial.score
            for key, value in trial.values.items():
                # As text, a list or a dict stays in one column.
                row[key] = value if isinstance(value, int | float) else str(value)
            rows.append(row)
        columns = [Column.text("trial", "trial"), Column.percent("wins", "win_rate")]
        if _has_scores(trials):
            columns.append(Column.percent("score", "score"))
        for key in self.best.values:
            are_floats = all(isinstance(trial.values.get(key), float) for trial in trials)
            columns.append(Column.number(key, key, ".3g" if are_floats else ""))
        return Table(rows, columns)


def _has_scores(trials: list[TrialResult]) -> bool:
    return any(trial.score != trial.win_rate for trial in trials)


def _plot_trials(trials: list[TrialResult]) -> "Figure":
    figure, (axes,) = plots.figure()
    axes.plot([trial.number for trial in trials], [trial.score for trial in trials], "o")
    axes.set(xlabel="trial", ylabel="score" if _has_scores(trials) else "games won")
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
    _import_optuna()  # so that a missing extra is the first thing said
    changes = dict(overrides or {})
    if trials is not None:
        changes["tune.trials"] = trials
    if steps is not None:
        changes["tune.steps"] = steps
    chosen = configure(config, seed=seed, overrides=changes, options=options)
    _require_tunable(chosen)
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
    study_folder = RunFolder.existing(folder, FolderKind.STUDY)
    _import_optuna()
    config = load_config(study_folder.config)
    wanted = config.changed({"tune.trials": trials or config.tune.trials}).tune.trials  # validated
    with (
        study_folder.locked(),
        _open_study(study_folder.path) as study,
        open_workers(ray) as workers,
        progress_bar(progress, "tuning") as bar,
    ):
        agents = SharedAgents(load_opponents(config), _load_init(config))
        _requeue_interrupted(study)
        done = _count_finished(study)
        while done < wanted:
            asked = _ask(study, config.seed, count=min(config.tune.at_once, wanted - done))
            thresholds = _median_curve(study)
            jobs = [TrialJob(config, _suggest(trial, config), thresholds) for trial in asked]
            outcomes = workers.map(run_trial, agents, jobs)
            for trial, outcome in zip(asked, outcomes, strict=True):
                _tell(study, trial, outcome)
                done += 1
                bar(done, wanted)
        return _conclude(study, config, study_folder)


def _require_tunable(config: Config) -> None:
    """Raise for any mistake in the config or in its search space, before a folder is made."""
    if config.evaluation.times == 0:
        raise ZenvError("tuning judges trials by their evaluations: evaluation.times cannot be 0")
    has_stored_network = isinstance(_load_init(config), StoredPolicy)
    for key, dimension in config.tune.space.items():
        if has_stored_network and canonical_name(key).startswith(("network", "encoding")):
            raise ZenvError(f"tune.space: {key} cannot vary, since it comes from {config.init}")
        for value in dimension.extremes():
            config.changed({key: value})  # raises if the value is not allowed
    Run(config)  # raises for anything else, such as an opponent that does not load


def _load_init(config: Config) -> Source | None:
    return None if config.init is None else load_source(config.init, config.setup())


def _import_optuna() -> ModuleType:
    try:
        import optuna
    except ModuleNotFoundError:
        raise missing_extra("tune", "tuning") from None
    return optuna


@contextmanager
def _open_study(folder: Path) -> Iterator["Study"]:
    """Open a folder's study, with Optuna's logging turned down meanwhile."""
    import sqlalchemy

    optuna = _import_optuna()
    path = (folder / STUDY_FILE).absolute()
    # Not by URL, where ?, % and braces would be syntax. Without a pool, no connection stays open.
    engine = {"creator": lambda: sqlite3.connect(path), "poolclass": sqlalchemy.pool.NullPool}
    usual_verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(usual_verbosity, optuna.logging.WARNING))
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
        optuna.logging.set_verbosity(usual_verbosity)


def _requeue_interrupted(study: "Study") -> None:
    """Mark the trials that an earlier process left running as failed, and queue them again."""
    from optuna.trial import TrialState

    for interrupted in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(interrupted.number, state=TrialState.FAIL)
        study.enqueue_trial(interrupted.params)


def _count_finished(study: "Study") -> int:
    from optuna.trial import TrialState

    return len(study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.PRUNED]))


def _ask(study: "Study", seed: int, count: int) -> list["Trial"]:
    """Begin `count` trials. Their sampler is seeded afresh, so a resumed study draws the same."""
    from optuna.samplers import TPESampler

    study.sampler = TPESampler(seed=(seed + len(study.trials)) % 2**32, constant_liar=True)
    return [study.ask() for _ in range(count)]


def _tell(study: "Study", trial: "Trial", outcome: TrialOutcome) -> None:
    """Record a trial's evaluations in the study, and end it as complete or as pruned."""
    from optuna.trial import TrialState

    for evaluation, score in enumerate(outcome.scores):
        trial.report(score, evaluation)
    if outcome.is_complete:
        trial.set_user_attr("win_rate", outcome.win_rate)
        study.tell(trial, outcome.scores[-1], state=TrialState.COMPLETE)
    else:
        study.tell(trial, state=TrialState.PRUNED)


def _suggest(trial: "Trial", config: Config) -> dict[str, Any]:
    """Sample a value for each dotted key of the search space, and return them."""
    for key, dimension in config.tune.space.items():
        if dimension.choices:  # as JSON, because Optuna stores only scalars
            trial.suggest_categorical(key, [json.dumps(value) for value in dimension.choices])
        else:
            low, high = dimension.extremes()
            suggest = trial.suggest_int if dimension.whole else trial.suggest_float
            suggest(key, low, high, log=dimension.log)
    return _decoded(trial.params)


def _decoded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A trial's parameters, with the choices that Optuna holds as JSON text decoded."""
    return {
        key: json.loads(value) if isinstance(value, str) else value for key, value in stored.items()
    }


def _median_curve(study: "Study") -> list[float]:
    """At each evaluation, the median score of the complete trials; empty while they are few."""
    complete = [trial for trial in study.trials if trial.state.name == "COMPLETE"]
    if len(complete) < TRIALS_BEFORE_PRUNING:
        return []
    curves = [trial.intermediate_values.values() for trial in complete]
    return [statistics.median(scores) for scores in zip(*curves, strict=False)]


def _conclude(study: "Study", config: Config, folder: RunFolder) -> TuningResult:
    """Pick the best trial, and write its config and the results to the study's folder."""
    trials = [
        TrialResult(
            number=trial.number,
            state=trial.state.name.lower(),
            win_rate=trial.user_attrs.get("win_rate", trial.value),
            score=trial.value,
            values=_decoded(trial.params),
        )
        for trial in study.trials
    ]
    complete = [trial for trial in trials if trial.state == "complete"]
    if not complete:
        raise ZenvError("no trial ran to its end: narrow tune.space")
    best = max(complete, key=lambda trial: trial.score or 0)
    result = TuningResult(folder.path, folder.path / WINNER_FILE, best, trials)
    write_yaml(result.preset, config.changed(best.values).model_dump(mode="json"))
    folder.write_results(result.to_dict())
    return result
