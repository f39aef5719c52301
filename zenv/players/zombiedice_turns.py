"""Pausing a `zombiedice` bot in the middle of its turn.

Such a bot plays a whole turn in one call, and calls `zombiedice.roll()` for each roll. So each turn
runs in a thread of its own, which `roll()` parks until the engine comes back with the dice. Only
one of these threads ever runs at a time.
"""

import logging
import os
import queue
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import chdir
from functools import cache, wraps
from types import ModuleType
from typing import Any

from zenv.errors import missing_extra
from zenv.games.zombie_dice.rules import ROLL, STOP
from zenv.players.sources import loading

_SHOWS = ("runTournament", "runWebGui")

_this_thread = threading.local()


@cache
def package() -> ModuleType:
    """`zombiedice`, imported without its change of folder and its logging set-up.

    Its `roll` is replaced by one that asks the engine in our threads, and is the same elsewhere.
    Its tournament and web page, which most bot files end by starting, do nothing while we load one.
    """
    guard = logging.NullHandler()  # basicConfig does nothing if the root logger has a handler
    logging.root.addHandler(guard)
    try:
        with chdir(os.curdir):
            import zombiedice
    except ModuleNotFoundError:
        raise missing_extra("zombiedice", "a zombiedice bot") from None
    finally:
        logging.root.removeHandler(guard)

    theirs = zombiedice.roll

    def roll() -> Any:
        return getattr(_this_thread, "roll", theirs)()

    ours = {name: _unless_loading(getattr(zombiedice, name)) for name in _SHOWS} | {"roll": roll}
    for name, replacement in ours.items():
        original = getattr(zombiedice, name)
        for module in list(sys.modules.values()):  # also wherever it was imported by name
            if getattr(module, "__dict__", {}).get(name) is original:
                setattr(module, name, replacement)
    return zombiedice


def _unless_loading(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        return None if loading.get() else function(*arguments, **keywords)

    return guarded


class _Abandoned(BaseException):
    """Unwinds a parked turn whose game has gone."""


class Turn:
    """One call of a bot's `turn`, paused at each `roll()` after the first."""

    def __init__(self, play: Callable[[], None]) -> None:
        self._to_bot: queue.SimpleQueue = queue.SimpleQueue()
        self._from_bot: queue.SimpleQueue = queue.SimpleQueue()
        arguments = play, self._to_bot, self._from_bot
        threading.Thread(target=self._run, args=arguments, daemon=True).start()
        weakref.finalize(self, self._to_bot.put, _Abandoned).atexit = False

    @staticmethod
    def _run(play: Callable[[], None], to_bot: Any, from_bot: Any) -> None:
        def roll() -> Any:
            from_bot.put(ROLL)
            if (dice := to_bot.get()) is _Abandoned:
                raise _Abandoned
            return dice

        _this_thread.roll = roll
        try:
            play()
            from_bot.put(STOP)
        except BaseException as error:
            from_bot.put(error)

    def wish(self) -> int:
        """Wait until the bot rolls again or ends its turn."""
        if isinstance(wish := self._from_bot.get(), BaseException):
            raise wish
        return wish

    def show(self, dice: dict[str, Any] | None) -> int:
        self._to_bot.put(dice)
        return self.wish()
