"""The Zombie Dice bots that need no solver."""

import math

from zenv.engine import Bot, Record, compiled
from zenv.games.zombie_dice.odds import next_roll
from zenv.games.zombie_dice.rules import (
    ROLL,
    SHOTGUN,
    STOP,
    dice_showing,
    is_yet_to_play,
    top_score,
)


@compiled
def stop_at(s: Record, shotguns: int) -> int:
    return STOP if dice_showing(s, SHOTGUN) >= shotguns else ROLL


@compiled
def collect_brains(s: Record, brains: int) -> int:
    return STOP if s.turn_brains >= brains else ROLL


@compiled
def cup_reader(s: Record) -> int:
    bust, gain = next_roll(s)
    return ROLL if gain > bust * s.turn_brains else STOP


@compiled
def heuristic(s: Record) -> int:
    bust, gain = next_roll(s)
    total, rival = s.score[s.actor] + s.turn_brains, top_score(s, s.actor)
    lead = total - rival
    if max(total, rival) < s.goal:
        # A lead makes the brains at stake dearer, and more so as the end comes near.
        urgency = 1 / (2 + s.goal - max(total, rival))
        midway_lead = lead - s.turn_brains / 2
        caution = math.exp(LEAD_WEIGHT * urgency * (midway_lead - TURN_WORTH * rivals_to_come(s)))
        return ROLL if gain > bust * s.turn_brains * caution else STOP

    # Stopping makes this the last round.
    if lead < 0:
        return ROLL
    kept = 1 - bust
    after_bust = 0.0 if rival >= s.goal else COMEBACK
    now = chance_to_hold(s, total)
    return ROLL if kept * chance_to_hold(s, total + gain / kept) + bust * after_bust > now else STOP


LEAD_WEIGHT = 0.6
TURN_WORTH = 0.0
COMEBACK = 0.4


@compiled
def rivals_to_come(s: Record) -> int:
    count = 0
    for seat in range(s.players):
        count += int(is_yet_to_play(s, seat))
    return count


@compiled
def chance_to_hold(s: Record, total: float) -> float:
    """Roughly, the chance that a total in the last round is not caught."""
    chance = 1.0
    for seat in range(s.players):
        gap = total - s.score[seat]
        if is_yet_to_play(s, seat):
            chance *= 1 - 1 / (1 + math.exp((gap - 2.6) / 1.5))
        elif seat != s.actor:
            chance *= min(1.0, 0.5 + gap / 2)
    return chance


BOTS = (
    Bot("stop-at-1", "rolls until it holds a shotgun", stop_at, setting=1),
    Bot("stop-at-2", "rolls until it holds two shotguns", stop_at, setting=2),
    Bot("brains-N", "rolls until the turn has N brains", collect_brains, 3, range(1, 101)),
    Bot("cup-reader", "rolls while the next roll gains brains on average", cup_reader),
    Bot("heuristic", "reads the cup and the scoreboard", heuristic),
)
