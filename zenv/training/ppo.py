"""sb3-contrib's MaskablePPO, fed straight from the engine's arrays.

The update is theirs, unchanged. Collection is ours, because theirs builds and walks a Python dict
for every game at every step.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from zenv.engine.state import RUNNING, TRUNCATED
from zenv.envs.sb3 import GameVecEnv
from zenv.players.networks import NetworkPolicy
from zenv.training.config import Config
from zenv.training.soap import Soap

_OPTIMIZERS: dict[str, dict[str, Any]] = {
    "adam": {"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
    "soap": {"optimizer_class": Soap},
}


class _Buffer(MaskableRolloutBuffer):
    """Without the copies: each rollout overwrites every row, and minibatches are shuffled."""

    _SHAPED = ("observations", "actions", "values", "log_probs", "advantages", "action_masks")

    def rewind(self) -> None:
        if self.generator_ready:
            for name in self._SHAPED:
                array = getattr(self, name)
                tail = (
                    array.shape[1:] if name in ("observations", "actions", "action_masks") else ()
                )
                setattr(self, name, array.reshape(self.buffer_size, self.n_envs, *tail))
        self.pos, self.full, self.generator_ready = 0, False, False

    @staticmethod
    def swap_and_flatten(arr: np.ndarray) -> np.ndarray:
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: np.ndarray, copy: bool = True) -> torch.Tensor:
        return torch.from_numpy(array)


@dataclass
class Rollout:
    games: int = 0
    wins: int = 0
    reward: float = 0.0


class Learner:
    def __init__(self, config: Config, env: GameVecEnv) -> None:
        self.config, self.env, self.table = config, env, env.table
        ppo = config.ppo
        self.model = MaskablePPO(
            NetworkPolicy,
            env,
            n_steps=ppo.n_steps,
            batch_size=config.batch_size,
            n_epochs=ppo.n_epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            vf_coef=ppo.vf_coef,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs={
                "blueprint": config.network.blueprint(env.table.setup, config.encoding),
                **_OPTIMIZERS[ppo.optimizer],
            },
            seed=config.seed,
            device="cpu",
        )
        self.model.set_logger(Logger(None, []))
        self.model.rollout_buffer = self._buffer = _Buffer(
            ppo.n_steps,
            env.observation_space,
            env.action_space,
            "cpu",
            ppo.gae_lambda,
            ppo.gamma,
            env.num_envs,
        )
        self.policy: Any = self.model.policy
        self.updates = 0

    @property
    def steps(self) -> int:
        return self.updates * self.config.rollout

    def update(self) -> dict[str, float]:
        """One rollout, and one round of learning from it. Returns their metrics."""
        # Seeding each update afresh leaves no generator state for a checkpoint to carry.
        seed = int(np.random.SeedSequence([self.config.seed, self.updates]).generate_state(1)[0])
        torch.manual_seed(seed)
        np.random.seed(seed)

        rollout = self._collect()
        model, progress = self.model, self.updates / self.config.updates
        model.lr_schedule = ConstantSchedule(self.config.ppo.learning_rate.at(progress))
        model.ent_coef = self.config.ppo.ent_coef.at(progress)
        model.train()
        self.updates += 1

        logged = model.logger.name_to_value
        metrics = {name: float(logged[name]) for name in _FROM_SB3}
        metrics["train/entropy"] = -float(logged["train/entropy_loss"])
        metrics["train/ent_coef"] = model.ent_coef
        metrics["rollout/games"] = rollout.games
        if rollout.games:
            metrics["rollout/win_rate"] = rollout.wins / rollout.games
            metrics["rollout/reward"] = rollout.reward / rollout.games
            metrics["rollout/game_length"] = self.config.rollout / rollout.games
        return metrics

    @torch.no_grad()
    def _collect(self) -> Rollout:
        table, buffer, rollout = self.table, self._buffer, Rollout()
        buffer.rewind()
        numbers, masks = table.read()
        done = np.zeros(len(masks), bool)
        for _ in range(buffer.buffer_size):
            observations = table.encoder.finish(numbers)
            actions, values, log_odds = self.policy(torch.from_numpy(observations), False, masks)
            table.batch.require_legal(table.batch.rows, actions.numpy())
            numbers, next_masks = table.step(actions.numpy())

            rewards, outcomes = table.slots["reward"].astype(np.float32), table.slots["outcome"]
            rollout.reward += float(rewards.sum())
            if len(cut_short := np.flatnonzero(outcomes == TRUNCATED)):
                last = self._values(table.read_finished(cut_short)[0])
                rewards[cut_short] += buffer.gamma * last[:, 0].numpy()
            step = observations, actions.numpy(), rewards, done, values, log_odds
            buffer.add(*step, action_masks=masks)
            masks, done = next_masks, outcomes != RUNNING
            rollout.games += int(done.sum())
            rollout.wins += int(table.slots["success"].sum())
        buffer.compute_returns_and_advantage(self._values(numbers), done)
        return rollout

    def _values(self, numbers: np.ndarray) -> torch.Tensor:
        return self.policy.predict_values(torch.from_numpy(self.table.encoder.finish(numbers)))

    def save_model(self, path: Path) -> None:
        """A `model.zip` for plain `MaskablePPO.load`, set to go on at the first learning rate."""
        self.model.num_timesteps = self.steps
        self.model.learning_rate = self.config.ppo.learning_rate.start
        self.model.save(path, exclude=["_custom_logger"])


_FROM_SB3 = (
    "train/learning_rate",
    "train/policy_gradient_loss",
    "train/value_loss",
    "train/approx_kl",
    "train/clip_fraction",
    "train/explained_variance",
)
