"""An agent's games as a Minari data set: `zenv.export`."""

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
from zenv.engine.game import ARGUMENT_NAMES, find_game
from zenv.engine.setup import merge_options
from zenv.engine.state import FORFEIT, RUNNING, TRUNCATED
from zenv.envs.vector import GameVectorEnv
from zenv.errors import ZenvError, brief, missing_extra
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, anchored, as_list, resolve
from zenv.support import files
from zenv.support.checking import check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress
from zenv.support.results import Result
from zenv.support.signals import StopRequest, stop_requests, unwinding_on_sigterm

MAX_EPISODES = 10_000_000
EPISODES_AT_ONCE = 256

_DRAFT = ".zenv-draft-"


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
    progress: Progress | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Export:
    """Write an agent's episodes in the Gymnasium environment as a Minari data set.

    Each observation includes its mask. Each episode stores the seed with which the recovered
    environment plays it again.

    Args:
        game: A game's name, or a `Game`.
        agent: An agent's name or path, a bot, a `Policy`, a model or an `Agent`.
        dataset_id: Minari's name for it, such as `zenv/village-v0`.
        games: How many episodes to record.
        seed: Fixes every deal and every random choice. None draws a new one.
        out: The folder of data sets; by default, Minari's own.
        overwrite: Whether to replace a data set of the same id, once the new one is complete.
        opponents: As in the environment, but by name only.
        seat: The agent's seat, or `random`.
        encoding: `features`, `onehot` or `dict`.
        reward: `win` or `shaped`.
        progress: Called as `progress(done, total)` while the work goes on.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        An `Export`, with the data set's folder and size.
    """
    options = merge_options(options, more_options)
    minari = _minari()
    game, games = find_game(game), check_int("games", games, 1, MAX_EPISODES)
    arguments: dict[str, Any] = {
        "seat": seat,
        "encoding": encoding,
        "reward": reward,
        "mask_in_obs": True,
    }
    if opponents is not None:
        if not all(isinstance(name, str) for name in as_list(opponents)):
            raise ZenvError("opponents: a data set stores its environment, so give them by name")
        arguments["opponents"] = [anchored(name, game) for name in as_list(opponents)]
    env = GameVectorEnv(game, **arguments, options=options)
    arguments |= env.options if ARGUMENT_NAMES.isdisjoint(env.options) else {"options": env.options}
    player, seed = resolve(agent, env.episodes.setup), check_seed(seed)
    spec = replace(
        gymnasium.spec(catalogue.env_id(game.name)), kwargs={"game": game.name, **arguments}
    )
    folder = _new_folder(minari, dataset_id, out, overwrite)

    wins, endings = 0, Counter[int]()
    try:
        # h5py swallows exceptions that signals raise inside it, so they wait for a safe point.
        with unwinding_on_sigterm(), _draft_of(folder, overwrite) as draft, _stopping() as stop:
            _require_room(draft, 0)
            spaces = env.single_observation_space, env.single_action_space
            storage = minari.dataset.minari_storage.MinariStorage.new(draft / "data", *spaces, spec)
            storage.update_metadata(_metadata(minari, dataset_id, game, player))
            for piece in pieces(games, min(EPISODES_AT_ONCE, player.games_at_once)):
                seeds = (game_keys(seed, piece) >> np.uint64(1)).tolist()
                played = list(_episodes(game, player, seeds, arguments, stop))
                wins += sum(bool(last["success"]) for _, last in played)
                endings.update(int(last["outcome"]) for _, last in played)
                _require_room(draft, sum(_stored_size(episode) for episode, _ in played))
                buffer = minari.data_collector.EpisodeBuffer
                storage.update_episodes([buffer(**episode) for episode, _ in played])
                if progress:
                    progress(piece.stop, games)
            steps = int(storage.total_steps)
        for namespace in folder.parents[: dataset_id.count("/")]:
            if not (note := namespace / minari.namespace.NAMESPACE_METADATA_FILENAME).exists():
                files.write(note, "{}")
    except OSError as error:
        raise ZenvError(f"cannot write {folder}: {error.strerror or error}") from error
    return Export(
        dataset_id, folder, games, steps, wins / games, endings[TRUNCATED], endings[FORFEIT]
    )


@contextmanager
def _stopping() -> Iterator[StopRequest]:
    """A signal that was noted in the block is delivered as it ends."""
    try:
        with stop_requests() as stop:
            yield stop
    finally:
        if stop:
            signal.raise_signal(stop.signal)


@contextmanager
def _draft_of(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder that becomes `folder` if all goes well: none is ever found half written."""
    parent = folder.parent.absolute()  # Minari fails on a relative path
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob(f"{_DRAFT}*/lock"):
        # A draft whose lock is free is that of an export that was killed.
        with suppress(OSError):
            if (lock.parent / "new").exists():
                with FileLock(lock, timeout=0):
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


def _require_room(draft: Path, more: int) -> None:
    """HDF5 crashes the process when a write fails, so first grow a file as it will grow its own."""
    with tempfile.TemporaryFile(dir=draft) as probe:
        probe.seek(sum(file.stat().st_size for file in draft.glob("data/*")))
        probe.write(bytes(more + (256 << 10)))


def _stored_size(part: Any) -> int:
    """About twice what HDF5 takes, in which each array has an index and is padded to chunks."""
    if isinstance(part, dict):
        return sum(map(_stored_size, part.values()))
    return 4096 + 2 * np.asarray(part).nbytes


def _minari() -> Any:
    try:
        import h5py  # noqa: F401
        import minari
    except ModuleNotFoundError:
        raise missing_extra("minari", "exporting") from None
    return minari


def _new_folder(minari: Any, dataset_id: str, out: StrPath | None, overwrite: bool) -> Path:
    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise ZenvError(f"a data set's id looks like zenv/village-v0, not {brief(dataset_id)}")
    folder = minari.storage.get_dataset_path(dataset_id) if out is None else Path(out, dataset_id)
    if files.exists(folder) and not overwrite:
        raise ZenvError(f"{folder} already exists: choose another id, or ask with --overwrite")
    if files.exists(folder) and not (folder / "data" / "metadata.json").is_file():
        raise ZenvError(f"{folder} is not a data set, so it will not be replaced")
    return folder


def _metadata(minari: Any, dataset_id: str, game: Game, player: Agent) -> dict[str, str]:
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": player.name,
        "description": f"{game.title} as played by {player.name}, from zenv {zenv.__version__}.",
    }


def _episodes(
    game: Game, player: Agent, seeds: list[int], arguments: dict[str, Any], stop: StopRequest
) -> Iterator[tuple[dict[str, Any], Any]]:
    """The first episode of each seed, as Minari's fields, and its slot after the last step."""
    episodes = GameVectorEnv(game, len(seeds), **arguments).episodes
    episodes.seed(seeds)
    episodes.reset(episodes.batch.rows)
    player, live = player.fresh(), episodes.batch.rows
    seen = [episodes.read()]
    steps: list[tuple[np.ndarray, np.ndarray]] = []
    while len(live):
        if stop:
            raise KeyboardInterrupt
        # The player draws its random numbers from a copy: the opponents' must stay as they will be
        # when somebody replays these actions.
        shown = episodes.batch.take(episodes.batch.rows)
        shown.states["bot_stream"] = derive(shown.states["bot_stream"], len(steps))
        actions = seen[-1][1].argmax(axis=1)
        actions[live] = player.choose(shown, live)
        seen.append(episodes.step(actions))
        steps.append((actions, episodes.slots.copy()))
        live = live[episodes.slots["outcome"][live] == RUNNING]

    numbers, masks = map(np.array, zip(*seen, strict=True))
    actions, slots = map(np.array, zip(*steps, strict=True))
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
