"""Stable-Baselines3 models that users trained themselves."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.save_util import load_from_zip_file

from zenv.engine.encodings import ENCODINGS
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.networks import log_probabilities, torch_threads
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe


def unpickle_policy(path: Path) -> Any:
    """The policy inside a `model.zip` of any algorithm. This runs code from the file."""
    if not path.is_file():
        raise ZenvError(f"cannot read {path}: there is no such file")
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no model"
        shape = data["observation_space"], data["action_space"], lambda _: 0.0
        with torch.random.fork_rng(devices=[]):
            policy = data["policy_class"](*shape, **data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:
        raise ZenvError(f"{path} is not a Stable-Baselines3 model: {describe(error)}") from error
    return policy


def model_agent(name: str, setup: Setup, model: Any, sample: bool = False) -> PolicyAgent:
    """An algorithm or its policy as an agent. Its observation space tells the encoding."""
    policy = getattr(model, "policy", model)
    if policy.action_space == spaces.Discrete(len(setup.action_names)):
        for encoding in ENCODINGS:
            keys = _keys(policy.observation_space, setup.encoder(encoding).space())
            if keys is not None:
                function = _ModelFunction(policy, keys)
                return PolicyAgent(name, setup, Policy(function, encoding, sample=sample))
    raise ZenvError(
        f"{name} was made for other observations or actions than those of {setup.game.name} with "
        f"{setup.players} players"
    )


def _keys(given: spaces.Space, ours: spaces.Space) -> tuple[str, ...] | None:
    """() if the spaces match, the keys of observation and mask if they do under `mask_in_obs`."""
    if given == ours:
        return ()
    if isinstance(given, spaces.Dict) and len(given) == 2:
        for observation, mask in (list(given), list(given)[::-1]):
            if given[observation] == ours:
                return observation, mask
    return None


class _ModelFunction:
    def __init__(self, policy: Any, keys: tuple[str, ...]) -> None:
        self.policy, self.keys = policy, keys

    def __call__(self, observations: Any, masks: np.ndarray) -> torch.Tensor:
        if self.keys:
            observations = dict(zip(self.keys, (observations, masks.astype(np.int8)), strict=True))
        self.policy.set_training_mode(False)
        tensor, _ = self.policy.obs_to_tensor(observations)
        with torch.no_grad(), torch_threads(1):
            if hasattr(self.policy, "q_net"):
                logits = self.policy.q_net(tensor)
            else:
                logits = self.policy.get_distribution(tensor).distribution.logits
            return log_probabilities(logits, masks).exp()
