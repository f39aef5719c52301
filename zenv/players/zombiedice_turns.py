"""Running a `zombiedice` bot's turn on a thread, so that it can be paused at each roll."""

import os
import queue
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from zenv.games.zombie_dice.rules import ROLL, STOP
from zenv.players.zombiedice_package import this_thread

IDLE_THREAD_SECONDS = 1

_Jobs = queue.SimpleQueue[Callable[[], None]]


class _Abandoned(BaseException):
    """Raised in a paused turn whose game is gone, to free its thread."""


class _DaemonThreads:
    """Runs each job at once, reusing threads, since starting one costs more than a bot's turn.

    `ThreadPoolExecutor` would wait at exit for the turns that are still paused.
    """

    def __init__(self) -> None:
        self._idle: list[_Jobs] = []  # each idle thread's queue
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._idle.clear)  # a fork has none of the threads

    def start(self, job: Callable[[], None]) -> None:
        """Hand the job to an idle thread, or to a new one."""
        try:
            jobs = self._idle.pop()
        except IndexError:
            jobs = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=[jobs], daemon=True).start()
        jobs.put(job)

    def _serve(self, jobs: _Jobs) -> None:
        """A thread's life: do the jobs in its queue, and end once it has been idle for a while."""
        while True:
            try:
                job = jobs.get(timeout=IDLE_THREAD_SECONDS)
            except queue.Empty:
                if self._retire(jobs):
                    return
            else:
                job()
                del job  # or an idle thread would keep the bot alive
                self._idle.append(jobs)

    def _retire(self, jobs: _Jobs) -> bool:
        """Take a thread off the idle list. Returns False if `start` has just claimed it."""
        try:
            self._idle.remove(jobs)
        except ValueError:
            return False
        return True


_threads = _DaemonThreads()


class Turn:
    """One call of a bot's `turn` method, paused whenever it calls `zombiedice.roll()`.

    Such a bot plays a whole turn in one call, whereas the engine asks for one decision at a time.
    So the call runs in its own thread, in which `roll()` blocks until `show` supplies the dice.
    """

    def __init__(self, play: Callable[[], None]) -> None:
        """Start `play`, which makes that call."""
        # The thread must not refer to `self`, or an abandoned turn would never be collected.
        to_bot = queue.SimpleQueue[Any]()  # dice
        from_bot = queue.SimpleQueue[Any]()  # decisions, or an exception
        self._to_bot = to_bot
        self._from_bot = from_bot

        def roll() -> Any:
            from_bot.put(ROLL)
            dice = to_bot.get()
            if dice is _Abandoned:
                raise _Abandoned
            return dice

        def run() -> None:
            this_thread.roll = roll
            try:
                play()
                from_bot.put(STOP)
            except BaseException as error:
                from_bot.put(error)

        _threads.start(run)
        free_thread_when_collected = weakref.finalize(self, to_bot.put, _Abandoned)
        free_thread_when_collected.atexit = False

    def decision(self) -> int:
        """Wait for the bot's next decision: `ROLL` if it calls `roll()`, `STOP` if it returns."""
        decision = self._from_bot.get()
        if isinstance(decision, BaseException):
            raise decision
        return decision

    def show(self, dice: dict[str, Any] | None) -> int:
        """Return `dice` from the bot's pending `roll()`, and wait for its next decision."""
        self._to_bot.put(dice)
        return self.decision()
