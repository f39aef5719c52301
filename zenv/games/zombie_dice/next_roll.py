"""The exact chance that the next roll busts, and its expected gain, from a precomputed lookup."""

import itertools
import math

import numpy as np

from zenv.engine import Record, inlined
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import (
    BRAIN,
    COLOUR_COUNT,
    FATAL_SHOTGUNS,
    FOOTPRINT,
    GREEN,
    HAND,
    RED,
    SHOTGUN,
    YELLOW,
)

BUST_CHANCE, MEAN_GAIN = range(2)  # the last axis of the arrays here


def _hand_chances() -> np.ndarray:
    """The BUST_CHANCE and MEAN_GAIN of rolling a known hand, whose other dice are red.

    Shape: `[greens in hand, yellows in hand, shotguns held, 2]`.
    """
    chances = np.zeros((HAND + 1, HAND + 1, FATAL_SHOTGUNS, 2))
    for hand in itertools.combinations_with_replacement(range(COLOUR_COUNT), HAND):
        sides_by_die = rules.SIDES[list(hand)]
        rolls = np.array(list(itertools.product(*sides_by_die)))  # [rolls, HAND]: faces
        brains = (rolls == BRAIN).sum(axis=1)
        shotguns = (rolls == SHOTGUN).sum(axis=1)
        for held in range(FATAL_SHOTGUNS):
            is_bust = held + shotguns >= FATAL_SHOTGUNS
            entry = chances[hand.count(GREEN), hand.count(YELLOW), held]
            entry[BUST_CHANCE] = is_bust.mean()
            entry[MEAN_GAIN] = np.where(is_bust, 0, brains).mean()
    return chances


def _roll_chances() -> np.ndarray:
    """Average `_hand_chances` over the hypergeometric draw from the cup.

    Shape: `[cup greens, yellows, reds, dice to draw, footprint greens, yellows, shotguns, 2]`.
    """
    cup_shape = [count + 1 for count in rules.FULL_CUP]
    in_cup = np.indices(cup_shape)  # [colours, *cup_shape]
    choose = np.vectorize(math.comb)
    # Zeros stand for the impossible hands of more than three dice, so that slices keep one size.
    hand_chances = np.pad(_hand_chances(), [(0, HAND), (0, HAND), (0, 0), (0, 0)])
    chances = np.zeros((*cup_shape, HAND + 1, HAND + 1, HAND + 1, FATAL_SHOTGUNS, 2))
    for to_draw in range(HAND + 1):
        all_ways = np.maximum(choose(in_cup.sum(axis=0), to_draw), 1)
        for drawn in itertools.combinations_with_replacement(range(COLOUR_COUNT), to_draw):
            ways = [choose(in_cup[colour], drawn.count(colour)) for colour in range(COLOUR_COUNT)]
            draw_chance = np.prod(ways, axis=0) / all_ways  # for each cup
            greens, yellows = drawn.count(GREEN), drawn.count(YELLOW)
            by_footprints = hand_chances[greens : greens + HAND + 1, yellows : yellows + HAND + 1]
            chances[:, :, :, to_draw] += np.multiply.outer(draw_chance, by_footprints)
    return chances


_ROLL_CHANCES = _roll_chances()


@inlined
def next_roll(s: Record) -> tuple[float, float]:
    """The chance that one more roll busts, and the brains that it adds on average (0 on a bust)."""
    shotguns = rules.dice_showing(s, SHOTGUN)
    if shotguns >= FATAL_SHOTGUNS:
        return 1.0, 0.0
    # A refill puts the brain dice back in the cup. Multiplying by the flag avoids a branch.
    refills = int(rules.needs_refill(s))
    greens = s.cup[GREEN] + refills * s.showing[BRAIN, GREEN]
    yellows = s.cup[YELLOW] + refills * s.showing[BRAIN, YELLOW]
    reds = s.cup[RED] + refills * s.showing[BRAIN, RED]
    to_draw = HAND - rules.dice_showing(s, FOOTPRINT)
    kept = s.showing[FOOTPRINT]
    chances = _ROLL_CHANCES[greens, yellows, reds, to_draw, kept[GREEN], kept[YELLOW], shotguns]
    return chances[BUST_CHANCE], chances[MEAN_GAIN]
