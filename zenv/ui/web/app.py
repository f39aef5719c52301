"""The application: the routes, the static pages and the statuses of errors."""

import mimetypes
from collections.abc import Callable, Collection
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from zenv.engine.chance import check_seed
from zenv.engine.setup import setup_without_files
from zenv.errors import AgentError, IllegalActionError, ZenvError
from zenv.ui.challenge import ChallengeStore, ClosedError, NoAttemptError, StoreError
from zenv.ui.live import OutOfTurnError
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.background_solver import StillSolvingError
from zenv.ui.web.challenges import challenge_routes, remember_player
from zenv.ui.web.games import HostedGames, game_routes
from zenv.ui.web.guard import Guard, without_folders
from zenv.ui.web.lobby import describe
from zenv.ui.web.messages import GameOptions, reply
from zenv.ui.web.replays import replay_routes

STATIC = Path(__file__).parent / "static"

_STATUSES: dict[type, int] = {
    StillSolvingError: 202,
    NoAttemptError: 404,
    OutOfTurnError: 409,
    ClosedError: 410,
    IllegalActionError: 422,
    AgentError: 502,
    StoreError: 503,
}

# Some Windows machines map .js to text/plain, which a browser will not run as a module.
mimetypes.add_type("text/javascript", ".js")


def create_app(
    store: ChallengeStore,
    service: AgentService | None = None,
    hosted: HostedGames | None = None,
    hosts: Collection[str] = (),
    new_seed: Callable[[], int] = lambda: check_seed(None),
) -> FastAPI:
    """Build the application. `hosts` are the host names that it accepts besides localhost."""
    service = service or AgentService()
    games = [describe(game, service.offers(game)) for game in service.games]
    app = FastAPI(
        openapi_url=None,  # its documentation pages load scripts from the internet
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.solver = service.solver
    app.add_middleware(Guard, hosts=hosts)
    app.include_router(game_routes(hosted or HostedGames(), service, new_seed))
    app.include_router(challenge_routes(store, service))
    app.include_router(replay_routes(store, service))
    table_files = {
        game.name + file.suffix: file
        for game in service.games
        if (script := game.browser_table)
        for file in (script, script.with_suffix(".css"))
    }

    @app.api_route("/static/tables/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    async def table_file(name: str) -> Response:
        """Serve a game's own script or style sheet, at a path from which `../js/` resolves."""
        if name not in table_files or not table_files[name].is_file():
            raise HTTPException(404)
        return FileResponse(table_files[name])

    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page(request: Request) -> Response:
        return remember_player(request, FileResponse(STATIC / "index.html"))

    @app.get("/api/lobby")
    async def lobby() -> Response:
        return reply({"games": games})

    @app.post("/api/agents")
    async def agents(request: Request) -> Response:
        body = await GameOptions.read(request)
        setup = setup_without_files(body.game, body.options)
        return reply({"unavailable": await service.unavailable(setup)})

    @app.exception_handler(404)
    async def go_home(request: Request, error: HTTPException) -> Response:
        if request.method == "GET" and not request.url.path.startswith(("/api/", "/static/")):
            return RedirectResponse("/")
        return await http_exception_handler(request, error)

    @app.exception_handler(ZenvError)
    async def refuse(request: Request, error: ZenvError) -> Response:
        status = getattr(error, "status", _STATUSES.get(type(error), 400))
        cause = str(error).partition(", in this position:")[0]
        if isinstance(error, AgentError | StoreError):
            cause = without_folders(cause)
        return reply({"error": cause.encode(errors="replace").decode()}, status)

    return app
