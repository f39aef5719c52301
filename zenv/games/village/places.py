"""The Village's 16 places: cures, attacks, and the endings that they bring."""

from numba.extending import register_jitable

from zenv.engine import Record, compiled, emit, finish
from zenv.games.village.cards import BLACK, NO_CARD, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import PLACES, VILLAGE, discard, see, take, take_zombie
from zenv.games.village.state import OVERRUN, WON, EventKind


@register_jitable  # type: ignore[untyped-decorator]
def lowest_place(s: Record, card: int) -> int:
    """Of the places that show a card, the one that a cure takes. Plain Python calls this too."""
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
    emit(s, EventKind.ZOMBIE, s.actor, card)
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
    emit(s, EventKind.ATTACK, s.actor, reds, blacks)
    for place in range(PLACES):
        if s.face_up[place] and colour_of(s.deck[VILLAGE + place]) == BLACK:
            clear_place(s, place, True)
    if blacks:
        emit(s, EventKind.REPLACE, s.actor, blacks, s.face_down)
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
    emit(s, EventKind.END, s.actor, ending)
