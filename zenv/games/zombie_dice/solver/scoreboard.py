"""The game from turn to turn. A situation is the scoreboard as a turn begins.

`bank_probs` has a row for each situation: the chance that the turn banks each number of brains.
"""

from collections.abc import Callable

import numpy as np

from zenv.engine.exploring import explore
from zenv.engine.state import RUNNING
from zenv.games.zombie_dice.numbering import TURN_SCORES
from zenv.games.zombie_dice.solver.calls import after_banking, opening
from zenv.games.zombie_dice.solver.turn import the_turn
from zenv.support.progress import Progress

MOST_TURNS = 5000
"""Games are followed for no longer than this."""
SETTLED = 5e-4
"""A turn is not solved again for a smaller change in its payoffs, which costs about its square."""
NEGLIGIBLE = 1e-8
"""Nor if the change, times how often the situation arises, is below this."""
MOST_ROUNDS = 50

_BANKED = np.arange(TURN_SCORES)


class Scoreboard:
    """Situations with one key count as one. After them come two ends: a win for each seat."""

    def __init__(self, goal: int, keys_of: Callable[[np.ndarray], np.ndarray]) -> None:
        self._keys_of = keys_of
        self._keys, self.situations = explore(opening(goal), _successors, keys_of)
        self.actors = self.situations["actor"].astype(int)
        self.start = int(self.find(opening(goal))[0])
        self.after = self.find(after_banking(self.situations, _BANKED)).reshape(-1, TURN_SCORES)

    def __len__(self) -> int:
        return len(self.situations)

    def find(self, states: np.ndarray) -> np.ndarray:
        running = np.searchsorted(self._keys, self._keys_of(states))
        winners = states["won"][:, 1].astype(int)
        return np.where(states["ending"] == RUNNING, running, len(self) + winners)

    def play(self, bank_probs: np.ndarray, turns: int) -> tuple[np.ndarray, float]:
        """How often a game meets each situation and end; and its chance of outlasting the count."""
        now: np.ndarray = np.zeros(len(self) + 2)
        now[self.start] = 1
        visits = np.zeros_like(now)
        for _ in range(min(turns, MOST_TURNS)):
            visits += now
            now = np.bincount(self.after.ravel(), (now[:-2, None] * bank_probs).ravel(), len(now))
            if now[:-2].sum() < 1e-15:
                break
        visits[-2:] += now[-2:]
        return visits, float(now[:-2].sum()) if turns > MOST_TURNS else 0.0

    def values(self, bank_probs: np.ndarray, seat: int) -> np.ndarray:
        """A seat's chance of winning from each situation and end."""
        values = np.zeros(len(self) + 2)
        values[len(self) + seat] = 1
        for _ in range(MOST_TURNS):
            before = values[:-2].copy()
            values[:-2] = np.einsum("ij,ij->i", bank_probs, values[self.after])
            if np.abs(values[:-2] - before).max() < 1e-15:
                break
        return values

    def payoffs(self, values: np.ndarray, seat: int) -> np.ndarray:
        """What each bank is worth to the actor, who is either that seat or out to stop it."""
        return np.where(self.actors[:, None] == seat, values[self.after], 1 - values[self.after])

    def improve(
        self, bank_probs: np.ndarray, weights: np.ndarray, seat: int, progress: Progress
    ) -> np.ndarray:
        """Policy iteration, in place, on the situations with weight. Returns the seat's values."""
        solved_for = np.full(bank_probs.shape, -1.0)
        for round_number in range(MOST_ROUNDS):
            values = self.values(bank_probs, seat)
            payoffs = self.payoffs(values, seat)
            change = np.abs(payoffs - solved_for).max(axis=1)
            stale = np.flatnonzero((change > SETTLED) & (change * weights > NEGLIGIBLE))
            if not len(stale):
                progress(1, 1)
                return values
            progress(round_number, round_number + 2)
            solved_for[stale] = payoffs[stale]
            bank_probs[stale] = best_bank_probs(payoffs[stale])
        raise ArithmeticError("policy iteration did not settle")


def distinct(payoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that differ by a millionth or more, and for each row the one that stands for it."""
    _, first, same = np.unique(payoffs.round(6), return_index=True, return_inverse=True, axis=0)
    return payoffs[first], same.ravel()


def best_bank_probs(payoffs: np.ndarray) -> np.ndarray:
    payoffs, same = distinct(payoffs)
    return the_turn().best_bank_probs(payoffs)[same]


def _successors(states: np.ndarray) -> np.ndarray:
    after = after_banking(states, _BANKED)
    return after.take(np.flatnonzero(after["ending"] == RUNNING))
