"""`zenv sweep`"""

from typing import Annotated, Any

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError


def command(
    game: arguments.Game,
    agents: arguments.Agents,
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,...", help="An option and its values; repeat for a grid."),
    ],
    games: Annotated[int, arguments.number_option("--games", "Games at each point.")] = 10_000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    plot: arguments.Plot = None,
    threads: arguments.Threads = None,
    json: arguments.Json = False,
) -> None:
    """Show how an option, or a deck, changes the game."""
    from zenv.arena.sweeps import sweep
    from zenv.support import plots

    options = arguments.game_options(game, option)
    if plot:
        plots.check_path(plot)
    with output.progress("playing") as show:
        result = sweep(
            game,
            agents,
            _values(vary),
            games,
            seed,
            threads=threads,
            progress=show,
            options=options,
        )
    if plot:
        result.plot(plot)
    output.print_result(result, json)


def _values(assignments: list[str]) -> dict[str, list[Any]]:
    from zenv.players.spec import parse_value

    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, values = assignment.partition("=")
        if not equals or key in varied:
            raise ZenvError(f"--vary: expected each option once, as key=a,b,c, not {assignment!r}")
        varied[key] = [parse_value(value, f"--vary {key}") for value in values.split(",")]
    return varied
