"""AgileRL's DQN, which finds the masks in the infos. Run it with `make integrations`.

python examples/agilerl_dqn.py [STEPS]
"""

import sys

import gymnasium
import torch
from agilerl.algorithms import DQN
from agilerl.components.replay_buffer import ReplayBuffer
from agilerl.training.train_off_policy import train_off_policy

import zenv

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 60_000

torch.manual_seed(0)
arguments = {"opponents": "random", "reward": "shaped", "illegal": "raise"}
envs = gymnasium.make_vec("zenv/ZombieDice-v0", 32, autoreset_mode="same-step", **arguments)
envs.reset(seed=0)
spaces = envs.single_observation_space, envs.single_action_space
dqn = DQN(*spaces, batch_size=256, lr=1e-3, learn_step=32, tau=0.02)
(dqn,), _ = train_off_policy(
    envs,
    "zombie-dice",
    "DQN",
    [dqn],
    ReplayBuffer(50_000),
    max_steps=steps,
    evo_steps=steps,
    verbose=False,
)

agent = zenv.Policy(
    lambda observations, masks: dqn.get_action(observations, action_mask=masks.astype(int))
)
match = zenv.evaluate("zombie-dice", [agent, "random"], games=2000)
print(f"won {match.agents[0].win_rate:.1%} against random")
