"""A network that runs in compiled code, without torch."""

import functools
import math
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel, specialise
from zenv.networks.graph import Graph, Op
from zenv.networks.passes import forward, log_softmax
from zenv.networks.program import (
    CACHE_LINE,
    OBSERVATIONS,
    Assembler,
    Buffers,
    Program,
    weight_slices,
)
from zenv.support.threads import one_blas_thread

Tensors = Mapping[str, np.ndarray]

# A kernel cannot take None, so an empty array stands for an argument that is left out.
_NO_DRAWS, _NO_VECTOR, _NO_MATRIX = np.empty(0), np.empty(0, "f4"), np.empty((0, 0), "f4")
_thread = threading.local()


class Workspace(NamedTuple):
    """What a kernel needs to run a network on one thread."""

    program: Program
    buffers: Buffers
    legal: np.ndarray  # [actions + 1], where `log_softmax` lists one position's legal actions
    log_probs: np.ndarray  # [actions + 1], and their log-probabilities


class Choices(NamedTuple):
    actions: np.ndarray  # [batch]
    log_probs: np.ndarray  # [batch], of those actions
    values: np.ndarray  # [batch]


class Network:
    """A policy and value network, whose weights start at zero. Threads may share one."""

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

    def by_name(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """Named views of an array that is laid out like `flat_weights`, such as the gradient."""
        views: dict[str, np.ndarray] = {}
        for index, span in weight_slices(self.graph)[0].items():
            layer = self.graph.layers[index]
            matrix = flat[span].reshape(self.graph.layers[layer.inputs[0]].width + 1, layer.width)
            views |= {f"{layer.name}.weight": matrix[:-1].T, f"{layer.name}.bias": matrix[-1]}
        return views

    def initialise(self, rng: np.random.Generator) -> None:
        """Orthogonal weights (Saxe and others, 2014), each layer's scaled by its gain."""
        weights = self.weights
        for layer in (each for each in self.graph.layers if each.op == Op.LINEAR):
            matrix = weights[f"{layer.name}.weight"]
            tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
            with one_blas_thread():
                q, r = np.linalg.qr(rng.standard_normal(tall.shape))
            tall[:] = layer.gain * q * np.sign(np.diag(r))

    def load(self, weights: Tensors) -> None:
        copy_tensors(self.weights, weights)

    def copy(self) -> "Network":
        copy = Network(self.blueprint)
        copy.load(self.weights)
        return copy

    def evaluate(
        self, observations: np.ndarray, masks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities `[batch, actions]` and the values `[batch]`."""
        probabilities = np.zeros(masks.shape, np.float32)
        return probabilities, self.choose(observations, masks, _NO_DRAWS, probabilities).values

    def choose(
        self,
        observations: np.ndarray,  # [batch, features]
        masks: np.ndarray,  # [batch, actions]
        draws: np.ndarray | None = None,  # [batch], uniform in [0, 1)
        probabilities: np.ndarray = _NO_MATRIX,  # [batch, actions], zeros to be filled in
    ) -> Choices:
        """Sample a legal action with each of `draws`, or without them take the likeliest."""
        count, draws = len(masks), _NO_DRAWS if draws is None else draws
        log_probs, values = np.empty((2, count), "f4")
        out, rows = Choices(np.empty(count, np.int64), log_probs, values), np.arange(count)
        inputs = observations, masks.view(np.int8), rows, draws
        kernels_of(__name__).choose(self.workspace(), *inputs, probabilities, out)
        return out

    def workspace(
        self, transposed: np.ndarray = _NO_VECTOR, gradient: np.ndarray = _NO_VECTOR
    ) -> Workspace:
        """Only a backward pass needs the arguments, which are laid out like `flat_weights`."""
        # Each thread reuses one scratch buffer, which therefore stays in its core's cache.
        if len(getattr(_thread, "scratch", ())) < self._scratch_size:
            _thread.scratch = aligned_zeros(self._scratch_size)
        buffers = Buffers(_thread.scratch, self._constants, self.flat_weights, transposed, gradient)
        size = self.actions + 1
        return Workspace(self.program, buffers, np.empty(size, np.uint32), np.empty(size, "f4"))


@kernel
def choose(
    workspace: Workspace,
    observations: np.ndarray,
    masks: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    probabilities: np.ndarray,
    out: Choices,
) -> None:
    """Run the network on these `rows` of the batch, a block at a time, and fill in `out`.

    With empty `draws`, it takes the likeliest actions. Empty `probabilities` are not filled in.
    """
    program, buffers, legal, log_probs = workspace
    block_size = program.ports[OBSERVATIONS].rows
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, values = forward(program, buffers, observations, block)
        for i, row in enumerate(block):
            count, choice = log_softmax(logits, i, masks[row], legal, log_probs), 0
            if len(draws):  # the first action whose cumulative probability exceeds the draw
                left = draws[row]
                while choice < count - 1 and (left := left - math.exp(log_probs[choice])) >= 0:
                    choice += 1
            else:
                for k in range(1, count):
                    choice = k if log_probs[k] > log_probs[choice] else choice
            out.actions[row], out.log_probs[row] = legal[choice], log_probs[choice]
            out.values[row] = values[i, 0]
            for k in range(count if len(probabilities) else 0):
                probabilities[row, legal[k]] = math.exp(log_probs[k])


@functools.cache
def kernels_of(module: str) -> Any:
    """A module's `@kernel` functions, compiled. An edit in this package invalidates the cache."""
    sources = Path(__file__).parent.glob("*.py")
    return specialise(sys.modules[module], module.rpartition(".")[2], {}, sources)


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array of zeros that starts at the start of a cache line."""
    size = math.prod(shape)
    padded = np.zeros(size + CACHE_LINE, np.float32)
    start = -padded.ctypes.data // padded.itemsize % CACHE_LINE
    return padded[start : start + size].reshape(shape)


def copy_tensors(targets: Tensors, sources: Tensors) -> None:
    """Copy in place. Raises `ValueError` unless the names and shapes are the same."""
    shapes = [{name: array.shape for name, array in each.items()} for each in (targets, sources)]
    if shapes[0] != shapes[1]:
        raise ValueError("the tensors have other names or shapes")
    for name, target in targets.items():
        target[...] = sources[name]
