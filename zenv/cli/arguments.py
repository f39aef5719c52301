"""Arguments that several commands share."""

from typing import Annotated, Any

import typer


def count(text: Any) -> int:
    """A whole number, also written as `1e6` or `1_000_000`. The library checks its range."""
    from zenv.checking import Between

    try:
        return int(Between(0, 2**128).check(text, int))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a whole number of 0 or more") from None


def number_option(flag: str, meaning: str) -> Any:
    return typer.Option(flag, parser=count, metavar="N", help=meaning)


Game = Annotated[str, typer.Argument(metavar="GAME", help="A game's name: see `zenv list`.")]
Agents = Annotated[
    list[str],
    typer.Argument(
        metavar="AGENT...",
        help="A bot's name, a run folder, file.py:name, py:module:name or sb3:model.zip.",
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="KEY=VALUE", help="A game option; may be repeated."),
]
Games = Annotated[int, number_option("--games", "How many games to play.")]
Seed = Annotated[int, number_option("--seed", "The same seed gives the same result.")]
Threads = Annotated[
    int | None, number_option("--threads", "Threads to use; by default, all cores.")
]
Data = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help="Where Today's Challenge is kept; by default, your data folder."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]


def game_options(game: str, assignments: list[str] | None) -> dict[str, Any]:
    """`--option` values by their proper names, safe to pass on as keywords."""
    from zenv.catalogue import find_game
    from zenv.checking import choice
    from zenv.errors import ZenvError
    from zenv.players.names import parse_assignments

    known = find_game(game).options.model_fields
    given = parse_assignments(assignments or [], "--option")
    options = {choice("option", key, known): value for key, value in given.items()}
    if len(options) < len(given):
        raise ZenvError("--option: the same option is given twice")
    return options
