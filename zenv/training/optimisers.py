"""Adam and SOAP, compiled. Their state is named and shaped as torch's optimisers have theirs.

Like the weights, each matrix of that state is the transposed view of what the kernels work on.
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
from zenv.training import soap
from zenv.training.config import PPO

TINY = np.float32(1e-30)  # below this, averages are flushed: subnormal floats are very slow


class Rates(NamedTuple):
    momentum: float
    memory: float
    epsilon: float


ADAM_RATES = Rates(0.9, 0.999, 1e-5)
SOAP_RATES = Rates(soap.MOMENTUM, soap.MEMORY, soap.EPSILON)


class AdamTensor:
    """Adam, for one tensor of weights. It is also SOAP, for a vector."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, as_soap: bool) -> None:
        self.cost = weights.size
        self._rates = SOAP_RATES if as_soap else ADAM_RATES
        self._step = np.zeros((), np.int64 if as_soap else np.float32)
        mean, square = aligned_zeros(*weights.T.shape), aligned_zeros(*weights.T.shape)
        names = ("mean", "square") if as_soap else ("exp_avg", "exp_avg_sq")
        self.state = {"step": self._step, names[0]: mean.T, names[1]: square.T}
        self._arrays = weights.T.ravel(), gradient.T.ravel(), mean.ravel(), square.ravel()

    def step(self, rate: float) -> None:
        self._step += 1
        kernels_of(__name__).adam_step(*self._arrays, self._rates, int(self._step), rate)


class SoapMatrix:
    """SOAP, for one matrix of weights: see `soap.py`."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, steps_per_basis: int) -> None:
        self.cost = weights.size * sum(weights.shape)
        self._steps_per_basis, self._step = steps_per_basis, np.zeros((), np.int64)
        outputs, inputs = weights.shape
        mean, square, *scratch = (aligned_zeros(inputs, outputs) for _ in range(5))
        self._arrays = weights.T, gradient.T, mean, square, tuple(scratch)
        self._covariances = aligned_zeros(inputs, inputs), aligned_zeros(outputs, outputs)
        self._axes = aligned_zeros(inputs, inputs), aligned_zeros(outputs, outputs)
        self._spare_axes = aligned_zeros(outputs, outputs)
        self.state = {"step": self._step, "mean": mean.T, "square": square.T}
        for side, covariance, axes in zip(
            ("right", "left"), self._covariances, self._axes, strict=True
        ):
            self.state |= {f"{side}_covariance": covariance, f"{side}_axes": axes}

    def step(self, rate: float) -> None:
        self._step += 1
        kernels, step = kernels_of(__name__), int(self._step)
        _, gradient, _, _, scratch = self._arrays
        kernels.track_covariances(gradient, *self._covariances, scratch[0])
        if soap.is_basis_due(step, self._steps_per_basis):
            for covariance, axes in zip(self._covariances, self._axes, strict=True):
                axes[:] = soap.principal_axes(covariance).numpy()
        kernels.soap_step(*self._arrays, *self._axes, self._spare_axes, step, rate)


class Optimiser:
    def __init__(self, tensors: dict[str, AdamTensor | SoapMatrix]) -> None:
        self.state = {name: tensor.state for name, tensor in tensors.items()}
        self._costliest_first = sorted(tensors.values(), key=lambda tensor: -tensor.cost)

    def step(self, rate: float, threads: int) -> None:
        is_small = sum(tensor.cost for tensor in self._costliest_first[1:]) < 1 << 19
        threads = 1 if is_small else threads  # waking a thread would take longer than the step
        map_in_threads(lambda tensor: tensor.step(rate), self._costliest_first, threads)


def make_optimiser(settings: PPO, weights: Tensors, gradients: Tensors) -> Optimiser:
    is_soap = settings.optimizer == "soap"
    return Optimiser(
        {
            name: SoapMatrix(tensor, gradients[name], settings.precondition_frequency)
            if is_soap and tensor.ndim == 2
            else AdamTensor(tensor, gradients[name], is_soap)
            for name, tensor in weights.items()
        }
    )


@kernel
def adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rates: Rates,
    step: int,
    rate: float,
) -> None:
    track_mean(mean, gradient, rates)
    descend(weights, mean, gradient, square, rates, step, rate)


@kernel
def soap_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    left: np.ndarray,
    right: np.ndarray,
    right_transposed: np.ndarray,
    step: int,
    rate: float,
) -> None:
    """Rotate onto the axes `left` and `right`, take Adam's step there, and rotate it back."""
    spare, rotated_mean, rotated_gradient = scratch
    track_mean(flat(mean), flat(gradient), SOAP_RATES)
    for source, rotated in ((mean, rotated_mean), (gradient, rotated_gradient)):
        product(spare, left.T, source)
        product(rotated, spare, right)
    flat(spare).fill(0)
    rotated_moments = flat(rotated_mean), flat(rotated_gradient), flat(square)
    descend(flat(spare), *rotated_moments, SOAP_RATES, step, rate)
    transpose(right_transposed, right)
    product(rotated_mean, spare, right_transposed)
    add_product(weights, left, rotated_mean)


@kernel
def track_covariances(
    gradient: np.ndarray, of_rows: np.ndarray, of_columns: np.ndarray, spare: np.ndarray
) -> None:
    transposed = spare.reshape(gradient.shape[1], gradient.shape[0])
    transpose(transposed, gradient)
    scale(flat(transposed), 1 - SOAP_RATES.memory)
    for covariance, a, b in ((of_rows, gradient, transposed), (of_columns, transposed, gradient)):
        scale(flat(covariance), SOAP_RATES.memory)
        add_product(covariance, a, b)


def track_mean(mean: np.ndarray, gradient: np.ndarray, rates: Rates) -> None:
    weight = np.float32(1 - rates.momentum)
    for i in range(len(mean)):
        mean[i] = flushed(mean[i] + weight * (gradient[i] - mean[i]))


def descend(
    weights: np.ndarray,
    mean: np.ndarray,
    gradient: np.ndarray,
    square: np.ndarray,
    rates: Rates,
    step: int,
    rate: float,
) -> None:
    """Track the gradient's square, and step against its mean over the root of that."""
    weight, epsilon = np.float32(1 - rates.memory), np.float32(rates.epsilon)
    size = np.float32(rate / (1 - rates.momentum**step))
    unbias = np.float32(1 / (1 - rates.memory**step))
    for i in range(len(weights)):
        square[i] = flushed(square[i] + weight * (gradient[i] * gradient[i] - square[i]))
        weights[i] -= size * mean[i] / (math.sqrt(square[i] * unbias) + epsilon)


def product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    flat(out).fill(0)
    add_product(out, a, b)


def add_product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """All views have one type, so that the product is compiled only once."""
    matmul(view(out), view(out), view(a), view(b), np.float32(-np.inf))


@inlined
def view(matrix: np.ndarray) -> np.ndarray:
    return as_strided(matrix, matrix.shape, matrix.strides)


def scale(numbers: np.ndarray, factor: float) -> None:
    for i in range(len(numbers)):
        numbers[i] = flushed(numbers[i] * np.float32(factor))


def flushed(number: np.float32) -> np.float32:
    return np.float32(0) if abs(number) < TINY else number


@inlined
def flat(matrix: np.ndarray) -> np.ndarray:
    return matrix.reshape(matrix.size)
