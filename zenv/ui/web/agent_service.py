"""Loading and running the agents that a server offers. A request can name no others."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from anyio import CapacityLimiter, to_thread

from zenv.analysis.advice import Advice, advice_from
from zenv.analysis.review.one_game import review_replay
from zenv.analysis.review.one_game_report import ReplayReview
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
from zenv.ui.web.background_solver import BackgroundSolver
from zenv.ui.web.guard import RefusalError, without_folders
from zenv.ui.web.lobby import Offer, gather_offers, players_in_words

THREADS_PER_AGENT = 2
MAX_WAITING = 100
LOADED_AGENTS = 32
SOLVER_BOT = "optimal"
"""Loading this bot solves the game, which advice and reviews also need for exact win chances."""

Answer = TypeVar("Answer")


class _Queue(NamedTuple):
    """Names a line of work that has threads of its own, so that moves never wait for hints."""

    task: str  # such as "move" or "advise"
    game: str
    agent: str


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
        self._threads: dict[_Queue, CapacityLimiter] = defaultdict(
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
            reason = self._why_unavailable(name, setup)
            if reason:
                raise ZenvError(f"{name} cannot play this game: {reason}")
            return self._load(name, setup)

        source = self.offers(setup.game)[name].sources.get(setup.players, name)
        queue = _Queue("load", setup.game.name, name)
        return await self._run_once_solved(queue, load, setup, wait, solving_agent=source)

    async def unavailable(self, setup: Setup) -> dict[str, str]:
        """The agents that cannot play with these options, each with the reason."""

        def ask_each() -> dict[str, str]:
            reasons = {name: self._why_unavailable(name, setup) for name in self.offers(setup.game)}
            return {name: reason for name, reason in reasons.items() if reason}

        return await self._run(_Queue("load", setup.game.name, "the list of agents"), ask_each)

    async def coach(self, name: str | None, setup: Setup, wait: bool = True) -> Agent:
        """The named agent, or by default the strongest one that can play with these options."""
        if name:
            return await self.agent(name, setup, wait)

        def load_strongest() -> Agent:
            load = functools.partial(self._load, setup=setup)
            return default_coach(setup.game, self.names(setup.game), load)

        queue = _Queue("load", setup.game.name, "a coach")
        return await self._run_once_solved(queue, load_strongest, setup, wait)

    async def advice(self, name: str | None, position: Batch, wait: bool = True) -> Advice:
        """The advice of the named coach, or of the default one, in a batch's first game."""
        setup = position.setup
        coach = await self.coach(name, setup, wait)
        queue = _Queue("advise", setup.game.name, coach.name)
        return await self._run_once_solved(queue, lambda: advice_from(coach, position), setup, wait)

    async def review(
        self, replay: Replay, seat: int | None, all_hands: bool, wait: bool = True
    ) -> ReplayReview:
        """The very review that `zenv review --replay` gives."""
        setup = replay.setup
        work = functools.partial(review_replay, replay, seat=seat, all_hands=all_hands)
        queue = _Queue("review", setup.game.name, "the coach")
        return await self._run_once_solved(queue, work, setup, wait)

    async def think(self, task: str, agent: Agent, work: Callable[[], Answer]) -> Answer:
        """Run `work` on the threads that the agent has for this `task`, and return its result."""
        return await self._run(_Queue(task, agent.setup.game.name, agent.name), work)

    async def _run(self, queue: _Queue, work: Callable[[], Answer]) -> Answer:
        """Run `work` on one of the queue's threads, unless too much is waiting there already."""
        threads = self._threads[queue]
        if threads.statistics().tasks_waiting >= MAX_WAITING:
            raise RefusalError(429, f"{queue.agent} has too much to think about; try again soon")
        return await to_thread.run_sync(work, limiter=threads)

    async def _run_once_solved(
        self,
        queue: _Queue,
        work: Callable[[], Answer],
        setup: Setup,
        wait: bool,
        solving_agent: str = SOLVER_BOT,
    ) -> Answer:
        """Like `_run`, but if `work` needs a solution that is not cached, get that first.

        Another process loads `solving_agent`, which solves the game and fills the cache. Unlike a
        thread, that process can be stopped.
        """
        try:
            return await self._run(queue, without_solving()(work))
        except UnsolvedError as error:
            solution_name = error.args[0]
            await self.solver.solve(solution_name, solving_agent, setup, wait)
        return await self._run(queue, work)

    def _resolve(self, name: str, setup: Setup) -> Agent:
        """Load the version of an offered agent that is for this number of players."""
        source = self.offers(setup.game)[name].sources.get(setup.players)
        if source is None:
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
        error = self._load_error(name, setup)
        if error is None:
            return None
        playable_counts = []
        for count in setup.game.player_counts:
            other_setup = _with_players(setup, count)
            if other_setup and self._load_error(name, other_setup) is None:
                playable_counts.append(count)
        if playable_counts:
            return f"it needs {players_in_words(playable_counts)}"
        return _in_players_words(error, setup.game)


def _in_players_words(error: ZenvError, game: Game) -> str:
    """An error's message for a player: no paths, no advice after `;`, and options in words."""
    cause = without_folders(str(error)).partition(";")[0]
    cause = cause.replace(game.name, game.title)
    return re.sub(r"(\w+)=", lambda option: f"{option[1].replace('_', ' ')}: ", cause)


def _with_players(setup: Setup, count: int) -> Setup | None:
    """The same options with another player count, or None if they do not allow it."""
    try:
        return Setup(setup.game, setup.stored_options | {"players": count})
    except ZenvError:
        return None
