"""Starting a run, and going on with one: `zenv.train` and `zenv.resume`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.engine.setup import merge_options
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike
from zenv.players.stored import seed_folders
from zenv.support import files
from zenv.support.files import StrPath
from zenv.training.presets import ConfigLike, configure
from zenv.training.run import (
    Run,
    TrainingInterrupted,
    TrainingResult,
    Watcher,
    own_randomness,
    start,
)
from zenv.training.run_folder import RunFolder, new_folder, require_unused
from zenv.training.seeds import SeedsResult, resume_seeds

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
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> TrainingResult:
    """Train from a preset, a YAML file or a dict. `overrides` takes keys such as `ppo.gamma`.

    `init` is a stored policy whose weights to start from, or any other agent to imitate first.
    `watch(metrics, total_steps)` is called after each update, and may raise `StopTraining`.
    """
    options = merge_options(options, more_options)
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


def resume(
    folder: StrPath, *, steps: int | None = None, watch: Watcher | None = None
) -> TrainingResult | SeedsResult:
    """Go on from a run's last checkpoint, to the policy that it would have reached unbroken.

    `steps` extends the run to so many in all. A folder of seeds is resumed as by `resume_seeds`.
    """
    run_folder = RunFolder(Path(folder))
    if seed_folders(folder):
        return resume_seeds(folder, steps=steps, watch=watch)
    if not files.exists(run_folder.config):
        raise ZenvError(f"{folder} is not a run folder: it has no {run_folder.config.name}")
    with run_folder.held(), own_randomness():
        return Run(run_folder.read_config(steps)).complete(run_folder, watch)
