"""The commands with which people play games, and watch them again."""

import contextlib
import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError
from zenv.support.extras import missing_extra

PERSON = "human"
TERMINAL_PLAYER = "terminal"
"""The terminal's player id in the challenge store. A browser's is its cookie."""


def play(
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
    from zenv.support.checking import canonical_name
    from zenv.ui.challenge_store import ChallengeStore, data_folder
    from zenv.ui.terminal import Terminal, load_coach, new_game

    folder = record or data_folder(data) / "replays"
    if daily:
        if others or option or coach or seat is not None or seed is not None:
            raise ZenvError("--daily takes no agents, options, seat, seed or coach")
        terminal = Terminal(output.console())
        terminal.play_challenge(find_game(game), ChallengeStore(data), TERMINAL_PLAYER, folder)
        return
    agents = [None if canonical_name(name) == PERSON else name for name in others or ()]
    options = arguments.game_options(game, option)
    live = new_game(find_game(game), agents, options, seat or 0, seed)
    terminal = Terminal(output.console(), load_coach(coach, live.setup))
    terminal.play_and_save(live, folder)


def replay(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="From `zenv play`, `zenv eval` or the browser.")
    ],
    whole: Annotated[bool, typer.Option("--all", help="Print it all, without pausing.")] = False,
    seat: Annotated[
        int | None, arguments.number_option("--seat", "Whose private hand to show.")
    ] = None,
    all_hands: Annotated[bool, typer.Option("--all-hands", help="Show every hand.")] = False,
) -> None:
    """Step through a recorded game."""
    from zenv.arena.replay import Replay
    from zenv.reports.tables import title
    from zenv.ui.terminal import Terminal

    replay = Replay.read(file)
    viewer = replay.viewer(seat, all_hands)
    output.say(title(replay.setup.game.title, replay.setup.stored_options), "bold")
    about = f"{', '.join(replay.names)}; game {replay.slot} of seed {replay.seed}"
    if replay.setup.game.has_private_hands and not all_hands:
        whose = replay.names[viewer] if isinstance(viewer, int) else "everybody"
        about += f". Shown as {whose} saw it; see --seat and --all-hands"
    output.say(f"{about}\n")
    Terminal(output.console()).watch(replay, pause=not whole, viewer=viewer)


def serve(
    port: Annotated[int, arguments.number_option("--port", "0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name to answer to.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="[GAME=][NAME=]AGENT", help="Offer this besides the built-in agents."),
    ] = None,
    data: arguments.Data = None,
) -> None:
    """Play in the browser."""
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise missing_extra(purpose="zenv serve", extra="web")

    from zenv.support.checking import check_int
    from zenv.ui.challenge_store import ChallengeStore
    from zenv.ui.web import server
    from zenv.ui.web.agent_service import AgentService
    from zenv.ui.web.app import create_app

    if not host.strip():
        raise ZenvError("--host: give an address, such as 127.0.0.1")
    with server.listen(host, check_int("--port", port, 0, 65_535)) as listener:
        hosts = [host, *server.host_names(listener), *(allow_host or ())]
        app = create_app(ChallengeStore(data), AgentService(agent or ()), hosts=hosts)
        server.warm_up()
        print(f"Play at {server.address(listener)} (Ctrl-C stops the server)", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.make_server(app).run([listener])
