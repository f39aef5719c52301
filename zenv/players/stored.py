"""Trained policies on disk."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np

from zenv.engine import Game
from zenv.engine.setup import Setup, setup_without_files
from zenv.engine.variants import Variants, Vary
from zenv.errors import ZenvError
from zenv.networks.architecture import Architecture
from zenv.networks.graph import Graph
from zenv.networks.network import Network
from zenv.players.network import NetworkAgent
from zenv.players.trained_with import TrainedWith
from zenv.support.checking import Between, Checked, check_version, one_of
from zenv.support.folder_kinds import seed_folders
from zenv.support.paths import quoted
from zenv.support.tensors import read_tensors, write_tensors
from zenv.support.wording import brief

POLICY_FILE = "policy.safetensors"
POLICY_VERSION = 2


class Description(Checked):
    """The metadata in a policy file. Version 1 has no `vary`, and no encoding `raw`."""

    version: Annotated[int, Between(1, POLICY_VERSION)]
    game: str
    options: dict[str, Any]
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    encoding: Annotated[str, one_of("features", "raw", "onehot")]
    layout: list[tuple[str, int]]
    """Each field of the observation, and how many numbers it takes."""
    actions: int
    network: Architecture

    @classmethod
    def of(
        cls, setup: Setup, encoding: str, network: Architecture, vary: Vary | None = None
    ) -> "Description":
        """The description of a policy with this network, for this setup and encoding."""
        variants = Variants(setup, vary)
        layout = setup.encoder(encoding).layout
        return cls(
            version=POLICY_VERSION,
            game=setup.game.name,
            options=variants.fixed_options,
            vary=variants.vary,
            encoding=encoding,
            layout=[(field.name, span.stop - span.start) for field, span in layout],
            actions=len(setup.action_names),
            network=network,
        )

    @property
    def trained_with(self) -> TrainedWith:
        return TrainedWith(game=self.game, options=self.options, vary=self.vary)


def save_policy(path: Path, network: Network, description: Description) -> None:
    if not np.isfinite(network.flat_weights).all():
        raise ZenvError(f"cannot write {path}: the weights are not finite")
    write_tensors(path, network.weights, description.model_dump(mode="json"))


def read_policy(path: Path) -> tuple[dict[str, np.ndarray], Description]:
    """The weights and description in a policy file, or in a run folder's."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            seeds = seed_folders(path)
            if seeds:
                example = quoted(seeds[0])
                raise ZenvError(f"{path} holds the runs of several seeds: name one, as {example}")
            raise ZenvError(f"{path} holds no {POLICY_FILE}, so it is not a run folder")
        path /= POLICY_FILE
    weights, description = read_tensors(path, "policy")
    check_version(description, "policy", POLICY_VERSION, path)
    return weights, Description.check(description, path)


class StoredPolicy:
    """A policy file that has been read, but not yet checked against any options."""

    def __init__(self, name: str, path: Path, game: Game) -> None:
        self.name = name
        self.path = path
        self._game = game
        self._weights, self.description = read_policy(path)
        if self.description.game != game.name:
            made_for = brief(self.description.game)
            raise ZenvError(f"{name} was trained on {made_for}, not on {game.name!r}")

    def setup(self) -> Setup:
        """The game and options that the policy was trained with."""
        return setup_without_files(self._game, self.description.options)

    def network(self, setup: Setup) -> Network:
        """Build the network for a setup, which must have the same observations and actions."""
        trained = self.description
        needed = Description.of(setup, trained.encoding, trained.network)
        if trained.layout != needed.layout or trained.actions != needed.actions:
            changes = trained.trained_with.differences(setup)
            cause = f": it was trained with {changes}" if changes else ""
            raise ZenvError(
                f"{self.name} was made for another layout of observations or actions{cause}"
            )
        blueprint = trained.network.blueprint(setup, trained.encoding)
        stored_shapes = {name: array.shape for name, array in self._weights.items()}
        if stored_shapes != Graph(blueprint).shapes():
            raise ZenvError(f"{self.path} is damaged: its weights do not fit its network")
        network = Network(blueprint)
        network.load(self._weights)
        if not np.isfinite(network.flat_weights).all():
            raise ZenvError(f"{self.path} holds weights that are not finite")
        return network

    def agent(self, setup: Setup, sample: bool = False) -> NetworkAgent:
        """The policy as an agent, with a warning if it was trained with other options."""
        network = self.network(setup)
        self.description.trained_with.warn_of_differences(self.name, setup)
        return NetworkAgent(self.name, setup, network, self.description.encoding, sample)


def load_policy(name: str, path: Path, setup: Setup, sample: bool = False) -> NetworkAgent:
    return StoredPolicy(name, path, setup.game).agent(setup, sample)
