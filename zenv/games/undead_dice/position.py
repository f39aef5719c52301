"""`arrange` for Dice of the Undead: build the start of a turn from a view's fields."""

import numpy as np

from zenv.engine import Record
from zenv.engine.position import Fields, seat_in
from zenv.errors import ZenvError
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.cards import GreenCard, Settings
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import (
    COLOUR_OF,
    FIRST_SEGMENT,
    FULL,
    SPACE_BITS,
    SPACES,
    VALUE_OF,
    open_spaces,
)
from zenv.games.undead_dice.rules import begin_turn
from zenv.games.undead_dice.state import GREEN_DECK, HAND, NO_CARD, RED_DECK
from zenv.games.undead_dice.unseen_cards import stack_unseen

_MID_TURN = ("die", "repeats", "hand_colours", "hand_values", "has_placed", "steps", "amounts")
_REMOVING = {cards.LOSE, cards.STRIKE, cards.PLAGUE, cards.GAMBLE, cards.PURGE}


def arrange(s: Record, fields: Fields, options: UndeadDiceOptions) -> int:
    """Write the position into `s`. The rules treat all seats alike, so the observer is seat 0."""
    if fields.get("question") == len(state.QUESTIONS):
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

    red_steps = {kind for card in options.red_cards for kind, _ in card.moves()}
    can_lose_dice = s.rot or red_steps & _REMOVING
    boards = fields.get("boards", np.zeros((options.players, SPACES), int))
    for seat, values in enumerate(boards):
        _fill_board(s, seat, values)
        if not can_lose_dice:
            _require_grown(s, seat, has_gains=cards.GAIN in red_steps)
    # The supply has a die for each empty space of each board.
    s.supply[:] = np.bincount(COLOUR_OF, weights=(boards == 0).sum(axis=0))
    begin_turn(s)
    if s.stage != state.ASK_DICE:
        raise ZenvError(
            f"boards: the supply has fewer than {HAND} dice, so this turn starts with a roll, "
            "and leaves nothing to choose"
        )
    return 0


def _turn_up_green_card(s: Record, fields: Fields, deck_cards: tuple[GreenCard, ...]) -> None:
    """Turn up the green card (or none) that has the given settings, and the fewest others."""
    plain = _by_name(Settings())
    settings_by_card = {number: _by_name(card.settings) for number, card in enumerate(deck_cards)}
    settings_by_card[NO_CARD] = plain
    given = {name: fields[name] for name in Settings.model_fields if name in fields}

    def changed(settings: dict[str, int]) -> dict[str, int]:
        return {name: value for name, value in settings.items() if value != plain[name]}

    fitting = [
        number for number, settings in settings_by_card.items() if given.items() <= settings.items()
    ]
    if not fitting:
        wanted = ", ".join(f"{name} {value}" for name, value in changed(given).items())
        raise ZenvError(f"{', '.join(changed(given))}: no card of the green deck has just {wanted}")
    card = min(fitting, key=lambda number: len(changed(settings_by_card[number])))
    s.face_up[GREEN_DECK] = card
    s.face_up[RED_DECK] = NO_CARD
    for name, value in settings_by_card[card].items():
        s[name] = value


def _by_name(settings: Settings) -> dict[str, int]:
    """Each setting as the number that the record and the view hold."""
    return dict(zip(Settings.model_fields, settings.digits(), strict=True))


def _fill_board(s: Record, seat: int, values: np.ndarray) -> None:
    """Set a board and its cogwheel from `values [SPACES]`, where 0 is an empty space."""
    s.boards[seat] = SPACE_BITS[values > 0].sum()
    if s.boards[seat] == FULL:
        raise ZenvError(f"boards[{seat}]: the round is over, since this ring is full")
    filled = np.flatnonzero(values)
    if len(filled) == 0:
        return
    first = filled[0]
    cogwheel = VALUE_OF[:, first].tolist().index(values[first])
    s.cogwheels[seat] = cogwheel
    for space in filled:
        if values[space] != VALUE_OF[cogwheel, space]:
            raise ZenvError(
                f"boards[{seat}][{space}]: with a {values[first]} on space {first}, this space "
                f"takes a {VALUE_OF[cogwheel, space]}, not a {values[space]}"
            )


def _require_grown(s: Record, seat: int, has_gains: bool) -> None:
    """Raise unless the board can grow from a starting pair without any die being removed.

    `has_gains` says whether a red card can give a pair, which may be of any colours.
    """
    board = int(s.boards[seat])
    if board == 0:
        return
    pair_rule = cards.MIXED_PAIR if s.rainbow else int(s.pair)
    for first in range(0, SPACES, 2):
        is_one_colour = COLOUR_OF[first] == COLOUR_OF[first + 1]
        barring_rule = cards.MIXED_PAIR if is_one_colour else cards.SAME_PAIR
        if pair_rule == barring_rule and not has_gains:
            continue
        grown = FIRST_SEGMENT << first
        for _ in range(SPACES):
            grown |= open_spaces(grown, s.one_way) & board
        if grown == board:
            return
    raise ZenvError(
        f"boards[{seat}]: no card can remove a die in this round, so a ring is one unbroken arc, "
        "grown from a starting pair that the round allows"
    )
