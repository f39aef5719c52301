"""Best play, kept on disk."""

import functools
from pathlib import Path

import numpy as np

from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.games.zombie_dice.numbering import TURN_SCORES, make_table
from zenv.games.zombie_dice.solver.calls import standings
from zenv.games.zombie_dice.solver.scoreboard import Scoreboard, best_bank_probs
from zenv.games.zombie_dice.solver.turn import the_turn
from zenv.support.progress import no_progress

_SOURCE = Path(__file__).parents[1]
_BRAINS = np.arange(TURN_SCORES, dtype=float)[None]


@functools.cache
def greedy_bank_probs() -> np.ndarray:
    return best_bank_probs(_BRAINS)[0]


@functools.cache
def greedy_table() -> np.ndarray:
    def solve() -> Arrays:
        return {"table": make_table(the_turn().node_of, the_turn().best_bits(_BRAINS))}

    return cached_solution("zombie-dice-turn", _SOURCE, solve)["table"]


@functools.lru_cache(maxsize=4)
def best_play(goal: int) -> Arrays:
    """The `table` of the optimal bot, and seat 0's `values` by standing and then by winner."""

    def solve() -> Arrays:
        board, turn = Scoreboard(goal, standings), the_turn()
        bank_probs = np.tile(greedy_bank_probs(), (len(board), 1))
        values = board.improve(bank_probs, np.ones(len(board)), 0, no_progress)
        rolls = turn.best_bits(board.payoffs(values, 0))
        return {"values": values, "table": make_table(turn.node_of, rolls)}

    return cached_solution(f"zombie-dice-goal-{goal}", _SOURCE, solve)
