"""Finding a setup's solver: the game's own, or else the one that any small game gets."""

import functools

from zenv.engine.exact.exploring import counts_turns
from zenv.engine.exact.interface import (
    FEWEST_TURNS,
    Chart,
    Decisions,
    Figure,
    Probabilities,
    Reply,
    Solver,
    WinRates,
)
from zenv.engine.exact.solver import TabularSolver
from zenv.engine.game import Game
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError

__all__ = [
    "FEWEST_TURNS",
    "Chart",
    "Decisions",
    "Figure",
    "Probabilities",
    "Reply",
    "Solver",
    "WinRates",
    "has_solver",
    "solver_for",
]


def require_long_games(max_turns: int) -> None:
    """Raise unless `max_turns` is high enough for a solver to ignore it."""
    if max_turns < FEWEST_TURNS:
        raise NoSolverError(
            f"the solver plays as if there were no limit on turns, so it needs max_turns of "
            f"{FEWEST_TURNS} or more, not {max_turns}"
        )


def may_be_tabular(game: Game) -> bool:
    """Whether `TabularSolver` is the one to try for this game."""
    return game.solver is None and not game.hidden and game.player_counts[0] <= 2


@functools.lru_cache(maxsize=4)
def solver_for(setup: Setup) -> Solver:
    """The setup's solver. Raises `NoSolverError` if it has none.

    A game's own solver is quick to get, and solves when it is first asked for a value. Any other
    game is solved at once, unless its solution is cached.
    """
    game = setup.game
    if game.solver:
        return game.solver(setup)
    if not may_be_tabular(game) or setup.players > 2:
        cause = "it has hidden cards" if game.hidden else f"it has {setup.players} players"
        raise NoSolverError(
            f"{game.name} has no solver, since {cause}. zenv solves small games of one or two "
            "players with nothing hidden; `zenv eval` and `zenv review` give estimates for any game"
        )
    return TabularSolver(setup)


def has_solver(setup: Setup) -> bool:
    try:
        solver_for(setup)
    except NoSolverError:
        return False
    return True


def start_chances(setup: Setup) -> list[float]:
    """Each seat's chance under best play before the deal, where a draw counts as half a win."""
    solver = solver_for(setup)
    if isinstance(solver, TabularSolver):
        return solver.start_chances()
    first_seat = solver.first_seat_win_rate()
    return [first_seat, 1 - first_seat]


def ignores_turn_limit(setup: Setup) -> bool:
    """Whether the setup's solver plays as if there were no `max_turns`."""
    return setup.game.solver is not None or not counts_turns(setup)
