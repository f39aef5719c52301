"""The rules of High Roll, for rivals and for a team. Neither is registered.

Each seat in turn sees a die, and keeps it, rolls it once more, or drops it for a face of 0. Among
rivals the highest face wins. A team, or somebody who plays alone, must beat `mark` a seat.
"""

from dataclasses import replace
from typing import Annotated, Literal

from zenv.engine import (
    PLAYERS,
    Between,
    Bot,
    Field,
    Game,
    MaxTurns,
    Options,
    bot_randint,
    compiled,
    count_turn,
    draw,
    finish,
    randint,
    seat_after,
    share_win,
    win,
)

KEEP, REROLL, DROP = range(3)
WON, LOST, TIED = range(3)
TIES = "share", "draw", "nobody", "again"
SHARE, DRAW, NOBODY, AGAIN = range(4)


class RivalOptions(Options):
    players: Annotated[int, Between(1, 4)] = 2
    """How many play."""
    ties: Literal["share", "draw", "nobody", "again"] = "again"
    """A tie is a shared win, a declared draw, an ending without a winner, or played again."""
    mark: Annotated[int, Between(0, 6)] = 4
    """The mean face that a team must beat."""
    max_turns: MaxTurns = 1000

    def configure(self, s):
        super().configure(s)
        s["tie_rule"] = TIES.index(self.ties)
        s["is_team"] = self.players == 1


class TeamOptions(RivalOptions):
    def configure(self, s):
        super().configure(s)
        s["is_team"] = True


@compiled
def start(s):
    s.die = 1 + randint(s, 6)


@compiled
def legal(s, mask):
    mask[KEEP] = True
    mask[REROLL] = s.die < 6
    mask[DROP] = True


@compiled
def tie(s, best):
    if s.tie_rule == DRAW:
        draw(s)
    elif s.tie_rule == NOBODY:
        finish(s, TIED, False)
    elif s.tie_rule == SHARE and s.is_team:
        finish(s, TIED, True)
    elif s.tie_rule == SHARE:
        for seat in range(s.players):
            if s.faces[seat] == best:
                share_win(s, seat, TIED)


@compiled
def judge_rivals(s):
    leader = 0
    leaders = 0
    for seat in range(s.players):
        if s.faces[seat] > s.faces[leader]:
            leader = seat
    for seat in range(s.players):
        leaders += int(s.faces[seat] == s.faces[leader])
    if leaders == 1:
        win(s, leader, WON)
    else:
        tie(s, s.faces[leader])


@compiled
def judge_team(s):
    surplus = 0
    for seat in range(s.players):
        surplus += s.faces[seat] - s.mark
    if surplus == 0:
        tie(s, 0)
    else:
        finish(s, WON if surplus > 0 else LOST, surplus > 0)


@compiled
def apply(s, action):
    if action == REROLL:
        s.die = 1 + randint(s, 6)
    s.faces[s.actor] = 0 if action == DROP else s.die
    s.actor = seat_after(s, s.actor, 1)
    if s.actor == 0:
        if s.is_team:
            judge_team(s)
        else:
            judge_rivals(s)
        for seat in range(len(s.faces)):
            s.faces[seat] = 0
        count_turn(s)
    s.die = 1 + randint(s, 6)


@compiled
def observe(s, seat, view):
    view.die = s.die
    view.done = s.actor
    for steps in range(s.players):
        view.faces[steps] = s.faces[seat_after(s, seat, steps)]


@compiled
def keep_from(s, least):
    return KEEP if s.die >= least else REROLL


@compiled
def sloppy(s, drops):
    return DROP if bot_randint(s, 1000) < drops else keep_from(s, 4)


RIVALS = Game(
    name="high-roll",
    title="High Roll",
    summary="The highest die wins.",
    options=RivalOptions,
    state=[
        ("die", "i4"),
        ("faces", "i4", 4),
        ("mark", "i4"),
        ("tie_rule", "i1"),
        ("is_team", "i1"),
    ],
    actions=["keep", "reroll", "drop"],
    start=start,
    legal=legal,
    apply=apply,
    view=[
        Field("die", "the die on offer", high=6),
        Field("done", "the seats that have moved in this round", high=3),
        Field("faces", "what each has taken", (PLAYERS,), high=6),
    ],
    observe=observe,
    endings=["won", "lost", "tied"],
    bots=[
        Bot("keep-N", "rolls again below N", keep_from, 4, range(1, 7)),
        Bot("sloppy-N", "is keep-4, but drops N dice in 1,000", sloppy, 500, range(1001)),
    ],
    default_opponent="keep-4",
)
TEAM = replace(RIVALS, name="high-roll-team", options=TeamOptions, cooperative=True)
