"""The Zombie Dice bots, and the entry to its solver."""

import math
from typing import cast

import numpy as np

from zenv.engine import Bot, Record, compiled, inlined
from zenv.engine.setup import Setup
from zenv.engine.solver import Solver, require_long_games
from zenv.errors import NoSolverError
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.next_roll import next_roll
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
    bust_chance, mean_gain = next_roll(s)
    return ROLL if mean_gain > bust_chance * s.turn_brains else STOP


# The constants in the next two functions were fitted by search over simulated two-player games.


@compiled
def heuristic(s: Record) -> int:
    """Like `cup_reader`, adjusted for the scores; in a last round, compare chances of winning."""
    bust_chance, mean_gain = next_roll(s)
    total = s.score[s.actor] + s.turn_brains  # the score after stopping
    best_rival = rules.top_score(s, s.actor)
    if max(total, best_rival) < s.goal:
        # Be more cautious with a lead, and more so near the goal.
        to_go = s.goal - max(total, best_rival)
        caution = 0.85 * math.exp(0.3 * (total - best_rival - 3.5) / (to_go + 2))
        return ROLL if mean_gain > bust_chance * s.turn_brains * caution else STOP

    # This is the last round, or stopping would make it so.
    if total < best_rival:
        return ROLL
    wins_after_bust = 0.0
    if best_rival < s.goal:
        wins_after_bust = logistic((s.score[s.actor] - best_rival) / 2.5 - 1)
    wins_after_gain = chance_to_hold(s, total + mean_gain / (1 - bust_chance))
    wins_by_rolling = (1 - bust_chance) * wins_after_gain + bust_chance * wins_after_bust
    return ROLL if wins_by_rolling > chance_to_hold(s, total) else STOP


@compiled
def chance_to_hold(s: Record, total: float) -> float:
    """Roughly, the actor's chance of winning the last round if it banks the leading `total`."""
    chance = 1.0
    for seat in range(s.players):
        gap = total - s.score[seat]
        if rules.is_yet_to_play(s, seat):
            chance *= logistic((gap - 1.8) / 1.5)
        elif seat != s.actor:
            chance *= min(1.0, 0.5 + gap / 2)  # a tie with a seat that has played is even
    return chance


@compiled
def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


# The bots that play from the solver's lookups. The solver is imported only when it is needed.


@compiled
def greedy(s: Record, lookup: np.ndarray) -> int:
    """Look up the policy that maximises the expected brains of one turn."""
    return STOP if s.turn_brains >= FORCED_STOP else look_up(s, lookup, 0)


@compiled
def optimal(s: Record, lookup: np.ndarray) -> int:
    """Look up the policy that maximises the chance of winning."""
    is_last_round = s.score[0] >= s.goal
    brains_to_catch_up = s.score[0] - s.score[1] if is_last_round else 0
    if s.turn_brains < FORCED_STOP and brains_to_catch_up < FORCED_STOP:
        return look_up(s, lookup, standing(s))
    # The lookup does not reach this far. Stop, unless that loses the game.
    return ROLL if s.turn_brains < brains_to_catch_up else STOP


def _greedy_lookup(options: ZombieDiceOptions) -> np.ndarray:
    from zenv.games.zombie_dice.solver.scoreboard import greedy_lookup

    return greedy_lookup()


def _optimal_lookup(options: ZombieDiceOptions) -> np.ndarray:
    _require_two_players(options)
    from zenv.games.zombie_dice.solver.scoreboard import best_play

    return best_play(options.goal)["lookup"]


def solver(setup: Setup) -> Solver:
    options = cast(ZombieDiceOptions, setup.options)
    _require_two_players(options)
    require_long_games(options.max_turns)
    from zenv.games.zombie_dice.solver.solver import ZombieDiceSolver

    return ZombieDiceSolver(setup)


def _require_two_players(options: ZombieDiceOptions) -> None:
    if options.players != 2:
        raise NoSolverError(
            f"zombie-dice is solved for players=2, not {options.players}; "
            "the bots greedy and heuristic play at any table"
        )


BOTS = (
    Bot("stop-at-1", "rolls until it holds a shotgun", stop_at, setting=1),
    Bot("stop-at-2", "rolls until it holds two shotguns", stop_at, setting=2),
    Bot(
        "brains-N",
        "rolls until the turn has N brains",
        collect_brains,
        setting=3,
        settings=range(1, 101),
    ),
    Bot("cup-reader", "rolls while the next roll gains brains on average", cup_reader),
    Bot("heuristic", "reads the cup and the scoreboard", heuristic),
    Bot("greedy", "banks the most brains a turn, whatever the score", greedy, table=_greedy_lookup),
    Bot("optimal", "has the best chance of winning; two players", optimal, table=_optimal_lookup),
)
