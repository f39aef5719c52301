"""Which moves end the game, so that a person can be told before making one."""

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, TRUNCATED

WINS = "wins"
LOSES = "loses"
ENDS = "ends"

_QUICK_TRIALS = 4
"""For each move, to rule out most of them cheaply."""
_THOROUGH_TRIALS = 2048
"""For each of the rest. A 1-in-200 outcome is missed with a chance of (199/200)^2048 = 1/29,000."""


def final_moves(position: Batch) -> dict[str, str]:
    """By name, the moves that always end a batch's first game: each `wins`, `loses` or `ends` it.

    Moves are tried on copies with freshly drawn dice and hidden cards, so nothing hidden leaks.
    """
    if position.states["ending"][0] != RUNNING:
        return {}
    actions = np.flatnonzero(position.masks(position.rows[:1]))
    for trials in (_QUICK_TRIALS, _THOROUGH_TRIALS):
        outcomes = _try_moves(position, actions, trials)
        always_ends = (outcomes["ending"] != RUNNING).all(axis=1)
        actions = actions[always_ends]
        outcomes = outcomes[always_ends]
        if len(actions) == 0:
            return {}
    actor = position.states["actor"][0]
    names = position.setup.action_names
    return {
        names[action]: _effect(ended, actor)
        for action, ended in zip(actions, outcomes, strict=True)
    }


def _try_moves(position: Batch, actions: np.ndarray, trials: int) -> np.ndarray:
    """The records `[actions, trials]` after each action, in resampled copies of the first game."""
    copies = position.take(np.zeros(len(actions) * trials, np.int64))
    copies.resample(copies.rows, copies.rows.astype(np.uint64))
    copies.play(copies.rows, np.repeat(actions, trials))
    return copies.states.reshape(len(actions), trials)


def _effect(ended: np.ndarray, seat: int) -> str:
    """`WINS` or `LOSES` if all these finished games went that way for the seat; else `ENDS`."""
    won = ended["won"][:, seat] != 0
    lost = ~won & (ended["ending"] != TRUNCATED)
    if won.all():
        return WINS
    return LOSES if lost.all() else ENDS
