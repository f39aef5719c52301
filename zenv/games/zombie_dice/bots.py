"""The Zombie Dice bots that need no solver."""

import math

from zenv.engine import Bot, Record, compiled, inlined
from zenv.games.zombie_dice.roll_chances import next_roll
from zenv.games.zombie_dice.rules import (
    ROLL,
    SHOTGUN,
    STOP,
    dice_showing,
    is_yet_to_play,
    top_score,
)


@inlined
def stop_at(s: Record, shotguns: int) -> int:
    return STOP if dice_showing(s, SHOTGUN) >= shotguns else ROLL


@compiled
def collect_brains(s: Record, brains: int) -> int:
    return STOP if s.turn_brains >= brains else ROLL


@compiled
def cup_reader(s: Record) -> int:
    bust, gain = next_roll(s)
    return ROLL if gain > bust * s.turn_brains else STOP


# The numbers from here on were fitted by search over simulated two-player games.


@compiled
def heuristic(s: Record) -> int:
    bust, gain = next_roll(s)
    total, rival = s.score[s.actor] + s.turn_brains, top_score(s, s.actor)
    if max(total, rival) < s.goal:
        # A lead makes the brains at stake dearer, and more so as the end comes near.
        to_go = s.goal - max(total, rival)
        caution = 0.85 * math.exp(0.3 * (total - rival - 3.5) / (to_go + 2))
        return ROLL if gain > bust * s.turn_brains * caution else STOP

    # Stopping would make this the last round.
    if total < rival:
        return ROLL
    comeback = 0.0 if rival >= s.goal else logistic((s.score[s.actor] - rival) / 2.5 - 1)
    rolling = (1 - bust) * chance_to_hold(s, total + gain / (1 - bust)) + bust * comeback
    return ROLL if rolling > chance_to_hold(s, total) else STOP


@compiled
def chance_to_hold(s: Record, total: float) -> float:
    """Roughly, the chance that the highest total so far wins the last round."""
    chance = 1.0
    for seat in range(s.players):
        gap = total - s.score[seat]
        if is_yet_to_play(s, seat):
            chance *= logistic((gap - 1.8) / 1.5)
        elif seat != s.actor:
            chance *= min(1.0, 0.5 + gap / 2)
    return chance


@compiled
def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


BOTS = (
    Bot("stop-at-1", "rolls until it holds a shotgun", stop_at, setting=1),
    Bot("stop-at-2", "rolls until it holds two shotguns", stop_at, setting=2),
    Bot("brains-N", "rolls until the turn has N brains", collect_brains, 3, range(1, 101)),
    Bot("cup-reader", "rolls while the next roll gains brains on average", cup_reader),
    Bot("heuristic", "reads the cup and the scoreboard", heuristic),
)
