"""How often reviews of one game are right, over seeded real games. Each check is a table's row.

`python -m tests.analysis.review_checks` prints the table that docs/statistics.md gives.
"""

import math
import time
from functools import partial
from statistics import fmean
from typing import NamedTuple
from unittest import mock

import numpy as np

import zenv
from zenv.analysis.review import estimated_seats
from zenv.analysis.review.rollouts import rollout_coach
from zenv.arena.replay import Replay, seat_names
from zenv.engine.setup import Setup
from zenv.engine.solver import solver_for
from zenv.players.agent import Agent
from zenv.players.loading import resolve

PLAIN_DICE = {"green_deck": "none", "red_deck": "none", "brains": 1}
TIE = 1e-7


class Count(NamedTuple):
    hits: int
    trials: int

    @classmethod
    def of(cls, checks):
        checks = list(checks)
        return cls(int(sum(checks)), len(checks))

    @property
    def rate(self):
        return self.hits / self.trials


class AnyBestMove(Agent):
    """As strong as `optimal`, but it breaks ties the other way."""

    def choose(self, batch, rows, on_fault=None):
        chances = np.nan_to_num(solver_for(self.setup).win_chances(batch, rows), nan=-1)
        is_best = chances >= chances.max(axis=1, keepdims=True) - TIE
        return is_best.shape[1] - 1 - is_best[:, ::-1].argmax(axis=1)


def played(setup, seed, first, others):
    """The replay of a game with the agent `first` in seat 0."""
    agents = [resolve(first, setup), *[resolve(others, setup)] * (setup.players - 1)]
    names = seat_names([agent.name for agent in agents])
    game = Replay(setup, seed, 0, names).position()
    actions = []
    while len(game.running()):
        chosen = agents[game.states["actor"][0]].choose(game, game.rows)
        game.play(game.rows, chosen)
        actions.append(int(chosen[0]))
    return Replay(setup, seed, 0, names, actions)


def first_seat(replay, coach=None, **settings):
    """Seat 0's review, without the chart, which has worlds of its own."""
    with mock.patch.object(estimated_seats, "MAX_CHARTED_MOVES", -1):
        return zenv.review_replay(replay, coach, seat=0, seed=replay.seed, **settings).seats[0]


def random_play_found_out(game, options, games):
    """Among the random seats that made any move other than the coach's."""
    setup = Setup(game, options)
    replays = (played(setup, seed, "random", "heuristic") for seed in range(games))
    verdicts = [first_seat(replay, top=1).verdict for replay in replays]
    return Count.of(verdict == "worse" for verdict in verdicts if verdict != "same")


def equal_play_left_alone(game, options, games, **settings):
    """Neither a verdict nor a mistake, for perfect play that differs from the perfect coach's."""
    setup = Setup(game, options)
    twin = AnyBestMove("twin", setup)
    replays = (played(setup, seed, twin, "optimal") for seed in range(games))
    seats = [first_seat(replay, "optimal", **settings) for replay in replays]
    differing = [seat for seat in seats if seat.verdict != "same"]
    return Count.of(seat.verdict == "cannot tell" and not seat.mistakes for seat in differing)


def intervals_that_cover(game, options, agent, games, **settings):
    """Counts for the totals, and for the listed mistakes, with the solver's review as the truth."""
    setup = Setup(game, options)
    totals = []
    mistakes = []
    for seed in range(games):
        replay = played(setup, seed, agent, "heuristic")
        truth = first_seat(replay, top=100)
        seat = first_seat(replay, "optimal", **settings)
        if seat.verdict != "same":
            totals.append(seat.given_up.ci_low <= truth.given_up.value <= seat.given_up.ci_high)
        losses = {mistake.number: mistake.loss for mistake in truth.mistakes}
        mistakes += [m.ci_low <= losses.get(m.number, 0) <= m.ci_high for m in seat.mistakes]
    return Count.of(totals), Count.of(mistakes)


class Calibration(NamedTuple):
    shown: float
    scored: float
    standard_error: float


def chart_calibration(game, options, games, **settings):
    """For low, middling and high points of charts: their mean, and what those seats then scored.

    The games are the coach's own, as the chart assumes. Each gives the point of one random move
    among the first 12, since choosing among all would favour the ends of short games.
    """
    setup = Setup(game, options)
    coach = rollout_coach(setup)
    rng = np.random.default_rng(0)
    shown = np.empty(games)
    scored = np.empty(games)
    for seed in range(games):
        replay = played(setup, seed, coach, coach)
        scored[seed] = replay.position().results().scores[0, 0]
        opening = Replay(setup, seed, 0, replay.names, replay.actions[: rng.integers(12)])
        review = zenv.review_replay(opening, coach, seat=0, seed=seed, **settings)
        shown[seed] = review.seats[0].win_chances[-1]
    return [
        Calibration(fmean(shown[third]), fmean(scored[third]), _error_of_mean(shown[third]))
        for third in np.array_split(np.argsort(shown), 3)
    ]


def _error_of_mean(chances):
    """Of as many results as there are chances. The 1 allows for an upset that none foresees."""
    return math.sqrt((chances * (1 - chances)).sum() + 1) / len(chances)


ROWS = [
    partial(random_play_found_out, "zombie-dice", {"players": 3}, 60),
    partial(random_play_found_out, "zombie-dice", {"players": 8}, 60),
    partial(random_play_found_out, "undead-dice", {}, 30),
    partial(random_play_found_out, "village", {}, 30),
    partial(equal_play_left_alone, "undead-dice", PLAIN_DICE, 200),
    partial(intervals_that_cover, "zombie-dice", {"goal": 5}, "random", 200),
    partial(intervals_that_cover, "undead-dice", PLAIN_DICE, "heuristic", 200),
    partial(chart_calibration, "zombie-dice", {"players": 3, "goal": 5}, 2400),
    partial(chart_calibration, "undead-dice", {"brains": 1}, 1200),
    partial(chart_calibration, "village", {"zombie_pile": 10, "reserve": 6}, 600),
]

if __name__ == "__main__":
    for row in ROWS:
        began = time.process_time()
        print(
            row.func.__name__, *row.args, row(), f"{time.process_time() - began:.0f} s", flush=True
        )
