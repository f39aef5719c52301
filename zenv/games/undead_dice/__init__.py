"""Baron von Zom's Dice of the Undead: race to fill a ring of twelve dice."""

from pathlib import Path

from zenv.engine import Game
from zenv.games.undead_dice import bots, drawing, features, observation, piles, position, raw, rules
from zenv.games.undead_dice.cards import HOUSE_FILES, GreenCard, RedCard
from zenv.games.undead_dice.options import AnyDeck as AnyDeck
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.rules_terms import rules_terms
from zenv.games.undead_dice.state import ACTIONS, STATE, EventKind, limits
from zenv.games.undead_dice.symmetry import SYMMETRY

GAME = Game(
    name="undead-dice",
    title="Dice of the Undead",
    summary="Race to fill a ring of twelve dice, without passing your rivals what they need.",
    options=UndeadDiceOptions,
    state=STATE,
    limits=limits,
    actions=ACTIONS,
    start=rules.start,
    legal=rules.legal,
    apply=rules.apply,
    resample=piles.resample,
    hidden=piles.hidden,
    private_hands=False,
    events=EventKind,
    view=observation.VIEW,
    observe=observation.observe,
    view_is_complete=True,
    arrange=position.arrange,
    features=features.FEATURES,
    featurize=features.featurize,
    raw=raw.RAW,
    observe_raw=raw.observe_raw,
    symmetry=SYMMETRY,
    shaped=observation.shaped,
    chapter=observation.round_number,
    bots=bots.BOTS,
    default_opponent="heuristic",
    solver=bots.solver,
    drawing=drawing.DRAWING,
    rules_file=Path(__file__).with_name("rules.md"),
    rules_terms=rules_terms,
    browser_table=Path(__file__).with_name("table.js"),
    house_files={"green_deck": HOUSE_FILES[GreenCard], "red_deck": HOUSE_FILES[RedCard]},
)
