"""Using a second core on a first run. Numba compiles one function at a time in each process.

While the run compiles its game, this module runs as a second process. It compiles the PPO update,
and solves the game for the closing table. The two share only the cache, so if the second is late or
fails, the run does that work itself.
"""

import atexit
import functools
import json
import subprocess
import sys

import numpy as np

from zenv.engine._numba.jit import is_cached
from zenv.engine.solver import has_solver
from zenv.networks.network import Network, kernels_of
from zenv.players.bots import best_play
from zenv.training import ppo
from zenv.training.config import Config


def precompile(config: Config) -> None:
    is_built_in = config.setup().game.start.__module__.startswith("zenv.")
    if not is_cached(kernels_of(ppo.__name__).do_tasks):
        task = {"game": config.game, "options": config.options} if is_built_in else {}
        _start(json.dumps({"game": "zombie-dice", "encoding": config.encoding} | task), is_built_in)


@functools.cache
def _start(config: str, solve: bool) -> None:
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = [sys.executable, "-m", __name__, config, *["solve"] * solve]
    atexit.register(subprocess.Popen(command, **quiet).kill)  # type: ignore[call-overload]


def _compile_update(config: Config) -> None:
    """Train on two rows of zeros. The compiled code depends only on the arrays' types."""
    setup = config.setup()
    network = Network(config.network.blueprint(setup, config.encoding))
    observations, masks = setup.encoder(config.encoding).allocate(2)
    observations[:], masks[:] = 0, 1
    samples = ppo.Samples(observations, masks, np.zeros(2, np.int64), *np.zeros((3, 2), np.float32))
    ppo.CompiledPPO(network, config.ppo, 2, 1).train(samples, [[np.arange(2)]], 0, 0)


if __name__ == "__main__":
    _compile_update(given := Config.check(json.loads(sys.argv[1])))
    if sys.argv[2:] and has_solver(given.setup()):
        best_play(given.setup())
