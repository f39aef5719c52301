"""What an agent would do in a position, and the exact win chances where a solver knows them."""

from dataclasses import dataclass

import numpy as np

from zenv.analysis.exact_values import win_chances
from zenv.engine.batch import Batch
from zenv.errors import AgentError, NoSolverError, ZenvError
from zenv.players.agent import Agent, Opinion


@dataclass(frozen=True)
class Rating:
    move: str
    probability: float
    win_chance: float | None
    """Exact, with best play by everybody from then on."""


@dataclass(frozen=True)
class Advice:
    coach: str
    moves: list[Rating]
    """Every legal move, the coach's favourite first."""
    value: float | None
    """A network's estimate of the reward to come."""


def advise(coach: Agent, position: Batch) -> Advice:
    """Advice for the first game of a batch, which is left exactly as it was."""
    batch = position.take(position.rows[:1])
    chances = _win_chances(batch)
    opinion = _opinion(coach.fresh(), batch)
    moves = [
        Rating(
            batch.setup.action_names[action],
            float(opinion.probabilities[0, action]),
            None if chances is None else float(chances[action]),
        )
        for action in np.flatnonzero(batch.masks(batch.rows))
    ]
    moves.sort(key=lambda rating: (-rating.probability, -(rating.win_chance or 0)))
    return Advice(coach.name, moves, None if opinion.values is None else float(opinion.values[0]))


def _opinion(coach: Agent, batch: Batch) -> Opinion:
    try:
        return coach.opinion(batch, batch.rows)
    except AgentError:
        raise
    except ZenvError:  # a bot that rolls its own dice cannot tell its chances, but it can choose
        return Opinion(np.eye(len(batch.setup.action_names))[coach.choose(batch, batch.rows)])


def _win_chances(batch: Batch) -> np.ndarray | None:
    try:
        return win_chances(batch, batch.rows)[0]
    except NoSolverError:
        return None
