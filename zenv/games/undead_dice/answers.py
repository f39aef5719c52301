"""The features that compare a question's answers: what each hand or space would bring.

Only the differences between answers matter, and they are small. So each is given next to the mean
of the legal ones, and magnified.
"""

import numpy as np

from zenv.engine import Field, Record, compiled, inlined
from zenv.games.undead_dice.odds import (
    LEVEL,
    WHOLE_HAND,
    board_after,
    distance,
    hand_outlook,
    playing_on,
    prospects_now,
)
from zenv.games.undead_dice.ring import SPACES, count, lowest
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import ASK_PLACE, ASK_STRIKE, HANDS

PLACED, PASSED, BLANK, SAVED = 0, 1, 2, 2  # the last is a hand's or a space's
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
    ),
    Field(
        "spaces",
        f"when a space is chosen: what each would do, {_COMPARED}",
        (SPACES, 3),
        low=-8,
        high=8,
        labels=("placed", "passed", "saved"),
    ),
    Field("turn_outlook", "dice placed and passed by the hand that nets most", (2,), high=3),
    Field(
        "play_on",
        "on a straight: its dice that fit, about how many more will, how many are passed, "
        "and 1 if they fill the board",
        (4,),
        high=3,
    ),
)

_BLANK = (1 - np.arange(4)[:, None] / 6) ** np.arange(4)
"""By values that fit and dice, the chance that a roll shows none of them."""


@compiled
def describe_hands(s: Record, features: Record) -> None:
    offers, allowed = prospects_now(s, s.boards[s.roller]), choices(s)
    best = -100.0
    while allowed:
        hand, allowed = lowest(allowed), allowed & allowed - 1
        all_placed, all_passed, blank = 0.0, 0.0, 1.0
        for colour in range(3):
            placed, passed = hand_outlook(s, offers, hand, colour)
            all_placed, all_passed = all_placed + placed, all_passed + passed
            blank *= _BLANK[offers[colour].faces, HANDS[hand, colour]]
        features.hands[hand, PLACED], features.hands[hand, PASSED] = all_placed, all_passed
        features.hands[hand, BLANK] = blank
        if all_placed - all_passed > best + LEVEL:
            best = all_placed - all_passed
            features.turn_outlook[0], features.turn_outlook[1] = all_placed, all_passed
    compare(features.hands, choices(s))


@compiled
def describe_spaces(s: Record, features: Record) -> None:
    allowed, benefit = choices(s), -1.0 if s.stage == ASK_STRIKE else 1.0
    while allowed:
        space, allowed = lowest(allowed), allowed & allowed - 1
        board = board_after(s, space)
        features.spaces[space, SAVED] = -benefit * distance(s, board)
        if s.stage == ASK_PLACE:
            other_dice = (1 << int(s.held)) - 1 & ~(1 << int(s.die))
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
    for column in range(answers.shape[1]):
        total = np.float64(0)  # a plain float would add in single precision without the JIT
        for answer in range(len(answers)):
            total += answers[answer, column]
        mean = total / count(legal)
        for answer in range(len(answers)):
            centred = _SCALE * (answers[answer, column] - mean)
            answers[answer, column] = centred if legal >> answer & 1 else 0.0
