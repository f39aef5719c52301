"""The Village bots. They read counts and face-up cards, never `s.deck`.

`heuristic` compares moves by the expected cost of the rank that they change. `costs` is a record
from `rank_costs.py`: some fitted weights, and `cost[showing, reds, blacks, more reds, more blacks]`
for a rank's face-up reds in the Village, its cards in one Reserve, and those still to come.
"""

import math

import numpy as np

from zenv.engine import Bot, Record, compiled, inlined, seat_after
from zenv.games.village import rank_costs, state
from zenv.games.village.cards import BLACK, NO_CARD, RANKS, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import PLACES, A, B, cards_left
from zenv.games.village.rank_costs import RANK_COSTS
from zenv.games.village.reserve import (
    NO_PILE,
    PILE_CAP,
    are_a_bomb,
    has_bomb,
    oldest_bomb,
    open_pile,
    uncovered_reds,
)

NO_ACTION = -1
FEW_FACE_DOWN = 3  # so few face-down cards in a full Village may all be red

GREEDY_ORDER = np.array(
    [
        state.CURE_VILLAGE,
        state.CURE_RESERVE,
        *range(state.CURE_TEAMMATE, state.CURE_TEAMMATE + state.MAX_PLAYERS - 1),
        *range(state.SPEND_ON_VILLAGE, state.DROP),  # every free action but dropping
        state.BANK,
        state.DRAW_B,
        state.DRAW_A,
        state.DISCARD,
        state.DONE,
        *range(state.DROP, state.DROP + RANKS),
    ]
)


@compiled
def greedy(s: Record) -> int:
    """Take the first legal action in a fixed order of preference."""
    for action in GREEDY_ORDER:
        if s.legal[action]:
            break
    return action


@compiled
def heuristic(s: Record, lookup: np.ndarray) -> int:
    """Keep cards while there is room; then free the space that adds least to its rank's cost.

    `lookup` is the bytes of the record `costs`.
    """
    costs = lookup.view(RANK_COSTS)[0]
    action = clearing_action(s) if must_clear(s) else NO_ACTION
    if action != NO_ACTION:
        return action
    if s.phase == state.HOLDING_BLACK:
        return use_black(s, costs)
    added_cost, action = cheapest_space(s, costs)
    if s.phase == state.MAKING_ROOM or added_cost < -patience(s, costs):
        return action
    return choose_pile(s, costs) if s.phase == state.DRAWING else state.DONE


@compiled
def patience(s: Record, costs: Record) -> float:
    """The cost that freeing a space early must save. It rises with the number of free spaces."""
    return costs.patience + costs.ease * (s.reserve - s.spaces_used[s.actor])


@compiled
def must_clear(s: Record) -> bool:
    """Whether banked cards should hit the Village now: to win, to survive, or as a last chance."""
    is_last_chance = cards_left(s, s.actor) == 0
    is_nearly_overrun = s.all_showing + s.face_down == PLACES and s.face_down <= FEW_FACE_DOWN
    if is_last_chance or (is_nearly_overrun and s.zombies_left > 0):
        return True
    # The team can win now if the Reserves and the card in hand cover every rank.
    for rank in range(RANKS):
        blacks_in_hand = int(s.hand == card_of(rank, BLACK))
        if uncovered_reds(s, rank) > blacks_in_hand:
            return False
    return True


@compiled
def clearing_action(s: Record) -> int:
    """A legal action that removes face-up reds, bombs first; or `NO_ACTION`."""
    for rank in range(RANKS):
        if s.showing[rank] and s.legal[state.DETONATE + rank]:
            return state.DETONATE + rank
    if s.legal[state.CURE_VILLAGE]:
        rank = rank_of(s.hand)
        held = s.held[s.actor, rank, RED] + s.held[s.actor, rank, BLACK]
        would_make_bomb = held == PILE_CAP - 1 and s.legal[state.BANK]
        return state.BANK if would_make_bomb else state.CURE_VILLAGE
    for rank in range(RANKS):
        if s.legal[state.SPEND_ON_VILLAGE + rank]:
            return state.SPEND_ON_VILLAGE + rank
    return NO_ACTION


@compiled
def cost(
    s: Record, costs: Record, seat: int, rank: int, showing: int, reds: int, blacks: int
) -> float:
    """A rank's expected cost with `showing` reds in the Village, and these in `seat`'s Reserve.

    If the seat's pile B shows this rank, the cost moves by `b_trust` towards that of holding the
    card already.
    """
    more_reds, more_blacks = s.unseen[rank, RED], s.unseen[rank, BLACK]
    for other in range(s.players):
        top = s.top_of_b[other]
        more_reds += int(top == card_of(rank, RED))
        more_blacks += int(top == card_of(rank, BLACK))
        teammates_blacks = s.held[other, rank, BLACK]
        if other != seat and teammates_blacks:  # they can cure the face-up reds
            showing = 0 if has_bomb(s, other, rank) else max(0, showing - teammates_blacks)
    undrawn = costs.cost[showing, reds, blacks, more_reds, more_blacks]
    top = s.top_of_b[seat]
    if rank_of(top) != rank:
        return undrawn
    red_on_b = int(colour_of(top) == RED)
    black_on_b = 1 - red_on_b
    drawn = cost_after_free_actions(
        costs,
        showing,
        reds + red_on_b,
        blacks + black_on_b,
        more_reds - red_on_b,
        more_blacks - black_on_b,
    )
    return undrawn + costs.b_trust * (drawn - undrawn)


@compiled
def cost_after_free_actions(
    costs: Record, showing: int, reds: int, blacks: int, more_reds: int, more_blacks: int
) -> float:
    """The lower of a rank's expected costs: as it is, or once free actions have emptied it."""
    as_it_is = costs.cost[showing, reds, blacks, more_reds, more_blacks]
    if are_a_bomb(reds, blacks):
        return min(as_it_is, costs.cost[0, 0, 0, more_reds, more_blacks])
    if blacks >= reds:  # they cure the Reserve's reds, and the rest go to the Village
        still_showing = max(0, showing + reds - blacks)
        return min(as_it_is, costs.cost[still_showing, 0, 0, more_reds, more_blacks])
    return as_it_is


@compiled
def cheapest_space(s: Record, costs: Record) -> tuple[float, int]:
    """The smallest rise in cost from freeing a Reserve space, and the first action to do it.

    If the actor has no banked black, they are infinity and `NO_ACTION`.
    """
    least = math.inf
    choice = NO_ACTION
    for rank in range(RANKS):
        if s.held[s.actor, rank, BLACK]:
            added_cost, action = cost_of_freeing(s, costs, rank)
            if added_cost < least:
                least = added_cost
                choice = action
    return least, choice


@compiled
def cost_of_freeing(s: Record, costs: Record, rank: int) -> tuple[float, int]:
    """The rise in cost from using up the actor's blacks of one rank, and the first action."""
    seat = s.actor
    showing = s.showing[rank]
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    now = cost(s, costs, seat, rank, showing, reds, blacks)
    bomb = oldest_bomb(s, seat, rank)
    if bomb != NO_PILE:
        blacks_outside_bomb = blacks - s.piles[seat, rank, bomb, BLACK]
        return cost(s, costs, seat, rank, 0, 0, blacks_outside_bomb) - now, state.DETONATE + rank

    # The blacks cure the Reserve's reds first, then the Village's, and the rest are dropped.
    reserve_cures = min(reds, blacks)
    still_showing = max(0, showing - (blacks - reserve_cures))
    added_cost = cost(s, costs, seat, rank, still_showing, reds - reserve_cures, 0) - now
    if reds:
        return added_cost, state.SPEND_ON_RESERVE + rank
    if showing:
        return added_cost, state.SPEND_ON_VILLAGE + rank
    return added_cost, state.DROP + rank


@compiled
def use_black(s: Record, costs: Record) -> int:
    """Choose the cheapest use of the black in hand: cure, discard, bank, or make room first."""
    seat = s.actor
    rank = rank_of(s.hand)
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    spent_cost, spending = best_use_at_once(s, costs)
    if reds >= PILE_CAP and not blacks:  # banked, it would only start another pile
        return spending

    banked_cost = cost(s, costs, seat, rank, s.showing[rank], reds, blacks + 1)
    if s.legal[state.BANK]:
        if are_a_bomb(reds, blacks + 1):
            banked_cost = min(banked_cost, cost(s, costs, seat, rank, 0, 0, 0))
        return state.BANK if banked_cost - patience(s, costs) < spent_cost else spending
    added_cost, making_room = cheapest_space(s, costs)
    return making_room if banked_cost + added_cost < spent_cost else spending


@inlined
def best_use_at_once(s: Record, costs: Record) -> tuple[float, int]:
    """The lowest cost of the rank in hand after a cure or a discard, and that action."""
    seat = s.actor
    rank = rank_of(s.hand)
    showing = s.showing[rank]
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    unchanged = cost(s, costs, seat, rank, showing, reds, blacks)
    least = unchanged
    choice = state.DISCARD
    if showing:
        least = cost(s, costs, seat, rank, showing - 1, reds, blacks)
        choice = state.CURE_VILLAGE
    for steps in range(s.players):
        owner = seat_after(s, seat, steps)
        if s.held[owner, rank, RED]:
            after_cure = unchanged - relief(s, costs, owner, rank)
            if after_cure <= least:
                least = after_cure
                choice = state.CURE_TEAMMATE + steps - 1 if steps else state.CURE_RESERVE
    return least, choice


@compiled
def relief(s: Record, costs: Record, owner: int, rank: int) -> float:
    """The fall in cost from curing one red of this rank in `owner`'s Reserve."""
    showing = s.showing[rank]
    reds, blacks = s.held[owner, rank, RED], s.held[owner, rank, BLACK]
    before = cost(s, costs, owner, rank, showing, reds, blacks)
    return before - cost(s, costs, owner, rank, showing, reds - 1, blacks)


@compiled
def choose_pile(s: Record, costs: Record) -> int:
    """Draw from B if taking its face-up card now raises the cost by less than a margin."""
    seat = s.actor
    top = s.top_of_b[seat]
    if top == NO_CARD:
        return state.DRAW_A
    if not s.left[seat, A]:
        return state.DRAW_B

    rank = rank_of(top)
    added_cost = cost_of_drawing_now(s, costs, top)
    is_unmatched_red = colour_of(top) == RED and not s.held[seat, rank, BLACK]
    if is_unmatched_red and open_pile(s, seat, rank) == NO_PILE:  # it needs a space of its own
        spaces = available_spaces(s)
        if spaces == 0 and not s.discard_overflow:
            return state.DRAW_A
        added_cost += costs.crowding / max(1, spaces)
    backlog = (s.left[seat, B] - s.left[seat, A]) / cards_left(s, seat)
    margin = costs.b_margin + costs.b_backlog * backlog
    return state.DRAW_B if added_cost < margin else state.DRAW_A


@inlined
def cost_of_drawing_now(s: Record, costs: Record, card: int) -> float:
    """How much more a card's rank costs with the card in the actor's Reserve than still to come."""
    rank = rank_of(card)
    new_reds = int(colour_of(card) == RED)
    new_blacks = 1 - new_reds
    showing = s.showing[rank]
    reds, blacks = s.held[s.actor, rank, RED], s.held[s.actor, rank, BLACK]
    more_reds, more_blacks = s.unseen[rank, RED], s.unseen[rank, BLACK]
    if_drawn = cost_after_free_actions(
        costs, showing, reds + new_reds, blacks + new_blacks, more_reds, more_blacks
    )
    if_left = cost_after_free_actions(
        costs, showing, reds, blacks, more_reds + new_reds, more_blacks + new_blacks
    )
    return if_drawn - if_left


@compiled
def available_spaces(s: Record) -> int:
    """The team's free spaces, and those that the actor could free."""
    count = 0
    for seat in range(s.players):
        count += s.reserve - s.spaces_used[seat]
    for rank in range(RANKS):
        count += int(s.held[s.actor, rank, BLACK] > 0)
    return count


BOTS = (
    Bot("greedy", "cures whatever it can, at once", greedy),
    Bot(
        "heuristic",
        "counts cards, builds bombs and times pile B",
        heuristic,
        table=rank_costs.make_lookup,
    ),
)
