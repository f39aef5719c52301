"""`zenv deck`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
    game: arguments.Game,
    option: Annotated[
        str, typer.Argument(metavar="OPTION", help="The game's option that takes the deck.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file; by default, standard output.")
    ] = None,
) -> None:
    """Write out a house deck, to start your own from."""
    from zenv.engine.game import find_game
    from zenv.errors import ZenvError
    from zenv.support import files
    from zenv.support.checking import choice

    found = find_game(game)
    if not found.house_files:
        raise ZenvError(f"{found.name} has no option that takes a deck")
    option = choice("deck option", option, found.house_files)
    text = files.read_text(found.house_files[option])
    if out is None:
        print(text, end="")
        return
    if os.path.lexists(out):
        raise ZenvError(f"{out} already exists; give --out the name of a new file")
    files.write(out, text, overwrite=False)
    output.say(f"Wrote {out}. Edit it, then use --option {option}={files.quoted(out)}")
