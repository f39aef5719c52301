"""Cards as small numbers. Suits play no part, so a card is 2 * rank + colour."""

from zenv.engine import compiled

RANK_NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
RANKS = len(RANK_NAMES)
COLOURS = ("red", "black")
RED, BLACK = range(2)
KINDS = 2 * RANKS  # different cards
COPIES = 4  # of each kind
CARDS = KINDS * COPIES
NO_CARD = -1


@compiled
def card_of(rank: int, colour: int) -> int:
    return 2 * rank + colour


@compiled
def rank_of(card: int) -> int:
    """A card's rank. For `NO_CARD` it is -1."""
    return int(card) >> 1


@compiled
def colour_of(card: int) -> int:
    return int(card) & 1
