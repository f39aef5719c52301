"""Solving a game for the server, in a process of its own, which can be stopped at any moment.

That process runs this module, and leaves its result in the cache of solutions.
"""

import asyncio
import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.loading import resolve
from zenv.web.guard import RefusalError

MAX_SOLVES = 4
POLL_SECONDS = 1.0
UNWANTED_SECONDS = 30.0
"""A solve is killed when no request has wanted it for this long, which outlasts a move."""


class StillSolvingError(ZenvError):
    """The solve is still running, and the client chose to ask again instead of waiting."""


@dataclass
class _Solve:
    task: asyncio.Task[bool] = field(init=False)
    last_wanted: float = field(default_factory=time.monotonic)


class BackgroundSolver:
    """Used from the event loop only. All who need the same table share one solve."""

    def __init__(self) -> None:
        self._solves: dict[str, _Solve] = {}
        self._slots = asyncio.Semaphore(MAX_SOLVES)
        self._stopping = False

    async def solve(self, table: str, agent: str, setup: Setup, wait: bool) -> None:
        """Wait for the solution `table`, which loading `agent` in another process computes.

        Without `wait`, raise `StillSolvingError` after a second, and leave the solve running.
        """
        if (solve := self._solves.get(table)) is None:
            solve = self._solves[table] = _Solve()
            solve.task = asyncio.create_task(self._run(solve, agent, setup))
            solve.task.add_done_callback(lambda _: self._solves.pop(table))
        while not solve.task.done():
            solve.last_wanted = time.monotonic()
            await asyncio.wait([solve.task], timeout=POLL_SECONDS)
            if not (wait or solve.task.done()):
                raise StillSolvingError("working out perfect play for these options")
        if not solve.task.result():
            raise RefusalError(503, "the solver was stopped before it had finished")

    async def stop(self) -> None:
        self._stopping = True
        await asyncio.gather(*(solve.task for solve in self._solves.values()))

    async def _run(self, solve: _Solve, agent: str, setup: Setup) -> bool:
        """Run the solving process for as long as somebody wants it. Returns whether it finished."""

        def wanted() -> bool:
            return not self._stopping and time.monotonic() < solve.last_wanted + UNWANTED_SECONDS

        async with self._slots:
            if not wanted():
                return False
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __name__),
                stdin=asyncio.subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # import the same zenv
            )
            request = json.dumps([agent, setup.game.name, setup.stored_options])
            finished = asyncio.create_task(process.communicate(request.encode()))
            try:
                while wanted() and not finished.done():
                    await asyncio.wait([finished], timeout=0.2)
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                await finished
        return process.returncode == 0


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # games that are being played come first
    agent, game, options = json.load(sys.stdin)
    with suppress(ZenvError):  # the server loads the agent next, and reports what is wrong
        resolve(agent, Setup(game, options))


if __name__ == "__main__":
    try:
        _main()
    except KeyboardInterrupt:  # a terminal's Ctrl-C reaches this process as well as the server
        sys.exit(130)
