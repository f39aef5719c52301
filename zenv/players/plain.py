"""Bots in plain Python: `def act(view)`, or a class with such a method."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.engine.view import View
from zenv.errors import AgentError, NoSolverError, ZenvError
from zenv.players.agent import Agent
from zenv.players.sources import SourceFile, describe, running
from zenv.support.wording import brief


class PlainAgent(Agent):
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
        self._bot, self._arguments = bot, dict(arguments or {})
        # By (row, seat): the serial number of that row's game, and the class's instance for it.
        self._instances: dict[tuple[int, int], tuple[int, Any]] = {}
        self._check_signature()

    def _check_signature(self) -> None:
        bot, is_class = self._bot, inspect.isclass(self._bot)
        if not callable(getattr(bot, "act", None if is_class else bot)):
            raise ZenvError(f"{self.name} is not a function of a view, and has no act method")
        try:
            signature = inspect.signature(bot if is_class else getattr(bot, "act", bot))
            signature.bind(*([] if is_class else ["view"]), **self._arguments)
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
        over = set(rows.tolist())
        self._instances = {key: kept for key, kept in self._instances.items() if key[0] not in over}

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        seats, serials = batch.states["actor"][rows].tolist(), batch.states["serial"][rows].tolist()
        views = batch.views(rows)
        with self.running():
            for i, (row, view) in enumerate(zip(rows.tolist(), views, strict=True)):
                try:
                    actions[i] = self.ask(view, (row, seats[i]), serials[i])
                except AgentError as error:
                    actions[i] = resign(row, error, on_fault)
        return actions

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """A new instance answers for each position, so the result cannot depend on memory."""
        actions, views = np.empty(len(rows), np.int64), batch.views(rows)
        with self.running():
            for i, view in enumerate(views):
                actions[i] = self.fresh().ask(view, (0, 0), 0)
                if "rng" in vars(view):
                    complaint = "uses view.rng, so its chances cannot be known"
                    raise NoSolverError(f"{self.name} {complaint}")
        return np.eye(len(self.setup.action_names))[actions]

    def running(self) -> AbstractContextManager[None]:
        return running(self.name, self._file)

    def ask(self, view: View, place: tuple[int, int], serial: int) -> int:
        """Call the bot, and check its action. `place` is the game's row and the seat."""
        try:
            answer = self._act_for(place, serial)(view)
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

    def _act_for(self, place: tuple[int, int], serial: int) -> Callable[[View], object]:
        """The function to call. A class gets a new instance for each seat of each game."""
        if not inspect.isclass(self._bot):
            return lambda view: getattr(self._bot, "act", self._bot)(view, **self._arguments)
        if place not in self._instances or self._instances[place][0] != serial:
            self._instances[place] = serial, self._bot(**self._arguments)
        return self._instances[place][1].act
