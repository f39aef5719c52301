"""Each game's result with the luck taken out, where a solver knows every position's value.

A seat's win chance under best play changes in two ways: by what a move gives up, and by what the
dice then do. The second has a mean of zero whoever plays, so leaving it out keeps the result's mean
and removes most of its variance:

    adjusted result = 0.5 - (what the seat's moves gave up) + (what its opponent's moves gave up)

A solver counts a draw as half a win, so a drawn game then loses that half. A team's result is its
chance at the start, less all that it gave up.

Only the moves are looked at, so it does not matter how an agent chose them.
"""

import threading

import numpy as np

from zenv.arena.match import Match
from zenv.engine.batch import Batch
from zenv.engine.endings import TRUNCATED
from zenv.engine.solver import ignores_turn_limit, solver_for, start_chances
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
        states, given_up = batch.states, self._given_up
        if self._setup.is_team:
            given_up = given_up.sum(axis=1, keepdims=True)
            results = start_chances(self._setup)[0] - given_up
        else:
            results = EVEN - given_up + given_up[:, ::-1]
        # So far this estimates the solver's value of the last position, which is not always a win.
        last = seat_win_chances(batch)
        if len(cut := np.flatnonzero(states["ending"] == TRUNCATED)):
            before = Batch(self._setup, self._last_states.take(cut))
            last[cut] = seat_win_chances(as_solver_sees(before, self._last_actions[cut]))
        sides = results.shape[1]
        return np.stack([results + (states["won"][:, :sides] - last[:, :sides]), given_up])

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
    is_team, rows = positions.setup.is_team, positions.running()
    won = positions.states["won"][:, : positions.setup.players].astype(float)
    chances = won if is_team else (1 + won - won[:, ::-1]) / 2
    if len(rows):
        best = np.nanmax(solver_for(positions.setup).win_chances(positions, rows), axis=1)
        chances[rows] = (best if is_team else 1 - best)[:, None]
        chances[rows, positions.states["actor"][rows]] = best
    return chances


def as_solver_sees(positions: Batch, actions: np.ndarray) -> Batch:
    """Play moves that `max_turns` cut off: with the same dice, and unless the solver knows of that
    limit, without it.
    """
    after = positions.take(positions.rows)
    if ignores_turn_limit(positions.setup):
        after.states["max_turns"] = 0
    after.play(after.rows, actions)
    return after
