"""Help for a person who is about to move: a coach's hint, and which moves end the game."""

from dataclasses import dataclass

import numpy as np

from zenv.analysis.advice import Rating, rate_moves
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.players.agent import Agent

WINS, LOSES, ENDS = "wins", "loses", "ends"

_SAMPLES = (4, 2048)
"""Trials per move, in two passes. A 1-in-200 outcome is missed with (199/200)^2048 = 1/29,000."""


@dataclass(frozen=True)
class Hint:
    coach: str
    moves: list[Rating]
    """Every legal move, the coach's favourite first."""
    value: float | None
    """A network's estimate of the reward to come."""


def hint(coach: Agent, position: Batch) -> Hint:
    """The coach's advice in the first game of a batch, which is not modified."""
    return Hint(coach.name, *rate_moves(coach, position))


def final_moves(position: Batch) -> dict[str, str]:
    """By name, the moves that always end a batch's first game: each `wins`, `loses` or `ends` it.

    Moves are tried on copies with freshly drawn dice and hidden cards, so nothing hidden leaks.
    """
    if position.states["ending"][0] != RUNNING:
        return {}
    actions = np.flatnonzero(position.masks(position.rows[:1]))
    for samples in _SAMPLES:
        copies = position.take(np.zeros(len(actions) * samples, np.int64))
        copies.resample(copies.rows, copies.rows.astype(np.uint64))
        copies.play(copies.rows, np.repeat(actions, samples))
        after = copies.states.reshape(len(actions), samples)  # [actions, samples]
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
