"""A coach's hint for a person who is playing."""

from dataclasses import dataclass

from zenv.analysis.advice import Rating, rate_moves
from zenv.engine.batch import Batch
from zenv.players.agent import Agent


@dataclass(frozen=True)
class Hint:
    coach: str
    moves: list[Rating]
    """Every legal move, the coach's favourite first."""
    value: float | None
    """A network's estimate of the reward to come."""


def hint(coach: Agent, position: Batch) -> Hint:
    """For the first game of a batch, which is left exactly as it was."""
    return Hint(coach.name, *rate_moves(coach, position))
