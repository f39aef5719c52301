"""The commands that train agents, and compare their runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import zenv
from zenv.cli import arguments, output
from zenv.errors import ZenvError
from zenv.reports.results import Result
from zenv.support.folder_kinds import FolderKind, kind_of
from zenv.support.paths import quoted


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
    luck_adjusted: arguments.LuckAdjusted = False,
) -> None:
    """Train a PPO agent, and compare it with the bots."""
    if luck_adjusted:
        changes = [*(changes or ()), "evaluation.luck_adjusted=true"]
    if resume is None:
        chosen = arguments.training_config(config, steps, seed, changes, option, init)
        has_several_seeds = seeds not in (None, 1)
    else:
        arguments.refuse_beside_resume(config, seed, seeds, out, changes, option, init)
        has_several_seeds = kind_of(resume) is FolderKind.SEEDS
    if ray and not has_several_seeds:
        raise ZenvError("--ray spreads seeds over workers: give --seeds 2 or more")

    with _suggesting_resume("train"), output.progress("training") as show:
        result: Result
        if resume and has_several_seeds:
            result = zenv.resume_seeds(resume, steps=steps, ray=ray, progress=show)
        elif resume:
            result = zenv.resume(resume, steps=steps, progress=show)
        elif has_several_seeds:
            result = zenv.train_seeds(chosen, seeds or 0, out=out, ray=ray, progress=show)
        else:
            result = zenv.train(chosen, out=out, progress=show)
    output.print_result(result, json)


@contextmanager
def _suggesting_resume(command: str) -> Iterator[None]:
    """If a signal stops the block's training, print how to go on, and exit as that signal would."""
    try:
        yield
    except zenv.TrainingInterrupted as stop:
        hint = f"go on with: zenv {command} --resume {quoted(stop.folder)}"
        print(f"Stopped and saved at step {stop.steps:,}; {hint}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal) from None


def exploit(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="See `zenv list`.")] = None,
    agent: Annotated[str | None, typer.Argument(metavar="AGENT", help="Whom to exploit.")] = None,
    steps: Annotated[int | None, arguments.number_option("--steps", "Steps to train for.")] = None,
    games: Annotated[int | None, arguments.number_option("--games", "In the final match.")] = None,
    seed: arguments.RunSeed = None,
    out: arguments.RunOut = None,
    changes: arguments.Changes = None,
    option: arguments.Options = None,
    imitate: Annotated[
        bool, typer.Option("--imitate", help="Train against an imitation of a slow agent.")
    ] = False,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on from this run's last checkpoint.")
    ] = None,
    json: arguments.Json = False,
) -> None:
    """Train a best response to an agent, to see how exploitable it is.

    The result is a lower bound on its exploitability.
    """
    from zenv.support.assignments import parse_assignments
    from zenv.training.run_folder import RunFolder

    if resume:
        if out and Path(out).resolve() != resume.resolve():
            raise ZenvError(f"--resume goes on in {resume}, so leave out --out {quoted(out)}")
        config = RunFolder.existing(resume, FolderKind.RUN).read_config()
        game = game or config.game
        agent = agent or config.evaluation.opponent
    if game is None or agent is None:
        raise ZenvError("name a GAME and an AGENT, or give --resume the folder of an exploit")
    with _suggesting_resume("exploit"), output.progress("exploiting") as show:
        result = zenv.exploit(
            game,
            agent,
            steps=steps,
            games=games,
            seed=seed,
            out=resume or out,
            resume=bool(resume),
            imitate=imitate,
            overrides=parse_assignments(changes or [], "--set"),
            progress=show,
            options=arguments.game_options(game, option),
        )
    output.print_result(result, json)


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
    """Search for hyper-parameters, and write the winner as a preset.

    The search uses Optuna.
    """
    if resume is None:
        chosen = arguments.training_config(config, None, seed, changes, option)
    else:
        arguments.refuse_beside_resume(config, steps, seed, out, changes, option)

    with output.progress("tuning") as show:
        if resume is None:
            result = zenv.tune(chosen, trials=trials, steps=steps, out=out, ray=ray, progress=show)
        else:
            result = zenv.resume_tuning(resume, trials=trials, ray=ray, progress=show)
    output.print_result(result, json)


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
    overwrite: arguments.Overwrite = False,
    seed: arguments.Seed = 0,
    json: arguments.Json = False,
) -> None:
    """Put methods side by side, over seeds and games."""
    with output.progress("playing random and ppo") as show:
        result = zenv.compare(
            methods, seed=seed, html=html, csv=csv, plot=plot, overwrite=overwrite, progress=show
        )
    output.print_result(result, json)
