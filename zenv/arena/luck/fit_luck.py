"""Fitting a win-chance network, and measuring the games that it saves: `zenv.fit_luck`."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zenv.arena.luck.fitting import fit_network
from zenv.arena.luck.network import NETWORK_FILE
from zenv.arena.luck.teachers import default_teachers
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.measuring.evaluation import evaluate
from zenv.players.bots import bot_names
from zenv.players.loading import AgentLike, resolve
from zenv.reports.parts import Heading, Part
from zenv.reports.results import Result
from zenv.reports.tables import title
from zenv.support.checking import check_int
from zenv.support.documents import write_yaml
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath, exists, quoted
from zenv.support.progress import StagedProgress, progress_bar, stage
from zenv.support.writing import require_writable


@dataclass(frozen=True)
class LuckFit(Result):
    """What `fit_luck` returns."""

    folder: Path
    game: str
    options: dict[str, Any]
    steps: int
    seed: int
    worlds: int
    """How often each move is redrawn."""
    agents: list[str]
    games: int
    """The match on which the saving was measured."""
    saving: float
    """Counting wins needs so many times as many games for the same interval."""
    milliseconds_per_game: float
    """The CPU time of that match."""

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: fitted on {self.steps:,} moves")
        yield (
            f"In {self.games:,} games of {' against '.join(self.agents)}, it needed "
            f"{self.saving:.1f} times fewer games than counting, at "
            f"{self.milliseconds_per_game:.0f} ms a game."
        )
        yield f"To use it: --luck-network {quoted(self.folder)}"


@entry_point
def fit_luck(
    game: Game | str,
    out: StrPath,
    *,
    agent: AgentLike | None = None,
    steps: int = 6_000_000,
    seed: int | None = 0,
    games: int = 1000,
    overwrite: bool = False,
    progress: StagedProgress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> LuckFit:
    """Fit a win-chance network for one table, to pass as `luck_adjusted`.

    Args:
        out: The folder for the network and its `card.yaml`.
        agent: Whose play to learn the win chances of. It should play like most of the seats to be
            measured. By default it is both `ppo-v2` and `heuristic`, as far as the game has them,
            or else the game's default opponent.
        steps: How many moves to learn from.
        games: How many games to measure the saving on. In a competitive game `heuristic` is the
            opponent, so if it is also `agent`, the default agent is measured in its place.
    """
    given, folder = merge_options(options, more_options), Path(out)
    setup, seed = Setup(game, given), check_seed(seed)
    steps, games = check_int("steps", steps, 1, 10**12), check_int("games", games, 1, 10**9)
    if not overwrite and any(exists(folder / name) for name in (NETWORK_FILE, "card.yaml")):
        raise ZenvError(f"{folder} already holds a network: name another, or use --overwrite")
    require_writable(folder / NETWORK_FILE, overwrite)
    teachers = default_teachers(setup) if agent is None else [resolve(agent, setup)]
    teacher = teachers[0]
    rival = "heuristic" if "heuristic" in bot_names(setup.game) else setup.game.default_opponent
    measured_agent = default_teachers(setup)[0] if teacher.name == rival else teacher
    agents: list[AgentLike] = [teacher] if setup.game.cooperative else [measured_agent, rival]

    with progress_bar(progress, "fitting") as bar:
        network = fit_network(teachers, steps, seed, stage(bar, "learning"))
        network.save(folder / NETWORK_FILE)
        arguments: dict[str, Any] = {"luck_adjusted": folder, "options": setup.stored_options}
        evaluate(setup.game, agents, 1, progress=False, **arguments)  # compiles, untimed
        began = time.process_time()
        match = evaluate(setup.game, agents, games, progress=stage(bar, "measuring"), **arguments)
    milliseconds = round(1000 * (time.process_time() - began) / games, 1)
    saved = match.agents[0].adjusted.games_saved if match.agents[0].adjusted else 0
    names = [each.name for each in match.agents[: len(agents)]]
    measured = network.worlds, names, games, round(1 + saved / games, 1), milliseconds
    result = LuckFit(folder, setup.game.name, setup.stored_options, steps, seed, *measured)

    words = ["zenv", "fit-luck", setup.game.name, *(f"-o{k}={v}" for k, v in given.items())]
    words += [] if agent is None else [f"--agent={teacher.name}"]
    words += [f"--steps={steps}", f"--seed={seed}", f"--games={games}"]
    card = {key: value for key, value in result.to_dict().items() if key != "folder"}
    command = shlex.join([*words, f"--out={folder.as_posix()}", "--overwrite"])
    write_yaml(folder / "card.yaml", {"command": command, **card})
    return result
