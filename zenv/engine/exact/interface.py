"""The interface of an exact solver for a game of one or two players.

zenv passes the solver a function that returns an agent's action probabilities, so a solver need not
know how agents are loaded. A `Strategy` is the solver's own tabular form of such a policy.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from zenv.engine.batch import Batch
from zenv.support.progress import Progress

FEWEST_TURNS = 500
"""A lower `max_turns` is taken to change best play. The dice games' solvers refuse it."""

Probabilities = Callable[[Batch, np.ndarray], np.ndarray]
"""A policy: from a batch and some of its rows to action probabilities, `[rows, actions]`."""

Strategy = TypeVar("Strategy")


class Figure(NamedTuple):
    """A named statistic. `is_chance` marks a probability."""

    name: str
    meaning: str
    value: float
    is_chance: bool = True


class WinRates(NamedTuple):
    """How often one player wins against another."""

    by_seat: tuple[float, ...]
    """The player's chance of winning from each seat."""
    error: float
    """A bound on how far the solver's truncations can have moved the mean of the seats."""
    losses: tuple[float, ...] | None = None
    """How often the other player wins; for a team, how often it scores nothing. None in a game
    that always has one winner."""

    @property
    def mean(self) -> float:
        return sum(self.by_seat) / len(self.by_seat)

    @property
    def score(self) -> float:
        """The mean score. Whatever is not a plain win or loss counts as a half."""
        if self.losses is None:
            return self.mean
        return (1 + self.mean - sum(self.losses) / len(self.losses)) / 2


class Reply(NamedTuple):
    """The best response to a strategy: its win rates, and its actions for rows of a batch."""

    win_rates: WinRates
    choose: Callable[[Batch, np.ndarray], np.ndarray]
    counts_turns: bool = False
    """Whether those depend on the number of the turn."""


class Decisions(NamedTuple):
    """Some of the positions in which a player has to decide."""

    batch: Batch
    frequencies: np.ndarray
    """`[positions]`: the expected visits in a game, averaged over both seats."""
    probabilities: np.ndarray  # [positions, actions]: the player's policy
    win_chances: np.ndarray  # [positions, actions]: the action values under optimal play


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
    """The solution of one setup. A game with one of its own also has a bot named `optimal`."""

    chart: Chart | None

    def first_seat_win_rate(self) -> float:
        """The chance that seat 0 wins when both play optimally."""

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: the actor's expected score under optimal play; NaN if illegal."""

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        """Statistics that only this game has: of the game itself, or of one strategy."""

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        """Tabulate a policy on the positions that arise at least `rarest` times a game."""

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        """How often `strategy` beats `other`. An unfinished game is a win for neither."""

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        """The best response to `strategy`."""

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions in which `strategy` decides against `other`, in chunks."""
