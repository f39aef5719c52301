"""The one interface that every kind of player has."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, overload

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import CompiledBot, OnFault
from zenv.engine.setup import Setup
from zenv.engine.view import View, setup_of
from zenv.errors import AgentError, ZenvError

FORFEITS = (
    "knows no masks, and forfeits by an illegal move (to play its best legal one, end its name in "
    ":mask=true)"
)


class Opinion(NamedTuple):
    """What an agent thinks of some positions."""

    probabilities: np.ndarray
    """`[games, actions]`"""
    values: np.ndarray | None = None
    """`[games]`: a network's estimate of the return, in the units that it was trained on."""


def one_hot(actions: np.ndarray, setup: Setup) -> np.ndarray:
    """Probabilities `[games, actions]` that are certain of these actions, `[games]`."""
    return np.eye(len(setup.action_names))[actions]


class Agent(ABC):
    """A player of one game with one set of options. `zenv.load_agent` makes them.

    In its methods, `batch` holds games, as `View.world` and `Replay.position` return them, and
    `rows` is an int64 array `[games]` of indices into that batch.
    """

    compiled: CompiledBot | None = None
    """For a built-in bot, what the kernels need to play it without Python."""
    positional: bool = True
    """Whether its play depends on the position alone, so that a solver can judge it."""
    thread_safe: bool = False
    """Whether several threads may call `choose` at once, each for games of its own."""
    remembers: bool = False
    """Whether it may keep a memory of a game, and so cannot be put back in the middle of one."""
    knows_masks: bool = True
    """If not, an illegal move is its way of playing. It forfeits that game, and stops no match."""
    games_at_once: int = 1 << 14
    """How many games of a match to keep in flight; slow agents want fewer, to show progress."""
    source: Any = None
    """What it was loaded from, so that it can be loaded again for other options."""

    def __init__(self, name: str, setup: Setup) -> None:
        self.name = name
        self.setup = setup

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.setup.game.name}>"

    @abstractmethod
    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """A legal action for the actor of each of some running games, as int64 `[games]`.

        If the agent fails in a game, it calls `on_fault(row, error)` and forfeits that game.
        Without `on_fault`, it raises the error. One that knows no masks just answers `RESIGN`.
        """

    def latest_notes(self) -> Mapping[int, str]:
        """By row, the notes that came with the actions of the last `choose`."""
        return {}

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        """`choose` for a batch of one game, to call again and again. It may have less overhead."""
        return lambda: int(self.choose(batch, batch.rows)[0])

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """The chance that `choose` picks each action, as `[games, actions]`."""
        return one_hot(self.choose(batch, rows), self.setup)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        """Like `probabilities`, but a policy gives its distribution even if it never samples."""
        return Opinion(self.probabilities(batch, rows))

    @overload
    def act(self, view: View) -> int: ...

    @overload
    def act(self, view: Sequence[View]) -> list[int]: ...

    def act(self, view: View | Sequence[View]) -> int | list[int]:
        """The action's number for a `View`, or a list for a list. `agent(view)` does the same."""
        if type(view) is View and self.thread_safe:
            action = self._desk().ask(view)
            if action is not None:
                return action
        if isinstance(view, list | tuple) and not view:
            return []
        games = Batch.of_views(view)
        if games.setup != self.setup:
            raise ZenvError(f"{self.name} was loaded for {self.setup}, not for {games.setup}")
        if len(games.running()) < len(games):
            raise ZenvError("the game is over")
        actions = self.choose_or_raise(games, games.rows).tolist()
        return actions[0] if isinstance(view, View) else actions

    def _desk(self) -> "_Desk":
        """This thread's, made on first use."""
        desks = vars(self).get("_desks") or vars(self).setdefault("_desks", threading.local())
        if not hasattr(desks, "desk"):
            desks.desk = _Desk(self)
        return desks.desk

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_desks"}

    def choose_or_raise(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`choose`, for a caller that has no use for a forfeit."""
        actions = self.choose(batch, rows)
        if (actions == RESIGN).any():
            raise self.blame(FORFEITS, batch.view(rows[np.argmax(actions == RESIGN)]))
        return actions

    def __call__(self, view: Any) -> Any:
        return self.act(view)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:  # noqa: B027
        """Tell the agent that some games are over, so that it can forget them."""

    def fresh(self) -> Self:
        """The same agent, with no memory of any game. One that keeps none returns itself."""
        return self

    def for_setup(self, setup: Setup) -> "Agent":
        """The same agent, for the same game and spaces with other options."""
        other = copy.copy(self.fresh())
        other.setup = setup
        return other

    def blame(self, complaint: str, view: View) -> AgentError:
        """The error for a failure at `view`. Its message is the agent's name and `complaint`."""
        return AgentError(f"{self.name} {complaint}, in this position:\n{view}")


OnMove = Callable[[Batch, np.ndarray, np.ndarray], None]
"""Called as `on_move(batch, rows, actions)` before the moves are made, perhaps by many threads."""


class _Desk:
    """A game of its own that an agent is bound to, and into which single views are copied."""

    def __init__(self, agent: Agent) -> None:
        self._setup = agent.setup
        self._record = bytearray(agent.setup.blank.tobytes())
        game = Batch.of_records(agent.setup, self._record)
        self._endings = game.states["ending"]
        self._choose = agent.bound_to(game)

    def ask(self, view: View) -> int | None:
        """The agent's action; None for a view that it cannot be asked about."""
        if setup_of(view) != self._setup:
            return None
        self._record[:] = view._record
        return self._choose() if self._endings.item() == RUNNING else None


class ObservedAgent(Agent):
    """Wraps an agent to report its moves. A wrapped built-in bot is therefore asked from Python."""

    def __init__(self, agent: Agent, on_move: Sequence[OnMove]) -> None:
        super().__init__(agent.name, agent.setup)
        self._agent = agent
        self._on_move = on_move
        self.thread_safe = agent.thread_safe

    def fresh(self) -> Self:
        return type(self)(self._agent.fresh(), self._on_move)

    def for_setup(self, setup: Setup) -> Agent:
        return ObservedAgent(self._agent.for_setup(setup), self._on_move)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        self._agent.finish(batch, rows)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = self._agent.choose(batch, rows, on_fault)
        for report in self._on_move:
            report(batch, rows, actions)
        return actions
