"""Showing a game to somebody: with one seat's knowledge, with everybody's, or with all hands."""

import enum
import textwrap
from collections.abc import Sequence

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.events import Event
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.narration import Step, narrate, play_and_narrate
from zenv.engine.setup import Setup


class Hands(enum.Enum):
    ALL = "all"


Viewer = int | Hands | None
"""A seat; None for only what everybody may see; or `Hands.ALL` for what any seat sees."""


def text_for(viewer: Viewer, batch: Batch, row: int, names: Sequence[str]) -> str:
    """A position, under the game's `headline` if it has one."""
    if viewer is Hands.ALL:
        return "\n\n".join(
            f"As {name} sees it:\n{textwrap.indent(text_for(seat, batch, row, names), '  ')}"
            for seat, name in enumerate(names)
        )
    text = batch.text(row, names, viewer)
    drawing = batch.setup.game.drawing
    if drawing is None and batch.states["ending"][row] != RUNNING:
        return text.partition("\nlegal_actions")[0]  # a finished game's mask is only a placeholder
    if not (drawing and drawing.headline):
        return text
    headline = drawing.headline(batch.scene(row, viewer), names)
    return "\n".join([headline, *text.splitlines()[1:]])


def picture_for(viewer: Viewer, game: Batch, names: Sequence[str]) -> np.ndarray:
    """A batch of one game as pixels. For all hands, the seats' pictures lie one below another."""
    if viewer is Hands.ALL:
        return np.concatenate([game.picture(0, names, seat) for seat in range(len(names))])
    return game.picture(0, names, viewer)


def tell(viewer: Viewer, events: Sequence[Event], setup: Setup, names: Sequence[str]) -> list[Step]:
    """Events as lines of a log. For all hands, each is told as it was to the seat it concerns."""
    if viewer is not Hands.ALL:
        return narrate(events, setup, names, viewer)
    steps = [
        step
        for seat in range(setup.players)
        for step in narrate(events, setup, names, seat)
        if step.seat % setup.players == seat
    ]
    place_of = {id(event): place for place, event in enumerate(events)}
    return sorted(steps, key=lambda step: place_of[id(step.event)])


class NoteStep(Step):
    @property
    def kind(self) -> str:
        return "note"


def tell_note(viewer: Viewer, game: Batch, note: str | None, names: Sequence[str]) -> list[Step]:
    """The line for a note on the next move. It may give away a private hand, so not all get it."""
    actor = int(game.states["actor"][0])
    may_read = not game.setup.game.has_private_hands or viewer in (actor, THE_ACTOR, Hands.ALL)
    if not (note and may_read):
        return []
    return [NoteStep(f"Note from {names[actor]}:", actor, details=note)]


def play_and_tell(viewer: Viewer, game: Batch, action: int, names: Sequence[str]) -> list[Step]:
    """Play a legal action in a batch of one game, and say what happened."""
    if viewer is not Hands.ALL:
        return play_and_narrate(game, action, names, viewer)
    if game.setup.game.drawing and game.setup.game.events:
        return tell(viewer, game.play_logged(0, action), game.setup, names)
    return play_and_narrate(game, action, names, int(game.states["actor"][0]))
