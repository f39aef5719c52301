"""Games as a learner meets them: opponents move on their own, and finished games are reset."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from zenv.engine import kernels
from zenv.engine._numba.jit import bind_arguments
from zenv.engine.base_episodes import NO_DECISION, BaseEpisodes
from zenv.engine.kernels import MAX_REDEALS, NEW_GAME, NO_ACTION, THE_LEARNER
from zenv.engine.lineup import Lineup, Player
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.errors import ZenvError
from zenv.moved import renamed
from zenv.support.threads import map_slices

# What each slot knows of its episodes. Checkpoints hold these.
_SLOT = record_dtype(
    [
        ("reward", "f8"),  # of the last step
        ("outcome", "i1"),  # the ending, if the learner's last move finished a game
        ("success", "?"),  # and whether the learner won it
        ("seat", "i1"),  # the learner's; if it has several, the one that was asked last
        ("asked", "?"),  # the learner has been shown a decision of this game
        ("ready", "?"),  # the step is complete
        ("redeals", "i4"),  # games dealt during this step
        *BaseEpisodes.SLOT,
    ]
)


class Episodes(BaseEpisodes):
    """The core of training, and of the environments with opponents in them.

    Call `seat_opponents` before `reset`. After `reset` or `step`, `slots` holds each game's
    `reward`, `outcome` and `success`.
    """

    observer = THE_LEARNER

    def __init__(
        self, setup: Setup, count: int, *, seat: int = kernels.RANDOM_SEAT, **settings: Any
    ) -> None:
        self.seat = seat
        super().__init__(setup, np.zeros(count, _SLOT), **settings)
        self.slots["ready"] = True

    def _derive(self) -> None:
        super()._derive()
        self._settings["seat"] = self.seat
        self._kernel = self.setup.kernels.step_episodes

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = renamed(state, _odds="_seating_cdf")
        super().__setstate__(state | {"slots": state["slots"].astype(_SLOT)})

    def is_valid(self) -> bool:
        """Whether compiled code can safely be given these games, which came from outside."""
        limits = (
            (self.slots["seat"], self.setup.players),
            (self.slots["outcome"], len(self.setup.endings)),
            (self.batch.states["agent"], len(self.lineup.players)),
        )
        in_range = all(((values >= 0) & (values < count)).all() for values, count in limits)
        return in_range and super().is_valid()

    def seat_opponents(
        self, opponents: Sequence[Player], weights: np.ndarray, own_weight: float = 0
    ) -> None:
        """`weights` has a row for each other seat, in order: how likely each opponent sits there.

        With `own_weight`, such a seat may be the learner's too, who then answers for whichever of
        its seats is to move.

        Games under way refer to opponents by position, so a second call may not shorten the list.
        """
        self.lineup = Lineup([None, *opponents])
        self._set_weights(weights, own_weight)

    def change_opponents(self, opponents: Sequence[Player], weights: np.ndarray) -> None:
        """Like `seat_opponents`, from each game's next deal. Games under way keep theirs."""
        seated = self.batch.states["agent"]
        staying = np.union1d(seated, [kernels.LEARNER])
        players = [self.lineup.players[number] for number in staying]
        self.lineup = Lineup([*players, *opponents], keep=len(players))
        seated[:] = np.searchsorted(staying, seated)
        self._set_weights(np.pad(weights, [(0, 0), (len(players) - 1, 0)]))

    def _set_weights(self, weights: np.ndarray, own_weight: float = 0) -> None:
        running_total = np.cumsum(np.insert(weights, 0, own_weight, axis=1), axis=1, dtype=float)
        self._seating_cdf = running_total / running_total[:, -1:]

    def _deal(self, rows: np.ndarray) -> None:
        self.play(rows, np.full(len(rows), NEW_GAME, np.int64))

    def _take_seats(self, rows: np.ndarray, keys: np.ndarray) -> None:
        seat = self.setup.kernels.seat_learner_as_actor
        seat(self.batch.states, rows, keys, self.slots, self._seating_cdf)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play the learner's checked actions. Returns the encoder's numbers, and int8 masks."""
        rows, encoder = self.batch.rows, self.encoder
        numbers, masks = encoder.allocate(len(rows))

        def step_part(part: slice) -> None:
            self.play(rows[part], actions[part])
            encoder.fill(self.batch.states, rows[part], THE_LEARNER, numbers[part], masks[part])

        map_slices(step_part, len(rows), self.threads, self.lineup.min_slice(len(rows)))
        return numbers, masks

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Step some games to the learner's next decision. Threads may each play their own."""
        if self._run(rows, actions):
            self._finish_step(rows)

    def observe_into(self, rows: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> None:
        """Write the learner's observations, in an encoding that is one array, and its masks."""
        self.encoder.fill(self.batch.states, rows, THE_LEARNER, observations, masks)

    def single_stepper(self) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
        """For a batch of one: `step` for one command, with as little Python as there can be."""
        commands = np.zeros(1, np.int64)
        run = bind_arguments(self._kernel, *self._arguments(self.batch.rows, commands))
        read = self.encoder.bound_to(self.batch.states, THE_LEARNER)

        def step(command: int) -> tuple[np.ndarray, np.ndarray]:
            commands[0] = command
            if run():
                self._finish_step(self.batch.rows)
            return read()

        return step

    def _run(self, rows: np.ndarray, commands: np.ndarray) -> int:
        return self._kernel(*self._arguments(rows, commands))

    def _arguments(self, rows: np.ndarray, commands: np.ndarray) -> tuple[Any, ...]:
        opponents = self.lineup.bots, self.lineup.lookups, self._seating_cdf
        states, finished = self.batch.states, self.finished.states
        return states, rows, commands, self.slots, finished, self._settings, opponents

    def _finish_step(self, rows: np.ndarray) -> None:
        """Complete the steps that wait on an agent in Python, or ran out of their move budget."""
        try:
            while len(rows := rows[~self.slots["ready"][rows]]):
                if self.slots["redeals"][rows].max() >= MAX_REDEALS:
                    raise ZenvError(NO_DECISION)
                commands = np.full(len(rows), NO_ACTION, np.int64)
                for places, actions in self.lineup.ask(self.batch, rows):
                    commands[places] = actions
                self._run(rows, commands)
        except BaseException:
            self.started = False  # it is not the learner's move, so only a reset makes sense
            raise
