"""Tabulating an agent's policy, by querying it on the states that its own turns reach."""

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


def scoreboard_keys(states: np.ndarray) -> np.ndarray:
    """`[states]`: a key of the scores, tie-break and actor.

    It is finer than `standing`, since an agent may act on scores that do not affect the result.
    """
    scores = states["score"][:, :2].astype(int)
    excess = np.maximum(scores[:, 1] - states["goal"].astype(int) - TIE_LEVELS, 0)
    first, second = (scores - (excess * states["tie_break"])[:, None]).T
    return ((first * 1000 + second) * 2 + states["tie_break"]) * 2 + states["actor"]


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
        self._board, self._probabilities, self.rarest = board, probabilities, rarest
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
            for _ in self.ask(block, weights[block]):
                pass

    def ask(self, situations: np.ndarray, weights: np.ndarray) -> Iterator[Answers]:
        """Play one turn forwards in each situation, querying the agent a layer at a time.

        It yields the answers, and once exhausted it has updated `bank_probs` for these situations.
        """
        turn, width, rarest = the_turn(), len(situations), self.rarest / weights
        visits, scoreboards = turn.allocate(width), self._board.situations.take(situations)
        banks, truncation_probs = turn.start_visits(visits), np.zeros(width)
        for first, stop in turn.layers:
            picked = np.empty((2, (stop - first) * width), np.int64)
            count = kernels().select_frequent(
                turn.nodes, first, stop, visits, rarest, picked, truncation_probs
            )
            rolls, answers = np.zeros((stop - first, width), np.float32), []
            for at in range(0, count, POSITIONS_AT_ONCE):
                nodes, lanes = piece = picked[:, at : min(at + POSITIONS_AT_ONCE, count)].copy()
                batch = self._set_up(piece, scoreboards)
                probabilities = self._probabilities(batch, batch.rows)
                rolls[nodes - first, lanes] = probabilities[:, ROLL]
                answers.append(Answers(batch, nodes, lanes, probabilities, visits[::2]))
            turn.propagate(first, rolls, visits, banks)
            yield from answers
        self.bank_probs[situations], self.truncation_probs[situations] = banks.T, truncation_probs
        self.weights[situations] = weights

    def _set_up(self, picked: np.ndarray, scoreboards: np.ndarray) -> Batch:
        """A game for each (node, lane) column of `picked [2, states]`."""
        positions = self._positions
        states = np.empty(picked.shape[1], positions.setup.dtype)
        kernels().set_up(states, picked, the_turn().nodes, positions.states, scoreboards)
        return Batch(positions.setup, states)


def blocks(situations: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Split situations into blocks of up to `LANES`, interleaved so that each takes as long."""
    count = -(-len(situations) // LANES)
    for number in range(count):
        yield situations[number::count]
        progress(number + 1, count)
