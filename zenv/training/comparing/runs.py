"""Reading a run folder, ours or a tracked one, down to what a comparison needs."""

import itertools
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zenv.arena.match import MAX_MATCH_GAMES
from zenv.catalogue import game_names
from zenv.engine.game import find_game
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.support import files
from zenv.support.checking import check_float, check_int, check_version
from zenv.support.documents import parse_json
from zenv.training.comparing.results import RunPoint
from zenv.training.metrics import MAX_STEPS, Row, read_metrics, training_seconds
from zenv.training.presets import load_config
from zenv.training.run_folder import RUN_VERSION, RunFolder
from zenv.training.tracking import Tracking

_MAX_SECONDS = 1e12
_NOT_OF_THE_METHOD = {"version", "seed", "threads", "checkpoint_seconds", "evaluation", "tune"}


@dataclass(frozen=True)
class Task:
    """What runs must share for their win rates to be comparable."""

    game: str
    options: dict[str, Any]
    opponent: str | None


@dataclass(frozen=True)
class RunRecord:
    folder: str
    task: Task
    seed: int
    finished: bool
    curve: list[RunPoint]
    final: RunPoint
    recipe: dict[str, Any] = field(default_factory=dict)
    """What the seeds of one method have in common."""


def is_run(path: Path) -> bool:
    folder = RunFolder(path)
    return files.exists(folder.tracking) or files.exists(folder.config)


def method_of(path: Path) -> str | None:
    """The name that a tracked run gave itself."""
    file = RunFolder(path).tracking
    return Tracking.read(file).method if files.exists(file) else None


def read_run(path: Path) -> RunRecord | None:
    """None if it has not been measured yet. It may still be training: no lock is taken."""
    folder = RunFolder(path)
    if folder.origin.exists():
        check_version(_read_json(folder.origin), "run folder", RUN_VERSION, folder.origin)
    tracking = Tracking.read(folder.tracking) if folder.tracking.exists() else None
    rows = read_metrics(folder.metrics) if folder.metrics.exists() else []
    if tracking:
        game, options, seed, games = tracking.game, tracking.options, tracking.seed, tracking.games
        recipe = {"method": tracking.method}
    else:
        config = load_config(folder.config)
        game, options, seed, games = (
            config.game,
            config.options,
            config.seed,
            config.evaluation.games,
        )
        recipe = config.model_dump(mode="json", exclude=_NOT_OF_THE_METHOD)

    seconds = _seconds(rows, folder.metrics)
    curve = [
        _point(folder.metrics, row["steps"], at, row["eval/win_rate"], games)
        for row, at in zip(rows, seconds, strict=True)
        if "eval/win_rate" in row
    ]
    final = _final_match(folder.results, rows[-1]["steps"], seconds[-1]) if rows else None
    if final and (not curve or curve[-1].steps < final.steps):
        curve.append(final)
    if not curve:
        return None

    try:
        task = Task(game, options, tracking.opponent if tracking else _default_opponent(game))
        task = _written_out(task)
    except ZenvError as error:
        raise ZenvError(f"{path}: {error}") from None
    finished = tracking.finished if tracking else final is not None
    return RunRecord(str(path), task, seed, finished, curve, final or curve[-1], recipe)


def _default_opponent(name: str) -> str | None:
    game = find_game(name)
    return None if game.cooperative else game.default_opponent


def _written_out(task: Task) -> Task:
    """With any option that is newer than the run. A tracked game need not be registered."""
    if task.game not in game_names():
        return task
    return replace(task, options=setup_without_files(task.game, task.options).stored_options)


def _seconds(rows: list[Row], source: Path) -> list[float]:
    for before, row in itertools.pairwise(rows):
        if row["steps"] <= before["steps"]:
            raise ZenvError(
                f"{source}: steps must rise, but {row['steps']} follows {before['steps']}"
            )
    try:
        return training_seconds(rows)
    except KeyError as error:
        raise ZenvError(f"{source}: a row has no {error.args[0]}") from None
    except ZeroDivisionError:
        raise ZenvError(f"{source}: time/steps_per_second is 0 in a row") from None


def _final_match(file: Path, steps: float, seconds: float) -> RunPoint | None:
    """None also if the run has gone on since it was played."""
    if not file.exists():
        return None
    results = _read_json(file)
    try:
        match = results["evaluations"][0]
        point = _point(
            file, results["steps"], seconds, match["agents"][0]["win_rate"], match["games"]
        )
    except (LookupError, TypeError):
        raise ZenvError(f"{file} does not hold a run's final match") from None
    return point if point.steps == steps else None


def _point(source: Path, steps: Any, seconds: float, win_rate: Any, games: Any) -> RunPoint:
    return RunPoint(
        check_int(f"{source}: steps", steps, 0, MAX_STEPS),
        check_float(f"{source}: the time at step {steps}", seconds, 0, _MAX_SECONDS),
        check_float(f"{source}: the win rate at step {steps}", win_rate, 0, 1),
        check_int(f"{source}: games", games, 1, MAX_MATCH_GAMES),
    )


def _read_json(file: Path) -> Any:
    return parse_json(files.read_text(file), file)
