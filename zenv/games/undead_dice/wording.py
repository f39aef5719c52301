"""Cards and events in words."""

import functools
from collections.abc import Sequence
from typing import Any

from zenv.engine import Event, Record
from zenv.engine.phrases import counted
from zenv.games.undead_dice.cards import STEPS, Card, GreenCard, RedCard
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, SEGMENTS, VALUE_OF
from zenv.games.undead_dice.state import GREEN_DECK, NO_CARD, Happened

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
        case Happened.ROUND:
            opening = f"Round {s.round_number}"
            return (
                f"{opening}." if a == NO_CARD else f"{opening} is {_read(options.green_cards[a])}"
            )
        case Happened.TURN:
            return f"It is the turn of {name}."
        case Happened.TAKE:
            return f"{name} takes {hand_in_words((a, b, c))}."
        case Happened.ROLL:
            dice = (f"{COLOURS[s.colours[die]]} {s.values[die]}" for die in range(s.held))
            return f"{name} rolls {', '.join(dice)}."
        case Happened.TRIPLE:
            return "Three of a kind." if options.red_cards else "Three of a kind ends the turn."
        case Happened.PLAY_ON:
            return f"{name} plays on with the straight."
        case Happened.CARD:
            return f"{name} draws {_read(options.red_cards[a])}"
        case Happened.SHUFFLE:
            return f"The {'green' if a == GREEN_DECK else 'red'} deck has run out and is shuffled."
        case Happened.PAIR:
            return f"{name} starts with a pair of {b}s on the {SEGMENTS[a]} segment."
        case Happened.PLACE:
            return f"{name} places a {_die_on(s, event.seat, a)} on space {a}."
        case Happened.PASS:
            return f"{name} passes a {COLOURS[b]} {c} to {names[a]}."
        case Happened.GAIN:
            return f"{name} gains a {_die_on(s, event.seat, a)} on space {a}."
        case Happened.VICTIM:
            return f"{name} strikes {names[a]}."
        case Happened.REMOVE:
            die = f"the {COLOURS[COLOUR_OF[b]]} {c} on space {b}"
            own = a == event.seat
            return f"{name} loses {die}." if own else f"{name} removes {die} from {names[a]}."
        case Happened.CARD_ROLL:
            return f"{name} rolls a {a} for the card."
        case Happened.SWAP:
            return f"{name} swaps boards with {names[a]}."
        case Happened.ROTATE:
            return _STEPS["rotate"]
        case Happened.PURGE:
            return f"Every {a} leaves the boards: {dice_in_words(b)}."
        case Happened.ROT:
            return f"{name} has placed nothing, which costs a die."
        case Happened.RETURN:
            return f"{name} returns {dice_in_words(a)} to the supply."
        case Happened.BRAIN:
            return f"{name} fills the ring and wins a brain."
    return f"{name} wins with {counted(s.brains, 'brain')}."


def _read(card: Card) -> str:
    return f"{card.name}: {describe(card)}"


def _die_on(s: Record, seat: int, space: int) -> str:
    return f"{COLOURS[COLOUR_OF[space]]} {VALUE_OF[s.cogwheels[seat], space]}"
