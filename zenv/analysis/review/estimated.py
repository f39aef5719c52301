"""A review by rollouts, for any game.

A candidate is a decision with another move to try. Both moves are played in the same resampled
worlds, and the coach takes over the agent's seat from there. The candidates that look worst are
partly just unlucky, so the figures come from games and rollouts that had no say in the choice.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from zenv.analysis.review.report import Mistake, Review, in_words
from zenv.analysis.review.sampling import DecisionSample, sample_decisions
from zenv.arena.intervals import mean_margin, paired_difference
from zenv.arena.match import Match, pieces, winners
from zenv.engine.batch import Batch
from zenv.engine.chance import derive, game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import default_coach, resolve
from zenv.support.progress import StagedProgress, stage

SHORTLISTS = (64, 16, 4)
"""Candidates in each round, for each mistake to report. They share the round's rollouts."""


class Candidates(NamedTuple):
    rows: np.ndarray
    alternatives: np.ndarray

    def take(self, places: np.ndarray) -> "Candidates":
        return Candidates(self.rows[places], self.alternatives[places])


class Trials:
    """Rollouts from sampled decisions. No two calls share a world."""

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
        """By candidate, the worlds won only by the alternative, and only by the agent's move."""
        count, call = len(candidates.rows), next(self._calls)
        only, report = np.zeros((2, count), np.int64), stage(self._progress, name)
        for piece in pieces(count * rollouts, min(a.games_at_once for a in self._agents)):
            numbers = np.arange(piece.start, piece.stop)
            which, keys = numbers // rollouts, derive(game_keys(self._seed, numbers), 100 + call)
            rows = candidates.rows[which]
            other = self._wins(rows, candidates.alternatives[which], keys)
            own = self._wins(rows, self._actions[rows], keys)
            only += [np.bincount(which[won], minlength=count) for won in (other > own, own > other)]
            report(piece.stop, count * rollouts)
        return only

    def _wins(self, rows: np.ndarray, actions: np.ndarray, keys: np.ndarray) -> np.ndarray:
        worlds = self._positions.take(rows)
        seats = worlds.states["actor"].copy()
        worlds.resample(worlds.rows, keys)
        worlds.play(worlds.rows, actions)
        Lineup(self._agents).play_out(worlds, self._threads)
        return winners(worlds)[worlds.rows, seats]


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
    trials = Trials(agents, sample.batch, sample.actions, match.seed, threads, progress)
    advice = coach_actions(coach, sample.batch)
    total, margin = _total_cost(trials, sample, advice, games, rollouts * top)

    prints = sample.fingerprints()
    _, _, same, counts = np.unique_all(prints)
    candidates = _first_candidates(sample, same, advice, SHORTLISTS[0] * top, match.seed)
    for number, places in enumerate([*SHORTLISTS[1:], 1], 1):
        each = max(1, rollouts * top // max(len(candidates.rows), top))
        better, worse = trials.run(candidates, each, f"trying other moves, round {number}")
        evidence = better - worse - np.sqrt(better + worse)  # less its standard error
        order = np.argsort(-evidence * counts[same[candidates.rows]], kind="stable")
        if places == 1:  # one alternative for each decision
            order = order[np.sort(np.unique(candidates.rows[order], return_index=True)[1])]
        candidates = candidates.take(order[: places * top])

    later = sample_decisions(match, range(games, 2 * games), stage(progress, "counting positions"))
    repeats = (later.fingerprints() == prints[candidates.rows, None]).sum(axis=1) * later.weight
    results = zip(
        *candidates, *trials.run(candidates, rollouts, "confirming"), repeats / games, strict=True
    )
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
    advice = np.empty(len(positions), np.int64)
    for piece in pieces(len(advice), coach.games_at_once):
        batch = positions.take(np.array(piece))
        advice[piece.start : piece.stop] = coach.fresh().choose(batch, batch.rows)
    return advice


def _total_cost(
    trials: Trials, sample: DecisionSample, advice: np.ndarray, games: int, budget: int
) -> tuple[float, float]:
    """What departing from the coach costs in a game, and the half-width of its interval."""
    rows = np.flatnonzero(advice != sample.actions)
    each = max(1, 4 * budget // max(len(rows), 1))
    better, worse = trials.run(Candidates(rows, advice[rows]), each, "trying the coach's moves")
    by_game = np.bincount(sample.games[rows], (better - worse) * sample.weight / each, games)
    return float(by_game.mean()), mean_margin(float(by_game.std()), games, surprise=1)


def _first_candidates(
    sample: DecisionSample, same: np.ndarray, advice: np.ndarray, most: int, seed: int
) -> Candidates:
    """The coach's moves come before any others, and common positions before rare ones."""
    _, first, counts = np.unique(same, return_index=True, return_counts=True)
    masks = sample.batch.masks(first)
    masks[np.arange(len(first)), sample.actions[first]] = False
    places, alternatives = np.nonzero(masks)
    rows, luck = first[places], np.random.default_rng(seed).random(len(places))
    order = np.lexsort([luck, -counts[places], alternatives != advice[rows]])
    return Candidates(rows, alternatives).take(order[:most])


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
    return Mistake(position, *moves, loss, *interval, float(frequency), float(frequency) * loss)
