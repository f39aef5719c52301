"""Fitting a win-chance network, and measuring the games that it saves: `zenv.fit_luck`."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zenv.arena.luck.adjusted import LuckTotals
from zenv.arena.luck.fitting import fit_network
from zenv.arena.luck.methods import luck_method
from zenv.arena.luck.network import NETWORK_FILE
from zenv.arena.luck.teachers import default_teachers
from zenv.arena.match import pieces
from zenv.arena.rounds import Runner, Schedule, play_rounds
from zenv.arena.seating import plan_matches
from zenv.arena.totals import Totals
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, resolve
from zenv.reports.parts import Heading, Part
from zenv.reports.results import Result
from zenv.reports.tables import title
from zenv.support.checking import check_int
from zenv.support.documents import write_yaml
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath, exists, quoted
from zenv.support.progress import Progress, StagedProgress, no_progress, progress_bar, stage
from zenv.support.threads import thread_count
from zenv.support.writing import require_writable

CARD_FILE = "card.yaml"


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
    """Fit a win-chance network for one game and its options, to pass as `luck_adjusted`.

    Args:
        out: The folder for the network and its `card.yaml`.
        agent: Whose play to learn the win chances of. It should play like most of the seats to be
            measured. By default it is both `ppo-v2` and `heuristic`, as far as the game has them,
            or else the game's default opponent.
        steps: How many moves to learn from.
        games: How many games to measure the saving on. In a competitive game `heuristic` is the
            opponent, so if it is also `agent`, the default agent is measured in its place.
    """
    given_options = with_trained_options(game, [agent], merge_options(options, more_options))
    setup = Setup(game, given_options)
    seed = check_seed(seed)
    steps = check_int("steps", steps, 1, 10**12)
    games = check_int("games", games, 1, 10**9)
    folder = Path(out)
    if not overwrite and any(exists(folder / name) for name in (NETWORK_FILE, CARD_FILE)):
        raise ZenvError(f"{folder} already holds a network: name another, or use --overwrite")
    require_writable(folder / NETWORK_FILE, overwrite)
    teachers = default_teachers(setup) if agent is None else [resolve(agent, setup)]
    agents = _agents_to_measure(teachers[0])

    with progress_bar(progress, "fitting") as bar:
        network = fit_network(teachers, steps, seed, stage(bar, "learning"))
        network.save(folder / NETWORK_FILE)
        _saving(agents, folder, 1, no_progress)  # compiles, untimed
        began = time.process_time()
        saving = _saving(agents, folder, games, stage(bar, "measuring"))
    result = LuckFit(
        folder=folder,
        game=setup.game.name,
        options=setup.stored_options,
        steps=steps,
        seed=seed,
        worlds=network.worlds,
        agents=[each.name for each in agents],
        games=games,
        saving=round(saving, 1),
        milliseconds_per_game=round(1000 * (time.process_time() - began) / games, 1),
    )
    _write_card(result, given_options, None if agent is None else teachers[0].name)
    return result


def _agents_to_measure(teacher: Agent) -> list[Agent]:
    """The teacher alone; or among rivals, a strong agent and an ordinary one."""
    setup = teacher.setup
    if setup.is_team:
        return [teacher]
    usual = default_teachers(setup)
    return [usual[0] if teacher.name == usual[-1].name else teacher, usual[-1]]


def _saving(agents: list[Agent], network: Path, games: int, progress: Progress) -> float:
    """How many times as many games counting needs, for the first agent's interval."""
    setup = agents[0].setup
    matches = plan_matches(setup.game, agents, 0, None, setup.stored_options)
    size = matches[0].games_at_once
    runner = Runner(matches, thread_count(), size, luck_method(setup, network))
    totals = Totals(matches)
    luck = LuckTotals(setup.is_team)
    for played in play_rounds(runner, Schedule(pieces(games, size), games, progress)):
        totals.add(played)
        luck.add(played)
    counted = totals.matches[0].of(0).score()
    return max(counted.width / luck.own[0].rates().score.width, 1) ** 2


def _write_card(fit: LuckFit, given_options: Mapping[str, Any], teacher: str | None) -> None:
    """The result, with the command that fits the same network again."""
    words = ["zenv", "fit-luck", fit.game]
    words += [f"-o{name}={value}" for name, value in given_options.items()]
    if teacher:
        words.append(f"--agent={teacher}")
    words += [f"--steps={fit.steps}", f"--seed={fit.seed}", f"--games={fit.games}"]
    words += [f"--out={fit.folder.as_posix()}", "--overwrite"]
    card = {"command": shlex.join(words), **fit.to_dict()}
    del card["folder"]
    write_yaml(fit.folder / CARD_FILE, card)
