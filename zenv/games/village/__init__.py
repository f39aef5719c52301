"""Village: clear the red cards from a 4×4 village with the black ones, alone or as a team."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from zenv.engine import Game, Options, Record
from zenv.games.village import bots, deal, drawing, features, observation, position, rules, state
from zenv.games.village.cards import RANKS
from zenv.support.checking import Between, one_of


class VillageOptions(Options):
    players: Annotated[int, Between(1, state.MAX_PLAYERS)] = 1
    """How many play, as one team."""
    reserve: Annotated[int, Between(1, RANKS)] = pydantic.Field(
        default_factory=lambda options: 7 if options.get("players") == 1 else 4
    )
    """Spaces in each player's Reserve: by default 7 alone, and 4 in company."""
    zombie_pile: Annotated[int, Between(1, 60)] = 20
    """Cards in the zombie pile, which also takes those that cannot be dealt evenly."""
    refill_cured: bool = True
    """Whether a cured or bombed place is refilled from the zombie pile."""
    overflow: Annotated[Literal["lose", "discard"], one_of("lose", "discard")] = "lose"
    """Whether a red with no room loses the game, or is thrown away."""

    def configure(self, s: Record) -> None:
        super().configure(s)
        s.discard_overflow = self.overflow == "discard"

    @classmethod
    def implied_by(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        overflow = {"overflow": "discard"} if fields.get("discard_overflow") else {}
        return super().implied_by(fields) | overflow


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
    cooperative=True,
    endings=state.ENDINGS,
    events=state.EventKind,
    view=observation.VIEW,
    observe=observation.observe,
    arrange=position.arrange,
    features=features.FEATURES,
    featurize=features.featurize,
    symmetry=features.SYMMETRY,
    shaped=observation.shaped,
    bots=bots.BOTS,
    default_opponent="heuristic",
    drawing=drawing.DRAWING,
    rules_file=Path(__file__).with_name("rules.md"),
    browser_table=Path(__file__).with_name("table.js"),
    daily=True,
)
