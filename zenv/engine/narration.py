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

    sentence: str
    seat: int
    event: Event | None = None
    details: str = ""

    @property
    def text(self) -> str:
        return f"{self.sentence} {self.details}".rstrip()

    @property
    def kind(self) -> str:
        """The event's name, such as `card-roll`; or `move`, in a game without events."""
        if self.event is None:
            return "move"
        return self.event.kind.name.lower().replace("_", "-")


def narrate(
    events: Sequence[Event], setup: Setup, names: Sequence[str], reader: int | None
) -> list[Step]:
    """The events that have a sentence, as the seat `reader` is told them (None: everybody)."""
    drawing = setup.game.drawing
    if drawing is None:
        return []
    steps = []
    for number, event in enumerate(events):
        sentence = drawing.tell(event, reader, names, setup.options)
        if not sentence:
            continue
        details = ""
        if event.kind in drawing.details and number > 0:
            before = drawing.show(events[number - 1].state, reader, setup.options)
            after = drawing.show(event.state, reader, setup.options)
            details = drawing.details[event.kind](before, after, names)
        steps.append(Step(sentence, event.seat, event, details))
    return steps


def play_and_narrate(
    game: Batch, action: int, names: Sequence[str], reader: int | None
) -> list[Step]:
    """Play a legal action in a batch of one game, and say what happened."""
    setup = game.setup
    actor = int(game.states["actor"][0])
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
    legal_actions = np.flatnonzero(game.masks(game.rows))
    trials = game.take(np.zeros_like(legal_actions))  # a copy of the game for each action
    trials.play(trials.rows, legal_actions)
    if not len(trials.running()):
        return False
    views = trials.views(trials.rows, seat)
    actual_view = views[legal_actions.tolist().index(action)]
    return views.count(actual_view) > 1
