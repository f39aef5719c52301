"""All that is on the table, as plain data for a page that knows no rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.engine.state import RUNNING
from zenv.games.zombie_dice.rules import BRAIN, COLOURS, FACE_NAMES, FOOTPRINT, FULL_CUP, SHOTGUN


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


def scene(s: Record, options: Any) -> Scene:
    def dice(counts: np.ndarray) -> list[str]:
        return np.repeat(COLOURS, counts).tolist()

    rolled = zip(s.rolled_colours, s.rolled_faces, strict=True)
    on_the_table = s.showing.sum() + s.cup.sum() == sum(FULL_CUP) and s.showing.any()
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
        rolled=[Die(COLOURS[colour], FACE_NAMES[face]) for colour, face in rolled if on_the_table],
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
