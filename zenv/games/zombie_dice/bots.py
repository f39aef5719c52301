"""The Zombie Dice bots, and the entry to its solver."""

import math
from typing import cast

import numpy as np

from zenv.engine import Bot, Record, compiled, inlined
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.features import next_roll
from zenv.games.zombie_dice.numbering import FORCED_STOP, look_up, standing
from zenv.games.zombie_dice.rules import ROLL, SHOTGUN, STOP, ZombieDiceOptions


@inlined
def stop_at(s: Record, shotguns: int) -> int:
    return STOP if rules.dice_showing(s, SHOTGUN) >= shotguns else ROLL


@compiled
def collect_brains(s: Record, brains: int) -> int:
    return STOP if s.turn_brains >= brains else ROLL


@compiled
def cup_reader(s: Record) -> int:
    """Roll if the expected gain is above the expected loss, P(bust) * brains at stake."""
    bust, gain = next_roll(s)
    return ROLL if gain > bust * s.turn_brains else STOP


# The constants in the next two functions were fitted by search over simulated two-player games.


@compiled
def heuristic(s: Record) -> int:
    """Like `cup_reader`, adjusted for the scores; in a last round, compare chances of winning."""
    bust, gain = next_roll(s)
    total, rival = s.score[s.actor] + s.turn_brains, rules.top_score(s, s.actor)
    if max(total, rival) < s.goal:
        # Be more cautious with a lead, and more so near the goal.
        to_go = s.goal - max(total, rival)
        caution = 0.85 * math.exp(0.3 * (total - rival - 3.5) / (to_go + 2))
        return ROLL if gain > bust * s.turn_brains * caution else STOP

    # Stopping would make this the last round.
    if total < rival:
        return ROLL
    wins_after_bust = 0.0 if rival >= s.goal else logistic((s.score[s.actor] - rival) / 2.5 - 1)
    wins_after_gain = chance_to_hold(s, total + gain / (1 - bust))
    wins_by_rolling = (1 - bust) * wins_after_gain + bust * wins_after_bust
    return ROLL if wins_by_rolling > chance_to_hold(s, total) else STOP


@compiled
def chance_to_hold(s: Record, total: float) -> float:
    """Roughly, the chance that the highest total so far wins the last round."""
    chance = 1.0
    for seat in range(s.players):
        gap = total - s.score[seat]
        if rules.is_yet_to_play(s, seat):
            chance *= logistic((gap - 1.8) / 1.5)
        elif seat != s.actor:
            chance *= min(1.0, 0.5 + gap / 2)
    return chance


@compiled
def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


# The bots that play from the solver's tables. The solver is imported only when it is needed.


@compiled
def greedy(s: Record, table: np.ndarray) -> int:
    """Look up the policy that maximises the expected brains of one turn."""
    return STOP if s.turn_brains >= FORCED_STOP else look_up(s, table, 0)


@compiled
def optimal(s: Record, table: np.ndarray) -> int:
    """Look up the policy that maximises the chance of winning."""
    gap = s.score[0] - s.score[1] if s.score[0] >= s.goal else 0  # in a last round
    if s.turn_brains < FORCED_STOP and gap < FORCED_STOP:
        return look_up(s, table, standing(s))
    return ROLL if s.turn_brains < gap else STOP  # past the table: stop, unless that loses


def _greedy_table(options: ZombieDiceOptions) -> np.ndarray:
    from zenv.games.zombie_dice.solver.scoreboard import greedy_table

    return greedy_table()


def _optimal_table(options: ZombieDiceOptions) -> np.ndarray:
    _require_two(options)
    from zenv.games.zombie_dice.solver.scoreboard import best_play

    return best_play(options.goal)["table"]


def solver(setup: Setup) -> Solver:
    options = cast(ZombieDiceOptions, setup.options)
    _require_two(options)
    require_long_games(options.max_turns)
    from zenv.games.zombie_dice.solver.solver import ZombieDiceSolver

    return ZombieDiceSolver(setup)


def _require_two(options: ZombieDiceOptions) -> None:
    if options.players != 2:
        raise NoSolverError(
            f"zombie-dice is solved for players=2, not {options.players}; "
            "the bots greedy and heuristic play at any table"
        )


BOTS = (
    Bot("stop-at-1", "rolls until it holds a shotgun", stop_at, setting=1),
    Bot("stop-at-2", "rolls until it holds two shotguns", stop_at, setting=2),
    Bot("brains-N", "rolls until the turn has N brains", collect_brains, 3, range(1, 101)),
    Bot("cup-reader", "rolls while the next roll gains brains on average", cup_reader),
    Bot("heuristic", "reads the cup and the scoreboard", heuristic),
    Bot("greedy", "banks the most brains a turn, whatever the score", greedy, table=_greedy_table),
    Bot("optimal", "has the best chance of winning; two players", optimal, table=_optimal_table),
)
