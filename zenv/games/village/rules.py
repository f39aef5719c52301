"""The rules of Village: a turn, and the free actions."""

import numpy as np

from zenv.engine import Record, compiled, count_turn, emit, is_over, seat_after
from zenv.games.village.cards import BLACK, NO_CARD, RANKS, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import A, B, cards_left, deal, discard, take_top
from zenv.games.village.places import check_village, end_game, remove_lowest_red, show_zombie_card
from zenv.games.village.reserve import (
    discard_newest,
    discard_pile,
    has_bomb,
    has_room,
    oldest_bomb,
    put,
)
from zenv.games.village.state import (
    BANK,
    CURE_RESERVE,
    CURE_TEAMMATE,
    CURE_VILLAGE,
    DETONATE,
    DISCARD,
    DONE,
    DRAW_A,
    DRAW_B,
    DRAWING,
    DROP,
    EXHAUSTED,
    HOLDING_BLACK,
    MAKING_ROOM,
    OVERFLOW,
    SPEND_ON_RESERVE,
    SPEND_ON_VILLAGE,
    WRAPPING_UP,
    EventKind,
)


@compiled
def start(s: Record) -> None:
    s.hand = s.last_zombie = NO_CARD
    deal(s)
    emit(s, EventKind.TURN, s.actor)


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
            mask[DETONATE + rank] = has_bomb(s, seat, rank)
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
    emit(s, EventKind.DRAW, s.actor, s.hand, pile)


@compiled
def play_black(s: Record, action: int) -> None:
    if action == BANK:
        store_hand(s, s.actor)
        return
    card = discard_hand(s)
    if action == DISCARD:
        emit(s, EventKind.DISCARD, s.actor, card)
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
    emit(s, EventKind.NO_ROOM, s.actor, s.hand)
    if s.discard_overflow:
        emit(s, EventKind.DISCARD, s.actor, discard_hand(s))
    elif not has_free_action(s):
        end_game(s, OVERFLOW)


@compiled
def store_hand(s: Record, owner: int) -> None:
    card = s.hand
    bomb = put(s, owner, rank_of(card), colour_of(card))
    s.hand, s.phase, s.made_bomb = NO_CARD, WRAPPING_UP, bomb and owner == s.actor
    emit(s, EventKind.STORE, s.actor, card, owner, int(bomb))


@compiled
def discard_hand(s: Record) -> int:
    card = s.hand
    discard(s, card)
    s.hand, s.phase, s.made_bomb = NO_CARD, WRAPPING_UP, False
    return card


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
        emit(s, EventKind.TURN, s.actor)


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
        emit(s, EventKind.DROP, s.actor, card_of(rank, BLACK))


@compiled
def detonate(s: Record, rank: int) -> None:
    discard_pile(s, s.actor, rank, oldest_bomb(s, s.actor, rank))
    in_village, in_reserve = s.showing[rank], s.held[s.actor, rank, RED]
    for _ in range(in_reserve):
        discard_newest(s, s.actor, rank, RED)
    for _ in range(in_village):
        remove_lowest_red(s, rank)
    emit(s, EventKind.DETONATE, s.actor, card_of(rank, RED), in_village, in_reserve)
    check_village(s)


@compiled
def cure_reserve(s: Record, owner: int, rank: int, banked: bool) -> None:
    discard_newest(s, owner, rank, RED)
    emit(s, EventKind.CURE_RESERVE, s.actor, card_of(rank, RED), owner, int(banked))


@compiled
def cure_village(s: Record, rank: int, banked: bool) -> None:
    place = remove_lowest_red(s, rank)
    emit(s, EventKind.CURE_VILLAGE, s.actor, card_of(rank, RED), place, int(banked))
    check_village(s)
