"""Finding and reading the runs to compare: folders of `train` or a `Tracker`, and the baseline."""

import glob
import itertools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from zenv.arena.match import MAX_MATCH_GAMES
from zenv.benchmarking.comparing.results import ComparedRun, Scale
from zenv.catalogue import game_names
from zenv.engine.game import find_game
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.players.loading import as_list
from zenv.players.spec import split_label
from zenv.support.checking import check_float, check_int, check_name, check_version
from zenv.support.folder_kinds import FolderKind, kind_of, wrong_kind
from zenv.support.paths import StrPath, exists
from zenv.support.wording import brief
from zenv.training.curves import RunPoint
from zenv.training.metrics import MAX_STEPS, read_metrics, training_seconds
from zenv.training.presets import load_config
from zenv.training.run_folder import RUN_VERSION, RunFolder, first_difference, read_json

MAX_METHODS, MAX_RUNS = 32, 10_000
BASELINE, BASELINE_FILE = "baseline", Path(__file__).with_name("baseline.json")

_NOT_HYPERPARAMETERS = {"version", "seed", "threads", "checkpoint_seconds", "evaluation", "tune"}

Methods = Mapping[str, StrPath | Sequence[StrPath]] | Sequence[StrPath]


class Task(NamedTuple):
    """What runs must share for their win rates to be comparable."""

    game: str
    options: dict[str, Any]
    opponent: str | None


class RunRecord(NamedTuple):
    run: ComparedRun  # not yet scored
    task: Task
    hyperparameters: dict[str, Any]  # which the seeds of one method should share


class Baseline(NamedTuple):
    """The runs of the `-plain` presets that ship with zenv. `make baseline` writes their file."""

    machine: str
    records: list[RunRecord]
    scales: list[tuple[Task, Scale]]


def read_baseline() -> Baseline:
    data = json.loads(BASELINE_FILE.read_text("utf-8"))
    baseline = Baseline(data["machine"], [], [])
    for game in data["games"]:
        baseline.scales.append((task := Task(**game["task"]), Scale(**game["scale"])))
        for stored in game["runs"]:
            final, *curve = itertools.starmap(RunPoint, [stored["final"], *stored["curve"]])
            name = f"{BASELINE}:{task.game}/seed-{stored['seed']}"
            run = ComparedRun(name, stored["seed"], True, final, None, curve)
            baseline.records.append(RunRecord(run, task, {}))
    return baseline


def gather(methods: Methods, notes: list[str]) -> dict[str, list[RunRecord]]:
    """Read each label's runs. Whatever the user should know about them is added to `notes`."""
    folders: dict[str, dict[Path, Path]] = {}  # label -> resolved path -> path as given
    baseline_labels = set()
    for label, source in _labelled(methods):
        if source == BASELINE:
            baseline_labels.add(label := label or BASELINE)
            folders.setdefault(label, {})
        else:
            for path in _run_folders(source, notes):
                own = folders.setdefault(label or _default_label(path), {})
                own.setdefault(path.resolve(), path)
    if not 0 < len(folders) <= MAX_METHODS:
        raise ZenvError(f"give 1 to {MAX_METHODS} methods, as LABEL=FOLDER, not {len(folders)}")
    if (count := sum(map(len, folders.values()))) > MAX_RUNS:
        raise ZenvError(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
    if clash := next((label for label in baseline_labels if folders[label]), None):
        raise ZenvError(f"{clash} stands for the shipped baseline: give your runs another label")

    runs = {label: _read_runs(label, [*own.values()], notes) for label, own in folders.items()}
    for a, b in itertools.combinations(folders, 2):
        if shared := [path for resolved, path in folders[a].items() if resolved in folders[b]]:
            notes.append(f"{a} and {b} have runs in common, such as {shared[0]}.")
    if baseline_labels:
        games = {record.task.game for records in runs.values() for record in records}
        runs |= dict.fromkeys(baseline_labels, _baseline_runs(games, notes))
    return runs


def _labelled(methods: Methods) -> Iterator[tuple[str | None, StrPath]]:
    """Each folder or pattern in a dict or in a list of `[LABEL=]FOLDER`, with its label if any."""
    for key, sources in methods.items() if isinstance(methods, Mapping) else [(None, methods)]:
        label = check_name(key) if isinstance(methods, Mapping) else None
        if label and not as_list(sources):
            raise ZenvError(f"{label} has no run folders")
        for source in as_list(sources):
            if not isinstance(source, str | os.PathLike) or not source or "\0" in os.fspath(source):
                raise ZenvError(f"expected a run folder or a pattern, not {brief(source)}")
            may_have_label = label is None and isinstance(source, str)
            yield split_label(str(source), _matches) if may_have_label else (label, source)


def _matches(source: StrPath) -> list[Path]:
    """The paths that match a glob pattern. A path that exists is taken literally."""
    text = os.path.expanduser(source)  # noqa: PTH111 (Path's raises for an unknown user)
    found = [text] if exists(text) else glob.glob(text, recursive=True)  # noqa: PTH207 (Path's takes no absolute pattern)
    return sorted(map(Path, found), key=_natural_order)


def _natural_order(path: Path) -> tuple[Path, int, str]:
    """A sort key that puts `run-9` before `run-10`."""
    return path.parent, len(path.name), path.name


def _is_run(path: Path) -> bool:
    return kind_of(path) in (FolderKind.RUN, FolderKind.TRACKED)


def _run_folders(source: StrPath, notes: list[str]) -> list[Path]:
    """The runs that a path or pattern matches. Any other folder stands for the runs inside it."""
    if not (matches := _matches(source)):
        raise ZenvError(f"there is no run folder at {os.fspath(source)}")
    found = []
    for path in filter(Path.is_dir, matches):
        if _is_run(path):
            found.append(path)
        elif inside := sorted(filter(_is_run, path.iterdir()), key=_natural_order):
            found += inside
        elif not any(map(_is_run, path.parents)):  # a run's own subfolder needs no note
            notes.append(f"{path} is left out: it holds no run.")
    if not found:
        raise wrong_kind(matches[0], "a run folder or a folder of runs")
    return found


def _default_label(path: Path) -> str:
    """A tracked run's method, or the name of the run's folder, or that of its folder of seeds."""
    if (folder := RunFolder(path)).kind is FolderKind.TRACKED:
        return folder.read_tracking().method
    return str(path.parent if path.name.startswith("seed-") else path)


def _baseline_runs(games: set[str], notes: list[str]) -> list[RunRecord]:
    """The baseline's runs of these games, or all its runs if no game is given."""
    baseline = read_baseline()
    records = [record for record in baseline.records if not games or record.task.game in games]
    if not records:
        raise ZenvError(f"the shipped baseline has no runs of {' or '.join(sorted(games))}")
    if exists(BASELINE):
        notes.append(f"{BASELINE} means the shipped runs. For your folder, write ./{BASELINE}.")
    notes.append(f"The baseline's times were taken on: {baseline.machine}.")
    return records


def _read_runs(label: str, paths: list[Path], notes: list[str]) -> list[RunRecord]:
    """Read one method's runs, and note those that are unmeasured, unfinished or inconsistent."""
    records = []
    for path in paths:
        if record := read_run(path):
            records.append(record)
        else:
            notes.append(f"{path} is left out: it has not been measured yet.")
    if paths and not records:
        raise ZenvError(f"no run of {label} has been measured yet, such as {paths[0]}")
    for run in (record.run for record in records if not record.run.finished):
        where = f"its measurement at step {run.final.steps:,}"
        notes.append(f"{run.folder} is unfinished, and counts with {where}.")
    for game in dict.fromkeys(record.task.game for record in records):
        notes += _dependence_notes(label, [each for each in records if each.task.game == game])
    return records


def _dependence_notes(label: str, records: list[RunRecord]) -> Iterator[str]:
    """Intervals assume that runs differ in their seeds and in nothing else. Note any exception."""
    first = records[0]
    for run, _, hyperparameters in records:
        if difference := first_difference(first.hyperparameters, hyperparameters):
            folders = f"{first.run.folder}, {run.folder}"
            yield f"{label} mixes runs that differ in {difference[0]}: {folders}."
            break
    by_seed: dict[int, ComparedRun] = {}
    for run, _, _ in records:
        if (earlier := by_seed.setdefault(run.seed, run)) is not run:
            yield (
                f"{label} has seed {run.seed} more than once ({earlier.folder}, {run.folder}), so "
                "its intervals may be too narrow."
            )
            break


def read_run(path: Path) -> RunRecord | None:
    """Read a run or a tracked run, which may still be training. None if it is not yet measured."""
    folder, finished = RunFolder(path), None
    if folder.origin.exists():
        check_version(read_json(folder.origin), "run folder", RUN_VERSION, folder.origin)
    if folder.kind is FolderKind.TRACKED:
        tracking = folder.read_tracking()
        task = Task(tracking.game, tracking.options, tracking.opponent)
        seed, games, finished = tracking.seed, tracking.games, tracking.finished
        hyperparameters = {"method": tracking.method}
    else:
        config = load_config(folder.config)
        task = Task(config.game, config.options, config.evaluation.opponent)
        seed, games = config.seed, config.evaluation.games
        hyperparameters = config.model_dump(mode="json", exclude=_NOT_HYPERPARAMETERS)

    curve, final = _read_curve(folder, games)
    if not curve:
        return None
    finished = final is not None if finished is None else finished
    run = ComparedRun(str(path), seed, finished, final or curve[-1], None, curve)
    return RunRecord(run, _with_defaults(task, folder), hyperparameters)


def _with_defaults(task: Task, folder: RunFolder) -> Task:
    """Fill in options that are newer than the run, and the default opponent of `train`."""
    try:
        if folder.kind is FolderKind.RUN and not (game := find_game(task.game)).cooperative:
            task = task._replace(opponent=task.opponent or game.default_opponent)
        if task.game in game_names():  # a tracked run's game need not be registered
            task = task._replace(options=setup_without_files(*task[:2]).stored_options)
    except ZenvError as error:
        raise ZenvError(f"{folder.path}: {error}") from None
    return task


def _read_curve(folder: RunFolder, games: int) -> tuple[list[RunPoint], RunPoint | None]:
    """The run's measurements, of `games` games each; and its final match, if that is current."""
    rows = read_metrics(folder.latest_metrics) if folder.latest_metrics.exists() else []
    seconds = training_seconds(rows, folder.metrics)
    curve = [
        _checked_point(folder.metrics, row["steps"], time, row["eval/win_rate"], games)
        for row, time in zip(rows, seconds, strict=True)
        if "eval/win_rate" in row
    ]
    if not (rows and folder.results.exists()):
        return curve, None
    results = read_json(folder.results)
    try:
        steps, match = results["steps"], results["evaluations"][0]
        rate, games = match["agents"][0]["win_rate"], match["games"]
    except (LookupError, TypeError):
        raise ZenvError(f"{folder.results} does not hold a run's final match") from None
    final = _checked_point(folder.results, steps, seconds[-1], rate, games)
    if final.steps != rows[-1]["steps"]:  # the run has gone on since that match
        return curve, None
    return (curve if curve and curve[-1].steps == final.steps else [*curve, final]), final


def _checked_point(file: Path, steps: object, time: float, rate: object, games: object) -> RunPoint:
    return RunPoint(
        check_int(f"{file}: steps", steps, 0, MAX_STEPS),
        check_float(f"{file}: the time at step {steps}", time, 0, 1e12),
        check_float(f"{file}: the win rate at step {steps}", rate, 0, 1),
        check_int(f"{file}: games", games, 1, MAX_MATCH_GAMES),
    )
