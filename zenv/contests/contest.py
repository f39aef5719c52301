"""What a match or a tournament needs when other people's bots take part."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from zenv.arena.match import Match
from zenv.contests.folders import Submission
from zenv.contests.python_bot import PythonBot
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.external.agent import Conduct, ProcessAgent, side_by_side
from zenv.players.external.limits import Limits
from zenv.players.external.process import Halted, allow_processes
from zenv.players.loading import AgentLike, as_list, is_python_bot, name_of, resolve, spec_of
from zenv.support.checking import check_name
from zenv.support.signals import StopRequest

CONTEST_GAMES = 1000


class _Omitted(int):
    """A default value that also serves as a sentinel: it shows that the caller gave no value."""


DEFAULT_SEED, DEFAULT_GAMES = _Omitted(0), _Omitted(10_000)


@dataclass(frozen=True)
class Entry:
    """An agent that is yet to be loaded."""

    source: Any
    """An `AgentLike`, or a `Submission`."""
    label: str | None = None


def entries(agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]) -> list[Entry]:
    """The `agents` in any of the forms that a caller may give."""
    if isinstance(agents, Mapping):
        return [Entry(source, check_name(label)) for label, source in agents.items()]
    return [Entry(source) for source in as_list(agents)]


def given_limits(*values: float | None) -> Limits | None:
    """A contest's limits, from values in the order of their fields. None if none was given."""
    limits = zip(Limits.model_fields, values, strict=True)
    given = {name: value for name, value in limits if value is not None}
    return Limits.check(given) if given else None


class Contest:
    """Loads agents, and owns those that run in other processes. Leaving it ends the processes."""

    def __init__(self, limits: Limits | None = None) -> None:
        """With `limits`, every Python bot gets a process of its own. `exec:` bots always do."""
        self._isolates, self._limits = limits is not None, limits or Limits()
        self._has_python_bot_here = False
        self.bots: list[ProcessAgent] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for bot in self.bots:
            bot.pool.close()

    def seed(self, seed: int | None) -> int:
        """Check the seed. A contest's default is secret, or a bot could deal the games itself."""
        return check_seed(None if self._isolates and seed is DEFAULT_SEED else seed)

    def load(self, entry: Entry | AgentLike, setup: Setup) -> Agent:
        """Like `resolve`, but with the entry's label, and under this contest's limits."""
        source, label = (entry.source, entry.label) if isinstance(entry, Entry) else (entry, None)
        if isinstance(source, Submission):
            return self._enter(label or "", setup, PythonBot(label or "", source))
        is_python = is_python_bot(source, setup.game)
        if is_python and self._isolates:
            spec = None if isinstance(source, Agent) else spec_of(source, setup.game)
            name = label or (spec.name if spec else name_of(source))
            return self._enter(name, setup, PythonBot(name, spec or source))
        agent = resolve(source, setup)
        if isinstance(agent, ProcessAgent):
            return self._enter(label or agent.name, setup, copy.copy(agent.launcher))
        self._has_python_bot_here |= is_python
        if label:
            agent = copy.copy(agent.fresh())
            agent.name = label
        return agent

    def _enter(self, name: str, setup: Setup, launcher: Any) -> ProcessAgent:
        bot = ProcessAgent(name, setup, launcher, self._limits)
        bot.in_contest = True
        self.bots.append(bot)
        return bot

    def tables_at_once(self, tables: int, threads: int) -> int:
        """Tables that wait for other processes can overlap, unless a Python bot runs in ours."""
        return min(tables, threads) if self.bots and not self._has_python_bot_here else 1

    def prepare(self, tables: Sequence[Match], threads: int, remote: bool = False) -> None:
        """Start the bots, with up to `threads` processes a table; or if `remote`, pack them."""
        seated = [agent for t in tables for agent in {t.agents[each] for each in t.seatings[0]}]
        allow_processes(len(self.bots) * threads)
        for bot in self.bots:
            bot.pool.is_halted = lambda: False
            bot.lanes, bot.forgets = threads, seated.count(bot) > 1
            if remote:
                bot.launcher.pack()
        if not remote:
            starts: list[Any] = [(bot.start,) for bot in self.bots if bot in seated]
            side_by_side(starts, len(starts), [bot.pool for bot in self.bots])

    def start_over(self) -> None:
        """Clear the records of the bots that have not been withdrawn."""
        for bot in self.bots:
            if not bot.conduct.is_out(bot.limits):
                bot.conduct, bot.pool.fault_rounds = Conduct(), []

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
    """A result's fields about a bot in another process. Any other agent has none."""
    if not isinstance(agent, ProcessAgent):
        return {}
    conduct = agent.conduct
    return {
        "seconds_per_move": conduct.seconds / conduct.moves if conduct.moves else None,
        # Capped, since games in flight can add more faults, depending on the number of cores.
        "faults": min(len(conduct.faults), 1 if conduct.cannot_start else agent.limits.max_faults),
        "withdrawn": conduct.is_out(agent.limits),
        "first_fault": conduct.faults[0] if conduct.faults else None,
    }


def withdrawn(agents: Sequence[Agent]) -> frozenset[int]:
    """The indices of the agents that play no more."""
    return frozenset(i for i, agent in enumerate(agents) if conduct_fields(agent).get("withdrawn"))


def for_round(table: Match, deals: range) -> tuple[Match, dict[int, Conduct]]:
    """A copy of the table for one round, and the records of its bots' conduct in that round."""
    copies = {}
    for number in np.unique(table.seatings).tolist():
        if isinstance(agent := table.agents[number], ProcessAgent):
            copies[number] = agent.for_round(deals.start)
            copies[number].conduct.cannot_start = agent.conduct.cannot_start
    agents = [copies.get(number, agent) for number, agent in enumerate(table.agents)]
    return replace(table, agents=agents), {number: bot.conduct for number, bot in copies.items()}
