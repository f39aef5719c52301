"""Masked double DQN in one file, measured by `zenv.Tracker` and compared with the shipped baseline.

python examples/masked_dqn.py [STEPS] [SEEDS] [GAME]
python examples/masked_dqn.py [STEPS] [SEEDS] tasks      # the benchmark; 0 steps for its budgets
"""

import copy
import sys

import gymnasium
import torch
from torch import nn

import zenv

GAMES, BATCH, CAPACITY, TARGET_EVERY, MEASUREMENTS = 256, 512, 100_000, 25, 10
given_steps = int(float(sys.argv[1])) if len(sys.argv) > 1 else 500_000
seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 3
game = sys.argv[3] if len(sys.argv) > 3 else "zenv/ZombieDice-v0"

# Under same-step autoreset every step is a real decision, so all of them go into the replay.
STEPPING = {"autoreset_mode": "same-step", "illegal": "raise"}


def best_legal(q_values, masks):
    return q_values.masked_fill(~masks, -torch.inf).argmax(1)


def as_tensors(observations, infos):
    return torch.as_tensor(observations), torch.as_tensor(infos["action_mask"]).bool()


def train(problem, envs, encoding, steps, seed):
    inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    torch.manual_seed(seed)
    network = nn.Sequential(
        nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, actions)
    )
    target = copy.deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), lr=2e-3, fused=True)
    updates = -(-steps // GAMES)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, updates)
    agent = zenv.Policy(
        lambda observations, masks: network(torch.as_tensor(observations)), encoding
    )

    def learn(before, chosen, rewards, goes_on, after, masks):
        with torch.no_grad():  # mask the target too: illegal actions' values are never learnt
            best = best_legal(network(after), masks)
            returns = rewards + goes_on * target(after).gather(1, best[:, None])[:, 0]
        loss = (network(before).gather(1, chosen[:, None])[:, 0] - returns).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        return loss

    observations, masks = as_tensors(*envs.reset(seed=seed))
    replay = None
    with zenv.Tracker(problem, "dqn", seed, reward="win") as tracker:  # its clock starts here
        tracker.measure(agent, 0)
        for update in range(1, updates + 1):
            epsilon = max(0.1, 1 - 5 * update / updates)
            with torch.no_grad():
                explores = torch.rand(GAMES, 1) < epsilon
                scores = torch.where(explores, torch.rand(GAMES, actions), network(observations))
            before, chosen = observations, best_legal(scores, masks)
            observations, rewards, terminated, truncated, infos = envs.step(chosen.numpy())
            observations, masks = as_tensors(observations, infos)
            outcome = torch.tensor(rewards).float(), torch.tensor(~(terminated | truncated))

            transitions = before, chosen, *outcome, observations, masks
            replay = replay or [part.new_empty(CAPACITY, *part.shape[1:]) for part in transitions]
            done = update * GAMES
            for store, part in zip(replay, transitions, strict=True):
                store[torch.arange(done - GAMES, done) % CAPACITY] = part
            rows = torch.randint(min(done, CAPACITY), (BATCH,))
            loss = learn(*(store[rows] for store in replay))

            if update % TARGET_EVERY == 0:
                target.load_state_dict(network.state_dict())
                tracker.log({"train/loss": loss, "train/epsilon": epsilon}, done)
            if MEASUREMENTS * update % updates < MEASUREMENTS:
                tracker.measure(agent, done)
        final = tracker.finish(agent, done, games=50_000)
    print(f"{tracker.folder}: won {final.agents[0].win_rate:.1%}")
    return tracker.folder


folders = []
if game == "tasks":
    methods = {"untuned": "baseline:untuned", "tuned": "baseline:tuned"}
    for task in zenv.tasks():
        for seed in range(seeds):
            envs = task.make_vec(GAMES, **STEPPING)
            folders.append(train(task, envs, "raw", given_steps or task.steps, seed))
else:
    methods = {"baseline": "baseline"}
    for seed in range(seeds):
        envs = gymnasium.make_vec(game, GAMES, **STEPPING)
        folders.append(train(game, envs, "features", given_steps, seed))

comparison = zenv.compare(methods | {"dqn": folders}, html="comparison.html")
for score in comparison.scores:
    print(f"{score.method} scores {score.iqm:.3f}, where random scores 0")
print("The curves are in comparison.html")
