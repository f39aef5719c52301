"""An agent's games as a Minari data set: `zenv.export`."""

import errno
import re
import shutil
import signal
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from filelock import FileLock

import zenv
from zenv import catalogue
from zenv.arena.match import pieces
from zenv.engine import Game
from zenv.engine.chance import check_seed, derive, game_keys
from zenv.engine.endings import FORFEIT, RUNNING, TRUNCATED
from zenv.engine.game import ARGUMENT_NAMES, find_game
from zenv.engine.setup import merge_options
from zenv.envs.vector import GameVectorEnv
from zenv.errors import ZenvError
from zenv.measuring.summaries import unfinished_notes
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.players.spec import with_absolute_paths
from zenv.reports.parts import Part
from zenv.reports.results import Result
from zenv.support.capacity import in_units
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.extras import missing_extra
from zenv.support.paths import StrPath, exists
from zenv.support.progress import Progress, progress_bar
from zenv.support.signals import StopRequest, stop_requests, unwinding_on_sigterm
from zenv.support.wording import brief
from zenv.support.writing import write

MAX_EPISODES = 10_000_000
EPISODES_AT_ONCE = 256

_DRAFT = ".zenv-draft-"
_SPARE_BYTES = 32 << 20  # for the indexes of `EPISODES_AT_ONCE` episodes' arrays


@dataclass(frozen=True)
class Export(Result):
    """What `export` returns."""

    dataset_id: str
    folder: Path
    episodes: int
    steps: int
    win_rate: float
    truncated: int = 0
    forfeited: int = 0

    def _report(self) -> Iterator[Part]:
        size = f"{self.episodes:,} episodes ({self.steps:,} steps, {self.win_rate:.1%} won)"
        yield f"Wrote {size} to {self.folder}"
        yield from unfinished_notes(self.truncated, self.forfeited)


@entry_point
def export(
    game: Game | str,
    agent: AgentLike,
    dataset_id: str,
    games: int = 1000,
    seed: int | None = 0,
    *,
    out: StrPath | None = None,
    overwrite: bool = False,
    opponents: str | Sequence[str] | None = None,
    seat: int | str = "random",
    encoding: str = "features",
    reward: str = "win",
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Export:
    """Write an agent's episodes in the Gymnasium environment as a Minari data set.

    Each observation includes its mask. Each episode stores the seed with which the recovered
    environment plays it again.

    Args:
        dataset_id: Minari's name for it, such as `zenv/village-v0`.
        games: How many episodes to record.
        out: The folder of data sets; by default, Minari's own.
        overwrite: Whether to replace a data set of the same id, once the new one is complete.
        opponents: As in the environment, but by name only.
        seat: The agent's seat, or `random`.
        encoding: `features`, `onehot` or `dict`.
        reward: `win` or `shaped`.
    """
    try:
        import h5py  # noqa: F401
        import minari
    except ModuleNotFoundError:
        raise missing_extra("minari", "exporting") from None
    game, games = find_game(game), check_int("games", games, 1, MAX_EPISODES)
    arguments: dict[str, Any] = {"seat": seat, "encoding": encoding, "reward": reward}
    arguments["mask_in_obs"] = True
    if opponents is not None:
        if not all(isinstance(name, str) for name in as_list(opponents)):
            raise ZenvError("opponents: a data set stores its environment, so give them by name")
        arguments["opponents"] = [with_absolute_paths(name, game) for name in as_list(opponents)]
    env = GameVectorEnv(game, **arguments, options=merge_options(options, more_options))
    arguments |= env.options if ARGUMENT_NAMES.isdisjoint(env.options) else {"options": env.options}
    player, seed = resolve(agent, env.episodes.setup), check_seed(seed)
    folder = _dataset_folder(dataset_id, out, overwrite)

    wins, endings = 0, Counter[int]()
    with (
        progress_bar(progress, "recording") as bar,
        _new_dataset(folder, dataset_id, overwrite) as (data, stop),
    ):
        storage = _new_storage(data, dataset_id, env, arguments, player)
        for piece in pieces(games, min(EPISODES_AT_ONCE, player.games_at_once)):
            seeds = (game_keys(seed, piece) >> np.uint64(1)).tolist()  # HDF5 stores int64
            episodes, last_slots = zip(*_play(game, player, seeds, arguments, stop), strict=True)
            wins += sum(bool(slot["success"]) for slot in last_slots)
            endings.update(int(slot["outcome"]) for slot in last_slots)
            _require_room(data, sum(len(episode["actions"]) for episode in episodes), env)
            storage.update_episodes([minari.data_collector.EpisodeBuffer(**e) for e in episodes])
            bar(piece.stop, games)
        steps = int(storage.total_steps)
    cut_short = endings[TRUNCATED], endings[FORFEIT]
    return Export(dataset_id, folder, games, steps, wins / games, *cut_short)


@contextmanager
def _new_dataset(
    folder: Path, dataset_id: str, overwrite: bool
) -> Iterator[tuple[Path, StopRequest]]:
    """Yield a draft's data folder, which becomes that of the data set if the block succeeds.

    h5py swallows exceptions that signal handlers raise inside it. So a signal only sets the request
    that is yielded too, and is raised again when the block ends.
    """
    from minari.namespace import NAMESPACE_METADATA_FILENAME

    stop = StopRequest()
    try:
        with unwinding_on_sigterm(), _draft_of(folder, overwrite) as draft:
            try:
                with stop_requests() as stop:
                    yield draft / "data", stop
            finally:
                if stop:
                    signal.raise_signal(stop.signal)
        for namespace in folder.parents[: dataset_id.count("/")]:
            if not (marker := namespace / NAMESPACE_METADATA_FILENAME).exists():
                write(marker, "{}")
    except OSError as error:
        raise ZenvError(f"cannot write {folder}: {error.strerror or error}") from error


@contextmanager
def _draft_of(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden folder, which is renamed to `folder` if the block succeeds."""
    parent = folder.parent.absolute()  # Minari fails on a relative path
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob(f"{_DRAFT}*/lock"):
        # A draft whose lock is free was left by an export that was killed.
        with suppress(OSError):
            if (lock.parent / "new").exists():
                with FileLock(lock, timeout=0):
                    pass  # release it first, since Windows cannot delete an open file
                shutil.rmtree(lock.parent, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT, dir=parent) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        (draft := Path(scratch, "new")).mkdir()
        yield draft
        if overwrite and folder.exists():
            folder.rename(Path(scratch, "old"))
        draft.rename(folder)


def _require_room(folder: Path, steps: int, env: GameVectorEnv) -> None:
    """Refuse to write so many more steps to a nearly full disk, on which HDF5 would crash."""
    step_bytes = 4 * (env.layout.size + len(env.action_names))
    needed = 2 * steps * step_bytes + _SPARE_BYTES  # HDF5 pads each array to whole chunks
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, f"the disk has less than {in_units(needed)} free")


def _dataset_folder(dataset_id: str, out: StrPath | None, overwrite: bool) -> Path:
    """Where a data set goes. Only another data set may be there, and only with `overwrite`."""
    from minari.storage import get_dataset_path

    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise ZenvError(f"a data set's id looks like zenv/village-v0, not {brief(dataset_id)}")
    folder = get_dataset_path(dataset_id) if out is None else Path(out, dataset_id)
    if exists(folder) and not overwrite:
        raise ZenvError(f"{folder} already exists: choose another id, or ask with --overwrite")
    if exists(folder) and not (folder / "data" / "metadata.json").is_file():
        raise ZenvError(f"{folder} is not a data set, so it will not be replaced")
    return folder


def _new_storage(
    data: Path, dataset_id: str, env: GameVectorEnv, arguments: dict[str, Any], player: Agent
) -> Any:
    """An empty `MinariStorage`, which can recover the environment that has these `arguments`."""
    import minari

    _require_room(data.parent, 0, env)
    game, spaces = player.setup.game, (env.single_observation_space, env.single_action_space)
    spec = gymnasium.spec(catalogue.env_id(game.name))
    spec = replace(spec, kwargs={"game": game.name, **arguments})
    storage = minari.dataset.minari_storage.MinariStorage.new(data, *spaces, spec)
    about = f"{game.title} as played by {player.name}, from zenv {zenv.__version__}."
    metadata = {"dataset_id": dataset_id, "minari_version": minari.__version__}
    storage.update_metadata(metadata | {"algorithm_name": player.name, "description": about})
    return storage


def _play(
    game: Game, player: Agent, seeds: list[int], arguments: dict[str, Any], stop: StopRequest
) -> Iterator[tuple[dict[str, Any], np.void]]:
    """Play an episode for each seed. Yields its Minari fields, and its slot after the last step."""
    episodes = GameVectorEnv(game, len(seeds), **arguments).episodes
    episodes.seed(seeds)
    episodes.reset(episodes.batch.rows)
    player, live = player.fresh(), episodes.batch.rows
    seen = [episodes.read()]
    steps: list[tuple[np.ndarray, np.ndarray]] = []
    while len(live):
        if stop:
            raise KeyboardInterrupt
        # The player gets a copy with a random stream of its own. Drawing from the opponents' stream
        # would make them play differently when somebody replays these actions.
        shown = episodes.batch.take(episodes.batch.rows)
        shown.states["bot_stream"] = derive(shown.states["bot_stream"], len(steps))
        actions = seen[-1][1].argmax(axis=1)
        actions[live] = player.choose(shown, live)
        seen.append(episodes.step(actions))
        steps.append((actions, episodes.slots.copy()))
        live = live[episodes.slots["outcome"][live] == RUNNING]

    numbers, masks = map(np.array, zip(*seen, strict=True))  # [steps + 1, games, ...]
    actions, slots = map(np.array, zip(*steps, strict=True))  # [steps, games]
    for row, seed in enumerate(seeds):
        length = int((slots["outcome"][:, row] != RUNNING).argmax()) + 1
        own, shown_at = slots[:length, row], (slice(length + 1), row)
        observations = episodes.encoder.finish(numbers[shown_at])
        truncations = own["outcome"] == TRUNCATED
        episode = {
            "seed": seed,
            "observations": {"observation": observations, "action_mask": masks[shown_at].copy()},
            "actions": actions[:length, row],
            "rewards": own["reward"].copy(),
            "terminations": (own["outcome"] != RUNNING) & ~truncations,
            "truncations": truncations,
            "infos": {"action_mask": masks[shown_at]},
        }
        yield episode, own[-1]
