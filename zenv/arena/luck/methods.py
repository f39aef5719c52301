"""Taking the luck out of games' results: with a solver if there is one, or else with a network."""

import functools
import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np

from zenv.arena.luck.exact import ExactAccounts
from zenv.arena.luck.fitting import fit_network
from zenv.arena.luck.learnt import LearntAccounts
from zenv.arena.luck.network import NETWORK_FILE, WinChanceNetwork
from zenv.arena.luck.teachers import default_teachers, load_teacher
from zenv.arena.match import Match
from zenv.arena.played import Luck
from zenv.engine._numba.build import source_files
from zenv.engine._numba.jit import digest
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import has_solver
from zenv.errors import ZenvError
from zenv.players.bots import best_play
from zenv.support.locations import cache_folder, find_cached, shipped
from zenv.support.paths import StrPath
from zenv.support.progress import current_bar, stage
from zenv.support.wording import brief

QUICK_FIT_STEPS = 3_000_000


class Accounts(Protocol):
    """Watches a batch of games being played."""

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None: ...

    def close(self, batch: Batch) -> Luck:
        """Call this once all games are over."""


Method = Callable[[Match, range, int], Accounts]
"""Opens the accounts of a match's deals, which may use so many threads. It can be pickled."""


def luck_method(setup: Setup, luck_adjusted: bool | StrPath) -> Method | None:
    """The method that a public function's argument asks for. A path names a win-chance network."""
    if isinstance(luck_adjusted, str | os.PathLike):
        return _by_network(WinChanceNetwork.load(Path(luck_adjusted), setup))
    if luck_adjusted not in (True, False, None):
        raise ZenvError(
            f"luck_adjusted: expected True, False or a path, not {brief(luck_adjusted)}"
        )
    if not luck_adjusted:
        return None
    if has_solver(setup):
        return functools.partial(ExactAccounts, best_play(setup))
    return _by_network(network_for(setup))


def _by_network(network: WinChanceNetwork) -> Method:
    teachers = [load_teacher(name, network.setup) for name in network.teachers]
    return functools.partial(LearntAccounts, network, teachers)


def is_quick(setup: Setup) -> bool:
    """Whether adjusting costs little more than playing: a network takes milliseconds a game."""
    return bool(setup.game.solver) and has_solver(setup)


def is_ready(setup: Setup) -> bool:
    """Whether games can be adjusted with no network to fit first."""
    return has_solver(setup) or _shipped_file(setup).exists()


def _shipped_file(setup: Setup) -> Path:
    folder = shipped("agents") / setup.game.name / "win-chances"
    return folder / f"players-{setup.players}" / NETWORK_FILE


@functools.lru_cache(maxsize=16)
def network_for(setup: Setup) -> WinChanceNetwork:
    """The shipped network for this number of players, or else one that is fitted and cached."""
    with suppress(ZenvError):
        return WinChanceNetwork.load(_shipped_file(setup), setup)
    code = digest([*source_files(setup.game), *Path(__file__).parent.glob("*.py")])
    name = f"{setup.game.name}-{hashlib.sha256(f'{setup}{code}'.encode()).hexdigest()[:12]}"
    with suppress(ZenvError):
        return WinChanceNetwork.load(find_cached("win-chances", name), setup)
    notice = f"zenv: fitting win chances for {setup.game.name}; later starts reuse the result"
    print(notice, file=sys.stderr)
    shown = stage(current_bar(), "fitting win chances")
    network = fit_network(default_teachers(setup), QUICK_FIT_STEPS, 0, shown)
    with suppress(ZenvError):  # a full disk costs only time
        network.save(cache_folder("win-chances") / name)
    return network
