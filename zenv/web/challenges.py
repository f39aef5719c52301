"""Routes for Today's Challenge. It has no route to a coach."""

import datetime
import re
import secrets

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from zenv.catalogue import find_game
from zenv.engine import Game
from zenv.errors import ZenvError, brief
from zenv.playing.challenge import ChallengeStore, rival
from zenv.playing.live import LiveGame, OutOfTurnError
from zenv.web.guard import RefusalError
from zenv.web.messages import Move, download, position, position_with_log, reply
from zenv.web.stable import Stable

COOKIE = "zenv_player"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow; every visit renews it


def known_player(request: Request) -> str | None:
    cookie = request.cookies.get(COOKIE, "")
    return cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else None


def remember_player(request: Request, response: Response) -> Response:
    player = known_player(request) or secrets.token_hex(16)
    response.set_cookie(COOKIE, player, COOKIE_SECONDS, httponly=True, samesite="lax")
    return response


def challenge_routes(store: ChallengeStore, stable: Stable) -> APIRouter:
    router = APIRouter(prefix="/api/daily/{game}")

    def resume(game: str, day: str, request: Request) -> LiveGame:
        return store.resume(_player(request), _game(game), _date(day))

    def finished(game: str, day: str, request: Request) -> LiveGame:
        if not (live := resume(game, day, request)).over:
            raise OutOfTurnError("finish your own attempt first")
        return live

    @router.get("")
    def standing(game: str, request: Request) -> Response:
        return reply(store.standing(known_player(request) or "", _game(game)))

    @router.post("")
    def begin(game: str, request: Request) -> Response:
        return reply({"day": store.begin(_player(request), _game(game))})

    @router.get("/{day}")
    def look(game: str, day: str, request: Request) -> Response:
        return reply(position_with_log(resume(game, day, request)))

    @router.post("/{day}/moves")
    async def move(game: str, day: str, request: Request) -> Response:
        wish, attempt = await Move.read(request), (_player(request), _game(game), _date(day))
        live, steps = await to_thread.run_sync(store.play, *attempt, wish.at, wish.action)
        return reply(position(live, steps))

    @router.get("/{day}/replay")
    def replay(game: str, day: str, request: Request) -> Response:
        live = finished(game, day, request)
        return download(live.replay(), f"{live.setup.game.name}-{_date(day)}")

    @router.get("/{day}/rivals/{name}")
    async def how_it_did(game: str, day: str, name: str, request: Request) -> Response:
        live = await to_thread.run_sync(finished, game, day, request)
        agent = await stable.agent(name, live.setup)
        return reply(await stable.think("challenge", agent, lambda: rival(agent, _date(day))))

    return router


def _player(request: Request) -> str:
    if (player := known_player(request)) is None:
        raise RefusalError(403, "Today's Challenge needs a cookie: allow it, and reload the page")
    return player


def _game(name: str) -> Game:
    if not (game := find_game(name)).daily:
        raise RefusalError(404, f"{game.name} has no daily challenge")
    return game


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise ZenvError(f"{brief(text)} is not a date such as 2027-01-31") from None
