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

_OBSERVATION = 0  # the index of the input layer

# The gains of the orthogonal initialisation
_HIDDEN_GAIN = math.sqrt(2)
_LOGIT_GAIN = 0.01  # so that the first policy is nearly uniform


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
    """For SELECT: `[rows, width]` indices into its input."""


class Graph:
    """The layers for an `Architecture.blueprint`. The last two are the logits and the value.

    Each method that adds a layer takes the indices of its inputs, and returns the new index.
    """

    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        self.layers = [Layer(Op.INPUT, inputs=(), rows=1, width=blueprint["inputs"])]
        self.features_of: dict[str, np.ndarray] = {}
        """For a linear layer that reads the observation, the features at its first inputs."""
        self.actions_of: dict[str, np.ndarray] = {}
        """For a linear layer that gives logits, the action of each output."""
        self._activation = Activation[blueprint["activation"].upper()]
        if blueprint["kind"] == "shared":
            self._build_shared(blueprint)
        else:
            self._build_flat(blueprint)

    def _build_flat(self, blueprint: Mapping[str, Any]) -> None:
        """A multilayer perceptron, whose value head shares the hidden layers or has its own."""
        body = self._stack("body", _OBSERVATION, blueprint["hidden"])
        value_body = body
        if blueprint["separate_value"]:
            value_body = self._stack("value_body", _OBSERVATION, blueprint["hidden"])
        self._linear("logits", body, blueprint["actions"], _LOGIT_GAIN)
        self._linear("value", value_body, 1, gain=1)
        self.features_of = dict.fromkeys(("body.0", "value_body.0"), np.arange(blueprint["inputs"]))
        self.actions_of = {"logits": np.arange(blueprint["actions"])}

    def _build_shared(self, blueprint: Mapping[str, Any]) -> None:
        """A Deep Sets network: embed every row with the same weights, and pool them into a context.

        The context also reads the features that belong to no single row. A row's actions are scored
        from its embedding and the context, and the other actions from the context alone.
        """
        row_features = np.array(blueprint["row_features"])  # [rows, features of a row]
        row_actions = np.array(blueprint["row_actions"])  # [rows, actions of a row]
        differs_by_row = (row_features != row_features[0]).any(axis=0)
        other_features = np.setdiff1d(
            np.arange(blueprint["inputs"]), row_features[:, differs_by_row]
        )
        other_actions = np.setdiff1d(np.arange(blueprint["actions"]), row_actions)

        rows = self._select(_OBSERVATION, row_features)
        embedded = self._stack("encode", rows, blueprint["row_hidden"])
        others = self._select(_OBSERVATION, other_features)
        pooled = self._pool(embedded)
        summary = self._concat(others, pooled)
        context = self._stack("context", summary, blueprint["hidden"])
        if not row_actions.size:  # as in a win-chance network, whose outputs are seats
            self._linear("logits", context, blueprint["actions"], _LOGIT_GAIN)
            self._linear("value", context, 1, gain=1)
            return

        to_row = self._linear("context_to_row", context, self.layers[embedded].width, gain=1)
        in_context = self._add_to_rows(embedded, to_row)
        row_logits = self._linear("row_logits", in_context, row_actions.shape[1], _LOGIT_GAIN)
        other_logits = self._linear("other_logits", context, len(other_actions), _LOGIT_GAIN)
        logits = self._concat(row_logits, other_logits)
        action_of_logit = np.concatenate([row_actions.ravel(), other_actions])
        self._select(logits, np.argsort(action_of_logit))  # into the order of the actions
        self._linear("value", context, 1, gain=1)
        self.features_of = {"encode.0": row_features[0], "context.0": other_features}
        self.actions_of = {"row_logits": row_actions[0], "other_logits": other_actions}

    def _stack(self, name: str, layer: int, widths: Sequence[int]) -> int:
        """Add an activated linear layer for each width, one after another."""
        for depth, width in enumerate(widths):
            # Even numbers, as in a torch `Sequential` with an activation after each layer.
            layer = self._linear(f"{name}.{2 * depth}", layer, width, _HIDDEN_GAIN, activate=True)
        return layer

    def _linear(
        self, name: str, layer: int, width: int, gain: float, activate: bool = False
    ) -> int:
        activation = self._activation if activate else Activation.NONE
        rows = self.layers[layer].rows
        return self._append(Layer(Op.LINEAR, (layer,), rows, width, activation, name, gain))

    def _select(self, layer: int, columns: np.ndarray) -> int:
        """Add a layer that picks `columns [rows, width]` of its input, or one row of `[width]`."""
        columns = np.atleast_2d(columns)
        rows, width = columns.shape
        return self._append(Layer(Op.SELECT, (layer,), rows, width, columns=columns))

    def _pool(self, layer: int) -> int:
        return self._append(Layer(Op.POOL, (layer,), rows=1, width=self.layers[layer].width))

    def _add_to_rows(self, layer: int, addend: int) -> int:
        """Add an activated layer that adds the one row of `addend` to every row of `layer`."""
        rows, width = self.layers[layer].rows, self.layers[layer].width
        return self._append(Layer(Op.ADD, (layer, addend), rows, width, self._activation))

    def _concat(self, *inputs: int) -> int:
        width = sum(self.layers[each].rows * self.layers[each].width for each in inputs)
        return self._append(Layer(Op.CONCAT, inputs, rows=1, width=width))

    def _append(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers) - 1

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each stored tensor. A weight is `[outputs, inputs]`, as in torch."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer in self.layers:
            if layer.op == Op.LINEAR:
                input_width = self.layers[layer.inputs[0]].width
                shapes[f"{layer.name}.weight"] = (layer.width, input_width)
                shapes[f"{layer.name}.bias"] = (layer.width,)
        return shapes
