"""The exact odds of the next roll."""

import itertools
import math

import numpy as np

from zenv.engine import Record, compiled
from zenv.games.zombie_dice.rules import (
    BRAIN,
    FATAL_SHOTGUNS,
    FOOTPRINT,
    FULL_CUP,
    HAND,
    SHOTGUN,
    SIDES,
    dice_showing,
    needs_refill,
)


def _hand_odds() -> np.ndarray:
    """By greens and yellows in hand and shotguns held: (chance of a bust, mean brains kept)."""
    odds = np.zeros((HAND + 1, HAND + 1, FATAL_SHOTGUNS, 2))
    for hand in itertools.combinations_with_replacement(range(3), HAND):
        rolls = np.array(list(itertools.product(*SIDES[list(hand)])))
        brains, shotguns = (rolls == BRAIN).sum(axis=1), (rolls == SHOTGUN).sum(axis=1)
        for held in range(FATAL_SHOTGUNS):
            bust = held + shotguns >= FATAL_SHOTGUNS
            odds[hand.count(0), hand.count(1), held] = bust.mean(), (brains * ~bust).mean()
    return odds


_HAND_ODDS = _hand_odds()
_WAYS = np.array([[math.comb(n, k) for k in range(HAND + 1)] for n in range(sum(FULL_CUP) + 1)])


@compiled
def next_roll(s: Record) -> tuple[float, float]:
    """The chance that one more roll busts, and the brains that it adds on average (0 on a bust)."""
    held = dice_showing(s, SHOTGUN)
    if held >= FATAL_SHOTGUNS:
        return 1.0, 0.0
    returning = int(needs_refill(s))
    greens = s.cup[0] + returning * s.showing[BRAIN, 0]
    yellows = s.cup[1] + returning * s.showing[BRAIN, 1]
    reds = s.cup[2] + returning * s.showing[BRAIN, 2]
    wanted = HAND - dice_showing(s, FOOTPRINT)
    bust = brains = 0.0
    for green in range(wanted + 1):
        for yellow in range(wanted + 1 - green):
            red = wanted - green - yellow
            ways = _WAYS[greens, green] * _WAYS[yellows, yellow] * _WAYS[reds, red]
            hand = green + s.showing[FOOTPRINT, 0], yellow + s.showing[FOOTPRINT, 1]
            bust += ways * _HAND_ODDS[hand[0], hand[1], held, 0]
            brains += ways * _HAND_ODDS[hand[0], hand[1], held, 1]
    draws = _WAYS[greens + yellows + reds, wanted]
    return bust / draws, brains / draws
