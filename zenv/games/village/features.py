"""The `features` encoding: a row for each rank, with the chances that a card counter knows.

`steps` is how many seats left of the observer a seat is, and so its index in per-seat fields. In
the loops, flags are multiplied instead of branched on, since cards make branches unpredictable.
"""

import math
from collections.abc import Mapping

import numpy as np

from zenv.engine import PLAYERS, Field, Record, Symmetry, clone, compiled, inlined, seat_after
from zenv.engine._numba.intrinsics import lowest, without_lowest
from zenv.engine.state import record_dtype, seat_count
from zenv.games.village import state
from zenv.games.village.cards import BLACK, COPIES, NO_CARD, RANKS, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import PILE_NAMES, A, B
from zenv.games.village.reserve import MAX_PILES, PILE_CAP, has_bomb, uncovered_reds

COLUMNS = {
    "showing": "face-up reds in the Village, / 2",
    "uncovered": "1 if the team's banked blacks and bombs cannot clear them now",
    "unseen_reds": "reds not yet seen, / 2",
    "unseen_blacks": "blacks not yet seen, / 2",
    "reds": "reds in the seat's Reserve, / 2",
    "blacks": "blacks in it, / 2",
    "piles": "spaces that they take up",
    "open": "1 if one of those piles can take another card",
    "bomb": "1 if one is a bomb",
    "stuck": "1 if the reds outnumber the blacks, with no bomb",
    "hand_red": "1 if the seat holds a red of the rank",
    "hand_black": "1 if it holds a black",
    "b_red": "1 if its pile B shows a red of the rank",
    "b_black": "1 if it shows a black",
    "risk": "√ of the chance that the seat's cards and those to come cannot clear the rank",
    "risk_without": "the same, with one of the seat's banked or drawn blacks gone",
}
"""What the features say of one rank, for one seat."""
WIDTH = len(COLUMNS)
(
    SHOWING, UNCOVERED, UNSEEN_REDS, UNSEEN_BLACKS, REDS, BLACKS, PILES, OPEN,
    BOMB, STUCK, HAND_RED, HAND_BLACK, B_RED, B_BLACK, RISK, RISK_WITHOUT,
) = range(WIDTH)  # fmt: skip


_ROW = (PLAYERS, WIDTH)

FEATURES = (
    Field("ranks", "a row for each rank", (RANKS, *_ROW), high=MAX_PILES, labels=tuple(COLUMNS)),
    Field("hand_row", "a copy of the row for the rank in hand", _ROW, high=MAX_PILES),
    Field("b_row", "the same for the rank on the observer's pile B", _ROW, high=MAX_PILES),
    Field("phase", "one-hot: what is being decided", (len(state.PHASES),), labels=state.PHASES),
    Field("showing", "face-up reds in the Village, / 8", high=2),
    Field("uncovered_reds", "those that banked blacks and bombs cannot clear now, / 8", high=2),
    Field("uncovered_ranks", "the ranks among those, / 4", high=3.25),
    Field("face_down", "face-down cards in the Village, / 8", high=2),
    Field("zombies_left", "cards in the zombie pile, / 10", high=6.5, shows=("zombie_pile",)),
    Field("attack_to_come", "1 while the zombie pile has a card"),
    Field("attacked", "1 once there has been an attack"),
    Field("lost_share", "the share of the unseen cards that are not in a pile A or B"),
    Field("hope", "the chance that every rank can be cleared, from each seat's risks", (PLAYERS,)),
    Field("free_spaces", "empty Reserve spaces, / 3", (PLAYERS,), high=4.5, shows=("reserve",)),
    Field("full", "1 if no space is empty", (PLAYERS,)),
    Field("slack", "spaces that hold no stuck rank, / 3", (PLAYERS,), high=4.5),
    Field("cornered", "1 if every space holds one", (PLAYERS,)),
    Field("homeless", "the share of the unseen cards that are red, with no open pile", (PLAYERS,)),
    Field("cards_left", "cards in piles A and B, / 20", (PLAYERS, 2), high=2.25, labels=PILE_NAMES),
    Field("acting", "1 for the seat whose turn it is", (PLAYERS,)),
    Field("closes", "1 for the last seat, whose turn a zombie card follows", (PLAYERS,)),
    Field(
        "variant",
        "1 if `refill_cured` is off; 1 if `overflow` is `discard`",
        (2,),
        shows=("refill_cured", "overflow"),
    ),
)


def _row(places: Mapping[str, np.ndarray], rank: int) -> list[np.ndarray]:
    return [places["ranks"][rank]]


SYMMETRY = Symmetry(
    features=_row,
    raw=_row,
    actions=[[kind + rank for kind in state.FREE_ACTIONS] for rank in range(RANKS)],
)


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    """Fill in `FEATURES` for the observer `seat`."""
    lost = s.face_down + s.zombies_left  # the unseen cards that no player can ever draw
    unseen = max(1, lost + hidden_draws(s))
    describe_village(s, features)
    features.lost_share = lost / unseen
    describe_cover(s, features)
    arrivals = clone(ARRIVALS[0])
    count_arrivals(arrivals, lost / unseen)
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        describe_cards(s, other, steps, features)
        describe_reserve(s, other, steps, unseen, features)
        describe_risks(s, other, steps, arrivals, features)
    copy_rows(s, seat, features)


@inlined
def describe_village(s: Record, features: Record) -> None:
    """Write the phase, the counts of the Village and the zombie pile, and the rules in force."""
    features.phase[s.phase] = 1
    features.showing = s.all_showing / 8
    features.face_down = s.face_down / 8
    features.zombies_left = s.zombies_left / 10
    features.attack_to_come = s.zombies_left > 0
    features.attacked = s.attacked
    features.variant[0] = not s.refill_cured
    features.variant[1] = s.discard_overflow


@inlined
def copy_rows(s: Record, seat: int, features: Record) -> None:
    """Copy the rows of the rank in hand and of the rank on pile B to their own fields."""
    in_hand, on_b = rank_of(s.hand), rank_of(s.top_of_b[seat])  # -1 if there is no such card
    for steps in range(s.players):
        if in_hand >= 0:
            for column in range(WIDTH):
                features.hand_row[steps, column] = features.ranks[in_hand, steps, column]
        if on_b >= 0:
            for column in range(WIDTH):
                features.b_row[steps, column] = features.ranks[on_b, steps, column]


@inlined
def describe_cover(s: Record, features: Record) -> None:
    """Write the features of the face-up reds that no Reserve can clear now."""
    total_reds = 0
    total_ranks = 0
    ranks = ranks_with(s.showing)
    while ranks:
        rank = lowest(ranks)
        ranks = without_lowest(ranks)
        reds = uncovered_reds(s, rank)
        total_reds += reds
        total_ranks += reds > 0
        for steps in range(s.players):
            features.ranks[rank, steps, UNCOVERED] = reds > 0
    features.uncovered_reds = total_reds / 8
    features.uncovered_ranks = total_ranks / 4


@inlined
def describe_cards(s: Record, seat: int, steps: int, features: Record) -> None:
    """Write each rank's counts, and the cards of `seat`, which is `steps` left of the observer."""
    for rank in range(RANKS):
        features.ranks[rank, steps, SHOWING] = s.showing[rank] / 2
        features.ranks[rank, steps, UNSEEN_REDS] = s.unseen[rank, RED] / 2
        features.ranks[rank, steps, UNSEEN_BLACKS] = s.unseen[rank, BLACK] / 2
    if seat == s.actor and s.hand != NO_CARD:
        features.ranks[rank_of(s.hand), steps, HAND_RED + colour_of(s.hand)] = 1
    top = s.top_of_b[seat]
    if top != NO_CARD:
        features.ranks[rank_of(top), steps, B_RED + colour_of(top)] = 1
    for pile in (A, B):
        features.cards_left[steps, pile] = s.left[seat, pile] / 20
    features.free_spaces[steps] = (s.reserve - s.spaces_used[seat]) / 3
    features.full[steps] = s.spaces_used[seat] == s.reserve
    features.acting[steps] = seat == s.actor
    features.closes[steps] = seat == s.players - 1


@inlined
def describe_reserve(s: Record, seat: int, steps: int, unseen: int, features: Record) -> None:
    """Write the Reserve features of `seat`, which is `steps` left of the observer."""
    stuck_spaces = 0
    homeless_reds = 0  # unseen reds with no open pile: all, less those of each rank that has one
    for rank in range(RANKS):
        homeless_reds += s.unseen[rank, RED]
    ranks = ranks_with(s.pile_count[seat])
    while ranks:
        rank = lowest(ranks)
        ranks = without_lowest(ranks)
        rank_is_stuck = is_stuck(s, seat, rank)
        is_open = describe_piles(s, seat, rank, steps, features)
        features.ranks[rank, steps, STUCK] = rank_is_stuck
        stuck_spaces += rank_is_stuck * s.pile_count[seat, rank]
        homeless_reds -= is_open * s.unseen[rank, RED]
    features.slack[steps] = (s.reserve - stuck_spaces) / 3
    features.cornered[steps] = stuck_spaces == s.reserve
    features.homeless[steps] = homeless_reds / unseen


@inlined
def describe_piles(s: Record, seat: int, rank: int, steps: int, features: Record) -> bool:
    """Write what a seat's Reserve holds of one rank. Returns whether a pile of it is open."""
    piles = s.pile_count[seat, rank]
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    is_open = reds + blacks < PILE_CAP * piles
    rank_has_bomb = has_bomb(s, seat, rank)
    row = features.ranks[rank, steps]
    row[BOMB] = rank_has_bomb
    row[OPEN] = is_open
    row[REDS] = reds / 2
    row[BLACKS] = blacks / 2
    row[PILES] = piles
    return is_open


@inlined
def describe_risks(s: Record, seat: int, steps: int, arrivals: Record, features: Record) -> None:
    """Write each face-up rank's `shortfall` for one seat, and hope = prod(1 - shortfall).

    The seat's cards are those in its Reserve, in its hand and on top of its pile B.
    """
    hand = s.hand if seat == s.actor else NO_CARD
    top = s.top_of_b[seat]
    hope = 1.0
    ranks = ranks_with(s.showing)
    while ranks:
        rank = lowest(ranks)
        ranks = without_lowest(ranks)
        red, black = card_of(rank, RED), card_of(rank, BLACK)
        reds = s.held[seat, rank, RED] + int(hand == red) + int(top == red)
        usable_blacks = s.held[seat, rank, BLACK] + int(hand == black)
        blacks = usable_blacks + int(top == black)
        risk = shortfall(s, arrivals, rank, reds, blacks)
        risk_without = shortfall(s, arrivals, rank, reds, blacks - int(usable_blacks > 0))
        features.ranks[rank, steps, RISK] = math.sqrt(risk)
        features.ranks[rank, steps, RISK_WITHOUT] = math.sqrt(risk_without)
        hope *= 1 - risk
    features.hope[steps] = hope


# Card counting

ARRIVALS = np.zeros(1, record_dtype([("exactly", "f8", (COPIES + 1, PILE_CAP))]))
"""`exactly[n, k]`: the chance that exactly k of n unseen cards will be drawn, for k up to 2."""


@inlined
def ranks_with(counts: np.ndarray) -> int:
    """The bit set of the ranks whose entry in `counts [RANKS]` is not zero."""
    found = 0
    for rank in range(RANKS):
        found |= int(counts[rank] != 0) << rank
    return found


@compiled
def is_stuck(s: Record, seat: int, rank: int) -> bool:
    """Whether a Reserve's reds of a rank outnumber its blacks, with no bomb to clear them."""
    outnumbered = s.held[seat, rank, RED] > s.held[seat, rank, BLACK]
    return outnumbered & (not has_bomb(s, seat, rank))


@compiled
def hidden_draws(s: Record) -> int:
    """How many unseen cards lie in piles A and B, and so can still be drawn."""
    count = 0
    for seat in range(seat_count(s)):
        count += s.left[seat, A] + max(0, s.left[seat, B] - 1)
    return count


@inlined
def count_arrivals(arrivals: Record, lost: float) -> None:
    """Fill in a copy of `ARRIVALS`, where `lost` is the chance that a card is never drawn.

    `exactly[n, k] = C(n, k) * (1 - lost)**k * lost**(n - k)`, built up as in Pascal's triangle.
    """
    exactly = arrivals.exactly
    exactly[0, 0] = 1.0
    for cards in range(1, COPIES + 1):
        exactly[cards, 0] = exactly[cards - 1, 0] * lost
        for drawn in range(1, PILE_CAP):
            if_last_is_lost = exactly[cards - 1, drawn] * lost
            if_last_is_drawn = exactly[cards - 1, drawn - 1] * (1 - lost)
            exactly[cards, drawn] = if_last_is_lost + if_last_is_drawn


@inlined
def shortfall(s: Record, arrivals: Record, rank: int, reds: int, blacks: int) -> float:
    """The chance that a rank's face-up reds can never be cleared, holding `reds` and `blacks`.

    It sums, over final numbers of blacks that are too few, P(that number) * P(no bomb is made).
    """
    more_reds = arrivals.exactly[s.unseen[rank, RED]]  # [k]: the chance that k more are drawn
    more_blacks = arrivals.exactly[s.unseen[rank, BLACK]]
    chance = 0.0
    for final_blacks in range(PILE_CAP):  # any more would be a bomb by themselves
        is_too_few = (blacks <= final_blacks) & (final_blacks < s.showing[rank])
        reds_to_bomb = PILE_CAP - final_blacks - reds
        no_bomb = 1.0
        if final_blacks > 0:
            no_bomb = (reds_to_bomb > 0) * more_reds[0] + (reds_to_bomb > 1) * more_reds[1]
        chance += is_too_few * more_blacks[max(0, final_blacks - blacks)] * no_bomb
    return chance
