"""The Dice of the Undead bots."""

from zenv.engine import Bot, Record, compiled, inlined, seat_after
from zenv.engine._numba.bits import count, lowest
from zenv.games.undead_dice.estimates import (
    LEVEL,
    WHOLE_HAND,
    best_hand,
    board_after,
    distance,
    expected_by_hand,
    expected_from_card,
    playing_on,
)
from zenv.games.undead_dice.ring import SPACES
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import (
    ASK_DICE,
    ASK_RECEIVER,
    ASK_STRAIGHT,
    ASK_STRIKE,
    DRAW,
    FIRST_ANSWER,
    FIRST_PLAYER,
    FIRST_SPACE,
    PLAY_ON,
)


@compiled
def greedy(s: Record) -> int:
    if s.stage == ASK_DICE:
        return choose_hand(s, 0.0)
    if s.stage == ASK_STRAIGHT and s.legal[PLAY_ON]:
        return PLAY_ON
    return int(FIRST_ANSWER[s.stage]) + lowest(choices(s))


@compiled
def heuristic(s: Record) -> int:
    if s.stage == ASK_DICE:
        return choose_hand(s, 1 / (s.players - 1))
    if s.stage == ASK_STRAIGHT:
        if s.legal[DRAW] and s.legal[PLAY_ON]:
            return DRAW if card_beats_playing_on(s) else PLAY_ON
        return DRAW if s.legal[DRAW] else PLAY_ON
    return best_space(s) if s.stage < ASK_RECEIVER else best_player(s)


@inlined
def choose_hand(s: Record, cost_of_passing: float) -> int:
    return best_hand(expected_by_hand(s), choices(s), cost_of_passing)


@compiled
def card_beats_playing_on(s: Record) -> bool:
    now, later, passed = playing_on(s, s.boards[s.roller], WHOLE_HAND)
    if now + count(s.boards[s.roller]) == SPACES:
        return False
    gained, taken = expected_from_card(s)
    return gained + taken > now + later - passed / (s.players - 1) + LEVEL


@compiled
def best_space(s: Record) -> int:
    """Leave one's own board as near to full as it can be, and a victim's as far."""
    allowed, sign = choices(s), 1 if s.stage == ASK_STRIKE else -1
    best, most = 0, -100.0
    while allowed:
        space, allowed = lowest(allowed), allowed & allowed - 1
        worth = sign * distance(s, board_after(s, space))
        if worth > most + LEVEL:
            best, most = space, worth
    return FIRST_SPACE + best


@compiled
def best_player(s: Record) -> int:
    """Pass to whoever is furthest behind, and strike the leader."""
    allowed, sign = choices(s), -1 if s.stage == ASK_RECEIVER else 1
    best, most = 0, -100.0
    while allowed:
        choice, allowed = lowest(allowed), allowed & allowed - 1
        seat = seat_after(s, s.actor, 1 + choice)
        standing = BRAIN_WORTH * s.scores[seat] - distance(s, s.boards[seat])
        if sign * standing > most + LEVEL:
            best, most = choice, sign * standing
    return FIRST_PLAYER + best


BRAIN_WORTH = 2.0  # in turns, when judging who leads

BOTS = (
    Bot("greedy", "takes the dice that place the most, and never draws by choice", greedy),
    Bot("heuristic", "also weighs passes, the unseen red cards and who leads", heuristic),
)
