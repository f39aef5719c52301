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
from zenv.games.village.cards import (
    BLACK,
    COLOURS,
    COPIES,
    KINDS,
    NO_CARD,
    RANK_NAMES,
    RANKS,
    RED,
    card_of,
)
from zenv.games.village.deal import PLACES, VILLAGE, A, B, deal, top_at
from zenv.games.village.observation import EMPTY, FACE_DOWN
from zenv.games.village.reserve import PILE_CAP, has_room
from zenv.games.village.rules import has_free_action
from zenv.games.village.state import VillageOptions

_PILE_FIELDS = ("pile_reds", "pile_blacks")
_UNSEEN_FIELDS = ("unseen_reds", "unseen_blacks")


def arrange(s: Record, fields: Fields, options: VillageOptions) -> int:
    """Write the position into `s`, and return the observer's seat."""
    players = options.players
    seat = seat_in(fields, "seat", players)
    s.actor = (seat + seat_in(fields, "actor", players)) % players
    by_seat = (*_PILE_FIELDS, "b_rank", "b_black", "cards_left")
    fields = {
        name: np.roll(x, seat, axis=0) if name in by_seat else x for name, x in fields.items()
    }

    deal(s)  # for the piles' opening sizes
    zombies_dealt = int(s.zombies_left)
    s.deck[:] = s.top_of_b[:players] = s.last_zombie = NO_CARD
    _fill_reserves(s, fields)
    _take_in_hand(s, fields)
    village = _lay_out_village(s, fields, zombies_dealt)
    rounds = _size_own_piles(s, fields, zombies_dealt)
    _size_zombie_pile(s, fields, zombies_dealt, rounds)
    s.turns = rounds * players + int(s.actor)
    _count_cards(s, fields, rounds)
    _deal_unseen(s, village)
    return seat


# The cards that show


def _fill_reserves(s: Record, fields: Fields) -> None:
    """Set the Reserves' piles and their derived counts, and check that they are possible."""
    for colour, name in enumerate(_PILE_FIELDS):
        s.piles[: s.players, ..., colour] = fields.get(name, 0)
    sizes, named = s.piles.sum(axis=-1), ", ".join(name for name in _PILE_FIELDS if name in fields)
    for _, rank, _ in np.argwhere(sizes > PILE_CAP):
        raise ZenvError(f"{named}: a pile of {RANK_NAMES[rank]}s has more than {PILE_CAP} cards")
    for _, rank, _ in np.argwhere((sizes[..., :-1] == 0) & (sizes[..., 1:] > 0)):
        raise ZenvError(f"{named}: a pile of {RANK_NAMES[rank]}s comes after an empty one")
    s.held[:] = s.piles.sum(axis=2)
    s.pile_count[:] = np.count_nonzero(sizes, axis=-1)
    s.spaces_used[:] = s.pile_count.sum(axis=-1)
    if s.spaces_used.max() > s.reserve:
        raise ZenvError(
            f"{named}: a Reserve has {s.spaces_used.max()} piles, and the option reserve is "
            f"{s.reserve}"
        )


def _take_in_hand(s: Record, fields: Fields) -> None:
    """Set the phase and the card in hand, and check that the rules could stop there."""
    rank = fields.get("hand_rank", NO_CARD)
    s.phase = fields.get("phase", state.DRAWING if rank == NO_CARD else state.HOLDING_BLACK)
    if (rank != NO_CARD) != (s.phase in (state.HOLDING_BLACK, state.MAKING_ROOM)):
        held = "a card is in hand" if rank == NO_CARD else "no card is in hand"
        raise ZenvError(f"hand_rank: in phase {s.phase}, {held}")
    colour = RED if s.phase == state.MAKING_ROOM else BLACK
    s.hand = NO_CARD if rank == NO_CARD else card_of(rank, colour)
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
        reds = np.repeat(range(RANKS), fields.get("showing", 0))[:PLACES]
        village = np.full(PLACES, FACE_DOWN)
        if len(reds):  # what lies face down now came from the zombie pile, after its first card
            village[: len(reds)], village[len(reds) + zombies_dealt - 1 :] = reds, EMPTY
    s.face_up[:] = village < RANKS
    s.showing[:] = np.bincount(village, minlength=RANKS)[:RANKS]
    s.all_showing, s.face_down = s.face_up.sum(), (village == FACE_DOWN).sum()
    s.attacked = fields.get("attacked", s.all_showing > 0)
    if s.all_showing == PLACES:
        raise ZenvError(f"{name}: the game is lost, since reds fill all {PLACES} places")
    if not s.all_showing and (s.attacked or EMPTY in village):
        cause = "attacked" if s.attacked else name
        raise ZenvError(f"{cause}: the game is won, since no red shows after an attack")
    if s.all_showing and not s.attacked:
        raise ZenvError("attacked: only an attack turns the Village's cards face up")
    return village


# How far the game has come


def _draws(s: Record, rounds: int) -> np.ndarray:
    """`[players]`: how many cards each seat has drawn, after `rounds` complete rounds."""
    return rounds + (np.arange(s.players) < s.actor + (s.phase != state.DRAWING))


def _size_own_piles(s: Record, fields: Fields, zombies_dealt: int) -> int:
    """Set the sizes of piles A and B, given or inferred. Returns the complete rounds played."""
    dealt, has_no_b = int(s.dealt_to_pile), np.equal(fields.get("b_rank", 0), NO_CARD)
    if "cards_left" in fields:
        left = fields["cards_left"]
        if left.max() > dealt:
            raise ZenvError(f"cards_left: with these options, a pile is dealt only {dealt} cards")
        rounds = 2 * dealt - int(left[s.actor].sum()) - int(s.phase != state.DRAWING)
        if rounds == 2 * dealt:
            raise ZenvError("cards_left: the game is lost, since the actor has no card to draw")
        if rounds < 0 or (2 * dealt - left.sum(axis=1) != _draws(s, rounds)).any():
            raise ZenvError(
                f"cards_left: of their {2 * dealt} cards, the seats each draw one a round, from "
                f"seat 0 on. These counts do not fit phase {s.phase} of seat {s.actor}'s turn"
            )
        if not _drew_enough(s, rounds):
            raise ZenvError("cards_left: too few cards have been drawn for those that are held")
    else:
        rounds = _fewest_rounds(s, fields, zombies_dealt, has_no_b)
        draws = _draws(s, rounds)
        from_b = np.where(has_no_b, np.minimum(draws, dealt), np.maximum(draws - dealt, 0))
        left = dealt - np.column_stack([draws - from_b, from_b])
    s.left[: s.players] = left
    if "b_rank" in fields and (has_no_b != (left[:, B] == 0)).any():
        raise ZenvError("b_rank: this is -1 just when `cards_left` has no card in pile B")
    return rounds


def _drew_enough(s: Record, rounds: int) -> bool:
    """Whether `rounds` rounds can fill the Reserves, given that only reds change seats."""
    stored = _draws(s, rounds)
    stored[s.actor] -= s.hand != NO_CARD
    blacks = s.held[: s.players, :, BLACK].sum(axis=1)
    return bool(s.held.sum() <= stored.sum() and (blacks <= stored).all())


def _fewest_rounds(s: Record, fields: Fields, zombies_dealt: int, has_no_b: np.ndarray) -> int:
    """The fewest rounds consistent with the other fields, for when `cards_left` is omitted."""
    least, last = int(s.attacked), 2 * int(s.dealt_to_pile) - 1
    if "zombies_left" in fields:
        least = max(least, zombies_dealt - fields["zombies_left"] - _refills(s))
    for rounds in range(min(least, last), last + 1):
        if _drew_enough(s, rounds) and (_draws(s, rounds) >= s.dealt_to_pile * has_no_b).all():
            return rounds
    raise ZenvError("pile_reds, pile_blacks: the Reserves hold more cards than the players draw")


def _refills(s: Record) -> int:
    """How many face-down Village cards came from the zombie pile: after an attack, all do."""
    return int(s.face_down) if s.attacked else 0


def _size_zombie_pile(s: Record, fields: Fields, dealt: int, rounds: int) -> None:
    """Set `zombies_left`, given or inferred, and check it against the rounds and refills."""
    most, so_far = max(0, dealt - rounds - _refills(s)), counted(rounds, "round")
    must_be_empty = s.refill_cured and s.all_showing + s.face_down < PLACES
    s.zombies_left = left = fields.get("zombies_left", 0 if must_be_empty else most)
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


# The cards that do not show


def _count_shown(s: Record, fields: Fields) -> np.ndarray:
    """Set the given tops of pile B. Returns how many of each card are face up, `[RANKS, 2]`."""
    players, has_b = int(s.players), s.left[: s.players, B] > 0
    if "b_rank" in fields:
        tops = card_of(fields["b_rank"], fields.get("b_black", RED))
        s.top_of_b[:players] = np.where(has_b, tops, NO_CARD)
    loose = [card for card in (s.hand, *s.top_of_b[:players]) if card != NO_CARD]
    shown = np.bincount(np.array(loose, int), minlength=KINDS).reshape(RANKS, 2)
    shown += s.held.sum(axis=0)
    shown[:, RED] += s.showing
    for rank, colour in np.argwhere(shown > COPIES):
        sources = ("village", "showing", "hand_rank", _PILE_FIELDS[colour], "b_rank")
        raise ZenvError(
            f"{', '.join(name for name in sources if name in fields)}: {shown[rank, colour]} "
            f"{COLOURS[colour]} {RANK_NAMES[rank]}s show, and there are only {COPIES}"
        )

    return shown


def _count_cards(s: Record, fields: Fields, rounds: int) -> None:
    """Divide the cards that are not face up into `s.unseen` and `s.discards`."""
    shown = _count_shown(s, fields)
    unseen, is_given = COPIES - shown, np.array([name in fields for name in _UNSEEN_FIELDS])
    for colour in np.flatnonzero(is_given):
        name = _UNSEEN_FIELDS[colour]
        for rank in np.flatnonzero(fields[name] > unseen[:, colour]):
            raise ZenvError(
                f"{name}[{RANK_NAMES[rank]}]: at most {unseen[rank, colour]}, since the position "
                f"shows {shown[rank, colour]} of the {COPIES}"
            )
        unseen[:, colour] = fields[name]
    discards = COPIES - shown - unseen
    if "b_rank" not in fields:
        _choose_tops(s, fields, unseen, discards, is_given)

    hidden = int(s.left.sum() - np.count_nonzero(s.left[:, B]) + s.zombies_left + s.face_down)
    _choose_discards(s, unseen, discards, is_given, hidden, rounds)
    named = ", ".join(name for name in _UNSEEN_FIELDS if name in fields) or "cards_left"
    if unseen.sum() != hidden:
        raise ZenvError(
            f"{named}: {unseen.sum()} cards are unseen, but {hidden} lie face down, going by "
            "`cards_left`, `zombies_left` and `village`"
        )
    if not s.attacked and discards[:, BLACK].sum() < rounds:
        raise ZenvError(
            f"{named}: with no attack yet, the zombie pile has shown {counted(rounds, 'black')}, "
            f"and only {discards[:, BLACK].sum()} are out of the game"
        )
    s.unseen[:], s.discards[:] = unseen, discards


def _choose_tops(
    s: Record, fields: Fields, unseen: np.ndarray, discards: np.ndarray, is_given: np.ndarray
) -> None:
    """Choose a top card for each pile B, from `discards` if possible, or else from `unseen`.

    Both are `[RANKS, 2]`, and are updated. `is_given [2]` marks the colours whose unseen counts the
    user gave, which must not change.
    """
    for seat in np.flatnonzero(s.left[: s.players, B]):
        allowed = np.arange(2) == fields["b_black"][seat] if "b_black" in fields else True
        source = discards if (discards * allowed).any() else unseen
        spare = source * (allowed & (is_given if source is discards else ~is_given))
        if not spare.any():
            raise ZenvError("b_rank: no card is left for pile B to show; it is not an unseen one")
        s.top_of_b[seat] = card = spare.argmax()
        source.flat[card] -= 1


def _choose_discards(
    s: Record,
    unseen: np.ndarray,
    discards: np.ndarray,
    is_given: np.ndarray,
    hidden: int,
    rounds: int,
) -> None:
    """Move cards from `unseen` to `discards`, both `[RANKS, 2]`, until `hidden` are unseen."""
    # The zombie pile shows blacks until an attack, which throws out those in the Village.
    blacks = PLACES - int(s.all_showing) if s.attacked else rounds
    while unseen.sum() > hidden and (spare := unseen * ~is_given).any():
        if discards[:, BLACK].sum() < blacks and spare[:, BLACK].any():
            spare[:, RED] = 0
        unseen.flat[spare.argmax()] -= 1
        discards.flat[spare.argmax()] += 1


def _deal_unseen(s: Record, village: np.ndarray) -> None:
    """Put the unseen cards in the face-down places of `s.deck`. The engine then shuffles them."""
    cards = np.repeat(range(KINDS), s.unseen.ravel()).tolist()

    def stack(top: int, count: int) -> None:
        s.deck[top + 1 - count : top + 1] = [cards.pop() for _ in range(count)]

    for seat in range(s.players):
        stack(top_at(s, seat, A), s.left[seat, A])
        if s.left[seat, B]:
            s.deck[top_at(s, seat, B)] = s.top_of_b[seat]
            stack(top_at(s, seat, B) - 1, s.left[seat, B] - 1)
    stack(2 * s.players * s.dealt_to_pile + s.zombies_left - 1, s.zombies_left)
    for place in np.flatnonzero(village != EMPTY):
        is_red = s.face_up[place]
        s.deck[VILLAGE + place] = card_of(village[place], RED) if is_red else cards.pop()
