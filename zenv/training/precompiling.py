"""Using a second core on a first run, since Numba compiles one function at a time in a process.

While the run compiles its game, this module runs as a second process. It compiles the PPO update,
and solves the game for the closing table. The two share only the cache, so if the second is late or
fails, the run does that work itself.
"""

import atexit
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from zenv.catalogue import game_names
from zenv.engine._numba.jit import is_cached
from zenv.engine.solver import has_solver
from zenv.networks.network import Network, kernels_of
from zenv.players.bots import best_play
from zenv.support.locations import cache_folder
from zenv.training import ppo_kernels
from zenv.training.config import Config
from zenv.training.ppo import CompiledPPO
from zenv.training.ppo_kernels import Samples


def precompile(config: Config) -> None:
    """Start the second process, unless the update is in the cache already."""
    if is_cached(kernels_of(ppo_kernels.__name__).do_tasks):
        return
    # The other process knows only the built-in games, and the update is the same for all games.
    if config.setup().game.start.__module__.startswith("zenv."):
        task = {"game": config.game, "options": config.options, "encoding": config.encoding}
        _start(json.dumps(task), "solve")
    else:
        _start(json.dumps({"game": game_names()[0], "encoding": config.encoding}))


@functools.cache
def _start(*arguments: str) -> None:
    search_path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(search_path),
        # Ours may be a temporary one. One of its own would be of no use, and be left behind.
        "ZENV_CACHE_DIR": str(cache_folder("code").parent),
    }
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],  # -P: import nothing from this folder
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
    )

    @atexit.register
    def end() -> None:
        process.kill()
        process.wait()


def _compile_update(config: Config) -> None:
    """Train on two rows of zeros. The compiled code depends only on the arrays' types."""
    setup = config.setup()
    network = Network(config.network.blueprint(setup, config.encoding))
    observations, masks = setup.encoder(config.encoding).allocate(2)
    observations[:] = 0
    masks[:] = 1
    actions = np.zeros(2, np.int64)
    log_probs, advantages, returns = np.zeros((3, 2), np.float32)
    samples = Samples(observations, masks, actions, log_probs, advantages, returns)
    update = CompiledPPO(network, config.ppo, batch_size=2, threads=1)
    update.train(samples, epochs=[[np.arange(2)]], learning_rate=0, ent_coef=0)


if __name__ == "__main__":
    given = Config.check(json.loads(sys.argv[1]))
    _compile_update(given)
    if "solve" in sys.argv[2:] and has_solver(given.setup()):
        best_play(given.setup())
