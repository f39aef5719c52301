"""Routes for Today's Challenge. None of them reaches a coach, since hints are not allowed."""

import datetime
import re
import secrets
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from zenv.engine import Game
from zenv.engine.game import find_game
from zenv.errors import ZenvError
from zenv.support.wording import brief
from zenv.ui.challenge import Attempt, Rival, has_closed, rival, summary
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.live import LiveGame, OutOfTurnError
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.guard import RefusalError
from zenv.ui.web.messages import Move, Turn, download, position, position_with_log, reply

COOKIE = "zenv_player"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow; every visit renews it


def known_player(request: Request) -> str | None:
    """The player's id from the cookie, or None if it is missing or malformed."""
    cookie = request.cookies.get(COOKIE, "")
    return cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else None


def remember_player(request: Request, response: Response) -> Response:
    """Set or renew the cookie that identifies the player."""
    player = known_player(request) or secrets.token_hex(16)
    response.set_cookie(COOKIE, player, COOKIE_SECONDS, httponly=True, samesite="lax")
    return response


def challenge_routes(store: ChallengeStore, service: AgentService) -> APIRouter:
    """Routes for a player's standing, their attempt of a day, and how agents do on that deal."""
    router = APIRouter(prefix="/api/daily/{game}")

    def resume(game: str, day: str, request: Request) -> LiveGame:
        return store.resume(_player(request), _game(game), _date(day))

    def finished_attempt(game: str, day: str, request: Request) -> LiveGame:
        """The player's attempt, provided that it is over or can no longer be finished."""
        live = resume(game, day, request)
        if not (live.over or has_closed(_date(day), store.today())):
            raise OutOfTurnError("finish your own attempt first")
        return live

    def with_summary(game: str, result: Attempt | Rival) -> dict[str, Any]:
        return {**vars(result), "text": summary(_game(game), result, store.today())}

    @router.get("")
    def standing(game: str, request: Request) -> Response:
        found = store.standing(known_player(request) or "", _game(game))
        history = [
            {**with_summary(game, attempt), "closed": has_closed(attempt.day, found.today)}
            for attempt in found.history
        ]
        return reply({**vars(found), "history": history})

    @router.post("")
    def begin(game: str, request: Request) -> Response:
        return reply({"day": store.begin(_player(request), _game(game))})

    @router.get("/{day}")
    def get_attempt(game: str, day: str, request: Request) -> Response:
        """The attempt's position. If its time has run out, it offers no moves."""
        live = resume(game, day, request)
        message = position_with_log(live)
        if not live.over and has_closed(_date(day), store.today()):
            message |= {"moves": [], "final_moves": {}, "closed": True}
        return reply(message)

    @router.post("/{day}/moves")
    async def move(game: str, day: str, request: Request) -> Response:
        body = await Move.read(request)
        live, steps = await to_thread.run_sync(
            store.play, _player(request), _game(game), _date(day), body.at, body.action
        )
        return reply(position(live, steps))

    @router.post("/{day}/give-up")
    async def give_up(game: str, day: str, request: Request) -> Response:
        body = await Turn.read(request)
        live = await to_thread.run_sync(
            store.give_up, _player(request), _game(game), _date(day), body.at
        )
        return reply(position(live))

    @router.get("/{day}/replay")
    def replay(game: str, day: str, request: Request) -> Response:
        live = finished_attempt(game, day, request)
        return download(live.replay(), f"{live.setup.game.name}-{_date(day)}")

    @router.get("/{day}/rivals/{name}")
    async def rival_result(game: str, day: str, name: str, request: Request) -> Response:
        live = await to_thread.run_sync(finished_attempt, game, day, request)
        agent = await service.agent(name, live.setup)
        result = await service.think("challenge", agent, lambda: rival(agent, _date(day)))
        return reply(with_summary(game, result))

    return router


def _player(request: Request) -> str:
    """The player's id. A request without the cookie is refused."""
    player = known_player(request)
    if player is None:
        raise RefusalError(403, "Today's Challenge needs a cookie: allow it, and reload the page")
    return player


def _game(name: str) -> Game:
    """The game of this name. One that has no daily challenge is refused."""
    game = find_game(name)
    if not game.daily:
        raise RefusalError(404, f"{game.name} has no daily challenge")
    return game


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise ZenvError(f"{brief(text)} is not a date such as 2027-01-31") from None
