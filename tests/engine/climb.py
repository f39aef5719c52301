"""A game for one player whose height has no bound, and whose view of it saturates.

A player may climb a step, or cash in: that wins from the height `jackpot`, and else on a coin.
Each step also throws two dice, of which only the sum is shown.
"""

from typing import Annotated

from zenv.engine import Between, Bot, Field, Game, Options, compiled, count_turn, finish, randint

CASH, CLIMB = range(2)


class ClimbOptions(Options):
    players: Annotated[int, Between(1, 1)] = 1
    jackpot: int = 40
    max_turns: int = 0
    first_die_decides: bool = False
    """In the place of the coin, though the view does not show it."""


@compiled
def start(s):
    pass


@compiled
def legal(s, mask):
    mask[CASH] = mask[CLIMB] = True


@compiled
def apply(s, action):
    if action == CASH:
        is_lucky = s.dice[0] if s.first_die_decides else randint(s, 2)
        finish(s, 0, s.height >= s.jackpot or is_lucky == 1)
        return
    s.height += 1
    for die in range(2):
        s.dice[die] = randint(s, 2)
    s.heads += s.dice[0]
    count_turn(s)


@compiled
def observe(s, seat, view):
    view.height = s.height
    view.thrown = s.dice[0] + s.dice[1]


@compiled
def points(s, seat):
    return float(s.height)


@compiled
def peek(s):
    return CASH if s.heads else CLIMB


@compiled
def clock(s):
    return CASH if s.turns >= 40 else CLIMB


CLIMB_GAME = Game(
    name="climb",
    title="Climb",
    summary="Climb, or cash in.",
    options=ClimbOptions,
    state=[
        ("height", "i4"),
        ("dice", "i1", 2),
        ("heads", "i4"),
        ("jackpot", "i4"),
        ("first_die_decides", "i1"),
    ],
    actions=["cash", "climb"],
    start=start,
    legal=legal,
    apply=apply,
    view=[Field("height", "steps", high=5, saturates=True), Field("thrown", "the sum", high=2)],
    observe=observe,
    shaped=points,
    bots=[Bot("peek", "reads a tally", peek), Bot("clock", "reads the turn", clock)],
)
