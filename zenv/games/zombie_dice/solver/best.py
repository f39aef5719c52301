"""Best play, kept on disk."""

import functools
from pathlib import Path

import numpy as np

from zenv.engine.solved import Tables, remembered
from zenv.games.zombie_dice.solved import TURN_SCORES, make_table
from zenv.games.zombie_dice.solver.calls import standings
from zenv.games.zombie_dice.solver.scoreboard import Scoreboard, best_odds
from zenv.games.zombie_dice.solver.turn import the_turn
from zenv.progress import unheard

_SOURCE = Path(__file__).parents[1]
_BRAINS = np.arange(TURN_SCORES, dtype=float)[None]


@functools.cache
def greedy_odds() -> np.ndarray:
    return best_odds(_BRAINS)[0]


@functools.cache
def greedy_table() -> np.ndarray:
    def solve() -> Tables:
        return {"table": make_table(the_turn().node_of, the_turn().best_bits(_BRAINS))}

    return remembered("zombie-dice-turn", _SOURCE, solve)["table"]


@functools.lru_cache(maxsize=4)
def best_play(goal: int) -> Tables:
    """The `table` of the optimal bot, and seat 0's `values` by standing and then by winner."""

    def solve() -> Tables:
        board, turn = Scoreboard(goal, standings), the_turn()
        odds = np.tile(greedy_odds(), (len(board), 1))
        values = board.improve(odds, np.ones(len(board)), 0, unheard)
        rolls = turn.best_bits(board.payoffs(values, 0))
        return {"values": values, "table": make_table(turn.node_of, rolls)}

    return remembered(f"zombie-dice-goal-{goal}", _SOURCE, solve)
