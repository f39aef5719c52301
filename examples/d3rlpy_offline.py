"""d3rlpy clones a bot from a data set that zenv exports. Run it with `make integrations`.

python examples/d3rlpy_offline.py [UPDATES]
"""

import os
import sys

import d3rlpy
import minari
import numpy as np

import zenv

updates = int(sys.argv[1]) if len(sys.argv) > 1 else 1000

os.environ["MINARI_DATASETS_PATH"] = "datasets"
zenv.export("zombie-dice", "heuristic", "zenv/heuristic-v0", 500, mask_in_info=True, overwrite=True)

# d3rlpy's own `get_minari` keeps each episode's last observation, and so misaligns the actions.
episodes = list(minari.load_dataset("zenv/heuristic-v0"))
dataset = d3rlpy.dataset.MDPDataset(
    observations=np.concatenate([episode.observations[:-1] for episode in episodes]),
    actions=np.concatenate([episode.actions for episode in episodes]),
    rewards=np.concatenate([episode.rewards for episode in episodes]),
    terminals=np.concatenate([episode.terminations for episode in episodes]),
    timeouts=np.concatenate([episode.truncations for episode in episodes]),
)

d3rlpy.seed(0)
cloning = d3rlpy.algos.DiscreteBCConfig(batch_size=128).create()
cloning.fit(
    dataset,
    n_steps=updates,
    n_steps_per_epoch=updates,
    logger_adapter=d3rlpy.logging.NoopAdapterFactory(),
    show_progress=False,
)

agent = zenv.Policy(lambda observations, masks: cloning.predict(observations))
match = zenv.evaluate("zombie-dice", [agent, "random"], games=2000)
print(f"won {match.agents[0].win_rate:.1%} against random")
