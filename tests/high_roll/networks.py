"""Win-chance networks that are quick to fit and to use."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from zenv.arena.luck.fitting import fit_network
from zenv.arena.luck.network import MIN_WORLDS, NETWORK_FILE
from zenv.engine.setup import Setup
from zenv.players.loading import resolve
from zenv.support.progress import no_progress

STEPS = 300_000


@functools.cache
def small_network(game, players, teacher="keep-4"):
    """The file of one with the fewest worlds, for `luck_adjusted`."""
    setup = Setup(game, {"players": players})
    network = fit_network([resolve(teacher, setup)], STEPS, 0, no_progress)
    network.worlds = MIN_WORLDS
    file = temporary_folder() / NETWORK_FILE
    network.save(file)
    return file


def temporary_folder():
    """One that lasts as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="zenv-tests-"))
    atexit.register(shutil.rmtree, folder)
    return folder
