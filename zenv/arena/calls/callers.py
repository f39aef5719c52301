"""Making Python bots' calls: here and now, or several at a time on threads."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol

from zenv.arena.match import pieces
from zenv.players.answers import Answer, cancel_calls
from zenv.players.neighbours import all_at_once
from zenv.players.plain import PlainAgent, Question

SECONDS_BETWEEN_LOOKS = 0.1  # at the progress and at Ctrl-C, while no answer comes
GRACE_SECONDS = 5
"""How long the calls in flight still have when a match ends early, since they are paid for."""

Answered = tuple[Question, Answer]
Keep = Callable[[Question, Answer], None]
"""Called with each answer as soon as there is one, in the thread that has got it."""


class Caller(Protocol):
    def submit(self, agent: PlainAgent, asked: Sequence[Question]) -> None: ...

    def answered(self) -> Generator[Answered, None, None]:
        """Yield some of what has been submitted, which may be nothing yet."""


class _Call(NamedTuple):
    agent: PlainAgent
    asked: Sequence[Question]


def _make(call: _Call, keep: Keep) -> Iterator[Answered]:
    agent, asked = call
    answers = agent.answer_all(asked) if agent.takes_batches else map(agent.answer, asked)
    answered = zip(asked, answers, strict=True)
    if agent.takes_batches:  # all are kept first, since the caller leaves at a failure
        answered_at_once = list(answered)
        for question, answer in answered_at_once:
            keep(question, answer)
        yield from answered_at_once
        return
    for question, answer in answered:
        keep(question, answer)
        yield question, answer


class InlineCaller:
    """Calls in our own thread, in the order of submission."""

    def __init__(self, keep: Keep) -> None:
        self._keep = keep
        self._waiting: list[_Call] = []

    def submit(self, agent: PlainAgent, asked: Sequence[Question]) -> None:
        self._waiting.append(_Call(agent, asked))

    def answered(self) -> Generator[Answered, None, None]:
        while self._waiting:
            call = self._waiting.pop(0)
            with call.agent.running():
                yield from _make(call, self._keep)


class ThreadedCaller:
    """Each call in flight has a thread. That of an `async def` only waits for the event loop."""

    def __init__(self, keep: Keep, concurrency: int, views_at_once: int) -> None:
        self._keep = keep
        self._concurrency = concurrency
        self._views_at_once = views_at_once
        self._calls: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[list[Answered] | BaseException] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._unanswered = 0
        self._is_closed = False

    def submit(self, agent: PlainAgent, asked: Sequence[Question]) -> None:
        for piece in pieces(len(asked), self._views_at_once if agent.takes_batches else 1):
            self._calls.put(_Call(agent, asked[piece.start : piece.stop]))
            self._unanswered += 1
            if len(self._threads) < min(self._unanswered, self._concurrency):
                # Daemons, unlike those of an executor, let Ctrl-C end a program whose call hangs.
                self._threads.append(threading.Thread(target=self._work, daemon=True))
                self._threads[-1].start()

    def _work(self) -> None:
        for call in iter(self._calls.get, None):
            if self._is_closed:
                continue
            try:
                self._results.put(list(_make(call, self._keep)))
            except BaseException as error:
                self._results.put(error)

    def answered(self) -> Generator[Answered, None, None]:
        results = []
        with suppress(queue.Empty):
            results.append(self._results.get(timeout=SECONDS_BETWEEN_LOOKS))
        while not self._results.empty():
            results.append(self._results.get())
        self._unanswered -= len(results)
        for result in results:
            if isinstance(result, BaseException):
                raise result
            yield from result

    def close(self, grace_seconds: float) -> None:
        """Start no more calls, wait a while for those in flight, and cancel any that can be."""
        self._is_closed = True
        for _ in self._threads:
            self._calls.put(None)
        deadline = time.monotonic() + grace_seconds
        try:
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))
        finally:
            cancel_calls({thread.ident or 0 for thread in self._threads if thread.is_alive()})


@contextmanager
def open_caller(
    agents: Sequence[PlainAgent], keep: Keep, concurrency: int, views_at_once: int
) -> Iterator[Caller]:
    if concurrency == 1:
        yield InlineCaller(keep)
        return
    caller = ThreadedCaller(keep, concurrency, views_at_once)
    grace_seconds = GRACE_SECONDS
    with all_at_once({agent.file.folder for agent in agents if agent.file}):
        try:
            yield caller
        except KeyboardInterrupt:
            grace_seconds = 0
            raise
        finally:
            caller.close(grace_seconds)
