"""Loading and running the agents that a server offers. A request can name no others."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from zenv.analysis.review.one_game import ReplayReview, review_replay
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
from zenv.support.checking import choice
from zenv.ui.coach import Hint, hint
from zenv.ui.web.background_solver import BackgroundSolver
from zenv.ui.web.guard import RefusalError, without_folders
from zenv.ui.web.lobby import Offer, gather_offers, players_in_words

THREADS_PER_AGENT = 2
MAX_WAITING = 100
LOADED_AGENTS = 32
REVIEW_ROLLOUTS = 4000
"""For all seats together. It is fewer than `zenv review` uses, since somebody is waiting."""
SOLVER_BOT = "optimal"
"""Loading this bot solves the game, which advice and reviews also need for exact win chances."""

Answer = TypeVar("Answer")


class AgentService:
    """Each agent loads and runs on threads of its own, so a slow one delays only its own games.

    With `wait=False`, a call that needs a long solve raises `StillSolvingError`, and can be
    repeated.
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

    def names(self, game: Game) -> list[str]:
        return list(self.offers(game))

    async def agent(self, name: str, setup: Setup, wait: bool = True) -> Agent:
        """Load an offered agent, or raise with the reason why it cannot play."""
        name = choice("agent", name, self.names(setup.game))

        def load() -> Agent:
            if reason := self._why_unavailable(name, setup):
                raise ZenvError(f"{name} cannot play this game: {reason}")
            return self._load(name, setup)

        source = self.offers(setup.game)[name].sources.get(setup.players, name)
        return await self._run_solved("load", setup, name, load, source, wait)

    async def unavailable(self, setup: Setup) -> dict[str, str]:
        """The agents that cannot play with these options, each with the reason."""

        def ask_each() -> dict[str, str]:
            reasons = {name: self._why_unavailable(name, setup) for name in self.offers(setup.game)}
            return {name: reason for name, reason in reasons.items() if reason}

        return await self._run("load", setup, "the list of agents", ask_each)

    async def coach(self, name: str | None, setup: Setup, wait: bool = True) -> Agent:
        """The named agent, or by default the strongest one that can play with these options."""
        if name:
            return await self.agent(name, setup, wait)
        load = functools.partial(self._load, setup=setup)
        pick = functools.partial(default_coach, setup.game, self.names(setup.game), load)
        return await self._run_solved("load", setup, "a coach", pick, SOLVER_BOT, wait)

    async def advice(self, name: str | None, position: Batch, wait: bool = True) -> Hint:
        coach = await self.coach(name, setup := position.setup, wait)
        ask = functools.partial(hint, coach, position)
        return await self._run_solved("advise", setup, coach.name, ask, SOLVER_BOT, wait)

    async def review(self, replay: Replay, wait: bool = True) -> ReplayReview:
        rollouts = REVIEW_ROLLOUTS // replay.setup.players
        work = functools.partial(review_replay, replay, rollouts=max(rollouts, 100), threads=1)
        return await self._run_solved("review", replay.setup, "the coach", work, SOLVER_BOT, wait)

    async def think(self, task: str, agent: Agent, work: Callable[[], Answer]) -> Answer:
        """Run `work` on the agent's threads for this `task`, so moves never wait for hints."""
        return await self._run(task, agent.setup, agent.name, work)

    async def _run(self, task: str, setup: Setup, name: str, work: Callable[[], Answer]) -> Answer:
        """Run `work` in the queue for this task, game and agent, unless that queue is full."""
        threads = self._threads[task, setup.game.name, name]
        if threads.statistics().tasks_waiting >= MAX_WAITING:
            raise RefusalError(429, f"{name} has too much to think about; try again soon")
        return await to_thread.run_sync(work, limiter=threads)

    async def _run_solved(
        self, task: str, setup: Setup, name: str, work: Callable[[], Answer], agent: str, wait: bool
    ) -> Answer:
        """Like `_run`. If `work` needs a missing solution, first load `agent` in another process.

        That solves the game and fills the cache, and unlike a thread it can be stopped.
        """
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
        """Why loading an agent fails, or None. One that only needs solving counts as loadable."""
        try:
            with without_solving():
                self._load(name, setup)
        except UnsolvedError:
            pass
        except ZenvError as error:
            return error
        return None

    def _why_unavailable(self, name: str, setup: Setup) -> str | None:
        """Why an agent cannot play with these options, in words for the page; None if it can."""
        if (error := self._load_error(name, setup)) is None:
            return None
        others = (_with_players(setup, count) for count in setup.game.player_counts)
        counts = [each.players for each in others if each and not self._load_error(name, each)]
        if counts:
            return f"it needs {players_in_words(counts)}"
        # Make the error readable to a player: no paths, no advice after ";", and no `option=`.
        cause = without_folders(str(error)).partition(";")[0]
        cause = cause.replace(setup.game.name, setup.game.title)
        return re.sub(r"(\w+)=", lambda option: f"{option[1].replace('_', ' ')}: ", cause)


def _with_players(setup: Setup, count: int) -> Setup | None:
    """The same options with another player count, or None if they do not allow it."""
    try:
        return Setup(setup.game, setup.stored_options | {"players": count})
    except ZenvError:
        return None
