"""Events in words."""

from collections.abc import Sequence
from typing import Any

from zenv.engine import Event
from zenv.engine.phrases import counted
from zenv.games.zombie_dice.rules import SHOTGUN, EventKind
from zenv.games.zombie_dice.scene import scene

_IN_WORDS = {3: "Three", 4: "Four", 5: "Five"}


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    name, number = names[event.seat], event.values[0]
    match event.kind:
        case EventKind.TURN:
            return f"{name} takes the cup."
        case EventKind.REFILL:
            return "The cup is short, so the brain dice go back in. They still count."
        case EventKind.ROLL:
            return f"{name} rolls {', '.join(map(str, scene(event.state, options).rolled))}."
        case EventKind.BUST:
            shotguns = _IN_WORDS[event.state.showing[SHOTGUN].sum()]
            return f"{shotguns} shotguns: {name} loses {counted(number, 'brain')}."
        case EventKind.BANK:
            return f"{name} banks {counted(number, 'brain')}."
        case EventKind.TIE:
            return "The leaders are level, and play another round."
        case EventKind.WIN:
            return f"{name} wins with {counted(event.state.score[event.seat], 'brain')}."
    return ""  # a draw is told with its roll


def explain(event: Event, names: Sequence[str], options: Any) -> str:
    """The narration, and the start of the last round."""
    s, told = event.state, narrate(event, names, options)
    if event.kind == EventKind.BANK:
        before = s.score.copy()
        before[event.seat] -= event.values[0]
        if before.max() < s.goal <= s.score.max():
            return f"{told} That reaches {s.goal}, so this is the last round: highest score wins."
    return told
