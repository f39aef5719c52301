"""Finding a setup's solver: the game's own, or else the one that any small game gets."""

import functools

import numpy as np

from zenv.engine.batch import Batch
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


def first_seat_rates(setup: Setup) -> WinRates:
    """How seat 0 does when all seats play their best."""
    solver = solver_for(setup)
    if isinstance(solver, TabularSolver):
        return solver.first_seat_rates()
    return WinRates((solver.first_seat_win_rate(),), error=0.0)


def start_chances(setup: Setup) -> list[float]:
    """Each seat's expected score under best play, before the deal."""
    first_seat = first_seat_rates(setup).score
    return [first_seat] * setup.players if setup.is_team else [first_seat, 1 - first_seat]


def ignores_turn_limit(setup: Setup) -> bool:
    """Whether the solver's `win_chances` and its best play are those of a game without a limit."""
    solver = solver_for(setup)
    return not (isinstance(solver, TabularSolver) and solver.counts_turns)


def exact_chances(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """Like a solver's `win_chances`, but right even near `max_turns`, or else refused."""
    solver = solver_for(batch.setup)
    if isinstance(solver, TabularSolver):
        return solver.exact_chances(batch, rows)
    max_turns = int(batch.setup.blank[0].max_turns)
    turns = int(batch.states["turns"][rows].max(initial=0))
    if turns > max_turns // 2 and 0 < max_turns - turns < FEWEST_TURNS:
        raise NoSolverError(
            f"the solver of {batch.setup.game.name} plays as if there were no limit on turns, but "
            f"this game has only {max_turns - turns} left"
        )
    return solver.win_chances(batch, rows)
