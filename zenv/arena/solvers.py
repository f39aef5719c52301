"""Finding the solver of a game and its options."""

import functools

from zenv.catalogue import game_names
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver
from zenv.errors import NoSolverError


@functools.lru_cache(maxsize=4)
def solver_for(setup: Setup) -> Solver:
    """Quick: the solving waits until a value is asked for."""
    if setup.game.solver is None:
        solved = " and ".join(name for name in game_names() if find_game(name).solver)
        raise NoSolverError(
            f"{setup.game.name} has no solver; there are solvers for {solved}, with two players. "
            "`zenv eval` and `zenv review` give estimates for any game"
        )
    return setup.game.solver(setup)


def has_solver(setup: Setup) -> bool:
    try:
        solver_for(setup)
    except NoSolverError:
        return False
    return True
