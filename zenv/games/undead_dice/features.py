"""The `features` encoding: the view, and the estimates that a player would make from it."""

from collections.abc import Iterator, Mapping

import numpy as np

from zenv.engine import PLAYERS, Field, Record, Symmetry, compiled, inlined, is_over, seat_after
from zenv.engine._numba.intrinsics import add_flags, copy_scaled, count, lowest
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import dice_in_hand, spaces_for
from zenv.games.undead_dice.estimates import (
    WHOLE_HAND,
    best_hand,
    board_after,
    distance,
    expected_by_hand,
    expected_from_card,
    faces_that_fit,
    of_colour,
    passing_chances,
    playing_on,
)
from zenv.games.undead_dice.observation import is_about_a_die, is_about_a_space, repeats_left
from zenv.games.undead_dice.piles import step_of
from zenv.games.undead_dice.ring import COLOURS, OF_COLOUR, OF_VALUE, SEGMENTS, SPACES, open_spaces
from zenv.games.undead_dice.rules import choices, others_take_dice
from zenv.games.undead_dice.state import GREEN_DECK, HANDS, RED_DECK

# Features that compare a question's answers: what each hand or space would bring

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
"""`[values that fit, dice]`: the chance that no die fits, (1 - values / 6) ** dice."""


@compiled
def describe_hands(s: Record, features: Record) -> None:
    """Write `hands`: for each legal hand, the expected dice placed and passed, and P(no fit)."""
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
    """Write `spaces`: for each legal space, the turns saved, and the dice placed and passed."""
    allowed, benefit = choices(s), -1.0 if s.stage == state.ASK_STRIKE else 1.0
    while allowed:
        space, allowed = lowest(allowed), allowed & allowed - 1
        board = board_after(s, space)
        features.spaces[space, SAVED] = -benefit * distance(s, board)
        if s.stage == state.ASK_PLACE:
            other_dice = dice_in_hand(s) & ~(1 << int(s.die))
            now, later, passed = playing_on(s, board, other_dice)
            features.spaces[space, PLACED], features.spaces[space, PASSED] = now + later, passed
    compare(features.spaces, choices(s))


@compiled
def describe_straight(s: Record, features: Record) -> None:
    """Write `play_on`: what the straight would do if it were placed instead of drawing a card."""
    now, later, passed = playing_on(s, s.boards[s.roller], WHOLE_HAND)
    features.play_on[0], features.play_on[1], features.play_on[2] = now, later, passed
    features.play_on[3] = now + count(s.boards[s.roller]) == SPACES


@inlined
def compare(answers: np.ndarray, legal: int) -> None:
    """Centre `answers [answers, 3]` in place: x = _SCALE * (x - mean over the `legal` bit set).

    The differences between answers are small, and only they matter to a policy.
    """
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


# All the features

_BY_COLOUR, _BY_SEGMENT = (PLAYERS, 3), (PLAYERS, len(SEGMENTS))
SETTINGS = (
    "no-passing",
    "same-pair",
    "mixed-pair",
    "one-way",
    "wild",
    "must-draw",
    "never-draw",
    "rot",
    "rainbow",
)

FEATURES = (
    Field("question", "one-hot: what is asked", (len(state.QUESTIONS),), labels=state.QUESTIONS),
    *FIELDS,
    Field(
        "card_outlook",
        "about how many dice a red card gives the player whose turn it is, and takes from another",
        (2,),
        low=-6,
        high=6,
        saturates=True,
    ),
    Field("lead", "the nearest opponent's distance, less the observer's, / 3", low=-6, high=6),
    Field("distance", "how far each board is from full, / 6", (PLAYERS,), high=3),
    Field("missing", "one-hot: a board lacks 1, 2, 3 or all 12 of its dice", (PLAYERS, 4)),
    Field("open", "open spaces, / 2", _BY_COLOUR, high=2, labels=COLOURS),
    Field("nearly_open", "spaces that one more die could open, / 2", _BY_COLOUR, 0, 2, COLOURS),
    Field("empty", "empty spaces, / 4", _BY_COLOUR, labels=COLOURS),
    Field(
        "passes",
        "the chance that a player's spare die fits another board, × 3",
        _BY_COLOUR,
        high=3,
        labels=COLOURS,
    ),
    Field("boards", "1 for each filled space", (PLAYERS, SPACES)),
    Field("wild", "1 for the segment of each board that takes the wild value", _BY_SEGMENT),
    Field("offsets", "one-hot: how far each cogwheel is ahead of the observer's", (PLAYERS, 6)),
    Field("cogwheels", "the value of segment 0, / 6", (PLAYERS,)),
    Field("to_win", "brains still needed, / 3", (PLAYERS,), high=2.5),
    Field("turn", "1 for the seat whose turn it is", (PLAYERS,)),
    Field("acting", "1 for the seat that must answer", (PLAYERS,)),
    Field("target", "1 for the seat whose board a space is chosen on", (PLAYERS,)),
    Field("supply", "dice in the supply, counted up to 4, / 4", (3,), labels=COLOURS),
    Field("hand", "dice in hand, / 2", (3,), high=1.5, labels=COLOURS),
    Field(
        "matches",
        "dice in hand with each space's colour and value, on the board whose turn it is",
        (SPACES,),
        high=3,
    ),
    Field("die", "one-hot: the colour of the die being placed or passed", (3,), labels=COLOURS),
    Field("rolls_left", "rolls not yet made this turn, / 3", high=3),
    Field("has_placed", "1 once the player whose turn it is has placed a die of theirs"),
    Field("passing_now", "1 if this turn's spare dice may be passed"),
    Field("repeats", "dice still to gain or remove in this step, / 2", high=6),
    Field(
        "steps_to_come",
        "the red card's later steps: their numbers, or 1, summed, / 2",
        (len(cards.STEPS),),
        high=6,
        labels=cards.STEPS,
        saturates=True,
    ),
    Field("rolls", "green card: rolls a turn, less 3", low=-2, high=6),
    Field("settings", "green card: 1 for each in force", (len(SETTINGS),), labels=SETTINGS),
    Field("unseen", "green and red cards that the next draws come from, / 20", (2,), high=3.2),
    Field(
        "green_traits",
        "the share of those green cards that have each setting",
        (len(state.GREEN_TRAITS),),
        labels=state.GREEN_TRAITS,
    ),
    Field(
        "red_steps",
        "each step's mean on those red cards: its number, or 1",
        (len(cards.STEPS),),
        high=6,
        labels=cards.STEPS,
        saturates=True,
    ),
)

# `_HALF[k]` is k / 2, and so on: a lookup is faster than converting and dividing.
_HALF, _THIRD, _QUARTER, _SIXTH = (np.arange(8, dtype=np.float32) / n for n in (2, 3, 4, 6))


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    """Fill in `FEATURES` for the observer `seat`. Per-seat fields start at the observer."""
    describe_boards(s, seat, features)
    describe_values(s, seat, features)
    describe_cards(s, features)
    if is_over(s):
        return
    describe_turn(s, seat, features)
    gained, taken = expected_from_card(s)
    features.card_outlook[0], features.card_outlook[1] = gained, taken
    if s.stage == state.ASK_DICE:
        describe_hands(s, features)
    elif s.stage == state.ASK_STRAIGHT:
        describe_straight(s, features)
    elif is_about_a_space(s):
        describe_spaces(s, features)


@inlined
def describe_boards(s: Record, seat: int, features: Record) -> None:
    """Write each board's spaces, distance from full and score, and the supply."""
    nearest = 100.0
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        board = int(s.boards[other])
        is_open, missing = open_spaces(board, s.one_way), SPACES - count(board)
        nearly_open = open_spaces(board | is_open, s.one_way)
        for colour in range(3):
            features.open[steps, colour] = _HALF[count(is_open & OF_COLOUR[colour])]
            features.nearly_open[steps, colour] = _HALF[count(nearly_open & OF_COLOUR[colour])]
            features.empty[steps, colour] = _QUARTER[count(~board & OF_COLOUR[colour])]
            features.missing[steps, colour] = missing == 1 + colour
        features.missing[steps, 3] = missing == SPACES
        add_flags(features.boards[steps], board, SPACES)
        features.distance[steps] = distance(s, board) / 6
        features.to_win[steps] = _THIRD[s.brains - s.scores[other]]
        if steps:
            nearest = min(nearest, distance(s, board))
    features.lead = (nearest - distance(s, s.boards[seat])) / 3
    for colour in range(3):
        features.supply[colour] = _QUARTER[min(s.supply[colour], 4)]


@inlined
def describe_values(s: Record, seat: int, features: Record) -> None:
    """Write the cogwheels, and the chances of passing a die that follow from them."""
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        cogwheel = s.cogwheels[other]
        chances = passing_chances(s, other, s.boards[other], s.passing != 0)
        for colour in range(3):
            features.passes[steps, colour] = 3 * chances[colour]
        features.cogwheels[steps] = _SIXTH[cogwheel]
        both_set = cogwheel * s.cogwheels[seat] > 0
        features.offsets[steps, (cogwheel - s.cogwheels[seat]) % 6] = both_set
        if s.wild and cogwheel:
            features.wild[steps, lowest(OF_VALUE[cogwheel, s.wild]) // 2] = 1


@inlined
def describe_cards(s: Record, features: Record) -> None:
    """Write the green card's settings, and the averages of the unseen cards of both decks."""
    features.rolls = int(s.rolls) - 3
    pairs = s.pair == cards.SAME_PAIR, s.pair == cards.MIXED_PAIR
    straights = s.straight == cards.MUST_DRAW, s.straight == cards.NEVER_DRAW
    in_force = (
        *(s.passing == 0, *pairs, s.one_way == 1, s.wild > 0),
        *(*straights, s.rot == 1, s.rainbow == 1),
    )
    for place, setting in enumerate(in_force):
        features.settings[place] = setting
    features.unseen[0], features.unseen[1] = s.unseen[GREEN_DECK] / 20, s.unseen[RED_DECK] / 20
    per_green, per_red = 1 / max(s.unseen[GREEN_DECK], 1), 1 / max(s.unseen[RED_DECK], 1)
    copy_scaled(features.green_traits, s.green_traits, per_green)
    copy_scaled(features.red_steps, s.red_steps, per_red)
    copy_scaled(features.red_steps, s.red_amounts, per_red)  # the steps with a number come first


@inlined
def describe_turn(s: Record, seat: int, features: Record) -> None:
    """Write the question, whom it concerns, the hand, and the red card's remaining steps."""
    back = s.players - seat
    features.question[s.stage] = 1
    features.turn[seat_after(s, s.roller, back)] = 1
    features.acting[seat_after(s, s.actor, back)] = 1
    features.target[seat_after(s, s.target, back)] = is_about_a_space(s)
    for die in range(s.held):
        features.hand[s.colours[die]] += 1 / 2
        add_flags(features.matches, spaces_for(s, s.roller, die), SPACES)
    if is_about_a_die(s):
        features.die[s.colours[s.die]] = 1
    features.rolls_left, features.has_placed = s.rolls_left / 3, s.has_placed
    features.passing_now = others_take_dice(s)
    features.repeats = repeats_left(s) / 2
    for place in range(s.step + 1, cards.MAX_STEPS if s.script else 0):
        kind, amount = step_of(s.script, place)
        if kind != cards.NO_STEP:
            features.steps_to_come[kind] += max(amount, 1) / 2


_ROTATED_FIELDS = (
    "open",
    "nearly_open",
    "empty",
    "passes",
    "boards",
    "wild",
    "supply",
    "hand",
    "matches",
)
_SHARED_FIELDS = ("question", "distance")
_SHARED_SETTINGS = [SETTINGS.index(name) for name in ("no-passing", "one-way", "wild")]


# The rules treat the three colours alike, but for the order in which dice are placed. So a network
# may share weights between three rows: the table rotated so that one colour's spaces come first.


def _hands(colour: int) -> list[int]:
    """The three hands that hold at least two dice of this colour, in rotated order."""
    turned = np.roll(HANDS, -colour, axis=1).tolist()
    return [turned.index(hand) for hand in ([3, 0, 0], [2, 1, 0], [2, 0, 1])]


def _spaces(colour: int) -> list[int]:
    return [(4 * colour + step) % SPACES for step in range(-1, 3)]


def _row(places: Mapping[str, np.ndarray], colour: int) -> Iterator[np.ndarray]:
    """The indices of the features that make up one colour's row."""
    yield places["hands"][_hands(colour)]
    yield places["spaces"][_spaces(colour)]
    for field in (places[name] for name in _ROTATED_FIELDS):
        yield np.roll(field, -colour * field.shape[-1] // 3, axis=-1)
    yield places["offsets"][1:]
    yield places["settings"][_SHARED_SETTINGS]
    yield from (places[name] for name in _SHARED_FIELDS)


def _actions(colour: int) -> list[int]:
    return [*_hands(colour), *(state.FIRST_SPACE + space for space in _spaces(colour))]


SYMMETRY = Symmetry(_row, [_actions(colour) for colour in range(3)])
