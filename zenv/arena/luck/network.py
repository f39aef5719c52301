"""A network that estimates each side's chance of winning, and its file."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.state import RUNNING
from zenv.errors import ZenvError
from zenv.networks import logistic
from zenv.networks.architecture import Architecture
from zenv.networks.network import Network, kernels_of
from zenv.support.checking import Between, Checked, check_version
from zenv.support.hashing import row_hashes
from zenv.support.tensors import read_tensors, write_tensors

NETWORK_FILE = "win-chances.safetensors"
VERSION = 1
MIN_WORLDS, MAX_WORLDS = 16, 256


class _Description(Checked):
    version: Annotated[int, Between(1, VERSION)] = VERSION
    game: str
    players: int
    network: Architecture
    worlds: Annotated[int, Between(MIN_WORLDS, MAX_WORLDS)]


class WinChanceNetwork:
    """From the actor's `features` to the chance that each *side* wins, starting at the actor's.

    In a competitive game each seat is a side. In a co-operative game the team is the only one.
    """

    def __init__(self, setup: Setup, architecture: Architecture, worlds: int = MAX_WORLDS) -> None:
        """The weights start at zero. `worlds` is how often luck adjustment redraws each move."""
        self.setup, self.architecture, self.worlds = setup, architecture, worlds
        self.sides = 1 if setup.game.cooperative else setup.players
        outputs = {"actions": self.sides, "row_actions": []}
        self.network = Network(architecture.blueprint(setup, "features") | outputs)

    def __call__(self, games: Batch) -> np.ndarray:
        """Each side's chance in seat order, or its result in a finished game. `[games, sides]`"""
        return self.predict(games, games.observe(games.rows, "features")[0])

    def predict(self, games: Batch, features: np.ndarray) -> np.ndarray:
        """The same, given the actors' `features`, which are `[games, inputs]`."""
        # A move often has few outcomes, so that most of its redrawn worlds look alike.
        _, distinct, copy_of, _ = np.unique_all(row_hashes(features))
        states, chances = games.states, np.empty((len(games), self.sides), np.float32)
        kernels_of(logistic.__name__).predict(self.network.workspace(), features, distinct, chances)
        by_seat = self.rotated(chances[distinct[copy_of]], -states["actor"])
        is_running = states["ending"][:, None] == RUNNING
        return np.where(is_running, by_seat, states["won"][:, : self.sides])

    def rotated(self, values: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Rotate each row of `values [games, sides]` to start at its entry `first [games]`."""
        orders = (np.arange(self.sides)[:, None] + np.arange(self.sides)) % self.sides
        return np.take_along_axis(values, orders.take(first, axis=0, mode="wrap"), axis=1)

    def save(self, path: Path) -> None:
        table = {"game": self.setup.game.name, "players": self.setup.players}
        description = _Description.check(
            table | {"network": self.architecture, "worlds": self.worlds}
        )
        write_tensors(path, self.network.weights, description.model_dump(mode="json"))

    @classmethod
    def load(cls, path: Path, setup: Setup) -> Self:
        """Read a file, or the one in a folder. It may have been fitted with other options."""
        path = path / NETWORK_FILE if path.is_dir() else path
        weights, stored = read_tensors(path, "win-chance network")
        check_version(stored, "win-chance network", VERSION, path)
        if not isinstance(stored, dict) or "worlds" not in stored:
            raise ZenvError(f"{path} is not a win-chance network; `zenv fit-luck` makes one")
        found = _Description.check(stored, path)
        if (found.game, found.players) != (setup.game.name, setup.players):
            raise ZenvError(f"{path} was fitted for {found.game} with players={found.players}")
        loaded = cls(setup, found.network, found.worlds)
        try:
            loaded.network.load(weights)
        except ValueError:
            raise ZenvError(f"{path} was fitted for another layout of observations") from None
        if not np.isfinite(loaded.network.flat_weights).all():
            raise ZenvError(f"{path} holds weights that are not finite")
        return loaded
