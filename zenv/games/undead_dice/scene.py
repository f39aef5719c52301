"""All that is on the table, as plain data for a page that knows no rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.engine.state import RUNNING
from zenv.games.undead_dice.cards import Card
from zenv.games.undead_dice.ring import COLOUR_OF, COLOURS, OPEN, SEGMENTS, SPACES, VALUE_OF
from zenv.games.undead_dice.state import (
    ACTIONS,
    DRAW,
    FIRST_PLAYER,
    FIRST_SPACE,
    GREEN_DECK,
    HANDS,
    NO_CARD,
    PLAY_ON,
    QUESTIONS,
    RAINBOW,
    RED_DECK,
    ROLLING,
)
from zenv.games.undead_dice.wording import acting, describe, dice_in_words, hand_in_words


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
    DRAW: "{card}: a straight must draw a red card.",
    PLAY_ON: "{card}: a straight cannot draw a red card.",
}


def scene(s: Record, options: Any) -> Scene:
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
        question=_question(s, hand, options) if running and s.stage < ROLLING else None,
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


def _deck(s: Record, deck: int, cards: tuple[Card, ...]) -> Deck:
    unseen = s.piles[deck, : s.unseen[deck]].tolist()
    shown = [
        ShownCard(card.name, describe(card), card.copies, unseen.count(number))
        for number, card in enumerate(cards)
    ]
    return Deck(None if s.face_up[deck] == NO_CARD else shown[s.face_up[deck]], shown)


def _question(s: Record, hand: list[Die], options: Any) -> Question:
    kind = QUESTIONS[s.stage]
    die = int(s.die) if "{die}" in _PROMPTS[kind] else None
    answers = [_answer(s, action) for action in np.flatnonzero(s.legal).tolist()]
    prompt = _PROMPTS[kind]
    if len(answers) == 1 and answers[0].action == RAINBOW and s.rainbow:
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
    name = ACTIONS[action]
    if action < len(HANDS):
        dice = np.repeat(COLOURS, HANDS[action]).tolist()
        return Answer(action, name, hand_in_words(HANDS[action]), dice=dice)
    if action < FIRST_SPACE:
        return Answer(action, name, name.replace("-", " ").capitalize())
    if action < FIRST_PLAYER:
        return Answer(action, name, f"Space {action - FIRST_SPACE}", space=action - FIRST_SPACE)
    steps = 1 + action - FIRST_PLAYER
    label = f"{counted(steps, 'seat')} to the left"
    return Answer(action, name, label, seat=int(s.actor + steps) % int(s.players))
