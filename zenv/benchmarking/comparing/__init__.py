"""Methods side by side, over seeds and games: `zenv.compare`."""

import itertools
import warnings
from dataclasses import astuple, replace
from pathlib import Path
from statistics import fmean

from zenv.benchmarking.comparing.results import (
    Comparison,
    GameComparison,
    Improvement,
    MethodResult,
    OverallScore,
    Scale,
)
from zenv.benchmarking.comparing.runs import Methods, RunRecord, Task, gather, read_baseline
from zenv.catalogue import game_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError, ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.players.loading import AgentLike, resolve
from zenv.players.roster import roster
from zenv.reports import plots
from zenv.stats import aggregates
from zenv.stats.estimate import Estimate
from zenv.stats.means import mean_over_seeds
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, part, progress_bar
from zenv.support.wording import brief
from zenv.support.writing import require_writable
from zenv.training.config import MAX_SEED
from zenv.training.curves import mean_curve
from zenv.training.protocol import is_shipped
from zenv.training.run_folder import RunFolder, first_difference

__all__ = ["Comparison", "compare"]

SCALE_GAMES = 100_000  # for each end of a scale that does not ship with the baseline
MIN_SCALE_WIDTH = 0.02  # on a narrower scale, the noise of its two ends would dominate the scores


@entry_point
def compare(
    methods: Methods,
    *,
    seed: int = 0,
    html: StrPath | None = None,
    csv: StrPath | None = None,
    plot: StrPath | None = None,
    progress: Progress | bool | None = None,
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
    tasks = _tasks([record for records in runs.values() for record in records])
    with progress_bar(progress, "measuring the scale") as bar:
        games = [_compare_in(task, _scale(task, notes, bar), runs) for task in tasks]
    scored = [game for game in games if game.scale and len(game.methods) == len(runs)]
    notes += _missing_runs(games, list(runs))
    result = Comparison(
        methods=list(runs),
        games=games,
        scored_games=[game.game for game in scored],
        scores=[_overall_score(method, scored, seed) for method in runs if scored],
        improvements=_improvements(list(runs), games),
        seed=seed,
        notes=list(dict.fromkeys(notes)),
    )
    if csv:
        result.to_csv(csv)
    if html:
        result.to_html(html)
    if plot:
        result.plot(plot)
    return result


def _require_writable(paths: list[Path]) -> None:
    for path in paths:
        require_writable(path)
        if (folder := RunFolder(path.parent)).kind and path == folder.metrics:
            raise ZenvError(f"{path} holds a run's metrics: give another name")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ZenvError("html, csv and plot each need a file of their own")


def _tasks(records: list[RunRecord]) -> list[Task]:
    """The task of each game, in order of name. Runs of one game with other tasks are refused."""
    first_of_game: dict[str, RunRecord] = {}
    for record in records:
        first = first_of_game.setdefault(record.task.game, record)
        if difference := first_difference(first.task._asdict(), record.task._asdict()):
            key, expected, found = difference
            raise ZenvError(
                f"cannot compare these runs of {first.task.game}: {key} is {brief(expected)} in "
                f"{first.run.folder}, but {brief(found)} in {record.run.folder}"
            )
    return [first_of_game[game].task for game in sorted(first_of_game)]


def _scale(task: Task, notes: list[str], progress: Progress | None) -> Scale | None:
    """The task's scale: shipped, or else measured now. If it can have none, a note says why."""
    for known, scale in read_baseline().scales:
        if known == task:
            return scale
    try:
        with warnings.catch_warnings(record=True, action="always", category=ZenvWarning) as caught:
            scale = measure_scale(task, SCALE_GAMES, progress)
    except ZenvError as reason:
        notes.append(f"{task.game} has no normalised score: {reason}.")
        return None
    notes += (f"In {task.game}, {warning.message}." for warning in caught)
    return scale


def measure_scale(task: Task, games: int, progress: Progress | None = None) -> Scale:
    """Play `random` and `ppo` at a task. Raises `ZenvError` if they give no usable scale."""
    if task.game not in game_names() or "ppo" not in roster(task.game):
        raise ZenvError("zenv has no ppo for it")
    setup = setup_without_files(task.game, task.options)
    if task.opponent and not is_shipped(task.opponent, setup):  # a run's files may name any code
        raise ZenvError("its opponent is neither a built-in bot nor of the roster")
    try:
        ppo = resolve("ppo", setup)
    except ZenvError:
        raise ZenvError("ppo cannot play with these options") from None
    rates, others = [], [task.opponent] if task.opponent else []
    ends: list[AgentLike] = ["random", ppo]
    for number, agent in enumerate(ends):
        show = part(progress, number, 2)
        match = evaluate(task.game, [agent, *others], games, 0, progress=show, options=task.options)
        rates.append(match.agents[0].win_rate)
    if rates[1] - rates[0] < MIN_SCALE_WIDTH:
        raise ZenvError(f"ppo wins {rates[1]:.1%}, which is too close to random's {rates[0]:.1%}")
    return Scale(*rates)


def _compare_in(
    task: Task, scale: Scale | None, records: dict[str, list[RunRecord]]
) -> GameComparison:
    """Summarise over its seeds each method that has runs of this task."""

    def score(win_rate: float) -> float | None:
        return (win_rate - scale.random) / (scale.ppo - scale.random) if scale else None

    methods = []
    for method, own in records.items():
        if runs := [record.run for record in own if record.task == task]:
            finals, curves = [run.final for run in runs], [run.curve for run in runs]
            mean = mean_over_seeds([f.win_rate for f in finals], sum(f.games for f in finals))
            result = MethodResult(
                method,
                mean.value,
                mean.ci_low,
                mean.ci_high,
                score=score(mean.value),
                steps=fmean(final.steps for final in finals),
                seconds=fmean(final.seconds for final in finals),
                runs=[replace(run, score=score(run.final.win_rate)) for run in runs],
                by_steps=mean_curve(curves, "steps"),
                by_seconds=mean_curve(curves, "seconds"),
            )
            methods.append(result)
    return GameComparison(*task, scale, methods)


def _overall_score(method: str, games: list[GameComparison], seed: int) -> OverallScore:
    """The interquartile mean of a method's scores, over games that all have a scale."""
    scores = [[run.score or 0.0 for run in game._runs_of(method)] for game in games]
    margins = [
        (each.ci_high - each.ci_low) / 2 / (game.scale.ppo - game.scale.random)
        for game in games
        for each in game.methods
        if each.method == method and game.scale
    ]
    iqm = aggregates.interquartile_mean(scores, seed, margins)
    return OverallScore(method, *_with_ends(iqm, scores))


def _with_ends(
    estimate: Estimate, runs: aggregates.Runs
) -> tuple[float, float | None, float | None]:
    """The value and its interval's ends, which are None if a game has only one run."""
    return astuple(estimate) if min(map(len, runs)) > 1 else (estimate.value, None, None)


def _improvements(methods: list[str], games: list[GameComparison]) -> list[Improvement]:
    """The probability of improvement for each ordered pair of methods that share a game."""
    found = {}
    for a, b in itertools.combinations(sorted(methods), 2):
        if shared := [game for game in games if game._runs_of(a) and game._runs_of(b)]:
            runs = [game._runs_of(method) for method in (a, b) for game in shared]
            rates = [[run.final.win_rate for run in each] for each in runs]
            ours, theirs = rates[: len(shared)], rates[len(shared) :]
            p, low, high = _with_ends(aggregates.probability_of_improvement(ours, theirs), rates)
            mirrored = (None if end is None else 1 - end for end in (high, low))
            names = [game.game for game in shared]
            found[a, b] = Improvement(a, b, p, low, high, names)
            found[b, a] = Improvement(b, a, 1 - p, next(mirrored), next(mirrored), names)
    return [found[pair] for pair in itertools.permutations(methods, 2) if pair in found]


def _missing_runs(games: list[GameComparison], methods: list[str]) -> list[str]:
    """A note for each game in which some method has no run, or only one."""
    notes = []
    for game in games:
        if absent := ", ".join(method for method in methods if not game._runs_of(method)):
            notes.append(
                f"{game.game} is left out of the overall score: it has no run of {absent}."
            )
        if alone := ", ".join(each.method for each in game.methods if len(each.runs) == 1):
            notes.append(
                f"{game.game} has only one run of {alone}. Its interval there covers the luck of "
                "the deals, but not that of training, and the figures across games get none."
            )
    return notes
