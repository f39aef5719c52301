"""Playing numbered games. Game n of a seed is the same in whatever batch it is played."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.lineup import Lineup, OnFault
from zenv.engine.setup import Setup
from zenv.engine.state import FORFEIT
from zenv.players.agent import Agent
from zenv.support.threads import map_slices

MAX_MATCH_GAMES = 10**10

OnMove = Callable[[Batch, np.ndarray, np.ndarray], None]
"""Called as `on_move(batch, rows, actions)` before the moves are made, perhaps by many threads."""


@dataclass(frozen=True)
class Match:
    """One table: who plays, in which seats, and on which deals."""

    setup: Setup
    agents: Sequence[Agent]
    seatings: np.ndarray
    """Indices into `agents`, as `[seatings, seats]`. Game n takes row `n % len(seatings)`."""
    seed: int

    def seated(self, games: range) -> np.ndarray:
        """The index of the agent in each seat, as `[games, seats]`."""
        numbers = np.arange(games.start, games.stop, games.step)
        return self.seatings.astype(np.int8).take(numbers % len(self.seatings), axis=0)

    def deal(self, games: range, threads: int = 1) -> Batch:
        numbers = np.arange(games.start, games.stop, games.step)
        batch = Batch(self.setup, np.zeros(len(numbers), self.setup.dtype))
        keys = game_keys(self.seed, numbers)
        map_slices(lambda part: batch.deal(batch.rows[part], keys[part]), len(batch), threads)
        batch.states["agent"][:, : self.setup.players] = self.seated(games)
        return batch

    def play(
        self,
        games: range,
        threads: int = 1,
        on_fault: OnFault | None = None,
        on_move: Sequence[OnMove] = (),
    ) -> Batch:
        """Play each of these games to its end: stopping early would favour the short ones."""
        batch = self.deal(games, threads)
        agents = [ObservedAgent(agent, on_move) if on_move else agent for agent in self.agents]
        Lineup(agents).play_out(batch, threads, on_fault)
        return batch

    @property
    def games_at_once(self) -> int:
        return min(agent.games_at_once for agent in self.agents)

    @property
    def bytes_per_game(self) -> int:
        """The memory for a game in flight. An agent in Python adds a copy and an observation."""
        record = self.setup.dtype.itemsize + 64
        if all(agent.compiled for agent in self.agents):
            return record
        observation = 4 * self.setup.encoder("features").layout.size
        return 2 * record + observation + 32 * len(self.setup.action_names)


class ObservedAgent(Agent):
    """Wraps an agent to report its moves. A wrapped built-in bot is therefore asked from Python."""

    def __init__(self, agent: Agent, on_move: Sequence[OnMove]) -> None:
        super().__init__(agent.name, agent.setup)
        self._agent, self._on_move, self.thread_safe = agent, on_move, agent.thread_safe

    def fresh(self) -> Self:
        return type(self)(self._agent.fresh(), self._on_move)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        self._agent.finish(batch, rows)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = self._agent.choose(batch, rows, on_fault)
        for report in self._on_move:
            report(batch, rows, actions)
        return actions


def winners(batch: Batch) -> np.ndarray:
    """Whether each seat won, as `[games, seats]`. A team's seats all win together."""
    return batch.states["won"][:, : batch.setup.players].view(bool)


def forfeiters(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the forfeited games, and the number of the agent at fault in each."""
    states = batch.states
    rows = np.flatnonzero(states["ending"] == FORFEIT)
    return rows, states["agent"][rows, states["actor"][rows]]


def rotations(order: Sequence[int]) -> np.ndarray:
    """Seatings in which everybody moves one seat to the left from game to game."""
    return np.array([np.roll(order, shift) for shift in range(len(order))])


def pieces(games: int, size: int) -> Iterator[range]:
    """Split `range(games)` into consecutive ranges of at most `size`."""
    return (range(first, min(first + size, games)) for first in range(0, games, size))
