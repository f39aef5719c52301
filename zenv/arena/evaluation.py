"""One match, with intervals: `zenv.evaluate`."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zenv.arena.adjusted import Adjusted, AdjustedTotals
from zenv.arena.contest import DEFAULT_SEED, Contest, conduct_fields, entries
from zenv.arena.interruptions import naming_stuck_bots
from zenv.arena.intervals import paired_difference, rate_interval
from zenv.arena.luck import LuckAccounts, require_best_play
from zenv.arena.match import (
    MAX_MATCH_GAMES,
    Match,
    count_endings,
    forfeiters,
    pieces,
    rotations,
    winners,
)
from zenv.arena.recording import Recorder
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES, Batch
from zenv.engine.game import find_game
from zenv.engine.setup import Setup, merge_options
from zenv.engine.state import FIRST_GAME_ENDING, FORFEIT, TRUNCATED
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats, resolve
from zenv.support.capacity import require_memory
from zenv.support.checking import canonical_name, check_int
from zenv.support.files import StrPath
from zenv.support.progress import Progress
from zenv.support.results import Result
from zenv.support.threads import thread_count


@dataclass(frozen=True)
class AgentResult(Result):
    """How one agent did in a match."""

    name: str
    wins: int
    win_rate: float
    """Of all games that started. A truncated game is nobody's win."""
    ci_low: float
    ci_high: float
    by_seat: list[float | None]
    """The win rate in each seat; None for one that it never had."""
    games_by_seat: list[int]
    endings: dict[str, int]
    """How its games ended."""
    mean_turns: float
    sd_turns: float
    mean_decisions: float
    """A game's decisions, of all seats."""
    forfeits: int = 0
    """The games that its own illegal action ended."""
    adjusted: Adjusted | None = None
    """The win rate with the luck taken out, if that was asked for."""
    seconds_per_move: float | None = field(default=None, compare=False)
    """For a bot in another process, the mean time that it was charged."""
    faults: int = 0
    """How often such a bot failed."""
    withdrawn: bool = False
    """Whether it did not load or failed too often, and so forfeited the rest of its games."""
    first_fault: str | None = None


@dataclass(frozen=True)
class Difference(Result):
    """The first agent's win rate minus the second's, on the same deals."""

    first: str
    second: str
    difference: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Evaluation(Result):
    """What `evaluate` returns."""

    game: str
    options: dict[str, Any]
    games: int
    seed: int
    cooperative: bool
    agents: list[AgentResult]
    truncated: int
    teammates: list[str]
    differences: list[Difference]
    """For each pair of agents, in a co-operative game."""
    forfeited: int = 0
    """The games that anybody's illegal action ended, a teammate's included."""


def evaluate(
    game: Game | str,
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    games: int = 10_000,
    seed: int | None = DEFAULT_SEED,
    *,
    teammates: AgentLike | Sequence[AgentLike] | None = None,
    batch_size: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    record: StrPath | None = None,
    overwrite: bool = False,
    luck_adjusted: bool = False,
    move_time: float | None = None,
    start_time: float | None = None,
    max_memory: int | None = None,
    max_output: int | None = None,
    max_faults: int | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Evaluation:
    """Play a match, and report each agent's win rate with its 95% interval.

    In a competitive game the agents play each other, and move one seat left from game to game. A
    lone agent meets the game's default opponent. If two agents must fill more seats, the second
    takes all but one. In a co-operative game each agent plays the same deals separately.

    Args:
        game: A game's name, or a `Game`.
        agents: A list of agents, each as `load_agent` takes it, or a dict of them by name.
        games: How many games to play.
        seed: Fixes every deal and every random choice. None draws a new one.
        teammates: In a co-operative game, who takes the other seats. By default the agent takes
            them all.
        batch_size: How many games to play at once. It changes no result.
        threads: The most threads to use; by default, every core. It changes no result.
        progress: Called as `progress(done, total)` while the work goes on.
        record: A folder that gets a replay of every game.
        overwrite: Whether to delete replays that `record` holds already.
        luck_adjusted: Whether to add each agent's `adjusted` rate, which needs far fewer games. It
            raises `NoSolverError` where no solver applies.
        move_time: The seconds for a move; 1 by default. Any of these five limits makes it a
            contest: Python bots run in processes of their own, and the default seed is secret.
        start_time: The seconds for a bot to load; 10 by default.
        max_memory: The MiB that a bot may hold; 1,024 by default.
        max_output: The KiB that a bot may print in one move; 64 by default.
        max_faults: After so many, a bot is withdrawn and forfeits the rest; 5 by default.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        An `Evaluation`. Its `agents` has an entry for each seat's agent, or in a co-operative game
        for each agent given.
    """
    options = merge_options(options, more_options)
    games = check_int("games", games, 1, MAX_MATCH_GAMES)
    contest = Contest(
        move_time=move_time,
        start_time=start_time,
        max_memory=max_memory,
        max_output=max_output,
        max_faults=max_faults,
    )
    seed = contest.seed(seed)
    matches = plan_matches(game, entries(agents), seed, teammates, options, contest.load)
    size = min(match.games_at_once for match in matches)
    size = size if batch_size is None else check_int("batch_size", batch_size, 1, MAX_GAMES)
    at_once = min(size, games)
    needed = at_once * max(match.bytes_per_game for match in matches)
    require_memory(needed, f"{at_once:,} games at once", "batch_size")
    threads = thread_count(threads)
    if luck_adjusted:
        require_best_play(matches[0].setup)
    play = Match.play if record is None else Recorder(record, matches, games, overwrite).play

    tallies = [_Tally(match, luck_adjusted) for match in matches]
    won_together = np.zeros((len(matches), len(matches)), np.int64)
    with contest, naming_stuck_bots():
        contest.prepare(matches, threads)
        for piece in pieces(games, size):
            wins = np.array([tally.play(piece, play, threads) for tally in tallies])
            won_together += wins @ wins.T
            if progress:
                progress(piece.stop, games)

    setup, cooperative = matches[0].setup, matches[0].setup.game.cooperative
    contestants = range(1 if cooperative else setup.players)
    results = [tally.result(agent) for tally in tallies for agent in contestants]
    return Evaluation(
        game=setup.game.name,
        options=setup.stored_options,
        games=games,
        seed=matches[0].seed,
        cooperative=cooperative,
        agents=results,
        truncated=sum(int(tally.endings[TRUNCATED]) for tally in tallies),
        teammates=[agent.name for agent in matches[0].agents[len(contestants) :]],
        differences=_differences(results, won_together, games),
        forfeited=sum(int(tally.endings[FORFEIT]) for tally in tallies),
    )


def plan_matches(
    game: Game | str,
    sources: Sequence[AgentLike],
    seed: int,
    teammates: AgentLike | Sequence[AgentLike],
    options: Mapping[str, Any],
    load: Callable[[AgentLike, Setup], Agent] = resolve,
) -> list[Match]:
    """The one match of a competitive game, or a match for each agent of a co-operative one."""
    game = find_game(game)
    if not sources:
        raise ZenvError("name at least one agent")
    if game.cooperative:
        return _team_matches(Setup(game, options), sources, seed, teammates, load)
    if teammates is not None:
        raise ZenvError(f"{game.name} is not co-operative, so it has no teammates")

    if len(sources) > 2 and "players" not in map(canonical_name, options):
        options = {**options, "players": len(sources)}
    setup = Setup(game, options)
    if len(sources) not in (1, 2, setup.players):
        raise ZenvError(f"{len(sources)} agents cannot fill {setup.players} seats")
    others = for_other_seats(list(sources[1:]) or None, setup, "opponents", load)
    agents = [load(sources[0], setup), *others * ((setup.players - 1) // len(others))]
    return [Match(setup, agents, rotations(range(setup.players)), seed)]


def _team_matches(
    setup: Setup,
    sources: Sequence[AgentLike],
    seed: int,
    teammates: AgentLike,
    load: Callable[[AgentLike, Setup], Agent],
) -> list[Match]:
    if teammates is None:
        team, seatings = [], np.zeros((1, setup.players), int)
    else:
        team = for_other_seats(teammates, setup, "teammates", load)
        seatings = rotations([0, *(1 + k % len(team) for k in range(setup.players - 1))])
    return [Match(setup, [load(source, setup), *team], seatings, seed) for source in sources]


class _Tally:
    """Running totals of one match, whose size does not grow with the number of games."""

    def __init__(self, match: Match, luck_adjusted: bool) -> None:
        self.match = match
        self.adjusted = [AdjustedTotals() for _ in match.agents if luck_adjusted]
        self.played = np.zeros(len(match.seatings), np.int64)
        self.wins = np.zeros(match.seatings.shape, np.int64)
        self.endings = np.zeros(len(match.setup.endings), np.int64)
        self.forfeits = np.zeros(len(match.agents), np.int64)
        self.turns = self.squared_turns = self.decisions = 0

    def play(self, piece: range, play: Callable[..., Batch], threads: int) -> np.ndarray:
        """Play some games as `Match.play` does, and `add` them."""
        if not self.adjusted:
            return self.add(piece, play(self.match, piece, threads))
        accounts = LuckAccounts(self.match.setup, len(piece))
        batch = play(self.match, piece, threads, on_move=[accounts.on_move])
        by_seat = accounts.close(batch)
        for agent, totals in enumerate(self.adjusted):
            totals.add(*by_seat[:, batch.states["agent"][:, :2] == agent])
        return self.add(piece, batch)

    def add(self, piece: range, batch: Batch) -> np.ndarray:
        """Count finished games. Returns 1 for each that seat 0, and so a whole team, won."""
        states, cycle = batch.states, len(self.played)
        won = np.ascontiguousarray(winners(batch).T)
        for seating in range(cycle):
            games = won[:, (seating - piece.start) % cycle :: cycle]
            self.played[seating] += games.shape[1]
            self.wins[seating] += games.sum(axis=1)
        self.endings += count_endings(batch)
        self.forfeits += np.bincount(forfeiters(batch)[1], minlength=len(self.forfeits))
        turns = states["turns"].astype(np.int64)
        self.turns += int(turns.sum())
        self.squared_turns += int(turns @ turns)
        self.decisions += int(states["decisions"].sum())
        return won[0].astype(np.int64)

    def result(self, agent: int) -> AgentResult:
        seated, games = self.match.seatings == agent, int(self.played.sum())
        wins_by_seat = (self.wins * seated).sum(axis=0).tolist()
        games_by_seat = (self.played[:, None] * seated).sum(axis=0).tolist()
        wins = sum(wins_by_seat) // int(seated[0].sum())  # a team's win counts once
        low, high = rate_interval(wins, games)
        counts = enumerate(zip(self.match.setup.endings, self.endings.tolist(), strict=True))
        return AgentResult(
            name=self.match.agents[agent].name,
            wins=wins,
            win_rate=wins / games,
            ci_low=low,
            ci_high=high,
            by_seat=[
                w / n if n else None for w, n in zip(wins_by_seat, games_by_seat, strict=True)
            ],
            games_by_seat=games_by_seat,
            endings={name: n for code, (name, n) in counts if n or code >= FIRST_GAME_ENDING},
            mean_turns=self.turns / games,
            sd_turns=math.sqrt(self.squared_turns * games - self.turns**2) / games,
            mean_decisions=self.decisions / games,
            forfeits=int(self.forfeits[agent]),
            adjusted=self.adjusted[agent].result(games, high - low) if self.adjusted else None,
            **conduct_fields(self.match.agents[agent]),
        )


def _differences(results: list[AgentResult], both: np.ndarray, games: int) -> list[Difference]:
    differences = []
    for i, j in itertools.combinations(range(len(both)), 2):
        only_i, only_j = int(both[i, i] - both[i, j]), int(both[j, j] - both[i, j])
        interval = paired_difference(only_i, only_j, games)
        names = results[i].name, results[j].name
        differences.append(Difference(*names, (only_i - only_j) / games, *interval))
    return differences
