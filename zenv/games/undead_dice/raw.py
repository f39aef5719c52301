"""The `raw` encoding: the facts among the features, with every die and card, and no estimate."""

from zenv.engine import PLAYERS, Field, Record, inlined, is_over, seat_after
from zenv.engine._numba.intrinsics import add_flags, copy_scaled
from zenv.engine.layout import fields_named
from zenv.engine.turns_left import TURNS_LEFT, turns_left
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.features import (
    FEATURES,
    describe_boards,
    describe_cards,
    describe_turn,
    describe_values,
)
from zenv.games.undead_dice.observation import is_about_a_die
from zenv.games.undead_dice.piles import step_of
from zenv.games.undead_dice.ring import COLOUR_COUNT, COLOURS, SIDES, SPACES, open_spaces
from zenv.games.undead_dice.state import GREEN_DECK, HAND, RED_DECK

RAW = (
    *fields_named(FEATURES, "question", "boards", "missing", "empty", "open"),
    Field("open_spaces", "1 for each open space", (PLAYERS, SPACES)),
    *fields_named(FEATURES, "wild", "offsets", "cogwheels", "to_win", "turn", "acting", "target"),
    *fields_named(FEATURES, "supply", "hand", "matches", "die"),
    Field(
        "hand_colours",
        "one-hot: the colour of each die in hand, in placing order",
        (HAND, COLOUR_COUNT),
        labels=COLOURS,
    ),
    Field("hand_values", "the values of those dice, / 6", (HAND,)),
    Field("current_die", "one-hot: which of them is being placed or passed", (HAND,)),
    *fields_named(FEATURES, "rolls_left", "has_placed", "passing_now", "repeats"),
    Field(
        "steps",
        "the red card's step being carried out, then those to come: its number, or 1, / 2",
        (cards.MAX_STEPS, len(cards.STEPS)),
        high=cards.MAX_AMOUNT / 2,
        labels=cards.STEPS,
    ),
    *fields_named(FEATURES, "rolls", "settings"),
    Field("wild_value", "green card: the wild value, or 0, / 6"),
    *fields_named(FEATURES, "unseen"),
    Field(
        "unseen_cards",
        "the copies among those of each green and red card, in the order of the deck's file, / 2",
        (2, cards.MAX_CARDS),
        high=cards.MAX_CARDS / 2,
    ),
    Field(
        "unseen_traits",
        "how many of those green cards have each setting, / 4",
        (len(state.GREEN_TRAITS),),
        high=cards.MAX_CARDS / 4,
        labels=state.GREEN_TRAITS,
    ),
    Field(
        "unseen_steps",
        "each step's sum on those red cards, of its number or of 1, / 8",
        (len(cards.STEPS),),
        high=16,
        labels=cards.STEPS,
        saturates=True,
    ),
    Field("deck_sizes", "cards in the green and the red deck, / 20", (2,), high=3.2),
    Field("brains", "the option of that name, / 3", high=2.5),
    TURNS_LEFT,
)


@inlined
def observe_raw(s: Record, seat: int, raw: Record) -> None:
    """Fill in `RAW` for the observer `seat`. Per-seat fields start at the observer."""
    describe_boards(s, seat, raw)
    describe_values(s, seat, raw)
    describe_cards(s, raw)
    count_unseen_cards(s, raw)
    for steps in range(s.players):
        board = s.boards[seat_after(s, seat, steps)]
        add_flags(raw.open_spaces[steps], open_spaces(board, s.one_way), SPACES)
    raw.wild_value = s.wild / SIDES
    raw.brains = s.brains / 3
    raw.turns_left = turns_left(s)
    if not is_over(s):
        describe_turn(s, seat, raw)
        list_dice(s, raw)
        list_steps(s, raw)


@inlined
def count_unseen_cards(s: Record, raw: Record) -> None:
    for deck in (GREEN_DECK, RED_DECK):
        raw.deck_sizes[deck] = s.deck_sizes[deck] / 20
        for place in range(s.unseen[deck]):
            raw.unseen_cards[deck, s.piles[deck, place]] += 1 / 2
    copy_scaled(raw.unseen_traits, s.green_traits, 1 / 4)
    copy_scaled(raw.unseen_steps, s.red_steps, 1 / 8)
    # The steps that take a number come first. For those, the numbers overwrite the counts.
    copy_scaled(raw.unseen_steps, s.red_amounts, 1 / 8)


@inlined
def list_dice(s: Record, raw: Record) -> None:
    for die in range(s.held):
        raw.hand_colours[die, s.colours[die]] = 1
        raw.hand_values[die] = s.values[die] / SIDES
    raw.current_die[s.die] = is_about_a_die(s)


@inlined
def list_steps(s: Record, raw: Record) -> None:
    if s.script:
        for place in range(cards.MAX_STEPS):
            kind, amount = step_of(s.script, s.step + place)
            if kind != cards.NO_STEP:
                raw.steps[place, kind] = max(amount, 1) / 2
