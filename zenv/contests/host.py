"""The program that runs in a Python bot's process. `python_bot.py` is zenv's side."""

import gc
import json
import os
import pickle
import random
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any, cast

import numpy as np
import psutil
from numba.core import event

from zenv.contests.folders import Submission
from zenv.contests.python_bot import LoadRequest, SharedProgress
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.view import View
from zenv.errors import AgentError, ZenvError
from zenv.players import sources
from zenv.players.agent import Agent
from zenv.players.external.supervisor import descendants, die_with_parent
from zenv.players.loading import resolve
from zenv.players.plain import PlainAgent
from zenv.players.policy import BLOCK, PolicyAgent

_FORGET_STATUS = 113  # the exit status with which a fork asks to be replaced by a fresh one


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Tells zenv when Numba is compiling, so that the bot is not charged for that time."""

    def __init__(self, progress: SharedProgress) -> None:
        self._progress = progress

    def on_start(self, _: object) -> None:
        self._progress.compiling += 1
        self._progress.has_compiled = True

    def on_end(self, _: object) -> None:
        self._progress.compiling -= 1


class _Handlers:
    """A method for each of zenv's requests. Each raises `AgentError` at the bot's first fault."""

    def __init__(self, agent: Agent, progress: SharedProgress) -> None:
        self._agent, self._progress, self._setup = agent, progress, agent.setup
        self._games = Batch.blank(agent.setup, 0)

    def _decode(self, states: bytes) -> Batch:
        return Batch(self._setup, np.frombuffer(bytearray(states), self._setup.dtype))

    def _decode_into_rows(self, rows: np.ndarray, states: bytes) -> Batch:
        """Put games at their original row numbers, by which an agent tells its games apart."""
        if rows.max() >= len(self._games):
            self._games = Batch.blank(self._setup, int(rows.max()) + 1)
        self._games.states[rows] = self._decode(states).states
        return self._games

    def choose(self, rows: np.ndarray, states: bytes, keys: np.ndarray, *seen: np.ndarray) -> None:
        """Record the bot's action in each game. `seen` holds each view's numbers and mask."""
        agent, record = self._agent, self._progress.record
        if isinstance(agent, PlainAgent):  # use zenv's views, and so load no compiled code
            games = self._decode(states)
            columns = rows, games.states["actor"], games.states["serial"], keys, *seen
            positions = zip(*(column.tolist() for column in columns), strict=True)
            with agent.running():
                for i, (row, seat, serial, key, numbers, mask) in enumerate(positions):
                    record(i, agent.ask(View(games, i, numbers, mask, key), (row, seat), serial))
            return
        games = self._decode_into_rows(rows, states)
        step = BLOCK if isinstance(agent, PolicyAgent) else 1
        for first in range(0, len(rows), step):
            faults: dict[int, AgentError] = {}
            some = rows[first : first + step]
            for i, action in enumerate(agent.choose(games, some, faults.__setitem__).tolist()):
                if some[i] in faults:
                    raise faults[some[i]]
                record(first + i, action)

    def show_rolls(self, rows: np.ndarray, states: bytes, keys: np.ndarray) -> None:
        """Show a `zombiedice` bot each game's latest roll, and record its decision."""
        games, agent = self._decode(states), cast(Any, self._agent)
        for i, (row, key) in enumerate(zip(rows.tolist(), keys.tolist(), strict=True)):
            random.seed(key)
            self._progress.record(i, agent.ask(games, i, row))

    def finish(self, rows: np.ndarray, states: bytes) -> dict[str, str]:
        with warnings.catch_warnings(record=True) as caught:
            self._agent.finish(self._decode_into_rows(rows, states), rows)
        return {"warning": str(caught[0].message)} if caught else {}


def _load(request: LoadRequest) -> Agent:
    sys.path += [entry for entry in request.search_path if entry not in sys.path]
    if request.game_file:
        sources.run(request.game_file)
    setup, source = pickle.loads(request.pickled_setup), request.source
    sys.dont_write_bytecode = True  # leave no __pycache__ in other people's folders
    if isinstance(source, Submission):
        agent = source.load(request.name, setup)
    else:
        agent = resolve(pickle.loads(source) if isinstance(source, bytes) else source, setup)
    agent.name = request.name
    return agent


def _traits(agent: Agent) -> dict[str, bool]:
    """What zenv must know about the bot.

    `whole_turns`: it is a `zombiedice` bot, and must be shown its busts. `draws`: each move uses
    up one number of the game's random stream for bots. `remembers`: it must hear when games end.
    """
    whole_turns = type(agent).__name__ == "ZombieDiceAgent"  # without importing that game
    is_function = isinstance(agent, PlainAgent) and not agent.remembers
    return {
        "whole_turns": whole_turns,
        "draws": whole_turns or (isinstance(agent, PolicyAgent) and agent.policy.sample),
        "remembers": not is_function and not isinstance(agent, PolicyAgent),
    }


def _run_as_fork_server(setup: Setup, progress: SharedProgress) -> None:
    """Keep this process as a snapshot of the freshly loaded bot, and return only in forks of it.

    A fork that exits with `_FORGET_STATUS` is replaced. If it ends in any other way, this process
    ends in the same way, so that the supervisor reports the right cause.
    """
    random_state, is_warm = random.getstate(), False
    while True:
        if progress.has_compiled and not is_warm:  # load the kernels once, not in every fork
            resolve("random", setup).act(Batch.dealt(setup, np.zeros(1, np.uint64)).view(0))
            is_warm = True
        gc.freeze()  # or a fork's collector would write to every page, and so copy it
        if (child := os.fork()) == 0:
            die_with_parent()
            random.setstate(random_state)  # a fork reseeds it, but the bot may have set a seed
            return
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            with suppress(OSError):
                signal.signal(-status, signal.SIG_DFL)
            os.kill(os.getpid(), -status)
        if status != _FORGET_STATUS:
            os._exit(status)


def main() -> None:
    """Load the bot that zenv names, and answer requests until there are no more."""
    progress = SharedProgress.open(int(sys.argv.pop()))
    event.register("numba:compiler_lock", _CompileListener(progress))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the bot prints must not be taken for an answer

    def reply(message: dict[str, Any]) -> None:
        os.write(replies, json.dumps(message).encode() + b"\n")

    pickle.load(requests)  # an empty first request, whose reply says that the imports are done
    reply({})
    (request,) = pickle.load(requests)
    try:
        agent = _load(request)
    except Exception as error:
        cause = str(error) if isinstance(error, ZenvError) else sources.describe(error)
        reply({"complaint": cause[:1000]})
        return
    traits = _traits(agent)
    # A fork would lose the bot's threads, and share its helper processes.
    can_fork = psutil.Process().num_threads() == 1 and not descendants(os.getpid())
    if forks := request.forgets and can_fork:
        _run_as_fork_server(agent.setup, progress)
    reply({**traits, "forks": forks})

    handlers = _Handlers(agent, progress)
    while requests.peek():
        verb, *arguments = pickle.load(requests)
        if verb == "forget":
            os._exit(_FORGET_STATUS)
        try:
            reply(getattr(handlers, verb)(*arguments) or {})
        except AgentError as error:  # zenv adds the name and the position itself
            complaint = str(error).removeprefix(f"{agent.name} ").rpartition(", in this position:")
            reply({"complaint": (complaint[0] or complaint[2])[:1000]})


if __name__ == "__main__":
    main()
