"""What a Village player may know, and the shaped reward."""

from zenv.engine import PLAYERS, Field, Record, compiled, seat_after, team_payoff
from zenv.games.village import state
from zenv.games.village.cards import (
    BLACK,
    COPIES,
    NO_CARD,
    RANK_NAMES,
    RANKS,
    RED,
    colour_of,
    rank_of,
)
from zenv.games.village.deal import PILE_NAMES, PLACES, VILLAGE, A, B
from zenv.games.village.reserve import MAX_PILES, PILE_CAP, uncovered_reds

FACE_DOWN, EMPTY = RANKS, RANKS + 1  # in the view's `village`, beside the ranks

_SURVIVAL_BONUS = 0.5  # for lasting through all the turns
_UNCOVERED_PENALTY = 0.05  # for each face-up red that the Reserves could not clear


def _by_pile(name: str, meaning: str) -> Field:
    return Field(name, meaning, (PLAYERS, RANKS, MAX_PILES), high=PILE_CAP, row_labels=RANK_NAMES)


VIEW = (
    Field("phase", "0 draw, 1 use a black card, 2 make room for a red, 3 wrap up", high=3),
    Field("hand_rank", "the drawn card, from 0 (ace) to 12 (king); -1 for none", low=-1, high=12),
    Field("village", "each place: a red's rank, 13 face down, 14 empty", (PLACES,), high=EMPTY),
    Field("showing", "face-up reds in the Village", (RANKS,), high=COPIES, labels=RANK_NAMES),
    Field("unseen_reds", "reds not yet seen", (RANKS,), high=COPIES, labels=RANK_NAMES),
    Field("unseen_blacks", "blacks not yet seen", (RANKS,), high=COPIES, labels=RANK_NAMES),
    _by_pile("pile_reds", "reds in each rank's Reserve piles, oldest first"),
    _by_pile("pile_blacks", "blacks in the same piles"),
    Field("free_spaces", "empty Reserve spaces", (PLAYERS,), high=RANKS, shows=("reserve",)),
    Field("b_rank", "the rank on top of pile B; -1 for none", (PLAYERS,), low=-1, high=12),
    Field("b_black", "1 if that card is black", (PLAYERS,)),
    Field("cards_left", "cards in piles A and B", (PLAYERS, 2), high=43, labels=PILE_NAMES),
    Field("zombies_left", "cards in the zombie pile", high=64, shows=("zombie_pile",)),
    Field("attacked", "1 once there has been an attack"),
    Field(
        "seat", "the observer's seat; a zombie card follows the last", high=state.MAX_PLAYERS - 1
    ),
    Field("actor", "whose turn it is, in seats to the left", high=state.MAX_PLAYERS - 1),
    Field("refill_cured", "the option of that name"),
    Field("discard_overflow", "1 if the option `overflow` is `discard`", shows=("overflow",)),
)


@compiled
def observe(s: Record, seat: int, view: Record) -> None:
    """Fill in `VIEW` for the observer `seat`. Per-seat fields start at the observer."""
    view.phase = s.phase
    view.hand_rank = rank_of(s.hand)
    for place in range(PLACES):
        card = s.deck[VILLAGE + place]
        if_no_red_shows = EMPTY if card == NO_CARD else FACE_DOWN
        view.village[place] = rank_of(card) if s.face_up[place] else if_no_red_shows
    for rank in range(RANKS):
        view.showing[rank] = s.showing[rank]
        view.unseen_reds[rank] = s.unseen[rank, RED]
        view.unseen_blacks[rank] = s.unseen[rank, BLACK]
    for steps in range(s.players):
        observe_seat(s, seat_after(s, seat, steps), steps, view)
    view.zombies_left = s.zombies_left
    view.attacked = s.attacked
    view.seat = seat
    view.actor = seat_after(s, s.actor, s.players - seat)
    view.refill_cured = s.refill_cured
    view.discard_overflow = s.discard_overflow


@compiled
def observe_seat(s: Record, seat: int, steps: int, view: Record) -> None:
    """Write the Reserve and the piles of `seat`, which is `steps` left of the observer."""
    for rank in range(RANKS):
        for pile in range(s.pile_count[seat, rank]):
            view.pile_reds[steps, rank, pile] = s.piles[seat, rank, pile, RED]
            view.pile_blacks[steps, rank, pile] = s.piles[seat, rank, pile, BLACK]
    view.free_spaces[steps] = s.reserve - s.spaces_used[seat]
    top = s.top_of_b[seat]
    view.b_rank[steps] = rank_of(top)
    view.b_black[steps] = top != NO_CARD and colour_of(top) == BLACK
    for pile in (A, B):
        view.cards_left[steps, pile] = s.left[seat, pile]


@compiled
def shaped(s: Record, seat: int) -> float:
    """The payoff; short of a win, plus 0.5 * share of turns survived - 0.05 * uncovered reds.

    The extra terms stay after a loss: an untrained policy never wins, so it has no other signal.
    """
    if s.won[seat]:
        return team_payoff(s, seat)
    uncovered = 0
    for rank in range(RANKS):
        uncovered += uncovered_reds(s, rank)
    share_survived = s.turns / (2 * s.players * s.dealt_to_pile)
    return team_payoff(s, seat) + _SURVIVAL_BONUS * share_survived - _UNCOVERED_PENALTY * uncovered
