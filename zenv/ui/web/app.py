"""The application: the routes, the static pages and the statuses of errors."""

import mimetypes
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import setup_without_files
from zenv.errors import AgentError, IllegalActionError, ZenvError
from zenv.ui.challenge_store import ChallengeStore, ClosedError, NoAttemptError, StoreError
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
    app = FastAPI(
        openapi_url=None,  # its documentation pages load scripts from the internet
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.solver = service.solver
    app.add_middleware(Guard, hosts=hosts)
    app.include_router(game_routes(hosted or HostedGames(), service, new_seed))
    app.include_router(challenge_routes(store, service))
    app.include_router(replay_routes(store, service))
    app.include_router(_lobby_routes(service))
    app.include_router(_tabletop_routes(service.games))  # before /static, which would hide it
    app.mount("/static", StaticFiles(directory=STATIC))
    app.exception_handler(404)(_redirect_unknown_page)
    app.exception_handler(ZenvError)(_reply_with_error)
    return app


def _lobby_routes(service: AgentService) -> APIRouter:
    """Routes for the page itself, and for what it offers before a game has begun."""
    router = APIRouter()
    games = [describe(game, service.offers(game)) for game in service.games]

    @router.get("/")
    async def page(request: Request) -> Response:
        return remember_player(request, FileResponse(STATIC / "index.html"))

    @router.get("/api/lobby")
    async def lobby() -> Response:
        return reply({"games": games})

    @router.post("/api/rules")
    async def rules(request: Request) -> Response:
        body = await GameOptions.read(request)
        setup = setup_without_files(body.game, body.options)
        return reply({"rules": setup.game.rules_text(setup.options)})

    @router.post("/api/agents")
    async def unavailable_agents(request: Request) -> Response:
        body = await GameOptions.read(request)
        setup = setup_without_files(body.game, body.options)
        return reply({"unavailable": await service.unavailable(setup)})

    return router


def _tabletop_routes(games: Sequence[Game]) -> APIRouter:
    """A route for the script and the style sheet with which each game draws its tabletop."""
    router = APIRouter()
    files = {}
    for game in games:
        script = game.browser_table
        if script:
            files[game.name + script.suffix] = script
            files[game.name + ".css"] = script.with_suffix(".css")

    # From this path, a script's `../js/` leads to the shared modules.
    @router.api_route("/static/tables/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    async def tabletop_file(name: str) -> Response:
        if name not in files or not files[name].is_file():
            raise HTTPException(404)
        return FileResponse(files[name])

    return router


async def _redirect_unknown_page(request: Request, error: HTTPException) -> Response:
    """Send a visitor at an unknown address to the home page. The API and files keep their 404."""
    if request.method == "GET" and not request.url.path.startswith(("/api/", "/static/")):
        return RedirectResponse("/")
    return await http_exception_handler(request, error)


async def _reply_with_error(request: Request, error: ZenvError) -> Response:
    """An error as JSON with its status, and without any position or folder that it mentions."""
    status = getattr(error, "status", _STATUSES.get(type(error), 400))
    cause = str(error).partition(", in this position:")[0]
    if isinstance(error, AgentError | StoreError):
        cause = without_folders(cause)
    valid_unicode = cause.encode(errors="replace").decode()
    return reply({"error": valid_unicode}, status)
