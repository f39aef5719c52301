"""The compiled half of the `search` agent, as a template: see `engine/_numba/jit.py`."""

from typing import Any

import numpy as np

from zenv.engine._numba.intrinsics import clone
from zenv.engine._numba.jit import kernel
from zenv.engine.chance import DICE, derive
from zenv.engine.endings import TRUNCATED, is_over, score
from zenv.engine.state import Record

game: Any = None
engine: Any = None

MAX_ROLLOUT_MOVES = 2001  # the move that is tried, and 2,000 more


@kernel
def try_moves(
    states: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    first_world: int,
    end_world: int,
    usual: np.ndarray,
    candidates: np.ndarray,
    bots: np.ndarray,
    lookups: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Roll out the usual move and every candidate, in each of `range(first_world, end_world)`.

    `rows`, `keys` and `usual` are `[games]`, and `candidates` is bool `[games, actions]`. Each
    candidate's gain on the usual move, and its square, are added to `gains`, `[games, actions, 2]`.
    """
    for i in range(len(rows)):
        for number in range(first_world, end_world):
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
    return worth(s, world.actor)


@kernel
def step_rollouts(
    states: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    returns: np.ndarray,
    is_unfinished: np.ndarray,
) -> None:
    """Make one move in each of many rollouts, for an agent that chooses outside the kernels.

    `actions` has an entry for each of `rows`. The other arrays are indexed by row: `starts` holds
    the positions that are searched, and `returns` gets each rollout's worth so far to their actor.
    """
    for i, row in enumerate(rows):
        is_unfinished[row] = play_on(states[row], starts[row], keys[row], actions[i])
        returns[row] = worth(states[row], starts[row].actor)


def worth(s: Record, seat: int) -> float:
    """A rollout's return: the seat's score, scaled to 1 for a win and 0 for an even share.

    One that is unfinished counts as cut off. In a game of chapters, it is the shaped reward.
    """
    if game.searches_by_shaped:
        return game.shaped(s, seat)
    is_team = game.cooperative or s.players == 1
    sides = 2 if is_team else s.players
    ended = clone(s)
    if not is_over(s):
        ended.ending = TRUNCATED
    return (sides * score(ended, seat, is_team) - 1) / (sides - 1)


def play_on(s: Record, start: Record, key: Any, action: int) -> bool:
    """Make the next move of a rollout from `start`, and return whether it has further to go.

    A rollout ends with the game, or with the part of the game (its `chapter`) in which it began.
    """
    turn = s.turns
    engine.move(s, action)
    if s.turns != turn:
        # Each later turn gets the same dice whichever move was tried, so that luck cancels.
        s.dice_stream = derive(derive(key, DICE), s.turns)
    return not is_over(s) and game.chapter(s) == game.chapter(start)
