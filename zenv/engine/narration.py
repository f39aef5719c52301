"""Moves as sentences, for the logs that people read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.events import Event
from zenv.engine.setup import Setup


@dataclass(frozen=True)
class Step:
    """One line of a log. `event` includes hidden cards, so show players only its scene."""

    text: str
    seat: int
    event: Event | None = None

    @property
    def kind(self) -> str:
        return self.event.kind.name.lower().replace("_", "-") if self.event else "move"


def narrate(
    events: Sequence[Event], setup: Setup, names: Sequence[str], reader: int | None
) -> list[Step]:
    """The events that have a sentence, as the seat `reader` is told them (None: everybody)."""
    if not (drawing := setup.game.drawing):
        return []
    steps = (Step(drawing.tell(e, reader, names, setup.options), e.seat, e) for e in events)
    return [step for step in steps if step.text]


def play_and_narrate(
    game: Batch, action: int, names: Sequence[str], reader: int | None
) -> list[Step]:
    """Play a legal action in a batch of one game, and say what happened."""
    setup, actor = game.setup, int(game.states["actor"][0])
    if setup.game.drawing and setup.game.events:
        return narrate(game.play_logged(0, action), setup, names, reader)
    readers = range(setup.players) if reader is None else [reader]
    is_secret = any(_is_secret(game, action, seat) for seat in readers if seat != actor)
    game.play_logged(0, action)
    verb = "moves" if is_secret else f"plays {setup.action_names[action]}"
    return [Step(f"{names[actor]} {verb}.", actor)]


def _is_secret(game: Batch, action: int, seat: int) -> bool:
    """Whether `seat` would see the same after another action, as with a card played face down."""
    if not game.setup.game.has_private_hands:
        return False
    actions = np.flatnonzero(game.masks(game.rows))
    trials = game.take(np.zeros_like(actions))
    trials.play(trials.rows, actions)
    views = dict(zip(actions.tolist(), trials.views(trials.rows, seat), strict=True))
    return len(trials.running()) > 0 and list(views.values()).count(views[action]) > 1
