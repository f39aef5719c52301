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
"""Told a batch, some rows and the actions about to be played there, perhaps by several threads."""


@dataclass(frozen=True)
class Match:
    setup: Setup
    agents: Sequence[Agent]
    seatings: np.ndarray
    """Rows of agents' numbers by seat. Game n takes row `n % len(seatings)`."""
    seed: int

    def deal(self, games: range, threads: int = 1) -> Batch:
        numbers = np.arange(games.start, games.stop, games.step)
        batch = Batch(self.setup, np.zeros(len(numbers), self.setup.dtype))
        keys = game_keys(self.seed, numbers)
        map_slices(lambda part: batch.deal(batch.rows[part], keys[part]), len(batch), threads)
        seatings = self.seatings.astype(np.int8).take(numbers % len(self.seatings), axis=0)
        batch.states["agent"][:, : self.setup.players] = seatings
        return batch

    def play(
        self,
        games: range,
        threads: int = 1,
        on_fault: OnFault | None = None,
        on_move: Sequence[OnMove] = (),
    ) -> Batch:
        """These games, each played to its end: stopping early would favour the short ones."""
        batch = self.deal(games, threads)
        agents = [_Watched(agent, on_move) if on_move else agent for agent in self.agents]
        Lineup(agents).play_out(batch, threads, on_fault)
        return batch

    @property
    def games_at_once(self) -> int:
        return min(agent.games_at_once for agent in self.agents)

    @property
    def bytes_per_game(self) -> int:
        """Its record and keys; with an agent in Python, a copy of it and what that agent sees."""
        own = self.setup.dtype.itemsize + 64
        if all(agent.compiled for agent in self.agents):
            return own
        seen = 4 * self.setup.encoder("features").layout.size + 32 * len(self.setup.action_names)
        return 2 * own + seen


class _Watched(Agent):
    """Plays as its agent does, and reports each move. So even a built-in bot is asked in Python."""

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
    """By game and seat, whether that seat won. A team's seats all win together."""
    return batch.states["won"][:, : batch.setup.players].view(bool)


def count_endings(batch: Batch) -> np.ndarray:
    """How many games ended in each way, in the order of `Setup.endings`."""
    return np.bincount(batch.states["ending"], minlength=len(batch.setup.endings))


def forfeiters(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the forfeited games, and the number of the agent at fault in each."""
    states = batch.states
    rows = np.flatnonzero(states["ending"] == FORFEIT)
    return rows, states["agent"][rows, states["actor"][rows]]


def rotations(order: Sequence[int]) -> np.ndarray:
    """Seatings in which everybody moves one seat to the left from game to game."""
    return np.array([np.roll(order, shift) for shift in range(len(order))])


def pieces(games: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, games)) for first in range(0, games, size))
