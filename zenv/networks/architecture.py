"""A network's kind and sizes, as configs and policy files store them."""

from typing import Annotated, Any

import numpy as np
import pydantic

from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.support.checking import Between, Checked, one_of

Widths = Annotated[
    tuple[Annotated[int, Between(1, 2048)], ...], pydantic.Field(min_length=1, max_length=8)
]


class Architecture(Checked):
    kind: Annotated[str, one_of("flat", "shared")] = "flat"
    """`flat`, or `shared` to use the same weights for things that the rules treat alike."""
    hidden: Widths = (64, 64)
    """The widths of the hidden layers."""
    row_hidden: Widths = (32, 32)
    """For `shared`: the widths of the encoder that each row goes through."""
    activation: Annotated[str, one_of("tanh", "relu")] = "tanh"
    """`tanh` or `relu`."""
    separate_value: bool = False
    """For `flat`: give the value its own hidden layers."""

    def blueprint(self, setup: Setup, encoding: str) -> dict[str, Any]:
        """These settings plus the game's sizes and symmetry: plain data for building a `Graph`."""
        layout = setup.encoder(encoding).layout
        blueprint = {**self.model_dump(), "inputs": layout.size, "actions": len(setup.action_names)}
        if self.kind == "shared":
            symmetry = setup.game.symmetry
            row_of = symmetry.rows_in(encoding) if symmetry else None
            if symmetry is None or row_of is None:
                raise ZenvError(
                    "a shared network needs the encoding features or raw, and a game that treats "
                    f"some things alike; use network.kind: flat for {setup.game.name} with "
                    f"{encoding}"
                )
            places = layout.places()
            blueprint["row_features"] = [
                np.concatenate(list(row_of(places, row)), axis=None).tolist()
                for row in range(len(symmetry.actions))
            ]
            blueprint["row_actions"] = [[int(action) for action in row] for row in symmetry.actions]
        return blueprint
