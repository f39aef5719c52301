"""The Dice of the Undead bots, and the entry to its solver."""

from typing import cast

import numpy as np

from zenv.engine import Bot, Record, compiled, inlined, seat_after
from zenv.engine._numba.intrinsics import count, lowest, without_lowest
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.undead_dice import state
from zenv.games.undead_dice.estimates import (
    TIE_TOLERANCE,
    VERY_LOW,
    WHOLE_HAND,
    best_hand,
    board_after,
    distance,
    expected_by_hand,
    expected_from_card,
    playing_on,
)
from zenv.games.undead_dice.numbering import position_number
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import SPACES
from zenv.games.undead_dice.rules import choices

BRAIN_WORTH = 2.0  # in turns, when judging who leads


@compiled
def greedy(s: Record) -> int:
    """Take the hand that places the most dice, play on, and else give the first legal answer."""
    if s.stage == state.ASK_DICE:
        return choose_hand(s, 0.0)
    if s.stage == state.ASK_STRAIGHT and s.legal[state.PLAY_ON]:
        return state.PLAY_ON
    return first_legal_action(s)


@inlined
def first_legal_action(s: Record) -> int:
    return int(state.FIRST_ANSWER[s.stage]) + lowest(choices(s))


@compiled
def heuristic(s: Record) -> int:
    """Choose by estimates: dice placed less dice passed, and the boards' distance from full."""
    if s.stage == state.ASK_DICE:
        return choose_hand(s, 1 / (s.players - 1))
    if s.stage == state.ASK_STRAIGHT:
        if s.legal[state.DRAW] and s.legal[state.PLAY_ON]:
            return state.DRAW if card_beats_playing_on(s) else state.PLAY_ON
        return state.DRAW if s.legal[state.DRAW] else state.PLAY_ON
    return best_space(s) if s.stage < state.ASK_RECEIVER else best_player(s)


@inlined
def choose_hand(s: Record, cost_of_passing: float) -> int:
    """The legal hand with the highest expected dice placed - `cost_of_passing` * dice passed."""
    return best_hand(expected_by_hand(s), choices(s), cost_of_passing)


@compiled
def card_beats_playing_on(s: Record) -> bool:
    """Whether a red card is expected to net more dice than placing the straight would."""
    outlook = playing_on(s, s.boards[s.roller], WHOLE_HAND)
    fills_the_ring = outlook.placed_now + count(s.boards[s.roller]) == SPACES
    if fills_the_ring:
        return False
    net_dice = outlook.placed_now + outlook.placed_later - outlook.passed / (s.players - 1)
    gained, taken = expected_from_card(s)
    return gained + taken > net_dice + TIE_TOLERANCE


@compiled
def best_space(s: Record) -> int:
    """The space that leaves one's own board nearest to full, or a victim's furthest from it."""
    sign = 1 if s.stage == state.ASK_STRIKE else -1
    best = 0
    best_value = VERY_LOW
    allowed = choices(s)
    while allowed:
        space = lowest(allowed)
        allowed = without_lowest(allowed)
        value = sign * distance(s, board_after(s, space))
        if value > best_value + TIE_TOLERANCE:
            best = space
            best_value = value
    return state.FIRST_SPACE + best


@compiled
def best_player(s: Record) -> int:
    """Pass to whoever is furthest behind, and strike the leader."""
    sign = -1 if s.stage == state.ASK_RECEIVER else 1
    best = 0
    best_value = VERY_LOW
    allowed = choices(s)
    while allowed:
        choice = lowest(allowed)
        allowed = without_lowest(allowed)
        seat = seat_after(s, s.actor, 1 + choice)
        standing = BRAIN_WORTH * s.scores[seat] - distance(s, s.boards[seat])
        if sign * standing > best_value + TIE_TOLERANCE:
            best = choice
            best_value = sign * standing
    return state.FIRST_PLAYER + best


# The bot that plays from the solver's lookup. The solver is imported only when it is needed.


@compiled
def optimal(s: Record, hands: np.ndarray) -> int:
    """Look up the best hand. Any other question is between two equivalent spaces."""
    if s.stage == state.ASK_DICE:
        return int(hands[position_number(s, s.roller)])
    return first_legal_action(s)


def _optimal_lookup(options: UndeadDiceOptions) -> np.ndarray:
    """`[positions]`: the best hand in each. The game is solved if that is not cached."""
    _require_plain(options)
    from zenv.games.undead_dice.solver.rounds import best_play

    return best_play()["hands"]


def solver(setup: Setup) -> Solver:
    options = cast(UndeadDiceOptions, setup.options)
    _require_plain(options)
    require_long_games(options.max_turns)
    from zenv.games.undead_dice.solver.solver import UndeadDiceSolver

    return UndeadDiceSolver(setup)


def _require_plain(options: UndeadDiceOptions) -> None:
    """Raise unless the options are those that the solver handles: two players, and no decks."""
    if options.players != 2 or options.green_cards or options.red_cards:
        raise NoSolverError(
            "undead-dice is solved only with players=2, green_deck=none and red_deck=none; "
            "the bot heuristic plays with any options"
        )


BOTS = (
    Bot("greedy", "takes the dice that place the most, and never draws by choice", greedy),
    Bot("heuristic", "also weighs passes, the unseen red cards and who leads", heuristic),
    Bot(
        "optimal",
        "has the best chance of winning; two players, no decks",
        optimal,
        table=_optimal_lookup,
    ),
)
