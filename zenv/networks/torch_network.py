"""A network in torch, for sb3-contrib. `model.zip` names `NetworkPolicy` by its import path."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from zenv.networks.graph import Activation, Graph, Layer, Op

Masks = np.ndarray | Tensor | None

_ACTIVATIONS = {Activation.RELU: torch.relu_, Activation.TANH: torch.tanh}
_ILLEGAL_LOGIT = -1e8  # -inf would make the entropy NaN


class TorchNetwork(nn.Module):
    """Maps observations `[batch, features]` to logits `[batch, actions]` and values."""

    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        super().__init__()
        self._layers = Graph(blueprint).layers
        for index, layer in enumerate(self._layers):
            if layer.op == Op.LINEAR:
                self._add_linear(layer)
            elif layer.columns is not None:
                columns = torch.from_numpy(layer.columns.ravel())
                self.register_buffer(f"columns_{index}", columns, persistent=False)

    def _add_linear(self, layer: Layer) -> None:
        """Register an initialised `nn.Linear` under the layer's name, such as `body.0`."""
        linear = nn.Linear(self._layers[layer.inputs[0]].width, layer.width)
        nn.init.orthogonal_(linear.weight, layer.gain)
        nn.init.zeros_(linear.bias)
        parent, _, child = layer.name.rpartition(".")
        if parent and not hasattr(self, parent):
            self.add_module(parent, nn.Module())
        self.get_submodule(parent).add_module(child, linear)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        batch = observations.shape[0]  # ONNX cannot trace `len`
        outputs = [observations]
        for index, layer in enumerate(self._layers[1:], start=1):
            inputs = [outputs[each] for each in layer.inputs]
            output = self._apply_layer(index, layer, batch, inputs)
            if layer.activation in _ACTIVATIONS:
                output = _ACTIVATIONS[layer.activation](output)
            outputs.append(output)
        return outputs[-2], outputs[-1]

    def _apply_layer(self, index: int, layer: Layer, batch: int, inputs: list[Tensor]) -> Tensor:
        """One layer's output before its activation, with `batch * layer.rows` rows."""
        x = inputs[0]
        match layer.op:
            case Op.LINEAR:
                return self.get_submodule(layer.name)(x.flatten(0, -2))
            case Op.SELECT:
                chosen = x.index_select(1, self.get_buffer(f"columns_{index}"))
                return chosen.view(batch * layer.rows, layer.width)
            case Op.POOL:
                rows = x.view(batch, -1, layer.width)
                return rows.sum(dim=1) / math.sqrt(rows.shape[1])
            case Op.ADD:
                return x.view(batch, layer.rows, layer.width) + inputs[1][:, None]
            case _:  # CONCAT
                return torch.cat([each.reshape(batch, -1) for each in inputs], dim=1)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().numpy() for name, tensor in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def log_probabilities(logits: Tensor, masks: Masks) -> Tensor:
    """`[batch, actions]`: the log-softmax over the actions that `masks` allows, or over all."""
    if masks is not None:
        legal = torch.as_tensor(masks, dtype=torch.bool, device=logits.device)
        logits = torch.where(legal.reshape(logits.shape), logits, _ILLEGAL_LOGIT)
    return logits.log_softmax(dim=1)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Set torch's thread count meanwhile. Its rounding depends on how it splits each sum."""
    usual = torch.get_num_threads()
    if usual != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if usual != count:
            torch.set_num_threads(usual)


class NetworkPolicy(MaskableActorCriticPolicy):
    """One of our networks as a MaskablePPO policy. The hot paths skip torch's distributions."""

    def __init__(self, *arguments: Any, blueprint: Mapping[str, Any], **keywords: Any) -> None:
        self.blueprint = blueprint
        super().__init__(*arguments, **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "blueprint": self.blueprint}

    def _build(self, lr_schedule: Callable[[float], float]) -> None:
        self.network = TorchNetwork(self.blueprint)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose actions. Returns them, the values, and the actions' log-probabilities."""
        logits, values = self.network(obs.float())
        log_probs = log_probabilities(logits, action_masks)
        if deterministic:
            actions = log_probs.argmax(dim=1)
        else:  # sample by inverting the cumulative distribution
            cumulative = log_probs.softmax(dim=1).cumsum(dim=1)
            total = cumulative[:, -1:]
            draws = (1 - torch.rand_like(cumulative[:, :1])) * total  # in (0, total]
            actions = (cumulative < draws).sum(dim=1)
        return actions, values, log_probs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The values, the log-probabilities of `actions`, and the policy's entropies."""
        logits, values = self.network(obs.float())
        log_probs = log_probabilities(logits, action_masks)
        entropy = -(log_probs.softmax(dim=1) * log_probs).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Masks = None) -> Any:
        logits, _ = self.network(obs.float())
        distribution = self.action_dist.proba_distribution(logits)
        if action_masks is not None:
            distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        _, values = self.network(obs.float())
        return values
