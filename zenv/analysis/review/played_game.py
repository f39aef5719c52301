"""A recorded game, laid out for a review."""

import numpy as np

from zenv.analysis.measure import measure_of
from zenv.analysis.review.mistakes import ReplayMistake
from zenv.arena.ending_words import first_dead_end
from zenv.arena.replay import Replay
from zenv.arena.viewpoint import text_for
from zenv.engine.batch import Batch
from zenv.errors import ZenvError
from zenv.stats.estimate import Estimate, as_fields

MAX_MOVES = 100_000


class PlayedGame:
    """A replay with all its positions."""

    def __init__(self, replay: Replay) -> None:
        moves = len(replay.actions)
        if moves > MAX_MOVES:
            raise ZenvError(f"a review takes up to {MAX_MOVES:,} moves, not {moves:,}")
        self.setup = replay.setup
        self.names = replay.names
        self._notes = replay.notes
        self.positions = replay.positions()
        """The one before each move, and the last."""
        self.decisions = Batch(self.setup, self.positions.states[:-1])
        """The same without the last."""
        self.actions = np.array(list(map(self.setup.check_action, replay.actions)), np.int64)
        self.actors = self.decisions.states["actor"]
        self.offender = replay.offender
        """The seat that forfeited after the last move, if one did."""
        self.end = replay.last_position()
        self.dead_end = first_dead_end(self.positions)
        self.measure = measure_of(self.setup, self.positions)

    def still_open(self, rows: np.ndarray) -> np.ndarray:
        """Those of these positions that come before any dead end."""
        return rows if self.dead_end is None else rows[rows < self.dead_end.move]

    def choices_of(self, seat: int) -> np.ndarray:
        """The indices of the moves at which a seat had a choice that could matter."""
        has_choice = self.decisions.masks(self.decisions.rows).sum(axis=1) > 1
        return self.still_open(np.flatnonzero(has_choice & (self.actors == seat)))

    def mistake(self, move: int, better_action: int, loss: Estimate) -> ReplayMistake:
        """The move with this index, as a mistake."""
        action_names = self.setup.action_names
        return ReplayMistake(
            number=int(move) + 1,
            position=text_for(int(self.actors[move]), self.decisions, move, self.names),
            move=action_names[self.actions[move]],
            better_move=action_names[better_action],
            note=self._notes[move],
            **as_fields("loss", loss),
        )
