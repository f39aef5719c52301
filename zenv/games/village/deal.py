"""Where the face-down cards lie: dealing them, taking them, and reshuffling them for a search.

`s.deck` holds each seat's piles A and B, then the zombie pile, then the Village's 16 places.
A pile's top card is its last, and a card that has been taken leaves `NO_CARD` behind.
"""

from zenv.engine import Record, clone, compiled, shuffle
from zenv.games.village.cards import CARDS, COPIES, KINDS, NO_CARD, RANKS, colour_of, rank_of

PLACES = 16
VILLAGE = CARDS - PLACES
PILE_NAMES = ("A", "B")
A, B = range(2)


@compiled
def deal(s: Record) -> None:
    """Shuffle all 104 cards, size the piles, and turn up the top card of each pile B."""
    for at in range(CARDS):
        s.deck[at] = at // COPIES
    shuffle(s, s.deck)
    for rank in range(RANKS):
        for colour in range(2):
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
def top_at(s: Record, seat: int, pile: int) -> int:
    """The index in `s.deck` of the top card of a seat's pile A or B."""
    return (2 * seat + pile) * s.dealt_to_pile + s.left[seat, pile] - 1


@compiled
def show_top_of_b(s: Record, seat: int) -> None:
    s.top_of_b[seat] = NO_CARD
    if s.left[seat, B]:
        s.top_of_b[seat] = s.deck[top_at(s, seat, B)]
        see(s, s.top_of_b[seat])


@compiled
def cards_left(s: Record, seat: int) -> int:
    return s.left[seat, A] + s.left[seat, B]


@compiled
def take(s: Record, at: int) -> int:
    """Remove and return the card at an index of `s.deck`."""
    card = s.deck[at]
    s.deck[at] = NO_CARD
    return card


@compiled
def take_top(s: Record, seat: int, pile: int) -> int:
    card = take(s, top_at(s, seat, pile))
    s.left[seat, pile] -= 1
    if pile == A:
        see(s, card)
    else:
        show_top_of_b(s, seat)
    return card


@compiled
def take_zombie(s: Record) -> int:
    """The top card of the zombie pile, still unseen."""
    s.zombies_left -= 1
    return take(s, 2 * s.players * s.dealt_to_pile + s.zombies_left)


@compiled
def is_hidden(s: Record, at: int) -> bool:
    """Whether an index of `s.deck` holds a face-down card."""
    if s.deck[at] == NO_CARD:
        return False
    if at >= VILLAGE:
        return not s.face_up[at - VILLAGE]
    seat = at // (2 * s.dealt_to_pile)
    return seat >= s.players or at != top_at(s, seat, B) or not s.left[seat, B]


def hidden(s: Record, seat: int) -> dict[str, list[int]]:
    return {"deck": [at for at in range(CARDS) if is_hidden(s, at)]}


@compiled
def resample(s: Record) -> None:
    """Redeal every face-down card. Sort them before shuffling, so their order cannot leak."""
    spare, count = clone(s), 0
    for card in range(KINDS):
        for _ in range(s.unseen[rank_of(card), colour_of(card)]):
            spare.deck[count] = card
            count += 1
    shuffle(s, spare.deck[:count])
    for at in range(CARDS):
        if is_hidden(s, at):
            count -= 1
            s.deck[at] = spare.deck[count]
