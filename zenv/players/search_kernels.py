"""The compiled half of the `search` agent, as a template: see `engine/_numba/jit.py`."""

from typing import Any

import numpy as np

from zenv.engine._numba.intrinsics import clone
from zenv.engine._numba.jit import kernel
from zenv.engine.chance import DICE, derive
from zenv.engine.endings import is_over
from zenv.engine.state import Record

game: Any = None
engine: Any = None

MAX_ROLLOUT_MOVES = 2001  # the move that is tried, and 2,000 more


@kernel
def try_moves(
    states: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    worlds: tuple[int, int],
    usual: np.ndarray,
    candidates: np.ndarray,
    bots: np.ndarray,
    lookups: np.ndarray,
    gains: np.ndarray,
) -> None:
    """In each of `range(*worlds)`, play out the usual move and every candidate.

    `rows`, `keys` and `usual` are `[games]`, and `candidates` is bool `[games, actions]`. Each
    candidate's gain on the usual move, and its square, are added to `gains`, `[games, actions, 2]`.
    """
    for i in range(len(rows)):
        for number in range(*worlds):
            key = derive(keys[i], number)
            world = clone(states[rows[i]])
            engine.redraw(world, key)
            baseline = roll_out(world, key, usual[i], bots[0], lookups)
            for action in range(candidates.shape[1]):
                if candidates[i, action]:
                    gain = roll_out(world, key, action, bots[0], lookups) - baseline
                    gains[i, action, 0] += gain
                    gains[i, action, 1] += gain * gain


def roll_out(world: Record, key: Any, action: int, bot: Record, lookups: np.ndarray) -> float:
    """The actor's return from this action, if the bot then plays every seat."""
    s = clone(world)
    for _ in range(MAX_ROLLOUT_MOVES):
        if not play_on(s, world, key, action):
            break
        action = game.play_bot(s, bot, lookups)
    return game.worth(s, world.actor)


@kernel
def step_rollouts(
    states: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    worth: np.ndarray,
    going_on: np.ndarray,
) -> None:
    """One move of each of many rollouts, for an agent that moves outside the kernels."""
    for i, row in enumerate(rows):
        going_on[row] = play_on(states[row], starts[row], keys[row], actions[i])
        worth[row] = game.worth(states[row], starts[row].actor)


def play_on(s: Record, start: Record, key: Any, action: int) -> bool:
    """Make a rollout's next move, and return whether it has further to go."""
    turn = s.turns
    engine.move(s, action)
    if s.turns != turn:
        # Each later turn gets the same dice whichever move was tried, so that luck cancels.
        s.dice_stream = derive(derive(key, DICE), s.turns)
    return not is_over(s) and game.chapter(s) == game.chapter(start)
