"""A tiny game with cycles, draws and extra moves, for the generic solver.

Players race to square 4. A dash may gain two squares and another move, send the runner back to the
start, or end the game in a draw. It also tires the runner, whose next walk then gains nothing.
"""

from typing import Annotated

from zenv.engine import (
    PLAYERS,
    Between,
    Field,
    Game,
    Options,
    compiled,
    finish,
    randint,
    win,
)

IS_TEAM = False
SHOWS_TIRED = True


class RaceOptions(Options):
    players: Annotated[int, Between(2, 2)] = 2


@compiled
def start(s):
    s.actor = 0


@compiled
def legal(s, mask):
    mask[0] = mask[1] = True


@compiled
def apply(s, action):
    seat = s.actor
    roll = randint(s, 6)
    if action == 0:
        s.square[seat] += roll < 3 and not s.tired[seat]
    elif roll > 0:
        s.square[seat] = min(s.square[seat] + 2, 4) if roll > 2 else 0
    s.tired[seat] = action
    if action == 0 or roll < 5:
        s.actor = 1 - seat
    if IS_TEAM and (s.square[seat] == 4 or roll + 1 == action or (action == 0 and roll == 5)):
        finish(s, 0, s.square[seat] == 4)
    elif s.square[seat] == 4:
        win(s, seat)
    elif action == 1 and roll == 0:
        finish(s, 0, False)


@compiled
def observe(s, seat, view):
    for steps in range(2):
        view.square[steps] = s.square[(seat + steps) % 2]
        view.rest[steps] = s.tired[(seat + steps) % 2] * SHOWS_TIRED


GAME = Game(
    name="race",
    title="Race",
    summary="Walk or dash to square 4.",
    options=RaceOptions,
    state=[("square", "i1", 2), ("tired", "i1", 2)],
    actions=["walk", "dash"],
    start=start,
    legal=legal,
    apply=apply,
    view=[Field("square", "reached", (PLAYERS,), high=4), Field("rest", "is due", (PLAYERS,))],
    observe=observe,
    cooperative=IS_TEAM,
)
