"""A small game whole, as arrays: `zenv.model`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.exact.exploring import GameGraph, explore, position_keys, viewer_for
from zenv.engine.exact.kernels import ENDINGS
from zenv.engine.game import Game, find_game
from zenv.engine.setup import Setup, merge_options
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.progress import Progress, progress_bar

_VIEWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A game as a Markov decision process, in which each position has a seat that acts.

    The values of the actions are `rewards[:, a] + transitions[a] @ values`.
    """

    positions: Sequence[View]
    """The actor's view of each position. `positions.index(view)` is quick."""
    actors: np.ndarray
    """`[positions]`"""
    action_names: tuple[str, ...]
    legal: np.ndarray
    """bool `[positions, actions]`"""
    transitions: list[Any]
    """For each action, a SciPy CSR array `[positions, positions]`. What a row lacks of 1 is the
    chance that the game ends. An illegal action's row is empty."""
    rewards: np.ndarray
    """`[positions, actions, players]`: each seat's expected reward for the move."""
    start: np.ndarray
    """`[positions]`: the chance that the first decision is there."""
    game: Game
    """What is modelled. Give it to a simulator or an environment to sample the same process."""

    def __repr__(self) -> str:
        edges = sum(matrix.nnz for matrix in self.transitions)
        return f"<Model of {len(self.actors):,} positions and {edges:,} transitions>"


class _Positions(Sequence[View]):
    """Makes views on demand, since millions of them would take gigabytes."""

    def __init__(self, graph: GameGraph) -> None:
        self._batch = graph.positions
        self._keys = graph.keys  # [positions]: the hash of each
        self._order = np.argsort(graph.keys)
        self._viewer = viewer_for(graph.positions.setup, is_for_solver=False)

    def __len__(self) -> int:
        return len(self._batch)

    @overload
    def __getitem__(self, index: int) -> View: ...

    @overload
    def __getitem__(self, index: slice) -> list[View]: ...

    def __getitem__(self, index: int | slice) -> View | list[View]:
        rows = self._batch.rows[index]
        if rows.ndim == 0:
            return self._batch.view(int(rows))
        return self._batch.views(rows.copy())

    def __iter__(self) -> Iterator[View]:
        for first in range(0, len(self), _VIEWS_AT_ONCE):
            yield from self[first : first + _VIEWS_AT_ONCE]

    def index(self, view: Any, start: int = 0, stop: int | None = None) -> int:
        """The number of a view's position, found by binary search on the positions' hashes."""
        world = Batch.of_views(view)
        self._batch.setup.require_same(world.setup, "the model", "the view")
        key = position_keys(world, world.rows, self._viewer)[0]
        rank = np.searchsorted(self._keys, key, sorter=self._order)
        found = self._order[min(rank, len(self) - 1)]
        if self._keys[found] != key:
            raise ZenvError(f"no game reaches this position:\n{view}")
        return int(found)


@entry_point
def model(
    game: Game | str,
    *,
    reward: str = "win",
    one_turn: bool = False,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Model:
    """List all the positions of a game that has no hidden field. It ignores `max_turns`.

    Args:
        reward: `win` or `shaped`.
        one_turn: Model the problem of scoring the most in one turn, if the game defines that.

    Raises:
        NoSolverError: If the game is too large, or its view leaves out something that matters.
    """
    game = find_game(game)
    reward = choice("reward", reward, ("win", "shaped"))
    if one_turn:
        if game.one_turn is None:
            raise ZenvError(f"{game.name} has no one-turn problem")
        game = game.one_turn
        reward = "shaped"
    setup = Setup(game, merge_options(options, more_options))
    with progress_bar(progress, "listing positions") as bar:
        graph = explore(setup, bar, reward)
    return _model_of(graph)


def _model_of(graph: GameGraph) -> Model:
    """A graph as a model: without the nodes for the endings, and with a matrix for each action."""
    positions = graph.positions
    setup = positions.setup
    action_count = len(setup.action_names)
    first_row = ENDINGS * action_count  # `graph.moves` has a row for each node and action
    return Model(
        positions=_Positions(graph),
        actors=positions.states["actor"].astype(np.int64),
        action_names=setup.action_names,
        legal=positions.masks(positions.rows),
        transitions=[
            graph.moves[first_row + action :: action_count][:, ENDINGS:]
            for action in range(action_count)
        ],
        rewards=graph.rewards[ENDINGS:],
        start=graph.start[ENDINGS:],
        game=setup.game,
    )
