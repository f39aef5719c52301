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
from typing import Any, NoReturn, cast

import numpy as np
import psutil
from numba.core import event

from zenv.contests.folders import Submission
from zenv.contests.messages import (
    MAX_COMPLAINT_LENGTH,
    Choose,
    Finish,
    Forget,
    Load,
    SharedProgress,
    ShowRolls,
    Traits,
)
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


class _Pipes:
    """This process's line to zenv. It takes over standard input and output, away from the bot."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what the bot prints must not be taken for an answer

    def has_request(self) -> bool:
        """Wait for zenv. Returns False once it has closed the pipe."""
        return bool(self._requests.peek())

    def receive(self) -> Any:
        return pickle.load(self._requests)

    def reply(self, message: dict[str, Any]) -> None:
        os.write(self._replies, json.dumps(message).encode() + b"\n")

    def complain(self, complaint: str) -> None:
        self.reply({"complaint": complaint[:MAX_COMPLAINT_LENGTH]})


class _HostedBot:
    """Puts zenv's requests to the loaded bot. It raises `AgentError` at the bot's first fault."""

    def __init__(self, agent: Agent, progress: SharedProgress) -> None:
        self._agent = agent
        self._progress = progress
        self._setup = agent.setup
        self._games = Batch.blank(agent.setup, 0)

    def handle(self, request: Choose | ShowRolls | Finish) -> dict[str, str]:
        """Carry out a request, and return the reply. Actions go to the shared memory instead."""
        if isinstance(request, Finish):
            return self._finish(request)
        if isinstance(request, ShowRolls):
            self._show_rolls(request)
        elif isinstance(self._agent, PlainAgent):
            self._choose_from_views(self._agent, request)
        else:
            self._choose_from_records(request)
        return {}

    def _decode(self, states: bytes) -> Batch:
        return Batch(self._setup, np.frombuffer(bytearray(states), self._setup.dtype))

    def _decode_into_rows(self, rows: np.ndarray, states: bytes) -> Batch:
        """A batch with the games at their original rows, by which an agent tells them apart."""
        if rows.max() >= len(self._games):
            self._games = Batch.blank(self._setup, int(rows.max()) + 1)
        self._games.states[rows] = self._decode(states).states
        return self._games

    def _choose_from_views(self, agent: PlainAgent, request: Choose) -> None:
        """Ask a plain bot about each game, with the views that zenv has made."""
        games = self._decode(request.states)
        seats = games.states["actor"].tolist()
        serials = games.states["serial"].tolist()
        view_numbers = request.view_numbers.tolist()
        masks = request.masks.tolist()
        keys = request.keys.tolist()
        record = self._progress.record
        with agent.running():
            for index, row in enumerate(request.rows.tolist()):
                view = View(
                    games, index, view_numbers[index], masks[index], keys[index], seats[index]
                )
                record(index, agent.ask(view, row, seats[index], serials[index]))

    def _choose_from_records(self, request: Choose) -> None:
        """Ask any other agent: a `Policy` about a block of games at a time, others about one."""
        games = self._decode_into_rows(request.rows, request.states)
        games_per_call = BLOCK if isinstance(self._agent, PolicyAgent) else 1
        for first in range(0, len(request.rows), games_per_call):
            rows = request.rows[first : first + games_per_call]
            faults_by_row: dict[int, AgentError] = {}
            actions = self._agent.choose(games, rows, faults_by_row.__setitem__)
            for offset, action in enumerate(actions.tolist()):
                if rows[offset] in faults_by_row:
                    raise faults_by_row[rows[offset]]
                self._progress.record(first + offset, action)

    def _show_rolls(self, request: ShowRolls) -> None:
        zombiedice_agent = cast(Any, self._agent)
        games = self._decode(request.states)
        keys = request.keys.tolist()
        for index, row in enumerate(request.rows.tolist()):
            random.seed(keys[index])
            self._progress.record(index, zombiedice_agent.ask(games, index, row))

    def _finish(self, request: Finish) -> dict[str, str]:
        games = self._decode_into_rows(request.rows, request.states)
        with warnings.catch_warnings(record=True) as caught:
            self._agent.finish(games, request.rows)
        return {"warning": str(caught[0].message)} if caught else {}


def _load(request: Load) -> Agent:
    """Run the bot's code, with zenv's import path and game, and return it as an agent."""
    sys.path += [entry for entry in request.search_path if entry not in sys.path]
    if request.game_file:
        sources.run(request.game_file)
    setup = pickle.loads(request.pickled_setup)
    sys.dont_write_bytecode = True  # leave no __pycache__ in other people's folders
    source = request.source
    if isinstance(source, Submission):
        agent = source.load(request.name, setup)
    elif isinstance(source, bytes):
        agent = resolve(pickle.loads(source), setup)
    else:
        agent = resolve(source, setup)
    agent.name = request.name
    return agent


def _traits(agent: Agent, forks: bool) -> Traits:
    """What zenv must know about a bot, which follows from the kind of agent that it loaded as."""
    plays_whole_turns = type(agent).__name__ == "ZombieDiceAgent"  # without importing that game
    is_function = isinstance(agent, PlainAgent) and not agent.remembers
    is_sampling_policy = isinstance(agent, PolicyAgent) and agent.policy.sample
    return Traits(
        plays_whole_turns=plays_whole_turns,
        draws_random_numbers=plays_whole_turns or is_sampling_policy,
        remembers=not is_function and not isinstance(agent, PolicyAgent),
        forks=forks,
    )


def _can_fork() -> bool:
    """Whether the bot has no threads, which a fork would lose, and no processes of its own."""
    return psutil.Process().num_threads() == 1 and not descendants(os.getpid())


def _run_as_fork_server(setup: Setup, progress: SharedProgress) -> None:
    """Keep this process as a snapshot of the freshly loaded bot, and return only in forks of it.

    A fork that exits with `_FORGET_STATUS` is replaced. If it ends in any other way, this process
    ends in the same way, so that the supervisor reports the right cause.
    """
    random_state = random.getstate()
    has_kernels = False
    while True:
        if progress.has_compiled and not has_kernels:  # load them once here, not in every fork
            _load_kernels(setup)
            has_kernels = True
        gc.freeze()  # or a fork's collector would write to every page, and so copy it
        child = os.fork()
        if child == 0:
            die_with_parent()
            random.setstate(random_state)  # a fork reseeds it, but the bot may have set a seed
            return
        _, wait_status = os.waitpid(child, 0)
        exit_code = os.waitstatus_to_exitcode(wait_status)
        if exit_code != _FORGET_STATUS:
            _end_likewise(exit_code)


def _load_kernels(setup: Setup) -> None:
    """Have a built-in bot make one move, which loads the game's compiled code."""
    game = Batch.dealt(setup, np.zeros(1, np.uint64))
    resolve("random", setup).act(game.view(0))


def _end_likewise(exit_code: int) -> NoReturn:
    """End this process with a child's exit code. A negative one is the signal that killed it."""
    if exit_code < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-exit_code, signal.SIG_DFL)
        os.kill(os.getpid(), -exit_code)
    os._exit(exit_code)


def _bare_complaint(error: AgentError, name: str) -> str:
    """An error's message without the bot's name and the position, which zenv adds itself."""
    message = str(error).removeprefix(f"{name} ")
    complaint, _, _ = message.rpartition(", in this position:")
    return complaint or message


def main() -> None:
    """Load the bot that zenv names, and answer requests until there are no more."""
    progress = SharedProgress.open(int(sys.argv.pop()))
    event.register("numba:compiler_lock", _CompileListener(progress))
    pipes = _Pipes()
    pipes.receive()  # the greeting
    pipes.reply({})

    load: Load = pipes.receive()
    try:
        agent = _load(load)
    except Exception as error:
        pipes.complain(str(error) if isinstance(error, ZenvError) else sources.describe(error))
        return
    traits = _traits(agent, forks=load.forgets and _can_fork())
    if traits.forks:
        _run_as_fork_server(agent.setup, progress)
    pipes.reply(traits._asdict())  # each new fork sends this too, as the reply to `Forget`

    bot = _HostedBot(agent, progress)
    while pipes.has_request():
        request = pipes.receive()
        if isinstance(request, Forget):
            os._exit(_FORGET_STATUS)
        try:
            pipes.reply(bot.handle(request))
        except AgentError as error:
            pipes.complain(_bare_complaint(error, agent.name))


if __name__ == "__main__":
    main()
