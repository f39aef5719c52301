"""A small game whole, as arrays: `zenv.model`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.exact.exploring import GameGraph, Plan, explore
from zenv.engine.exact.identity import find_views, viewer_for
from zenv.engine.exact.model_error import doubt_of_model
from zenv.engine.exact.proofs import Doubt, refine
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
    error_bound: float = 0.0
    """The most by which leaving out `max_turns`, and clipping fields that saturate, can have moved
    a seat's score under best play."""

    def __repr__(self) -> str:
        edges = sum(matrix.nnz for matrix in self.transitions)
        return f"<Model of {len(self.actors):,} positions and {edges:,} transitions>"


class _Positions(Sequence[View]):
    """Makes views on demand, since millions of them would take gigabytes."""

    def __init__(self, batch: Batch, keys: np.ndarray) -> None:
        """`keys [positions]` are the hashes of the views."""
        self._batch = batch
        self._order = np.argsort(keys)
        self._sorted_keys = keys[self._order]
        self._viewer = viewer_for(batch.setup, sees_turn=False)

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
        found = self.find(world)[0]
        if found < 0:
            raise ZenvError(f"no game reaches this position:\n{view}")
        return int(found)

    def find(self, games: Batch) -> np.ndarray:
        """`[games]`: the number of each one's position; else of it as clipped; else -1."""
        places = find_views(self._sorted_keys, games, games.rows, self._viewer)
        return np.append(self._order, -1)[places]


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
    """List all the positions of a game that has no hidden field.

    Args:
        reward: `win` or `shaped`.
        one_turn: Model the problem of scoring the most in one turn, if the game defines that.

    Raises:
        NoSolverError: If the game is too large, or its view leaves out something that matters. That
            includes the turn, if `max_turns` can change the result of best play.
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

        def attempt(plan: Plan) -> _Attempt:
            graph = explore(setup, plan, bar)
            return _attempt(graph, doubt_of_model(graph, bar))

        found = refine(setup, attempt, Plan(reward=reward))
    return _model_of(found)


class _Attempt(NamedTuple):
    graph: GameGraph
    doubt: Doubt
    nodes: np.ndarray  # [positions]: one node with each view
    positions: _Positions
    numbers: np.ndarray  # [nodes]: the position that stands for each; -1 for the deal or an ending


def _attempt(graph: GameGraph, doubt: Doubt) -> _Attempt:
    """Merge the nodes that look alike. One on the frontier joins that of its clipped view."""
    nodes = graph.in_order_found(graph.positions[graph.twins[graph.positions] == graph.positions])
    positions = _Positions(graph.nodes.take(nodes), graph.views[nodes])
    numbers = np.full(len(graph.nodes), -1)
    numbers[nodes] = np.arange(len(nodes))
    numbers = numbers[graph.twins]
    numbers[graph.frontier] = positions.find(graph.nodes.take(graph.frontier))
    if (numbers[graph.frontier] < 0).any():  # a deeper search may find that view
        doubt = doubt._replace(frontier=1.0)
    return _Attempt(graph, doubt, nodes, positions, numbers)


def _model_of(found: _Attempt) -> Model:
    """A graph as a model: of its positions alone, and with a matrix for each action."""
    from scipy.sparse import csr_array

    graph, nodes = found.graph, found.nodes
    setup = graph.setup
    action_count = len(setup.action_names)
    is_kept = found.numbers >= 0
    merging = csr_array(
        (np.ones(is_kept.sum()), found.numbers[is_kept], np.append(0, np.cumsum(is_kept))),
        shape=(len(graph.nodes), len(nodes)),
    )
    chances = graph.moves.chances  # it has a row for each node and action
    return Model(
        positions=found.positions,
        actors=graph.actors[nodes].astype(np.int64),
        action_names=setup.action_names,
        legal=graph.legal[nodes],
        transitions=[
            (chances[nodes * action_count + action] @ merging).sorted_indices()
            for action in range(action_count)
        ],
        rewards=graph.moves.rewards[nodes],
        start=(chances[[graph.deal * action_count]] @ merging).toarray()[0],
        game=setup.game,
        error_bound=found.doubt.total,
    )
