"""A graph's forward and backward passes, written out as instructions for `passes.run`.

A pass works on a block of positions, few enough that all the layers' outputs stay in the CPU cache.
The assembler takes NumPy views of uninitialised buffers, and each instruction records the offsets
and strides of its views. Compiled code later does the arithmetic at those offsets.
"""

import enum
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zenv.engine.state import record_dtype
from zenv.networks.graph import Activation, Graph, Layer, Op

CACHE_LINE = 16  # in floats; a vector that straddles two cache lines loads half as fast
BLOCK_FLOATS = 3 << 15  # a block's outputs and their gradients should fit the second-level cache
MIN_BLOCK, MAX_BLOCK = 16, 64

_OPERAND = record_dtype(
    [(name, "i8") for name in ("buffer", "start", "rows", "columns", "row_stride", "column_stride")]
)
_OPERANDS_EACH = 4
_INSTRUCTION = record_dtype(
    [("code", "i8"), ("scale", "f4"), ("floor", "f4"), ("operands", _OPERAND, _OPERANDS_EACH)]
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


class _Term(NamedTuple):
    """One term of a layer without weights: `y += scale * x`. Both are views `[block, columns]`."""

    y: np.ndarray
    x: np.ndarray
    source: int  # the index of the layer that x is part of
    scale: float = 1


class _Run(NamedTuple):
    """Consecutive columns that a SELECT layer copies."""

    source: slice
    target: slice


class Assembler:
    """Builds `program`, and `buffers` of the sizes that it needs.

    For each layer, `_outputs` is its y and `_deltas` its dloss/dy, both `[block * rows, width]`.
    """

    def __init__(self, graph: Graph, block: int | None = None) -> None:
        """`block` is how many positions a pass works on; by default, as many as suit the cache."""
        self._layers = graph.layers
        sizes = [layer.rows * layer.width for layer in self._layers]  # for one position
        self._block = block or _block_size(sum(sizes))
        self._weight_slices, weight_count = weight_slices(graph)
        self._constant_columns = _count_constant_columns(self._layers)
        self.buffers = Buffers(
            scratch=np.empty(2 * self._block * sum(sizes), np.float32),
            constants=np.append(np.zeros(max(sizes), np.float32), np.float32(1)),
            weights=np.empty(weight_count, np.float32),
            transposed=np.empty(weight_count, np.float32),
            gradient=np.empty(weight_count, np.float32),
        )
        first_half, second_half = np.split(self.buffers.scratch, 2)
        self._outputs = self._views_by_layer(first_half)
        self._deltas = self._views_by_layer(second_half)

        logits, values = self._outputs[-2:]
        d_logits, d_values = self._deltas[-2:]
        ports = [self._outputs[0], logits, values, d_logits, d_values]
        self.program = Program(
            forward=self._assemble(self._forward),
            backward=self._assemble(self._backward),
            transpose=self._assemble(self._transpose),
            ports=np.array([self._operand(port) for port in ports], _OPERAND),
        )

    def _views_by_layer(self, memory: np.ndarray) -> list[np.ndarray]:
        """Cut a flat array into a view `[block * rows, width]` for each layer."""
        views = []
        start = 0
        for layer in self._layers:
            rows = self._block * layer.rows
            stop = start + rows * layer.width
            views.append(memory[start:stop].reshape(rows, layer.width))
            start = stop
        return views

    def _forward(self) -> None:
        """Emit the instructions that compute each layer's output, from the first to the last."""
        for index, layer in enumerate(self._layers[1:], start=1):
            y = self._outputs[index]
            inputs = [self._outputs[each] for each in layer.inputs]
            floor = 0 if layer.activation == Activation.RELU else -math.inf
            if layer.op == Op.LINEAR:
                weights = self._matrix(self.buffers.weights, index)
                bias = np.broadcast_to(weights[-1], y.shape)
                self._emit(Opcode.PRODUCT, y, bias, inputs[0], weights[:-1], floor=floor)
            elif layer.op == Op.ADD:
                for y_row, x_row in zip(self._rows(y), self._rows(inputs[0]), strict=True):
                    self._emit(Opcode.SUM, y_row, x_row, inputs[1], floor=floor)
            else:
                for number, term in enumerate(self._terms(index, self._outputs)):
                    # A pool's terms add up in one place. Others each have a place of their own.
                    adds_to_earlier = layer.op == Op.POOL and number > 0
                    start = term.y if adds_to_earlier else self._zeros(term.y)
                    self._emit(Opcode.SUM, term.y, start, term.x, scale=term.scale)
            if layer.activation == Activation.TANH:
                self._emit(Opcode.TANH, y)

    def _backward(self) -> None:
        """Emit backpropagation, from the last layer to the first."""
        written: set[int] = set()  # the first instruction to reach a delta sets it; later ones add
        for index, layer in reversed(list(enumerate(self._layers))):
            if layer.op != Op.LINEAR and not self._needs_gradient(index):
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
        source = self._layers[index].inputs[0]
        dy = self._deltas[index]
        dw = self._matrix(self.buffers.gradient, index)
        ones = np.broadcast_to(self.buffers.constants[-1:], (1, len(dy)))
        self._emit(Opcode.PRODUCT, dw[:-1], dw[:-1], self._outputs[source].T, dy)
        self._emit(Opcode.PRODUCT, dw[-1:], dw[-1:], ones, dy)
        dx = self._deltas[source][:, self._constant_columns[source] :]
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
        for term in self._terms(index, self._deltas):
            if self._needs_gradient(term.source):
                dx, dy = term.x, term.y
                start = dx if term.source in written else self._zeros(dx)
                self._emit(Opcode.SUM, dx, start, dy, scale=term.scale)
                if layer.op == Op.ADD and term.source != first:  # every row adds to the same dx
                    written.add(term.source)

    def _needs_gradient(self, index: int) -> bool:
        """Whether any column of a layer's output depends on a weight."""
        return self._constant_columns[index] < self._layers[index].width

    def _transpose(self) -> None:
        """Emit the transposing of each linear layer's weights, for its inputs with a gradient."""
        for index in self._weight_slices:
            constant_inputs = self._constant_columns[self._layers[index].inputs[0]]
            weights = self._matrix(self.buffers.weights, index)
            self._emit(Opcode.TRANSPOSE, self._transposed(index), weights[constant_inputs:-1])

    def _terms(self, index: int, arrays: list[np.ndarray]) -> list[_Term]:
        """A layer without weights, as a sum of terms.

        Their x and y are views of `arrays`, which are either all layers' outputs or their deltas.
        """
        layer = self._layers[index]
        first = layer.inputs[0]
        y = arrays[index]
        if layer.op == Op.POOL:
            rows = self._rows(arrays[first])
            return [_Term(y, row, first, scale=1 / math.sqrt(len(rows))) for row in rows]
        if layer.op == Op.ADD:
            second = layer.inputs[1]
            to_each_row = [_Term(row, arrays[second], second) for row in self._rows(y)]
            return [_Term(y, arrays[first], first), *to_each_row]

        y = y.reshape(self._block, -1)  # with one line for each position
        if layer.op == Op.CONCAT:
            second = layer.inputs[1]
            first_x = arrays[first].reshape(self._block, -1)
            second_x = arrays[second].reshape(self._block, -1)
            split = first_x.shape[1]
            return [_Term(y[:, :split], first_x, first), _Term(y[:, split:], second_x, second)]
        assert layer.columns is not None  # what is left is SELECT
        return [
            _Term(y[:, run.target], arrays[first][:, run.source], first)
            for run in _consecutive_runs(layer.columns.ravel())
        ]

    def _rows(self, output: np.ndarray) -> list[np.ndarray]:
        """Split `[block * rows, width]` into `rows` views of `[block, width]`."""
        rows = len(output) // self._block
        return [output[row::rows] for row in range(rows)]

    def _matrix(self, buffer: np.ndarray, index: int) -> np.ndarray:
        """A linear layer's part of the weights or the gradient, as `[inputs + 1, outputs]`."""
        return buffer[self._weight_slices[index]].reshape(-1, self._layers[index].width)

    def _transposed(self, index: int) -> np.ndarray:
        """Where a linear layer's transposed weights lie: `[outputs, inputs with a gradient]`."""
        layer = self._layers[index]
        source = layer.inputs[0]
        inputs = self._layers[source].width - self._constant_columns[source]
        flat = self.buffers.transposed[self._weight_slices[index]]
        return flat[: layer.width * inputs].reshape(layer.width, inputs)

    def _zeros(self, like: np.ndarray) -> np.ndarray:
        """A matrix of zeros in the shape of `like`, as a view of the constants."""
        return np.broadcast_to(self.buffers.constants[: like.shape[1]], like.shape)

    def _assemble(self, write: Callable[[], None]) -> np.ndarray:
        """Call `write`, and return the instructions that it emits."""
        self._instructions: list[tuple] = []
        write()
        return np.array(self._instructions, _INSTRUCTION)

    def _emit(
        self, code: Opcode, *operands: np.ndarray, scale: float = 1, floor: float = -math.inf
    ) -> None:
        """Add an instruction, unless it has nothing to write. The first operand is its output."""
        output = operands[0]
        if output.size == 0:
            return
        unused = [output] * (_OPERANDS_EACH - len(operands))  # any valid operand will do
        locations = [self._operand(view) for view in (*operands, *unused)]
        self._instructions.append((code, scale, floor, locations))

    def _operand(self, view: np.ndarray) -> tuple[int, ...]:
        """A view of one of the buffers, as the fields of an `_OPERAND`."""
        owners = (number for number, buffer in enumerate(self.buffers) if view.base is buffer)
        owner = next(owners, 0)  # an empty view may belong to none
        start = (view.ctypes.data - self.buffers[owner].ctypes.data) // view.itemsize
        rows, columns = view.shape
        row_stride, column_stride = view.strides
        return owner, start, rows, columns, row_stride, column_stride


def _block_size(floats_per_position: int) -> int:
    """How many positions a pass works on at once: a multiple of the cache line that fits."""
    fitting = BLOCK_FLOATS // floats_per_position
    rounded_down = fitting // CACHE_LINE * CACHE_LINE
    return min(max(rounded_down, MIN_BLOCK), MAX_BLOCK)


def _count_constant_columns(layers: list[Layer]) -> list[int]:
    """For each layer, how many leading columns depend on no weight, and so need no gradient."""
    counts = [layers[0].width]  # all of the observation
    for layer in layers[1:]:
        first = layers[layer.inputs[0]]
        is_first_constant = counts[layer.inputs[0]] == first.width
        if layer.op == Op.LINEAR or not is_first_constant:
            counts.append(0)
        elif layer.op == Op.CONCAT:
            counts.append(first.rows * first.width)
        else:
            counts.append(layer.width)
    return counts


def _consecutive_runs(columns: np.ndarray) -> list[_Run]:
    """Split `y = x[columns]` into copies of slices, one for each run of consecutive numbers."""
    starts_a_run = np.diff(columns, prepend=-2) != 1
    bounds = [*np.flatnonzero(starts_a_run).tolist(), len(columns)]
    return [
        _Run(source=slice(columns[start], columns[stop - 1] + 1), target=slice(start, stop))
        for start, stop in itertools.pairwise(bounds)
    ]


def weight_slices(graph: Graph) -> tuple[dict[int, slice], int]:
    """Each linear layer's slice of the flat weights, by layer index; and their total size."""
    slices = {}
    end = 0
    for index, layer in enumerate(graph.layers):
        if layer.op == Op.LINEAR:
            size = (graph.layers[layer.inputs[0]].width + 1) * layer.width
            slices[index] = slice(end, end + size)
            end += math.ceil(size / CACHE_LINE) * CACHE_LINE
    return slices, end
