"""The rules of Village: a turn, the free actions, and the zombies' attacks.

`s` is a game's record, with the fields of `state.STATE`. A *free action* uses a black card that was
banked in the actor's Reserve, and does not use up the turn.
"""

import numpy as np
from numba.extending import register_jitable

from zenv.engine import Record, compiled, count_turn, emit, finish, is_over, seat_after
from zenv.games.village import state
from zenv.games.village.cards import BLACK, NO_CARD, RANKS, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import (
    PLACES,
    VILLAGE,
    A,
    B,
    cards_left,
    deal,
    discard,
    see,
    take,
    take_top,
    take_zombie,
)
from zenv.games.village.reserve import (
    discard_newest,
    discard_pile,
    has_bomb,
    has_room,
    oldest_bomb,
    put,
)
from zenv.games.village.state import EventKind


@compiled
def start(s: Record) -> None:
    s.hand = s.last_zombie = NO_CARD
    deal(s)
    emit(s, EventKind.TURN, s.actor)


@compiled
def legal(s: Record, mask: np.ndarray) -> None:
    seat = s.actor
    if s.phase == state.DRAWING:
        mask[state.DRAW_A] = s.left[seat, A] > 0
        mask[state.DRAW_B] = s.left[seat, B] > 0
    elif s.phase == state.HOLDING_BLACK:
        rank = rank_of(s.hand)
        mask[state.CURE_VILLAGE] = s.showing[rank] > 0
        mask[state.CURE_RESERVE] = s.held[seat, rank, RED] > 0
        mask[state.BANK] = has_room(s, seat, rank)
        mask[state.DISCARD] = True
        for steps in range(1, s.players):
            teammate = seat_after(s, seat, steps)
            mask[state.CURE_TEAMMATE + steps - 1] = s.held[teammate, rank, RED] > 0
    mask[state.DONE] = s.phase == state.WRAPPING_UP
    for rank in range(RANKS):
        if s.held[seat, rank, BLACK]:
            mask[state.SPEND_ON_VILLAGE + rank] = s.showing[rank] > 0
            mask[state.SPEND_ON_RESERVE + rank] = s.held[seat, rank, RED] > 0
            mask[state.DETONATE + rank] = has_bomb(s, seat, rank)
            mask[state.DROP + rank] = True


@compiled
def has_free_action(s: Record) -> bool:
    """Whether the actor has a banked black: every free action takes one, and any can be dropped."""
    blacks = 0
    for rank in range(RANKS):
        blacks += s.held[s.actor, rank, BLACK]
    return blacks > 0


@compiled
def apply(s: Record, action: int) -> None:
    """Play the action; then place a red in hand, and end the turn unless a decision remains."""
    if action <= state.DRAW_B:
        draw(s, action)
    elif state.SPEND_ON_VILLAGE <= action < state.CURE_TEAMMATE:
        take_free_action(s, action)
    elif action != state.DONE:
        play_black(s, action)

    if s.phase == state.MAKING_ROOM and not is_over(s):
        place_red(s)
    is_wrapping_up = s.phase == state.WRAPPING_UP and not is_over(s)
    if is_wrapping_up and (action == state.DONE or not may_wrap_up(s)):
        end_turn(s)


@compiled
def draw(s: Record, pile: int) -> None:
    """Take the top card of the actor's pile A or B in hand. A red then has to be placed."""
    s.hand = take_top(s, s.actor, pile)
    s.phase = state.HOLDING_BLACK if colour_of(s.hand) == BLACK else state.MAKING_ROOM
    emit(s, EventKind.DRAW, s.actor, s.hand, pile)


@compiled
def play_black(s: Record, action: int) -> None:
    """Bank the black in hand, discard it, or use it up on a cure."""
    if action == state.BANK:
        store_hand(s, s.actor)
        return
    card = discard_hand(s)
    if action == state.DISCARD:
        emit(s, EventKind.DISCARD, s.actor, card)
    elif action == state.CURE_VILLAGE:
        cure_village(s, rank_of(card), is_banked=False)
    else:
        steps = 0 if action == state.CURE_RESERVE else action - state.CURE_TEAMMATE + 1
        cure_reserve(s, seat_after(s, s.actor, steps), rank_of(card), is_banked=False)


@compiled
def place_red(s: Record) -> None:
    """Store the red in the first Reserve with room. Else discard it, await room, or lose."""
    for steps in range(s.players):
        owner = seat_after(s, s.actor, steps)
        if has_room(s, owner, rank_of(s.hand)):
            store_hand(s, owner)
            return
    emit(s, EventKind.NO_ROOM, s.actor, s.hand)
    if s.discard_overflow:
        card = discard_hand(s)
        emit(s, EventKind.DISCARD, s.actor, card)
    elif not has_free_action(s):
        end_game(s, state.OVERFLOW)


@compiled
def store_hand(s: Record, owner: int) -> None:
    """Put the card in hand into the Reserve of `owner`, which has room for it."""
    card = s.hand
    is_bomb = put(s, owner, rank_of(card), colour_of(card))
    s.hand = NO_CARD
    s.phase = state.WRAPPING_UP
    s.made_bomb = is_bomb and owner == s.actor
    emit(s, EventKind.STORE, s.actor, card, owner, int(is_bomb))


@compiled
def discard_hand(s: Record) -> int:
    """Discard the card in hand, and return it."""
    card = s.hand
    discard(s, card)
    s.hand = NO_CARD
    s.phase = state.WRAPPING_UP
    s.made_bomb = False
    return card


@compiled
def may_wrap_up(s: Record) -> bool:
    """Whether the turn pauses for free actions: after a new bomb, or the actor's last card."""
    return (s.made_bomb != 0 or cards_left(s, s.actor) == 0) and has_free_action(s)


@compiled
def end_turn(s: Record) -> None:
    """Pass the turn on. After the last seat's, a zombie card is shown, or the cards run out."""
    s.phase = state.DRAWING
    s.made_bomb = False
    if s.actor == s.players - 1:
        # Everybody draws one card a round, so the last seat is the last to run out.
        if cards_left(s, s.actor) == 0:
            end_game(s, state.EXHAUSTED)
        elif s.zombies_left:
            show_zombie_card(s)
    count_turn(s)
    if not is_over(s):
        s.actor = seat_after(s, s.actor, 1)
        emit(s, EventKind.TURN, s.actor)


@compiled
def take_free_action(s: Record, action: int) -> None:
    """Use a banked black: detonate its bomb, spend it on a cure, or drop it."""
    rank = (action - state.SPEND_ON_VILLAGE) % RANKS
    kind = action - rank
    if kind == state.DETONATE:
        detonate(s, rank)
        return
    discard_newest(s, s.actor, rank, BLACK)
    if kind == state.SPEND_ON_VILLAGE:
        cure_village(s, rank, is_banked=True)
    elif kind == state.SPEND_ON_RESERVE:
        cure_reserve(s, s.actor, rank, is_banked=True)
    else:
        emit(s, EventKind.DROP, s.actor, card_of(rank, BLACK))


@compiled
def detonate(s: Record, rank: int) -> None:
    """Discard the oldest bomb, and the rank's reds in the Village and the actor's Reserve."""
    discard_pile(s, s.actor, rank, oldest_bomb(s, s.actor, rank))
    in_village, in_reserve = s.showing[rank], s.held[s.actor, rank, RED]
    for _ in range(in_reserve):
        discard_newest(s, s.actor, rank, RED)
    for _ in range(in_village):
        remove_lowest_red(s, rank)
    emit(s, EventKind.DETONATE, s.actor, card_of(rank, RED), in_village, in_reserve)
    check_village(s)


@compiled
def cure_reserve(s: Record, owner: int, rank: int, is_banked: bool) -> None:
    """Discard a red of this rank from a Reserve. `is_banked` tells the log which black did it."""
    discard_newest(s, owner, rank, RED)
    emit(s, EventKind.CURE_RESERVE, s.actor, card_of(rank, RED), owner, int(is_banked))


@compiled
def cure_village(s: Record, rank: int, is_banked: bool) -> None:
    """Discard a red of this rank from the Village. `is_banked` tells the log which black did it."""
    place = remove_lowest_red(s, rank)
    emit(s, EventKind.CURE_VILLAGE, s.actor, card_of(rank, RED), place, int(is_banked))
    check_village(s)


# The Village's 16 places: cures, attacks, and the endings that they bring


@register_jitable  # type: ignore[untyped-decorator]
def lowest_place(s: Record, card: int) -> int:
    """The first place that shows this card, which is the one that a cure takes."""
    for place in range(PLACES):
        if s.face_up[place] and s.deck[VILLAGE + place] == card:
            break
    return place


@compiled
def remove_lowest_red(s: Record, rank: int) -> int:
    """Take a rank's lowest face-up red out of the Village, and return its place."""
    place = lowest_place(s, card_of(rank, RED))
    s.showing[rank] -= 1
    s.all_showing -= 1
    clear_place(s, place, refill=s.refill_cured != 0)
    return place


@compiled
def clear_place(s: Record, place: int, refill: bool) -> None:
    """Discard a place's card, and with `refill` replace it from the zombie pile, face down."""
    card = take(s, VILLAGE + place)
    discard(s, card)
    s.face_up[place] = False
    if refill and s.zombies_left:
        s.deck[VILLAGE + place] = take_zombie(s)
        s.face_down += 1


@compiled
def show_zombie_card(s: Record) -> None:
    """Turn up a zombie card. A red attacks; so does the last card if there was no attack yet."""
    card = take_zombie(s)
    s.last_zombie = card
    see(s, card)
    discard(s, card)
    emit(s, EventKind.ZOMBIE, s.actor, card)
    is_last_chance = s.zombies_left == 0 and not s.attacked
    if colour_of(card) == RED or is_last_chance:
        attack(s)


@compiled
def attack(s: Record) -> None:
    """Turn the whole Village face up, then replace its blacks with face-down cards."""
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
    s.attacked = True
    s.face_down = 0
    s.all_showing += reds
    emit(s, EventKind.ATTACK, s.actor, reds, blacks)
    for place in range(PLACES):
        if s.face_up[place] and colour_of(s.deck[VILLAGE + place]) == BLACK:
            clear_place(s, place, refill=True)
    if blacks:
        emit(s, EventKind.REPLACE, s.actor, blacks, s.face_down)
    check_village(s)


@compiled
def check_village(s: Record) -> None:
    """Win if no red shows once there has been an attack, and lose if reds fill the Village."""
    if s.attacked and s.all_showing == 0:
        end_game(s, state.WON)
    elif s.all_showing == PLACES:
        end_game(s, state.OVERRUN)


@compiled
def end_game(s: Record, ending: int) -> None:
    finish(s, ending, ending == state.WON)
    emit(s, EventKind.END, s.actor, ending)
