"""A host for other people's bots: each gets a process, and is withdrawn if it keeps failing."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from zenv.arena.host import Entry, Host
from zenv.arena.match import Match
from zenv.arena.played import Played, Round
from zenv.arena.rounds import Rounds, Runner, Schedule, map_rounds
from zenv.contests.conduct import is_withdrawn
from zenv.contests.folders import Submission
from zenv.contests.python_bot import PythonBot
from zenv.contests.sandbox import require_sandbox
from zenv.contests.submitted import SubmittedBot
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.answers import GaveUp
from zenv.players.external.agent import Conduct, ProcessAgent, side_by_side
from zenv.players.external.launcher import Launcher
from zenv.players.external.limits import Limits
from zenv.players.external.process import Halted, allow_processes
from zenv.players.loading import AgentLike, is_python_bot, name_of, spec_of
from zenv.support.signals import StopRequest


class _Task(NamedTuple):
    match: int
    deals: range
    is_called_off: bool


class _Answer(NamedTuple):
    played: Played
    conduct: dict[int, Conduct]
    """In these games, of each of the match's agents that runs in another process."""


class Contest(Host):
    """Owns the bots that run in other processes. Leaving it ends the processes."""

    can_reveal_seed = False  # from which a bot could work out the next deals

    def __init__(self, limits: Limits | None = None, sandbox: bool = True) -> None:
        """With `limits`, every Python bot gets a process of its own. `exec:` bots always do.

        `sandbox` says whether submissions are confined. Bots that the user names never are.
        """
        self._sandbox = sandbox
        self._isolates_python = limits is not None
        self._limits = limits or Limits()
        self._has_python_bot_here = False
        self._bots: list[ProcessAgent] = []

    def __exit__(self, *_: object) -> None:
        for bot in self._bots:
            bot.pool.close()

    def load(self, entry: Entry | AgentLike, setup: Setup) -> Agent:
        entry = entry if isinstance(entry, Entry) else Entry(entry)
        source = entry.source
        if isinstance(source, Submission):
            name = entry.label or source.path.name
            if self._sandbox:
                require_sandbox(source.path)
            return self._enter(name, setup, SubmittedBot(name, source, self._sandbox))
        if is_python_bot(source, setup.game):
            if self._isolates_python:
                spec = None if isinstance(source, Agent) else spec_of(source, setup.game)
                name = entry.label or (spec.name if spec else name_of(source))
                return self._enter(name, setup, PythonBot(name, spec or source))
            self._has_python_bot_here = True
        agent = super().load(entry, setup)
        if isinstance(agent, ProcessAgent):
            return self._enter(agent.name, setup, copy.copy(agent.launcher))
        return agent

    def _enter(self, name: str, setup: Setup, launcher: Launcher) -> ProcessAgent:
        bot = ProcessAgent(name, setup, launcher, self._limits)
        bot.in_contest = True
        self._bots.append(bot)
        return bot

    def play(self, runner: Runner, schedule: Schedule) -> Rounds:
        """A bot that is withdrawn in a round misses all of it, and all later ones.

        So it does not matter to its rivals which of them it happened to meet first.
        """
        if schedule.concurrency > 1:
            raise ZenvError(
                "concurrency is for Python bots in zenv's own process. One in a process of its own "
                "is sent many positions at once, and may work on them side by side"
            )
        matches = runner.matches
        # Matches that wait for other processes can overlap, unless a Python bot runs in ours.
        can_overlap = self._bots and not self._has_python_bot_here
        at_once = min(len(matches), runner.threads) if can_overlap else 1
        runner = replace(runner, threads=runner.threads // at_once)
        self._prepare(matches, runner.threads, is_remote=bool(schedule.ray))

        def tasks(deals: range) -> list[_Task]:
            return [_Task(n, deals, _is_called_off(match)) for n, match in enumerate(matches)]

        with (
            closing(map_rounds(_play, runner, tasks, schedule, at_once)) as rounds,
            self._halting(schedule.stop),
        ):
            for deals, answers in rounds:
                yield _settle(matches, deals, answers)
                if all(map(_is_called_off, matches)):
                    return

    def streams(self, matches: Sequence[Match]) -> bool:
        return False

    def _prepare(self, matches: Sequence[Match], threads: int, is_remote: bool) -> None:
        """Start the bots, with up to `threads` processes a match; or for Ray, pack them."""
        allow_processes(len(self._bots) * threads)
        seated = []
        for bot in self._bots:
            own_matches = sum(bot in match.seated_agents for match in matches)
            bot.pool.is_halted = lambda: False
            bot.lanes = threads
            bot.forgets = own_matches > 1
            if not is_withdrawn(bot):  # a tournament may be starting over without those that are
                bot.conduct = Conduct()
                bot.pool.fault_rounds = []
            if is_remote:
                bot.launcher.pack()
            elif own_matches:
                seated.append(bot)
        side_by_side([(bot.start,) for bot in seated], len(seated), [bot.pool for bot in seated])

    @contextmanager
    def _halting(self, stop: StopRequest | None) -> Iterator[None]:
        """Leave the block once `stop` is requested. No thread waits for a bot after that."""
        for bot in self._bots:
            bot.pool.is_halted = lambda: bool(stop)
        try:
            with suppress(Halted):
                yield
        finally:
            for bot in self._bots:
                bot.pool.is_halted = lambda: True


def _is_called_off(match: Match) -> bool:
    return any(map(is_withdrawn, match.seated_agents))


def _play(runner: Runner, task: _Task) -> _Answer | None:
    """Play with copies of the bots, which keep a record of their conduct in this round alone."""
    if task.is_called_off:
        return None
    match = runner.matches[task.match]
    copies = {}
    for number in match.present:
        agent = match.agents[number]
        if isinstance(agent, ProcessAgent):
            copies[number] = agent.for_round(task.deals.start)
    agents = [copies.get(number, agent) for number, agent in enumerate(match.agents)]
    matches = list(runner.matches)
    matches[task.match] = replace(match, agents=agents)

    played = replace(runner, matches=matches, forgives=True).play(task.match, task.deals)
    for forfeit in played.forfeits:
        is_chosen = isinstance(forfeit.error, GaveUp) or not agents[forfeit.agent].knows_masks
        is_expected = forfeit.agent in copies or is_chosen
        if forfeit.error and not (runner.forgives or is_expected):
            raise forfeit.error
    return _Answer(played, {number: bot.conduct for number, bot in copies.items()})


def _settle(matches: Sequence[Match], deals: range, answers: Sequence[_Answer | None]) -> Round:
    """Add a round's faults to the bots' records, and discard the games of any that is now out."""
    answered = {number: answer for number, answer in enumerate(answers) if answer}
    for number, answer in answered.items():
        for agent, conduct in answer.conduct.items():
            bot = matches[number].agents[agent]
            assert isinstance(bot, ProcessAgent)
            bot.conduct.add(conduct)
    counted = {}
    discarded = {}
    for number, answer in answered.items():
        if _is_called_off(matches[number]):
            discarded[number] = answer.played
        else:
            counted[number] = answer.played
    return Round(deals, counted, discarded)
