"""The agents that sit at a batch of games, and playing those games out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import IN_PYTHON, RESIGN
from zenv.engine.setup import Setup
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
    """Its index among the game's bots."""
    setting: int = 0
    table: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    """The lookup array that its `Bot.table` built."""


class Player(Protocol):
    """What the engine needs of an agent."""

    setup: Setup
    compiled: CompiledBot | None
    thread_safe: bool

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """A legal action for the actor of each game."""

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        """`choose` for a batch of one game, to call again and again."""

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Tell the agent that these games are over."""

    def fresh(self) -> "Player":
        """The same agent, remembering no game."""

    def for_setup(self, setup: Setup) -> "Player":
        """The same agent, for the same game and spaces with other options."""


def for_setup(players: Sequence[Player], setup: Setup) -> list[Player]:
    """The same agents, for a setup that may have other options."""
    return [player if player.setup == setup else player.for_setup(setup) for player in players]


def resign(row: int, error: AgentError, on_fault: OnFault | None) -> int:
    """Report an agent's failure and return the action that forfeits; with no handler, raise."""
    if on_fault is None:
        raise error
    on_fault(row, error)
    return RESIGN


def pack(bots: Sequence[CompiledBot | None]) -> tuple[np.ndarray, np.ndarray]:
    """Bots as the two arrays that kernels take. None stands for an agent that runs in Python.

    Returns `entries [bots]` and `lookups`. A bot's lookup is `lookups[entry.start : entry.stop]`.
    """
    entries = np.zeros(len(bots), _BOT_ENTRY)
    lookups = [np.empty(0, np.uint8)]
    starts: dict[int, int] = {}  # by a lookup's id, since many variants of a game may share one
    size = 0
    for number, bot in enumerate(bots):
        bot = bot or CompiledBot(IN_PYTHON)
        if id(bot.table) not in starts:
            starts[id(bot.table)] = size
            lookups.append(bot.table)
            size += len(bot.table)
        start = starts[id(bot.table)]
        entries[number] = (bot.code, bot.setting, start, start + len(bot.table))
    return entries, np.concatenate(lookups)


class Lineup:
    """The agents that a record's `agent` field refers to, by number. None is the learner."""

    def __init__(self, players: Sequence[Player | None], keep: int = 0) -> None:
        """The first `keep` players keep their memory of running games; the others are reset."""
        if len(players) > MAX_AGENTS:
            raise ZenvError(f"at most {MAX_AGENTS} agents can take part, not {len(players)}")
        newcomers = [player.fresh() if player else None for player in players[keep:]]
        self.players = [*players[:keep], *newcomers]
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
            places = np.flatnonzero(acting_agents == number)
            if len(places):
                yield places, player.choose(batch, rows[places], on_fault)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Tell the agents that run in Python that these games are over."""
        for _, player in self.in_python:
            player.finish(batch, rows)

    def play_out(self, batch: Batch, threads: int = 1, on_fault: OnFault | None = None) -> None:
        """Play every game to its end."""
        rows = batch.running()

        def play_part(part: slice) -> np.ndarray:
            return self._play_rounds(batch, rows[part], on_fault)

        while len(rows):
            still_running = map_slices(play_part, len(rows), threads, self.min_slice(len(rows)))
            rows = np.concatenate(still_running)
        self.finish(batch, batch.rows)

    def _play_rounds(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None) -> np.ndarray:
        """Play these games on for up to `ROUNDS_PER_JOB` rounds. Returns the rows still running.

        In a round, the compiled bots move for as long as they can, and then each other agent once.
        """
        has_compiled_bots = len(self.in_python) < len(self.players)
        for _ in range(ROUNDS_PER_JOB):
            if has_compiled_bots:
                batch.setup.kernels.advance(batch.states, rows, self.bots, self.lookups)
                rows = batch.running(rows)
            for places, actions in self.ask(batch, rows, on_fault):
                batch.play(rows[places], actions)
            rows = batch.running(rows)
            if not len(rows):
                break
        return rows
