"""`zenv serve`"""

import contextlib
import importlib.util
from typing import Annotated

import typer

from zenv.cli import arguments
from zenv.errors import ZenvError, missing_extra


def command(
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

    from zenv.playing.challenge import ChallengeStore
    from zenv.support.checking import check_int
    from zenv.web import server
    from zenv.web.agent_service import AgentService
    from zenv.web.app import create_app

    if not host.strip():
        raise ZenvError("--host: give an address, such as 127.0.0.1")
    with server.listen(host, check_int("--port", port, 0, 65_535)) as listener:
        hosts = [host, *server.host_names(listener), *(allow_host or ())]
        app = create_app(ChallengeStore(data), AgentService(agent or ()), hosts=hosts)
        server.warm_up()
        print(f"Play at {server.address(listener)} (Ctrl-C stops the server)", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.make_server(app).run([listener])
