"""The commands that train agents, and those that work on runs and policies."""

import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import zenv
from zenv.arena.summaries import unfinished_notes
from zenv.cli import arguments, output
from zenv.errors import ZenvError
from zenv.support.files import quoted
from zenv.support.results import Estimate
from zenv.support.tables import interval, percent, title, with_margin

if TYPE_CHECKING:
    from zenv.arena.evaluation import AgentResult, Evaluation
    from zenv.training.initialising import Initialisation
    from zenv.training.seeds import SeedsResult
    from zenv.training.trainer import TrainingResult, Watcher


def train(
    config: arguments.Preset = None,
    steps: Annotated[
        int | None, arguments.number_option("--steps", "Steps to train for, in all.")
    ] = None,
    seed: arguments.RunSeed = None,
    seeds: Annotated[
        int | None,
        arguments.number_option("--seeds", "Train this many seeds, and report the mean."),
    ] = None,
    out: arguments.RunOut = None,
    changes: arguments.Changes = None,
    option: arguments.Options = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on from this run's last checkpoint.")
    ] = None,
    ray: arguments.Ray = None,
    json: arguments.Json = False,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT", help="Start from a policy's weights, or imitate any other agent."
        ),
    ] = None,
) -> None:
    """Train a PPO agent, and compare it with the bots."""
    from zenv.players.stored import seed_folders

    if resume is None:
        chosen = arguments.training_config(config, steps, seed, changes, option, init)
    else:
        arguments.refuse_beside_resume(config, seed, seeds, out, changes, option, init)
    several = bool(seed_folders(resume)) if resume else seeds not in (None, 1)
    if ray and not several:
        raise ZenvError("--ray spreads seeds over workers: give --seeds 2 or more")

    from zenv.training import trainer
    from zenv.training.seeds import SeedsResult, resume_seeds, train_seeds

    result: TrainingResult | SeedsResult
    try:
        with output.progress("training") as show:
            watch = _watcher(show)
            if resume and several:
                result = resume_seeds(resume, steps=steps, ray=ray, watch=watch)
            elif resume:
                result = trainer.resume(resume, steps=steps, watch=watch)
            elif several:
                result = train_seeds(chosen, seeds or 0, out=out, ray=ray, watch=watch)
            else:
                result = trainer.train(chosen, out=out, watch=watch)
    except trainer.TrainingInterrupted as stop:
        hint = f"go on with: zenv train --resume {quoted(stop.folder)}"
        print(f"Stopped and saved at step {stop.steps:,}; {hint}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal) from None

    if json:
        print(result.to_json())
        return
    if isinstance(result, SeedsResult):
        _print_seeds(result)
    else:
        _print_run(result)
    output.say(f"\nSaved in {result.folder}")


def _watcher(show: Callable[..., None]) -> "Watcher":
    recent: deque[tuple[float, float]] = deque(maxlen=10)

    def watch(row: dict[str, float], total: int) -> None:
        recent.append((row["rollout/games"], row.get("rollout/win_rate", 0)))
        games = sum(count for count, _ in recent)
        rate = sum(count * won for count, won in recent) / max(games, 1)
        note = f"winning {rate:.1%}, {row['time/steps_per_second']:,.0f} steps/s"
        show(row["steps"], total, note if row["steps"] < total else "playing the bots")

    return watch


def _in_words(init: "Initialisation") -> str:
    if init.agreement is not None:
        return (
            f"Began by imitating {init.agent}, and agreed with {init.agreement:.1%} of its choices."
        )
    return (
        f"Began with {init.weights_kept:,} of {init.weights:,} weights from {init.agent}."
        + f" New, and starting at zero: entries of {', '.join(init.new)}." * bool(init.new)
        + f" Dropped: entries of {', '.join(init.dropped)}." * bool(init.dropped)
    )


def _rate_headings(match: "Evaluation") -> list[str]:
    return ["policy wins", "95% interval", *["luck-adjusted %"] * bool(match.agents[0].adjusted)]


def _rates(result: "AgentResult | SeedsResult") -> list[str]:
    cells = [percent(result.win_rate), interval(result.ci_low, result.ci_high)]
    if rate := result.adjusted:
        cells.append(with_margin(Estimate(rate.win_rate, rate.ci_low, rate.ci_high), 2))
    return cells


def _print_run(result: "TrainingResult") -> None:
    if result.init:
        output.say(_in_words(result.init))
    output.say(f"Trained for {result.steps:,} steps in {result.seconds:.0f} s.\n")
    first = result.evaluations[0]
    if first.cooperative:
        output.print_result(first)
    else:
        output.say(f"{title(first.game, first.options)}, on new games:\n", "bold")
        rows = []
        for match in result.evaluations:
            mine, bot = match.agents[:2]
            rows.append([bot.name, *_rates(mine), f"{match.games:,}", f"{match.truncated:,}"])
        output.print_table(["against", *_rate_headings(first), "games", "truncated"], rows)
        agents = [agent for match in result.evaluations for agent in match.agents]
        output.say(
            "\n".join(
                unfinished_notes(0, sum(match.forfeited for match in result.evaluations), agents)
            )
        )


def _print_seeds(result: "SeedsResult") -> None:
    first = result.runs[0].evaluations[0]
    against = "" if first.cooperative else f" against {first.agents[1].name}"
    heading = f"{title(first.game, first.options)}: {first.games:,} new games{against}"
    output.say(heading + "\n", "bold")
    rows = []
    for run in result.runs:
        rows.append([run.folder.name, *_rates(run.evaluations[0].agents[0]), f"{run.seconds:.0f}"])
    rows.append(["mean", *_rates(result), ""])
    output.print_table(["run", *_rate_headings(first), "seconds"], rows)
    matches = [run.evaluations[0] for run in result.runs]
    output.say(
        "\n".join(
            unfinished_notes(sum(m.truncated for m in matches), sum(m.forfeited for m in matches))
        )
    )


def tune(
    config: arguments.Preset = None,
    trials: Annotated[int | None, arguments.number_option("--trials", "Trials in all.")] = None,
    steps: Annotated[int | None, arguments.number_option("--steps", "Steps a trial.")] = None,
    seed: arguments.RunSeed = None,
    out: arguments.RunOut = None,
    changes: arguments.Changes = None,
    option: arguments.Options = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with the study in this folder.")
    ] = None,
    ray: arguments.Ray = None,
    json: arguments.Json = False,
) -> None:
    """Search for hyper-parameters with Optuna, and write the winner as a preset."""
    if resume is None:
        chosen = arguments.training_config(config, None, seed, changes, option)
    else:
        arguments.refuse_beside_resume(config, steps, seed, out, changes, option)

    with output.progress("tuning") as show:
        if resume is None:
            result = zenv.tune(chosen, trials=trials, steps=steps, out=out, ray=ray, progress=show)
        else:
            result = zenv.resume_tuning(resume, trials=trials, ray=ray, progress=show)
    if json:
        print(result.to_json())
        return

    complete = [trial for trial in result.trials if trial.state == "complete"]
    pruned = sum(trial.state == "pruned" for trial in result.trials)
    output.say(f"{len(complete)} trials ran to their end, and {pruned} were pruned.\n", "bold")
    output.print_table(
        ["trial", "wins", *result.best.values],
        (
            [str(trial.number), percent(trial.win_rate), *map(_short, trial.values.values())]
            for trial in sorted(complete, key=lambda trial: -(trial.win_rate or 0))[:10]
        ),
    )
    output.say("\nThe best of many looks better than it is. Measure it afresh:")
    output.say(f"zenv train {quoted(result.preset)} --seeds 3")


def _short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def compare(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="LABEL=FOLDER...",
            help="A run folder, a folder of runs, or a pattern such as 'dqn=runs/dqn-*'. "
            "A label may be repeated. The word `baseline` adds the shipped runs of plain PPO.",
        ),
    ],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write one page, with the curves.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a row for each run.")
    ] = None,
    plot: arguments.Plot = None,
    seed: arguments.Seed = 0,
    json: arguments.Json = False,
) -> None:
    """Put methods side by side, over seeds and games."""
    from zenv.training.comparing import compare, reports

    with output.progress("playing random and ppo") as show:
        result = compare(methods, seed=seed, html=html, csv=csv, plot=plot, progress=show)
    if json:
        print(result.to_json())
        return
    for table in reports.tables(result):
        output.say(table.heading, "bold")
        output.say(f"{table.caption}\n")
        output.print_table(table.rows[0], table.rows[1:], table.text_columns)
        output.say()
    for note in result.notes:
        output.say(note)


def export(
    game: arguments.Game,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Whose games to record.")],
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="Such as zenv/village-v0.")],
    games: arguments.Games = 1000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="One for all other seats, or one for each."),
    ] = None,
    seat: Annotated[str, typer.Option(help="The agent's seat.")] = "random",
    encoding: Annotated[str, typer.Option(help="features, onehot or dict.")] = "features",
    reward: Annotated[str, typer.Option(help="win or shaped.")] = "win",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The data sets' folder; by default, Minari's."),
    ] = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
) -> None:
    """Write an agent's games as a Minari data set, masks included."""
    with output.progress("recording") as show:
        result = zenv.export(
            game,
            agent,
            dataset_id,
            games,
            seed,
            out=out,
            overwrite=overwrite,
            opponents=opponent or None,
            seat=seat,
            encoding=encoding,
            reward=reward,
            progress=show,
            options=arguments.game_options(game, option),
        )
    if json:
        print(result.to_json())
    else:
        size = f"{result.episodes:,} episodes ({result.steps:,} steps, {result.win_rate:.1%} won)"
        output.say(f"Wrote {size} to {result.folder}")
        output.say("\n".join(unfinished_notes(result.truncated, result.forfeited)))


def convert(
    game: arguments.Game,
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="A run folder, a policy file or a roster name.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path(
        "policy.onnx"
    ),
    option: arguments.Options = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    json: arguments.Json = False,
) -> None:
    """Write a trained policy as ONNX, for use outside zenv."""
    result = zenv.convert(
        game, agent, out, overwrite=overwrite, options=arguments.game_options(game, option)
    )
    if json:
        print(result.to_json())
    else:
        size = f"{result.observation_size} numbers of {result.encoding}"
        output.say(f"Wrote {result.path}: from {size} and a mask, to {len(result.actions)} actions")
