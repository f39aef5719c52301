"""RLlib's PPO with its action-masking module. Run it with `make integrations`.

python examples/rllib_ppo.py [STEPS]
"""

import os
import sys

# A private Ray instance: on loopback, and reporting nothing. Ray reads these when it is imported.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import gymnasium
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune.registry import register_env

import zenv

BATCH = 4096
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000

ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
register_env("undead-dice", lambda config: gymnasium.make("zenv:zenv/UndeadDice-v0", **config))
arguments = {"opponents": "random", "brains": 1, "illegal": "raise"}
network = {"fcnet_hiddens": [64, 64], "fcnet_activation": "relu"}
algorithm = (
    PPOConfig()
    .environment(
        "undead-dice", env_config={**arguments, "mask_in_obs": ("observations", "action_mask")}
    )
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
    .training(lr=2e-3, gamma=1.0, lambda_=0.8, num_epochs=2)
    .training(train_batch_size_per_learner=BATCH, minibatch_size=512)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(steps // BATCH):
    print(f"mean reward {algorithm.train()['env_runners']['episode_return_mean']:+.2f}")


def act(observations, masks):
    seen = {"observations": torch.tensor(observations), "action_mask": torch.tensor(masks).float()}
    return algorithm.get_module().forward_inference({"obs": seen})["action_dist_inputs"]


result = zenv.evaluate("undead-dice", [zenv.Policy(act), "random"], games=2000, brains=1)
print(f"won {result.agents[0].win_rate:.1%} against random")
algorithm.stop()
ray.shutdown()
