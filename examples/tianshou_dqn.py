"""Tianshou's DQN, with action masks. Run it with `make integrations`.

python examples/tianshou_dqn.py [STEPS]
"""

import sys

import gymnasium
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams

import zenv

GAMES = 16
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 60_000


def make_env():
    # Tianshou looks for the mask under these keys.
    arguments = {"mask_in_obs": ("obs", "mask"), "illegal": "raise"}
    return gymnasium.make("zenv/ZombieDice-v0", opponents="random", reward="shaped", **arguments)


class QNetwork(torch.nn.Sequential):
    def forward(self, obs, state=None, info=None):
        return super().forward(torch.as_tensor(getattr(obs, "obs", obs)).float()), state


torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * GAMES)
envs.seed(0)
inputs, actions = env.observation_space["obs"].shape[0], int(env.action_space.n)
network = QNetwork(torch.nn.Linear(inputs, 64), torch.nn.ReLU(), torch.nn.Linear(64, actions))
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=100)
buffer = VectorReplayBuffer(50_000, GAMES)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=steps,
        batch_size=256,
        collection_step_num_env_steps=10 * GAMES,
        update_step_num_gradient_steps_per_sample=0.05,
        verbose=False,
        show_progress=False,
    )
)

agent = zenv.Policy(lambda observations, masks: network(observations)[0].detach().numpy())
match = zenv.evaluate("zombie-dice", [agent, "random"], games=2000)
print(f"won {match.agents[0].win_rate:.1%} against random")
