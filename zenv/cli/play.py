"""`zenv play`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError

PERSON = "human"
TERMINAL_PLAYER = "terminal"
"""The terminal's player id in the challenge store. A browser's is its cookie."""


def command(
    game: arguments.Game,
    others: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help=f"One for all other seats, or one for each; `{PERSON}` is another person.",
        ),
    ] = None,
    option: arguments.Options = None,
    seat: Annotated[int | None, arguments.number_option("--seat", "Yours; 0 plays first.")] = None,
    seed: Annotated[int | None, arguments.number_option("--seed", "Repeat a deal.")] = None,
    coach: Annotated[str | None, typer.Option(metavar="AGENT", help="Who gives hints.")] = None,
    daily: Annotated[bool, typer.Option("--daily", help="Play Today's Challenge.")] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the replay; by default, DATA/replays.")
    ] = None,
    data: arguments.Data = None,
) -> None:
    """Play a game in the terminal, against agents or other people."""
    from zenv.engine.game import find_game
    from zenv.playing.challenge import ChallengeStore, data_folder
    from zenv.playing.terminal import Terminal, load_coach, new_game
    from zenv.support.checking import canonical_name

    folder = record or data_folder(data) / "replays"
    if daily:
        if others or option or coach or seat is not None or seed is not None:
            raise ZenvError("--daily takes no agents, options, seat, seed or coach")
        terminal = Terminal(output.console())
        terminal.play_challenge(find_game(game), ChallengeStore(data), TERMINAL_PLAYER, folder)
        return
    agents = [None if canonical_name(name) == PERSON else name for name in others or ()]
    live = new_game(find_game(game), agents, arguments.game_options(game, option), seat or 0, seed)
    Terminal(output.console(), load_coach(coach, live.setup)).play_and_save(live, folder)
