"""An agent's games as a Minari data set: `zenv.export`."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import zenv
from zenv import catalogue
from zenv.arena.match import pieces
from zenv.arena.results import Result
from zenv.checking import whole
from zenv.engine import Game
from zenv.engine.chance import check_seed, derive, game_keys
from zenv.engine.kernels import NEXT_STEP
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.envs.seating import set_table
from zenv.errors import ZenvError, brief, missing_extra
from zenv.files import StrPath
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, anchored, as_list, resolve
from zenv.progress import Progress

MAX_EPISODES = 10_000_000
EPISODES_AT_ONCE = 256


@dataclass(frozen=True)
class Export(Result):
    dataset_id: str
    folder: Path
    episodes: int
    steps: int
    win_rate: float


def export(
    game: Game | str,
    agent: AgentLike,
    dataset_id: str,
    games: int = 1000,
    seed: int | None = 0,
    *,
    out: StrPath | None = None,
    opponents: str | Sequence[str] | None = None,
    seat: int | str = "random",
    encoding: str = "features",
    reward: str = "win",
    progress: Progress | None = None,
    **options: Any,
) -> Export:
    """Record episodes of the Gymnasium environment, with the mask in each observation.

    `out` is the folder of data sets; by default it is Minari's own. Each episode stores the seed
    with which the recovered environment plays it again.
    """
    minari = _minari()
    game, games = catalogue.find_game(game), whole("games", games, 1, MAX_EPISODES)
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
    table, conventions = set_table(game, 1, NEXT_STEP, **arguments, **options)
    arguments |= table.setup.stored_options
    player, seed = resolve(agent, table.setup), check_seed(seed)
    spec = replace(
        gymnasium.spec(catalogue.env_id(game.name)), kwargs={"game": game.name, **arguments}
    )
    folder = _new_folder(minari, dataset_id, out)

    wins = 0
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Built aside and then renamed, so that no half-written data set is ever found.
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "dataset")).mkdir()
            spaces = conventions.observation_space(), conventions.action_space()
            storage = minari.dataset.minari_storage.MinariStorage.new(draft / "data", *spaces, spec)
            storage.update_metadata(_metadata(minari, dataset_id, game, player))
            for piece in pieces(games, min(EPISODES_AT_ONCE, player.games_at_once)):
                seeds = (game_keys(seed, piece) >> np.uint64(1)).tolist()
                episodes = list(_episodes(game, player, seeds, arguments))
                wins += sum(won for _, won in episodes)
                buffer = minari.data_collector.EpisodeBuffer
                storage.update_episodes([buffer(**episode) for episode, _ in episodes])
                if progress:
                    progress(piece.stop, games)
            steps = int(storage.total_steps)
            draft.rename(folder)
    except OSError as error:
        raise ZenvError(f"cannot write {folder}: {error.strerror or error}") from error
    return Export(dataset_id, folder, games, steps, wins / games)


def _minari() -> Any:
    try:
        import h5py  # noqa: F401
        import minari
    except ModuleNotFoundError:
        raise missing_extra("minari", "exporting") from None
    return minari


def _new_folder(minari: Any, dataset_id: str, out: StrPath | None) -> Path:
    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise ZenvError(f"a data set's id looks like zenv/village-v0, not {brief(dataset_id)}")
    folder = minari.storage.get_dataset_path(dataset_id) if out is None else Path(out, dataset_id)
    if folder.exists():
        raise ZenvError(f"{folder} already exists: choose another id or version")
    return folder


def _metadata(minari: Any, dataset_id: str, game: Game, player: Agent) -> dict[str, str]:
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": player.name,
        "description": f"{game.title} as played by {player.name}, from zenv {zenv.__version__}.",
    }


def _episodes(
    game: Game, player: Agent, seeds: list[int], arguments: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], bool]]:
    """The first episode of each seed, as Minari's fields, and whether the player won it."""
    table, conventions = set_table(game, len(seeds), NEXT_STEP, **arguments)
    table.seed(seeds)
    table.reset(table.batch.rows)
    player, live = player.fresh(), table.batch.rows
    seen = [table.read()]
    steps: list[tuple[np.ndarray, np.ndarray]] = []
    while len(live):
        # The player draws its random numbers from a copy: the opponents' must stay as they will be
        # when somebody replays these actions.
        shown = table.batch.take(table.batch.rows)
        shown.states["bot_stream"] = derive(shown.states["bot_stream"], len(steps))
        actions = seen[-1][1].argmax(axis=1)
        actions[live] = player.choose(shown, live)
        seen.append(table.step(actions))
        steps.append((actions, table.slots.copy()))
        live = live[table.slots["outcome"][live] == RUNNING]

    numbers, masks = map(np.array, zip(*seen, strict=True))
    actions, slots = map(np.array, zip(*steps, strict=True))
    for row, seed in enumerate(seeds):
        length = int((slots["outcome"][:, row] != RUNNING).argmax()) + 1
        own, shown_at = slots[:length, row], (slice(length + 1), row)
        observations = table.encoder.finish(numbers[shown_at])
        truncations = own["outcome"] == TRUNCATED
        episode = {
            "seed": seed,
            "observations": conventions.with_mask(observations, masks[shown_at]),
            "actions": actions[:length, row],
            "rewards": own["reward"].copy(),
            "terminations": (own["outcome"] != RUNNING) & ~truncations,
            "truncations": truncations,
            "infos": {"action_mask": masks[shown_at]},
        }
        yield episode, bool(own["success"][-1])
