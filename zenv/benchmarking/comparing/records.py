"""Reading one folder, of `train` or of a `Tracker`, for a comparison."""

from pathlib import Path
from typing import Any, NamedTuple

from zenv.arena.match import MAX_MATCH_GAMES
from zenv.benchmarking.comparing.results import ComparedRun
from zenv.catalogue import game_names
from zenv.engine.game import find_game
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.support.checking import check_float, check_int, check_version
from zenv.support.folder_kinds import FolderKind
from zenv.training.curves import RunPoint
from zenv.training.metrics import MAX_STEPS, read_metrics, training_seconds
from zenv.training.presets import load_config
from zenv.training.run_folder import RUN_VERSION, RunFolder, read_json

_NOT_HYPERPARAMETERS = {"version", "seed", "threads", "checkpoint_seconds", "evaluation", "tune"}


class Task(NamedTuple):
    """What runs must share for their win rates to be comparable."""

    game: str
    options: dict[str, Any]
    opponent: str | None


class RunRecord(NamedTuple):
    run: ComparedRun  # not yet scored
    task: Task
    hyperparameters: dict[str, Any]  # which the seeds of one method should share


class _Settings(NamedTuple):
    """What either kind of folder says about its run."""

    task: Task
    hyperparameters: dict[str, Any]
    seed: int
    games: int  # in each measurement
    finished: bool | None  # None if only its final match can tell


def read_run(path: Path) -> RunRecord | None:
    """Read a run or a tracked run, which may still be training. None if it is not yet measured."""
    folder = RunFolder(path)
    if folder.origin.exists():
        check_version(read_json(folder.origin), "run folder", RUN_VERSION, folder.origin)
    settings = _read_settings(folder)
    curve, final = _read_curve(folder, settings.games)
    if not curve:
        return None
    has_final_match = final is not None
    run = ComparedRun(
        folder=str(path),
        seed=settings.seed,
        finished=has_final_match if settings.finished is None else settings.finished,
        final=final or curve[-1],
        score=None,
        curve=curve,
    )
    return RunRecord(run, _with_defaults(settings.task, folder), settings.hyperparameters)


def _read_settings(folder: RunFolder) -> _Settings:
    """The settings in a tracked run's `tracker.json`, or else in a run's config."""
    if folder.kind is FolderKind.TRACKED:
        tracking = folder.read_tracking()
        return _Settings(
            task=Task(tracking.game, tracking.options, tracking.opponent),
            hyperparameters={"method": tracking.method},
            seed=tracking.seed,
            games=tracking.games,
            finished=tracking.finished,
        )
    config = load_config(folder.config)
    return _Settings(
        task=Task(config.game, config.options, config.evaluation.opponent),
        hyperparameters=config.model_dump(mode="json", exclude=_NOT_HYPERPARAMETERS),
        seed=config.seed,
        games=config.evaluation.games,
        finished=None,
    )


def _with_defaults(task: Task, folder: RunFolder) -> Task:
    """The task with `train`'s default opponent filled in, and any options newer than the run."""
    try:
        if folder.kind is FolderKind.RUN:
            game = find_game(task.game)
            if not game.cooperative and not task.opponent:
                task = task._replace(opponent=game.default_opponent)
        if task.game in game_names():  # a tracked run's game need not be registered
            setup = setup_without_files(task.game, task.options)
            task = task._replace(options=setup.stored_options)
    except ZenvError as error:
        raise ZenvError(f"{folder.path}: {error}") from None
    return task


def _read_curve(folder: RunFolder, games: int) -> tuple[list[RunPoint], RunPoint | None]:
    """The run's measurements, of `games` games each; and its final match, if that is current.

    If the run was not measured at its last step, the final match also ends the curve.
    """
    rows = read_metrics(folder.latest_metrics) if folder.latest_metrics.exists() else []
    seconds_by_row = training_seconds(rows, folder.metrics)
    curve = [
        _checked_point(folder.metrics, row["steps"], seconds, row["eval/win_rate"], games)
        for row, seconds in zip(rows, seconds_by_row, strict=True)
        if "eval/win_rate" in row
    ]
    if not folder.results.exists():
        return curve, None
    final = _read_final_match(folder, seconds_by_row[-1] if rows else None)
    if rows and final.steps != rows[-1]["steps"]:  # the run has gone on since that match
        return curve, None
    if not curve or curve[-1].steps != final.steps:
        curve.append(final)
    return curve, final


def _read_final_match(folder: RunFolder, seconds: float | None) -> RunPoint:
    """The first match in `results.json`, as a point after so many seconds, or else its own."""
    results = read_json(folder.results)
    try:
        steps = results["steps"]
        match = results["evaluations"][0]
        win_rate = match["agents"][0]["win_rate"]
        games = match["games"]
        seconds = results["seconds"] if seconds is None else seconds
    except (LookupError, TypeError):
        raise ZenvError(f"{folder.results} does not hold a run's final match") from None
    return _checked_point(folder.results, steps, seconds, win_rate, games)


def _checked_point(
    file: Path, steps: object, seconds: float, win_rate: object, games: object
) -> RunPoint:
    """A point from values that were read from `file`, which an error then names."""
    return RunPoint(
        steps=check_int(f"{file}: steps", steps, 0, MAX_STEPS),
        seconds=check_float(f"{file}: the time at step {steps}", seconds, 0, 1e12),
        win_rate=check_float(f"{file}: the win rate at step {steps}", win_rate, 0, 1),
        games=check_int(f"{file}: games", games, 1, MAX_MATCH_GAMES),
    )
