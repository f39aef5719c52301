"""Methods side by side, over seeds and games: `zenv.compare`."""

import itertools
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from zenv.benchmarking.comparing.baseline import shipped_references
from zenv.benchmarking.comparing.problems import AIDS, MORE_STEPS, OTHER_PARTNERS, in_order
from zenv.benchmarking.comparing.records import RunRecord
from zenv.benchmarking.comparing.results import (
    ComparedRun,
    Comparison,
    GameComparison,
    Improvement,
    MethodResult,
    OverallScore,
    aids_of,
)
from zenv.benchmarking.comparing.runs import Methods, gather
from zenv.benchmarking.comparing.scales import scale_for
from zenv.benchmarking.tasks import FINAL_GAMES, OVERRUN, find_task
from zenv.engine.phrases import counted
from zenv.errors import ZenvError
from zenv.reports import plots
from zenv.reports.parts import PAGE
from zenv.reports.tables import csv_purpose
from zenv.stats import aggregates
from zenv.stats.estimate import Estimate, as_fields
from zenv.stats.means import mean_of_estimates, mean_over_seeds
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar
from zenv.support.wording import brief
from zenv.support.writing import require_writable
from zenv.training.config import MAX_SEED
from zenv.training.curves import mean_curve
from zenv.training.run_folder import first_difference


@entry_point
def compare(
    methods: Methods,
    *,
    seed: int = 0,
    html: StrPath | None = None,
    csv: StrPath | None = None,
    plot: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress | bool | None = None,
) -> Comparison:
    """Compare methods by their run folders, from `train` or a `Tracker`, over seeds and games.

    Args:
        methods: For each label, a run folder, a folder of runs, a pattern such as `runs/dqn-*`, or
            a list of these. The word `baseline` stands for the shipped runs of the `-plain`
            presets, and `baseline:untuned` and `baseline:tuned` for those of the
            [benchmark](benchmark.md). Or a list of `LABEL=FOLDER`, as on the command line.
        seed: Fixes the bootstrap's draws.
        html: A file for one self-contained page, with the curves and all tables.
        csv: A file for a table with a row for each run.
        plot: A PNG, SVG or PDF file for the learning curves.
        overwrite: Whether those three may replace files that are not earlier ones of their kind.
        progress: Called as `progress(done, total)` while `random` and `ppo` play, which they do
            only for other options or opponents than the defaults.

    Raises:
        ZenvError: If two runs of a game differ in its options, or in whom they were measured
            against.
    """
    seed = check_int("seed", seed, 0, MAX_SEED)
    _require_writable(html, csv, plot, overwrite)

    notes: list[str] = []
    runs = gather(methods, notes)
    problems = _by_problem([record for records in runs.values() for record in records])
    with progress_bar(progress, "measuring the scale") as bar:
        games = [_compare_in(_heading(own, notes, bar), runs) for own in problems]
    scored = [game for game in games if game._span and len(game.methods) == len(runs)]
    scores = [_overall_score(method, scored, seed) for method in runs] if scored else []
    notes += _missing_runs(games, list(runs)) + _unequal_aids(games) + _short_runs(games)
    result = Comparison(
        methods=list(runs),
        games=games,
        scored_games=[game.name for game in scored],
        scores=scores,
        improvements=_improvements(list(runs), games),
        seed=seed,
        notes=list(dict.fromkeys(notes)),
    )
    if csv:
        result.to_csv(csv, overwrite=overwrite)
    if html:
        result.to_html(html, overwrite=overwrite)
    if plot:
        result.plot(plot, overwrite=overwrite)
    return result


def _require_writable(
    html: StrPath | None, csv: StrPath | None, plot: StrPath | None, overwrite: bool
) -> None:
    """Refuse output files that cannot be written, are in the way, or are the same file."""
    if html:
        require_writable(html, overwrite, PAGE)
    if csv:
        require_writable(csv, overwrite, csv_purpose(["method", "game", "opponent"]))
    if plot:
        plots.check_path(plot, overwrite)
    paths = [Path(path).resolve() for path in (html, csv, plot) if path]
    if len(set(paths)) < len(paths):
        raise ZenvError("html, csv and plot each need a file of their own")


def _by_problem(records: list[RunRecord]) -> list[list[RunRecord]]:
    """The runs of each game or task, in order of name. Runs that are not comparable are refused."""
    by_name: dict[str, list[RunRecord]] = {}
    for record in records:
        same_name = by_name.setdefault(record.name, [])
        same_name.append(record)
        first = same_name[0]
        # Options come last, since one that varies is also missing there.
        settings = (dict(reversed(each.problem._asdict().items())) for each in (first, record))
        difference = first_difference(*settings)
        if difference:
            raise ZenvError(
                f"cannot compare these runs of {record.name}: {difference.key} is "
                f"{brief(difference.first_value)} in {first.run.folder}, but "
                f"{brief(difference.second_value)} in {record.run.folder}"
            )
    return [by_name[name] for name in sorted(by_name)]


def _heading(records: list[RunRecord], notes: list[str], progress: Progress) -> GameComparison:
    """The comparison of one problem's runs, with its scale or references, but no methods yet."""
    problem = records[0].problem
    task = problem.task
    if task and task.name == task.game and not any(each.is_of_benchmark for each in records):
        task = None
    return GameComparison(
        game=problem.game,
        options=problem.options,
        opponent=problem.opponent,
        scale=None if task else scale_for(problem, notes, progress),
        methods=[],
        teammate=problem.teammate,
        vary=problem.measured_vary,
        task=task.name if task else None,
        references=shipped_references(task.name) if task else None,
    )


def _compare_in(game: GameComparison, runs: dict[str, list[RunRecord]]) -> GameComparison:
    """Summarise each method that has runs of this game or task."""
    methods = []
    for method, records in runs.items():
        own = [_judged(record, game) for record in records if record.name == game.name]
        if own:
            methods.append(_summarise(method, own, game))
    return replace(game, methods=methods)


def _judged(record: RunRecord, game: GameComparison) -> ComparedRun:
    """The run with its score, and with marks for whatever a task's rules do not allow."""
    run = record.run
    aids = list(run.aids)
    if game.task:
        task = find_task(game.task)
        partners = {each["agent"] for each in record.hyperparameters.get("opponents", ())}
        if partners - {task.opponent}:
            aids.append(OTHER_PARTNERS)
        if run.final.steps > OVERRUN * task.steps:
            aids.append(MORE_STEPS)
    return replace(run, score=_score(run.final.win_rate, game), aids=aids)


def _summarise(method: str, runs: list[ComparedRun], game: GameComparison) -> MethodResult:
    """The means over one method's runs of one game."""
    finals = [run.final for run in runs]
    curves = [run.curve for run in runs]
    games = sum(final.games for final in finals)
    mean = mean_over_seeds([final.win_rate for final in finals], games)
    gaps = [[run.gap] for run in runs if run.gap]
    return MethodResult(
        method=method,
        **as_fields("win_rate", mean),
        score=_score(mean.value, game),
        steps=fmean(final.steps for final in finals),
        seconds=fmean(final.seconds for final in finals),
        runs=runs,
        by_steps=mean_curve(curves, "steps"),
        by_seconds=mean_curve(curves, "seconds"),
        aids=in_order(aid for run in runs for aid in run.aids),
        gap=mean_of_estimates(gaps, -1 if game.vary else 0) if len(gaps) == len(runs) else None,
    )


def _score(win_rate: float, game: GameComparison) -> float | None:
    """The win rate normalised, so that `random`'s is 0; None without a scale."""
    if game._span is None:
        return None
    zero, one = game._span
    return (win_rate - zero) / (one - zero)


def _overall_score(method: str, games: list[GameComparison], seed: int) -> OverallScore:
    """The interquartile mean of a method's scores, over games that all have a scale."""
    scores_by_game = [[run.score or 0.0 for run in game._runs_of(method)] for game in games]
    margins = [
        max(result.win_rate - result.ci_low, result.ci_high - result.win_rate)
        / (game._span[1] - game._span[0])
        for game in games
        for result in game.methods
        if result.method == method and game._span
    ]
    iqm = aggregates.interquartile_mean(scores_by_game, seed, margins)
    ends = _ends(iqm, scores_by_game)
    return OverallScore(method=method, iqm=iqm.value, **ends, aids=aids_of(method, games))


def _ends(estimate: Estimate, runs_by_game: aggregates.Runs) -> dict[str, float | None]:
    """The ends of its interval, which are None if a game has only one run."""
    if min(map(len, runs_by_game)) < 2:
        return {"ci_low": None, "ci_high": None}
    return {"ci_low": estimate.ci_low, "ci_high": estimate.ci_high}


def _improvements(methods: list[str], games: list[GameComparison]) -> list[Improvement]:
    """The probability of improvement for each ordered pair of methods that share a game."""
    by_pair = {}
    for method, other in itertools.combinations(sorted(methods), 2):
        shared = [game for game in games if game._runs_of(method) and game._runs_of(other)]
        if shared:
            improvement = _improvement(method, other, shared)
            by_pair[method, other] = improvement
            by_pair[other, method] = _reversed(improvement)
    return [by_pair[pair] for pair in itertools.permutations(methods, 2) if pair in by_pair]


def _improvement(method: str, over: str, games: list[GameComparison]) -> Improvement:
    """How probably a run of `method` ends above one of `over`, in games that both have."""

    def win_rates_by_game(name: str) -> list[list[float]]:
        return [[run.final.win_rate for run in game._runs_of(name)] for game in games]

    ours = win_rates_by_game(method)
    theirs = win_rates_by_game(over)
    probability = aggregates.probability_of_improvement(ours, theirs)
    return Improvement(
        method=method,
        over=over,
        probability=probability.value,
        **_ends(probability, ours + theirs),
        games=[game.name for game in games],
        same_aids=all(aids_of(method, [game]) == aids_of(over, [game]) for game in games),
    )


def _reversed(improvement: Improvement) -> Improvement:
    """The same comparison, seen from the other method."""
    return Improvement(
        method=improvement.over,
        over=improvement.method,
        probability=1 - improvement.probability,
        ci_low=None if improvement.ci_high is None else 1 - improvement.ci_high,
        ci_high=None if improvement.ci_low is None else 1 - improvement.ci_low,
        games=improvement.games,
        same_aids=improvement.same_aids,
    )


def _missing_runs(games: list[GameComparison], methods: list[str]) -> list[str]:
    """A note for each game in which some method has no run, or only one."""
    notes = []
    for game in games:
        without_runs = ", ".join(method for method in methods if not game._runs_of(method))
        if without_runs:
            notes.append(
                f"{game.name} is left out of the overall score: it has no run of {without_runs}."
            )
        with_one_run = ", ".join(each.method for each in game.methods if len(each.runs) == 1)
        if with_one_run:
            notes.append(
                f"{game.name} has only one run of {with_one_run}. Its interval there covers the "
                "luck of the deals, but not that of training, and figures across games get none."
            )
    return notes


def _unequal_aids(games: list[GameComparison]) -> list[str]:
    """One note, if some methods of a game had aids that others lacked, on what those aids are."""
    unequal: set[str] = set()
    for game in games:
        aids = [set(result.aids) for result in game.methods]
        unequal |= set.union(*aids) - set.intersection(*aids)
    if not unequal:
        return []
    meanings = "; ".join(f"`{aid}` is {AIDS[aid]}" for aid in in_order(unequal))
    return [
        f"These methods differ in their aids, so their ranks are not like for like: {meanings}."
    ]


def _short_runs(games: list[GameComparison]) -> list[str]:
    """A note for each method that was measured on fewer games than the benchmark asks for."""
    fewest: dict[str, int] = {}
    for game in games:
        for result in game.methods if game.task else ():
            least = min(run.final.games for run in result.runs)
            fewest[result.method] = min(least, fewest.get(result.method, least))
    return [
        f"{method} has a result from only {counted(games, 'game')}, where the benchmark's final "
        f"match has {FINAL_GAMES:,}."
        for method, games in fewest.items()
        if games < FINAL_GAMES
    ]
