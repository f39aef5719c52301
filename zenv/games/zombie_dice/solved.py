"""The bots that play from the solver's tables. The solver itself is loaded only when needed.

A table starts with an index from `spot` to a node of the turn. Then comes, for each `standing`, a
bit for each node, set where the bot rolls.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.engine import Bot, Record, compiled
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.zombie_dice.rules import (
    BRAIN,
    FATAL_SHOTGUNS,
    FOOTPRINT,
    FULL_CUP,
    HAND,
    ROLL,
    SHOTGUN,
    STOP,
)

if TYPE_CHECKING:
    from zenv.engine.setup import Setup

FORCED_STOP = 30
"""The solver takes it that everybody stops with so many brains."""
TURN_SCORES = FORCED_STOP + HAND
"""So a turn banks fewer than this."""


def _numbering(most: int) -> np.ndarray:
    """Numbers the ways to have up to so many dice, by how many there are of each colour."""
    possible = np.indices((most + 1,) * 3).sum(axis=0) <= most
    return np.cumsum(possible).reshape(possible.shape) - 1


_FOOTPRINTS, _SHOTGUNS = _numbering(HAND), _numbering(FATAL_SHOTGUNS - 1)
_SHOTGUN_SETS = int(_SHOTGUNS.max()) + 1
DICE_CODES = (int(_FOOTPRINTS.max()) + 1) * _SHOTGUN_SETS * int(np.prod(np.add(FULL_CUP, 1)))
_INDEX_BYTES = 4 * (DICE_CODES * FORCED_STOP + 1)


@compiled
def dice_code(s: Record) -> int:
    """A number for the dice on the table, short of a bust. They settle what is in the cup."""
    feet, shots = s.showing[FOOTPRINT], s.showing[SHOTGUN]
    code = _FOOTPRINTS[feet[0], feet[1], feet[2]] * _SHOTGUN_SETS
    code += _SHOTGUNS[shots[0], shots[1], shots[2]]
    for colour in range(3):
        code = code * (FULL_CUP[colour] + 1) + s.showing[BRAIN, colour]
    return int(code)


@compiled
def standing(s: Record) -> int:
    """A number for all that matters on the scoreboard of two players: in a last round, the gap."""
    goal, first, second = int(s.goal), int(s.score[0]), int(s.score[1])
    if first < goal:
        return (int(s.actor) * goal + first) * goal + second
    return 2 * goal * goal + int(s.actor) + min(first - second, TURN_SCORES - 1)


def make_table(node_of: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """From the nodes by dice code and brains, and a row of packed bits for each standing."""
    index = np.append(node_of[:, :FORCED_STOP], rolls.shape[1]).astype("<u4")
    return np.concatenate([index.view(np.uint8), rolls.ravel()])


@compiled
def _index_entry(table: np.ndarray, place: int) -> int:
    entry = 0
    for byte in range(4):
        entry |= int(np.int64(table[4 * place + byte])) << 8 * byte
    return entry


@compiled
def _look_up(s: Record, table: np.ndarray, row: int) -> int:
    node = _index_entry(table, dice_code(s) * FORCED_STOP + int(s.turn_brains))
    row_start = _INDEX_BYTES + row * _index_entry(table, DICE_CODES * FORCED_STOP)
    return ROLL if table[row_start + node // 8] >> node % 8 & 1 else STOP


@compiled
def greedy(s: Record, table: np.ndarray) -> int:
    return STOP if s.turn_brains >= FORCED_STOP else _look_up(s, table, 0)


@compiled
def optimal(s: Record, table: np.ndarray) -> int:
    gap = s.score[0] - s.score[1] if s.score[0] >= s.goal else 0
    if s.turn_brains < FORCED_STOP and gap < FORCED_STOP:
        return _look_up(s, table, standing(s))
    return ROLL if s.turn_brains < gap else STOP  # past the table: stop, unless that loses


def _greedy_table(options: Any) -> np.ndarray:
    from zenv.games.zombie_dice.solver.best import greedy_table

    return greedy_table()


def _optimal_table(options: Any) -> np.ndarray:
    _require_two(options)
    from zenv.games.zombie_dice.solver.best import best_play

    return best_play(options.goal)["table"]


def solver(setup: "Setup") -> Solver:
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
