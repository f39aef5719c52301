"""Stable-Baselines3 models that users trained themselves."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.networks.network import Network
from zenv.networks.torch_network import NetworkPolicy, log_probabilities, torch_threads, weights_of
from zenv.players.agent import Agent, Opinion
from zenv.players.network import NetworkAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe


def unpickle_policy(path: Path) -> Any:
    """The policy inside a `model.zip` of any algorithm. This runs code from the file."""
    if not path.is_file():
        raise ZenvError(f"cannot read {path}: there is no such file")
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no model"
        policy_class = data["policy_class"]
        weights = parameters["policy"]
    except Exception as error:
        raise ZenvError(f"{path} is not a Stable-Baselines3 model: {describe(error)}") from error
    try:
        policy = _untrained_policy(policy_class, data)
        policy.load_state_dict(weights)
    except Exception as error:
        raise ZenvError(f"{path}: zenv cannot rebuild its policy: {describe(error)}") from error
    return policy


def _untrained_policy(policy_class: Any, data: dict[str, Any]) -> Any:
    """A new policy with a `model.zip`'s spaces and settings. Torch's generator is left alone."""
    observation_space = data["observation_space"]
    action_space = data["action_space"]
    settings = data["policy_kwargs"]

    def lr_schedule(progress_remaining: float) -> float:
        return 0.0  # it will never train

    with torch.random.fork_rng(devices=[]):
        if issubclass(policy_class, ARSPolicy):  # the one kind that has no optimiser
            return policy_class(observation_space, action_space, **settings)
        return policy_class(observation_space, action_space, lr_schedule, **settings)


def model_agent(name: str, setup: Setup, model: Any, sample: bool = False) -> PolicyAgent:
    """An algorithm or its policy as an agent. Its observation space tells the encoding."""
    policy = getattr(model, "policy", model)
    if isinstance(policy, RecurrentActorCriticPolicy):
        raise ZenvError(
            f"{name} is recurrent, and zenv keeps no hidden state for a model: wrap it in a class "
            "with an act method, which is made anew for each game"
        )
    if policy.action_space == spaces.Discrete(len(setup.action_names)):
        for encoding in ENCODINGS:
            function = _function_for(policy, setup.encoder(encoding).space())
            if function:
                _require_scores(name, function, setup, encoding)
                return _ModelAgent(name, setup, Policy(function, encoding, sample=sample))
    raise ZenvError(
        f"{name} was made for other observations or actions than those of {setup.game.name} with "
        f"{setup.players} players"
    )


def own_network(agent: PolicyAgent) -> Agent:
    """A model that holds one of zenv's networks as a `NetworkAgent`; any other agent as it is."""
    policy = getattr(agent.policy.function, "policy", None)
    if not isinstance(policy, NetworkPolicy):
        return agent
    network = Network(policy.blueprint)
    network.load(weights_of(policy.network))
    return NetworkAgent(agent.name, agent.setup, network, agent.policy.encoding)


def _require_scores(name: str, function: "_ModelFunction", setup: Setup, encoding: str) -> None:
    """Call the model once, so that an unsupported kind fails now, and not during a match."""
    batch = Batch.dealt(setup, game_keys(0, range(2)))
    observations, masks = batch.observe(batch.rows, encoding)
    try:
        function(observations, masks)
    except Exception as error:
        raise ZenvError(
            f"{name}: zenv cannot get the actions' scores from a {type(function.policy).__name__} "
            f"({describe(error)}); wrap it in zenv.Policy"
        ) from error


class _DictKeys(NamedTuple):
    """The keys of a model's observation space, if it was trained with `mask_in_obs`."""

    observation: str
    mask: str


def _function_for(policy: Any, our_space: spaces.Space) -> "_ModelFunction | None":
    """The policy as a function of observations from `our_space`; None if it takes others.

    Its own space must be that one, or a dict of that one and a mask.
    """
    its_space = policy.observation_space
    if its_space == our_space:
        return _ModelFunction(policy, keys=None)
    if isinstance(its_space, spaces.Dict) and len(its_space) == 2:
        first, second = its_space
        if its_space[first] == our_space:
            return _ModelFunction(policy, _DictKeys(observation=first, mask=second))
        if its_space[second] == our_space:
            return _ModelFunction(policy, _DictKeys(observation=second, mask=first))
    return None


class _ModelAgent(PolicyAgent):
    """A model's agent, whose opinion includes its critic's values."""

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        function: Any = self.policy.function
        observations, masks = batch.observe(rows, self.policy.encoding)
        values = function.values(observations, masks)
        return Opinion(super().opinion(batch, rows).probabilities, values)


class _ModelFunction:
    """A Stable-Baselines3 policy, as the function that a `Policy` wraps."""

    def __init__(self, policy: Any, keys: _DictKeys | None) -> None:
        self.policy = policy
        self._keys = keys

    def __call__(self, observations: Any, masks: np.ndarray) -> torch.Tensor:
        """The softmax of the policy's scores over the legal actions, `[games, actions]`."""
        with torch.no_grad(), torch_threads(1):
            scores = self._scores(self._as_tensors(observations, masks))
            return log_probabilities(scores, masks).exp()

    def values(self, observations: Any, masks: np.ndarray) -> np.ndarray | None:
        """The critic's values `[games]`; None for a policy that has no critic."""
        if not hasattr(self.policy, "predict_values"):
            return None
        with torch.no_grad(), torch_threads(1):
            values = self.policy.predict_values(self._as_tensors(observations, masks))
            return values[:, 0].cpu().numpy()

    def _as_tensors(self, observations: Any, masks: np.ndarray) -> Any:
        """The input that the policy takes. This also puts the policy in evaluation mode."""
        if self._keys:
            observations = {
                self._keys.observation: observations,
                self._keys.mask: masks.astype(np.int8),
            }
        self.policy.set_training_mode(False)
        tensors, _ = self.policy.obs_to_tensor(observations)
        return tensors

    def _scores(self, observations: Any) -> torch.Tensor:
        """Q-values or logits `[games, actions]`, from wherever this kind of policy has them."""
        policy = self.policy
        if hasattr(policy, "q_net"):  # DQN
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):  # QR-DQN
            return policy.quantile_net(observations).mean(dim=1)
        if isinstance(policy, ARSPolicy):
            features = policy.extract_features(observations, policy.features_extractor)
            return policy.action_net(features)
        return policy.get_distribution(observations).distribution.logits
