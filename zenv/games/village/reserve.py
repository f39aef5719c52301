"""A player's Reserve: spaces that each hold a pile of up to three cards of one rank.

`s.piles[seat, rank, pile, colour]` counts the cards, with each rank's oldest pile first.
"""

from numba.extending import register_jitable

from zenv.engine import Record, compiled, inlined
from zenv.engine.state import seat_count
from zenv.games.village.cards import BLACK, COPIES, RED

PILE_CAP = 3
MAX_PILES = 3  # of one rank: a fourth would need nine cards before it, and a rank has eight
NO_PILE = -1


@register_jitable  # type: ignore[untyped-decorator]
def are_a_bomb(reds: int, blacks: int) -> bool:
    """Whether these cards make a bomb: a full pile with at least one black."""
    return (blacks > 0) & (reds + blacks >= PILE_CAP)


@compiled
def pile_size(s: Record, seat: int, rank: int, pile: int) -> int:
    return s.piles[seat, rank, pile, RED] + s.piles[seat, rank, pile, BLACK]


@compiled
def is_bomb(s: Record, seat: int, rank: int, pile: int) -> bool:
    return are_a_bomb(s.piles[seat, rank, pile, RED], s.piles[seat, rank, pile, BLACK])


@compiled
def has_bomb(s: Record, seat: int, rank: int) -> bool:
    found = False
    for pile in range(MAX_PILES):  # unused piles too: a fixed length avoids mispredictions
        found |= is_bomb(s, seat, rank, pile)
    return found


@inlined
def uncovered_reds(s: Record, rank: int) -> int:
    """The face-up reds of a rank that the team's banked blacks and bombs could not clear now."""
    reds = s.showing[rank]
    for seat in range(seat_count(s)):
        # A black clears one red, and a bomb clears all copies. Multiplying avoids a branch.
        reds -= s.held[seat, rank, BLACK] + COPIES * has_bomb(s, seat, rank)
    return max(0, reds)


@compiled
def oldest_bomb(s: Record, seat: int, rank: int) -> int:
    """The oldest pile of a rank that is a bomb, or `NO_PILE`."""
    for pile in range(s.pile_count[seat, rank]):
        if is_bomb(s, seat, rank, pile):
            return pile
    return NO_PILE


@compiled
def open_pile(s: Record, seat: int, rank: int) -> int:
    """The oldest pile of a rank that can take another card, or `NO_PILE`."""
    for pile in range(s.pile_count[seat, rank]):
        if pile_size(s, seat, rank, pile) < PILE_CAP:
            return pile
    return NO_PILE


@compiled
def has_room(s: Record, seat: int, rank: int) -> bool:
    """Whether a Reserve can take a card of this rank, in a free space or on a pile."""
    return s.spaces_used[seat] < s.reserve or open_pile(s, seat, rank) != NO_PILE


@compiled
def put(s: Record, seat: int, rank: int, colour: int) -> bool:
    """Add a card that there is room for. Returns whether it made a bomb."""
    pile = open_pile(s, seat, rank)
    if pile == NO_PILE:
        pile = s.pile_count[seat, rank]
        s.pile_count[seat, rank] += 1
        s.spaces_used[seat] += 1
    s.piles[seat, rank, pile, colour] += 1
    s.held[seat, rank, colour] += 1
    return is_bomb(s, seat, rank, pile)


@compiled
def discard_newest(s: Record, seat: int, rank: int, colour: int) -> None:
    """Discard a card from the newest pile that holds one like it."""
    pile = s.pile_count[seat, rank] - 1
    while pile > 0 and s.piles[seat, rank, pile, colour] == 0:
        pile -= 1
    if pile_size(s, seat, rank, pile) == 1:
        discard_pile(s, seat, rank, pile)
    else:
        s.piles[seat, rank, pile, colour] -= 1
        s.held[seat, rank, colour] -= 1
        s.discards[rank, colour] += 1


@compiled
def discard_pile(s: Record, seat: int, rank: int, pile: int) -> None:
    """Discard a whole pile, and move the rank's newer piles up to close the gap."""
    for colour in (RED, BLACK):
        s.held[seat, rank, colour] -= s.piles[seat, rank, pile, colour]
        s.discards[rank, colour] += s.piles[seat, rank, pile, colour]
        for later in range(pile + 1, MAX_PILES):
            s.piles[seat, rank, later - 1, colour] = s.piles[seat, rank, later, colour]
        s.piles[seat, rank, MAX_PILES - 1, colour] = 0
    s.pile_count[seat, rank] -= 1
    s.spaces_used[seat] -= 1
