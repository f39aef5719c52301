"""Measuring by rollouts how much better another move would have been than the one played.

Both moves are played in the same *worlds*: the position, with its hidden cards and future dice
drawn afresh. Only the worlds in which one move wins and the other does not tell them apart.
"""

import functools
from typing import NamedTuple

import numpy as np

from zenv.arena.match import pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive, game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import default_coach, resolve
from zenv.stats.estimate import Estimate
from zenv.stats.rates import paired_difference
from zenv.support.progress import StagedProgress, stage


class Candidates(NamedTuple):
    """Suspected mistakes: decisions, each with another move to try there."""

    rows: np.ndarray
    """int `[candidates]`: the decisions."""
    alternatives: np.ndarray
    """int `[candidates]`: the move to try at each."""

    def take(self, indices: np.ndarray | slice) -> "Candidates":
        return Candidates(self.rows[indices], self.alternatives[indices])


class RolloutCounts(NamedTuple):
    """How the rollouts of some candidates came out."""

    better: np.ndarray
    """int `[candidates]`: the worlds that only the alternative wins."""
    worse: np.ndarray
    """int `[candidates]`: the worlds that only the move that was played wins."""
    worlds: int
    """How many each candidate was tried in."""

    def loss(self, candidate: int) -> Estimate:
        """The win chance that was given up by not playing this candidate's alternative."""
        better = int(self.better[candidate])
        worse = int(self.worse[candidate])
        return paired_difference(better, worse, self.worlds)


class Rollouts:
    """Has `agents` play out `positions`, after the `actions` that were played there or others."""

    def __init__(
        self,
        agents: list[Agent],
        positions: Batch,
        actions: np.ndarray,
        seed: int,
        threads: int,
        progress: StagedProgress | None,
    ) -> None:
        self._agents = agents
        self._positions = positions
        self._actions = actions
        self._seed = seed
        self._threads = threads
        self._progress = progress
        self._calls = 0

    def run(self, candidates: Candidates, worlds: int, stage_name: str) -> RolloutCounts:
        """Play both moves of each candidate in so many worlds. No two calls share a world."""
        self._calls += 1
        report = stage(self._progress, stage_name)
        count = len(candidates.rows)
        total_worlds = count * worlds
        better = np.zeros(count, np.int64)
        worse = np.zeros(count, np.int64)
        games_at_once = min(agent.games_at_once for agent in self._agents)
        for piece in pieces(total_worlds, games_at_once):
            world_numbers = np.arange(piece.start, piece.stop)
            keys = derive(game_keys(self._seed, world_numbers), 100 + self._calls)
            candidate_of_world = world_numbers // worlds
            rows = candidates.rows[candidate_of_world]
            alternative_wins = self._wins(rows, candidates.alternatives[candidate_of_world], keys)
            played_wins = self._wins(rows, self._actions[rows], keys)
            is_better = alternative_wins > played_wins
            is_worse = played_wins > alternative_wins
            better += np.bincount(candidate_of_world[is_better], minlength=count)
            worse += np.bincount(candidate_of_world[is_worse], minlength=count)
            report(piece.stop, total_worlds)
        return RolloutCounts(better, worse, worlds)

    def _wins(self, rows: np.ndarray, actions: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Whether each position's actor wins after its action, in the world that its key draws."""
        worlds = self._positions.take(rows)
        actors = worlds.states["actor"].copy()
        worlds.resample(worlds.rows, keys)
        worlds.play(worlds.rows, actions)
        Lineup(self._agents).play_out(worlds, self._threads)
        return worlds.results().won[worlds.rows, actors]


def rollout_coach(setup: Setup) -> Agent:
    """The default coach for rollouts: a compiled bot, as it must play thousands of games."""
    load = functools.partial(resolve, setup=setup)
    return default_coach(setup.game, bot_names(setup.game), load, preferred=["heuristic"])


def coach_actions(coach: Agent, positions: Batch) -> np.ndarray:
    """The coach's move in each position, as `[positions]`."""
    actions = np.empty(len(positions), np.int64)
    for piece in pieces(len(positions), coach.games_at_once):
        batch = positions.take(np.array(piece))
        actions[piece.start : piece.stop] = coach.fresh().choose_or_raise(batch, batch.rows)
    return actions
