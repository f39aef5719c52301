"""Where the face-down cards lie: dealing them, taking them, and reshuffling them for a search.

`s.deck` holds each seat's piles A and B, then the zombie pile, then the Village's 16 places.
A pile's top card is its last, and a card that has been taken leaves `NO_CARD` behind.
"""

from zenv.engine import Record, clone, compiled, shuffle
from zenv.games.village.cards import (
    BLACK,
    CARDS,
    COPIES,
    KINDS,
    NO_CARD,
    RANKS,
    RED,
    colour_of,
    rank_of,
)

PLACES = 16
VILLAGE = CARDS - PLACES  # the index in `s.deck` of the Village's first place
PILE_NAMES = ("A", "B")
A, B = range(2)


@compiled
def deal(s: Record) -> None:
    """Shuffle all 104 cards, size the piles, and turn up the top card of each pile B."""
    for index in range(CARDS):
        s.deck[index] = index // COPIES
    shuffle(s, s.deck)
    for rank in range(RANKS):
        for colour in (RED, BLACK):
            s.unseen[rank, colour] = COPIES
    s.face_down = PLACES
    s.dealt_to_pile = (VILLAGE - s.zombie_pile) // (2 * s.players)
    s.zombies_left = VILLAGE - 2 * s.players * s.dealt_to_pile
    for seat in range(s.players):
        s.left[seat, A] = s.left[seat, B] = s.dealt_to_pile
        show_top_of_b(s, seat)


@compiled
def see(s: Record, card: int) -> None:
    """Note that a card has been revealed."""
    s.unseen[rank_of(card), colour_of(card)] -= 1


@compiled
def discard(s: Record, card: int) -> None:
    s.discards[rank_of(card), colour_of(card)] += 1


@compiled
def top_index(s: Record, seat: int, pile: int) -> int:
    """The index in `s.deck` of the top card of a seat's pile A or B."""
    bottom = (2 * seat + pile) * s.dealt_to_pile
    return bottom + s.left[seat, pile] - 1


@compiled
def top_zombie_index(s: Record) -> int:
    """The index in `s.deck` of the top card of the zombie pile."""
    bottom = 2 * s.players * s.dealt_to_pile
    return bottom + s.zombies_left - 1


@compiled
def show_top_of_b(s: Record, seat: int) -> None:
    """Turn up the top card of a seat's pile B, if it has one."""
    s.top_of_b[seat] = NO_CARD
    if s.left[seat, B]:
        s.top_of_b[seat] = s.deck[top_index(s, seat, B)]
        see(s, s.top_of_b[seat])


@compiled
def cards_left(s: Record, seat: int) -> int:
    return s.left[seat, A] + s.left[seat, B]


@compiled
def take(s: Record, index: int) -> int:
    """Remove and return the card at an index of `s.deck`."""
    card = s.deck[index]
    s.deck[index] = NO_CARD
    return card


@compiled
def take_top(s: Record, seat: int, pile: int) -> int:
    """Draw from a seat's pile A or B, and return the card. The next card of B is turned up."""
    card = take(s, top_index(s, seat, pile))
    s.left[seat, pile] -= 1
    if pile == A:
        see(s, card)
    else:
        show_top_of_b(s, seat)
    return card


@compiled
def take_zombie(s: Record) -> int:
    """Remove and return the top card of the zombie pile, which is still unseen."""
    card = take(s, top_zombie_index(s))
    s.zombies_left -= 1
    return card


@compiled
def is_hidden(s: Record, index: int) -> bool:
    """Whether an index of `s.deck` holds a face-down card."""
    if s.deck[index] == NO_CARD:
        return False
    if index >= VILLAGE:
        return not s.face_up[index - VILLAGE]
    seat = index // (2 * s.dealt_to_pile)
    if seat >= s.players:  # the zombie pile
        return True
    is_top_of_b = s.left[seat, B] > 0 and index == top_index(s, seat, B)
    return not is_top_of_b


def hidden(s: Record, seat: int) -> dict[str, list[int]]:
    """What no seat may see: the indices in `s.deck` of the face-down cards."""
    return {"deck": [index for index in range(CARDS) if is_hidden(s, index)]}


@compiled
def resample(s: Record) -> None:
    """Redeal every face-down card. Sort them before shuffling, so their order cannot leak."""
    spare = clone(s)  # its deck is scratch space, since compiled rules cannot allocate
    count = 0
    for card in range(KINDS):
        for _ in range(s.unseen[rank_of(card), colour_of(card)]):
            spare.deck[count] = card
            count += 1
    shuffle(s, spare.deck[:count])
    for index in range(CARDS):
        if is_hidden(s, index):
            count -= 1
            s.deck[index] = spare.deck[count]
