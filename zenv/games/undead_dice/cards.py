"""Cards and decks as people write them."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import pydantic

from zenv.errors import ZenvError
from zenv.support.checking import (
    Between,
    Checked,
    canonical_name,
    check_int,
    check_version,
    choice,
    one_of,
)
from zenv.support.documents import read_yaml
from zenv.support.wording import brief

DECK_VERSION = 1
MAX_CARDS = 64  # in a deck
MAX_NAME = 40  # characters
MAX_ROLLS = 9  # in a turn
MAX_STEPS = 4  # on a red card
MAX_AMOUNT = 12  # dice in one step

PAIRS = ("any", "same", "mixed")
ANY_PAIR, SAME_PAIR, MIXED_PAIR = range(3)
STRAIGHTS = ("may", "must", "never")
MAY_DRAW, MUST_DRAW, NEVER_DRAW = range(3)

STEPS = ("gain", "lose", "strike", "plague", "gamble", "swap", "rotate", "purge")
COUNTED_STEPS = STEPS[:5]  # those that take a number
NO_STEP, GAIN, LOSE, STRIKE, PLAGUE, GAMBLE, SWAP, ROTATE, PURGE = range(-1, len(STEPS))


class Settings(Checked):
    """The rules that a green card can change. The defaults are the rules without one."""

    key_noun: ClassVar[str] = "setting"
    rolls: Annotated[int, Between(1, MAX_ROLLS)] = 3
    passing: bool = True
    pair: Annotated[str, one_of(*PAIRS)] = "any"
    one_way: bool = False
    wild: Annotated[int, Between(1, 6)] | None = None
    straight: Annotated[str, one_of(*STRAIGHTS)] = "may"
    rot: bool = False
    rainbow: bool = False

    @pydantic.model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.rainbow and self.pair == "same":
            raise ValueError("no board can be started under rainbow with pair: same; drop one")
        return self

    def digits(self) -> list[int]:
        """The settings as numbers from 0 to 15, in the order of the fields."""
        values = dict(self)
        values["pair"] = PAIRS.index(self.pair)
        values["straight"] = STRAIGHTS.index(self.straight)
        values["wild"] = self.wild or 0
        return [int(value) for value in values.values()]


def _check_name(name: object) -> str:
    """A card's name, with each run of white space as one space."""
    text = " ".join(str(name).split()) if type(name) in (str, int) else ""
    if not (0 < len(text) <= MAX_NAME and text.isprintable()):
        raise ValueError(f"{brief(name)} is not text of 1 to {MAX_NAME} printable characters")
    return text


def _check_step(step: object) -> str:
    """A step in its standard form, from `Gain 2` or `{gain: 2}`."""
    if isinstance(step, Mapping) and len(step) == 1:
        [(key, value)] = step.items()
        step = str(key) if value is None else f"{key} {value}"
    if not isinstance(step, str) or len(step.split()) not in (1, 2):
        raise ValueError(f"{brief(step)} is not a step such as 'gain 2' or 'swap'")
    word, *amount = step.split()
    kind = choice("step", word, STEPS)
    if kind not in COUNTED_STEPS:
        if amount:
            raise ValueError(f"{kind} takes no number")
        return kind
    if not amount:
        raise ValueError(f"{kind} needs a number from 1 to {MAX_AMOUNT}, as in '{kind} 1'")
    return f"{kind} {check_int(kind, amount[0], 1, MAX_AMOUNT)}"


def _check_steps(steps: object) -> tuple[str, ...]:
    """A red card's steps in their standard form, from a list or from text with commas."""
    if isinstance(steps, str):
        steps = steps.split(",")
    if not isinstance(steps, list | tuple) or len(steps) > MAX_STEPS:
        raise ValueError(f"expected a list of at most {MAX_STEPS} steps, not {brief(steps)}")
    return tuple(map(_check_step, steps))


class Card(Checked):
    name: Annotated[str, pydantic.BeforeValidator(_check_name)]
    copies: Annotated[int, Between(1, MAX_CARDS)] = 1

    def digits(self) -> list[int]:
        """What the card does, as up to eight numbers from 0 to 15."""
        raise NotImplementedError


class GreenCard(Card):
    settings: Settings = pydantic.Field(default_factory=Settings)

    def digits(self) -> list[int]:
        return self.settings.digits()


class RedCard(Card):
    steps: Annotated[tuple[str, ...], pydantic.BeforeValidator(_check_steps)]

    def moves(self) -> list[tuple[int, int]]:
        """Each step's kind, with its number or 0."""
        moves = []
        for step in self.steps:
            kind, _, amount = step.partition(" ")
            moves.append((STEPS.index(kind), int(amount or 0)))
        return moves

    def digits(self) -> list[int]:
        """Two for each step: its kind, counted from 1 so that 0 is no step, and its number."""
        digits = []
        for kind, amount in self.moves():
            digits += [kind - NO_STEP, amount]
        return digits


Deck = str | tuple[Card, ...]
"""`house`, `none`, or a user's cards."""

HOUSE_FILES: dict[type[Card], Path] = {
    GreenCard: Path(__file__).parent / "decks" / "green.yaml",
    RedCard: Path(__file__).parent / "decks" / "red.yaml",
}


class _DeckFile(Checked):
    version: Annotated[int, Between(1, DECK_VERSION)] = DECK_VERSION
    cards: list[object] | None


def check_deck(deck: object, kind: type[Card]) -> Deck:
    """A deck option, from `house`, `none`, a file's path, or what such a file would hold."""
    if deck is None:
        return "none"
    if isinstance(deck, str) and canonical_name(deck) in ("house", "none"):
        return canonical_name(deck)
    if isinstance(deck, Mapping | list | tuple):
        return _check_cards(deck, kind, "the deck")
    if isinstance(deck, str | os.PathLike) and os.path.lexists(deck):
        return _read_cards(deck, kind)
    shown = brief(os.fspath(deck) if isinstance(deck, os.PathLike) else deck, 200)
    raise ZenvError(f"{shown} is not 'house', 'none' or the path of a YAML file that exists")


def store_deck(deck: Deck) -> str | dict[str, object]:
    """A deck as plain data that `check_deck` reads back."""
    if isinstance(deck, str):
        return deck
    cards = [card.model_dump(mode="json", exclude_defaults=True) for card in deck]
    return {"version": DECK_VERSION, "cards": cards}


def cards_of(deck: Deck, kind: type[Card]) -> tuple[Any, ...]:
    """The cards that a deck option stands for, each listed once whatever its copies."""
    if deck == "house":
        return _house_cards(kind)
    if isinstance(deck, str):  # `none`
        return ()
    return deck


@functools.cache
def _house_cards(kind: type[Card]) -> tuple[Card, ...]:
    return _read_cards(HOUSE_FILES[kind], kind)


def _read_cards(path: str | os.PathLike[str], kind: type[Card]) -> tuple[Card, ...]:
    return _check_cards(read_yaml(path), kind, path)


def _check_cards(data: object, kind: type[Card], source: object) -> tuple[Card, ...]:
    """Validate a deck file's contents. `source` names the file in error messages."""
    check_version(data, "deck", DECK_VERSION, source)
    if data is None or isinstance(data, list | tuple):
        data = {"cards": data}
    cards: dict[str, Card] = {}
    entries = _DeckFile.check(data, source).cards or []
    for number, entry in enumerate(entries, 1):
        where = f"{source}: card {_label(entry, number)}"
        card = kind.check(entry, where)
        if card.name in cards:
            raise ZenvError(f"{where}: this name is used twice; give one card more copies")
        cards[card.name] = card
        if sum(each.copies for each in cards.values()) > MAX_CARDS:
            raise ZenvError(f"{where}: this takes the deck past the limit of {MAX_CARDS} cards")
    if not cards:
        raise ZenvError(f"{source}: no cards; list 1 to {MAX_CARDS}, or set the option to 'none'")
    return tuple(cards.values())


def _label(entry: object, number: int) -> str:
    """How an error names a card that has not been checked yet: by its name, or else its number."""
    if isinstance(entry, Mapping):
        for key, value in entry.items():
            if canonical_name(str(key)) == "name":
                return brief(value)
    return f"number {number}"
