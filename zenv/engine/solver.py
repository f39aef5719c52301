"""What a game's exact solver provides. Solvers are for two seats, and know nothing of agents."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from zenv.catalogue import game_names
from zenv.engine.batch import Batch
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.support.progress import Progress

FEWEST_TURNS = 500
"""Best play ignores `max_turns`, so it must be beyond the length of any sensible game."""

Probabilities = Callable[[Batch, np.ndarray], np.ndarray]
"""For some rows of a batch, the chance that a player picks each action."""

Strategy = TypeVar("Strategy")


class Figure(NamedTuple):
    name: str
    meaning: str
    value: float
    is_chance: bool = True


class WinRates(NamedTuple):
    by_seat: tuple[float, float]
    error: float
    """The most by which the solver's cut-offs can have moved the mean of the two."""

    @property
    def mean(self) -> float:
        return sum(self.by_seat) / 2


class Reply(NamedTuple):
    """The way of playing that beats a strategy most often."""

    win_rates: WinRates
    choose: Callable[[Batch, np.ndarray], np.ndarray]


class Decisions(NamedTuple):
    """Some of the positions in which a player has to decide."""

    batch: Batch
    frequencies: np.ndarray
    """How often each arises in a game, with seats alternating."""
    probabilities: np.ndarray
    win_chances: np.ndarray


class Chart(NamedTuple):
    """A way to lay positions out on grids, to show how often one action is taken in each cell."""

    action: int
    panels: tuple[str, ...]
    x_label: str
    x_range: range
    y_label: str
    y_range: range
    place: Callable[[Batch], tuple[np.ndarray, np.ndarray, np.ndarray]]
    """Each position's panel, x and y. Those outside the ranges are left out."""


class Solver(Protocol[Strategy]):
    """The solution of one setup. A game that has one also has a bot named `optimal`."""

    chart: Chart | None

    def first_seat_win_rate(self) -> float:
        """Under best play by both."""

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """By game and action, the actor's chance of winning under best play; NaN if illegal."""

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        """Statistics that only this game has: of the game itself, or of one strategy."""

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        """Ask a player about the positions that arise at least `rarest` times a game."""

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        """How often the first wins. A game that nobody finishes is nobody's win."""

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply: ...

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions that the first meets in games against the second, a piece at a time."""


def require_long_games(max_turns: int) -> None:
    if max_turns < FEWEST_TURNS:
        raise NoSolverError(
            f"the solver plays as if there were no limit on turns, so it needs max_turns of "
            f"{FEWEST_TURNS} or more, not {max_turns}"
        )


@functools.lru_cache(maxsize=4)
def solver_for(setup: Setup) -> Solver:
    """Quick: the solving waits until a value is asked for."""
    if setup.game.solver is None:
        solved = " and ".join(name for name in game_names() if find_game(name).solver)
        raise NoSolverError(
            f"{setup.game.name} has no solver; there are solvers for {solved}, with two players. "
            "`zenv eval` and `zenv review` give estimates for any game"
        )
    return setup.game.solver(setup)


def has_solver(setup: Setup) -> bool:
    try:
        solver_for(setup)
    except NoSolverError:
        return False
    return True
