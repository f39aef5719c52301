"""`zenv train`"""

import shlex
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zenv.cli import arguments, output
from zenv.cli.evaluate import print_evaluation
from zenv.cli.output import interval, percent
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.training.trainer import TrainingResult, Watcher


def command(
    config: Annotated[
        str | None,
        typer.Argument(metavar="PRESET_OR_FILE", help="By default, the first game's preset."),
    ] = None,
    steps: Annotated[int | None, arguments.number_option("--steps", "Steps to train for.")] = None,
    seed: Annotated[int | None, arguments.number_option("--seed", "The run's seed.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder; by default, one in runs/.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A config value, such as ppo.gamma=0.99."),
    ] = None,
    option: arguments.Options = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on from this run's last checkpoint.")
    ] = None,
    json: arguments.Json = False,
) -> None:
    """Train a PPO agent, and compare it with the bots."""
    from zenv.catalogue import game_names
    from zenv.players.names import parse_assignments
    from zenv.training.config import configure

    if resume is None:
        chosen = configure(
            config or game_names()[0],
            steps=steps,
            seed=seed,
            overrides=parse_assignments(changes or [], "--set"),
            options=parse_assignments(option or [], "--option"),
        )
    elif any(
        given is not None for given in (config, steps, seed, out, changes or None, option or None)
    ):
        raise ZenvError("--resume goes on with the run's own config, and takes no other settings")

    from zenv.training import trainer

    try:
        with output.progress("training") as show:
            if resume is None:
                result = trainer.train(chosen, out=out, watch=_watcher(show))
            else:
                result = trainer.resume(resume, watch=_watcher(show))
    except trainer.TrainingInterrupted as stop:
        hint = f"go on with: zenv train --resume {shlex.quote(str(stop.folder))}"
        print(f"Stopped and saved at step {stop.steps:,}; {hint}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal) from None
    if json:
        print(result.to_json())
    else:
        _print_result(result)


def _watcher(show: Callable[..., None]) -> "Watcher":
    recent: deque[tuple[float, float]] = deque(maxlen=10)

    def watch(row: dict[str, float], total: int) -> None:
        recent.append((row["rollout/games"], row.get("rollout/win_rate", 0)))
        games = sum(count for count, _ in recent)
        rate = sum(count * won for count, won in recent) / max(games, 1)
        note = f"winning {rate:.1%}, {row['time/steps_per_second']:,.0f} steps/s"
        show(row["steps"], total, note if row["steps"] < total else "playing the bots")

    return watch


def _print_result(result: "TrainingResult") -> None:
    output.say(f"Trained for {result.steps:,} steps in {result.seconds:.0f} s.\n")
    first = result.evaluations[0]
    if first.cooperative:
        print_evaluation(first)
    else:
        output.say(f"{output.title(first.game, first.options)}, on new games:\n", "bold")
        rows = []
        for match in result.evaluations:
            mine, bot = match.agents[:2]
            rate = percent(mine.win_rate), interval(mine.ci_low, mine.ci_high)
            rows.append([bot.name, *rate, f"{match.games:,}", f"{match.truncated:,}"])
        output.table(["against", "policy wins", "95% interval", "games", "truncated"], rows)
    output.say(f"\nSaved in {result.folder}")
