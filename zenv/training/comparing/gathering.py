"""From labels, folders and patterns to each method's runs."""

import glob
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from zenv.errors import ZenvError, brief
from zenv.players.loading import as_list
from zenv.support import files
from zenv.support.files import StrPath
from zenv.training.comparing.baseline import BASELINE, read_baseline
from zenv.training.comparing.runs import RunRecord, is_run, method_of, read_run
from zenv.training.tracking import check_label, first_difference

MAX_METHODS = 32
MAX_RUNS = 10_000

Methods = Mapping[str, StrPath | Sequence[StrPath]] | Sequence[StrPath]


def gather(methods: Methods, notes: list[str]) -> dict[str, list[RunRecord]]:
    """Each label's runs. Whatever is odd about them is added to `notes`."""
    runs: dict[str, list[RunRecord]] = {}
    folders: dict[str, dict[Path, Path]] = {}
    with_baseline = set()
    for label, source in _labelled(methods):
        if source == BASELINE:
            with_baseline.add(label := label or BASELINE)
            folders.setdefault(label, {})
            continue
        for path in _run_folders(source, notes):
            name = label or method_of(path) or _name_of(path)
            folders.setdefault(name, {}).setdefault(path.resolve(), path)
    if not 0 < len(folders) <= MAX_METHODS:
        raise ZenvError(f"give 1 to {MAX_METHODS} methods, as LABEL=FOLDER, not {len(folders)}")
    if (count := sum(map(len, folders.values()))) > MAX_RUNS:
        raise ZenvError(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")

    for label, paths in folders.items():
        if label in with_baseline and paths:
            raise ZenvError(
                f"{label} stands for the shipped baseline: give your runs another label"
            )
        runs[label] = _read_all(label, list(paths.values()), notes)
    notes += _shared_folders(folders)
    if with_baseline:
        shipped = _baseline_for({run.task.game for own in runs.values() for run in own}, notes)
        runs |= dict.fromkeys(with_baseline, shipped)
    return runs


def _labelled(methods: Methods) -> Iterator[tuple[str | None, StrPath]]:
    if isinstance(methods, Mapping):
        for label, sources in methods.items():
            if not as_list(sources):
                raise ZenvError(f"{check_label(label)} has no run folders")
            yield from ((check_label(label), _checked(source)) for source in as_list(sources))
        return
    for source in map(_checked, as_list(methods)):
        if isinstance(source, str) and "=" in source and not _matches(source):
            label, _, folder = source.partition("=")
            yield check_label(label), _checked(folder)
        else:
            yield None, source


def _checked(source: object) -> StrPath:
    if not isinstance(source, str | os.PathLike) or not source or "\0" in str(source):
        raise ZenvError(f"expected a run folder or a pattern, not {brief(source)}")
    return source


def _matches(source: StrPath) -> list[Path]:
    """A path that exists is no pattern, whatever characters it has."""
    text = os.path.expanduser(source)  # noqa: PTH111 (Path's raises for an unknown user)
    found = [text] if files.exists(text) else glob.glob(text, recursive=True)  # noqa: PTH207 (Path's takes no absolute pattern)
    return sorted(map(Path, found), key=_in_number_order)


def _in_number_order(path: Path) -> tuple[Path, int, str]:
    return path.parent, len(path.name), path.name


def _run_folders(source: StrPath, notes: list[str]) -> list[Path]:
    """A folder that is not a run stands for the runs in it, as that of `--seeds` does."""
    if not (matches := _matches(source)):
        raise ZenvError(f"there is no run folder at {source}")
    found = []
    for path in filter(Path.is_dir, matches):
        inside = (
            [path] if is_run(path) else sorted(filter(is_run, path.iterdir()), key=_in_number_order)
        )
        if not inside and not any(map(is_run, path.parents)):
            notes.append(f"{path} is left out: it holds no run.")
        found += inside
    if not found:
        raise ZenvError(f"{source} is not a run folder, and holds none")
    return found


def _name_of(run: Path) -> str:
    """The label of one of our runs that was given none. Seeds go under their folder's name."""
    return str(run.parent if run.name.startswith("seed-") else run)


def _read_all(label: str, paths: list[Path], notes: list[str]) -> list[RunRecord]:
    runs = []
    for path in paths:
        if run := read_run(path):
            runs.append(run)
        else:
            notes.append(f"{path} is left out: it has not been measured yet.")
    if paths and not runs:
        raise ZenvError(f"no run of {label} has been measured yet, such as {paths[0]}")
    for run in runs:
        if not run.finished:
            where = f"its measurement at step {run.final.steps:,}"
            notes.append(f"{run.folder} is unfinished, and counts with {where}.")
    for game in dict.fromkeys(run.task.game for run in runs):
        notes += _not_plain_seeds(label, [run for run in runs if run.task.game == game])
    return runs


def _not_plain_seeds(label: str, runs: list[RunRecord]) -> Iterator[str]:
    """Intervals take the runs of a method for independent draws of one recipe."""
    first = runs[0]
    for run in runs:
        if difference := first_difference(first.recipe, run.recipe):
            key = difference[0]
            yield f"{label} mixes runs that differ in {key}: {first.folder}, {run.folder}."
            break
    by_seed: dict[int, RunRecord] = {}
    for run in runs:
        if (twin := by_seed.setdefault(run.seed, run)) is not run:
            yield (
                f"{label} has seed {run.seed} more than once ({twin.folder}, {run.folder}), so its "
                "intervals may be too narrow."
            )
            break


def _shared_folders(folders: dict[str, dict[Path, Path]]) -> Iterator[str]:
    for (a, ours), (b, theirs) in itertools.combinations(folders.items(), 2):
        if shared := [path for place, path in ours.items() if place in theirs]:
            yield f"{a} and {b} have runs in common, such as {shared[0]}."


def _baseline_for(games: set[str], notes: list[str]) -> list[RunRecord]:
    """Its runs of the games in hand; or all of them, if it stands alone."""
    baseline = read_baseline()
    runs = [run for run in baseline.runs if not games or run.task.game in games]
    if not runs:
        raise ZenvError(f"the shipped baseline has no runs of {' or '.join(sorted(games))}")
    if files.exists(BASELINE):
        notes.append(f"{BASELINE} means the shipped runs. For your folder, write ./{BASELINE}.")
    notes.append(f"The baseline's times were taken on: {baseline.machine}.")
    return runs
