"""Playing a match, and keeping a sample of one agent's decisions."""

import dataclasses
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match, ObservedAgent, pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive
from zenv.engine.setup import Setup
from zenv.engine.state import FORFEIT, TRUNCATED
from zenv.support.progress import Progress

MOST_KEPT = 100_000
GAMES_AT_ONCE = 256


class DecisionSample(NamedTuple):
    """Decisions at which the agent had a choice."""

    batch: Batch
    actions: np.ndarray
    games: np.ndarray
    """The game that each came from, counted from the first one played."""
    weight: float
    """How many decisions each stands for: above 1 if there were too many to keep."""
    truncated: int
    forfeited: int

    def hashes(self) -> np.ndarray:
        """A hash of each decision's observation and action, as uint64 `[decisions]`."""
        hashes = self.actions.astype(np.uint64)
        for field in self.batch.observe(self.batch.rows, "dict")[0].values():
            for column in field.T:
                hashes = derive(hashes, column.astype(np.uint64))
        return hashes


def sample_decisions(match: Match, games: range, progress: Progress) -> DecisionSample:
    """Play these games, and keep the decisions of the match's first agent."""
    sampler = _Sampler(match.setup, np.random.default_rng([match.seed, games.start]))
    observed = ObservedAgent(match.agents[0], [sampler.on_move])
    match = dataclasses.replace(match, agents=[observed, *match.agents[1:]])
    truncated = forfeited = 0
    for piece in pieces(len(games), min(match.games_at_once, GAMES_AT_ONCE)):
        sampler.first_game = piece.start
        endings = match.play(games[piece.start : piece.stop]).states["ending"]
        truncated += int((endings == TRUNCATED).sum())
        forfeited += int((endings == FORFEIT).sum())
        progress(piece.stop, len(games))
    states, actions, numbers = sampler.kept()
    batch = Batch(match.setup, states)
    return DecisionSample(batch, actions, numbers, sampler.weight, truncated, forfeited)


class _Sampler:
    """Keeps each decision with chance `1 / weight`. When full, it drops half and doubles that."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self._parts = [(setup.blank[:0], np.empty(0, np.int64), np.empty(0, np.int64))]
        self._rng, self._count, self.weight, self.first_game = rng, 0, 1.0, 0

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        keep = (batch.masks(rows).sum(axis=1) > 1) & (self._rng.random(len(rows)) * self.weight < 1)
        games = rows[keep] + self.first_game
        self._parts.append((batch.states.take(rows[keep]), actions[keep], games))
        self._count += len(games)
        if self._count > MOST_KEPT:
            half = np.flatnonzero(self._rng.random(self._count) < 0.5)
            states, chosen, games = (column.take(half) for column in self.kept())
            self._parts, self._count = [(states, chosen, games)], len(half)
            self.weight *= 2

    def kept(self) -> list[np.ndarray]:
        """The records, the actions and the games' numbers, each `[decisions]`."""
        columns = zip(*self._parts, strict=True)
        return [np.concatenate(column, dtype=column[0].dtype) for column in columns]
