"""The bots that play from the solver's results. The solver itself is loaded only when needed."""

from typing import Any

import numpy as np

from zenv.engine import Bot, Record, compiled
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.zombie_dice.numbering import FORCED_STOP, look_up, standing
from zenv.games.zombie_dice.rules import (
    ROLL,
    STOP,
)


@compiled
def greedy(s: Record, table: np.ndarray) -> int:
    return STOP if s.turn_brains >= FORCED_STOP else look_up(s, table, 0)


@compiled
def optimal(s: Record, table: np.ndarray) -> int:
    gap = s.score[0] - s.score[1] if s.score[0] >= s.goal else 0
    if s.turn_brains < FORCED_STOP and gap < FORCED_STOP:
        return look_up(s, table, standing(s))
    return ROLL if s.turn_brains < gap else STOP  # past the table: stop, unless that loses


def _greedy_table(options: Any) -> np.ndarray:
    from zenv.games.zombie_dice.solver.best import greedy_table

    return greedy_table()


def _optimal_table(options: Any) -> np.ndarray:
    _require_two(options)
    from zenv.games.zombie_dice.solver.best import best_play

    return best_play(options.goal)["table"]


def solver(setup: Setup) -> Solver:
    options: Any = setup.options
    _require_two(options)
    require_long_games(options.max_turns)
    from zenv.games.zombie_dice.solver.solver import ZombieDiceSolver

    return ZombieDiceSolver(setup)


def _require_two(options: Any) -> None:
    if options.players != 2:
        raise NoSolverError(
            f"zombie-dice is solved for players=2, not {options.players}; "
            "the bots greedy and heuristic play at any table"
        )


BOTS = (
    Bot("greedy", "banks the most brains a turn, whatever the score", greedy, table=_greedy_table),
    Bot("optimal", "has the best chance of winning; two players", optimal, table=_optimal_table),
)
