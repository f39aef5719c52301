"""The live games of a server, which are limited in number and expire when idle."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from zenv.playing.live import LiveGame
from zenv.web.guard import RefusalError

MAX_HOSTED = 200
IDLE_SECONDS = 2 * 3600
IDLE_SECONDS_WHEN_FULL = 600


@dataclass
class HostedGame:
    live: LiveGame
    seats: list[dict[str, Any]]
    """As they were asked for, so that the page can ask for the same again."""
    last_used: float
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def at_move(self, at: int) -> AsyncIterator[LiveGame]:
        """Lock the game, and refuse unless exactly `at` moves have been made."""
        async with self.lock:
            self.live.require_position(at)
            yield self.live


class HostedGames:
    """Used from the event loop only. Whoever knows a game's id may play in it."""

    def __init__(
        self, limit: int = MAX_HOSTED, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._limit, self._clock = limit, clock
        self._games: dict[str, HostedGame] = {}

    def add(self, live: LiveGame, seats: list[dict[str, Any]]) -> str:
        if len(self._games) >= self._limit:
            self._expire(IDLE_SECONDS_WHEN_FULL)
        if len(self._games) >= self._limit:
            finished = [name for name, entry in self._games.items() if entry.live.over]
            if not finished:
                raise RefusalError(429, f"{self._limit} games are going on; try again later")
            del self._games[min(finished, key=lambda name: self._games[name].last_used)]
        name = secrets.token_hex(12)
        self._games[name] = HostedGame(live, seats, self._clock())
        return name

    def find(self, name: str) -> HostedGame:
        self._expire(IDLE_SECONDS)
        if name not in self._games:
            raise RefusalError(404, "this game is gone: the server was restarted, or it sat idle")
        self._games[name].last_used = self._clock()
        return self._games[name]

    def unfinished(self, names: Iterable[str]) -> dict[str, LiveGame]:
        """Those of some games that are still going on. Asking does not keep them from expiring."""
        self._expire(IDLE_SECONDS)
        found = {name: self._games[name].live for name in names if name in self._games}
        return {name: live for name, live in found.items() if not live.over}

    def _expire(self, idle_seconds: float) -> None:
        oldest = self._clock() - idle_seconds
        self._games = {
            name: entry for name, entry in self._games.items() if entry.last_used > oldest
        }
