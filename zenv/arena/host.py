"""Where the agents of a match run. Here, that is simply this process."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from zenv.arena.calls.streaming import stream_rounds, streamed_matches
from zenv.arena.calls.transcript import Transcript
from zenv.arena.match import Match
from zenv.arena.rounds import Rounds, Runner, Schedule, play_rounds
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.support.checking import check_name

Agents = AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Entry:
    """An agent that is yet to be loaded."""

    source: Any
    label: str | None = None


def entries(agents: Agents) -> list[Entry]:
    """The `agents` in any of the forms that a caller may give."""
    if isinstance(agents, Mapping):
        return [Entry(source, check_name(label)) for label, source in agents.items()]
    return [Entry(source) for source in as_list(agents)]


class Host:
    """Loads agents, and plays their rounds. Use it as a context manager."""

    can_reveal_seed = True
    """Whether replays, which hold the seed, may be written while the agents are still playing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def load(self, entry: Entry | AgentLike, setup: Setup) -> Agent:
        """Like `resolve`, and gives the agent the entry's label."""
        if not isinstance(entry, Entry):
            return resolve(entry, setup)
        agent = resolve(entry.source, setup)
        if entry.label:
            agent = copy.copy(agent.fresh())
            agent.name = entry.label
        return agent

    def play(self, runner: Runner, schedule: Schedule) -> Rounds:
        if self.streams(runner.matches) and not schedule.ray:
            transcript = runner.transcript or Transcript()
            return stream_rounds(replace(runner, transcript=transcript), schedule)
        if schedule.concurrency > 1 and (schedule.ray or runner.matches[0].variants):
            raise ZenvError("concurrency does not go with ray, nor with vary")
        return play_rounds(runner, schedule)

    def streams(self, matches: Sequence[Match]) -> bool:
        """Whether later games may start before earlier ones are over."""
        return bool(streamed_matches(matches))
