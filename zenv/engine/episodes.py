"""Episodes for a learner: seeding, automatic resets, and opponents that move between its steps."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from zenv.engine import kernels
from zenv.engine._numba.jit import bind_arguments
from zenv.engine.batch import Batch
from zenv.engine.chance import check_seed, daily_deal, derive, origins
from zenv.engine.encodings import Reading
from zenv.engine.endings import DRAWN
from zenv.engine.kernels import MAX_REDEALS, NEW_GAME, NEXT_STEP, NO_ACTION, SAME_STEP, THE_LEARNER
from zenv.engine.lineup import Lineup, Player
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.errors import ZenvError
from zenv.support.threads import map_slices

NO_DECISION = f"{MAX_REDEALS:,} games in a row ended before the learner's first decision"


class BaseEpisodes(ABC):
    """Seeding and resetting for a batch of environments. A *slot* is one row, over all episodes.

    With `NEXT_STEP`, a finished game is reset by the following step. With `SAME_STEP` it is reset
    at once, and its last position is kept in `finished`.
    """

    SLOT = (
        ("origin", "u8"),  # the key of episode n is derive(origin, n)
        ("episode", "i8"),  # the number of the next episode
    )
    observer: int
    _kernel: Callable[..., int]  # steps some rows, and returns how many it left incomplete

    def __init__(
        self,
        setup: Setup,
        slots: np.ndarray,
        *,
        shaped: bool = False,
        autoreset: int = NEXT_STEP,
        encoding: str = "features",
        threads: int = 1,
    ) -> None:
        self.setup = setup
        self.slots = slots
        self.encoding = encoding
        self.threads = threads
        self.shaped = shaped
        self.autoreset = autoreset
        self.batch = Batch.blank(setup, len(slots))
        self.finished = Batch.blank(setup, len(slots) if autoreset == SAME_STEP else 0)
        self.started = False
        self.seed(None)
        self._build_unpickled()

    def _build_unpickled(self) -> None:
        """Build the attributes that are not pickled."""
        fields = [("blank", self.setup.dtype), ("seat", "i8"), ("autoreset", "i8"), ("shaped", "?")]
        self._settings = np.zeros(1, record_dtype(fields))
        self._settings["blank"] = self.setup.blank
        self._settings["autoreset"] = self.autoreset
        self._settings["shaped"] = self.shaped
        self.encoder = self.setup.encoder(self.encoding)

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_settings", "encoder", "_kernel")
        return {name: value for name, value in vars(self).items() if name not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not self.is_valid():
            raise ZenvError("these saved games are damaged")
        self._build_unpickled()

    def is_valid(self) -> bool:
        """Whether these unpickled games are safe to pass to kernels, which check no index."""
        count = len(self.slots)
        finished_count = count if self.autoreset == SAME_STEP else 0
        has_right_sizes = len(self.batch) == count and len(self.finished) == finished_count
        return has_right_sizes and self.batch.is_valid()

    def require_started(self) -> None:
        if not self.started:
            raise ZenvError("there is no game under way: call reset()")

    def seed(self, seed: int | Sequence[int | None] | None, rows: np.ndarray | None = None) -> None:
        """Restart the slots' sequences of episodes. With a list, each slot has its own seed."""
        rows = self.batch.rows if rows is None else rows
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != len(self.batch):
                raise ZenvError(f"expected {len(self.batch)} seeds, not {len(seed)}")
            rows = np.array([row for row in rows.tolist() if seed[row] is not None], np.int64)
            self.slots["origin"][rows] = [
                origins(check_seed(seed[row]), 0)[0] for row in rows.tolist()
            ]
        else:
            self.slots["origin"][rows] = origins(check_seed(seed), rows)
        self.slots["episode"][rows] = 0

    def reset(
        self,
        rows: np.ndarray,
        date: datetime.date | str | None = None,
        positions: Batch | None = None,
    ) -> None:
        """Start each row's next episode; or the daily game of `date`, which uses up no episode.

        With `positions`, one for each row, the episode starts there, and its key draws only the
        hidden cards and the future dice.
        """
        slots = self.slots
        if date is not None:
            saved_counters = slots[["origin", "episode"]][rows]
            daily_seed, daily_slot = daily_deal(date)
            slots["origin"][rows] = origins(daily_seed, daily_slot)
            slots["episode"][rows] = 0
        if positions is None:
            self._deal(rows)
        else:
            self._start_from(rows, positions)
        if date is not None:
            slots[["origin", "episode"]][rows] = saved_counters
        self.started = True

    def _start_from(self, rows: np.ndarray, positions: Batch) -> None:
        """Start each row's next episode from a given position, instead of dealing."""
        keys = derive(self.slots["origin"][rows], self.slots["episode"][rows])
        self.slots["episode"][rows] += 1
        self.batch.put(rows, positions, keys)
        self.batch.collect_rewards(rows, self.shaped)  # discard rewards earned before the start
        self._take_seats(rows, keys)

    def play(self, rows: np.ndarray, commands: np.ndarray, *results: np.ndarray) -> None:
        """Advance some games to the learner's next decision. Threads may play disjoint rows.

        `results` are the arrays that the kernel writes to, if it has any.
        """
        incomplete = self._kernel(*self._arguments(rows, commands), *results)
        if incomplete:
            self._finish_step(rows)

    def single_stepper(self, results: Sequence[np.ndarray] = ()) -> Callable[[int], Reading]:
        """A low-overhead `step` for a batch of one game. It takes an action or `NEW_GAME`."""
        commands = np.zeros(1, np.int64)
        run = bind_arguments(self._kernel, *self._arguments(self.batch.rows, commands), *results)
        read = self.encoder.bound_to(self.batch.states, self.observer)

        def step(command: int) -> Reading:
            commands[0] = command
            incomplete = run()
            if incomplete:
                self._finish_step(self.batch.rows)
            return read()

        return step

    @abstractmethod
    def _arguments(self, rows: np.ndarray, commands: np.ndarray) -> tuple[object, ...]:
        """The kernel's arguments, but for any arrays that get its results."""

    @abstractmethod
    def _finish_step(self, rows: np.ndarray) -> None:
        """Handle the steps that the kernel left incomplete."""

    @abstractmethod
    def _deal(self, rows: np.ndarray) -> None:
        """Deal each slot's next game, and play on to the learner's first decision."""

    def _take_seats(self, rows: np.ndarray, keys: np.ndarray) -> None:  # noqa: B027
        """Assign agents to the seats of rows that have just been reset to given positions."""

    def observer_seat(self, row: int) -> int:
        """The seat whose observation a row gives."""
        return int(self.batch.states["actor"][row])

    def read(self) -> Reading:
        """The observer's numbers and the action mask of every game."""
        return self.encoder.read(self.batch.states, self.batch.rows, self.observer)

    def read_finished(self, rows: np.ndarray) -> Reading:
        """Like `read`, for the last position of the game that each of `rows` finished last."""
        return self.encoder.read(self.finished.states, rows, self.observer)


# The per-slot state of `Episodes`. Checkpoints store each field under its name.
_SLOT = record_dtype(
    [
        ("reward", "f8"),  # of the last step
        ("outcome", "i1"),  # the game's `ending` if the last step finished it, and else RUNNING
        ("success", "?"),  # whether the learner won that game
        ("seat", "i1"),  # the learner's seat; if it has several, the one that decided last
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

    def _build_unpickled(self) -> None:
        super()._build_unpickled()
        self._settings["seat"] = self.seat
        self._kernel = self.setup.kernels.step_episodes

    def is_valid(self) -> bool:
        """Whether the games are valid, and the seats, endings and agents' numbers are in range."""

        def are_below(values: np.ndarray, count: int) -> bool:
            return bool(((values >= 0) & (values < count)).all())

        return (
            are_below(self.slots["seat"], self.setup.players)
            and are_below(self.slots["outcome"] - DRAWN, len(self.setup.endings))
            and are_below(self.batch.states["agent"], len(self.lineup.players))
            and super().is_valid()
        )

    def observer_seat(self, row: int) -> int:
        return int(self.slots["seat"][row])

    def seat_opponents(
        self, opponents: Sequence[Player], weights: np.ndarray, own_weight: float = 0
    ) -> None:
        """Set the opponents, and their `weights [other seats, opponents]` in the draw for seats.

        `own_weight` is the weight of the learner taking such a seat too. Running games refer to
        opponents by index, so a second call must not shorten the list.
        """
        self.lineup = Lineup([None, *opponents])
        self._set_weights(weights, own_weight)

    def change_opponents(self, opponents: Sequence[Player], weights: np.ndarray) -> None:
        """Like `seat_opponents`, but running games keep their opponents until they end."""
        seated = self.batch.states["agent"]  # [games, seats]: numbers in the line-up
        staying_numbers = np.union1d(seated, [kernels.LEARNER])
        staying = [self.lineup.players[number] for number in staying_numbers]
        self.lineup = Lineup([*staying, *opponents], keep=len(staying))
        seated[:] = np.searchsorted(staying_numbers, seated)  # their numbers in the new line-up
        # The old opponents come first, with weights of 0, so that they get no new game.
        old_opponents = len(staying) - 1
        self._set_weights(np.pad(weights, [(0, 0), (old_opponents, 0)]))

    def _set_weights(self, weights: np.ndarray, own_weight: float = 0) -> None:
        """Store the cumulative chances `[other seats, learner + opponents]` of taking each seat."""
        with_learner = np.insert(weights, 0, own_weight, axis=1)
        running_total = np.cumsum(with_learner, axis=1, dtype=float)
        self._seating_cdf = running_total / running_total[:, -1:]

    def _deal(self, rows: np.ndarray) -> None:
        self.play(rows, np.full(len(rows), NEW_GAME, np.int64))

    def _take_seats(self, rows: np.ndarray, keys: np.ndarray) -> None:
        self.setup.kernels.seat_learner_as_actor(
            self.batch.states, rows, keys, self.slots, self._seating_cdf
        )

    def step(self, actions: np.ndarray) -> Reading:
        """Play validated `actions [games]`. Returns what `read` then would."""
        rows = self.batch.rows
        encoder = self.encoder
        numbers, masks = encoder.allocate(len(rows))

        def step_part(part: slice) -> None:
            self.play(rows[part], actions[part])
            encoder.fill(self.batch.states, rows[part], THE_LEARNER, numbers[part], masks[part])

        map_slices(step_part, len(rows), self.threads, self.lineup.min_slice(len(rows)))
        return numbers, masks

    def observe_into(self, rows: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> None:
        """Write into `observations [rows, size]` and `masks [rows, actions]`. Not for `dict`."""
        self.encoder.fill(self.batch.states, rows, THE_LEARNER, observations, masks)

    def _arguments(self, rows: np.ndarray, commands: np.ndarray) -> tuple[object, ...]:
        opponents = self.lineup.bots, self.lineup.lookups, self._seating_cdf
        return (
            self.batch.states,
            rows,
            commands,
            self.slots,
            self.finished.states,
            self._settings,
            opponents,
        )

    def _finish_step(self, rows: np.ndarray) -> None:
        """Finish the steps that the kernel left waiting for a Python agent, or for more budget."""
        try:
            waiting = rows[~self.slots["ready"][rows]]
            while len(waiting):
                if self.slots["redeals"][waiting].max() >= MAX_REDEALS:
                    raise ZenvError(NO_DECISION)
                commands = np.full(len(waiting), NO_ACTION, np.int64)
                for places, actions in self.lineup.ask(self.batch, waiting):
                    commands[places] = actions
                self._kernel(*self._arguments(waiting, commands))
                waiting = waiting[~self.slots["ready"][waiting]]
        except BaseException:
            self.started = False  # it is not the learner's move, so only a reset makes sense
            raise
