"""The networks. Each maps a batch of observations to logits and values.

`model.zip` names `NetworkPolicy` by its import path, and stored policies name the layers.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "tanh": nn.Tanh,
    "relu": lambda: nn.ReLU(inplace=True),
}
_NEVER = -1e8  # the logit of an illegal action; -inf would make the entropy NaN


def _linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _stack(inputs: int, widths: Sequence[int], activation: str) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise([inputs, *widths]):
        layers += [_linear(before, after), _ACTIVATIONS[activation]()]
    return nn.Sequential(*layers)


class FlatNetwork(nn.Module):
    def __init__(self, plan: Mapping[str, Any]) -> None:
        super().__init__()
        shape = plan["inputs"], plan["hidden"], plan["activation"]
        self.body = _stack(*shape)
        self.value_body = _stack(*shape) if plan["separate_value"] else None
        self.logits = _linear(plan["hidden"][-1], plan["actions"], gain=0.01)
        self.value = _linear(plan["hidden"][-1], 1, gain=1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations)
        for_value = hidden if self.value_body is None else self.value_body(observations)
        return self.logits(hidden), self.value(for_value)


class SharedNetwork(nn.Module):
    """Encodes every row (a rank, say) with the same weights, and pools them into a context.

    The context also sees the features that are no single row's: those that all or none take alike.
    A row's actions are scored from its encoding and the context; the others from the context.
    """

    row_features: Tensor
    other_features: Tensor
    order: Tensor

    def __init__(self, plan: Mapping[str, Any]) -> None:
        super().__init__()
        row_features, row_actions = np.array(plan["row_features"]), np.array(plan["row_actions"])
        differing = row_features[:, (row_features != row_features[0]).any(axis=0)]
        other_features = np.setdiff1d(np.arange(plan["inputs"]), differing)
        other_actions = np.setdiff1d(np.arange(plan["actions"]), row_actions)
        self.row_count = len(row_actions)
        code, context = plan["row_hidden"][-1], plan["hidden"][-1]

        self.encode = _stack(row_features.shape[1], plan["row_hidden"], plan["activation"])
        self.context = _stack(len(other_features) + code, plan["hidden"], plan["activation"])
        self.context_to_row = _linear(context, code, gain=1)
        self.activate = _ACTIVATIONS[plan["activation"]]()
        self.row_logits = _linear(code, row_actions.shape[1], gain=0.01)
        self.other_logits = _linear(context, len(other_actions), gain=0.01)
        self.value = _linear(context, 1, gain=1)
        indices = {
            "row_features": row_features.ravel(),
            "other_features": other_features,
            "order": np.argsort(np.concatenate([row_actions.ravel(), other_actions])),
        }
        for name, index in indices.items():
            self.register_buffer(name, torch.from_numpy(index), persistent=False)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        rows = observations.index_select(1, self.row_features)
        codes = self.encode(rows.view(len(rows) * self.row_count, -1))
        codes = codes.view(len(rows), self.row_count, -1)
        pooled = codes.sum(dim=1) / math.sqrt(self.row_count)
        others = observations.index_select(1, self.other_features)
        context = self.context(torch.cat([others, pooled], dim=1))
        by_row = self.row_logits(self.activate(codes + self.context_to_row(context)[:, None]))
        logits = torch.cat([by_row.flatten(1), self.other_logits(context)], dim=1)
        return logits.index_select(1, self.order), self.value(context)


def build_network(blueprint: Mapping[str, Any]) -> nn.Module:
    return {"flat": FlatNetwork, "shared": SharedNetwork}[blueprint["kind"]](blueprint)


def log_probabilities(logits: Tensor, masks: Any) -> Tensor:
    if masks is not None:
        legal = torch.as_tensor(masks, dtype=torch.bool, device=logits.device)
        logits = torch.where(legal.reshape(logits.shape), logits, _NEVER)
    return logits.log_softmax(dim=1)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Sums depend on how torch splits them, so results repeat only at a fixed thread count."""
    usual = torch.get_num_threads()
    if usual != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if usual != count:
            torch.set_num_threads(usual)


class NetworkFunction:
    """A network as the function of a `Policy`."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return log_probabilities(self.run(observations)[0], masks).exp().numpy()

    def run(self, observations: np.ndarray) -> tuple[Tensor, Tensor]:
        with torch.no_grad(), torch_threads(1):
            return self.network(torch.from_numpy(observations).float())


class NetworkPolicy(MaskableActorCriticPolicy):
    """One of our networks as a MaskablePPO policy. The hot paths skip torch's distributions."""

    def __init__(self, *arguments: Any, blueprint: Mapping[str, Any], **keywords: Any) -> None:
        self.blueprint = blueprint
        super().__init__(*arguments, **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "blueprint": self.blueprint}

    def _build(self, lr_schedule: Any) -> None:
        self.network = build_network(self.blueprint)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(obs.float())
        log_odds = log_probabilities(logits, action_masks)
        if deterministic:
            actions = log_odds.argmax(dim=1)
        else:
            totals = log_odds.softmax(dim=1).cumsum(dim=1)
            draws = (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]
            actions = (totals < draws).sum(dim=1)
        return actions, values, log_odds.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(obs.float())
        log_odds = log_probabilities(logits, action_masks)
        entropy = -(log_odds.softmax(dim=1) * log_odds).sum(dim=1)
        return values, log_odds.gather(1, actions[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        distribution = self.action_dist.proba_distribution(self.network(obs.float())[0])
        if action_masks is not None:
            distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs.float())[1]
