"""A network that runs in compiled code, without torch."""

import functools
import math
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.jit import bind_arguments, kernel, specialise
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
_NO_DRAWS = np.empty(0)
_NO_VECTOR = np.empty(0, np.float32)
_NO_MATRIX = np.empty((0, 0), np.float32)

FEW_POSITIONS = 8
"""Up to so many, a pass for each is quicker than one pass over a block that is mostly padding."""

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
        self.blueprint = blueprint
        self.graph = Graph(blueprint)
        assembler = Assembler(self.graph)
        self.program = assembler.program
        self._constants = assembler.buffers.constants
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
        slices, _ = weight_slices(self.graph)
        for index, span in slices.items():
            layer = self.graph.layers[index]
            input_width = self.graph.layers[layer.inputs[0]].width
            matrix = flat[span].reshape(input_width + 1, layer.width)  # the last row is the bias
            views[f"{layer.name}.weight"] = matrix[:-1].T
            views[f"{layer.name}.bias"] = matrix[-1]
        return views

    def initialise(self, rng: np.random.Generator) -> None:
        """Orthogonal weights (Saxe and others, 2014), each layer's scaled by its gain."""
        weights = self.weights
        for layer in self.graph.layers:
            if layer.op != Op.LINEAR:
                continue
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
        choices = self.choose(observations, masks, probabilities=probabilities)
        return probabilities, choices.values

    def choose(
        self,
        observations: np.ndarray,  # [batch, features]
        masks: np.ndarray,  # [batch, actions]
        draws: np.ndarray | None = None,  # [batch], uniform in [0, 1)
        probabilities: np.ndarray = _NO_MATRIX,  # [batch, actions], zeros to be filled in
    ) -> Choices:
        """Sample a legal action with each of `draws`, or without them take the likeliest."""
        if draws is None:
            draws = _NO_DRAWS
        count = len(masks)
        out = Choices(
            actions=np.empty(count, np.int64),
            log_probs=np.empty(count, np.float32),
            values=np.empty(count, np.float32),
        )
        rows = np.arange(count)
        workspace = self.workspace()
        if count <= FEW_POSITIONS:
            workspace = workspace._replace(program=self._singly)
        kernels_of(__name__).choose(
            workspace, observations, masks.view(np.int8), rows, draws, probabilities, out
        )
        return out

    @functools.cached_property
    def _singly(self) -> Program:
        """A pass over one position, which gives the very numbers that it has in a block."""
        return Assembler(self.graph, block=1).program

    def bound_to(
        self, observation: np.ndarray, mask: np.ndarray, draw: np.ndarray = _NO_DRAWS
    ) -> tuple[Callable[[], object], Choices]:
        """A low-overhead `choose` for arrays of one row, and the `Choices` that each call fills."""
        out = Choices(np.empty(1, np.int64), np.empty(1, np.float32), np.empty(1, np.float32))
        workspace = self.workspace()
        own_buffers = workspace.buffers._replace(scratch=aligned_zeros(self._scratch_size))
        workspace = workspace._replace(program=self._singly, buffers=own_buffers)
        arguments = workspace, observation, mask, np.arange(1), draw, _NO_MATRIX, out
        return bind_arguments(kernels_of(__name__).choose, *arguments), out

    def workspace(
        self, transposed: np.ndarray = _NO_VECTOR, gradient: np.ndarray = _NO_VECTOR
    ) -> Workspace:
        """The calling thread's workspace for this network.

        Only a backward pass needs the arguments, which are laid out like `flat_weights`.
        """
        # Each thread reuses one scratch buffer, which therefore stays in its core's cache.
        if len(getattr(_thread, "scratch", ())) < self._scratch_size:
            _thread.scratch = aligned_zeros(self._scratch_size)
        buffers = Buffers(_thread.scratch, self._constants, self.flat_weights, transposed, gradient)
        legal = np.empty(self.actions + 1, np.uint32)
        log_probs = np.empty(self.actions + 1, np.float32)
        return Workspace(self.program, buffers, legal, log_probs)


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
    program = workspace.program
    legal = workspace.legal
    log_probs = workspace.log_probs
    block_size = program.ports[OBSERVATIONS].rows
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, values = forward(program, workspace.buffers, observations, block)
        for i, row in enumerate(block):
            legal_count = log_softmax(logits, i, masks[row], legal, log_probs)
            if len(draws):
                choice = sampled_index(log_probs, legal_count, draws[row])
            else:
                choice = likeliest_index(log_probs, legal_count)
            out.actions[row] = legal[choice]
            out.log_probs[row] = log_probs[choice]
            out.values[row] = values[i, 0]
            if len(probabilities):
                for k in range(legal_count):
                    probabilities[row, legal[k]] = math.exp(log_probs[k])


def sampled_index(log_probs: np.ndarray, count: int, draw: float) -> int:
    """The first of `count` indices whose cumulative probability exceeds `draw`, or the last."""
    remaining = draw
    for index in range(count - 1):
        remaining -= math.exp(log_probs[index])
        if not remaining >= 0:  # also if it is NaN
            return index
    return max(count - 1, 0)


def likeliest_index(log_probs: np.ndarray, count: int) -> int:
    """The argmax of `log_probs[:count]`."""
    best = 0
    for index in range(1, count):
        best = index if log_probs[index] > log_probs[best] else best
    return best


@functools.cache
def kernels_of(module: str) -> Any:
    """A module's `@kernel` functions, compiled. An edit in this package invalidates the cache."""
    sources = Path(__file__).parent.glob("*.py")
    return specialise(sys.modules[module], module.rpartition(".")[2], {}, sources)


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array of zeros that starts at the start of a cache line."""
    size = math.prod(shape)
    padded = np.zeros(size + CACHE_LINE, np.float32)
    start = (-padded.ctypes.data // padded.itemsize) % CACHE_LINE  # floats to the next line
    return padded[start : start + size].reshape(shape)


def copy_tensors(targets: Tensors, sources: Tensors) -> None:
    """Copy in place. Raises `ValueError` unless the names and shapes are the same."""
    target_shapes = {name: array.shape for name, array in targets.items()}
    source_shapes = {name: array.shape for name, array in sources.items()}
    if target_shapes != source_shapes:
        raise ValueError("the tensors have other names or shapes")
    for name, target in targets.items():
        target[...] = sources[name]
