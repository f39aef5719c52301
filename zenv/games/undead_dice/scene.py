"""What people are shown of a game, as plain data."""

from dataclasses import dataclass

import numpy as np

from zenv.engine import Record
from zenv.engine.endings import RUNNING
from zenv.engine.phrases import counted
from zenv.games.undead_dice import state
from zenv.games.undead_dice.cards import Card
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, OPEN, SEGMENTS, SPACES, VALUE_OF
from zenv.games.undead_dice.sentences import (
    active_card_name,
    describe,
    dice_in_words,
    hand_in_words,
)
from zenv.games.undead_dice.state import GREEN_DECK, HANDS, NO_CARD, RED_DECK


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


def make_scene(s: Record, options: UndeadDiceOptions) -> Scene:
    is_running = s.ending == RUNNING
    is_asking = is_running and s.stage < state.ROLLING
    hand = [_die(s, place) for place in range(s.held)]
    return Scene(
        goal=int(s.brains),
        round=int(s.round_number),
        boards=[_board(s, seat) for seat in range(s.players)],
        supply=dict(zip(COLOURS, s.supply.tolist(), strict=True)),
        green=_deck(s, GREEN_DECK, options.green_cards),
        red=_deck(s, RED_DECK, options.red_cards),
        turn=int(s.roller) if is_running else None,
        actor=int(s.actor) if is_running else None,
        hand=hand,
        rolls_left=int(s.rolls_left),
        question=_question(s, hand, options) if is_asking else None,
        winners=np.flatnonzero(s.won).tolist(),
    )


def _die(s: Record, place: int) -> Die:
    value = int(s.values[place]) or None
    return Die(COLOURS[s.colours[place]], value, wild=value == int(s.wild))


def _board(s: Record, seat: int) -> Board:
    board = int(s.boards[seat])
    cogwheel = int(s.cogwheels[seat])
    open_spaces = int(OPEN[s.one_way, board])
    spaces = [
        Space(
            colour=COLOURS[COLOUR_OF[space]],
            segment=SEGMENTS[space // 2],
            value=int(VALUE_OF[cogwheel, space]) or None,
            filled=bool((board >> space) & 1),
            open=bool((open_spaces >> space) & 1),
        )
        for space in range(SPACES)
    ]
    return Board(int(s.scores[seat]), cogwheel or None, spaces)


def _deck(s: Record, deck: int, deck_cards: tuple[Card, ...]) -> Deck:
    """A deck's cards, with how many of each are unseen. Their order in the pile stays hidden."""
    unseen = s.piles[deck, : s.unseen[deck]].tolist()
    shown = [
        ShownCard(card.name, describe(card), card.copies, unseen.count(number))
        for number, card in enumerate(deck_cards)
    ]
    face_up = None if s.face_up[deck] == NO_CARD else shown[s.face_up[deck]]
    return Deck(face_up, shown)


def _question(s: Record, hand: list[Die], options: UndeadDiceOptions) -> Question:
    """The pending question, with a prompt that names any card that affects it."""
    kind = state.QUESTIONS[s.stage]
    place_of_die = int(s.die) if "{die}" in _PROMPTS[kind] else None
    die = None if place_of_die is None else hand[place_of_die]
    answers = [_answer(s, action) for action in np.flatnonzero(s.legal).tolist()]
    template = _PROMPTS[kind]
    if len(answers) == 1 and answers[0].action == state.RAINBOW and s.rainbow:
        template = "{card}: take one die of each colour."
    elif len(answers) == 1:
        template = _ONLY_ANSWERS.get(answers[0].action, template)
    elif die is not None and die.wild:
        template += " {card} makes it wild."
    card = active_card_name(s, options)
    return Question(
        kind=kind,
        prompt=template.format(die=die, card=card, dice=dice_in_words(s.repeats)),
        board=None if answers[0].space is None else int(s.target),
        die=place_of_die,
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
    label = f"{counted(steps, 'seat')} further on"
    return Answer(action, name, label, seat=int(s.actor + steps) % int(s.players))
