"""The simulator: many games in which the user moves for every seat, for search or imitation."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES, Batch
from zenv.engine.chance import check_seed, derive, game_keys
from zenv.engine.endings import RUNNING
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup, merge_options
from zenv.engine.solver import exact_chances, solver_for
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.players.spec import known_names
from zenv.support.capacity import require_memory
from zenv.support.checking import check_int, choice
from zenv.support.entry_points import entry_point
from zenv.support.threads import thread_count

GameIndex = ArrayLike | slice | None
"""Any NumPy index into the games. None selects all of them."""

_INDEX_BYTES = 48  # for each game, beside its record: its row index and its keys


class Simulator:
    """Many games in which you move for every seat, for a search of your own or to label positions.

    A parameter named `games` takes any NumPy index into the games, such as `done()`, and by default
    selects them all.

    Args:
        reward: What `step` pays: `win` or `shaped`.
    """

    @entry_point
    def __init__(
        self,
        game: Game | str,
        num_games: int = 1,
        seed: int | None = None,
        *,
        reward: str = "win",
        options: Mapping[str, Any] | None = None,
        **more_options: Any,
    ) -> None:
        options = merge_options(options, more_options)
        setup = Setup(game, options)
        count = check_int("num_games", num_games, 1, MAX_GAMES)
        _require_memory_for(setup, count, "num_games")
        self._shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
        self._seed: int | None = None
        self._clones = 0  # made since the last seed
        self._batch = Batch.blank(setup, count)
        self.reset(seed)

    def __len__(self) -> int:
        return len(self._batch)

    def reset(self, seed: int | None = None, games: GameIndex = None) -> None:
        """Deal some games anew. Game n is then game n of a match with the same seed."""
        rows = self._rows(games)
        self._batch.deal(rows, game_keys(check_seed(seed), rows))
        if seed is not None:
            self._seed = check_seed(seed)
            self._clones = 0
        self._discard_rewards(rows)

    def load(self, view: View | Sequence[View], games: GameIndex = None) -> None:
        """Put games in one position, or in one from a list each, and redraw their cards and dice.

        Without `games`, the simulator also takes on the options of the views. The new cards and
        dice follow from the view, and from the last seed that the simulator was given, if any.
        """
        batch = self._batch
        is_single = isinstance(view, View)
        positions = view.world() if isinstance(view, View) else Batch.of_views(view)
        rows = batch.rows if games is None else self._rows(games)
        if games is not None or positions.setup.game is not batch.setup.game:
            batch.setup.require_same(positions.setup, "the simulator", "the view")
        if not is_single and len(positions) != len(rows):
            raise ZenvError(f"give one view or a list of {len(rows):,}, not {len(positions):,}")
        batch.setup = positions.setup
        # Each game's key mixes bits from its view with its own row and the simulator's seed.
        batch.setup.kernels.load(
            batch.states, rows, positions.states, _salts(self._seed, len(batch))
        )
        self._discard_rewards(rows)

    def _discard_rewards(self, rows: np.ndarray) -> None:
        """Drop the shaped rewards earned so far, so that the next `step` pays only for its move."""
        if self._shaped:
            self._batch.collect_rewards(rows, shaped=True)

    def clone(self, games: GameIndex = None, *, exact: bool = False) -> Self:
        """An independent `Simulator` with copies of some games. An index may repeat a game.

        Each copy gets its own future dice, and its own deal of all that the actor cannot see. They
        follow from the simulator's seed, and differ from call to call.

        Args:
            exact: Keep the real dice and cards, as `copy.deepcopy` does. A search would then cheat.
        """
        rows = self._rows(games)
        _require_memory_for(self._batch.setup, len(rows), "the number of games to clone")
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        clone._batch = self._batch.take(rows)
        if not exact:
            copies = clone._batch
            game_bits = copies.bot_bits(copies.rows)  # each game's own, yet unrelated to its dice
            keys = derive(derive(game_bits, self._clones), copies.rows)
            copies.resample(copies.rows, keys)
            self._clones += 1
        return clone

    def resample(self, seed: int | None = None) -> None:
        """Redraw the future dice and all that the actor cannot see, differently in each game."""
        self._batch.resample(self._batch.rows, game_keys(check_seed(seed), self._batch.rows))

    def step(self, actions: ArrayLike) -> np.ndarray:
        """Play `actions [num_games]`, and return the rewards, `[num_games, players]`.

        A finished game ignores its action, and pays 0. If any action is illegal, no game moves, and
        this raises `IllegalActionError`.
        """
        batch = self._batch
        checked = batch.setup.check_actions(actions, len(batch))
        batch.require_legal(batch.rows, checked)
        return batch.play_for_rewards(batch.rows, checked, self._shaped)

    def play_out(self, agents: AgentLike = "random") -> np.ndarray:
        """Finish every game, with one agent or with one for each seat. Returns `outcomes()`."""
        setup = self._batch.setup
        players = [self._agent(agent) for agent in as_list(agents)]
        if len(players) not in (1, setup.players):
            raise ZenvError(f"give one agent or {setup.players}, not {len(players)}")
        self._batch.states["agent"][:, : setup.players] = np.arange(len(players))
        Lineup(players).play_out(self._batch, thread_count())
        return self.outcomes()

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action, by its number."""
        return self._batch.setup.action_names

    def actors(self) -> np.ndarray:
        """The seat that is to act in each game, as int64 of shape `[num_games]`."""
        return self._batch.states["actor"].astype(np.int64)

    def done(self) -> np.ndarray:
        """Whether each game is over, as bools of shape `[num_games]`."""
        return self._batch.states["ending"] != RUNNING

    def masks(self) -> np.ndarray:
        """The actors' legal actions, as bools of shape `[num_games, actions]`."""
        return self._batch.masks(self._batch.rows)

    def observations(self, encoding: str = "features", seat: int | None = None) -> Any:
        """The observations of one seat, by default each game's actor, as `[num_games, size]`.

        `encoding` is `features`, `onehot` or `dict`. The last gives a dict of such arrays.
        """
        observer = self._batch.setup.check_observer(seat)
        size = self._batch.setup.encoder(encoding).layout.size
        needed = len(self) * size * np.dtype(np.float32).itemsize
        require_memory(needed, f"the observations of {len(self):,} games", "num_games")
        return self._batch.observe(self._batch.rows, encoding, observer)[0]

    def outcomes(self) -> np.ndarray:
        """The `win` rewards, as floats of shape `[num_games, players]`; 0 until the end."""
        return self._batch.collect_rewards(self._batch.rows)

    def endings(self) -> list[str]:
        """The name of each game's ending, which is `running` until it is over."""
        return [self._batch.setup.endings[ending] for ending in self._batch.states["ending"]]

    def actions(self, agent: AgentLike) -> np.ndarray:
        """An agent's move in each game, as int64 `[num_games]`; 0 in a finished game.

        The moves are not played. Load a file once with `load_agent`, or it is read at every call.
        """
        return self._for_running_games(self._agent(agent).choose, np.zeros(len(self), np.int64))

    def probabilities(self, agent: AgentLike) -> np.ndarray:
        """An agent's action probabilities, `[num_games, actions]`; `[1, 0, ...]` if finished.

        A policy gives its whole distribution, even if it always plays the most likely action.
        """
        opinion = self._agent(agent).opinion
        defaults = np.zeros((len(self), len(self.action_names)))
        defaults[:, 0] = 1
        return self._for_running_games(
            lambda batch, rows: opinion(batch, rows).probabilities, defaults
        )

    def values(self, agent: AgentLike) -> np.ndarray:
        """A critic's estimate of the actor's return, `[num_games]`; 0 in a finished game.

        The agent must be a trained policy, and the unit is the reward that it was trained on.
        """
        player = self._agent(agent)

        def values(batch: Batch, rows: np.ndarray) -> np.ndarray:
            found = player.opinion(batch, rows).values
            if found is None:
                raise ZenvError(f"{player.name} has no critic; play_out can estimate its values")
            return found

        return self._for_running_games(values, np.zeros(len(self)))

    def win_chances(self) -> np.ndarray:
        """The actor's exact chance of winning after each action under best play; a draw is half.

        The shape is `[num_games, actions]`, with NaN for illegal actions and finished games. It
        raises `NoSolverError` if the game has no solver for these options.
        """
        defaults = np.full((len(self), len(self.action_names)), np.nan)
        solver_for(self._batch.setup)  # refuses even if every game is over
        return self._for_running_games(exact_chances, defaults)

    def _agent(self, agent: AgentLike) -> Agent:
        """Load an agent for these games. Only a built-in one is cached, since a file may change."""
        setup = self._batch.setup
        if isinstance(agent, str) and agent in _built_in_names(setup.game):
            return _load_once(agent, setup)
        return resolve(agent, setup)

    def _for_running_games(
        self, compute: Callable[..., np.ndarray], defaults: np.ndarray
    ) -> np.ndarray:
        """Fill the running games' rows of `defaults` with `compute(batch, rows)`, and return it."""
        rows = self._batch.running()
        if len(rows):
            defaults[rows] = compute(self._batch, rows)
        return defaults

    def views(self, games: GameIndex = None) -> list[View]:
        """The actor's `View` of each of some games."""
        return self._batch.views(self._rows(games))

    def view(self, game: int = 0) -> View:
        """The actor's `View` of the game with this index."""
        return self._batch.views(self._rows(game))[0]

    def render(self, game: int = 0) -> str:
        """The game with this index, as text for people to read."""
        return self._batch.text(self._rows(game)[0])

    def _rows(self, games: GameIndex) -> np.ndarray:
        return self._batch.check_rows(games, "games")


# Built-in agents are cached: a search names one at every move, and loading is the slow part.
_built_in_names = functools.cache(known_names)
_load_once = functools.lru_cache(maxsize=16)(resolve)


@functools.lru_cache(maxsize=2)
def _salts(seed: int | None, count: int) -> np.ndarray:
    """A number for each of so many games. A search loads with the same ones again and again."""
    rows = np.arange(count, dtype=np.uint64)
    return rows if seed is None else game_keys(seed, rows)


def _require_memory_for(setup: Setup, count: int, setting: str) -> None:
    """Raise if so many games would not fit in memory. The error says to lower `setting`."""
    needed = count * (setup.dtype.itemsize + _INDEX_BYTES)
    require_memory(needed, f"{count:,} games of {setup.game.name}", setting)
