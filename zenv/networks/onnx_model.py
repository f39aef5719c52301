"""A network in ONNX, for use outside zenv."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from zenv.networks.graph import Activation, Layer, Op
from zenv.networks.network import Network

OPSET = 17

_ACTIVATIONS = {Activation.RELU: "Relu", Activation.TANH: "Tanh"}
_ROW_AXIS = np.array([1])  # every layer's output is [batch, rows, width]


def to_onnx(network: Network, metadata: Mapping[str, str]) -> onnx.ModelProto:
    """The network as an ONNX model, with `metadata` as its properties.

    Its inputs are `observations` and `action_mask`, and its outputs `probabilities` and `value`.
    """
    nodes = _Nodes()
    layers = network.graph.layers
    outputs = [nodes.add("Unsqueeze", "observations", _ROW_AXIS)]
    for layer in layers[1:]:
        output = _apply(nodes, network, layer, [outputs[each] for each in layer.inputs])
        if layer.activation in _ACTIVATIONS:
            output = nodes.add(_ACTIVATIONS[layer.activation], output)
        outputs.append(output)
    logits = nodes.add("Squeeze", outputs[-2], _ROW_AXIS)
    masked = nodes.add("Where", "action_mask", logits, np.array(-np.inf, np.float32))
    nodes.add("Softmax", masked, output="probabilities")
    nodes.add("Squeeze", outputs[-1], np.array([1, 2]), output="value")

    port = helper.make_tensor_value_info
    inputs = [
        port("observations", TensorProto.FLOAT, ["batch", layers[0].width]),
        port("action_mask", TensorProto.BOOL, ["batch", network.actions]),
    ]
    results = [
        port("probabilities", TensorProto.FLOAT, ["batch", network.actions]),
        port("value", TensorProto.FLOAT, ["batch"]),
    ]
    graph = helper.make_graph(nodes.nodes, "policy", inputs, results, nodes.constants)
    model = helper.make_model_gen_version(
        graph, producer_name="zenv", opset_imports=[helper.make_opsetid("", OPSET)]
    )
    helper.set_model_props(model, dict(metadata))
    return model


def _apply(nodes: "_Nodes", network: Network, layer: Layer, inputs: list[str]) -> str:
    """Add the nodes of one layer, without its activation. Returns the name of their output."""
    sources = [network.graph.layers[each] for each in layer.inputs]
    match layer.op:
        case Op.LINEAR:
            product = nodes.add("MatMul", inputs[0], network.weights[f"{layer.name}.weight"].T)
            return nodes.add("Add", product, network.weights[f"{layer.name}.bias"])
        case Op.SELECT:
            row = nodes.add("Squeeze", inputs[0], _ROW_AXIS)
            return nodes.add("Gather", row, np.array(layer.columns, np.int64), axis=1)
        case Op.POOL:
            total = nodes.add("ReduceSum", inputs[0], _ROW_AXIS)
            return nodes.add("Div", total, np.array(math.sqrt(sources[0].rows), np.float32))
        case Op.ADD:
            return nodes.add("Add", *inputs)
        case _:  # CONCAT, of each input as one row. In ONNX's Reshape, a 0 keeps that axis.
            rows = [
                nodes.add("Reshape", name, np.array([0, 1, source.rows * source.width]))
                for name, source in zip(inputs, sources, strict=True)
                if source.width
            ]
            return nodes.add("Concat", *rows, axis=2)


class _Nodes:
    """The nodes and constants of an ONNX graph that is being built."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, *inputs: str | np.ndarray, output: str = "", **attributes: Any) -> str:
        """Add a node, and return its output's name. Each input is such a name, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name
