"""Events in words. `EventKind` says which values each event carries."""

from collections.abc import Sequence

from zenv.engine import Event
from zenv.engine.phrases import counted, listed
from zenv.games.village import state
from zenv.games.village.cards import BLACK, COLOURS, RANK_NAMES
from zenv.games.village.deal import PILE_NAMES
from zenv.games.village.scene import RESULTS, Card, Scene, shown
from zenv.games.village.state import EventKind, VillageOptions


def _some(count: int, noun: str) -> str:
    """`2 reds`, `1 red` or `no reds`."""
    return counted(count, noun) if count else f"no {noun}s"


def narrate(event: Event, names: Sequence[str], options: VillageOptions) -> str:
    """An event as a sentence. The start of a turn has none."""
    match event.kind, event.values:
        case EventKind.TURN, _:
            return ""
        case EventKind.ATTACK, (reds, blacks, _):
            return f"Attack! It turns up {_some(reds, 'red')} and {_some(blacks, 'black')}."
        case EventKind.REPLACE, (blacks, refills, _):
            places = f"{_some(refills, 'place')} refilled"
            return f"The Village discards {_some(blacks, 'black')}, with {places}."
        case EventKind.END, (ending, _, _):
            return f"{RESULTS[state.ENDINGS[ending]]}."
        case EventKind.ZOMBIE, (card, _, _):
            return f"The zombie pile shows a {shown(card)}."
        case EventKind.NO_ROOM, (card, _, _):
            return f"There is no room for the {shown(card)}."
    return f"{names[event.seat]} {_action_in_words(event, names)}."


def explain(event: Event, names: Sequence[str], options: VillageOptions) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s = event.state
    narration = narrate(event, names, options)
    match event.kind, event.values:
        case EventKind.STORE, (_, owner, _) if owner != event.seat:
            return f"{narration} {names[event.seat]} has no room for it."
        case EventKind.NO_ROOM, _ if s.discard_overflow:
            return f"{narration} In this game, such a red is thrown away."
        case EventKind.NO_ROOM, _ if not s.held[event.seat, :, BLACK].any():
            return f"{narration} {names[event.seat]} has no banked black to free a space with."
        case EventKind.NO_ROOM, _:
            return f"{narration} Detonating a bomb, or using up a banked black, can free a space."
        case EventKind.DETONATE, _ if not s.attacked:
            return f"{narration} The game cannot be won before the first attack."
        case EventKind.ATTACK, _:
            attacker = shown(s.last_zombie)
            if attacker and attacker.colour == COLOURS[BLACK]:
                return f"{narration} The zombie pile's last card attacks if no other has."
    return narration


def cards_turned_up(before: Scene, after: Scene, names: Sequence[str]) -> str:
    """The details of an attack."""
    return _name_cards("Turned up", _showing_only_in(after, before))


def cards_discarded(before: Scene, after: Scene, names: Sequence[str]) -> str:
    """The details of replacing the Village's blacks."""
    return _name_cards("Discarded", _showing_only_in(before, after))


def _showing_only_in(scene: Scene, other: Scene) -> list[Card]:
    places = zip(scene.village, other.village, strict=True)
    return [place.card for place, in_other in places if place.card and not in_other.card]


def _name_cards(heading: str, cards: Sequence[Card]) -> str:
    """A sentence that lists the reds and then the blacks, by rank."""
    if not cards:
        return ""
    ordered = sorted(
        cards, key=lambda card: (COLOURS.index(card.colour), RANK_NAMES.index(card.rank))
    )
    return f"{heading}: {listed([str(card) for card in ordered])}."


def _action_in_words(event: Event, names: Sequence[str]) -> str:
    """What a player does with a card, as the rest of a sentence that starts with their name."""
    card = shown(event.values[0])
    assert card is not None
    match event.kind, event.values:
        case EventKind.DRAW, (_, pile, _):
            return f"draws a {card} from pile {PILE_NAMES[pile]}"
        case EventKind.STORE, (_, owner, made_bomb):
            bomb = ", making a bomb" if made_bomb else ""
            if card.colour == COLOURS[BLACK]:
                return f"banks the {card}{bomb}"
            return f"puts the {card} in {_reserve_of(owner, event, names)}{bomb}"
        case EventKind.CURE_VILLAGE, (_, _, was_banked):
            return f"cures a {card} in the Village{_means_of_cure(was_banked)}"
        case EventKind.CURE_RESERVE, (_, owner, was_banked):
            reserve = _reserve_of(owner, event, names)
            return f"cures a {card} in {reserve}{_means_of_cure(was_banked)}"
        case EventKind.DETONATE, (_, village_hits, reserve_hits):
            hits = f"{_some(village_hits, 'red')} in the Village"
            if reserve_hits:
                hits += f" and {reserve_hits} in another pile"
            return f"detonates the bomb of rank {card.rank}, which hits {hits}"
        case EventKind.DROP, _:
            return f"drops a banked {card}"
    return f"discards the {card}"


def _means_of_cure(was_banked: int) -> str:
    return " with a banked black" if was_banked else ""


def _reserve_of(owner: int, event: Event, names: Sequence[str]) -> str:
    """How a sentence about the event's seat refers to the Reserve of `owner`."""
    return "the Reserve" if owner == event.seat else f"the Reserve of {names[owner]}"
