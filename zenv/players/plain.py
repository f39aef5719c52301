"""Bots in plain Python: `def act(view)`, or a class with such a method or with `act_batch`."""

import copy
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.engine.view import View, has_drawn_lots
from zenv.errors import NoSolverError, ZenvError
from zenv.players.agent import Agent, one_hot
from zenv.players.answers import Answer, GaveUp, awaited, shortened
from zenv.players.sources import SourceFile, describe, running
from zenv.support.wording import brief

ACT_BATCH = "act_batch"


class Question(NamedTuple):
    """A position. The other fields tell which instance of a class is to answer."""

    view: View
    row: int = 0
    seat: int = 0
    serial: int = 0  # the game's number, which changes when a new game is dealt in the same row


def questions(batch: Batch, rows: np.ndarray) -> list[Question]:
    seats = batch.states["actor"][rows].tolist()
    serials = batch.states["serial"][rows].tolist()
    return list(map(Question, batch.views(rows), rows.tolist(), seats, serials))


class PlainAgent(Agent):
    """Asks a function or an object about views. A class with `act` is made anew for each game."""

    games_at_once = 512

    def __init__(
        self,
        name: str,
        setup: Setup,
        bot: Any,
        arguments: Mapping[str, Any] | None = None,
        file: SourceFile | None = None,
    ) -> None:
        self.file = file  # first, so that unpickling runs the file before it looks for the bot
        super().__init__(name, setup)
        self._bot = bot
        self._arguments = dict(arguments or {})
        self._instances: dict[tuple[int, int], tuple[int, Any]] = {}  # by row and seat
        self._notes: dict[int, str] = {}
        self.takes_batches = hasattr(bot, ACT_BATCH) or getattr(bot, "__name__", "") == ACT_BATCH
        self._check_signature()
        if self.takes_batches and inspect.isclass(bot):
            self._bot = self._only_instance()
            self._arguments = {}
        self.remembers = inspect.isclass(self._bot)

    def _method_of(self, bot: Any) -> Any:
        """What to call with a view, or with a list of them."""
        return getattr(bot, ACT_BATCH if self.takes_batches else "act", bot)

    def _check_signature(self) -> None:
        """Refuse a bot that could not be made with its arguments, or called with a view."""
        act = self._method_of(self._bot)
        if not callable(act) or inspect.isclass(act):
            raise ZenvError(f"{self.name} is not a function of a view, and has no act method")
        try:
            if inspect.isclass(self._bot):
                inspect.signature(self._bot).bind(**self._arguments)
            else:
                inspect.signature(act).bind("view", **self._arguments)
        except TypeError as error:
            raise ZenvError(
                f"{self.name} cannot be called: {error}. A bot takes a view; wrap a function of "
                "observations and masks in zenv.Policy"
            ) from None
        except ValueError:
            pass  # a built-in with no signature to check

    def _only_instance(self) -> Any:
        try:
            with self.running():
                return self._bot(**self._arguments)
        except (Exception, SystemExit) as error:
            raise ZenvError(f"cannot make {self.name}: {describe(error)}") from error

    def fresh(self) -> Self:
        copied = copy.copy(self)
        copied._instances = {}
        copied._notes = {}
        return copied

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        if self._instances:
            for row in rows.tolist():
                for seat in range(self.setup.players):
                    self._instances.pop((row, seat), None)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """Ask the bot about each game. A game in which it fails is forfeited."""
        asked = questions(batch, rows)
        actions = []
        self._notes = {}
        with self.running():
            answers = self.answer_all(asked) if self.takes_batches else map(self.answer, asked)
            for question, answer in zip(asked, answers, strict=True):
                if answer.error:
                    resign(question.row, answer.error, on_fault)
                if answer.note is not None:
                    self._notes[question.row] = answer.note
                actions.append(answer.action)
        return np.array(actions, np.int64)

    def latest_notes(self) -> Mapping[int, str]:
        return self._notes

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        next_view = batch.viewer()
        actors = batch.states["actor"]
        serials = batch.states["serial"]

        def choose() -> int:
            with self.running():
                answer = self.answer(Question(next_view(), 0, actors.item(0), serials.item(0)))
            if answer.error:
                raise answer.error
            return answer.action

        return choose

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Certainty of the bot's action, `[games, actions]`. A bot that draws lots is refused.

        A new instance answers for each position, so the result cannot depend on memory.
        """
        asked = [Question(view, serial=number) for number, view in enumerate(batch.views(rows))]
        agent = self.fresh()
        actions = []
        with self.running():
            answers = agent.answer_all(asked) if self.takes_batches else map(agent.answer, asked)
            for question, answer in zip(asked, answers, strict=True):
                if answer.error:
                    raise answer.error
                if has_drawn_lots(question.view):
                    complaint = "uses view.rng, so its chances cannot be known"
                    raise NoSolverError(f"{self.name} {complaint}")
                actions.append(answer.action)
        return one_hot(np.array(actions, np.int64), self.setup)

    def running(self) -> AbstractContextManager[None]:
        """The context that must surround calls of `answer` and `answer_all`."""
        return running(self.name, self.file)

    def answer(self, question: Question) -> Answer:
        """Call the bot. Threads may do so at once, for different games."""
        if self.takes_batches:
            return self.answer_all([question])[0]
        try:
            returned = awaited(self._act_function(question)(question.view))
        except (Exception, SystemExit) as error:
            return self._failure(f"raised {describe(error)}", question.view, error)
        return self._understood(returned, question.view)

    def answer_all(self, asked: Sequence[Question]) -> list[Answer]:
        """Call `act_batch`, with up to `games_at_once` views at a time."""
        if len(asked) > self.games_at_once:
            starts = range(0, len(asked), self.games_at_once)
            parts = (asked[start : start + self.games_at_once] for start in starts)
            return [answer for part in parts for answer in self.answer_all(part)]
        views = [question.view for question in asked]
        try:
            returned = list(awaited(self._shared_function(list(views))))
        except (Exception, SystemExit) as error:
            return [self._failure(f"raised {describe(error)}", view, error) for view in views]
        if len(returned) != len(views):
            complaint = f"returned {len(returned):,} answers for {len(views):,} views"
            return [self._failure(complaint, view) for view in views]
        return list(map(self._understood, returned, views))

    def _understood(self, returned: Any, view: View) -> Answer:
        """From an action's number or name, or from that and a note."""
        named, note = (
            returned if type(returned) is tuple and len(returned) == 2 else (returned, None)
        )
        if note is not None:
            if not isinstance(note, str):
                return self._failure(f"returned {brief(returned)}, whose note is no text", view)
            note = shortened(note)
            if named is None:
                return Answer(RESIGN, note, GaveUp.of(self.name, note))
        try:
            action = self.setup.check_action(named)
        except (ZenvError, OverflowError):
            return self._failure(f"returned {brief(returned)}, which is no action", view)
        if action not in view.legal_actions:
            name = self.setup.action_names[action]
            return self._failure(f"played the illegal action {action} ({name})", view)
        return Answer(action, note)

    def _failure(self, complaint: str, view: View, cause: BaseException | None = None) -> Answer:
        error = self.blame(complaint, view)
        error.__cause__ = cause
        return Answer(RESIGN, error=error)

    @property
    def _shared_function(self) -> Callable[[Any], Any]:
        """For a bot that is the same in every game."""
        act = self._method_of(self._bot)
        return functools.partial(act, **self._arguments) if self._arguments else act

    def _act_function(self, question: Question) -> Callable[[View], object]:
        """The function to call with a view. A class gets an instance for each seat of each game."""
        if not self.remembers:
            return self._shared_function
        place = question.row, question.seat
        if place not in self._instances or self._instances[place][0] != question.serial:
            self._instances[place] = question.serial, self._bot(**self._arguments)
        _, instance = self._instances[place]
        return instance.act
