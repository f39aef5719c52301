"""What a Python bot's call returns: an action, perhaps with a note, perhaps yet to be awaited."""

import asyncio
import functools
import inspect
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from typing import Any, NamedTuple

from zenv.errors import AgentError
from zenv.support.wording import brief

MAX_NOTE_LENGTH = 10_000

_making_loop = threading.Lock()
_awaiting: dict[int, Future] = {}  # by the id of the thread that is waiting


class GaveUp(AgentError):
    """A bot has answered `(None, note)`. That forfeits its game, and stops no match."""

    @classmethod
    def of(cls, name: str, note: str | None) -> "GaveUp":
        return cls(f"{name} gave up: {brief(note, 200)}")


class Answer(NamedTuple):
    action: int
    """`RESIGN`, if there is an error."""
    note: str | None = None
    error: AgentError | None = None


def shortened(note: str) -> str:
    """A note within the limit. Its call may have been paid for, so a long one is no fault."""
    note = note.encode(errors="replace").decode()  # half a surrogate pair could not be printed
    return note if len(note) <= MAX_NOTE_LENGTH else note[: MAX_NOTE_LENGTH - 1] + "…"


def awaited(returned: Any) -> Any:
    """What a call has returned, or for an `async def` what it comes to. This blocks the thread."""
    if isinstance(returned, int | str | tuple) or not inspect.isawaitable(returned):
        return returned
    future = asyncio.run_coroutine_threadsafe(_outcome(returned), _event_loop())
    _awaiting[threading.get_ident()] = future
    try:
        result, error = future.result()
    finally:
        del _awaiting[threading.get_ident()]
        future.cancel()  # after Ctrl-C
    if error:
        raise error
    return result


async def _outcome(awaitable: Awaitable) -> tuple[Any, BaseException | None]:
    """Its result or its error. Raised, a `SystemExit` would stop the loop for every bot."""
    try:
        return await awaitable, None
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return None, error


def cancel_calls(threads: set[int]) -> None:
    """Cancel what these threads are awaiting."""
    for thread in threads:
        future = _awaiting.get(thread)
        if future:
            future.cancel()


def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, since a client keeps its connections in its first.

    It has a thread of its own, as that of a notebook is running a loop already.
    """
    with _making_loop:
        return _loop_of(os.getpid())


@functools.cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="zenv-async-bots", daemon=True).start()
    return loop
