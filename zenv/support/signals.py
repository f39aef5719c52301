"""Turning Ctrl-C and SIGTERM into a request to stop at the next safe point."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType


@dataclass
class StopRequest:
    """True once a signal has arrived. `signal` is then its number."""

    signal: int = 0

    def __bool__(self) -> bool:
        return bool(self.signal)


@contextmanager
def handling(number: int, handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Handle a signal inside the block. Off the main thread, where Python cannot, do nothing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous_handler)


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Inside the block, the first Ctrl-C or SIGTERM only sets the request. A second one raises."""
    request = StopRequest()

    def request_stop(number: int, frame: object) -> None:
        if request:
            raise KeyboardInterrupt
        request.signal = number

    with handling(signal.SIGINT, request_stop), handling(signal.SIGTERM, request_stop):
        yield request


class _Terminated(BaseException):
    """Raised on SIGTERM. Not `SystemExit`, which inside a bot would count as the bot's fault."""


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into an exception, so that `finally` blocks run and delete temporary files."""

    def unwind(number: int, frame: object) -> None:
        raise _Terminated

    try:
        with handling(signal.SIGTERM, unwind):
            yield
    except _Terminated:
        raise SystemExit(128 + signal.SIGTERM) from None
