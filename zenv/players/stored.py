"""Trained policies on disk."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from zenv.checking import Between, Checked, check_version, one_of
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning, brief
from zenv.files import StrPath, exists, shipped
from zenv.players.architecture import Architecture
from zenv.players.policy import Policy, PolicyAgent
from zenv.tensors import read_tensors, write_tensors

if TYPE_CHECKING:
    from torch import nn

POLICY_FILE = "policy.safetensors"
POLICY_VERSION = 1


class Description(Checked):
    version: Annotated[int, Between(1, POLICY_VERSION)]
    game: str
    options: dict[str, Any]
    encoding: Annotated[str, one_of("features", "onehot")]
    layout: list[tuple[str, int]]
    actions: int
    network: Architecture

    @classmethod
    def of(cls, setup: Setup, encoding: str, network: Architecture) -> "Description":
        layout = setup.encoder(encoding).layout
        return cls(
            version=POLICY_VERSION,
            game=setup.game.name,
            options=setup.stored_options,
            encoding=encoding,
            layout=[(field.name, at.stop - at.start) for field, at in layout],
            actions=len(setup.action_names),
            network=network,
        )


class NetworkAgent(PolicyAgent):
    def __init__(
        self,
        name: str,
        setup: Setup,
        network: "nn.Module",
        encoding: str,
        sample: bool = False,
        padded: bool = True,
    ) -> None:
        from zenv.players.networks import NetworkFunction

        self.function = NetworkFunction(network)
        super().__init__(name, setup, Policy(self.function, encoding, sample=sample), padded)

    def values(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        observations, _ = batch.observe(rows, self.policy.encoding)
        return self.function.run(observations)[1][:, 0].numpy()


def weights_of(network: "nn.Module") -> dict[str, np.ndarray]:
    return {name: tensor.detach().numpy() for name, tensor in network.state_dict().items()}


def set_weights(network: "nn.Module", weights: Mapping[str, np.ndarray]) -> None:
    import torch

    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def save_policy(path: Path, network: "nn.Module", description: Description) -> None:
    write_tensors(path, weights_of(network), description.model_dump(mode="json"))


def read_policy(path: Path) -> tuple[dict[str, np.ndarray], Description]:
    """The weights and description in a policy file, or in a run folder's."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            if seeds := seed_folders(path):
                raise ZenvError(f"{path} holds the runs of several seeds: name one, as {seeds[0]}")
            raise ZenvError(f"{path} holds no {POLICY_FILE}, so it is not a run folder")
        path /= POLICY_FILE
    weights, description = read_tensors(path, "policy")
    check_version(description, "policy", POLICY_VERSION, path)
    return weights, Description.check(description, path)


def load_policy(name: str, path: Path, setup: Setup, sample: bool = False) -> NetworkAgent:
    weights, description = read_policy(path)
    _check_fit(name, description, setup)

    import torch

    from zenv.players.networks import build_network

    with torch.random.fork_rng(devices=[]):  # initial weights must not use up the user's seed
        network = build_network(description.network.blueprint(setup, description.encoding))
    try:
        set_weights(network, weights)
    except (RuntimeError, TypeError):
        raise ZenvError(f"{path} is damaged: its weights do not fit its network") from None
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ZenvError(f"{path} holds weights that are not finite")
    return NetworkAgent(name, setup, network, description.encoding, sample)


def _check_fit(name: str, made: Description, setup: Setup) -> None:
    if made.game != setup.game.name:
        raise ZenvError(f"{name} was trained on {brief(made.game)}, not on {setup.game.name!r}")
    changes = ", ".join(
        f"{option}={brief(made.options.get(option), 40)} (here {brief(value, 40)})"
        for option, value in setup.stored_options.items()
        if made.options.get(option, value) != value
    )
    here = Description.of(setup, made.encoding, made.network)
    if (made.layout, made.actions) != (here.layout, here.actions):
        cause = f": it was trained with {changes}" if changes else ""
        raise ZenvError(f"{name} was made for another layout of observations or actions{cause}")
    if changes:
        warnings.warn(f"{name} was trained with {changes}", ZenvWarning, stacklevel=2)


def roster(game: str) -> dict[str, Path]:
    """The policies that ship with zenv for a game, by name."""
    found = sorted((shipped("agents") / game).glob(f"*/{POLICY_FILE}"))
    return {file.parent.name: file.parent for file in found}


def seed_folders(parent: StrPath) -> list[Path]:
    """The runs of `--seeds`, in the order of their seeds."""
    configs = Path(parent).glob("seed-*/config.yaml") if exists(parent) else ()
    found = (file.parent for file in configs)
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))
