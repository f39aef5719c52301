"""`arrange` for Dice of the Undead: build the start of a turn from a view's fields."""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Record
from zenv.engine.position import Fields, seat_in
from zenv.errors import ZenvError
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.cards import Card, GreenCard, Settings
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.piles import tally
from zenv.games.undead_dice.ring import COLOUR_OF, FULL, SPACES, VALUE_OF, open_spaces
from zenv.games.undead_dice.rules import begin_turn
from zenv.games.undead_dice.state import GREEN_DECK, HAND, NO_CARD, RED_DECK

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

    steps = {kind for card in options.red_cards for kind, _ in card.moves()}
    boards = fields.get("boards", np.zeros((options.players, SPACES), int))
    for seat, values in enumerate(boards):
        _fill_board(s, seat, values)
        if not (s.rot or steps & _REMOVING):
            _require_grown(s, seat, has_gains=cards.GAIN in steps)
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
    plain = np.array(Settings().digits())
    rules = {number: card.digits() for number, card in enumerate(deck_cards)} | {NO_CARD: [*plain]}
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
    """Set a board and its cogwheel from `values [SPACES]`, where 0 is an empty space."""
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
    """Raise unless the board can grow from a starting pair without any die being removed."""
    board, pair = int(s.boards[seat]), cards.MIXED_PAIR if s.rainbow else int(s.pair)
    for first in range(0, SPACES, 2):
        colours = cards.SAME_PAIR if COLOUR_OF[first] == COLOUR_OF[first + 1] else cards.MIXED_PAIR
        grown = 0b11 << first if has_gains or pair in (cards.ANY_PAIR, colours) else 0
        for _ in range(SPACES):
            grown |= open_spaces(grown, s.one_way) & board
        if board in (0, grown):
            return
    raise ZenvError(
        f"boards[{seat}]: no card can remove a die in this round, so a ring is one unbroken arc, "
        "grown from a starting pair that the round allows"
    )


# Inferring the undrawn cards from a view, which only tallies what they do

_COUNT = {GREEN_DECK: "green_unseen", RED_DECK: "red_unseen"}
_TALLIES = {GREEN_DECK: ("green_traits",), RED_DECK: ("red_steps", "red_amounts")}
_MAX_NODES = 20_000  # of the search for cards; a limit on time would depend on the machine
_INFEASIBLE = 2  # a status of `milp`


def stack_unseen(s: Record, deck: int, deck_cards: Sequence[Card], fields: Fields) -> None:
    """Choose the undrawn cards of a deck to match the view's tallies, and put them in its pile."""
    if not deck_cards:
        return
    size, copies = int(s.deck_sizes[deck]), np.array([card.copies for card in deck_cards])
    available, count = copies.copy(), fields.get(_COUNT[deck])
    if deck == GREEN_DECK:  # each round has drawn one, and an empty deck is restocked at once
        count = size - int(s.round_number) % size
        if count < size and s.face_up[deck] != NO_CARD:
            available[s.face_up[deck]] -= 1
        if fields.get(_COUNT[deck], count) != count:
            raise ZenvError(
                f"{_COUNT[deck]}: `scores` makes this round {s.round_number}, "
                f"in which {count} of the {size} cards are unseen"
            )
    elif count is not None and not 1 <= count <= size:
        raise ZenvError(f"{_COUNT[deck]}: 1 to {size} of this deck's cards are unseen, not {count}")

    unseen = _spread(available, count or size)
    if named := [name for name in _TALLIES[deck] if name in fields]:
        effects = np.array([_effect(s, deck, number, named) for number in range(len(deck_cards))]).T
        totals = np.concatenate([fields[name] for name in named])
        if (effects @ unseen != totals).any():
            unseen = _search(available, count, effects, totals, ", ".join(named))

    numbers = np.arange(len(deck_cards))
    s.piles[deck, :size] = [*np.repeat(numbers, unseen), *np.repeat(numbers, copies - unseen)]
    s.unseen[deck] = unseen.sum()
    for number in s.piles[deck, : s.unseen[deck]]:
        tally(s, deck, s.cards[deck, number], 1)


def _spread(available: np.ndarray, count: int) -> np.ndarray:
    """`[cards]`: the copies of each card in a sample of `count`, evenly spaced in the deck."""
    pile = np.repeat(np.arange(len(available)), available)
    taken = pile[(2 * np.arange(count) + 1) * len(pile) // (2 * count)]
    return np.bincount(taken, minlength=len(available))


def _effect(s: Record, deck: int, number: int, named: Sequence[str]) -> np.ndarray:
    """What one card adds to some of the tallies."""
    scratch = np.zeros(1, s.dtype)[0]
    tally(scratch, deck, s.cards[deck, number], 1)
    return np.concatenate([scratch[name] for name in named], dtype=int)


def _search(
    available: np.ndarray, count: int | None, effects: np.ndarray, totals: np.ndarray, named: str
) -> np.ndarray:
    """Solve `effects @ x = totals` for whole x `[cards]`, 0 <= x <= available, sum(x) = count."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    ones = np.ones(len(available))
    found = milp(
        0 * ones,
        integrality=ones,
        bounds=Bounds(0, available),
        constraints=[
            LinearConstraint(effects, totals, totals),
            LinearConstraint(ones, count or 1, count or np.inf),
        ],
        options={"node_limit": _MAX_NODES},
    )
    if found.status == _INFEASIBLE:
        which = "cards" if count is None else f"{count} cards"
        raise ZenvError(f"{named}: found no {which} that can be unseen, and add up to this")
    if found.x is None:
        raise ZenvError(
            f"{named}: gave up the search for cards that add up to this, since the deck has so "
            "many different ones; leave a tally out"
        )
    return np.rint(found.x).astype(int)
