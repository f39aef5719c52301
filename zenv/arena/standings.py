"""From a tournament's games to its ratings, win rates and cross table.

Games are counted in a fixed number of blocks, by deal. That keeps memory flat, and lets the
bootstrap draw whole deals, which is what tables that share deals require.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.arena.intervals import paired_difference, wilson
from zenv.arena.match import Match
from zenv.arena.ratings import bradley_terry
from zenv.arena.results import Result
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.state import TRUNCATED
from zenv.errors import AgentError

BLOCKS = 256
RESAMPLES = 1000


@dataclass(frozen=True)
class Standing(Result):
    name: str
    rating: float
    rating_low: float
    rating_high: float
    games: int
    """One for each seat that it took; in co-op, one for each deal."""
    win_rate: float
    ci_low: float
    ci_high: float
    forfeits: int
    first_fault: str | None


@dataclass(frozen=True)
class Cell(Result):
    """The row's agent against the column's.

    In a competitive game, its share of the games that one of the two won. In a co-operative one,
    its win rate minus the other's, on the same deals.
    """

    value: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Tournament(Result):
    game: str
    options: dict[str, Any]
    games: int
    """At each table."""
    tables: int
    seed: int
    cooperative: bool
    complete: bool
    truncated: int
    agents: list[Standing]
    """In the order given."""
    cross_table: list[list[Cell | None]]

    def ranking(self) -> list[int]:
        """The agents' places in `agents`, best first."""
        return sorted(range(len(self.agents)), key=lambda agent: -self.agents[agent].rating)


@dataclass(frozen=True)
class Piece:
    """Some games of one table: by game, its block, and by seat, who sat there and who won."""

    blocks: np.ndarray
    seated: np.ndarray
    won: np.ndarray
    truncated: int
    faults: list[tuple[int, int, str]]
    """The game, the agent and the message."""


def count_piece(
    table: Match, deals: range, batch: Batch, faults: Mapping[int, AgentError]
) -> Piece:
    states = batch.states
    seats = 1 if table.setup.game.cooperative else table.setup.players
    return Piece(
        blocks=np.arange(deals.start, deals.stop) // len(table.seatings) % BLOCKS,
        seated=states["agent"][:, :seats].astype(np.intp),
        won=states["won"][:, :seats].astype(bool),
        truncated=int((states["ending"] == TRUNCATED).sum()),
        faults=[
            (deals[row], int(states[row].agent[states[row].actor]), str(error))
            for row, error in sorted(faults.items())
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

    def _add(self, blocks: np.ndarray, seated: np.ndarray, won: np.ndarray) -> None:
        agents = self.played.shape[1]
        places = blocks[:, None] * agents + seated
        np.add.at(self.played.reshape(-1), places.ravel(), 1)
        np.add.at(self.won.reshape(-1), places[won], 1)
        for seat in range(seated.shape[1]):
            beaten = won[:, [seat]] & ~won & (seated != seated[:, [seat]])
            np.add.at(self.beats.reshape(-1), (places[:, [seat]] * agents + seated)[beaten], 1)


def summarise(
    setup: Setup, names: Sequence[str], counts: Counts, seed: int, tables: int, complete: bool
) -> Tournament:
    used = int(counts.played.any(axis=1).sum())
    draws = np.random.default_rng(seed).multinomial(used, np.full(used, 1 / used), RESAMPLES)
    weights = np.vstack([np.ones(used), draws])  # row 0 is the tournament itself
    played, won, beats = (
        np.tensordot(weights, each[:used], 1) for each in (counts.played, counts.won, counts.beats)
    )
    ratings = bradley_terry(beats)
    lows, highs = np.quantile(ratings[1:], [0.025, 0.975], axis=0)

    standings = []
    for agent, name in enumerate(names):
        rate = _rate(won[:, agent], played[:, agent])
        standings.append(
            Standing(
                name=name,
                rating=float(ratings[0, agent]),
                rating_low=float(min(lows[agent], ratings[0, agent])),
                rating_high=float(max(highs[agent], ratings[0, agent])),
                games=int(played[0, agent]),
                win_rate=rate.value,
                ci_low=rate.ci_low,
                ci_high=rate.ci_high,
                forfeits=counts.forfeits[agent],
                first_fault=counts.first_faults.get(agent, (0, None))[1],
            )
        )

    cross_table: list[list[Cell | None]] = [[None] * len(names) for _ in names]
    for i, j in itertools.permutations(range(len(names)), 2):
        if setup.game.cooperative:
            ahead, behind = int(beats[0, i, j]), int(beats[0, j, i])
            interval = paired_difference(ahead, behind, counts.deals)
            cross_table[i][j] = Cell((ahead - behind) / counts.deals, *interval)
        elif (decided := beats[:, i, j] + beats[:, j, i])[0]:
            cross_table[i][j] = _rate(beats[:, i, j], decided)
    return Tournament(
        game=setup.game.name,
        options=setup.options.model_dump(mode="json"),
        games=counts.deals,
        tables=tables,
        seed=seed,
        cooperative=setup.game.cooperative,
        complete=complete,
        truncated=counts.truncated,
        agents=standings,
        cross_table=cross_table,
    )


def _rate(successes: np.ndarray, trials: np.ndarray) -> Cell:
    """Wilson's interval, for as many independent games as would vary as the resamples do."""
    rate, games = float(successes[0] / trials[0]), float(trials[0])
    variance = np.var((successes[1:] - rate * trials[1:]) / games)
    if variance > 1e-18:
        games = rate * (1 - rate) / float(variance)
    return Cell(rate, *wilson(rate * games, games))
