"""The exact chances of the next roll."""

import itertools
import math

import numpy as np

from zenv.engine import Record, inlined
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


def _hand_chances() -> np.ndarray:
    """By greens and yellows in hand and shotguns held: (chance of a bust, mean brains kept)."""
    chances = np.zeros((HAND + 1, HAND + 1, FATAL_SHOTGUNS, 2))
    for hand in itertools.combinations_with_replacement(range(3), HAND):
        rolls = np.array(list(itertools.product(*SIDES[list(hand)])))
        brains, shotguns = (rolls == BRAIN).sum(axis=1), (rolls == SHOTGUN).sum(axis=1)
        for held in range(FATAL_SHOTGUNS):
            bust = held + shotguns >= FATAL_SHOTGUNS
            chances[hand.count(0), hand.count(1), held] = bust.mean(), (brains * ~bust).mean()
    return chances


def _roll_chances() -> np.ndarray:
    """The same by the cup's three colours, the dice to draw, and greens and yellows kept."""
    cups = np.indices([count + 1 for count in FULL_CUP])
    choose = np.vectorize(math.comb)
    hands = np.pad(_hand_chances(), [(0, HAND), (0, HAND), (0, 0), (0, 0)])
    chances = np.zeros((*cups.shape[1:], HAND + 1, HAND + 1, HAND + 1, FATAL_SHOTGUNS, 2))
    for wanted in range(HAND + 1):
        draws = np.maximum(choose(cups.sum(axis=0), wanted), 1)
        for drawn in itertools.combinations_with_replacement(range(3), wanted):
            green, yellow, _ = counts = [drawn.count(colour) for colour in range(3)]
            chance = np.prod(list(map(choose, cups, counts)), axis=0) / draws
            by_kept = hands[green : green + HAND + 1, yellow : yellow + HAND + 1]
            chances[:, :, :, wanted] += np.multiply.outer(chance, by_kept)
    return chances


_ROLL_CHANCES = _roll_chances()


@inlined
def next_roll(s: Record) -> tuple[float, float]:
    """The chance that one more roll busts, and the brains that it adds on average (0 on a bust)."""
    held = dice_showing(s, SHOTGUN)
    if held >= FATAL_SHOTGUNS:
        return 1.0, 0.0
    returning = int(needs_refill(s))
    greens = s.cup[0] + returning * s.showing[BRAIN, 0]
    yellows = s.cup[1] + returning * s.showing[BRAIN, 1]
    reds = s.cup[2] + returning * s.showing[BRAIN, 2]
    wanted, kept = HAND - dice_showing(s, FOOTPRINT), s.showing[FOOTPRINT]
    chances = _ROLL_CHANCES[greens, yellows, reds, wanted, kept[0], kept[1], held]
    return chances[0], chances[1]
