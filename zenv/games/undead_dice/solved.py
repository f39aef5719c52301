"""The bot that plays from the solver's table. The solver itself is loaded only when needed.

With no cards a board is an arc of the ring, and a position is the mover's board and the other one.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.engine import Bot, Record, compiled
from zenv.engine.bits import lowest
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.undead_dice.ring import FULL, OPEN, SEGMENTS, SPACES
from zenv.games.undead_dice.rules import choices
from zenv.games.undead_dice.state import ASK_DICE, FIRST_ANSWER

if TYPE_CHECKING:
    from zenv.engine.setup import Setup

ROTATIONS = len(SEGMENTS)


def _arcs() -> list[int]:
    """Every board that can grow from a starting pair, short of the full one."""
    arcs = [0b11 << 2 * segment for segment in range(len(SEGMENTS))]
    for arc in arcs:
        grown = {arc | int(OPEN[0, arc]) & 1 << space for space in range(SPACES)}
        arcs += sorted(grown - {FULL, *arcs})
    return arcs


SHAPES = np.array([0, *np.repeat(_arcs(), ROTATIONS), FULL])
"""By a board's number, its spaces: the empty board, each arc with each cogwheel, the full board."""
BOARD_COUNT = len(SHAPES)
_FIRST_NUMBER = np.zeros(FULL + 1, np.int16)
_FIRST_NUMBER[SHAPES[::-1]] = np.arange(BOARD_COUNT)[::-1]


@compiled
def board_number(s: Record, seat: int) -> int:
    board = s.boards[seat]
    return int(_FIRST_NUMBER[board]) + (int(s.cogwheels[seat]) - 1 if 0 < board < FULL else 0)


@compiled
def position_number(s: Record, mover: int) -> int:
    return board_number(s, mover) * BOARD_COUNT + board_number(s, 1 - mover)


@compiled
def optimal(s: Record, hands: np.ndarray) -> int:
    if s.stage == ASK_DICE:
        return int(hands[position_number(s, s.roller)])
    return int(FIRST_ANSWER[s.stage]) + lowest(choices(s))  # the last two spaces, which are alike


def _optimal_table(options: Any) -> np.ndarray:
    _require_plain(options)
    from zenv.games.undead_dice.solver.rounds import best_play

    return best_play()["hands"]


def solver(setup: "Setup") -> Solver:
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
