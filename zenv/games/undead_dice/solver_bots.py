"""The bot that plays from the solver's results. The solver itself is loaded only when needed."""

from typing import Any

import numpy as np

from zenv.engine import Bot, Record, compiled
from zenv.engine._numba.bits import lowest
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.undead_dice.numbering import position_number
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import ASK_DICE, FIRST_ANSWER


@compiled
def optimal(s: Record, hands: np.ndarray) -> int:
    if s.stage == ASK_DICE:
        return int(hands[position_number(s, s.roller)])
    return int(FIRST_ANSWER[s.stage]) + lowest(choices(s))  # the last two spaces, which are alike


def _optimal_table(options: Any) -> np.ndarray:
    _require_plain(options)
    from zenv.games.undead_dice.solver.rounds import best_play

    return best_play()["hands"]


def solver(setup: Setup) -> Solver:
    options: Any = setup.options
    _require_plain(options)
    require_long_games(options.max_turns)
    from zenv.games.undead_dice.solver.solver import UndeadDiceSolver

    return UndeadDiceSolver(setup)


def _require_plain(options: Any) -> None:
    if options.players != 2 or options.green_cards or options.red_cards:
        raise NoSolverError(
            "undead-dice is solved only with players=2, green_deck=none and red_deck=none; "
            "the bot heuristic plays with any options"
        )


BOTS = (
    Bot(
        "optimal",
        "has the best chance of winning; two players, no decks",
        optimal,
        table=_optimal_table,
    ),
)
