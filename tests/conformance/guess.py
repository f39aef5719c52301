"""A tiny, sound game for the tests to break: take turns to guess a hidden card."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

import numpy as np

from zenv.engine import (
    PLAYERS,
    Between,
    Bot,
    Drawing,
    Field,
    Game,
    MaxTurns,
    Options,
    compiled,
    count_turn,
    emit,
    randint,
    seat_after,
    win,
)

Events = IntEnum("Events", "GUESS")


class GuessOptions(Options):
    players: Annotated[int, Between(2, 3)] = 2
    max_turns: MaxTurns = 9


@compiled
def start(s):
    s.card = randint(s, 3)


@compiled
def legal(s, mask):
    mask[0] = mask[1] = mask[2] = True


@compiled
def apply(s, action):
    emit(s, Events.GUESS, s.actor, action)
    s.guesses[s.actor] += 1
    if action == s.card:
        win(s, s.actor)
    s.card = randint(s, 3)
    s.actor = seat_after(s, s.actor, 1)
    count_turn(s)


@compiled
def resample(s):
    s.card = randint(s, 3)


@compiled
def observe(s, seat, view):
    view.turn = s.turns
    for steps in range(s.players):
        view.tries[steps] = s.guesses[seat_after(s, seat, steps)]


@compiled
def first(s):
    return 0


@dataclass
class Scene:
    turn: int


def scene(s, options):
    return Scene(int(s.turns))


def picture(scene, names):
    return np.full((2, 2, 3), scene.turn, np.uint8)


def narrate(event, names, options):
    return "A guess."


GAME = Game(
    name="guess",
    title="Guess",
    summary="Name the card.",
    options=GuessOptions,
    state=[("card", "i1"), ("guesses", "i1", 3)],
    actions=["ace", "two", "three"],
    start=start,
    legal=legal,
    apply=apply,
    resample=resample,
    hidden=["card"],
    view=[Field("turn", "turns so far", high=9), Field("tries", "guesses", (PLAYERS,), high=5)],
    observe=observe,
    bots=[Bot("first", "always says ace", first)],
    events=Events,
    drawing=Drawing(scene, lambda scene, names: str(scene), picture, narrate),
)
