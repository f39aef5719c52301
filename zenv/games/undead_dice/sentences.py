"""Cards and events in words. `EventKind` says which values each event carries."""

import functools
from collections.abc import Iterable, Sequence

from zenv.engine import Event, Record
from zenv.engine.phrases import counted
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.cards import Card, GreenCard, RedCard, Settings
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, SEGMENTS, VALUE_OF
from zenv.games.undead_dice.state import GREEN_DECK, HAND, NO_CARD, RED_DECK, EventKind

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
    "swap": "Swap boards with the next player.",
    "rotate": "Everybody takes the next player's board.",
    "purge": "Roll: every board loses its dice of that value.",
}


def dice_in_words(number: int) -> str:
    return counted(number, "die", "dice")


@functools.lru_cache(maxsize=1024)  # every scene lists every card
def describe(card: Card) -> str:
    """What a card does, as a sentence for each of its steps or changed settings."""
    sentences = []
    if isinstance(card, GreenCard):
        for setting, value in card.settings.model_dump(exclude_defaults=True).items():
            template = _SETTINGS.get(setting) or _SETTINGS[f"{setting} {value}"]
            sentences.append(template.format(value=value, rolls=counted(value, "roll")))
    elif isinstance(card, RedCard):
        for kind, amount in card.moves():
            template = _STEPS[cards.STEPS[kind]]
            sentences.append(template.format(dice=dice_in_words(amount)))
    return " ".join(sentences) or "No effect."


def hand_in_words(counts: Sequence[int]) -> str:
    """Some dice, counted by colour, as in `2 red, 1 blue`."""
    pairs = zip(counts, COLOURS, strict=True)
    return ", ".join(f"{count} {colour}" for count, colour in pairs if count)


def narrate(event: Event, names: Sequence[str], options: UndeadDiceOptions) -> str:
    """An event as a sentence. There is none for an event that only gives a reason."""
    s = event.state
    name = names[event.seat]
    match event.kind, event.values:
        case EventKind.ROUND, (card, _, _):
            if card == NO_CARD:
                return f"Round {s.round_number}."
            return f"Round {s.round_number} is {_name_and_effect(options.green_cards[card])}"
        case EventKind.TURN, _:
            return f"It is the turn of {name}."
        case EventKind.TAKE, counts:
            return f"{name} takes {hand_in_words(counts)}."
        case EventKind.ROLL, _:
            dice = (f"{COLOURS[s.colours[die]]} {s.values[die]}" for die in range(s.held))
            return f"{name} rolls {', '.join(dice)}."
        case EventKind.TRIPLE, _:
            return "Three of a kind." if options.red_cards else "Three of a kind ends the turn."
        case EventKind.PLAY_ON, _:
            return f"{name} plays on with the straight."
        case EventKind.CARD, (card, _, _):
            return f"{name} draws {_name_and_effect(options.red_cards[card])}"
        case EventKind.SHUFFLE, (deck, _, _):
            colour_name = "green" if deck == GREEN_DECK else "red"
            return f"The {colour_name} deck has run out and is shuffled."
        case EventKind.PAIR, (segment, value, _):
            return f"{name} starts with a pair of {value}s on the {SEGMENTS[segment]} segment."
        case EventKind.PLACE, (space, _, _):
            return f"{name} places a {_die_on(s, event.seat, space)} on space {space}."
        case EventKind.PASS, (receiver, colour, value):
            return f"{name} passes a {COLOURS[colour]} {value} to {names[receiver]}."
        case EventKind.GAIN, (space, _, _):
            return f"{name} gains a {_die_on(s, event.seat, space)} on space {space}."
        case EventKind.VICTIM, (victim, _, _):
            return f"{name} strikes {names[victim]}."
        case EventKind.REMOVE, (owner, space, value):
            die = f"the {COLOURS[COLOUR_OF[space]]} {value} on space {space}"
            if owner == event.seat:
                return f"{name} loses {die}."
            return f"{name} removes {die} from {names[owner]}."
        case EventKind.CARD_ROLL, (value, _, _):
            return f"{name} rolls a {value} for the card."
        case EventKind.SWAP, (other, _, _):
            return f"{name} swaps boards with {names[other]}."
        case EventKind.ROTATE, _:
            return _STEPS["rotate"]
        case EventKind.PURGE, (value, lost, _):
            return f"Every {value} leaves the boards: {dice_in_words(lost)}."
        case EventKind.ROT, _:
            return f"{name} has placed nothing, which costs a die."
        case EventKind.RETURN, (count, _, _):
            return f"{name} returns {dice_in_words(count)} to the supply."
        case EventKind.BRAIN, _:
            return f"{name} fills the ring and wins a brain."
        case EventKind.WIN, _:
            return f"{name} wins with {counted(s.brains, 'brain')}."
    return ""


def explain(event: Event, names: Sequence[str], options: UndeadDiceOptions) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s = event.state
    name = names[event.seat]
    narration = narrate(event, names, options)
    green = green_name(s, options)
    card = active_card_name(s, options)
    match event.kind, event.values:
        case EventKind.TAKE, counts if sum(counts) < HAND:
            return f"{narration} The supply holds no more."
        case EventKind.TRIPLE, _ if options.red_cards:
            return "Three of a kind draws a red card, and ends the turn."
        case EventKind.PLAY_ON, _ if s.straight == cards.NEVER_DRAW:
            return f"{narration} Under {green}, a straight cannot draw a red card."
        case EventKind.STRAIGHT, _ if s.straight == cards.MUST_DRAW:
            return f"Under {green}, the straight must draw a red card."
        case EventKind.STRAIGHT, _:
            return f"{name} gives up the straight to draw a red card."
        case EventKind.PAIR, _ if s.stage == state.NEXT_STEP:
            return (
                f"{narration} On an empty ring, {card} brings a starting pair, of the value rolled."
            )
        case EventKind.PLACE, (space, rolled, _):
            needed = VALUE_OF[s.cogwheels[event.seat], space]
            if rolled != needed:
                die = f"{COLOURS[COLOUR_OF[space]]} {rolled} on space {space}"
                return f"{name} places the {die}, as a {needed}: {green} makes a {rolled} wild."
        case EventKind.REMOVE, (owner, _, _) if not s.boards[owner]:
            return f"{narration} That ring is empty, and needs a new starting pair."
        case EventKind.SWAP, (other, _, _) if _are_alike(s, (event.seat, other)):
            return f"{narration} The two are alike, so nothing changes."
        case EventKind.ROTATE, _ if _are_alike(s, range(s.players)):
            return f"{narration} They are all alike, so nothing changes."
        case EventKind.PURGE, (value, lost, _) if not lost:
            return f"No ring holds a {value}, so {card} removes nothing."
        case EventKind.ROT, _:
            return f"{name} has placed nothing, which under {green} costs a die."
    return narration or _why_nothing_happened(event, name, options)


def _why_nothing_happened(event: Event, name: str, options: UndeadDiceOptions) -> str:
    """The reason why a rule prevented something; or no text, if a player would expect that."""
    s = event.state
    green = green_name(s, options)
    match event.kind, event.values:
        case EventKind.NO_PAIR, (value, _, _):
            rule = _SETTINGS[f"pair {cards.PAIRS[s.pair]}"]
            return f"The pair of {value}s cannot start the ring. {green}: {rule}"
        case EventKind.NO_ROLL, _ if s.held and s.rolls_left:
            unused = f"{name} stops with {counted(s.rolls_left, 'roll')} left"
            one_way = f" {green}: {_SETTINGS['one_way']}" if s.one_way else ""
            return f"{unused}: no die in hand has the colour of an open space.{one_way}"
        case EventKind.NO_ROLL, _ if s.held and s.rolls < Settings().rolls:
            return f"That was the last roll: {green} allows only {s.rolls}."
        case EventKind.NO_PASS, (die, _, _):
            kept = f"The {COLOURS[s.colours[die]]} {s.values[die]} fits a rival's ring, but"
            if not s.passing:
                return f"{kept} under {green} no dice are passed."
            return f"{kept} no dice are passed until every ring is started."
        case EventKind.NO_DIE, (question, _, _):
            card = active_card_name(s, options)
            if question == state.ASK_VICTIM:
                return f"No rival has a die for {card} to remove."
            return f"The ring of {name} is empty, so {card} finds no die to take."
    return ""


def green_name(s: Record, options: UndeadDiceOptions) -> str:
    """The name of the round's green card, or no text if there is none."""
    card = s.face_up[GREEN_DECK]
    return "" if card == NO_CARD else options.green_cards[card].name


def active_card_name(s: Record, options: UndeadDiceOptions) -> str:
    """The name of the card that is being carried out: a red one if any is face up."""
    card = s.face_up[RED_DECK]
    return green_name(s, options) if card == NO_CARD else options.red_cards[card].name


def _are_alike(s: Record, seats: Iterable[int]) -> bool:
    """Whether these seats' boards and cogwheels are identical."""
    return len({(s.boards[seat], s.cogwheels[seat]) for seat in seats}) == 1


def _name_and_effect(card: Card) -> str:
    return f"{card.name}: {describe(card)}"


def _die_on(s: Record, seat: int, space: int) -> str:
    """The colour and value that a space of a seat's board takes, as in `red 4`."""
    return f"{COLOURS[COLOUR_OF[space]]} {VALUE_OF[s.cogwheels[seat], space]}"
