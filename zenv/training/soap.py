"""SOAP in torch, which `model.zip` names by its import path. See `networks/optimisers.py`.

All state is tensors, so that a checkpoint stores it as it does Adam's.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from zenv.networks.optimisers import SOAP, STEPS_PER_BASIS, eigenvectors, is_basis_due

BETA1, BETA2, EPSILON = SOAP


class Soap(torch.optim.Optimizer):
    """SOAP for matrices, and plain Adam for vectors."""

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
    """Adam's `m / (sqrt(v) + eps)`; for a matrix, computed in the eigenbasis and rotated back."""
    if not state:
        state["step"] = torch.zeros((), dtype=torch.int64)
        state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
    step = int(state["step"].add_(1))
    mean = state["mean"].lerp_(gradient, 1 - BETA1) / (1 - BETA1**step)

    def adam(mean: Tensor, gradient: Tensor) -> Tensor:
        square = state["square"].lerp_(gradient.square(), 1 - BETA2) / (1 - BETA2**step)
        return mean / square.sqrt_().add_(EPSILON)

    if gradient.ndim == 1:
        return adam(mean, gradient)
    left = _axes(gradient, state, "left", step, frequency)
    right = _axes(gradient.T, state, "right", step, frequency)
    return left @ adam(left.T @ mean @ right, left.T @ gradient @ right) @ right.T


def _axes(
    gradient: Tensor, state: dict[str, Tensor], side: str, step: int, frequency: int
) -> Tensor:
    """Update the moving average of `gradient @ gradient.T`, and return its cached eigenvectors."""
    if step == 1:
        state[f"{side}_covariance"] = gradient.new_zeros(len(gradient), len(gradient))
    covariance = state[f"{side}_covariance"]
    covariance.addmm_(gradient, gradient.T, beta=BETA2, alpha=1 - BETA2)
    if is_basis_due(step, frequency):
        state[f"{side}_axes"] = torch.from_numpy(eigenvectors(covariance.cpu().numpy())).to(
            gradient
        )
    return state[f"{side}_axes"]
