"""The parts of `rules.md` that depend on the options."""

from zenv.engine.phrases import counted
from zenv.games.undead_dice.options import UndeadDiceOptions

_TRIPLE_WITH_CARDS = (
    "**Three of a kind** draws a red card and ends the turn. "
    "On a **straight**, such as 2-3-4, you may draw one or play on."
)
_GREEN_CARDS = """\
A **green card** changes the rules for a whole round, as it says.

- A **wild** die fits any open space of its colour, and takes that space's value. \
It does not help to make a starting pair.
- A green card may **bar** a starting pair of one colour, or of two, or bar all passing."""
_RED_CARDS = """\
A **red card** acts at once, as it says. It may help whoever draws it, or hurt. \
The **next player** is the one whose turn follows yours.

- **Gaining** any number of dice on an empty ring brings one starting pair instead. \
You choose its segment, and a roll gives its value.
- A card that takes dice has **no effect** where there are none to take. \
A ring that loses its last die needs a new starting pair."""


def rules_terms(options: UndeadDiceOptions) -> dict[str, str]:
    has_red = bool(options.red_cards)
    return {
        "brains": counted(options.brains, "brain"),
        "triple": _TRIPLE_WITH_CARDS if has_red else "**Three of a kind** ends the turn.",
        "no_passing": "when you draw a card" if has_red else "after three of a kind",
        "green_cards": _GREEN_CARDS if options.green_cards else "This game has no green cards.",
        "red_cards": _RED_CARDS if has_red else "This game has no red cards.",
    }
