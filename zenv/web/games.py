"""Routes for live games.

Rules and compiled bots take a few milliseconds, and run on the event loop: on threads they would
wait longer than that for the interpreter's lock. Whatever may be slow goes to the stable.
"""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from zenv.arena.replay import Replay, seat_names
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.playing.live import LiveGame, OutOfTurnError, Step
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
from zenv.web.rooms import Rooms
from zenv.web.stable import Stable

MAX_BOT_MOVES = 30
"""In one answer. The page asks for the rest."""


def game_routes(rooms: Rooms, stable: Stable, new_seed: Callable[[], int]) -> APIRouter:
    router = APIRouter(prefix="/api/games")

    @router.post("")
    async def create(request: Request) -> Response:
        wish = await NewGame.read(request)
        options = {"players": len(wish.seats), **wish.options}
        setup = setup_without_files(wish.game, options)
        if len(wish.seats) != setup.players:
            raise ZenvError(f"seats: expected {setup.players}, not {len(wish.seats)}")
        agents = [
            None if seat.agent is None else await stable.agent(seat.agent, setup, wish.wait)
            for seat in wish.seats
        ]
        names = [(agent or seat).name for agent, seat in zip(agents, wish.seats, strict=True)]
        start = Replay(setup, new_seed(), 0, seat_names(names))
        seats = [seat.model_dump() for seat in wish.seats]
        return reply({"id": rooms.add(LiveGame(start, agents), seats)}, 201)

    @router.get("")
    async def unfinished(ids: str = "") -> Response:
        """An id admits to its game, so only those that the page knows already are listed."""
        games = [
            {"id": name, "game": live.setup.game.name, "names": live.names, "at": len(live.actions)}
            for name, live in rooms.unfinished(ids.split(",")).items()
        ]
        return reply({"games": games})

    @router.get("/{name}")
    async def look(name: str) -> Response:
        room = rooms.find(name)
        async with room.lock:
            settings = {"options": room.live.setup.stored_options, "seats": room.seats}
            return reply({**position_with_log(room.live), **settings})

    @router.post("/{name}/moves")
    async def move(name: str, request: Request) -> Response:
        """A person's move, and the built-in bots' answers to it."""
        wish = await Move.read(request)
        async with rooms.find(name).at_move(wish.at) as live:
            if live.next_agent:
                raise OutOfTurnError(f"it is the turn of {live.names[live.actor]}")
            return _answer(live, live.play(wish.action))

    @router.post("/{name}/advance")
    async def advance(name: str, request: Request) -> Response:
        """The move of the agent whose turn it is."""
        wish = await Turn.read(request)
        async with rooms.find(name).at_move(wish.at) as live:
            if (agent := live.next_agent) is None:
                raise OutOfTurnError(f"it is the turn of {live.names[live.actor]}")
            return await stable.think("move", agent, lambda: _answer(live, live.let_agent_play()))

    @router.post("/{name}/advice")
    async def advice(name: str, request: Request) -> Response:
        wish = await Consultation.read(request)
        async with rooms.find(name).at_move(wish.at) as live:
            snapshot = live.batch.take(live.batch.rows)
        return reply(await stable.advice(wish.agent, snapshot, wish.wait))

    @router.get("/{name}/replay")
    async def replay(name: str) -> Response:
        room = rooms.find(name)
        async with room.lock:
            if not room.live.over:
                raise OutOfTurnError("a replay holds the seed, so it waits until the game is over")
            return download(room.live.replay(), f"{room.live.setup.game.name}-{name[:6]}")

    return router


def _answer(live: LiveGame, steps: list[Step]) -> Response:
    """Compiled bots take no time, so they move on until a person is due. Watchers set the pace."""
    for _ in range(MAX_BOT_MOVES if None in live.agents else 0):
        if live.next_agent is None or live.next_agent.compiled is None:
            break
        steps = steps + live.let_agent_play()
    return reply(position(live, steps))
