"""The features that compare a question's answers: what each hand or space would bring."""

import numpy as np

from zenv.engine import Field, Record, compiled, inlined
from zenv.engine._numba.intrinsics import count, lowest, without_lowest
from zenv.games.undead_dice import state
from zenv.games.undead_dice.boards import dice_in_hand
from zenv.games.undead_dice.estimates import (
    WHOLE_HAND,
    best_hand,
    board_after,
    distance,
    expected_by_hand,
    faces_that_fit,
    of_colour,
    playing_on,
)
from zenv.games.undead_dice.ring import COLOUR_COUNT, SIDES, SPACES
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import HAND, HANDS

# The columns of `hands` and of `spaces`
PLACED = 0
PASSED = 1
BLANK = 2  # for a hand: the chance that no die of a roll fits
SAVED = 2  # for a space: the turns that it saves

_SCALE = 4
_COMPARED = f"less the mean of the legal ones, × {_SCALE}"

FIELDS = (
    Field(
        "hands",
        f"when dice are chosen: what each hand would do, {_COMPARED}",
        (len(HANDS), 3),
        low=-8,
        high=8,
        labels=("placed", "passed", "blank"),
        saturates=True,
    ),
    Field(
        "spaces",
        f"when a space is chosen: what each would do, {_COMPARED}",
        (SPACES, 3),
        low=-8,
        high=8,
        labels=("placed", "passed", "saved"),
        saturates=True,
    ),
    Field(
        "turn_outlook",
        "dice placed and passed by the hand that nets most",
        (2,),
        high=3,
        saturates=True,
    ),
    Field(
        "play_on",
        "on a straight: its dice that fit, about how many more will, how many are passed, "
        "and 1 if they fill the board",
        (4,),
        high=3,
        saturates=True,
    ),
)


_NONE_FITS = (1 - np.arange(4)[:, None] / SIDES) ** np.arange(HAND + 1)
"""`[values that fit, dice]`: the chance that no die fits, (1 - values / 6) ** dice."""


@compiled
def describe_hands(s: Record, features: Record) -> None:
    """Write `hands`, with a row for each legal hand, and the best hand's `turn_outlook`."""
    expected = expected_by_hand(s)
    allowed = choices(s)
    faces = faces_that_fit(s, s.roller, s.boards[s.roller])
    for hand in range(len(HANDS)):
        if not (allowed >> hand) & 1:
            continue
        none_fits = 1.0
        for colour in range(COLOUR_COUNT):
            fitting_values = count(of_colour(faces, colour))
            none_fits *= _NONE_FITS[fitting_values, HANDS[hand, colour]]
        placed, passed = expected[hand]
        features.hands[hand, PLACED] = placed
        features.hands[hand, PASSED] = passed
        features.hands[hand, BLANK] = none_fits
    best = best_hand(expected, allowed, 1.0)
    for column in (PLACED, PASSED):
        features.turn_outlook[column] = features.hands[best, column]
    centre(features.hands, allowed)


@compiled
def describe_spaces(s: Record, features: Record) -> None:
    """Write `spaces`: for each legal space, the turns saved, and the dice placed and passed."""
    sign = 1.0 if s.stage == state.ASK_STRIKE else -1.0  # a victim's distance is a gain
    remaining = choices(s)
    while remaining:
        space = lowest(remaining)
        remaining = without_lowest(remaining)
        board = board_after(s, space)
        features.spaces[space, SAVED] = sign * distance(s, board)
        if s.stage == state.ASK_PLACE:
            other_dice = dice_in_hand(s) & ~(1 << int(s.die))
            outlook = playing_on(s, board, other_dice)
            features.spaces[space, PLACED] = outlook.placed_now + outlook.placed_later
            features.spaces[space, PASSED] = outlook.passed
    centre(features.spaces, choices(s))


@compiled
def describe_straight(s: Record, features: Record) -> None:
    """Write `play_on`: what the straight would do if it were placed instead of drawing a card."""
    outlook = playing_on(s, s.boards[s.roller], WHOLE_HAND)
    features.play_on[0] = outlook.placed_now
    features.play_on[1] = outlook.placed_later
    features.play_on[2] = outlook.passed
    features.play_on[3] = outlook.placed_now + count(s.boards[s.roller]) == SPACES


@inlined
def centre(answers: np.ndarray, legal: int) -> None:
    """Centre and scale the legal rows of `answers [answers, 3]`: x = _SCALE * (x - their mean).

    `legal` is a bit set, and the other rows are zero. The differences between answers are small,
    and only they matter to a policy.
    """
    # The columns' sums. A plain float would add in single precision without the JIT.
    first = second = third = np.float64(0)
    for answer in range(len(answers)):
        first += answers[answer, 0]
        second += answers[answer, 1]
        third += answers[answer, 2]
    legal_count = count(legal)
    means = first / legal_count, second / legal_count, third / legal_count
    while legal:
        answer = lowest(legal)
        legal = without_lowest(legal)
        for column in range(len(means)):
            answers[answer, column] = _SCALE * (answers[answer, column] - means[column])
