"""Starting a run, and going on with one: `zenv.train` and `zenv.resume`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.engine.setup import merge_options
from zenv.players.loading import AgentLike
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import FolderKind, kind_of
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar
from zenv.training.presets import ConfigLike, configure
from zenv.training.results import TrainingResult
from zenv.training.run import Run, Watcher, start
from zenv.training.run_folder import RunFolder, require_unused
from zenv.training.seeds import SeedsResult, resume_seeds


@entry_point
def train(
    config: ConfigLike = "zombie-dice",
    *,
    steps: int | None = None,
    seed: int | None = None,
    init: AgentLike | None = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    watch: Watcher | None = None,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> TrainingResult:
    """Train a policy with masked PPO, save it in a run folder, and play it against the bots.

    Args:
        config: A preset's name, a YAML file, or the same as a dict.
        steps: The learner's decisions in all, in place of the config's.
        seed: The run's seed, in place of the config's.
        init: A stored policy whose weights to start from, or any other agent to imitate first.
            The learning rate and entropy bonus then default to values for fine-tuning.
        out: The run folder; by default, a new one under `runs`.
        overrides: Changes to the config by dotted key, such as `{"ppo.gamma": 0.99}`.
        watch: Called as `watch(metrics, total_steps)` after each update. It may raise
            `StopTraining`.

    Raises:
        TrainingInterrupted: After Ctrl-C or SIGTERM, once the run has been saved.
    """
    options = merge_options(options, more_options)
    chosen = configure(
        config, steps=steps, seed=seed, init=init, overrides=overrides, options=options
    )
    if out is not None:
        require_unused(Path(out))  # now, since imitation may take long
    with progress_bar(progress, "training") as bar:
        run = start(chosen, init, bar)  # any mistake in the config shows before a folder is made
        with RunFolder.create(out, chosen.game) as folder:
            folder.begin(chosen)
            return run.complete(folder, watch)


@entry_point
def resume(
    folder: StrPath,
    *,
    steps: int | None = None,
    watch: Watcher | None = None,
    progress: StagedProgress | bool | None = None,
) -> TrainingResult | SeedsResult:
    """Go on from a run's last checkpoint, to the policy that it would have reached unbroken.

    Args:
        folder: A run folder, or a folder that `train_seeds` wrote.
        steps: Extends the run to so many steps in all.
        watch: As for `train`.

    Returns:
        What `train` returns, or for a folder of seeds what `train_seeds` returns.
    """
    if kind_of(folder) is FolderKind.SEEDS:
        return resume_seeds(folder, steps=steps, watch=watch, progress=progress)
    run_folder = RunFolder.existing(folder, FolderKind.RUN)
    with run_folder.locked(), progress_bar(progress, "training") as bar:
        run = Run(run_folder.read_config(steps), bar=bar)
        return run.complete(run_folder, watch)
