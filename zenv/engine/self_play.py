"""Games in which the learner has every seat: a step is one move, and pays all seats."""

from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from zenv.engine import self_play_kernel
from zenv.engine._numba.build import build
from zenv.engine.episodes import NO_DECISION, SMALL_BATCH, BaseEpisodes
from zenv.engine.kernels import NEW_GAME, THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.errors import ZenvError
from zenv.support.threads import Pacer


class Results(NamedTuple):
    """What a step returns besides observations and masks."""

    rewards: np.ndarray  # [games, players]
    endings: np.ndarray  # [games]
    won: np.ndarray  # [games, players]
    actors: np.ndarray  # [games], the seat that moves next


class SelfPlayEpisodes(BaseEpisodes):
    """The core of the self-play and PettingZoo environments."""

    observer = THE_ACTOR

    def __init__(self, setup: Setup, count: int, **settings: Any) -> None:
        super().__init__(setup, np.zeros(count, record_dtype(self.SLOT)), **settings)
        self._small_results = self.blank_results(min(count, SMALL_BATCH))
        self._pacer = Pacer()  # a move takes 20 to 1,000 ns, so it measures if threads pay

    def _build_unpickled(self) -> None:
        super()._build_unpickled()
        self._kernel = build(self.setup.game, self_play_kernel).step_self_play

    def blank_results(self, count: int) -> Results:
        """Zeroed results for `count` games, for the kernel to fill in."""
        by_seat = (count, self.setup.players)
        return Results(
            rewards=np.zeros(by_seat),
            endings=np.zeros(count, np.int8),
            won=np.zeros(by_seat, bool),
            actors=np.zeros(count, np.int64),
        )

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, Results]:
        """Play validated `actions [games]`, which are overwritten. Returns `read()` and results."""
        states = self.batch.states
        rows = self.batch.rows
        if len(rows) <= SMALL_BATCH:
            numbers, masks = self._small_step(actions)
            results = Results(*[array.copy() for array in self._small_results])
            for array in self._small_results:
                array.fill(0)
            return numbers, masks, results
        numbers, masks = self.encoder.allocate(len(rows))
        results = self.blank_results(len(rows))

        def step_part(part: slice) -> None:
            results_of_part = [array[part] for array in results]
            self.play(rows[part], actions[part], *results_of_part)
            self.encoder.fill(states, rows[part], THE_ACTOR, numbers[part], masks[part])

        self._pacer.map_slices(step_part, len(rows), self.threads)
        return numbers, masks, results

    def _deal(self, rows: np.ndarray) -> None:
        commands = np.full(len(rows), NEW_GAME, np.int64)
        self.play(rows, commands, *self.blank_results(len(rows)))

    def _arguments(self, rows: np.ndarray, commands: np.ndarray) -> tuple[np.ndarray, ...]:
        return self.batch.states, rows, commands, self.slots, self.finished.states, self._settings

    def _finish_step(self, rows: np.ndarray) -> None:
        """Raise, since a step is incomplete only if no game with a decision could be dealt."""
        self.started = False
        raise ZenvError(NO_DECISION)

    @property
    def _joint_encoding(self) -> str:
        """A critic beside `raw` observations gets no estimates either."""
        return "raw" if self.encoding == "raw" else "features"

    def joint_observations(self) -> np.ndarray:
        """`[games, players * (1 + features)]`: the actor one-hot, then each seat's features."""
        batch = self.batch
        seats = range(self.setup.players)
        is_actor = batch.states["actor"][:, None] == np.array(seats)
        features = [batch.observe(batch.rows, self._joint_encoding, seat)[0] for seat in seats]
        return np.hstack([is_actor, *features], dtype=np.float32)

    def joint_space(self) -> spaces.Box:
        """The Gymnasium space of one row of `joint_observations`."""
        players = self.setup.players
        one_seat = cast(spaces.Box, self.setup.encoder(self._joint_encoding).space())
        low = np.hstack([np.zeros(players), np.tile(one_seat.low, players)], dtype=np.float32)
        high = np.hstack([np.ones(players), np.tile(one_seat.high, players)], dtype=np.float32)
        return spaces.Box(low, high)
