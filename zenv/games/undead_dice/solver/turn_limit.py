"""How far `max_turns`, which `rounds.py` leaves out, can move a result.

A position is *slow* if both players nearly always stay in it. Games that meet none are short, by
Chernoff's bound: the chance of n turns is at most E[growth**turns] / growth**n. Those that do meet
one are taken to end in whichever way is worst for the answer.
"""

import itertools
from collections.abc import Callable, Iterable

import numpy as np

from zenv.games.undead_dice.solver import rounds
from zenv.games.undead_dice.solver.rounds import Payoffs, Round, Side

WE_OPEN, THEY_OPEN = range(2)  # who moves first in a round

Scores = tuple[int, int]
Sides = Callable[[Scores], tuple[Side, Side]]
"""From the scores, our options and theirs."""

_SMALLEST_BOUND = 1e-15


class TurnLimit:
    def __init__(self, brains: int, max_turns: int) -> None:
        self._brains = brains
        self._growth = _SMALLEST_BOUND ** (-1 / max_turns)
        self._most_staying = min(self._growth**-4, 1 - 1e-6)

    def length_of_round(self, us: Side, them: Side) -> Round:
        """A round whose value is the greatest E[growth**turns], up to any slow position."""
        payoffs = Payoffs(
            won=1.0,
            lost=1.0,
            stalled=1.0,
            slow=1.0,
            most_staying=self._most_staying,
            growth=self._growth,
        )
        return rounds.play(us, them, payoffs)

    def chance_of_long_game(self, lengths: Iterable[Round]) -> float:
        """A bound on the chance to meet the limit before a slow position, with such rounds."""
        moment = max(max(length.opening) for length in lengths)
        most_rounds = 2 * self._brains - 1
        return float(np.exp(min(most_rounds * np.log(moment) + np.log(_SMALLEST_BOUND), 0)))

    def chance_of_slow_game(self, sides: Sides) -> float:
        """The chance to meet a slow position. One that is stalled for certain is solved exactly."""
        return self._best_case(sides, won=0, stalled=0)

    def most_by_stalling(self, sides: Sides) -> float:
        """Our greatest chance of the game, if reaching a slow position wins it."""
        return self._best_case(sides, won=1, stalled=1)

    def _best_case(self, sides: Sides, won: float, stalled: float) -> float:
        """Our value, as a mean over the seats, if a slow position is worth 1, and a loss 0."""
        values = np.zeros((self._brains + 1, self._brains + 1, 2))
        values[self._brains] = won
        for ours, theirs in itertools.product(reversed(range(self._brains)), repeat=2):
            payoffs = Payoffs(
                won=values[ours + 1, theirs, THEY_OPEN],
                lost=values[ours, theirs + 1, WE_OPEN],
                stalled=stalled,
                slow=1,
                most_staying=self._most_staying,
            )
            values[ours, theirs] = rounds.play(*sides((ours, theirs)), payoffs).opening
        return float(values[0, 0].mean())
