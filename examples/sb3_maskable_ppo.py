"""Plain sb3-contrib, with its usual wrappers and callback.

python examples/sb3_maskable_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import zenv

ENV_ID, ARGUMENTS = "zenv/UndeadDice-v0", {"opponents": "random", "brains": 1, "illegal": "raise"}
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000

# zenv.sb3_env("undead-dice", 32, **ARGUMENTS) is a faster drop-in for make_vec_env.
env = VecNormalize(make_vec_env(ENV_ID, 32, seed=0, env_kwargs=ARGUMENTS), norm_reward=False)
eval_env = VecNormalize(make_vec_env(ENV_ID, 8, seed=99, env_kwargs=ARGUMENTS), training=False)
callback = MaskableEvalCallback(eval_env, n_eval_episodes=100, eval_freq=steps // 32 // 2)

settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 2, "gamma": 1.0, "gae_lambda": 0.8}
model = MaskablePPO("MlpPolicy", env, learning_rate=2e-3, seed=0, device="cpu", **settings)
model.learn(steps, callback)

# The model holds its environment, whose statistics the match then uses.
result = zenv.evaluate("undead-dice", [model, "random"], games=2000, brains=1)
print(f"won {result.agents[0].win_rate:.1%} against random")
