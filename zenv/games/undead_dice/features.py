"""The `features` encoding: the view, and the estimates that a player would make from it."""

import numpy as np

from zenv.engine import PLAYERS, Field, Record, inlined, is_over, seat_after
from zenv.engine._numba.bits import count, lowest
from zenv.engine._numba.vectors import add_flags, copy_scaled
from zenv.games.undead_dice import answers
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.cards import (
    MAX_STEPS,
    MIXED_PAIR,
    MUST_DRAW,
    NEVER_DRAW,
    NO_STEP,
    SAME_PAIR,
    STEPS,
)
from zenv.games.undead_dice.estimates import distance, expected_from_card, passing_chances
from zenv.games.undead_dice.observation import is_about_a_die, is_about_a_space, repeats_left
from zenv.games.undead_dice.piles import step_of
from zenv.games.undead_dice.ring import COLOURS, OF_COLOUR, OF_VALUE, SEGMENTS, SPACES, open_spaces
from zenv.games.undead_dice.rules import others_take_dice
from zenv.games.undead_dice.state import (
    ASK_DICE,
    ASK_STRAIGHT,
    GREEN_DECK,
    GREEN_TRAITS,
    QUESTIONS,
    RED_DECK,
)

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
    Field("question", "one-hot: what is asked", (len(QUESTIONS),), labels=QUESTIONS),
    *answers.FIELDS,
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
        (len(STEPS),),
        high=6,
        labels=STEPS,
        saturates=True,
    ),
    Field("rolls", "green card: rolls a turn, less 3", low=-2, high=6),
    Field("settings", "green card: 1 for each in force", (len(SETTINGS),), labels=SETTINGS),
    Field("unseen", "green and red cards that the next draws come from, / 20", (2,), high=3.2),
    Field(
        "green_traits",
        "the share of those green cards that have each setting",
        (len(GREEN_TRAITS),),
        labels=GREEN_TRAITS,
    ),
    Field(
        "red_steps",
        "each step's mean on those red cards: its number, or 1",
        (len(STEPS),),
        high=6,
        labels=STEPS,
        saturates=True,
    ),
)

# To look a small number up here is quicker than to convert it, divide it and round it.
_HALF, _THIRD, _QUARTER, _SIXTH = (np.arange(8, dtype=np.float32) / n for n in (2, 3, 4, 6))


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    describe_boards(s, seat, features)
    describe_values(s, seat, features)
    describe_cards(s, features)
    if is_over(s):
        return
    describe_turn(s, seat, features)
    gained, taken = expected_from_card(s)
    features.card_outlook[0], features.card_outlook[1] = gained, taken
    if s.stage == ASK_DICE:
        answers.describe_hands(s, features)
    elif s.stage == ASK_STRAIGHT:
        answers.describe_straight(s, features)
    elif is_about_a_space(s):
        answers.describe_spaces(s, features)


@inlined
def describe_boards(s: Record, seat: int, features: Record) -> None:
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
    """How the cogwheels lie, which settles the dice that get passed."""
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
    features.rolls = int(s.rolls) - 3
    in_force = (
        *(s.passing == 0, s.pair == SAME_PAIR, s.pair == MIXED_PAIR, s.one_way == 1, s.wild > 0),
        *(s.straight == MUST_DRAW, s.straight == NEVER_DRAW, s.rot == 1, s.rainbow == 1),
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
    for place in range(s.step + 1, MAX_STEPS if s.script else 0):
        kind, amount = step_of(s.script, place)
        if kind != NO_STEP:
            features.steps_to_come[kind] += max(amount, 1) / 2
