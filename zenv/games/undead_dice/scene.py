"""What people are shown: the table as plain data, and events as sentences."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine import Event, Record
from zenv.engine.endings import RUNNING
from zenv.engine.phrases import counted
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.cards import Card, GreenCard, RedCard, Settings
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, OPEN, SEGMENTS, SPACES, VALUE_OF
from zenv.games.undead_dice.state import GREEN_DECK, HAND, HANDS, NO_CARD, RED_DECK, EventKind


@dataclass(frozen=True)
class Die:
    colour: str
    value: int | None
    """None before its first roll."""
    wild: bool

    def __str__(self) -> str:
        return f"{self.colour} {self.value or '?'}"


@dataclass(frozen=True)
class Space:
    colour: str
    """Of the die that it takes."""
    segment: str
    value: int | None
    """None while the board has no cogwheel."""
    filled: bool
    open: bool


@dataclass(frozen=True)
class Board:
    brains: int
    cogwheel: int | None
    spaces: list[Space]
    """Clockwise, two to a segment."""


@dataclass(frozen=True)
class ShownCard:
    name: str
    description: str
    copies: int
    unseen: int
    """Copies that the next draw may come from."""


@dataclass(frozen=True)
class Deck:
    face_up: ShownCard | None
    """The round's green card, or the red card being carried out."""
    cards: list[ShownCard]
    """In the order of the deck's file. Empty in a game without this deck."""


@dataclass(frozen=True)
class Answer:
    """One legal action, with the dice, space or seat that it picks."""

    action: int
    name: str
    label: str
    dice: list[str] | None = None
    space: int | None = None
    seat: int | None = None


@dataclass(frozen=True)
class Question:
    kind: str
    prompt: str
    board: int | None
    """The seat on whose board a space is chosen."""
    die: int | None
    """The place in hand of the die being placed or passed."""
    answers: list[Answer]


@dataclass(frozen=True)
class Scene:
    goal: int
    round: int
    boards: list[Board]
    supply: dict[str, int]
    green: Deck
    red: Deck
    turn: int | None
    actor: int | None
    hand: list[Die]
    rolls_left: int
    question: Question | None
    """None once the game is over, and in the snapshots of events."""
    winners: list[int]


_PROMPTS = {
    "dice": "Choose three dice.",
    "straight": "A straight: draw a red card, or play on?",
    "place": "Choose a space for the {die}.",
    "receive": "Choose a space for the {die} that was passed to you.",
    "start": "{card}: an empty ring gains a starting pair. Choose where it goes.",
    "gain": "{card}: choose a space to fill ({dice} to gain).",
    "lose": "{card}: choose one of your dice to give up ({dice} to lose).",
    "strike": "{card}: choose a die to take off their ring ({dice} to remove).",
    "receiver": "Choose who gets the {die}.",
    "victim": "{card}: choose whose ring loses {dice}.",
}
_ONLY_ANSWERS = {
    state.DRAW: "{card}: a straight must draw a red card.",
    state.PLAY_ON: "{card}: a straight cannot draw a red card.",
}


def scene(s: Record, options: UndeadDiceOptions) -> Scene:
    running = s.ending == RUNNING
    rolled = zip(s.colours[: s.held].tolist(), s.values.tolist(), strict=False)
    hand = [
        Die(COLOURS[colour], value or None, 0 < value == int(s.wild)) for colour, value in rolled
    ]
    return Scene(
        goal=int(s.brains),
        round=int(s.round_number),
        boards=[_board(s, seat) for seat in range(s.players)],
        supply=dict(zip(COLOURS, s.supply.tolist(), strict=True)),
        green=_deck(s, GREEN_DECK, options.green_cards),
        red=_deck(s, RED_DECK, options.red_cards),
        turn=int(s.roller) if running else None,
        actor=int(s.actor) if running else None,
        hand=hand,
        rolls_left=int(s.rolls_left),
        question=_question(s, hand, options) if running and s.stage < state.ROLLING else None,
        winners=np.flatnonzero(s.won).tolist(),
    )


def _board(s: Record, seat: int) -> Board:
    board, cogwheel = int(s.boards[seat]), int(s.cogwheels[seat])
    open_spaces = int(OPEN[s.one_way, board])
    spaces = [
        Space(
            colour=COLOURS[COLOUR_OF[space]],
            segment=SEGMENTS[space // 2],
            value=int(VALUE_OF[cogwheel, space]) or None,
            filled=bool(board >> space & 1),
            open=bool(open_spaces >> space & 1),
        )
        for space in range(SPACES)
    ]
    return Board(int(s.scores[seat]), cogwheel or None, spaces)


def _deck(s: Record, deck: int, deck_cards: tuple[Card, ...]) -> Deck:
    unseen = s.piles[deck, : s.unseen[deck]].tolist()
    shown = [
        ShownCard(card.name, describe(card), card.copies, unseen.count(number))
        for number, card in enumerate(deck_cards)
    ]
    return Deck(None if s.face_up[deck] == NO_CARD else shown[s.face_up[deck]], shown)


def _question(s: Record, hand: list[Die], options: UndeadDiceOptions) -> Question:
    """The pending question, with a prompt that names any card that affects it."""
    kind = state.QUESTIONS[s.stage]
    die = int(s.die) if "{die}" in _PROMPTS[kind] else None
    answers = [_answer(s, action) for action in np.flatnonzero(s.legal).tolist()]
    prompt = _PROMPTS[kind]
    if len(answers) == 1 and answers[0].action == state.RAINBOW and s.rainbow:
        prompt = "{card}: take one die of each colour."
    elif len(answers) == 1:
        prompt = _ONLY_ANSWERS.get(answers[0].action, prompt)
    elif die is not None and hand[die].wild:
        prompt += " {card} makes it wild."
    words = {"card": acting(s, options), "dice": dice_in_words(s.repeats)}
    return Question(
        kind=kind,
        prompt=prompt.format(die=die is None or hand[die], **words),
        board=None if answers[0].space is None else int(s.target),
        die=die,
        answers=answers,
    )


def _answer(s: Record, action: int) -> Answer:
    """Describe a legal action: a hand, draw or play on, a space, or an opponent."""
    name = state.ACTIONS[action]
    if action < len(HANDS):
        dice = np.repeat(COLOURS, HANDS[action]).tolist()
        return Answer(action, name, hand_in_words(HANDS[action]), dice=dice)
    if action < state.FIRST_SPACE:
        return Answer(action, name, name.replace("-", " ").capitalize())
    if action < state.FIRST_PLAYER:
        space = action - state.FIRST_SPACE
        return Answer(action, name, f"Space {space}", space=space)
    steps = 1 + action - state.FIRST_PLAYER
    label = f"{counted(steps, 'seat')} to the left"
    return Answer(action, name, label, seat=int(s.actor + steps) % int(s.players))


# Cards and events as sentences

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
        sentences = [
            _STEPS[cards.STEPS[kind]].format(dice=dice_in_words(n)) for kind, n in card.moves()
        ]
    return " ".join(sentences) or "No effect."


def hand_in_words(counts: Sequence[int]) -> str:
    return ", ".join(f"{n} {colour}" for n, colour in zip(counts, COLOURS, strict=True) if n)


def narrate(event: Event, names: Sequence[str], options: UndeadDiceOptions) -> str:
    s, name, (a, b, c) = event.state, names[event.seat], event.values
    match event.kind:
        case EventKind.ROUND if a == NO_CARD:
            return f"Round {s.round_number}."
        case EventKind.ROUND:
            return f"Round {s.round_number} is {_name_and_effect(options.green_cards[a])}"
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
            return f"{name} draws {_name_and_effect(options.red_cards[a])}"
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


def explain(event: Event, names: Sequence[str], options: UndeadDiceOptions) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s, name, (a, b, c) = event.state, names[event.seat], event.values
    narration = narrate(event, names, options)
    green, card = green_name(s, options), acting(s, options)
    match event.kind:
        case EventKind.TAKE if a + b + c < HAND:
            return f"{narration} The supply holds no more."
        case EventKind.TRIPLE if options.red_cards:
            return "Three of a kind draws a red card, and ends the turn."
        case EventKind.PLAY_ON if s.straight == cards.NEVER_DRAW:
            return f"{narration} Under {green}, a straight cannot draw a red card."
        case EventKind.STRAIGHT if s.straight == cards.MUST_DRAW:
            return f"Under {green}, the straight must draw a red card."
        case EventKind.STRAIGHT:
            return f"{name} gives up the straight to draw a red card."
        case EventKind.PAIR if s.stage == state.NEXT_STEP:
            return (
                f"{narration} On an empty ring, {card} brings a starting pair, of the value rolled."
            )
        case EventKind.PLACE if b != VALUE_OF[s.cogwheels[event.seat], a]:
            die = f"{COLOURS[COLOUR_OF[a]]} {b} on space {a}"
            value = VALUE_OF[s.cogwheels[event.seat], a]
            return f"{name} places the {die}, as a {value}: {green} makes a {b} wild."
        case EventKind.REMOVE if not s.boards[a]:
            return f"{narration} That ring is empty, and needs a new starting pair."
        case EventKind.SWAP if _alike(s, (event.seat, a)):
            return f"{narration} The two are alike, so nothing changes."
        case EventKind.ROTATE if _alike(s, range(s.players)):
            return f"{narration} They are all alike, so nothing changes."
        case EventKind.PURGE if not b:
            return f"No ring holds a {a}, so {card} removes nothing."
        case EventKind.ROT:
            return f"{name} has placed nothing, which under {green} costs a die."
        case EventKind.NO_PAIR:
            needed = _SETTINGS[f"pair {cards.PAIRS[s.pair]}"]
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
        case EventKind.NO_DIE if a == state.ASK_VICTIM:
            return f"No rival has a die for {card} to remove."
        case EventKind.NO_DIE:
            return f"The ring of {name} is empty, so {card} finds no die to take."
    return narration


def green_name(s: Record, options: UndeadDiceOptions) -> str:
    card = s.face_up[GREEN_DECK]
    return "" if card == NO_CARD else options.green_cards[card].name


def acting(s: Record, options: UndeadDiceOptions) -> str:
    """The name of the card that is being carried out: a red one if any is face up."""
    card = s.face_up[RED_DECK]
    return green_name(s, options) if card == NO_CARD else options.red_cards[card].name


def _alike(s: Record, seats: Iterable[int]) -> bool:
    """Whether these seats' boards and cogwheels are identical."""
    return len({(s.boards[seat], s.cogwheels[seat]) for seat in seats}) == 1


def _name_and_effect(card: Card) -> str:
    return f"{card.name}: {describe(card)}"


def _die_on(s: Record, seat: int, space: int) -> str:
    return f"{COLOURS[COLOUR_OF[space]]} {VALUE_OF[s.cogwheels[seat], space]}"
