"""A match: who plays, in which seats, and on which deals. `Match.play` plays its games.

Game n of a seed is the same in whatever batch it is played.
"""

import functools
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.lineup import Lineup, OnFault, Player, for_setup
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants
from zenv.players.agent import Agent, ObservedAgent, OnMove
from zenv.support.threads import map_slices

MAX_MATCH_GAMES = 10**10


@dataclass(frozen=True)
class Match:
    setup: Setup
    agents: Sequence[Agent]
    seatings: np.ndarray
    """Indices into `agents`, as `[seatings, seats]`. Game n takes row `n % len(seatings)`."""
    seed: int
    variants: Variants | None = None
    """If each game draws its own options. No observer can follow such a match."""

    def play(
        self,
        games: range,
        threads: int = 1,
        on_fault: OnFault | None = None,
        on_move: Sequence[OnMove] = (),
    ) -> Batch:
        """Play each of these games to its end: stopping early would favour the short ones."""
        batch = self.deal(games, threads)
        if self.variants:
            self._play_variants(self.variants, batch, games, threads)
            return batch
        agents = [ObservedAgent(agent, on_move) if on_move else agent for agent in self.agents]
        Lineup(agents).play_out(batch, threads, on_fault)
        return batch

    def _play_variants(self, variants: Variants, batch: Batch, games: range, threads: int) -> None:
        """Deal the batch's games again with the options that they draw, and play them."""
        keys = game_keys(self.seed, games)
        drawn = variants.draw(keys)
        for variant in np.unique(drawn).tolist():
            rows = np.flatnonzero(drawn == variant)
            part = Batch.dealt(variants.setups[variant], keys[rows])
            part.states["agent"] = batch.states["agent"][rows]
            if variant not in self._agents_by_variant:
                self._agents_by_variant[variant] = for_setup(self.agents, part.setup)
            Lineup(self._agents_by_variant[variant]).play_out(part, threads)
            batch.states[rows] = part.states

    @functools.cached_property
    def _agents_by_variant(self) -> dict[int, list[Player]]:
        return {}

    def deal(self, games: range, threads: int = 1) -> Batch:
        batch = Batch(self.setup, np.zeros(len(games), self.setup.dtype))
        keys = game_keys(self.seed, np.arange(games.start, games.stop))
        map_slices(lambda part: batch.deal(batch.rows[part], keys[part]), len(batch), threads)
        batch.states["agent"][:, : self.setup.players] = self.seated(games)
        return batch

    def seated(self, games: range) -> np.ndarray:
        """The index of the agent in each seat, as `[games, seats]`."""
        cycle = len(self.seatings)
        from_first = np.roll(self.seatings.astype(np.int8), -(games.start % cycle), axis=0)
        return np.tile(from_first, (len(games) // cycle + 1, 1))[: len(games)]

    @property
    def present(self) -> list[int]:
        """The indices of the agents that have a seat."""
        return sorted(set(self.seatings[0].tolist()))

    @property
    def seated_agents(self) -> list[Agent]:
        return [self.agents[agent] for agent in self.present]

    @functools.cached_property
    def seating_digest(self) -> str:
        return f"{zlib.crc32(self.seatings.astype(np.int8).tobytes()):x}"

    @functools.cached_property
    def has_memory(self) -> bool:
        return any(agent.remembers for agent in self.seated_agents)

    def seats_any(self, agents: Collection[int]) -> bool:
        return any(agent in agents for agent in self.present)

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


def pieces(games: int | range, size: int) -> Iterator[range]:
    """Split a range, or `range(games)`, into consecutive ranges of at most `size`."""
    whole = games if isinstance(games, range) else range(games)
    return (whole[first : first + size] for first in range(0, len(whole), size))
