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
from typing import Any

import numpy as np
import psutil
from numba.core import event

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.view import View
from zenv.errors import AgentError, ZenvError
from zenv.players import sources
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.plain import PlainAgent
from zenv.players.policy import BLOCK, PolicyAgent
from zenv.players.processes.board import Board
from zenv.players.processes.folders import Submission
from zenv.players.processes.warden import descendants, die_with_parent

_FORGOTTEN = 113  # an exit status


class _CompileWatch(event.Listener):  # type: ignore[misc]
    def __init__(self, board: Board) -> None:
        self._board = board

    def on_start(self, _: object) -> None:
        self._board.note_compiling(+1)

    def on_end(self, _: object) -> None:
        self._board.note_compiling(-1)


class _Requests:
    """A method for each thing that zenv asks. They stop at the bot's first fault."""

    def __init__(self, agent: Agent, board: Board) -> None:
        self._agent, self._board, self._setup = agent, board, agent.setup
        self._games = Batch.blank(agent.setup, 0)

    def _worlds(self, states: bytes) -> Batch:
        return Batch(self._setup, np.frombuffer(bytearray(states), self._setup.dtype))

    def _in_their_rows(self, rows: np.ndarray, states: bytes) -> Batch:
        """An agent tells games apart by their rows."""
        if rows.max() >= len(self._games):
            self._games = Batch.blank(self._setup, int(rows.max()) + 1)
        self._games.states[rows] = self._worlds(states).states
        return self._games

    def choose(self, rows: np.ndarray, states: bytes, *seen: np.ndarray) -> None:
        agent, note = self._agent, self._board.note
        if isinstance(agent, PlainAgent):  # it needs no compiled code, which is slow to load
            worlds = self._worlds(states)
            columns = rows, worlds.states["actor"], worlds.states["serial"], *seen
            positions = zip(*(column.tolist() for column in columns), strict=True)
            with agent.running():
                for i, (row, seat, serial, numbers, mask, key) in enumerate(positions):
                    note(i, agent.ask(View(worlds, i, numbers, mask, key), (row, seat), serial))
            return
        games = self._in_their_rows(rows, states)
        step = BLOCK if isinstance(agent, PolicyAgent) else 1
        for first in range(0, len(rows), step):
            faults: dict[int, AgentError] = {}
            some = rows[first : first + step]
            for i, action in enumerate(agent.choose(games, some, faults.__setitem__).tolist()):
                if some[i] in faults:
                    raise faults[some[i]]
                note(first + i, action)

    def show_busts(self, rows: np.ndarray, states: bytes) -> None:
        games = self._in_their_rows(rows, states)
        for i, row in enumerate(rows.tolist()):
            self._agent.show_bust(games, row)  # type: ignore[attr-defined]
            self._board.note(i, 0)

    def finish(self, rows: np.ndarray, states: bytes) -> dict[str, str]:
        with warnings.catch_warnings(record=True) as caught:
            self._agent.finish(self._in_their_rows(rows, states), rows)
        return {"warning": str(caught[0].message)} if caught else {}


def _load(order: dict[str, Any]) -> Agent:
    sys.path += [entry for entry in order["search_path"] if entry not in sys.path]
    if order["game_file"]:
        sources.run(order["game_file"])
    setup, source = pickle.loads(order["setup"]), order["source"]
    sys.dont_write_bytecode = True  # into other people's folders
    if isinstance(source, Submission):
        agent = source.load(order["name"], setup)
    else:
        agent = resolve(pickle.loads(source) if isinstance(source, bytes) else source, setup)
    agent.name = order["name"]
    return agent


def _traits(agent: Agent) -> dict[str, bool]:
    whole_turns = hasattr(agent, "show_bust")
    if whole_turns:
        agent.looks_ahead = False  # type: ignore[attr-defined]
    is_function = isinstance(agent, PlainAgent) and not agent.remembers
    return {
        "whole_turns": whole_turns,
        "draws": whole_turns or (isinstance(agent, PolicyAgent) and agent.policy.sample),
        "remembers": not is_function and not isinstance(agent, PolicyAgent),
    }


def _fork_until_done(setup: Setup, board: Board) -> None:
    """Return in a fork of the freshly loaded bot, and in another each time that one forgets."""
    randomness, is_warm = random.getstate(), False
    while True:
        if board.has_compiled and not is_warm:  # or each fork would load the kernels again
            resolve("random", setup).act(Batch.dealt(setup, np.zeros(1, np.uint64)).view(0))
            is_warm = True
        gc.freeze()  # the collector would write to every page, and so copy it
        if (child := os.fork()) == 0:
            die_with_parent()
            random.setstate(randomness)  # a fork reseeds it, though the bot may have chosen a seed
            return
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            with suppress(OSError):
                signal.signal(-status, signal.SIG_DFL)
            os.kill(os.getpid(), -status)
        if status != _FORGOTTEN:
            os._exit(status)


def main() -> None:
    """Load the bot that zenv names, and answer requests until there are no more."""
    board = Board(int(sys.argv.pop()))
    event.register("numba:compiler_lock", _CompileWatch(board))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the bot prints must not be taken for an answer

    def reply(message: dict[str, Any]) -> None:
        os.write(replies, json.dumps(message).encode() + b"\n")

    pickle.load(requests)
    reply({})
    (order,) = pickle.load(requests)
    try:
        agent = _load(order)
    except Exception as error:
        cause = str(error) if isinstance(error, ZenvError) else sources.describe(error)
        reply({"complaint": cause[:1000]})
        return
    traits = _traits(agent)
    # A fork would lose the bot's threads, and share its helper processes.
    is_alone = psutil.Process().num_threads() == 1 and not descendants(os.getpid())
    if forks := order["forgets"] and is_alone:
        _fork_until_done(agent.setup, board)
    reply({**traits, "forks": forks})

    answers = _Requests(agent, board)
    while requests.peek():
        verb, *arguments = pickle.load(requests)
        if verb == "forget":
            os._exit(_FORGOTTEN)
        try:
            reply(getattr(answers, verb)(*arguments) or {})
        except AgentError as error:  # zenv adds the name and the position itself
            complaint = str(error).removeprefix(f"{agent.name} ").rpartition(", in this position:")
            reply({"complaint": (complaint[0] or complaint[2])[:1000]})


if __name__ == "__main__":
    main()
