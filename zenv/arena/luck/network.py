"""A network that estimates each side's chance of winning, and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pydantic

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.networks import logistic
from zenv.networks.architecture import Architecture
from zenv.networks.network import Network, kernels_of
from zenv.players.bots import bot_names
from zenv.players.roster import roster
from zenv.support.checking import Between, Checked, check_version
from zenv.support.hashing import row_hashes
from zenv.support.tensors import read_tensors, write_tensors
from zenv.support.wording import brief

NETWORK_FILE = "win-chances.safetensors"
VERSION = 2
MAX_TEACHERS = 4
MIN_WORLDS, MAX_WORLDS = 16, 256


class _Description(Checked):
    version: Annotated[int, Between(1, VERSION)] = VERSION
    game: str
    players: int
    network: Architecture
    worlds: Annotated[int, Between(MIN_WORLDS, MAX_WORLDS)]
    teachers: Annotated[tuple[str, ...], pydantic.Field(max_length=MAX_TEACHERS)] = ()


class WinChanceNetwork:
    """From the actor's `features` to the chance that each *side* wins, starting at the actor's.

    In a competitive game each seat is a side. In a co-operative game the team is the only one.
    A chance depends on who plays on, so a network may have a *head* for each of several teachers.
    """

    def __init__(
        self,
        setup: Setup,
        architecture: Architecture,
        worlds: int = MAX_WORLDS,
        teachers: Sequence[str] = (),
    ) -> None:
        """The weights start at zero.

        Args:
            worlds: How often luck adjustment redraws each move.
            teachers: With several heads, the built-in agent of each, the strongest first.
        """
        self.setup = setup
        self.architecture = architecture
        self.worlds = worlds
        self.teachers = tuple(teachers)
        self.heads = max(len(teachers), 1)
        self.sides = 1 if setup.game.cooperative else setup.players
        outputs = {"actions": self.heads * self.sides, "row_actions": []}
        self.network = Network(architecture.blueprint(setup, "features") | outputs)

    def __call__(self, games: Batch) -> np.ndarray:
        """`[games, heads, sides]`: the chances in seat order, or a finished game's scores."""
        features, _ = games.observe(games.rows, "features")
        return self.predict(games, features)

    def predict(self, games: Batch, features: np.ndarray) -> np.ndarray:
        """The same, given the actors' `features`, which are `[games, inputs]`."""
        # A move often has few outcomes, so that most of its redrawn worlds look alike.
        _, distinct, copy_of, _ = np.unique_all(row_hashes(features))
        outputs = np.empty((len(games), self.heads * self.sides), np.float32)
        kernels_of(logistic.__name__).predict(self.network.workspace(), features, distinct, outputs)
        from_actor = outputs[distinct[copy_of]].reshape(len(games), self.heads, self.sides)
        by_seat = self.rotated(from_actor, -games.states["actor"])
        is_running = games.states["ending"] == RUNNING
        results = games.results().scores[:, None, : self.sides].astype(np.float32)
        return np.where(is_running[:, None, None], by_seat, results)

    def rotated(self, values: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Rotate the sides of `values [games, heads, sides]` to start at side `first [games]`."""
        order = (first[:, None] + np.arange(self.sides)) % self.sides
        return np.take_along_axis(values, order[:, None], axis=2)

    def save(self, path: Path) -> None:
        description = _Description(
            game=self.setup.game.name,
            players=self.setup.players,
            network=self.architecture,
            worlds=self.worlds,
            teachers=self.teachers,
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
        for teacher in found.teachers:  # a file must not name code to run
            if teacher not in (*bot_names(setup.game), *roster(setup.game.name)):
                raise ZenvError(f"{path}: its teacher {brief(teacher)} is not a built-in agent")
        loaded = cls(setup, found.network, found.worlds, found.teachers)
        try:
            loaded.network.load(weights)
        except ValueError:
            raise ZenvError(f"{path} was fitted for another layout of observations") from None
        if not np.isfinite(loaded.network.flat_weights).all():
            raise ZenvError(f"{path} holds weights that are not finite")
        return loaded
