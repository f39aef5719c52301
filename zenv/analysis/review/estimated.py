"""A review by rollouts, for any game.

A candidate is one of the agent's decisions, with another move to try there. Both moves are played
in the same resampled worlds, and the coach then takes over the agent's seat. Successive rounds of
rollouts shorten the list of candidates. Those that look worst were partly just unlucky, so the
reported figures come from fresh games and rollouts, which avoids that selection bias.
"""

import dataclasses
import functools
import itertools
from typing import NamedTuple

import numpy as np

from zenv.analysis.review.report import Mistake, Review, in_words
from zenv.arena.match import Match, pieces
from zenv.engine.batch import Batch
from zenv.engine.chance import derive, game_keys
from zenv.engine.endings import FORFEIT, TRUNCATED
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.players.agent import Agent, ObservedAgent
from zenv.players.bots import bot_names
from zenv.players.loading import default_coach, resolve
from zenv.stats.means import mean_of
from zenv.stats.rates import paired_difference
from zenv.support.progress import Progress, StagedProgress, stage

MOST_KEPT = 100_000
GAMES_AT_ONCE = 256


class DecisionSample(NamedTuple):
    """Decisions at which the agent had a choice."""

    batch: Batch
    actions: np.ndarray
    games: np.ndarray
    """The game that each came from, counted from the first one played."""
    weight: float
    """How many decisions each stands for: above 1 if there were too many to keep."""
    truncated: int
    forfeited: int

    def hashes(self) -> np.ndarray:
        """A hash of each decision's observation and action, as uint64 `[decisions]`."""
        hashes = self.actions.astype(np.uint64)
        for field in self.batch.observe(self.batch.rows, "dict")[0].values():
            for column in field.T:
                hashes = derive(hashes, column.astype(np.uint64))
        return hashes


def sample_decisions(match: Match, games: range, progress: Progress) -> DecisionSample:
    """Play these games, and keep the decisions of the match's first agent."""
    sampler = _Sampler(match.setup, np.random.default_rng([match.seed, games.start]))
    observed = ObservedAgent(match.agents[0], [sampler.on_move])
    match = dataclasses.replace(match, agents=[observed, *match.agents[1:]])
    truncated = forfeited = 0
    for piece in pieces(len(games), min(match.games_at_once, GAMES_AT_ONCE)):
        sampler.first_game = piece.start
        endings = match.play(games[piece.start : piece.stop]).states["ending"]
        truncated += int((endings == TRUNCATED).sum())
        forfeited += int((endings == FORFEIT).sum())
        progress(piece.stop, len(games))
    states, actions, numbers = sampler.kept()
    batch = Batch(match.setup, states)
    return DecisionSample(batch, actions, numbers, sampler.weight, truncated, forfeited)


class _Sampler:
    """Keeps each decision with chance `1 / weight`. When full, it drops half and doubles that."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self._parts = [(setup.blank[:0], np.empty(0, np.int64), np.empty(0, np.int64))]
        self._rng, self._count, self.weight, self.first_game = rng, 0, 1.0, 0

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        keep = (batch.masks(rows).sum(axis=1) > 1) & (self._rng.random(len(rows)) * self.weight < 1)
        games = rows[keep] + self.first_game
        self._parts.append((batch.states.take(rows[keep]), actions[keep], games))
        self._count += len(games)
        if self._count > MOST_KEPT:
            half = np.flatnonzero(self._rng.random(self._count) < 0.5)
            states, chosen, games = (column.take(half) for column in self.kept())
            self._parts, self._count = [(states, chosen, games)], len(half)
            self.weight *= 2

    def kept(self) -> list[np.ndarray]:
        """The records, the actions and the games' numbers, each `[decisions]`."""
        columns = zip(*self._parts, strict=True)
        return [np.concatenate(column, dtype=column[0].dtype) for column in columns]


SHORTLISTS = (64, 16, 4)
"""The number of candidates in each round, for each mistake that is to be reported."""


class Candidates(NamedTuple):
    rows: np.ndarray
    """int `[candidates]`: the decisions."""
    alternatives: np.ndarray
    """int `[candidates]`: the move to try at each."""

    def take(self, places: np.ndarray) -> "Candidates":
        return Candidates(self.rows[places], self.alternatives[places])


class Rollouts:
    """Plays out `positions`, after the agent's `actions` or others. No two calls share a world."""

    def __init__(
        self,
        agents: list[Agent],
        positions: Batch,
        actions: np.ndarray,
        seed: int,
        threads: int,
        progress: StagedProgress | None,
    ) -> None:
        self._agents, self._positions, self._actions = agents, positions, actions
        self._threads, self._progress = threads, progress
        self._seed, self._calls = seed, itertools.count(1)

    def run(self, candidates: Candidates, rollouts: int, name: str) -> np.ndarray:
        """The worlds that only the other move wins, and only the agent's: `[2, candidates]`."""
        count, call = len(candidates.rows), next(self._calls)
        counts, report = np.zeros((2, count), np.int64), stage(self._progress, name)
        for piece in pieces(count * rollouts, min(a.games_at_once for a in self._agents)):
            numbers = np.arange(piece.start, piece.stop)
            which, keys = numbers // rollouts, derive(game_keys(self._seed, numbers), 100 + call)
            rows = candidates.rows[which]
            other = self._wins(rows, candidates.alternatives[which], keys)
            own = self._wins(rows, self._actions[rows], keys)
            counts += [
                np.bincount(which[won], minlength=count) for won in (other > own, own > other)
            ]
            report(piece.stop, count * rollouts)
        return counts

    def _wins(self, rows: np.ndarray, actions: np.ndarray, keys: np.ndarray) -> np.ndarray:
        worlds = self._positions.take(rows)
        seats = worlds.states["actor"].copy()
        worlds.resample(worlds.rows, keys)
        worlds.play(worlds.rows, actions)
        Lineup(self._agents).play_out(worlds, self._threads)
        return worlds.results().won[worlds.rows, seats]


def review_by_rollouts(
    match: Match,
    coach: Agent,
    top: int,
    games: int,
    rollouts: int,
    threads: int,
    progress: StagedProgress | None,
) -> Review:
    sample = sample_decisions(match, range(games), stage(progress, "watching it play"))
    agents = [coach, *match.agents[1:]]
    trials = Rollouts(agents, sample.batch, sample.actions, match.seed, threads, progress)
    advice = coach_actions(coach, sample.batch)
    total, margin = _total_cost(trials, sample, advice, games, rollouts * top)

    hashes = sample.hashes()
    candidates = _first_candidates(sample, hashes, advice, SHORTLISTS[0] * top, match.seed)
    candidates = _shortlist(trials, candidates, hashes, top, rollouts)

    later = sample_decisions(match, range(games, 2 * games), stage(progress, "counting positions"))
    repeats = (later.hashes() == hashes[candidates.rows, None]).sum(axis=1) * later.weight
    better, worse = trials.run(candidates, rollouts, "confirming")
    results = zip(*candidates, better, worse, repeats / games, strict=True)
    mistakes = [_mistake(sample, rollouts, *result) for result in results]
    return Review(
        game=match.setup.game.name,
        options=match.setup.stored_options,
        agent=match.agents[0].name,
        exact=False,
        coach=coach.name,
        against=[agent.name for agent in match.agents[1:]],
        total_cost=total,
        ci_low=total - margin,
        ci_high=total + margin,
        mistakes=sorted(mistakes, key=lambda m: (m.ci_low <= 0, -m.cost, -m.loss)),
        games=games,
        seed=match.seed,
        truncated=sample.truncated,
        forfeited=sample.forfeited,
    )


def rollout_coach(setup: Setup) -> Agent:
    """A compiled bot, since it must play thousands of games for each mistake."""
    names, load = bot_names(setup.game), functools.partial(resolve, setup=setup)
    return default_coach(setup.game, names, load, preferred=["heuristic"])


def coach_actions(coach: Agent, positions: Batch) -> np.ndarray:
    """The coach's move in each position, as `[positions]`."""
    advice = np.empty(len(positions), np.int64)
    for piece in pieces(len(advice), coach.games_at_once):
        batch = positions.take(np.array(piece))
        advice[piece.start : piece.stop] = coach.fresh().choose(batch, batch.rows)
    return advice


def _total_cost(
    trials: Rollouts, sample: DecisionSample, advice: np.ndarray, games: int, budget: int
) -> tuple[float, float]:
    """The win chance that the agent loses in a game by not following the coach, and its margin."""
    rows = np.flatnonzero(advice != sample.actions)
    each = max(1, 4 * budget // max(len(rows), 1))
    better, worse = trials.run(Candidates(rows, advice[rows]), each, "trying the coach's moves")
    by_game = np.bincount(sample.games[rows], (better - worse) * sample.weight / each, games)
    return float(by_game.mean()), mean_of(0, float(by_game.std()), games, 1).ci_high


def _first_candidates(
    sample: DecisionSample, hashes: np.ndarray, advice: np.ndarray, most: int, seed: int
) -> Candidates:
    """Up to `most` candidates: the coach's moves first, and common decisions before rare ones."""
    _, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    masks = sample.batch.masks(first)
    masks[np.arange(len(first)), sample.actions[first]] = False
    places, alternatives = np.nonzero(masks)
    rows, tie_break = first[places], np.random.default_rng(seed).random(len(places))
    order = np.lexsort([tie_break, -counts[places], alternatives != advice[rows]])
    return Candidates(rows, alternatives).take(order[:most])


def _shortlist(
    trials: Rollouts, candidates: Candidates, hashes: np.ndarray, top: int, rollouts: int
) -> Candidates:
    """Narrow the candidates down to `top`, in rounds that each spend `top * rollouts` rollouts."""
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    occurrences = counts[inverse]  # [decisions]
    for number, places in enumerate([*SHORTLISTS[1:], 1], 1):
        each = max(1, rollouts * top // max(len(candidates.rows), top))
        better, worse = trials.run(candidates, each, f"trying other moves, round {number}")
        gain = better - worse - np.sqrt(better + worse)  # less one standard error
        order = np.argsort(-gain * occurrences[candidates.rows], kind="stable")
        if places == 1:  # in the last round, keep only the best alternative at each decision
            order = order[np.sort(np.unique(candidates.rows[order], return_index=True)[1])]
        candidates = candidates.take(order[: places * top])
    return candidates


def _mistake(
    sample: DecisionSample,
    rollouts: int,
    row: int,
    action: int,
    better: int,
    worse: int,
    frequency: float,
) -> Mistake:
    names, loss = sample.batch.setup.action_names, float(better - worse) / rollouts
    moves = names[sample.actions[row]], names[action]
    interval = paired_difference(int(better), int(worse), rollouts)
    position = in_words(sample.batch, row)
    return Mistake(
        position,
        *moves,
        loss,
        interval.ci_low,
        interval.ci_high,
        float(frequency),
        float(frequency) * loss,
    )
