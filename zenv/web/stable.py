"""The agents that a server offers. A request can name these, and nothing else."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from zenv.catalogue import find_game, game_names
from zenv.checking import choice, spelling
from zenv.engine import Game
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import known_names, resolve
from zenv.playing.coach import usual_coach
from zenv.web.guard import RefusalError

THREADS_PER_AGENT = 2
MAX_WAITING = 100
LOADED_AGENTS = 32

Answer = TypeVar("Answer")


class Stable:
    """Each agent loads and thinks on threads of its own, so a slow one delays only its games."""

    def __init__(self, extras: Iterable[str] = ()) -> None:
        """`extras` are agents as the command line names them, each perhaps after `GAME=`."""
        self.games = [find_game(name) for name in game_names()]
        self._sources = {
            game.name: {name: name for name in known_names(game)} for game in self.games
        }
        for extra in extras:
            self._add(extra)
        self._threads: dict[tuple[str, str, str], CapacityLimiter] = defaultdict(
            lambda: CapacityLimiter(THREADS_PER_AGENT)
        )
        self._load = functools.lru_cache(LOADED_AGENTS)(self._resolve)

    def names(self, game: Game) -> list[str]:
        return list(self._sources[game.name])

    async def agent(self, name: str, setup: Setup) -> Agent:
        name = choice("agent", name, self.names(setup.game))
        return await self._run("load", setup, name, lambda: self._load(name, setup))

    async def coach(self, name: str | None, setup: Setup) -> Agent:
        if name:
            return await self.agent(name, setup)
        offer = setup.game, self.names(setup.game), lambda each: self._load(each, setup)
        return await self._run("load", setup, "a coach", lambda: usual_coach(*offer))

    async def think(self, task: str, agent: Agent, work: Callable[[], Answer]) -> Answer:
        """Each task has its own queue: advice may wait for a solver, and moves should not."""
        return await self._run(task, agent.setup, agent.name, work)

    async def _run(self, task: str, setup: Setup, name: str, work: Callable[[], Answer]) -> Answer:
        threads = self._threads[task, setup.game.name, name]
        if threads.statistics().tasks_waiting >= MAX_WAITING:
            raise RefusalError(429, f"{name} has too much to think about; try again soon")
        return await to_thread.run_sync(work, limiter=threads)

    def _resolve(self, name: str, setup: Setup) -> Agent:
        agent = resolve(self._sources[setup.game.name][name], setup)
        agent.name = name  # the page is not told its path
        return agent

    def _add(self, extra: str) -> None:
        prefix, equals, source = extra.partition("=")
        games = [spelling(prefix)]
        if not (equals and games[0] in self._sources):
            games, source = list(self._sources), extra
        complaints = {game: _complaint(source, find_game(game)) for game in games}
        if all(complaints.values()):
            raise ZenvError(f"--agent: {complaints[games[0]]}")
        stem = re.split(r"[/\\]", source.rstrip("/\\"))[-1]
        for game in (game for game in games if not complaints[game]):
            offered, name = self._sources[game], stem
            while spelling(name) in map(spelling, offered):
                name += "+"
            offered[name] = source


def _complaint(source: str, game: Game) -> str | None:
    """Why an agent cannot play a game with any number of players."""
    complaints = []
    for players in game.player_counts:
        try:
            resolve(source, Setup(game, {"players": players}))
        except ZenvError as error:
            complaints.append(str(error))
        else:
            return None
    return complaints[0]
