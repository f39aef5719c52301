"""Loading and running the agents that a server offers. A request can name these, and no others."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from zenv.analysis.review.one_game import review_replay
from zenv.analysis.review.replay_report import ReplayReview
from zenv.arena.replay import Replay
from zenv.catalogue import game_names
from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.engine.solution_cache import UnsolvedError, without_solving
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import default_coach, resolve
from zenv.playing.coach import Hint, hint
from zenv.support.checking import choice
from zenv.web.background_solver import BackgroundSolver
from zenv.web.guard import RefusalError, without_folders
from zenv.web.offers import Offer, gather_offers, players_in_words

THREADS_PER_AGENT = 2
MAX_WAITING = 100
LOADED_AGENTS = 32
REVIEW_ROLLOUTS = 4000
"""Shared among the seats: fewer than the command takes, since somebody is waiting."""
SOLVERS_BOT = "optimal"
"""Loading it solves the game, for the win chances as well."""

Answer = TypeVar("Answer")


class AgentService:
    """Each agent loads and thinks on threads of its own, so a slow one delays only its games.

    Without `wait`, whatever needs a long solve raises `StillSolvingError`, and can be asked again.
    """

    def __init__(self, extras: Iterable[str] = ()) -> None:
        """`extras` are agents as `--agent` takes them."""
        self.games = [find_game(name) for name in game_names()]
        self.solver = BackgroundSolver()
        self._offers = gather_offers(self.games, extras)
        self._threads: dict[tuple[str, str, str], CapacityLimiter] = defaultdict(
            lambda: CapacityLimiter(THREADS_PER_AGENT)
        )
        self._load = functools.lru_cache(LOADED_AGENTS)(self._resolve)

    def offers(self, game: Game) -> dict[str, Offer]:
        return self._offers[game.name]

    async def agent(self, name: str, setup: Setup, wait: bool = True) -> Agent:
        name = choice("agent", name, self.offers(setup.game))

        def load() -> Agent:
            if reason := self._why_not(name, setup):
                raise ZenvError(f"{name} cannot play this game: {reason}")
            return self._load(name, setup)

        source = self.offers(setup.game)[name].sources.get(setup.players, name)
        return await self._run_solved("load", setup, name, load, source, wait)

    async def unavailable(self, setup: Setup) -> dict[str, str]:
        """The agents that cannot play with these options, each with the reason."""

        def ask_each() -> dict[str, str]:
            reasons = {name: self._why_not(name, setup) for name in self.offers(setup.game)}
            return {name: reason for name, reason in reasons.items() if reason}

        return await self._run("load", setup, "the list of agents", ask_each)

    async def advice(self, name: str | None, position: Batch, wait: bool = True) -> Hint:
        setup = position.setup
        if name:
            coach = await self.agent(name, setup, wait)
        else:
            load = functools.partial(self._load, setup=setup)
            pick = functools.partial(default_coach, setup.game, self.offers(setup.game), load)
            coach = await self._run_solved("load", setup, "a coach", pick, SOLVERS_BOT, wait)
        ask = functools.partial(hint, coach, position)
        return await self._run_solved("advise", setup, coach.name, ask, SOLVERS_BOT, wait)

    async def review(self, replay: Replay, wait: bool = True) -> ReplayReview:
        rollouts = REVIEW_ROLLOUTS // replay.setup.players
        work = functools.partial(review_replay, replay, rollouts=max(rollouts, 100), threads=1)
        return await self._run_solved("review", replay.setup, "the coach", work, SOLVERS_BOT, wait)

    async def think(self, task: str, agent: Agent, work: Callable[[], Answer]) -> Answer:
        """Each task has its own queue, so that moves do not wait behind advice."""
        return await self._run(task, agent.setup, agent.name, work)

    async def _run(self, task: str, setup: Setup, name: str, work: Callable[[], Answer]) -> Answer:
        threads = self._threads[task, setup.game.name, name]
        if threads.statistics().tasks_waiting >= MAX_WAITING:
            raise RefusalError(429, f"{name} has too much to think about; try again soon")
        return await to_thread.run_sync(work, limiter=threads)

    async def _run_solved(
        self, task: str, setup: Setup, name: str, work: Callable[[], Answer], agent: str, wait: bool
    ) -> Answer:
        """`_run`, for work that may need a table which loading `agent` would solve."""
        try:
            return await self._run(task, setup, name, without_solving()(work))
        except UnsolvedError as error:
            await self.solver.solve(error.args[0], agent, setup, wait)
        return await self._run(task, setup, name, work)

    def _resolve(self, name: str, setup: Setup) -> Agent:
        if (source := self.offers(setup.game)[name].sources.get(setup.players)) is None:
            raise ZenvError(f"{name} has no version for {players_in_words([setup.players])}")
        agent = resolve(source, setup)
        agent.name = name  # the page is not told its path
        return agent

    def _load_error(self, name: str, setup: Setup) -> ZenvError | None:
        try:
            with without_solving():
                self._load(name, setup)
        except UnsolvedError:
            pass
        except ZenvError as error:
            return error
        return None

    def _why_not(self, name: str, setup: Setup) -> str | None:
        """Why an agent cannot play, in words for the page. Only loading it can tell."""
        if (error := self._load_error(name, setup)) is None:
            return None
        others = (_with_players(setup, count) for count in setup.game.player_counts)
        counts = [each.players for each in others if each and not self._load_error(name, each)]
        if counts:
            return f"it needs {players_in_words(counts)}"
        cause = without_folders(str(error)).partition(";")[0]
        cause = cause.replace(setup.game.name, setup.game.title)
        return re.sub(r"(\w+)=", lambda option: f"{option[1].replace('_', ' ')}: ", cause)


def _with_players(setup: Setup, count: int) -> Setup | None:
    options: dict[str, Any] = setup.stored_options
    try:
        return Setup(setup.game, options | {"players": count})
    except ZenvError:
        return None
