"""`zenv bench`"""

from typing import TYPE_CHECKING, Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.bench.report import Subject


def command(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="By default, all.")] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Any Gymnasium id; may be repeated.")
    ] = None,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="PART,...",
            help="Of single, vector, self-play, pettingzoo, bots, ppo, ppo-sb3, start-up.",
        ),
    ] = None,
    batch_sizes: Annotated[
        str | None, typer.Option(metavar="N,...", help="Sizes of the vector environment.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The length of each repeat.")] = 0.3,
    repeats: Annotated[int, arguments.number_option("--repeats", "Repeats of each figure.")] = 5,
    option: arguments.Options = None,
    plot: arguments.Plot = None,
    json: arguments.Json = False,
) -> None:
    """Measure steps and games a second."""
    from zenv.bench.suite import PARTS, benchmark
    from zenv.support import plots

    if option and not game:
        raise ZenvError("--option needs a GAME")
    if plot:
        plots.check_path(plot)
    with output.progress("measuring") as show:
        result = benchmark(
            game,
            envs=env or (),
            parts=only.split(",") if only else PARTS,
            batch_sizes=list(map(arguments.count, batch_sizes.split(","))) if batch_sizes else None,
            seconds=seconds,
            repeats=repeats,
            progress=show,
            options=arguments.game_options(game, option) if game else None,
        )
    if plot:
        result.plot(plot)
    if json:
        print(result.to_json())
    else:
        output.say(f"{result.machine}; the median of {result.repeats} × {result.seconds:g} s")
        for subject in result.subjects:
            _print(subject)


def _print(subject: "Subject") -> None:
    output.say(f"\n{subject.name}\n", "bold")
    rows = [
        [
            f"{each.part} {each.unit}",
            f"{each.num_envs:,}" if each.num_envs else "",
            str(each.threads or ""),
            f"{each.rate.median:,.0f}",
            f"{each.rate.low:,.0f} to {each.rate.high:,.0f}",
            f"{each.rate.warm_up_seconds:.1f} s",
        ]
        for each in subject.measurements
    ]
    if rows:
        output.print_table(
            ["", "at once", "threads", "a second", "slowest to fastest", "warm-up"], rows
        )
    facts = {
        "{} bytes a game": subject.bytes_a_game,
        "first step after {:.1f} s with a warm cache": subject.warm_start_seconds,
        "{:.1f} s with a cold one": subject.cold_start_seconds,
    }
    output.say("\n" + "; ".join(text.format(value) for text, value in facts.items() if value))
