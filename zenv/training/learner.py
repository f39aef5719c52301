"""A network that learns from its games, one update at a time, with either backend."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance

from zenv.envs.sb3 import GameVecEnv
from zenv.networks.network import Network, Tensors, copy_tensors
from zenv.networks.torch_network import NetworkPolicy, set_weights, torch_threads, weights_of
from zenv.training.config import Config
from zenv.training.optimisers import ADAM
from zenv.training.ppo import CompiledPPO, shuffled_minibatches
from zenv.training.rollout import Rollout, Tally
from zenv.training.soap import Soap


class Learner(ABC):
    """`network` holds the weights. The torch `model` initialises them, and writes `model.zip`."""

    def __init__(self, config: Config, env: GameVecEnv) -> None:
        self.config, self.env, self.episodes = config, env, env.episodes
        blueprint = config.network.blueprint(env.episodes.setup, config.encoding)
        with torch_threads(1):
            self.model = _maskable_ppo(config, env, blueprint)
        self.policy = cast(NetworkPolicy, self.model.policy)
        self.network = Network(blueprint)
        self.network.load(weights_of(self.policy.network))
        self.updates = 0
        self.carried: Tensors = {}

    @property
    def steps(self) -> int:
        return self.updates * self.config.rollout

    def update(self) -> dict[str, float]:
        """Collect one rollout and train on it. Returns the metrics of both."""
        # Seeding each update afresh leaves no generator state for a checkpoint to carry.
        seed = int(np.random.SeedSequence([self.config.seed, self.updates]).generate_state(1)[0])
        progress, ppo = self.updates / self.config.updates, self.config.ppo
        lr, ent_coef = ppo.learning_rate.at(progress), ppo.ent_coef.at(progress)
        tally, losses = self._update(seed, lr, ent_coef)
        self.updates += 1

        losses |= {"learning_rate": lr, "ent_coef": ent_coef}
        metrics = {f"train/{name}": value for name, value in losses.items()}
        metrics["rollout/games"] = tally.games
        if tally.games:
            metrics["rollout/win_rate"] = tally.wins / tally.games
            metrics["rollout/reward"] = tally.reward / tally.games
            metrics["rollout/game_length"] = self.config.rollout / tally.games
        return metrics

    @abstractmethod
    def _update(self, seed: int, lr: float, ent_coef: float) -> tuple[Tally, dict[str, float]]:
        """Collect a rollout and train on it. Returns its totals, and the losses."""

    @abstractmethod
    def optimiser_state(self) -> Mapping[str, Tensors]:
        """The optimiser's state for each tensor of weights, under the names that torch uses."""

    @abstractmethod
    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None: ...

    def save_model(self, path: Path) -> None:
        """Write a `model.zip` for `MaskablePPO.load`, with the schedule's first learning rate."""
        set_weights(self.policy.network, self.network.weights)
        self._set_torch_state(self.optimiser_state())
        self.model.num_timesteps = self.steps
        self.model.learning_rate = self.config.ppo.learning_rate.start
        self.model.ent_coef = self.config.ppo.ent_coef.at(self.updates / self.config.updates)
        self.model.save(path, exclude=["_custom_logger"])

    def _set_torch_state(self, state: Mapping[str, Tensors]) -> None:
        for name, parameter in self.policy.network.named_parameters():
            self.policy.optimizer.state[parameter] = {
                key: torch.from_numpy(array.copy()) for key, array in state.get(name, {}).items()
            }


class CompiledLearner(Learner):
    def __init__(self, config: Config, env: GameVecEnv) -> None:
        super().__init__(config, env)
        self.rollout = Rollout(self.episodes, self.network, config.ppo, config.all_seats)
        self.carried = self.rollout.carried
        self.ppo = CompiledPPO(self.network, config.ppo, config.batch_size, self.episodes.threads)

    def _update(self, seed: int, lr: float, ent_coef: float) -> tuple[Tally, dict[str, float]]:
        rng, config = np.random.default_rng(seed), self.config
        samples, rows, tally = self.rollout.collect(rng)
        if not len(rows):  # a tiny rollout, in which no decision is complete yet
            return tally, {}
        epochs = shuffled_minibatches(rows, config.batch_size, config.ppo.n_epochs, rng)
        with torch_threads(1):  # for SOAP's eigenvectors
            losses = self.ppo.train(samples, epochs, lr, ent_coef)
        returns = samples.returns[rows]
        explained = explained_variance(returns - samples.advantages[rows], returns)
        return tally, losses | {"explained_variance": float(explained)}

    def optimiser_state(self) -> Mapping[str, Tensors]:
        return self.ppo.optimiser.state if self.updates else {}

    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None:
        for name, tensors in self.optimiser_state().items():
            copy_tensors(tensors, state[name])


def _maskable_ppo(config: Config, env: GameVecEnv, blueprint: Mapping[str, Any]) -> MaskablePPO:
    """An sb3-contrib model with the config's settings, and our network as its policy."""
    ppo = config.ppo
    optimisers: dict[str, dict[str, Any]] = {
        "adam": {"optimizer_kwargs": {"eps": ADAM.eps, "fused": True}},
        "soap": {
            "optimizer_class": Soap,
            "optimizer_kwargs": {"precondition_frequency": ppo.precondition_frequency},
        },
    }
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
        policy_kwargs={"blueprint": blueprint, **optimisers[ppo.optimizer]},
        seed=config.seed,
        device="cpu",
    )
    model.n_steps, model.batch_size = ppo.n_steps, config.batch_size
    return model
