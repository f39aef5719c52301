"""Running a network's `Program`, in compiled code."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from zenv.engine._numba.jit import compiled, inlined
from zenv.engine.state import Record
from zenv.networks.matmul import add, matmul
from zenv.networks.program import LOGITS, OBSERVATIONS, VALUES, Buffers, Opcode, Program

ZERO, ONE = np.float32(0), np.float32(1)
_TANH_SATURATES = np.float32(9)  # beyond this, tanh is 1 in single precision
_TANH_DEPTH = 27  # the last odd number of the continued fraction


@compiled
def forward(
    program: Program, buffers: Buffers, observations: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The logits `[block, actions]` and values `[block, 1]` of `observations[rows]`.

    If there are too few rows to fill the block, the last one is repeated.
    """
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
    """Execute a pass of a `Program`. Each instruction writes to its first operand."""
    for instruction in instructions:
        code = instruction.code
        operands = instruction.operands
        out, x = operand(operands[0], buffers), operand(operands[1], buffers)
        if code == Opcode.PRODUCT:
            a, b = operand(operands[2], buffers), operand(operands[3], buffers)
            matmul(out, x, a, b, instruction.floor)
        elif code == Opcode.SUM:
            add(out, x, operand(operands[2], buffers), instruction.scale, instruction.floor)
        elif code == Opcode.TRANSPOSE:
            transpose(out, x)
        else:  # an elementwise operation, on contiguous matrices in the scratch buffer
            out_start, x_start = operands[0].start, operands[1].start
            flat_out = buffers.scratch[out_start : out_start + out.size]
            _activate(code, flat_out, buffers.scratch[x_start:])


@compiled
def _activate(code: int, out: np.ndarray, y: np.ndarray) -> None:
    """Apply tanh to `out`, or multiply it by the derivative of the activation whose output is y."""
    if code == Opcode.TANH:
        for i in range(len(out)):
            out[i] = _tanh(out[i])
    elif code == Opcode.RELU_GRADIENT:
        for i in range(len(out)):
            out[i] *= ONE if y[i] > 0 else ZERO
    elif code == Opcode.TANH_GRADIENT:
        for i in range(len(out)):
            out[i] *= ONE - y[i] * y[i]


@inlined
def _tanh(x: np.float32) -> np.float32:
    """tanh as `x / (1 + x² / (3 + x² / (5 + ...)))`, since the C library's does not vectorise."""
    if x > _TANH_SATURATES:
        x = _TANH_SATURATES
    elif x < -_TANH_SATURATES:
        x = -_TANH_SATURATES
    # Work outwards from the innermost term, keeping it as a fraction so as to divide only once.
    numerator, denominator = np.float32(_TANH_DEPTH), ONE
    for odd in range(_TANH_DEPTH - 2, 0, -2):
        next_numerator = np.float32(odd) * numerator + x * x * denominator
        denominator = numerator
        numerator = next_numerator
    return x * denominator / numerator


@compiled
def log_softmax(
    logits: np.ndarray, row: int, mask: np.ndarray, legal: np.ndarray, log_probs: np.ndarray
) -> int:
    """The log-softmax of `logits[row]`, over the actions that `mask` allows. Returns their count.

    The actions are written to `legal[:count]`, and their log-probabilities to `log_probs[:count]`.
    """
    count = 0
    for action in range(len(mask)):
        legal[count] = action  # written whether or not it is legal: a branch would be mispredicted
        count += mask[action] != 0
    highest = logits[row, legal[0]]
    for k in range(1, count):
        highest = max(highest, logits[row, legal[k]])
    total = ZERO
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
def clear(location: Record, buffers: Buffers) -> None:
    """Fill a contiguous operand with zeros."""
    from_start = buffers[location.buffer][location.start :]
    from_start[: location.rows * location.columns].fill(0)


@inlined
def operand(location: Record, buffers: Buffers) -> np.ndarray:
    """The matrix that an instruction's operand refers to, as a view of its buffer."""
    shape = (location.rows, location.columns)
    strides = (location.row_stride, location.column_stride)
    return as_strided(buffers[location.buffer][location.start :], shape, strides)
