"""Bots in plain Python: `def act(view)`, or a class with such a method."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.engine.view import View, has_drawn_lots
from zenv.errors import AgentError, NoSolverError, ZenvError
from zenv.players.agent import Agent, one_hot
from zenv.players.sources import SourceFile, describe, running
from zenv.support.wording import brief


class _Instance(NamedTuple):
    """A bot class's instance for one seat of one game."""

    serial: int  # the game's number, which changes when a new game is dealt in the same row
    bot: Any


class PlainAgent(Agent):
    """Asks a function or an object about one view at a time. A class is made anew for each game."""

    games_at_once = 512

    def __init__(
        self,
        name: str,
        setup: Setup,
        bot: Any,
        arguments: Mapping[str, Any] | None = None,
        file: SourceFile | None = None,
    ) -> None:
        self._file = file  # first, so that unpickling runs the file before it looks for the bot
        super().__init__(name, setup)
        self._bot = bot
        self._arguments = dict(arguments or {})
        self._instances: dict[tuple[int, int], _Instance] = {}  # by (row, seat)
        self._check_signature()

    def _check_signature(self) -> None:
        """Refuse a bot that could not be made with its arguments, or called with a view."""
        bot = self._bot
        is_class = inspect.isclass(bot)
        act = getattr(bot, "act", None if is_class else bot)
        if not callable(act):
            raise ZenvError(f"{self.name} is not a function of a view, and has no act method")
        try:
            if is_class:
                inspect.signature(bot).bind(**self._arguments)
            else:
                inspect.signature(act).bind("view", **self._arguments)
        except TypeError as error:
            raise ZenvError(
                f"{self.name} cannot be called: {error}. A bot takes a view; wrap a function of "
                "observations and masks in zenv.Policy"
            ) from None
        except ValueError:
            pass  # a built-in with no signature to check

    @property
    def remembers(self) -> bool:
        """Whether it keeps an instance for each game."""
        return inspect.isclass(self._bot)

    def fresh(self) -> Self:
        copied = copy.copy(self)
        copied._instances = {}
        return copied

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        finished = set(rows.tolist())
        self._instances = {
            (row, seat): instance
            for (row, seat), instance in self._instances.items()
            if row not in finished
        }

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """Ask the bot about each game in turn. A game in which it fails is forfeited."""
        actions = np.empty(len(rows), np.int64)
        seats = batch.states["actor"][rows].tolist()
        serials = batch.states["serial"][rows].tolist()
        views = batch.views(rows)
        with self.running():
            for index, (row, view) in enumerate(zip(rows.tolist(), views, strict=True)):
                try:
                    actions[index] = self.ask(view, row, seats[index], serials[index])
                except AgentError as error:
                    actions[index] = resign(row, error, on_fault)
        return actions

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        next_view = batch.viewer()
        actors = batch.states["actor"]
        serials = batch.states["serial"]

        def choose() -> int:
            with self.running():
                return self.ask(next_view(), 0, actors.item(0), serials.item(0))

        return choose

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Certainty of the bot's action, `[games, actions]`. A bot that draws lots is refused.

        A new instance answers for each position, so the result cannot depend on memory.
        """
        actions = np.empty(len(rows), np.int64)
        views = batch.views(rows)
        with self.running():
            for index, view in enumerate(views):
                actions[index] = self.fresh().ask(view, row=0, seat=0, serial=0)
                if has_drawn_lots(view):
                    complaint = "uses view.rng, so its chances cannot be known"
                    raise NoSolverError(f"{self.name} {complaint}")
        return one_hot(actions, self.setup)

    def running(self) -> AbstractContextManager[None]:
        """The context that must surround calls of `ask`."""
        return running(self.name, self._file)

    def ask(self, view: View, row: int, seat: int, serial: int) -> int:
        """Call the bot, and return its action's number. Any failure is an `AgentError`.

        `row`, `seat` and `serial` tell which instance of a class is to answer.
        """
        try:
            answer = self._act_function(row, seat, serial)(view)
        except (Exception, SystemExit) as error:
            raise self.blame(f"raised {describe(error)}", view) from error
        try:
            action = self.setup.check_action(answer)
        except (ZenvError, OverflowError):
            raise self.blame(f"returned {brief(answer)}, which is no action", view) from None
        if action not in view.legal_actions:
            name = self.setup.action_names[action]
            raise self.blame(f"played the illegal action {action} ({name})", view)
        return action

    def _act_function(self, row: int, seat: int, serial: int) -> Callable[[View], object]:
        """The function to call with a view. A class gets an instance for each seat of each game."""
        if not inspect.isclass(self._bot):
            act = getattr(self._bot, "act", self._bot)
            return lambda view: act(view, **self._arguments)
        instance = self._instances.get((row, seat))
        if instance is None or instance.serial != serial:
            instance = _Instance(serial, self._bot(**self._arguments))
            self._instances[row, seat] = instance
        return instance.bot.act
