"""Masked PPO in one file, on the Gymnasium vector environment.

python examples/single_file_ppo.py [STEPS]
"""

import sys

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

import zenv

GAMES, HORIZON, MINIBATCHES, GAE_LAMBDA, CLIP = 512, 32, 16, 0.5, 0.2
updates = (int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000) // (GAMES * HORIZON)

# Under same-step autoreset every step is a real decision, so nothing needs masking out of the loss.
envs = gymnasium.make_vec(
    "zenv/UndeadDice-v0", GAMES, autoreset_mode="same-step", reward="shaped", illegal="raise"
)
inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
torch.manual_seed(0)
network = nn.Sequential(
    nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, actions + 1)
)
optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, updates)


def think(observations, masks):
    """The distribution over legal actions, and the value."""
    outputs = network(torch.as_tensor(observations))
    logits = outputs[:, 1:].masked_fill(torch.as_tensor(masks) == 0, -1e8)
    return Categorical(logits=logits, validate_args=False), outputs[:, 0]


@torch.no_grad()
def collect(observations, masks):
    steps, outcomes = [], []
    for _ in range(HORIZON):
        policy, values = think(observations, masks)
        chosen = policy.sample()
        steps.append((observations, masks, chosen, policy.log_prob(chosen), values))
        observations, rewards, terminated, truncated, infos = envs.step(chosen.numpy())
        masks = infos["action_mask"]
        outcomes.append((torch.tensor(rewards).float(), torch.tensor(~(terminated | truncated))))

    next_values, advantage = think(observations, masks)[1], torch.zeros(GAMES)
    for t in reversed(range(HORIZON)):
        (rewards, goes_on), values = outcomes[t], steps[t][-1]
        advantage = rewards - values + goes_on * (next_values + GAE_LAMBDA * advantage)
        steps[t], next_values = (*steps[t], advantage), values
    batch = [torch.cat(list(map(torch.as_tensor, part))) for part in zip(*steps, strict=True)]
    return batch, observations, masks


def learn(observations, masks, chosen, old_log_probs, old_values, advantages):
    policy, values = think(observations, masks)
    ratio = (policy.log_prob(chosen) - old_log_probs).exp()
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
    value_loss = (values - old_values - advantages).square().mean()
    optimiser.zero_grad()
    (2 * value_loss - gain - 0.005 * policy.entropy().mean()).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 0.5)
    optimiser.step()


observations, infos = envs.reset(seed=0)
masks = infos["action_mask"]
for _ in range(updates):
    batch, observations, masks = collect(observations, masks)
    for rows in torch.randperm(GAMES * HORIZON).chunk(MINIBATCHES):
        learn(*(part[rows] for part in batch))
    schedule.step()

agent = zenv.Policy(lambda observations, masks: think(observations, masks)[0].probs)
result = zenv.evaluate("undead-dice", [agent, "random"], games=2000)
print(f"won {result.agents[0].win_rate:.1%} against random")
