"""Running a network's `Program`, in compiled code."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from zenv.engine._numba.jit import compiled, inlined
from zenv.engine.state import Record
from zenv.networks.matmul import add, matmul
from zenv.networks.program import (
    LOGITS,
    OBSERVATIONS,
    PRODUCT,
    RELU_GRADIENT,
    SUM,
    TANH,
    TANH_GRADIENT,
    TRANSPOSE,
    VALUES,
    Buffers,
    Program,
)

ZERO, ONE = np.float32(0), np.float32(1)


@compiled
def forward(
    program: Program, buffers: Buffers, observations: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A block of logits and one of values. The first rows are for these rows of `observations`."""
    port = program.ports[OBSERVATIONS]
    for i in range(port.rows):
        source = observations[rows[min(i, len(rows) - 1)]]
        target = buffers.scratch[port.start + i * port.columns :]
        for column in range(len(source)):
            target[column] = source[column]
    run(program.forward, buffers)
    return operand(program.ports[LOGITS], buffers), operand(program.ports[VALUES], buffers)


@compiled
def run(instructions: np.ndarray, buffers: Buffers) -> None:
    for instruction in instructions:
        code, operands = instruction.code, instruction.operands
        out, x = operand(operands[0], buffers), operand(operands[1], buffers)
        if code == PRODUCT:
            a, b = operand(operands[2], buffers), operand(operands[3], buffers)
            matmul(out, x, a, b, instruction.floor)
        elif code == SUM:
            add(out, x, operand(operands[2], buffers), instruction.scale, instruction.floor)
        elif code == TRANSPOSE:
            transpose(out, x)
        else:
            start, other = operands[0].start, operands[1].start
            _activate(code, buffers.scratch[start : start + out.size], buffers.scratch[other:])


@compiled
def _activate(code: int, out: np.ndarray, y: np.ndarray) -> None:
    """ReLU itself is not here: it is the floor of a product or a sum."""
    if code == TANH:
        for i in range(len(out)):
            out[i] = _tanh(out[i])
    elif code == RELU_GRADIENT:
        for i in range(len(out)):
            out[i] *= ONE if y[i] > 0 else ZERO
    elif code == TANH_GRADIENT:
        for i in range(len(out)):
            out[i] *= ONE - y[i] * y[i]


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, to float32's precision. The C library's does not vectorise."""
    x = np.float32(9) if x > 9 else np.float32(-9) if x < -9 else x
    numerator, denominator = np.float32(27), ONE
    for odd in range(25, 0, -2):
        numerator, denominator = np.float32(odd) * numerator + x * x * denominator, numerator
    return x * denominator / numerator


@compiled
def log_softmax(
    logits: np.ndarray, row: int, mask: np.ndarray, legal: np.ndarray, log_probs: np.ndarray
) -> int:
    """List one row's legal actions and their log-probabilities, and return how many there are."""
    count = 0
    for action in range(len(mask)):
        legal[count] = action  # written whether or not it is legal: a branch would be mispredicted
        count += mask[action] != 0
    highest, total = logits[row, legal[0]], ZERO
    for k in range(1, count):
        highest = max(highest, logits[row, legal[k]])
    for k in range(count):
        log_probs[k] = logits[row, legal[k]] - highest
        total += math.exp(log_probs[k])
    log_total = math.log(total)
    for k in range(count):
        log_probs[k] -= log_total
    return count


@compiled
def transpose(out: np.ndarray, source: np.ndarray) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = source[column, row]


@inlined
def clear(place: Record, buffers: Buffers) -> None:
    """An operand whose rows lie end to end."""
    buffers[place.buffer][place.start :][: place.rows * place.columns].fill(0)


@inlined
def operand(place: Record, buffers: Buffers) -> np.ndarray:
    shape, strides = (place.rows, place.columns), (place.row_stride, place.column_stride)
    return as_strided(buffers[place.buffer][place.start :], shape, strides)
