"""What passes between zenv (`python_bot.py`) and a Python bot's process (`host.py`).

Requests are pickles. Replies are never unpickled: they are JSON, or numbers in `SharedProgress`.
A reply with the key `complaint` reports the bot's failure, and `notes` holds its notes by index.
"""

import ctypes
import mmap
import pickle
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from zenv.contests.folders import Submission
from zenv.engine.setup import Setup
from zenv.players import sources
from zenv.players.external.agent import POSITIONS_AT_ONCE
from zenv.players.neighbours import neighbours_in

MAX_COMPLAINT_LENGTH = 1000
MAX_NOTE_BYTES = 1 << 19
"""In one reply, but for its last note. That is half of the longest line."""


class Greeting(NamedTuple):
    """The first request. Its empty reply says that the process has finished its imports."""


class GameSource(NamedTuple):
    """How another process comes by a `Setup`, whose game may be a user's own."""

    pickled_setup: bytes
    file: str | None = None
    """A file to run first, for a game that was registered through `--load`."""
    folder: str | None = None
    """For a user's game in a module, the folder from which it is imported."""

    @classmethod
    def of(cls, setup: Setup) -> Self:
        module = sys.modules[setup.game.start.__module__]
        file = getattr(module, "__file__", None)
        if file is None or module.__name__.startswith("zenv."):
            return cls(pickle.dumps(setup))
        if module.__name__.startswith("zenv_file_"):
            return cls(pickle.dumps(setup), file=file)
        depth = module.__name__.count(".") + hasattr(module, "__path__")
        return cls(pickle.dumps(setup), folder=str(Path(file).absolute().parents[depth]))

    def setup(self) -> Setup:
        if self.file:
            sources.run(self.file)
        with neighbours_in(self.folder).activate() if self.folder else nullcontext():
            return pickle.loads(self.pickled_setup)


class Load(NamedTuple):
    """The second request: load this bot. The reply holds its `Traits`."""

    name: str
    source: Submission | str | bytes
    """A submission, an agent's name, or a pickled bot."""
    search_path: list[str]
    game: GameSource
    forgets: bool
    """Whether `Forget` may follow."""


class Traits(NamedTuple):
    """What zenv must know about a bot that has been loaded."""

    plays_whole_turns: bool = False
    """It is a `zombiedice` bot: it gets `ShowRolls` for `Choose`, and must be shown its busts."""
    draws_random_numbers: bool = False
    """Each move uses up one number of the game's random stream for bots."""
    remembers: bool = False
    """It must hear when games end."""
    forks: bool = False
    """It plays in a fork of the process that loaded it, and so it can `Forget`."""


class Choose(NamedTuple):
    """Record the bot's action in each of these games."""

    rows: np.ndarray
    """`[games]`: their rows in zenv's batch, by which an agent tells its games apart."""
    states: bytes
    """Their records, without secrets."""
    keys: np.ndarray
    """`[games]`: seeds for the bot's random numbers."""
    view_numbers: np.ndarray
    """`[games, numbers]`: the actors' views, so that the process needs no compiled code."""
    masks: np.ndarray
    """`[games, actions]`"""


class ShowRolls(NamedTuple):
    """Show a `zombiedice` bot each game's latest roll, and record its decision. See `Choose`."""

    rows: np.ndarray
    states: bytes
    keys: np.ndarray


class Finish(NamedTuple):
    """Tell the bot that these games are over. The reply may hold a `warning`."""

    rows: np.ndarray
    states: bytes


class Forget(NamedTuple):
    """Return the bot to its state just after loading."""


Request = Greeting | Load | Choose | ShowRolls | Finish | Forget


class SharedProgress(ctypes.Structure):
    """Shared memory in which the bot's process records each action as soon as it is chosen.

    That costs no system call, and after a crash or a hang it shows which position was to blame.
    """

    _fields_ = (
        ("actions", ctypes.c_int32 * POSITIONS_AT_ONCE),
        ("done", ctypes.c_uint32),  # how many positions of this request have been answered
        ("compiling", ctypes.c_int32),  # how many Numba compilations are under way
        ("has_compiled", ctypes.c_bool),
    )

    @classmethod
    def open(cls, file: int) -> Self:
        """Map the structure onto an open file, which both processes have."""
        return cls.from_buffer(mmap.mmap(file, ctypes.sizeof(cls)))

    def record(self, index: int, action: int) -> None:
        self.actions[index] = action
        self.done = index + 1
