"""Stable-Baselines3 models that users trained themselves."""

import itertools
import warnings
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import OnFault
from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning
from zenv.networks.network import Network
from zenv.networks.torch_network import NetworkPolicy, log_probabilities, torch_threads, weights_of
from zenv.players.agent import FORFEITS, Agent, Opinion, one_hot
from zenv.players.model_facts import (
    observation_wrapper_of,
    saved_attributes,
    training_of_file,
    training_of_model,
)
from zenv.players.network import NetworkAgent
from zenv.players.normalizing import Normalize, normalizer
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe
from zenv.players.trained_with import TrainedWith
from zenv.support.checking import Checked


class ModelArguments(Checked):
    key_noun: ClassVar[str] = "argument"
    sample: bool = False
    mask: bool = False
    """For a model that knows no masks: play its best legal move."""
    normalize: str | Literal[False] | None = None
    """The file of `VecNormalize.save`; or false, if the model saw observations as they are."""


def saved_model_agent(name: str, setup: Setup, path: Path, arguments: ModelArguments) -> Agent:
    """The agent in a `model.zip` of any algorithm. This runs code from the file."""
    policy_class = saved_attributes(path).get("policy_class")
    if isinstance(policy_class, dict) and str(policy_class.get("__module__")).startswith("sbx."):
        raise ZenvError(
            f"{path} is an SBX model. Load it yourself, as in `model = sbx.PPO.load(path)`, and "
            "give zenv.Policy(lambda observations, masks: model.predict(observations, "
            "deterministic=True)[0])"
        )
    try:
        attributes, parameters, _ = load_from_zip_file(path, device="cpu")
        assert attributes is not None, "it holds no model"
        policy_class = attributes["policy_class"]
        weights = parameters["policy"]
    except Exception as error:
        raise ZenvError(f"{path} is not a Stable-Baselines3 model: {describe(error)}") from error
    try:
        policy = _untrained_policy(policy_class, attributes)
        policy.load_state_dict(weights)
    except Exception as error:
        raise ZenvError(f"{path}: zenv cannot rebuild its policy: {describe(error)}") from error
    normalize = normalizer(name, attributes, arguments.normalize)
    return _model_agent(name, setup, policy, arguments, normalize, training_of_file(path))


def live_model_agent(name: str, setup: Setup, model: Any, arguments: ModelArguments) -> Agent:
    """An algorithm or its policy as an agent."""
    policy = getattr(model, "policy", model)
    wrapper = observation_wrapper_of(model)
    if wrapper:
        raise ZenvError(
            f"{name} saw its observations through {wrapper}, which zenv does not apply: give a "
            "zenv.Policy that changes them in the same way, and then calls the model"
        )
    normalize = normalizer(name, vars(model), arguments.normalize)
    return _model_agent(name, setup, policy, arguments, normalize, training_of_model(model))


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


def _model_agent(
    name: str,
    setup: Setup,
    policy: Any,
    arguments: ModelArguments,
    normalize: Normalize | None,
    trained: TrainedWith | None,
) -> Agent:
    """A policy as an agent. Its observation space tells the encoding."""
    if isinstance(policy, RecurrentActorCriticPolicy):
        raise ZenvError(
            f"{name} is recurrent, and zenv keeps no hidden state for a model: wrap it in a class "
            "with an act method, which is made anew for each game"
        )
    found = _inputs_of(policy, setup)
    if found is None:
        differences = trained.differences(setup) if trained else ""
        raise ZenvError(
            f"{name} was made for other observations or actions than those of {setup.game.name} "
            f"with {setup.players} players"
            + (f": it was trained with {differences}" if differences else "")
        )
    encoding, keys = found
    is_masked = arguments.mask or isinstance(policy, MaskableActorCriticPolicy)
    function = _ModelFunction(policy, keys, normalize, is_masked)
    _require_scores(name, function, setup, encoding)
    if trained:
        trained.warn_of_differences(name, setup)
    kind = _ModelAgent if is_masked else _UnmaskedModelAgent
    return kind(name, setup, Policy(function, encoding, sample=arguments.sample))


def own_network(agent: PolicyAgent) -> Agent:
    """The zenv network inside a run's `model.zip`, as the `NetworkAgent` that ONNX is made from.

    Any other agent is returned as it is.
    """
    policy = getattr(agent.policy.function, "policy", None)
    if not isinstance(policy, NetworkPolicy) or getattr(agent.policy.function, "normalize", None):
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


def _inputs_of(policy: Any, setup: Setup) -> tuple[str, _DictKeys | None] | None:
    """The encoding that a policy takes, alone or in a dict with a mask; None if it fits none."""
    its_space = policy.observation_space
    if policy.action_space != spaces.Discrete(len(setup.action_names)):
        return None
    for encoding in ENCODINGS:
        our_space = setup.encoder(encoding).space()
        if its_space == our_space:
            return encoding, None
        if isinstance(its_space, spaces.Dict) and len(its_space) == 2:
            for observation, mask in itertools.permutations(its_space):
                if its_space[observation] == our_space:
                    return encoding, _DictKeys(observation, mask)
    return None


class _ModelAgent(PolicyAgent):
    """A model's agent, whose opinion includes its critic's values."""

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        function: Any = self.policy.function
        observations, masks = batch.observe(rows, self.policy.encoding)
        values = function.values(observations, masks)
        return Opinion(super().opinion(batch, rows).probabilities, values)


class _UnmaskedModelAgent(_ModelAgent):
    """A model that knows no masks. As in its environment, an illegal move forfeits the game."""

    knows_masks = False

    def _scores(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self._ask_in_blocks(*batch.observe(rows, self.policy.encoding))
        return scores, np.isfinite(scores).all(axis=1)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = super().choose(batch, rows, on_fault)
        is_legal = batch.masks(rows)[np.arange(len(rows)), actions.clip(0)]
        if not is_legal.all():
            warnings.warn(f"{self.name} {FORFEITS}", ZenvWarning, stacklevel=1)
        return np.where(is_legal, actions, RESIGN)

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        self._require_legal(batch, rows)
        return super().probabilities(batch, rows)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        self._require_legal(batch, rows)
        return super().opinion(batch, rows)

    def _require_legal(self, batch: Batch, rows: np.ndarray) -> None:
        """Raise if it would, or with `sample` might, play an illegal move in one of these games."""
        scores, _ = self._scores(batch, rows)
        may_play = scores > 0 if self.policy.sample else one_hot(scores.argmax(axis=1), self.setup)
        may_forfeit = np.logical_and(may_play, ~batch.masks(rows)).any(axis=1)
        if may_forfeit.any():
            raise self.blame(FORFEITS, batch.view(rows[may_forfeit.argmax()]))


class _ModelFunction:
    """A Stable-Baselines3 policy, as the function that a `Policy` wraps."""

    def __init__(
        self, policy: Any, keys: _DictKeys | None, normalize: Normalize | None, is_masked: bool
    ) -> None:
        self.policy = policy
        self.normalize = normalize
        self._is_masked = is_masked
        self._keys = keys

    def __call__(self, observations: Any, masks: np.ndarray) -> torch.Tensor:
        """The softmax of the policy's scores, `[games, actions]`; if masked, of the legal ones."""
        with torch.no_grad(), torch_threads(1):
            scores = self._scores(self._as_tensors(observations, masks))
            return log_probabilities(scores, masks | (not self._is_masked)).exp()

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
        if self.normalize:
            observations = self.normalize(observations)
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
