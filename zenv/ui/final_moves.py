"""Which moves end the game, so that a person can be told before making one."""

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, Outcome

WINS = "wins"
SHARES = "shares"
DRAWS = "draws"
LOSES = "loses"
ENDS = "ends"
IN_WORDS = {
    WINS: "wins the game",
    SHARES: "shares the win",
    DRAWS: "draws the game",
    LOSES: "loses the game",
    ENDS: "ends the game",
}
_EFFECTS = {Outcome.WIN: WINS, Outcome.SHARED_WIN: SHARES, Outcome.DRAW: DRAWS, Outcome.LOSS: LOSES}

_QUICK_TRIALS = 4
"""For each move, to rule out most of them cheaply."""
_THOROUGH_TRIALS = 2048
"""For each of the rest. A 1-in-200 outcome is missed with a chance of (199/200)^2048 = 1/29,000."""


def final_moves(position: Batch) -> dict[str, str]:
    """By name, the moves that always end a batch's first game, each with a key of `IN_WORDS`.

    Moves are tried on copies with freshly drawn dice and hidden cards, so nothing hidden leaks.
    """
    if position.states["ending"][0] != RUNNING:
        return {}
    actions = np.flatnonzero(position.masks(position.rows[:1]))
    for trials in (_QUICK_TRIALS, _THOROUGH_TRIALS):
        outcomes = _try_moves(position, actions, trials)
        always_ends = (outcomes != Outcome.UNPLAYED).all(axis=1)
        actions = actions[always_ends]
        outcomes = outcomes[always_ends]
        if len(actions) == 0:
            return {}
    names = position.setup.action_names
    return {names[action]: _effect(own) for action, own in zip(actions, outcomes, strict=True)}


def _try_moves(position: Batch, actions: np.ndarray, trials: int) -> np.ndarray:
    """The actor's outcome `[actions, trials]` of each action, in resampled copies of the game."""
    copies = position.take(np.zeros(len(actions) * trials, np.int64))
    copies.resample(copies.rows, copies.rows.astype(np.uint64))
    copies.play(copies.rows, np.repeat(actions, trials))
    actor = position.states["actor"][0]
    return copies.results().outcomes[:, actor].reshape(len(actions), trials)


def _effect(outcomes: np.ndarray) -> str:
    """What a move does, from the outcomes of its trials. Unless they agree, it just `ENDS`."""
    first = Outcome(outcomes[0])
    return _EFFECTS.get(first, ENDS) if (outcomes == first).all() else ENDS
