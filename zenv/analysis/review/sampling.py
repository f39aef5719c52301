"""Playing a match, and keeping a sample of one agent's decisions."""

import dataclasses
from typing import NamedTuple, Self

import numpy as np

from zenv.arena.match import Match, count_endings, pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive
from zenv.engine.lineup import OnFault
from zenv.engine.state import FORFEIT, TRUNCATED
from zenv.players.agent import Agent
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

    def fingerprints(self) -> np.ndarray:
        """Equal where the agent saw the same, and did the same."""
        prints = self.actions.astype(np.uint64)
        for field in self.batch.observe(self.batch.rows, "dict")[0].values():
            for column in field.T:
                prints = derive(prints, column.astype(np.uint64))
        return prints


def sample_decisions(match: Match, games: range, progress: Progress) -> DecisionSample:
    """The decisions of the match's first agent."""
    sampler = _Sampler(match.agents[0], np.random.default_rng([match.seed, games.start]))
    sampled = dataclasses.replace(match, agents=[sampler, *match.agents[1:]])
    endings = np.zeros(len(match.setup.endings), np.int64)
    for piece in pieces(len(games), min(match.games_at_once, GAMES_AT_ONCE)):
        sampler.first_game = piece.start
        played = sampled.play(games[piece.start : piece.stop])
        endings += count_endings(played)
        progress(piece.stop, len(games))
    states, actions, numbers = sampler.kept()
    unfinished = endings[[TRUNCATED, FORFEIT]].tolist()
    return DecisionSample(Batch(match.setup, states), actions, numbers, sampler.weight, *unfinished)


class _Sampler(Agent):
    def __init__(self, agent: Agent, rng: np.random.Generator) -> None:
        super().__init__(agent.name, agent.setup)
        self._agent, self._rng = agent, rng
        self._parts = [(agent.setup.blank[:0], np.empty(0, np.int64), np.empty(0, np.int64))]
        self._count, self.weight, self.first_game = 0, 1.0, 0

    def fresh(self) -> Self:
        self._agent = self._agent.fresh()
        return self

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        self._agent.finish(batch, rows)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = self._agent.choose(batch, rows, on_fault)
        keep = (batch.masks(rows).sum(axis=1) > 1) & (self._rng.random(len(rows)) * self.weight < 1)
        self._parts.append(
            (batch.states.take(rows[keep]), actions[keep], rows[keep] + self.first_game)
        )
        self._count += int(keep.sum())
        if self._count > MOST_KEPT:
            half = np.flatnonzero(self._rng.random(self._count) < 0.5)
            states, chosen, games = (column.take(half) for column in self.kept())
            self._parts, self._count = [(states, chosen, games)], len(half)
            self.weight *= 2
        return actions

    def kept(self) -> list[np.ndarray]:
        columns = zip(*self._parts, strict=True)
        return [np.concatenate(column, dtype=column[0].dtype) for column in columns]
