"""Adam and SOAP, compiled. Their `state` has the names and shapes that torch's optimisers use.

SOAP (Vyas and others, 2024) is Adam along the eigenvectors of each weight matrix's gradient
covariances. The noise of dice hides the small differences between good moves. Those lie in
directions where the gradient hardly varies, which Adam, scaling each weight alone, follows slowly.

Kernels work on matrices `[inputs, outputs]`, so `state` holds transposed views of those.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from zenv.engine._numba.jit import compiled, inlined, kernel
from zenv.engine.state import Record, record_dtype
from zenv.networks.matmul import matmul
from zenv.networks.network import Network, aligned_zeros, kernels_of
from zenv.networks.passes import transpose
from zenv.networks.program import CACHE_LINE
from zenv.support.threads import one_blas_thread

STEPS_PER_BASIS = 20


class AdamSettings(NamedTuple):
    beta1: float
    beta2: float
    eps: float


ADAM = AdamSettings(beta1=0.9, beta2=0.999, eps=1e-5)
SOAP = AdamSettings(beta1=0.9, beta2=0.99, eps=1e-7)

_FLOAT_BYTES = 4
_SMALLEST_KEPT = np.float32(1e-30)

# One weight matrix or bias vector. One that takes plain Adam steps has 0 `inputs`.
_TENSOR = record_dtype(
    [
        ("start", "i8"),  # in `Moments.w`, `g`, `m` and `v`
        ("length", "i8"),
        ("inputs", "i8"),
        ("outputs", "i8"),
        # Where SOAP's matrices start in `Moments.soap`. The *axes* are a covariance's eigenvectors.
        ("input_covariance", "i8"),  # [inputs, inputs]
        ("input_axes", "i8"),
        ("output_covariance", "i8"),  # [outputs, outputs]
        ("output_axes", "i8"),
        ("transposed_axes", "i8"),  # scratch space, of that size too
        ("scratch", "i8"),  # these three are scratch space of `length`
        ("rotated_m", "i8"),
        ("rotated_g", "i8"),
    ]
)


class Moments(NamedTuple):
    """What the optimiser's kernels work on. w, g, m and v are laid out like `flat_weights`."""

    tensors: np.ndarray  # `_TENSOR` records, the costliest first
    w: np.ndarray  # the weights
    g: np.ndarray  # the gradient
    m: np.ndarray  # the moving average of g
    v: np.ndarray  # the moving average of g²; for SOAP, in the eigenbasis
    soap: np.ndarray  # SOAP's matrices and scratch space, for all tensors
    settings: AdamSettings


class Optimiser:
    """Updates a network's weights in place, from whatever `moments.g` holds at each step.

    A step has two halves, `accumulate` and `descend`, with `update_bases` between them when due.
    """

    def __init__(self, kind: str, network: Network, frequency: int) -> None:
        """`kind` is `adam` or `soap`. SOAP recomputes its eigenvectors every `frequency` steps."""
        self._is_soap = kind == "soap"
        self._frequency = frequency
        self.steps = np.zeros((), np.int64 if self._is_soap else np.float32)
        tensors, soap_size = _lay_out_tensors(network, self._is_soap)
        costs = tensors["length"] * (tensors["inputs"] + tensors["outputs"])
        size = len(network.flat_weights)
        self.moments = Moments(
            tensors=tensors[np.argsort(-costs, kind="stable")],
            w=network.flat_weights,
            g=aligned_zeros(size),
            m=aligned_zeros(size),
            v=aligned_zeros(size),
            soap=aligned_zeros(soap_size),
            settings=SOAP if self._is_soap else ADAM,
        )
        self.state = self._state_views(network, tensors)

    def _state_views(self, network: Network, tensors: np.ndarray) -> dict[str, dict[str, ndarray]]:
        """For each of the network's tensors, views of its state under the names that torch uses.

        `tensors` are in the order of `network.weights`.
        """
        m_name, v_name = ("mean", "square") if self._is_soap else ("exp_avg", "exp_avg_sq")
        m_views = network.by_name(self.moments.m)
        v_views = network.by_name(self.moments.v)

        def square_matrix(start: int, side: int) -> np.ndarray:
            return self.moments.soap[start : start + side * side].reshape(side, side)

        states = {}
        for name, tensor in zip(m_views, tensors, strict=True):
            state = {"step": self.steps, m_name: m_views[name], v_name: v_views[name]}
            if tensor.inputs:
                # Torch has the transpose of each matrix, with the inputs on its right.
                state["right_covariance"] = square_matrix(tensor.input_covariance, tensor.inputs)
                state["right_axes"] = square_matrix(tensor.input_axes, tensor.inputs)
                state["left_covariance"] = square_matrix(tensor.output_covariance, tensor.outputs)
                state["left_axes"] = square_matrix(tensor.output_axes, tensor.outputs)
            states[name] = state
        return states

    def needs_bases(self, step: int) -> bool:
        """Whether `update_bases` must be called between the two halves of this step."""
        return self._is_soap and is_basis_due(step, self._frequency)

    def update_bases(self) -> None:
        """Recompute the eigenvectors of all of SOAP's covariances."""
        with one_blas_thread():
            for state in self.state.values():
                for side in ("left", "right"):
                    if f"{side}_axes" in state:
                        state[f"{side}_axes"][:] = eigenvectors(state[f"{side}_covariance"])

    def step(self, lr: float) -> None:
        """A whole step, on this thread."""
        self.steps += 1
        kernels_of(__name__).accumulate_all(self.moments)
        if self.needs_bases(int(self.steps)):
            self.update_bases()
        kernels_of(__name__).descend_all(self.moments, int(self.steps), lr)


def _lay_out_tensors(network: Network, is_soap: bool) -> tuple[np.ndarray, int]:
    """A `_TENSOR` record for each of `network.weights`, and the size of `Moments.soap`."""
    weights = network.weights
    tensors = np.zeros(len(weights), _TENSOR)
    soap_size = 0
    for tensor, array in zip(tensors, weights.values(), strict=True):
        tensor.start = (array.ctypes.data - network.flat_weights.ctypes.data) // _FLOAT_BYTES
        tensor.length = array.size
        if not is_soap or array.ndim != 2:
            continue
        outputs, inputs = array.shape
        tensor.inputs = inputs
        tensor.outputs = outputs
        sizes = {
            "input_covariance": inputs * inputs,
            "input_axes": inputs * inputs,
            "output_covariance": outputs * outputs,
            "output_axes": outputs * outputs,
            "transposed_axes": outputs * outputs,
            "scratch": array.size,
            "rotated_m": array.size,
            "rotated_g": array.size,
        }
        for name, size in sizes.items():
            tensor[name] = soap_size
            soap_size += math.ceil(size / CACHE_LINE) * CACHE_LINE
    return tensors, soap_size


def is_basis_due(step: int, frequency: int) -> bool:
    """Whether to recompute the eigenvectors: always at first, while they move fast; then rarely."""
    return (
        step < STEPS_PER_BASIS
        or step % frequency == 0
        or (step < frequency and step % STEPS_PER_BASIS == 0)
    )


def eigenvectors(covariance: np.ndarray) -> np.ndarray:
    """A covariance matrix's eigenvectors, as the columns of a float32 matrix.

    Call it within `one_blas_thread`, or the rounding depends on the number of cores.
    """
    axes = np.linalg.eigh(np.nan_to_num(covariance).astype(float)).eigenvectors
    return np.ascontiguousarray(axes, np.float32)


@kernel
def accumulate_all(moments: Moments) -> None:
    for tensor in moments.tensors:
        accumulate(moments, tensor, 1.0)


@kernel
def descend_all(moments: Moments, step: int, lr: float) -> None:
    for tensor in moments.tensors:
        descend(moments, tensor, step, lr)


@compiled
def accumulate(moments: Moments, tensor: Record, scale: float) -> None:
    """Scale a tensor's gradient g, and add it to its moving averages.

    `m = beta1 * m + (1 - beta1) * g`. SOAP's covariances likewise average `g @ g.T` and `g.T @ g`.
    """
    g = moments.g[tensor.start : tensor.start + tensor.length]
    m = moments.m[tensor.start : tensor.start + tensor.length]
    weight = np.float32(1 - moments.settings.beta1)
    _scale(g, scale)
    for i in range(tensor.length):
        m[i] = _flush_to_zero(m[i] + weight * (g[i] - m[i]))
    if not tensor.inputs:
        return

    soap = moments.soap
    beta2 = moments.settings.beta2
    gradient = _matrix(moments.g, tensor.start, tensor.inputs, tensor.outputs)
    transposed = _matrix(soap, tensor.scratch, tensor.outputs, tensor.inputs)
    transpose(transposed, gradient)
    _scale(soap[tensor.scratch : tensor.scratch + tensor.length], 1 - beta2)  # scales `transposed`
    _decay_and_add(soap, tensor.input_covariance, beta2, gradient, transposed)
    _decay_and_add(soap, tensor.output_covariance, beta2, transposed, gradient)


@compiled
def descend(moments: Moments, tensor: Record, step: int, lr: float) -> None:
    """Update a tensor's weights, for the optimiser's step number `step`, counted from 1.

    SOAP takes Adam's step in the eigenbases L of the inputs and R of the outputs. With
    m' = L.T @ m @ R and g' likewise: `w -= L @ (lr * m' / (sqrt(v) + eps)) @ R.T`
    """
    start = tensor.start
    settings = moments.settings
    v = moments.v[start:]
    if not tensor.inputs:
        w = moments.w[start : start + tensor.length]
        _adam(w, moments.g[start:], moments.m[start:], v, settings, step, lr)
        return

    soap = moments.soap
    inputs, outputs = tensor.inputs, tensor.outputs
    left = _matrix(soap, tensor.input_axes, inputs, inputs)
    left_transposed = _transposed_square(soap, tensor.input_axes, inputs)
    right = _matrix(soap, tensor.output_axes, outputs, outputs)
    scratch = _matrix(soap, tensor.scratch, inputs, outputs)

    # Rotate m and g into the eigenbases.
    for source, rotated in ((moments.m, tensor.rotated_m), (moments.g, tensor.rotated_g)):
        _product(soap, tensor.scratch, left_transposed, _matrix(source, start, inputs, outputs))
        _product(soap, rotated, scratch, right)

    # Adam's step from zero leaves the rotated change in `scratch`.
    change = soap[tensor.scratch : tensor.scratch + tensor.length]
    change.fill(0)
    _adam(change, soap[tensor.rotated_g :], soap[tensor.rotated_m :], v, settings, step, lr)

    # Rotate it back, and add it to the weights. The space of the rotated m is free again.
    right_transposed = _matrix(soap, tensor.transposed_axes, outputs, outputs)
    transpose(right_transposed, right)
    _product(soap, tensor.rotated_m, scratch, right_transposed)
    _add_product(moments.w, start, left, _matrix(soap, tensor.rotated_m, inputs, outputs))


@compiled
def _adam(
    w: ndarray, g: ndarray, m: ndarray, v: ndarray, settings: AdamSettings, step: int, lr: float
) -> None:
    """`v = beta2 * v + (1 - beta2) * g²`, and `w -= lr * m / (sqrt(v) + eps)`, bias-corrected."""
    weight = np.float32(1 - settings.beta2)
    eps = np.float32(settings.eps)
    step_size = np.float32(lr / (1 - settings.beta1**step))  # includes the bias correction of m
    v_correction = np.float32(1 / (1 - settings.beta2**step))
    for i in range(len(w)):
        v[i] = _flush_to_zero(v[i] + weight * (g[i] * g[i] - v[i]))
        w[i] -= step_size * m[i] / (math.sqrt(v[i] * v_correction) + eps)


@compiled
def _product(buffer: ndarray, start: int, a: ndarray, b: ndarray) -> None:
    """Write `a @ b` into the buffer, from `start` on."""
    buffer[start : start + a.shape[0] * b.shape[1]].fill(0)
    _add_product(buffer, start, a, b)


@inlined
def _decay_and_add(buffer: ndarray, start: int, decay: float, a: ndarray, b: ndarray) -> None:
    """`x = decay * x + a @ b`, for the matrix x that lies in the buffer from `start` on."""
    _scale(buffer[start : start + a.shape[0] * b.shape[1]], decay)
    _add_product(buffer, start, a, b)


@compiled
def _add_product(buffer: ndarray, start: int, a: ndarray, b: ndarray) -> None:
    """Add `a @ b` to the matrix that lies in the buffer from `start` on."""
    out = _matrix(buffer, start, a.shape[0], b.shape[1])
    matmul(out, out, a, b, np.float32(-np.inf))


@inlined
def _matrix(buffer: ndarray, start: int, rows: int, columns: int) -> ndarray:
    """The buffer from `start` on, as a view `[rows, columns]`.

    Unlike a reshaped array, it is typed as having any layout, so Numba compiles `matmul` only once.
    """
    return as_strided(buffer[start:], (rows, columns), (_FLOAT_BYTES * columns, _FLOAT_BYTES))


@inlined
def _transposed_square(buffer: ndarray, start: int, side: int) -> ndarray:
    """Like `_matrix`, for the transpose of a square one."""
    return as_strided(buffer[start:], (side, side), (_FLOAT_BYTES, _FLOAT_BYTES * side))


@compiled
def _scale(numbers: ndarray, factor: float) -> None:
    for i in range(len(numbers)):
        numbers[i] = _flush_to_zero(numbers[i] * np.float32(factor))


@inlined
def _flush_to_zero(number: np.float32) -> np.float32:
    """Keep a decaying average from becoming a subnormal float, on which arithmetic is very slow."""
    return np.float32(0) if abs(number) < _SMALLEST_KEPT else number
