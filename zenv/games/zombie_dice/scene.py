"""What people are shown: the table as plain data, and events as sentences."""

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


def scene(s: Record, options: ZombieDiceOptions) -> Scene:
    def dice(counts: np.ndarray) -> list[str]:
        return np.repeat(COLOURS, counts).tolist()

    rolled = zip(s.rolled_colours, s.rolled_faces, strict=True)
    on_the_table = s.showing.sum() + s.cup.sum() == sum(rules.FULL_CUP) and s.showing.any()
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
        rolled=[
            Die(COLOURS[colour], rules.FACE_NAMES[face]) for colour, face in rolled if on_the_table
        ],
        brains=dice(s.showing[BRAIN]),
        footprints=dice(s.showing[FOOTPRINT]),
        shotguns=dice(s.showing[SHOTGUN]),
    )


def _aim(s: Record) -> str:
    if s.tie_break:
        return "Tie-break: the highest score after this round wins"
    if s.score.max() >= s.goal:
        return "Last round: the highest score wins"
    return f"Banking {counted(s.goal, 'brain')} makes the round the last"


_IN_WORDS = {3: "Three", 4: "Four", 5: "Five"}


def narrate(event: Event, names: Sequence[str], options: ZombieDiceOptions) -> str:
    name, number = names[event.seat], event.values[0]
    match event.kind:
        case EventKind.TURN:
            return f"{name} takes the cup."
        case EventKind.REFILL:
            return "The cup is short, so the brain dice go back in. They still count."
        case EventKind.ROLL:
            return f"{name} rolls {', '.join(map(str, scene(event.state, options).rolled))}."
        case EventKind.BUST:
            shotguns = _IN_WORDS[event.state.showing[SHOTGUN].sum()]
            return f"{shotguns} shotguns: {name} loses {counted(number, 'brain')}."
        case EventKind.BANK:
            return f"{name} banks {counted(number, 'brain')}."
        case EventKind.TIE:
            return "The leaders are level, and play another round."
        case EventKind.WIN:
            return f"{name} wins with {counted(event.state.score[event.seat], 'brain')}."
    return ""  # a draw is reported with its roll


def explain(event: Event, names: Sequence[str], options: ZombieDiceOptions) -> str:
    """The narration, and the start of the last round."""
    s, narration = event.state, narrate(event, names, options)
    if event.kind == EventKind.BANK:
        before = s.score.copy()
        before[event.seat] -= event.values[0]
        if before.max() < s.goal <= s.score.max():
            return (
                f"{narration} That reaches {s.goal}, so this is the last round: highest score wins."
            )
    return narration
