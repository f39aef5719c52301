"""Saying which bot Ctrl-C has caught in our own process, where nothing can time it."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from zenv.errors import printable
from zenv.players.agent import Agent
from zenv.players.loading import is_python_bot

_PACKAGE = str(Path(__file__).parents[1]) + os.sep


@contextmanager
def naming_stuck_bots() -> Iterator[None]:
    """Within this, Ctrl-C names a user's bot that is thinking, and then does as it would have."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def name_it(number: int, frame: FrameType | None) -> None:
        if found := _thinker(frame):
            hint = "If it is stuck, press Ctrl-C again; --move-time makes such a bot forfeit"
            with suppress(OSError):  # not print, which the bot may be in the middle of
                os.write(2, printable(f"\nzenv: Ctrl-C came while {found}. {hint}\n").encode())
        usual(number, frame)

    signal.signal(signal.SIGINT, name_it)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _thinker(innermost: FrameType | None) -> str | None:
    where = ""
    for frame, line in traceback.walk_stack(innermost) if innermost else ():
        if not frame.f_code.co_filename.startswith(_PACKAGE):
            where = f" ({Path(frame.f_code.co_filename).name}, line {line})"
        if frame.f_code.co_name == "choose":
            agent = frame.f_locals.get("self")
            if isinstance(agent, Agent) and is_python_bot(agent, agent.setup.game):
                return f"{agent.name} was choosing a move{where}"
    return None
