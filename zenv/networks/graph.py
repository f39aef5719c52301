"""What each kind of network computes, as a list of layers. Every form of a network follows it.

For one position, a layer's output is a matrix of `rows` by `width`. Only the shared network has
layers with several rows: one for each thing that the rules treat alike, such as a rank.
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
    """For each row of `columns`, those columns of an input with one row."""
    LINEAR = enum.auto()
    """Each row times the weights, plus the bias."""
    POOL = enum.auto()
    """The sum of the rows, over the root of their number."""
    ADD = enum.auto()
    """The second input, added to each row of the first."""
    CONCAT = enum.auto()
    """The rows of both inputs, end to end."""


class Activation(enum.IntEnum):
    NONE = enum.auto()
    RELU = enum.auto()
    TANH = enum.auto()


@dataclass(frozen=True)
class Layer:
    op: Op
    inputs: tuple[int, ...]
    """Earlier layers, by their places in the graph."""
    rows: int
    width: int
    activation: Activation = Activation.NONE
    name: str = ""
    """Of a linear layer. Stored policies hold its `NAME.weight` and `NAME.bias`."""
    gain: float = 0
    """The scale of a linear layer's first, orthogonal weights."""
    columns: np.ndarray | None = None


class Graph:
    """The layers that `Architecture.blueprint` stands for. The last two are logits and value."""

    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        self.layers = [Layer(Op.INPUT, (), 1, blueprint["inputs"])]
        self.features_of: dict[str, np.ndarray] = {}
        """For a linear layer that reads the observation, the features that are its first inputs."""
        self.actions_of: dict[str, np.ndarray] = {}
        """For a linear layer that gives logits, the actions that they are for."""
        self._activation = Activation[blueprint["activation"].upper()]
        {"flat": self._flat, "shared": self._shared}[blueprint["kind"]](blueprint)

    def _flat(self, blueprint: Mapping[str, Any], observation: int = 0) -> None:
        body = value_body = self._stack("body", observation, blueprint["hidden"])
        if blueprint["separate_value"]:
            value_body = self._stack("value_body", observation, blueprint["hidden"])
        self._linear("logits", body, blueprint["actions"], gain=0.01)
        self._linear("value", value_body, 1, gain=1)
        self.features_of = dict.fromkeys(("body.0", "value_body.0"), np.arange(blueprint["inputs"]))
        self.actions_of = {"logits": np.arange(blueprint["actions"])}

    def _shared(self, blueprint: Mapping[str, Any], observation: int = 0) -> None:
        """Encodes every row with the same weights, and pools the codes into a context.

        The context also sees the features that all rows or none take alike. A row's actions are
        scored from its code and the context; the other actions from the context alone.
        """
        row_features = np.array(blueprint["row_features"])
        row_actions = np.array(blueprint["row_actions"])
        differing = row_features[:, (row_features != row_features[0]).any(axis=0)]
        other_features = np.setdiff1d(np.arange(blueprint["inputs"]), differing)
        other_actions = np.setdiff1d(np.arange(blueprint["actions"]), row_actions)

        rows = self._select(observation, row_features)
        codes = self._stack("encode", rows, blueprint["row_hidden"])
        summary = self._concat(self._select(observation, other_features), self._pool(codes))
        context = self._stack("context", summary, blueprint["hidden"])
        to_row = self._linear("context_to_row", context, self.layers[codes].width, gain=1)
        in_context = self._add(codes, to_row)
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

    def _pool(self, layer: int) -> int:
        return self._append(Layer(Op.POOL, (layer,), 1, self.layers[layer].width))

    def _add(self, layer: int, other: int) -> int:
        rows, width = self.layers[layer].rows, self.layers[layer].width
        return self._append(Layer(Op.ADD, (layer, other), rows, width, self._activation))

    def _concat(self, *inputs: int) -> int:
        width = sum(self.layers[each].rows * self.layers[each].width for each in inputs)
        return self._append(Layer(Op.CONCAT, inputs, 1, width))

    def _append(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers) - 1

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the stored tensors, by name. A weight is outputs by inputs, as in torch."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer in self.layers:
            if layer.op == Op.LINEAR:
                shapes[f"{layer.name}.weight"] = layer.width, self.layers[layer.inputs[0]].width
                shapes[f"{layer.name}.bias"] = (layer.width,)
        return shapes
