"""Cards and events in words."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from zenv.engine import Event, Record
from zenv.engine.phrases import counted
from zenv.games.undead_dice.cards import PAIRS, STEPS, Card, GreenCard, RedCard, Settings
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, SEGMENTS, VALUE_OF
from zenv.games.undead_dice.state import (
    ASK_VICTIM,
    GREEN_DECK,
    HAND,
    NEXT_STEP,
    NO_CARD,
    RED_DECK,
    EventKind,
)

_SETTINGS = {
    "rolls": "{rolls} a turn.",
    "passing": "No dice are passed.",
    "pair same": "A starting pair must be of one colour.",
    "pair mixed": "A starting pair must be of two colours.",
    "one_way": "Boards grow only clockwise.",
    "wild": "A {value} fits as any value.",
    "straight must": "A straight must draw a red card.",
    "straight never": "A straight cannot draw a red card.",
    "rot": "A turn that places nothing costs a die.",
    "rainbow": "Take one die of each colour while you can.",
}
_STEPS = {
    "gain": "Gain {dice}.",
    "lose": "Lose {dice}.",
    "strike": "Remove {dice} from an opponent's board.",
    "plague": "Each opponent loses {dice}.",
    "gamble": "Roll: lose {dice} on 1 to 3, gain {dice} on 4 to 6.",
    "swap": "Swap boards with the player on your left.",
    "rotate": "Everybody takes the board on their left.",
    "purge": "Roll: every board loses its dice of that value.",
}


def dice_in_words(number: int) -> str:
    return counted(number, "die", "dice")


@functools.lru_cache(maxsize=1024)  # every scene lists every card
def describe(card: Card) -> str:
    """What a card does, from its settings or steps."""
    sentences = []
    if isinstance(card, GreenCard):
        for setting, value in card.settings.model_dump(exclude_defaults=True).items():
            sentence = _SETTINGS.get(setting) or _SETTINGS[f"{setting} {value}"]
            sentences.append(sentence.format(value=value, rolls=counted(value, "roll")))
    elif isinstance(card, RedCard):
        sentences = [_STEPS[STEPS[kind]].format(dice=dice_in_words(n)) for kind, n in card.moves()]
    return " ".join(sentences) or "No effect."


def hand_in_words(counts: Sequence[int]) -> str:
    return ", ".join(f"{n} {colour}" for n, colour in zip(counts, COLOURS, strict=True) if n)


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    s, name, (a, b, c) = event.state, names[event.seat], event.values
    match event.kind:
        case EventKind.ROUND:
            opening = f"Round {s.round_number}"
            return (
                f"{opening}." if a == NO_CARD else f"{opening} is {_read(options.green_cards[a])}"
            )
        case EventKind.TURN:
            return f"It is the turn of {name}."
        case EventKind.TAKE:
            return f"{name} takes {hand_in_words((a, b, c))}."
        case EventKind.ROLL:
            dice = (f"{COLOURS[s.colours[die]]} {s.values[die]}" for die in range(s.held))
            return f"{name} rolls {', '.join(dice)}."
        case EventKind.TRIPLE:
            return "Three of a kind." if options.red_cards else "Three of a kind ends the turn."
        case EventKind.PLAY_ON:
            return f"{name} plays on with the straight."
        case EventKind.CARD:
            return f"{name} draws {_read(options.red_cards[a])}"
        case EventKind.SHUFFLE:
            return f"The {'green' if a == GREEN_DECK else 'red'} deck has run out and is shuffled."
        case EventKind.PAIR:
            return f"{name} starts with a pair of {b}s on the {SEGMENTS[a]} segment."
        case EventKind.PLACE:
            return f"{name} places a {_die_on(s, event.seat, a)} on space {a}."
        case EventKind.PASS:
            return f"{name} passes a {COLOURS[b]} {c} to {names[a]}."
        case EventKind.GAIN:
            return f"{name} gains a {_die_on(s, event.seat, a)} on space {a}."
        case EventKind.VICTIM:
            return f"{name} strikes {names[a]}."
        case EventKind.REMOVE:
            die = f"the {COLOURS[COLOUR_OF[b]]} {c} on space {b}"
            own = a == event.seat
            return f"{name} loses {die}." if own else f"{name} removes {die} from {names[a]}."
        case EventKind.CARD_ROLL:
            return f"{name} rolls a {a} for the card."
        case EventKind.SWAP:
            return f"{name} swaps boards with {names[a]}."
        case EventKind.ROTATE:
            return _STEPS["rotate"]
        case EventKind.PURGE:
            return f"Every {a} leaves the boards: {dice_in_words(b)}."
        case EventKind.ROT:
            return f"{name} has placed nothing, which costs a die."
        case EventKind.RETURN:
            return f"{name} returns {dice_in_words(a)} to the supply."
        case EventKind.BRAIN:
            return f"{name} fills the ring and wins a brain."
        case EventKind.WIN:
            return f"{name} wins with {counted(s.brains, 'brain')}."
    return ""  # nothing happened, and `explain` says why


def explain(event: Event, names: Sequence[str], options: Any) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s, name, (a, b, c) = event.state, names[event.seat], event.values
    told, green, card = narrate(event, names, options), green_name(s, options), acting(s, options)
    match event.kind:
        case EventKind.TAKE if a + b + c < HAND:
            return f"{told} The supply holds no more."
        case EventKind.TRIPLE if options.red_cards:
            return "Three of a kind draws a red card, and ends the turn."
        case EventKind.PAIR if s.stage == NEXT_STEP:
            return f"{told} On an empty ring, {card} brings a starting pair, of the value rolled."
        case EventKind.PLACE if b != VALUE_OF[s.cogwheels[event.seat], a]:
            die = f"{COLOURS[COLOUR_OF[a]]} {b} on space {a}"
            value = VALUE_OF[s.cogwheels[event.seat], a]
            return f"{name} places the {die}, as a {value}: {green} makes a {b} wild."
        case EventKind.REMOVE if not s.boards[a]:
            return f"{told} That ring is empty, and needs a new starting pair."
        case EventKind.SWAP if _alike(s, (event.seat, a)):
            return f"{told} The two are alike, so nothing changes."
        case EventKind.ROTATE if _alike(s, range(s.players)):
            return f"{told} They are all alike, so nothing changes."
        case EventKind.PURGE if not b:
            return f"No ring holds a {a}, so {card} removes nothing."
        case EventKind.ROT:
            return f"{name} has placed nothing, which under {green} costs a die."
        case EventKind.NO_PAIR:
            needed = _SETTINGS[f"pair {PAIRS[s.pair]}"]
            return f"The pair of {a}s cannot start the ring. {green}: {needed}"
        case EventKind.NO_ROLL if s.held and s.rolls_left:
            unused = f"{name} stops with {counted(s.rolls_left, 'roll')} left"
            one_way = f" {green}: {_SETTINGS['one_way']}" if s.one_way else ""
            return f"{unused}: no die in hand has the colour of an open space.{one_way}"
        case EventKind.NO_ROLL if s.held and s.rolls < Settings().rolls:
            return f"That was the last roll: {green} allows only {s.rolls}."
        case EventKind.NO_PASS:
            kept = f"The {COLOURS[s.colours[a]]} {s.values[a]} fits a rival's ring, but"
            if not s.passing:
                return f"{kept} under {green} no dice are passed."
            return f"{kept} no dice are passed until every ring is started."
        case EventKind.NO_DIE if a == ASK_VICTIM:
            return f"No rival has a die for {card} to remove."
        case EventKind.NO_DIE:
            return f"The ring of {name} is empty, so {card} finds no die to take."
    return told


def green_name(s: Record, options: Any) -> str:
    card = s.face_up[GREEN_DECK]
    return "" if card == NO_CARD else options.green_cards[card].name


def acting(s: Record, options: Any) -> str:
    """The name of the card that is being carried out: a red one if any is face up."""
    card = s.face_up[RED_DECK]
    return green_name(s, options) if card == NO_CARD else options.red_cards[card].name


def _alike(s: Record, seats: Iterable[int]) -> bool:
    return len({(s.boards[seat], s.cogwheels[seat]) for seat in seats}) == 1


def _read(card: Card) -> str:
    return f"{card.name}: {describe(card)}"


def _die_on(s: Record, seat: int, space: int) -> str:
    return f"{COLOURS[COLOUR_OF[space]]} {VALUE_OF[s.cogwheels[seat], space]}"
