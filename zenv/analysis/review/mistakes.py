"""A move that gave up some chance of winning, as every kind of review reports it."""

from dataclasses import dataclass

from zenv.engine.batch import Batch
from zenv.reports.tables import Column
from zenv.stats.estimate import Estimate, Measured


@dataclass(frozen=True)
class JudgedMove(Measured):
    """A move beside a better one."""

    _main = "loss"

    position: str
    move: str
    better_move: str
    loss: float
    """The win chance that the move gives up. In an exact review, its interval has no width."""


@dataclass(frozen=True)
class Mistake(JudgedMove):
    """One of an agent's mistakes, with how often it makes it."""

    frequency: float
    """How often in a game the position arises and the agent makes this move."""
    cost: float
    """The loss times the frequency."""


@dataclass(frozen=True)
class ReplayMistake(JudgedMove):
    """A mistake at one moment of a recorded game."""

    number: int
    """The move's number in the game, counting all seats' moves from 1."""
    note: str | None = None
    """What the bot returned with its move."""

    @classmethod
    def _field_names(cls) -> list[str]:
        """The number comes first."""
        return ["number", *(name for name in super()._field_names() if name != "number")]


def exactly(value: float) -> Estimate:
    """A solver's figure, whose interval has no width."""
    return Estimate(value, value, value)


def mistake_columns(exact: bool, measure: str) -> list[Column]:
    """The columns that show a `JudgedMove`. An exact review needs none for the interval."""
    columns = [
        Column.text("played", "move"),
        Column.text("better", "better_move"),
        Column.percent(f"{measure} lost", "loss"),
    ]
    if not exact:
        columns.append(Column.interval())
    return columns


def in_words(batch: Batch, row: int) -> str:
    """A position as text, in which the player to move is called the agent."""
    players = batch.setup.players
    role = "Teammate" if batch.setup.game.cooperative else "Opponent"
    names = [role if players == 2 else f"{role} {seat}" for seat in range(players)]
    names[batch.states["actor"][row]] = "Agent"
    return batch.text(row, names)
