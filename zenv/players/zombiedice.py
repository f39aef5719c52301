"""Bots written for the PyPI package `zombiedice`, unchanged, as agents."""

import copy
import inspect
import queue
import random
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self

import numpy as np

from zenv.engine import Record
from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import AgentError, ZenvError, ZenvWarning
from zenv.games.zombie_dice import GAME
from zenv.games.zombie_dice.rules import (
    BRAIN,
    COLOURS,
    FOOTPRINT,
    FULL_CUP,
    ROLL,
    SHOTGUN,
    STOP,
    EventKind,
)
from zenv.players.agent import Agent
from zenv.players.sources import SourceFile, describe, import_module, running
from zenv.players.zombiedice_package import package, this_thread

ICONS = {BRAIN: "brains", FOOTPRINT: "footsteps", SHOTGUN: "shotgun"}
MAX_ROLLS_AFTER_A_BUST = 1000


def _bust_after_rolling(batch: Batch, row: int) -> Record | None:
    """The state at the moment of the bust, if the game's next roll is one; otherwise None.

    Call it only once the bot has chosen to roll, so that looking ahead reveals nothing.
    """
    events = batch.take(np.array([row])).play_logged(0, ROLL)
    return next((event.state for event in events if event.kind == EventKind.BUST), None)


def busts(batch: Batch, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, Batch]:
    """The indices of the actions that will end in a bust, and those games at that moment."""
    rolling = np.flatnonzero(actions == ROLL)
    after = batch.take(rows[rolling])
    after.play(after.rows, actions[rolling])
    indices = rolling[after.states["turns"] > batch.states["turns"][rows[rolling]]]
    states = [_bust_after_rolling(batch, row) for row in rows[indices].tolist()]
    return indices, Batch(batch.setup, np.array(states, batch.setup.dtype))


class _Abandoned(BaseException):
    """Raised in a paused turn whose game is gone, to end its thread."""


class Turn:
    """One call of a bot's `turn` method, paused whenever it calls `zombiedice.roll()`.

    Such a bot plays a whole turn in one call, whereas the engine asks for one decision at a time.
    So the call runs in a thread of its own, in which `roll()` blocks until `show` supplies the
    dice.
    """

    def __init__(self, play: Callable[[], None]) -> None:
        self._to_bot: queue.SimpleQueue = queue.SimpleQueue()
        self._from_bot: queue.SimpleQueue = queue.SimpleQueue()
        arguments = play, self._to_bot, self._from_bot
        threading.Thread(target=self._run, args=arguments, daemon=True).start()
        weakref.finalize(self, self._to_bot.put, _Abandoned).atexit = False

    @staticmethod
    def _run(
        play: Callable[[], None], to_bot: queue.SimpleQueue, from_bot: queue.SimpleQueue
    ) -> None:
        """The thread's body. It holds no reference to the `Turn`, so that can be collected."""

        def roll() -> Any:
            from_bot.put(ROLL)
            if (dice := to_bot.get()) is _Abandoned:
                raise _Abandoned
            return dice

        this_thread.roll = roll
        try:
            play()
            from_bot.put(STOP)
        except BaseException as error:
            from_bot.put(error)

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
    """One instance of the bot, in one game."""

    def __init__(self, bot: Any, s: Record) -> None:
        self.bot, self.seat, self.serial = bot, int(s.actor), int(s.serial)
        self.turn: Turn | None = None
        self.rounds = 0
        bot.name = str(getattr(bot, "name", None) or type(bot).__name__)
        if hasattr(bot, "newGame"):
            bot.newGame()

    def decide(self, batch: Batch, row: int) -> int:
        """Show the bot the latest roll, starting its turn if need be, and return its decision."""
        s = batch.states[row]
        self.rounds = max(self.rounds + (self.turn is None), s.turns // s.players + 1)
        decision = ROLL
        if self.turn is None:  # the engine has made the first roll: show the state before it
            opening = batch.take(np.array([row])).states[0]
            opening.cup, opening.showing, opening.turn_brains = FULL_CUP, 0, 0
            state = self.publish(opening)
            self.turn = Turn(lambda bot=self.bot: bot.turn(state))  # type: ignore[misc]
            decision = self.turn.decision()
        if decision == ROLL:
            decision = self._show_roll(s)
        if decision == STOP:
            self.turn = None
        return decision

    def _show_roll(self, s: Record) -> int:
        """Give the bot the last roll in the package's format, and return its decision."""
        assert self.turn
        self.publish(s)
        dice = zip(s.rolled_colours, s.rolled_faces, strict=True)
        rolls = [package().DieRoll(COLOURS[colour], ICONS[face]) for colour, face in dice]
        counts = {icon: sum(die.icon == icon for die in rolls) for icon in ICONS.values()}
        return self.turn.show({**counts, "rolls": rolls})

    def see_bust(self, s: Record) -> None:
        """Show the bot the roll that busts, and let its `turn` run to its end.

        The engine asks for no decision after a bust. Any further `roll()` returns None, as it does
        in the package.
        """
        assert self.turn
        decision = self._show_roll(s)
        for _ in range(MAX_ROLLS_AFTER_A_BUST):
            if decision == STOP:
                self.turn = None
                return
            decision = self.turn.show(None)
        raise RuntimeError("it keeps rolling after three shotguns")

    def publish(self, s: Record) -> dict[str, Any]:
        """Write a state into the package's global `GAME_STATE`, and return a copy for the bot."""

        def dice(counts: np.ndarray) -> list[str]:
            return [
                colour for colour, n in zip(COLOURS, counts.tolist(), strict=True) for _ in range(n)
            ]

        name = self.bot.name
        order = [
            name if seat == self.seat else f"{name}'s rival {seat}" for seat in range(s.players)
        ]
        package().GAME_STATE.update(
            ORDER=order,
            SCORES=dict(zip(order, s.score.tolist(), strict=False)),
            ROUND=int(self.rounds),
            CURRENT_ZOMBIE=order[s.actor],
            CURRENT_CUP=dice(s.cup),
            CURRENT_HAND=dice(s.showing[FOOTPRINT]),
            SHOTGUNS_ROLLED=int(s.showing[SHOTGUN].sum()),
            BRAINS_ROLLED=int(s.turn_brains),
            ROLLED_BRAINS_DETAILS=dice(s.showing[BRAIN]),
            TURN_START_TIME=time.time(),
        )
        return {key: copy.copy(value) for key, value in package().GAME_STATE.items()}


class ZombieDiceAgent(Agent):
    positional = False
    games_at_once = 128
    looks_ahead = True
    """Whether it finds its own busts. In a contest it has no real dice: see `show_bust`."""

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
        actions = np.empty(len(rows), np.int64)
        callers_state = random.getstate()
        try:
            seeds = batch.bot_bits(rows).tolist()
            for i, row in enumerate(rows.tolist()):
                random.seed(seeds[i])  # these bots use `random`, and a match must repeat
                try:
                    with running(self.name, self._file):
                        actions[i] = self._decide(batch, row)
                except (Exception, SystemExit) as error:
                    actions[i] = resign(row, self._fault(batch, row, error), on_fault)
        finally:
            random.setstate(callers_state)
        return actions

    def _decide(self, batch: Batch, row: int) -> int:
        decision = (seat := self._seat(batch, row)).decide(batch, row)
        bust = _bust_after_rolling(batch, row) if decision == ROLL and self.looks_ahead else None
        if bust is not None:
            seat.see_bust(bust)
        return decision

    def show_bust(self, batch: Batch, row: int) -> None:
        """Let the bot see one of `busts`, and end its turn."""
        try:
            with running(self.name, self._file):
                self._seat(batch, row).see_bust(batch.states[row])
        except (Exception, SystemExit) as error:
            raise self._fault(batch, row, error) from error

    def _fault(self, batch: Batch, row: int, error: BaseException) -> AgentError:
        """Discard the bot's instance in this game, and turn its exception into an `AgentError`."""
        self._seats.pop((row, batch.states[row].actor), None)
        fault = self.blame(f"raised {describe(error)}", batch.view(row))
        fault.__cause__ = error
        return fault

    def _seat(self, batch: Batch, row: int) -> _Seat:
        """The bot's instance for the acting seat of a game. Each new game gets a new one."""
        s = batch.states[row]
        key = row, int(s.actor)
        if key not in self._seats or self._seats[key].serial != s.serial:
            self._seats[key] = _Seat(self._class(**self._arguments), s)
        return self._seats[key]

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        over = set(rows.tolist())
        for key in [key for key in self._seats if key[0] in over]:
            seat = self._seats.pop(key)
            if hasattr(seat.bot, "endGame"):
                try:
                    with running(self.name, self._file):
                        seat.bot.endGame(seat.publish(batch.states[key[0]]))
                except Exception as error:  # the game is over, and its result stands
                    warnings.warn(f"{self.name}.endGame raised {describe(error)}", ZenvWarning, 2)

    def act(self, view: object) -> NoReturn:
        raise self._needs_whole_turns()

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        raise self._needs_whole_turns()

    def _needs_whole_turns(self) -> ZenvError:
        return ZenvError(f"{self.name} plays whole turns, and cannot be asked about one position")


def _blank(module: str | None = None) -> ZombieDiceAgent:
    """Create an empty agent for unpickling, importing the package before the bot's module does."""
    package()
    if module:
        import_module(module)
    return object.__new__(ZombieDiceAgent)
