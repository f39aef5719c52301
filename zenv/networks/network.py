"""A network that runs in compiled code, without torch."""

import functools
import math
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zenv.engine._numba.jit import kernel, specialise
from zenv.networks.graph import Graph
from zenv.networks.passes import forward, log_softmax
from zenv.networks.program import LINE, OBSERVATIONS, Assembler, Buffers, Program, weight_places

Tensors = Mapping[str, np.ndarray]

# Kernels take empty arrays for what is not given.
_LIKELIEST, _UNWANTED, _NOTHING = np.empty(0), np.empty((0, 0), np.float32), np.empty(0, np.float32)
_thread = threading.local()


class Network:
    """All weights start at zero. Threads may share a network."""

    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        self.blueprint, self.graph = blueprint, Graph(blueprint)
        assembler = Assembler(self.graph)
        self.program, self._constants = assembler.program, assembler.buffers.constants
        self._scratch_size = len(assembler.buffers.scratch)
        self.flat_weights = aligned_zeros(len(assembler.buffers.weights))
        self.actions: int = blueprint["actions"]

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """Views of the weights, named and shaped as torch has them."""
        return self.by_name(self.flat_weights)

    def by_name(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Views of an array that is laid out like the weights, such as their gradient."""
        views: dict[str, np.ndarray] = {}
        for place, at in weight_places(self.graph)[0].items():
            layer = self.graph.layers[place]
            matrix = numbers[at].reshape(self.graph.layers[layer.inputs[0]].width + 1, layer.width)
            views |= {f"{layer.name}.weight": matrix[:-1].T, f"{layer.name}.bias": matrix[-1]}
        return views

    def load(self, weights: Tensors) -> None:
        copy_tensors(self.weights, weights)

    def copy(self) -> "Network":
        twin = Network(self.blueprint)
        twin.load(self.weights)
        return twin

    def evaluate(
        self, observations: np.ndarray, masks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each observation, every action's probability, and the value."""
        probabilities = np.zeros(masks.shape, np.float32)
        return probabilities, self._run(observations, masks, _LIKELIEST, probabilities)[2]

    def choose(
        self, observations: np.ndarray, masks: np.ndarray, draws: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Legal actions, their log-probabilities, and the values.

        The likeliest actions are chosen, unless `draws` gives numbers in [0, 1) to sample with.
        """
        return self._run(observations, masks, _LIKELIEST if draws is None else draws, _UNWANTED)

    def _run(
        self,
        observations: np.ndarray,
        masks: np.ndarray,
        draws: np.ndarray,
        probabilities: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count = len(masks)
        answers = (
            np.empty(count, np.int64),
            np.empty(count, np.float32),
            np.empty(count, np.float32),
        )
        inputs = observations, masks.view(np.int8), np.arange(count), draws
        kernels_of(__name__).choose(*self.workspace(), *inputs, probabilities, *answers)
        return answers

    def workspace(
        self, transposed: np.ndarray = _NOTHING, gradient: np.ndarray = _NOTHING
    ) -> tuple[Program, Buffers, np.ndarray, np.ndarray]:
        """What kernels need, with room for a position's legal actions and log-probabilities.

        The scratch buffer is this thread's own, and is kept, so it stays in that core's cache.
        """
        if len(getattr(_thread, "scratch", ())) < self._scratch_size:
            _thread.scratch = aligned_zeros(self._scratch_size)
        buffers = Buffers(_thread.scratch, self._constants, self.flat_weights, transposed, gradient)
        room = self.actions + 1
        return self.program, buffers, np.empty(room, np.uint32), np.empty(room, np.float32)


@kernel
def choose(
    program: Program,
    buffers: Buffers,
    legal: np.ndarray,
    log_probs: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    probabilities: np.ndarray,
    actions: np.ndarray,
    chosen_log_probs: np.ndarray,
    values: np.ndarray,
) -> None:
    block_size = program.ports[OBSERVATIONS].rows
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, block_values = forward(program, buffers, observations, block)
        for i, row in enumerate(block):
            count, choice = log_softmax(logits, i, masks[row], legal, log_probs), 0
            if len(draws):
                left = draws[row]
                while choice < count - 1 and (left := left - math.exp(log_probs[choice])) >= 0:
                    choice += 1
            else:
                for k in range(1, count):
                    choice = k if log_probs[k] > log_probs[choice] else choice
            actions[row], chosen_log_probs[row] = legal[choice], log_probs[choice]
            values[row] = block_values[i, 0]
            for k in range(count if len(probabilities) else 0):
                probabilities[row, legal[k]] = math.exp(log_probs[k])


@functools.cache
def kernels_of(module: str) -> Any:
    """The `@kernel` functions of a module that uses the networks' compiled code."""
    sources = Path(__file__).parent.glob("*.py")
    return specialise(sys.modules[module], module.rpartition(".")[2], {}, sources)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Of float32, starting on a cache line."""
    size = math.prod(shape)
    padded = np.zeros(size + LINE, np.float32)
    start = -padded.ctypes.data // padded.itemsize % LINE
    return padded[start : start + size].reshape(shape)


def copy_tensors(targets: Tensors, sources: Tensors) -> None:
    """Raises `ValueError` unless the names and shapes are the same."""
    shapes = [{name: array.shape for name, array in each.items()} for each in (targets, sources)]
    if shapes[0] != shapes[1]:
        raise ValueError("the tensors have other names or shapes")
    for name, target in targets.items():
        target[...] = sources[name]
