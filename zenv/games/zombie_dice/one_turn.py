"""One turn of Zombie Dice as a game of its own: bank as many brains as you can."""

from typing import Annotated

import numpy as np

from zenv.engine import Between, Game, Options, Record, compiled, finish
from zenv.games.zombie_dice import observation, rules
from zenv.games.zombie_dice.rules import ROLL, STOP

MOST_BRAINS = 27
"""A turn could go on for ever, so it must stop here. That changes no fifth decimal of its value."""


class OneTurnOptions(Options):
    players: Annotated[int, Between(1, 1)] = 1


@compiled
def start(s: Record) -> None:
    rules.begin_turn(s)
    apply(s, ROLL)


@compiled
def legal(s: Record, mask: np.ndarray) -> None:
    mask[STOP] = True
    mask[ROLL] = s.turn_brains < MOST_BRAINS


@compiled
def apply(s: Record, action: int) -> None:
    """Stopping banks the brains, and counts as a win. A bust is a loss."""
    if action == STOP:
        s.score[0] = s.turn_brains
        finish(s, 0, won=True)
        return
    rules.roll(s)
    for die in range(rules.HAND):  # or else a model would keep each order of the dice apart
        s.rolled_colours[die] = 0
    if rules.is_bust(s):
        finish(s, 0, won=False)


@compiled
def banked(s: Record, seat: int) -> float:
    return float(s.score[0])


ONE_TURN = Game(
    name="zombie-dice-turn",
    title="One turn of Zombie Dice",
    summary="Bank as many brains as you can.",
    options=OneTurnOptions,
    state=rules.STATE,
    actions=rules.ACTIONS,
    start=start,
    legal=legal,
    apply=apply,
    view=observation.TURN_VIEW,
    observe=observation.observe_turn,
    cooperative=True,
    shaped=banked,
)
