"""The options of Dice of the Undead."""

from typing import Annotated

import pydantic

from zenv.engine import MaxTurns, Options, Record
from zenv.games.undead_dice import piles, state
from zenv.games.undead_dice.cards import Deck, GreenCard, RedCard, cards_of, check_deck, store_deck
from zenv.support.checking import Between

AnyDeck = Annotated[
    Deck,
    pydantic.PlainSerializer(store_deck),
    pydantic.WithJsonSchema(
        {"anyOf": [{"enum": ["house", "none"]}, {"type": ["string", "object"]}]}
    ),
]


class UndeadDiceOptions(Options):
    players: Annotated[int, Between(2, state.MAX_PLAYERS)] = 2
    """How many play."""
    brains: Annotated[int, Between(1, state.MAX_BRAINS)] = pydantic.Field(
        None, validate_default=True
    )
    """Rounds that win the game: 3 with two players, else 2. At most 5 with three, 4 with four."""
    green_deck: AnyDeck = "house"
    """The cards that change a round's rules: `house`, `none`, or a YAML file."""
    red_deck: AnyDeck = "house"
    """The cards that triples and straights draw: `house`, `none`, or a YAML file."""
    max_turns: MaxTurns = 2000

    @pydantic.field_validator("brains", mode="before")
    @classmethod
    def _fit_the_box(cls, brains: object, info: pydantic.ValidationInfo) -> float:
        """Fill in the default, and refuse a goal that could need more brains than the box holds."""
        players = info.data.get("players", 2)
        if brains is None:
            return 3 if players == 2 else 2
        # Before the last round, every player may be one brain short of the goal.
        highest_goal = (state.BRAINS_IN_BOX - 1) // players + 1
        return Between(1, highest_goal).check(brains, int)

    @pydantic.field_validator("green_deck", "red_deck", mode="plain")
    @classmethod
    def _read_deck(cls, deck: object, info: pydantic.ValidationInfo) -> Deck:
        return check_deck(deck, GreenCard if info.field_name == "green_deck" else RedCard)

    @property
    def green_cards(self) -> tuple[GreenCard, ...]:
        return cards_of(self.green_deck, GreenCard)

    @property
    def red_cards(self) -> tuple[RedCard, ...]:
        return cards_of(self.red_deck, RedCard)

    def configure(self, s: Record) -> None:
        super().configure(s)
        piles.stack(s, state.GREEN_DECK, self.green_cards)
        piles.stack(s, state.RED_DECK, self.red_cards)
