"""`zenv advise`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
    game: arguments.Game,
    position: Annotated[
        Path,
        typer.Argument(metavar="POSITION", help="A YAML file with fields of the game's view."),
    ],
    agent: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Whom to ask; by default, the strongest at hand."),
    ] = None,
    option: arguments.Options = None,
    json: arguments.Json = False,
) -> None:
    """Say what an agent would play in a position typed by hand."""
    from zenv.analysis.advice import advise

    options = arguments.game_options(game, option)
    with output.progress("thinking"):
        advice = advise(game, position, agent, options=options)
    output.print_result(advice, json)
