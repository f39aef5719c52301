"""The features that compare a question's answers: what each hand or space would bring.

Only the differences between answers matter, and they are small. So each is given next to the mean
of the legal ones, and magnified.
"""

import numpy as np

from zenv.engine import Field, Record, compiled, inlined
from zenv.engine._numba.bits import count, lowest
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
from zenv.games.undead_dice.ring import SPACES
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import ASK_PLACE, ASK_STRIKE, HANDS

PLACED, PASSED, BLANK, SAVED = 0, 1, 2, 2  # column 2 is BLANK for a hand, SAVED for a space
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

_BLANK = (1 - np.arange(4)[:, None] / 6) ** np.arange(4)
"""By values that fit and dice, the chance that a roll shows none of them."""


@compiled
def describe_hands(s: Record, features: Record) -> None:
    expected, allowed = expected_by_hand(s), choices(s)
    faces = faces_that_fit(s, s.roller, s.boards[s.roller])
    for hand in range(len(HANDS)):
        if not allowed >> hand & 1:
            continue
        blank = 1.0
        for colour in range(3):
            blank *= _BLANK[count(of_colour(faces, colour)), HANDS[hand, colour]]
        features.hands[hand, BLANK] = blank
        features.hands[hand, PLACED], features.hands[hand, PASSED] = expected[hand]
    best = best_hand(expected, allowed, 1.0)
    for column in (PLACED, PASSED):
        features.turn_outlook[column] = features.hands[best, column]
    compare(features.hands, allowed)


@compiled
def describe_spaces(s: Record, features: Record) -> None:
    allowed, benefit = choices(s), -1.0 if s.stage == ASK_STRIKE else 1.0
    while allowed:
        space, allowed = lowest(allowed), allowed & allowed - 1
        board = board_after(s, space)
        features.spaces[space, SAVED] = -benefit * distance(s, board)
        if s.stage == ASK_PLACE:
            other_dice = dice_in_hand(s) & ~(1 << int(s.die))
            now, later, passed = playing_on(s, board, other_dice)
            features.spaces[space, PLACED], features.spaces[space, PASSED] = now + later, passed
    compare(features.spaces, choices(s))


@compiled
def describe_straight(s: Record, features: Record) -> None:
    now, later, passed = playing_on(s, s.boards[s.roller], WHOLE_HAND)
    features.play_on[0], features.play_on[1], features.play_on[2] = now, later, passed
    features.play_on[3] = now + count(s.boards[s.roller]) == SPACES


@inlined
def compare(answers: np.ndarray, legal: int) -> None:
    # A plain float would add in single precision without the JIT.
    first = second = third = np.float64(0)
    for answer in range(len(answers)):
        first += answers[answer, 0]
        second += answers[answer, 1]
        third += answers[answer, 2]
    means = first / count(legal), second / count(legal), third / count(legal)
    while legal:
        answer, legal = lowest(legal), legal & legal - 1
        for column in range(3):
            answers[answer, column] = _SCALE * (answers[answer, column] - means[column])
