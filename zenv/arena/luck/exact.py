"""Each game's result with the luck taken out, where a solver knows every position's value.

A seat's win chance under best play changes in two ways: by what a move gives up, and by what the
dice then do. The second has a mean of zero whoever plays, so leaving it out keeps the result's mean
and removes most of its variance:

    adjusted score = 0.5 - (what the seat's moves gave up) + (what its opponent's moves gave up)

A team's is its chance at the start, less all that it gave up. The luck is the rest of the score.

Only the moves are looked at, so it does not matter how an agent chose them.
"""

import threading
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match
from zenv.arena.played import Luck
from zenv.engine.batch import Batch
from zenv.engine.endings import TRUNCATED
from zenv.engine.solver import ignores_turn_limit, solver_for, start_chances
from zenv.players.agent import Agent

EVEN = 0.5
"""The start's mean value over both seats. Using each seat's own value would only add variance."""
MOVES_AT_ONCE = 1 << 16


class _Moves(NamedTuple):
    rows: np.ndarray  # [moves]: their games
    states: np.ndarray  # [moves]: the positions before them
    actions: np.ndarray  # [moves]


class ExactAccounts:
    """Watches a batch of games being played, and charges each seat for what its moves give up."""

    def __init__(self, best: Agent, match: Match, deals: range, threads: int) -> None:
        """`best` is the solver's own bot."""
        self._setup = match.setup
        self._best = best
        self._given_up = np.zeros((len(deals), match.setup.players))
        self._lock = threading.Lock()
        self._queue: list[_Moves] = []
        self._queued_moves = 0
        self._is_near_limit = np.zeros(len(deals), bool)  # only these games have a last move
        self._last_states = np.zeros(len(deals), match.setup.dtype)
        self._last_actions = np.zeros(len(deals), np.int64)

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Queue the moves that differ from best play. Finding those is quicker than valuing all."""
        states = batch.states
        may_be_cut_off = 2 * states["turns"][rows] >= states["max_turns"][0]
        self._is_near_limit[rows[may_be_cut_off]] = True
        self._last_states[rows[may_be_cut_off]] = states.take(rows[may_be_cut_off])
        self._last_actions[rows[may_be_cut_off]] = actions[may_be_cut_off]

        differs = actions != self._best.choose(batch, rows)
        if not differs.any():
            return
        with self._lock:
            self._queue.append(_Moves(rows[differs], states.take(rows[differs]), actions[differs]))
            self._queued_moves += int(differs.sum())
            if self._queued_moves >= MOVES_AT_ONCE:
                self._charge()

    def close(self, batch: Batch) -> Luck:
        """The luck is the last position's value, less what the moves alone would have left."""
        self._charge()
        if self._setup.is_team:
            given_up = self._given_up.sum(axis=1, keepdims=True)
            by_skill = start_chances(self._setup)[0] - given_up
        else:
            given_up = self._given_up
            by_skill = EVEN - given_up + given_up[:, ::-1]

        scores = seat_win_chances(batch)
        last_values = scores.copy()
        cut_off = np.flatnonzero((batch.states["ending"] == TRUNCATED) & self._is_near_limit)
        if len(cut_off):
            before = Batch(self._setup, self._last_states.take(cut_off))
            after = as_solver_sees(before, self._last_actions[cut_off])
            last_values[cut_off] = seat_win_chances(after)
        sides = by_skill.shape[1]
        lost_by_cut_off = np.maximum(last_values - scores, 0)[:, :sides]
        return Luck(last_values[:, :sides] - by_skill, given_up + lost_by_cut_off)

    def _charge(self) -> None:
        """Value the queued moves, and add their losses to the seats that made them."""
        if not self._queue:
            return
        rows = np.concatenate([moves.rows for moves in self._queue])
        states = np.concatenate([moves.states for moves in self._queue], dtype=self._setup.dtype)
        actions = np.concatenate([moves.actions for moves in self._queue])
        self._queue.clear()
        self._queued_moves = 0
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
    """Each seat's chance under best play, or its score in a finished game. `[games, seats]`"""
    chances = positions.results().scores
    rows = positions.running()
    if len(rows):
        actors_chances = solver_for(positions.setup).win_chances(positions, rows)
        best = np.nanmax(actors_chances, axis=1)
        chances[rows] = (best if positions.setup.is_team else 1 - best)[:, None]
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
