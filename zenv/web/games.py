"""Routes for live games.

Rules and compiled bots take a few milliseconds, and run on the event loop: on threads they would
wait longer than that for the interpreter's lock. Whatever may be slow goes to `AgentService`.
"""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from zenv.arena.replay import Replay, seat_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.playing.live import LiveGame, OutOfTurnError, Step
from zenv.web.agent_service import AgentService
from zenv.web.hosted import HostedGames
from zenv.web.messages import (
    Consultation,
    Move,
    NewGame,
    Turn,
    download,
    position,
    position_with_log,
    reply,
)

MAX_BOT_MOVES = 30
"""In one answer. The page asks for the rest."""


def game_routes(
    hosted: HostedGames, service: AgentService, new_seed: Callable[[], int]
) -> APIRouter:
    router = APIRouter(prefix="/api/games")

    @router.post("")
    async def create(request: Request) -> Response:
        body = await NewGame.read(request)
        options = {"players": len(body.seats), **body.options}
        setup = setup_without_files(body.game, options)
        if len(body.seats) != setup.players:
            raise ZenvError(f"seats: expected {setup.players}, not {len(body.seats)}")
        agents = [
            None if seat.agent is None else await service.agent(seat.agent, setup, body.wait)
            for seat in body.seats
        ]
        names = [(agent or seat).name for agent, seat in zip(agents, body.seats, strict=True)]
        start = Replay(setup, new_seed(), 0, seat_names(names))
        seats = [seat.model_dump() for seat in body.seats]
        return reply({"id": hosted.add(LiveGame(start, agents), seats)}, 201)

    @router.get("")
    async def unfinished(ids: str = "") -> Response:
        """Whoever has an id can play its game, so list only those that the page sent."""
        games = [
            {"id": name, "game": live.setup.game.name, "names": live.names, "at": len(live.actions)}
            for name, live in hosted.unfinished(ids.split(",")).items()
        ]
        return reply({"games": games})

    @router.get("/{name}")
    async def look(name: str) -> Response:
        entry = hosted.find(name)
        async with entry.lock:
            settings = {"options": entry.live.setup.stored_options, "seats": entry.seats}
            return reply({**position_with_log(entry.live), **settings})

    @router.post("/{name}/moves")
    async def move(name: str, request: Request) -> Response:
        """A person's move, and the built-in bots' answers to it."""
        body = await Move.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            if live.next_agent:
                raise OutOfTurnError(f"it is the turn of {live.names[live.actor]}")
            return _answer(live, live.play(body.action))

    @router.post("/{name}/advance")
    async def advance(name: str, request: Request) -> Response:
        """The move of the agent whose turn it is."""
        body = await Turn.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            if (agent := live.next_agent) is None:
                raise OutOfTurnError(f"it is the turn of {live.names[live.actor]}")
            return await service.think("move", agent, lambda: _answer(live, live.let_agent_play()))

    @router.post("/{name}/advice")
    async def advice(name: str, request: Request) -> Response:
        body = await Consultation.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            snapshot = live.batch.take(live.batch.rows)
        return reply(await service.advice(body.agent, snapshot, body.wait))

    @router.get("/{name}/replay")
    async def replay(name: str) -> Response:
        entry = hosted.find(name)
        async with entry.lock:
            if not entry.live.over:
                raise OutOfTurnError("a replay holds the seed, so it waits until the game is over")
            return download(entry.live.replay(), f"{entry.live.setup.game.name}-{name[:6]}")

    return router


def _answer(live: LiveGame, steps: list[Step]) -> Response:
    """Compiled bots move on until it is a person's turn. With no person, the page asks for each."""
    for _ in range(MAX_BOT_MOVES if None in live.agents else 0):
        if live.next_agent is None or live.next_agent.compiled is None:
            break
        steps = steps + live.let_agent_play()
    return reply(position(live, steps))
