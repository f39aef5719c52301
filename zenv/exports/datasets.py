"""An agent's games as a Minari data set: `zenv.export`."""

import errno
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import zenv
from zenv import catalogue
from zenv.arena.match import pieces
from zenv.engine import Game
from zenv.engine.chance import check_seed, game_keys
from zenv.engine.endings import FORFEIT, RUNNING, TRUNCATED, Outcome
from zenv.engine.game import ARGUMENT_NAMES, find_game
from zenv.engine.setup import merge_options
from zenv.envs.vector import GameVectorEnv
from zenv.errors import ZenvError
from zenv.exports.dataset_folder import dataset_folder, deferring_signals, new_dataset
from zenv.exports.episodes import Episode, play_episodes
from zenv.measuring.summaries import has_shares, unfinished_notes
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, as_list, resolve
from zenv.players.spec import with_absolute_paths
from zenv.reports.parts import Part
from zenv.reports.results import Result
from zenv.support.capacity import in_units
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.extras import missing_extra
from zenv.support.paths import StrPath
from zenv.support.progress import Progress, progress_bar

MAX_EPISODES = 10_000_000
EPISODES_AT_ONCE = 256

_SPARE_BYTES = 32 << 20  # for the indexes of `EPISODES_AT_ONCE` episodes' arrays


@dataclass(frozen=True)
class Export(Result):
    """What `export` returns."""

    dataset_id: str
    folder: Path
    episodes: int
    steps: int
    win_rate: float
    """Shared wins included."""
    score: float
    truncated: int = 0
    forfeited: int = 0
    draws: int = 0
    shared_wins: int = 0

    def _report(self) -> Iterator[Part]:
        results = f"{self.win_rate:.1%} won"
        if has_shares([self]):
            results += f", {self.draws / self.episodes:.1%} drawn, score {self.score:.1%}"
        size = f"{self.episodes:,} episodes ({self.steps:,} steps, {results})"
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
    mask_in_info: bool = False,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Export:
    """Write an agent's episodes in the Gymnasium environment as a Minari data set.

    Each info includes its mask, and by default so does each observation. Each episode stores the
    seed with which the recovered environment plays it again.

    Args:
        dataset_id: Minari's name for it, such as `zenv/village-v0`.
        games: How many episodes to record.
        out: The folder of data sets; by default, Minari's own.
        overwrite: Whether to replace a data set of the same id, once the new one is complete.
        opponents: As in the environment, but by name only.
        seat: The agent's seat, or `random`.
        encoding: `features`, `raw`, `onehot` or `dict`.
        reward: `win` or `shaped`.
        mask_in_info: Leave the mask out of the observations, which are then a plain `Box`.
    """
    try:
        import h5py  # noqa: F401
        import minari  # noqa: F401
    except ModuleNotFoundError:
        raise missing_extra("minari", "exporting") from None
    game = find_game(game)
    games = check_int("games", games, 1, MAX_EPISODES)
    # The data set stores these, so that Minari can make the same environment again.
    env_arguments: dict[str, Any] = {
        "seat": seat,
        "encoding": encoding,
        "reward": reward,
        "mask_in_obs": not mask_in_info,
    }
    if opponents is not None:
        env_arguments["opponents"] = _storable_names(opponents, game)
    options = with_trained_options(game, [agent], merge_options(options, more_options))
    env = GameVectorEnv(game, **env_arguments, options=options)
    if ARGUMENT_NAMES.isdisjoint(env.options):
        env_arguments |= env.options
    else:  # as a keyword, some option would be taken for an argument of the environment
        env_arguments["options"] = env.options
    player = resolve(agent, env.episodes.setup)
    seed = check_seed(seed)
    folder = dataset_folder(dataset_id, out, overwrite)

    score = 0.0
    outcomes = Counter[Outcome]()
    endings = Counter[int]()
    with (
        progress_bar(progress, "recording") as bar,
        new_dataset(folder, dataset_id, overwrite) as data_folder,
        deferring_signals() as stop,
    ):
        storage = _new_storage(data_folder, dataset_id, env, env_arguments, player)
        for piece in pieces(games, min(EPISODES_AT_ONCE, player.games_at_once)):
            seeds = (game_keys(seed, piece) >> np.uint64(1)).tolist()  # HDF5 stores int64
            piece_env = GameVectorEnv(game, len(seeds), **env_arguments)
            episodes = play_episodes(piece_env.episodes, player, seeds, stop)
            score += sum(episode.score for episode in episodes)
            outcomes.update(episode.outcome for episode in episodes)
            endings.update(int(episode.endings[-1]) for episode in episodes)
            _require_disk_space(data_folder, sum(len(each.actions) for each in episodes), env)
            storage.update_episodes([_for_minari(episode, mask_in_info) for episode in episodes])
            bar(piece.stop, games)
        steps = int(storage.total_steps)
    return Export(
        dataset_id=dataset_id,
        folder=folder,
        episodes=games,
        steps=steps,
        win_rate=(outcomes[Outcome.WIN] + outcomes[Outcome.SHARED_WIN]) / games,
        score=score / games,
        truncated=endings[TRUNCATED],
        forfeited=endings[FORFEIT],
        draws=outcomes[Outcome.DRAW],
        shared_wins=outcomes[Outcome.SHARED_WIN],
    )


def _storable_names(opponents: str | Sequence[str], game: Game) -> list[str]:
    """The opponents' names, with absolute paths. Anything but a name is refused."""
    names = as_list(opponents)
    if not all(isinstance(name, str) for name in names):
        raise ZenvError("opponents: a data set stores its environment, so give them by name")
    return [with_absolute_paths(name, game) for name in names]


def _require_disk_space(folder: Path, steps: int, env: GameVectorEnv) -> None:
    """Refuse to write so many more steps to a nearly full disk, on which HDF5 would crash."""
    step_bytes = 4 * (env.layout.size + len(env.action_names))
    needed = 2 * steps * step_bytes + _SPARE_BYTES  # HDF5 pads each array to whole chunks
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, f"the disk has less than {in_units(needed)} free")


def _new_storage(
    data_folder: Path,
    dataset_id: str,
    env: GameVectorEnv,
    env_arguments: dict[str, Any],
    player: Agent,
) -> Any:
    """An empty `MinariStorage`, which can recover the environment that has these arguments."""
    import minari

    _require_disk_space(data_folder.parent, 0, env)
    game = player.setup.game
    spec = gymnasium.spec(catalogue.env_id(game.name))
    spec = replace(spec, kwargs={"game": game.name, **env_arguments})
    storage = minari.dataset.minari_storage.MinariStorage.new(
        data_folder, env.single_observation_space, env.single_action_space, spec
    )
    metadata = {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": player.name,
        "description": f"{game.title} as played by {player.name}, from zenv {zenv.__version__}.",
    }
    storage.update_metadata(metadata)
    return storage


def _for_minari(episode: Episode, mask_in_info: bool) -> Any:
    """The episode as Minari's `EpisodeBuffer`."""
    import minari

    with_masks = {"observation": episode.observations, "action_mask": episode.masks.copy()}
    truncations = episode.endings == TRUNCATED
    return minari.data_collector.EpisodeBuffer(
        seed=episode.seed,
        observations=episode.observations if mask_in_info else with_masks,
        actions=episode.actions,
        rewards=episode.rewards,
        terminations=(episode.endings != RUNNING) & ~truncations,
        truncations=truncations,
        infos={"action_mask": episode.masks},
    )
