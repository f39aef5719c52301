"""Watching an agent play, and keeping a random sample of the decisions that it makes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match, pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive
from zenv.engine.endings import FORFEIT, TRUNCATED
from zenv.engine.setup import Setup
from zenv.players.agent import ObservedAgent
from zenv.support.progress import Progress

MOST_KEPT = 100_000
GAMES_AT_ONCE = 256


class DecisionSample(NamedTuple):
    """Decisions at which the agent had a choice."""

    batch: Batch
    """The position of each."""
    actions: np.ndarray
    """`[decisions]`: what the agent played."""
    games: np.ndarray
    """`[decisions]`: the game that each came from, counted from the first one played."""
    weight: float
    """How many decisions each stands for: above 1 if there were too many to keep."""
    truncated: int
    forfeited: int
    """How many of the games ended in each of these ways."""

    def hashes(self) -> np.ndarray:
        """A hash of each decision's observation and action, as uint64 `[decisions]`."""
        observations, _ = self.batch.observe(self.batch.rows, "dict")
        hashes = self.actions.astype(np.uint64)
        for field in observations.values():
            for column in field.T:
                hashes = derive(hashes, column.astype(np.uint64))
        return hashes


def sample_decisions(match: Match, games: range, progress: Progress) -> DecisionSample:
    """Play these games, and keep the decisions of the match's first agent."""
    sampler = _Sampler(match.setup, np.random.default_rng([match.seed, games.start]))
    observed = ObservedAgent(match.agents[0], [sampler.on_move])
    match = dataclasses.replace(match, agents=[observed, *match.agents[1:]])
    truncated = 0
    forfeited = 0
    for piece in pieces(len(games), min(match.games_at_once, GAMES_AT_ONCE)):
        sampler.first_game = piece.start
        endings = match.play(games[piece.start : piece.stop]).states["ending"]
        truncated += int((endings == TRUNCATED).sum())
        forfeited += int((endings == FORFEIT).sum())
        progress(piece.stop, len(games))
    kept = sampler.kept()
    return DecisionSample(
        batch=Batch(match.setup, kept.states),
        actions=kept.actions,
        games=kept.games,
        weight=sampler.weight,
        truncated=truncated,
        forfeited=forfeited,
    )


class _Kept(NamedTuple):
    """Some decisions. Each array is `[decisions]`."""

    states: np.ndarray
    actions: np.ndarray
    games: np.ndarray


class _Sampler:
    """Keeps each decision with chance `1 / weight`. When full, it drops half and doubles that."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.weight = 1.0
        self.first_game = 0
        """The number of the game in row 0 of the batch that is being played."""
        self._rng = rng
        self._record_type = setup.blank.dtype
        self._parts = [_Kept(setup.blank[:0], np.empty(0, np.int64), np.empty(0, np.int64))]
        self._count = 0

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Keep a random share of these moves, but none that was the only legal one."""
        has_choice = batch.masks(rows).sum(axis=1) > 1
        is_drawn = self._rng.random(len(rows)) * self.weight < 1
        keep = has_choice & is_drawn
        part = _Kept(batch.states.take(rows[keep]), actions[keep], rows[keep] + self.first_game)
        self._parts.append(part)
        self._count += len(part.games)
        if self._count > MOST_KEPT:
            self._drop_half()

    def _drop_half(self) -> None:
        kept = self.kept()
        staying = np.flatnonzero(self._rng.random(self._count) < 0.5)
        self._parts = [_Kept(kept.states.take(staying), kept.actions[staying], kept.games[staying])]
        self._count = len(staying)
        self.weight *= 2

    def kept(self) -> _Kept:
        """All the decisions that are kept, in the order in which they were made."""
        return _Kept(
            states=np.concatenate([part.states for part in self._parts], dtype=self._record_type),
            actions=np.concatenate([part.actions for part in self._parts]),
            games=np.concatenate([part.games for part in self._parts]),
        )
