"""How a game has ended, or why it is sure to be lost, in words for people."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, Outcome
from zenv.engine.game import Game
from zenv.engine.phrases import counted, listed

GIVEN_UP = "given-up"
"""The ending of a game that its players left at a dead end. The rules have no such ending."""

_DRAW = "A draw"
_ENDINGS_OF_ANY_TEAM = {
    "draw": _DRAW,
    "truncated": "Not won: the game reached its limit of turns",
    GIVEN_UP: "Lost: there was no way left to win",
}


def outcome_name(outcome: Outcome) -> str:
    """An `Outcome` as JSON has it, such as `shared-win`."""
    return outcome.name.lower().replace("_", "-")


def ending_in_words(game: Batch, names: Sequence[str]) -> str:
    """How a batch of one game has ended."""
    setup = game.setup
    state = game.states[0]
    results = game.results()
    outcomes = results.outcomes[0]
    winners = [names[seat] for seat in np.flatnonzero(results.won[0]).tolist()]
    if Outcome.CUT_OFF in outcomes:
        return f"Nobody won: the game reached its limit of {counted(state['turns'], 'turn')}"
    if setup.is_team:
        return team_ending_in_words(setup.game, setup.endings[state["ending"]], bool(winners))
    if Outcome.DRAW in outcomes:
        return _DRAW
    if Outcome.SHARED_WIN in outcomes:
        return f"The win is shared by {listed(winners)}"
    return f"Won by {listed(winners)}"


def team_ending_in_words(game: Game, ending: str, won: bool) -> str:
    """An ending by its name, for a team or for somebody who played alone."""
    own_words = game.drawing.endings if game.drawing else {}
    if ending in own_words:
        return own_words[ending]
    return "Won" if won else _ENDINGS_OF_ANY_TEAM.get(ending, f"Lost ({ending})")


@dataclass(frozen=True)
class DeadEnd:
    """The point from which a game that goes on can no longer be won."""

    move: int
    """How many moves had been made."""
    reason: str

    @property
    def as_news(self) -> str:
        return f"This game can no longer be won. {self.reason}"

    @property
    def in_hindsight(self) -> str:
        return f"After move {self.move} the game could no longer be won. {self.reason}"


def why_lost(positions: Batch, row: int) -> str | None:
    """The game's own reason why a running game cannot be won, if it gives one."""
    drawing = positions.setup.game.drawing
    state = positions.states[row]
    if drawing is None or drawing.why_lost is None or state["ending"] != RUNNING:
        return None
    return drawing.why_lost(state)


def first_dead_end(positions: Batch) -> DeadEnd | None:
    """The dead end among all of one game's positions, if it has one."""
    running = positions.running().tolist()
    move = bisect.bisect_left(running, True, key=lambda row: why_lost(positions, row) is not None)
    reason = why_lost(positions, move) if move < len(running) else None
    return None if reason is None else DeadEnd(move, reason)
