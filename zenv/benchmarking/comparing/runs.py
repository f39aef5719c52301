"""Finding each method's runs, from the labels, folders and patterns that a user gives."""

import glob
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from zenv.benchmarking.comparing.baseline import FILES, read_baseline
from zenv.benchmarking.comparing.records import RunRecord, read_run
from zenv.benchmarking.comparing.results import ComparedRun
from zenv.errors import ZenvError
from zenv.players.loading import as_list
from zenv.players.spec import split_label
from zenv.support.checking import check_name
from zenv.support.folder_kinds import FolderKind, kind_of, wrong_kind
from zenv.support.paths import StrPath, exists
from zenv.support.wording import brief
from zenv.training.run_folder import RunFolder, first_difference

MAX_METHODS = 32
MAX_RUNS = 10_000

Methods = Mapping[str, StrPath | Sequence[StrPath]] | Sequence[StrPath]

_Folders = dict[Path, Path]
"""Run folders as they were given, by their resolved paths, so that none counts twice."""


def gather(methods: Methods, notes: list[str]) -> dict[str, list[RunRecord]]:
    """Read each label's runs. Whatever the user should know about them is added to `notes`."""
    folders_by_label: dict[str, _Folders] = {}
    baseline_labels: dict[str, str] = {}  # each with the word for its shipped runs
    for label, source in _labelled(methods):
        if isinstance(source, str) and source in FILES:
            if baseline_labels.setdefault(label or source, source) != source:
                raise ZenvError(f"{label} cannot stand for two of the shipped baselines")
            folders_by_label.setdefault(label or source, {})
            continue
        for path in _run_folders(source, notes):
            folders = folders_by_label.setdefault(label or _default_label(path), {})
            folders.setdefault(path.resolve(), path)
    _check_labels(folders_by_label, baseline_labels)

    runs = {
        label: _read_runs(label, list(folders.values()), notes)
        for label, folders in folders_by_label.items()
    }
    notes.extend(_overlap_notes(folders_by_label))
    names = {record.name for records in runs.values() for record in records}
    for label, word in baseline_labels.items():
        runs[label] = _baseline_runs(word, names, notes)
    return runs


def _check_labels(folders_by_label: dict[str, _Folders], baseline_labels: Iterable[str]) -> None:
    """Refuse too many methods or runs, and a label for both the baseline and a user's runs."""
    method_count = len(folders_by_label)
    if not 0 < method_count <= MAX_METHODS:
        raise ZenvError(f"give 1 to {MAX_METHODS} methods, as LABEL=FOLDER, not {method_count}")
    run_count = sum(len(folders) for folders in folders_by_label.values())
    if run_count > MAX_RUNS:
        raise ZenvError(f"{run_count:,} runs are more than the limit of {MAX_RUNS:,}")
    for label in baseline_labels:
        if folders_by_label[label]:
            raise ZenvError(
                f"{label} stands for the shipped baseline: give your runs another label"
            )


def _overlap_notes(folders_by_label: dict[str, _Folders]) -> Iterator[str]:
    """Yield a note for each pair of methods that share a run."""
    for first, second in itertools.combinations(folders_by_label, 2):
        for resolved, path in folders_by_label[first].items():
            if resolved in folders_by_label[second]:
                yield f"{first} and {second} have runs in common, such as {path}."
                break


def _labelled(methods: Methods) -> Iterator[tuple[str | None, StrPath]]:
    """Yield each folder or pattern in a dict or a list of `[LABEL=]FOLDER`, after its label."""
    if isinstance(methods, Mapping):
        for key, sources in methods.items():
            label = check_name(key)
            if not as_list(sources):
                raise ZenvError(f"{label} has no run folders")
            for source in as_list(sources):
                yield label, _check_source(source)
        return
    for source in map(_check_source, as_list(methods)):
        if isinstance(source, str):
            yield split_label(source, is_unlabelled=_matches)
        else:
            yield None, source


def _check_source(source: object) -> StrPath:
    if not isinstance(source, str | os.PathLike) or not source or "\0" in os.fspath(source):
        raise ZenvError(f"expected a run folder or a pattern, not {brief(source)}")
    return source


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
    matches = _matches(source)
    if not matches:
        raise ZenvError(f"there is no run folder at {os.fspath(source)}")
    found = []
    for path in filter(Path.is_dir, matches):
        if _is_run(path):
            found.append(path)
            continue
        runs_inside = sorted(filter(_is_run, path.iterdir()), key=_natural_order)
        found += runs_inside
        if not runs_inside and not any(map(_is_run, path.parents)):  # a run's subfolder is no news
            notes.append(f"{path} is left out: it holds no run.")
    if not found:
        raise wrong_kind(matches[0], "a run folder or a folder of runs")
    return found


def _default_label(path: Path) -> str:
    """A tracked run's method, or the name of the run's folder, or that of its folder of seeds."""
    folder = RunFolder(path)
    if folder.kind is FolderKind.TRACKED:
        return folder.read_tracking().method
    return str(path.parent if path.name.startswith("seed-") else path)


def _baseline_runs(word: str, names: set[str], notes: list[str]) -> list[RunRecord]:
    """A baseline's runs of these games or tasks, or all its runs if none is given."""
    baseline = read_baseline(word)
    records = [record for record in baseline.records if not names or record.name in names]
    if not records:
        raise ZenvError(f"the shipped {word} has no runs of {' or '.join(sorted(names))}")
    if exists(word):
        notes.append(f"{word} means the shipped runs. For your folder, write ./{word}.")
    notes.append(f"The baseline's times were taken on: {baseline.machine}.")
    return records


def _read_runs(label: str, paths: list[Path], notes: list[str]) -> list[RunRecord]:
    """Read one method's runs, and note those that are unmeasured, unfinished or inconsistent."""
    records = []
    for path in paths:
        record = read_run(path)
        if record:
            records.append(record)
        else:
            notes.append(f"{path} is left out: it has not been measured yet.")
    if paths and not records:
        raise ZenvError(f"no run of {label} has been measured yet, such as {paths[0]}")

    records_by_game: dict[str, list[RunRecord]] = {}
    for record in records:
        records_by_game.setdefault(record.name, []).append(record)
        if not record.run.finished:
            where = f"its measurement at step {record.run.final.steps:,}"
            notes.append(f"{record.run.folder} is unfinished, and counts with {where}.")
    # Intervals assume that a game's runs differ in their seeds, and in nothing else.
    for same_game in records_by_game.values():
        notes.extend(_mixed_settings_note(label, same_game))
        notes.extend(_repeated_seed_note(label, same_game))
    return records


def _mixed_settings_note(label: str, records: list[RunRecord]) -> list[str]:
    """One note on the first run whose hyperparameters differ from the first run's; or none."""
    first = records[0]
    for record in records:
        difference = first_difference(first.hyperparameters, record.hyperparameters)
        if difference:
            folders = f"{first.run.folder}, {record.run.folder}"
            return [f"{label} mixes runs that differ in {difference.key}: {folders}."]
    return []


def _repeated_seed_note(label: str, records: list[RunRecord]) -> list[str]:
    """One note on the first run that has an earlier run's seed; or none."""
    by_seed: dict[int, ComparedRun] = {}
    for record in records:
        run = record.run
        if run.seed in by_seed:
            folders = f"{by_seed[run.seed].folder}, {run.folder}"
            return [
                f"{label} has seed {run.seed} more than once ({folders}), so its intervals may be "
                "too narrow."
            ]
        by_seed[run.seed] = run
    return []
