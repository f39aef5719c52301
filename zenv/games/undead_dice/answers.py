"""The `answers` feature: what each legal answer would do, in terms that ignore its colours.

Actions 0 to 11 are the hands and the two answers to a straight, and 12 to 23 are the spaces. A
question offers one kind only, so twelve rows serve both, and a network can judge all rows alike.
"""

import numpy as np

from zenv.engine import Field, Record, Symmetry, compiled, inlined, seat_after
from zenv.games.undead_dice.odds import (
    LEVEL,
    board_after,
    card_outlook,
    distance,
    hand_outlook,
    playing_on,
    prospects,
)
from zenv.games.undead_dice.ring import (
    COLOUR_OF,
    OF_COLOUR,
    SEGMENT_OF_PAIR,
    SPACES,
    count,
    lowest,
    open_spaces,
)
from zenv.games.undead_dice.rules import choices, opponents
from zenv.games.undead_dice.state import ASK_STRIKE, DRAW, FIRST_ANSWER, FIRST_SPACE, HANDS, PLAY_ON

COLUMNS = ("legal", "placed", "passed", "blank", "saved", "opened", "contested", "own", "others")
LEGAL, PLACED, PASSED, BLANK, SAVED, OPENED, CONTESTED, OWN, OTHERS = range(len(COLUMNS))
_WIDTH = len(COLUMNS)
_SCALE = 4

ANSWERS = Field(
    "answers",
    f"what action n or {FIRST_SPACE} + n would do, less the mean of the legal ones, × {_SCALE}",
    (SPACES, len(COLUMNS)),
    low=-8,
    high=8,
    labels=COLUMNS,
)
SYMMETRY = Symmetry(ANSWERS.name, [(row, FIRST_SPACE + row) for row in range(SPACES)])

_PAIRS = 0b11 << 2 * SEGMENT_OF_PAIR.diagonal()
"""By colour, the segment on which two such dice start a board."""

Effect = tuple[float, float, float, float, float]
"""The columns from `SAVED` on."""


@compiled
def effect(s: Record, seat: int, changed: int, colour: int) -> Effect:
    """What it does to a seat's board to become `changed`, by a die of this colour."""
    board, contested, others = s.boards[seat], 0, 0
    before, after = open_spaces(board, s.one_way), open_spaces(changed, s.one_way)
    for steps in range(1, 1 + opponents(s)):
        other = s.boards[seat_after(s, seat, steps)]
        others += count(OF_COLOUR[colour] & ~other)
        # They will roll the colours that are open to them, and must pass on what fits here.
        theirs = open_spaces(other, s.one_way)
        for coloured in OF_COLOUR:
            opened = count(after & coloured) - count(before & coloured)
            contested += opened * count(theirs & coloured)
    gained = count(changed) - count(board)
    return (
        distance(s, board) - distance(s, changed) - gained,
        (count(after) - count(before)) / 2,
        contested / opponents(s) / 2,
        gained * (count(OF_COLOUR[colour] & ~board) - 2) / 4,
        gained * (others / opponents(s) - 2) / 4,
    )


@inlined
def add(features: Record, row: int, weight: float, change: Effect) -> None:
    for column in range(len(change)):
        features.answers[row, SAVED + column] += np.float32(weight * change[column])


@compiled
def colour_effect(s: Record, colour: int) -> Effect:
    """The mean effect of one die of a colour: on either end of the row, or as half of a pair."""
    board = int(s.boards[s.roller])
    if board == 0:
        return mean(effect(s, s.roller, _PAIRS[colour], colour), (0.0, 0.0, 0.0, 0.0, 0.0))
    spaces = open_spaces(board, s.one_way) & OF_COLOUR[colour]
    first, rest = effect(s, s.roller, board | spaces & -spaces, colour), spaces & spaces - 1
    return mean(first, effect(s, s.roller, board | rest & -rest, colour)) if rest else first


@compiled
def mean(a: Effect, b: Effect) -> Effect:
    return (
        (a[0] + b[0]) / 2,
        (a[1] + b[1]) / 2,
        (a[2] + b[2]) / 2,
        (a[3] + b[3]) / 2,
        (a[4] + b[4]) / 2,
    )


@compiled
def describe_hands(s: Record, features: Record) -> None:
    offers, allowed = prospects(s, s.boards[s.roller]), choices(s)
    effects = colour_effect(s, 0), colour_effect(s, 1), colour_effect(s, 2)
    best = -100.0
    while allowed:
        hand, allowed = lowest(allowed), allowed & allowed - 1
        all_placed, all_passed, blank = 0.0, 0.0, 1.0
        for colour in range(3):
            placed, passed = hand_outlook(s, offers, hand, colour)
            all_placed, all_passed = all_placed + placed, all_passed + passed
            blank *= _BLANK[offers[colour].faces, HANDS[hand, colour]]
            add(features, hand, placed, effects[colour])
        features.answers[hand, PLACED], features.answers[hand, PASSED] = all_placed, all_passed
        features.answers[hand, BLANK] = blank
        if all_placed - all_passed > best + LEVEL:
            best = all_placed - all_passed
            features.turn_outlook[0], features.turn_outlook[1] = all_placed, all_passed


_BLANK = (1 - np.arange(4)[:, None] / 6) ** np.arange(4)
"""By values that fit and dice, the chance that a roll shows none of them."""


@compiled
def describe_straight(s: Record, features: Record) -> None:
    now, later, passed = playing_on(s)
    gained, taken = card_outlook(s)
    features.play_on[0], features.play_on[1], features.play_on[2] = now, later, passed
    features.answers[PLAY_ON, PLACED], features.answers[PLAY_ON, PASSED] = now + later, passed
    features.answers[DRAW, PLACED], features.answers[DRAW, PASSED] = gained, -taken
    features.answers[PLAY_ON, BLANK] = now == 0 and s.rolls_left > 0


@compiled
def describe_spaces(s: Record, features: Record) -> None:
    allowed, benefit = choices(s), -1.0 if s.stage == ASK_STRIKE else 1.0
    while allowed:
        space, allowed = lowest(allowed), allowed & allowed - 1
        add(features, space, benefit, effect(s, s.target, board_after(s, space), COLOUR_OF[space]))


@compiled
def compare_answers(s: Record, features: Record) -> None:
    """Only the differences between answers matter, and they are small."""
    rows = choices(s) << FIRST_ANSWER[s.stage] % SPACES
    for column in range(LEGAL + 1, _WIDTH):
        total = np.float64(0)  # a plain float would add in single precision without the JIT
        for row in range(SPACES):
            total += features.answers[row, column] if rows >> row & 1 else 0.0
        mean = total / count(rows)
        for row in range(SPACES):
            centred = _SCALE * (features.answers[row, column] - mean)
            features.answers[row, column] = centred if rows >> row & 1 else 0.0
    for row in range(SPACES):
        features.answers[row, LEGAL] = rows >> row & 1
