"""What people are shown: the scene as plain data, and events as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine import Event, Record
from zenv.engine.endings import RUNNING
from zenv.engine.phrases import counted
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import (
    BRAIN,
    COLOURS,
    FOOTPRINT,
    SHOTGUN,
    EventKind,
    ZombieDiceOptions,
)


@dataclass(frozen=True)
class Die:
    colour: str
    face: str

    def __str__(self) -> str:
        return f"{self.colour} {self.face}"


@dataclass(frozen=True)
class Scene:
    """Dice are listed by the names of their colours."""

    goal: int
    scores: list[int]
    out: list[bool]
    tie_break: bool
    aim: str
    """What the round is played for."""
    actor: int | None
    winners: list[int]
    turn_brains: int
    cup: list[str]
    rolled: list[Die]
    brains: list[str]
    footprints: list[str]
    shotguns: list[str]


def make_scene(s: Record, options: ZombieDiceOptions) -> Scene:
    def dice(counts: np.ndarray) -> list[str]:
        """A colour's name for each die, from `counts [colours]`."""
        return np.repeat(COLOURS, counts).tolist()

    return Scene(
        goal=int(s.goal),
        scores=s.score[: s.players].tolist(),
        out=s.out[: s.players].astype(bool).tolist(),
        tie_break=bool(s.tie_break),
        aim=_aim(s),
        actor=int(s.actor) if s.ending == RUNNING else None,
        winners=np.flatnonzero(s.won).tolist(),
        turn_brains=int(s.turn_brains),
        cup=dice(s.cup),
        rolled=_last_roll(s),
        brains=dice(s.showing[BRAIN]),
        footprints=dice(s.showing[FOOTPRINT]),
        shotguns=dice(s.showing[SHOTGUN]),
    )


def _last_roll(s: Record) -> list[Die]:
    """The dice of the last roll. There are none before a turn's first, or with dice in hand."""
    is_hand_empty = s.showing.sum() + s.cup.sum() == sum(rules.FULL_CUP)
    if not (is_hand_empty and s.showing.any()):
        return []
    return [
        Die(COLOURS[colour], rules.FACE_NAMES[face])
        for colour, face in zip(s.rolled_colours, s.rolled_faces, strict=True)
    ]


def _aim(s: Record) -> str:
    """What the current round is played for, in words."""
    if s.tie_break:
        return "Tie-break: the highest score after this round wins"
    if s.score.max() >= s.goal:
        return "Last round: the highest score wins"
    return f"Banking {counted(s.goal, 'brain')} makes the round the last"


_IN_WORDS = {3: "Three", 4: "Four", 5: "Five"}


def narrate(event: Event, names: Sequence[str], options: ZombieDiceOptions) -> str:
    """An event as a sentence, or no text for one that needs none."""
    name = names[event.seat]
    brains = event.values[0]
    match event.kind:
        case EventKind.TURN:
            return f"{name} takes the cup."
        case EventKind.REFILL:
            return "The cup is short, so the brain dice go back in. They still count."
        case EventKind.ROLL:
            return f"{name} rolls {', '.join(map(str, _last_roll(event.state)))}."
        case EventKind.BUST:
            shotguns = _IN_WORDS[event.state.showing[SHOTGUN].sum()]
            return f"{shotguns} shotguns: {name} loses {counted(brains, 'brain')}."
        case EventKind.BANK:
            return f"{name} banks {counted(brains, 'brain')}."
        case EventKind.TIE:
            return "The leaders are level, and play another round."
        case EventKind.WIN:
            return f"{name} wins with {counted(event.state.score[event.seat], 'brain')}."
    return ""  # a draw is reported with its roll


def explain(event: Event, names: Sequence[str], options: ZombieDiceOptions) -> str:
    """The narration, and the start of the last round."""
    narration = narrate(event, names, options)
    if event.kind != EventKind.BANK:
        return narration
    s = event.state
    scores_before = s.score.copy()
    scores_before[event.seat] -= event.values[0]
    if scores_before.max() < s.goal <= s.score.max():
        return f"{narration} That reaches {s.goal}, so this is the last round: highest score wins."
    return narration
