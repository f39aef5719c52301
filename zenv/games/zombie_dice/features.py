"""The `features` encoding: the view, the chances of the next roll, and the state of the race."""

import itertools
import math

import numpy as np

from zenv.engine import PLAYERS, Field, Record, inlined, is_over, seat_after
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import BRAIN, COLOURS, FOOTPRINT, HAND, SHOTGUN

THIRD, SIXTH = 1 / 3, 1 / 6  # multiplying is faster than dividing

# "The total" is the observer's score, plus the turn's brains if the turn is theirs.
FEATURES = (
    Field("cup", "dice in the cup, / 3", (3,), high=2, labels=COLOURS),
    Field("footprints", "dice that will be rolled again, / 2", (3,), high=1.5, labels=COLOURS),
    Field("brains", "brain dice set aside, / 3", (3,), high=2, labels=COLOURS),
    Field("shotguns", "one-hot: 0, 1 or 2 shotguns held", (3,)),
    Field("turn_brains", "brains that stopping would bank, / 4", high=10, saturates=True),
    Field("bust_chance", "the exact chance that the next roll busts, × 3", high=3),
    Field("mean_gain", "brains that the next roll adds on average", high=1.5),
    Field("mean_loss", "brains that it loses on average", high=5, saturates=True),
    Field("to_goal", "the goal minus the total, / 6", low=-4, high=9, saturates=True),
    Field("near_goal", "flags: the total is at least goal, goal - 1, and goal - 2", (3,)),
    Field("lead", "the total minus the best other score, / 6", low=-9, high=9, saturates=True),
    Field("standing", "one-hot: the total is behind, level with or ahead of that score", (3,)),
    Field("last_round", "1 once somebody has banked the goal"),
    Field("tie_break", "1 in a tie-break"),
    Field(
        "seats_to_goal",
        "the goal minus each score, / 6",
        (PLAYERS,),
        low=-4,
        high=9,
        saturates=True,
    ),
    Field("acting", "1 for the seat whose turn it is", (PLAYERS,)),
    Field("yet_to_play", "1 for those who have a turn to come this round", (PLAYERS,)),
    Field("left_out", "1 for those left out of a tie-break", (PLAYERS,)),
    Field("opens", "1 for seat 0, where a round starts", (PLAYERS,)),
)


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    """Fill in `FEATURES` for the observer `seat`. Per-seat fields start at the observer."""
    for colour in range(3):
        features.cup[colour] = s.cup[colour] * THIRD
        features.footprints[colour] = s.showing[FOOTPRINT, colour] / 2
        features.brains[colour] = s.showing[BRAIN, colour] * THIRD
    features.shotguns[min(rules.dice_showing(s, SHOTGUN), 2)] = 1
    features.turn_brains = s.turn_brains / 4

    bust, gain = next_roll(s)
    features.bust_chance = bust * 3
    features.mean_gain = gain
    features.mean_loss = bust * s.turn_brains

    total = s.score[seat] + (s.turn_brains if seat == s.actor and not is_over(s) else 0)
    lead = total - rules.top_score(s, seat)
    features.to_goal = (s.goal - total) * SIXTH
    for short in range(3):
        features.near_goal[short] = total + short >= s.goal
    features.lead = lead * SIXTH
    features.standing[int(lead >= 0) + int(lead > 0)] = 1
    features.last_round = rules.top_score(s) >= s.goal
    features.tie_break = s.tie_break

    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        features.seats_to_goal[steps] = (s.goal - s.score[other]) * SIXTH
        features.acting[steps] = other == s.actor
        features.yet_to_play[steps] = rules.is_yet_to_play(s, other)
        features.left_out[steps] = s.out[other]
        features.opens[steps] = other == 0


# The exact chances of the next roll


def _hand_chances() -> np.ndarray:
    """`[greens, yellows, shotguns held, 2]`: (P(bust), expected brains) for rolling a hand."""
    chances = np.zeros((HAND + 1, HAND + 1, rules.FATAL_SHOTGUNS, 2))
    for hand in itertools.combinations_with_replacement(range(3), HAND):
        rolls = np.array(list(itertools.product(*rules.SIDES[list(hand)])))
        brains, shotguns = (rolls == BRAIN).sum(axis=1), (rolls == SHOTGUN).sum(axis=1)
        for held in range(rules.FATAL_SHOTGUNS):
            bust = held + shotguns >= rules.FATAL_SHOTGUNS
            chances[hand.count(0), hand.count(1), held] = bust.mean(), (brains * ~bust).mean()
    return chances


def _roll_chances() -> np.ndarray:
    """Average `_hand_chances` over the hypergeometric draw from the cup.

    Shape: `[cup greens, yellows, reds, dice to draw, footprint greens, yellows, shotguns, 2]`.
    """
    cups = np.indices([count + 1 for count in rules.FULL_CUP])
    choose = np.vectorize(math.comb)
    hands = np.pad(_hand_chances(), [(0, HAND), (0, HAND), (0, 0), (0, 0)])
    chances = np.zeros((*cups.shape[1:], HAND + 1, HAND + 1, HAND + 1, rules.FATAL_SHOTGUNS, 2))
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
    held = rules.dice_showing(s, SHOTGUN)
    if held >= rules.FATAL_SHOTGUNS:
        return 1.0, 0.0
    returning = int(rules.needs_refill(s))
    greens = s.cup[0] + returning * s.showing[BRAIN, 0]
    yellows = s.cup[1] + returning * s.showing[BRAIN, 1]
    reds = s.cup[2] + returning * s.showing[BRAIN, 2]
    wanted, kept = HAND - rules.dice_showing(s, FOOTPRINT), s.showing[FOOTPRINT]
    chances = _ROLL_CHANCES[greens, yellows, reds, wanted, kept[0], kept[1], held]
    return chances[0], chances[1]
