"""SOAP (Vyas and others, 2024): Adam, along the principal axes of each weight matrix's gradients.

Dice drown the small differences between good moves. Those differences lie in directions where the
gradient hardly varies, and Adam, which scales each weight alone, is slow to follow them.

This is the form for torch, which `model.zip` names by its import path; `optimisers.py` has the
compiled one. All state is tensors, so that a checkpoint stores it as it does Adam's.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-7
STEPS_PER_BASIS = 20


class Soap(torch.optim.Optimizer):
    """For vectors, which it treats as Adam does, and matrices."""

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, precondition_frequency: int = STEPS_PER_BASIS
    ) -> None:
        super().__init__(parameters, {"lr": lr})
        self._frequency = precondition_frequency

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    direction = _direction(weights.grad, self.state[weights], self._frequency)
                    weights.sub_(direction, alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor], frequency: int) -> Tensor:
    if not state:
        state["step"] = torch.zeros((), dtype=torch.int64)
        state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
    step = int(state["step"].add_(1))
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM) / (1 - MOMENTUM**step)

    def scaled(mean: Tensor, gradient: Tensor) -> Tensor:
        square = state["square"].lerp_(gradient.square(), 1 - MEMORY) / (1 - MEMORY**step)
        return mean / square.sqrt_().add_(EPSILON)

    if gradient.ndim == 1:
        return scaled(mean, gradient)
    left = _axes(gradient, state, "left", step, frequency)
    right = _axes(gradient.T, state, "right", step, frequency)
    return left @ scaled(left.T @ mean @ right, left.T @ gradient @ right) @ right.T


def _axes(
    gradient: Tensor, state: dict[str, Tensor], side: str, step: int, frequency: int
) -> Tensor:
    """The eigenvectors of the rows' running covariance. Finding them is slow, so they are kept."""
    if step == 1:
        state[f"{side}_covariance"] = gradient.new_zeros(len(gradient), len(gradient))
    covariance = state[f"{side}_covariance"]
    covariance.addmm_(gradient, gradient.T, beta=MEMORY, alpha=1 - MEMORY)
    if is_basis_due(step, frequency):
        state[f"{side}_axes"] = principal_axes(covariance)
    return state[f"{side}_axes"]


def is_basis_due(step: int, frequency: int) -> bool:
    """The axes move fastest at first: they are found at every step, and then ever less often."""
    return (
        step < STEPS_PER_BASIS
        or step % frequency == 0
        or (step < frequency and step % STEPS_PER_BASIS == 0)
    )


def principal_axes(covariance: Tensor | np.ndarray) -> Tensor:
    """By torch, which can be held to one thread. NumPy's result would depend on the cores."""
    axes = torch.linalg.eigh(torch.as_tensor(covariance).nan_to_num().double()).eigenvectors
    return axes.float().contiguous()  # laid out as a checkpoint's would be
