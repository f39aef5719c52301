"""A graph's forward and backward passes, written out as instructions for `passes.run`.

The passes work on a block of positions, few enough that all the layers' outputs stay in the cache.
They are written here as NumPy would do them, on views of empty arrays; an instruction records where
each view lies, and compiled code later does the arithmetic there.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.networks.graph import Activation, Graph, Op

LINE = 16  # floats in a cache line; a vector that straddles two loads half as fast
BLOCK_FLOATS = 1 << 16  # a block's outputs and their gradients should fit the second-level cache
MIN_BLOCK, MAX_BLOCK = 16, 64

PRODUCT, SUM, TRANSPOSE, TANH, RELU_GRADIENT, TANH_GRADIENT = range(6)

_OPERAND = record_dtype(
    [(name, "i8") for name in ("buffer", "start", "rows", "columns", "row_stride", "column_stride")]
)
_INSTRUCTION = record_dtype(
    [("code", "i8"), ("scale", "f4"), ("floor", "f4"), ("operands", _OPERAND, 4)]
)


class Buffers(NamedTuple):
    """The flat float32 arrays that operands lie in."""

    scratch: np.ndarray
    """A thread's own: each layer's output for one block, and the loss's gradient by that output."""
    constants: np.ndarray
    weights: np.ndarray
    """Each linear layer's matrix, inputs by outputs, with its bias as one more row."""
    transposed: np.ndarray
    gradient: np.ndarray


class Program(NamedTuple):
    forward: np.ndarray
    backward: np.ndarray
    transpose: np.ndarray
    """Fills `transposed`, which `backward` needs after each change of the weights."""
    ports: np.ndarray
    """Operands: the observations, logits and values, and the gradients by the last two."""


OBSERVATIONS, LOGITS, VALUES, D_LOGITS, D_VALUES = range(5)


class Assembler:
    """Makes `program`. `buffers` has the sizes that it needs, and `constants` their values too."""

    def __init__(self, graph: Graph) -> None:
        self._layers = layers = graph.layers
        floats = sum(layer.rows * layer.width for layer in layers)
        self._block = min(max(BLOCK_FLOATS // floats // LINE * LINE, MIN_BLOCK), MAX_BLOCK)
        widest = max(layer.rows * layer.width for layer in layers)
        constants = np.append(np.zeros(widest, np.float32), np.float32(1))
        scratch, weights = 2 * self._block * floats, weight_places(graph)[1]
        empty = (np.empty(size, np.float32) for size in (scratch, weights, weights, weights))
        self.buffers = Buffers(next(empty), constants, *empty)
        self._matrices = weight_places(graph)[0]

        # So many of each layer's first columns depend on no weight, and need no gradient.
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
        for place, layer in enumerate(self._layers[1:], start=1):
            y, inputs = self._outputs[place], [self._outputs[each] for each in layer.inputs]
            floor = 0 if layer.activation == Activation.RELU else -math.inf
            if layer.op == Op.LINEAR:
                weights = self._matrix(self.buffers.weights, place)
                bias = np.broadcast_to(weights[-1], y.shape)
                self._emit(PRODUCT, y, bias, inputs[0], weights[:-1], floor=floor)
            elif layer.op == Op.ADD:
                for y_row, x_row in zip(self._rows(y), self._rows(inputs[0]), strict=True):
                    self._emit(SUM, y_row, x_row, inputs[1], floor=floor)
            else:
                for move, (target, _, source, scale) in enumerate(
                    self._moves(place, self._outputs)
                ):
                    start = target if layer.op == Op.POOL and move else self._zeros(target)
                    self._emit(SUM, target, start, source, scale=scale)
            if layer.activation == Activation.TANH:
                self._emit(TANH, y)

    def _backward(self) -> None:
        written: set[int] = set()  # the first instruction to reach a delta sets it; later ones add
        for place, layer in reversed(list(enumerate(self._layers))):
            if layer.op != Op.LINEAR and self._constant[place] == layer.width:
                continue
            y, dy, first = self._outputs[place], self._deltas[place], layer.inputs[0]
            if layer.activation != Activation.NONE:
                is_relu = layer.activation == Activation.RELU
                self._emit(RELU_GRADIENT if is_relu else TANH_GRADIENT, dy, y)
            if layer.op == Op.LINEAR:
                dw = self._matrix(self.buffers.gradient, place)
                ones = np.broadcast_to(self.buffers.constants[-1:], (1, len(dy)))
                self._emit(PRODUCT, dw[:-1], dw[:-1], self._outputs[first].T, dy)
                self._emit(PRODUCT, dw[-1:], dw[-1:], ones, dy)
                dx = self._deltas[first][:, self._constant[first] :]
                start = dx if first in written else self._zeros(dx)
                self._emit(PRODUCT, dx, start, dy, self._transposed(place))
            else:
                if layer.op == Op.SELECT and first not in written:  # it may skip some columns
                    dx = self._deltas[first]
                    self._emit(SUM, dx, self._zeros(dx), self._zeros(dx))
                    written.add(first)
                for d_target, source, d_source, scale in self._moves(place, self._deltas):
                    if self._constant[source] < self._layers[source].width:
                        start = d_source if source in written else self._zeros(d_source)
                        self._emit(SUM, d_source, start, d_target, scale=scale)
                        if layer.op == Op.ADD and source != first:
                            written.add(source)
            written.update(layer.inputs)

    def _transpose(self) -> None:
        for place in self._matrices:
            constant = self._constant[self._layers[place].inputs[0]]
            weights = self._matrix(self.buffers.weights, place)
            self._emit(TRANSPOSE, self._transposed(place), weights[constant:-1])

    def _moves(
        self, place: int, arrays: list[np.ndarray]
    ) -> list[tuple[np.ndarray, int, np.ndarray, float]]:
        """A layer without weights, as terms: (part of its output, input, part of that, factor)."""
        layer = self._layers[place]
        y, first = arrays[place], layer.inputs[0]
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
            for at, to, length in _runs(layer.columns.ravel())
        ]

    def _rows(self, output: np.ndarray) -> list[np.ndarray]:
        """The block's first rows, its second rows, and so on."""
        rows = len(output) // self._block
        return [output[row::rows] for row in range(rows)]

    def _matrix(self, buffer: np.ndarray, place: int) -> np.ndarray:
        return buffer[self._matrices[place]].reshape(-1, self._layers[place].width)

    def _transposed(self, place: int) -> np.ndarray:
        layer = self._layers[place]
        learnt = self._layers[layer.inputs[0]].width - self._constant[layer.inputs[0]]
        room = self.buffers.transposed[self._matrices[place]]
        return room[: layer.width * learnt].reshape(layer.width, learnt)

    def _zeros(self, like: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.buffers.constants[: like.shape[1]], like.shape)

    def _assemble(self, write: Callable[[], None]) -> np.ndarray:
        self._instructions: list[tuple] = []
        write()
        return np.array(self._instructions, _INSTRUCTION)

    def _emit(
        self, code: int, *operands: np.ndarray, scale: float = 1, floor: float = -math.inf
    ) -> None:
        if operands[0].size:
            four = [*operands, operands[0], operands[0], operands[0]][:4]
            self._instructions.append((code, scale, floor, [*map(self._operand, four)]))

    def _operand(self, view: np.ndarray) -> tuple[int, ...]:
        buffer = next((n for n, each in enumerate(self.buffers) if view.base is each), 0)
        start = (view.ctypes.data - self.buffers[buffer].ctypes.data) // view.itemsize
        return buffer, start, *view.shape, *view.strides


def _runs(columns: np.ndarray) -> list[list[int]]:
    """The source, target and length of each stretch of neighbours."""
    starts = np.flatnonzero(np.diff(columns, prepend=-2) != 1)
    return np.column_stack([columns[starts], starts, np.diff(starts, append=len(columns))]).tolist()


def weight_places(graph: Graph) -> tuple[dict[int, slice], int]:
    """Where each linear layer lies in the flat weights, by its place in the graph; and the size."""
    places, end = {}, 0
    for place, layer in enumerate(graph.layers):
        if layer.op == Op.LINEAR:
            size = (graph.layers[layer.inputs[0]].width + 1) * layer.width
            places[place] = slice(end, end + size)
            end += math.ceil(size / LINE) * LINE
    return places, end
