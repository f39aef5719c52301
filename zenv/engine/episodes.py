"""Episodes for a learner: seeding, automatic resets, and opponents that move between its steps."""

import datetime
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zenv.engine import kernels
from zenv.engine._numba.jit import bind_arguments, undispatched
from zenv.engine.batch import Batch
from zenv.engine.chance import check_seed, daily_deal, derive, origins
from zenv.engine.encodings import Reading
from zenv.engine.endings import DRAWN
from zenv.engine.kernels import (
    ANY_VARIANT,
    MAX_REDEALS,
    NEW_GAME,
    NEXT_STEP,
    NO_ACTION,
    SAME_STEP,
    THE_LEARNER,
)
from zenv.engine.lineup import Lineup, Player, for_setup, pack
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.engine.variants import Variants, Vary
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.support.threads import map_slices

NO_DECISION = f"{MAX_REDEALS:,} games in a row ended before the learner's first decision"

SMALL_BATCH = 256
"""Up to so many games, copying a step's results costs less than having Numba dispatch on them."""


class Steps(NamedTuple):
    """What the last step brought. The arrays are `[games]`."""

    rewards: np.ndarray
    endings: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    won: np.ndarray
    forfeited: np.ndarray
    forfeits: int


class BaseEpisodes(ABC):
    """Seeding and resetting for a batch of environments. A *slot* is one row, over all episodes.

    With `NEXT_STEP`, a finished game is reset by the following step. With `SAME_STEP` it is reset
    at once, and its last position is kept in `finished`.
    """

    SLOT = (
        ("origin", "u8"),  # the key of episode n is derive(origin, n)
        ("episode", "i8"),  # the number of the next episode
        ("variant", "i2"),  # that of the present episode
        ("next_variant", "i2"),  # ANY_VARIANT, except during a reset that has chosen one
    )
    observer: int
    _small_results: Sequence[np.ndarray] = ()  # what `_small_step` has the kernel write to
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
        vary: Vary | None = None,
    ) -> None:
        self.setup = setup
        self.variants = Variants(setup, vary, encoding)
        self.slots = slots
        self.slots["next_variant"] = ANY_VARIANT
        self.encoding = encoding
        self.threads = threads
        self.shaped = shaped
        self.autoreset = autoreset
        self.batch = Batch.blank(self.variants.setups[0], len(slots))
        self.finished = Batch.blank(setup, len(slots) if autoreset == SAME_STEP else 0)
        self.started = False
        self.seed(None)
        self._build_unpickled()

    def _build_unpickled(self) -> None:
        """Build the attributes that are not pickled."""
        self._unbind()
        fields = [
            ("blank", self.setup.dtype),
            ("seat", "i8"),
            ("autoreset", "i8"),
            ("drawn", "i8"),  # how many variants there are to draw from
            ("shaped", "?"),
        ]
        self._settings = np.zeros(len(self.variants.setups), record_dtype(fields))
        for variant, setup in enumerate(self.variants.setups):
            self._settings["blank"][variant] = setup.blank[0]
        self._settings["autoreset"] = self.autoreset
        self._settings["drawn"] = self.variants.drawn
        self._settings["shaped"] = self.shaped
        self.encoder = self.setup.encoder(self.encoding)
        self.batch.is_mixed = self.finished.is_mixed = self.variants.setups != [self.setup]

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_settings", "encoder", "_kernel", "_small_step", "_read_steps")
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
        variants = self.slots["variant"]
        are_known = ((variants >= 0) & (variants < len(self.variants.setups))).all()
        is_none_chosen = (self.slots["next_variant"] == ANY_VARIANT).all()
        if not (has_right_sizes and are_known and is_none_chosen):
            return False
        parts = self.by_variant(self.batch.rows)
        return all(self.games_as(variant).take(rows).is_valid() for variant, rows in parts)

    def games_as(self, variant: int) -> Batch:
        """The games themselves, under one variant's setup. Use only the rows of that variant."""
        return self.batch if variant == 0 else self.batch.under(self.variants.setups[variant])

    def games_like(self, row: int) -> Batch:
        """`games_as` the variant of this row."""
        return self.games_as(int(self.slots["variant"][row]))

    def by_variant(self, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each variant among the games `rows`, with the indices into `rows` of its games."""
        if len(self.variants.setups) == 1:
            return [(0, np.arange(len(rows)))]
        variants = self.slots["variant"][rows]
        return [(each, np.flatnonzero(variants == each)) for each in np.unique(variants).tolist()]

    def views(self) -> list[View]:
        """The observer's view of each game."""
        views: dict[int, View] = {}
        for variant, rows in self.by_variant(self.batch.rows):
            of_variant = self.games_as(variant).views(rows, self.observer)
            views.update(zip(rows.tolist(), of_variant, strict=True))
        return [views[row] for row in range(len(views))]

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
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Start each row's next episode; or the daily game of `date`, which uses up no episode.

        With `positions`, one for each row, the episode starts there, and its key draws only the
        hidden cards and the future dice. Any `options` hold for this episode alone.
        """
        slots = self.slots
        saved_counters = slots[["origin", "episode"]][rows]
        if date is not None:
            daily_seed, daily_slot = daily_deal(date)
            slots["origin"][rows] = origins(daily_seed, daily_slot)
            slots["episode"][rows] = 0
        try:
            if options:
                slots["next_variant"][rows] = self._variants_with(rows, options)
            if positions is None:
                self._deal(rows)
            else:
                self._start_from(rows, positions)
        finally:
            slots["next_variant"][rows] = ANY_VARIANT
            if date is not None:
                slots[["origin", "episode"]][rows] = saved_counters
        self.started = True

    def _next_keys(self, rows: np.ndarray) -> np.ndarray:
        return derive(self.slots["origin"][rows], self.slots["episode"][rows])

    def _variants_with(self, rows: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        """`[rows]`: the variant that each would draw next, changed to have these options."""
        drawn, places = np.unique(self.variants.draw(self._next_keys(rows)), return_inverse=True)
        known = len(self.variants.setups)
        try:
            changed = [self.variants.with_options(each, options) for each in drawn.tolist()]
            if len(self.variants.setups) > known:
                self._adopt_new_variants()
        except ZenvError:
            self.variants.forget_from(known)
            raise
        return np.array(changed, np.int64)[places]

    def _adopt_new_variants(self) -> None:
        """Prepare for the variants that have been added. This outdates any `single_stepper`."""
        self._build_unpickled()

    def _start_from(self, rows: np.ndarray, positions: Batch) -> None:
        """Start each row's next episode from a given position, instead of dealing."""
        if positions.setup == self.variants.setups[0]:
            self.slots["variant"][rows] = 0
        else:
            self.slots["variant"][rows] = self._variants_with(rows, positions.setup.stored_options)
        keys = self._next_keys(rows)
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

    @functools.cached_property
    def _small_step(self) -> Callable[[np.ndarray], Reading]:
        """A step of all games with bound kernels, for so few that calling costs more than play."""
        rows = self.batch.rows
        commands = np.zeros(len(rows), np.int64)
        run = bind_arguments(self._kernel, *self._arguments(rows, commands), *self._small_results)
        numbers, masks = self.encoder.allocate(len(rows))
        fill = self.encoder.filler(self.batch.states, self.observer, numbers, masks)

        def step(actions: np.ndarray) -> Reading:
            commands[:] = actions
            incomplete = run()
            if incomplete:
                self._finish_step(rows)
            fill()
            return numbers.copy(), masks.copy()

        return step

    def _unbind(self) -> None:
        """Forget the step that is bound to arrays which have been replaced."""
        vars(self).pop("_small_step", None)

    def single_stepper(self, results: Sequence[np.ndarray] = ()) -> Callable[[int], Reading]:
        """A low-overhead `step` for a batch of one game. It takes an action or `NEW_GAME`."""
        commands = np.zeros(1, np.int64)
        run = bind_arguments(self._kernel, *self._arguments(self.batch.rows, commands), *results)
        read = self.encoder.bound_to(self.batch.states, self.observer)
        finish_step = self._single_finisher(commands, run)

        def step(command: int) -> Reading:
            commands[0] = command
            incomplete = run()
            if incomplete:
                finish_step()
            return read()

        return step

    def _single_finisher(self, commands: np.ndarray, run: Callable[[], int]) -> Callable[[], None]:
        """`_finish_step` for `single_stepper`, whose `run` calls the kernel with `commands`."""
        return lambda: self._finish_step(self.batch.rows)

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
        setups = self.variants.setups
        self._set_lineups([Lineup([None, *for_setup(opponents, each)]) for each in setups])
        self._set_weights(weights, own_weight)

    @property
    def lineup(self) -> Lineup:
        """That of the first variant. The others have the same agents, for their own options."""
        return self._lineups[0]

    def _set_lineups(self, lineups: list[Lineup]) -> None:
        self._unbind()
        self._lineups = lineups
        players = [player for lineup in lineups for player in lineup.players]
        entries, self._lookups = pack([player.compiled if player else None for player in players])
        self._bots = entries.reshape(len(lineups), -1)
        # A network plays any options, and is then best asked once for the games of all variants.
        self._share_agents = all(each.in_python == self.lineup.in_python for each in lineups)

    def _adopt_new_variants(self) -> None:
        opponents = [player for player in self.lineup.players if player]
        added = self.variants.setups[len(self._lineups) :]
        lineups = [Lineup([None, *for_setup(opponents, setup)]) for setup in added]
        self._set_lineups([*self._lineups, *lineups])
        super()._adopt_new_variants()

    def change_opponents(self, opponents: Sequence[Player], weights: np.ndarray) -> None:
        """Like `seat_opponents`, but running games keep their opponents until they end."""
        seated = self.batch.states["agent"]  # [games, seats]: numbers in the line-up
        staying_numbers = np.union1d(seated, [kernels.LEARNER])
        lineups = []
        for lineup, setup in zip(self._lineups, self.variants.setups, strict=True):
            staying = [lineup.players[number] for number in staying_numbers]
            lineups.append(Lineup([*staying, *for_setup(opponents, setup)], keep=len(staying)))
        self._set_lineups(lineups)
        seated[:] = np.searchsorted(staying_numbers, seated)  # their numbers in the new line-up
        # The old opponents come first, with weights of 0, so that they get no new game.
        old_opponents = len(staying_numbers) - 1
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
        if len(rows) <= SMALL_BATCH:
            return self._small_step(actions)
        encoder = self.encoder
        numbers, masks = encoder.allocate(len(rows))

        def step_part(part: slice) -> None:
            self.play(rows[part], actions[part])
            encoder.fill(self.batch.states, rows[part], THE_LEARNER, numbers[part], masks[part])

        map_slices(step_part, len(rows), self.threads, self.lineup.min_slice(len(rows)))
        return numbers, masks

    def read_steps(self) -> Steps:
        """The results of the last step, in new arrays."""
        count = len(self.slots)
        rewards = np.empty(count)
        endings = np.empty(count, np.int64)
        flags = np.empty((4, count), bool)
        forfeits = self._read_steps(self.slots, rewards, endings, flags)
        return Steps(rewards, endings, flags[0], flags[1], flags[2], flags[3], forfeits)

    @functools.cached_property
    def _read_steps(self) -> Callable[..., int]:
        examples = np.empty(1), np.empty(1, np.int64), np.empty((4, 2), bool)
        return undispatched(self.setup.kernels.read_steps, self.slots, *examples)

    def observe_into(self, rows: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> None:
        """Write into `observations [rows, size]` and `masks [rows, actions]`. Not for `dict`."""
        self.encoder.fill(self.batch.states, rows, THE_LEARNER, observations, masks)

    def _arguments(self, rows: np.ndarray, commands: np.ndarray) -> tuple[object, ...]:
        opponents = self._bots, self._lookups, self._seating_cdf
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
                self._kernel(*self._arguments(waiting, self._ask_opponents(waiting)))
                waiting = waiting[~self.slots["ready"][waiting]]
        except BaseException:
            self.started = False  # it is not the learner's move, so only a reset makes sense
            raise

    def _single_finisher(self, commands: np.ndarray, run: Callable[[], int]) -> Callable[[], None]:
        actors = self.batch.states["actor"]
        agents = self.batch.states["agent"][0]
        variants = self.slots["variant"]
        redeals = self.slots["redeals"]

        @functools.cache
        def mover(variant: int, number: int) -> Callable[[], int]:
            in_python = dict(self._lineups[variant].in_python)
            if number not in in_python:  # the kernel has only run out of budget
                return lambda: NO_ACTION
            return in_python[number].bound_to(self.games_as(variant))

        def finish_step() -> None:
            try:
                while redeals.item(0) < MAX_REDEALS:
                    commands[0] = mover(variants.item(0), agents.item(actors.item(0)))()
                    if not run():
                        return
                raise ZenvError(NO_DECISION)
            except BaseException:
                self.started = False
                raise

        return finish_step

    def _ask_opponents(self, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: the move of the Python agent that each game waits for, or `NO_ACTION`."""
        commands = np.full(len(rows), NO_ACTION, np.int64)
        if self._share_agents:
            for places, actions in self.lineup.ask(self.batch, rows):
                commands[places] = actions
            return commands
        for variant, part in self.by_variant(rows):
            for places, actions in self._lineups[variant].ask(self.games_as(variant), rows[part]):
                commands[part[places]] = actions
        return commands
