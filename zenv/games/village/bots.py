"""The Village bots. They read counts and face-up cards, never `s.deck`."""

import math

import numpy as np

from zenv.engine import Bot, Record, compiled, seat_after
from zenv.games.village import rank_costs
from zenv.games.village.card_counting import uncovered_reds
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
    HOLDING_BLACK,
    MAKING_ROOM,
    MAX_PLAYERS,
    SPEND_ON_RESERVE,
    SPEND_ON_VILLAGE,
)

NO_ACTION = -1

GREEDY_ORDER = np.array(
    [
        *(CURE_VILLAGE, CURE_RESERVE),
        *range(CURE_TEAMMATE, CURE_TEAMMATE + MAX_PLAYERS - 1),
        *range(SPEND_ON_VILLAGE, DROP),
        *(BANK, DRAW_B, DRAW_A, DISCARD, DONE),
        *range(DROP, CURE_TEAMMATE),
    ]
)


@compiled
def greedy(s: Record) -> int:
    for action in GREEDY_ORDER:
        if s.legal[action]:
            break
    return action


@compiled
def heuristic(s: Record, table: np.ndarray) -> int:
    """Keep every card while there is room; then give up what its rank will miss least."""
    plan = table.view(RANK_COSTS)[0]
    action = clearing_action(s) if must_clear(s) else NO_ACTION
    if action != NO_ACTION:
        return action
    if s.phase == HOLDING_BLACK:
        return use_black(s, plan)
    harm, action = cheapest_space(s, plan)
    if s.phase == MAKING_ROOM or harm < -patience(s, plan):
        return action
    return choose_pile(s, plan) if s.phase == DRAWING else DONE


@compiled
def patience(s: Record, plan: Record) -> float:
    """Only its owner can clear a Reserve, so in company it pays to do so before a red comes."""
    return plan.patience + plan.ease * (s.reserve - s.spaces_used[s.actor])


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
    for rank in range(RANKS):
        if s.showing[rank] and s.legal[DETONATE + rank]:
            return DETONATE + rank
    if s.legal[CURE_VILLAGE]:
        rank = rank_of(s.hand)
        held = s.held[s.actor, rank, RED] + s.held[s.actor, rank, BLACK]
        return BANK if held == PILE_CAP - 1 and s.legal[BANK] else CURE_VILLAGE
    for rank in range(RANKS):
        if s.legal[SPEND_ON_VILLAGE + rank]:
            return SPEND_ON_VILLAGE + rank
    return NO_ACTION


@compiled
def cost(
    s: Record, plan: Record, seat: int, rank: int, showing: int, reds: int, blacks: int
) -> float:
    """A rank's cost, if the Village and a seat's Reserve held so many of it."""
    more_reds, more_blacks = s.unseen[rank, RED], s.unseen[rank, BLACK]
    for other in range(s.players):
        top = s.top_of_b[other]
        more_reds += int(top == card_of(rank, RED))
        more_blacks += int(top == card_of(rank, BLACK))
        if other != seat and s.held[other, rank, BLACK]:  # a teammate can see to those reds
            bomb = has_bomb(s, other, rank)
            showing = 0 if bomb else max(0, showing - s.held[other, rank, BLACK])
    blind = plan.cost[showing, reds, blacks, more_reds, more_blacks]
    top = s.top_of_b[seat]
    if rank_of(top) != rank:
        return blind
    black = colour_of(top)
    drawn = settled(
        plan, showing, reds + 1 - black, blacks + black, more_reds - 1 + black, more_blacks - black
    )
    return blind + plan.b_trust * (drawn - blind)


@compiled
def settled(
    plan: Record, showing: int, reds: int, blacks: int, more_reds: int, more_blacks: int
) -> float:
    """A rank's cost, if free actions on it may be taken first."""
    least = plan.cost[showing, reds, blacks, more_reds, more_blacks]
    if make_a_bomb(reds, blacks):
        return min(least, plan.cost[0, 0, 0, more_reds, more_blacks])
    if blacks >= reds:
        return min(least, plan.cost[max(0, showing + reds - blacks), 0, 0, more_reds, more_blacks])
    return least


@compiled
def cheapest_space(s: Record, plan: Record) -> tuple[float, int]:
    """The least harm in freeing a space, and the action that starts on it."""
    least, choice = math.inf, NO_ACTION
    for rank in range(RANKS):
        if s.held[s.actor, rank, BLACK]:
            harm, action = free_space(s, plan, rank)
            if harm < least:
                least, choice = harm, action
    return least, choice


@compiled
def free_space(s: Record, plan: Record, rank: int) -> tuple[float, int]:
    seat, showing = s.actor, s.showing[rank]
    reds, blacks = s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    now = cost(s, plan, seat, rank, showing, reds, blacks)
    bomb = oldest_bomb(s, seat, rank)
    if bomb != NO_PILE:
        spared = blacks - s.piles[seat, rank, bomb, BLACK]
        return cost(s, plan, seat, rank, 0, 0, spared) - now, DETONATE + rank
    cures = min(reds, blacks)
    after = cost(s, plan, seat, rank, max(0, showing - blacks + cures), reds - cures, 0)
    return after - now, rank + (SPEND_ON_RESERVE if reds else SPEND_ON_VILLAGE if showing else DROP)


@compiled
def use_black(s: Record, plan: Record) -> int:
    seat, rank = s.actor, rank_of(s.hand)
    showing, reds, blacks = s.showing[rank], s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    kept = cost(s, plan, seat, rank, showing, reds, blacks)
    least, choice = kept, DISCARD
    if showing:
        least, choice = cost(s, plan, seat, rank, showing - 1, reds, blacks), CURE_VILLAGE
    for steps in range(s.players):
        owner = seat_after(s, seat, steps)
        after = kept - relief(s, plan, owner, rank) if s.held[owner, rank, RED] else math.inf
        if after <= least:
            least, choice = after, CURE_TEAMMATE + steps - 1 if steps else CURE_RESERVE
    if reds >= PILE_CAP and not blacks:
        return choice

    banked = cost(s, plan, seat, rank, showing, reds, blacks + 1)
    if s.legal[BANK]:
        if make_a_bomb(reds, blacks + 1):
            banked = min(banked, cost(s, plan, seat, rank, 0, 0, 0))
        return BANK if banked - patience(s, plan) < least else choice
    harm, action = cheapest_space(s, plan)
    return action if banked + harm < least else choice


@compiled
def relief(s: Record, plan: Record, owner: int, rank: int) -> float:
    """What curing a red in a Reserve is worth."""
    showing, reds, blacks = s.showing[rank], s.held[owner, rank, RED], s.held[owner, rank, BLACK]
    before = cost(s, plan, owner, rank, showing, reds, blacks)
    return before - cost(s, plan, owner, rank, showing, reds - 1, blacks)


@compiled
def choose_pile(s: Record, plan: Record) -> int:
    seat, top = s.actor, s.top_of_b[s.actor]
    if top == NO_CARD or not s.left[seat, A]:
        return DRAW_A if top == NO_CARD else DRAW_B
    rank, black = rank_of(top), colour_of(top)
    showing, reds, blacks = s.showing[rank], s.held[seat, rank, RED], s.held[seat, rank, BLACK]
    more_reds, more_blacks = s.unseen[rank, RED], s.unseen[rank, BLACK]
    harm = settled(plan, showing, reds + 1 - black, blacks + black, more_reds, more_blacks)
    harm -= settled(plan, showing, reds, blacks, more_reds + 1 - black, more_blacks + black)
    if not black and not blacks and open_pile(s, seat, rank) == NO_PILE:
        spaces = spaces_to_be_had(s)
        if spaces == 0 and not s.discard_overflow:
            return DRAW_A
        harm += plan.crowding / max(1, spaces)
    backlog = (s.left[seat, B] - s.left[seat, A]) / cards_left(s, seat)
    return DRAW_B if harm < plan.b_margin + plan.b_backlog * backlog else DRAW_A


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
