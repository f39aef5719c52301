"""Each game's result with the luck taken out, where a solver knows every position's value.

A seat's win chance under best play changes in two ways: by what a move gives up, and by what the
dice then do. The second has a mean of zero whoever plays, so leaving it out keeps the result's mean
and removes most of its variance:

    adjusted result = 0.5 - (what the seat's moves gave up) + (what its opponent's moves gave up)

Only the moves are looked at, so it does not matter how an agent chose them.
"""

import threading

import numpy as np

from zenv.arena.match import Match
from zenv.engine.batch import Batch
from zenv.engine.solver import solver_for
from zenv.engine.state import TRUNCATED
from zenv.players.agent import Agent

EVEN = 0.5
"""The start's mean value over both seats. Using each seat's own value would only add variance."""
MOVES_AT_ONCE = 1 << 16


class ExactAccounts:
    """Watches a batch of games being played, and charges each seat for what its moves give up."""

    def __init__(self, best: Agent, table: Match, deals: range, threads: int) -> None:
        """`best` is the solver's own bot."""
        setup, games = table.setup, len(deals)
        self._setup, self._best = setup, best
        self._given_up = np.zeros((games, setup.players))
        self._queued: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._queued_moves, self._lock = 0, threading.Lock()
        self._last_states = np.zeros(games, setup.dtype)
        self._last_actions = np.zeros(games, np.int64)

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Queue the moves that differ from best play. Finding those is quicker than valuing all."""
        states = batch.states
        late = 2 * states["turns"][rows] >= states["max_turns"][0]  # these may be truncated
        self._last_states[rows[late]] = states.take(rows[late])
        self._last_actions[rows[late]] = actions[late]
        differs = actions != self._best.choose(batch, rows)
        with self._lock:
            self._queued.append((rows[differs], states.take(rows[differs]), actions[differs]))
            self._queued_moves += len(self._queued[-1][0]) + 1
            if self._queued_moves >= MOVES_AT_ONCE:
                self._charge()

    def close(self, batch: Batch) -> np.ndarray:
        """Once all games are over: the results, and the chances given up. `[2, games, seats]`"""
        self._charge()
        results = EVEN - self._given_up + self._given_up[:, ::-1]
        if len(cut := np.flatnonzero(batch.states["ending"] == TRUNCATED)):
            # Nobody wins these, so each seat loses the chance that it still had.
            before = Batch(self._setup, self._last_states.take(cut))
            results[cut] -= seat_win_chances(without_turn_limit(before, self._last_actions[cut]))
        return np.stack([results, self._given_up])

    def _charge(self) -> None:
        """Value the queued moves, and add their losses to the seats that made them."""
        moves, self._queued, self._queued_moves = self._queued, [], 0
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
    """Each seat's chance under best play, or its result in a finished game. `[games, seats]`"""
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
