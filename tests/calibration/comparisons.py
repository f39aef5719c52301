"""`zenv.compare`, on run folders that `zenv.Tracker` writes from games of the built-in bots.

Writing a run is slow. So each method has a pool of them, from which every repeat draws with
replacement, and the truths are those of the whole pools.
"""

import functools
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy import stats

import zenv
from tests.calibration.checking import covers
from tests.high_roll.flawed import Flaw, load
from tests.high_roll.networks import temporary_folder

POOL = 32  # a quarter of it is a whole number of runs
GAMES = 400


class Learner(NamedTuple):
    """Its runs are `heuristic`, forfeiting at each move with a chance that is about normal."""

    mean: float
    spread: float


class Run(NamedTuple):
    folder: Path
    win_rate: float


@functools.cache
def pool(learner, game):
    folder = temporary_folder()
    chances = learner.mean + learner.spread * stats.norm.ppf((np.arange(POOL) + 0.5) / POOL)
    runs = []
    for number, chance in enumerate(chances):
        (agent,) = load([Flaw("heuristic", chance)], game, {})
        seed = hash((*learner, number)) % 2**32
        out = folder / str(number)
        with (
            mock.patch("zenv.reports.plots.save"),  # which would take most of the time
            zenv.Tracker(game, "method", seed, out=out, games=GAMES, threads=1) as tracker,
        ):
            runs.append(Run(out, tracker.measure(agent, 1000)["eval/win_rate"]))
    return runs


def draw_folders(runs, count, rng):
    """A run that is drawn again is a copy, since `compare` counts a folder once."""
    folders = []
    for number, times in Counter(rng.integers(len(runs), size=count).tolist()).items():
        original = runs[number].folder
        for copy in range(times):
            folders.append(original.with_name(f"{number}-{copy}"))
            if not folders[-1].exists():
                shutil.copytree(original, folders[-1])
    return folders


def win_rates(learner, game):
    return np.array([run.win_rate for run in pool(learner, game)])


@dataclass(frozen=True)
class Comparison:
    games: tuple
    learners: tuple
    """Two of them."""
    runs: tuple
    """How many each has, of every game."""

    def claims(self, seed):
        rng = np.random.default_rng(seed)
        methods = {
            label: [
                folder
                for game in self.games
                for folder in draw_folders(pool(learner, game), count, rng)
            ]
            for label, learner, count in zip("ab", self.learners, self.runs, strict=True)
        }
        found = zenv.compare(methods, seed=seed % 2**32)
        for place, learner in enumerate(self.learners):
            yield from self._method_claims(found, place, learner)

        leads = [
            np.subtract.outer(*(win_rates(learner, game) for learner in self.learners))
            for game in self.games
        ]
        truth = (1 + np.sign(leads).mean()) / 2
        row = "`compare`: probabilities of improvement"
        yield covers(row, "counted", "a over b", found.improvements[0], truth)

    def _method_claims(self, found, place, learner):
        scores = []
        for game in found.games:
            rates = win_rates(learner, game.game)
            scores.append((rates - game.scale.random) / (game.scale.ppo - game.scale.random))
            result = game.methods[place]
            for kind, estimate in ("mean", result), ("band", result.by_steps[-1]):
                name = f"{kind} of {place} in {game.game}"
                yield covers("`compare`: means and bands", "counted", name, estimate, rates.mean())
        truth = stats.trim_mean(np.concatenate(scores), 0.25)
        yield covers("`compare`: overall scores", "counted", str(place), found.scores[place], truth)
