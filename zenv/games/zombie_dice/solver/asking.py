"""Learning how a player plays, by asking about the positions that their own turns reach."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import Probabilities
from zenv.games.zombie_dice.rules import ROLL
from zenv.games.zombie_dice.solver.best import greedy_bank_probs
from zenv.games.zombie_dice.solver.calls import kernels
from zenv.games.zombie_dice.solver.scoreboard import Scoreboard
from zenv.games.zombie_dice.solver.turn import LANES, the_turn
from zenv.support.progress import Progress

TIE_LEVELS = 30
"""A tie further past the goal than this counts as one this far past it."""
POSITIONS_AT_ONCE = 1 << 13

_DICE_FIELDS = ("cup", "showing", "rolled_colours", "rolled_faces")


def scoreboard_keys(states: np.ndarray) -> np.ndarray:
    """Tells apart all scoreboards that a player can, even where the rules do not."""
    scores = states["score"][:, :2].astype(int)
    excess = np.maximum(scores[:, 1] - states["goal"].astype(int) - TIE_LEVELS, 0)
    first, second = (scores - (excess * states["tie_break"])[:, None]).T
    return ((first * 1000 + second) * 2 + states["tie_break"]) * 2 + states["actor"]


class Answers(NamedTuple):
    batch: Batch
    nodes: np.ndarray
    lanes: np.ndarray
    probabilities: np.ndarray
    visits: np.ndarray
    """By node and lane, how often a turn meets it."""


class Strategy:
    """A player's chances of banking each number of brains, in every situation.

    In a position that arises less often than `rarest` in a game, the player is taken to stop.
    """

    def __init__(
        self, setup: Setup, board: Scoreboard, probabilities: Probabilities, rarest: float
    ) -> None:
        self._board, self._probabilities, self.rarest = board, probabilities, rarest
        self.bank_probs = np.tile(greedy_bank_probs(), (len(board), 1))
        self.weights = np.zeros(len(board))
        """How often each situation was expected to arise, when it was asked about."""
        self.doubts = np.ones(len(board))
        """The chance that its turn runs into a cut-off."""
        positions = the_turn().positions
        self._positions = Batch.blank(setup, len(positions))
        for name in _DICE_FIELDS:
            self._positions.states[name] = positions[name]
        self._positions.refresh_masks()

    def learn(self, situations: np.ndarray, weights: np.ndarray, progress: Progress) -> None:
        for block in blocks(situations, progress):
            for _ in self.ask(block, weights[block]):
                pass

    def ask(self, situations: np.ndarray, weights: np.ndarray) -> Iterator[Answers]:
        """Follow a turn in each of these situations, and then note what came of it."""
        turn, width, rarest = the_turn(), len(situations), self.rarest / weights
        flow, scoreboards = turn.slots(width), self._board.situations.take(situations)
        banks, doubts = turn.begin(flow), np.zeros(width)
        for first, stop in turn.layers:
            picked = np.empty((2, (stop - first) * width), np.int64)
            count = kernels().pick(turn.nodes, first, stop, flow, rarest, picked, doubts)
            rolls, answers = np.zeros((stop - first, width), np.float32), []
            for at in range(0, count, POSITIONS_AT_ONCE):
                nodes, lanes = piece = picked[:, at : min(at + POSITIONS_AT_ONCE, count)].copy()
                batch = self._set_up(piece, scoreboards)
                probabilities = self._probabilities(batch, batch.rows)
                rolls[nodes - first, lanes] = probabilities[:, ROLL]
                answers.append(Answers(batch, nodes, lanes, probabilities, flow[::2]))
            turn.follow(first, rolls, flow, banks)
            yield from answers
        self.bank_probs[situations], self.doubts[situations] = banks.T, doubts
        self.weights[situations] = weights

    def _set_up(self, picked: np.ndarray, scoreboards: np.ndarray) -> Batch:
        positions = self._positions
        states = np.empty(picked.shape[1], positions.setup.dtype)
        kernels().set_up(states, picked, the_turn().nodes, positions.states, scoreboards)
        return Batch(positions.setup, states)


def blocks(situations: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Each block is spread over the whole list, so that all take about as long."""
    count = -(-len(situations) // LANES)
    for number in range(count):
        yield situations[number::count]
        progress(number + 1, count)
