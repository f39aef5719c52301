"""A network whose logits are independent logistic regressions, such as each seat's win chance."""

import math

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.networks.network import Workspace
from zenv.networks.passes import clear, forward, operand, run
from zenv.networks.program import D_LOGITS, D_VALUES, OBSERVATIONS

_MAX_EXPONENT = np.float32(50)  # keeps `exp` from overflowing


@kernel
def predict(
    workspace: Workspace, observations: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """`out[rows] = sigmoid(logits)`, where `out` is `[samples, outputs]`."""
    program = workspace.program
    buffers = workspace.buffers
    block_size = program.ports[OBSERVATIONS].rows
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, _ = forward(program, buffers, observations, block)
        for i, row in enumerate(block):
            for output in range(out.shape[1]):
                out[row, output] = sigmoid(logits[i, output])


@kernel
def cross_entropy_gradient(
    workspace: Workspace,
    observations: np.ndarray,  # [samples, features]
    targets: np.ndarray,  # [samples, outputs], each from 0 to 1
    rows: np.ndarray,  # the minibatch
) -> None:
    """Set the workspace's gradient to that of the mean binary cross-entropy."""
    program = workspace.program
    buffers = workspace.buffers
    d_logits = operand(program.ports[D_LOGITS], buffers)  # [block, outputs]
    block_size = program.ports[OBSERVATIONS].rows
    run(program.transpose, buffers)
    buffers.gradient.fill(0)
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, _ = forward(program, buffers, observations, block)
        clear(program.ports[D_LOGITS], buffers)
        clear(program.ports[D_VALUES], buffers)
        for i, row in enumerate(block):
            for output in range(targets.shape[1]):
                d_logits[i, output] = (sigmoid(logits[i, output]) - targets[row, output]) / len(
                    rows
                )
        run(program.backward, buffers)


def sigmoid(x: np.float32) -> float:
    return 1 / (1 + math.exp(min(-x, _MAX_EXPONENT)))
