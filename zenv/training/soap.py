"""SOAP (Vyas and others, 2024): Adam, along the principal axes of each weight matrix's gradients.

Dice drown the small differences between good moves. Those differences lie in directions where the
gradient hardly varies, and Adam, which scales each weight alone, is slow to follow them.

All state is tensors, so that a checkpoint stores it as it does Adam's. `model.zip` names `Soap` by
its import path.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-7
STEPS_PER_BASIS = 20


class Soap(torch.optim.Optimizer):
    """For vectors, which it treats as Adam does, and matrices."""

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    weights.sub_(_direction(weights.grad, self.state[weights]), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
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
    left, right = _axes(gradient, state, "left", step), _axes(gradient.T, state, "right", step)
    return left @ scaled(left.T @ mean @ right, left.T @ gradient @ right) @ right.T


def _axes(gradient: Tensor, state: dict[str, Tensor], side: str, step: int) -> Tensor:
    """The eigenvectors of the rows' running covariance. Finding them is slow, so they are kept."""
    if step == 1:
        state[f"{side}_covariance"] = gradient.new_zeros(len(gradient), len(gradient))
    covariance = state[f"{side}_covariance"]
    covariance.addmm_(gradient, gradient.T, beta=MEMORY, alpha=1 - MEMORY)
    if step < STEPS_PER_BASIS or step % STEPS_PER_BASIS == 0:
        axes = torch.linalg.eigh(covariance.nan_to_num().double()).eigenvectors
        state[f"{side}_axes"] = axes.float().contiguous()  # laid out as a checkpoint's would be
    return state[f"{side}_axes"]
