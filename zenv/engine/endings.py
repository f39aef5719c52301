"""How a game ends, and what that means for each seat: its outcome, its score and its reward.

Rewards, matches, ratings, solvers and reviews all take those from here.
"""

import enum
from collections.abc import Sequence

from zenv.engine._numba.jit import compiled
from zenv.engine.state import Record, seat_count

RUNNING, TRUNCATED, FORFEIT, FIRST_GAME_ENDING = range(4)

DRAWN = -1
"""The ending that `draw` gives. It indexes the last of `ending_names`, whatever their number."""


class Outcome(enum.IntEnum):
    """How a game went for one seat."""

    UNPLAYED = 0
    """The game was not played out, and through no fault of this seat. It counts in no rate."""
    WIN = 1
    SHARED_WIN = 2
    DRAW = 3
    LOSS = 4
    FORFEIT = 5
    CUT_OFF = 6


def ending_names(game_endings: Sequence[str]) -> tuple[str, ...]:
    """The name of each value of a record's `ending`."""
    return "running", "truncated", "forfeit", *game_endings, "draw"


@compiled
def is_over(s: Record) -> bool:
    """Whether the game has ended, in any way."""
    return s.ending != RUNNING


@compiled
def finish(s: Record, ending: int, won: bool) -> None:
    """End the game with the same result for all seats. `ending` is an index into `Game.endings`."""
    s.ending = FIRST_GAME_ENDING + ending
    for seat in range(len(s.won)):  # a fixed length, or this becomes a call to memset
        s.won[seat] = won and seat < s.players


@compiled
def win(s: Record, seat: int, ending: int = 0) -> None:
    """End the game with one winner. `ending` is an index into `Game.endings`."""
    finish(s, ending, False)
    s.won[seat] = True


@compiled
def share_win(s: Record, seat: int, ending: int = 0) -> None:
    """End the game, and add a seat to its winners. Call it once for each of them."""
    s.ending = FIRST_GAME_ENDING + ending
    s.won[seat] = True


@compiled
def draw(s: Record) -> None:
    """End the game as a draw. Among rivals, any ending without a winner is a draw too."""
    finish(s, 0, False)
    s.ending = DRAWN


@compiled
def count_turn(s: Record) -> None:
    """Count a turn, and truncate the game at `max_turns`. Call it after any `win` or `finish`."""
    s.turns += 1
    if s.turns == s.max_turns and not is_over(s):
        s.ending = TRUNCATED


@compiled
def forfeit(s: Record, cooperative: bool) -> None:
    """End the game as a loss for the actor, and in a co-operative game for every seat."""
    s.ending = FORFEIT
    for seat in range(seat_count(s)):
        s.won[seat] = not cooperative and seat != s.actor


@compiled
def winner_count(s: Record) -> int:
    winners = 0
    for seat in range(len(s.won)):
        winners += int(s.won[seat])
    return winners


@compiled
def outcome(s: Record, seat: int, is_team: bool) -> Outcome:
    """How the game went for a seat. `is_team` is true in a co-operative or a one-player game."""
    if s.ending == RUNNING:
        return Outcome.UNPLAYED
    if s.ending == TRUNCATED:
        return Outcome.CUT_OFF
    if s.ending == FORFEIT:
        if seat == s.actor:
            return Outcome.FORFEIT
        if is_team:
            return Outcome.LOSS
        # Among several rivals, nobody knows who would have won.
        return Outcome.WIN if s.players == 2 else Outcome.UNPLAYED
    if is_team:
        if s.won[seat]:
            return Outcome.WIN
        return Outcome.DRAW if s.ending == DRAWN else Outcome.LOSS
    winners = winner_count(s)
    if winners == 0:
        return Outcome.DRAW
    if not s.won[seat]:
        return Outcome.LOSS
    return Outcome.WIN if winners == 1 else Outcome.SHARED_WIN


@compiled
def score(s: Record, seat: int, is_team: bool) -> float:
    """A seat's share of the game, from 0 to 1. It is 0 for a game that was not played out."""
    result = outcome(s, seat, is_team)
    if result == Outcome.WIN:
        return 1.0
    if result == Outcome.SHARED_WIN:
        return 1 / winner_count(s)
    if result == Outcome.DRAW:
        return 0.5 if is_team else 1 / s.players
    if result == Outcome.CUT_OFF and not is_team:
        return 1 / s.players
    return 0.0


@compiled
def payoff(s: Record, seat: int) -> float:
    """A seat's `win` reward: winners share +1 and losers share -1. It is 0 unless both exist.

    Somebody who plays alone is paid as by `team_payoff`.
    """
    if s.players == 1:
        return team_payoff(s, seat)
    winners = winner_count(s)
    if winners == 0 or winners == s.players:
        return 0.0
    return 1 / winners if s.won[seat] else -1 / (s.players - winners)


@compiled
def team_payoff(s: Record, seat: int) -> float:
    """A seat's `win` reward in a co-operative game: +1 for a win, -1 for a loss, and else 0."""
    if s.ending == RUNNING or s.ending == TRUNCATED or s.ending == DRAWN:
        return 0.0
    return 1.0 if s.won[seat] else -1.0
