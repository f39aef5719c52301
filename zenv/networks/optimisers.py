"""Adam and SOAP, compiled. Their `state` has the names and shapes that torch's optimisers use.

SOAP (Vyas and others, 2024) is Adam along the eigenvectors of each weight matrix's gradient
covariances. The noise of dice hides the small differences between good moves. Those lie in
directions where the gradient hardly varies, which Adam, scaling each weight alone, follows slowly.

Kernels work on matrices `[inputs, outputs]`, so `state` holds transposed views of those.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from zenv.engine._numba.jit import inlined, kernel
from zenv.networks.matmul import matmul
from zenv.networks.network import Tensors, aligned_zeros, kernels_of
from zenv.networks.passes import transpose
from zenv.support.threads import map_in_threads

STEPS_PER_BASIS = 20


class AdamSettings(NamedTuple):
    beta1: float
    beta2: float
    eps: float


ADAM, SOAP = AdamSettings(0.9, 0.999, 1e-5), AdamSettings(0.9, 0.99, 1e-7)


class Parameter(NamedTuple):
    """One tensor of weights, its gradient and Adam's moments, all of one shape."""

    w: np.ndarray
    g: np.ndarray
    m: np.ndarray  # the moving average of g
    v: np.ndarray  # the moving average of g²


class AdamTensor:
    """Adam for one tensor. SOAP uses it for vectors, with its own settings and names."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, in_soap: bool) -> None:
        self.cost, self._settings = weights.size, SOAP if in_soap else ADAM
        m, v = aligned_zeros(*weights.T.shape), aligned_zeros(*weights.T.shape)
        self._parameter = Parameter(weights.T.ravel(), gradient.T.ravel(), m.ravel(), v.ravel())
        self._t = np.zeros((), np.int64 if in_soap else np.float32)
        m_name, v_name = ("mean", "square") if in_soap else ("exp_avg", "exp_avg_sq")
        self.state = {"step": self._t, m_name: m.T, v_name: v.T}

    def step(self, lr: float) -> None:
        self._t += 1
        kernels_of(__name__).adam_step(self._parameter, self._settings, int(self._t), lr)


class SoapMatrix:
    """SOAP for one matrix. `training/soap.py` has the same steps in torch."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, frequency: int) -> None:
        self.cost = weights.size * sum(weights.shape)
        self._frequency, self._t = frequency, np.zeros((), np.int64)
        outputs, inputs = weights.shape
        m, v, *scratch = (aligned_zeros(inputs, outputs) for _ in range(5))
        self._parameter = Parameter(weights.T, gradient.T, m, v)
        self._scratch = *scratch, aligned_zeros(outputs, outputs)
        self._covariances = aligned_zeros(inputs, inputs), aligned_zeros(outputs, outputs)
        self._axes = aligned_zeros(inputs, inputs), aligned_zeros(outputs, outputs)
        self.state = {"step": self._t, "mean": m.T, "square": v.T}
        for i, side in enumerate(("right", "left")):  # swapped, since torch has the transpose
            self.state[f"{side}_covariance"] = self._covariances[i]
            self.state[f"{side}_axes"] = self._axes[i]

    def step(self, lr: float) -> None:
        self._t += 1
        kernels, t = kernels_of(__name__), int(self._t)
        kernels.update_covariances(self._parameter.g, *self._covariances, self._scratch[0])
        if is_basis_due(t, self._frequency):
            for covariance, axes in zip(self._covariances, self._axes, strict=True):
                axes[:] = eigenvectors(covariance)
        kernels.soap_step(self._parameter, *self._axes, self._scratch, t, lr)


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


class Optimiser:
    """Updates `weights` in place, from whatever `gradients` holds at each step."""

    def __init__(self, kind: str, weights: Tensors, gradients: Tensors, frequency: int) -> None:
        """`kind` is `adam` or `soap`. SOAP recomputes its eigenvectors every `frequency` steps."""
        is_soap = kind == "soap"
        tensors: dict[str, AdamTensor | SoapMatrix] = {
            name: SoapMatrix(tensor, gradients[name], frequency)
            if is_soap and tensor.ndim == 2
            else AdamTensor(tensor, gradients[name], is_soap)
            for name, tensor in weights.items()
        }
        self.state = {name: tensor.state for name, tensor in tensors.items()}
        self._costliest_first = sorted(tensors.values(), key=lambda tensor: -tensor.cost)

    def step(self, lr: float, threads: int) -> None:
        is_small = sum(tensor.cost for tensor in self._costliest_first[1:]) < 1 << 19
        threads = 1 if is_small else threads  # waking a thread would take longer than the step
        map_in_threads(lambda tensor: tensor.step(lr), self._costliest_first, threads)


@kernel
def adam_step(p: Parameter, settings: AdamSettings, t: int, lr: float) -> None:
    update_mean(p.m, p.g, settings.beta1)
    descend(p, settings, t, lr)


@kernel
def soap_step(
    p: Parameter, left: np.ndarray, right: np.ndarray, scratch: tuple, t: int, lr: float
) -> None:
    """Adam's step in the eigenbases `left` `[inputs, inputs]` and `right` `[outputs, outputs]`.

    With m' = left.T @ m @ right, g' likewise, and v the moving average of g'²:
    `w -= left @ (lr * m' / (sqrt(v) + eps)) @ right.T`
    """
    step, rotated_m, rotated_g, right_transposed = scratch
    update_mean(flat(p.m), flat(p.g), SOAP.beta1)
    for source, rotated in ((p.m, rotated_m), (p.g, rotated_g)):
        product(step, left.T, source)
        product(rotated, step, right)
    flat(step).fill(0)
    descend(Parameter(flat(step), flat(rotated_g), flat(rotated_m), flat(p.v)), SOAP, t, lr)
    transpose(right_transposed, right)
    product(rotated_m, step, right_transposed)
    add_product(p.w, left, rotated_m)


@kernel
def update_covariances(
    g: np.ndarray, left: np.ndarray, right: np.ndarray, scratch: np.ndarray
) -> None:
    """`left = beta2 * left + (1 - beta2) * g @ g.T`, and `right` likewise with `g.T @ g`."""
    transposed = scratch.reshape(g.shape[1], g.shape[0])
    transpose(transposed, g)
    scale(flat(transposed), 1 - SOAP.beta2)
    for covariance, a, b in ((left, g, transposed), (right, transposed, g)):
        scale(flat(covariance), SOAP.beta2)
        add_product(covariance, a, b)


def update_mean(m: np.ndarray, g: np.ndarray, beta1: float) -> None:
    """`m = beta1 * m + (1 - beta1) * g`"""
    weight = np.float32(1 - beta1)
    for i in range(len(m)):
        m[i] = flush_to_zero(m[i] + weight * (g[i] - m[i]))


def descend(p: Parameter, settings: AdamSettings, t: int, lr: float) -> None:
    """`v = beta2 * v + (1 - beta2) * g²`, and `w -= lr * m / (sqrt(v) + eps)`, at step `t`."""
    w, g, m, v = p
    weight, eps = np.float32(1 - settings.beta2), np.float32(settings.eps)
    step_size = np.float32(lr / (1 - settings.beta1**t))  # includes the bias correction of m
    v_correction = np.float32(1 / (1 - settings.beta2**t))
    for i in range(len(w)):
        v[i] = flush_to_zero(v[i] + weight * (g[i] * g[i] - v[i]))
        w[i] -= step_size * m[i] / (math.sqrt(v[i] * v_correction) + eps)


def product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    flat(out).fill(0)
    add_product(out, a, b)


def add_product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """`out += a @ b`"""
    matmul(strided(out), strided(out), strided(a), strided(b), np.float32(-np.inf))


@inlined
def strided(matrix: np.ndarray) -> np.ndarray:
    """The matrix, typed as having any layout, so that Numba compiles `matmul` only once."""
    return as_strided(matrix, matrix.shape, matrix.strides)


def scale(numbers: np.ndarray, factor: float) -> None:
    for i in range(len(numbers)):
        numbers[i] = flush_to_zero(numbers[i] * np.float32(factor))


def flush_to_zero(number: np.float32) -> np.float32:
    """Keep a decaying average from becoming a subnormal float, on which arithmetic is very slow."""
    return np.float32(0) if abs(number) < np.float32(1e-30) else number


@inlined
def flat(matrix: np.ndarray) -> np.ndarray:
    return matrix.reshape(matrix.size)
