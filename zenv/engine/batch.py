"""Many games of one setup, stepped together."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.jit import bind_arguments
from zenv.engine.encodings import Observations
from zenv.engine.endings import DRAWN, RUNNING, Outcome
from zenv.engine.events import Event, logged_dtype, read_log
from zenv.engine.game import Scene
from zenv.engine.kernels import NEW_GAME, THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view import View, setup_of
from zenv.engine.view_maker import ViewMaker, view_encoder
from zenv.errors import IllegalActionError, ZenvError
from zenv.support.wording import brief

MAX_GAMES = 1 << 22
STATE_VERSION = 1


class Results(NamedTuple):
    """How some games went for each seat."""

    outcomes: np.ndarray
    """`Outcome`s, as int8 `[games, seats]`."""
    scores: np.ndarray
    """`[games, seats]`"""

    @property
    def won(self) -> np.ndarray:
        """Whether each seat won, alone or with others."""
        return (self.outcomes == Outcome.WIN) | (self.outcomes == Outcome.SHARED_WIN)

    @property
    def played(self) -> np.ndarray:
        """Whether the game counts for each seat."""
        return self.outcomes != Outcome.UNPLAYED


class Batch:
    """Games of one setup: `states [games]` has a record for each.

    Methods take `rows`, an int64 array of indices into `states`. They check neither rows nor
    actions, so a caller must validate any that come from a user.
    """

    is_mixed = False
    """Whether some games have other options than `setup`. Only their owner can validate them."""

    def __init__(self, setup: Setup, states: np.ndarray) -> None:
        self.setup = setup
        self.states = states
        self.rows = np.arange(len(states), dtype=np.int64)

    @classmethod
    def blank(cls, setup: Setup, count: int) -> "Batch":
        """Games that have their options set, and are not dealt yet."""
        return cls(setup, np.repeat(setup.blank, count))

    @classmethod
    def dealt(cls, setup: Setup, keys: np.ndarray) -> "Batch":
        """A newly dealt game for each of `keys [games]`."""
        batch = cls(setup, np.zeros(len(keys), setup.dtype))
        batch.deal(batch.rows, keys)
        return batch

    @classmethod
    def of_views(cls, views: View | Sequence[View]) -> "Batch":
        """A game for each of a user's views, with resampled hidden cards and future dice."""
        views = [views] if isinstance(views, View) else views
        if not isinstance(views, list | tuple) or not views:
            raise ZenvError(f"give a View or a list of them, not {brief(views)}")
        for view in views:
            if not isinstance(view, View):
                raise ZenvError(f"{brief(view)} is not a View; zenv.position makes one from fields")
        setup = setup_of(views[0])
        for other in {id(view._maker): setup_of(view) for view in views}.values():
            setup.require_same(other, "the first", "another view")
        return cls.of_records(setup, bytearray().join([view._record for view in views]))

    @classmethod
    def of_records(cls, setup: Setup, records: bytearray) -> "Batch":
        """Games that live in these bytes."""
        return cls(setup, np.frombuffer(records, setup.dtype))

    def __len__(self) -> int:
        return len(self.states)

    def __reduce__(self) -> tuple[object, ...]:
        fields = {name: self.states[name].copy() for name in self.setup.dtype.names or ()}
        return _restore, (self.setup, STATE_VERSION, fields, _checksum(fields), self.is_mixed)

    def check_rows(self, index: Any, name: str) -> np.ndarray:
        """The rows that a user's NumPy index selects; all for None. Errors start with `name`."""
        if index is None:
            index = slice(None)
        try:
            return np.array(self.rows[index]).reshape(-1)
        except (IndexError, TypeError, ValueError) as error:
            raise ZenvError(f"{name}: {error}") from None

    def take(self, rows: np.ndarray) -> "Batch":
        """Independent copies of some games, hidden cards and future dice included."""
        return Batch(self.setup, self.states.take(rows))

    def under(self, setup: Setup) -> "Batch":
        """The very same records, with a setup of the same game that has other options."""
        same = object.__new__(Batch)
        same.setup = setup
        same.states = self.states
        same.rows = self.rows
        return same

    def put(self, rows: np.ndarray, games: "Batch", keys: np.ndarray) -> None:
        """Start new games in `rows` from the positions `games`, resampling what is hidden."""
        serials = self.states["serial"][rows] + 1
        self.states.put(rows, games.states)
        self.states["serial"][rows] = serials
        self.resample(rows, keys)

    def running(self, rows: np.ndarray | None = None) -> np.ndarray:
        """The rows of the games that are not over, among `rows` or among all."""
        if rows is None:
            return np.flatnonzero(self.states["ending"] == RUNNING)
        return rows[self.states["ending"][rows] == RUNNING]

    def is_valid(self) -> bool:
        """Whether these records, which came from outside, are safe for kernels to index with."""
        return self._is_within_limits() and self._has_correct_masks()

    def _is_within_limits(self) -> bool:
        """Whether every field lies between the least and greatest value that it may have."""
        setup = self.setup
        blank = setup.blank[0]
        limits: dict[str, tuple[Any, Any]] = {
            "players": (setup.players, setup.players),
            "actor": (0, setup.players - 1),
            "ending": (DRAWN, len(setup.endings) - 2),  # the last name is that of DRAWN
            "won": (0, 1),
            "agent": (0, np.inf),
            "legal": (0, 1),
            "turns": (0, np.inf),
            "max_turns": (blank.max_turns, blank.max_turns),
        }
        if setup.game.limits:
            limits.update(setup.game.limits(self.states, blank))
        for name, (low, high) in limits.items():
            values = self.states[name]
            if not ((low <= values) & (values <= high)).all():
                return False
        return True

    def _has_correct_masks(self) -> bool:
        """Whether the running games' masks are those of the rules, which trust them."""
        is_running = self.states["ending"] == RUNNING
        is_dealt = self.states["legal"].any(axis=1)
        copies = self.take(np.flatnonzero(is_running & is_dealt))
        stored_masks = copies.states["legal"].copy()
        copies.refresh_masks()
        return bool((copies.states["legal"] == stored_masks).all())

    def masks(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: True for each legal action of the actor."""
        return self.states["legal"][rows, : len(self.setup.action_names)].view(bool)

    def deal(self, rows: np.ndarray, keys: np.ndarray) -> None:
        """Deal a new game into each row, from `keys [rows]`."""
        self.setup.kernels.deal(self.states, rows, self.setup.blank, keys)

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """One move in each game that is still running. An illegal action forfeits it."""
        self.setup.kernels.play(self.states, rows, actions)

    def play_for_rewards(self, rows: np.ndarray, actions: np.ndarray, shaped: bool) -> np.ndarray:
        """Like `play`, and returns the move's rewards, `[rows, players]`."""
        rewards = np.zeros((len(rows), self.setup.players))
        self.setup.kernels.play_for_rewards(self.states, rows, actions, shaped, rewards)
        return rewards

    def refresh_masks(self) -> None:
        """Recompute the legal actions. Call it after writing to `states` directly."""
        self.setup.kernels.refresh_masks(self.states, self.rows)

    def resample(self, rows: np.ndarray, keys: np.ndarray, observer: int = THE_ACTOR) -> None:
        """Redraw the future dice, and the cards that are hidden from the observer."""
        self.setup.kernels.resample(self.states, rows, self._keeper(observer), keys)

    def _keeper(self, observer: int) -> int:
        """Whose knowledge a redraw keeps. Without private hands, all seats know the same."""
        return observer if observer >= 0 and self.setup.game.has_private_hands else THE_ACTOR

    def collect_rewards(self, rows: np.ndarray, shaped: bool = False) -> np.ndarray:
        """`[rows, players]`: the `win` reward, or the shaped reward since the last call."""
        rewards = np.empty((len(rows), self.setup.players))
        self.setup.kernels.collect_all(self.states, rows, shaped, rewards)
        return rewards

    def results(self, rows: np.ndarray | None = None) -> Results:
        """Each seat's outcome and score: in the games `rows`, or else in all."""
        states = self.states if rows is None else self.states.take(rows)
        shape = (len(states), self.setup.players)
        results = Results(outcomes=np.empty(shape, np.int8), scores=np.empty(shape))
        self.setup.kernels.read_results(states, results.outcomes, results.scores)
        return results

    def bot_bits(self, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: the next 64 bits of each game's random stream for agents."""
        bits = np.empty(len(rows), np.uint64)
        self.setup.kernels.draw_bot_bits(self.states, rows, bits)
        return bits

    def observe(
        self, rows: np.ndarray, encoding: str, observer: int = THE_ACTOR
    ) -> tuple[Observations, np.ndarray]:
        """The observer's observations, and the actor's masks as bools, `[rows, actions]`."""
        encoder = self.setup.encoder(encoding)
        numbers, masks = encoder.read(self.states, rows, observer)
        return encoder.finish(numbers), masks.view(bool)

    def views(self, rows: np.ndarray, observer: int = THE_ACTOR) -> list[View]:
        """A view of each game, backed by a resampled copy. The games themselves are unchanged."""
        setup = self.setup
        numbers, masks = view_encoder(setup.game, setup.players).read(self.states, rows, observer)
        worlds = np.empty(len(rows), setup.dtype)
        keys = np.empty(len(rows), np.uint64)
        keeper = self._keeper(observer)
        setup.kernels.copy_for_views(self.states, rows, keeper, worlds, keys)
        if keeper != THE_ACTOR:  # legal moves can betray a hand
            masks[worlds["actor"] != observer] = 0
        return view_maker(setup).views(worlds, numbers, masks, keys, observer)

    def viewer(self) -> Callable[[], View]:
        """A low-overhead `view(0)`, to call again and again."""
        setup = self.setup
        read = view_encoder(setup.game, setup.players).bound_to(self.states, THE_ACTOR)
        world = np.empty(1, setup.dtype)
        key = np.empty(1, np.uint64)
        copy = bind_arguments(
            setup.kernels.copy_for_views, self.states, self.rows[:1], THE_ACTOR, world, key
        )
        make_view = view_maker(setup).view

        def view() -> View:
            numbers, mask = read()
            copy()
            return make_view(world.tobytes(), numbers, mask, key.item())

        return view

    def view(self, row: int, observer: int = THE_ACTOR) -> View:
        return self.views(np.array([row], np.int64), observer)[0]

    def require_legal(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Raise for the first of `actions [rows]` that is illegal in a running game."""
        is_running = self.states["ending"][rows] == RUNNING
        is_illegal = self.states["legal"][rows, actions] == 0
        offenders = np.flatnonzero(is_running & is_illegal)
        if len(offenders) == 0:
            return
        row = rows[offenders[0]]
        action = actions[offenders[0]]
        name = self.setup.action_names[action]
        where = f" in game {row}" if len(self) > 1 else ""
        raise IllegalActionError(f"action {action} ({name}) is illegal{where}:\n{self.view(row)}")

    def deal_logged(self, row: int, key: int) -> list[Event]:
        """Deal one game, and return the events before its first decision."""
        return self._run_logged(row, NEW_GAME, key)

    def play_logged(self, row: int, action: int) -> list[Event]:
        """Play one move in a running game, and return the events up to the next decision."""
        return self._run_logged(row, action)

    def _run_logged(self, row: int, command: int, key: int = 0) -> list[Event]:
        """Run a command on a copy of one game that has an event log, and copy the result back.

        Returns the events. Only `NEW_GAME` uses the key.
        """
        setup = self.setup
        logged = np.zeros(1, logged_dtype(setup.dtype))
        # A logged record starts with the bytes of a plain one.
        plain_part = logged.view(np.uint8)[: setup.dtype.itemsize].view(setup.dtype)
        plain_part[0] = self.states[row]
        setup.kernels.play_logged(logged, setup.blank, np.uint64(key), int(command))
        self.states[row] = plain_part[0]
        if not setup.game.events:
            return []
        return read_log(logged[0], setup.dtype, setup.game.events)

    def text(
        self, row: int, names: Sequence[str] | None = None, seat: int | None = THE_ACTOR
    ) -> str:
        """The game as a seat sees it. With None, only what everybody can see."""
        game = self.setup.game
        if game.drawing is None:
            if game.has_private_hands and seat is None:
                return "The hands are hidden."
            return str(self.view(row, THE_ACTOR if seat is None else seat))
        text = game.drawing.text(self.scene(row, seat), names or self.seat_names)
        scene_lacks_own_hand = game.has_private_hands and not game.drawing.scene_for
        if scene_lacks_own_hand and seat is not None and seat != THE_ACTOR:
            return f"{text}\n{self.view(row, seat)}"
        return text

    def picture(
        self, row: int, names: Sequence[str] | None = None, seat: int | None = THE_ACTOR
    ) -> np.ndarray:
        """The game as a seat sees it, as uint8 pixels `[height, width, 3]`."""
        drawing = self.setup.game.drawing
        if drawing is None:
            from zenv.engine.canvas import text_picture

            return text_picture(self.text(row, seat=seat))
        return drawing.picture(self.scene(row, seat), names or self.seat_names)

    def scene(self, row: int, seat: int | None = THE_ACTOR) -> Scene:
        """The data that `text` and `picture` draw, or None if the game has no drawing."""
        drawing = self.setup.game.drawing
        if drawing is None:
            return None
        if seat == THE_ACTOR:
            seat = int(self.states["actor"][row])
        return drawing.show(self.states[row], seat, self.setup.options)

    def hidden_from(self, seat: int | None) -> dict[str, np.ndarray]:
        """For each hidden field, `[games, ...]`: True where `seat` (None: the actor) cannot see."""
        hidden = self.setup.game.hidden
        states = self.states
        if not callable(hidden):
            return {name: np.ones(states[name].shape, bool) for name in hidden}
        is_hidden: dict[str, np.ndarray] = {}
        for row, s in enumerate(states):
            observer = int(s.actor) if seat is None else seat
            for name, index in hidden(s, observer).items():
                if name not in is_hidden:
                    is_hidden[name] = np.zeros(states[name].shape, bool)
                is_hidden[name][row, ...][index] = True
        return is_hidden

    @property
    def seat_names(self) -> list[str]:
        return [f"Player {seat}" for seat in range(self.setup.players)]


def view_maker(setup: Setup) -> ViewMaker:
    """The one maker of a setup's views, which it keeps."""
    if setup.view_maker is None:
        setup.view_maker = ViewMaker(setup, Batch.of_records)
    return setup.view_maker


def _checksum(fields: dict[str, np.ndarray]) -> int:
    total = 0
    for values in fields.values():
        total = zlib.crc32(values.tobytes(), total)
    return total


def _restore(
    setup: Setup, version: int, fields: dict[str, np.ndarray], checksum: int, is_mixed: bool = False
) -> Batch:
    """Unpickle a batch. Kernels use its fields as unchecked indices, so it is validated."""
    if version > STATE_VERSION:
        raise ZenvError(f"these games were saved in state format {version}; upgrade zenv")
    batch = Batch.blank(setup, len(fields["actor"]))
    states = batch.states
    for name, values in fields.items():
        if name not in (setup.dtype.names or ()) or states[name].shape != values.shape:
            raise ZenvError(f"these games were saved by another version of {setup.game.name}")
        states[name] = values
    if checksum != _checksum(fields) or not (is_mixed or batch.is_valid()):
        raise ZenvError("these saved games are damaged")
    return batch
