"""Each kind of network as a list of layers, which the compiled, torch and ONNX forms all follow.

For one position, a layer's output is `[rows, width]`. Only the shared network has layers with
several rows: one for each of the things that the rules treat alike, such as the ranks of cards.
"""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


class Op(enum.IntEnum):
    INPUT = enum.auto()
    """The observation."""
    SELECT = enum.auto()
    """`y[row] = x[columns[row]]`, for an input with one row."""
    LINEAR = enum.auto()
    """`y = x @ weight.T + bias`"""
    POOL = enum.auto()
    """`y = x.sum(axis=0) / sqrt(rows)`"""
    ADD = enum.auto()
    """`y[row] = a[row] + b`"""
    CONCAT = enum.auto()
    """`y = concatenate([a.ravel(), b.ravel()])`"""


class Activation(enum.IntEnum):
    NONE = enum.auto()
    RELU = enum.auto()
    TANH = enum.auto()


@dataclass(frozen=True)
class Layer:
    op: Op
    inputs: tuple[int, ...]
    """The indices of earlier layers."""
    rows: int
    width: int
    activation: Activation = Activation.NONE
    name: str = ""
    """A linear layer's name. Stored policies hold its `NAME.weight` and `NAME.bias`."""
    gain: float = 0
    """The gain of a linear layer's orthogonal initialisation."""
    columns: np.ndarray | None = None


class Graph:
    """The layers for an `Architecture.blueprint`. The last two are the logits and the value.

    Each method that adds a layer takes the indices of its inputs, and returns the new index.
    """

    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        self.layers = [Layer(Op.INPUT, (), 1, blueprint["inputs"])]
        self.features_of: dict[str, np.ndarray] = {}
        """For a linear layer that reads the observation, the features at its first inputs."""
        self.actions_of: dict[str, np.ndarray] = {}
        """For a linear layer that gives logits, the action of each output."""
        self._activation = Activation[blueprint["activation"].upper()]
        (self._shared if blueprint["kind"] == "shared" else self._flat)(blueprint)

    def _flat(self, blueprint: Mapping[str, Any], observation: int = 0) -> None:
        body = value_body = self._stack("body", observation, blueprint["hidden"])
        if blueprint["separate_value"]:
            value_body = self._stack("value_body", observation, blueprint["hidden"])
        self._linear("logits", body, blueprint["actions"], gain=0.01)
        self._linear("value", value_body, 1, gain=1)
        self.features_of = dict.fromkeys(("body.0", "value_body.0"), np.arange(blueprint["inputs"]))
        self.actions_of = {"logits": np.arange(blueprint["actions"])}

    def _shared(self, blueprint: Mapping[str, Any], observation: int = 0) -> None:
        """A Deep Sets network: embed every row with the same weights, and pool them into a context.

        The context also reads the features that belong to no single row. A row's actions are scored
        from its embedding and the context, and the other actions from the context alone.
        """
        row_features = np.array(blueprint["row_features"])
        row_actions = np.array(blueprint["row_actions"])
        per_row = row_features[:, (row_features != row_features[0]).any(axis=0)]
        other_features = np.setdiff1d(np.arange(blueprint["inputs"]), per_row)
        other_actions = np.setdiff1d(np.arange(blueprint["actions"]), row_actions)

        rows = self._select(observation, row_features)
        embedded = self._stack("encode", rows, blueprint["row_hidden"])
        others, width = self._select(observation, other_features), self.layers[embedded].width
        summary = self._concat(others, self._append(Layer(Op.POOL, (embedded,), 1, width)))
        context = self._stack("context", summary, blueprint["hidden"])
        if not row_actions.size:  # as in a win-chance network, whose outputs are seats
            self._linear("logits", context, blueprint["actions"], gain=0.01)
            self._linear("value", context, 1, gain=1)
            return
        to_row = self._linear("context_to_row", context, width, gain=1)
        added = Layer(Op.ADD, (embedded, to_row), len(row_features), width, self._activation)
        in_context = self._append(added)
        logits = self._concat(
            self._linear("row_logits", in_context, row_actions.shape[1], gain=0.01),
            self._linear("other_logits", context, len(other_actions), gain=0.01),
        )
        self._select(logits, np.argsort(np.concatenate([row_actions.ravel(), other_actions])))
        self._linear("value", context, 1, gain=1)
        self.features_of = {"encode.0": row_features[0], "context.0": other_features}
        self.actions_of = {"row_logits": row_actions[0], "other_logits": other_actions}

    def _stack(self, name: str, layer: int, widths: Sequence[int]) -> int:
        for depth, width in enumerate(widths):
            # Even numbers, as in a torch `Sequential` with an activation after each layer.
            layer = self._linear(f"{name}.{2 * depth}", layer, width, math.sqrt(2), activate=True)
        return layer

    def _linear(
        self, name: str, layer: int, width: int, gain: float, activate: bool = False
    ) -> int:
        activation = self._activation if activate else Activation.NONE
        rows = self.layers[layer].rows
        return self._append(Layer(Op.LINEAR, (layer,), rows, width, activation, name, gain))

    def _select(self, layer: int, columns: np.ndarray) -> int:
        rows, width = (columns := np.atleast_2d(columns)).shape
        return self._append(Layer(Op.SELECT, (layer,), rows, width, columns=columns))

    def _concat(self, *inputs: int) -> int:
        width = sum(self.layers[each].rows * self.layers[each].width for each in inputs)
        return self._append(Layer(Op.CONCAT, inputs, 1, width))

    def _append(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers) - 1

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each stored tensor. A weight is `[outputs, inputs]`, as in torch."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer in self.layers:
            if layer.op == Op.LINEAR:
                shapes[f"{layer.name}.weight"] = layer.width, self.layers[layer.inputs[0]].width
                shapes[f"{layer.name}.bias"] = (layer.width,)
        return shapes
