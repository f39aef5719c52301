"""A stored policy as an ONNX file: `zenv.convert`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.loading import AgentLike, resolve
from zenv.players.network import NetworkAgent
from zenv.players.policy import PolicyAgent
from zenv.reports.parts import Part
from zenv.reports.results import Result
from zenv.support.entry_points import entry_point
from zenv.support.extras import missing_extra, needs_package
from zenv.support.paths import StrPath
from zenv.support.writing import require_writable, write


@dataclass(frozen=True)
class Conversion(Result):
    """What `convert` returns."""

    path: Path
    game: str
    options: dict[str, Any]
    encoding: str
    observation_size: int
    actions: list[str]

    def _report(self) -> Iterator[Part]:
        size = f"{self.observation_size} numbers of {self.encoding}"
        yield f"Wrote {self.path}: from {size} and a mask, to {len(self.actions)} actions"


@entry_point
def convert(
    game: Game | str,
    agent: AgentLike,
    out: StrPath,
    *,
    overwrite: bool = False,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Conversion:
    """Write a stored policy as an ONNX model, for any batch size.

    Its inputs are `observations`, float32 of shape (batch, observation_size), and `action_mask`,
    bool of shape (batch, actions). Its outputs are `probabilities`, of shape (batch, actions), and
    `value`, of shape (batch,).

    Args:
        agent: A run folder, a policy file, or a shipped policy's name.
        out: The file to write.
        overwrite: Whether to replace that file if it exists.
        options: The game's options, which may also be given as keywords. By default, those that the
            policy was trained with.
    """
    options = merge_options(options, more_options)
    try:
        from zenv.networks.onnx_model import to_onnx
    except ModuleNotFoundError:
        raise missing_extra("onnx", "converting a policy") from None
    require_writable(out, overwrite)
    setup = Setup(game, with_trained_options(game, [agent], options))
    policy = _load_network(agent, setup)

    result = Conversion(
        path=Path(out),
        game=setup.game.name,
        options=setup.stored_options,
        encoding=policy.encoding,
        observation_size=setup.encoder(policy.encoding).layout.size,
        actions=list(setup.action_names),
    )
    description = result.to_dict()
    del description["path"]
    model = to_onnx(policy.network, {"zenv": json.dumps(description)})
    write(out, model.SerializeToString(), overwrite=overwrite)
    return result


def _load_network(agent: AgentLike, setup: Setup) -> NetworkAgent:
    """Load one of zenv's own networks, from a policy file or a `model.zip`; refuse any other."""
    loaded = resolve(agent, setup)
    has_sb3 = needs_package("sb3-contrib", "a model") is None
    if isinstance(loaded, PolicyAgent) and has_sb3:
        from zenv.players.sb3 import own_network

        loaded = own_network(loaded)
    if not isinstance(loaded, NetworkAgent):
        raise ZenvError(f"{loaded.name} is not a policy that zenv trained; --init can imitate it")
    return loaded
