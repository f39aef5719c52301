"""`zenv solve`"""

from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
    game: arguments.Game,
    agent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="An agent to judge exactly.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="AGENT", help="By default, the game's default opponent.")
    ] = None,
    rarest: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Skip positions that arise less often than this in a game. "
            "By default 1e-10, or 1e-8 for a bot in plain Python.",
        ),
    ] = None,
    option: arguments.Options = None,
    json: arguments.Json = False,
) -> None:
    """Give exact values for a two-player game, and for an agent in it."""
    from zenv.analysis.exact_values import solve

    options = arguments.game_options(game, option)
    with output.progress("solving") as show:
        result = solve(game, agent, against, rarest=rarest, progress=show, options=options)
    output.print_result(result, json)
