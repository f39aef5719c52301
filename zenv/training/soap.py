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
    """Update a tensor's `state` with its gradient, and return the direction to step against.

    That is Adam's `m / (sqrt(v) + eps)`. For a matrix, it is computed in the eigenbasis of the
    preconditioner, and rotated back.
    """
    if not state:
        state["step"] = torch.zeros((), dtype=torch.int64)
        state["mean"] = torch.zeros_like(gradient)
        state["square"] = torch.zeros_like(gradient)
    state["step"].add_(1)
    step = int(state["step"])
    state["mean"].lerp_(gradient, 1 - BETA1)
    mean = state["mean"] / (1 - BETA1**step)

    def adam(mean: Tensor, gradient: Tensor) -> Tensor:
        """Update the second moment, and divide the first one by its root."""
        state["square"].lerp_(gradient.square(), 1 - BETA2)
        square = state["square"] / (1 - BETA2**step)
        return mean / square.sqrt_().add_(EPSILON)

    if gradient.ndim == 1:
        return adam(mean, gradient)
    left = _eigenbasis(gradient, state, "left", step, frequency)
    right = _eigenbasis(gradient.T, state, "right", step, frequency)
    rotated_mean = left.T @ mean @ right
    rotated_gradient = left.T @ gradient @ right
    return left @ adam(rotated_mean, rotated_gradient) @ right.T


def _eigenbasis(
    gradient: Tensor, state: dict[str, Tensor], side: str, step: int, frequency: int
) -> Tensor:
    """Update the moving average of `gradient @ gradient.T`, and return its eigenvectors.

    They are computed again only when that is due, and otherwise come from `state`.
    """
    if step == 1:
        state[f"{side}_covariance"] = gradient.new_zeros(len(gradient), len(gradient))
    covariance = state[f"{side}_covariance"]
    covariance.addmm_(gradient, gradient.T, beta=BETA2, alpha=1 - BETA2)
    if is_basis_due(step, frequency):
        basis = eigenvectors(covariance.cpu().numpy())
        state[f"{side}_axes"] = torch.from_numpy(basis).to(gradient)
    return state[f"{side}_axes"]
