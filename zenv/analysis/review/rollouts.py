"""Measuring by rollouts what a position is worth, and how much better another move would be.

Both moves are played in the same *worlds*: the position, with its hidden cards and future dice
drawn afresh. Only the worlds in which they lead to different scores tell them apart.
"""

import math
import statistics
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.analysis.advice import strongest_coach
from zenv.arena.match import pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive, game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.errors import ZenvWarning
from zenv.players.agent import Agent
from zenv.stats.estimate import Estimate, clipped
from zenv.support.progress import StagedProgress, stage

MISTAKES_ERROR_RATE = 0.01
"""Shared among all the suspects. It is low because only those that look worst are then shown."""
IMAGINED_WORLDS = 2
"""Each variance counts so many more worlds in which the two moves differ by a whole win, since a
rare difference may be missing from the sample."""


def normal_quantile(error_rate: float) -> float:
    """How many standard errors wide each side of an interval must be, to be wrong so often."""
    return statistics.NormalDist().inv_cdf(1 - error_rate / 2)


class Candidates(NamedTuple):
    """Suspected mistakes: decisions, each with another move to try there."""

    rows: np.ndarray
    """int `[candidates]`: the decisions."""
    alternatives: np.ndarray
    """int `[candidates]`: the move to try at each."""

    def take(self, indices: np.ndarray | slice) -> "Candidates":
        return Candidates(self.rows[indices], self.alternatives[indices])


class Gains(NamedTuple):
    """The score after each candidate's alternative, less that after the move that was played.

    Each array is `[candidates]`, and adds up that candidate's worlds.
    """

    sums: np.ndarray
    squares: np.ndarray
    worlds: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.sums / self.worlds

    @property
    def cautious_means(self) -> np.ndarray:
        """One standard error lower, so that a candidate is not ranked high by a few worlds."""
        return (self.sums - np.sqrt(self.squares)) / self.worlds

    def pooled_with(self, other: "Gains") -> "Gains":
        return Gains(
            self.sums + other.sums, self.squares + other.squares, self.worlds + other.worlds
        )

    def loss(self, candidate: int) -> Estimate:
        """What this candidate's alternative gains, with Bonett and Price's interval."""
        worlds = self.worlds[candidate] + IMAGINED_WORLDS
        centre = self.sums[candidate] / worlds
        variance = (self.squares[candidate] + IMAGINED_WORLDS) / worlds - centre**2
        margin = normal_quantile(MISTAKES_ERROR_RATE / len(self.sums)) * math.sqrt(
            variance / worlds
        )
        return clipped(self.means[candidate], centre - margin, centre + margin, least=-1)


class _Worlds(NamedTuple):
    """As many worlds as are played at once."""

    owners: np.ndarray
    """int `[worlds]`: the index of the candidate or position that each belongs to."""
    keys: np.ndarray


class Rollouts:
    """Has `agents` play out `positions`. No two calls share a world, nor do two `stream`s."""

    def __init__(
        self,
        agents: list[Agent],
        positions: Batch,
        actions: np.ndarray,
        seed: int,
        threads: int,
        progress: StagedProgress | None,
        stream: int = 0,
    ) -> None:
        """`actions` are the moves that were played in the positions."""
        self._agents = agents
        self._positions = positions
        self._actions = actions
        self._seed = seed
        self._threads = threads
        self._progress = progress
        self._stream = stream
        self._calls = 0

    def run(self, candidates: Candidates, worlds: int | np.ndarray, stage_name: str) -> Gains:
        """Play both moves of each candidate, in one number of worlds or in a number for each."""
        count = len(candidates.rows)
        worlds_each = np.zeros(count, np.int64) + worlds
        sums = np.zeros(count)
        squares = np.zeros(count)
        for owners, keys in self._worlds(worlds_each, stage_name):
            rows = candidates.rows[owners]
            actors = self._positions.states["actor"][rows]
            with_alternative = self._scores(rows, keys, candidates.alternatives[owners])
            as_played = self._scores(rows, keys, self._actions[rows])
            gains = (with_alternative - as_played)[np.arange(len(rows)), actors]
            sums += np.bincount(owners, gains, minlength=count)
            squares += np.bincount(owners, gains**2, minlength=count)
        return Gains(sums, squares, worlds_each)

    def mean_scores(self, rows: np.ndarray, worlds: int, stage_name: str) -> np.ndarray:
        """`[rows, seats]`: what each seat scores when the agents play on from these positions."""
        sums = np.zeros((len(rows), self._positions.setup.players))
        for owners, keys in self._worlds(np.full(len(rows), worlds), stage_name):
            np.add.at(sums, owners, self._scores(rows[owners], keys))
        return sums / worlds

    def _worlds(self, counts: np.ndarray, stage_name: str) -> Iterator[_Worlds]:
        """Yield `counts[owner]` new worlds for each owner, in pieces, and report the progress."""
        self._calls += 1
        report = stage(self._progress, stage_name)
        ends = np.cumsum(counts)
        total = int(counts.sum())
        for piece in pieces(total, min(agent.games_at_once for agent in self._agents)):
            numbers = np.arange(piece.start, piece.stop)
            keys = derive(derive(game_keys(self._seed, numbers), 100 + self._calls), self._stream)
            yield _Worlds(np.searchsorted(ends, numbers, side="right"), keys)
            report(piece.stop, total)

    def _scores(
        self, rows: np.ndarray, keys: np.ndarray, actions: np.ndarray | None = None
    ) -> np.ndarray:
        """`[rows, seats]`: the scores in the worlds that the keys draw, after any first actions."""
        worlds = self._positions.take(rows)
        worlds.resample(worlds.rows, keys)
        if actions is not None:
            worlds.play(worlds.rows, actions)
        Lineup(self._agents).play_out(worlds, self._threads)
        return worlds.results().scores


def rollout_coach(setup: Setup) -> Agent:
    """The default coach, which is the one that gives hints: following those is then no mistake.

    Its rollouts are real games, so it may have been trained with other options.
    """
    with warnings.catch_warnings(action="ignore", category=ZenvWarning):
        return strongest_coach(setup)


def coach_actions(coach: Agent, positions: Batch) -> np.ndarray:
    """The coach's move in each position, as `[positions]`."""
    actions = np.empty(len(positions), np.int64)
    for piece in pieces(len(positions), coach.games_at_once):
        batch = positions.take(np.array(piece))
        actions[piece.start : piece.stop] = coach.fresh().choose_or_raise(batch, batch.rows)
    return actions
