"""The Village bots. They read counts and face-up cards, never `s.deck`."""

import math

import numpy as np

from zenv.engine import Bot, Record, compiled, seat_after
from zenv.games.village import rank_costs, state
from zenv.games.village.cards import BLACK, NO_CARD, RANKS, RED, card_of, colour_of, rank_of
from zenv.games.village.deal import PLACES, A, B, cards_left
from zenv.games.village.rank_costs import RANK_COSTS
from zenv.games.village.reserve import (
    NO_PILE,
    PILE_CAP,
    has_bomb,
    make_a_bomb,
    oldest_bomb,
    open_pile,
    uncovered_reds,
)

NO_ACTION = -1

GREEDY_ORDER = np.array(
    [
        *(state.CURE_VILLAGE, state.CURE_RESERVE),
        *range(state.CURE_TEAMMATE, state.CURE_TEAMMATE + state.MAX_PLAYERS - 1),
        *range(state.SPEND_ON_VILLAGE, state.DROP),
        *(state.BANK, state.DRAW_B, state.DRAW_A, state.DISCARD, state.DONE),
        *range(state.DROP, state.CURE_TEAMMATE),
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
def heuristic(s: Record, table: np.ndarray) -> int:
    """Keep cards while there is room; then free the space that adds least to its rank's cost.

    `table` is a `RANK_COSTS` record: the expected cost of every state of a rank, and some weights.
    """
    costs = table.view(RANK_COSTS)[0]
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
    nearly_overrun = s.all_showing + s.face_down == PLACES and s.face_down <= 3
    if cards_left(s, s.actor) == 0 or (nearly_overrun and s.zombies_left > 0):
        return True
    for rank in range(RANKS):
        if uncovered_reds(s, rank) > int(s.hand == card_of(rank, BLACK)):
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
        return state.BANK if held == PILE_CAP - 1 and s.legal[state.BANK] else state.CURE_VILLAGE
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
        if other != seat and s.held[other, rank, BLACK]:  # a teammate's blacks can cure those reds
            bomb = has_bomb(s, other, rank)
            showing = 0 if bomb else max(0, showing - s.held[other, rank, BLACK])
    undrawn = costs.cost[showing, reds, blacks, more_reds, more_blacks]
    top = s.top_of_b[seat]
    if rank_of(top) != rank:
        return undrawn
    black = colour_of(top)
    drawn = cost_after_free_actions(
        costs, showing, reds + 1 - black, blacks + black, more_reds - 1 + black, more_blacks - black
    )
    return undrawn + costs.b_trust * (drawn - undrawn)


@compiled
def cost_after_free_actions(
    costs: Record, showing: int, reds: int, blacks: int, more_reds: int, more_blacks: int
) -> float:
    """A rank's expected cost if its bomb or blacks may be used first, whichever is lower."""
    least = costs.cost[showing, reds, blacks, more_reds, more_blacks]
    if make_a_bomb(reds, blacks):
        return min(least, costs.cost[0, 0, 0, more_reds, more_blacks])
    if blacks >= reds:
        return min(least, costs.cost[max(0, showing + reds - blacks), 0, 0, more_reds, more_blacks])
    return least


@compiled
def cheapest_space(s: Record, costs: Record) -> tuple[float, int]:
    """The smallest rise in cost from freeing a Reserve space, and the first action to do it."""
    least, choice = math.inf, NO_ACTION
    for rank in range(RANKS):
        if s.held[s.actor, rank, BLACK]:
            added_cost, action = free_space(s, costs, rank)
            if added_cost < least:
                least, choice = added_cost, action
    return least, choice


@compiled
def free_space(s: Record, costs: Record, rank: int) -> tuple[float, int]:
    """The rise in cost from using up the actor's blacks of one rank, and the first action."""
    seat, showing = s.actor, s.showing[rank]
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    now = cost(s, costs, seat, rank, showing, reds, blacks)
    bomb = oldest_bomb(s, seat, rank)
    if bomb != NO_PILE:
        spared = blacks - s.piles[seat, rank, bomb, BLACK]
        return cost(s, costs, seat, rank, 0, 0, spared) - now, state.DETONATE + rank
    cures = min(reds, blacks)
    after = cost(s, costs, seat, rank, max(0, showing - blacks + cures), reds - cures, 0)
    return after - now, rank + (
        state.SPEND_ON_RESERVE if reds else state.SPEND_ON_VILLAGE if showing else state.DROP
    )


@compiled
def use_black(s: Record, costs: Record) -> int:
    """Choose the cheapest use of the black in hand: cure, discard, bank, or make room first."""
    seat, rank = s.actor, rank_of(s.hand)
    showing, reds, blacks = s.showing[rank], s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    kept = cost(s, costs, seat, rank, showing, reds, blacks)
    least, choice = kept, state.DISCARD
    if showing:
        least, choice = cost(s, costs, seat, rank, showing - 1, reds, blacks), state.CURE_VILLAGE
    for steps in range(s.players):
        owner = seat_after(s, seat, steps)
        after = kept - relief(s, costs, owner, rank) if s.held[owner, rank, RED] else math.inf
        if after <= least:
            least, choice = after, state.CURE_TEAMMATE + steps - 1 if steps else state.CURE_RESERVE
    if reds >= PILE_CAP and not blacks:
        return choice

    banked = cost(s, costs, seat, rank, showing, reds, blacks + 1)
    if s.legal[state.BANK]:
        if make_a_bomb(reds, blacks + 1):
            banked = min(banked, cost(s, costs, seat, rank, 0, 0, 0))
        return state.BANK if banked - patience(s, costs) < least else choice
    added_cost, action = cheapest_space(s, costs)
    return action if banked + added_cost < least else choice


@compiled
def relief(s: Record, costs: Record, owner: int, rank: int) -> float:
    """The fall in cost from curing one red of this rank in `owner`'s Reserve."""
    showing, reds, blacks = s.showing[rank], s.held[owner, rank, RED], s.held[owner, rank, BLACK]
    before = cost(s, costs, owner, rank, showing, reds, blacks)
    return before - cost(s, costs, owner, rank, showing, reds - 1, blacks)


@compiled
def choose_pile(s: Record, costs: Record) -> int:
    """Draw from B if taking its face-up card now raises the cost by less than a margin."""
    seat, top = s.actor, s.top_of_b[s.actor]
    if top == NO_CARD or not s.left[seat, A]:
        return state.DRAW_A if top == NO_CARD else state.DRAW_B
    rank, black = rank_of(top), colour_of(top)
    showing, reds, blacks = s.showing[rank], s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    more_reds, more_blacks = s.unseen[rank, RED], s.unseen[rank, BLACK]
    added_cost = cost_after_free_actions(
        costs, showing, reds + 1 - black, blacks + black, more_reds, more_blacks
    )
    added_cost -= cost_after_free_actions(
        costs, showing, reds, blacks, more_reds + 1 - black, more_blacks + black
    )
    if not black and not blacks and open_pile(s, seat, rank) == NO_PILE:
        spaces = spaces_to_be_had(s)
        if spaces == 0 and not s.discard_overflow:
            return state.DRAW_A
        added_cost += costs.crowding / max(1, spaces)
    backlog = (s.left[seat, B] - s.left[seat, A]) / cards_left(s, seat)
    return state.DRAW_B if added_cost < costs.b_margin + costs.b_backlog * backlog else state.DRAW_A


@compiled
def spaces_to_be_had(s: Record) -> int:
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
        table=rank_costs.lookup_table,
    ),
)
