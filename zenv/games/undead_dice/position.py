"""A position by hand, at the start of a turn: from a view's fields to a record."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zenv.engine import Record
from zenv.engine.field_values import seat_in
from zenv.errors import ZenvError
from zenv.games.undead_dice.cards import (
    ANY_PAIR,
    GAIN,
    GAMBLE,
    LOSE,
    MIXED_PAIR,
    PLAGUE,
    PURGE,
    SAME_PAIR,
    STRIKE,
    GreenCard,
    Settings,
)
from zenv.games.undead_dice.ring import COLOUR_OF, FULL, SPACES, VALUE_OF, open_spaces
from zenv.games.undead_dice.rules import begin_turn
from zenv.games.undead_dice.state import ASK_DICE, GREEN_DECK, HAND, NO_CARD, QUESTIONS, RED_DECK
from zenv.games.undead_dice.unseen_cards import stack_unseen

Fields = Mapping[str, Any]

_MID_TURN = ("die", "repeats", "hand_colours", "hand_values", "has_placed", "steps", "amounts")
_REMOVING = {LOSE, STRIKE, PLAGUE, GAMBLE, PURGE}


def arrange(s: Record, fields: Fields, options: Any) -> int:
    """The rules treat all seats alike, so the observer takes seat 0."""
    if fields.get("question") == len(QUESTIONS):
        raise ZenvError("question: nothing is asked only once the game is over")
    for name in ("question", *_MID_TURN):
        if np.any(fields.get(name, 0)):
            raise ZenvError(f"{name}: a position by hand is the start of a turn, where this is 0")
    s.roller = seat_in(fields, "turn" if "turn" in fields else "actor", options.players)

    s.scores[: s.players] = fields.get("scores", 0)
    if s.scores.max() >= s.brains:
        raise ZenvError(f"scores: the game is over, since a player has {s.brains} or more")
    s.round_number = 1 + s.scores.sum()
    _turn_up_green_card(s, fields, options.green_cards)
    stack_unseen(s, GREEN_DECK, options.green_cards, fields)
    stack_unseen(s, RED_DECK, options.red_cards, fields)

    steps = {kind for card in options.red_cards for kind, _ in card.moves()}
    boards = fields.get("boards", np.zeros((options.players, SPACES), int))
    for seat, values in enumerate(boards):
        _fill_board(s, seat, values)
        if not (s.rot or steps & _REMOVING):
            _require_grown(s, seat, has_gains=GAIN in steps)
    s.supply[:] = np.bincount(COLOUR_OF, weights=(boards == 0).sum(axis=0))
    begin_turn(s)
    if s.stage != ASK_DICE:
        raise ZenvError(
            f"boards: the supply has fewer than {HAND} dice, so this turn starts with a roll, "
            "and leaves nothing to choose"
        )
    return 0


def _turn_up_green_card(s: Record, fields: Fields, cards: tuple[GreenCard, ...]) -> None:
    """Of the cards with the settings that are given, the plainest; or none, if that is plainer."""
    plain = np.array(Settings().digits())
    rules = {number: card.digits() for number, card in enumerate(cards)} | {NO_CARD: [*plain]}
    given = {name: fields[name] for name in Settings.model_fields if name in fields}
    fitting = [
        number
        for number, digits in rules.items()
        if given.items() <= {*zip(Settings.model_fields, digits, strict=True)}
    ]
    if not fitting:
        usual = dict(zip(Settings.model_fields, plain, strict=True))
        changed = {name: value for name, value in given.items() if value != usual[name]}
        wanted = ", ".join(f"{name} {value}" for name, value in changed.items())
        raise ZenvError(f"{', '.join(changed)}: no card of the green deck has just {wanted}")
    card = min(fitting, key=lambda number: np.count_nonzero(rules[number] != plain))
    s.face_up[GREEN_DECK], s.face_up[RED_DECK] = card, NO_CARD
    for name, digit in zip(Settings.model_fields, rules[card], strict=True):
        s[name] = digit


def _fill_board(s: Record, seat: int, values: np.ndarray) -> None:
    s.boards[seat] = (values > 0) @ (1 << np.arange(SPACES))
    if s.boards[seat] == FULL:
        raise ZenvError(f"boards[{seat}]: the round is over, since this ring is full")
    if s.boards[seat]:
        first = np.flatnonzero(values)[0]
        s.cogwheels[seat] = cogwheel = np.flatnonzero(VALUE_OF[:, first] == values[first])[0]
        for space in np.flatnonzero((values > 0) & (values != VALUE_OF[cogwheel])):
            raise ZenvError(
                f"boards[{seat}][{space}]: with a {values[first]} on space {first}, this space "
                f"takes a {VALUE_OF[cogwheel, space]}, not a {values[space]}"
            )


def _require_grown(s: Record, seat: int, has_gains: bool) -> None:
    """Where no die can be lost, a board is a starting pair and what has grown from it."""
    board, pair = int(s.boards[seat]), MIXED_PAIR if s.rainbow else int(s.pair)
    for first in range(0, SPACES, 2):
        colours = SAME_PAIR if COLOUR_OF[first] == COLOUR_OF[first + 1] else MIXED_PAIR
        grown = 0b11 << first if has_gains or pair in (ANY_PAIR, colours) else 0
        for _ in range(SPACES):
            grown |= open_spaces(grown, s.one_way) & board
        if board in (0, grown):
            return
    raise ZenvError(
        f"boards[{seat}]: no card can remove a die in this round, so a ring is one unbroken arc, "
        "grown from a starting pair that the round allows"
    )
