"""TorchRL's PPO on the Gymnasium vector environment. Run it with `make integrations`.

python examples/torchrl_ppo.py [STEPS]
"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import zenv

GAMES, HORIZON = 256, 32
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 400_000

# TorchRL needs same-step autoreset, and takes the mask from the info: leave mask_in_obs off, since
# it cannot read a final observation that is a dict. Its wrapper tries a few unmasked moves while it
# is being built, so illegal="raise" would stop it there; the loop below checks the real moves.
arguments = {"opponents": "random", "brains": 1}
envs = gymnasium.make_vec("zenv/UndeadDice-v0", GAMES, autoreset_mode="same-step", **arguments)
env = GymWrapper(envs, categorical_action_encoding=True)
env.set_seed(0)
torch.manual_seed(0)

inputs, actions = envs.single_observation_space.shape[0], len(envs.action_names)
network = MLP(inputs, actions, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(
        lambda observation, mask: (network(observation), mask.bool()),
        in_keys=["observation", "action_mask"],
        out_keys=["logits", "mask"],
    ),
    in_keys=["logits", "mask"],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]), in_keys=["observation"])
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True, functional=False)
optimiser = torch.optim.Adam([*network.parameters(), *critic.parameters()], lr=2e-3)

frames = GAMES * HORIZON
for batch in Collector(env, actor, frames_per_batch=frames, total_frames=steps // frames * frames):
    assert batch["action_mask"].gather(-1, batch["action"][..., None]).all()
    with torch.no_grad():
        batch = advantage(batch).reshape(-1)
    for rows in torch.randperm(frames).chunk(16):
        losses = loss(batch[rows])
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()

agent = zenv.Policy(lambda observations, masks: network(torch.tensor(observations)).softmax(-1))
result = zenv.evaluate("undead-dice", [agent, "random"], games=2000, brains=1)
print(f"won {result.agents[0].win_rate:.1%} against random")
