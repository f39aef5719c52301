"""`arrange` for Village: build a record from a view's fields, or say why they are impossible.

The face-up cards are laid out first. They tell how many rounds must have been played, which gives
the size of each face-down pile, and so how many cards are unseen.
"""

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.engine.position import Fields, seat_in
from zenv.errors import ZenvError
from zenv.games.village import state
from zenv.games.village.cards import BLACK, NO_CARD, RANK_NAMES, RANKS, RED, card_of
from zenv.games.village.deal import PLACES, B, deal
from zenv.games.village.observation import EMPTY, FACE_DOWN
from zenv.games.village.reserve import PILE_CAP, has_room
from zenv.games.village.rules import has_free_action
from zenv.games.village.state import VillageOptions
from zenv.games.village.unseen_cards import PILE_FIELDS, count_unseen, deal_unseen

_PER_SEAT_FIELDS = (*PILE_FIELDS, "b_rank", "b_black", "cards_left")


def arrange(s: Record, fields: Fields, options: VillageOptions) -> int:
    """Write the position into `s`, and return the observer's seat."""
    players = options.players
    seat = seat_in(fields, "seat", players)
    s.actor = (seat + seat_in(fields, "actor", players)) % players
    # These fields start at the observer, and the record's start at seat 0.
    fields = {
        name: np.roll(value, seat, axis=0) if name in _PER_SEAT_FIELDS else value
        for name, value in fields.items()
    }

    deal(s)  # for the piles' opening sizes
    zombies_dealt = int(s.zombies_left)
    s.deck[:] = NO_CARD
    s.top_of_b[:players] = NO_CARD
    s.last_zombie = NO_CARD
    _fill_reserves(s, fields)
    _take_in_hand(s, fields)
    village = _lay_out_village(s, fields, zombies_dealt)
    rounds = _size_own_piles(s, fields, zombies_dealt)
    _size_zombie_pile(s, fields, zombies_dealt, rounds)
    s.turns = rounds * players + int(s.actor)
    count_unseen(s, fields, rounds)
    deal_unseen(s, village)
    return seat


# The cards that show


def _fill_reserves(s: Record, fields: Fields) -> None:
    """Set the Reserves' piles and their derived counts, and check that they are possible."""
    for colour, name in enumerate(PILE_FIELDS):
        s.piles[: s.players, ..., colour] = fields.get(name, 0)
    sizes = s.piles.sum(axis=-1)  # [seats, ranks, piles]
    named = ", ".join(name for name in PILE_FIELDS if name in fields)
    is_too_large = sizes > PILE_CAP
    if is_too_large.any():
        rank_name = _first_rank_name(is_too_large)
        raise ZenvError(f"{named}: a pile of {rank_name}s has more than {PILE_CAP} cards")
    follows_empty_pile = (sizes[..., :-1] == 0) & (sizes[..., 1:] > 0)
    if follows_empty_pile.any():
        rank_name = _first_rank_name(follows_empty_pile)
        raise ZenvError(f"{named}: a pile of {rank_name}s comes after an empty one")
    s.held[:] = s.piles.sum(axis=2)
    s.pile_count[:] = np.count_nonzero(sizes, axis=-1)
    s.spaces_used[:] = s.pile_count.sum(axis=-1)
    if s.spaces_used.max() > s.reserve:
        raise ZenvError(
            f"{named}: a Reserve has {s.spaces_used.max()} piles, and the option reserve is "
            f"{s.reserve}"
        )


def _first_rank_name(is_marked: np.ndarray) -> str:
    """The name of the rank of the first pile that is true in `is_marked [seats, ranks, piles]`."""
    _, rank, _ = np.argwhere(is_marked)[0]
    return RANK_NAMES[rank]


def _take_in_hand(s: Record, fields: Fields) -> None:
    """Set the phase and the card in hand, and check that the rules could stop there."""
    rank = fields.get("hand_rank", NO_CARD)
    has_card = rank != NO_CARD
    s.phase = fields.get("phase", state.HOLDING_BLACK if has_card else state.DRAWING)
    needs_card = s.phase in (state.HOLDING_BLACK, state.MAKING_ROOM)
    if has_card != needs_card:
        expected = "a card is in hand" if needs_card else "no card is in hand"
        raise ZenvError(f"hand_rank: in phase {s.phase}, {expected}")
    colour = RED if s.phase == state.MAKING_ROOM else BLACK
    s.hand = card_of(rank, colour) if has_card else NO_CARD
    s.made_bomb = s.phase == state.WRAPPING_UP  # after the last card, its value does not matter
    if s.phase == state.MAKING_ROOM:
        if any(has_room(s, seat, rank) for seat in range(s.players)):
            raise ZenvError("phase: a red stays in hand only while no Reserve has room for it")
        if s.discard_overflow:
            raise ZenvError("phase: with these options, a red that has no room is discarded")
        if not has_free_action(s):
            raise ZenvError("phase: the game is lost, since no banked black can make room")
    if s.phase == state.WRAPPING_UP and not has_free_action(s):
        raise ZenvError("phase: a turn is wrapped up only by a player with a banked black")


def _lay_out_village(s: Record, fields: Fields, zombies_dealt: int) -> np.ndarray:
    """Set the Village's counts. Returns its places, encoded like the view's `village`."""
    name = "village" if "village" in fields or "showing" not in fields else "showing"
    village = fields.get("village")
    if village is None:
        village = _village_with(fields.get("showing", 0), zombies_dealt)
    s.face_up[:] = village < RANKS
    s.showing[:] = np.bincount(village, minlength=RANKS)[:RANKS]
    s.all_showing = s.face_up.sum()
    s.face_down = (village == FACE_DOWN).sum()
    s.attacked = fields.get("attacked", s.all_showing > 0)
    if s.all_showing == PLACES:
        raise ZenvError(f"{name}: the game is lost, since reds fill all {PLACES} places")
    if not s.all_showing and (s.attacked or EMPTY in village):
        cause = "attacked" if s.attacked else name
        raise ZenvError(f"{cause}: the game is won, since no red shows after an attack")
    if s.all_showing and not s.attacked:
        raise ZenvError("attacked: only an attack turns the Village's cards face up")
    return village


def _village_with(showing: np.ndarray | int, zombies_dealt: int) -> np.ndarray:
    """`[PLACES]`: a Village with `showing [RANKS]` reds first, and then face-down cards."""
    reds = np.repeat(range(RANKS), showing)[:PLACES]
    village = np.full(PLACES, FACE_DOWN)
    if len(reds):
        village[: len(reds)] = reds
        # After an attack, what lies face down came from the zombie pile, after its first card.
        most_refills = zombies_dealt - 1
        village[len(reds) + most_refills :] = EMPTY
    return village


# How far the game has come


def _draws(s: Record, rounds: int) -> np.ndarray:
    """`[players]`: how many cards each seat has drawn, after `rounds` complete rounds."""
    actor_has_drawn = s.phase != state.DRAWING
    has_drawn_this_round = np.arange(s.players) < s.actor + actor_has_drawn
    return rounds + has_drawn_this_round


def _size_own_piles(s: Record, fields: Fields, zombies_dealt: int) -> int:
    """Set the sizes of piles A and B, given or inferred. Returns the complete rounds played."""
    dealt = int(s.dealt_to_pile)
    has_no_b = np.equal(fields.get("b_rank", 0), NO_CARD)
    if "cards_left" in fields:
        left = fields["cards_left"]
        rounds = _rounds_played(s, left)
    else:
        rounds = _fewest_rounds(s, fields, zombies_dealt, has_no_b)
        draws = _draws(s, rounds)
        # A seat draws from A first, unless its B has to be empty by now.
        from_b = np.where(has_no_b, np.minimum(draws, dealt), np.maximum(draws - dealt, 0))
        left = dealt - np.column_stack([draws - from_b, from_b])
    s.left[: s.players] = left
    if "b_rank" in fields and (has_no_b != (left[:, B] == 0)).any():
        raise ZenvError("b_rank: this is -1 just when `cards_left` has no card in pile B")
    return rounds


def _rounds_played(s: Record, left: np.ndarray) -> int:
    """The complete rounds that leave `left [players, 2]` cards in piles A and B; or raise."""
    if left.max() > s.dealt_to_pile:
        raise ZenvError(
            f"cards_left: with these options, a pile is dealt only {s.dealt_to_pile} cards"
        )
    cards_per_seat = 2 * int(s.dealt_to_pile)
    draws = cards_per_seat - left.sum(axis=1)
    rounds = int(draws[s.actor]) - int(s.phase != state.DRAWING)
    if rounds == cards_per_seat:
        raise ZenvError("cards_left: the game is lost, since the actor has no card to draw")
    if rounds < 0 or (draws != _draws(s, rounds)).any():
        raise ZenvError(
            f"cards_left: of their {cards_per_seat} cards, the seats each draw one a round, from "
            f"seat 0 on. These counts do not fit phase {s.phase} of seat {s.actor}'s turn"
        )
    if not _has_drawn_enough(s, rounds):
        raise ZenvError("cards_left: too few cards have been drawn for those that are held")
    return rounds


def _has_drawn_enough(s: Record, rounds: int) -> bool:
    """Whether `rounds` rounds can fill the Reserves, given that only reds change seats."""
    storable = _draws(s, rounds)
    if s.hand != NO_CARD:
        storable[s.actor] -= 1
    blacks = s.held[: s.players, :, BLACK].sum(axis=1)
    return bool(s.held.sum() <= storable.sum() and (blacks <= storable).all())


def _fewest_rounds(s: Record, fields: Fields, zombies_dealt: int, has_no_b: np.ndarray) -> int:
    """The fewest rounds consistent with the other fields, for when `cards_left` is omitted."""
    least = int(s.attacked)
    last = 2 * int(s.dealt_to_pile) - 1
    if "zombies_left" in fields:  # each round shows one zombie card
        least = max(least, zombies_dealt - fields["zombies_left"] - _refills(s))
    draws_needed = np.where(has_no_b, s.dealt_to_pile, 0)  # to have emptied pile B
    for rounds in range(min(least, last), last + 1):
        if _has_drawn_enough(s, rounds) and (_draws(s, rounds) >= draws_needed).all():
            return rounds
    raise ZenvError("pile_reds, pile_blacks: the Reserves hold more cards than the players draw")


def _refills(s: Record) -> int:
    """How many face-down Village cards came from the zombie pile: after an attack, all do."""
    return int(s.face_down) if s.attacked else 0


def _size_zombie_pile(s: Record, fields: Fields, dealt: int, rounds: int) -> None:
    """Set `zombies_left`, given or inferred, and check it against the rounds and refills."""
    most = max(0, dealt - rounds - _refills(s))
    has_empty_place = s.all_showing + s.face_down < PLACES
    must_be_empty = s.refill_cured and has_empty_place
    left = fields.get("zombies_left", 0 if must_be_empty else most)
    s.zombies_left = left

    so_far = counted(rounds, "round")
    if s.attacked and not rounds:
        raise ZenvError("cards_left: no attack comes before the end of the first round")
    if _refills(s) >= dealt:
        raise ZenvError(f"village: a zombie pile of {dealt} cannot refill {s.face_down} places")
    if not s.attacked and not most:
        raise ZenvError(f"village: after {so_far} an attack has come, so some red must show")
    if not s.attacked and left != most:
        raise ZenvError(f"zombies_left: after {so_far} and no attack, {most} of {dealt} are left")
    if left > most:
        raise ZenvError(
            f"zombies_left: at most {most} of {dealt} are left, after {so_far} and "
            f"{counted(_refills(s), 'face-down refill')} in the Village"
        )
    if left and must_be_empty:
        raise ZenvError("village: no place stays empty while `zombies_left` has a card for it")
