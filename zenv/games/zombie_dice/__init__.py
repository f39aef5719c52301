"""Zombie Dice, by Steve Jackson Games: roll for brains, and stop before the third shotgun."""

from pathlib import Path

from zenv.engine import Game
from zenv.engine.phrases import counted
from zenv.games.zombie_dice import (
    bots,
    drawing,
    features,
    observation,
    one_turn,
    position,
    raw,
    rules,
)
from zenv.games.zombie_dice.rules import ZombieDiceOptions

GAME = Game(
    name="zombie-dice",
    title="Zombie Dice",
    summary="Push your luck: roll for brains, and stop before the third shotgun.",
    options=ZombieDiceOptions,
    state=rules.STATE,
    limits=rules.limits,
    actions=rules.ACTIONS,
    start=rules.start,
    legal=rules.legal,
    apply=rules.apply,
    endings=rules.ENDINGS,
    events=rules.EventKind,
    view=observation.VIEW,
    observe=observation.observe,
    view_is_complete=True,
    arrange=position.arrange,
    features=features.FEATURES,
    featurize=features.featurize,
    raw=raw.RAW,
    observe_raw=raw.observe_raw,
    shaped=observation.shaped,
    bots=bots.BOTS,
    default_opponent="stop-at-2",
    solver=bots.solver,
    one_turn=one_turn.ONE_TURN,
    drawing=drawing.DRAWING,
    rules_file=Path(__file__).with_name("rules.md"),
    rules_terms=lambda options: {"goal": counted(options.goal, "brain")},
    browser_table=Path(__file__).with_name("table.js"),
)
