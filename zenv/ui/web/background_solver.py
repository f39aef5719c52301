"""Solving a game for the server, in a process of its own, which can be stopped at any moment.

That process runs this module, and leaves its result in the cache of solutions.
"""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress

from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.loading import resolve
from zenv.ui.web.guard import RefusalError

MAX_SOLVES = 4
POLL_SECONDS = 1.0
UNWANTED_SECONDS = 30.0
"""A solve is killed when no request has wanted it for this long, which outlasts a move."""


class StillSolvingError(ZenvError):
    """The solve is still running, and the client chose to ask again instead of waiting."""


class BackgroundSolver:
    """Used from the event loop only. All who need the same solution share one solve."""

    def __init__(self) -> None:
        self._solves: dict[str, asyncio.Task[bool]] = {}
        self._timeouts: dict[str, asyncio.TimerHandle] = {}
        self._slots = asyncio.Semaphore(MAX_SOLVES)

    async def solve(self, solution: str, agent: str, setup: Setup, wait: bool) -> None:
        """Wait until the named solution is cached, by a process that loads `agent` to compute it.

        Without `wait`, raise `StillSolvingError` after a second, and leave the solve running.
        """
        task = self._solves.get(solution)
        if task is None:
            task = asyncio.create_task(self._run(agent, setup))
            task.add_done_callback(lambda _: self._solves.pop(solution))
            self._solves[solution] = task
        while not task.done():
            self._postpone_timeout(solution, task)
            await asyncio.wait([task], timeout=POLL_SECONDS)
            if not wait and not task.done():
                raise StillSolvingError("working out perfect play for these options")
        if task.cancelled() or not task.result():
            raise RefusalError(503, "the solver was stopped before it had finished")

    def _postpone_timeout(self, solution: str, task: asyncio.Task[bool]) -> None:
        """Have the solve cancelled `UNWANTED_SECONDS` from now, and no sooner."""
        if solution in self._timeouts:
            self._timeouts[solution].cancel()
        self._timeouts[solution] = task.get_loop().call_later(UNWANTED_SECONDS, task.cancel)

    async def stop(self) -> None:
        """Cancel every solve, and wait until their processes have ended."""
        tasks = list(self._solves.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, agent: str, setup: Setup) -> bool:
        """Run the solving process, and return whether it finished. Cancelling this kills it."""
        request = json.dumps([agent, setup.game.name, setup.stored_options])
        async with self._slots:
            process = await asyncio.create_subprocess_exec(
                sys.executable,
                "-P",
                "-m",
                __name__,
                stdin=asyncio.subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # import the same zenv
            )
            try:
                await process.communicate(request.encode())
            except asyncio.CancelledError:
                with suppress(ProcessLookupError):
                    process.kill()
            return await process.wait() == 0


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a terminal's Ctrl-C should print no traceback
    if hasattr(os, "nice"):
        os.nice(10)  # games that are being played come first
    agent, game, options = json.load(sys.stdin)
    with suppress(ZenvError):  # the server loads the agent next, and reports what is wrong
        resolve(agent, Setup(game, options))
