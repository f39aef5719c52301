"""Opening the socket, preparing the games before the first visitor, and running uvicorn."""

import gc
import ipaddress
import socket
from typing import cast

import uvicorn
from fastapi import FastAPI

from zenv.arena.replay import Replay
from zenv.catalogue import game_names
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.loading import resolve
from zenv.ui.final_moves import final_moves
from zenv.ui.live import LiveGame
from zenv.ui.web.guard import ANY_ADDRESS


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket. Port 0 takes any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise ZenvError(f"cannot listen on {host}:{port}: {cause}; see --host, --port") from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listens_on_all_addresses(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_unspecified


def host_names(listener: socket.socket) -> list[str]:
    """The hosts by which a browser may reach this socket, for `Guard`."""
    if _listens_on_all_addresses(listener):
        return [ANY_ADDRESS, socket.gethostname()]
    return [listener.getsockname()[0]]


def address(listener: socket.socket) -> str:
    """The URL at which a browser on this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    if _listens_on_all_addresses(listener):
        host = "localhost"
    is_ipv6 = ":" in host
    return f"http://[{host}]:{port}" if is_ipv6 else f"http://{host}:{port}"


def warm_up() -> None:
    """Compile each game, or load it from the cache, so that no request has to wait for that."""
    for game in game_names():
        setup = Setup(game)
        start = Replay(setup, 0, 0, ["Player"] * setup.players)
        live = LiveGame(start, [resolve("random", setup)] * setup.players)
        final_moves(live.batch)
        live.let_agent_play()
        live.replay().position()
    gc.freeze()  # the compiler leaves so many objects that each full collection would pause play


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Solves stop first, since uvicorn waits for the requests that wait for them."""
        await cast(FastAPI, self.config.app).state.solver.stop()
        await super().shutdown(sockets)


def make_server(app: FastAPI) -> uvicorn.Server:
    """A server for the application, to be started with `run([listener])`."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=2048,
        timeout_graceful_shutdown=3,
    )
    return _Server(config)
