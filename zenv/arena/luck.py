"""Each game's result with the luck taken out, where a solver knows every position's value.

A seat's win chance under best play changes by what a move gives up, and by what the dice then do.
The second has a mean of zero whoever plays. Leaving it out keeps the result's mean, and little of
its variance. Only the moves are looked at, so it does not matter how an agent chose them.
"""

import functools
import threading

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import solver_for
from zenv.engine.state import TRUNCATED
from zenv.errors import NoSolverError
from zenv.players.agent import Agent
from zenv.players.loading import resolve

EVEN = 0.5
"""The start's value over both seats. Each seat's own would only add the variance between them."""
MOVES_AT_ONCE = 1 << 16


@functools.lru_cache(maxsize=4)
def require_best_play(setup: Setup) -> Agent:
    """The solver's own bot. This solves the game, or says why luck cannot be taken out of it."""
    try:
        solver_for(setup)
    except NoSolverError as error:
        raise NoSolverError(
            f"luck adjustment needs a solver, so leave it out here and count more games: {error}"
        ) from None
    return resolve("optimal", setup)


class LuckAccounts:
    """Watches a batch of games being played, and charges each seat for what its moves give up."""

    def __init__(self, setup: Setup, games: int) -> None:
        self._setup, self._best = setup, require_best_play(setup)
        self._given_up = np.zeros((games, setup.players))
        self._unpriced: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._waiting, self._lock = 0, threading.Lock()
        self._last_states = np.zeros(games, setup.dtype)
        self._last_actions = np.zeros(games, np.int64)

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Most moves are the best, and the solver's bot tells that sooner than its values."""
        states = batch.states
        late = 2 * states["turns"][rows] >= states["max_turns"][0]  # these may be truncated
        self._last_states[rows[late]] = states.take(rows[late])
        self._last_actions[rows[late]] = actions[late]
        other = actions != self._best.choose(batch, rows)
        with self._lock:
            self._unpriced.append((rows[other], states.take(rows[other]), actions[other]))
            self._waiting += len(self._unpriced[-1][0]) + 1
            if self._waiting >= MOVES_AT_ONCE:
                self._charge()

    def close(self, batch: Batch) -> np.ndarray:
        """Once all are over: the adjusted results, and the chance given up. (2, games, seats)"""
        self._charge()
        results = EVEN - self._given_up + self._given_up[:, ::-1]
        if len(cut := np.flatnonzero(batch.states["ending"] == TRUNCATED)):
            # Nobody wins these, so each seat loses the chance that it still had.
            before = Batch(self._setup, self._last_states.take(cut))
            results[cut] -= seat_win_chances(without_turn_limit(before, self._last_actions[cut]))
        return np.stack([results, self._given_up])

    def _charge(self) -> None:
        moves, self._unpriced, self._waiting = self._unpriced, [], 0
        if not any(len(rows) for rows, _, _ in moves):
            return
        rows, states, actions = (
            np.concatenate(column, dtype=column[0].dtype) for column in zip(*moves, strict=True)
        )
        losses, _ = move_losses(Batch(self._setup, states), actions)
        np.add.at(self._given_up, (rows, states["actor"]), losses)


def move_losses(positions: Batch, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each running game, the win chance that its action gives up, and the best action.

    Anything but a legal action forfeits, and so gives up all of it.
    """
    chances = np.nan_to_num(solver_for(positions.setup).win_chances(positions, positions.rows))
    kept = chances.sum(axis=1, where=np.arange(chances.shape[1]) == actions[:, None])
    return chances.max(axis=1) - kept, chances.argmax(axis=1)


def seat_win_chances(positions: Batch) -> np.ndarray:
    """Each seat's chance under best play, or its result in a finished game. (games, seats)"""
    chances, rows = positions.states["won"][:, :2].astype(float), positions.running()
    if len(rows):
        best = np.nanmax(solver_for(positions.setup).win_chances(positions, rows), axis=1)
        actors = positions.states["actor"][rows]
        chances[rows, actors], chances[rows, 1 - actors] = best, 1 - best
    return chances


def without_turn_limit(positions: Batch, actions: np.ndarray) -> Batch:
    """Where these actions would have led, with the same dice, had `max_turns` not cut them off."""
    after = positions.take(positions.rows)
    after.states["max_turns"] = 0
    after.play(after.rows, actions)
    return after
