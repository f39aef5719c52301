"""Bots written for the PyPI package `zombiedice`, unchanged, as agents."""

import copy
import inspect
import os
import queue
import random
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import AgentError, ZenvError, ZenvWarning
from zenv.games.zombie_dice import GAME, rules
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, ROLL, SHOTGUN, STOP
from zenv.players.agent import Agent
from zenv.players.sources import SourceFile, describe, import_module, running
from zenv.players.zombiedice_package import package, this_thread

ICONS = {BRAIN: "brains", FOOTPRINT: "footsteps", SHOTGUN: "shotgun"}
MAX_ROLLS_AFTER_A_BUST = 1000
IDLE_THREAD_SECONDS = 1
_GAME_FIELDS = ("actor", "players", "serial", "turns", "score")
_TURN_FIELDS = ("turn_brains", "cup", "showing", "rolled_colours", "rolled_faces")


def busts(batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, Batch]:
    """The indices into `rows` of the games whose next roll busts, and those games at that moment.

    The engine asks for no decision after a bust, but such a bot's turn must see its last roll.
    This looks at future dice, so show it to a bot only once that has chosen to roll.
    """
    after = batch.take(rows)
    after.play(after.rows, np.full(len(rows), ROLL))
    indices = np.flatnonzero(after.states["turns"] > batch.states["turns"][rows])
    games = batch.take(rows[indices])
    for row in range(len(games)):
        events = games.play_logged(row, ROLL)
        games.states[row] = next(each.state for each in events if each.kind == rules.EventKind.BUST)
    return indices, games


def _as_lists(batch: Batch, row: int) -> SimpleNamespace:
    """What a bot is told of a game, as Python's numbers and lists, which are quicker to read."""
    names = _GAME_FIELDS + _TURN_FIELDS
    return SimpleNamespace(**{name: batch.states[name][row].tolist() for name in names})


def _dice(counts: Sequence[int]) -> list[str]:
    green, yellow, red = rules.COLOURS
    return [green] * counts[0] + [yellow] * counts[1] + [red] * counts[2]


class _Abandoned(BaseException):
    """Raised in a paused turn whose game is gone, to free its thread."""


class _DaemonThreads:
    """Runs each job at once, reusing threads, since starting one costs more than a bot's turn.

    `ThreadPoolExecutor` would wait at exit for the turns that are still paused.
    """

    def __init__(self) -> None:
        self._idle: list[queue.SimpleQueue[Callable[[], None]]] = []  # each thread's queue of jobs
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._idle.clear)  # a fork has none of the threads

    def start(self, job: Callable[[], None]) -> None:
        try:
            jobs = self._idle.pop()
        except IndexError:
            jobs = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=[jobs], daemon=True).start()
        jobs.put(job)

    def _serve(self, jobs: queue.SimpleQueue[Callable[[], None]]) -> None:
        while True:
            try:
                jobs.get(timeout=IDLE_THREAD_SECONDS)()
                self._idle.append(jobs)
            except queue.Empty:
                with suppress(ValueError):  # unless `start` has just taken this thread
                    return self._idle.remove(jobs)


_threads = _DaemonThreads()


class Turn:
    """One call of a bot's `turn` method, paused whenever it calls `zombiedice.roll()`.

    Such a bot plays a whole turn in one call, whereas the engine asks for one decision at a time.
    So the call runs in its own thread, in which `roll()` blocks until `show` supplies the dice.
    """

    def __init__(self, play: Callable[[], None]) -> None:
        # The thread must not refer to `self`, or an abandoned turn would never be collected.
        to_bot = self._to_bot = queue.SimpleQueue[Any]()
        from_bot = self._from_bot = queue.SimpleQueue[Any]()

        def roll() -> Any:
            from_bot.put(ROLL)
            if (dice := to_bot.get()) is _Abandoned:
                raise _Abandoned
            return dice

        def run() -> None:
            this_thread.roll = roll
            try:
                play()
                from_bot.put(STOP)
            except BaseException as error:
                from_bot.put(error)

        _threads.start(run)
        weakref.finalize(self, to_bot.put, _Abandoned).atexit = False

    def decision(self) -> int:
        """Wait for the bot's next decision: `ROLL` if it calls `roll()`, `STOP` if it returns."""
        if isinstance(decision := self._from_bot.get(), BaseException):
            raise decision
        return decision

    def show(self, dice: dict[str, Any] | None) -> int:
        """Return `dice` from the bot's pending `roll()`, and wait for its next decision."""
        self._to_bot.put(dice)
        return self.decision()


class _Seat:
    """One instance of the bot, in one game. `s` is that game's state, from `_as_lists`."""

    def __init__(self, bot: Any, s: SimpleNamespace) -> None:
        self.bot, self.seat, self.serial = bot, s.actor, s.serial
        self.turn: Turn | None = None
        self.rounds = 0
        bot.name = str(getattr(bot, "name", None) or type(bot).__name__)
        if hasattr(bot, "newGame"):
            bot.newGame()

    def decide(self, s: SimpleNamespace) -> int:
        """Show the bot the latest roll, starting its turn if need be, and return its decision."""
        if (turn := self.turn) is None:  # the engine has made the first roll: start before that
            self.rounds = max(self.rounds + 1, s.turns // s.players + 1)
            before = {"cup": rules.FULL_CUP, "showing": [[0] * 3] * 3, "turn_brains": 0}
            self.publish(SimpleNamespace(**vars(s) | before))
            turn = Turn(partial(self.bot.turn, _published_state()))
            if turn.decision() == STOP:
                return STOP
        self.publish(s)
        dice = zip(s.rolled_colours, s.rolled_faces, strict=True)
        rolls = [package().DieRoll(rules.COLOURS[colour], ICONS[face]) for colour, face in dice]
        counts = {icon: s.rolled_faces.count(face) for face, icon in ICONS.items()}
        decision, rolls_left = turn.show({**counts, "rolls": rolls}), MAX_ROLLS_AFTER_A_BUST
        while decision == ROLL and sum(s.showing[SHOTGUN]) >= rules.FATAL_SHOTGUNS:
            if (rolls_left := rolls_left - 1) < 0:
                raise RuntimeError("it keeps rolling after three shotguns")
            decision = turn.show(None)  # as the package's `roll()` returns after a bust
        self.turn = turn if decision == ROLL else None
        return decision

    def publish(self, s: SimpleNamespace) -> None:
        """Write a state into the package's global `GAME_STATE`."""
        name = self.bot.name
        order = [name if i == self.seat else f"{name}'s rival {i}" for i in range(s.players)]
        package().GAME_STATE.update(
            ORDER=order,
            SCORES=dict(zip(order, s.score, strict=False)),
            ROUND=self.rounds,
            CURRENT_ZOMBIE=order[s.actor],
            CURRENT_CUP=_dice(s.cup),
            CURRENT_HAND=_dice(s.showing[FOOTPRINT]),
            SHOTGUNS_ROLLED=sum(s.showing[SHOTGUN]),
            BRAINS_ROLLED=s.turn_brains,
            ROLLED_BRAINS_DETAILS=_dice(s.showing[BRAIN]),
            TURN_START_TIME=time.time(),
        )


def _published_state() -> dict[str, Any]:
    """A copy of the package's `GAME_STATE`, which a bot may keep or change."""
    return {key: copy.copy(value) for key, value in package().GAME_STATE.items()}


class ZombieDiceAgent(Agent):
    positional = False
    games_at_once = 128

    def __init__(
        self,
        name: str,
        setup: Setup,
        bot_class: Any,
        arguments: Mapping[str, Any],
        file: SourceFile | None,
    ) -> None:
        self._file = file  # first, so that unpickling runs the file before it looks for the class
        super().__init__(name, setup)
        if setup.game is not GAME:
            raise ZenvError(f"{name} plays {GAME.name}, not {setup.game.name}")
        if not inspect.isclass(bot_class) or not hasattr(bot_class, "turn"):
            raise ZenvError(f"{name} is not a class with a turn method")
        signature, self._class = inspect.signature(bot_class), bot_class
        self._arguments = {"name": bot_class.__name__} if "name" in signature.parameters else {}
        self._arguments.update(arguments)
        try:
            signature.bind(**self._arguments)
        except TypeError as error:
            raise ZenvError(f"{name} cannot be made: {error}") from None
        self._seats: dict[tuple[int, int], _Seat] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        if any(seat.turn for seat in self._seats.values()):
            raise ZenvError(f"{self.name} cannot be copied in the middle of its turn")
        return _blank, (None if self._file else self._class.__module__,), vars(self)

    def fresh(self) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), _seats={})
        return clone

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions, seeds = np.empty(len(rows), np.int64), batch.bot_bits(rows).tolist()
        indices, games = busts(batch, rows)
        at_bust = {i: number for number, i in enumerate(indices.tolist())}
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            stack.enter_context(running(self.name, self._file))
            for i, row in enumerate(rows.tolist()):
                random.seed(seeds[i])  # these bots use `random`, and a match must repeat
                try:
                    actions[i] = self.ask(batch, row, row)
                    if actions[i] == ROLL and i in at_bust:
                        self.ask(games, at_bust[i], row)
                except AgentError as error:
                    actions[i] = resign(row, error, on_fault)
        return actions

    def ask(self, games: Batch, index: int, row: int) -> int:
        """The bot's decision in game `index` of `games`, which is a position of the game `row`."""
        s = _as_lists(games, index)
        seat = self._seats.pop((row, s.actor), None)  # and left out if it fails
        try:
            if seat is None or seat.serial != s.serial:  # each new game gets a new instance
                seat = _Seat(self._class(**self._arguments), s)
            decision = seat.decide(s)
        except (Exception, SystemExit) as error:
            raise self.blame(f"raised {describe(error)}", games.view(index)) from error
        self._seats[row, s.actor] = seat
        return decision

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        over = set(rows.tolist())
        for key in [key for key in self._seats if key[0] in over]:
            seat = self._seats.pop(key)
            if hasattr(seat.bot, "endGame"):
                try:
                    seat.publish(_as_lists(batch, key[0]))
                    with running(self.name, self._file):
                        seat.bot.endGame(_published_state())
                except Exception as error:  # the game is over, and its result stands
                    warnings.warn(f"{self.name}.endGame raised {describe(error)}", ZenvWarning, 2)

    def act(self, *_: object) -> NoReturn:
        raise ZenvError(f"{self.name} plays whole turns, and cannot be asked about one position")

    probabilities = act  # type: ignore[assignment]


def _blank(module: str | None = None) -> ZombieDiceAgent:
    """Create an empty agent for unpickling, importing the package before the bot's module does."""
    package()
    if module:
        import_module(module)
    return object.__new__(ZombieDiceAgent)
