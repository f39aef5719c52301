"""A tournament's games as running totals.

Games are counted in a fixed number of blocks, by deal. That keeps memory flat, and lets the
bootstrap draw whole deals, which is what tables that share deals require.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from zenv.arena.adjusted import AdjustedTotals
from zenv.arena.match import Match, count_endings, forfeiters, winners
from zenv.engine.batch import Batch
from zenv.engine.state import TRUNCATED
from zenv.errors import AgentError
from zenv.players.processes.agent import Conduct

BLOCKS = 251
"""Deal n is in block n % BLOCKS. It is prime, so every block goes through all seatings."""


@dataclass(frozen=True)
class Piece:
    """Some games of one table: by game, its block, and by seat, who sat there and who won."""

    blocks: np.ndarray
    seated: np.ndarray
    won: np.ndarray
    truncated: int
    faults: list[tuple[int, int, str]]
    """The game, the agent and the message."""
    adjusted: np.ndarray | None = None
    """From `LuckAccounts.close`."""
    conduct: dict[int, Conduct] = field(default_factory=dict)
    """Of each bot in another process."""
    histories: dict[int, list[int]] = field(default_factory=dict)
    """The actions of the games that may be recorded, by game."""


def count_piece(
    table: Match, deals: range, batch: Batch, faults: Mapping[int, AgentError]
) -> Piece:
    states = batch.states
    seats = 1 if table.setup.game.cooperative else table.setup.players
    rows, culprits = forfeiters(batch)
    return Piece(
        blocks=np.arange(deals.start, deals.stop) % BLOCKS,
        seated=states["agent"][:, :seats].astype(np.intp),
        won=winners(batch)[:, :seats].copy(),
        truncated=int(count_endings(batch)[TRUNCATED]),
        faults=[
            (deals[row], agent, str(faults.get(row, "it played an illegal action")))
            for row, agent in zip(rows.tolist(), culprits.tolist(), strict=True)
        ],
    )


class Counts:
    def __init__(self, agents: int) -> None:
        self.deals = self.truncated = 0
        self.played = np.zeros((BLOCKS, agents), np.int64)
        self.won = np.zeros((BLOCKS, agents), np.int64)
        self.beats = np.zeros((BLOCKS, agents, agents), np.int64)
        self.forfeits = [0] * agents
        self.first_faults: dict[int, tuple[int, str]] = {}
        self.adjusted: dict[tuple[int, int | None], AdjustedTotals] = defaultdict(AdjustedTotals)
        """By agent and rival, and with None for all its rivals. Empty unless asked for."""

    def add_round(self, pieces: Sequence[Piece], deals: int, cooperative: bool) -> None:
        """One piece from each table, all of the same deals."""
        self.deals += deals
        for piece in pieces:
            self.truncated += piece.truncated
            for game, agent, message in piece.faults:
                self.forfeits[agent] += 1
                earliest = self.first_faults.get(agent, (game, message))
                self.first_faults[agent] = min(earliest, (game, message))
        contests = [(piece.seated, piece.won) for piece in pieces]
        if cooperative:  # everybody has played each deal, and beats those who lost it
            seated, won = (np.hstack(parts) for parts in zip(*contests, strict=True))
            contests = [(seated, won)]
        for seated, won in contests:
            self._add(pieces[0].blocks, seated, won)
        self._add_adjusted(pieces)

    def _add_adjusted(self, pieces: Sequence[Piece]) -> None:
        """Tables share deals, so an agent's mean over its tables counts as one result."""
        by_agent = defaultdict(list)
        for piece in pieces:
            if piece.adjusted is not None:
                for agent, rival in itertools.permutations(piece.seated[0].tolist()):
                    by_agent[agent].append(piece.adjusted[:, piece.seated == agent])
                    self.adjusted[agent, rival].add(*by_agent[agent][-1])
        for agent, tables in by_agent.items():
            self.adjusted[agent, None].add(*np.mean(tables, axis=0))

    def _add(self, blocks: np.ndarray, seated: np.ndarray, won: np.ndarray) -> None:
        agents = self.played.shape[1]
        places = blocks[:, None] * agents + seated
        np.add.at(self.played.reshape(-1), places.ravel(), 1)
        np.add.at(self.won.reshape(-1), places[won], 1)
        for seat in range(seated.shape[1]):
            beaten = won[:, [seat]] & ~won & (seated != seated[:, [seat]])
            np.add.at(self.beats.reshape(-1), (places[:, [seat]] * agents + seated)[beaten], 1)
