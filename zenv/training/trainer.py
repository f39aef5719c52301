"""Starting a run, and going on with one: `zenv.train` and `zenv.resume`."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from zenv.errors import ZenvError
from zenv.players.loading import AgentLike
from zenv.players.stored import seed_folders
from zenv.support import files
from zenv.support.files import StrPath
from zenv.training.config import Config
from zenv.training.initialising import load_source
from zenv.training.presets import ConfigLike, configure
from zenv.training.run import Run, TrainingInterrupted, TrainingResult, Watcher
from zenv.training.run_folder import RunFolder, new_folder, require_unused

__all__ = ["Run", "TrainingInterrupted", "TrainingResult", "Watcher", "resume", "train"]


def train(
    config: ConfigLike = "zombie-dice",
    *,
    steps: int | None = None,
    seed: int | None = None,
    init: AgentLike = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    watch: Watcher | None = None,
    **options: Any,
) -> TrainingResult:
    """Train from a preset, a YAML file or a dict. `overrides` takes keys such as `ppo.gamma`.

    `init` is a stored policy whose weights to start from, or any other agent to imitate first.
    `watch(metrics, total_steps)` is called after each update, and may raise `StopTraining`.
    """
    settings = {"steps": steps, "seed": seed, "init": init, "overrides": overrides}
    chosen = configure(config, **settings, options=options)
    if out is not None:
        require_unused(Path(out))
    with own_randomness():
        run = start(chosen, init)  # any mistake in the config shows before a folder is made
        folder = RunFolder(new_folder(out, chosen.game))
        with folder.held():
            folder.begin(run.config)
            return run.complete(folder, watch)


def start(config: Config, init: AgentLike = None) -> Run:
    """A run at step 0. `init` is the agent itself, since a config can hold only its name."""
    source = None if init is None else load_source(init, config.setup())
    run = Run(config)
    run.initialise(source)
    return run


def resume(
    folder: StrPath, *, steps: int | None = None, watch: Watcher | None = None
) -> TrainingResult:
    """Go on from a run's last checkpoint, to the policy that it would have reached unbroken.

    `steps` extends the run to so many in all.
    """
    run_folder = RunFolder(Path(folder))
    if seed_folders(folder):
        raise ZenvError(f"{folder} holds the runs of several seeds: use zenv.resume_seeds")
    if not files.exists(run_folder.config):
        raise ZenvError(f"{folder} is not a run folder: it has no {run_folder.config.name}")
    with run_folder.held(), own_randomness():
        return Run(run_folder.read_config(steps)).complete(run_folder, watch)


@contextmanager
def own_randomness() -> Iterator[None]:
    """Stable-Baselines3 seeds and uses the global generators; the caller gets theirs back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
