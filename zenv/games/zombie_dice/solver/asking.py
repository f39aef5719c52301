"""Tabulating an agent's policy, by querying it on the states that its own turns reach.

A *situation* is the scoreboard as a turn begins, and a *node* is a state of the dice and brains
within a turn. Several situations' turns are played at once, one in each *lane* of the arrays.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import Probabilities
from zenv.games.zombie_dice.rules import ROLL
from zenv.games.zombie_dice.solver.scoreboard import Scoreboard, greedy_bank_probs
from zenv.games.zombie_dice.solver.turn import LANES, kernels, the_turn
from zenv.support.progress import Progress

TIE_LEVELS = 30
"""A tie-break more than this far above the goal is treated as exactly this far above it."""
POSITIONS_AT_ONCE = 1 << 13

_DICE_FIELDS = ("cup", "showing", "rolled_colours", "rolled_faces")
_SCORE_RADIX = 1000  # above any score in a key


def scoreboard_keys(states: np.ndarray) -> np.ndarray:
    """`[states]`: a key of the scores, tie-break and actor.

    It is finer than `standing`, since an agent may act on scores that do not affect the result.
    """
    scores = states["score"][:, :2].astype(int)
    excess = np.maximum(scores[:, 1] - states["goal"].astype(int) - TIE_LEVELS, 0)
    scores -= np.where(states["tie_break"], excess, 0)[:, None]
    keys = scores[:, 0] * _SCORE_RADIX + scores[:, 1]
    keys = keys * 2 + states["tie_break"]
    return keys * 2 + states["actor"]


class Answers(NamedTuple):
    """An agent's policy on some states, each a node of the turn in one lane's situation."""

    batch: Batch
    nodes: np.ndarray  # [states]
    lanes: np.ndarray  # [states]
    probabilities: np.ndarray  # [states, actions]
    visits: np.ndarray  # [all nodes, all lanes]: expected visits in one turn


class Strategy:
    """An agent's policy, as `bank_probs [situations, TURN_SCORES]`: what its turns bank.

    The agent is assumed to stop in states that arise less than `rarest` times a game, and to play
    greedily in situations that have not been queried.
    """

    def __init__(
        self, setup: Setup, board: Scoreboard, probabilities: Probabilities, rarest: float
    ) -> None:
        self._board = board
        self._probabilities = probabilities
        self.rarest = rarest
        self.bank_probs = np.tile(greedy_bank_probs(), (len(board), 1))
        self.weights = np.zeros(len(board))
        """`[situations]`: the visits per game that were assumed when each was queried."""
        self.truncation_probs = np.ones(len(board))
        """`[situations]`: the chance that the turn reaches a state that was not queried."""
        positions = the_turn().positions
        self._positions = Batch.blank(setup, len(positions))
        for name in _DICE_FIELDS:
            self._positions.states[name] = positions[name]
        self._positions.refresh_masks()

    def learn(self, situations: np.ndarray, weights: np.ndarray, progress: Progress) -> None:
        """Query the agent in `situations`. `weights [all situations]` are their visits per game."""
        for block in blocks(situations, progress):
            for _ in self.ask(block, weights[block]):  # only its update of `bank_probs` is wanted
                pass

    def ask(self, situations: np.ndarray, weights: np.ndarray) -> Iterator[Answers]:
        """Play one turn forwards in each situation, querying the agent a layer at a time.

        It yields the answers, and once exhausted it has updated `bank_probs` for these situations.
        """
        turn = the_turn()
        lane_count = len(situations)
        rarest_per_turn = self.rarest / weights
        scoreboards = self._board.situations.take(situations)
        visits = turn.allocate(lane_count)
        banks = turn.start_visits(visits)
        truncation_probs = np.zeros(lane_count)
        for first, stop in turn.layers:
            picked = np.empty((2, (stop - first) * lane_count), np.int64)
            count = kernels().select_frequent(
                turn.nodes, first, stop, visits, rarest_per_turn, picked, truncation_probs
            )
            answers = list(self._query(picked[:, :count], scoreboards, visits))
            roll_probs = np.zeros((stop - first, lane_count), np.float32)
            for each in answers:
                roll_probs[each.nodes - first, each.lanes] = each.probabilities[:, ROLL]
            turn.propagate(first, roll_probs, visits, banks)
            yield from answers  # only now are their visits complete
        self.bank_probs[situations] = banks.T
        self.truncation_probs[situations] = truncation_probs
        self.weights[situations] = weights

    def _query(
        self, picked: np.ndarray, scoreboards: np.ndarray, visits: np.ndarray
    ) -> Iterator[Answers]:
        """Ask the agent about each (node, lane) column of `picked [2, states]`, in chunks."""
        decision_visits = visits[::2]  # the other rows count each node's rolls
        for start in range(0, picked.shape[1], POSITIONS_AT_ONCE):
            chunk = picked[:, start : start + POSITIONS_AT_ONCE].copy()
            batch = self._set_up(chunk, scoreboards)
            probabilities = self._probabilities(batch, batch.rows)
            nodes, lanes = chunk
            yield Answers(batch, nodes, lanes, probabilities, decision_visits)

    def _set_up(self, picked: np.ndarray, scoreboards: np.ndarray) -> Batch:
        """A game for each (node, lane) column of `picked [2, states]`."""
        positions = self._positions
        states = np.empty(picked.shape[1], positions.setup.dtype)
        kernels().set_up(states, picked, the_turn().nodes, positions.states, scoreboards)
        return Batch(positions.setup, states)


def blocks(situations: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Split situations into blocks of up to `LANES`, interleaved so that each takes as long."""
    count = math.ceil(len(situations) / LANES)
    for number in range(count):
        yield situations[number::count]
        progress(number + 1, count)
