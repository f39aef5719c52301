"""A comparison, from top to bottom."""

import itertools
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from zenv.arena.intervals import across_runs
from zenv.errors import ZenvError, brief
from zenv.support import files, plots
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress
from zenv.training.comparing import pictures, reports
from zenv.training.comparing.aggregates import (
    interquartile_mean,
    probability_of_improvement,
    with_interval,
)
from zenv.training.comparing.bands import mean_curve
from zenv.training.comparing.baseline import read_baseline
from zenv.training.comparing.gathering import Methods, gather
from zenv.training.comparing.results import (
    ComparedRun,
    Comparison,
    GameComparison,
    Improvement,
    MethodResult,
    OverallScore,
    Scale,
)
from zenv.training.comparing.runs import RunRecord, Task, is_run
from zenv.training.comparing.scales import NoScale, measure_scale, normalised
from zenv.training.config import MAX_SEED
from zenv.training.run_folder import RunFolder
from zenv.training.tracking import first_difference

SCALE_GAMES = 100_000
"""For each end of a scale that does not ship with the baseline."""


def compare(
    methods: Methods,
    *,
    seed: int = 0,
    html: StrPath | None = None,
    csv: StrPath | None = None,
    plot: StrPath | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare methods by their run folders, from `train` or a `Tracker`, over seeds and games.

    Args:
        methods: For each label, a run folder, a folder of runs, a pattern such as `runs/dqn-*`, or
            a list of these. The word `baseline` stands for the shipped runs of the `-plain`
            presets. Or a list of `LABEL=FOLDER`, as on the command line.
        seed: Fixes the bootstrap's draws.
        html: A file for one self-contained page, with the curves and all tables.
        csv: A file for a table with a row for each run.
        plot: A PNG, SVG or PDF file for the learning curves.
        progress: Called as `progress(done, total)` while `random` and `ppo` play, which they do
            only for other options or opponents than the defaults.

    Returns:
        A `Comparison`.

    Raises:
        ZenvError: If two runs of a game differ in its options, or in whom they were measured
            against.
    """
    seed = check_int("seed", seed, 0, MAX_SEED)
    _require_writable([Path(path) for path in (html, csv, plot) if path])
    if plot:
        plots.check_path(plot)

    notes: list[str] = []
    runs = gather(methods, notes)
    games = [
        _compare_in(task, _scale(task, notes, progress), runs)
        for task in _tasks([run for own in runs.values() for run in own])
    ]
    scored = [game for game in games if game.scale and len(game.methods) == len(runs)]
    notes += _gaps(games, list(runs))
    result = Comparison(
        methods=list(runs),
        games=games,
        scored_games=[game.game for game in scored],
        scores=[_overall_score(method, scored, seed) for method in runs if scored],
        improvements=_improvements(list(runs), games, seed),
        seed=seed,
        notes=list(dict.fromkeys(notes)),
    )

    if csv:
        files.write(csv, reports.to_csv(result))
    if html:
        files.write(html, reports.to_html(result))
    if plot:
        plots.save(pictures.learning_curves(result.games, result.methods), plot)
    return result


def _require_writable(paths: list[Path]) -> None:
    for path in paths:
        files.require_writable(path)
        if is_run(path.parent) and path == RunFolder(path.parent).metrics:
            raise ZenvError(f"{path} holds a run's metrics: give another name")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ZenvError("html, csv and plot each need a file of their own")


def _tasks(runs: list[RunRecord]) -> list[Task]:
    """One for each game, on which all of its runs must agree."""
    first: dict[str, RunRecord] = {}
    for run in runs:
        other = first.setdefault(run.task.game, run)
        if difference := first_difference(asdict(other.task), asdict(run.task)):
            key, theirs, ours = difference
            raise ZenvError(
                f"cannot compare these runs of {run.task.game}: {key} is {brief(theirs)} in "
                f"{other.folder}, but {brief(ours)} in {run.folder}"
            )
    return [first[game].task for game in sorted(first)]


def _scale(task: Task, notes: list[str], progress: Progress | None) -> Scale | None:
    for known, scale in read_baseline().scales:
        if known == task:
            return scale
    try:
        return measure_scale(task, SCALE_GAMES, notes, progress)
    except NoScale as reason:
        notes.append(f"{task.game} has no normalised score: {reason}.")
        return None


def _compare_in(
    task: Task, scale: Scale | None, runs: dict[str, list[RunRecord]]
) -> GameComparison:
    methods = [
        _summarise(method, here, scale)
        for method, own in runs.items()
        if (here := [run for run in own if run.task == task])
    ]
    return GameComparison(task.game, task.options, task.opponent, scale, methods)


def _summarise(method: str, runs: list[RunRecord], scale: Scale | None) -> MethodResult:
    finals, curves = [run.final for run in runs], [run.curve for run in runs]
    rates = [final.win_rate for final in finals]
    low, high = across_runs(rates, sum(final.games for final in finals))
    return MethodResult(
        method=method,
        win_rate=fmean(rates),
        ci_low=low,
        ci_high=high,
        score=normalised(fmean(rates), scale),
        steps=fmean(final.steps for final in finals),
        seconds=fmean(final.seconds for final in finals),
        runs=[
            ComparedRun(
                run.folder, run.seed, run.finished, run.final, normalised(rate, scale), run.curve
            )
            for run, rate in zip(runs, rates, strict=True)
        ],
        by_steps=mean_curve(curves, "steps"),
        by_seconds=mean_curve(curves, "seconds"),
    )


def _runs_of(method: str, game: GameComparison) -> list[ComparedRun]:
    return next((each.runs for each in game.methods if each.method == method), [])


def _overall_score(method: str, games: list[GameComparison], seed: int) -> OverallScore:
    scores = [
        [run.score for run in _runs_of(method, game) if run.score is not None] for game in games
    ]
    return OverallScore(method, *with_interval(interquartile_mean, scores, seed))


def _improvements(methods: list[str], games: list[GameComparison], seed: int) -> list[Improvement]:
    """Only the order of results within a game counts, so a game needs no scale for this."""
    found = {}
    for a, b in itertools.combinations(sorted(methods), 2):
        if shared := [game for game in games if _runs_of(a, game) and _runs_of(b, game)]:
            rates = [
                [run.final.win_rate for run in _runs_of(method, game)]
                for method in (a, b)
                for game in shared
            ]
            chance, low, high = with_interval(probability_of_improvement, rates, seed)
            below, above = (None if end is None else 1 - end for end in (high, low))
            names = [game.game for game in shared]
            found[a, b] = Improvement(a, b, chance, low, high, names)
            found[b, a] = Improvement(b, a, 1 - chance, below, above, names)
    return [found[pair] for pair in itertools.permutations(methods, 2) if pair in found]


def _gaps(games: list[GameComparison], methods: list[str]) -> list[str]:
    notes = []
    for game in games:
        if absent := [method for method in methods if not _runs_of(method, game)]:
            lack = f"it has no run of {', '.join(absent)}"
            notes.append(f"{game.game} is left out of the overall score: {lack}.")
        if alone := [each.method for each in game.methods if len(each.runs) == 1]:
            notes.append(
                f"{game.game} has only one run of {', '.join(alone)}. Its interval there covers "
                "the luck of the deals, but not that of training, and the bootstrap gives none."
            )
    return notes
