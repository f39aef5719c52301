"""`ppo.backend: sb3`: sb3-contrib's own update, fed straight from the engine's arrays.

Collection is ours, because theirs builds and walks a Python dict for every game at every step.
"""

from collections.abc import Mapping

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from zenv.engine.state import RUNNING, TRUNCATED
from zenv.envs.sb3 import GameVecEnv
from zenv.networks.network import Tensors
from zenv.networks.torch_network import set_weights, torch_threads, weights_of
from zenv.training.config import Config
from zenv.training.learner import Learner
from zenv.training.rollout import Tally

_LOGGED = ("policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction", "explained_variance")


class _Buffer(MaskableRolloutBuffer):
    """sb3-contrib's rollout buffer, changed to reuse its arrays and never copy them."""

    _VECTORS = ("observations", "actions", "action_masks")
    _SCALARS = ("values", "log_probs", "advantages")

    def rewind(self) -> None:
        """Prepare for a new rollout, by undoing the flattening that training has applied."""
        if self.generator_ready:
            for name in self._VECTORS + self._SCALARS:
                array = getattr(self, name)
                tail = array.shape[1:] if name in self._VECTORS else ()
                setattr(self, name, array.reshape(self.buffer_size, self.n_envs, *tail))
        self.pos, self.full, self.generator_ready = 0, False, False

    @staticmethod
    def swap_and_flatten(arr: np.ndarray) -> np.ndarray:
        """Flatten without swapping the axes, which would copy. Minibatches are shuffled anyway."""
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: np.ndarray, copy: bool = True) -> torch.Tensor:
        return torch.from_numpy(array)


class SB3Learner(Learner):
    def __init__(self, config: Config, env: GameVecEnv) -> None:
        super().__init__(config, env)
        ppo, spaces = config.ppo, (env.observation_space, env.action_space)
        self._buffer = _Buffer(ppo.n_steps, *spaces, "cpu", ppo.gae_lambda, ppo.gamma, env.num_envs)
        self.model.rollout_buffer = self._buffer
        self.model.set_logger(Logger(None, []))

    def _update(self, seed: int, lr: float, ent_coef: float) -> tuple[Tally, dict[str, float]]:
        torch.manual_seed(seed)
        np.random.seed(seed)
        self.model.lr_schedule, self.model.ent_coef = ConstantSchedule(lr), ent_coef
        set_weights(self.policy.network, self.network.weights)
        with torch_threads(self.episodes.threads):
            tally = self._collect()
            self.model.train()
        self.network.load(weights_of(self.policy.network))
        logged = self.model.logger.name_to_value
        losses = {name: float(logged[f"train/{name}"]) for name in _LOGGED}
        return tally, losses | {"entropy": -float(logged["train/entropy_loss"])}

    @torch.no_grad()
    def _collect(self) -> Tally:
        """Fill the buffer as `MaskablePPO.collect_rollouts` would."""
        episodes, buffer, games, wins, reward = self.episodes, self._buffer, 0, 0, 0.0
        buffer.rewind()
        numbers, masks = episodes.read()
        done = np.zeros(len(masks), bool)
        for _ in range(buffer.buffer_size):
            observations = episodes.encoder.finish(numbers)
            actions, values, log_probs = self.policy(torch.from_numpy(observations), False, masks)
            episodes.batch.require_legal(episodes.batch.rows, actions.numpy())
            numbers, next_masks = episodes.step(actions.numpy())

            rewards = episodes.slots["reward"].astype(np.float32)
            outcomes = episodes.slots["outcome"]
            reward += float(rewards.sum())
            if len(truncated := np.flatnonzero(outcomes == TRUNCATED)):  # bootstrap from the value
                last = self._values(episodes.read_finished(truncated)[0])
                rewards[truncated] += buffer.gamma * last[:, 0].numpy()
            step = observations, actions.numpy(), rewards, done, values, log_probs
            buffer.add(*step, action_masks=masks)
            masks, done = next_masks, outcomes != RUNNING
            games += int(done.sum())
            wins += int(episodes.slots["success"].sum())
        buffer.compute_returns_and_advantage(self._values(numbers), done)
        return Tally(games, wins, reward)

    def _values(self, numbers: np.ndarray) -> torch.Tensor:
        return self.policy.predict_values(torch.from_numpy(self.episodes.encoder.finish(numbers)))

    def optimiser_state(self) -> Mapping[str, Tensors]:
        state = self.policy.optimizer.state
        return {
            name: {key: tensor.numpy() for key, tensor in state[parameter].items()}
            for name, parameter in self.policy.network.named_parameters()
        }

    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None:
        weights, moments = self.network.weights, ("exp_avg", "exp_avg_sq", "mean", "square")
        for name, tensors in state.items():  # torch's fused Adam does not check shapes
            if any(tensors[key].shape != weights[name].shape for key in moments if key in tensors):
                raise ValueError("the optimiser's state has other shapes")
        self._set_torch_state(state)
