"""The rules of Village."""

import enum

import numpy as np

from zenv.engine import Record, compiled, count_turn, emit, finish, is_over, seat_after
from zenv.games.village.cards import (
    BLACK,
    CARDS,
    NO_CARD,
    RANK_NAMES,
    RANKS,
    RED,
    card_of,
    colour_of,
    rank_of,
)
from zenv.games.village.deal import (
    PLACES,
    VILLAGE,
    A,
    B,
    cards_left,
    deal,
    see,
    take,
    take_top,
    take_zombie,
)
from zenv.games.village.reserve import (
    MAX_PILES,
    NO_PILE,
    discard_newest,
    discard_pile,
    has_room,
    oldest_bomb,
    put,
)

MAX_PLAYERS = 4

DRAW_A, DRAW_B, CURE_VILLAGE, CURE_RESERVE, BANK, DISCARD, DONE = range(7)
# The free actions, each plus a rank; then CURE_TEAMMATE, plus the seats in between.
SPEND_ON_VILLAGE, SPEND_ON_RESERVE, DETONATE, DROP, CURE_TEAMMATE = range(7, 60, RANKS)
FREE_ACTIONS = (SPEND_ON_VILLAGE, SPEND_ON_RESERVE, DETONATE, DROP)

PHASES = ("draw", "black", "room", "wrap-up")
DRAWING, HOLDING_BLACK, MAKING_ROOM, WRAPPING_UP = range(4)

ENDINGS = ("won", "overrun", "overflow", "exhausted")
WON, OVERRUN, OVERFLOW, EXHAUSTED = range(4)

STATE = [
    ("reserve", "i1"),
    ("zombie_pile", "i1"),
    ("refill_cured", "i1"),
    ("discard_overflow", "i1"),
    ("phase", "i1"),
    ("hand", "i1"),
    ("made_bomb", "i1"),  # this turn, in the actor's own Reserve
    ("attacked", "i1"),
    ("last_zombie", "i1"),  # for showing
    ("deck", "i1", CARDS),  # see deal.py
    ("dealt_to_pile", "i1"),
    ("left", "i1", (MAX_PLAYERS, 2)),  # in piles A and B
    ("zombies_left", "i1"),
    ("face_up", "i1", PLACES),
    ("piles", "i1", (MAX_PLAYERS, RANKS, MAX_PILES, 2)),  # oldest first; cards by colour
    ("discards", "i1", (RANKS, 2)),
    # Summaries of the above, so that nothing has to scan.
    ("top_of_b", "i1", MAX_PLAYERS),
    ("unseen", "i1", (RANKS, 2)),
    ("showing", "i1", RANKS),  # face-up reds in the Village
    ("all_showing", "i1"),
    ("face_down", "i1"),
    ("held", "i1", (MAX_PLAYERS, RANKS, 2)),
    ("pile_count", "i1", (MAX_PLAYERS, RANKS)),
    ("spaces_used", "i1", MAX_PLAYERS),
]


class Happened(enum.IntEnum):
    TURN = enum.auto()
    DRAW = enum.auto()  # card, pile
    STORE = enum.auto()  # card, whose Reserve, whether it made a bomb
    NO_ROOM = enum.auto()  # card
    DISCARD = enum.auto()  # card
    CURE_VILLAGE = enum.auto()  # red card, place, whether the black was banked
    CURE_RESERVE = enum.auto()  # red card, whose Reserve, whether the black was banked
    DETONATE = enum.auto()  # red card, hits in the Village, hits in other piles
    DROP = enum.auto()  # card
    ZOMBIE = enum.auto()  # card
    ATTACK = enum.auto()  # reds turned up, blacks turned up
    REPLACE = enum.auto()  # blacks discarded, cards that took their places
    END = enum.auto()  # ending


def action_names(players: int) -> list[str]:
    free = ("spend-on-village", "spend-on-reserve", "detonate", "drop")
    return [
        *("draw-a", "draw-b", "cure-village", "cure-reserve", "bank", "discard", "done"),
        *(f"{verb}-{rank.lower()}" for verb in free for rank in RANK_NAMES),
        *(f"cure-teammate-{steps}" for steps in range(1, players)),
    ]


@compiled
def start(s: Record) -> None:
    s.hand = s.last_zombie = NO_CARD
    deal(s)
    emit(s, Happened.TURN, s.actor)


@compiled
def legal(s: Record, mask: np.ndarray) -> None:
    seat = s.actor
    if s.phase == DRAWING:
        mask[DRAW_A] = s.left[seat, A] > 0
        mask[DRAW_B] = s.left[seat, B] > 0
    elif s.phase == HOLDING_BLACK:
        rank = rank_of(s.hand)
        mask[CURE_VILLAGE] = s.showing[rank] > 0
        mask[CURE_RESERVE] = s.held[seat, rank, RED] > 0
        mask[BANK] = has_room(s, seat, rank)
        mask[DISCARD] = True
        for steps in range(1, s.players):
            mask[CURE_TEAMMATE + steps - 1] = s.held[seat_after(s, seat, steps), rank, RED] > 0
    mask[DONE] = s.phase == WRAPPING_UP
    for rank in range(RANKS):
        if s.held[seat, rank, BLACK]:
            mask[SPEND_ON_VILLAGE + rank] = s.showing[rank] > 0
            mask[SPEND_ON_RESERVE + rank] = s.held[seat, rank, RED] > 0
            mask[DETONATE + rank] = oldest_bomb(s, seat, rank) != NO_PILE
            mask[DROP + rank] = True


@compiled
def has_free_action(s: Record) -> bool:
    """Every free action takes a banked black, and any banked black can be dropped."""
    blacks = 0
    for rank in range(RANKS):
        blacks += s.held[s.actor, rank, BLACK]
    return blacks > 0


@compiled
def apply(s: Record, action: int) -> None:
    if action <= DRAW_B:
        draw(s, action)
    elif SPEND_ON_VILLAGE <= action < CURE_TEAMMATE:
        take_free_action(s, action)
    elif action != DONE:
        play_black(s, action)

    if s.phase == MAKING_ROOM and not is_over(s):
        place_red(s)
    if s.phase == WRAPPING_UP and not is_over(s) and (action == DONE or not may_wrap_up(s)):
        end_turn(s)


@compiled
def draw(s: Record, pile: int) -> None:
    s.hand = take_top(s, s.actor, pile)
    s.phase = HOLDING_BLACK if colour_of(s.hand) == BLACK else MAKING_ROOM
    emit(s, Happened.DRAW, s.actor, s.hand, pile)


@compiled
def play_black(s: Record, action: int) -> None:
    if action == BANK:
        store_hand(s, s.actor)
        return
    card = discard_hand(s)
    if action == DISCARD:
        emit(s, Happened.DISCARD, s.actor, card)
    elif action == CURE_VILLAGE:
        cure_village(s, rank_of(card), False)
    else:
        steps = 0 if action == CURE_RESERVE else action - CURE_TEAMMATE + 1
        cure_reserve(s, seat_after(s, s.actor, steps), rank_of(card), False)


@compiled
def place_red(s: Record) -> None:
    for steps in range(s.players):
        owner = seat_after(s, s.actor, steps)
        if has_room(s, owner, rank_of(s.hand)):
            store_hand(s, owner)
            return
    emit(s, Happened.NO_ROOM, s.actor, s.hand)
    if s.discard_overflow:
        emit(s, Happened.DISCARD, s.actor, discard_hand(s))
    elif not has_free_action(s):
        end_game(s, OVERFLOW)


@compiled
def store_hand(s: Record, owner: int) -> None:
    card = s.hand
    bomb = put(s, owner, rank_of(card), colour_of(card))
    s.hand, s.phase, s.made_bomb = NO_CARD, WRAPPING_UP, bomb and owner == s.actor
    emit(s, Happened.STORE, s.actor, card, owner, int(bomb))


@compiled
def discard_hand(s: Record) -> int:
    card = s.hand
    discard(s, card)
    s.hand, s.phase, s.made_bomb = NO_CARD, WRAPPING_UP, False
    return card


@compiled
def discard(s: Record, card: int) -> None:
    s.discards[rank_of(card), colour_of(card)] += 1


@compiled
def may_wrap_up(s: Record) -> bool:
    return (s.made_bomb != 0 or cards_left(s, s.actor) == 0) and has_free_action(s)


@compiled
def end_turn(s: Record) -> None:
    s.phase, s.made_bomb = DRAWING, False
    if s.actor == s.players - 1:
        # Everybody draws one card a round, so the last seat is the last to run out.
        if cards_left(s, s.actor) == 0:
            end_game(s, EXHAUSTED)
        elif s.zombies_left:
            show_zombie_card(s)
    count_turn(s)
    if not is_over(s):
        s.actor = seat_after(s, s.actor, 1)
        emit(s, Happened.TURN, s.actor)


@compiled
def take_free_action(s: Record, action: int) -> None:
    rank = (action - SPEND_ON_VILLAGE) % RANKS
    kind = action - rank
    if kind == DETONATE:
        detonate(s, rank)
        return
    discard_newest(s, s.actor, rank, BLACK)
    if kind == SPEND_ON_VILLAGE:
        cure_village(s, rank, True)
    elif kind == SPEND_ON_RESERVE:
        cure_reserve(s, s.actor, rank, True)
    else:
        emit(s, Happened.DROP, s.actor, card_of(rank, BLACK))


@compiled
def detonate(s: Record, rank: int) -> None:
    discard_pile(s, s.actor, rank, oldest_bomb(s, s.actor, rank))
    in_village, in_reserve = s.showing[rank], s.held[s.actor, rank, RED]
    for _ in range(in_reserve):
        discard_newest(s, s.actor, rank, RED)
    for _ in range(in_village):
        remove_lowest_red(s, rank)
    emit(s, Happened.DETONATE, s.actor, card_of(rank, RED), in_village, in_reserve)
    check_village(s)


@compiled
def cure_reserve(s: Record, owner: int, rank: int, banked: bool) -> None:
    discard_newest(s, owner, rank, RED)
    emit(s, Happened.CURE_RESERVE, s.actor, card_of(rank, RED), owner, int(banked))


@compiled
def cure_village(s: Record, rank: int, banked: bool) -> None:
    place = remove_lowest_red(s, rank)
    emit(s, Happened.CURE_VILLAGE, s.actor, card_of(rank, RED), place, int(banked))
    check_village(s)


@compiled
def remove_lowest_red(s: Record, rank: int) -> int:
    """Returns its place."""
    for place in range(PLACES):
        if s.face_up[place] and s.deck[VILLAGE + place] == card_of(rank, RED):
            break
    s.showing[rank] -= 1
    s.all_showing -= 1
    clear_place(s, place, s.refill_cured != 0)
    return place


@compiled
def clear_place(s: Record, place: int, refill: bool) -> None:
    discard(s, take(s, VILLAGE + place))
    s.face_up[place] = False
    if refill and s.zombies_left:
        s.deck[VILLAGE + place] = take_zombie(s)
        s.face_down += 1


@compiled
def show_zombie_card(s: Record) -> None:
    card = s.last_zombie = take_zombie(s)
    see(s, card)
    discard(s, card)
    emit(s, Happened.ZOMBIE, s.actor, card)
    if colour_of(card) == RED or not (s.zombies_left or s.attacked):
        attack(s)


@compiled
def attack(s: Record) -> None:
    reds = blacks = 0
    for place in range(PLACES):
        card = s.deck[VILLAGE + place]
        if card != NO_CARD and not s.face_up[place]:
            s.face_up[place] = True
            see(s, card)
            if colour_of(card) == RED:
                s.showing[rank_of(card)] += 1
                reds += 1
            else:
                blacks += 1
    s.attacked, s.face_down = True, 0
    s.all_showing += reds
    emit(s, Happened.ATTACK, s.actor, reds, blacks)
    for place in range(PLACES):
        if s.face_up[place] and colour_of(s.deck[VILLAGE + place]) == BLACK:
            clear_place(s, place, True)
    if blacks:
        emit(s, Happened.REPLACE, s.actor, blacks, s.face_down)
    check_village(s)


@compiled
def check_village(s: Record) -> None:
    """Only an attack turns a red face up, so whoever calls this has seen one."""
    if s.all_showing == 0:
        end_game(s, WON)
    elif s.all_showing == PLACES:
        end_game(s, OVERRUN)


@compiled
def end_game(s: Record, ending: int) -> None:
    finish(s, ending, ending == WON)
    emit(s, Happened.END, s.actor, ending)
