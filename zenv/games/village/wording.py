"""Events in words."""

from collections.abc import Sequence
from typing import Any

from zenv.engine import Event
from zenv.engine.phrases import counted
from zenv.games.village.cards import BLACK, COLOURS
from zenv.games.village.deal import PILE_NAMES
from zenv.games.village.scene import RESULTS, shown
from zenv.games.village.state import ENDINGS, EventKind


def _so_many(count: int, noun: str) -> str:
    return counted(count, noun) if count else f"no {noun}s"


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    first, second, _ = event.values
    match event.kind:
        case EventKind.TURN:
            return ""
        case EventKind.ATTACK:
            return f"Attack! It turns up {_so_many(first, 'red')} and {_so_many(second, 'black')}."
        case EventKind.REPLACE:
            places = f"{_so_many(second, 'place')} refilled"
            return f"The Village discards {_so_many(first, 'black')}, with {places}."
        case EventKind.END:
            return f"{RESULTS[ENDINGS[first]]}."
        case EventKind.ZOMBIE:
            return f"The zombie pile shows a {shown(first)}."
        case EventKind.NO_ROOM:
            return f"There is no room for the {shown(first)}."
    return f"{names[event.seat]} {_deed(event, names)}."


def explain(event: Event, names: Sequence[str], options: Any) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s, told = event.state, narrate(event, names, options)
    match event.kind:
        case EventKind.STORE if event.values[1] != event.seat:
            return f"{told} {names[event.seat]} has no room for it."
        case EventKind.ATTACK if (card := shown(s.last_zombie)) and card.colour == COLOURS[BLACK]:
            return f"{told} The zombie pile's last card attacks if no other has."
    return told


def _deed(event: Event, names: Sequence[str]) -> str:
    card, (second, third) = shown(event.values[0]), event.values[1:]
    assert card is not None
    banked = " with a banked black" if third else ""
    match event.kind:
        case EventKind.DRAW:
            return f"draws a {card} from pile {PILE_NAMES[second]}"
        case EventKind.STORE:
            bomb = ", making a bomb" if third else ""
            if card.colour == COLOURS[BLACK]:
                return f"banks the {card}{bomb}"
            return f"puts the {card} in {_reserve_of(second, event, names)}{bomb}"
        case EventKind.CURE_VILLAGE:
            return f"cures a {card} in the Village{banked}"
        case EventKind.CURE_RESERVE:
            return f"cures a {card} in {_reserve_of(second, event, names)}{banked}"
        case EventKind.DETONATE:
            more = f" and {third} in another pile" if third else ""
            hits = f"{_so_many(second, 'red')} in the Village{more}"
            return f"detonates the bomb of rank {card.rank}, which hits {hits}"
        case EventKind.DROP:
            return f"drops a banked {card}"
    return f"discards the {card}"


def _reserve_of(owner: int, event: Event, names: Sequence[str]) -> str:
    return "the Reserve" if owner == event.seat else f"the Reserve of {names[owner]}"
