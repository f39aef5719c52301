"""`zenv tune`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.support.files import quoted
from zenv.support.tables import percent


def command(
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

    from zenv.training.tuning import resume_tuning, tune

    with output.progress("tuning") as show:
        if resume is None:
            result = tune(chosen, trials=trials, steps=steps, out=out, ray=ray, progress=show)
        else:
            result = resume_tuning(resume, trials=trials, ray=ray, progress=show)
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
