"""All seats of many games, for a user's own search."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES, Batch
from zenv.engine.chance import check_seed, derive, game_keys
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup, merge_options
from zenv.engine.state import RUNNING
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.support.capacity import require_memory
from zenv.support.checking import check_int
from zenv.support.threads import thread_count


class Simulator:
    """Many games in which you move for every seat, for a search of your own.

    A clone keeps the hidden cards and the future dice, so a search that must not cheat calls
    `resample` on it, or starts from `load`.

    Args:
        game: A game's name, or a `Game`.
        num_games: How many games.
        seed: As for `reset`.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.
    """

    def __init__(
        self,
        game: Game | str,
        num_games: int = 1,
        seed: int | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        **more_options: Any,
    ) -> None:
        options = merge_options(options, more_options)
        setup, count = Setup(game, options), check_int("num_games", num_games, 1, MAX_GAMES)
        _require_room(setup, count, "num_games")
        self._batch = Batch.blank(setup, count)
        self.reset(seed)

    def __len__(self) -> int:
        return len(self._batch)

    def reset(self, seed: int | None = None) -> None:
        """Deal every game anew.

        Args:
            seed: Game n is then game n of a match with this seed. None draws a new one.
        """
        self._batch.deal(self._batch.rows, game_keys(check_seed(seed), self._batch.rows))

    def load(self, view: View) -> None:
        """Put every game in one position, each with hidden cards and future dice of its own.

        Args:
            view: The position. The simulator takes on its options too.
        """
        world = view.world()
        if world.setup.game is not self._batch.setup.game:
            raise ZenvError(f"this view is of {view.game}, not of {self._batch.setup.game.name}")
        batch = self._batch = world.take(np.zeros(len(self), np.int64))
        batch.resample(batch.rows, derive(world.bot_bits(world.rows), batch.rows))

    def clone(self, games: Any = None) -> Self:
        """Copy some games.

        Args:
            games: Any NumPy index into the games, repeats allowed. By default, all.

        Returns:
            An independent `Simulator` of those games.
        """
        twin, rows = object.__new__(type(self)), self._rows(slice(None) if games is None else games)
        _require_room(self._batch.setup, len(rows), "the number of games to clone")
        twin._batch = self._batch.take(rows)
        return twin

    def resample(self, seed: int | None = None) -> None:
        """Redraw, differently in each game, all that the players cannot know.

        Args:
            seed: Fixes the draw. None draws a new one.
        """
        self._batch.resample(self._batch.rows, game_keys(check_seed(seed), self._batch.rows))

    def step(self, actions: Any) -> None:
        """Make one move in each game. A finished game ignores its action.

        Args:
            actions: Of shape (num_games,).

        Raises:
            IllegalActionError: If any action is illegal. No game has then moved.
        """
        batch = self._batch
        checked = batch.setup.check_actions(actions, len(batch))
        batch.require_legal(batch.rows, checked)
        batch.play(batch.rows, checked)

    def play_out(self, agents: AgentLike = "random") -> np.ndarray:
        """Play every game to its end.

        Args:
            agents: One agent for all seats, or a list with one for each.

        Returns:
            `outcomes()`, of shape (num_games, players).
        """
        setup = self._batch.setup
        players = [resolve(agent, setup) for agent in as_list(agents)]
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
        """The seat that is to act in each game, as int64 of shape (num_games,)."""
        return self._batch.states["actor"].astype(np.int64)

    def done(self) -> np.ndarray:
        """Whether each game is over, as bools of shape (num_games,)."""
        return self._batch.states["ending"] != RUNNING

    def masks(self) -> np.ndarray:
        """The actors' legal actions, as bools of shape (num_games, actions)."""
        return self._batch.masks(self._batch.rows)

    def observations(self, encoding: str = "features", seat: int | None = None) -> Any:
        """What one seat may know in each game.

        Args:
            encoding: `features`, `onehot` or `dict`.
            seat: Whose observations; by default, each game's actor's.

        Returns:
            An array of shape (num_games, size), or under `dict` a dict of such arrays.
        """
        last_seat = self._batch.setup.players - 1
        observer = THE_ACTOR if seat is None else check_int("seat", seat, 0, last_seat)
        needed = len(self) * self._batch.setup.encoder(encoding).layout.size * 4
        require_memory(needed, f"the observations of {len(self):,} games", "num_games")
        return self._batch.observe(self._batch.rows, encoding, observer)[0]

    def outcomes(self) -> np.ndarray:
        """The `win` rewards, as floats of shape (num_games, players). They are 0 until the end."""
        return self._batch.collect_rewards(self._batch.rows)

    def endings(self) -> list[str]:
        """The name of each game's ending, which is `running` until it is over."""
        return [self._batch.setup.endings[ending] for ending in self._batch.states["ending"]]

    def view(self, game: int = 0) -> View:
        """One game's position, as a plain bot takes it.

        Args:
            game: Its index.

        Returns:
            The actor's `View`.
        """
        return self._batch.views(self._rows(game))[0]

    def render(self, game: int = 0) -> str:
        """One game, for people to read.

        Args:
            game: Its index.

        Returns:
            Its text.
        """
        return self._batch.text(self._rows(game)[0])

    def _rows(self, games: Any) -> np.ndarray:
        try:
            return np.array(self._batch.rows[games]).reshape(-1)
        except IndexError as error:
            raise ZenvError(f"games: {error}") from None


def _require_room(setup: Setup, count: int, setting: str) -> None:
    needed = count * (setup.dtype.itemsize + 48)  # a record, its row, and its keys as it is dealt
    require_memory(needed, f"{count:,} games of {setup.game.name}", setting)
