"""The agents that sit at a batch of games, and playing those games out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import IN_PYTHON, RESIGN
from zenv.errors import AgentError, ZenvError
from zenv.support.threads import GAMES_PER_THREAD, map_slices

MAX_AGENTS = 127
NETWORK_GAMES_PER_THREAD = 256  # fewer than for bots, whose moves cost less
ROUNDS_PER_JOB = 16  # between jobs, Python handles Ctrl-C and rebalances the threads

_BOT_ENTRY = np.dtype(
    (np.record, [("code", "i8"), ("setting", "i8"), ("start", "i8"), ("stop", "i8")])
)

OnFault = Callable[[int, AgentError], None]
"""Called with the row and the error when an agent fails; that game is then forfeited."""


@dataclass(frozen=True, eq=False)
class CompiledBot:
    """A bot that moves inside the kernels."""

    code: int
    setting: int = 0
    table: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))


class Player(Protocol):
    """What the engine needs of an agent."""

    compiled: CompiledBot | None
    thread_safe: bool

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """A legal action for the actor of each game."""

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Tell the agent that these games are over."""

    def fresh(self) -> "Player":
        """The same agent, remembering no game."""


def resign(row: int, error: AgentError, on_fault: OnFault | None) -> int:
    """Report an agent's failure and return the action that forfeits; with no handler, raise."""
    if on_fault is None:
        raise error
    on_fault(row, error)
    return RESIGN


def pack(bots: Sequence[CompiledBot | None]) -> tuple[np.ndarray, np.ndarray]:
    """Bots as the two arrays that kernels take. None stands for an agent that runs in Python.

    Returns `entries [bots]` and `lookups`, in which `entry.start:entry.stop` is that bot's table.
    """
    entries, lookups, start = np.zeros(len(bots), _BOT_ENTRY), [], 0
    for i, bot in enumerate(bots):
        bot = bot or CompiledBot(IN_PYTHON)
        entries[i] = bot.code, bot.setting, start, start + len(bot.table)
        lookups.append(bot.table)
        start += len(bot.table)
    return entries, np.concatenate(lookups)


class Lineup:
    """The agents that a record's `agent` field refers to, by number. None is the learner."""

    def __init__(self, players: Sequence[Player | None], keep: int = 0) -> None:
        """The first `keep` players keep their memory of running games; the others are reset."""
        if len(players) > MAX_AGENTS:
            raise ZenvError(f"at most {MAX_AGENTS} agents can take part, not {len(players)}")
        self.players = [*players[:keep], *(player and player.fresh() for player in players[keep:])]
        self.bots, self.lookups = pack([getattr(player, "compiled", None) for player in players])
        self.in_python = [
            (number, player)
            for number, player in enumerate(self.players)
            if player and player.compiled is None
        ]

    @property
    def thread_safe(self) -> bool:
        return all(player.thread_safe for _, player in self.in_python)

    def min_slice(self, games: int) -> int:
        """The fewest games to give a thread: all of them, unless every agent is thread-safe."""
        if not self.thread_safe:
            return games
        return NETWORK_GAMES_PER_THREAD if self.in_python else GAMES_PER_THREAD

    def ask(
        self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Call each agent that is not a compiled bot once, with all games in which it is to move.

        Yields indices into `rows`, with the actions for them.
        """
        if not self.in_python:
            return
        acting_agents = batch.states["agent"][rows, batch.states["actor"][rows]]
        for number, player in self.in_python:
            if len(places := np.flatnonzero(acting_agents == number)):
                yield places, player.choose(batch, rows[places], on_fault)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        for _, player in self.in_python:
            player.finish(batch, rows)

    def play_out(self, batch: Batch, threads: int = 1, on_fault: OnFault | None = None) -> None:
        """Play every game to its end."""
        advance, rows = batch.setup.kernels.advance, batch.running()

        def play_on(part: slice) -> np.ndarray:
            running = rows[part]
            for _ in range(ROUNDS_PER_JOB):
                if len(self.in_python) < len(self.players):
                    advance(batch.states, running, self.bots, self.lookups)
                    running = batch.running(running)
                for places, actions in self.ask(batch, running, on_fault):
                    batch.play(running[places], actions)
                if not len(running := batch.running(running)):
                    break
            return running

        while len(rows):
            rows = np.concatenate(
                map_slices(play_on, len(rows), threads, self.min_slice(len(rows)))
            )
        self.finish(batch, batch.rows)
