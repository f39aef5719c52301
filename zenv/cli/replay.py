"""`zenv replay`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import output


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="From `zenv play`, `zenv eval` or the browser.")
    ],
    whole: Annotated[bool, typer.Option("--all", help="Print it all, without pausing.")] = False,
) -> None:
    """Step through a recorded game."""
    from zenv.arena.replay import Replay
    from zenv.playing.terminal import Terminal
    from zenv.support.tables import title

    replay = Replay.read(file)
    output.say(title(replay.setup.game.title, replay.setup.stored_options), "bold")
    output.say(f"{', '.join(replay.names)}; game {replay.slot} of seed {replay.seed}\n")
    Terminal(output.console()).watch(replay, pause=not whole)
