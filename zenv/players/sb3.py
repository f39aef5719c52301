"""Stable-Baselines3 models that users trained themselves."""

from pathlib import Path
from typing import Any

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
        kind, weights = data["policy_class"], parameters["policy"]
    except Exception as error:
        raise ZenvError(f"{path} is not a Stable-Baselines3 model: {describe(error)}") from error
    try:
        shape: tuple[Any, ...] = data["observation_space"], data["action_space"], lambda _: 0.0
        if issubclass(kind, ARSPolicy):  # the one kind that has no optimiser
            shape = shape[:2]
        with torch.random.fork_rng(devices=[]):
            policy = kind(*shape, **data["policy_kwargs"])
        policy.load_state_dict(weights)
    except Exception as error:
        raise ZenvError(f"{path}: zenv cannot rebuild its policy: {describe(error)}") from error
    return policy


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
            encoder = setup.encoder(encoding)
            if (keys := _keys(policy.observation_space, encoder.space())) is not None:
                function = _ModelFunction(policy, keys)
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
    inputs = batch.observe(batch.rows, encoding)
    try:
        function(*inputs)
    except Exception as error:
        raise ZenvError(
            f"{name}: zenv cannot get the actions' scores from a {type(function.policy).__name__} "
            f"({describe(error)}); wrap it in zenv.Policy"
        ) from error


def _keys(given: spaces.Space, ours: spaces.Space) -> tuple[str, ...] | None:
    """How a model's observation space holds ours; None if it does not.

    That is `()` if they are equal, or with `mask_in_obs` the keys of the observation and the mask.
    """
    if given == ours:
        return ()
    if isinstance(given, spaces.Dict) and len(given) == 2:
        for observation, mask in (list(given), list(given)[::-1]):
            if given[observation] == ours:
                return observation, mask
    return None


class _ModelAgent(PolicyAgent):
    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        function: Any = self.policy.function
        values = function.values(*batch.observe(rows, self.policy.encoding))
        return super().opinion(batch, rows)._replace(values=values)


class _ModelFunction:
    """A Stable-Baselines3 policy, as the function that a `Policy` wraps."""

    def __init__(self, policy: Any, keys: tuple[str, ...]) -> None:
        self.policy, self.keys = policy, keys

    def __call__(self, observations: Any, masks: np.ndarray) -> torch.Tensor:
        with torch.no_grad(), torch_threads(1):
            return log_probabilities(self._scores(self._inputs(observations, masks)), masks).exp()

    def values(self, observations: Any, masks: np.ndarray) -> np.ndarray | None:
        if not hasattr(self.policy, "predict_values"):
            return None
        with torch.no_grad(), torch_threads(1):
            return self.policy.predict_values(self._inputs(observations, masks))[:, 0].cpu().numpy()

    def _inputs(self, observations: Any, masks: np.ndarray) -> Any:
        if self.keys:
            observations = dict(zip(self.keys, (observations, masks.astype(np.int8)), strict=True))
        self.policy.set_training_mode(False)
        return self.policy.obs_to_tensor(observations)[0]

    def _scores(self, observations: Any) -> torch.Tensor:
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(observations).mean(dim=1)
        if isinstance(policy, ARSPolicy):
            features = policy.extract_features(observations, policy.features_extractor)
            return policy.action_net(features)
        return policy.get_distribution(observations).distribution.logits
