"""Live games: the collection that a server hosts, and the routes that play them.

Rules and compiled bots take a few milliseconds, so they run on the event loop: a thread would wait
longer than that for the GIL. Whatever may be slow goes to `AgentService`.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from fastapi import APIRouter, Request, Response

from zenv.analysis.advice import note_on_chances
from zenv.arena.replay import Replay, seat_names
from zenv.engine.narration import Step
from zenv.engine.setup import setup_without_files
from zenv.errors import ZenvError
from zenv.ui.live import LiveGame, OutOfTurnError
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.guard import RefusalError
from zenv.ui.web.messages import (
    Consultation,
    Move,
    NewGame,
    Seat,
    Turn,
    download,
    position,
    position_with_log,
    reply,
)

MAX_HOSTED = 200
IDLE_SECONDS = 2 * 3600
IDLE_SECONDS_WHEN_FULL = 600

MAX_BOT_MOVES = 30
"""The most moves that bots make in one response. The page requests any further ones."""


@dataclass
class HostedGame:
    live: LiveGame
    last_used: float
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    seats: Sequence[Seat] = ()
    """As they were requested, for the page's `Play again` button."""

    @asynccontextmanager
    async def at_move(self, at: int) -> AsyncIterator[LiveGame]:
        """Lock the game, and refuse unless exactly `at` moves have been made."""
        async with self.lock:
            self.live.require_position(at)
            yield self.live


class HostedGames:
    """Live games by secret id, limited in number and expiring when idle. Not thread-safe."""

    def __init__(
        self, limit: int = MAX_HOSTED, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._limit = limit
        self._clock = clock
        self._games: dict[str, HostedGame] = {}

    def add(self, live: LiveGame, seats: Sequence[Seat] = ()) -> str:
        """Host a game and return its id. When full, drop idle games, then a finished one."""
        if len(self._games) >= self._limit:
            self._expire(IDLE_SECONDS_WHEN_FULL)
        if len(self._games) >= self._limit:
            finished = [name for name, entry in self._games.items() if entry.live.over]
            if not finished:
                raise RefusalError(429, f"{self._limit} games are going on; try again later")
            least_recent = min(finished, key=lambda name: self._games[name].last_used)
            del self._games[least_recent]
        name = secrets.token_hex(12)
        self._games[name] = HostedGame(live, self._clock(), seats=seats)
        return name

    def find(self, name: str) -> HostedGame:
        """The game with this id, which thereby counts as used. An unknown id gets status 404."""
        self._expire(IDLE_SECONDS)
        if name not in self._games:
            raise RefusalError(404, "this game is gone: the server was restarted, or it sat idle")
        self._games[name].last_used = self._clock()
        return self._games[name]

    def unfinished(self, names: Iterable[str]) -> dict[str, LiveGame]:
        """Those of the named games that are still running. This does not count as using them."""
        self._expire(IDLE_SECONDS)
        found = {name: self._games[name].live for name in names if name in self._games}
        return {name: live for name, live in found.items() if not live.over}

    def _expire(self, idle_seconds: float) -> None:
        """Drop the games that have not been used for so long."""
        oldest = self._clock() - idle_seconds
        self._games = {
            name: entry for name, entry in self._games.items() if entry.last_used > oldest
        }


def game_routes(
    hosted: HostedGames, service: AgentService, new_seed: Callable[[], int]
) -> APIRouter:
    """Routes to create a game, read it, move in it, get advice, and download its replay."""
    router = APIRouter(prefix="/api/games")

    @router.post("")
    async def create(request: Request) -> Response:
        """Deal a game with the requested seats, and reply with its id."""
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
        return reply({"id": hosted.add(LiveGame(start, agents), body.seats)}, 201)

    @router.get("")
    async def unfinished(ids: str = "") -> Response:
        """List the running games among `ids`. An id lets anybody play, so others stay secret."""
        games = [
            {
                "id": name,
                "game": live.setup.game.name,
                "names": live.names,
                "at": len(live.actions),
                "latest": live.log[-1].text if live.log else "",
            }
            for name, live in hosted.unfinished(ids.split(",")).items()
        ]
        return reply({"games": games})

    @router.get("/{name}")
    async def get_game(name: str) -> Response:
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
            return _reply_after_bots(live, live.play(body.action))

    @router.post("/{name}/advance")
    async def advance(name: str, request: Request) -> Response:
        """The move of the agent whose turn it is."""
        body = await Turn.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            agent = live.next_agent
            if agent is None:
                raise OutOfTurnError(f"it is the turn of {live.names[live.actor]}")
            return await service.think(
                "move", agent, lambda: _reply_after_bots(live, live.let_agent_play())
            )

    @router.post("/{name}/give-up")
    async def give_up(name: str, request: Request) -> Response:
        """End a game that can no longer be won."""
        body = await Turn.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            live.give_up()
            return reply(position(live))

    @router.post("/{name}/advice")
    async def advise(name: str, request: Request) -> Response:
        body = await Consultation.read(request)
        async with hosted.find(name).at_move(body.at) as live:
            if live.setup.game.has_private_hands and live.viewer != live.actor:
                raise OutOfTurnError(f"advice would give away the hand of {live.names[live.actor]}")
            snapshot = live.batch.take(live.batch.rows)
        advice = await service.advice(body.agent, snapshot, body.wait)
        return reply(
            {
                "coach": advice.agent,
                "moves": advice.moves,
                "value": advice.value,
                "measure": advice.measure,
                "note": note_on_chances(advice, snapshot),
            }
        )

    @router.get("/{name}/replay")
    async def replay(name: str) -> Response:
        entry = hosted.find(name)
        async with entry.lock:
            if not entry.live.over:
                raise OutOfTurnError("a replay holds the seed, so it waits until the game is over")
            return download(entry.live.replay(), f"{entry.live.setup.game.name}-{name[:6]}")

    return router


def _reply_after_bots(live: LiveGame, steps: list[Step]) -> Response:
    """Let compiled bots move, and reply with the position and the steps that led to it.

    If no person is playing, bots do not move here, so that the page can show one move at a time.
    """
    has_person = None in live.agents
    if has_person:
        for _ in range(MAX_BOT_MOVES):
            if live.next_agent is None or live.next_agent.compiled is None:
                break
            steps = steps + live.let_agent_play()
    return reply(position(live, steps))
