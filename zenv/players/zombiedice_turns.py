"""Pausing a `zombiedice` bot in the middle of its turn.

Such a bot plays a whole turn in one call, and calls `zombiedice.roll()` for each roll. So each turn
runs in a thread of its own, which `roll()` parks until the engine comes back with the dice. Only
one of these threads ever runs at a time.
"""

import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any

from zenv.games.zombie_dice.rules import ROLL, STOP
from zenv.players.zombiedice_package import this_thread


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

        this_thread.roll = roll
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
