"""Bots written for the PyPI package `zombiedice`, unchanged, as agents."""

import copy
import inspect
import random
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import AgentError, ZenvError, ZenvWarning
from zenv.games.zombie_dice import GAME, rules
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, ROLL, SHOTGUN, STOP
from zenv.players.agent import Agent
from zenv.players.sources import SourceFile, describe, import_module, running
from zenv.players.zombiedice_package import package
from zenv.players.zombiedice_turns import Turn

ICONS = {BRAIN: "brains", FOOTPRINT: "footsteps", SHOTGUN: "shotgun"}
MAX_ROLLS_AFTER_A_BUST = 1000


def busts(batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, Batch]:
    """The indices into `rows` of the games whose next roll busts, and those games at that moment.

    The engine asks for no decision after a bust, but such a bot's turn must see its last roll.
    This looks at future dice, so show it to a bot only once that has chosen to roll.
    """
    after_roll = batch.take(rows)
    after_roll.play(after_roll.rows, np.full(len(rows), ROLL))
    has_turn_ended = after_roll.states["turns"] > batch.states["turns"][rows]
    indices = np.flatnonzero(has_turn_ended)
    at_bust = batch.take(rows[indices])
    for row in range(len(at_bust)):
        events = at_bust.play_logged(row, ROLL)
        bust = next(event for event in events if event.kind == rules.EventKind.BUST)
        at_bust.states[row] = bust.state
    return indices, at_bust


class _State(NamedTuple):
    """The fields of a game's record that a bot is told of, as Python's quicker ints and lists."""

    actor: int
    players: int
    serial: int
    turns: int
    score: list[int]  # [seats]
    turn_brains: int
    cup: Sequence[int]  # [colours]
    showing: list[list[int]]  # [faces, colours]
    rolled_colours: list[int]  # of the latest roll's dice
    rolled_faces: list[int]

    @classmethod
    def of(cls, batch: Batch, row: int) -> Self:
        return cls._make(batch.states[field][row].tolist() for field in cls._fields)

    def before_first_roll(self) -> Self:
        """The same game as the turn began, with all dice in the cup."""
        nothing_showing = [[0] * len(rules.COLOURS) for _ in ICONS]
        return self._replace(cup=rules.FULL_CUP, showing=nothing_showing, turn_brains=0)

    def latest_roll(self) -> dict[str, Any]:
        """What the package's `roll()` returns: the count of each icon, and the dice themselves."""
        result: dict[str, Any] = {
            icon: self.rolled_faces.count(face) for face, icon in ICONS.items()
        }
        result["rolls"] = [
            package().DieRoll(rules.COLOURS[colour], ICONS[face])
            for colour, face in zip(self.rolled_colours, self.rolled_faces, strict=True)
        ]
        return result


def _colour_names(counts: Sequence[int]) -> list[str]:
    """A colour's name for each die, from the number of dice of each colour."""
    green, yellow, red = rules.COLOURS
    return [green] * counts[0] + [yellow] * counts[1] + [red] * counts[2]


class _Seat:
    """One instance of the bot, in one game."""

    def __init__(self, bot: Any, state: _State) -> None:
        self.bot = bot
        self.seat = state.actor
        self.serial = state.serial
        self.turn: Turn | None = None
        """Its call of `turn`, while that is paused in `roll()`."""
        self.round = 0
        bot.name = str(getattr(bot, "name", None) or type(bot).__name__)
        if hasattr(bot, "newGame"):
            bot.newGame()

    def decide(self, state: _State) -> int:
        """Show the bot the latest roll, starting its turn if need be. Returns `ROLL` or `STOP`."""
        turn = self.turn
        if turn is None:  # the engine has made the first roll, but the bot must ask for it
            self.round = max(self.round + 1, state.turns // state.players + 1)
            self.publish(state.before_first_roll())
            turn = Turn(partial(self.bot.turn, _published_state()))
            if turn.decision() == STOP:
                return STOP
        self.publish(state)
        decision = turn.show(state.latest_roll())
        has_busted = sum(state.showing[SHOTGUN]) >= rules.FATAL_SHOTGUNS
        if decision == ROLL and has_busted:
            _end_busted_turn(turn)
            decision = STOP
        self.turn = turn if decision == ROLL else None
        return decision

    def publish(self, state: _State) -> None:
        """Write a state into the package's global `GAME_STATE`, where bots read it."""
        name = self.bot.name
        names = [
            name if seat == self.seat else f"{name}'s rival {seat}" for seat in range(state.players)
        ]
        package().GAME_STATE.update(
            ORDER=names,
            SCORES=dict(zip(names, state.score, strict=False)),
            ROUND=self.round,
            CURRENT_ZOMBIE=names[state.actor],
            CURRENT_CUP=_colour_names(state.cup),
            CURRENT_HAND=_colour_names(state.showing[FOOTPRINT]),
            SHOTGUNS_ROLLED=sum(state.showing[SHOTGUN]),
            BRAINS_ROLLED=state.turn_brains,
            ROLLED_BRAINS_DETAILS=_colour_names(state.showing[BRAIN]),
            TURN_START_TIME=time.time(),
        )


def _end_busted_turn(turn: Turn) -> None:
    """Answer each further `roll()` with None, as the package does, until the bot's turn returns."""
    for _ in range(MAX_ROLLS_AFTER_A_BUST):
        if turn.show(None) == STOP:
            return
    raise RuntimeError("it keeps rolling after three shotguns")


def _published_state() -> dict[str, Any]:
    """A copy of the package's `GAME_STATE`, which a bot may keep or change."""
    return {key: copy.copy(value) for key, value in package().GAME_STATE.items()}


class ZombieDiceAgent(Agent):
    """A class with a `turn` method, as an agent. Each seat of each game has its own instance."""

    positional = False
    remembers = True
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
        self._class = bot_class
        signature = inspect.signature(bot_class)
        self._arguments = {"name": bot_class.__name__} if "name" in signature.parameters else {}
        self._arguments.update(arguments)
        try:
            signature.bind(**self._arguments)
        except TypeError as error:
            raise ZenvError(f"{name} cannot be made: {error}") from None
        self._seats: dict[tuple[int, int], _Seat] = {}  # by (row, seat)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle so that the package is patched before the bot's own code is imported or run."""
        if any(seat.turn for seat in self._seats.values()):
            raise ZenvError(f"{self.name} cannot be copied in the middle of its turn")
        module_to_import = None if self._file else self._class.__module__
        return _blank, (module_to_import,), vars(self)

    def fresh(self) -> Self:
        clone = object.__new__(type(self))  # not `copy.copy`, which `__reduce__` may refuse
        vars(clone).update(vars(self))
        clone._seats = {}
        return clone

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """The bot's decisions `[games]`. Where it rolls and will bust, it is shown that too."""
        actions = np.empty(len(rows), np.int64)
        seeds = batch.bot_bits(rows).tolist()
        busting, at_bust = busts(batch, rows)
        bust_numbers = {index: number for number, index in enumerate(busting.tolist())}
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            stack.enter_context(running(self.name, self._file))
            for index, row in enumerate(rows.tolist()):
                random.seed(seeds[index])  # these bots use `random`, and a match must repeat
                try:
                    actions[index] = self.ask(batch, row, row)
                    if actions[index] == ROLL and index in bust_numbers:
                        self.ask(at_bust, bust_numbers[index], row)
                except AgentError as error:
                    actions[index] = resign(row, error, on_fault)
        return actions

    def ask(self, games: Batch, index: int, row: int) -> int:
        """The decision in position `index` of `games`, by the instance for the game in `row`."""
        state = _State.of(games, index)
        seat = self._seats.pop((row, state.actor), None)  # it is put back only if it does not fail
        try:
            if seat is None or seat.serial != state.serial:  # each new game gets a new instance
                seat = _Seat(self._class(**self._arguments), state)
            decision = seat.decide(state)
        except (Exception, SystemExit) as error:
            raise self.blame(f"raised {describe(error)}", games.view(index)) from error
        self._seats[row, state.actor] = seat
        return decision

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Drop the instances of these games, after calling the `endGame` of any that has one."""
        finished = set(rows.tolist())
        for row, seat_number in list(self._seats):
            if row not in finished:
                continue
            seat = self._seats.pop((row, seat_number))
            if not hasattr(seat.bot, "endGame"):
                continue
            try:
                seat.publish(_State.of(batch, row))
                with running(self.name, self._file):
                    seat.bot.endGame(_published_state())
            except Exception as error:  # the game is over, and its result stands
                message = f"{self.name}.endGame raised {describe(error)}"
                warnings.warn(message, ZenvWarning, stacklevel=2)

    def act(self, *_: object) -> NoReturn:
        raise ZenvError(f"{self.name} plays whole turns, and cannot be asked about one position")

    probabilities = act  # type: ignore[assignment]


def _blank(module: str | None = None) -> ZombieDiceAgent:
    """Create an empty agent for unpickling, importing the package before the bot's module does."""
    package()
    if module:
        import_module(module)
    return object.__new__(ZombieDiceAgent)
