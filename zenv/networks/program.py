"""A graph's forward and backward passes, written out as instructions for `passes.run`.

A pass works on a block of positions, few enough that all the layers' outputs stay in the CPU cache.
The assembler takes NumPy views of uninitialised buffers, and each instruction records the offsets
and strides of its views. Compiled code later does the arithmetic at those offsets.
"""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.networks.graph import Activation, Graph, Op

CACHE_LINE = 16  # in floats; a vector that straddles two cache lines loads half as fast
BLOCK_FLOATS = 3 << 15  # a block's outputs and their gradients should fit the second-level cache
MIN_BLOCK, MAX_BLOCK = 16, 64

_OPERAND = record_dtype(
    [(name, "i8") for name in ("buffer", "start", "rows", "columns", "row_stride", "column_stride")]
)
_INSTRUCTION = record_dtype(
    [("code", "i8"), ("scale", "f4"), ("floor", "f4"), ("operands", _OPERAND, 4)]
)


class Opcode(enum.IntEnum):
    PRODUCT = 0  # out = maximum(start + a @ b, floor)
    SUM = 1  # out = maximum(start + scale * b, floor)
    TRANSPOSE = 2  # out = x.T
    TANH = 3  # out = tanh(out)
    RELU_GRADIENT = 4  # out *= y > 0
    TANH_GRADIENT = 5  # out *= 1 - y²


class Buffers(NamedTuple):
    """The flat float32 arrays that operands lie in."""

    scratch: np.ndarray  # for each layer y and dloss/dy, both [block * rows, width]
    constants: np.ndarray  # a row of zeros, and then a one
    weights: np.ndarray  # for each linear layer [inputs + 1, outputs], with the bias last
    transposed: np.ndarray  # for each linear layer [outputs, inputs]
    gradient: np.ndarray  # laid out like the weights


class Program(NamedTuple):
    """Three lists of instructions, and the operands through which they meet their caller."""

    forward: np.ndarray
    backward: np.ndarray  # adds to `Buffers.gradient`
    transpose: np.ndarray  # fills `Buffers.transposed`; run it after the weights have changed
    ports: np.ndarray  # indexed by the five constants below


OBSERVATIONS, LOGITS, VALUES, D_LOGITS, D_VALUES = range(5)


class Assembler:
    """Builds `program`, and `buffers` of the sizes that it needs."""

    def __init__(self, graph: Graph) -> None:
        self._layers = layers = graph.layers
        floats = sum(layer.rows * layer.width for layer in layers)
        self._block = min(
            max(BLOCK_FLOATS // floats // CACHE_LINE * CACHE_LINE, MIN_BLOCK), MAX_BLOCK
        )
        widest = max(layer.rows * layer.width for layer in layers)
        constants = np.append(np.zeros(widest, np.float32), np.float32(1))
        self._weight_slices, weights = weight_slices(graph)
        scratch = 2 * self._block * floats
        empty = (np.empty(size, np.float32) for size in (scratch, weights, weights, weights))
        self.buffers = Buffers(next(empty), constants, *empty)

        # For each layer, how many leading columns depend on no weight, and so need no gradient.
        self._constant = [layers[0].width]
        for layer in layers[1:]:
            first = layers[layer.inputs[0]]
            is_constant = layer.op != Op.LINEAR and self._constant[layer.inputs[0]] == first.width
            width = first.rows * first.width if layer.op == Op.CONCAT else layer.width
            self._constant.append(width if is_constant else 0)

        ends = np.cumsum([self._block * layer.rows * layer.width for layer in layers * 2])
        parts = np.split(self.buffers.scratch, ends[:-1])
        views = [
            part.reshape(self._block * layer.rows, layer.width)
            for part, layer in zip(parts, layers * 2, strict=True)
        ]
        self._outputs, self._deltas = views[: len(layers)], views[len(layers) :]
        ports = self._outputs[0], *self._outputs[-2:], *self._deltas[-2:]
        self.program = Program(
            self._assemble(self._forward),
            self._assemble(self._backward),
            self._assemble(self._transpose),
            np.array([*map(self._operand, ports)], _OPERAND),
        )

    def _forward(self) -> None:
        for index, layer in enumerate(self._layers[1:], start=1):
            y, inputs = self._outputs[index], [self._outputs[each] for each in layer.inputs]
            floor = 0 if layer.activation == Activation.RELU else -math.inf
            if layer.op == Op.LINEAR:
                weights = self._matrix(self.buffers.weights, index)
                bias = np.broadcast_to(weights[-1], y.shape)
                self._emit(Opcode.PRODUCT, y, bias, inputs[0], weights[:-1], floor=floor)
            elif layer.op == Op.ADD:
                for y_row, x_row in zip(self._rows(y), self._rows(inputs[0]), strict=True):
                    self._emit(Opcode.SUM, y_row, x_row, inputs[1], floor=floor)
            else:
                for n, (target, _, source, scale) in enumerate(self._terms(index, self._outputs)):
                    start = target if layer.op == Op.POOL and n > 0 else self._zeros(target)
                    self._emit(Opcode.SUM, target, start, source, scale=scale)
            if layer.activation == Activation.TANH:
                self._emit(Opcode.TANH, y)

    def _backward(self) -> None:
        """Backpropagate from the last layer to the first. `_deltas` holds each layer's dloss/dy."""
        written: set[int] = set()  # the first instruction to reach a delta sets it; later ones add
        for index, layer in reversed(list(enumerate(self._layers))):
            if layer.op != Op.LINEAR and self._constant[index] == layer.width:
                continue
            if layer.activation != Activation.NONE:
                is_relu = layer.activation == Activation.RELU
                code = Opcode.RELU_GRADIENT if is_relu else Opcode.TANH_GRADIENT
                self._emit(code, self._deltas[index], self._outputs[index])
            if layer.op == Op.LINEAR:
                self._backward_linear(index, written)
            else:
                self._backward_terms(index, written)
            written.update(layer.inputs)

    def _backward_linear(self, index: int, written: set[int]) -> None:
        """For `y = x @ w + b`: `dw += x.T @ dy`, `db += ones @ dy`, and `dx += dy @ w.T`."""
        source, dy = self._layers[index].inputs[0], self._deltas[index]
        dw = self._matrix(self.buffers.gradient, index)
        ones = np.broadcast_to(self.buffers.constants[-1:], (1, len(dy)))
        self._emit(Opcode.PRODUCT, dw[:-1], dw[:-1], self._outputs[source].T, dy)
        self._emit(Opcode.PRODUCT, dw[-1:], dw[-1:], ones, dy)
        dx = self._deltas[source][:, self._constant[source] :]
        start = dx if source in written else self._zeros(dx)
        self._emit(Opcode.PRODUCT, dx, start, dy, self._transposed(index))

    def _backward_terms(self, index: int, written: set[int]) -> None:
        """For each term `y += scale * x` of a layer without weights: `dx += scale * dy`."""
        layer = self._layers[index]
        first = layer.inputs[0]
        if layer.op == Op.SELECT and first not in written:  # zero the columns that it skips
            dx = self._deltas[first]
            self._emit(Opcode.SUM, dx, self._zeros(dx), self._zeros(dx))
            written.add(first)
        for dy, source, dx, scale in self._terms(index, self._deltas):
            if self._constant[source] < self._layers[source].width:
                start = dx if source in written else self._zeros(dx)
                self._emit(Opcode.SUM, dx, start, dy, scale=scale)
                if layer.op == Op.ADD and source != first:  # every row adds to the same dx
                    written.add(source)

    def _transpose(self) -> None:
        for index in self._weight_slices:
            constant = self._constant[self._layers[index].inputs[0]]
            weights = self._matrix(self.buffers.weights, index)
            self._emit(Opcode.TRANSPOSE, self._transposed(index), weights[constant:-1])

    def _terms(
        self, index: int, arrays: list[np.ndarray]
    ) -> list[tuple[np.ndarray, int, np.ndarray, float]]:
        """A layer without weights, as a sum of terms `target += scale * source`.

        Each is (target, the input layer's index, source, scale), with views of `arrays`, which are
        either all the layers' outputs or their gradients.
        """
        layer = self._layers[index]
        y, first = arrays[index], layer.inputs[0]
        if layer.op == Op.POOL:
            rows = self._rows(arrays[first])
            return [(y, first, row, 1 / math.sqrt(len(rows))) for row in rows]
        if layer.op == Op.ADD:
            shared = [(row, layer.inputs[1], arrays[layer.inputs[1]], 1.0) for row in self._rows(y)]
            return [(y, first, arrays[first], 1), *shared]
        y = y.reshape(self._block, -1)
        if layer.op == Op.CONCAT:
            a, b = (arrays[each].reshape(self._block, -1) for each in layer.inputs)
            return [(y[:, : a.shape[1]], first, a, 1), (y[:, a.shape[1] :], layer.inputs[1], b, 1)]
        assert layer.columns is not None
        return [
            (y[:, to : to + length], first, arrays[first][:, at : at + length], 1)
            for at, to, length in _consecutive_runs(layer.columns.ravel())
        ]

    def _rows(self, output: np.ndarray) -> list[np.ndarray]:
        """Split `[block * rows, width]` into `rows` views of `[block, width]`."""
        rows = len(output) // self._block
        return [output[row::rows] for row in range(rows)]

    def _matrix(self, buffer: np.ndarray, index: int) -> np.ndarray:
        return buffer[self._weight_slices[index]].reshape(-1, self._layers[index].width)

    def _transposed(self, index: int) -> np.ndarray:
        """Where a linear layer's transposed weights lie: `[outputs, inputs with a gradient]`."""
        layer = self._layers[index]
        inputs = self._layers[layer.inputs[0]].width - self._constant[layer.inputs[0]]
        flat = self.buffers.transposed[self._weight_slices[index]]
        return flat[: layer.width * inputs].reshape(layer.width, inputs)

    def _zeros(self, like: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.buffers.constants[: like.shape[1]], like.shape)

    def _assemble(self, write: Callable[[], None]) -> np.ndarray:
        self._instructions: list[tuple] = []
        write()
        return np.array(self._instructions, _INSTRUCTION)

    def _emit(
        self, code: Opcode, *operands: np.ndarray, scale: float = 1, floor: float = -math.inf
    ) -> None:
        if operands[0].size:
            padded = [*operands, operands[0], operands[0], operands[0]][:4]
            self._instructions.append((code, scale, floor, [*map(self._operand, padded)]))

    def _operand(self, view: np.ndarray) -> tuple[int, ...]:
        """A view of one of the buffers, as the fields of an `_OPERAND`."""
        buffer = next((n for n, each in enumerate(self.buffers) if view.base is each), 0)
        start = (view.ctypes.data - self.buffers[buffer].ctypes.data) // view.itemsize
        return buffer, start, *view.shape, *view.strides


def _consecutive_runs(columns: np.ndarray) -> list[list[int]]:
    """Each run of consecutive column numbers, as [first column, offset in `columns`, length]."""
    starts = np.flatnonzero(np.diff(columns, prepend=-2) != 1)
    return np.column_stack([columns[starts], starts, np.diff(starts, append=len(columns))]).tolist()


def weight_slices(graph: Graph) -> tuple[dict[int, slice], int]:
    """Each linear layer's slice of the flat weights, by layer index; and their total size."""
    slices, end = {}, 0
    for index, layer in enumerate(graph.layers):
        if layer.op == Op.LINEAR:
            size = (graph.layers[layer.inputs[0]].width + 1) * layer.width
            slices[index] = slice(end, end + size)
            end += math.ceil(size / CACHE_LINE) * CACHE_LINE
    return slices, end
