"""The application: the routes, the static pages and the statuses of errors."""

import mimetypes
from collections.abc import Callable, Collection

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from zenv.engine.chance import check_seed
from zenv.errors import AgentError, IllegalActionError, ZenvError
from zenv.playing.challenge import ChallengeStore, NoAttemptError, StoreError
from zenv.playing.live import OutOfTurnError
from zenv.web.challenges import challenge_routes, remember_player
from zenv.web.games import game_routes
from zenv.web.guard import Guard
from zenv.web.lobby import STATIC, describe
from zenv.web.messages import reply
from zenv.web.replays import replay_routes
from zenv.web.rooms import Rooms
from zenv.web.stable import Stable

_STATUSES: dict[type, int] = {
    NoAttemptError: 404,
    OutOfTurnError: 409,
    IllegalActionError: 422,
    AgentError: 502,
    StoreError: 503,
}

# Some Windows machines call it text/plain, which a browser will not run as a module.
mimetypes.add_type("text/javascript", ".js")


def create_app(
    store: ChallengeStore,
    stable: Stable | None = None,
    rooms: Rooms | None = None,
    hosts: Collection[str] = (),
    new_seed: Callable[[], int] = lambda: check_seed(None),
) -> FastAPI:
    """`hosts` are the names that it answers to besides localhost."""
    stable = stable or Stable()
    games = [describe(game, stable.names(game)) for game in stable.games]
    app = FastAPI(
        openapi_url=None,  # its documentation pages load scripts from the internet
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, hosts=hosts)
    app.include_router(game_routes(rooms or Rooms(), stable, new_seed))
    app.include_router(challenge_routes(store, stable))
    app.include_router(replay_routes(store))
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page(request: Request) -> Response:
        return remember_player(request, FileResponse(STATIC / "index.html"))

    @app.get("/api/lobby")
    async def lobby() -> Response:
        return reply({"games": games})

    @app.exception_handler(ZenvError)
    async def refuse(request: Request, error: ZenvError) -> Response:
        status = getattr(error, "status", _STATUSES.get(type(error), 400))
        cause = str(error).partition(", in this position:")[0]
        return reply({"error": cause.encode(errors="replace").decode()}, status)

    return app
