"""The game between turns, as a Markov chain. A *situation* is the scoreboard as a turn begins.

A policy is `bank_probs [situations, TURN_SCORES]`: the chance that the turn banks each number of
brains. Arrays over `[situations + 2]` end with the terminal states, in which seat 0 or 1 has won.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from zenv.engine.endings import RUNNING
from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.games.zombie_dice.numbering import TURN_SCORES, make_lookup
from zenv.games.zombie_dice.solver.turn import after_banking, explore, opening, standings, the_turn
from zenv.support.progress import Progress, no_progress

MOST_TURNS = 5000
"""The limit on iterations of the chain."""
PAYOFF_TOLERANCE = 5e-4
"""A turn is solved again only if a payoff changed by more. The value lost is about its square."""
NEGLIGIBLE = 1e-8
"""A turn is also not solved again if that change times its visits per game is below this."""
MOST_ROUNDS = 50  # of policy iteration
_ROUNDING = 1e-15

BANKED = np.arange(TURN_SCORES)
"""Every number of brains that a turn can bank."""


class Scoreboard:
    """The reachable situations. `after [situations, TURN_SCORES]` is where each bank leads.

    States to which `keys_of` gives the same key are one situation.
    """

    def __init__(self, goal: int, keys_of: Callable[[np.ndarray], np.ndarray]) -> None:
        self._keys_of = keys_of
        self._keys, self.situations = explore(opening(goal), _successors, keys_of)
        self.actors = self.situations["actor"].astype(int)
        self.start = int(self.find(opening(goal))[0])
        self.after = self.find(after_banking(self.situations, BANKED)).reshape(-1, TURN_SCORES)

    def __len__(self) -> int:
        return len(self.situations)

    def find(self, states: np.ndarray) -> np.ndarray:
        """`[states]`: the index of each state's situation, or of its terminal state."""
        running = np.searchsorted(self._keys, self._keys_of(states))
        winners = states["won"][:, 1].astype(int)
        return np.where(states["ending"] == RUNNING, running, len(self) + winners)

    def play(self, bank_probs: np.ndarray, turns: int) -> tuple[np.ndarray, float]:
        """Run the chain from the start for up to `turns` turns.

        Returns the expected visits `[situations + 2]`, and the chance that it is still running.
        """
        distribution: np.ndarray = np.zeros(len(self) + 2)
        distribution[self.start] = 1
        visits = np.zeros_like(distribution)
        for _ in range(min(turns, MOST_TURNS)):
            visits += distribution
            flows = distribution[:-2, None] * bank_probs  # [situations, TURN_SCORES]
            distribution = np.bincount(self.after.ravel(), flows.ravel(), len(distribution))
            if distribution[:-2].sum() < _ROUNDING:
                break
        visits[-2:] += distribution[-2:]
        return visits, float(distribution[:-2].sum())

    def chance_of_dragging(self, bank_probs: np.ndarray, seat: int, turns: int) -> float:
        """A bound on the chance that `seat`, by any play, makes a game last so many turns.

        It is allowed more than the dice allow: it aims at any score for its turn, gets that as
        often as anybody can, and otherwise gets the next best.
        """
        is_own = self.actors == seat
        hit_chances = _best_chance_of_each_bank()
        chances = np.append(np.ones(len(self)), [0, 0])
        for _ in range(min(turns, MOST_TURNS)):
            onward = chances[self.after]
            chances[:-2] = np.einsum("ij,ij->i", bank_probs, onward)
            own = onward[is_own]
            next_best, best = np.sort(own, axis=1)[:, -2:].T
            hits = hit_chances[own.argmax(axis=1)]
            chances[:-2][is_own] = hits * best + (1 - hits) * next_best
            if chances[self.start] < NEGLIGIBLE:
                break
        return float(chances[self.start])

    def values(self, bank_probs: np.ndarray, seat: int) -> np.ndarray:
        """`[situations + 2]`: a seat's chance of winning, V = sum(bank_probs * V[after])."""
        values = np.zeros(len(self) + 2)
        values[len(self) + seat] = 1
        for _ in range(MOST_TURNS):
            before = values[:-2].copy()
            values[:-2] = np.einsum("ij,ij->i", bank_probs, values[self.after])
            if np.abs(values[:-2] - before).max() < _ROUNDING:
                break
        return values

    def payoffs(self, values: np.ndarray, seat: int) -> np.ndarray:
        """`[situations, TURN_SCORES]`: the actor's value after each bank, given `seat`'s values."""
        return np.where(self.actors[:, None] == seat, values[self.after], 1 - values[self.after])

    def improve(
        self, bank_probs: np.ndarray, weights: np.ndarray, seat: int, progress: Progress
    ) -> np.ndarray:
        """Policy iteration on `bank_probs`, in place. Returns `seat`'s values.

        `weights [situations]` are visits per game; a situation with weight 0 keeps its policy.
        """
        solved_for = np.full(bank_probs.shape, -1.0)  # the payoffs that each turn was solved for
        for round_number in range(MOST_ROUNDS):
            values = self.values(bank_probs, seat)
            payoffs = self.payoffs(values, seat)
            change = np.abs(payoffs - solved_for).max(axis=1)
            stale = np.flatnonzero((change > PAYOFF_TOLERANCE) & (change * weights > NEGLIGIBLE))
            if not len(stale):
                progress(1, 1)
                return values
            progress(round_number, round_number + 2)
            solved_for[stale] = payoffs[stale]
            bank_probs[stale] = best_bank_probs(payoffs[stale])
        raise ArithmeticError("policy iteration did not settle")


def distinct(payoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Deduplicate rows to 6 decimals. Returns the distinct rows, and each row's index in them."""
    rounded = payoffs.round(6)
    _, first_rows, inverse = np.unique(rounded, return_index=True, return_inverse=True, axis=0)
    return payoffs[first_rows], inverse.ravel()


def best_bank_probs(payoffs: np.ndarray) -> np.ndarray:
    """`[turns, TURN_SCORES]`: the optimal policy for each row of payoffs, of the same shape."""
    distinct_payoffs, inverse = distinct(payoffs)
    return the_turn().best_bank_probs(distinct_payoffs)[inverse]


def _successors(states: np.ndarray) -> np.ndarray:
    """The running games that follow from these, after banking each number of brains."""
    after = after_banking(states, BANKED)
    return after.take(np.flatnonzero(after["ending"] == RUNNING))


# Optimal play

_SOURCE = Path(__file__).parents[1]
_BRAINS = BANKED.astype(float)[None]  # the payoffs of one turn that only counts brains


@functools.cache
def greedy_bank_probs() -> np.ndarray:
    """`[TURN_SCORES]`: what a turn banks under the policy that maximises expected brains."""
    return best_bank_probs(_BRAINS)[0]


@functools.cache
def _best_chance_of_each_bank() -> np.ndarray:
    """`[TURN_SCORES]`: the greatest chance that a turn banks exactly so many brains."""
    chances = best_bank_probs(np.eye(TURN_SCORES)).diagonal().astype(float)
    chances[0] = 1  # by rolling until it busts
    return chances


@functools.cache
def greedy_lookup() -> np.ndarray:
    """The policy lookup of the bot `greedy`, cached on disk."""

    def solve() -> Arrays:
        turn = the_turn()
        return {"lookup": make_lookup(turn.node_of, turn.best_bits(_BRAINS))}

    return cached_solution("zombie-dice-turn", _SOURCE, solve)["lookup"]


@functools.lru_cache(maxsize=4)
def best_play(goal: int) -> Arrays:
    """Solve the game, with a disk cache. Returns `optimal`'s policy `lookup`, and `values`.

    `values [standings + 2]` is seat 0's chance of winning; the last two are the terminal states.
    """

    def solve() -> Arrays:
        board = Scoreboard(goal, standings)
        turn = the_turn()
        bank_probs = np.tile(greedy_bank_probs(), (len(board), 1))
        values = board.improve(bank_probs, np.ones(len(board)), seat=0, progress=no_progress)
        rolls = turn.best_bits(board.payoffs(values, seat=0))
        return {"values": values, "lookup": make_lookup(turn.node_of, rolls)}

    return cached_solution(f"zombie-dice-goal-{goal}", _SOURCE, solve)
