"""A family of small random games, which share one set of rules and so are compiled once.

A marker moves between a few places. For each place, secret and action, a table that is drawn from
`number` lists two equally likely steps. A step may end the game, pass the move, change the secret,
and take up to two turns. The record also keeps a log that grows for ever, and that nothing reads.
"""

import functools
from typing import Annotated, NamedTuple

import numpy as np

from zenv.engine import (
    Between,
    Field,
    Game,
    Options,
    compiled,
    count_turn,
    draw,
    finish,
    is_over,
    randint,
    share_win,
    win,
)

PLACES = 3
GOES_ON, MOVER_WINS, MOVER_LOSES, DRAW, BOTH_WIN = range(5)


class Step(NamedTuple):
    ending: int
    place: int
    secret: int
    passes: int
    turns: int


class MazeOptions(Options):
    number: int = 0
    players: Annotated[int, Between(1, 2)] = 2
    max_turns: int = 0
    secrets: Annotated[int, Between(1, 2)] = 1
    shows_secret: bool = True
    last_place_wins_at_limit: bool = False

    def configure(self, s):
        super().configure(s)
        s.steps = steps_of(self.number, self.secrets, bool(self.max_turns))


@functools.cache
def steps_of(number, secrets, has_limit):
    """`[places, secrets, actions, coin, Step]`. With a limit, no circle of steps takes no turn."""
    rng = np.random.default_rng(number)
    ends = rng.choice([0.1, 0.25, 0.5])
    steps = np.zeros((PLACES, 2, 2, 2, len(Step._fields)), np.int8)
    for place, secret, action in np.ndindex(PLACES, 2, 2):
        for coin in range(2):
            ending = rng.choice([1, 1, 2, 2, 3, 4]) if rng.random() < ends else GOES_ON
            to = rng.integers(PLACES)
            turns = rng.choice([0, 1, 1, 1, 2])
            if has_limit and to <= place:
                turns = max(turns, 1)
            steps[place, secret, action, coin] = (
                ending,
                to,
                rng.integers(secrets),
                rng.random() < 0.6,
                turns,
            )
        if rng.random() < 0.3:  # a move without luck
            steps[place, secret, action, 1] = steps[place, secret, action, 0]
        if rng.random() < 0.1:  # a waiting move
            steps[place, secret, action] = GOES_ON, place, secret, 0, 1
    if rng.random() < 0.4:  # the secret is read, but makes no difference
        steps[:, 1] = steps[:, 0]
    return steps


def fixed_steps(monkeypatch, left, right):
    """Give each action these two steps everywhere. Use one negative `number` for each such game."""
    steps = np.broadcast_to(np.array([left, right]), (PLACES, 2, 2, 2, len(Step._fields)))
    monkeypatch.setattr(f"{__name__}.steps_of", lambda *options: steps)


@compiled
def start(s):
    s.place = randint(s, 2)


@compiled
def legal(s, mask):
    mask[0] = mask[1] = True


@compiled
def apply(s, action):
    coin = randint(s, 2)
    s.log = 3 * s.log + coin + 1
    step = s.steps[s.place, s.secret, action, coin]
    if step[0] == MOVER_WINS:
        win(s, s.actor)
    elif step[0] == MOVER_LOSES and s.players == 1:
        finish(s, 0, False)
    elif step[0] == MOVER_LOSES:
        win(s, 1 - s.actor)
    elif step[0] == DRAW:
        draw(s)
    elif step[0] == BOTH_WIN:
        for seat in range(s.players):
            share_win(s, seat)
    if is_over(s):
        return
    s.place = step[1]
    s.secret = step[2]
    s.actor = (s.actor + step[3]) % s.players
    for _ in range(step[4]):
        count_turn(s)
    if is_over(s) and s.last_place_wins_at_limit and s.place == PLACES - 1:
        win(s, s.actor)


@compiled
def observe(s, seat, view):
    view.place = s.place
    view.secret = s.secret * s.shows_secret


MAZE = Game(
    name="maze",
    title="Maze",
    summary="A random game.",
    options=MazeOptions,
    state=[
        ("place", "i1"),
        ("secret", "i1"),
        ("shows_secret", "i1"),
        ("last_place_wins_at_limit", "i1"),
        ("log", "i8"),
        ("steps", "i1", (PLACES, 2, 2, 2, len(Step._fields))),
    ],
    actions=["left", "right"],
    start=start,
    legal=legal,
    apply=apply,
    view=[Field("place", "of the marker", high=PLACES - 1), Field("secret", "if it is shown")],
    observe=observe,
)
