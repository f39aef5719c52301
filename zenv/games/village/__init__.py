"""Village: clear the red cards from a 4×4 village with the black ones, alone or as a team."""

from pathlib import Path

from zenv.engine import Game
from zenv.games.village import (
    bots,
    deal,
    drawing,
    features,
    observation,
    position,
    raw,
    rules,
    state,
)
from zenv.games.village.erratum import EARLY_BOMB
from zenv.games.village.rules_terms import rules_terms
from zenv.games.village.state import VillageOptions

GAME = Game(
    name="village",
    title="Village",
    summary="A patience, alone or as a team: cure the red cards before they crowd you out.",
    options=VillageOptions,
    state=state.STATE,
    limits=state.limits,
    actions=state.action_names,
    start=rules.start,
    legal=rules.legal,
    apply=rules.apply,
    resample=deal.resample,
    hidden=deal.hidden,
    private_hands=False,
    cooperative=True,
    endings=state.ENDINGS,
    events=state.EventKind,
    view=observation.VIEW,
    observe=observation.observe,
    arrange=position.arrange,
    features=features.FEATURES,
    featurize=features.featurize,
    raw=raw.RAW,
    observe_raw=raw.observe_raw,
    symmetry=features.SYMMETRY,
    shaped=observation.shaped,
    bots=bots.BOTS,
    default_opponent="heuristic",
    drawing=drawing.DRAWING,
    rules_file=Path(__file__).with_name("rules.md"),
    rules_terms=rules_terms,
    browser_table=Path(__file__).with_name("table.js"),
    daily=True,
    erratum=EARLY_BOMB,
)
