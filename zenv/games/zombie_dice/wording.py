"""Events in words."""

from collections.abc import Sequence
from typing import Any

from zenv.engine import Event
from zenv.engine.phrases import counted
from zenv.games.zombie_dice.rules import Happened
from zenv.games.zombie_dice.scene import scene


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    name, number = names[event.seat], event.values[0]
    match event.kind:
        case Happened.TURN:
            return f"{name} takes the cup."
        case Happened.REFILL:
            return "The cup is short, so the brain dice go back in. They still count."
        case Happened.ROLL:
            return f"{name} rolls {', '.join(map(str, scene(event.state, options).rolled))}."
        case Happened.BUST:
            return f"Three shotguns: {name} loses {counted(number, 'brain')}."
        case Happened.BANK:
            return f"{name} banks {counted(number, 'brain')}."
        case Happened.TIE:
            return "The leaders are level, and play another round."
        case Happened.WIN:
            return f"{name} wins with {counted(event.state.score[event.seat], 'brain')}."
    return ""  # a draw is told with its roll
