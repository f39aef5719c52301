"""Card counting: what the Reserves can clear now, and what the cards to come may clear."""

import numpy as np

from zenv.engine import Record, compiled, inlined
from zenv.engine.state import record_dtype
from zenv.games.village.cards import BLACK, COPIES, RANKS, RED
from zenv.games.village.deal import A, B
from zenv.games.village.reserve import PILE_CAP, has_bomb
from zenv.games.village.state import MAX_PLAYERS

ARRIVALS = np.zeros(1, record_dtype([("exactly", "f8", (COPIES + 1, PILE_CAP))]))
"""By a number of unseen cards, the chances that exactly 0, 1 and 2 of them will be drawn."""


@compiled
def seats(s: Record) -> int:
    """The number of players. Stating its bound keeps LLVM from vectorising these tiny loops."""
    return min(s.players, MAX_PLAYERS)


@inlined
def ranks_with(counts: np.ndarray) -> int:
    """The set of ranks whose count is not zero. Few are, so it pays to visit only those."""
    found = 0
    for rank in range(RANKS):
        found |= int(counts[rank] != 0) << rank
    return found


@inlined
def uncovered_reds(s: Record, rank: int) -> int:
    """The face-up reds of a rank that the team's banked blacks and bombs could not clear now."""
    reds = s.showing[rank]
    for seat in range(seats(s)):
        reds -= s.held[seat, rank, BLACK] + COPIES * has_bomb(s, seat, rank)
    return max(0, reds)


@compiled
def is_stuck(s: Record, seat: int, rank: int) -> bool:
    """Whether a Reserve holds more reds of a rank than its owner could be rid of now."""
    outnumbered = s.held[seat, rank, RED] > s.held[seat, rank, BLACK]
    return outnumbered & (not has_bomb(s, seat, rank))


@compiled
def hidden_draws(s: Record) -> int:
    """The unseen cards that lie in piles A and B, and so can still be drawn."""
    count = 0
    for seat in range(seats(s)):
        count += s.left[seat, A] + max(0, s.left[seat, B] - 1)
    return count


@inlined
def count_arrivals(arrivals: Record, lost: float) -> None:
    """Fill in a copy of `ARRIVALS`, taking each card to be out of reach with the chance `lost`."""
    exactly = arrivals.exactly
    exactly[0, 0] = 1.0
    for cards in range(1, COPIES + 1):
        exactly[cards, 0] = exactly[cards - 1, 0] * lost
        for drawn in range(1, PILE_CAP):
            last_lost = exactly[cards - 1, drawn] * lost
            exactly[cards, drawn] = last_lost + exactly[cards - 1, drawn - 1] * (1 - lost)


@inlined
def shortfall(s: Record, arrivals: Record, rank: int, reds: int, blacks: int) -> float:
    """The chance of never having a black for each face-up red of a rank, nor a bomb."""
    more_reds = arrivals.exactly[s.unseen[rank, RED]]
    more_blacks = arrivals.exactly[s.unseen[rank, BLACK]]
    chance = 0.0
    for total in range(PILE_CAP):  # of blacks; multiplying by a test is faster than branching on it
        is_short = (blacks <= total) & (total < s.showing[rank])
        reds_wanted = PILE_CAP - total - reds
        no_bomb = 1.0
        if total > 0:
            no_bomb = (reds_wanted > 0) * more_reds[0] + (reds_wanted > 1) * more_reds[1]
        chance += is_short * more_blacks[max(0, total - blacks)] * no_bomb
    return chance
