"""`zenv bench`"""

from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError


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
    output.print_result(result, json)
