"""All of training that needs torch: `ppo.backend: sb3`, and `model.zip` for either backend.

That backend runs sb3-contrib's own update. Collection is ours, because theirs builds and walks a
Python dict for every game at every step.
"""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from zenv.engine.endings import RUNNING, TRUNCATED, Outcome
from zenv.engine.episodes import Episodes
from zenv.envs.sb3 import GameVecEnv
from zenv.networks.network import Tensors
from zenv.networks.optimisers import ADAM
from zenv.networks.torch_network import NetworkPolicy, set_weights, torch_threads, weights_of
from zenv.players.model_facts import note_training
from zenv.players.trained_with import TrainedWith
from zenv.support.threads import one_blas_thread
from zenv.training.config import FINE_TUNING_RATE, Config
from zenv.training.learner import Learner
from zenv.training.rollout import Tally
from zenv.training.soap import Soap

_LOGGED = ("policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction", "explained_variance")
_MOMENTS = ("exp_avg", "exp_avg_sq", "mean", "square")  # as Adam and `Soap` name them


class _Buffer(MaskableRolloutBuffer):
    """sb3-contrib's rollout buffer, changed to reuse its arrays and never copy them."""

    _VECTORS = ("observations", "actions", "action_masks")
    _SCALARS = ("values", "log_probs", "advantages")

    def rewind(self) -> None:
        """Prepare for a new rollout, by undoing the flattening that training has applied."""
        if self.generator_ready:
            for name in self._VECTORS + self._SCALARS:
                array = getattr(self, name)
                entry_shape = array.shape[1:] if name in self._VECTORS else ()
                setattr(self, name, array.reshape(self.buffer_size, self.n_envs, *entry_shape))
        self.pos = 0
        self.full = False
        self.generator_ready = False

    @staticmethod
    def swap_and_flatten(arr: np.ndarray) -> np.ndarray:
        """Flatten without swapping the axes, which would copy. Minibatches are shuffled anyway."""
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: np.ndarray, copy: bool = True) -> torch.Tensor:
        return torch.from_numpy(array)


class SB3Learner(Learner):
    """A learner whose update is `MaskablePPO.train`, on a torch copy of `network`'s weights."""

    def __init__(self, config: Config, episodes: Episodes) -> None:
        super().__init__(config, episodes)
        self.model = _maskable_ppo(self, _optimiser_arguments(config))
        self.policy = cast(NetworkPolicy, self.model.policy)
        self._buffer = _Buffer(
            buffer_size=config.ppo.n_steps,
            observation_space=self.model.observation_space,
            action_space=self.model.action_space,
            device="cpu",
            gae_lambda=config.ppo.gae_lambda,
            gamma=config.ppo.gamma,
            n_envs=config.num_envs,
        )
        self.model.rollout_buffer = self._buffer
        self.model.set_logger(Logger(folder=None, output_formats=[]))

    def _update(
        self, seed: int, learning_rate: float, ent_coef: float
    ) -> tuple[Tally, dict[str, float]]:
        """Copy the weights to torch, collect and train there, and copy them back."""
        self.model.lr_schedule = ConstantSchedule(learning_rate)
        self.model.ent_coef = ent_coef
        set_weights(self.policy.network, self.network.weights)
        with own_randomness(), torch_threads(self.episodes.threads), one_blas_thread():
            torch.manual_seed(seed)
            np.random.seed(seed)
            tally = self._collect()
            self.model.train()
        self.network.load(weights_of(self.policy.network))
        logged = self.model.logger.name_to_value
        losses = {name: float(logged[f"train/{name}"]) for name in _LOGGED}
        losses["entropy"] = -float(logged["train/entropy_loss"])
        return tally, losses

    @torch.no_grad()
    def _collect(self) -> Tally:
        """Fill the buffer as `MaskablePPO.collect_rollouts` would. Returns the rollout's totals."""
        episodes = self.episodes
        buffer = self._buffer
        buffer.rewind()
        outcome_counts = np.zeros(len(Outcome), np.int64)
        total_score = 0.0
        total_reward = 0.0
        raw_observations, masks = episodes.read()
        has_ended = np.zeros(len(masks), bool)  # at the previous step
        for _ in range(buffer.buffer_size):
            observations = episodes.encoder.finish(raw_observations)
            action_tensor, values, log_probs = self.policy(
                torch.from_numpy(observations), deterministic=False, action_masks=masks
            )
            actions = action_tensor.numpy()
            episodes.batch.require_legal(episodes.batch.rows, actions)
            seats = episodes.slots["seat"].copy()
            raw_observations, next_masks = episodes.step(actions)

            rewards = episodes.slots["reward"].astype(np.float32)
            total_reward += float(rewards.sum())
            self._bootstrap_truncated(rewards)
            buffer.add(
                observations, actions, rewards, has_ended, values, log_probs, action_masks=masks
            )
            masks = next_masks
            has_ended = episodes.slots["outcome"] != RUNNING
            results = episodes.finished.results(np.flatnonzero(has_ended))
            own = np.arange(len(results.scores)), seats[has_ended]
            outcome_counts += np.bincount(results.outcomes[own], minlength=len(Outcome))
            total_score += float(results.scores[own].sum())
        buffer.compute_returns_and_advantage(self._values(raw_observations), has_ended)
        return Tally.of(outcome_counts, total_score, total_reward)

    def _bootstrap_truncated(self, rewards: np.ndarray) -> None:
        """Add to `rewards`, `[games]`, the discounted last value of each game just truncated."""
        truncated = np.flatnonzero(self.episodes.slots["outcome"] == TRUNCATED)
        if len(truncated):
            raw_observations, _ = self.episodes.read_finished(truncated)
            last_values = self._values(raw_observations)[:, 0].numpy()
            rewards[truncated] += self._buffer.gamma * last_values

    def _values(self, raw_observations: np.ndarray) -> torch.Tensor:
        """The critic's values `[games, 1]`, of observations as `episodes` returns them."""
        observations = self.episodes.encoder.finish(raw_observations)
        return self.policy.predict_values(torch.from_numpy(observations))

    def optimiser_state(self) -> Mapping[str, Tensors]:
        state = self.policy.optimizer.state
        return {
            name: {key: tensor.numpy() for key, tensor in state[parameter].items()}
            for name, parameter in self.policy.network.named_parameters()
        }

    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None:
        weights = self.network.weights
        for name, tensors in state.items():  # torch's fused Adam does not check shapes
            moments = [tensors[key] for key in _MOMENTS if key in tensors]
            if any(moment.shape != weights[name].shape for moment in moments):
                raise ValueError("the optimiser's state has other shapes")
        _set_optimiser_state(self.policy, state)


def save_model(learner: Learner, path: Path) -> None:
    """Write a `model.zip` for `MaskablePPO.load`. If it trains on, it does so as in fine-tuning."""
    ppo = learner.config.ppo
    optimiser = _optimiser_arguments(learner.config)
    model = _maskable_ppo(learner, optimiser | {"optimizer_class": _StateToSave})
    model.policy_kwargs = {"blueprint": learner.network.blueprint, **optimiser}
    policy = cast(NetworkPolicy, model.policy)
    set_weights(policy.network, learner.network.weights)
    _set_optimiser_state(policy, learner.optimiser_state())
    model.num_timesteps = learner.steps
    model.learning_rate = min(ppo.learning_rate.start, FINE_TUNING_RATE)
    model.ent_coef = ppo.ent_coef.end
    note_training(model, TrainedWith.of_variants(learner.episodes.variants))
    model.save(path, exclude=["_custom_logger"])


def _set_optimiser_state(policy: NetworkPolicy, state: Mapping[str, Tensors]) -> None:
    for name, parameter in policy.network.named_parameters():
        policy.optimizer.state[parameter] = {
            key: torch.from_numpy(array.copy()) for key, array in state.get(name, {}).items()
        }


class _StateToSave:
    """Takes an optimiser's place in a model that will only be saved.

    Making any of torch's own imports its compiler, which takes as long as importing torch.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], **settings: Any) -> None:
        self._parameters = list(parameters)
        self._settings = {"betas": (ADAM.beta1, ADAM.beta2), "weight_decay": 0, **settings}
        self.state: dict[torch.Tensor, dict[str, torch.Tensor]] = {}

    def state_dict(self) -> dict[str, Any]:
        state = {index: self.state[each] for index, each in enumerate(self._parameters)}
        return {"state": state, "param_groups": [{**self._settings, "params": list(state)}]}


def _optimiser_arguments(config: Config) -> dict[str, Any]:
    """Those of a policy. Its default optimiser is Adam."""
    ppo = config.ppo
    if ppo.optimizer == "soap":
        settings = {"precondition_frequency": ppo.precondition_frequency}
        return {"optimizer_class": Soap, "optimizer_kwargs": settings}
    return {"optimizer_kwargs": {"eps": ADAM.eps, "fused": True}}


def _maskable_ppo(learner: Learner, optimiser: Mapping[str, Any]) -> MaskablePPO:
    """An sb3-contrib model with the learner's settings and kind of network, but not its weights."""
    config = learner.config
    ppo = config.ppo
    env = GameVecEnv(config.game, config.num_envs, encoding=config.encoding, options=config.options)
    with own_randomness():
        model = MaskablePPO(
            NetworkPolicy,
            env,
            n_steps=2,  # keeps small the buffer that it allocates, which neither backend uses
            batch_size=2,
            n_epochs=ppo.n_epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            vf_coef=ppo.vf_coef,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs={"blueprint": learner.network.blueprint, **optimiser},
            seed=config.seed,
            device="cpu",
        )
    model.n_steps = ppo.n_steps
    model.batch_size = config.batch_size
    return model


@contextmanager
def own_randomness() -> Iterator[None]:
    """Restore the global random generators afterwards, since Stable-Baselines3 reseeds them."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
