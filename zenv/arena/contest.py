"""What a match or tournament needs when other people's bots take part."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from zenv.arena.counts import BLOCKS, Piece
from zenv.arena.match import Match
from zenv.arena.replay import check_name
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, as_list, is_python_bot, name_of, resolve, spec_of
from zenv.players.processes.agent import Conduct, ProcessAgent, side_by_side
from zenv.players.processes.folders import Submission, submissions
from zenv.players.processes.limits import Limits
from zenv.players.processes.process import Halted
from zenv.players.processes.python_bot import PythonBot
from zenv.support.files import StrPath
from zenv.support.signals import StopRequest

CONTEST_GAMES = 1000


class _Default(int):
    """A default that can be told from the same number, given."""


DEFAULT_SEED, DEFAULT_GAMES = _Default(0), _Default(10_000)


@dataclass(frozen=True)
class _Named:
    name: str
    source: AgentLike


def entries(
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike], bots: StrPath | None = None
) -> list[AgentLike]:
    """Sources for `Contest.load`: `agents` in any of their forms, then the folder `bots`."""
    if isinstance(agents, Mapping):
        agents = [_Named(check_name(name), source) for name, source in agents.items()]
    found = submissions(bots) if bots is not None else {}
    return [*as_list(agents), *(_Named(name, source) for name, source in found.items())]


class Contest:
    """Loads agents, looks after those in other processes, and ends these on leaving."""

    def __init__(self, has_folder: bool = False, **limits: float | None) -> None:
        """With a folder of bots or any of the `Limits`, all Python bots leave our process."""
        given = {name: value for name, value in limits.items() if value is not None}
        self.isolates, self.limits = has_folder or bool(given), Limits.check(given)
        self.bots: list[ProcessAgent] = []
        self._keeps_python_bots = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for bot in self.bots:
            bot.pool.close()

    def seed(self, seed: int | None) -> int:
        """A secret one unless it was given, since a bot could deal a known seed's games itself."""
        return check_seed(None if self.isolates and seed is DEFAULT_SEED else seed)

    def load(self, source: AgentLike, setup: Setup) -> Agent:
        """Like `resolve`, for one of `entries`."""
        name, source = (source.name, source.source) if isinstance(source, _Named) else ("", source)
        is_python = isinstance(source, Submission) or is_python_bot(source, setup.game)
        if is_python and self.isolates:
            if not isinstance(source, Agent) and (spec := spec_of(source, setup.game)):
                name, source = name or spec.name, spec
            name = name or name_of(source)
            self.bots.append(ProcessAgent(name, setup, PythonBot(name, source), self.limits))
        elif isinstance(agent := resolve(source, setup), ProcessAgent):
            launcher = copy.copy(agent.launcher)
            self.bots.append(ProcessAgent(name or agent.name, setup, launcher, self.limits))
        else:
            self._keeps_python_bots |= is_python
            if name:
                agent = copy.copy(agent.fresh())
                agent.name = name
            return agent
        self.bots[-1].in_contest = True
        return self.bots[-1]

    def tables_at_once(self, tables: int, threads: int) -> int:
        """Python bots in our own process cannot be asked from several threads."""
        return min(tables, threads) if self.bots and not self._keeps_python_bots else 1

    def prepare(self, tables: Sequence[Match], threads: int, remote: bool = False) -> None:
        """Start the bots, with `threads` processes for each table; or pack them, if `remote`."""
        seated = [agent for t in tables for agent in {t.agents[each] for each in t.seatings[0]}]
        for bot in self.bots:
            bot.lanes, bot.forgets = threads, seated.count(bot) > 1
            if remote:
                bot.launcher.pack()
        if not remote:
            starts: list[Any] = [(bot.start,) for bot in self.bots]
            side_by_side(starts, len(starts), [bot.pool for bot in self.bots])

    @contextmanager
    def halting(self, stop: StopRequest) -> Iterator[None]:
        """Leave the block once `stop` is requested. No thread waits for a bot after that."""
        for bot in self.bots:
            bot.pool.is_halted = stop.__bool__
        try:
            with suppress(Halted):
                yield
        finally:
            for bot in self.bots:
                bot.pool.is_halted = lambda: True


def conduct_fields(agent: Agent) -> dict[str, Any]:
    """What a result says about a bot in another process; nothing, for any other agent."""
    if not isinstance(agent, ProcessAgent):
        return {}
    conduct = agent.conduct
    return {
        "seconds_per_move": conduct.seconds / conduct.moves if conduct.moves else None,
        # Games in flight may add a few more, depending on the number of cores.
        "faults": min(len(conduct.faults), 1 if conduct.cannot_start else agent.limits.max_faults),
        "withdrawn": conduct.is_out(agent.limits),
        "first_fault": conduct.faults[0] if conduct.faults else None,
    }


def withdrawn(agents: Sequence[Agent]) -> frozenset[int]:
    """The numbers of those that play no more."""
    return frozenset(
        number
        for number, agent in enumerate(agents)
        if isinstance(agent, ProcessAgent) and agent.conduct.is_out(agent.limits)
    )


def for_round(table: Match, deals: range) -> tuple[Match, dict[int, Conduct]]:
    """The table for one piece of work, and where its bots' conduct in that piece will be noted."""
    twins = {
        number: agent.for_round(deals.start)
        for number in np.unique(table.seatings).tolist()
        if isinstance(agent := table.agents[number], ProcessAgent)
    }
    agents = [twins.get(number, agent) for number, agent in enumerate(table.agents)]
    return replace(table, agents=agents), {number: twin.conduct for number, twin in twins.items()}


def settle(
    tables: Sequence[Match], deals: range, pieces: Sequence[Piece], luck_adjusted: bool
) -> list[Piece]:
    """Note the bots' conduct in a round, and return the pieces that count.

    A bot that is withdrawn forfeits the whole round, at every table. So it does not matter to its
    rivals which of them it happened to meet first.
    """
    agents = tables[0].agents
    for piece in pieces:
        for number, conduct in piece.conduct.items():
            agents[number].conduct.add(conduct)  # type: ignore[attr-defined]
    out = withdrawn(agents)
    return [
        walkover(table, deals, out, luck_adjusted) if is_walkover(table, out) else piece
        for table, piece in zip(tables, pieces, strict=True)
    ]


def is_walkover(table: Match, out: Iterable[int]) -> bool:
    return not set(out).isdisjoint(table.seatings[0].tolist())


def walkover(table: Match, deals: range, out: Iterable[int], luck_adjusted: bool) -> Piece:
    """Games that are not played: the agents that are `out` forfeit, and any others win."""
    numbers = np.arange(deals.start, deals.stop)
    seats = 1 if table.setup.game.cooperative else table.setup.players
    seated = table.seatings[numbers % len(table.seatings), :seats].astype(np.intp)
    won = ~np.isin(seated, list(out))
    games = numbers[np.nonzero(~won)[0]].tolist()
    faults = [(n, a, "it was withdrawn") for n, a in zip(games, seated[~won].tolist(), strict=True)]
    adjusted = np.stack([won, ~won / 2]) if luck_adjusted else None
    return Piece(numbers % BLOCKS, seated, won, 0, faults, adjusted)
