"""Self-play PPO in one file: one network plays every seat, and learns from all their moves.

python examples/self_play_ppo.py [STEPS]

In Dice of the Undead a seat may move many times in a row, or in the middle of another's turn, so no
sign can simply be flipped at each step. Instead the critic gives a value for every seat. Advantages
are estimated for all seats over all steps, and a move is credited with that of its own seat.
"""

import sys

import torch
from torch import nn
from torch.distributions import Categorical

import zenv

GAME, PLAYERS = "undead-dice", 2
GAMES, HORIZON, MINIBATCHES, GAE_LAMBDA, CLIP = 512, 32, 16, 0.7, 0.2
updates = (int(sys.argv[1]) if len(sys.argv) > 1 else 4_000_000) // (GAMES * HORIZON)

envs = zenv.self_play_env(GAME, GAMES, players=PLAYERS, reward="shaped", illegal="raise")
inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
torch.manual_seed(0)
network = nn.Sequential(
    nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, actions + PLAYERS)
)
optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, updates)


def think(observations, masks, actors=0):
    """The distribution over the actor's legal actions, and the values by seat."""
    logits, values = network(torch.as_tensor(observations)).split([actions, PLAYERS], dim=1)
    logits = logits.masked_fill(torch.as_tensor(masks) == 0, -1e8)
    # An observation starts with its observer and goes left, and so do the network's values.
    seats_left = (torch.arange(PLAYERS) - torch.as_tensor(actors).reshape(-1, 1)) % PLAYERS
    return Categorical(logits=logits, validate_args=False), values.take_along_dim(seats_left, 1)


@torch.no_grad()
def collect(seen):
    steps, outcomes = [], []
    for _ in range(HORIZON):
        policy, values = think(*seen)
        chosen = policy.sample()
        steps.append((*seen, chosen, policy.log_prob(chosen), values))
        observations, rewards, terminated, truncated, infos = envs.step(chosen.numpy())
        seen = observations, infos["action_mask"], infos["actor"]
        goes_on = torch.tensor(~(terminated | truncated))[:, None]
        outcomes.append((torch.tensor(rewards).float(), goes_on))

    next_values, advantages = think(*seen)[1], torch.zeros(GAMES, PLAYERS)
    for t in reversed(range(HORIZON)):
        (rewards, goes_on), values = outcomes[t], steps[t][-1]
        advantages = rewards - values + goes_on * (next_values + GAE_LAMBDA * advantages)
        steps[t], next_values = (*steps[t], advantages), values
    return [torch.cat(list(map(torch.as_tensor, part))) for part in zip(*steps, strict=True)], seen


def learn(observations, masks, actors, chosen, old_log_probs, old_values, advantages):
    policy, values = think(observations, masks, actors)
    ratio = (policy.log_prob(chosen) - old_log_probs).exp()
    own = advantages.take_along_dim(actors[:, None], 1)[:, 0]
    scaled = (own - own.mean()) / (own.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
    value_loss = (values - old_values - advantages).square().mean()
    optimiser.zero_grad()
    (2 * value_loss - gain - 0.005 * policy.entropy().mean()).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 0.5)
    optimiser.step()


observations, infos = envs.reset(seed=0)
seen = observations, infos["action_mask"], infos["actor"]
for _ in range(updates):
    batch, seen = collect(seen)
    for rows in torch.randperm(GAMES * HORIZON).chunk(MINIBATCHES):
        learn(*(part[rows] for part in batch))
    schedule.step()

agent = zenv.Policy(lambda observations, masks: think(observations, masks)[0].probs)
for bot in ("random", "heuristic"):
    result = zenv.evaluate(GAME, [agent, bot], games=2000, players=PLAYERS)
    print(f"won {result.agents[0].win_rate:.1%} against {bot}")
