"""Which moves are sure to end the game, so that a player can be told before making one."""

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.state import RUNNING, TRUNCATED

WINS, LOSES, ENDS = "wins", "loses", "ends"

_SAMPLES = (4, 2048)
"""A quick look rules out nearly every move. The second misses a 1 in 200 escape once in 30,000."""


def final_moves(position: Batch) -> dict[str, str]:
    """By name, each move that ends a batch's first game, and whether it `wins`, `loses` or `ends`.

    Moves are tried on copies whose dice and hidden cards are drawn afresh, so nothing leaks.
    """
    if position.states["ending"][0] != RUNNING:
        return {}
    actions = np.flatnonzero(position.masks(position.rows[:1]))
    for samples in _SAMPLES:
        copies = position.take(np.zeros(len(actions) * samples, np.int64))
        copies.resample(copies.rows, copies.rows.astype(np.uint64))
        copies.play(copies.rows, np.repeat(actions, samples))
        after = copies.states.reshape(len(actions), samples)
        final = (after["ending"] != RUNNING).all(axis=1)
        actions, after = actions[final], after[final]
        if not len(actions):
            return {}
    won = after["won"][..., position.states["actor"][0]] != 0
    lost = ~won & (after["ending"] != TRUNCATED)
    return {
        position.setup.action_names[action]: WINS if wins else LOSES if loses else ENDS
        for action, wins, loses in zip(actions, won.all(axis=1), lost.all(axis=1), strict=True)
    }
