"""Reading one folder, of `train` or of a `Tracker`, for a comparison."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from zenv.arena.match import MAX_MATCH_GAMES
from zenv.benchmarking.comparing import problems
from zenv.benchmarking.comparing.problems import Problem
from zenv.benchmarking.comparing.results import ComparedRun
from zenv.benchmarking.tasks import find_task
from zenv.catalogue import game_names
from zenv.engine.game import find_game
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.stats.estimate import Estimate, clipped
from zenv.stats.rates import rate
from zenv.support.checking import check_float, check_int, check_version
from zenv.support.folder_kinds import FolderKind
from zenv.training.curves import RunPoint
from zenv.training.metrics import MAX_STEPS, Row, read_metrics, training_seconds
from zenv.training.presets import load_config
from zenv.training.run_folder import RUN_VERSION, RunFolder, read_json

_NOT_HYPERPARAMETERS = {"version", "seed", "threads", "checkpoint_seconds", "evaluation", "tune"}


class RunRecord(NamedTuple):
    run: ComparedRun  # not yet scored
    problem: Problem
    name: str  # of the benchmark's task that poses the problem, or else of the game
    hyperparameters: dict[str, Any]  # which the seeds of one method should share
    is_of_benchmark: bool  # whether it was run as that task, and does not just share its problem


class _Settings(NamedTuple):
    """What either kind of folder says about its run."""

    problem: Problem
    hyperparameters: dict[str, Any]
    seed: int
    games: int  # in each measurement
    finished: bool | None  # None if only its final match can tell
    aids: list[str]
    is_of_benchmark: bool


def read_run(path: Path) -> RunRecord | None:
    """Read a run or a tracked run, which may still be training. None if it is not yet measured."""
    folder = RunFolder(path)
    if folder.origin.exists():
        check_version(read_json(folder.origin), "run folder", RUN_VERSION, folder.origin)
    is_tracked = folder.kind is FolderKind.TRACKED
    settings = _settings_of_tracker(folder) if is_tracked else _settings_of_config(folder)
    rows = read_metrics(folder.latest_metrics) if folder.latest_metrics.exists() else []
    curve, final = _read_curve(folder, rows, settings.games)
    if not curve:
        return None
    has_final_match = final is not None
    problem = settings.problem
    if problem.held_out:
        gap = _read_held_out_gap(folder) if has_final_match else None
    else:
        gap = _exact_gap(rows, curve[-1].steps)
    run = ComparedRun(
        folder=str(path),
        seed=settings.seed,
        finished=has_final_match if settings.finished is None else settings.finished,
        final=final or curve[-1],
        score=None,
        curve=curve,
        aids=settings.aids,
        gap=gap,
    )
    task = problem.task
    name = task.name if task else problem.game
    return RunRecord(run, problem, name, settings.hyperparameters, settings.is_of_benchmark)


def _settings_of_tracker(folder: RunFolder) -> _Settings:
    tracking = folder.read_tracking()
    with _naming(folder):
        if tracking.task:
            problem = Problem.of(find_task(tracking.task))
        else:
            problem = _with_new_options(Problem(tracking.game, tracking.options, tracking.opponent))
    has_aid = {
        problems.FEATURES: tracking.encoding == "features" and _has_features(tracking.game),
        problems.SHAPED: tracking.reward == "shaped",
        problems.UNDECLARED: tracking.encoding is None or tracking.reward is None,
    }
    return _Settings(
        problem=problem,
        hyperparameters={"method": tracking.method},
        seed=tracking.seed,
        games=tracking.games,
        finished=tracking.finished,
        aids=[aid for aid, has_it in has_aid.items() if has_it],
        is_of_benchmark=tracking.task is not None,
    )


def _settings_of_config(folder: RunFolder) -> _Settings:
    config = load_config(folder.config)
    measuring = config.evaluation
    with _naming(folder):
        game = find_game(config.game)
        opponent = measuring.opponent or (None if game.cooperative else game.default_opponent)
        problem = _with_new_options(
            Problem(
                game=config.game,
                options=config.options,
                opponent=opponent,
                teammate=measuring.teammate,
                vary=_sorted(config.vary),
                held_out=_sorted(measuring.vary),
            )
        )
    has_aid = {
        problems.FEATURES: config.encoding == "features" and _has_features(config.game),
        problems.SHAPED: config.reward == "shaped",
        problems.INIT: config.init is not None,
    }
    task = problem.task
    return _Settings(
        problem=problem,
        hyperparameters=config.model_dump(mode="json", exclude=_NOT_HYPERPARAMETERS),
        seed=config.seed,
        games=measuring.games,
        finished=None,
        aids=[aid for aid, has_it in has_aid.items() if has_it],
        is_of_benchmark=bool(task and config.encoding == "raw" and config.steps == task.steps),
    )


def _sorted(vary: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Values are drawn evenly, so their order makes no other problem. Numbers rise."""
    return {
        option: sorted(values, key=lambda value: (len(str(value)), str(value)))
        for option, values in vary.items()
    }


def _has_features(game: str) -> bool:
    """Whether the encoding `features` is more than the view, as far as can be known here."""
    return game not in game_names() or find_game(game).featurize is not None


@contextmanager
def _naming(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except ZenvError as error:
        raise ZenvError(f"{folder.path}: {error}") from None


def _with_new_options(problem: Problem) -> Problem:
    """The problem with the defaults of any options that are newer than the run."""
    if problem.game not in game_names():  # a tracked run's game need not be registered
        return problem
    options = setup_without_files(problem.game, problem.options).stored_options
    fixed = {name: value for name, value in options.items() if name not in problem.vary}
    return problem._replace(options=fixed)


def _exact_gap(rows: list[Row], steps: int) -> Estimate | None:
    """How far the policy at this step is from the best reply, if the solver was asked."""
    for row in reversed(rows):
        if row["steps"] == steps and "exact/gap" in row:
            gap = row["exact/gap"]
            return Estimate(gap, gap, gap)
    return None


def _read_held_out_gap(folder: RunFolder) -> Estimate:
    """The final win rate on the values that the run trained on, minus that on the held-out ones."""
    held_out, trained = (_read_final_match(folder, 0, index) for index in range(2))
    ends = [rate(match.win_rate * match.games, match.games) for match in (trained, held_out)]
    gap = trained.win_rate - held_out.win_rate
    margin = math.hypot(*(each.width / 2 for each in ends))
    return clipped(gap, gap - margin, gap + margin, least=-1)


def _read_curve(
    folder: RunFolder, rows: list[Row], games: int
) -> tuple[list[RunPoint], RunPoint | None]:
    """The run's measurements, of `games` games each; and its final match, if that is current.

    If the run was not measured at its last step, the final match also ends the curve.
    """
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


def _read_final_match(folder: RunFolder, seconds: float | None, index: int = 0) -> RunPoint:
    """A match in `results.json`, as a point after so many seconds, or else its own."""
    results = read_json(folder.results)
    try:
        steps = results["steps"]
        match = results["evaluations"][index]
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
