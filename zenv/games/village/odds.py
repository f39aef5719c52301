"""Card counting: what the Reserves can clear now, and what the cards to come are likely to."""

from zenv.engine import Record, compiled
from zenv.games.village.cards import BLACK, RED
from zenv.games.village.deal import A, B
from zenv.games.village.reserve import NO_PILE, PILE_CAP, oldest_bomb

Arrivals = tuple[float, float, float]
"""The chances that exactly 0, 1 and 2 of some unseen cards will be drawn."""


@compiled
def uncovered_reds(s: Record, rank: int) -> int:
    """The face-up reds of a rank that the team's banked blacks and bombs could not clear now."""
    count = s.showing[rank]
    for seat in range(s.players):
        if s.held[seat, rank, BLACK]:
            if oldest_bomb(s, seat, rank) != NO_PILE:
                return 0
            count -= s.held[seat, rank, BLACK]
    return max(0, count)


@compiled
def is_stuck(s: Record, seat: int, rank: int) -> bool:
    """Whether a Reserve holds more reds of a rank than its owner could be rid of now."""
    outnumbered = s.held[seat, rank, RED] > s.held[seat, rank, BLACK]
    return outnumbered and oldest_bomb(s, seat, rank) == NO_PILE


@compiled
def hidden_draws(s: Record) -> int:
    """The unseen cards that lie in piles A and B, and so can still be drawn."""
    count = 0
    for seat in range(s.players):
        count += s.left[seat, A] + max(0, s.left[seat, B] - 1)
    return count


@compiled
def arrivals(lost: float) -> tuple[Arrivals, ...]:
    """For 0 to 4 unseen cards, each taken to be out of reach with the chance `lost`."""
    none = (1.0, 0.0, 0.0)
    one = with_another(none, lost)
    two = with_another(one, lost)
    three = with_another(two, lost)
    return none, one, two, three, with_another(three, lost)


@compiled
def with_another(chances: Arrivals, lost: float) -> Arrivals:
    none, one, two = chances
    return none * lost, one * lost + none * (1 - lost), two * lost + one * (1 - lost)


@compiled
def shortfall(
    showing: int, reds: int, blacks: int, more_reds: Arrivals, more_blacks: Arrivals
) -> float:
    """The chance of never having a black for each face-up red of a rank, nor a bomb."""
    chance = 0.0
    for total in range(blacks, min(showing, PILE_CAP)):
        reds_wanted = PILE_CAP - total - reds
        no_bomb = 1.0
        if total > 0:
            no_bomb = (reds_wanted > 0) * more_reds[0] + (reds_wanted > 1) * more_reds[1]
        chance += more_blacks[total - blacks] * no_bomb
    return chance
