"""Adam and SOAP, compiled. Their `state` has the names and shapes that torch's optimisers use.

SOAP (Vyas and others, 2024) is Adam along the eigenvectors of each weight matrix's gradient
covariances. The noise of dice hides the small differences between good moves. Those lie in
directions where the gradient hardly varies, which Adam, scaling each weight alone, follows slowly.

Kernels work on matrices `[inputs, outputs]`, so `state` holds transposed views of those.
"""

import itertools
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


ADAM, SOAP = AdamSettings(0.9, 0.999, 1e-5), AdamSettings(0.9, 0.99, 1e-7)


# Where one tensor's arrays start: `start` in w, g, m and v, and the others in `Moments.soap`.
# A tensor that takes plain Adam steps has no `inputs`.
_SQUARES = ("input_covariance", "input_axes", "output_covariance", "output_axes", "transposed_axes")
_SCRATCH = ("step", "rotated_m", "rotated_g")
_TENSOR = record_dtype(
    [(name, "i8") for name in ("start", "length", "inputs", "outputs", *_SQUARES, *_SCRATCH)]
)


class Moments(NamedTuple):
    """What the optimiser's kernels work on. w, g, m and v are laid out like `flat_weights`."""

    tensors: np.ndarray  # `_TENSOR` records, the costliest first
    w: np.ndarray
    g: np.ndarray  # the gradient
    m: np.ndarray  # the moving average of g
    v: np.ndarray  # the moving average of g²; for SOAP, in the eigenbasis
    soap: np.ndarray
    settings: AdamSettings


class Optimiser:
    """Updates a network's weights in place, from whatever `moments.g` holds at each step.

    A step has two halves, `accumulate` and `descend`, with `update_bases` between them when due.
    """

    def __init__(self, kind: str, network: Network, frequency: int) -> None:
        """`kind` is `adam` or `soap`. SOAP recomputes its eigenvectors every `frequency` steps."""
        self._is_soap, self._frequency = kind == "soap", frequency
        self.steps = np.zeros((), np.int64 if self._is_soap else np.float32)
        w, weights = network.flat_weights, network.weights
        table, size = np.zeros(len(weights), _TENSOR), 0
        for tensor, array in zip(table, weights.values(), strict=True):
            tensor.start, tensor.length = (array.ctypes.data - w.ctypes.data) // 4, array.size
            if self._is_soap and array.ndim == 2:
                o, i = tensor.outputs, tensor.inputs = array.shape
                sizes = [i * i] * 2 + [o * o] * 3 + [i * o] * 3
                for name, floats in zip(_SQUARES + _SCRATCH, sizes, strict=True):
                    tensor[name], size = size, size + math.ceil(floats / CACHE_LINE) * CACHE_LINE
        order = np.argsort(-table["length"] * (table["inputs"] + table["outputs"]), kind="stable")
        g, m, v, soap = (aligned_zeros(floats) for floats in (len(w), len(w), len(w), size))
        self.moments = Moments(table[order], w, g, m, v, soap, SOAP if self._is_soap else ADAM)

        names = ("mean", "square") if self._is_soap else ("exp_avg", "exp_avg_sq")
        ms, vs = network.by_name(m), network.by_name(v)
        self.state = {key: {"step": self.steps, names[0]: ms[key], names[1]: vs[key]} for key in ms}
        for state, tensor in zip(self.state.values(), table, strict=True):
            # Torch has the transpose of each matrix, with the inputs on its right.
            sides = ("right", "input", tensor.inputs), ("left", "output", tensor.outputs)
            for (side, ours, n), part in itertools.product(sides, ("covariance", "axes")):
                if tensor.inputs:
                    state[f"{side}_{part}"] = soap[tensor[f"{ours}_{part}"] :][: n * n].reshape(
                        n, n
                    )

    def needs_bases(self, step: int) -> bool:
        return self._is_soap and is_basis_due(step, self._frequency)

    def update_bases(self) -> None:
        with one_blas_thread():
            for state, side in itertools.product(self.state.values(), ("left", "right")):
                if f"{side}_axes" in state:
                    state[f"{side}_axes"][:] = eigenvectors(state[f"{side}_covariance"])

    def step(self, lr: float) -> None:
        """A whole step, on this thread."""
        self.steps += 1
        kernels_of(__name__).accumulate_all(self.moments)
        if self.needs_bases(int(self.steps)):
            self.update_bases()
        kernels_of(__name__).descend_all(self.moments, int(self.steps), lr)


def is_basis_due(step: int, frequency: int) -> bool:
    """Whether to recompute the eigenvectors: always at first, while they move fast; then rarely."""
    return (
        step < STEPS_PER_BASIS
        or step % frequency == 0
        or (step < frequency and step % STEPS_PER_BASIS == 0)
    )


def eigenvectors(covariance: np.ndarray) -> np.ndarray:
    """As columns. Call it within `one_blas_thread`, or the rounding depends on the core count."""
    axes = np.linalg.eigh(np.nan_to_num(covariance).astype(float)).eigenvectors
    return np.ascontiguousarray(axes, np.float32)


@kernel
def accumulate_all(o: Moments) -> None:
    for tensor in o.tensors:
        accumulate(o, tensor, 1.0)


@kernel
def descend_all(o: Moments, t: int, lr: float) -> None:
    for tensor in o.tensors:
        descend(o, tensor, t, lr)


@compiled
def accumulate(o: Moments, tensor: Record, scale: float) -> None:
    """Scale a tensor's gradient g, and add it to its moving averages.

    `m = beta1 * m + (1 - beta1) * g`. SOAP's covariances likewise average `g @ g.T` and `g.T @ g`.
    """
    at, n, i, k = tensor.start, tensor.length, tensor.inputs, tensor.outputs
    g, m, weight = o.g[at : at + n], o.m[at : at + n], np.float32(1 - o.settings.beta1)
    _scale(g, scale)
    for j in range(n):
        m[j] = _flush_to_zero(m[j] + weight * (g[j] - m[j]))
    if i:
        gradient, transposed = _matrix(o.g, at, i, k), _matrix(o.soap, tensor.step, k, i)
        transpose(transposed, gradient)
        _scale(o.soap[tensor.step : tensor.step + n], 1 - o.settings.beta2)
        for start, a, b in (
            (tensor.input_covariance, gradient, transposed),
            (tensor.output_covariance, transposed, gradient),
        ):
            _scale(o.soap[start : start + len(a) ** 2], o.settings.beta2)
            _add_product(o.soap, start, a, b)


@compiled
def descend(o: Moments, tensor: Record, t: int, lr: float) -> None:
    """Take step `t`. SOAP takes Adam's step in the eigenbases L of the inputs and R of the outputs.

    With m' = L.T @ m @ R and g' likewise: `w -= L @ (lr * m' / (sqrt(v) + eps)) @ R.T`
    """
    at, n, i, k, soap = tensor.start, tensor.length, tensor.inputs, tensor.outputs, o.soap
    if not i:
        _adam(o.w[at : at + n], o.g[at:], o.m[at:], o.v[at:], o.settings, t, lr)
        return
    left, right = _matrix(soap, tensor.input_axes, i, i), _matrix(soap, tensor.output_axes, k, k)
    left_transposed = as_strided(soap[tensor.input_axes :], (i, i), (4, 4 * i))
    step = _matrix(soap, tensor.step, i, k)
    for source, rotated in ((o.m, tensor.rotated_m), (o.g, tensor.rotated_g)):
        _product(soap, tensor.step, left_transposed, _matrix(source, at, i, k))
        _product(soap, rotated, step, right)
    change = soap[tensor.step : tensor.step + n]
    change.fill(0)
    _adam(change, soap[tensor.rotated_g :], soap[tensor.rotated_m :], o.v[at:], o.settings, t, lr)
    right_transposed = _matrix(soap, tensor.transposed_axes, k, k)
    transpose(right_transposed, right)
    _product(soap, tensor.rotated_m, step, right_transposed)
    _add_product(o.w, at, left, _matrix(soap, tensor.rotated_m, i, k))


@compiled
def _adam(
    w: ndarray, g: ndarray, m: ndarray, v: ndarray, settings: AdamSettings, t: int, lr: float
) -> None:
    """`v = beta2 * v + (1 - beta2) * g²`, and `w -= lr * m / (sqrt(v) + eps)`, at step `t`."""
    weight, eps = np.float32(1 - settings.beta2), np.float32(settings.eps)
    step_size = np.float32(lr / (1 - settings.beta1**t))  # includes the bias correction of m
    v_correction = np.float32(1 / (1 - settings.beta2**t))
    for i in range(len(w)):
        v[i] = _flush_to_zero(v[i] + weight * (g[i] * g[i] - v[i]))
        w[i] -= step_size * m[i] / (math.sqrt(v[i] * v_correction) + eps)


@compiled
def _product(buffer: ndarray, start: int, a: ndarray, b: ndarray) -> None:
    """Write `a @ b` into the buffer, from `start` on."""
    buffer[start : start + a.shape[0] * b.shape[1]].fill(0)
    _add_product(buffer, start, a, b)


@compiled
def _add_product(buffer: ndarray, start: int, a: ndarray, b: ndarray) -> None:
    out = _matrix(buffer, start, a.shape[0], b.shape[1])
    matmul(out, out, a, b, np.float32(-np.inf))


@inlined
def _matrix(buffer: ndarray, start: int, rows: int, columns: int) -> ndarray:
    """A view that is typed as having any layout, so that Numba compiles `matmul` only once."""
    return as_strided(buffer[start:], (rows, columns), (4 * columns, 4))


@compiled
def _scale(numbers: ndarray, factor: float) -> None:
    for i in range(len(numbers)):
        numbers[i] = _flush_to_zero(numbers[i] * np.float32(factor))


@inlined
def _flush_to_zero(number: np.float32) -> np.float32:
    """Keep a decaying average from becoming a subnormal float, on which arithmetic is very slow."""
    return np.float32(0) if abs(number) < np.float32(1e-30) else number
