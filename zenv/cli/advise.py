"""`zenv advise`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import printable

if TYPE_CHECKING:
    from zenv.analysis.advice import Advice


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
    if json:
        print(advice.to_json())
    else:
        print_advice(advice)


def print_advice(advice: "Advice") -> None:
    from zenv.engine.game import find_game
    from zenv.playing.terminal import coloured

    output.say(f"{output.title(advice.game, advice.options)}\n", "bold")
    drawing = coloured(find_game(advice.game), printable(f"{advice.drawing}\n"))
    output.console().print(drawing, soft_wrap=True)

    headings = ["move", "probability"]
    rows = [[rating.move, f"{rating.probability:.1%}"] for rating in advice.moves]
    if advice.moves[0].win_chance is not None:
        headings.append("wins with best play")
        for row, rating in zip(rows, advice.moves, strict=True):
            row.append(f"{rating.win_chance:.2%}")
    output.print_table(headings, rows)
    output.say(f"\n{advice.agent} would play {advice.move}.", "bold")
    if advice.value is not None:
        output.say(f"It values the position at {advice.value:+.2f}.")
